//! A quadtree of keys over boxes, for sets that keep changing.
//!
//! It has no fixed root and no depth limit, and it tests queries against what each node really
//! holds. `docs/spatial-index.md` explains the design.
//!
//! ```
//! use quadrille::spatial::{Quadtree, Rect};
//!
//! let word = Rect::from_xywh(10.0, 10.0, 40.0, 12.0);
//! let mut tree = Quadtree::new();
//! tree.insert("word", word);
//! tree.insert("far dot", Rect::from_xywh(-1e9, 1e9, 0.0, 0.0));
//!
//! let mut visible = Vec::new();
//! tree.query(Rect::from_wh(1920.0, 1080.0), |key| visible.push(key));
//! assert_eq!(visible, ["word"]);
//!
//! assert!(tree.remove("word", word));
//! assert_eq!(tree.len(), 1);
//! ```

mod bounds;
mod bulk;
mod edit;
mod leaf;
mod node;
mod place;
mod search;

pub use skia_safe::{Point, Rect};

use bounds::Bounds;
use node::{Branch, Node};

/// Keys, each with a box. A box may be a line or a point, and a key may be present several times.
#[derive(Clone)]
pub struct Quadtree<K> {
    root: Node<K>,
    root_bounds: Bounds,
    branches: Vec<Branch<K>>,
    free_branches: Vec<u32>,
    len: usize,
}

/// One node, as [`Quadtree::walk`] reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeInfo {
    /// This box is around everything at or below the node.
    pub bounds: Rect,
    /// The root's is zero.
    pub depth: usize,
    /// The node itself holds this many keys. A branch holds none.
    pub items: usize,
}

impl<K: Copy + Ord> Quadtree<K> {
    /// Makes an empty tree, which allocates nothing.
    pub fn new() -> Self {
        Self {
            root: Node::default(),
            root_bounds: Bounds::NOTHING,
            branches: Vec::new(),
            free_branches: Vec::new(),
            len: 0,
        }
    }

    /// Returns the number of keys.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns whether there are no keys.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the smallest box around all the boxes.
    pub fn bounds(&self) -> Option<Rect> {
        (!self.is_empty()).then(|| self.root_bounds.into())
    }

    /// Removes every key.
    pub fn clear(&mut self) {
        *self = Self::new();
    }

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

    fn branch(&self, index: u32) -> &Branch<K> {
        &self.branches[index as usize]
    }

    /// Asks for all of a branch at once. Otherwise its child is fetched only after its bounds.
    #[inline]
    fn prefetch_branch(&self, index: u32) {
        let branch = self.branch(index);
        prefetch_index::prefetch_index(std::slice::from_ref(&branch.bounds), 0);
        [0, 2, 3].into_iter().for_each(|quadrant| prefetch_index::prefetch_index(&branch.children, quadrant));
    }

    fn add_branch(&mut self, branch: Branch<K>) -> Node<K> {
        if let Some(index) = self.free_branches.pop() {
            self.branches[index as usize] = branch;
            return Node::Branch(index);
        }
        assert!(self.branches.len() < 1 << 30, "a query names a branch and a quadrant in 32 bits");
        let index = self.branches.len() as u32;
        // Doubling would leave up to half of the arena unused.
        if self.branches.len() == self.branches.capacity() {
            self.branches.reserve_exact(4 + self.branches.len() / 4);
        }
        self.branches.push(branch);
        Node::Branch(index)
    }
}

impl<K: Copy + Ord> Default for Quadtree<K> {
    fn default() -> Self {
        Self::new()
    }
}
