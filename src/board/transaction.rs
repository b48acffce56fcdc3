//! One change to a board, as an operation asks for it.

use anyhow::Result;

use crate::document::{ChunkSink, Item, ItemKey, ItemPatch, StepId};

/// Patching more items than this would hold up input.
const MOST_QUICK_ITEMS: u64 = 500;

/// Says which undo step a transaction is part of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum UndoStep {
    #[default]
    New,
    Latest,
    /// Transactions with the same id are undone together, as the samples of one eraser drag are.
    Id(StepId),
    /// It stays out of the history.
    None,
}

#[derive(Clone, Default)]
pub struct Transaction {
    pub remove: Vec<ItemKey>,
    pub add: Vec<Item>,
    /// Changed copies of these items join `add`. Making them can be left to another thread.
    pub patches: Vec<(Vec<Item>, ItemPatch)>,
    /// These only follow from the change, as an attached arrow does, and are not selected with it.
    pub also_add: Vec<Item>,
    pub step: UndoStep,
    /// It is set for a stroke that has just been drawn.
    pub is_new_ink: bool,
}

impl Transaction {
    pub fn add(add: Vec<Item>) -> Self {
        Self { add, ..Self::default() }
    }

    pub fn replace(remove: Vec<ItemKey>, add: Vec<Item>) -> Self {
        Self { remove, add, ..Self::default() }
    }

    pub fn in_step(self, step: UndoStep) -> Self {
        Self { step, ..self }
    }

    pub fn only_adds(&self) -> bool {
        self.remove.is_empty() && self.patches.is_empty()
    }

    /// Returns whether [`Self::apply_patches`] has much to do, or must read the disk.
    pub fn is_slow(&self) -> bool {
        let mut strokes = self.items_to_patch().filter_map(Item::strokes);
        self.items_to_patch().map(Item::count).sum::<u64>() > MOST_QUICK_ITEMS
            || strokes.any(|(chunk, _)| chunk.cached_strokes().is_none())
    }

    pub fn apply_patches(mut self, sink: ChunkSink<'_>) -> Result<Self> {
        for (items, patch) in std::mem::take(&mut self.patches) {
            self.add.extend(patch.apply(&items, sink)?);
        }
        Ok(self)
    }

    /// An item that is still to be patched stands for its copy.
    pub(super) fn new_items(&self) -> impl Iterator<Item = &Item> {
        self.add.iter().chain(&self.also_add).chain(self.items_to_patch())
    }

    fn items_to_patch(&self) -> impl Iterator<Item = &Item> {
        self.patches.iter().flat_map(|(items, _)| items)
    }
}
