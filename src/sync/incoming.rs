//! Merging what peers have sent, by the rules for merging files, and at the cost of what was sent.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::delta::{Delta, Offer};
use super::objects::{Objects, is_uncut_shape};
use super::outgoing::Side;
use super::{Summary, fields};
use crate::board::RemoteEdit;
use crate::document::{Attachment, BoardSettings, Chunk, ChunkId, IdSet, Item, ItemId, MAX_ITEMS, Strokes};
use crate::geometry::index_box;
use crate::store::history::{Fields, Ledger, Revision, SETTINGS};
use crate::store::{LiveReplica, Received, Stager};

/// No board makes this many edits. A higher counter would leave no room above it.
const HIGHEST_COUNTER: u64 = 1 << 48;
/// More ink than this is written ahead of its commit.
const MOST_UNSTAGED_BYTES: usize = 256 << 10;

/// A delta that has been checked.
#[derive(Default)]
pub struct Arrival {
    settings: Option<(BoardSettings, Revision)>,
    items: Vec<Item>,
    revisions: FxHashMap<ItemId, Revision>,
    ink: Vec<(Arc<Chunk>, Vec<ItemId>)>,
    ledger: Ledger,
    withheld_strokes: IdSet,
    withheld_objects: Vec<(ItemId, Revision)>,
    /// The board has no bytes of these.
    missing_files: FxHashSet<i64>,
    pub is_incomplete: Option<bool>,
    /// It takes the place of these chunks, which were only shown.
    pub replaces: Vec<ChunkId>,
}

pub enum Refusal {
    Lacks(Vec<Arc<Attachment>>),
    Invalid(anyhow::Error),
}

impl Arrival {
    /// `side` is the one that it has arrived at.
    pub fn of(delta: &Delta, stager: &Stager, side: Side) -> Result<Self> {
        ensure!(delta.ledger.highest_counter() < HIGHEST_COUNTER, "the record of its edits is damaged");
        let (mut arrival, mut files) =
            (Self { ledger: delta.ledger.clone(), ..Self::default() }, FxHashMap::default());
        if let Some((settings, revision)) = &delta.settings {
            arrival.settings = Some((settings.open()?, revision.clone()));
        }
        let mut find = |file: Attachment| -> Arc<Attachment> {
            let id = file.id;
            let with_bytes = || match stager.pieces_of(&file) {
                Some(pieces) => Attachment { pieces, ..file },
                None => (arrival.missing_files.insert(id), file).1,
            };
            files.entry(id).or_insert_with(|| Arc::new({ with_bytes }())).clone()
        };
        for object in &delta.objects {
            let is_sound = object.id != SETTINGS && object.item.is_some() == object.revision.is_present();
            ensure!(
                is_sound && !arrival.revisions.contains_key(&object.id),
                "the record of its edits is damaged"
            );
            arrival
                .items
                .extend(object.item.as_ref().map(|item| item.open(object.id, &mut find)).transpose()?);
            arrival.revisions.insert(object.id, object.revision.clone());
        }
        let chunks = delta.ink.iter().map(|ink| ink.open()).collect::<Result<Vec<_>>>()?;
        let ids = chunks.iter().map(|chunk| Ok(chunk.strokes()?.ids())).collect::<Result<Vec<_>>>()?;
        let chunks: Vec<_> = if delta.ink.iter().map(|ink| ink.bytes()).sum::<usize>() > MOST_UNSTAGED_BYTES {
            stager.chunks(&chunks)?.iter().filter_map(|item| Some(item.strokes()?.0.clone())).collect()
        } else {
            chunks.into_iter().map(Arc::new).collect()
        };
        arrival.ink = chunks.into_iter().zip(ids).collect();
        if side == Side::Guest {
            arrival.withheld_strokes =
                delta.withheld_strokes.iter().filter(|ids| !ids.is_empty()).cloned().collect();
            arrival.withheld_objects.clone_from(&delta.withheld_objects);
        }
        Ok(arrival)
    }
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
        if count > 0 && self.ours.item_count() + count as u64 > MAX_ITEMS {
            return Err(Refusal::Invalid(anyhow::anyhow!("a board holds at most 50 million items")));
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

        self.accepted.push(arrival);
        Ok(())
    }

