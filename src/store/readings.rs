//! The table of recognised text. It is a cache, so a board need not have it, and a damaged row counts as missing.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rayon::prelude::*;
use rusqlite::Transaction;
use rustc_hash::FxHashMap;

use super::database::Database;
use super::database::sql::{all, run};
use super::read::ErasedStrokes;
use super::{BoardFile, Change, codec};
use crate::document::recognised::{Line, Reading, Source, Survey, Update};
use crate::document::{Item, PageText, PdfPage, settle};

pub type ReadingsById = FxHashMap<i64, Arc<Reading>>;

/// A board's readings, which are loaded when they are first needed. The input thread never asks for them.
pub struct Readings {
    database: Arc<Database>,
    loaded: Mutex<Option<ReadingsById>>,
}

impl Readings {
    fn loaded(&self) -> MappedMutexGuard<'_, ReadingsById> {
        let load = || rows(&self.database).into_iter().filter_map(|(id, row)| Some((id, row?))).collect();
        MutexGuard::map(self.loaded.lock(), |loaded| loaded.get_or_insert_with(load))
    }

    pub(crate) fn all(&self) -> ReadingsById {
        self.loaded().clone()
    }

    pub(crate) fn survey(&self, items: &[Item]) -> Survey {
        Survey::of(items, &self.loaded())
    }

    /// It changes only what is in memory.
    pub(crate) fn apply(&self, update: &Update) {
        let mut loaded = self.loaded();
        update.removed.iter().for_each(|id| drop(loaded.remove(id)));
        loaded.extend(update.added.iter().map(|reading| (reading.id, reading.clone())));
    }

    /// Adds a page's recognised words to its own.
    pub(crate) fn complete(&self, page: &PdfPage, text: &mut PageText) {
        if let Some(reading) = self.loaded().get(&Source::of_page(page).reading_id()) {
            reading.add_to(text);
        }
    }

    /// The release that wrote an older format would leave them behind when their ink is erased.
    pub(crate) fn can_be_saved(&self) -> bool {
        self.database.format() == super::database::FORMAT
    }
}

fn rows(database: &Database) -> Vec<(i64, Option<Arc<Reading>>)> {
    let query = "SELECT id, data FROM readings";
    let sealed: Result<Vec<(i64, Vec<u8>)>> =
        database.read(|connection| Ok(all(connection, query, |row| Ok(row.try_into()?)).unwrap_or_default()));
    let open = |(id, sealed): (i64, Vec<u8>)| {
        let is_sound = |reading: &Reading| {
            let has_place = |ink: &crate::document::recognised::InkSource| {
                ink.place.bounds.size().is_finite() && ink.parent.is_none_or(|parent| parent.is_valid())
            };
            reading.id == id
                && reading.lines.iter().all(Line::is_valid)
                && reading.ink().is_none_or(has_place)
        };
        (id, codec::unseal(&sealed).ok().filter(is_sound).map(Arc::new))
    };
    sealed.unwrap_or_default().into_par_iter().map(open).collect()
}

pub(super) fn write(transaction: &Transaction<'_>, update: &Update) -> Result<()> {
    transaction
        .execute_batch("CREATE TABLE IF NOT EXISTS readings (id INTEGER PRIMARY KEY, data BLOB NOT NULL)")?;
    update.removed.iter().try_for_each(|id| run(transaction, "DELETE FROM readings WHERE id = ?", [id]))?;
    let insert = "REPLACE INTO readings VALUES (?, ?)";
    update.added.iter().try_for_each(|reading| run(transaction, insert, (reading.id, codec::seal(reading))))
}

/// Deletes the readings of what is no longer on the board.
pub(super) fn sweep(database: &Arc<Database>) -> Result<()> {
    let (damaged, sound): (Vec<_>, Vec<_>) = rows(database).into_iter().partition(|(_, row)| row.is_none());
    if damaged.is_empty() && sound.is_empty() {
        return Ok(());
    }
    let mut items = database.items(ErasedStrokes::Skip)?.0;
    settle(&mut items);
    let readings = sound.into_iter().filter_map(|(id, row)| Some((id, row?))).collect();
    let mut update = Survey::of(&items, &readings).tidying;
    update.removed.extend(damaged.into_iter().map(|(id, _)| id));
    if update.is_empty() { Ok(()) } else { database.write("tidy", |transaction| write(transaction, &update)) }
}

impl BoardFile {
    pub fn readings(&self) -> Readings {
        Readings { database: self.database.clone(), loaded: Mutex::default() }
    }

    /// Deletes all recognised text.
    pub fn forget_readings(&self) -> Result<()> {
        if !self.database.read(|connection| Ok(connection.table_exists(None, "readings")?))? {
            return Ok(());
        }
        let forget = |transaction: &Transaction<'_>| Ok(transaction.execute_batch("DROP TABLE readings")?);
        self.writable()?.write("tidy", forget)
    }

    /// Returns the change that keeps the readings of pages and pictures whose files are about to be replaced.
    pub(crate) fn carry_readings<'a>(
        &self,
        replaced: impl Iterator<Item = (&'a Item, &'a Item)>,
    ) -> Option<Change> {
        let readings = std::cell::LazyCell::new(|| self.readings().all());
        let carried = |(old, new)| {
            let lines = readings.get(&Source::of(old)?.reading_id())?.lines.clone();
            Some(Reading::new(Source::of(new)?, lines))
        };
        let update = Update { added: replaced.filter_map(carried).collect(), ..Update::default() };
        (!update.is_empty()).then_some(Change::Recognised(update))
    }
}
