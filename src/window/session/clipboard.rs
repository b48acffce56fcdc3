//! Copy and paste. Other programs get a picture. The items themselves go into a small board in the
//! data folder, named after that picture, so any quadrille that finds the picture finds them too.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::document::{BoardSettings, DocumentLayer, Item, PdfPage, Ruling};
use crate::files::Access;
use crate::formats::{Destination, Help, Source, encode_png, trim};
use crate::geometry::{PixelSize, View};
use crate::render::paint_directly;
use crate::store::{Drafts, write_copy};

/// The picture is this many pixels to a unit as it was seen, up to this many a side.
const SHARPNESS: f64 = 2.0;
const LONGEST_SIDE: f64 = 2400.0;
const FOLDER: &str = "clipboard";

#[derive(Clone)]
pub enum Clipping {
    Text(String),
    /// As RGBA that is not premultiplied.
    Picture(PixelSize, Vec<u8>),
    Files(Vec<PathBuf>),
}

/// The desktop's.
pub trait Clipboard: Send + Sync {
    fn set(&self, clipping: Clipping) -> Result<()>;
    /// If it `wants_text`, that and nothing else.
    fn get(&self, wants_text: bool) -> Option<Clipping>;
}

pub enum Copied {
    /// With the zoom at which they were seen.
    Items(Vec<Item>, f64),
    Passage(Vec<(PdfPage, Range<usize>)>),
    Text(String),
}

pub(super) enum Pasted {
    Text(String),
    Sources(Vec<Source>),
}

impl Copied {
    /// For items, returns them with the board that they were written to.
    pub(super) fn give_to(
        self,
        clipboard: &dyn Clipboard,
        drafts: &Drafts,
        help: Help<'_>,
    ) -> Result<Option<(PathBuf, Vec<Item>)>> {
        help.progress.begin("Copying", 1);
        let mut written = None;
        let clipping = match self {
            Self::Text(text) => Clipping::Text(text),
            Self::Passage(pages) => {
                let spell = |(page, range): (PdfPage, _)| {
                    help.progress.advance(0)?;
                    let text = help.assets.workers.texts(&[&page]).remove(0)?;
                    Ok(text.spell(text.own_range(range)))
                };
                Clipping::Text(pages.into_iter().map(spell).collect::<Result<Vec<_>>>()?.join("\n"))
            }
            Self::Items(items, zoom) => {
                let layer = DocumentLayer::of_copies(items.iter());
                let area =
                    layer.exact_bounds().context("there is nothing to copy")?.inflate(4.0 / zoom, 4.0 / zoom);
                let view = View::of_area(
                    area,
                    (SHARPNESS * zoom).min(LONGEST_SIDE / area.width().max(area.height())),
                );
                let pixels = paint_directly(&layer, &view, Ruling::Plain, help.assets).0.to_rgba();
                // Only the latest copy is kept.
                let _ = std::fs::remove_dir_all(drafts.beside(FOLDER));
                let board =
                    board_for(view.size, &pixels, &drafts.private_folder(FOLDER).context("cannot copy")?);
                // What cannot be trimmed now is tried again, and reported, when it is pasted.
                let mut visible = items.clone();
                trim(&mut visible, Destination::Copy, help)?;
                let left_out = write_copy(&visible, &BoardSettings::default(), &board, Access::PRIVATE)?;
                written = Some((board, items));
                anyhow::ensure!(left_out == 0, "cannot copy: {left_out} of the items cannot be read");
                Clipping::Picture(view.size, pixels)
            }
        };
        clipboard.set(clipping).context("cannot reach the clipboard")?;
        Ok(written)
    }
}

impl Pasted {
    pub(super) fn take_from(clipboard: &dyn Clipboard, drafts: &Drafts, wants_text: bool) -> Result<Self> {
        Ok(
            match clipboard.get(wants_text).context("the clipboard holds nothing that can be pasted here")? {
                Clipping::Text(text) => Self::Text(text),
                Clipping::Files(files) => Self::Sources(files.into_iter().map(Source::File).collect()),
                Clipping::Picture(size, pixels) => {
                    Self::Sources(vec![match board_for(size, &pixels, &drafts.beside(FOLDER)) {
                        board if board.exists() => Source::File(board),
                        _ => Source::Picture(encode_png(size.width, size.height, &pixels)?),
                    }])
                }
            },
        )
    }
}

fn board_for(size: PixelSize, pixels: &[u8], folder: &Path) -> PathBuf {
    folder.join(format!("{}x{}-{:08x}.quad", size.width, size.height, crc32fast::hash(pixels)))
}
