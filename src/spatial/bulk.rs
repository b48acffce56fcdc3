//! Building a tree, or a subtree, from many items: a radix sort into Morton order that stops at
//! the leaves and answers several levels of questions in each pass.

use std::ops::Range;

use skia_safe::Rect;
use wide::f32x4;

use super::Quadtree;
use super::bounds::{Bounds, Four};
use super::leaf::{CAPACITY, Item, Leaf, Pile};
use super::node::{Branch, Node};
use super::place::{Place, Predicate, measures};

/// A pass has 1,024 buckets, whose write positions still fit in the cache.
const MOST_LEVELS: u32 = 5;

/// A page holds this many items.
const PAGE: usize = 128;
/// This many, and as many spare, fit in the cache.
const MOST_UNPAGED: usize = 1 << 15;
const USUAL_BUCKET: usize = 1 << 10;

type Paged<K> = Vec<Vec<Item<K>>>;
type Built<K> = (Node<K>, Bounds);

struct Scratch<K> {
    items: Vec<Item<K>>,
    spare: Vec<Item<K>>,
    buckets: Vec<u16>,
}

/// It holds each number with its bits moved to the even positions.
const EVEN_BITS: [u16; 1 << MOST_LEVELS] = {
    let mut table = [0; 1 << MOST_LEVELS];
    let mut number = 1;
    while number < table.len() {
        table[number] = table[number / 2] << 2 | (number % 2) as u16;
        number += 1;
    }
    table
};

/// This bulk load is many times quicker than inserting one by one.
///
/// # Panics
/// If a box is not finite.
impl<K: Copy + Ord> FromIterator<(K, Rect)> for Quadtree<K> {
    fn from_iter<I: IntoIterator<Item = (K, Rect)>>(items: I) -> Self {
        let (mut items, mut all) =
            (items.into_iter().map(|(key, rect)| (key, Bounds::of_item(rect))), Paged::new());
        let (mut tree, mut spread) = (Self::new(), Spread::new());
        loop {
            let mut page = Vec::with_capacity(PAGE);
            page.extend(items.by_ref().take(PAGE));
            spread = spread.with(&page);
            tree.len += page.len();
            let is_last = page.len() < PAGE;
            all.push(page);
            if is_last {
                break;
            }
        }
        (tree.root, tree.root_bounds) = tree.build_paged(
            all,
            Some(spread),
            &mut Scratch { items: Vec::new(), spare: Vec::new(), buckets: Vec::new() },
        );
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

    pub(super) fn build_all(&mut self, items: &mut [Item<K>]) -> Built<K> {
        self.build(items, &mut items.to_vec(), &mut Vec::new())
    }

    /// Deals pages out into buckets of pages. Each page is reused or freed as soon as it is read, so
    /// the load touches little more memory than the tree will keep: fresh memory costs more than sorting.
    fn build_paged(&mut self, pages: Paged<K>, spread: Option<Spread>, scratch: &mut Scratch<K>) -> Built<K> {
        let count = pages.iter().map(Vec::len).sum();
        let spread =
            || spread.unwrap_or_else(|| pages.iter().fold(Spread::new(), |spread, page| spread.with(page)));
        let split = if count > MOST_UNPAGED { spread().predicates(count / USUAL_BUCKET) } else { None };
        let Some((predicate, levels)) = split else {
            let Scratch { items, spare, buckets } = scratch;
            items.clear();
            for page in pages {
                items.extend_from_slice(&page);
            }
            spare.extend_from_slice(items.get(spare.len()..).unwrap_or_default());
            return self.build(items, &mut spare[..count], buckets);
        };
        let mut full: Vec<Paged<K>> = vec![Vec::new(); 1 << (2 * levels)];
        let (mut open, mut emptied) = (vec![Vec::new(); full.len()], Vec::new());
        for mut page in pages {
            for item in page.drain(..) {
                let bucket = usize::from(bucket_of(item.1, predicate, levels));
                if open[bucket].len() == open[bucket].capacity() {
                    let fresh = emptied.pop().unwrap_or_else(|| Vec::with_capacity(PAGE));
                    full[bucket].push(std::mem::replace(&mut open[bucket], fresh));
                }
                open[bucket].push(item);
            }
            emptied.push(page);
        }
        drop(emptied);
        let mut starts = vec![0];
        for (pages, last) in full.iter_mut().zip(open) {
            pages.push(last);
            starts.push(starts[starts.len() - 1] + pages.iter().map(Vec::len).sum::<usize>());
        }
        self.build_levels(predicate, &starts, 0..full.len(), &mut |tree, buckets| {
            tree.build_paged(full[buckets].iter_mut().flat_map(std::mem::take).collect(), None, scratch)
        })
    }

    /// `spare` is as long as `items`; both end up scrambled.
    fn build(&mut self, items: &mut [Item<K>], spare: &mut [Item<K>], buckets: &mut Vec<u16>) -> Built<K> {
        if items.len() <= CAPACITY {
            let leaf = Leaf::new(items);
            let bounds = leaf.bounds();
            return (Node::Leaf(leaf), bounds);
        }
        // Levels that turn out not to be needed cost little, and another pass costs much.
        let Some((predicate, levels)) = Spread::new().with(items).predicates(4 * items.len() / CAPACITY)
        else {
            let pile = Pile::new(items);
            let bounds = pile.bounds;
            return (Node::Pile(Box::new(pile)), bounds);
        };
        let starts = distribute(items, spare, buckets, predicate, levels);
        self.build_levels(predicate, &starts, 0..starts.len() - 1, &mut |tree, chosen| {
            let range = starts[chosen.start]..starts[chosen.end];
            tree.build(&mut spare[range.clone()], &mut items[range], buckets)
        })
    }

    /// Makes the branches above some buckets. `starts` counts the items before each bucket, and
    /// `below` builds one bucket, or several that fit in a leaf.
    fn build_levels(
        &mut self,
        predicate: Predicate,
        starts: &[usize],
        buckets: Range<usize>,
        below: &mut impl FnMut(&mut Self, Range<usize>) -> Built<K>,
    ) -> Built<K> {
        let (count, quarter) =
            (|buckets: &Range<usize>| starts[buckets.end] - starts[buckets.start], buckets.len() / 4);
        if quarter == 0 || count(&buckets) <= CAPACITY {
            return below(self, buckets);
        }
        let quadrants = [0, 1, 2, 3]
            .map(|quadrant| buckets.start + quadrant * quarter)
            .map(|start| start..start + quarter);
        if let Some(only) = quadrants.iter().find(|quadrant| count(quadrant) == count(&buckets)) {
            return self.build_levels(predicate.finer(), starts, only.clone(), below);
        }
        let built = quadrants.map(|quadrant| self.build_levels(predicate.finer(), starts, quadrant, below));
        let bounds = Four::new(built.each_ref().map(|child| child.1));
        let children = built.map(|child| child.0);
        let sample = children.iter().find_map(|child| self.sample_of(child)).expect("a branch holds items");
        (self.add_branch(Branch { bounds, predicate, children, sample }), bounds.union())
    }

    fn sample_of(&self, node: &Node<K>) -> Option<Place> {
        match node {
            Node::Leaf(leaf) => leaf.items().next().map(|item| Place::of(item.1)),
            Node::Pile(pile) => Some(pile.place),
            &Node::Branch(index) => Some(self.branch(index).sample),
        }
    }
}

/// The least and the most of some items' measures.
#[derive(Clone, Copy)]
struct Spread(f32x4, f32x4);

impl Spread {
    fn new() -> Self {
        Self(f32x4::splat(f32::MAX), f32x4::splat(f32::MIN))
    }

