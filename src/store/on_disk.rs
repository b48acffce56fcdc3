//! A user's file as an attachment, which is read as it is needed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::MAX_ATTACHMENT_BYTES;
use crate::document::{Attachment, PIECE_BYTES, Pieces, Unreadable};

pub fn on_disk(path: &Path) -> Result<Arc<Attachment>> {
    let (file, length) = crate::files::open(path)?;
    ensure!(length <= MAX_ATTACHMENT_BYTES, "the limit for a PDF or a picture is 2 GB; split it first");
    let (name, as_opened) = (crate::files::name(path), (length, file.metadata()?.modified()?));
    Ok(Attachment::new(name.clone(), length, Arc::new(FilePieces { file: file.into(), name, as_opened })))
}

struct FilePieces {
    file: Mutex<File>,
    name: String,
    /// The file had this length and time of last change when it was opened.
    as_opened: (u64, SystemTime),
}

impl Pieces for FilePieces {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        let read = || -> Result<_> {
            let (mut file, mut piece) = (self.file.lock(), Vec::with_capacity(PIECE_BYTES));
            file.seek(SeekFrom::Start(u64::from(index) * PIECE_BYTES as u64))?;
            file.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)?;
            // LaTeX rewrites its PDF in place, and pieces of two versions make no file.
            let about = file.metadata()?;
            let is_same = (about.len(), about.modified()?) == self.as_opened;
            ensure!(is_same, "{} was changed while it was being read; try again", self.name);
            Ok(piece)
        };
        read().map_err(|error| Unreadable(error.to_string()))
    }

    fn read_unchecked(&self, index: u32, start: usize, length: usize) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (self.file.lock(), vec![0; length]);
        file.seek(SeekFrom::Start(u64::from(index) * PIECE_BYTES as u64 + start as u64)).ok()?;
        file.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}
