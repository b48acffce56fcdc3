//! The ink of a live merge.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Arrival, Plan};
use crate::document::{Chunk, ChunkId, IdSet, Item, ItemId, Strokes};
use crate::sync::ink::{as_box, items_of};

/// Some strokes of a chunk, each with its index.
pub(super) type Part = (Arc<Chunk>, Vec<(u32, ItemId)>);

type Loaded = FxHashMap<ChunkId, Arc<Strokes>>;

/// Makes a chunk of some strokes of another, on a layer.
pub(super) fn chunk_of((chunk, strokes): Part, layer: u64) -> Result<Item> {
    if strokes.len() == chunk.info.count as usize && layer == chunk.info.tags.layer {
        return Ok(Item::of_chunk(chunk));
    }
    let (all, tags) = (chunk.strokes()?, crate::document::Tags { layer, ..chunk.info.tags });
    Ok(Item::of_chunk(Chunk::new(strokes.iter().map(|&(index, _)| all.get(index)).collect(), tags).into()))
}

impl Plan<'_> {
    /// Returns each stroke that has arrived and is the latest version, unless we have that already.
    pub(super) fn taken_ink(&self) -> Vec<Part> {
        let (mut taken, mut cuts, mut parts) = (IdSet::new(), FxHashMap::default(), Vec::new());
        for arrival in &self.accepted {
            for (chunk, ids) in &arrival.ink {
                let mut is_taken = |id: ItemId| {
                    let (number, state) = (id.range().start, arrival.ledger.state(id));
                    state == self.ledger.state(id)
                        && self.ledger.is_present(id, state, &mut cuts)
                        && (self.dropped.contains(&number) || !self.ours.strokes.contains_key(&number))
                        && !taken.contains(&number)
                };
                let strokes = Vec::from_iter((0..).zip(ids.iter().copied()).filter(|(_, id)| is_taken(*id)));
                taken.extend(numbers_of(&strokes));
                parts.extend((!strokes.is_empty()).then(|| (chunk.clone(), strokes)));
            }
        }
        parts
    }

    /// Returns our strokes that go, and the contents of the chunks that only partly go.
    pub(super) fn dropped_ink(&self) -> Result<(Vec<Item>, Loaded)> {
        let found = self.dropped.iter().flat_map(|ids| self.ours.find(ids.clone()));
        let (mut removed, mut loaded) = (Vec::new(), FxHashMap::default());
        for id in FxHashSet::from_iter(found.map(|(_, chunk)| chunk)) {
            let chunk = &self.ours.chunks[&id].0;
            let strokes = self.ours.strokes_in(chunk, |number| self.dropped.contains(&number))?;
            if strokes.len() != chunk.info.count as usize {
                loaded.insert(id, chunk.strokes()?);
            }
            removed.extend(items_of(chunk, strokes.into_iter().map(|(index, _)| index)));
        }
        Ok((removed, loaded))
    }

    /// Returns a box for each stroke that an arrow points at and that `arrival` has in another version: as we have
    /// it, as they have it, and as it will be.
    pub(super) fn moved_targets(&self, arrival: &Arrival) -> Result<[Vec<Item>; 3]> {
        let (mut boxes, targets) = (<[Vec<Item>; 3]>::default(), std::cell::OnceCell::new());
        let all_targets = || {
            let items = self.items().map(|(_, item)| item).chain(&arrival.items);
            let anchors = items.filter_map(Item::object).flat_map(|arrow| arrow.anchors());
            FxHashSet::from_iter(anchors.map(|anchor| anchor.target))
        };
        for (chunk, ids) in &arrival.ink {
            for (index, &id) in (0..).zip(ids) {
                let (own, other) = (self.ledger.state(id), arrival.ledger.state(id));
                if own != other
                    && !own.max(other).is_erased()
                    && targets.get_or_init(all_targets).contains(&id)
                    && let Some(ours) = self.box_of(id)?
                {
                    let sides = [ours, as_box(chunk, index)?];
                    for (boxes, side) in boxes.iter_mut().zip([0, 1, usize::from(other > own)]) {
                        boxes.push(sides[side].clone());
                    }
                }
            }
        }
        Ok(boxes)
    }

    fn box_of(&self, id: ItemId) -> Result<Option<Item>> {
        let number = id.range().start;
        let current =
            self.accepted.iter().filter(|arrival| arrival.ledger.state(id) == self.ledger.state(id));
        for (chunk, ids) in current.flat_map(|arrival| &arrival.ink) {
            if let Some(index) = ids.iter().position(|other| *other == id) {
                return as_box(chunk, index as u32).map(Some);
            }
        }
        let Some((chunk, _)) = self.ours.strokes.get(&number).map(|id| &self.ours.chunks[id]) else {
            return Ok(None);
        };
        let found = self.ours.strokes_in(chunk, |other| other == number)?;
        found.first().map(|&(index, _)| as_box(chunk, index)).transpose()
    }
}

pub(super) fn numbers_of(strokes: &[(u32, ItemId)]) -> Vec<std::ops::Range<u128>> {
    ItemId::runs(&Vec::from_iter(strokes.iter().map(|(_, id)| *id))).collect()
}
