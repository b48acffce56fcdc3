//! Checking what a peer has sent.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::document::{Attachment, BoardSettings, Chunk, ChunkId, IdSet, Item, ItemId};
use crate::store::Stager;
use crate::store::history::{Ledger, Revision, SETTINGS};
use crate::sync::delta::Delta;
use crate::sync::outgoing::Side;

/// No board makes this many edits. A higher counter would leave no room above it.
const HIGHEST_COUNTER: u64 = 1 << 48;
/// More ink than this is written ahead of its commit.
const MOST_UNSTAGED_BYTES: usize = 256 << 10;

/// A delta that has been checked.
#[derive(Default)]
pub struct Arrival {
    pub(super) settings: Option<(BoardSettings, Revision)>,
    pub(super) items: Vec<Item>,
    pub(super) revisions: FxHashMap<ItemId, Revision>,
    pub(super) ink: Vec<(Arc<Chunk>, Vec<ItemId>)>,
    pub(super) ledger: Ledger,
    pub(super) withheld_strokes: IdSet,
    pub(super) withheld_objects: Vec<(ItemId, Revision)>,
    /// The board has no bytes of these.
    pub(super) missing_files: FxHashSet<i64>,
    pub is_incomplete: Option<bool>,
    /// It takes the place of these chunks, which were only shown.
    pub replaces: Vec<ChunkId>,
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
