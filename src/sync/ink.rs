//! Merging ink. Chunks are each copy's own business, so strokes are matched by id, and the ledger says
//! which version of each is the latest.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::summary::{Summary, Thing};
use crate::document::{Chunk, Item, ItemId, Object, Shape, by_chunk};
use crate::geometry::{Placement, index_box};
use crate::store::history::{InkState, Ledger};
use crate::store::{Replica, stroke_checksum};

pub(super) struct InkChanges {
    pub remove: Vec<Item>,
    pub add: Vec<Item>,
    /// These pages have ink on them afterwards.
    pub pages: FxHashSet<ItemId>,
    /// A box stands for each stroke that an arrow points at and that a copy has changed: as it lies in our copy,
    /// in theirs, and afterwards.
    pub arrow_targets: [Vec<Item>; 3],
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

    fn strokes(&self, is_wanted: impl Fn(u32) -> bool) -> Vec<(ItemId, Address)> {
        let chunks = (0..).zip(&self.0).filter(|(chunk, _)| is_wanted(*chunk));
        chunks
            .flat_map(|(chunk, (_, strokes))| strokes.iter().map(move |&(index, id)| (id, (chunk, index))))
            .collect()
    }

    fn chunk(&self, (chunk, _): Address) -> &Arc<Chunk> {
        &self.0[chunk as usize].0
    }

