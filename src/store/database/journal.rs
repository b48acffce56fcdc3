//! Keeping a rollback journal away from any file but its own.
//!
//! SQLite pairs a journal with a database by name alone. If a sync client puts another copy in the
//! place of a killed board, rolling back would write the old board's pages into that copy. So each
//! commit puts its journal's random nonce into the board's stamp, and the two are compared before
//! SQLite sees them. The layout is in section 3 of <https://www.sqlite.org/fileformat2.html>.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};

use super::lock::WriterLock;

pub(crate) const SUFFIX: &str = "-journal";
/// A journal starts with this once it is complete enough to roll back, and with zeroes before.
const MAGIC: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];
const DATABASE_MAGIC: &[u8] = b"SQLite format 3\0";

pub(crate) fn path_for(board: &Path) -> PathBuf {
    let mut path = board.canonicalize().unwrap_or_else(|_| board.into()).into_os_string();
    path.push(SUFFIX);
    path.into()
}

/// Returns a stamp for the transaction that is writing `journal`. It is random, and ends in its nonce.
pub(crate) fn new_stamp(journal: &Path) -> i64 {
    let random = crate::document::random_id();
    let header = File::open(journal).and_then(|mut file| Header::read(&mut file, 0));
    header.map_or(random, |header| random << 32 | u64::from(header.nonce)) as i64
}

/// Takes away a journal that lies beside `board` but is another file's. It goes to its own file, if
/// that is in the same folder under a new name. `is_writer` says that we hold the board's lock.
pub(crate) fn remove_if_foreign(board: &Path, is_writer: bool) -> Result<()> {
    let path = path_for(board);
    if Journal::open(&path).is_none() {
        return Ok(());
    }
    let lock = (!is_writer).then(|| WriterLock::take(board));
    if matches!(lock, Some(Err(_))) && WriterLock::is_held(board) {
        // It is the journal of a commit that is under way.
        return Ok(());
    }
    let Some(mut journal) = Journal::open(&path) else { return Ok(()) };
    if journal.belongs_to(board) {
        return Ok(());
    }
    let siblings =
        path.with_file_name("").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut boards = siblings.filter(|other| crate::store::is_board_name(other) && !path_for(other).exists());
    let owner = boards.find(|other| {
        !WriterLock::is_held(other)
            && Stored::open(other).is_ok_and(|mut other| {
                // A backup from before the commit has the stamp too, and nothing to roll back.
                journal.has_stamp_of(&mut other) == Some(true) && journal.would_change(&mut other)
            })
    });
    drop(journal);
    tracing::warn!(found_its_board = owner.is_some(), "a journal lay beside a board that was not its own");
    match owner {
        Some(owner) => std::fs::rename(&path, path_for(&owner)),
        None => std::fs::remove_file(&path),
    }
    .with_context(|| format!("{} is left from another board; delete it", path.display()))
}

#[derive(Clone, Copy)]
struct Header {
    is_complete: bool,
    records: u32,
    nonce: u32,
    /// The database had this many pages before the transaction.
    original_pages: u32,
    sector_bytes: u64,
    page_bytes: u64,
}

impl Header {
    fn read(file: &mut File, start: u64) -> io::Result<Self> {
        let bytes = bytes_at(file, start, 28)?;
        Ok(Self {
            is_complete: bytes.starts_with(&MAGIC),
            records: number_at(&bytes, 8),
            nonce: number_at(&bytes, 12),
            original_pages: number_at(&bytes, 16),
            sector_bytes: number_at(&bytes, 20).clamp(32, 1 << 16).into(),
            page_bytes: number_at(&bytes, 24).clamp(512, 1 << 16).into(),
        })
    }
}

struct Journal {
    file: File,
    header: Header,
}

