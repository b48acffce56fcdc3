//! Copy and paste. Other programs get a PNG, an SVG and the text. The items themselves go into a
//! small board in the data folder, named after the PNG, so any quadrille that finds that finds them too.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::document::{BoardSettings, DocumentLayer, Item, Layer, Layers, PdfPage};
use crate::files::Access;
use crate::formats::{Destination, Export, IoContext, Source, encode_png, trim};
use crate::geometry::{PixelSize, View};
use crate::render::{PaintOptions, paint_view};
use crate::store::{Drafts, write_copy};

/// The picture is this many pixels to a unit as it was seen, up to this many a side.
const SHARPNESS: f64 = 2.0;
const LONGEST_SIDE: f64 = 2400.0;
/// More strokes would slow the copy down, and hang the program that takes it. A page or a picture
/// counts as `FILE_WEIGHT` of them.
const LARGEST_SVG: u64 = 20_000;
const FILE_WEIGHT: u64 = 2000;
const FOLDER: &str = "clipboard";

/// The forms in which something is on the clipboard.
#[derive(Clone, Default)]
pub struct ClipboardData {
    pub files: Vec<PathBuf>,
    /// The picture is a PNG or a JPEG.
    pub picture: Option<Vec<u8>>,
    pub svg: Option<Vec<u8>>,
    pub text: Option<String>,
}

