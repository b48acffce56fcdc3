//! What painting needs besides the items, shared by all threads.

pub(super) mod pictures;
mod previews;
mod pyramid;
pub(super) mod thumbnails;

use crate::pdf::PdfWorkers;
use pictures::Pictures;
use thumbnails::Thumbnails;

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
