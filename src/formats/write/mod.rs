//! An export: items in, one file out, which replaces its target only once it is complete.

mod jsonl;
mod markdown;
mod overwrite;
mod pdf;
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

pub const EXPORTED_EXTENSIONS: [&str; 5] = ["pdf", "png", "svg", "md", "jsonl"];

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
        let (paper, flattens, fits_paper, author, board) = Default::default();
        Self {
            items,
            settings,
            scope: Scope::Whole,
            scale: 1.0,
            paper,
            flattens,
            fits_paper,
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

    pub fn sources_among<'a>(items: impl Iterator<Item = &'a Item>) -> Vec<PdfPage> {
        let mut seen = FxHashSet::default();
        items.filter_map(Item::pdf_page).filter(|page| seen.insert(page.file.id)).cloned().collect()
    }

    /// The extension chooses the format. Returns what the user should hear of.
    pub fn write(self, path: &Path, io: IoContext<'_>) -> Result<Vec<String>> {
        self.write_file(path, io).with_context(|| format!("{}: cannot export", path.display()))
    }

    /// Writes all the items, for the clipboard.
    pub fn into_svg(mut self, io: IoContext<'_>) -> Result<Vec<u8>> {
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
        let target = crate::files::destination(path)?;
        ensure!(crate::files::extension(&target) != "quad", "this is a link to a board; use another name");
        self.items.retain(|item| item.count() > 0);
        let sheet = match (extension.as_str(), &self.scope) {
            ("jsonl", Scope::Whole) => None,
            ("jsonl", _) => bail!("JSON Lines holds the whole board; leave out --page and --view"),
            (_, Scope::Whole) => None,
            ("md", Scope::Page(page)) => {
                let id = page.z_key.id;
                self.keep_pages(|other| other.z_key.id == id);
                None
            }
            ("md", Scope::View(_)) => bail!("Markdown lists the notes of whole pages; leave out --view"),
            ("pdf", Scope::Page(page)) => Some(self.narrow_to_page(&page.clone())?),
            _ => {
                // A picture is painted from whole pixels, which reach a little past its area.
                let margin = if extension == "png" { 8.0 } else { 0.0 };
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
            ("svg", _) | (_, Scope::View(_)) => Some(Destination::Drawing(area)),
            _ => Some(Destination::Pages(area)),
        };
        if extension != "jsonl" {
            ensure!(area.is_some() || !self.items.is_empty(), EMPTY);
            self.unlock(io)?;
        }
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
        if matches!(extension.as_str(), "png" | "svg" | "md") {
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
        let plans = pdf::sheets::by_page(&loaded.pages, loaded.drawables()).0;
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
