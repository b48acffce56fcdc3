//! An import: sources in, staged items out. The caller adds them to the board in one step, so an
//! import is there entirely or not at all.

mod board;
mod demo;
mod drawing;
mod excalidraw;
mod jsonl;
mod kind;
mod layout;
mod parents;
mod passages;
mod pdf;
mod picture;
mod revised;
mod rnote;
mod unpack;
mod xournal;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result, ensure};

pub use board::OwnCopy;
pub(super) use drawing::from_base64;
pub use kind::IMPORTED_EXTENSIONS;
use kind::Kind;
pub use layout::Arrangement;

pub use revised::{OldPdf, pdf_at, read_revised};

use super::visible::{Locked, Trimmed};
use super::{Destination, IoContext};
use crate::board::Board;
use crate::document::{
    Attachment, BoardSettings, IdAllocator, Item, ItemPatch, Layers, Layout, MAX_ITEMS, MAX_LAYERS, Object,
    Page, PageFinder, PendingImportArea, Strokes, TOO_MANY_ITEMS, Tags, pack_tagged,
};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, WorldSize, WorldVector, is_on_board, union_of};
use crate::store::{MAX_ATTACHMENT_BYTES, Stager, on_disk};

/// Strokes are packed and written once this many bytes wait. More makes tighter chunks of input
/// that jumps about, and a smaller import that fails never touches the board's file.
const WAITING_BYTES: usize = 256 << 20;
/// Copying more takes longer than showing a page does.
const LONG_COPY_BYTES: u64 = 32 << 20;
/// This many units lie between a document and what was there before it, with the margins of both.
const DOCUMENT_GAP: f64 = 400.0;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    /// These are a picture's own bytes, as from the clipboard.
    Picture(Vec<u8>),
    /// Excalidraw puts this on the clipboard.
    Excalidraw(String),
    /// These were copied on this very board, and so may keep all that their files hold.
    Items(Vec<Item>),
    /// The demo board is generated handwriting.
    Demo {
        strokes: u32,
    },
}

impl Source {
    pub fn paths(sources: &[Self]) -> Vec<&Path> {
        let mut paths = Vec::new();
        for source in sources {
            if let Self::File(path) = source {
                paths.push(path.as_path());
            }
        }
        paths
    }

    /// Returns whether it is a large and whole PDF, which a window can show long before it is in the board.
    pub fn is_long_to_copy(&self) -> bool {
        let is_long = |pdf: &Attachment| pdf.length > LONG_COPY_BYTES && pdf::is_whole(pdf).unwrap_or(false);
        matches!(self, Self::File(path) if crate::files::is_pdf(path) && on_disk(path).is_ok_and(|pdf| is_long(&pdf)))
    }
}

/// Where in a window's view pictures and pasted items go.
#[derive(Clone, Copy)]
pub struct DropTarget {
    pub centre: WorldPoint,
    /// A logical pixel is this many units.
    pub pixel: f64,
    pub room: WorldSize,
}

#[derive(Default)]
pub struct Imported {
    pub items: Vec<Item>,
    /// It is set if everything went to the drop target.
    pub is_at_drop_target: bool,
    /// These are to be added to the board's own.
    pub settings: BoardSettings,
    /// Each says what could not be carried over, with the name of its file.
    pub warnings: Vec<String>,
}

pub struct Import {
    /// Without one, everything goes beside what is on the board.
    pub drop_target: Option<DropTarget>,
    pub arrangement: Arrangement,
    pending_imports: Vec<PendingImportArea>,
    stager: Stager,
    ids: IdAllocator,
    /// What is imported stacks from this order up.
    first_order: i64,
    /// What names no layer goes on this one.
    layer: u64,
    /// These are the board's own.
    layers: Layers,
    /// This box is around the board's items, the margins of its pages, and what has been read so far.
    occupied: Option<WorldRect>,
    /// These are the pages on the board, and those that have been read so far.
    pages: Vec<Arc<Page>>,
    frames: Vec<Arc<Object>>,
    /// Within these boxes lie other boards, whose notes keep the parents that they had there, or none.
    whole_boards: Vec<WorldRect>,
    item_count: u64,
    waiting_strokes: Vec<(Tags, Strokes)>,
    waiting_bytes: usize,
    /// These are the objects and pages, whose files are copied last.
    waiting_others: Vec<Item>,
    /// This thread packs and writes one batch while the next is read.
    staging: Option<JoinHandle<Result<Vec<Item>>>>,
    result: Imported,
}

