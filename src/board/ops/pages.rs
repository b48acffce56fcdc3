//! Adding, copying, reordering, turning and moving pages. Their notes and the other pages of their document
//! follow by themselves, so none of this rewrites any ink.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::board::{Board, Parenting, Transaction, UndoStep};
use crate::document::{
    Document, Invalid, Item, ItemKey, ItemPatch, Layout, Page, PageFinder, Paper, Parent, Sheet,
    position_between, renumber,
};
use crate::geometry::{Transform, WorldRect, about};

/// Adds a sheet of paper before or after the page of this number, and of its size.
pub fn add_paper(board: &Board, number: usize, is_after: bool) -> Result<Transaction, Invalid> {
    Ok(insert_paper(board, number, is_after, false)?.0)
}

/// Returns the new page too.
pub(super) fn insert_paper(
    board: &Board,
    number: usize,
    is_after: bool,
    is_spare: bool,
) -> Result<(Transaction, Page), Invalid> {
    let model = &board.layer.page_finder().pages[number];
    let sheet = if model.pdf().is_some() {
        Sheet::Paper(Paper::white(board.settings.paper))
    } else {
        model.sheet.clone()
    };
    let page = Page {
        document: model.document.clone(),
        is_spare,
        ..Page::new(board.layer.next_z_key(), sheet, model.rect)
    };
    place(board, page, index_of(board, number) + usize::from(is_after), None)
}

/// Adds a copy of a page after it, with copies of its notes.
pub fn duplicate_page(board: &Board, number: usize) -> Result<Transaction, Invalid> {
    let model = &board.layer.page_finder().pages[number];
    let copy = Page { z_key: board.layer.next_z_key(), is_spare: false, ..Page::clone(model) };
    let (transaction, copy) = place(board, copy, index_of(board, number) + 1, None)?;
    let notes = Vec::from_iter(board.layer.notes_of(model.z_key.id));
    let notes = Vec::from_iter(board.items(&notes).map(|(_, item)| item.clone()));
    let ids = board.layer.ids_above(notes.iter().map(Item::count).sum::<u64>() as u32);
    let patch =
        ItemPatch::copying(Parent::of(model).movement_to(&Parent::of(&copy)).unwrap_or_default(), ids);
    let parenting = Parenting::To(PageFinder::new(vec![copy.into()]).into(), Some(0));
    Ok(Transaction { patches: vec![(notes, patch)], parenting, ..transaction })
}

/// Gives a page another number within its document.
pub fn move_page(board: &Board, number: usize, to: usize) -> Result<Transaction, Invalid> {
    let finder = board.layer.page_finder();
    Ok(place(board, Page::clone(&finder.pages[number]), to - finder.document_range(number).start, None)?.0)
}

/// Turns a page clockwise by a quarter. Its neighbours make room for its new shape.
pub fn rotate_page(board: &Board, number: usize) -> Result<Transaction, Invalid> {
    let old = &board.layer.page_finder().pages[number];
    let mut page = old.transformed(&about(old.rect.center(), Transform::new(0.0, 1.0, -1.0, 0.0, 0.0, 0.0)));
    page.slot.size = page.rect.size();
    Ok(place(board, page, index_of(board, number), Some(old.position))?.0)
}

/// Lays out the whole document of a page anew, from where its first page lies.
pub fn set_layout(
    board: &Board,
    number: usize,
    layout: Layout,
    has_room_for_notes: bool,
) -> Result<Transaction, Invalid> {
    let model = &board.layer.page_finder().pages[number];
    let (keys, mut pages): (Vec<_>, Vec<_>) =
        board.layer.pages_of(&model.document).map(|(key, page)| (key, Page::clone(page))).unzip();
    let corner = crate::geometry::union_of(pages.iter().filter(|page| !page.is_moved).map(|page| page.rect))
        .unwrap_or(model.rect)
        .min;
    Document { layout, has_room_for_notes, ..Document::clone(&model.document) }.gather(&mut pages);
    for page in &mut pages {
        (page.rect, page.is_moved) =
            (WorldRect::from_origin_and_size(corner + page.slot.corner.to_vector(), page.slot.size), false);
        Invalid::check_sheet(page.rect)?;
    }
    let mut transaction = Transaction::replace(keys, Vec::new());
    super::room::make_room(
        board,
        model,
        &Vec::from_iter(pages.iter().map(|page| page.rect)),
        &mut transaction,
    );
    transaction.add.extend(pages.into_iter().map(Item::of_page));
    Ok(transaction)
}

/// Returns a page's number within its document.
fn index_of(board: &Board, number: usize) -> usize {
    number - board.layer.page_finder().document_range(number).start
}

/// Puts `page` at `index` among the others of its document, in place of its old self if it has one.
fn place(
    board: &Board,
    mut page: Page,
    index: usize,
    position: Option<i128>,
) -> Result<(Transaction, Page), Invalid> {
    let (old, others): (Vec<_>, Vec<_>) =
        board.layer.pages_of(&page.document).partition(|(_, other)| other.z_key.id == page.z_key.id);
    let (before, after) = others.split_at(index);
    // The whole document may have been moved, so the page lies as far from its slot as its neighbour does.
    let neighbour = before.iter().rev().chain(after).map(|(_, other)| other).find(|other| !other.is_moved);
    let offset =
        neighbour.or(old.first().map(|(_, old)| old)).map_or(page.offset(), |neighbour| neighbour.offset());
    let mut pages = Vec::from_iter(others.iter().map(|(_, other)| &***other));
    pages.insert(index, &page);
    let slots = page.document.slots(pages.iter().copied());
    let mut places = Vec::from_iter(
        pages.iter().zip(&slots).map(|(page, &slot)| page.shifted_to(slot).map_or(page.rect, |it| it.rect)),
    );
    let position = position.or_else(|| {
        position_between(before.last().map(|(_, it)| it.position), after.first().map(|(_, it)| it.position))
    });
    let mut renumbered = if position.is_some() { Vec::new() } else { pages.into_iter().cloned().collect() };
    places[index] = WorldRect::from_origin_and_size(slots[index].corner + offset, page.rect.size());
    (page.rect, page.slot, page.is_moved, page.position) =
        (places[index], slots[index], false, position.unwrap_or_default());
    Invalid::check_sheet(page.rect)?;
    let mut transaction = Transaction::replace(old.into_iter().map(|(key, _)| key).collect(), Vec::new());
    super::room::make_room(board, &page, &places, &mut transaction);
    if position.is_some() {
        transaction.add.push(Item::of_page(page.clone()));
    } else {
        renumbered[index] = page.clone();
        renumber(&mut renumbered, |_| false);
        transaction.remove.extend(others.into_iter().map(|(key, _)| key));
        transaction.add.extend(renumbered.into_iter().map(Item::of_page));
    }
    Ok((transaction, page))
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
