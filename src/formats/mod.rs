//! Bringing other files in and writing them out: one module a format.

mod excalidraw_names;
mod photo;
mod read;
mod visible;
mod write;

use anyhow::Result;

pub(crate) use read::{Arrangement, DropTarget, IMPORTED_EXTENSIONS, OldPdf, pdf_at, read_revised};
pub use read::{Import, Imported, OwnCopy, Source};
pub use visible::close_board;
pub(crate) use visible::{Destination, lacks_pages, trim};
pub(crate) use write::{EXPORTED_EXTENSIONS, Scope};
pub use write::{Export, encode_png};

/// Hears how long work is going, and may stop it.
pub trait Progress: Sync {
    /// Starts a stage of `total` steps.
    fn begin(&self, what: &str, total: u64);
    /// An error cancels the work.
    fn advance(&self, steps: u64) -> Result<()>;
    /// Receives the pages of an import ahead of a long copy. They still read from the user's own file.
    fn preview(&self, _pages: Vec<crate::document::Item>) {}
}

/// This serves work that nobody watches.
impl Progress for () {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) -> Result<()> {
        Ok(())
    }
}

/// What reading and writing need from their caller.
#[derive(Clone, Copy)]
pub struct IoContext<'a> {
    pub assets: &'a crate::render::Assets,
    pub ask: crate::pdf::AskPassword<'a>,
    pub progress: &'a dyn Progress,
}
