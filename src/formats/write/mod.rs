//! An export: items in, one file out, which replaces its target only once it is complete.

mod excalidraw;
mod jsonl;
mod markdown;
mod overwrite;
mod pdf;
mod picture;
mod png;

mod svg;
mod vectors;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use pdf::figure_as_pdf;
pub use png::encode_png;

use super::IoContext;
use super::visible::{Destination, trim};
use crate::document::{
    BoardSettings, Drawable, Item, ItemId, LoadedItems, Page, PageFinder, PaperSize, PdfPage,
};
use crate::files::{Access, NewFile};
use crate::geometry::{View, WorldRect, union_of};

pub const EXPORTED_EXTENSIONS: [&str; 6] = ["pdf", "png", "svg", "excalidraw", "md", "jsonl"];
/// A PNG is painted from whole pixels, and a page's shadow reaches into it from this many beyond its edge.
const PNG_MARGIN: f64 = 16.0;

/// The whole board gets a margin of this many pixels.
const MARGIN: f64 = 16.0;
const DRAWABLES_A_BLOCK: usize = 2048;
const EMPTY: &str = "the board is empty, so there is nothing to export";

#[derive(Clone)]
pub enum Scope {
    Whole,
    /// The page comes with its ink.
    Page(Arc<Page>),
    View(View),
    Area(WorldRect),
}

impl Scope {
    /// Returns the area at whose edges the export cuts through whatever is there.
    fn cut_out(&self) -> Option<WorldRect> {
        match self {
            Self::Whole | Self::Page(_) => None,
            Self::View(view) => Some(view.area(0.0)),
            Self::Area(area) => Some(*area),
        }
    }
}

pub struct Export {
    /// They are a whole board's items, or a selection's.
    pub items: Vec<Item>,
    pub settings: BoardSettings,
    pub scope: Scope,
    /// A unit is this many pixels, in a PNG that is not of a view.
    pub scale: f64,
    /// A PDF has the notes that are on no page on sheets of this size.
    pub paper: Option<PaperSize>,
    /// If it is set, a PDF's marks are drawn into its pages, instead of being annotations.
    pub flattens: bool,
    /// If it is set, a PDF is flattened, and each page is scaled to the paper with its margin notes.
    pub fits_paper: bool,
    /// If it is set, a PDF of a board that has pages leaves out whatever is not on one.
    pub only_pages: bool,
    /// If it is set, a PNG or an SVG has no paper.
    pub is_transparent: bool,
    /// The user's own annotations carry this name.
    pub author: Option<String>,
    /// Each page has its number within its document here, from 0, even once others are left out.
    pub page_numbers: FxHashMap<ItemId, usize>,
    /// A new export is no more open to other users than the board's file is.
    pub board: Option<PathBuf>,
    /// There is a page of each PDF on the board here, so that the export does not destroy the file it came
    /// from.
    pub sources: Vec<PdfPage>,
}

/// What one page of a PDF export has, as decided among all the pages of the board.
struct PageSheet {
    area: WorldRect,
    drawables: FxHashSet<ItemId>,
}

impl Export {
    pub fn of(items: Vec<Item>, settings: BoardSettings) -> Self {
        let sources = Self::sources_among(items.iter());
        let mut pages = Vec::from_iter(items.iter().filter_map(Item::page));
        pages.sort_by_key(|page| page.order());
        let documents = pages.chunk_by(|a, b| a.document.id == b.document.id);
        let page_numbers =
            documents.flat_map(|pages| pages.iter().map(|page| page.z_key.id).zip(0..)).collect();
        let (paper, flattens, fits_paper, only_pages, author, board) = Default::default();
        Self {
            items,
            settings,
            scope: Scope::Whole,
            scale: 1.0,
            is_transparent: false,
            paper,
            flattens,
            fits_paper,
            only_pages,
            author,
            page_numbers,
            board,
            sources,
        }
    }