    fn with<K>(self, items: &[Item<K>]) -> Self {
        items
            .iter()
            .map(|item| measures(item.1))
            .fold(self, |Self(least, most), each| Self(least.fast_min(each), most.fast_max(each)))
    }

    /// Returns the first question on which the items disagree, and how many of its kind to ask in one pass
    /// for at least this many buckets.
    fn predicates(self, buckets: usize) -> Option<(Predicate, u32)> {
        let (centre, size) = Place::from_measures(self.0).disagreements(&Place::from_measures(self.1));
        if size > centre {
            return (size.scale() > 0).then_some((size, 1));
        }
        Some((centre, (buckets.ilog(4) + 1).min(MOST_LEVELS).min(centre.scale() - size.scale())))
    }
}

#[inline]
fn bucket_of(bounds: Bounds, predicate: Predicate, levels: u32) -> u16 {
    let [x, y] = predicate.answers(bounds, levels);
    EVEN_BITS[x % EVEN_BITS.len()] | EVEN_BITS[y % EVEN_BITS.len()] << 1
}

/// Counting-sorts `items` into `sorted`. Returns where each bucket starts, and then the end.
fn distribute<K: Copy>(
    items: &[Item<K>],
    sorted: &mut [Item<K>],
    buckets: &mut Vec<u16>,
    predicate: Predicate,
    levels: u32,
) -> Vec<usize> {
    let mut next = vec![0; (1 << (2 * levels)) + 2];
    buckets.clear();
    buckets.extend(items.iter().map(|item| {
        let bucket = bucket_of(item.1, predicate, levels);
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
