//! Merging objects and pages: which are on the board afterwards, and in what version.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields;
use super::summary::{Summary, Thing};
use crate::document::{Attachment, Item, ItemId, Object, ObjectKind, Page};

use crate::store::history::{Fields, Revision, SETTINGS};

pub(super) struct Objects<'a>(pub BTreeMap<ItemId, Entry<'a>>);

pub(super) struct Entry<'a> {
    /// Each is ours and then theirs.
    pub items: [Option<&'a Item>; 2],
    revisions: [Option<&'a Revision>; 2],
    /// These are the item and the revision that our copy ends with, if they are not the ones that it has.
    merged: Option<(Option<Item>, Revision)>,
}

impl Entry<'_> {
    pub fn item(&self) -> Option<&Item> {
        self.merged.as_ref().map_or(self.items[0], |(item, _)| item.as_ref())
    }

    fn revision(&self, side: usize) -> Revision {
        self.revisions[side].cloned().unwrap_or_default()
    }

    pub fn has_changed(&self) -> bool {
        self.merged.is_some()
    }

    /// Changes the merged item, as an edit by `writer`.
    pub fn edit(&mut self, new: Item, writer: u64) -> Result<()> {
        let mut revision =
            self.merged.as_ref().map_or_else(|| self.revision(0), |(_, revision)| revision.clone());
        revision.edit(writer, &self.item().map(Fields::of).unwrap_or_default(), &Fields::of(&new))?;
        self.merged = Some((Some(new), revision));
        Ok(())
    }

    fn merge(
        &mut self,
        id: ItemId,
        files: &FxHashMap<i64, Arc<Attachment>>,
        summary: &mut Summary,
    ) -> Result<()> {
        let [ours, theirs] = [0, 1].map(|side| self.revision(side));
        let is_unknown = self.items[0].is_none() && self.revisions[0].is_none();
        if !(is_unknown || summary.had_parted || theirs.is_ahead_of(&ours)) {
            return Ok(());
        }
        let tombstone = ours.tombstone(&theirs);
        // If it survives at all, it does so with every edit that either copy still has.
        let survives =
            (0..2).any(|side| self.items[side].is_some() && [&ours, &theirs][side].survives(&tombstone));
        let survivors = [(self.items[0], &ours), (self.items[1], &theirs)]
            .map(|(item, revision)| Some((item.filter(|_| survives)?, revision)));
        let (item, revision, has_conflict) = match survivors {
            [None, None] => (None, tombstone, false),
            [Some((item, revision)), None] | [None, Some((item, revision))] => {
                let is_deleted_meanwhile =
                    !(ours.is_present() && theirs.is_present()) && ours.is_ahead_of(&theirs);
                (Some(item.clone()), Revision::join([revision].into_iter(), tombstone)?, is_deleted_meanwhile)
            }
            [Some((our_item, _)), Some((their_item, _))] => {
                let [our_fields, their_fields] = [our_item, their_item].map(Fields::of);
                let merged =
                    fields::merge([(&our_fields, &ours), (&their_fields, &theirs)], summary.had_parted)?;
                let is_unsure = ours == theirs
                    && our_item.page().is_none()
                    && our_fields.differences(&their_fields).any(|group| group != Fields::SOURCE);
                let item = match merged.fields.into_item(id, files)? {
                    Item::Object(object) if merged.needs_fitting => Item::Object(fitted(&object)?),
                    item => item,
                };
                (Some(item), merged.revision, merged.has_conflict || is_unsure)
            }
        };
        if let Some(item) = item.as_ref().filter(|_| has_conflict) {
            summary.conflict_on(item);
        }
        self.merged = Some((item, revision));
        Ok(())
    }
}

/// Returns whether it is a shape that has its line, which cutting turns into strokes.
pub(super) fn is_uncut_shape(item: &Item) -> bool {
    item.object().is_some_and(|object| {
        matches!(object.kind, ObjectKind::Shape { .. } | ObjectKind::Line(_))
            && object.style.color.is_visible()
    })
}