impl ClipboardData {
    pub fn of_text(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

/// The window gives the desktop's clipboard, and tests give their own.
pub trait Clipboard: Send + Sync {
    fn set(&self, data: ClipboardData) -> Result<()>;
    /// If it `wants_text`, it returns only text.
    fn get(&self, wants_text: bool) -> ClipboardData;
}

pub enum Copied {
    /// The items come with their board's layers, and the zoom at which they were seen.
    Items(Vec<Item>, Layers, f64),
    PdfText(Vec<(PdfPage, Range<usize>)>, std::sync::Arc<crate::store::Readings>),
    Text(String),
}

pub(super) enum Pasted {
    Text(String),
    Sources(Vec<Source>),
}

impl Copied {
    /// For items, returns them with the board that they were written to.
    pub(super) fn write_to(
        self,
        clipboard: &dyn Clipboard,
        drafts: &Drafts,
        io: IoContext<'_>,
    ) -> Result<Option<(PathBuf, Vec<Item>)>> {
        io.progress.begin("Copying", 1);
        let mut written = None;
        let data = match self {
            Self::Text(text) => ClipboardData::of_text(text),
            Self::PdfText(pages, readings) => {
                let to_text = |(page, range): (PdfPage, _)| {
                    io.progress.advance(0)?;
                    let mut text = io.assets.workers.texts(&[&page]).remove(0)?;
                    readings.complete(&page, &mut text);
                    Ok(text.to_text(text.own_range(range)))
                };
                ClipboardData::of_text(pages.into_iter().map(to_text).collect::<Result<Vec<_>>>()?.join("\n"))
            }
            Self::Items(items, layers, zoom) => {
                // Other programs get what is private only if that is all that was copied.
                let (public, settings) =
                    (layers.public(), BoardSettings { layers, ..BoardSettings::default() });
                let has_public = items.iter().any(|item| public.shows(item));
                let layers = if has_public { public } else { settings.layers.clone() };
                let shown = Vec::from_iter(items.iter().filter(|item| layers.shows(item)).cloned());
                let layer = DocumentLayer::of_copies(shown.iter());
                let area =
                    layer.exact_bounds().context("there is nothing to copy")?.inflate(4.0 / zoom, 4.0 / zoom);
                let scale = (SHARPNESS * zoom).min(LONGEST_SIDE / area.width().max(area.height()));
                let view = View::of_area(area, scale);
                let pixels =
                    paint_view(&layer, &view, &PaintOptions { layers, ..PaintOptions::default() }, io.assets)
                        .0
                        .to_rgba();
                // Only the latest copy is kept.
                let _ = std::fs::remove_dir_all(drafts.beside(FOLDER));
                let board =
                    board_for(view.size, &pixels, &drafts.private_folder(FOLDER).context("cannot copy")?);
                // What cannot be trimmed now is tried again, and reported, when it is pasted.
                let mut visible = items.clone();
                trim(&mut visible, Destination::Copy, io)?;
                let left_out = write_copy(&visible, &settings, &board, Access::PRIVATE)?;

                anyhow::ensure!(left_out == 0, "cannot copy: {left_out} of the items cannot be read");
                let picture = Some(encode_png(view.size.width, view.size.height, &pixels)?);
                let (text, svg) = (text_of(&shown), svg_of(&shown, &settings, io));
                written = Some((board, items));
                ClipboardData { files: Vec::new(), picture, text, svg }
            }
        };
        clipboard.set(data).context("cannot reach the clipboard")?;
        Ok(written)
    }
}

impl Pasted {
    pub(super) fn read_from(clipboard: &dyn Clipboard, drafts: &Drafts, wants_text: bool) -> Result<Self> {
        let ClipboardData { files, picture, svg, text } = clipboard.get(wants_text);
        let own_board = |picture: &Vec<u8>| {
            let pixels =
                image::load_from_memory_with_format(picture, image::ImageFormat::Png).ok()?.into_rgba8();
            Some(board_for(pixels.dimensions().into(), &pixels, &drafts.beside(FOLDER)))
                .filter(|board| board.exists())
        };
        if !wants_text && !files.is_empty() {
            return Ok(Self::Sources(files.into_iter().map(Source::File).collect()));
        }
        let source = match (picture.as_ref().and_then(own_board), svg.or(picture), text) {
            (_, _, Some(text)) if wants_text => return Ok(Self::Text(text)),
            (Some(board), ..) => Source::File(board),
            (_, _, Some(text)) if is_excalidraw(&text) => Source::Excalidraw(text),
            (_, Some(picture), _) => Source::Picture(picture),
            (_, _, Some(text)) if is_svg(&text) => Source::Picture(text.into()),
            (_, _, Some(text)) => return Ok(Self::Text(text)),
            (None, None, None) => anyhow::bail!("the clipboard holds nothing that can be pasted here"),
        };
        Ok(Self::Sources(vec![source]))
    }
}

fn is_excalidraw(text: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Scene {
        #[serde(rename = "type")]
        kind: String,
    }
    serde_json::from_str(text).is_ok_and(|scene: Scene| scene.kind.starts_with("excalidraw"))
}

/// Design tools copy an SVG as its source.
fn is_svg(text: &str) -> bool {
    let text = text.trim();
    text.starts_with('<') && text.ends_with("</svg>") && crate::render::parse_svg(text.as_bytes()).is_ok()
}

/// Joins the items' texts from the top down.
fn text_of(items: &[Item]) -> Option<String> {
    let objects = items.iter().filter_map(Item::object);
    let texts = objects.filter_map(|object| Some((object.bounds().min, &*object.text.as_ref()?.content)));
    let mut texts = Vec::from_iter(texts);
    texts.sort_by(|(a, _), (b, _)| a.y.total_cmp(&b.y).then(a.x.total_cmp(&b.x)));
    (!texts.is_empty()).then(|| Vec::from_iter(texts.into_iter().map(|(_, text)| text)).join("\n"))
}

fn svg_of(items: &[Item], settings: &BoardSettings, io: IoContext<'_>) -> Option<Vec<u8>> {
    let size: u64 =
        items.iter().map(|item| if item.attachment().is_some() { FILE_WEIGHT } else { item.count() }).sum();
    let ask = |_: &str, wrong| crate::pdf::password_without_asking(wrong);
    // The items are chosen already, so their layers only give them their order.
    let layers = settings.layers.iter().map(|layer| Layer { private: false, ..layer.clone() }).collect();
    let export = (size <= LARGEST_SVG)
        .then(|| Export::of(items.into(), BoardSettings { layers, ..BoardSettings::default() }))?;
    export.into_svg(IoContext { ask: &ask, ..io }).inspect_err(|_| tracing::info!("a copy has no SVG")).ok()
}

fn board_for(size: PixelSize, pixels: &[u8], folder: &Path) -> PathBuf {
    folder.join(format!("{}x{}-{:08x}.quad", size.width, size.height, crc32fast::hash(pixels)))
}
