//! The shape of the tree.

use super::bounds::Four;
use super::leaf::{CAPACITY, Leaf, Pile};
use super::place::{Place, Predicate};

#[derive(Clone)]
pub(super) enum Node<K> {
    Leaf(Leaf<K>),
    Pile(Box<Pile<K>>),
    /// It holds an index into the arena.
    Branch(u32),
}

impl<K> Default for Node<K> {
    fn default() -> Self {
        Self::Leaf(Leaf::default())
    }
}

impl<K: Copy + Ord> Node<K> {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Leaf(leaf) if leaf.len() == 0)
    }
}

/// Four children, of which at least two hold something. What a query reads comes first.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Branch<K> {
    /// The box around what each child really holds.
    pub bounds: Four,
    pub predicate: Predicate,
    pub children: [Node<K>; 4],
    /// Answers every earlier question as all the items below do.
    pub sample: Place,
}

impl<K: Copy + Ord> Branch<K> {
    /// Counts the items in its leaves. Any other child counts as a full leaf.
    #[inline]
    pub fn weight(&self) -> usize {
        self.children
            .iter()
            .map(|child| if let Node::Leaf(leaf) = child { leaf.len() } else { CAPACITY })
            .sum()
    }
}
