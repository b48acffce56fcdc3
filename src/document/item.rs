//! What a slot of the layer holds, and how items are told apart and stacked.

use std::sync::Arc;

use skia_safe::Rect;

use super::{Attachment, Chunk, DrawnBy, ExtractedPage, Object, ObjectKind, Page, PdfPage, Sheet};
use crate::geometry::{WorldRect, index_box, world_rect};

slotmap::new_key_type! {
    /// Names an item for this run. It stays valid through erase and undo, and never finds another.
    pub struct ItemKey;
}

/// Names a saved item for good, among all boards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct ItemId {
    /// The batch is random, and shared by the items that were made in one run or by one import.
    pub batch: u64,
    pub serial: u32,
}

/// A set of ids, by their numbers.
pub type IdSet = rangemap::RangeSet<u128>;

/// Returns the numbers that two ranges of ids have in common.
pub fn overlap(a: &std::ops::Range<u128>, b: &std::ops::Range<u128>) -> std::ops::Range<u128> {
    a.start.max(b.start)..a.end.min(b.end)
}

impl ItemId {
    /// Returns the range that holds only its number. Ids in a row have numbers in a row.
    pub fn range(self) -> std::ops::Range<u128> {
        let number = u128::from(self.batch) << 32 | u128::from(self.serial);
        number..number + 1
    }

    pub fn from_number(number: u128) -> Self {
        Self { batch: (number >> 32) as u64, serial: number as u32 }
    }

    /// Returns the numbers of these ids, in as few ranges as their order allows.
    pub fn runs(ids: &[Self]) -> impl Iterator<Item = std::ops::Range<u128>> {
        let runs = ids.chunk_by(|a, b| a.range().end == b.range().start);
        runs.map(|run| run[0].range().start..run[run.len() - 1].range().end)
    }
}

/// Sorts items from the bottom of the stack to the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ZKey {
    /// Orders have gaps, and the id breaks ties, so no item ever needs renumbering.
    pub order: i64,
    pub id: ItemId,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Tags {
    /// The members of a group share this random number. Zero means no group.
    pub group: u64,
    pub subgroups: super::Subgroups,
    /// Zero is the base layer.
    pub layer: u64,
    pub locked: bool,
    pub parent: Option<super::Parent>,
}

impl Tags {
    pub const NONE: Self =
        Self { group: 0, subgroups: super::Subgroups::NONE, layer: 0, locked: false, parent: None };
}

/// Gives out new ids, each higher in the stack than the last.
#[derive(Clone, Copy, Debug)]
pub struct IdAllocator {
    next: ZKey,
}

impl Default for IdAllocator {
    fn default() -> Self {
        Self::above(0)
    }
}

impl IdAllocator {
    const GAP: i64 = 64;

    pub fn above(order: i64) -> Self {
        let id = ItemId { batch: random_id(), serial: 0 };
        Self { next: ZKey { order: order.saturating_add(Self::GAP), id } }
    }

    /// Its first `count` keys all lie under `order`.
    pub fn below(order: i64, count: u32) -> Self {
        Self::above(order.saturating_sub(Self::GAP * (i64::from(count) + 1)))
    }

    /// Returns the order that the key of this number will have.
    pub fn order_of(&self, number: usize) -> i64 {
        self.next.order.saturating_add(Self::GAP * number as i64)
    }

    pub(super) fn rise_above(&mut self, order: i64) {
        self.next.order = self.next.order.max(order.saturating_add(Self::GAP));
    }

    pub fn allocate(&mut self) -> ZKey {
        self.split_off(1).next
    }

