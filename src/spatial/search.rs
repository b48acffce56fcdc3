//! Finding what touches an area, and what is nearest to a point.

use skia_safe::{Point, Rect};

use super::Quadtree;
use super::bounds::{Bounds, Four, set_bits};
use super::leaf::Item;
use super::node::Node;

impl<K: Copy + Ord> Quadtree<K> {
    /// Visits each key once whose box overlaps or touches `area`, in no particular order.
    pub fn query(&self, area: Rect, mut visit: impl FnMut(K)) {
        if let Some(area) = Bounds::of_query(area).filter(|&area| self.root_bounds.touches(area)) {
            self.query_below(&self.root, &Four::splat(area), &mut visit);
        }
    }

    #[inline]
    pub(super) fn query_below<'a>(&'a self, mut node: &'a Node<K>, area: &Four, visit: &mut impl FnMut(K)) {
        while let &Node::Branch(index) = node {
            self.prefetch_branch(index);
            let branch = self.branch(index);
            let touching = branch.bounds.touching(area);
            // A small query mostly follows one child, and this way takes no jump to mispredict.
            if !touching.is_power_of_two() {
                return self.query_widely(index, area, visit);
            }
            node = &branch.children[touching.trailing_zeros() as usize % 4];
        }
        prefetch_leaf(node, true);
        scan(node, area, visit);
    }

    /// Goes through the branches breadth first and only lists the leaves, so that the memory can
    /// fetch many at once instead of being waited for at each.
    fn query_widely(&self, top: u32, area: &Four, visit: &mut impl FnMut(K)) {
        let (mut branches, mut crossed, mut inside) = (Queue::default(), Queue::default(), Queue::default());
        branches.push_if(true, top);
        while let Some(index) = branches.pop() {
            if branches.is_nearly_full() {
                self.query_widely(index, area, visit);
                continue;
            }
            let branch = self.branch(index);
            let (touching, within) = (branch.bounds.touching(area), branch.bounds.within(area));
            for (quadrant, child) in (0..).zip(&branch.children) {
                let (touches, is_within) = (touching >> quadrant & 1 == 1, within >> quadrant & 1 == 1);
                let (is_branch, below) =
                    if let &Node::Branch(below) = child { (true, below) } else { (false, 0) };
                branches.push_if(touches & is_branch, below);
                self.prefetch_branch(below * u32::from(touches));
                crossed.push_if(touches & !is_branch & !is_within, 4 * index + quadrant);
                inside.push_if(touches & !is_branch & is_within, 4 * index + quadrant);
            }
            if crossed.is_nearly_full() | inside.is_nearly_full() {
                self.visit_leaves(&mut crossed, &mut inside, area, visit);
            }
        }
        self.visit_leaves(&mut crossed, &mut inside, area, visit);
    }

    #[inline]
    fn visit_leaves(&self, crossed: &mut Queue, inside: &mut Queue, area: &Four, visit: &mut impl FnMut(K)) {
        let node = |slot: u32| &self.branch(slot / 4).children[slot as usize % 4];
        crossed.iter().for_each(|slot| prefetch_leaf(node(slot), true));
        inside.iter().for_each(|slot| prefetch_leaf(node(slot), false));
        while let Some(slot) = crossed.pop() {
            scan(node(slot), area, visit);
        }
        while let Some(slot) = inside.pop() {
            match node(slot) {
                Node::Leaf(leaf) => leaf.keys().iter().for_each(|&key| visit(key)),
                pile => scan(pile, area, visit),
            }
        }
    }

    /// A key whose box is nearest to `point`, and the distance, which is zero inside the box.
    ///
    /// ```
    /// use quadrille::spatial::{Point, Quadtree, Rect};
    ///
    /// let tree: Quadtree<char> = [('a', Rect::from_wh(10.0, 10.0)), ('b', Rect::from_xywh(90.0, 0.0, 5.0, 5.0))]
    ///     .into_iter()
    ///     .collect();
    /// assert_eq!(tree.nearest(Point::new(13.0, 14.0)), Some(('a', 5.0)));
    /// ```
    pub fn nearest(&self, point: Point) -> Option<(K, f64)> {
        let mut best = (None, f64::INFINITY);
        if point.is_finite() {
            self.nearest_below(&self.root, point, &mut best);
        }
        best.0.map(|key| (key, best.1.sqrt()))
    }

    fn nearest_below(&self, node: &Node<K>, point: Point, best: &mut (Option<K>, f64)) {
        let mut consider = |(key, bounds): Item<K>| {
            let distance = bounds.distance_squared(point);
            if distance < best.1 {
                *best = (Some(key), distance);
            }
        };
        match node {
            Node::Leaf(leaf) => leaf.items().for_each(consider),
            // The boxes of a pile are as good as identical, so one speaks for all.
            Node::Pile(pile) => pile.items().take(1).for_each(&mut consider),
            &Node::Branch(index) => {
                let branch = self.branch(index);
                let mut order = [0, 1, 2, 3]
                    .map(|quadrant| (branch.bounds.get(quadrant).distance_squared(point), quadrant));
                order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                for (distance, quadrant) in order {
                    if distance < best.1 {
                        self.nearest_below(&branch.children[quadrant], point, best);
                    }
                }
            }
        }
    }

    /// Visits each pair of keys once whose boxes overlap or touch, in either order.
    ///
    /// ```
    /// use quadrille::spatial::{Quadtree, Rect};
    ///
    /// let tree = Quadtree::from_keys([0u8, 1, 5], |x| Rect::from_xywh(x.into(), 0.0, 2.0, 2.0));
    /// let mut pairs = Vec::new();
    /// tree.pairs(|a, b| pairs.push((a.min(b), a.max(b))));
    /// assert_eq!(pairs, [(0, 1)]);
    /// ```
    pub fn pairs(&self, mut visit: impl FnMut(K, K)) {
        self.pairs_within(&self.root, &mut visit);
    }

    fn pairs_within(&self, node: &Node<K>, visit: &mut impl FnMut(K, K)) {
        match node {
            Node::Leaf(leaf) => {
                for index in 1..leaf.len() {
                    let (key, bounds) = leaf.item(index);
                    let earlier = leaf.touching_before(index, &Four::splat(bounds));
                    set_bits(earlier).for_each(|other| visit(leaf.keys()[other], key));
                }
            }
            Node::Pile(pile) => {
                let mut items = pile.items();
                while let Some((key, bounds)) = items.next() {
                    items
                        .clone()
                        .filter(|other| other.1.touches(bounds))
                        .for_each(|other| visit(key, other.0));
                }
            }
            &Node::Branch(index) => {
                let branch = self.branch(index);
                for (quadrant, child) in branch.children.iter().enumerate() {
                    self.pairs_within(child, visit);
                    let bounds = branch.bounds.get(quadrant);
                    for other in
                        set_bits(branch.bounds.touching(&Four::splat(bounds)) & ((1 << quadrant) - 1))
                    {
                        self.pairs_between(
                            (child, bounds),
                            (&branch.children[other], branch.bounds.get(other)),
                            visit,
                        );
                    }
                }
            }
        }
    }

    fn pairs_between(&self, a: (&Node<K>, Bounds), b: (&Node<K>, Bounds), visit: &mut impl FnMut(K, K)) {
        let girth = |bounds: Bounds| (bounds.right - bounds.left) + (bounds.bottom - bounds.top);
        let (near_a, near_b) = (Four::splat(a.1), Four::splat(b.1));
        match (a.0, b.0) {
            (Node::Leaf(first), Node::Leaf(second)) => {
                if second.touching(&near_a) == 0 {
                    return;
                }
                for (key, bounds) in set_bits(first.touching(&near_b)).map(|index| first.item(index)) {
                    set_bits(second.touching(&Four::splat(bounds)))
                        .for_each(|other| visit(key, second.keys()[other]));
                }
            }
            (Node::Branch(_), Node::Branch(_)) if girth(a.1) < girth(b.1) => self.pairs_between(b, a, visit),
            (&Node::Branch(index), _) => {
                let branch = self.branch(index);
                for quadrant in set_bits(branch.bounds.touching(&near_b)) {
                    self.pairs_between((&branch.children[quadrant], branch.bounds.get(quadrant)), b, visit);
                }
            }
            (_, Node::Branch(_)) | (Node::Leaf(_), Node::Pile(_)) => self.pairs_between(b, a, visit),
            (Node::Pile(_), Node::Leaf(leaf)) => {
                for (key, bounds) in set_bits(leaf.touching(&near_a)).map(|index| leaf.item(index)) {
                    self.query_below(a.0, &Four::splat(bounds), &mut |other| visit(key, other));
                }
            }
            (Node::Pile(pile), Node::Pile(_)) => {
                for (key, bounds) in pile.items() {
                    self.query_below(b.0, &Four::splat(bounds), &mut |other| visit(key, other));
                }
            }
        }
    }
}