    fn merge_settings(&mut self, theirs: &BoardSettings, revision: &Revision) -> Result<()> {
        let copies = [(&self.settings, self.revision(SETTINGS)), (theirs, Some(revision))];
        let (mut merged, revision) = fields::merged_settings(copies, self.writer, &mut Summary::default())?;
        // No peer can make a private layer public, or touch it at all.
        let own = self.settings.layers.iter().filter(|layer| layer.private).cloned();
        let shared =
            merged.layers.to_vec().into_iter().filter(|layer| own.clone().all(|own| own.id != layer.id));
        merged.layers = shared.chain(own.clone()).collect();
        self.settings = merged;
        self.objects.extend(revision.map(|(id, revision)| (id, (None, revision))));
        Ok(())
    }

    /// Returns the objects that change. The ink in `dropped` is about to go.
    fn merged_objects(&self, arrival: &Arrival, dropped: &IdSet) -> Result<Versions> {
        let is_new = |(id, theirs): (&ItemId, &Revision)| match self.revision(*id) {
            Some(own) => theirs.is_ahead_of(own),
            None => self.item(*id).is_none() || *theirs != Revision::default(),
        };
        if !arrival.revisions.iter().any(is_new) {
            return Ok(Default::default());
        }
        let (mut ids, mut theirs) =
            (FxHashSet::from_iter(arrival.revisions.keys().copied()), arrival.items.clone());
        let is_deleted_page = |id: &ItemId| {
            !arrival.revisions[id].is_present() && self.item(*id).and_then(Item::as_parent).is_some()
        };
        let deleted_pages = FxHashSet::from_iter(ids.iter().copied().filter(is_deleted_page));
        let (repairs, has_pages) = (self.side == Side::Host, theirs.iter().any(|item| item.page().is_some()));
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
                } else if repairs && targets().any(|target| ids.contains(&target)) {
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
            objects.keep_arrows_attached(&Default::default(), self.writer)?;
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
        let (mut changed, mut added) = (IdSet::new(), Vec::new());
        self.take_ink(&mut added, &mut changed)?;
        let (mut removed, mut loaded) = (Vec::new(), FxHashMap::default());
        self.drop_ink(&mut removed, &mut loaded, &mut changed)?;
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
        let received = Received {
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

    /// Adds each stroke that is the latest version, unless we have that already.
    fn take_ink(&self, added: &mut Vec<Item>, changed: &mut IdSet) -> Result<()> {
        let (mut taken, mut cuts) = (IdSet::new(), FxHashMap::default());
        for arrival in &self.accepted {
            for (chunk, ids) in &arrival.ink {
                let mut is_taken = |id: ItemId| {
                    let (number, state) = (id.range().start, arrival.ledger.state(id));
                    state == self.ledger.state(id)
                        && self.ledger.is_present(id, state, &mut cuts)
                        && (self.dropped.contains(&number) || !self.ours.strokes.contains_key(&number))
                        && !taken.contains(&number)
                };
                let (indices, ids): (Vec<u32>, Vec<_>) =
                    (0..).zip(ids.iter().copied()).filter(|(_, id)| is_taken(*id)).unzip();
                for run in ItemId::runs(&ids) {
                    changed.extend(self.ours.ledger.within(run.clone()).map(|(ids, _)| ids));
                    taken.insert(run);
                }
                if indices.len() == chunk.info.count as usize {
                    added.push(Item::of_chunk(chunk.clone()));
                } else if !indices.is_empty() {
                    let strokes = chunk.strokes()?;
                    let part = indices.into_iter().map(|index| strokes.get(index)).collect();
                    added.push(Item::of_chunk(Chunk::new(part, chunk.info.tags).into()));
                }
            }
        }
        Ok(())
    }

    /// Lists our strokes that go, and loads the chunks that only partly go.
    fn drop_ink(
        &self,
        removed: &mut Vec<Item>,
        loaded: &mut FxHashMap<ChunkId, Arc<Strokes>>,
        changed: &mut IdSet,
    ) -> Result<()> {
        let mut chunks = FxHashSet::default();
        for (ids, chunk) in self.dropped.iter().flat_map(|ids| self.ours.find(ids.clone())) {
            changed.insert(ids);
            chunks.insert(chunk);
        }
        for (chunk, _) in chunks.iter().map(|id| &self.ours.chunks[id]) {
            let strokes = self.ours.strokes_in(chunk, |number| self.dropped.contains(&number))?;
            if strokes.len() == chunk.info.count as usize {
                removed.push(Item::of_chunk(chunk.clone()));
                continue;
            }
            let bounds = index_box(chunk.info.bounds);
            removed.extend(strokes.into_iter().map(|(index, _)| Item::Stroke {
                chunk: chunk.clone(),
                index,
                bounds,
            }));
            loaded.insert(chunk.info.id, chunk.strokes()?);
        }
        Ok(())
    }
}
