//! Bringing other files in and writing them out: one module a format.

mod demo;
mod import;
mod jsonl;
mod pdf;
mod png;

use std::io::BufWriter;
use std::path::Path;

use anyhow::{Context, Result};

pub use import::{IMPORTED_EXTENSIONS, Import, Source};
pub use jsonl::write_jsonl;
pub use png::write_png;

/// Hears how long work is going, and may stop it.
pub trait Progress: Sync {
    /// Starts a stage of `total` steps.
    fn begin(&self, what: &str, total: u64);
    /// An error cancels the work.
    fn advance(&self, steps: u64) -> Result<()>;
}

/// For work that nobody watches.
impl Progress for () {
    fn begin(&self, _: &str, _: u64) {}

    fn advance(&self, _: u64) -> Result<()> {
        Ok(())
    }
}

/// Replaces `path` only once `write` has succeeded.
fn write_whole(path: &Path, write: impl FnOnce(&mut BufWriter<&std::fs::File>) -> Result<()>) -> Result<()> {
    let attempt = || -> Result<()> {
        let file = crate::store::temporary_beside(path)?;
        let mut output = BufWriter::with_capacity(1 << 20, file.as_file());
        write(&mut output)?;
        output.into_inner().map_err(std::io::IntoInnerError::into_error)?;
        file.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    attempt().with_context(|| format!("{}: cannot export", path.display()))
}
