//! Adding, reordering and moving pages. Their notes and the other pages of their document follow by
//! themselves, so none of this rewrites any ink.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::board::{Board, Parenting, Transaction, UndoStep};
use crate::document::{
    Document, Invalid, Item, ItemKey, ItemPatch, Page, PageFinder, Paper, Ruling, Sheet, position_between,
    renumber,
};
use crate::geometry::{A4, Transform, WorldPoint, WorldRect};

/// Adds a sheet of paper before or after the page of this number, and of its size. On a board without pages,
/// it starts a notebook around `centre`. Returns the sheet's number too.
pub fn add_paper(
    board: &Board,
    beside: Option<usize>,
    is_after: bool,
    centre: WorldPoint,
) -> Result<(Transaction, usize), Invalid> {
    let (z_key, white) = (board.layer.next_z_key(), Paper::white(board.settings.paper));
    let Some((number, model)) = beside.and_then(|number| Some((number, board.layer.page(number)?))) else {
        let rect = WorldRect::from_origin_and_size((centre - A4 / 2.0).round(), A4);
        Invalid::check_sheet(rect)?;
        let paper = if white.ruling == Ruling::Plain { Paper::white(Ruling::Ruled) } else { white };
        let document = Document::starting_with(z_key, "Notebook".into()).into();
        let page = Page { document, ..Page::new(z_key, Sheet::Paper(paper), rect) };
        return Ok((Transaction::add(vec![Item::of_page(page)]), 0));
    };
    let sheet = if model.pdf().is_some() { Sheet::Paper(white) } else { model.sheet.clone() };
    let page = Page { document: model.document.clone(), ..Page::new(z_key, sheet, model.rect) };
    let others = Vec::from_iter(board.layer.pages_of(&model.document));
    let index = others.partition_point(|(_, other)| other.order() < model.order()) + usize::from(is_after);
    Ok((insert(page, others, index)?, number + usize::from(is_after)))
}

/// Moves the page of this number one place within its document. Returns `None` at either end of that.
pub fn reorder_page(board: &Board, number: usize, step: isize) -> Option<Result<Transaction, Invalid>> {
    let page = board.layer.page(number)?;
    let mut others = Vec::from_iter(board.layer.pages_of(&page.document));
    let old_index = others.iter().position(|(_, other)| Arc::ptr_eq(other, page))?;
    let index = old_index.checked_add_signed(step).filter(|&index| index < others.len())?;
    let (key, _) = others.remove(old_index);
    Some(insert(Page::clone(page), others, index).map(|mut transaction| {
        transaction.remove.push(key);
        transaction
    }))
}

/// Puts `page` at `index` among the `others` of its document.
fn insert(mut page: Page, others: Vec<(ItemKey, &Arc<Page>)>, index: usize) -> Result<Transaction, Invalid> {
    let (before, after) = others.split_at(index);
    // The whole document may have been moved, so the page lies as far from its slot as its neighbour does.
    let neighbour = before.iter().rev().chain(after).map(|(_, other)| other).find(|other| !other.is_moved);
    let offset = neighbour.map_or(page.offset(), |neighbour| neighbour.offset());
    let pages = || {
        before
            .iter()
            .map(|(_, other)| &***other)
            .chain([&page])
            .chain(after.iter().map(|(_, other)| &***other))
    };
    let slot = page.document.slots(pages())[index];
    let position =
        position_between(before.last().map(|(_, it)| it.position), after.first().map(|(_, it)| it.position));
    let mut renumbered = if position.is_some() { Vec::new() } else { pages().cloned().collect() };
    page.rect = WorldRect::from_origin_and_size(slot.corner + offset, page.rect.size());
    (page.slot, page.is_moved, page.position) = (slot, false, position.unwrap_or_default());
    Invalid::check_sheet(page.rect)?;
    if position.is_some() {
        return Ok(Transaction::add(vec![Item::of_page(page)]));
    }
    renumbered[index] = page;
    renumber(&mut renumbered, |_| false);
    let keys = others.into_iter().map(|(key, _)| key).collect();
    Ok(Transaction::replace(keys, renumbered.into_iter().map(Item::of_page).collect()))
}

