//! One writer at a time.
//!
//! The lock is on a file beside the board. On the board itself it would collide with SQLite's own
//! locks on Windows, macOS and NFS.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::files::NewFile;

/// These are the longest name that common file systems take and the longest path that SQLite does, in bytes.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 512;

pub(crate) struct WriterLock {
    path: PathBuf,
    _held: Handle,
}

impl WriterLock {
    pub fn is_held(board: &Path) -> bool {
        File::open(Self::path_for(board)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn path_for(board: &Path) -> PathBuf {
        // Two links to one board must meet at one lock.
        let board = board.canonicalize().unwrap_or_else(|_| board.into());
        board.with_file_name(format!(".{}.lock", crate::files::name(&board)))
    }

    /// The error is a reason that can follow "because".
    pub fn take(board: &Path) -> Result<Self, String> {
        check_length(board)?;
        let path = Self::path_for(board);
        let unwritable = |error: std::io::Error| format!("its folder cannot be written to: {error}");
        loop {
            // Windows locks only a file that is open for reading or writing, and appending is neither.
            let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
            let file = file.map_err(unwritable)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => {
                    return Err("it is open in another quadrille; close that one first".into());
                }
                Err(TryLockError::Error(error)) => return Err(format!("it cannot be locked: {error}")),
            }
            // The last holder may have deleted the file between our opening and locking it.
            let held = Handle::from_file(file).map_err(unwritable)?;
            if Handle::from_path(&path).is_ok_and(|current| current == held) {
                NewFile::remove_leftover(board);
                return Ok(Self { path, _held: held });
            }
        }
    }
}

impl Drop for WriterLock {
    fn drop(&mut self) {
        // A file left behind is harmless: only the lock on it counts.
        let _ = std::fs::remove_file(&self.path);
    }
}

/// The journal's name is longer than the board's, and must fit too.
fn check_length(board: &Path) -> Result<(), String> {
    let journal = super::journal::path_for(&std::path::absolute(board).unwrap_or_else(|_| board.into()));
    let too_long = |what, limit: usize| {
        Err(format!("its {what} is too long; the limit is {} bytes", limit - super::journal::SUFFIX.len()))
    };
    if journal.file_name().unwrap_or_default().len() > LONGEST_NAME {
        return too_long("name", LONGEST_NAME);
    }
    if journal.as_os_str().len() > LONGEST_PATH {
        return too_long("path", LONGEST_PATH);
    }
    Ok(())
}
