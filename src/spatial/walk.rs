//! A look at the nodes themselves, for overlays and tests.

use skia_safe::Rect;

use super::Quadtree;
use super::bounds::Bounds;
use super::node::Node;

/// One node, as [`Quadtree::walk`] reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeInfo {
    /// The box around everything at or below the node.
    pub bounds: Rect,
    /// The root's is zero.
    pub depth: usize,
    /// How many keys the node itself holds. A branch holds none.
    pub items: usize,
}

impl<K: Copy + Ord> Quadtree<K> {
    /// Visits the root, and then the children of each node for which `visit` returns true.
    /// Empty children are left out.
    ///
    /// ```
    /// use quadrille::spatial::{Quadtree, Rect};
    ///
    /// let tree = Quadtree::from_keys(0..1000u16, |x| Rect::from_xywh(x.into(), 0.0, 1.0, 1.0));
    /// let mut items = 0;
    /// tree.walk(|node| {
    ///     items += node.items;
    ///     true
    /// });
    /// assert_eq!(items, 1000);
    /// ```
    pub fn walk(&self, mut visit: impl FnMut(NodeInfo) -> bool) {
        self.walk_below(&self.root, self.root_bounds, 0, &mut visit);
    }

    fn walk_below(
        &self,
        node: &Node<K>,
        bounds: Bounds,
        depth: usize,
        visit: &mut impl FnMut(NodeInfo) -> bool,
    ) {
        let items = match node {
            Node::Leaf(leaf) => leaf.len(),
            Node::Pile(pile) => pile.len(),
            Node::Branch(_) => 0,
        };
        let bounds = if node.is_empty() { Rect::new_empty() } else { bounds.into() };
        if visit(NodeInfo { bounds, depth, items })
            && let &Node::Branch(index) = node
        {
            let branch = self.branch(index);
            for (quadrant, child) in branch.children.iter().enumerate().filter(|(_, child)| !child.is_empty())
            {
                self.walk_below(child, branch.bounds.get(quadrant), depth + 1, visit);
            }
        }
    }
}
