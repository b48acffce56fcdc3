//! The ledger of ink: for each stroke that was ever changed, which of its versions is the latest. It holds
//! ids and stamps, and no points. Each edit appends an entry, and only merging and sharing read them.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result};
use rangemap::{RangeMap, RangeSet};
use rusqlite::{Connection, Transaction};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{EditKind, IdRuns};
use crate::document::{ItemId, overlap};
use crate::store::codec;
use crate::store::database::sql::{all, run};

/// A Lamport timestamp. The counter is 0 for ink that is as it was drawn, or as format 1 had it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Stamp {
    counter: u64,
    writer: u64,
}

/// Of two states of a stroke, the greater wins. States only rise, so a loser's points are never needed again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct InkState {
    /// A piece that an eraser left has the stamp of that cut, and the item that it was cut from.
    cut: Option<(Stamp, ItemId)>,
    version: Stamp,
    /// Erasing leaves the version as it is, so a move in another copy wins against it.
    erased_by: Option<Stamp>,
}

impl InkState {
    fn stamps(&self) -> impl Iterator<Item = Stamp> + use<> {
        [Some(self.version), self.erased_by, self.cut.map(|cut| cut.0)].into_iter().flatten()
    }

    pub fn is_erased(&self) -> bool {
        self.erased_by.is_some()
    }

    /// Returns whether the stroke is as it was drawn, or as format 1 had it.
    pub fn is_original(&self) -> bool {
        self.version.counter == 0
    }

    /// Returns the item that it was cut from, if it is a piece.
    pub fn whole(&self) -> Option<ItemId> {
        self.cut.map(|(_, whole)| whole)
    }

    pub fn is_cut(&self) -> bool {
        self.erased_by == Some(self.version)
    }
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Edit {
        writer: u64,
        erased: IdRuns,
        changed: IdRuns,
        pieces: Vec<(ItemId, ItemId)>,
        is_undo_or_redo: bool,
    },
    /// All of a ledger, as a merge or an upgrade leaves it.
    Whole(Ledger),
    /// A part of a peer's ledger.
    Received(Ledger),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    #[serde(with = "as_list")]
    states: RangeMap<u128, InkState>,
    /// Each writer has the counter of its latest edit here. One with 0 stands for a board of format 1.
    seen: BTreeMap<u64, u64>,
}

mod as_list {
    use super::*;

    pub fn serialize<S: serde::Serializer>(
        states: &RangeMap<u128, InkState>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        Vec::from_iter(states.iter()).serialize(to)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(
        from: D,
    ) -> Result<RangeMap<u128, InkState>, D::Error> {
        let states = Vec::<(Range<u128>, InkState)>::deserialize(from)?;
        Ok(states.into_iter().filter(|(range, _)| !range.is_empty()).collect())
    }
}

fn number(id: ItemId) -> u128 {
    id.range().start
}

fn ranges(runs: &IdRuns) -> impl Iterator<Item = Range<u128>> {
    runs.ranges().map(|run| number(*run.start())..run.end().range().end)
}

pub(super) fn append(
    transaction: &Transaction<'_>,
    writer: u64,
    mut erased: Vec<ItemId>,
    mut changed: Vec<ItemId>,
    kind: &EditKind,
) -> Result<()> {
    if erased.is_empty() && changed.is_empty() {
        return Ok(());
    }
    erased.sort_unstable();
    changed.sort_unstable();
    erased.retain(|id| changed.binary_search(id).is_err());
    let (pieces, is_undo_or_redo) = match kind {
        EditKind::New { pieces } => (pieces.clone(), false),
        EditKind::UndoOrRedo => (Vec::new(), true),
    };
    let entry = Entry::Edit {
        writer,
        erased: IdRuns::of(&erased),
        changed: IdRuns::of(&changed),
        pieces,
        is_undo_or_redo,
    };
    // The row's number is its counter, which SQLite makes one more than the highest.
    run(transaction, "INSERT INTO ledger (data) VALUES (?)", [codec::seal(&entry)])
}

impl Ledger {
    /// The ledger of a board of format 1. Copies with the same `fingerprint` have not parted.
    pub(in crate::store) fn starting_with(mut ids: Vec<ItemId>, fingerprint: u64) -> Self {
        ids.sort_unstable();
        let writer = fingerprint >> 1;
        let state = InkState { version: Stamp { counter: 0, writer }, ..InkState::default() };
        Self {
            states: ranges(&IdRuns::of(&ids)).map(|range| (range, state)).collect(),
            seen: [(writer, 0)].into(),
        }
    }

    pub(in crate::store) fn read(connection: &Connection) -> Result<Self> {
        let mut ledger = Self::default();
        ledger.read_after(connection, -1).map(|_| ledger)
    }

