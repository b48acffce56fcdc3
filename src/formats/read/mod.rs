//! An import: sources in, staged items out. The caller adds them to the board in one step, so an
//! import is there entirely or not at all.

mod board;
mod demo;
mod drawing;
mod excalidraw;
mod jsonl;
mod layout;
mod pdf;
mod picture;
mod revised;
mod rnote;
mod unpack;
mod xournal;

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use anyhow::{Context, Result, bail, ensure};

pub use layout::{Arrangement, Layout};

pub use revised::Revised;

use super::Help;
use crate::document::{
    Attachment, BoardSettings, DocumentLayer, Item, MAX_ITEMS, Stamper, Strokes, Tags, Vacancy, pack_tagged,
};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, WorldSize, WorldVector, is_on_board, union_of};
use crate::store::{MAX_ATTACHMENT_BYTES, Stager};

pub const IMPORTED_EXTENSIONS: [&str; 15] = [
    "pdf",
    "xopp",
    "xoj",
    "rnote",
    "excalidraw",
    "jsonl",
    "ndjson",
    "png",
    "jpg",
    "jpeg",
    "jfif",
    "webp",
    "gif",
    "svg",
    "svgz",
];

/// Strokes are packed and written once this many bytes wait. More makes tighter chunks of input
/// that jumps about, and a smaller import that fails never touches the board's file.
const WAITING_BYTES: usize = 256 << 20;
/// Copying more takes longer than showing a page does.
const LONG_COPY_BYTES: u64 = 32 << 20;
/// Between a document and what was there before it.
const DOCUMENT_GAP: f64 = 400.0;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    /// A picture's own bytes, as from the clipboard.
    Picture(Vec<u8>),
    /// Generated handwriting.
    Demo {
        strokes: u32,
    },
}

impl Source {
    /// Whether it is a whole PDF, which a window can show long before it is in the board.
    pub fn is_long_to_copy(&self) -> bool {
        let is_long = |pdf: &Attachment| pdf.length > LONG_COPY_BYTES && pdf::is_whole(pdf).unwrap_or(false);
        matches!(self, Self::File(path) if crate::files::extension(path) == "pdf" && pdf::on_disk(path).is_ok_and(|pdf| is_long(&pdf)))
    }
}

/// Where in a window's view pictures and pasted items go.
#[derive(Clone, Copy)]
pub struct Landing {
    pub centre: WorldPoint,
    /// Units to a logical pixel.
    pub pixel: f64,
    pub room: WorldSize,
}

#[derive(Default)]
pub struct Imported {
    pub items: Vec<Item>,
    /// Whether all of it went to the landing.
    pub has_landed: bool,
    /// To add to the board's own.
    pub settings: BoardSettings,
    /// What could not be carried over, each with the name of its file.
    pub remarks: Vec<String>,
}

pub struct Import {
    /// Without one, everything goes beside what is on the board.
    pub landing: Option<Landing>,
    pub arrangement: Arrangement,
    pub vacancies: Vec<Vacancy>,
    stager: Stager,
    stamper: Stamper,
    /// Around what is on the board, with what has been read so far.
    occupied: Option<WorldRect>,
    item_count: u64,
    waiting_strokes: Vec<(Tags, Strokes)>,
    waiting_bytes: usize,
    /// Objects and pages, whose files are copied last.
    waiting_others: Vec<Item>,
    /// The batch that is being packed and written while the next is read.
    staging: Option<JoinHandle<Result<Vec<Item>>>>,
    result: Imported,
}

impl Import {
    /// Takes what it needs from the layer, so that it can run on another thread.
    pub fn new(layer: &mut DocumentLayer, stager: Stager) -> Self {
        Self {
            landing: None,
            arrangement: Arrangement::default(),
            vacancies: Vec::new(),
            stager,
            stamper: layer.stamper().split_off(2 * MAX_ITEMS as u32),
            occupied: layer.bounds(),
            item_count: layer.item_count(),
            waiting_strokes: Vec::new(),
            waiting_bytes: 0,
            waiting_others: Vec::new(),
            staging: None,
            result: Imported::default(),
        }
    }

    pub fn run(mut self, sources: &[Source], help: Help<'_>) -> Result<Imported> {
        self.result.has_landed = self.landing.is_some();
        self.occupied = union_of(self.vacancies.iter().map(|vacancy| vacancy.area).chain(self.occupied));
        for source in sources {
            match source {
                Source::Demo { strokes } => demo::import(&mut self, *strokes, help.progress)?,
                Source::Picture(bytes) => {
                    picture::import(&mut self, "Pasted picture.png".into(), bytes.clone(), help)?
                }
                Source::File(path) => {
                    let said = self.result.remarks.len();
                    self.read(path, help).with_context(|| path.display().to_string())?;
                    self.result.remarks[said..]
                        .iter_mut()
                        .for_each(|remark| *remark = format!("{}: {remark}", path.display()));
                }
            }
        }
        self.stage_strokes()?;
        self.finish_staging()?;
        let lengths: rustc_hash::FxHashMap<_, _> = self
            .waiting_others
            .iter()
            .filter_map(Item::attachment)
            .map(|file| (file.id, file.length))
            .collect();
        let bytes = lengths.values().sum();
        if bytes > LONG_COPY_BYTES {
            help.progress
                .preview(self.waiting_others.iter().filter(|item| item.page().is_some()).cloned().collect());
        }
        help.progress.begin("Copying into the board", bytes);
        let (others, trouble) = self
            .stager
            .attachments(std::mem::take(&mut self.waiting_others), |bytes| help.progress.advance(bytes))?;
        trouble.map_or(Ok(()), Err)?;
        self.result.items.extend(others);
        Ok(std::mem::take(&mut self.result))
    }

