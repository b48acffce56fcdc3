//! Merging ink. Chunks are each copy's own business, so strokes are matched by id, and the ledger says
//! which version of each is the latest.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::{Summary, Thing};
use crate::document::{Chunk, Item, ItemId, by_chunk};
use crate::geometry::index_box;
use crate::store::history::Ledger;
use crate::store::{Replica, stroke_checksum};

#[derive(Default)]
pub(super) struct InkChanges {
    pub remove: Vec<Item>,
    pub add: Vec<Item>,
    /// These pages have ink on them afterwards.
    pub pages: FxHashSet<ItemId>,
}

/// A copy's chunks, each with the index and the id of the strokes that are on the board.
struct Ink(Vec<(Arc<Chunk>, Vec<StrokeName>)>);

type StrokeName = (u32, ItemId);

/// A stroke's chunk, by its position in an [`Ink`], and its index in that.
type Address = (u32, u32);

impl Ink {
    fn of(copy: &Replica) -> Result<Self> {
        let chunks = by_chunk(&copy.items);
        let ids = copy.stroke_ids(chunks.iter().map(|(chunk, _)| chunk))?;
        let named = |((chunk, indices), ids): ((_, Vec<u32>), Vec<ItemId>)| {
            (chunk, indices.into_iter().map(|index| (index, ids[index as usize])).collect())
        };
        Ok(Self(chunks.into_iter().zip(ids).map(named).collect()))
    }

    fn strokes(&self) -> impl Iterator<Item = (Address, ItemId)> {
        (0..)
            .zip(&self.0)
            .flat_map(|(chunk, (_, strokes))| strokes.iter().map(move |&(index, id)| ((chunk, index), id)))
    }

    fn chunk(&self, (chunk, _): Address) -> &Arc<Chunk> {
        &self.0[chunk as usize].0
    }

    /// `addresses` are in order. A chunk stands for its strokes where all of them are named.
    fn items(&self, addresses: &[Address]) -> Vec<Item> {
        let mut items = Vec::new();
        for addresses in addresses.chunk_by(|a, b| a.0 == b.0) {
            let chunk = self.chunk(addresses[0]);
            if addresses.len() == chunk.info.count as usize {
                items.push(Item::of_chunk(chunk.clone()));
            } else {
                let bounds = index_box(chunk.info.bounds);
                items.extend(addresses.iter().map(|&(_, index)| Item::Stroke {
                    chunk: chunk.clone(),
                    index,
                    bounds,
                }));
            }
        }
        items
    }

    fn checksum(&self, address: Address) -> Result<u32> {
        let chunk = self.chunk(address);
        Ok(stroke_checksum(chunk.strokes()?.get(address.1), chunk.info.tags))
    }

    fn note_conflict(&self, address: Address, summary: &mut Summary) -> Result<()> {
        let chunk = self.chunk(address);
        let exact = summary.lists_more_conflicts().then(|| chunk.strokes()).transpose()?;
        let bounds = exact.map_or(chunk.info.bounds, |strokes| strokes.get(address.1).head.bounds);
        summary.conflict(
            Thing::Stroke,
            chunk.info.tags.parent.map(|parent| parent.page),
            Some(bounds.center()),
        );
        Ok(())
    }
}

/// `ledger` is that of both copies.
pub(super) fn merge(
    ours: &Replica,
    theirs: &Replica,
    ledger: &Ledger,
    summary: &mut Summary,
) -> Result<InkChanges> {
    let (our_ink, their_ink) = rayon::join(|| Ink::of(ours), || Ink::of(theirs));
    let (our_ink, their_ink) = (our_ink?, their_ink?);
    let mut only_theirs = FxHashMap::from_iter(their_ink.strokes().map(|(address, id)| (id, address)));
    let (mut remove, mut add, mut cuts) = (Vec::new(), Vec::new(), FxHashMap::default());
    let is_conflict = |id| {
        let (our_state, their_state) = (ours.ledger.state(id), theirs.ledger.state(id));
        let is_gone = |state: crate::store::history::InkState| state.is_erased() && !state.is_cut();
        !ours.ledger.has_seen(their_state)
            && !theirs.ledger.has_seen(our_state)
            && !(is_gone(our_state) && is_gone(their_state))
    };
    let (mut changes, mut cut_twice) = (InkChanges::default(), FxHashSet::default());
    for (address, id) in our_ink.strokes() {
        let (state, their_address) = (ledger.state(id), only_theirs.remove(&id));
        if state == Default::default() {
            continue;
        }
        let (is_present, is_newer) =
            (ledger.is_present(id, state, &mut cuts), state != ours.ledger.state(id));
        let mut differs = !state.is_original();
        if let (true, Some(their_address)) =
            (summary.had_parted && state.is_original() && is_present, their_address)
        {
            // Format 1 kept no record of edits, so only the strokes themselves tell whether they are the same.
            let [our_chunk, their_chunk] = [our_ink.chunk(address).info, their_ink.chunk(their_address).info];
            differs = our_chunk.id != their_chunk.id
                && our_ink.checksum(address)? != their_ink.checksum(their_address)?;
        }
        let lost_its_cut = !is_present
            && !state.is_erased()
            && state.whole().is_some_and(|whole| is_conflict(whole) && cut_twice.insert(whole));
        if (differs && state.is_original()) || lost_its_cut || is_conflict(id) {
            our_ink.note_conflict(address, summary)?;
        }
        if !is_present || (is_newer && differs) {
            remove.push(address);
            let newer = their_address.filter(|_| is_present);
            summary.count(Thing::Stroke, true, newer.is_some());
            add.extend(newer);
        }
    }
    for (id, address) in only_theirs {
        let state = ledger.state(id);
        let is_taken = state == theirs.ledger.state(id) && ledger.is_present(id, state, &mut cuts);
        if is_taken {
            summary.count(Thing::Stroke, false, true);
            add.push(address);
        }
        let lost_its_cut = !is_taken
            && !state.is_erased()
            && state.whole().is_some_and(|whole| {
                is_conflict(whole) && ours.ledger.state(whole).is_cut() && cut_twice.insert(whole)
            });
        if lost_its_cut || (is_conflict(id) && cut_twice.insert(id)) {
            their_ink.note_conflict(address, summary)?;
        }
    }
    add.sort_unstable();
    let mut left = Vec::from_iter(our_ink.0.iter().map(|(_, strokes)| strokes.len()));
    remove.iter().for_each(|&(chunk, _)| left[chunk as usize] -= 1);
    let kept = our_ink.0.iter().zip(left).filter(|(_, left)| *left > 0).map(|((chunk, _), _)| chunk);
    let chunks = kept.chain(add.iter().map(|&address| their_ink.chunk(address)));
    changes.pages = chunks.filter_map(|chunk| Some(chunk.info.tags.parent?.page)).collect();
    (changes.remove, changes.add) = (our_ink.items(&remove), their_ink.items(&add));
    Ok(changes)
}