impl Import {
    /// Takes what it needs from the layer, so that it can run on another thread.
    pub fn new(board: &Board, stager: Stager) -> Self {
        let layer = board.layer();
        let ids = layer.ids_above(2 * MAX_ITEMS as u32);
        Self {
            drop_target: None,
            arrangement: Arrangement::default(),
            pending_imports: board.pending_imports(),
            stager,
            first_order: ids.order_of(0),
            ids,
            layer: board.tags_for_new(None).layer,
            layers: board.settings.layers.clone(),
            frames: layer.page_finder().frames.clone(),
            occupied: union_of(layer.pages().map(|(_, page)| with_margins(page)).chain(layer.bounds())),
            pages: layer.pages().map(|(_, page)| page.clone()).collect(),
            whole_boards: Vec::new(),
            item_count: layer.item_count(),
            waiting_strokes: Vec::new(),
            waiting_bytes: 0,
            waiting_others: Vec::new(),
            staging: None,
            result: Imported::default(),
        }
    }

    pub fn run(mut self, sources: &[Source], io: IoContext<'_>) -> Result<Imported> {
        self.result.is_at_drop_target = self.drop_target.is_some();
        self.occupied =
            union_of(self.pending_imports.iter().map(|pending| pending.area).chain(self.occupied));
        for source in sources {
            match source {
                Source::Demo { strokes } => demo::import(&mut self, *strokes, io.progress)?,
                Source::Items(items) => _ = board::add_copies(&mut self, items, None)?,
                Source::Excalidraw(scene) => {
                    let drawing = excalidraw::read(scene, &mut self.ids, io)?;
                    self.add_drawing(drawing, true)?
                }
                Source::Picture(bytes) => {
                    picture::import(&mut self, "Pasted picture".into(), bytes.clone(), io)?
                }
                Source::File(path) => {
                    let said = self.result.warnings.len();
                    self.read(path, io).with_context(|| path.display().to_string())?;
                    for warning in &mut self.result.warnings[said..] {
                        *warning = format!("{}: {warning}", path.display());
                    }
                }
            }
        }
        self.assign_parents()?;
        self.stage_strokes()?;
        self.finish_staging()?;
        let mut others = std::mem::take(&mut self.waiting_others);
        if bytes_of_files(&others) > LONG_COPY_BYTES {
            io.progress.preview(others.iter().filter(|item| item.page().is_some()).cloned().collect());
        }
        self.trim(&mut others, Destination::Board, io)?;
        io.progress.begin("Copying into the board", bytes_of_files(&others));
        let (others, trouble) = self.stager.attachments(others, |bytes| io.progress.advance(bytes))?;
        trouble.map_or(Ok(()), Err)?;
        self.result.items.extend(others);
        Ok(std::mem::take(&mut self.result))
    }

    /// Leaves out of new files what the items do not show. Files that the board has already stay as they are.
    fn trim(&mut self, items: &mut [Item], destination: Destination, io: IoContext<'_>) -> Result<()> {
        let mut is_held = rustc_hash::FxHashMap::default();
        let mut is_new = |item: &Item| {
            item.attachment()
                .is_some_and(|file| !*is_held.entry(file.id).or_insert_with(|| self.stager.holds(file)))
        };
        let positions: Vec<_> = (0..items.len()).filter(|&position| is_new(&items[position])).collect();
        let mut new: Vec<_> = positions.iter().map(|&position| items[position].clone()).collect();
        // Copying a board is no reason to ask for a password.
        let ask = |_: &str, wrong| crate::pdf::password_without_asking(wrong);
        let Trimmed { mut warnings, failures } =
            super::trim(&mut new, destination, IoContext { ask: &ask, ..io })?;
        for failure in failures {
            warnings.push(failure.downcast::<Locked>()?.to_string());
        }
        warnings.retain(|warning| !self.result.warnings.iter().any(|said| said.ends_with(warning)));
        self.result.warnings.extend(warnings);
        positions.into_iter().zip(new).for_each(|(position, item)| items[position] = item);
        Ok(())
    }

