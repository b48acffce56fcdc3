//! What painting needs besides the items, shared by all threads.

use super::pictures::Pictures;
use super::thumbnails::Thumbnails;
use crate::pdf::PdfWorkers;

pub struct Assets {
    pub workers: PdfWorkers,
    pub pictures: Pictures,
    pub(super) thumbnails: Thumbnails,
}

impl Assets {
    pub fn new(workers: PdfWorkers) -> Self {
        Self { workers, pictures: Pictures::default(), thumbnails: Thumbnails::default() }
    }
}
