//! One change to a board, as an operation asks for it.

use std::sync::Arc;

use anyhow::Result;

use super::Board;
use crate::document::{ItemId, LoadedItems, Object, PageFinder, Parent, Parents};
use crate::geometry::{Camera, WorldPoint};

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

/// Says which page patched items belong to afterwards.
#[derive(Clone, Default)]
pub enum Parenting {
    #[default]
    Keep,
    /// They were dropped among these pages, with the view's centre here.
    ByPosition(Arc<PageFinder>, WorldPoint),
    /// They stay where they are, among these pages and frames.
    Placed(Arc<PageFinder>),
    /// They have no page, and these pages have come to lie under them.
    Adopted(Arc<PageFinder>),
    /// They go to the page of this number, or to none.
    To(Arc<PageFinder>, Option<usize>),
}

impl Parenting {
    fn parents(&self, items: &[Item], patch: &ItemPatch) -> Result<Parents> {
        Ok(match self {
            Self::Keep => Parents::default(),
            Self::To(finder, page) => {
                Parents::all_on(finder.clone(), &LoadedItems::new(items.iter())?.in_any_order(), *page)
            }
            Self::Placed(finder) => {
                Parents::by_position(finder.clone(), &LoadedItems::new(items.iter())?.in_any_order())
            }
            Self::Adopted(finder) => {
                Parents::of_new(finder.clone(), &LoadedItems::new(items.iter())?.in_any_order(), None)
            }
            Self::ByPosition(finder, view) => {
                let is_near = |item: &&Item| {
                    item.parents().next().is_some()
                        || finder.reaches(patch.by.outer_transformed_box(&item.exact_bounds()))
                };
                let near = LoadedItems::new(items.iter().filter(is_near))?;
                Parents::of_moved(finder.clone(), &near.in_any_order(), &patch.by, *view)
            }
        })
    }
}

#[derive(Clone, Default)]
pub struct Transaction {
    pub remove: Vec<ItemKey>,
    pub add: Vec<Item>,
    /// Changed copies of these items join `add`. Making them can be left to another thread.
    pub patches: Vec<(Vec<Item>, ItemPatch)>,
    /// These only follow from the change, as an attached arrow does, and are not selected with it.
    pub also_add: Vec<Item>,
    /// If what is added gets selected, these stay selected with it.
    pub keeps_selected: Vec<ItemKey>,
    pub step: UndoStep,
    /// It is set for a stroke that has just been drawn.
    pub is_new_ink: bool,
    pub parenting: Parenting,
    /// Each stroke that an eraser has left over is named here, with the item that it was cut from.
    pub pieces: Vec<(ItemId, ItemId)>,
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

    /// The patched items get the page where they land. If pages or frames move too, all keep theirs.
    pub fn dropped(self, board: &Board, camera: &Camera) -> Self {
        if board.layer.page_finder().is_empty() || self.new_items().any(|item| item.as_parent().is_some()) {
            return self;
        }
        Self { parenting: Parenting::ByPosition(board.layer.page_finder().clone(), camera.centre()), ..self }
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
        let (mut patched, has_new_parents) = (Vec::new(), !matches!(self.parenting, Parenting::Keep));
        for (items, patch) in std::mem::take(&mut self.patches) {
            let parents = self.parenting.parents(&items, &patch)?;
            patched.extend(patch.apply_with_parents(&items, &parents, sink)?);
            for item in self.add.iter_mut().chain(&mut self.also_add).filter(|_| has_new_parents) {
                if let Item::Object(arrow) = item {
                    *arrow = with_its_targets(arrow, &parents).checked()?;
                }
            }
        }
        self.add.extend(patched);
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

/// An attached arrow belongs to the page of one of its targets, so that a diagram stays whole.
fn with_its_targets(arrow: &Object, parents: &Parents) -> Object {
    let mut arrow = arrow.clone();
    parents.apply_to(&mut arrow);
    let page = |parent: Option<Parent>| parent.map(|parent| parent.page);
    if arrow.anchors().all(|anchor| page(anchor.parent) != page(arrow.tags.parent)) {
        let first = arrow.anchors().next();
        arrow.tags.parent = first.map_or(arrow.tags.parent, |anchor| anchor.parent);
    }
    arrow
}
