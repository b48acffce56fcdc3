//! Merging what peers have sent, by the rules for merging files, and at the cost of what was sent.

mod arrival;
mod ink;
mod objects;
mod private_layers;

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

pub use arrival::Arrival;

use super::delta::Offer;
use super::objects::is_uncut_shape;
use super::outgoing::Side;
use super::{Summary, fields};
use crate::board::RemoteEdit;
use crate::document::{Attachment, BoardSettings, IdSet, Item, ItemId, MAX_ITEMS, TOO_MANY_ITEMS};
use crate::store::history::{Fields, Ledger, Revision, SETTINGS};
use crate::store::{LiveReplica, Received};

/// Deleting more than this, or more than a quarter of the board, is worth an earlier version.
const MANY_ITEMS: u64 = 200;

pub enum Refusal {
    Lacks(Vec<Arc<Attachment>>),
    Invalid(anyhow::Error),
}

impl Offer {
    /// Leaves the deletion of pages and frames until their ink has been erased, which would otherwise keep them.
    pub(crate) fn postpone_parents(&mut self, ours: &LiveReplica) {
        let is_parent = |id| ours.objects.get(&id).and_then(Item::as_parent).is_some();
        self.last.objects.extend(
            self.first.objects.extract_if(.., |object| object.item.is_none() && is_parent(object.id)),
        );
    }
}

/// Each object has its item, unless it is deleted, and its revision.
type Versions = FxHashMap<ItemId, (Option<Item>, Revision)>;

/// Our copy as it will be once some arrivals are merged. Making it writes nothing.
pub struct Plan<'a> {
    ours: &'a LiveReplica,
    /// It counts ours and all that has been accepted.
    item_count: u64,
    side: Side,
    writer: u64,
    objects: Versions,
    settings: BoardSettings,
    ledger: Cow<'a, Ledger>,
    accepted: Vec<&'a Arrival>,
    /// These strokes go, unless a version comes in their place.
    dropped: IdSet,
    is_ahead: bool,
    /// It is set if a cut may have lost, which takes its pieces away.
    pub checks_cuts: bool,
}

impl<'a> Plan<'a> {
    pub fn new(ours: &'a LiveReplica, side: Side) -> Self {
        let (objects, accepted, dropped) = Default::default();
        let (settings, ledger, writer) =
            (ours.settings.clone(), Cow::Borrowed(&ours.ledger), Revision::new_writer());
        Self {
            ours,
            item_count: ours.item_count(),
            side,
            writer,
            objects,
            settings,
            ledger,
            accepted,
            dropped,
            is_ahead: false,
            checks_cuts: false,
        }
    }

    fn item(&self, id: ItemId) -> Option<&Item> {
        self.objects.get(&id).map_or(self.ours.objects.get(&id), |(item, _)| item.as_ref())
    }

    fn revision(&self, id: ItemId) -> Option<&Revision> {
        self.objects.get(&id).map(|(_, revision)| revision).or(self.ours.revisions.get(&id))
    }

    fn items(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        let kept = self.ours.objects.iter().filter(|(id, _)| !self.objects.contains_key(id));
        let changed = self.objects.iter().filter_map(|(id, (item, _))| Some((id, item.as_ref()?)));
        kept.chain(changed).map(|(&id, item)| (id, item))
    }

    /// Takes in all of an arrival or none of it.
    pub fn add(&mut self, arrival: &'a Arrival) -> Result<(), Refusal> {
        let count = arrival.items.len() + arrival.ink.iter().map(|(_, ids)| ids.len()).sum::<usize>();
        if count > 0 && self.item_count + count as u64 > MAX_ITEMS {
            return Err(Refusal::Invalid(anyhow::anyhow!(TOO_MANY_ITEMS)));
        }
        let news = Vec::from_iter(arrival.ledger.ahead_of(&self.ledger));
        let mut dropped = IdSet::from_iter(news.iter().map(|(ids, _)| ids.clone()));
        let objects = self.merged_objects(arrival, &dropped).map_err(Refusal::Invalid)?;
        let files = objects.values().filter_map(|(item, _)| item.as_ref()?.attachment());
        let missing = FxHashMap::from_iter(
            files.filter(|file| arrival.missing_files.contains(&file.id)).map(|file| (file.id, file.clone())),
        );
        if !missing.is_empty() {
            return Err(Refusal::Lacks(missing.into_values().collect()));
        }
        if let Some((theirs, revision)) = &arrival.settings {
            self.merge_settings(theirs, revision).map_err(Refusal::Invalid)?;
        }
        self.settings.is_incomplete = arrival.is_incomplete.unwrap_or(self.settings.is_incomplete);
        self.checks_cuts |= objects.keys().any(|&id| self.ledger.state(id).is_cut())
            || news.iter().any(|(ids, state)| {
                state.is_cut() || self.ledger.within(ids.clone()).any(|(_, old)| old.is_cut())
            });
        self.is_ahead |= objects
            .iter()
            .any(|(id, (_, own))| arrival.revisions.get(id).is_some_and(|theirs| own.is_ahead_of(theirs)));
        self.objects.extend(objects);
        for (id, theirs) in &arrival.withheld_objects {
            if self.item(*id).is_some() && !self.revision(*id).is_some_and(|own| own.is_ahead_of(theirs)) {
                self.objects.insert(*id, (None, Revision::default()));
            }
        }
        if !arrival.withheld_strokes.is_empty() {
            let mut withheld = arrival.withheld_strokes.clone();
            self.ledger.ahead_of(&arrival.ledger).for_each(|(ids, _)| withheld.remove(ids));
            dropped.extend(withheld);
        }
        if !news.is_empty() {
            self.ledger.to_mut().merge(&arrival.ledger);
        }
        self.dropped.extend(dropped);
        self.item_count += count as u64;
        self.accepted.push(arrival);
        Ok(())
    }

