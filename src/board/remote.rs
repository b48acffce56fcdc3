//! The edits of peers: putting them on the board, and keeping undo away from them.

use std::sync::Arc;

use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Board, BoardChange, Missing};
use crate::document::{
    BoardSettings, Chunk, ChunkId, Edit, IdSet, Item, ItemId, ItemKey, StepId, Strokes, by_chunk,
};
use crate::store::{EditKind, Received};

/// A merge that was worked out from the board's file. Dropping it has it worked out again.
pub struct RemoteEdit {
    pub(crate) received: Received,
    /// These ids were known before, and it changes their items.
    pub(crate) changed: IdSet,
    /// These chunks lose some of their strokes.
    pub(crate) loaded: FxHashMap<ChunkId, Arc<Strokes>>,
    /// These placeholders go.
    pub(crate) arrived: Vec<ChunkId>,
    /// It holds only while the board has had this many edits, and has the settings that it replaces.
    pub(crate) edit_count: u64,
    pub(crate) old_settings: Option<BoardSettings>,
}

impl RemoteEdit {
    /// Returns whether it leaves all that is on the board as it is.
    pub fn only_adds(&self) -> bool {
        self.changed.is_empty() && self.received.added.iter().all(|item| item.page().is_none())
    }
}

#[derive(Default)]
pub(super) struct Remote {
    /// It counts the changes that [`crate::store::Change::may_clash`].
    pub edit_count: u64,
    /// A peer last changed each of these items before this step.
    changed: RangeMap<u128, StepId>,
    latest: Option<StepId>,
    /// These stand for ink that is on its way. They are not saved, and cannot be edited.
    pub placeholders: FxHashMap<ChunkId, ItemKey>,
}

impl Board {
    pub fn edit_count(&self) -> u64 {
        self.remote.edit_count
    }

    /// Returns the keys of what it adds, or `None` if the board has changed since it was worked out.
    pub fn apply_remote(&mut self, edit: RemoteEdit) -> Option<Vec<ItemKey>> {
        let RemoteEdit { received, changed, loaded, arrived, edit_count, old_settings } = edit;
        if edit_count != self.remote.edit_count || old_settings.is_some_and(|old| old != self.settings) {
            return None;
        }
        let mut keys = self.keys_of(&received.removed, &loaded);
        keys.extend(arrived.iter().filter_map(|chunk| self.remote.placeholders.remove(chunk)));
        let mut applied = self.layer.apply_for_good(Edit::replace(keys, received.added.clone()));
        if let Some(settings) = &received.settings {
            self.settings.clone_from(settings);
        }
        if !changed.is_empty() {
            let now = *self.remote.latest.insert(StepId::next());
            self.remote.changed.extend(changed.into_iter().map(|ids| (ids, now)));
        }
        if applied.followed.is_some() {
            self.release_chunks();
        }
        let keys = std::mem::take(&mut applied.keys);
        self.remote.edit_count += 1;
        self.changes.push(BoardChange::Received(applied, Some(received.into())));
        Some(keys)
    }

    /// Finds items that were read from the file. That takes a look at every slot, since the layer has no index of
    /// ids, but a chunk has one slot until it is near the view.
    fn keys_of(&mut self, stored: &[Item], loaded: &FxHashMap<ChunkId, Arc<Strokes>>) -> Vec<ItemKey> {
        if stored.is_empty() {
            return Vec::new();
        }
        let objects = FxHashSet::from_iter(stored.iter().filter_map(Item::z_key).map(|z_key| z_key.id));
        let ink = FxHashMap::from_iter(
            by_chunk(stored).into_iter().map(|(chunk, indices)| (chunk.info.id, indices)),
        );
        let (mut keys, mut packed) = (Vec::new(), Vec::new());
        for (key, item) in self.layer.items() {
            let Some((chunk, strokes)) = item.strokes() else {
                keys.extend(item.z_key().filter(|z_key| objects.contains(&z_key.id)).map(|_| key));
                continue;
            };
            match (ink.get(&chunk.info.id), loaded.get(&chunk.info.id)) {
                (Some(indices), Some(stored)) if strokes.len() > 1 => {
                    packed.push((key, chunk.placed(stored), indices))
                }
                (Some(indices), _) if indices.binary_search(&strokes.start).is_ok() => keys.push(key),
                _ => {}
            }
        }
        for (key, strokes, indices) in packed {
            let unpacked = self.unpack(key, &strokes);
            keys.extend(indices.iter().map(|&index| unpacked[index as usize]));
        }
        keys
    }

    /// Shows these chunks until their ink arrives, in place of any that were shown before.
    pub fn show_placeholders(&mut self, chunks: Vec<Arc<Chunk>>) {
        let (old, ids) = (
            std::mem::take(&mut self.remote.placeholders),
            Vec::from_iter(chunks.iter().map(|chunk| chunk.info.id)),
        );
        let edit =
            Edit::replace(old.into_values().collect(), chunks.into_iter().map(Item::of_chunk).collect());
        let applied = self.layer.apply_for_good(edit);
        self.remote.placeholders = ids.into_iter().zip(applied.keys.iter().copied()).collect();
        self.changes.push(BoardChange::Received(applied, None));
    }

    pub(super) fn has_placeholder(&self, keys: &[ItemKey]) -> bool {
        let is_placeholder = |item: &Item| {
            item.strokes().is_some_and(|(chunk, _)| self.remote.placeholders.contains_key(&chunk.info.id))
        };
        !self.remote.placeholders.is_empty() && self.items(keys).any(|(_, item)| is_placeholder(item))
    }

    /// Takes out of the next undo or redo what a peer has changed since that step.
    pub(crate) fn spare_remote_edits(&mut self, is_redo: bool) -> Result<(), Missing> {
        let Some((step, items)) =
            self.history.next(is_redo).filter(|(step, _)| self.remote.latest > Some(*step))
        else {
            return Ok(());
        };
        let load = |(chunk, _): (Arc<Chunk>, _)| Ok((chunk.info.id, self.strokes_of(&chunk)?));
        let loaded = FxHashMap::from_iter(Missing::gather(by_chunk(items).into_iter().map(load))?);
        let is_own =
            |id: ItemId| self.remote.changed.get(&id.range().start).is_none_or(|&since| since < step);
        self.history.narrow_next(&mut self.layer, is_redo, |item| {
            let Some((chunk, indices)) = item.strokes() else {
                return item.z_key().is_none_or(|z_key| is_own(z_key.id)).then(|| item.clone());
            };
            let Some(strokes) = &loaded[&chunk.info.id] else { return Some(item.clone()) };
            let own = Strokes::from_iter(
                indices.clone().map(|index| strokes.get(index)).filter(|stroke| is_own(stroke.head.z_key.id)),
            );
            match own.heads.len() {
                0 => None,
                count if count == indices.len() => Some(item.clone()),
                _ => Some(Item::of_chunk(Chunk::new(own, chunk.info.tags).into())),
            }
        });
        Ok(())
    }
}

impl Remote {
    pub fn count(&mut self, removed: &[Item], kind: &EditKind) {
        self.edit_count += u64::from(kind.may_clash(removed));
    }
}
