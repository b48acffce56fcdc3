//! The PDFs and pictures that a board holds, in their own formats.

use std::fs::File;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use super::Unreadable;
use super::item::random_id;

pub const PIECE_BYTES: usize = 256 << 10;

/// A file's bytes, read in pieces of [`PIECE_BYTES`] so that a large one is never in memory whole.
pub trait Pieces: Send + Sync {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable>;

    /// Reads a short part of a piece, if that is quicker than reading all of it. It is not checked for
    /// damage.
    fn read_unchecked(&self, _index: u32, _start: usize, _length: usize) -> Option<Vec<u8>> {
        None
    }

    /// Returns the user's own file, if that is where they are read from.
    fn local_file(&self) -> Option<LocalFile> {
        None
    }

    /// Returns the preview that is stored with a picture.
    fn preview(&self) -> Option<Arc<[u8]>> {
        None
    }
}

/// A user's file, with the length and the time of last change that it had when it was opened.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct LocalFile {
    pub path: std::ffi::OsString,
    pub as_opened: (u64, std::time::Duration),
}

impl LocalFile {
    pub fn state_of(file: &File) -> std::io::Result<(u64, std::time::Duration)> {
        let about = file.metadata()?;
        Ok((about.len(), about.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default()))
    }

    /// Returns `None` if it has changed.
    pub fn open(&self) -> Option<File> {
        File::open(&self.path).ok().filter(|file| Self::state_of(file).ok() == Some(self.as_opened))
    }
}

impl Pieces for Vec<u8> {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        Ok(self.chunks(PIECE_BYTES).nth(index as usize).unwrap_or_default().to_vec())
    }
}

#[derive(Clone)]
pub struct Attachment {
    /// The id is random. Two attachments with one id have the same bytes, on whichever boards they are.
    pub id: i64,
    /// The name has no folder.
    pub name: String,
    pub length: u64,
    pub pieces: Arc<dyn Pieces>,
    /// It is set for a PDF once that has been opened, and tells whether all of its pages are on the board.
    pub page_count: OnceLock<u32>,
    /// It is set for a picture that is known to hold nothing but what it shows.
    pub is_stripped: bool,
    /// A picture that is about to be stored has a small copy here, for far views.
    pub new_preview: Option<Arc<[u8]>>,
}

impl Attachment {
    pub fn new(name: String, length: u64, pieces: Arc<dyn Pieces>) -> Arc<Self> {
        let id = (random_id() >> 1) as i64;
        Arc::new(Self {
            id,
            name,
            length,
            pieces,
            page_count: OnceLock::new(),
            is_stripped: false,
            new_preview: None,
        })
    }

    pub fn in_memory(name: String, bytes: Vec<u8>) -> Arc<Self> {
        Self::new(name, bytes.len() as u64, Arc::new(bytes))
    }

    pub fn preview(&self) -> Option<Arc<[u8]>> {
        self.new_preview.clone().or_else(|| self.pieces.preview())
    }

    pub fn piece_count(&self) -> u32 {
        self.length.div_ceil(PIECE_BYTES as u64) as u32
    }

    pub fn bytes(&self) -> Result<Vec<u8>, Unreadable> {
        let mut bytes = Vec::with_capacity(self.length as usize);
        for index in 0..self.piece_count() {
            bytes.extend(self.pieces.piece(index)?);
        }
        Ok(bytes)
    }

    /// Returns the hash in hexadecimal.
    pub fn sha256(&self) -> Result<Arc<str>, Unreadable> {
        let mut hasher = Sha256::new();
        for index in 0..self.piece_count() {
            hasher.update(self.pieces.piece(index)?);
        }
        Ok(hex::encode(hasher.finalize()).into())
    }
}