    /// Keeps only the pages that `is_wanted` accepts, with their notes and whatever else lies on them.
    pub fn keep_pages(&mut self, is_wanted: impl Fn(&Page) -> bool) {
        let pages = self.items.iter().filter_map(Item::page).filter(|page| is_wanted(page));
        let finder = PageFinder::new(pages.cloned().collect());
        self.items.retain(|item| {
            match item.page().map(|page| page.z_key.id).or(item.tags().parent.map(|parent| parent.page)) {
                Some(page) => finder.number_of(page).is_some(),
                None => finder.under(item.exact_bounds().center()).is_some(),
            }
        });
    }

    /// Keeps what a frame shows, without its own line and title.
    pub fn keep_frame(&mut self, frame: &crate::document::Object) {
        self.scope = Scope::Area(frame.place.bounds());
        self.items.retain(|item| item.z_key() != Some(frame.z_key));
    }

    /// Only JSON Lines, which is the backup, holds hidden and private layers.
    pub fn keep_public(&mut self) {
        let layers = self.settings.layers.public();
        self.items.retain(|item| layers.shows(item));
    }

    pub fn sources_among<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<PdfPage> {
        let mut seen = FxHashSet::default();
        items.filter_map(Item::pdf_page).filter(|page| seen.insert(page.file.id)).cloned().collect()
    }

    /// A transparent picture has no sheets of paper either, but keeps the area that they take.
    pub fn leave_out_paper(&mut self) {
        if let Some(area) = self.picture_area().filter(|_| self.is_transparent) {
            self.items.retain(|item| item.page().is_none_or(|page| page.pdf().is_some()));
            if let Scope::Whole = self.scope {
                self.scope = Scope::Area(area);
            }
        }
    }

    /// Returns the area that a picture of it has, if it has anything.
    pub fn picture_area(&self) -> Option<WorldRect> {
        self.area(MARGIN / self.scale).ok()
    }

    /// The extension chooses the format. Returns what the user should hear of.
    pub fn write(self, path: &Path, io: IoContext<'_>) -> Result<Vec<String>> {
        self.write_file(path, io).with_context(|| format!("{}: cannot export", path.display()))
    }

    /// Writes all the items, for the clipboard.
    pub fn into_svg(mut self, io: IoContext<'_>) -> Result<Vec<u8>> {
        self.keep_public();
        let mut text = Vec::new();
        self.unlock(io)?;
        trim(&mut self.items, Destination::Drawing(None), io)?.strictly()?;
        // Nobody would see the warning about covered text, so there is no SVG then.
        ensure!(svg::write(&self, &mut text, io)?.covered.is_none(), "it would hold covered text");
        Ok(text)
    }