impl Journal {
    /// Returns `None` if there is nothing that SQLite would roll back.
    fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let header = Header::read(&mut file, 0).ok()?;
        header.is_complete.then_some(Self { file, header })
    }

    fn belongs_to(&mut self, board: &Path) -> bool {
        let start =
            File::open(board).and_then(|mut file| bytes_at(&mut file, 0, DATABASE_MAGIC.len() as u64));
        if !start.is_ok_and(|start| start == DATABASE_MAGIC) {
            return false;
        }
        // A copy that was put here is sound by itself. A board that was cut off in mid-commit is not.
        let Ok(mut board) = Stored::open(board) else { return true };
        self.has_stamp_of(&mut board).unwrap_or_else(|| self.has_header_of(&mut board)) || !board.is_valid()
    }

    /// Returns whether the board's stamp is the one from before this transaction, or the one that it wrote.
    /// It is `None` if the transaction had not reached the stamp, which version 0.1.0 changed last.
    fn has_stamp_of(&mut self, board: &mut Stored) -> Option<bool> {
        if board.stamp as u32 == self.header.nonce {
            return Some(true);
        }
        let original = self.page(board.stamp_page)?;
        Some(board.page(board.stamp_page, self.header.page_bytes) == Some(original))
    }

    /// The first page of a database is not written before the commit begins.
    fn has_header_of(&mut self, board: &mut Stored) -> bool {
        board.page(1, self.header.page_bytes).is_some_and(|first| {
            number_at(&first, 28) == self.header.original_pages
                && self.page(1).is_none_or(|original| original == first)
        })
    }

    fn would_change(&mut self, board: &mut Stored) -> bool {
        let Header { original_pages, page_bytes, .. } = self.header;
        let length = u64::from(original_pages) * page_bytes;
        let is_resized = board.file.metadata().is_ok_and(|about| about.len() != length);
        let differs = |number, original: &[u8]| board.page(number, page_bytes).as_deref() != Some(original);
        is_resized || self.find_page(differs).is_some()
    }

    /// Returns a page of the database as it was before the transaction, if that changed it.
    fn page(&mut self, wanted: u32) -> Option<Vec<u8>> {
        self.find_page(|number, _| number == wanted)
    }

    fn find_page(&mut self, mut is_wanted: impl FnMut(u32, &[u8]) -> bool) -> Option<Vec<u8>> {
        let (Header { sector_bytes, page_bytes, .. }, mut at) = (self.header, 0);
        loop {
            let segment = Header::read(&mut self.file, at).ok().filter(|segment| segment.is_complete)?;
            at += sector_bytes;
            for _ in 0..segment.records {
                let mut record = bytes_at(&mut self.file, at, 4 + page_bytes).ok()?;
                if is_wanted(number_at(&record, 0), &record[4..]) {
                    return Some(record.split_off(4));
                }
                at += 4 + page_bytes + 4;
            }
            at = at.next_multiple_of(sector_bytes);
        }
    }
}

/// A board as it lies on the disk, without its journal.
struct Stored {
    connection: Connection,
    file: File,
    stamp: i64,
    stamp_page: u32,
}

impl Stored {
    fn open(board: &Path) -> Result<Self> {
        let path = std::path::absolute(board)?.into_os_string().into_encoded_bytes();
        let escaped: String = path.iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
        super::distrust(&connection)?;
        // A commit that was cut off leaves the file shorter than its header says, which only this allows.
        connection.pragma_update(None, "writable_schema", true)?;
        let query = "SELECT value, rootpage FROM stamp, sqlite_schema WHERE name = 'stamp'";
        let (stamp, stamp_page) = connection.query_row(query, [], |row| row.try_into())?;
        Ok(Self { connection, file: File::open(board)?, stamp, stamp_page })
    }

    fn page(&mut self, number: u32, page_bytes: u64) -> Option<Vec<u8>> {
        bytes_at(&mut self.file, u64::from(number.checked_sub(1)?) * page_bytes, page_bytes).ok()
    }

    fn is_valid(&self) -> bool {
        let _ = self.connection.pragma_update(None, "writable_schema", "RESET");
        let verdict =
            self.connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0));
        verdict.is_ok_and(|verdict| verdict == "ok")
    }
}

fn bytes_at(file: &mut File, start: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

fn number_at(bytes: &[u8], start: usize) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|index| bytes[start + index]))
}
