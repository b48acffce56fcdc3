//! The connection, the schema, and errors in plain words.

pub(super) mod journal;
pub(super) mod lock;
mod snapshot;
pub(super) mod sql;

use std::any::Any;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::{Mutex, MutexGuard};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags, Transaction, TransactionBehavior};

use crate::byte_lru::ByteLru;
use crate::files::{Access, NewFile};
use crate::system::file_identity;

/// The version of the file format that this build writes. It reads the earlier ones too.
pub const FORMAT: i32 = 2;
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"QUAD");
/// This much of what was read lately stays in memory.
const RECENT_BYTES: usize = 96 << 20;

/// These are the tables of format 1. A new board gets them, and then each upgrade in turn.
const SCHEMA: &str = "
    CREATE TABLE chunks (
        id INTEGER PRIMARY KEY, listed INTEGER NOT NULL, count INTEGER NOT NULL,
        x0 REAL NOT NULL, y0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL,
        lowest_order INTEGER NOT NULL, highest_order INTEGER NOT NULL, summary_side REAL,
        group_id INTEGER NOT NULL, locked INTEGER NOT NULL);
    CREATE TABLE chunk_data (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE erased (chunk INTEGER, stroke INTEGER, PRIMARY KEY (chunk, stroke)) WITHOUT ROWID;
    CREATE TABLE caches (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, length INTEGER NOT NULL);
    CREATE TABLE pieces (file INTEGER, number INTEGER, data BLOB NOT NULL, checksum INTEGER NOT NULL,
        PRIMARY KEY (file, number));
    CREATE TABLE objects (
        batch INTEGER, serial INTEGER, stack_order INTEGER NOT NULL, file INTEGER,
        record TEXT NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (batch, serial)) WITHOUT ROWID;
    CREATE TABLE settings (id INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE stamp (value INTEGER NOT NULL, board INTEGER NOT NULL);
    INSERT INTO stamp VALUES (0, abs(random() / 2));
    CREATE TABLE view (id INTEGER PRIMARY KEY, x REAL NOT NULL, y REAL NOT NULL, zoom REAL NOT NULL);
";

/// The saver, importers and painters share it. The input thread never locks it.
pub(super) struct Database {
    connection: Mutex<Connection>,
    place: Mutex<Place>,
    /// It is set if this process holds the board's lock.
    is_writer: bool,
    /// This private copy stands in for the file if another program overwrites that.
    snapshot: Mutex<Option<Connection>>,
    /// It is set if the snapshot lacks something that has been written since it was taken.
    is_snapshot_stale: AtomicBool,
    pub board_id: i64,
    format: AtomicI32,
    pub upgrade: Mutex<super::upgrade::Upgrade>,
    /// Edits are recorded under this id.
    writer: AtomicU64,
    /// Every commit leaves a new random stamp in the file. Finding another means that someone else wrote.
    stamp: Mutex<i64>,
    recent: Mutex<ByteLru<usize, Arc<dyn Any + Send + Sync>, RECENT_BYTES>>,
}

/// Where the open file was found.
struct Place {
    path: PathBuf,
    journal: PathBuf,
    identity: Option<(u64, u64)>,
}

impl Place {
    fn of(path: &Path) -> Self {
        Self { path: path.into(), journal: journal::path_for(path), identity: file_identity(path) }
    }

    /// Returns whether another file now has this name.
    fn is_taken(&self) -> bool {
        file_identity(&self.path).is_some_and(|identity| Some(identity) != self.identity)
    }
}

impl Database {
    pub fn open(path: &Path, is_writer: bool) -> Result<Arc<Self>> {
        let open = || {
            let (place, connection) = (Place::of(path), connect(path, is_writer, false)?);
            Ok(Self::new(stamp_in(&connection)?, connection, place, is_writer))
        };
        open().map_err(|error| explain(&error)).with_context(|| path.display().to_string())
    }

    /// Opens a file for reading even if it is cut off.
    pub fn open_damaged(path: &Path) -> Result<Arc<Self>> {
        let connection = connect(path, false, true).map_err(|error| explain(&error));
        let connection = connection.with_context(|| path.display().to_string())?;
        Ok(Self::new(stamp_in(&connection).unwrap_or_default(), connection, Place::of(path), false))
    }

    fn new(stamp: i64, connection: Connection, place: Place, is_writer: bool) -> Arc<Self> {
        let board_id =
            connection.query_row("SELECT board FROM stamp", [], |row| row.get(0)).unwrap_or_default();
        let format =
            connection.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap_or(FORMAT).into();
        let (connection, place, stamp) = (connection.into(), place.into(), stamp.into());
        let ((snapshot, recent, upgrade), is_snapshot_stale) = (Default::default(), true.into());
        let writer = super::history::Revision::new_writer().into();
        Arc::new(Self {
            connection,
            place,
            is_writer,
            snapshot,
            is_snapshot_stale,
            board_id,
            format,
            upgrade,
            writer,
            stamp,
            recent,
        })
    }

    /// Two files with the same stamp hold the same.
    pub fn stamp(&self) -> i64 {
        *self.stamp.lock()
    }

    pub fn format(&self) -> i32 {
        self.format.load(Ordering::Acquire)
    }

    pub fn set_format(&self, format: i32) {
        self.format.store(format, Ordering::Release);
    }

    pub fn writer(&self) -> u64 {
        self.writer.load(Ordering::Relaxed)
    }

    pub fn renew_writer(&self) {
        self.writer.store(super::history::Revision::new_writer(), Ordering::Relaxed);
    }

    pub fn path(&self) -> PathBuf {
        self.place.lock().path.clone()
    }

    /// Returns the connection, once it is safe to start a transaction on it.
    fn connection(&self) -> Result<MutexGuard<'_, Connection>> {
        let (connection, place) = (self.connection.lock(), self.place.lock());
        // SQLite looks for a journal at the start of every transaction, and a sync client may bring one.
        if place.journal.exists() {
            ensure!(!place.is_taken(), CHANGED_ELSEWHERE);
            journal::remove_if_foreign(&place.path, self.is_writer)?;
        }
        Ok(connection)
    }

    /// Fails if another program has changed the file, or put a different one in its place.
    pub fn check_unchanged(&self) -> Result<()> {
        let check = || {
            let (mut connection, mut place) = (self.connection()?, self.place.lock());
            if place.is_taken() {
                // A sync client may put back the very same board, and then we carry on in that.
                let (new_place, new) = (Place::of(&place.path), connect(&place.path, self.is_writer, false));
                let same = new.ok().filter(|new| stamp_in(new).ok() == Some(*self.stamp.lock()));
                (*connection, *place) = (same.context(CHANGED_ELSEWHERE)?, new_place);
            }
            // A file copied over this one may pass SQLite's own test of its page cache.
            connection.release_memory()?;
            ensure!(stamp_in(&connection).ok() == Some(*self.stamp.lock()), CHANGED_ELSEWHERE);
            Ok(())
        };
        check().map_err(|error| self.failure("save", &error))
    }

    pub fn is_read_only(&self) -> bool {
        self.connection.lock().is_readonly(MAIN_DB).unwrap_or(true)
    }

    pub fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.connection().map_err(|error| self.failure("read", &error))?;
        read(&connection).map_err(|error| {
            let has_changed = stamp_in(&connection).is_ok_and(|stamp| stamp != *self.stamp.lock());
            let error = if has_changed { anyhow!("{CHANGED_ELSEWHERE}; open it again") } else { error };
            self.failure("read", &error)
        })
    }

    /// Returns the first column of a query's rows.
    pub fn column<T: rusqlite::types::FromSql>(&self, query: &str) -> Result<Vec<T>> {
        self.read(|connection| sql::all(connection, query, |row| Ok(row.get(0)?)))
    }

    /// Runs one transaction. `action` completes "cannot ... the board".
    pub fn write<T>(&self, action: &str, write: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.transact(action, write).inspect(|_| self.is_snapshot_stale.store(true, Ordering::Relaxed))
    }

    fn transact<T>(&self, action: &str, write: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        self.check_unchanged()?;
        let attempt = || -> Result<T> {
            let mut connection = self.connection()?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let mut stamp = self.stamp.lock();
            ensure!(stamp_in(&transaction)? == *stamp, CHANGED_ELSEWHERE);
            // This starts the journal with the old stamp, so that `journal` can tell whose it is.
            transaction.execute("UPDATE stamp SET value = ~value", [])?;
            let new_stamp = journal::new_stamp(&self.place.lock().journal);
            transaction.execute("UPDATE stamp SET value = ?", [new_stamp])?;
            let value = write(&transaction)?;
            transaction.commit()?;
            *stamp = new_stamp;
            Ok(value)
        };
        attempt().map_err(|error| self.failure(action, &error))
    }

    /// Runs a transaction that only deletes. Each page that it frees is then overwritten by a live one
    /// or cut off the file, so writing zeroes there first would only take time. That is left to a second
    /// transaction, since SQLite would otherwise copy the freed pages into its journal.
    pub fn delete(&self, delete: impl FnOnce(&Transaction<'_>) -> Result<()>) -> Result<()> {
        let zeroing =
            |mode| self.read(|connection| Ok(connection.pragma_update(None, "secure_delete", mode)?));
        let free = |transaction: &Transaction<'_>| {
            transaction.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
            delete(transaction)
        };
        zeroing("FAST").and_then(|()| self.write("tidy", free)).and(zeroing("ON"))?;
        self.finish_deleting()
    }

    /// A kill may have come between the two transactions of [`Self::delete`].
    pub fn finish_deleting(&self) -> Result<()> {
        const INCREMENTAL: i32 = 2;
        if self.column::<i32>("PRAGMA auto_vacuum")? != [INCREMENTAL] {
            return Ok(());
        }
        self.write("tidy", |transaction| Ok(transaction.pragma_update(None, "auto_vacuum", "FULL")?))
    }

    pub fn failure(&self, action: &str, error: &anyhow::Error) -> anyhow::Error {
        explain(error).context(format!("{}: cannot {action} the board", self.path().display()))
    }

    /// Writes a copy of the open file, whatever has become of its name.
    pub fn copy_to(&self, path: &Path, access: Access) -> Result<()> {
        copy(&*self.connection()?, path, access)
    }

    /// Copies the file to `path` and switches to the copy. Returns the original.
    pub fn continue_at(&self, path: &Path) -> Result<Arc<Self>> {
        self.check_unchanged()?;
        let mut connection = self.connection()?;
        copy(&connection, path, Access::of_copy([&*self.path()]))?;
        let original = std::mem::replace(&mut *connection, connect(path, true, false)?);
        let place = std::mem::replace(&mut *self.place.lock(), Place::of(path));
        Ok(Self::new(*self.stamp.lock(), original, place, true))
    }

    /// Closes the file, though items may still refer to it. Windows removes no file that SQLite has open.
    pub fn close_connection(&self) -> Result<()> {
        *self.connection()? = Connection::open_in_memory()?;
        Ok(())
    }

    /// Keeps `value` alive until newer ones fill the budget.
    pub fn keep<T: Any + Send + Sync>(&self, bytes: usize, value: T) -> Arc<T> {
        let value = Arc::new(value);
        self.recent.lock().put(Arc::as_ptr(&value).addr(), value.clone(), bytes);
        value
    }
}