    fn write_file(mut self, path: &Path, io: IoContext<'_>) -> Result<Vec<String>> {
        let extension = crate::files::extension(path);
        ensure!(
            EXPORTED_EXTENSIONS.contains(&extension.as_str()),
            "this kind of file cannot be written; use a name that ends in .{}",
            EXPORTED_EXTENSIONS.join(", .")
        );
        ensure!(
            !self.settings.is_incomplete,
            "this copy of a shared board is incomplete; connect to its host until all of it has arrived"
        );
        let target = crate::files::destination(path)?;
        ensure!(crate::files::extension(&target) != "quad", "this is a link to a board; use another name");
        self.items.retain(|item| item.count() > 0);
        if extension != "jsonl" && !self.items.is_empty() {
            self.keep_public();
            let cause = "there is nothing to export but hidden or private layers";
            ensure!(!self.items.is_empty() || self.scope.cut_out().is_some(), cause);
        }
        let sheet = match (extension.as_str(), &self.scope) {
            ("jsonl", Scope::Whole) => None,
            ("jsonl", _) => bail!("JSON Lines holds the whole board; leave out --page, --frame and --view"),
            (_, Scope::Whole) => None,
            ("md", Scope::Page(page)) => {
                let id = page.z_key.id;
                self.keep_pages(|other| other.z_key.id == id);
                None
            }
            ("md", _) => bail!("Markdown lists the notes of whole pages; leave out --view and --frame"),
            ("excalidraw", _) => {
                // Nothing can be cut off there, so what lies mostly outside stays out.
                let area = self.area(0.0)?;
                self.items.retain(|item| {
                    area.contains(item.exact_bounds().center()) || matches!(item, Item::Packed(_))
                });
                self.items = strokes_within(std::mem::take(&mut self.items), area)?;
                None
            }
            ("pdf", Scope::Page(page)) => Some(self.narrow_to_page(&page.clone())?),
            _ => {
                let margin = if extension == "png" { PNG_MARGIN } else { 0.0 };
                let area = self.area(0.0)?.union(&self.view(self.scale)?.area(margin));
                self.items.retain(|item| item.exact_bounds().intersects(&area));
                None
            }
        };
        let area = match self.scope {
            Scope::Whole => None,
            _ => Some(sheet.as_ref().map_or(self.area(0.0), |sheet| Ok(sheet.area))?),
        };
        let destination = match (extension.as_str(), &self.scope) {
            ("png" | "md", _) => None,
            ("jsonl", _) => Some(Destination::Copy),
            ("excalidraw", _) => Some(Destination::Drawing(None)),
            ("svg", _) | (_, Scope::View(_) | Scope::Area(_)) => Some(Destination::Drawing(area)),
            _ => Some(Destination::Pages(area)),
        };
        if extension != "jsonl" {
            ensure!(area.is_some() || !self.items.is_empty(), EMPTY);
            self.unlock(io)?;
        }
        self.leave_out_paper();
        let at_risk = overwrite::sources(&self, matches!(destination, Some(Destination::Pages(_))));
        let mut warnings = match destination {
            Some(destination) => trim(&mut self.items, destination, io)?.strictly()?,
            None => Vec::new(),
        };

        io.progress.begin(&format!("Writing {}", crate::files::name(path)), 1);
        let new = NewFile::replacing(&target, Access::of_copy(self.board.as_deref()))?;
        let mut output = BufWriter::with_capacity(1 << 20, &new.file);
        match extension.as_str() {
            "jsonl" => jsonl::write(&self, &mut output, io)?,
            "png" => png::write(&self, &mut output, io)?,
            "excalidraw" => warnings.extend(excalidraw::write(&self, &mut output, io)?),
            "md" => warnings.extend(markdown::write(&self, &mut output, io)?),
            "svg" => {
                let svg::Warnings { pictured, covered } = svg::write(&self, &mut output, io)?;
                warnings.extend(pictured.into_iter().chain(covered));
            }
            _ => {
                let page_count = pdf::write(&self, sheet, &mut output, io, &mut warnings)?;
                overwrite::refuse_to_lose_pages(&target, &at_risk, page_count, io)?;
            }
        }
        if matches!(extension.as_str(), "png" | "svg" | "md" | "excalidraw") {
            for PdfPage { file, .. } in Self::sources_among(self.items.iter()) {
                if io.assets.workers.has_password(&file) {
                    warnings.push(format!(
                        "{} is protected, but this export shows it without a password",
                        file.name
                    ));
                }
            }
        }
        output.flush()?;
        drop(output);
        new.finish()?;
        Ok(self.lost_pages(io).into_iter().chain(warnings).collect())
    }

