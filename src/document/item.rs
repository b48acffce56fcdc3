//! What a slot of the layer holds, and how items are told apart and stacked.

use std::sync::Arc;

use skia_safe::Rect;

use super::{Chunk, DrawnBy, Extracted, Page};
use crate::geometry::index_box;

slotmap::new_key_type! {
    /// Names an item for this run. It stays valid through erase and undo, and never finds another.
    pub struct ItemKey;
}

/// Names a saved item for good, among all boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    /// Random, and shared by the items of one sitting or one import.
    pub batch: u64,
    pub serial: u32,
}

/// Sorts items from the bottom of the stack to the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// Has gaps, and the id breaks ties, so no item ever needs renumbering.
    pub order: i64,
    pub id: ItemId,
}

/// Gives out identities that stack upward.
#[derive(Clone, Copy, Debug)]
pub struct Stamper {
    next: Identity,
}

impl Stamper {
    const GAP: i64 = 64;

    pub fn above(order: i64) -> Self {
        Self {
            next: Identity {
                order: order.saturating_add(Self::GAP),
                id: ItemId { batch: random_id(), serial: 0 },
            },
        }
    }

    pub fn stamp(&mut self) -> Identity {
        self.split_off(1).next
    }

    /// Sets aside the next `count` identities, for another thread to give out.
    pub fn split_off(&mut self, count: u32) -> Self {
        if self.next.id.serial.checked_add(count).is_none() {
            self.next.id = ItemId { batch: random_id(), serial: 0 };
        }
        let taken = *self;
        self.next.order = self.next.order.saturating_add(Self::GAP * i64::from(count));
        self.next.id.serial += count;
        taken
    }
}

/// From the standard library's hash keys, which the operating system seeds.
pub(super) fn random_id() -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::time::SystemTime::now())
}

/// A small header that is cheap to clone. What it points to never changes, so workers can paint
/// from clones while the layer moves on.
#[derive(Clone)]
pub enum Item {
    Stroke {
        chunk: Arc<Chunk>,
        index: u32,
        bounds: Rect,
    },
    /// Stands for all the strokes of a chunk, until the layer unpacks it.
    Packed(Arc<Chunk>),
    /// `drawn_by` is known while the page's marks are in the layer.
    Page {
        page: Arc<Page>,
        drawn_by: Option<DrawnBy>,
    },
    /// A text run, path or image extracted from a page.
    Mark {
        extracted: Arc<Extracted>,
        index: u32,
    },
}

impl Item {
    pub fn of_chunk(chunk: Arc<Chunk>) -> Self {
        match chunk.info.count {
            1 => Self::Stroke { bounds: index_box(chunk.info.bounds), chunk, index: 0 },
            _ => Self::Packed(chunk),
        }
    }

    pub fn of_page(page: Page) -> Self {
        Self::Page { page: Arc::new(page), drawn_by: None }
    }

    /// Its box in the quadtree.
    pub fn bounds(&self) -> Rect {
        match self {
            Self::Stroke { bounds, .. } => *bounds,
            Self::Packed(chunk) => index_box(chunk.info.bounds),
            Self::Page { page, .. } => index_box(page.rect),
            Self::Mark { extracted, index } => index_box(extracted.bounds_of(*index)),
        }
    }

    /// The chunk that holds its strokes, and which of them it stands for.
    pub fn strokes(&self) -> Option<(&Arc<Chunk>, std::ops::Range<u32>)> {
        match self {
            Self::Stroke { chunk, index, .. } => Some((chunk, *index..index + 1)),
            Self::Packed(chunk) => Some((chunk, 0..chunk.info.count)),
            Self::Page { .. } | Self::Mark { .. } => None,
        }
    }
}