pub(super) fn initialise(path: &Path) -> Result<()> {
    let (settings, upgrades) =
        (format!("PRAGMA application_id = {APPLICATION_ID};"), super::upgrade::TO_FORMAT_2);
    let layout = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL;";
    Ok(Connection::open(path)?
        .execute_batch(&format!("{layout} BEGIN; {settings} {SCHEMA} {upgrades} COMMIT;"))?)
}

/// Makes a new board an incomplete copy of the one with this id.
pub(super) fn mark_as_copy(path: &Path, id: i64) -> Result<()> {
    let mut connection = Connection::open(path)?;
    let transaction = connection.transaction()?;
    sql::run(&transaction, "UPDATE stamp SET board = ?", [id])?;
    let settings = crate::document::BoardSettings { is_incomplete: true, ..Default::default() };
    super::objects::write_settings(&transaction, &settings)?;
    Ok(transaction.commit()?)
}

fn copy(connection: &Connection, path: &Path, access: Access) -> Result<()> {
    let copy = NewFile::named(path, access)?;
    connection.backup(MAIN_DB, NewFile::temporary_name(path)?, None::<fn(_)>)?;
    put_in_place(copy, path, access)
}

/// Makes a complete board the one at `path`. The caller holds its lock.
pub(super) fn put_in_place(board: NewFile, path: &Path, access: Access) -> Result<()> {
    // It has taken on the permissions of the board that it replaces, which may be too wide.
    access.restrict(&NewFile::temporary_name(path)?);
    // Until the new board is safe, the old one may need its journal.
    board.file.sync_all()?;
    if path.exists() {
        let _ = std::fs::remove_file(journal::path_for(path));
    } else {
        journal::remove_if_foreign(path, true)?;
    }
    Ok(board.finish()?)
}

