//! What the editor asks of its host, and what comes back.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::document::{AppliedEdit, Chunk, ChunkId, ChunkSink, Item, Strokes};
use crate::geometry::WorldRect;

/// What the editor's host must do.
pub enum Effect {
    /// Save and repaint.
    Changed(AppliedEdit),
    /// The same, for a new stroke above all else, whose points are at hand.
    Drawn(AppliedEdit),
    Repaint(WorldRect),
    /// Run this off the input thread, and pass what it returns to [`Editor::resume`].
    Work(Box<dyn FnOnce(ChunkSink<'_>) -> Done + Send>),
    /// The user has clicked a link to this address.
    Open(String),
    /// What came of an edit, where that is not plain to see.
    Report(String),
    /// Why something was not done.
    Refused(String),
}

pub enum Done {
    /// `None` for a chunk that cannot be read, and so cannot be edited either.
    Loaded(Vec<(ChunkId, Option<Arc<Strokes>>)>),
    Revised(anyhow::Result<Vec<Item>>),
    /// The work panicked.
    Failed,
}

/// The chunks that a step needs. It has changed nothing, and is tried again once they are loaded.
pub(super) struct Missing(pub Vec<Arc<Chunk>>);

impl Missing {
    /// All the results, or all that they lack. A step that asked for its chunks one by one would
    /// start over for each.
    pub fn gather<T>(outcomes: impl Iterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut results, mut chunks) = (Vec::new(), FxHashMap::default());
        for outcome in outcomes {
            match outcome {
                Ok(result) => results.push(result),
                Err(Self(missing)) => chunks.extend(missing.into_iter().map(|chunk| (chunk.info.id, chunk))),
            }
        }
        if chunks.is_empty() { Ok(results) } else { Err(Self(chunks.into_values().collect())) }
    }
}
