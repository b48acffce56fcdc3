//! One copy of a board as a merge sees it: its items as they are stored, and the history of their edits.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;

use super::BoardFile;
use super::database::{Database, FORMAT};
use super::history::{Ledger, Revision, stroke_ids};
use super::read::ErasedStrokes;
use crate::document::{BoardSettings, Chunk, Item, ItemId};

pub struct Replica {
    pub path: PathBuf,
    pub board_id: i64,
    /// They lie where they were written, and have not followed their pages.
    pub items: Vec<Item>,
    pub settings: BoardSettings,
    pub(crate) ledger: Ledger,
    pub(crate) revisions: FxHashMap<ItemId, Revision>,
    database: Arc<Database>,
}

/// Damage is refused, since a merge would take what is missing for deleted.
pub(super) fn sound_items(file: &BoardFile) -> Result<Vec<Item>> {
    let (items, damage) = file.database.items(ErasedStrokes::Skip)?;
    if let Some(first) = damage.first() {
        bail!("{}: {first}; `quadrille check --repair` saves the rest", file.path().display());
    }
    Ok(items)
}

impl Replica {
    /// A board of format 1 is seen as it will be once it is upgraded. The file is not changed.
    pub fn of(file: &BoardFile) -> Result<Self> {
        let (database, path, items) = (file.database.clone(), file.path(), sound_items(file)?);
        let settings = database.current_settings()?;
        let (ledger, revisions) = if database.format() < FORMAT {
            (super::upgrade::first_ledger(&items, &settings, &|_| ()), FxHashMap::default())
        } else {
            database
                .read(|connection| Ok((Ledger::read(connection)?, Revision::read(connection, "true")?)))?
        };
        Ok(Self { path, board_id: file.id(), items, settings, ledger, revisions, database })
    }

    /// Returns the ids of each chunk's strokes, by their index.
    pub(crate) fn stroke_ids<'a>(
        &self,
        chunks: impl Iterator<Item = &'a Arc<Chunk>>,
    ) -> Result<Vec<Vec<ItemId>>> {
        self.database.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            chunks.map(|chunk| stroke_ids(&snapshot, chunk).context("some ink is damaged")).collect()
        })
    }
}
