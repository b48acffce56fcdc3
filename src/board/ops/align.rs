//! Lining items up along an edge or through their middles, and spacing them evenly.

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
    let line = |rect: WorldRect| rect.min.lerp(rect.max, share).to_array()[axis];
    arrange(board, keys, axis, word_gap, |boxes| {
        let goal = union_of(boxes.iter().copied()).map_or(0.0, line);
        boxes.iter().map(|&bounds| goal - line(bounds)).collect()
    })
}

/// Makes the gaps along x or y equal. Items that lie across from each other, as in a column, move as one.
pub fn distribute(
    board: &Board,
    keys: &FxHashSet<ItemKey>,
    axis: usize,
    word_gap: f64,
) -> Result<Transaction, Missing> {
    let span = |rect: &WorldRect| (rect.min.to_array()[axis], rect.max.to_array()[axis]);
    arrange(board, keys, axis, word_gap, |boxes| {
        let columns = Vec::from_iter(boxes.chunk_by(|a, b| {
            span(b).0 - span(a).0 < (span(a).1 - span(a).0).min(span(b).1 - span(b).0) / 2.0
        }));
        let spans = Vec::from_iter(
            columns.iter().map(|column| span(&union_of(column.iter().copied()).unwrap_or_default())),
        );
        let (mut next, end) = span(&union_of(boxes.iter().copied()).unwrap_or_default());
        let gap = (end - next - spans.iter().map(|(start, end)| end - start).sum::<f64>())
            / (spans.len() as f64 - 1.0).max(1.0);
        let shifts = columns.iter().zip(spans).flat_map(|(column, (start, end))| {
            let shift = next - start;
            next += end - start + gap;
            std::iter::repeat_n(shift, column.len())
        });
        shifts.collect()
    })
}

/// `shifts` gets the boxes in their order along the axis, and says how far each moves.
fn arrange(
    board: &Board,
    keys: &FxHashSet<ItemKey>,
    axis: usize,
    word_gap: f64,
    shifts: impl Fn(&[WorldRect]) -> Vec<f64>,
) -> Result<Transaction, Missing> {
    let bindings = bindings_of(board, keys, false)?;
    let arrows = bindings.iter().map(|binding| binding.key).collect();
    let mut clusters = clusters(board, keys.difference(&arrows), word_gap);
    clusters.sort_by(|a, b| a.1.min.to_array()[axis].total_cmp(&b.1.min.to_array()[axis]));
    let (members, boxes): (Vec<_>, Vec<_>) = clusters.into_iter().unzip();
    let moved = |(keys, shift)| {
        let mut by = [0.0; 2];
        by[axis] = shift;
        (keys, ItemPatch::moving(WorldVector::from(by).to_transform()))
    };
    Ok(patch_with_arrows(
        board,
        members.into_iter().zip(shifts(&boxes)).map(moved).collect(),
        &bindings,
        keys,
    ))
}

/// Returns what is aligned as one: a group, a word of handwriting, or a page or a frame with its notes.
fn clusters<'a>(
    board: &Board,
    keys: impl Iterator<Item = &'a ItemKey>,
    word_gap: f64,
) -> Vec<(Vec<ItemKey>, WorldRect)> {
    let items = Vec::from_iter(board.items(keys));
    let mut sets = DisjointSets::new(items.len());
    let pages: FxHashMap<_, _> =
        (0..).zip(&items).filter_map(|(index, (_, item))| Some((item.as_parent()?.page, index))).collect();
    let notes = items.iter().zip(0..).filter(|((_, item), _)| item.object().is_some());
    let indices = FxHashMap::from_iter(notes.map(|((key, _), index)| (*key, index)));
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
            board.layer.query_snap_targets(bounds, |key, other| {
                let note = other.object().filter(|note| note.carries(bounds)).and(indices.get(&key));
                note.into_iter().for_each(|&note| sets.join(index, note));
            });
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
