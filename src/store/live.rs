//! What a shared board's file holds, kept in memory and up to date, so that an edit is sent or merged at the
//! cost of that edit.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rangemap::RangeMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::history::{EditKind, Ledger, Revision, SETTINGS, stroke_ids};
use super::replica::sound_items;
use super::{BoardFile, Change, Stager};
use crate::document::{BoardSettings, Chunk, ChunkId, IdSet, Item, ItemId, by_chunk, overlap};

pub struct LiveReplica {
    /// These are the objects and the pages, where they were written.
    pub objects: FxHashMap<ItemId, Item>,
    pub revisions: FxHashMap<ItemId, Revision>,
    pub settings: BoardSettings,
    pub ledger: Ledger,
    /// Each stroke on the board has its chunk here.
    pub strokes: RangeMap<u128, ChunkId>,
    /// Each chunk comes with how many of its strokes are on the board, which is never none.
    pub chunks: FxHashMap<ChunkId, (Arc<Chunk>, u32)>,
    /// It counts the changes that [`Change::may_clash`].
    pub edit_count: u64,
    pub stager: Stager,
    last_counter: i64,
}

/// What a commit has changed.
#[derive(Default)]
pub struct Touched {
    /// Only what was on a public layer counts among these two.
    pub removed_strokes: IdSet,
    pub removed_objects: FxHashSet<ItemId>,
    pub added_strokes: IdSet,
    pub objects: FxHashSet<ItemId>,
    pub has_settings: bool,
    pub has_privacy: bool,
    pub has_undo: bool,
}

impl LiveReplica {
    /// A board of an older format is upgraded first.
    pub fn of(file: &BoardFile, edit_count: u64) -> Result<Self> {
        let stager = file.stager()?;
        stager.database.upgrade()?;
        let (items, settings) = (sound_items(file)?, stager.database.current_settings()?);
        let revisions = stager.database.read(|connection| Revision::read(connection, "true"))?;
        let (objects, ledger, strokes, chunks) = Default::default();
        let mut live = Self {
            objects,
            revisions,
            settings,
            ledger,
            strokes,
            chunks,
            edit_count,
            stager,
            last_counter: -1,
        };
        live.take(&items, true, &mut Touched::default())?;
        live.read_ledger().map(|()| live)
    }

