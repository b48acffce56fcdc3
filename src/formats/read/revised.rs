//! Reading a revised PDF, to take the place of one on the board.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::{Import, Source};
use crate::board::ops::Replacement;
use crate::document::{DocumentLayer, Item, Page};
use crate::formats::IoContext;
use crate::search::match_pages;

/// Returns the id of the PDF that has the page of this number, from 0.
pub fn pdf_at(layer: &DocumentLayer, number: usize) -> Result<i64> {
    let pdf = layer.page(number).and_then(|page| page.pdf());
    pdf.map(|pdf| pdf.file.id).context("there is no PDF here to replace")
}

pub fn pages_of_pdf(layer: &DocumentLayer, pdf: i64) -> Result<Vec<Arc<Page>>> {
    let is_its = |page: &&Arc<Page>| page.pdf().is_some_and(|page| page.file.id == pdf);
    let pages: Vec<_> = layer.pages().map(|(_, page)| page).filter(is_its).cloned().collect();
    ensure!(!pages.is_empty(), "the PDF to replace is no longer on the board");
    Ok(pages)
}

pub fn read_revised(
    old: Vec<Arc<Page>>,
    import: Import,
    path: PathBuf,
    io: IoContext<'_>,
) -> Result<Replacement> {
    ensure!(crate::files::is_pdf(&path), "{}: only a PDF can replace a PDF", path.display());
    let mut new: Vec<_> =
        import.run(&[Source::File(path)], io)?.items.iter().filter_map(Item::page).cloned().collect();
    new.sort_by_key(|page| page.z_key);
    let [before, after] =
        [&old, &new].map(|pages| pages.iter().filter_map(|page| page.pdf().cloned()).collect::<Vec<_>>());
    io.assets.workers.unlock(&before[0].file, io.ask)?;
    io.progress.begin("Matching the pages", (old.len() + new.len()) as u64);
    let matches = match_pages(&before, &after, &io.assets.workers, || io.progress.advance(1))?;
    Ok(Replacement { old, new, matches })
}
