//! Inserting space: pushing down what is written below a line.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::bindings::bindings_of;
use crate::board::{Board, BoardQuery, Missing, Parenting, Transaction};
use crate::document::{Item, ItemKey, ItemPatch, PageFinder};
use crate::geometry::breaks::clearest_cut;
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, WorldVector};

/// What goes on to a new page starts this share of the way down it.
const TOP_MARGIN: f64 = 0.06;

/// On or beside a page, it returns that page's notes below `at`, without its highlights. Elsewhere it returns
/// all that is below and belongs to no page.
pub fn items_below(board: &mut BoardQuery<'_>, at: WorldPoint) -> Result<Vec<ItemKey>, Missing> {
    let finder = board.layer.page_finder().clone();
    let page = finder.owner(WorldRect::new(at, at), None).map(|number| &finder.pages[number]);
    let around = page.map_or(WorldRect::zero().inflate(2.0 * WORLD_LIMIT, 2.0 * WORLD_LIMIT), |page| {
        PageFinder::outskirts(page.rect)
    });
    let below = WorldRect::new((around.min.x, at.y).into(), around.max);
    let mut keys = board.find(
        below,
        |bounds| (bounds.min.y > at.y).then_some(true),
        |drawable| drawable.bounds().center().y > at.y,
    )?;
    keys.retain(|&key| {
        let Some(item) = board.layer.get(key) else { return false };
        let (tags, is_highlight) =
            (item.tags(), item.object().is_some_and(|object| object.kind.highlight().is_some()));
        !board.locks(item)
            && !is_highlight
            && tags.parent.map(|parent| parent.page) == page.map(|page| page.z_key.id)
    });
    if page.is_some() { board.split_chunks(keys) } else { Ok(keys) }
}

/// Moves `keys` down `by` some units. Lines that would leave their page go on to a new sheet of paper after
/// it.
pub fn insert_space(board: &Board, keys: &FxHashSet<ItemKey>, by: f64) -> Result<Transaction, Missing> {
    let moving = |by: WorldVector| ItemPatch::moving(by.to_transform());
    let (finder, down) = (board.layer.page_finder(), moving(WorldVector::new(0.0, by)));
    let number = board.items(keys).find_map(|(_, item)| finder.number_of(item.tags().parent?.page));
    let span = |(_, item): (_, &Item)| item.exact_bounds().y_range();
    let overflow = number.filter(|&number| {
        by > 0.0 && board.items(keys).map(span).any(|span| span.end + by > finder.pages[number].rect.max.y)
    });
    let Some((number, Ok((sheet, next)))) =
        overflow.map(|number| (number, super::pages::insert_paper(board, number, true, false)))
    else {
        return super::transform(board, keys, down);
    };
    let (page, spans) = (&finder.pages[number], Vec::from_iter(board.items(keys).map(span)));
    let end = page.rect.max.y - by;
    let cut = clearest_cut(&spans, end - page.rect.height() / 3.0..end);
    let (stay, go): (Vec<_>, Vec<_>) = keys
        .iter()
        .partition(|&&key| board.layer.get(key).is_none_or(|item| item.exact_bounds().center().y < cut));
    let top = board.items(&go).map(|item| span(item).start).reduce(f64::min).unwrap_or(cut);
    let onward = WorldVector::new(
        next.rect.min.x - page.rect.min.x,
        next.rect.min.y + TOP_MARGIN * next.rect.height() - top,
    );
    let mut transaction = super::patch_with_arrows(
        board,
        vec![(stay, down), (go, moving(onward))],
        &bindings_of(board, keys, false)?,
        keys,
    );
    transaction.remove.extend(sheet.remove);
    transaction.also_add.extend(sheet.add.into_iter().chain(sheet.also_add));
    let pages = Arc::new(PageFinder::new(vec![page.clone(), Arc::new(next)]));
    Ok(Transaction { parenting: Parenting::ByPosition(pages, page.rect.center()), ..transaction })
}
