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

    pub(super) fn query_below<'a>(&'a self, mut node: &'a Node<K>, area: &Four, visit: &mut impl FnMut(K)) {
        while let &Node::Branch(index) = node {
            let branch = self.branch(index);
            let touching = branch.bounds.touching(area);
            // A small query mostly follows one child, and this way takes no jump to mispredict.
            if touching.is_power_of_two() {
                node = &branch.children[touching.trailing_zeros() as usize % 4];
                continue;
            }
            let within = branch.bounds.within(area) & touching;
            for quadrant in set_bits(touching & !within) {
                self.query_below(&branch.children[quadrant % 4], area, visit);
            }
            for quadrant in set_bits(within) {
                self.visit_all(&branch.children[quadrant % 4], visit);
            }
            return;
        }
        match node {
            Node::Leaf(leaf) => set_bits(leaf.touching(area)).for_each(|index| visit(leaf.key(index))),
            Node::Pile(pile) => {
                pile.items().filter(|item| item.1.touches(area.get(0))).for_each(|item| visit(item.0))
            }
            Node::Branch(_) => unreachable!("the loop above goes past every branch"),
        }
    }

    fn visit_all(&self, node: &Node<K>, visit: &mut impl FnMut(K)) {
        match node {
            Node::Leaf(leaf) => leaf.for_each_key(visit),
            Node::Pile(pile) => pile.items().for_each(|item| visit(item.0)),
            &Node::Branch(index) => {
                self.branch(index).children.iter().for_each(|child| self.visit_all(child, visit))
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
}
