//! Every pair of boxes that touch: the tree joined with itself.

use super::Quadtree;
use super::bounds::{Bounds, Four, set_bits};
use super::node::Node;

impl<K: Copy + Ord> Quadtree<K> {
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