/// A label that both copies have emptied between them goes.
fn fitted(object: &Object) -> Result<Arc<Object>> {
    let text = object.text.clone().filter(|text| !(object.kind.is_shape() && text.content.is_empty()));
    Ok(Object { text, ..object.clone() }.fitted().checked()?)
}

impl<'a> Objects<'a> {
    /// `copies` have our items and revisions, and then theirs.
    pub fn merged(
        copies: [(&'a [Item], &'a FxHashMap<ItemId, Revision>); 2],
        summary: &mut Summary,
    ) -> Result<Self> {
        let (mut entries, mut files) = (BTreeMap::new(), FxHashMap::default());
        let new = || Entry { items: [None; 2], revisions: [None; 2], merged: None };
        for (side, (items, revisions)) in copies.into_iter().enumerate() {
            for (z_key, item) in items.iter().filter_map(|item| Some((item.z_key()?, item))) {
                entries.entry(z_key.id).or_insert_with(new).items[side] = Some(item);
                if let Some(file) = item.attachment() {
                    files.entry(file.id).or_insert_with(|| file.clone());
                }
            }
            for (&id, revision) in revisions.iter().filter(|(id, _)| **id != SETTINGS) {
                entries.entry(id).or_insert_with(new).revisions[side] = Some(revision);
            }
        }
        entries.iter_mut().try_for_each(|(&id, entry)| entry.merge(id, &files, summary))?;
        Ok(Self(entries))
    }

    pub fn uncut_shapes(&self) -> impl Iterator<Item = ItemId> {
        self.0.iter().filter(|(_, entry)| entry.item().is_some_and(is_uncut_shape)).map(|(&id, _)| id)
    }

    /// Brings back each page that one copy has deleted while the other wrote on it.
    pub fn keep_pages_with_notes(
        &mut self,
        with_ink: &FxHashSet<ItemId>,
        writer: u64,
        summary: &mut Summary,
    ) -> Result<()> {
        let with_objects = self.0.values().filter_map(|entry| Some(entry.item()?.tags().parent?.page));
        for id in FxHashSet::from_iter(with_objects.chain(with_ink.iter().copied())) {
            let Some(entry) = self.0.get_mut(&id).filter(|entry| entry.item().is_none()) else { continue };
            let Some((side, page)) = (0..2).find_map(|side| Some((side, entry.items[side]?))) else {
                continue;
            };
            let tombstone = entry.revision(0).tombstone(&entry.revision(1));
            let mut revision = Revision::join([&entry.revision(side)].into_iter(), tombstone)?;
            revision.restore(writer, &Fields::of(page))?;
            summary.conflict_on(page);
            entry.merged = Some((Some(page.clone()), revision));
        }
        Ok(())
    }

    /// Returns the merged pages where they will lie, in order.
    pub fn pages(&self) -> Vec<Arc<Page>> {
        let mut items = Vec::from_iter(
            self.0.values().filter_map(Entry::item).filter(|item| item.page().is_some()).cloned(),
        );
        crate::document::settle(&mut items);
        let mut pages = Vec::from_iter(items.iter().filter_map(Item::page).cloned());
        pages.sort_by_key(|page| page.order());
        pages
    }

    /// Returns the items that our copy loses, those that it gains, and the revisions that change.
    pub fn into_changes(self, summary: &mut Summary) -> (Vec<Item>, Vec<Item>, Vec<(ItemId, Revision)>) {
        let (mut remove, mut add, mut revisions) = (Vec::new(), Vec::new(), Vec::new());
        for (id, mut entry) in self.0 {
            let (Some((new, revision)), old) = (entry.merged.take(), entry.items[0]) else { continue };
            if let Some(item) =
                new.as_ref().or(old).filter(|_| old.map(Fields::of) != new.as_ref().map(Fields::of))
            {
                summary.count(Thing::of(item), old.is_some(), new.is_some());
                remove.extend(old.cloned());
                add.extend(new);
            }
            if revision != entry.revision(0) {
                revisions.push((id, revision));
            }
        }
        (remove, add, revisions)
    }
}
