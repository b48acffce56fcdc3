//! Inserting and removing single items.

use std::mem::take;

use skia_safe::Rect;

use super::Quadtree;
use super::bounds::{Bounds, Four};
use super::leaf::{CAPACITY, Item, Leaf};
use super::node::{Branch, Node};
use super::place::Place;

/// It is well under a leaf's capacity, so that one item moving in and out does not split and merge.
const MERGE_AT: usize = CAPACITY * 3 / 4;

/// Where a node hangs: a branch and a quadrant, or `None` for the root.
type Slot = Option<(u32, usize)>;

impl<K: Copy + Ord> Quadtree<K> {
    /// Adds a key.
    ///
    /// # Panics
    /// If `bounds` is not finite: callers validate what comes from outside.
    pub fn insert(&mut self, key: K, bounds: Rect) {
        let bounds = Bounds::of_item(bounds);
        let place = Place::of(bounds);
        self.len += 1;
        // Most items land in a leaf that has room and already spans them, and touch nothing else.
        if let slot @ Some((index, quadrant)) = self.end_of_path(&place)
            && let branch = self.branch(index)
            && (place.first_disagreement(&branch.sample) <= branch.predicate)
                & branch.bounds.get(quadrant).contains(bounds)
            && let Node::Leaf(leaf) = self.node_at(slot)
            && leaf.len() < CAPACITY
        {
            return leaf.push((key, bounds));
        }
        self.insert_from_root((key, bounds), &place);
    }

    /// Returns the leaf or pile that a place's answers lead to.
    #[inline]
    fn end_of_path(&self, place: &Place) -> Slot {
        let (mut slot, mut node) = (None, &self.root);
        while let &Node::Branch(index) = node {
            self.prefetch_branch(index);
            let branch = self.branch(index);
            let quadrant = place.quadrant(branch.predicate);
            (slot, node) = (Some((index, quadrant)), &branch.children[quadrant]);
        }
        slot
    }

    fn insert_from_root(&mut self, (key, bounds): Item<K>, place: &Place) {
        let mut slot = None;
        loop {
            let held = self.bounds_at(slot);
            self.set_bounds_at(slot, held.union(bounds));
            let sample = match *self.node_at(slot) {
                Node::Branch(index) => {
                    let branch = self.branch(index);
                    if place.first_disagreement(&branch.sample) <= branch.predicate {
                        slot = Some((index, place.quadrant(branch.predicate)));
                        continue;
                    }
                    branch.sample
                }
                Node::Leaf(ref mut leaf) if leaf.len() < CAPACITY => return leaf.push((key, bounds)),
                Node::Leaf(ref leaf) => {
                    let mut items: Vec<_> = leaf.items().chain([(key, bounds)]).collect();
                    *self.node_at(slot) = self.build_all(&mut items).0;
                    return;
                }
                Node::Pile(ref mut pile) if place.first_disagreement(&pile.place).scale() == 0 => {
                    return pile.push((key, bounds));
                }
                Node::Pile(ref pile) => pile.place,
            };
            return self.fork(slot, sample, held, (key, bounds));
        }
    }

    /// Puts a new branch above a node that `item` does not belong in. This is how the root grows.
    fn fork(&mut self, slot: Slot, sample: Place, held: Bounds, item: Item<K>) {
        let place = Place::of(item.1);
        let predicate = place.first_disagreement(&sample);
        let mut branch =
            Branch { bounds: Four::splat(Bounds::NOTHING), children: Default::default(), predicate, sample };
        let (old, new) = (sample.quadrant(predicate), place.quadrant(predicate));
        branch.children[old] = take(self.node_at(slot));
        branch.bounds.set(old, held);
        branch.children[new] = Node::Leaf(Leaf::new(&[item]));
        branch.bounds.set(new, item.1);
        *self.node_at(slot) = self.add_branch(branch);
    }

    /// Removes a key, given the box that it was inserted with. Returns whether it was there.
    pub fn remove(&mut self, key: K, bounds: Rect) -> bool {
        let Some(bounds) = Bounds::checked(bounds) else {
            return false;
        };
        let place = Place::of(bounds);
        let slot = self.end_of_path(&place);
        let is_found = match self.node_at(slot) {
            Node::Leaf(leaf) => leaf.remove((key, bounds)),
            Node::Pile(pile) => pile.remove((key, bounds)),
            Node::Branch(_) => unreachable!("a path goes past every branch"),
        };
        if is_found {
            self.len -= 1;
            let may_merge = slot.is_none_or(|(index, _)| self.branch(index).weight() <= MERGE_AT);
            if may_merge | self.bounds_at(slot).rests_on(bounds) {
                self.shrink(None, &place);
            }
        }
        is_found
    }

    /// Tidies the path to a place, from its end up. Returns whether the parent may have to follow.
    fn shrink(&mut self, slot: Slot, place: &Place) -> bool {
        let (held, is_empty) = (self.bounds_at(slot), self.is_empty());
        let node = self.node_at(slot);
        let remaining = match node {
            Node::Leaf(_) if is_empty && slot.is_none() => {
                self.clear();
                return false;
            }
            Node::Leaf(leaf) => leaf.bounds(),
            Node::Pile(pile) if pile.len() > MERGE_AT => return false,
            Node::Pile(pile) => {
                *node = Node::Leaf(Leaf::new(&pile.items().collect::<Vec<_>>()));
                return self.shrink(slot, place);
            }
            &mut Node::Branch(index) => {
                if !self.shrink(Some((index, place.quadrant(self.branch(index).predicate))), place) {
                    return false;
                }
                let remaining = self.branch(index).bounds.union();
                match self.merge(index) {
                    Some(merged) => *self.node_at(slot) = merged,
                    None if remaining == held => return false,
                    None => {}
                }
                remaining
            }
        };
        self.set_bounds_at(slot, remaining);
        true
    }

    /// Dissolves a branch that has one child left, or few enough items for one leaf.
    fn merge(&mut self, index: u32) -> Option<Node<K>> {
        let (weight, children) = (self.branch(index).weight(), &mut self.branches[index as usize].children);
        let merged = if children.iter().filter(|child| !child.is_empty()).count() == 1 {
            take(children).into_iter().find(|child| !child.is_empty())?
        } else if weight <= MERGE_AT {
            let mut items = Vec::with_capacity(MERGE_AT);
            for child in take(children) {
                if let Node::Leaf(leaf) = child {
                    items.extend(leaf.items());
                }
            }
            Node::Leaf(Leaf::new(&items))
        } else {
            return None;
        };
        self.free_branches.push(index);
        Some(merged)
    }

    #[inline]
    fn node_at(&mut self, slot: Slot) -> &mut Node<K> {
        match slot {
            None => &mut self.root,
            Some((index, quadrant)) => &mut self.branches[index as usize].children[quadrant],
        }
    }

    #[inline]
    fn bounds_at(&self, slot: Slot) -> Bounds {
        slot.map_or(self.root_bounds, |(index, quadrant)| self.branch(index).bounds.get(quadrant))
    }

    #[inline]
    fn set_bounds_at(&mut self, slot: Slot, bounds: Bounds) {
        match slot {
            None => self.root_bounds = bounds,
            Some((index, quadrant)) => self.branches[index as usize].bounds.set(quadrant, bounds),
        }
    }
}
