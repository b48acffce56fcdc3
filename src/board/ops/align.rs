//! Lining items up along an edge or through their middles.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::bindings_of;
use super::patch_with_arrows;
use crate::board::{Board, Missing, Transaction};
use crate::disjoint_sets::DisjointSets;
use crate::document::{ItemKey, ItemPatch};
use crate::geometry::{WorldRect, WorldVector, index_box, union_of};
use crate::spatial::Quadtree;

/// Aligns along x or y, at `share` of the way across. Strokes within `word_gap` of each other move as one.
pub fn align(
    board: &Board,
    keys: &FxHashSet<ItemKey>,
    axis: usize,
    share: f64,
    word_gap: f64,
) -> Result<Transaction, Missing> {
    let bindings = bindings_of(board, keys, false)?;
    let arrows = bindings.iter().map(|binding| binding.key).collect();
    let clusters = clusters(board, keys.difference(&arrows), word_gap);
    let line = |rect: WorldRect| rect.min.lerp(rect.max, share).to_array()[axis];
    let goal = union_of(clusters.iter().map(|(_, bounds)| *bounds)).map_or(0.0, line);
    let moved = |(keys, bounds)| {
        let mut by = [0.0; 2];
        by[axis] = goal - line(bounds);
        (keys, ItemPatch::moving(WorldVector::from(by).to_transform()))
    };
    Ok(patch_with_arrows(board, clusters.into_iter().map(moved).collect(), &bindings, keys))
}

/// Returns what is aligned as one: a group, a word of handwriting, or a page with its notes.
fn clusters<'a>(
    board: &Board,
    keys: impl Iterator<Item = &'a ItemKey>,
    word_gap: f64,
) -> Vec<(Vec<ItemKey>, WorldRect)> {
    let items = Vec::from_iter(board.items(keys));
    let mut sets = DisjointSets::new(items.len());
    let pages: FxHashMap<_, _> =
        (0..).zip(&items).filter_map(|(index, (_, item))| Some((item.page()?.z_key.id, index))).collect();
    let (mut groups, mut strokes) = (FxHashMap::default(), Quadtree::new());
    for (index, (_, item)) in items.iter().enumerate().filter(|(_, (_, item))| item.page().is_none()) {
        let bounds = item.exact_bounds();
        if item.tags().group != 0 {
            sets.join(index, *groups.entry(item.tags().group).or_insert(index));
        }
        if let Some(&page) = item.tags().parent.and_then(|parent| pages.get(&parent.page)) {
            sets.join(index, page);
            continue;
        }
        if item.strokes().is_some() {
            strokes.insert(index, index_box(bounds.inflate(word_gap / 2.0, word_gap / 2.0)));
        }
    }
    strokes.pairs(|a, b| sets.join(a, b));
    let mut clusters = FxHashMap::<_, (Vec<_>, WorldRect)>::default();
    for (index, (key, item)) in items.into_iter().enumerate() {
        // A shape is aligned by its box, whatever its line or its label.
        let bounds = item.object().map_or_else(|| item.exact_bounds(), |object| object.place.bounds());
        let (keys, all) = clusters.entry(sets.root(index)).or_insert((Vec::new(), bounds));
        keys.push(key);
        *all = union_of([*all, bounds]).unwrap_or(bounds);
    }
    clusters.into_values().collect()
}