    fn read(&mut self, path: &Path, io: IoContext<'_>) -> Result<()> {
        // Closing a second handle to an open board would drop SQLite's locks on it.
        if crate::files::extension(path) == "quad" {
            return board::import(self, path, io);
        }
        let (file, length) = crate::files::open(path)?;
        io.progress.begin(&format!("Reading {}", crate::files::name(path)), length);
        let kind = Kind::of(path, &file)?;
        if matches!(kind, Kind::Excalidraw | Kind::ExcalidrawNote) {
            // Its labels must be measured, and finding the fonts takes as long as parsing it.
            std::thread::spawn(crate::document::find_fonts);
        }
        let drawing = match kind {
            Kind::JsonLines => {
                return self.keeping_pages_apart(|import| jsonl::import(import, file, io));
            }
            Kind::GzippedSvg => {
                let (name, text) =
                    (crate::files::name(&path.with_extension("svg")), unpack::text(file, io.progress)?);
                ensure!(text.len() as u64 <= MAX_ATTACHMENT_BYTES, "the limit for a picture is 2 GB");
                return picture::import(self, name, text.into_bytes(), io);
            }
            Kind::Picture => {
                return picture::import(self, crate::files::name(path), on_disk(path)?.bytes()?, io);
            }
            Kind::Pdf => {
                let all = pdf::pages(on_disk(path)?, io)?;
                let pages = pdf::lay_out(&all, &self.arrangement, &mut self.ids)?;
                if self.pending_imports.iter().any(|pending_import| pending_import.length == length) {
                    // Version 0.1.0 laid long documents out in columns by default.
                    let columns = Arrangement { layout: Layout::Columns, ..self.arrangement.clone() };
                    for arrangement in [self.arrangement.clone(), columns] {
                        let pages = pdf::lay_out(&all, &arrangement, &mut self.ids)?;
                        if let Some(by) =
                            pages.bounds().and_then(|extent| self.pending_import_for(length, extent))
                        {
                            self.result.is_at_drop_target = false;
                            return self.add_moved(pages, by);
                        }
                    }
                }
                pages
            }
            Kind::Xournal => xournal::read(path, file, &self.arrangement, &mut self.ids, io)?,
            Kind::Rnote => rnote::read(&unpack::text(file, io.progress)?, &mut self.ids, io)?,
            Kind::Excalidraw => excalidraw::read(&unpack::text(file, io.progress)?, &mut self.ids, io)?,
            Kind::ExcalidrawNote => {
                let scene = excalidraw::scene_in_note(&unpack::text(file, io.progress)?)?;
                excalidraw::read(&scene, &mut self.ids, io)?
            }
        };
        self.add_drawing(drawing, false)
    }

    /// Has `read` add items at their own coordinates. If a page among them lies on another, they all
    /// move to free ground instead.
    fn keeping_pages_apart(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (old_pages, occupied) = (PageFinder::new(self.pages.clone()), self.occupied);
        if old_pages.pages.is_empty() {
            return read(self);
        }
        self.finish_staging()?;
        let earlier_strokes = std::mem::take(&mut self.waiting_strokes);
        let starts =
            [self.result.items.len(), self.waiting_others.len(), self.result.settings.bookmarks.len()];
        read(self)?;
        if !self.pages[old_pages.pages.len()..].iter().any(|page| old_pages.covers(page.rect)) {
            self.waiting_strokes.extend(earlier_strokes);
            return Ok(());
        }
        self.stage_strokes()?;
        self.finish_staging()?;
        self.waiting_strokes = earlier_strokes;
        let items =
            [self.result.items.split_off(starts[0]), self.waiting_others.split_off(starts[1])].concat();
        self.item_count -= items.iter().map(Item::count).sum::<u64>();
        (self.pages, self.occupied) = (old_pages.pages, occupied);
        let extent = union_of(items.iter().map(Item::exact_bounds)).unwrap_or_default();
        let by = self.room_for(extent, margins(&items), false)?;
        for bookmark in &mut self.result.settings.bookmarks[starts[2]..] {
            bookmark.area = bookmark.area.translate(by);
        }
        let warning = "its pages would lie on the board's own, so all of it went beside them";
        self.result.warnings.push(format!("{warning}, moved by ({}, {})", by.x, by.y));
        let sink = |chunks| self.stager.chunks_or_memory(chunks);
        self.add_items(ItemPatch::moving(by.to_transform()).apply(&items, &sink)?)
    }

    /// Returns how far a PDF must move to lie where an earlier try showed it, in the same layout.
    fn pending_import_for(&mut self, length: u64, extent: WorldRect) -> Option<WorldVector> {
        let fits = |pending: &PendingImportArea| {
            pending.length == length && (pending.area.size() - extent.size()).to_vector().length() < 1.0
        };
        let position = self.pending_imports.iter().position(fits)?;
        Some(self.pending_imports.remove(position).area.min - extent.min)
    }