/// Takes the pages out of `keys`, with the notes that will follow them, and has `transaction` move them `by`.
pub(super) fn move_pages(
    board: &Board,
    keys: &mut Vec<ItemKey>,
    by: &Transform,
    transaction: &mut Transaction,
) {
    let mut documents = FxHashMap::<_, Vec<Page>>::default();
    for page in board.items(&*keys).filter_map(|(_, item)| item.page()) {
        documents.entry(page.document.id).or_default().push(page.transformed(by));
    }
    let ids = FxHashSet::from_iter(documents.values().flatten().map(|page| page.z_key.id));
    // A move off the board is left to the patch, which refuses it.
    let is_on_board = |(_, item): (_, &Item)| {
        Invalid::check_sheet(by.outer_transformed_box(&item.exact_bounds()).inflate(1e-3, 1e-3)).is_ok()
    };
    if ids.is_empty() || !board.items(&*keys).all(is_on_board) {
        return;
    }
    keys.retain(|&key| {
        let Some(item) = board.layer.get(key) else { return false };
        transaction.remove.extend(item.page().map(|_| key));
        item.page().is_none() && item.tags().parent.is_none_or(|parent| !ids.contains(&parent.page))
    });
    for mut pages in documents.into_values() {
        pages.sort_by_key(Page::order);
        let document = Document::clone(&pages[0].document);
        let others = board
            .layer
            .pages_of(&document)
            .map(|(_, page)| page)
            .filter(|page| !ids.contains(&page.z_key.id));
        let others = Vec::from_iter(others);
        if others.is_empty() {
            document.gather(&mut pages);
        }
        let laid_out = Vec::from_iter(others.into_iter().filter(|other| !other.is_moved));
        let all = Vec::from_iter(board.layer.pages_of(&pages[0].document).map(|(_, page)| &**page));
        let slots = pages[0].document.slots(all.iter().copied());
        for page in pages.iter_mut().filter(|_| !laid_out.is_empty()) {
            let nearest =
                laid_out[laid_out.partition_point(|other| other.order() < page.order()).saturating_sub(1)];
            // A page that was taken out of the layout has stayed behind while its slot moved on.
            page.slot = slots[all.partition_point(|other| other.order() < page.order())];
            let usual = WorldRect::from_origin_and_size(page.slot.corner + nearest.offset(), page.slot.size);
            page.is_moved = !usual.intersects(&page.rect);
        }
        transaction.add.extend(pages.into_iter().map(Item::of_page));
    }
}

/// Deletes items. A note that is not among them stays when its page goes, and belongs to none.
pub fn delete(board: &Board, keys: FxHashSet<ItemKey>) -> Transaction {
    let spared = &board.with_notes(keys.clone()) - &keys;
    let mut transaction = if spared.is_empty() {
        Transaction::default()
    } else {
        super::patch(board, &spared, ItemPatch::default())
    };
    transaction.remove.extend(keys);
    Transaction { parenting: Parenting::To(Arc::default(), None), ..transaction }
}

/// Gives the pages of an import the notes that lay there before it, as they do if an earlier try was cut
/// short. It is part of the import's undo step.
pub fn adopt_notes(board: &Board, imported: &[ItemKey]) -> Transaction {
    let pages = Vec::from_iter(board.items(imported).filter_map(|(_, item)| item.page().cloned()));
    let mut orphans = FxHashSet::default();
    for page in &pages {
        board.layer.query(PageFinder::surroundings(page.rect), |key, item| {
            let has_page = item.tags().parent.is_some_and(|parent| board.layer.parent(parent.page).is_some());
            orphans.extend((item.count() > 0 && item.page().is_none() && !has_page).then_some(key));
        });
    }
    imported.iter().for_each(|key| _ = orphans.remove(key));
    let (parenting, step) = (
        Parenting::Adopted(PageFinder::new(pages).into()),
        board.history.latest().map_or(UndoStep::New, UndoStep::Id),
    );
    Transaction { parenting, step, ..super::patch(board, &orphans, ItemPatch::default()) }
}
