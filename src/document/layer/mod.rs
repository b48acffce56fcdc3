//! The items of a board in a slotmap, and a quadtree of their keys.

mod derived;
mod pages;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SlotMap;

use super::{ChunkId, IdAllocator, Item, ItemKey, Page, PageFinder, ZKey};
use crate::geometry::{WorldPoint, WorldRect, index_box, union_of, world_rect};
use crate::spatial::Quadtree;
use derived::{PageItems, Unpacked};

pub const MAX_ITEMS: u64 = 50_000_000;
pub const TOO_MANY_ITEMS: &str = "a board holds at most 50 million items";

/// One change to a board: removals first, then additions.
#[derive(Default)]
pub struct Edit {
    remove: Vec<ItemKey>,
    restore: Vec<(ItemKey, Item)>,
    insert: Vec<Item>,
}

impl Edit {
    pub fn insert(items: Vec<Item>) -> Self {
        Self { insert: items, ..Self::default() }
    }

    /// Keys that name nothing, or an extracted PDF item, are passed over.
    pub fn remove(keys: Vec<ItemKey>) -> Self {
        Self { remove: keys, ..Self::default() }
    }

    pub fn replace(keys: Vec<ItemKey>, items: Vec<Item>) -> Self {
        Self { remove: keys, insert: items, restore: Vec::new() }
    }

    /// Both are inverses. Returns whether the later edit took away just what the earlier one had added.
    pub(super) fn is_superseded_by(&self, later: &Self) -> bool {
        !self.remove.is_empty() && self.remove.iter().eq(later.restore.iter().map(|(key, _)| key))
    }

    pub(super) fn restored(&self) -> impl Iterator<Item = &Item> {
        self.restore.iter().map(|(_, item)| item)
    }

    pub fn is_empty(&self) -> bool {
        self.remove.is_empty() && self.restore.is_empty() && self.insert.is_empty()
    }
}

/// What an edit did. Undo, saving and repainting all follow from it.
#[must_use]
#[derive(Default)]
pub struct AppliedEdit {
    pub inverse: Edit,
    pub removed: Vec<Item>,
    pub added: Vec<Item>,
    /// These are the keys of the items in `added`.
    pub keys: Vec<ItemKey>,
    /// Pages and notes within this box have moved only to keep their places in a document or on a page.
    /// Nothing of that is saved.
    pub followed: Option<WorldRect>,
}

impl AppliedEdit {
    /// Returns the areas whose picture changed.
    pub fn damage(&self) -> impl Iterator<Item = WorldRect> {
        self.removed.iter().chain(&self.added).map(|item| world_rect(item.bounds())).chain(self.followed)
    }
}

#[derive(Default)]
pub struct DocumentLayer {
    items: SlotMap<ItemKey, Item>,
    index: Quadtree<ItemKey>,
    /// It has only boxes and pages, so that no amount of ink slows snapping.
    snap_targets: Quadtree<ItemKey>,
    /// The lock lets operations give out ids while they only read the layer.
    ids: Mutex<IdAllocator>,
    /// No item has a lower order.
    bottom: i64,
    strokes: u64,
    objects: u64,
    groups: FxHashMap<u64, FxHashSet<ItemKey>>,

    pages: std::collections::BTreeMap<super::PageOrder, ItemKey>,
    page_keys: FxHashMap<super::ItemId, ItemKey>,
    frames: FxHashMap<super::ItemId, ItemKey>,
    /// Each of the user's layers has this many items.
    layer_counts: FxHashMap<u64, u64>,
    /// Each page and frame has the items that move with it here, by its id.
    followers: FxHashMap<super::ItemId, FxHashSet<ItemKey>>,
    /// It is built when it is first needed after the pages have changed.
    page_finder: OnceLock<Arc<PageFinder>>,
    unpacked: FxHashMap<ChunkId, Unpacked>,
    /// These are the keys that unpacked chunks had, which the history may still hold.
    packed_keys: FxHashMap<ItemKey, ChunkId>,
    /// These unpacked chunks have not been edited. The oldest is first.
    unedited: VecDeque<ChunkId>,
    /// The page that was extracted longest ago is first.
    pdf_items: VecDeque<PageItems>,
}

impl DocumentLayer {
    pub fn new(items: Vec<Item>) -> Self {
        let top = items.iter().filter_map(Item::highest_order);
        let mut layer = Self {
            ids: IdAllocator::above(top.max().unwrap_or_default()).into(),
            items: SlotMap::with_capacity_and_key(items.len()),
            ..Self::default()
        };
        for item in items {
            let key = layer.items.insert(item);
            layer.count_in(key);
            layer.join_relatives(key);
        }
        layer.index = layer.items.iter().map(|(key, item)| (key, item.bounds())).collect();
        let targets = layer.items.iter().filter(|(_, item)| is_snap_target(item));
        layer.snap_targets = targets.map(|(key, item)| (key, item.bounds())).collect();
        layer
    }

