//! The two kinds of node that hold items.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::bounds::{Bounds, Four};
use super::place::Place;

/// Each item needs one bit of a `u64`.
pub(super) const CAPACITY: usize = 64;

pub(super) type Item<K> = (K, Bounds);

/// Up to [`CAPACITY`] items in no order, in allocations that fit them closely. Keys lie apart from
/// boxes, since a query reads only the keys of a leaf that lies wholly inside it.
#[derive(Clone)]
pub(super) struct Leaf<K> {
    /// Unused lanes hold [`Bounds::NOTHING`].
    boxes: Box<[Four]>,
    keys: Vec<K>,
}

impl<K> Default for Leaf<K> {
    fn default() -> Self {
        Self { boxes: Box::new([]), keys: Vec::new() }
    }
}

impl<K: Copy + Ord> Leaf<K> {
    pub fn new(items: &[Item<K>]) -> Self {
        let (whole, rest) = items.as_chunks::<4>();
        let padded = (!rest.is_empty()).then(|| {
            Four::new(std::array::from_fn(|lane| rest.get(lane).map_or(Bounds::NOTHING, |item| item.1)))
        });
        let boxes: Box<[_]> = whole
            .iter()
            .map(|four| Four::new([four[0].1, four[1].1, four[2].1, four[3].1]))
            .chain(padded)
            .collect();
        let mut keys = Vec::with_capacity(4 * boxes.len());
        keys.extend(items.iter().map(|item| item.0));
        Self { boxes, keys }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    #[inline]
    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    #[inline]
    pub fn item(&self, index: usize) -> Item<K> {
        (self.keys[index], self.boxes[index / 4].get(index % 4))
    }

    pub fn items(&self) -> impl Iterator<Item = Item<K>> {
        (0..self.len()).map(|index| self.item(index))
    }

    #[inline]
    pub fn prefetch_keys(&self) {
        prefetch(&self.keys);
    }

    #[inline]
    pub fn prefetch_boxes(&self) {
        prefetch(&self.boxes);
    }

    /// Returns one bit for each item that touches `area`.
    #[inline]
    pub fn touching(&self, area: &Four) -> u64 {
        touching(&self.boxes, area)
    }

    /// Does what `touching` does, among the items before `end`.
    #[inline]
    pub fn touching_before(&self, end: usize, area: &Four) -> u64 {
        touching(&self.boxes[..end.div_ceil(4)], area) & ((1 << end) - 1)
    }

    pub fn bounds(&self) -> Bounds {
        self.boxes.iter().fold(Four::splat(Bounds::NOTHING), Four::union_by_lane).union()
    }

    #[inline]
    pub fn push(&mut self, (key, bounds): Item<K>) {
        if self.len() == 4 * self.boxes.len() {
            self.make_room();
        }
        self.set_box(self.len(), bounds);
        self.keys.push(key);
    }

    #[inline]
    pub fn remove(&mut self, (key, bounds): Item<K>) -> bool {
        self.prefetch_boxes();
        let Some(index) =
            (0..self.len()).find(|&index| self.keys[index] == key && self.item(index).1 == bounds)
        else {
            return false;
        };
        let last = self.len() - 1;
        self.set_box(index, self.item(last).1);
        self.set_box(last, Bounds::NOTHING);
        self.keys.swap_remove(index);
        if self.boxes.len() > self.len() / 4 + 3 {
            self.make_room();
        }
        true
    }

    /// Leaves room for five to eight more, so that items coming and going seldom reallocate.
    #[cold]
    fn make_room(&mut self) {
        let blocks = (self.len() / 4 + 2).min(CAPACITY / 4);
        self.boxes = (0..blocks)
            .map(|block| self.boxes.get(block).copied().unwrap_or(Four::splat(Bounds::NOTHING)))
            .collect();
        let mut keys = Vec::with_capacity(4 * blocks);
        keys.extend_from_slice(&self.keys);
        self.keys = keys;
    }

    #[inline]
    fn set_box(&mut self, index: usize, bounds: Bounds) {
        self.boxes[index / 4].set(index % 4, bounds);
    }
}

/// Gathering bits first keeps branches out of the scan.
#[inline]
fn touching(boxes: &[Four], area: &Four) -> u64 {
    boxes.iter().rev().fold(0, |mask, four| mask << 4 | u64::from(four.touching(area)))
}

/// Asks the memory for a slice, without waiting for it.
#[inline]
fn prefetch<T>(slice: &[T]) {
    let a_line = (64 / size_of::<T>().max(1)).max(1);
    // It takes four at a time, so that the loop's end is seldom mispredicted. Going past the end is harmless.
    for start in (0..slice.len()).step_by(4 * a_line) {
        (0..4).for_each(|line| prefetch_index::prefetch_index(slice, start + line * a_line));
    }
}

/// Any number of boxes that no question tells apart, in key order so that removal stays quick.
#[derive(Clone)]
pub(super) struct Pile<K> {
    pub place: Place,
    /// The box never shrinks, since the boxes within it are as good as identical.
    pub bounds: Bounds,
    counts: BTreeMap<(K, [u32; 4]), usize>,
    len: usize,
}

impl<K: Copy + Ord> Pile<K> {
    pub fn new(items: &[Item<K>]) -> Self {
        let mut pile =
            Self { place: Place::of(items[0].1), bounds: Bounds::NOTHING, counts: BTreeMap::new(), len: 0 };
        items.iter().for_each(|&item| pile.push(item));
        pile
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn items(&self) -> impl Iterator<Item = Item<K>> + Clone {
        self.counts.iter().flat_map(|(&(key, edges), &count)| {
            let [left, top, right, bottom] = edges.map(f32::from_bits);
            std::iter::repeat_n((key, Bounds { left, top, right, bottom }), count)
        })
    }

    pub fn push(&mut self, item: Item<K>) {
        *self.counts.entry(ordered(item)).or_default() += 1;
        self.bounds = self.bounds.union(item.1);
        self.len += 1;
    }

    pub fn remove(&mut self, item: Item<K>) -> bool {
        let Entry::Occupied(mut count) = self.counts.entry(ordered(item)) else {
            return false;
        };
        *count.get_mut() -= 1;
        if *count.get() == 0 {
            count.remove();
        }
        self.len -= 1;
        true
    }
}

fn ordered<K>((key, b): Item<K>) -> (K, [u32; 4]) {
    // Adding zero turns -0.0 into 0.0, which a leaf also takes for equal.
    (key, [b.left, b.top, b.right, b.bottom].map(|edge| (edge + 0.0).to_bits()))
}
