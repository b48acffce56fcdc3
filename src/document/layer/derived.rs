//! Slots that come and go without changing the board: the strokes of unpacked chunks, and the
//! items extracted from pages. Both are kept within a budget.

use std::sync::Arc;

use super::DocumentLayer;
use crate::document::{Chunk, ChunkId, ExtractedPage, Item, ItemKey, Strokes};
use crate::geometry::{WorldRect, index_box, world_rect};

/// This is about 100,000 strokes, which bounds the hits of a tile that covers them all.
const UNEDITED_CHUNKS: usize = 96;
const PDF_ITEM_BYTES: usize = 12 << 20;

pub(super) struct Unpacked {
    chunk: Arc<Chunk>,
    packed_key: ItemKey,
    pub strokes: Vec<ItemKey>,
    pub edited: bool,
}

pub(super) struct PageItems {
    page: ItemKey,
    pdf_items: Vec<ItemKey>,
    memory: usize,
    extracted: Arc<ExtractedPage>,
}

impl DocumentLayer {
    /// Gives each stroke of a packed item a slot and a key of its own. Until one of them is
    /// edited, [`Self::trim`] may pack them again, after which those keys find nothing.
    pub fn unpack(&mut self, packed_key: ItemKey, strokes: &Strokes) -> &[ItemKey] {
        let Some(Item::Packed(chunk)) = self.items.get(packed_key).cloned() else { return &[] };
        self.items.detach(packed_key);
        self.unlist(packed_key, &Item::Packed(chunk.clone()));
        let mut keys = Vec::new();
        for (index, head) in (0..).zip(&strokes.heads) {
            let bounds = index_box(head.bounds);
            keys.push(self.add_derived(Item::Stroke { chunk: chunk.clone(), index, bounds }));
        }
        let (id, unpacked) = (chunk.info.id, Unpacked { chunk, packed_key, strokes: keys, edited: false });
        self.packed_keys.insert(packed_key, id);
        self.unedited.push_back(id);
        &self.unpacked.entry(id).insert_entry(unpacked).into_mut().strokes
    }

    /// Adds a page's extracted items to the layer, if the page is still where it was.
    pub fn add_pdf_items(&mut self, page: ItemKey, extracted: ExtractedPage) {
        let Some(Item::Page { page: now, drawn_by: drawn_by @ None }) = self.items.get_mut(page) else {
            return;
        };
        if now.rect != extracted.page.rect {
            return;
        }
        *drawn_by = Some(extracted.drawn_by);
        let (memory, extracted) = (extracted.content.memory(), Arc::new(extracted));
        let indices = 0..extracted.content.pdf_items.len() as u32;
        let items = indices.map(|index| Item::PdfItem { extracted: extracted.clone(), index });
        let pdf_items = items.map(|item| self.add_derived(item)).collect();
        self.pdf_items.push_back(PageItems { page, pdf_items, memory, extracted });
    }

    pub fn extracted(&self, page: ItemKey) -> Option<&Arc<ExtractedPage>> {
        self.pdf_items.iter().find(|items| items.page == page).map(|items| &items.extracted)
    }

    pub fn all_extracted(&self) -> impl Iterator<Item = &ExtractedPage> {
        self.pdf_items.iter().map(|items| &*items.extracted)
    }

    /// Returns to the budgets, by dropping the oldest of what lies outside `keep`.
    pub fn trim(&mut self, keep: WorldRect, is_pinned: impl Fn(ChunkId) -> bool) {
        while self.unedited.len() > UNEDITED_CHUNKS {
            let free = (0..).zip(&self.unedited).filter(|(_, id)| !is_pinned(**id));
            let farthest = free.min_by_key(|(_, id)| self.unpacked[id].chunk.info.bounds.intersects(&keep));
            let Some(id) = farthest.map(|(_, &id)| id) else { break };
            self.unedited.retain(|&other| other != id);
            self.repack(id);
        }
        while self.pdf_items.iter().map(|items| items.memory).sum::<usize>() > PDF_ITEM_BYTES {
            let is_far = |page: &ItemKey| !world_rect(self.items[*page].bounds()).intersects(&keep);
            let Some(page) = self.pdf_items.iter().map(|items| items.page).find(is_far) else { break };
            self.drop_pdf_items(page);
        }
    }

    /// The history is about to hold keys of this chunk's strokes.
    pub(super) fn keep_unpacked(&mut self, id: ChunkId) {
        if self.unpacked.get_mut(&id).is_some_and(|unpacked| !std::mem::replace(&mut unpacked.edited, true)) {
            self.unedited.retain(|&other| other != id);
        }
    }

    pub(crate) fn drop_pdf_items(&mut self, page: ItemKey) {
        let position = self.pdf_items.iter().position(|items| items.page == page);
        if let Some(dropped) = position.and_then(|position| self.pdf_items.remove(position)) {
            self.remove_derived(dropped.pdf_items);
        }
        if let Some(Item::Page { drawn_by, .. }) = self.items.get_mut(page) {
            *drawn_by = None;
        }
    }

    pub(super) fn repack(&mut self, id: ChunkId) {
        let Some(Unpacked { chunk, packed_key, strokes, .. }) = self.unpacked.remove(&id) else { return };
        self.remove_derived(strokes);
        self.packed_keys.remove(&packed_key);
        // Its strokes may have followed their page since it was unpacked.
        let parent = chunk.info.tags.parent.and_then(|parent| self.parent(parent.page));
        self.items.reattach(
            packed_key,
            Item::Packed(parent.map_or(chunk.clone(), |parent| chunk.following(parent))),
        );
        self.list(packed_key);
    }

    fn add_derived(&mut self, item: Item) -> ItemKey {
        let key = self.items.insert(item);
        self.list(key);
        key
    }

    fn remove_derived(&mut self, keys: Vec<ItemKey>) {
        for key in keys {
            if let Some(item) = self.items.remove(key) {
                self.unlist(key, &item);
            }
        }
    }
}
