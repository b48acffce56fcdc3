//! Notebooks: documents of paper that grow as one writes.

use crate::board::{Board, Transaction};
use crate::document::{Document, Invalid, Item, Page, PageFinder, Paper, PaperSize, Ruling, Sheet};
use crate::geometry::{WorldPoint, WorldRect, union_of};

/// Writing below this share of the last page's height adds the next.
const NEARLY_FULL: f64 = 0.75;

/// It starts around `centre` if the board has no pages and nothing is there, and else to the right of
/// everything.
/// Returns its page's number too.
pub fn start_notebook(
    board: &Board,
    size: PaperSize,
    ruling: Ruling,
    centre: WorldPoint,
) -> Result<(Transaction, usize), Invalid> {
    let (layer, size) = (&board.layer, size.size());
    let mut rect = WorldRect::from_origin_and_size((centre - size / 2.0).round(), size);
    let margins = layer.pages().map(|(_, page)| PageFinder::surroundings(page.rect));
    if let (Some(first), Some(taken)) = (layer.page(0), union_of(margins.chain(layer.bounds()))) {
        rect = WorldRect::from_origin_and_size(
            WorldPoint::new(taken.max.x + size.width, first.rect.min.y).round(),
            size,
        );
    }
    Invalid::check_sheet(rect)?;
    let is_taken = |title: &String| layer.pages().any(|(_, page)| page.document.title == *title);
    let title = ["Notebook".into()]
        .into_iter()
        .chain((2..).map(|number| format!("Notebook {number}")))
        .find(|title| !is_taken(title));
    let z_key = layer.next_z_key();
    let document =
        Document { grows: true, ..Document::starting_with(z_key, title.unwrap_or_default()) }.into();
    let page = Page { document, ..Page::new(z_key, Sheet::Paper(Paper::white(ruling)), rect) };
    Ok((Transaction::add(vec![Item::of_page(page)]), layer.page_count()))
}

/// Adds a page to a notebook if something new lies near the end of its last page, or where the next would be.
/// In the second case it also returns the new page's number, since that is then the note's page.
pub fn grow_notebook(board: &Board, new: WorldRect) -> Option<(Transaction, Option<usize>)> {
    let finder = board.layer.page_finder();
    let number = finder.nearest(new.center())?;
    let last = Some(&finder.pages[number])
        .filter(|page| page.document.grows && finder.document_range(number).end == number + 1)?;
    let is_nearly_full =
        last.rect.intersects(&new) && new.max.y > last.rect.min.y + NEARLY_FULL * last.rect.height();
    if !is_nearly_full && last.rect.contains(new.center()) {
        return None;
    }
    let (transaction, next) = super::pages::insert_paper(board, number, true, true).ok()?;
    let is_on_next = next.rect.contains(new.center());
    (is_nearly_full || is_on_next).then_some((transaction, is_on_next.then_some(number + 1)))
}
