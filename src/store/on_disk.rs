//! A user's file as an attachment, which is read as it is needed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::MAX_ATTACHMENT_BYTES;
use crate::document::{Attachment, LocalFile, PIECE_BYTES, Pieces, Unreadable};

pub fn on_disk(path: &Path) -> Result<Arc<Attachment>> {
    let (file, length) = crate::files::open(path)?;
    ensure!(length <= MAX_ATTACHMENT_BYTES, "the limit for a PDF or a picture is 2 GB; split it first");
    let (name, local) =
        (crate::files::name(path), LocalFile { path: path.into(), as_opened: LocalFile::state_of(&file)? });
    Ok(Attachment::new(name.clone(), length, Arc::new(FilePieces { file: file.into(), name, local })))
}

struct FilePieces {
    file: Mutex<File>,
    name: String,
    local: LocalFile,
}

impl Pieces for FilePieces {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        let read = || -> Result<_> {
            let (mut file, mut piece) = (self.file.lock(), Vec::with_capacity(PIECE_BYTES));
            file.seek(SeekFrom::Start(u64::from(index) * PIECE_BYTES as u64))?;
            file.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece)?;
            // LaTeX rewrites its PDF in place, and pieces of two versions make no file.
            let is_same = LocalFile::state_of(&file)? == self.local.as_opened;
            ensure!(is_same, "{} was changed while it was being read; try again", self.name);
            Ok(piece)
        };
        read().map_err(|error| Unreadable(error.to_string()))
    }

    fn local_file(&self) -> Option<LocalFile> {
        Some(self.local.clone())
    }

    fn read_unchecked(&self, index: u32, start: usize, length: usize) -> Option<Vec<u8>> {
        let (mut file, mut bytes) = (self.file.lock(), Vec::with_capacity(length));
        file.seek(SeekFrom::Start(u64::from(index) * PIECE_BYTES as u64 + start as u64)).ok()?;
        file.by_ref().take(length as u64).read_to_end(&mut bytes).ok().map(|_| bytes)
    }
}
