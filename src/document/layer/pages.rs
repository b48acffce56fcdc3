//! A layer's pages, and keeping each where its document's layout puts it, with its notes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{AppliedEdit, DocumentLayer};
use crate::document::follow::Follower;
use crate::document::{Document, Item, ItemId, ItemKey, Page, PageFinder, Parent};
use crate::geometry::{union_of, world_rect};

impl DocumentLayer {
    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// Returns the documents in the order in which they were imported, and the pages of each in theirs.
    pub fn pages(&self) -> impl Iterator<Item = (ItemKey, &Arc<Page>)> {
        self.pages.values().filter_map(|&key| Some((key, self.items[key].page()?)))
    }

    pub fn pages_of(&self, document: &Document) -> impl Iterator<Item = (ItemKey, &Arc<Page>)> + use<'_> {
        self.pages.range(document.range()).filter_map(|(_, &key)| Some((key, self.items[key].page()?)))
    }

    pub fn page_finder(&self) -> &Arc<PageFinder> {
        self.page_finder.get_or_init(|| {
            let frames = self.frames.values().filter_map(|&key| self.items[key].object().cloned()).collect();
            PageFinder::new(self.pages().map(|(_, page)| page.clone()).collect()).with_frames(frames).into()
        })
    }

    /// Pages are numbered from 0.
    pub fn page(&self, number: usize) -> Option<&Arc<Page>> {
        self.page_finder().pages.get(number)
    }

    pub fn page_with_id(&self, id: ItemId) -> Option<(ItemKey, &Arc<Page>)> {
        let key = *self.page_keys.get(&id)?;
        Some((key, self.items[key].page()?))
    }

    /// Returns the items that belong to the page or the frame with this id.
    pub fn notes_of(&self, page: ItemId) -> impl Iterator<Item = ItemKey> {
        let is_its =
            move |key: &ItemKey| self.items[*key].tags().parent.is_some_and(|parent| parent.page == page);
        self.followers.get(&page).into_iter().flatten().copied().filter(is_its)
    }

    /// Moves the pages that an edit has displaced, and the notes of all pages that have moved. These keep
    /// their keys. The history needs no record of it, since undoing the edit moves them back.
    pub(super) fn follow_pages(&mut self, applied: &mut AppliedEdit) {
        let edited = applied.removed.iter().chain(&applied.added).filter_map(Item::page);
        let documents = FxHashMap::from_iter(edited.map(|page| (page.document.id, page.document.clone())));
        let mut pages =
            Vec::from_iter(applied.added.iter().filter_map(Item::as_parent).map(|parent| parent.page));
        for document in documents.values() {
            let slots = document.slots(self.pages_of(document).map(|(_, page)| &**page));
            let shifted = self
                .pages_of(document)
                .zip(slots)
                .filter_map(|((key, page), slot)| Some((key, page.shifted_to(slot)?)));
            for (key, page) in Vec::from_iter(shifted) {
                pages.push(page.z_key.id);
                self.drop_pdf_items(key);
                self.displace(key, Item::of_page(page), applied);
            }
        }
        let followers = pages.iter().filter_map(|page| self.followers.get(page)).flatten();
        let added = applied.keys.iter().filter(|&&key| self.items[key].parents().next().is_some());
        let mut follower = Follower::default();
        for key in FxHashSet::from_iter(followers.chain(added).copied()) {
            if let Some(moved) = follower.follow(&self.items[key], |page| self.parent(page)) {
                self.displace(key, moved, applied);
            }
        }
    }

    pub fn frame_with_id(&self, id: ItemId) -> Option<ItemKey> {
        self.frames.get(&id).copied()
    }

    /// Returns a page or a frame as it lies now, to be the parent of a note.
    pub fn parent(&self, id: ItemId) -> Option<Parent> {
        self.items[*self.page_keys.get(&id).or_else(|| self.frames.get(&id))?].as_parent()
    }

    fn displace(&mut self, key: ItemKey, moved: Item, applied: &mut AppliedEdit) {
        let (from, to) = (self.items[key].bounds(), moved.bounds());
        self.index.remove(key, from);
        self.index.insert(key, to);
        if super::is_snap_target(&moved) {
            self.snap_targets.remove(key, from);
            self.snap_targets.insert(key, to);
        }
        self.items[key] = moved;
        applied.followed = union_of([from, to].map(world_rect).into_iter().chain(applied.followed));
    }
}