/// A stranger's file could otherwise run queries without end, through a view or a trigger.
pub(super) fn distrust(connection: &Connection) -> Result<()> {
    for feature in [DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER] {
        connection.set_db_config(feature, false)?;
    }
    Ok(())
}

fn connect(path: &Path, is_writer: bool, is_damaged: bool) -> Result<Connection> {
    // SQLite's own message for a missing or unreadable file does not give the cause. We open the
    // file only if SQLite cannot, since closing a handle drops all of this process's locks on it.
    crate::files::length(path)?;
    journal::remove_if_foreign(path, is_writer)?;
    // Even readers ask to write, in order to roll back the journal of a killed run. SQLite falls
    // back to reading if the file is protected. An absolute path cannot be taken for a URI.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)
        .map_err(|error| crate::files::open(path).err().unwrap_or(error.into()))?;
    connection.busy_timeout(Duration::from_secs(10))?;
    // With this, SQLite reads a file that is shorter than its header says.
    connection.pragma_update(None, "writable_schema", is_damaged)?;
    distrust(&connection)?;
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    if pragma("application_id")? != APPLICATION_ID {
        bail!(NOT_A_BOARD);
    }
    let format = pragma("user_version")?;
    if !(1..=FORMAT).contains(&format) {
        bail!(
            "the board has format {format}, and this quadrille reads format {FORMAT}; use a newer quadrille"
        );
    }
    // Removing the journal is what commits, and only EXTRA syncs that. macOS needs `fullfsync` too.
    connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")?;
    connection.execute_batch("PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF;")?;
    Ok(connection)
}

fn stamp_in(connection: &Connection) -> Result<i64> {
    Ok(connection.query_row("SELECT value FROM stamp", [], |row| row.get(0))?)
}

const CHANGED_ELSEWHERE: &str = "another program has changed or replaced the file";
const NOT_A_BOARD: &str = "this is not a quadrille board; to bring in another kind of file, import it";

fn explain(error: &anyhow::Error) -> anyhow::Error {
    anyhow!(match error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::NotADatabase) => NOT_A_BOARD.into(),
        Some(ErrorCode::DatabaseCorrupt) => "the file is cut off or damaged; use another copy, or `quadrille check --repair` to save what survives".into(),
        Some(ErrorCode::DiskFull) => "the disk is full; free some space".into(),
        Some(ErrorCode::SystemIoFailure) => "the disk failed or takes no more; check its space and limits, or use another".into(),
        Some(ErrorCode::ReadOnly) => "the file was moved or replaced, or is write-protected".into(),
        Some(ErrorCode::DatabaseBusy) => "another program keeps the file locked; try again".into(),
        _ => format!("{error:#}"),
    })
}