    /// Takes in the entries after the one with this counter, and returns the counter of the last.
    pub(in crate::store) fn read_after(&mut self, connection: &Connection, mut last: i64) -> Result<i64> {
        let query = format!("SELECT counter, data FROM ledger WHERE counter > {last} ORDER BY counter");
        all::<(), ()>(connection, &query, |row| {
            last = row.get(0)?;
            match codec::unseal(row.get_ref(1)?.as_blob()?)? {
                Entry::Whole(whole) => *self = whole,
                Entry::Received(part) => self.merge(&part),
                Entry::Edit { writer, erased, changed, pieces, is_undo_or_redo } => {
                    let stamp = Stamp { counter: last.try_into()?, writer };
                    self.replay(stamp, &erased, &changed, pieces, is_undo_or_redo)
                }
            }
            Ok(())
        })
        .context("the record of its edits is damaged")?;
        Ok(last)
    }

    /// Adds this part of a peer's ledger to the board's, so that later edits rank above it.
    pub(in crate::store) fn append(&self, transaction: &Transaction<'_>) -> Result<()> {
        let query = "INSERT INTO ledger SELECT max(?, coalesce(max(counter), 0) + 1), ? FROM ledger";
        run(transaction, query, (self.highest_counter() as i64, codec::seal(&Entry::Received(self.clone()))))
    }

    pub fn highest_counter(&self) -> u64 {
        let stamps = self.states.iter().flat_map(|(_, state)| state.stamps());
        stamps.map(|stamp| stamp.counter).chain(self.seen.values().copied()).max().unwrap_or(0)
    }

    pub fn states(&self) -> impl Iterator<Item = (&Range<u128>, &InkState)> {
        self.states.iter()
    }

    /// Returns the states of these ids, with the cuts that led to them.
    pub fn part(&self, ids: impl IntoIterator<Item = Range<u128>>) -> Self {
        let mut part = Self::default();
        for (range, state) in ids.into_iter().flat_map(|ids| self.within(ids)) {
            part.states.insert(range, state);
            let mut next = state.whole();
            while let Some(whole) = next.filter(|&whole| !part.states.contains_key(&number(whole))) {
                part.set(whole, self.state(whole));
                next = self.state(whole).whole();
            }
        }
        let writers = part.states.iter().flat_map(|(_, state)| state.stamps()).map(|stamp| stamp.writer);
        part.seen = writers.filter_map(|writer| Some((writer, *self.seen.get(&writer)?))).collect();
        part
    }

    /// Returns the ids whose states are greater here than in `other`, with those states.
    pub fn ahead_of<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Range<u128>, InkState)> {
        self.states.iter().flat_map(|(range, &state)| {
            let behind = other.with_gaps(range.clone()).filter(move |(_, theirs)| *theirs < state);
            behind.map(move |(part, _)| (part, state))
        })
    }

    /// Returns the pieces whose cut has lost.
    pub fn fallen_pieces(&self) -> impl Iterator<Item = Range<u128>> {
        let mut known = FxHashMap::default();
        let has_fallen = move |&(range, state): &(&Range<u128>, &InkState)| {
            !state.is_erased() && !self.is_present(ItemId::from_number(range.start), *state, &mut known)
        };
        self.states.iter().filter(has_fallen).map(|(range, _)| range.clone())
    }

    /// Returns the states that are recorded for these ids.
    pub fn within(&self, ids: Range<u128>) -> impl Iterator<Item = (Range<u128>, InkState)> {
        let parts = self.states.overlapping(ids.clone());
        parts.map(move |(part, &state)| (overlap(part, &ids), state))
    }

    fn with_gaps(&self, ids: Range<u128>) -> impl Iterator<Item = (Range<u128>, InkState)> {
        let gaps = Vec::from_iter(self.states.gaps(&ids));
        self.within(ids).chain(gaps.into_iter().map(|gap| (gap, InkState::default())))
    }

    pub(in crate::store) fn write(&self, transaction: &Transaction<'_>) -> Result<()> {
        let (entry, counter) = (Entry::Whole(self.clone()), self.highest_counter());
        run(transaction, "DELETE FROM ledger", [])?;
        run(transaction, "INSERT INTO ledger VALUES (?, ?)", (counter as i64, codec::seal(&entry)))
    }

    /// Gives these strokes a new version, as an edit by `writer`.
    pub fn change(&mut self, ids: Vec<Range<u128>>, writer: u64) {
        let version = Stamp { counter: self.highest_counter() + 1, writer };
        self.seen.insert(writer, version.counter);
        ids.into_iter().for_each(|range| self.update(range, |old| InkState { version, ..old }));
    }

