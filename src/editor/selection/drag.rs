//! A selection while it is moved, scaled or rotated. The board does not change until it is dropped.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Selection;
use crate::board::ops::bindings::{ArrowBinding, bindings_of};
use crate::board::{Board, Missing, Transaction, ops};
use crate::document::{ItemKey, ItemPatch, Object};
use crate::geometry::Transform;
use crate::render::DraggedItems;

/// Up to this many shapes and texts are painted anew as they move. More are moved as tiles.
const MOST_PREVIEWS: usize = 60;

/// What is shown above the tiles in place of an edit that is not in them yet.
#[derive(Clone, Default)]
pub struct DragPreview {
    pub items: Option<DraggedItems>,
    pub objects: Vec<Arc<Object>>,
    /// The selection's frame follows this, and is not shown without it.
    pub by: Option<Transform>,
}

impl DragPreview {
    pub fn of_object(object: Arc<Object>) -> Self {
        Self { objects: vec![object], ..Self::default() }
    }
}

pub struct SelectionDrag {
    keys: FxHashSet<ItemKey>,
    /// These are painted anew at each step. There are none if the selection is moved as tiles.
    objects: Vec<Arc<Object>>,
    bindings: Vec<ArrowBinding>,
    /// If it is set, copies are dragged, and the selection stays where it is.
    pub copies: bool,
    patch: ItemPatch,
    pub preview: DragPreview,
}

impl SelectionDrag {
    pub fn new(board: &Board, selection: &Selection, copies: bool) -> Result<Self, Missing> {
        let keys = selection.keys.clone();
        let bindings = if copies { Vec::new() } else { bindings_of(board, &keys, true)? };
        let arrows = bindings.iter().map(|binding| binding.key).collect();
        let items: Vec<_> = board.items(keys.difference(&arrows)).map(|(_, item)| item.clone()).collect();
        let mut objects: Vec<_> =
            items.iter().take(MOST_PREVIEWS).filter_map(|item| item.object().cloned()).collect();
        let mut preview = DragPreview::default();
        if objects.len() < items.len() || objects.iter().any(|object| object.kind.is_image()) {
            objects.clear();
            preview.items = Some(DraggedItems { items: items.into(), by: Transform::identity() });
        }
        Ok(Self { keys, objects, bindings, copies, patch: ItemPatch::default(), preview })
    }

    pub fn keys_to_hide(&self) -> FxHashSet<ItemKey> {
        self.keys
            .iter()
            .copied()
            .filter(|_| !self.copies)
            .chain(self.bindings.iter().map(|binding| binding.key))
            .collect()
    }

    pub fn move_to(&mut self, patch: ItemPatch) {
        let moved = self.objects.iter().map(|object| object.transformed(&patch.by, patch.keeps_weight));
        let moved = moved.filter_map(|object| object.checked().ok());
        let follow = |binding: &ArrowBinding| binding.follow(|key| self.keys.contains(&key).then_some(patch));
        self.preview.objects =
            moved.chain(self.bindings.iter().take(MOST_PREVIEWS).filter_map(follow)).collect();
        self.preview.objects.sort_by_key(|object| object.z_key);
        (self.patch, self.preview.by) = (patch, Some(patch.by));
        if let Some(items) = &mut self.preview.items {
            items.by = patch.by;
        }
    }

    /// Returns `None` if the selection is back where it was.
    pub fn transaction(&self, board: &Board) -> Option<Transaction> {
        let copying = || {
            let count: u64 = board.items(&self.keys).map(|(_, item)| item.count()).sum();
            ItemPatch::copying(self.patch.by, board.layer().ids_above(count as u32))
        };
        let groups =
            vec![(self.keys.iter().copied().collect(), if self.copies { copying() } else { self.patch })];
        (self.patch.by != Transform::identity())
            .then(|| ops::patch_with_arrows(board, groups, &self.bindings, &self.keys))
    }
}