    /// Takes in `changes`, which the file has just taken. What came from peers is left out of the result
    /// unless it is to be `passed_on`.
    pub fn follow(&mut self, changes: &[Change], passed_on: bool) -> Result<Touched> {
        let (mut own, mut others) = (Touched::default(), Touched::default());
        for change in changes {
            self.edit_count += u64::from(change.may_clash());
            let (removed, added, settings, touched) = match change {
                Change::Edited { removed, added, kind } => {
                    own.has_undo |= matches!(kind, EditKind::UndoOrRedo);
                    (&removed[..], &added[..], None, &mut own)
                }
                Change::Settings(settings) => (&[][..], &[][..], Some(settings), &mut own),
                Change::Received(received) => {
                    let touched = if passed_on || received.is_ahead { &mut own } else { &mut others };
                    touched.objects.extend(received.revisions.iter().map(|(id, _)| *id));
                    // Another peer may still have what this copy had lost already.
                    let deleted = received.revisions.iter().filter(|(_, revision)| !revision.is_present());
                    touched.removed_objects.extend(deleted.map(|(id, _)| *id));
                    let erased = received.ledger.states().filter(|(_, state)| state.is_erased());
                    touched.removed_strokes.extend(erased.map(|(ids, _)| ids.clone()));
                    (&received.removed[..], &received.added[..], received.settings.as_ref(), touched)
                }
                _ => continue,
            };
            self.take(removed, false, touched)?;
            self.take(added, true, touched)?;
            if let Some(new) = settings {
                let old = std::mem::replace(&mut self.settings, new.clone());
                touched.has_settings |= old.shared() != new.shared();
                touched.has_privacy |=
                    old.layers.to_vec().iter().any(|layer| new.layers.is_private(layer.id) != layer.private);
                touched.objects.insert(SETTINGS);
            }
        }
        self.read_ledger()?;
        self.stager.database.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            for &id in own.objects.iter().chain(&others.objects) {
                match Revision::find(&snapshot, id)? {
                    Some(revision) => self.revisions.insert(id, revision),
                    None => self.revisions.remove(&id),
                };
            }
            Ok(())
        })?;
        own.objects.remove(&SETTINGS);
        Ok(own)
    }

    fn read_ledger(&mut self) -> Result<()> {
        self.last_counter =
            self.stager.database.read(|connection| self.ledger.read_after(connection, self.last_counter))?;
        Ok(())
    }

    fn take(&mut self, items: &[Item], are_present: bool, touched: &mut Touched) -> Result<()> {
        for (id, item) in items.iter().filter_map(|item| Some((item.z_key()?.id, item))) {
            touched.objects.insert(id);
            if are_present {
                // A page's extracted items are no part of it.
                let bare = item.page().map(|page| Item::Page { page: page.clone(), drawn_by: None });
                self.objects.insert(id, bare.unwrap_or_else(|| item.clone()));
            } else if self.objects.remove(&id).is_some_and(|old| self.is_public(&old)) {
                touched.removed_objects.insert(id);
            }
        }
        for (chunk, mut indices) in by_chunk(items) {
            let (info, all) = (chunk.original().info, self.ids_in(&chunk)?);
            indices.sort_unstable();
            let ids = Vec::from_iter(indices.iter().map(|&index| all[index as usize]));
            let stored = || (Chunk::stored(info, self.stager.database.clone()).into(), 0);
            let count = &mut self.chunks.entry(info.id).or_insert_with(stored).1;
            for run in ItemId::runs(&ids) {
                let known = Vec::from_iter(
                    self.strokes
                        .overlapping(&run)
                        .filter(|(_, id)| **id == info.id)
                        .map(|(part, _)| overlap(part, &run)),
                );
                *count -= known.iter().map(|part| (part.end - part.start) as u32).sum::<u32>();
                if are_present {
                    *count += (run.end - run.start) as u32;
                    self.strokes.insert(run.clone(), info.id);
                    touched.added_strokes.insert(run);
                    continue;
                }
                known.into_iter().for_each(|part| self.strokes.remove(part));
                if !self.settings.layers.is_private(info.tags.layer) {
                    touched.removed_strokes.insert(run);
                }
            }
            if *count == 0 {
                self.chunks.remove(&info.id);
            }
        }
        Ok(())
    }

    pub fn is_public(&self, item: &Item) -> bool {
        item.page().is_some() || !self.settings.layers.is_private(item.tags().layer)
    }

    pub fn is_public_ink(&self, chunk: ChunkId) -> bool {
        self.chunks
            .get(&chunk)
            .is_some_and(|(chunk, _)| !self.settings.layers.is_private(chunk.info.tags.layer))
    }

    /// Returns the ids of all that a chunk has stored, by their index.
    pub fn ids_in(&self, chunk: &Arc<Chunk>) -> Result<Vec<ItemId>> {
        self.stager.database.read(|connection| stroke_ids(connection, chunk))
    }

    /// Returns those of these strokes that are on the board, with their chunks.
    pub fn find(&self, ids: Range<u128>) -> impl Iterator<Item = (Range<u128>, ChunkId)> {
        let parts = self.strokes.overlapping(ids.clone());
        parts.map(move |(part, &chunk)| (overlap(part, &ids), chunk))
    }

    /// Returns the index and the id of each stroke of a chunk that is on the board and `is_wanted`.
    pub fn strokes_in(
        &self,
        chunk: &Arc<Chunk>,
        is_wanted: impl Fn(u128) -> bool,
    ) -> Result<Vec<(u32, ItemId)>> {
        let is_whole = self.chunks.get(&chunk.info.id).is_some_and(|(_, count)| *count == chunk.info.count);
        let is_there = |number| is_whole || self.strokes.get(&number) == Some(&chunk.info.id);
        let all = (0..).zip(self.ids_in(chunk)?);
        Ok(all.filter(|(_, id)| is_there(id.range().start) && is_wanted(id.range().start)).collect())
    }

    pub fn revision(&self, id: ItemId) -> Revision {
        self.revisions.get(&id).cloned().unwrap_or_default()
    }

    pub fn item_count(&self) -> u64 {
        self.objects.len() as u64 + self.chunks.values().map(|&(_, count)| u64::from(count)).sum::<u64>()
    }
}
