//! What a board keeps in memory: the chunks that an operation waits for, the detail near the view,
//! and the keys that must stay valid while that detail comes and goes.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Board, BoardQuery};
use crate::document::{Chunk, ChunkId, ExtractedPage, Item, ItemKey, Strokes};
use crate::geometry::WorldRect;

/// A chunk that cannot be read has no strokes here, and cannot be edited either.
pub type LoadedChunks = FxHashMap<ChunkId, Option<Arc<Strokes>>>;

/// The chunks that an operation needs. It has changed nothing, and is tried again once they are loaded.
pub struct Missing(pub(super) FxHashMap<ChunkId, Arc<Chunk>>);

impl Missing {
    /// Returns all the results, or all that they lack. An operation that asked for its chunks one by
    /// one would start over for each.
    pub fn gather<T>(outcomes: impl Iterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut results, mut chunks) = (Vec::new(), FxHashMap::default());
        for outcome in outcomes {
            match outcome {
                Ok(result) => results.push(result),
                Err(Self(missing)) => chunks.extend(missing),
            }
        }
        if chunks.is_empty() { Ok(results) } else { Err(Self(chunks)) }
    }

    /// Reads the disk, so the window calls it on another thread.
    pub fn load(self) -> LoadedChunks {
        self.0.into_par_iter().map(|(id, chunk)| (id, chunk.strokes().ok())).collect()
    }
}

#[derive(Default)]
pub(super) struct Retained {
    /// No budget can drop these while operations wait for the rest of what they need.
    loaded: LoadedChunks,
    /// These chunks stay packed or unpacked as they are, unless a hit test needs a part of one.
    pinned: FxHashSet<ChunkId>,
    /// Each is the key of a pinned chunk that a hit test has unpacked, with its strokes' keys.
    replaced_keys: Vec<(ItemKey, Vec<ItemKey>)>,
}

impl Board {
    /// Returns `Ok(None)` if the chunk cannot be read.
    pub(super) fn strokes_of(&self, chunk: &Arc<Chunk>) -> Result<Option<Arc<Strokes>>, Missing> {
        let loaded = self.memory.loaded.get(&chunk.info.id).cloned();
        let strokes = loaded.or_else(|| chunk.cached_strokes().map(Some));
        strokes.ok_or_else(|| Missing(FxHashMap::from_iter([(chunk.info.id, chunk.clone())])))
    }

    pub(crate) fn retain_chunks(&mut self, chunks: LoadedChunks) {
        self.memory.loaded.extend(chunks);
    }

    pub(crate) fn release_chunks(&mut self) {
        self.memory.loaded.clear();
    }

    /// Runs an operation on a thread that may wait for the disk.
    pub(crate) fn run_blocking<T>(
        &mut self,
        operation: impl Fn(&mut BoardQuery<'_>) -> Result<T, Missing>,
    ) -> T {
        loop {
            match operation(&mut BoardQuery::new(self)) {
                Ok(result) => return result,
                Err(missing) => self.retain_chunks(missing.load()),
            }
        }
    }

    /// Keeps these keys valid, in place of those that were pinned before.
    pub(crate) fn pin<'a>(&mut self, keys: impl IntoIterator<Item = &'a ItemKey>) {
        self.memory.pinned =
            self.items(keys).filter_map(|(_, item)| Some(item.strokes()?.0.info.id)).collect();
    }

    pub(crate) fn is_pinned(&self, key: ItemKey) -> bool {
        let strokes = self.layer.get(key).and_then(Item::strokes);
        strokes.is_some_and(|(chunk, _)| self.memory.pinned.contains(&chunk.info.id))
    }

    /// Replaces the key of each pinned chunk that has been unpacked by the keys of its strokes.
    pub(crate) fn refresh_pinned(&mut self, keys: &mut FxHashSet<ItemKey>) {
        for (packed, strokes) in self.memory.replaced_keys.drain(..) {
            if keys.remove(&packed) {
                keys.extend(strokes);
            }
        }
    }

    /// Gives each stroke of a chunk a key of its own.
    pub(crate) fn unpack(&mut self, key: ItemKey, strokes: &Strokes) -> Vec<ItemKey> {
        let is_pinned = self.is_pinned(key);
        let keys = self.layer.unpack(key, strokes).to_vec();
        if is_pinned {
            self.memory.replaced_keys.push((key, keys.clone()));
        }
        keys
    }

    pub(crate) fn add_pdf_items(&mut self, page: ItemKey, extracted: ExtractedPage) {
        // The page may have been edited meanwhile.
        if self.layer.get(page).is_some() {
            self.remember_annotations(&extracted);
        }
        self.layer.add_pdf_items(page, extracted);
    }

    /// Drops the extracted items of the pages with this cache key, which have gained text.
    pub(crate) fn extract_again(&mut self, key: (i64, u32, u64)) {
        let pages = self.layer.all_extracted().map(|extracted| &extracted.page);
        let outdated = pages.filter(|page| page.pdf().is_some_and(|pdf| pdf.cache_key() == key));
        for key in Vec::from_iter(outdated.filter_map(|page| Some(self.layer.page_with_id(page.z_key.id)?.0)))
        {
            self.layer.drop_pdf_items(key);
        }
    }

    /// Returns to the memory budgets, by dropping detail outside `keep` first.
    pub(crate) fn trim(&mut self, keep: WorldRect) {
        self.forget_annotations_outside(keep);
        self.layer.trim(keep, |chunk| self.memory.pinned.contains(&chunk));
    }
}
