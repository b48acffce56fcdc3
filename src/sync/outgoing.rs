//! Choosing what a peer gets. Nothing on a private layer is ever among it, and nothing that was deleted.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::delta::{Delta, Digest, Offer, SentObject};
use crate::document::{Chunk, ChunkId, IdSet, Item, ItemId, overlap};
use crate::store::history::{Revision, SETTINGS};
use crate::store::transfer::{SentInk, SentItem, SentSettings};
use crate::store::{LiveReplica, Touched};

/// A larger edit is not sent as it is made. Peers ask for it instead.
const MOST_STROKES: u128 = 2000;
const MOST_OBJECTS: usize = 500;
const MOST_BYTES: usize = 1 << 20;

/// Only a host withholds, and only a host repairs, for which a guest sends it more than has changed.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Host,
    Guest,
}

/// The strokes of a chunk that are to be sent, by their index.
pub type InkPart = (Arc<Chunk>, Vec<u32>);

pub fn digest(ours: &LiveReplica) -> Digest {
    let ids = FxHashSet::from_iter(ours.objects.keys().chain(ours.revisions.keys()).copied());
    Digest {
        ledger: ours.ledger.clone(),
        strokes: IdSet::from_iter(ours.strokes.iter().map(|(ids, _)| ids.clone())).into_iter().collect(),
        objects: ids
            .into_iter()
            .map(|id| (id, ours.revisions.get(&id).map(Revision::version).unwrap_or_default()))
            .collect(),
    }
}

fn settings(ours: &LiveReplica) -> (SentSettings, Revision) {
    (SentSettings::of(&ours.settings), ours.revision(SETTINGS))
}

/// Returns what a commit has changed, and whether that is all of it.
pub fn of_commit(ours: &LiveReplica, touched: &Touched, side: Side) -> Result<(Delta, bool)> {
    let only_settings =
        || Delta { settings: touched.has_settings.then(|| settings(ours)), ..Delta::default() };
    let ids = with_context(ours, touched.objects.clone(), side);
    let mut strokes = IdSet::from_iter(touched.added_strokes.union(&touched.removed_strokes));
    strokes.extend(strokes_pointed_at(ours, &ids, side));
    let count: u128 = strokes.iter().map(|ids| ids.end - ids.start).sum();
    if count > MOST_STROKES || ids.len() > MOST_OBJECTS || touched.has_privacy {
        return Ok((only_settings(), false));
    }
    let (mut delta, mut named) = (only_settings(), Vec::new());
    delta.ink = read_ink(ours, &strokes, &mut named)?;
    if side == Side::Host {
        let found = touched.removed_strokes.iter().flat_map(|ids| ours.find(ids.clone()));
        delta
            .withheld_strokes
            .extend(found.filter(|(_, chunk)| !ours.is_public_ink(*chunk)).map(|(ids, _)| ids));
    }
    for id in ids {
        match ours.objects.get(&id) {
            Some(item) if ours.is_public(item) => {
                delta.objects.push(sent(ours, id, Some(SentItem::of(item, false))))
            }
            _ if !touched.removed_objects.contains(&id) => {}
            Some(_) => {
                delta.withheld_objects.extend((side == Side::Host).then(|| (id, ours.revision(id).version())))
            }
            None => delta.objects.push(sent(ours, id, None)),
        }
    }
    let removed = touched.removed_strokes.iter().flat_map(|ids| ours.ledger.within(ids.clone()));
    named.extend(removed.filter(|(_, state)| state.is_erased()).map(|(ids, _)| ids));
    delta.ledger = ours.ledger.part(named.into_iter().chain(delta.withheld_strokes.clone()));
    let items = delta.objects.iter().filter_map(|object| Some(object.item.as_ref()?.bytes()));
    let bytes: usize = delta.ink.iter().map(SentInk::bytes).chain(items).sum();
    // A file is only ever fetched by catching up.
    let mut new = touched.objects.difference(&touched.removed_objects).filter_map(|id| ours.objects.get(id));
    let has_file = new.any(|item| item.attachment().is_some() && ours.is_public(item));
    Ok(if bytes > MOST_BYTES { (only_settings(), false) } else { (delta, !has_file) })
}