    /// Returns how far something of this extent must move, to lie at the drop target if it `may_drop`, or
    /// else beside what is there, with the `margins` of its pages clear too.
    fn room_for(
        &mut self,
        extent: WorldRect,
        margins: Option<WorldRect>,
        may_drop: bool,
    ) -> Result<WorldVector> {
        self.result.is_at_drop_target &= may_drop;
        let by = match (&mut self.drop_target, self.occupied) {
            (Some(drop_target), _) if may_drop => {
                let by = drop_target.centre - extent.center();
                drop_target.centre += WorldVector::splat(32.0 * drop_target.pixel);
                by
            }
            (_, None) => WorldVector::zero(),
            (_, Some(there)) => {
                let wide = margins.map_or(extent, |margins| margins.union(&extent));
                let right = there.max.x + DOCUMENT_GAP + (extent.min.x - wide.min.x);
                let left = there.min.x - DOCUMENT_GAP - (wide.max.x - extent.min.x);
                let x = if right + extent.width() < WORLD_LIMIT { right } else { left };
                let y = there.min.y.clamp(-WORLD_LIMIT, (WORLD_LIMIT - extent.height() - 2.0).max(0.0));
                (WorldPoint::new(x, y) - extent.min).round()
            }
        };
        let fits = is_on_board(extent.min + by) && is_on_board(extent.max + by);
        ensure!(fits, "there is no room beside what is on the board; use another board");
        Ok(by)
    }

    fn is_first_on_board(&self) -> bool {
        self.item_count == 0 && self.layers.is_empty() && self.result.settings.layers.is_empty()
    }

    fn add_layers(&mut self, layers: Layers) -> Result<()> {
        let count = [&self.layers, &self.result.settings.layers, &layers].map(|layers| layers.iter().len());
        ensure!(count.iter().sum::<usize>() <= MAX_LAYERS + 1, "a board has at most 1,000 layers");
        self.result.settings.layers.merge(layers);
        Ok(())
    }

    fn add_strokes(&mut self, mut tags: Tags, strokes: Strokes) -> Result<()> {
        tags.layer = if tags.layer == 0 { self.layer } else { tags.layer };
        self.claim(strokes.heads.len() as u64, strokes.heads.iter().map(|head| head.bounds))?;
        self.waiting_bytes += strokes.memory();
        self.waiting_strokes.push((tags, strokes));
        if self.waiting_bytes > WAITING_BYTES {
            self.stage_strokes()?;
        }
        Ok(())
    }

    /// Adds objects, pages, and strokes that are staged already.
    fn add_items(&mut self, mut items: Vec<Item>) -> Result<()> {
        for item in items.iter_mut().filter(|item| self.layer != 0 && item.tags().layer == 0) {
            if let Item::Object(object) = item {
                *object = Object { tags: Tags { layer: self.layer, ..object.tags }, ..Object::clone(object) }
                    .checked()?;
            }
        }
        self.add_on_their_layers(items)
    }

    fn add_on_their_layers(&mut self, items: Vec<Item>) -> Result<()> {
        self.claim(items.iter().map(Item::count).sum(), items.iter().map(Item::exact_bounds))?;
        self.occupied = union_of(margins(&items).into_iter().chain(self.occupied));
        self.pages.extend(items.iter().filter_map(Item::page).cloned());
        self.waiting_others.extend(items);
        Ok(())
    }

    fn claim(&mut self, count: u64, boxes: impl Iterator<Item = WorldRect>) -> Result<()> {
        self.item_count += count;
        let fits = self.item_count <= MAX_ITEMS;
        ensure!(fits, "{TOO_MANY_ITEMS}; put the rest on another board");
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

/// Returns a page with the room for notes at its sides. Its top stays, since documents are lined up by that.
fn with_margins(page: &Page) -> WorldRect {
    page.rect.inflate(page.rect.min.x - PageFinder::surroundings(page.rect).min.x, 0.0)
}

/// Returns the box around the pages among `items`, with their margins.
fn margins(items: &[Item]) -> Option<WorldRect> {
    union_of(items.iter().filter_map(Item::page).map(|page| with_margins(page)))
}

fn bytes_of_files(items: &[Item]) -> u64 {
    let lengths: rustc_hash::FxHashMap<_, _> =
        items.iter().filter_map(Item::attachment).map(|file| (file.id, file.length)).collect();
    lengths.values().sum()
}

impl Drop for Import {
    /// After a failure, nothing may be written behind the back of whoever sweeps up.
    fn drop(&mut self) {
        let _ = self.finish_staging();
    }
}
