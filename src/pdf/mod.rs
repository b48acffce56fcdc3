//! PDFium, in worker processes: pages in, pixels and extracted items out.
//!
//! PDFium is not thread-safe and parses strangers' files. Each worker is this same program with a
//! hidden command, under limits of time and memory, so a crash or a hang costs one page. Formulas are
//! typeset there too, for the same reason.

mod annotations;
mod assemble;
mod extract;
mod ffi;
mod objects;
mod pool;
mod process;
mod protocol;
mod prune;
mod reading_order;
mod rewrite;
mod worker;

pub(crate) use assemble::output_page::{Assembly, NewAnnotation, OutputPage};
pub use pool::PdfWorkers;
pub(crate) use protocol::{Heading, TableOfContents};
pub use protocol::{PdfError, Region};
pub(crate) use reading_order::order_of_lines;
pub use worker::serve;

/// Asks for a PDF's password, given its name and how many were wrong so far.
pub type AskPassword<'a> = &'a (dyn Fn(&str, u32) -> anyhow::Result<String> + Sync);

/// This hidden command turns the program into a worker.
pub const WORKER_COMMAND: &str = "pdf-worker";
pub const MAX_PAGES: usize = 20_000;
pub const PASSWORD_VARIABLE: &str = "QUADRILLE_PDF_PASSWORD";

pub fn password_in_environment() -> Option<String> {
    std::env::var(PASSWORD_VARIABLE).ok()
}

/// Offers the environment's password, once, for work that must not stop to ask.
pub fn password_without_asking(wrong: u32) -> anyhow::Result<String> {
    let given = if wrong == 0 { password_in_environment() } else { None };
    Ok(given.ok_or(PdfError::Password)?)
}