    /// `addresses` are in order.
    fn items(&self, addresses: &[Address]) -> Vec<Item> {
        let runs = addresses.chunk_by(|a, b| a.0 == b.0);
        runs.flat_map(|run| items_of(self.chunk(run[0]), run.iter().map(|(_, index)| *index))).collect()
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

/// Returns these strokes of a chunk, or the chunk itself if they are all of it.
pub(super) fn items_of(chunk: &Arc<Chunk>, indices: impl ExactSizeIterator<Item = u32>) -> Vec<Item> {
    if indices.len() == chunk.info.count as usize {
        return vec![Item::of_chunk(chunk.clone())];
    }
    let bounds = index_box(chunk.info.bounds);
    indices.map(|index| Item::Stroke { chunk: chunk.clone(), index, bounds }).collect()
}

/// Returns a rectangle that stands for a stroke as an arrow's target.
pub(super) fn as_box(chunk: &Arc<Chunk>, index: u32) -> Result<Item> {
    let strokes = chunk.strokes()?;
    let head = strokes.get(index).head;
    let object =
        Object::new(head.z_key, Shape::Rectangle.into(), Placement::upright(head.bounds), head.style);
    Ok(Item::Object(Object { tags: chunk.info.tags, ..object }.checked()?))
}

/// Returns each stroke with its address in our copy and in theirs.
fn matched<'a>(ours: &'a Ink, theirs: &'a Ink) -> impl Iterator<Item = (ItemId, [Option<Address>; 2])> {
    // Most chunks are the same in both, and their strokes need no looking up.
    let their_chunks = FxHashMap::from_iter(
        theirs.0.iter().zip(0..).map(|((chunk, _), position)| (chunk.info.id, position)),
    );
    let twin = |(chunk, strokes): &(Arc<Chunk>, _)| {
        their_chunks.get(&chunk.info.id).copied().filter(|&twin: &u32| theirs.0[twin as usize].1 == *strokes)
    };
    let twins = Vec::from_iter(ours.0.iter().map(twin));
    let shared = FxHashSet::from_iter(twins.iter().flatten().copied());
    let mut others = [
        ours.strokes(|chunk| twins[chunk as usize].is_none()),
        theirs.strokes(|chunk| !shared.contains(&chunk)),
    ];
    let [our_others, their_others] = &mut others;
    rayon::join(|| our_others.sort_unstable(), || their_others.sort_unstable());
    let [mut our_others, mut their_others] = others.map(|strokes| strokes.into_iter().peekable());
    let others = std::iter::from_fn(move || {
        let id = our_others.peek().into_iter().chain(their_others.peek()).map(|next| next.0).min()?;
        Some((
            id,
            [&mut our_others, &mut their_others].map(|side| Some(side.next_if(|next| next.0 == id)?.1)),
        ))
    });
    let in_twins = (0..).zip(&ours.0).zip(twins).filter_map(|(own, twin)| Some((own, twin?))).flat_map(
        |((own, (_, strokes)), twin)| {
            strokes.iter().map(move |&(index, id)| (id, [Some((own, index)), Some((twin, index))]))
        },
    );
    in_twins.chain(others)
}

/// Returns whether each copy changed an item without knowing of the other's change, unless both erased it.
fn is_conflict(ours: &Ledger, theirs: &Ledger, id: ItemId) -> bool {
    let states = [ours.state(id), theirs.state(id)];
    !theirs.has_seen(states[0])
        && !ours.has_seen(states[1])
        && !states.iter().all(|state| state.is_erased() && !state.is_cut())
}

/// `ledger` is that of both copies.
pub(super) fn merge(
    ours: &Replica,
    theirs: &Replica,
    ledger: &Ledger,
    pointed_at: &FxHashSet<ItemId>,
    summary: &mut Summary,
) -> Result<InkChanges> {
    let mut arrow_targets: [Vec<Item>; 3] = Default::default();
    let (our_ink, their_ink) = rayon::join(|| Ink::of(ours), || Ink::of(theirs));
    let (our_ink, their_ink) = (our_ink?, their_ink?);
    let (mut remove, mut add, mut pages) = (Vec::new(), Vec::new(), FxHashSet::default());
    let (mut cuts, mut conflicts, mut is_kept) =
        (FxHashMap::default(), FxHashSet::default(), vec![false; our_ink.0.len()]);
    let mut last_state = (0..0, InkState::default());
    for (id, [our_address, their_address]) in matched(&our_ink, &their_ink) {
        let state = ledger.state_near(id, &mut last_state);
        let is_present = ledger.is_present(id, state, &mut cuts);
        let mut differs = !state.is_original();
        if let (true, Some(own), Some(other)) =
            (summary.had_parted && is_present && !differs, our_address, their_address)
        {
            // Format 1 kept no record of edits, so only the strokes themselves tell whether they are the same.
            differs = our_ink.chunk(own).info.id != their_ink.chunk(other).info.id
                && our_ink.checksum(own)? != their_ink.checksum(other)?;
        }
        let kept = our_address.filter(|_| is_present && !(differs && state != ours.ledger.state(id)));
        let taken =
            their_address.filter(|_| is_present && kept.is_none() && state == theirs.ledger.state(id));
        match kept {
            Some((chunk, _)) => is_kept[chunk as usize] = true,
            None if our_address.or(taken).is_some() => {
                summary.count(Thing::Stroke, our_address.is_some(), taken.is_some())
            }
            None => {}
        }
        remove.extend(our_address.filter(|_| kept.is_none()));
        add.extend(taken);
        if let (Some(own), Some(other)) = (our_address, their_address)
            && is_present
            && differs
            && pointed_at.contains(&id)
        {
            let sides = [as_box(our_ink.chunk(own), own.1)?, as_box(their_ink.chunk(other), other.1)?];
            for (boxes, side) in arrow_targets.iter_mut().zip([0, 1, usize::from(kept.is_none())]) {
                boxes.push(sides[side].clone());
            }
        }

        // A piece whose cut has lost stands for the stroke that it was cut from.
        let subject = state.whole().filter(|_| !is_present && !state.is_erased()).unwrap_or(id);
        let has_conflict =
            if state.is_original() { differs } else { is_conflict(&ours.ledger, &theirs.ledger, subject) };
        if has_conflict && conflicts.insert(subject) {
            match (our_address, their_address) {
                (Some(address), _) => our_ink.note_conflict(address, summary)?,
                (None, address) => {
                    address.map_or(Ok(()), |address| their_ink.note_conflict(address, summary))?
                }
            }
        }
    }
    remove.sort_unstable();
    add.sort_unstable();
    let kept = our_ink.0.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|((chunk, _), _)| chunk);
    let chunks = kept.chain(add.iter().map(|&address| their_ink.chunk(address)));
    pages.extend(chunks.filter_map(|chunk| Some(chunk.info.tags.parent?.page)));
    Ok(InkChanges { remove: our_ink.items(&remove), add: their_ink.items(&add), pages, arrow_targets })
}
