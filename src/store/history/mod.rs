//! What a board remembers of its edits, so that two copies can be merged. Opening a board reads none of it.

mod fields;
mod ids;
mod ledger;
mod revision;

use anyhow::Result;
use rusqlite::Transaction;
use rustc_hash::FxHashMap;

pub(crate) use fields::{Fields, SETTINGS};
pub(super) use ids::{IDS_CACHE, IdRuns, stroke_ids};
pub(crate) use ledger::{InkState, Ledger};
pub(crate) use revision::Revision;

use crate::document::{Item, ItemId, by_chunk};

#[derive(Clone)]
pub enum EditKind {
    /// Each stroke that an eraser has left over is named here, with the item that it was cut from.
    New {
        pieces: Vec<(ItemId, ItemId)>,
    },
    UndoOrRedo,
}

impl EditKind {
    /// An edit that only adds new items clashes with no other.
    pub fn may_clash(&self, removed: &[Item]) -> bool {
        !removed.is_empty() || matches!(self, Self::UndoOrRedo)
    }
}

impl Default for EditKind {
    fn default() -> Self {
        Self::New { pieces: Vec::new() }
    }
}

/// Notes an edit by `writer`, whose rows are written already. What is new and was never changed needs no
/// record, so drawing and importing add nothing here.
pub(super) fn record(
    transaction: &Transaction<'_>,
    writer: u64,
    removed: &[Item],
    added: &[Item],
    kind: &EditKind,
) -> Result<()> {
    let with_ids = |items| <[Item]>::iter(items).filter_map(|item| Some((item.z_key()?.id, item)));
    let mut old = FxHashMap::from_iter(with_ids(removed));
    let old_objects = Vec::from_iter(old.keys().copied());
    // Replacing a PDF makes ids that another copy will make too.
    let replaces_pages = removed.iter().any(|item| item.page().is_some());
    for (id, new) in with_ids(added) {
        match old.remove(&id) {
            Some(old) => {
                Revision::update(transaction, id, |it| it.edit(writer, &Fields::of(old), &Fields::of(new)))?
            }
            None if Revision::exists(transaction, id)? => {
                Revision::update(transaction, id, |it| it.restore(writer, &Fields::of(new)))?
            }
            None if replaces_pages => {
                Revision::update(transaction, id, |it| it.create(writer, &Fields::of(new)))?
            }
            None => {}
        }
    }
    old.into_keys().try_for_each(|id| Revision::update(transaction, id, Revision::delete))?;

    if !kind.may_clash(removed) {
        return Ok(());
    }
    let [mut removed, added] = [ink_ids(transaction, removed)?, ink_ids(transaction, added)?];
    if matches!(kind, EditKind::UndoOrRedo) && !added.is_empty() {
        // Redo may cut a shape into strokes again.
        removed.extend(old_objects);
    }
    ledger::append(transaction, writer, removed, added, kind)
}

/// Ranks a finished stroke above the parts of it that were saved while it was being drawn, since a copy of
/// the file may have one of those.
pub(super) fn record_dried(transaction: &Transaction<'_>, writer: u64, stroke: ItemId) -> Result<()> {
    ledger::append(transaction, writer, Vec::new(), vec![stroke], &EditKind::default())
}

fn ink_ids(transaction: &Transaction<'_>, items: &[Item]) -> Result<Vec<ItemId>> {
    let mut ids = Vec::new();
    for (chunk, indices) in by_chunk(items) {
        // Damaged ink can still be deleted, though no other copy learns of it.
        let all = stroke_ids(transaction, &chunk).unwrap_or_default();
        ids.extend(indices.into_iter().filter_map(|index| all.get(index as usize)));
    }
    Ok(ids)
}