    fn replay(
        &mut self,
        stamp: Stamp,
        erased: &IdRuns,
        changed: &IdRuns,
        mut pieces: Vec<(ItemId, ItemId)>,
        is_undo_or_redo: bool,
    ) {
        self.seen.insert(stamp.writer, stamp.counter);
        if is_undo_or_redo {
            pieces = self.pieces_cut_again(&ranges(erased).collect(), changed);
        }
        for range in ranges(erased) {
            self.update(range, |old| {
                // Erasing original ink wins against it in every copy, whichever board of format 1 that came from.
                let version =
                    if old.is_original() { Stamp { counter: 0, writer: u64::MAX } } else { old.version };
                InkState { version, erased_by: Some(stamp), ..old }
            });
        }
        for range in ranges(changed) {
            self.update(range, |old| InkState { version: stamp, erased_by: None, ..old });
        }
        for (piece, whole) in pieces {
            self.set(piece, InkState { cut: Some((stamp, whole)), version: stamp, erased_by: None });
            self.set(whole, InkState { version: stamp, erased_by: Some(stamp), ..self.state(whole) });
        }
    }

    /// Returns the pieces that a redo brings back, each with the item that it takes away for them.
    fn pieces_cut_again(&self, erased: &RangeSet<u128>, restored: &IdRuns) -> Vec<(ItemId, ItemId)> {
        let mut pieces = Vec::new();
        for range in ranges(restored) {
            for (part, _) in self.within(range).filter(|(_, state)| state.cut.is_some()) {
                for piece in part.take(crate::document::MAX_POINTS) {
                    let piece = ItemId::from_number(piece);
                    let whole = self
                        .cuts_of(piece)
                        .map(|(_, whole)| whole)
                        .find(|&whole| erased.contains(&number(whole)));
                    pieces.extend(whole.map(|whole| (piece, whole)));
                }
            }
        }
        pieces
    }

    /// Returns the cuts that led to a piece, the latest first. The limit only guards against a damaged file.
    fn cuts_of(&self, piece: ItemId) -> impl Iterator<Item = (Stamp, ItemId)> {
        std::iter::successors(self.state(piece).cut, |&(_, whole)| self.state(whole).cut)
            .take(self.states.len())
    }

    fn update(&mut self, range: Range<u128>, change: impl Fn(InkState) -> InkState) {
        let parts = Vec::from_iter(self.with_gaps(range));
        self.states.extend(parts.into_iter().map(|(part, old)| (part, change(old))));
    }

    fn set(&mut self, id: ItemId, state: InkState) {
        self.states.insert(id.range(), state);
    }

    pub fn state(&self, id: ItemId) -> InkState {
        self.states.get(&number(id)).copied().unwrap_or_default()
    }

    /// Does the same as [`Self::state`], quickly for ids that come in order. `last` holds the ids around the
    /// one before, with their state.
    pub fn state_near(&self, id: ItemId, last: &mut (Range<u128>, InkState)) -> InkState {
        let number = number(id);
        if !last.0.contains(&number) {
            *last = match self.states.overlapping(number..u128::MAX).next() {
                Some((range, &state)) if range.contains(&number) => (range.clone(), state),
                next => (number..next.map_or(u128::MAX, |(range, _)| range.start), InkState::default()),
            };
        }
        last.1
    }

    pub fn merge(&mut self, other: &Self) {
        for (range, &theirs) in other.states.iter() {
            self.update(range.clone(), |ours| ours.max(theirs));
        }
        for (&writer, &counter) in &other.seen {
            self.seen.entry(writer).and_modify(|seen| *seen = counter.max(*seen)).or_insert(counter);
        }
    }

    /// Takes back the cut of a shape that is whole after all. Every copy that finds this writes the same.
    pub fn uncut(&mut self, shape: ItemId) {
        let Stamp { counter, writer } = self.state(shape).version;
        self.set(
            shape,
            InkState { version: Stamp { counter, writer: writer.saturating_add(1) }, ..InkState::default() },
        );
    }

    /// Returns whether the stroke is on the board. A piece is there only while the cut that made it is the
    /// latest thing that was done to its whole. `known` spares following long chains of cuts again.
    pub fn is_present(
        &self,
        id: ItemId,
        state: InkState,
        known: &mut FxHashMap<(u64, u64, ItemId), bool>,
    ) -> bool {
        if state.is_erased() || state.cut.is_none() {
            return !state.is_erased();
        }
        let (mut chain, mut stands) = (Vec::new(), true);
        for (stamp, whole) in self.cuts_of(id) {
            let key = (stamp.counter, stamp.writer, whole);
            if let Some(&earlier) = known.get(&key) {
                stands = earlier;
                break;
            }
            chain.push(key);
            if self.state(whole).version != stamp {
                stands = false;
                break;
            }
        }
        known.extend(chain.into_iter().map(|key| (key, stands)));
        stands
    }

    /// Returns whether this copy knew of the edit that led to `state`.
    pub fn has_seen(&self, state: InkState) -> bool {
        let Stamp { counter, writer } = state.erased_by.unwrap_or(state.version);
        counter == 0 || self.seen.get(&writer).is_some_and(|&seen| counter <= seen)
    }

    /// Returns whether `other` comes from a board of format 1 that differed from all of those that this does.
    pub fn lacks_origin_of(&self, other: &Self) -> bool {
        other.seen.iter().any(|(writer, &counter)| counter == 0 && !self.seen.contains_key(writer))
    }
}
