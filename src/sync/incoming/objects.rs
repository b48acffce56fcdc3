//! The objects and pages of a live merge, with the repairs that the host makes.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrival, Plan, Versions};
use crate::document::{IdSet, Item, ItemId};
use crate::store::history::Revision;
use crate::sync::Summary;
use crate::sync::objects::Objects;
use crate::sync::outgoing::Side;

impl Plan<'_> {
    /// Returns the objects that change. The ink in `dropped` is about to go.
    pub(super) fn merged_objects(&self, arrival: &Arrival, dropped: &IdSet) -> Result<Versions> {
        let is_new = |(id, theirs): (&ItemId, &Revision)| match self.revision(*id) {
            Some(own) => theirs.is_ahead_of(own),
            None => self.item(*id).is_none() || *theirs != Revision::default(),
        };
        let repairs = self.side == Side::Host;
        let ink = if repairs { self.moved_targets(arrival)? } else { Default::default() };
        let moved = FxHashSet::from_iter(ink[2].iter().filter_map(|item| Some(item.z_key()?.id)));
        if moved.is_empty() && !arrival.revisions.iter().any(is_new) {
            return Ok(Default::default());
        }
        let (mut ids, mut theirs) =
            (FxHashSet::from_iter(arrival.revisions.keys().copied()), arrival.items.clone());
        let is_deleted_page = |id: &ItemId| {
            !arrival.revisions[id].is_present() && self.item(*id).and_then(Item::as_parent).is_some()
        };
        let deleted_pages = FxHashSet::from_iter(ids.iter().copied().filter(is_deleted_page));
        let has_pages = theirs.iter().any(|item| item.page().is_some());
        let mut context = Vec::new();
        if repairs || !deleted_pages.is_empty() {
            for (id, item) in self.items().filter(|(id, _)| !ids.contains(id)) {
                let targets = || {
                    item.object().into_iter().flat_map(|arrow| arrow.anchors()).map(|anchor| anchor.target)
                };
                if item.tags().parent.is_some_and(|parent| deleted_pages.contains(&parent.page)) {
                    context.push(id);
                } else if repairs && item.as_parent().is_some() {
                    // Where they lie says where their notes lie, on both sides.
                    context.push(id);
                    theirs.extend((!has_pages || item.page().is_none()).then(|| item.clone()));
                } else if repairs && targets().any(|target| ids.contains(&target) || moved.contains(&target))
                {
                    context.extend(targets().chain([id]));
                }
            }
        }
        ids.extend(context);
        let ours = Vec::from_iter(ids.iter().filter_map(|&id| self.item(id)).cloned());
        let revisions =
            FxHashMap::from_iter(ids.iter().filter_map(|&id| Some((id, self.revision(id)?.clone()))));
        let mut summary = Summary::default();
        let mut objects =
            Objects::merged([(&ours, &revisions), (&theirs, &arrival.revisions)], &mut summary)?;

        if !deleted_pages.is_empty() {
            let stays = |ids: &std::ops::Range<u128>| {
                dropped.gaps(ids).any(|gap| self.dropped.gaps(&gap).next().is_some())
            };
            let chunks = self
                .ours
                .strokes
                .iter()
                .filter(|(ids, _)| stays(ids))
                .map(|(_, chunk)| &self.ours.chunks[chunk].0);
            let with_ink = chunks.filter_map(|chunk| Some(chunk.info.tags.parent?.page)).collect();
            objects.keep_pages_with_notes(&with_ink, self.writer, &mut summary)?;
        }

        if repairs {
            if has_pages {
                objects.keep_documents_together(self.writer)?;
                objects.part_new_documents(self.writer)?;
            }
            objects.keep_arrows_attached(&ink, self.writer)?;
        }
        let (removed, added, revisions) = objects.into_changes(&mut summary);
        let mut changes = FxHashMap::default();
        let now = |id: ItemId| (self.item(id).cloned(), self.revision(id).cloned().unwrap_or_default());
        for (id, revision) in revisions {
            changes.insert(id, (now(id).0, revision));
        }
        for (item, is_there) in
            removed.into_iter().map(|item| (item, false)).chain(added.into_iter().map(|item| (item, true)))
        {
            if let Some(z_key) = item.z_key() {
                changes.entry(z_key.id).or_insert_with(|| now(z_key.id)).0 = is_there.then_some(item);
            }
        }
        Ok(changes)
    }
}