#[inline]
fn prefetch_leaf<K: Copy + Ord>(node: &Node<K>, with_boxes: bool) {
    if let Node::Leaf(leaf) = node {
        leaf.prefetch_keys();
        if with_boxes {
            leaf.prefetch_boxes();
        }
    }
}

#[inline]
fn scan<K: Copy + Ord>(node: &Node<K>, area: &Four, visit: &mut impl FnMut(K)) {
    match node {
        Node::Leaf(leaf) => set_bits(leaf.touching(area)).for_each(|index| visit(leaf.keys()[index])),
        Node::Pile(pile) => {
            pile.items().filter(|item| item.1.touches(area.get(0))).for_each(|item| visit(item.0))
        }
        Node::Branch(_) => unreachable!("queries go past every branch"),
    }
}

const QUEUE: usize = 64;

/// A ring on the stack that can be pushed to without a branch.
struct Queue {
    slots: [u32; QUEUE],
    head: usize,
    tail: usize,
}

impl Default for Queue {
    fn default() -> Self {
        Self { slots: [0; QUEUE], head: 0, tail: 0 }
    }
}

impl Queue {
    #[inline]
    fn push_if(&mut self, condition: bool, value: u32) {
        self.slots[self.tail % QUEUE] = value;
        self.tail += usize::from(condition);
    }

    #[inline]
    fn pop(&mut self) -> Option<u32> {
        let value = self.iter().next()?;
        self.head += 1;
        Some(value)
    }

    #[inline]
    fn iter(&self) -> impl Iterator<Item = u32> {
        (self.head..self.tail).map(|position| self.slots[position % QUEUE])
    }

    /// Returns whether one more branch's children may not fit.
    #[inline]
    fn is_nearly_full(&self) -> bool {
        self.tail - self.head > QUEUE - 4
    }
}
