//! The two kinds of node that hold items.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::bounds::{Bounds, Four, set_bits};
use super::place::Place;

/// At most one bit of a `u64` for each item.
pub(super) const CAPACITY: usize = 64;

pub(super) type Item<K> = (K, Bounds);

/// Unused lanes hold [`Bounds::NOTHING`] and any key.
#[derive(Clone, Copy)]
struct Block<K> {
    boxes: Four,
    keys: [K; 4],
}

/// Up to [`CAPACITY`] items in no order, in one allocation that fits them closely.
#[derive(Clone)]
pub(super) struct Leaf<K> {
    blocks: Box<[Block<K>]>,
    len: u32,
}

impl<K> Default for Leaf<K> {
    fn default() -> Self {
        Self { blocks: Box::new([]), len: 0 }
    }
}

impl<K: Copy + Ord> Leaf<K> {
    pub fn new(items: &[Item<K>]) -> Self {
        let block = |four: [Item<K>; 4]| Block {
            boxes: Four::new(four.map(|item| item.1)),
            keys: four.map(|item| item.0),
        };
        let (whole, rest) = items.as_chunks::<4>();
        let padded = rest.first().map(|&(key, _)| {
            std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or((key, Bounds::NOTHING)))
        });
        Self { blocks: whole.iter().copied().chain(padded).map(block).collect(), len: items.len() as u32 }
    }

    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn key(&self, index: usize) -> K {
        self.blocks[index / 4].keys[index % 4]
    }

    #[inline]
    pub fn item(&self, index: usize) -> Item<K> {
        (self.key(index), self.blocks[index / 4].boxes.get(index % 4))
    }

    pub fn items(&self) -> impl Iterator<Item = Item<K>> {
        (0..self.len()).map(|index| self.item(index))
    }

    #[inline]
    pub fn for_each_key(&self, visit: &mut impl FnMut(K)) {
        let whole = self.len() / 4;
        self.blocks[..whole].iter().flat_map(|block| block.keys).for_each(&mut *visit);
        (4 * whole..self.len()).for_each(|index| visit(self.key(index)));
    }

    /// One bit for each item that passes. Gathering bits first keeps branches out of the scan.
    #[inline]
    fn mask(&self, blocks: usize, test: impl Fn(&Four) -> u32) -> u64 {
        self.blocks[..blocks].iter().rev().fold(0, |mask, block| mask << 4 | u64::from(test(&block.boxes)))
    }

    #[inline]
    pub fn touching(&self, area: &Four) -> u64 {
        self.mask(self.blocks.len(), |boxes| boxes.touching(area))
    }

    /// Like `touching`, among the items before `end`.
    #[inline]
    pub fn touching_before(&self, end: usize, area: &Four) -> u64 {
        self.mask(end.div_ceil(4), |boxes| boxes.touching(area)) & ((1 << end) - 1)
    }

    pub fn bounds(&self) -> Bounds {
        self.blocks
            .iter()
            .fold(Four::splat(Bounds::NOTHING), |all, block| all.union_by_lane(&block.boxes))
            .union()
    }

    pub fn push(&mut self, item: Item<K>) {
        if self.len() == 4 * self.blocks.len() {
            let empty = Block { boxes: Four::splat(Bounds::NOTHING), keys: [item.0; 4] };
            self.blocks = self.blocks.iter().copied().chain([empty]).collect();
        }
        self.set(self.len(), item);
        self.len += 1;
    }

    pub fn remove(&mut self, (key, bounds): Item<K>) -> bool {
        let wanted = Four::splat(bounds);
        let same_box = self.mask(self.blocks.len(), |boxes| boxes.equal(&wanted));
        let Some(index) = set_bits(same_box).find(|&index| self.key(index) == key) else {
            return false;
        };
        self.len -= 1;
        self.set(index, self.item(self.len()));
        self.set(self.len(), (key, Bounds::NOTHING));
        // One spare block stays, so that an item moving in and out does not reallocate.
        if self.blocks.len() > self.len().div_ceil(4) + 1 {
            self.blocks = self.blocks[..self.blocks.len() - 1].into();
        }
        true
    }

    fn set(&mut self, index: usize, (key, bounds): Item<K>) {
        let block = &mut self.blocks[index / 4];
        block.keys[index % 4] = key;
        block.boxes.set(index % 4, bounds);
    }
}

/// Any number of boxes that no question tells apart, in key order so that removal stays quick.
#[derive(Clone)]
pub(super) struct Pile<K> {
    pub place: Place,
    /// Does not shrink: the boxes are as good as identical.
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
