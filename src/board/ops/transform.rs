//! Replacing items by moved, restyled or otherwise patched copies.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::{ArrowBinding, bindings_around, bindings_of};
use crate::board::Parenting;
use crate::board::{Board, Missing, Transaction};
use crate::document::{Item, ItemKey, ItemPatch, Restyle, Styles};
use crate::geometry::Transform;

/// A patch that makes copies leaves the originals where they are.
pub fn patch(board: &Board, keys: &FxHashSet<ItemKey>, patch: ItemPatch) -> Transaction {
    patch_with_arrows(board, vec![(keys.iter().copied().collect(), patch)], &[], keys)
}

/// Arrows are aimed anew, since their route or the shape that they point at may change.
pub fn restyle(board: &Board, keys: &FxHashSet<ItemKey>, styles: Styles) -> Result<Transaction, Missing> {
    let changes_outline = |restyle| {
        matches!(
            restyle,
            Restyle::Route(_) | Restyle::Shape(_) | Restyle::TextSize(_) | Restyle::Emphasis(..)
        )
    };
    let bindings =
        if styles.iter().any(changes_outline) { bindings_around(board, keys)? } else { Vec::new() };
    let groups = vec![(keys.iter().copied().collect(), ItemPatch { styles, ..ItemPatch::default() })];
    Ok(patch_with_arrows(board, groups, &bindings, keys))
}

/// Moves, scales or rotates items. The arrows that are attached to them follow.
pub fn transform(board: &Board, keys: &FxHashSet<ItemKey>, patch: ItemPatch) -> Result<Transaction, Missing> {
    let bindings = bindings_of(board, keys, true)?;
    Ok(patch_with_arrows(board, vec![(keys.iter().copied().collect(), patch)], &bindings, keys))
}

/// Gives notes to the page of this number, or to none.
pub fn attach(board: &Board, keys: &FxHashSet<ItemKey>, page: Option<usize>) -> Result<Transaction, Missing> {
    let notes = board.items(keys).filter(|(_, item)| item.page().is_none()).map(|(key, _)| key).collect();
    let (bindings, parenting) =
        (bindings_of(board, &notes, false)?, Parenting::To(board.layer.page_finder().clone(), page));
    let groups = vec![(notes.iter().copied().collect(), ItemPatch::default())];
    Ok(Transaction { parenting, ..patch_with_arrows(board, groups, &bindings, &notes) })
}

/// Gives each group of items its own patch, and has the bound arrows follow. Those that are not among
/// the `chosen` items are only side effects.
pub fn patch_with_arrows(
    board: &Board,
    groups: Vec<(Vec<ItemKey>, ItemPatch)>,
    bindings: &[ArrowBinding],
    chosen: &FxHashSet<ItemKey>,
) -> Transaction {
    let mut transaction = Transaction::default();
    if !bindings.is_empty() {
        let patches: FxHashMap<_, _> =
            groups.iter().flat_map(|(keys, patch)| keys.iter().map(move |&key| (key, patch))).collect();
        for binding in bindings {
            let Some(arrow) = binding.follow(|key| patches.get(&key).map(|&&patch| patch)) else { continue };
            transaction.remove.push(binding.key);
            let list =
                if chosen.contains(&binding.key) { &mut transaction.add } else { &mut transaction.also_add };
            list.push(Item::Object(arrow));
        }
    }
    let arrows = FxHashSet::from_iter(transaction.remove.iter().copied());
    for (mut keys, patch) in groups {
        keys.retain(|key| !arrows.contains(key));
        if !patch.makes_copies() && patch.by != Transform::identity() {
            super::pages::move_pages(board, &mut keys, &patch.by, &mut transaction);
        }
        transaction.patches.push((board.items(&keys).map(|(_, item)| item.clone()).collect(), patch));
        if !patch.makes_copies() {
            transaction.remove.extend(keys);
        }
    }
    transaction
}