    /// Keeps only `page` and what goes on its sheet.
    fn narrow_to_page(&mut self, page: &Page) -> Result<PageSheet> {
        let is_note = |item: &Item| item.tags().parent.is_some_and(|parent| parent.page == page.z_key.id);
        self.items.retain(|item| {
            item.page().is_some() || is_note(item) || item.exact_bounds().intersects(&page.rect)
        });
        let loaded = LoadedItems::new(self.items.iter())?;
        let is_own = |other: &Arc<Page>| other.z_key == page.z_key;
        let plans = pdf::sheets::by_page(&loaded.pages, pdf::drawables_of(self, &loaded)).0;
        let plan = plans.iter().find(|plan| plan.page.as_ref().is_some_and(is_own));
        let plan = plan.context("the page is not on the board")?;
        let drawables: FxHashSet<_> = plan.drawables.iter().map(|drawable| drawable.z_key().id).collect();
        self.items.retain(|item| {
            item.page().is_none_or(is_own)
                && item.object().is_none_or(|object| drawables.contains(&object.z_key.id))
        });
        Ok(PageSheet { area: plan.area, drawables })
    }

    /// Returns the area that is exported as one picture, at `scale` unless it is a view.
    fn view(&self, scale: f64) -> Result<View> {
        Ok(match &self.scope {
            Scope::View(view) => *view,
            _ => View::of_area(self.area(MARGIN / scale)?, scale),
        })
    }

    fn area(&self, margin: f64) -> Result<WorldRect> {
        Ok(match &self.scope {
            Scope::View(view) => view.area(0.0),
            Scope::Page(page) => page.rect,
            Scope::Area(area) => *area,
            Scope::Whole => match union_of(self.items.iter().map(Item::exact_bounds)) {
                Some(all) => all.inflate(margin, margin),
                None => bail!(EMPTY),
            },
        })
    }

    fn within(&self, area: WorldRect) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(move |item| item.exact_bounds().intersects(&area))
    }

    fn lost_pages(&self, io: IoContext<'_>) -> Vec<String> {
        let warning = |page: &PdfPage| {
            let cause = io.assets.workers.loss(page)?;
            Some(format!("page {} of {} is not shown: {cause}", page.number(), page.file.name))
        };
        self.items.iter().filter_map(Item::pdf_page).filter_map(warning).collect()
    }

    /// Asks for the passwords of the PDFs that will be shown.
    fn unlock(&self, io: IoContext<'_>) -> Result<()> {
        for page in Self::sources_among(self.items.iter()) {
            io.assets.workers.unlock(&page.file, io.ask)?;
        }
        Ok(())
    }
}

/// Replaces whole chunks by those of their strokes whose centres are in `area`.
fn strokes_within(items: Vec<Item>, area: WorldRect) -> Result<Vec<Item>> {
    let mut kept = Vec::new();
    for item in items {
        match &item {
            Item::Packed(chunk) if !chunk.info.bounds.intersects(&area) => {}
            Item::Packed(chunk) => {
                let strokes = chunk.strokes()?;
                let inside =
                    (0..).zip(&strokes.heads).filter(|(_, head)| area.contains(head.bounds.center()));
                kept.extend(inside.map(|(index, head)| Item::Stroke {
                    chunk: chunk.clone(),
                    index,
                    bounds: crate::geometry::index_box(head.bounds),
                }));
            }
            _ => kept.push(item),
        }
    }
    Ok(kept)
}

/// Serialises things on all cores, `at_once` to a core, and writes them in order.
fn serialize_all<T: Sync>(
    things: &[T],
    at_once: usize,
    output: &mut dyn Write,
    io: IoContext<'_>,
    serialize: impl Fn(&T, &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<()> {
    io.progress.begin("Writing", things.len() as u64);
    for round in things.chunks(4 * rayon::current_num_threads() * at_once) {
        let block = |block: &[T]| {
            let mut text = Vec::new();
            block.iter().try_for_each(|thing| serialize(thing, &mut text)).map(|()| text)
        };
        let texts: Vec<_> = round.par_chunks(at_once).map(block).collect::<Result<_>>()?;
        texts.iter().try_for_each(|text| output.write_all(text))?;
        io.progress.advance(round.len() as u64)?;
    }
    Ok(())
}