    /// Makes a layer of another's items. Its pages start without their extracted items.
    pub fn of_copies<'a>(items: impl Iterator<Item = &'a Item>) -> Self {
        let bare = |page: &Arc<Page>| Item::Page { page: page.clone(), drawn_by: None };
        Self::new(items.map(|item| item.page().map_or_else(|| item.clone(), bare)).collect())
    }

    /// Returns all that is on the board, for work on another thread.
    pub fn snapshot(&self) -> Vec<Item> {
        self.items.values().filter(|item| item.count() > 0).cloned().collect()
    }

    pub fn get(&self, key: ItemKey) -> Option<&Item> {
        self.items.get(key)
    }

    pub fn items(&self) -> impl Iterator<Item = (ItemKey, &Item)> {
        self.items.iter()
    }

    /// Visits every item whose box touches `area`, in no particular order.
    pub fn query<'a>(&'a self, area: WorldRect, mut visit: impl FnMut(ItemKey, &'a Item)) {
        self.index.query(index_box(area), |key| visit(key, &self.items[key]));
    }

    /// Visits the shapes, texts, pictures, frames and pages whose boxes touch `area`.
    pub fn query_snap_targets<'a>(&'a self, area: WorldRect, mut visit: impl FnMut(ItemKey, &'a Item)) {
        self.snap_targets.query(index_box(area), |key| visit(key, &self.items[key]));
    }

    /// Counts the strokes and objects on one of the user's layers.
    pub fn count_on_layer(&self, layer: u64) -> u64 {
        self.layer_counts.get(&layer).copied().unwrap_or(0)
    }

    /// Returns every item whose box touches a point.
    pub fn at(&self, point: WorldPoint) -> Vec<(ItemKey, &Item)> {
        let mut items = Vec::new();
        self.query(WorldRect::new(point, point), |key, item| items.push((key, item)));
        items
    }

    pub fn index(&self) -> &Quadtree<ItemKey> {
        &self.index
    }

    /// Returns the quadtree's box around everything, which is rounded outward.
    pub fn bounds(&self) -> Option<WorldRect> {
        self.index.bounds().map(world_rect)
    }

    /// Measures the box around everything by looking at each slot.
    pub fn exact_bounds(&self) -> Option<WorldRect> {
        union_of(self.items.values().map(Item::exact_bounds))
    }

    pub fn stroke_count(&self) -> u64 {
        self.strokes
    }

    /// Counts strokes, objects and pages, as [`MAX_ITEMS`] does.
    pub fn item_count(&self) -> u64 {
        self.strokes + self.objects + self.pages.len() as u64
    }

    /// Returns the id and the place of a new item, which stacks above all present ones.
    pub fn next_z_key(&self) -> ZKey {
        self.ids.lock().allocate()
    }

    /// Sets aside ids for `count` new items above all present ones.
    pub fn ids_above(&self, count: u32) -> IdAllocator {
        self.ids.lock().split_off(count)
    }

    /// Returns ids for `count` items that are to lie under all present ones.
    pub fn ids_below(&self, count: u32) -> IdAllocator {
        IdAllocator::below(self.bottom, count)
    }

    pub fn group(&self, group: u64) -> impl Iterator<Item = ItemKey> {
        self.groups.get(&group).into_iter().flatten().copied()
    }

    /// Every change to the board goes through here. Its cost follows the edit, never the board.
    ///
    /// # Panics
    /// It panics if `edit` is the inverse of an edit to another layer.
    pub fn apply(&mut self, edit: Edit) -> AppliedEdit {
        let mut applied = AppliedEdit::default();
        for key in edit.remove {
            match self.packed_keys.get(&key) {
                Some(&chunk) if !self.unpacked[&chunk].edited => {
                    self.unedited.retain(|&other| other != chunk);
                    self.repack(chunk);
                    self.detach(key, &mut applied);
                }
                Some(chunk) => {
                    for key in self.unpacked[chunk].strokes.clone() {
                        self.detach(key, &mut applied);
                    }
                }
                None => self.detach(key, &mut applied),
            }
        }
        for (key, item) in edit.restore {
            self.items.reattach(key, item);
            self.attach(key, &mut applied);
        }
        for item in edit.insert {
            let key = self.items.insert(item);
            self.attach(key, &mut applied);
        }
        self.follow_pages(&mut applied);
        applied
    }

    /// Removes items that no history knows of, for good.
    pub fn discard(&mut self, keys: Vec<ItemKey>) {
        drop(self.apply_for_good(Edit::remove(keys)));
    }

    /// Applies a peer's edit, which no history knows of. New items will stack above it.
    pub fn apply_for_good(&mut self, edit: Edit) -> AppliedEdit {
        let mut applied = self.apply(edit);
        self.forget(std::mem::take(&mut applied.inverse));
        if let Some(top) = applied.added.iter().filter_map(Item::highest_order).max() {
            self.ids.lock().rise_above(top);
        }
        applied
    }

    /// Has an edit bring back what `narrow` makes of each item, in place of that item.
    pub(super) fn narrow(&mut self, edit: &mut Edit, narrow: &mut impl FnMut(&Item) -> Option<Item>) {
        let lost = edit.restore.extract_if(.., |(_, item)| narrow(item).map(|part| *item = part).is_none());
        self.forget(Edit { restore: lost.collect(), ..Edit::default() });
    }

    /// Frees the slots that an edit would have restored, once it can no longer be applied.
    pub(super) fn forget(&mut self, edit: Edit) {
        for (key, item) in edit.restore {
            self.items.reattach(key, item);
            self.items.remove(key);
        }
    }

    /// Joins the inverses of two edits in a row. Typing would otherwise keep the whole text for each letter.
    pub(super) fn skip_between(&mut self, earlier: Edit, mut later: Edit) -> Edit {
        let remove = std::mem::take(&mut later.remove);
        self.forget(later);
        Edit { remove, ..earlier }
    }

    fn detach(&mut self, key: ItemKey, applied: &mut AppliedEdit) {
        match self.items.get(key) {
            None | Some(Item::PdfItem { .. }) => return,
            Some(Item::Page { page, .. }) => {
                self.pages.remove(&page.order());
                self.page_keys.remove(&page.z_key.id);
                self.page_finder.take();
                self.drop_pdf_items(key);
            }
            Some(Item::Object(object)) => {
                self.objects -= 1;
                if object.kind.is_frame() {
                    self.frames.remove(&object.z_key.id);
                    self.page_finder.take();
                }
            }
            Some(Item::Packed(chunk)) => self.strokes -= u64::from(chunk.info.count),
            Some(Item::Stroke { chunk, .. }) => {
                self.strokes -= 1;
                self.keep_unpacked(chunk.info.id);
            }
        }
        let item = self.items.detach(key).expect("the item was just seen");
        if item.page().is_none() {
            *self.layer_counts.entry(item.tags().layer).or_default() -= item.count();
        }
        self.unlist(key, &item);
        applied.removed.push(item.clone());
        applied.inverse.restore.push((key, item));
    }

    fn attach(&mut self, key: ItemKey, applied: &mut AppliedEdit) {
        self.count_in(key);
        self.list(key);
        applied.added.push(self.items[key].clone());
        applied.keys.push(key);
        applied.inverse.remove.push(key);
    }

    fn count_in(&mut self, key: ItemKey) {
        if self.items[key].page().is_none() {
            *self.layer_counts.entry(self.items[key].tags().layer).or_default() += self.items[key].count();
        }
        match &self.items[key] {
            Item::Page { page, .. } => {
                self.pages.insert(page.order(), key);
                self.page_keys.insert(page.z_key.id, key);
                self.page_finder.take();
            }
            Item::Object(object) => {
                (self.objects, self.bottom) = (self.objects + 1, self.bottom.min(object.z_key.order));
                if object.kind.is_frame() {
                    self.frames.insert(object.z_key.id, key);
                    self.page_finder.take();
                }
            }
            item @ (Item::Stroke { chunk, .. } | Item::Packed(chunk)) => {
                (self.strokes, self.bottom) =
                    (self.strokes + item.count(), self.bottom.min(chunk.info.lowest_order))
            }
            Item::PdfItem { .. } => {}
        }
    }

    /// Makes a slot findable, by its place, its group and its page.
    fn list(&mut self, key: ItemKey) {
        self.index.insert(key, self.items[key].bounds());
        if is_snap_target(&self.items[key]) {
            self.snap_targets.insert(key, self.items[key].bounds());
        }
        self.join_relatives(key);
    }

    fn join_relatives(&mut self, key: ItemKey) {
        for parent in self.items[key].parents() {
            self.followers.entry(parent.page).or_default().insert(key);
        }
        if let group @ 1.. = self.items[key].tags().group {
            self.groups.entry(group).or_default().insert(key);
        }
    }

    fn unlist(&mut self, key: ItemKey, item: &Item) {
        self.index.remove(key, item.bounds());
        if is_snap_target(item) {
            self.snap_targets.remove(key, item.bounds());
        }
        for parent in item.parents() {
            self.followers.entry(parent.page).or_default().remove(&key);
        }
        if let Some(members) = self.groups.get_mut(&item.tags().group) {
            members.remove(&key);
        }
    }
}

fn is_snap_target(item: &Item) -> bool {
    let is_box =
        |object: &Arc<super::Object>| object.kind.line().is_none() && object.kind.highlight().is_none();
    item.page().is_some() || item.object().is_some_and(is_box)
}
