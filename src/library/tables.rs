//! The library's index on disk. It is a cache, so one that cannot be used is started afresh.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OptionalExtension, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Summary;
use crate::store::Drafts;

/// It changes with the tables, and with how text is read or folded.
const VERSION: i32 = 4;
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS boards (path TEXT PRIMARY KEY, stamp TEXT, summary BLOB);
    CREATE TABLE IF NOT EXISTS thumbnails (path TEXT PRIMARY KEY, picture BLOB);
    CREATE TABLE IF NOT EXISTS uses (path TEXT, file INTEGER, page INTEGER, version INTEGER,
        PRIMARY KEY (path, file, page, version)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS uses_by_page ON uses (file, page, version);
    CREATE TABLE IF NOT EXISTS pages (id INTEGER PRIMARY KEY, file INTEGER, page INTEGER, version INTEGER,
        failure TEXT, UNIQUE (file, page, version));
    CREATE TABLE IF NOT EXISTS folded (id INTEGER PRIMARY KEY, text BLOB);
    CREATE INDEX IF NOT EXISTS without_text ON folded (id) WHERE length(text) = 0;
    CREATE TABLE IF NOT EXISTS letters (id INTEGER PRIMARY KEY, data BLOB);";

/// It is a PDF page's cache key.
pub(super) type PageKey = (i64, u32, u64);

/// A page has its folded text and its packed letters, or else the reason why it cannot be read.
pub(super) type PageRow = (PageKey, Result<(String, Vec<u8>), String>);

pub(super) struct Tables(Connection);

pub(super) fn name_of(board: &Path) -> String {
    board.canonicalize().unwrap_or(board.into()).to_string_lossy().into()
}

/// It changes whenever the file does.
pub(super) fn stamp_of(board: &Path) -> String {
    format!(
        "{:?}",
        board.metadata().ok().map(|about| (about.len(), about.modified().ok(), about.created().ok()))
    )
}

fn key(row: &Row<'_>) -> rusqlite::Result<PageKey> {
    Ok((row.get(0)?, row.get(1)?, row.get::<_, i64>(2)? as u64))
}

impl Tables {
    fn path(drafts: &Drafts) -> PathBuf {
        drafts.beside("library").join("index.sqlite")
    }

    pub fn exist(drafts: &Drafts) -> bool {
        Self::path(drafts).exists()
    }

    pub fn open(drafts: &Drafts) -> Result<Self> {
        let path = Self::path(drafts);
        let open = || {
            drafts.private_folder("library")?;
            let connection = Connection::open(&path)?;
            connection.busy_timeout(std::time::Duration::from_secs(30))?;
            // What is deleted is overwritten, so that the file keeps no trace of it.
            connection.execute_batch("PRAGMA secure_delete = ON; PRAGMA mmap_size = 2000000000;")?;
            let version: i32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
            if version == 0 {
                let settings = "PRAGMA page_size = 32768; PRAGMA auto_vacuum = FULL;";
                connection.execute_batch(&format!(
                    "{settings} BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {VERSION}; COMMIT;"
                ))?;
            }
            ensure!(version == 0 || version == VERSION);
            let tables = Self(connection);
            tables.stamps().map(|_| tables)
        };
        let afresh = |_| std::fs::remove_file(&path).map_err(Into::into).and_then(|()| open());
        open().or_else(afresh).with_context(|| format!("{}: cannot keep the library's index", path.display()))
    }

    fn all<T, All: FromIterator<T>>(
        &self,
        query: &str,
        values: impl rusqlite::Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<All> {
        Ok(self.0.prepare_cached(query)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    fn blob(&self, query: &str, value: impl rusqlite::ToSql) -> Result<Option<Vec<u8>>> {
        Ok(self.0.prepare_cached(query)?.query_row([value], |row| row.get(0)).optional()?.flatten())
    }

    pub fn stamps(&self) -> Result<Vec<(String, String)>> {
        self.all("SELECT path, stamp FROM boards", [], |row| row.try_into())
    }

    pub fn summary(&self, board: &str) -> Result<Option<Summary>> {
        Ok(self
            .blob("SELECT summary FROM boards WHERE path = ?", board)?
            .and_then(|bytes| postcard::from_bytes(&bytes).ok()))
    }

    pub fn thumbnail(&self, board: &str) -> Result<Option<Vec<u8>>> {
        self.blob("SELECT picture FROM thumbnails WHERE path = ?", board)
    }

    pub fn letters(&self, row: i64) -> Result<Vec<u8>> {
        Ok(self.blob("SELECT data FROM letters WHERE id = ?", row)?.unwrap_or_default())
    }

    pub fn put_thumbnail(&self, board: &str, picture: &[u8]) -> Result<()> {
        Ok(self
            .0
            .execute("REPLACE INTO thumbnails SELECT path, ? FROM boards WHERE path = ?", (picture, board))
            .map(drop)?)
    }

    fn change(&mut self, change: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let transaction = self.0.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        change(&transaction)?;
        Ok(transaction.commit()?)
    }

    pub fn remove_board(&mut self, board: &str) -> Result<()> {
        self.change(|connection| remove(connection, board))
    }

    pub fn put_board(
        &mut self,
        board: &str,
        stamp: &str,
        pages: impl Iterator<Item = PageKey>,
        summary: Option<&Summary>,
    ) -> Result<()> {
        self.change(|connection| {
            remove(connection, board)?;
            connection.execute(
                "INSERT INTO boards VALUES (?, ?, ?)",
                (board, stamp, summary.map(postcard::to_stdvec).transpose()?),
            )?;
            for (file, page, version) in pages {
                connection.prepare_cached("REPLACE INTO uses VALUES (?, ?, ?, ?)")?.execute((
                    board,
                    file,
                    page,
                    version as i64,
                ))?;
            }
            Ok(())
        })
    }

    pub fn put_pages(&mut self, rows: impl Iterator<Item = PageRow>) -> Result<()> {
        self.change(|connection| {
            for ((file, page, version), outcome) in rows {
                // Meanwhile the page may have been deleted, or read by another process.
                let insert = "INSERT OR IGNORE INTO pages SELECT NULL, file, page, version, ?4 FROM uses
                    WHERE (file, page, version) = (?1, ?2, ?3) LIMIT 1";
                let is_new = connection.prepare_cached(insert)?.execute((
                    file,
                    page,
                    version as i64,
                    outcome.as_ref().err(),
                ))? > 0;
                if let (Ok((folded, letters)), true) = (outcome, is_new) {
                    let id = connection.last_insert_rowid();
                    connection
                        .prepare_cached("INSERT INTO folded VALUES (?, ?)")?
                        .execute((id, folded.as_bytes()))?;
                    connection.prepare_cached("INSERT INTO letters VALUES (?, ?)")?.execute((id, letters))?;
                }
            }
            Ok(())
        })
    }

    pub fn remove_unused_pages(&mut self) -> Result<()> {
        self.change(|connection| {
            let unused = "SELECT id FROM pages JOIN (SELECT file, page, version FROM pages EXCEPT SELECT file, page, version FROM uses) USING (file, page, version)";
            for table in ["folded", "letters", "pages"] {
                connection.execute(&format!("DELETE FROM {table} WHERE id IN ({unused})"), [])?;
            }
            Ok(())
        })
    }

    pub fn lacking_pages(&self, board: &str) -> Result<FxHashSet<PageKey>> {
        self.all("SELECT file, page, version FROM uses LEFT JOIN pages USING (file, page, version) WHERE path = ? AND id IS NULL", [board], key)
    }

    pub fn failed_pages(&self, board: &str) -> Result<Vec<(PageKey, String)>> {
        let query = "SELECT file, page, version, failure FROM uses JOIN pages USING (file, page, version) WHERE path = ? AND failure NOT NULL";
        self.all(query, [board], |row| Ok((key(row)?, row.get(3)?)))
    }

    pub fn pages_without_text(&self) -> Result<FxHashSet<PageKey>> {
        self.all(
            "SELECT file, page, version FROM folded INDEXED BY without_text CROSS JOIN pages USING (id) WHERE length(text) = 0",
            [],
            key,
        )
    }

    /// Returns the rows of the pages whose folded text passes.
    pub fn pages_that(&self, passes: impl Fn(&[u8]) -> bool) -> Result<FxHashMap<PageKey, i64>> {
        let read = |row: &Row<'_>| {
            passes(row.get_ref(4)?.as_blob()?).then(|| Ok((key(row)?, row.get(3)?))).transpose()
        };
        let rows: Vec<_> =
            self.all("SELECT file, page, version, id, text FROM folded JOIN pages USING (id)", [], read)?;
        Ok(rows.into_iter().flatten().collect())
    }
}

fn remove(connection: &Connection, board: &str) -> Result<()> {
    for table in ["boards", "thumbnails", "uses"] {
        connection.execute(&format!("DELETE FROM {table} WHERE path = ?"), [board])?;
    }
    Ok(())
}