    fn read(&mut self, path: &Path, help: Help<'_>) -> Result<()> {
        let extension = crate::files::extension(path);
        // Closing a second handle to an open board would drop SQLite's locks on it.
        if extension == "quad" {
            return board::import(self, path);
        }
        let (file, length) = crate::files::open(path)?;
        help.progress.begin(&format!("Reading {}", crate::files::name(path)), length);
        let drawing = match extension.as_str() {
            "jsonl" | "ndjson" => return jsonl::import(self, file, help),
            "svg" | "svgz" if unpack::starts_with(&file, [0x1f, 0x8b])? => {
                let (name, text) =
                    (crate::files::name(&path.with_extension("svg")), unpack::text(file, help.progress)?);
                ensure!(text.len() as u64 <= MAX_ATTACHMENT_BYTES, "the limit for a picture is 2 GB");
                return picture::import(self, name, text.into_bytes(), help);
            }
            "png" | "jpg" | "jpeg" | "jfif" | "webp" | "gif" | "svg" | "svgz" => {
                return picture::import(self, crate::files::name(path), pdf::on_disk(path)?.bytes()?, help);
            }
            "pdf" => {
                let pages = pdf::read(pdf::on_disk(path)?, &self.arrangement, &mut self.stamper, help)?;
                if let Some(by) = pages.bounds().and_then(|extent| self.vacancy_for(length, extent)) {
                    self.result.has_landed = false;
                    return self.add_moved(pages, by);
                }
                pages
            }
            "xopp" | "xoj" => xournal::read(path, file, &self.arrangement, &mut self.stamper, help)?,
            "rnote" => rnote::read(&unpack::text(file, help.progress)?, &mut self.stamper, help)?,
            "excalidraw" | "json" => {
                excalidraw::read(&unpack::text(file, help.progress)?, &mut self.stamper, help)?
            }
            _ => bail!(
                "this kind of file cannot be imported; use one that ends in .{}",
                IMPORTED_EXTENSIONS.join(", .")
            ),
        };
        self.add_drawing(drawing, false)
    }

    /// How far a PDF must move to lie where an earlier try showed it, in the same layout.
    fn vacancy_for(&mut self, length: u64, extent: WorldRect) -> Option<WorldVector> {
        let fits = |vacancy: &Vacancy| {
            vacancy.length == length && (vacancy.area.size() - extent.size()).to_vector().length() < 1.0
        };
        let position = self.vacancies.iter().position(fits)?;
        Some(self.vacancies.remove(position).area.min - extent.min)
    }

    /// How far something of this extent must move, to lie at the landing if it `may_land`, or else
    /// beside what is there.
    fn room_for(&mut self, extent: WorldRect, may_land: bool) -> Result<WorldVector> {
        self.result.has_landed &= may_land;
        let by = match (self.landing.as_mut().filter(|_| may_land), self.occupied) {
            (Some(landing), _) => {
                let by = landing.centre - extent.center();
                landing.centre += WorldVector::splat(32.0 * landing.pixel);
                by
            }
            (None, None) => WorldVector::zero(),
            (None, Some(there)) => {
                let right = there.max.x + DOCUMENT_GAP;
                let x = if right + extent.width() < WORLD_LIMIT {
                    right
                } else {
                    there.min.x - DOCUMENT_GAP - extent.width()
                };
                (WorldPoint::new(
                    x,
                    there.min.y.clamp(-WORLD_LIMIT, (WORLD_LIMIT - extent.height() - 2.0).max(0.0)),
                ) - extent.min)
                    .round()
            }
        };
        ensure!(
            is_on_board(extent.min + by) && is_on_board(extent.max + by),
            "there is no room beside what is on the board; use another board"
        );
        Ok(by)
    }

    fn add_strokes(&mut self, tags: Tags, strokes: Strokes) -> Result<()> {
        self.claim(strokes.heads.len() as u64, strokes.heads.iter().map(|head| head.bounds))?;
        self.waiting_bytes += strokes.memory();
        self.waiting_strokes.push((tags, strokes));
        if self.waiting_bytes > WAITING_BYTES {
            self.stage_strokes()?;
        }
        Ok(())
    }

    /// Objects, pages, and strokes that are staged already.
    fn add_items(&mut self, items: Vec<Item>) -> Result<()> {
        self.claim(items.iter().map(Item::count).sum(), items.iter().map(Item::exact_bounds))?;
        self.waiting_others.extend(items);
        Ok(())
    }

    fn claim(&mut self, count: u64, boxes: impl Iterator<Item = WorldRect>) -> Result<()> {
        self.item_count += count;
        ensure!(
            self.item_count <= MAX_ITEMS,
            "a board holds at most 50 million items; put the rest on another board"
        );
        self.occupied = union_of(boxes.chain(self.occupied));
        Ok(())
    }

    fn stage_strokes(&mut self) -> Result<()> {
        self.finish_staging()?;
        let (strokes, stager) = (std::mem::take(&mut self.waiting_strokes), self.stager.clone());
        self.waiting_bytes = 0;
        self.staging = Some(std::thread::spawn(move || {
            let chunks = pack_tagged(&strokes);
            drop(strokes);
            stager.chunks(&chunks)
        }));
        Ok(())
    }

    fn finish_staging(&mut self) -> Result<()> {
        if let Some(thread) = self.staging.take() {
            self.result.items.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(())
    }
}

impl Drop for Import {
    /// After a failure, nothing may be written behind the back of whoever sweeps up.
    fn drop(&mut self) {
        let _ = self.finish_staging();
    }
}
