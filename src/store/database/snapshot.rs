//! A private copy of the open file, which stands in for it if another program overwrites it in place.

use std::path::Path;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use rusqlite::backup::Backup;
use rusqlite::{Connection, Transaction};

use super::{CHANGED_ELSEWHERE, Database, copy, stamp_in};
use crate::files::Access;

/// A larger board has no snapshot, since reading and saving wait while one is taken.
const LARGEST_SNAPSHOT: u64 = 100 << 20;

impl Database {
    /// Ink and files never change once they are written, so even a stale snapshot can stand in for them.
    pub fn read_bulk<T>(&self, read: impl Fn(&Connection) -> Result<T>) -> Result<T> {
        self.read(&read)
            .or_else(|error| self.snapshot.lock().as_ref().and_then(|old| read(old).ok()).ok_or(error))
    }

    /// Renews the snapshot, if it is stale.
    pub fn take_snapshot(&self) -> Result<()> {
        if self.path().metadata()?.len() > LARGEST_SNAPSHOT
            || !self.is_snapshot_stale.swap(false, Ordering::Relaxed)
        {
            return Ok(());
        }
        let take = || {
            // Without a name, SQLite makes a private temporary file and deletes it by itself.
            let mut snapshot = Connection::open("")?;
            self.check_unchanged()?;
            self.read(|connection| Ok(Backup::new(connection, &mut snapshot)?.step(-1)?))?;
            snapshot.pragma_update(None, "secure_delete", true)?;
            super::distrust(&snapshot)?;
            snapshot.release_memory()?;
            *self.snapshot.lock() = Some(snapshot);
            Ok(())
        };
        take().inspect_err(|_| self.is_snapshot_stale.store(true, Ordering::Relaxed))
    }

    /// Saves an edit, and then repeats it in the snapshot, which so stays current at the cost of the edit.
    pub fn write_with_snapshot(&self, write: impl Fn(&Transaction<'_>) -> Result<()>) -> Result<()> {
        self.transact("save", &write)?;
        let repeat = |snapshot: &mut Connection| {
            let transaction = snapshot.transaction()?;
            write(&transaction).and_then(|()| Ok(transaction.commit()?))
        };
        if !self.is_snapshot_stale.load(Ordering::Relaxed)
            && self.snapshot.lock().as_mut().map(repeat).is_none_or(|done| done.is_err())
        {
            self.is_snapshot_stale.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// Writes the board as this process last saved it, though another program has replaced or overwritten it.
    pub fn copy_own_version(&self, path: &Path) -> Result<()> {
        if let Ok(connection) = self.connection()
            && connection.release_memory().is_ok()
            && stamp_in(&connection).ok() == Some(*self.stamp.lock())
        {
            return copy(&connection, path, Access::PRIVATE);
        }
        let snapshot = self.snapshot.lock();
        let current = snapshot.as_ref().filter(|_| !self.is_snapshot_stale.load(Ordering::Relaxed));
        copy(current.context(CHANGED_ELSEWHERE)?, path, Access::PRIVATE)
    }
}