    fn merge_settings(&mut self, theirs: &BoardSettings, revision: &Revision) -> Result<()> {
        let copies = [(&self.settings, self.revision(SETTINGS)), (theirs, Some(revision))];
        let (mut merged, revision) = fields::merged_settings(copies, self.writer, &mut Summary::default())?;
        self.withhold_layers(&mut merged, &theirs.withheld_layers);
        self.settings = merged;
        self.objects.extend(revision.map(|(id, revision)| (id, (None, revision))));
        Ok(())
    }

    /// Returns what the board must change, if anything.
    pub fn finish(mut self, on_saved: Box<dyn Fn() + Send + Sync>) -> Result<Option<RemoteEdit>> {
        let ours = self.ours;
        if self.checks_cuts {
            let whole =
                self.items().filter(|&(id, item)| is_uncut_shape(item) && self.ledger.state(id).is_cut());
            for shape in Vec::from_iter(whole.map(|(id, _)| id)) {
                self.ledger.to_mut().uncut(shape);
            }
            self.dropped.extend(self.ledger.fallen_pieces());
        }
        let ((mut removed, loaded), taken) = (self.dropped_ink()?, self.taken_ink());
        let lost = self.dropped.iter().flat_map(|ids| ours.find(ids.clone())).map(|(ids, _)| ids);
        let arrived = taken.iter().flat_map(|(_, strokes)| ink::numbers_of(strokes));
        let known = arrived.flat_map(|ids| ours.ledger.within(ids)).map(|(ids, _)| ids);
        let mut changed = IdSet::from_iter(lost.chain(known));
        let mut added = self.keep_ink_public(taken)?;
        self.keep_objects_public()?;
        let (mut revisions, mut drops_edits) = (Vec::new(), false);
        for (id, (item, revision)) in std::mem::take(&mut self.objects) {
            let (old, old_revision) = (ours.objects.get(&id), ours.revision(id));
            if old.map(Fields::of) != item.as_ref().map(Fields::of) {
                changed.extend((old.is_some() || ours.revisions.contains_key(&id)).then(|| id.range()));
                removed.extend(old.cloned());
                added.extend(item);
            }
            drops_edits |= !revision.has_edits_of(&old_revision);
            revisions.extend((revision != old_revision).then_some((id, revision)));
        }
        let ledger = match &self.ledger {
            Cow::Owned(new) => new.part(new.ahead_of(&ours.ledger).map(|(ids, _)| ids)),
            Cow::Borrowed(_) => Ledger::default(),
        };
        let settings = Some(self.settings).filter(|new| *new != ours.settings);
        let arrived =
            Vec::from_iter(self.accepted.iter().flat_map(|arrival| arrival.replaces.iter().copied()));
        let is_same = removed.is_empty() && added.is_empty() && revisions.is_empty() && arrived.is_empty();
        if is_same && settings.is_none() && ledger == Ledger::default() {
            return Ok(None);
        }
        let old_settings = settings.is_some().then(|| ours.settings.clone());
        let count = |items: &[Item]| items.iter().map(Item::count).sum::<u64>();
        let deleted = count(&removed).saturating_sub(count(&added));
        let received = Received {
            deletes_much: deleted > MANY_ITEMS.min(ours.item_count() / 4),
            removed,
            added,
            ledger,
            revisions,
            settings,
            drops_edits,
            is_ahead: self.is_ahead,
            on_saved,
        };
        Ok(Some(RemoteEdit { received, changed, loaded, arrived, old_settings, edit_count: ours.edit_count }))
    }
}
