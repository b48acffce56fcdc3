//! Building a tree, or a subtree, from many items: a radix sort into Morton order that stops at
//! the leaves and answers several levels of questions in each pass.

use skia_safe::Rect;
use wide::f32x4;

use super::Quadtree;
use super::bounds::{Bounds, Four};
use super::leaf::{CAPACITY, Item, Leaf, Pile};
use super::node::{Branch, Node};
use super::place::{Place, Question, measures};

/// 1,024 buckets a pass: their write positions still fit in the cache.
const MOST_LEVELS: u32 = 5;

/// Each number with its bits moved to the even positions.
const SPREAD: [u16; 1 << MOST_LEVELS] = {
    let mut table = [0; 1 << MOST_LEVELS];
    let mut number = 1;
    while number < table.len() {
        table[number] = table[number / 2] << 2 | (number % 2) as u16;
        number += 1;
    }
    table
};

/// Bulk load, which is many times quicker than inserting one by one.
///
/// # Panics
/// If a box is not finite.
impl<K: Copy + Ord> FromIterator<(K, Rect)> for Quadtree<K> {
    fn from_iter<I: IntoIterator<Item = (K, Rect)>>(items: I) -> Self {
        let mut items: Vec<_> = items.into_iter().map(|(key, rect)| (key, Bounds::of_item(rect))).collect();
        let mut tree = Self::new();
        tree.len = items.len();
        (tree.root, tree.root_bounds) = tree.build_all(&mut items);
        tree
    }
}

impl<K: Copy + Ord> Quadtree<K> {
    /// Bulk-loads keys whose boxes a function gives.
    ///
    /// ```
    /// use quadrille::spatial::{Quadtree, Rect};
    ///
    /// let centres = [(0.0, 0.0), (50.0, -20.0)];
    /// let tree = Quadtree::from_keys(0..centres.len(), |ball| {
    ///     let (x, y) = centres[ball];
    ///     Rect::new(x - 3.0, y - 3.0, x + 3.0, y + 3.0)
    /// });
    /// assert_eq!(tree.bounds(), Some(Rect::new(-3.0, -23.0, 53.0, 3.0)));
    /// ```
    pub fn from_keys(keys: impl IntoIterator<Item = K>, mut bounds_of: impl FnMut(K) -> Rect) -> Self {
        keys.into_iter().map(|key| (key, bounds_of(key))).collect()
    }

    pub(super) fn build_all(&mut self, items: &mut [Item<K>]) -> (Node<K>, Bounds) {
        let mut spare = items.to_vec();
        self.build(items, &mut spare, &mut Vec::new())
    }

    /// `spare` is as long as `items`; both end up scrambled.
    fn build(
        &mut self,
        items: &mut [Item<K>],
        spare: &mut [Item<K>],
        buckets: &mut Vec<u16>,
    ) -> (Node<K>, Bounds) {
        if items.len() <= CAPACITY {
            let leaf = Leaf::new(items);
            let bounds = leaf.bounds();
            return (Node::Leaf(leaf), bounds);
        }
        let Some((question, levels)) = next_questions(items) else {
            let pile = Pile::new(items);
            let bounds = pile.bounds;
            return (Node::Pile(Box::new(pile)), bounds);
        };
        let starts = distribute(items, spare, buckets, question, levels);
        self.build_levels(spare, items, buckets, question, &starts)
    }

    /// Makes the branches above sorted buckets, which begin at `starts` and end at its last value.
    fn build_levels(
        &mut self,
        sorted: &mut [Item<K>],
        spare: &mut [Item<K>],
        buckets: &mut Vec<u16>,
        question: Question,
        starts: &[usize],
    ) -> (Node<K>, Bounds) {
        let quarter = (starts.len() - 1) / 4;
        let range = starts[0]..starts[starts.len() - 1];
        if quarter == 0 || range.len() <= CAPACITY {
            return self.build(&mut sorted[range.clone()], &mut spare[range], buckets);
        }
        let quadrants: [&[usize]; 4] = std::array::from_fn(|q| &starts[q * quarter..=(q + 1) * quarter]);
        if let Some(only) = quadrants.iter().find(|starts| starts[quarter] - starts[0] == range.len()) {
            return self.build_levels(sorted, spare, buckets, question.finer(), only);
        }
        let sample = Place::of(sorted[range.start].1);
        let built =
            quadrants.map(|starts| self.build_levels(sorted, spare, buckets, question.finer(), starts));
        let bounds = Four::new(built.each_ref().map(|child| child.1));
        let children = built.map(|child| child.0);
        (self.add_branch(Branch { bounds, children, question, sample }), bounds.union())
    }
}

/// The first question on which the items disagree, and how many of its kind to ask in one pass.
fn next_questions<K>(items: &[Item<K>]) -> Option<(Question, u32)> {
    let (mut least, mut most) = (f32x4::splat(f32::MAX), f32x4::splat(f32::MIN));
    for item in items {
        let measures = measures(item.1);
        (least, most) = (least.fast_min(measures), most.fast_max(measures));
    }
    let (centre, size) = Place::from_measures(least).disagreements(&Place::from_measures(most));
    if size > centre {
        return (size.scale() > 0).then_some((size, 1));
    }
    // Levels that turn out not to be needed cost little, and a second pass costs much.
    let enough = (items.len() / CAPACITY).ilog(4) + 2;
    Some((centre, enough.min(MOST_LEVELS).min(centre.scale() - size.scale())))
}

/// Counting-sorts `items` into `sorted`. Returns where each bucket starts, and then the end.
fn distribute<K: Copy>(
    items: &[Item<K>],
    sorted: &mut [Item<K>],
    buckets: &mut Vec<u16>,
    question: Question,
    levels: u32,
) -> Vec<usize> {
    let mut next = vec![0; (1 << (2 * levels)) + 2];
    buckets.clear();
    buckets.extend(items.iter().map(|item| {
        let [x, y] = Place::of(item.1).answers(question, levels);
        let bucket = SPREAD[x % SPREAD.len()] | SPREAD[y % SPREAD.len()] << 1;
        next[usize::from(bucket) + 2] += 1;
        bucket
    }));
    for bucket in 2..next.len() {
        next[bucket] += next[bucket - 1];
    }
    // Filling a bucket moves its write position, kept one place up, to the next one's start.
    for (item, &bucket) in items.iter().zip(buckets.iter()) {
        let position = &mut next[usize::from(bucket) + 1];
        sorted[*position] = *item;
        *position += 1;
    }
    next.pop();
    next
}