fn within(set: &IdSet, ids: Range<u128>) -> impl Iterator<Item = Range<u128>> {
    set.overlapping(ids.clone()).map(move |part| overlap(part, &ids))
}

fn sent(ours: &LiveReplica, id: ItemId, item: Option<SentItem>) -> SentObject {
    let revision = ours.revision(id);
    // The history of a deleted object has its text.
    SentObject { id, revision: if item.is_some() { revision } else { revision.tombstone(&revision) }, item }
}

/// Adds what the host needs to see for its repairs: the targets of arrows, and all the pages if there is any.
fn with_context(ours: &LiveReplica, mut ids: FxHashSet<ItemId>, side: Side) -> FxHashSet<ItemId> {
    if side == Side::Guest {
        let items = Vec::from_iter(ids.iter().filter_map(|id| ours.objects.get(id)));
        let anchors = items.iter().filter_map(|item| item.object()).flat_map(|arrow| arrow.anchors());
        ids.extend(anchors.map(|anchor| anchor.target).filter(|id| ours.objects.contains_key(id)));
        if items.iter().any(|item| item.page().is_some()) {
            ids.extend(ours.objects.values().filter_map(Item::page).map(|page| page.z_key.id));
        }
    }
    ids
}

/// The host also needs to see where the guest has the strokes that these arrows point at.
fn strokes_pointed_at(ours: &LiveReplica, ids: &FxHashSet<ItemId>, side: Side) -> IdSet {
    let arrows = ids.iter().filter(|_| side == Side::Guest).filter_map(|id| ours.objects.get(id)?.object());
    let targets = arrows.flat_map(|arrow| arrow.anchors()).map(|anchor| anchor.target.range());
    targets.filter(|ids| ours.strokes.contains_key(&ids.start)).collect()
}

fn select_ink(
    ours: &LiveReplica,
    chunks: impl IntoIterator<Item = ChunkId>,
    is_wanted: impl Fn(u128) -> bool,
    named: &mut Vec<Range<u128>>,
) -> Result<Vec<InkPart>> {
    let mut parts = Vec::new();
    for (chunk, _) in chunks.into_iter().filter(|&id| ours.is_public_ink(id)).map(|id| &ours.chunks[&id]) {
        let (indices, ids): (Vec<_>, Vec<_>) = ours.strokes_in(chunk, &is_wanted)?.into_iter().unzip();
        named.extend(ItemId::runs(&ids));
        parts.extend((!indices.is_empty()).then(|| (chunk.clone(), indices)));
    }
    Ok(parts)
}

/// Reads the public ones among these strokes, and adds their ids to `named`.
fn read_ink(ours: &LiveReplica, strokes: &IdSet, named: &mut Vec<Range<u128>>) -> Result<Vec<SentInk>> {
    let chunks = FxHashSet::from_iter(strokes.iter().flat_map(|ids| ours.find(ids.clone())).map(|it| it.1));
    let parts = select_ink(ours, chunks, |number| strokes.contains(&number), named)?;
    parts.iter().map(|(chunk, indices)| SentInk::read(&ours.stager, chunk, indices)).collect()
}

/// Returns what is on the board now of some chunks that were offered: their states, and the strokes to read.
pub fn of_chunks(ours: &LiveReplica, chunks: Vec<ChunkId>) -> Result<(Delta, Vec<InkPart>)> {
    let mut named = Vec::new();
    let parts = select_ink(ours, FxHashSet::from_iter(chunks), |_| true, &mut named)?;
    Ok((Delta { ledger: ours.ledger.part(named), ..Delta::default() }, parts))
}

/// An offer that still lacks its pages and pictures, whose files must first be cut down to what they show.
pub struct Draft {
    pub offer: Offer,
    /// These have no item yet.
    waiting: Vec<SentObject>,
    /// For each file that those show, these are all the public items that show it.
    pub users: FxHashMap<i64, Vec<Item>>,
    paper: Vec<Item>,
}

