//! PDF files and their pages on the board.

use std::sync::Arc;

use super::item::random_id;
use super::{Identity, Unreadable};
use crate::geometry::WorldRect;

pub const PIECE_BYTES: usize = 256 << 10;

/// A file's bytes, read in pieces of [`PIECE_BYTES`] so that a large one is never in memory whole.
pub trait Pieces: Send + Sync {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable>;
}

#[derive(Clone)]
pub struct PdfFile {
    pub id: i64,
    /// Without its folder.
    pub name: String,
    pub length: u64,
    pub pieces: Arc<dyn Pieces>,
}

impl PdfFile {
    pub fn new(name: String, length: u64, pieces: Arc<dyn Pieces>) -> Self {
        Self { id: (random_id() >> 1) as i64, name, length, pieces }
    }

    pub fn piece_count(&self) -> u32 {
        self.length.div_ceil(PIECE_BYTES as u64) as u32
    }
}

#[derive(Clone)]
pub struct Page {
    pub identity: Identity,
    pub pdf: Arc<PdfFile>,
    /// In the PDF, from 0.
    pub index: u32,
    pub rect: WorldRect,
}
