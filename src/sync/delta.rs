//! The parts of a board that go from one peer to another. Taking them in twice, or in another order, gives the
//! same board.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::document::{ChunkInfo, ItemId, Strokes, Tags};
use crate::store::history::{Ledger, Revision};
use crate::store::transfer::{SentInk, SentItem, SentSettings};

#[derive(Default, Serialize, Deserialize)]
pub struct Delta {
    pub(crate) settings: Option<(SentSettings, Revision)>,
    pub(crate) objects: Vec<SentObject>,
    pub(crate) ink: Vec<SentInk>,
    /// It has the states of the strokes that come with it, and of those that are erased or withheld. Any other
    /// state would make a peer drop a stroke before it had the new version.
    pub(crate) ledger: Ledger,
    /// The host has put these on a private layer. They leave a guest's copy without counting as deleted.
    pub(crate) withheld_strokes: Vec<Range<u128>>,
    pub(crate) withheld_objects: Vec<(ItemId, Revision)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct SentObject {
    pub id: ItemId,
    /// There is none if it has been deleted.
    pub item: Option<SentItem>,
    pub revision: Revision,
}

impl Delta {
    /// Makes the delta of new strokes that are on no page.
    pub fn of_new(strokes: &Strokes) -> Self {
        Self { ink: vec![SentInk::of(strokes, Tags::NONE)], ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.settings.is_none()
            && self.objects.is_empty()
            && self.ink.is_empty()
            && self.ledger == Ledger::default()
            && self.withheld_strokes.is_empty()
            && self.withheld_objects.is_empty()
    }
}

/// What a copy has, without any of its content.
#[derive(Default, Serialize, Deserialize)]
pub struct Digest {
    pub(crate) ledger: Ledger,
    pub(crate) strokes: Vec<Range<u128>>,
    pub(crate) objects: Vec<(ItemId, Revision)>,
}

/// What a copy lacks. The parts are taken in this order, so that an interruption loses nothing.
#[derive(Default, Serialize, Deserialize)]
pub struct Offer {
    pub first: Delta,
    /// Each of these shows one file, or has all the pages.
    pub(crate) with_files: Vec<Delta>,
    /// The ink is fetched a chunk at a time. Each says whether it can be shown in full before then.
    pub(crate) chunks: Vec<(ChunkInfo, bool)>,
    /// This has what was erased, which the ink before it may replace.
    pub(crate) last: Delta,
    /// It says why something had to be left out.
    pub(crate) shortfall: Option<String>,
}