impl Draft {
    pub fn of(ours: &LiveReplica, theirs: Digest, side: Side) -> Result<Self> {
        let has_parted =
            ours.ledger.lacks_origin_of(&theirs.ledger) && theirs.ledger.lacks_origin_of(&ours.ledger);
        ensure!(!has_parted, "the two copies parted under an older quadrille; merge their files first");
        let (mut offer, known) = (Offer::default(), FxHashMap::from_iter(theirs.objects));
        offer.first.settings = Some(settings(ours));
        offer.shortfall = ours.settings.is_incomplete.then(|| "the host's own copy is incomplete".into());

        let held = IdSet::from_iter(theirs.strokes.into_iter().filter(|ids| !ids.is_empty()));
        let [ahead, behind] = [(&ours.ledger, &theirs.ledger), (&theirs.ledger, &ours.ledger)]
            .map(|(one, other)| IdSet::from_iter(one.ahead_of(other).map(|(ids, _)| ids)));
        // Each chunk has whether they lack any of it, and whether they know any of it.
        let mut chunks = FxHashMap::<ChunkId, (bool, bool)>::default();
        for (ids, &chunk) in ours.strokes.iter() {
            if ours.is_public_ink(chunk) {
                let (is_lacking, is_known) = chunks.entry(chunk).or_default();
                *is_lacking |=
                    ahead.overlaps(ids) || held.gaps(ids).any(|gap| behind.gaps(&gap).next().is_some());
                *is_known |= held.overlaps(ids) || behind.overlaps(ids);
            } else if side == Side::Host {
                offer.last.withheld_strokes.extend(within(&held, ids.clone()));
            }
        }
        offer.chunks.extend(chunks.into_iter().filter(|(_, (is_lacking, _))| *is_lacking).map(
            |(id, (_, is_known))| {
                let (chunk, count) = &ours.chunks[&id];
                (chunk.info, !is_known && *count == chunk.info.count)
            },
        ));
        let erased =
            ours.ledger.ahead_of(&theirs.ledger).filter(|(_, state)| state.is_erased()).map(|(ids, _)| ids);
        offer.last.ledger = ours.ledger.part(erased.chain(offer.last.withheld_strokes.clone()));

        let is_new = |id: &ItemId| {
            known
                .get(id)
                .is_none_or(|theirs| ours.revisions.get(id).is_some_and(|own| own.is_ahead_of(theirs)))
        };
        let mut ids =
            FxHashSet::from_iter(ours.objects.keys().chain(ours.revisions.keys()).copied().filter(is_new));
        ids.remove(&SETTINGS);
        let (ids, mut named) = (with_context(ours, ids, side), Vec::new());
        offer.first.ink = read_ink(ours, &strokes_pointed_at(ours, &ids, side), &mut named)?;
        offer.first.ledger = ours.ledger.part(named);
        let mut draft = Self { offer, waiting: Vec::new(), users: FxHashMap::default(), paper: Vec::new() };
        for id in ids {
            match ours.objects.get(&id) {
                Some(item) if !ours.is_public(item) => {}
                Some(item) if item.page().is_some() || item.attachment().is_some() => {
                    draft.waiting.push(SentObject { id, item: None, revision: ours.revision(id) });
                    match item.attachment() {
                        Some(file) => drop(draft.users.entry(file.id).or_default()),
                        None => draft.paper.push(item.clone()),
                    }
                }
                item => {
                    draft.offer.first.objects.push(sent(ours, id, item.map(|item| SentItem::of(item, false))))
                }
            }
        }
        for (&id, item) in &ours.objects {
            if ours.is_public(item) {
                if let Some(users) = item.attachment().and_then(|file| draft.users.get_mut(&file.id)) {
                    users.push(item.clone());
                }
            } else if side == Side::Host && known.contains_key(&id) {
                draft.offer.last.withheld_objects.push((id, ours.revision(id).version()));
            }
        }
        Ok(draft)
    }

    /// `trimmed` has the [`Self::users`] with the files that a peer may have. Any that it lacks are left out.
    pub fn finish(mut self, trimmed: &[Item]) -> Offer {
        let items = FxHashMap::from_iter(
            trimmed.iter().chain(&self.paper).filter_map(|item| Some((item.z_key()?.id, item))),
        );
        let mut groups = std::collections::BTreeMap::<_, Delta>::new();
        for mut object in self.waiting {
            let Some(item) = items.get(&object.id).map(|item| SentItem::of(item, true)) else { continue };
            let group = groups.entry(item.file().filter(|_| !item.is_page)).or_default();
            object.item = Some(item);
            group.objects.push(object);
        }
        self.offer.with_files = groups.into_values().collect();
        self.offer
    }
}
