//! Reading a revised PDF, to take the place of one on the board.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::PageRanges;
use super::passages::find_passages;
use super::{Import, Source};
use crate::board::ops::Replacement;
use crate::document::{DocumentLayer, Item, Object, ObjectKind, Page, PdfPage};
use crate::formats::IoContext;
use crate::search::match_pages;

/// Returns the id of the document that has the page of this number, from 0, if that has a PDF.
pub fn pdf_at(layer: &DocumentLayer, number: usize) -> Result<u64> {
    let document = layer.page(number).map(|page| &page.document);
    let has_pdf = document.filter(|document| layer.pages_of(document).any(|(_, page)| page.pdf().is_some()));
    has_pdf.map(|document| document.id).context("there is no PDF here to replace")
}

/// What the board has of a document that is to be replaced.
pub struct OldPdf {
    /// Its sheets of paper are among them.
    pages: Vec<Arc<Page>>,
    /// These are the board's highlights and excerpts, whose words may have moved.
    marks: Vec<Arc<Object>>,
}

impl OldPdf {
    pub fn of(layer: &DocumentLayer, document: u64) -> Result<Self> {
        let pages = Vec::from_iter(
            layer.pages().map(|(_, page)| page).filter(|page| page.document.id == document).cloned(),
        );
        ensure!(
            pages.iter().any(|page| page.pdf().is_some()),
            "the PDF to replace is no longer on the board"
        );
        let objects = layer.items().filter_map(|(_, item)| item.object());
        let marks =
            objects.filter(|it| matches!(it.kind, ObjectKind::Highlight(_) | ObjectKind::Excerpt { .. }));
        Ok(Self { pages, marks: marks.cloned().collect() })
    }
}

pub fn read_revised(
    OldPdf { pages: old, marks }: OldPdf,
    mut import: Import,
    path: PathBuf,
    io: IoContext<'_>,
) -> Result<Replacement> {
    ensure!(crate::files::is_pdf(&path), "{}: only a PDF can replace a PDF", path.display());
    let read = || super::pdf::pages(crate::store::on_disk(&path)?, io);
    let after = read().with_context(|| path.display().to_string())?;
    let before = Vec::from_iter(old.iter().filter_map(|page| page.pdf().cloned()));
    for file in FxHashMap::from_iter(before.iter().map(|page| (page.file.id, &page.file))).values() {
        io.assets.workers.unlock(file, io.ask)?;
    }
    io.progress.begin("Matching the pages", (before.len() + after.len()) as u64);
    let matches = match_pages(&before, &after, &io.assets.workers, || io.progress.advance(1))?;
    let chosen = chosen_pages(&before, &matches, after.len());
    import.arrangement.pages = PageRanges::of(&chosen);
    let changed = format!("{}: it was changed while it was being read; try again", path.display());
    let mut pages =
        Vec::from_iter(import.run(&[Source::File(path)], io)?.items.iter().filter_map(Item::page).cloned());
    ensure!(pages.len() == chosen.len(), changed);
    pages.sort_by_key(|page| page.order());

    // Each sheet of paper stays after the nearest earlier page that is still there.
    let (mut matches, mut last) = (matches.into_iter().map(|index| chosen.binary_search(&index?).ok()), None);
    let places = Vec::from_iter((1..).zip(&old).map(|(number, page)| {
        let matched = page.pdf().map(|_| matches.next().flatten());
        last = matched.flatten().or(last);
        matched.map_or(Some((last, number)), |matched| Some((Some(matched?), 0)))
    }));
    let paper = places
        .iter()
        .zip(&old)
        .filter(|(_, page)| page.pdf().is_none())
        .filter_map(|(place, page)| Some(((*place)?, page.clone())));
    let mut new = Vec::from_iter(
        pages.into_iter().enumerate().map(|(index, page)| ((Some(index), 0), page)).chain(paper),
    );
    new.sort_by_key(|(place, _)| *place);
    let matches =
        places.into_iter().map(|place| new.binary_search_by_key(&place?, |(place, _)| *place).ok()).collect();
    let new = new.into_iter().map(|(_, page)| page).collect();
    let pages = Replacement { old, new, matches, passages: FxHashMap::default() };
    Ok(Replacement { passages: find_passages(&marks, &pages, io)?, ..pages })
}

/// Returns which of the `count` revised pages come onto the board. Where the user had left pages out, between
/// two that are matched, only those come that stand in the place of one that was there.
fn chosen_pages(before: &[PdfPage], matches: &[Option<usize>], count: usize) -> Vec<usize> {
    let shown = FxHashSet::from_iter(before.iter().map(|page| page.number() as usize));
    let old_count = |page: &PdfPage| {
        page.origin.as_ref().map_or(page.file.page_count.get().copied(), |origin| origin.page_count)
    };
    let old_end = before
        .iter()
        .filter_map(old_count)
        .max()
        .map_or(0, |count| count as usize)
        .max(*shown.iter().max().unwrap_or(&0))
        + 1;
    // Each is a page's number in the revised PDF and in the old one, with one before the first and one after the last.
    let matched = before
        .iter()
        .zip(matches)
        .filter_map(|(page, matched)| Some(((*matched)? + 1, page.number() as usize)));
    let mut pairs = Vec::from_iter(matched.chain([(0, 0), (count + 1, old_end)]));
    pairs.sort_unstable();
    let (is_whole, mut chosen) = (shown.len() + 1 == old_end, Vec::new());
    for &[(from, old_from), (to, old_to)] in pairs.array_windows() {
        let has_all =
            is_whole || (old_from < old_to && (old_from + 1..old_to).all(|number| shown.contains(&number)));
        let was_shown =
            |number: usize| old_from + number - from < old_to && shown.contains(&(old_from + number - from));
        chosen.extend(
            (from.max(1)..to)
                .filter(|&number| number == from || has_all || was_shown(number))
                .map(|number| number - 1),
        );
    }
    if chosen.is_empty() { (0..count).collect() } else { chosen }
}