    /// Sets aside the next `count` keys, for another thread to give out.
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

/// The randomness comes from the standard library's hash keys, which the operating system seeds.
pub fn random_id() -> u64 {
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
    /// It stands for all the strokes of a chunk, until the layer unpacks it.
    Packed(Arc<Chunk>),
    Object(Arc<Object>),
    /// `drawn_by` is known while the page's extracted items are in the layer.
    Page {
        page: Arc<Page>,
        drawn_by: Option<DrawnBy>,
    },
    /// A text run, path or image extracted from a page.
    PdfItem {
        extracted: Arc<ExtractedPage>,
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

    /// Returns its box in the quadtree.
    pub fn bounds(&self) -> Rect {
        if let Self::Stroke { bounds, .. } = self { *bounds } else { index_box(self.exact_bounds()) }
    }

    /// A single stroke of a chunk that is not in memory has only its box in the quadtree.
    pub fn exact_bounds(&self) -> WorldRect {
        match self {
            Self::Stroke { chunk, index, bounds } if chunk.info.count > 1 => {
                chunk.cached_strokes().map_or(world_rect(*bounds), |strokes| strokes.get(*index).head.bounds)
            }
            Self::Stroke { chunk, .. } | Self::Packed(chunk) => chunk.info.bounds,
            Self::Object(object) => object.bounds(),
            Self::Page { page, .. } => page.rect,
            Self::PdfItem { extracted, index } => extracted.bounds_of(*index),
        }
    }

    /// Returns how many items of the board it stands for.
    pub fn count(&self) -> u64 {
        match self {
            Self::Packed(chunk) => chunk.info.count.into(),
            Self::PdfItem { .. } => 0,
            _ => 1,
        }
    }

    pub fn tags(&self) -> Tags {
        match self {
            Self::Stroke { chunk, .. } | Self::Packed(chunk) => chunk.info.tags,
            Self::Object(object) => object.tags,
            _ => Tags::default(),
        }
    }

    /// Returns the pages that it moves with: its own, and those of what an arrow points at.
    pub fn parents(&self) -> impl Iterator<Item = super::Parent> {
        let anchors = self.object().into_iter().flat_map(|object| object.anchors());
        self.tags().parent.into_iter().chain(anchors.filter_map(|anchor| anchor.parent))
    }

    /// Returns a page or a frame as the parent of what is on it.
    pub fn as_parent(&self) -> Option<super::Parent> {
        self.page().map(|page| super::Parent::of(page)).or_else(|| self.object()?.as_parent())
    }

    pub fn highest_order(&self) -> Option<i64> {
        match self {
            Self::Stroke { chunk, .. } | Self::Packed(chunk) => Some(chunk.info.highest_order),
            Self::Page { page, .. } => Some(page.z_key.order.max(page.document.order)),
            _ => self.z_key().map(|z_key| z_key.order),
        }
    }

    /// Only an object or a page has one here. A stroke's key is in its chunk.
    pub fn z_key(&self) -> Option<ZKey> {
        self.object().map(|object| object.z_key).or(self.page().map(|page| page.z_key))
    }

    pub fn object(&self) -> Option<&Arc<Object>> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn page(&self) -> Option<&Arc<Page>> {
        if let Self::Page { page, .. } = self { Some(page) } else { None }
    }

    /// Returns the PDF page that a page or an excerpt shows.
    pub fn pdf_page(&self) -> Option<&PdfPage> {
        match self.object().map(|object| &object.kind) {
            Some(ObjectKind::Excerpt { source, .. }) => Some(source),
            _ => self.page()?.pdf(),
        }
    }

    pub fn attachment(&self) -> Option<&Arc<Attachment>> {
        self.object().map_or_else(|| Some(&self.page()?.pdf()?.file), |object| object.kind.attachment())
    }

    /// Returns the same item, reading its PDF or picture from `new`.
    pub fn with_attachment(&self, new: Arc<Attachment>) -> Self {
        if let Some(page) = self.pdf_page() {
            return self.with_pdf_page(PdfPage { file: new, ..page.clone() });
        }
        let mut item = self.clone();
        if let Self::Object(object) = &mut item
            && let ObjectKind::Picture { file, .. } = &mut Arc::make_mut(object).kind
        {
            *file = new;
        }
        item
    }

    /// Returns the same page or excerpt, showing `new`.
    pub fn with_pdf_page(&self, new: PdfPage) -> Self {
        let mut item = self.clone();
        if let Self::Object(object) = &mut item
            && let ObjectKind::Excerpt { source, .. } = &mut Arc::make_mut(object).kind
        {
            *source = new;
        } else if let Self::Page { page, drawn_by } = &mut item {
            (Arc::make_mut(page).sheet, *drawn_by) = (Sheet::Pdf(new), None);
        }
        item
    }

    /// Returns the chunk that holds its strokes, and which of them it stands for.
    pub fn strokes(&self) -> Option<(&Arc<Chunk>, std::ops::Range<u32>)> {
        match self {
            Self::Stroke { chunk, index, .. } => Some((chunk, *index..index + 1)),
            Self::Packed(chunk) => Some((chunk, 0..chunk.info.count)),
            _ => None,
        }
    }
}

/// Returns the strokes among `items`, as positions in their chunks. Neighbouring chunks come together.
pub fn by_chunk<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<(Arc<Chunk>, Vec<u32>)> {
    let mut chunks = std::collections::BTreeMap::new();
    for (chunk, range) in items.into_iter().filter_map(Item::strokes) {
        chunks.entry(chunk.info.id).or_insert_with(|| (chunk.clone(), Vec::new())).1.extend(range);
    }
    chunks.into_values().collect()
}
