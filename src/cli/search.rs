//! The `search` command.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::terminal::{ask_password, printable, tell};
use crate::geometry::as_box;
use crate::pdf::PdfError;
use crate::render::Assets;
use crate::search::{Haystack, Hit, Index};
use crate::store::BoardFile;

pub fn search(board: &Path, text: &str, json: bool, assets: &Assets) -> Result<()> {
    let has_word = !crate::search::folded(text).is_empty();
    ensure!(has_word, "{}: there is nothing to search for; give a word", board.display());
    let (haystack, index) = (Haystack::of(&BoardFile::read(board)?.load()?), Index::default());
    loop {
        let (mut hits, mut failures) = (Vec::new(), Vec::new());
        index.search(&haystack, text, &assets.workers, |found, failed| {
            hits.extend(found);
            failures.extend(failed);
            true
        });
        let is_file_wide = |error: &PdfError| matches!(error, PdfError::Password | PdfError::Unavailable(_));
        // Unlocking asks for the password, or fails with the cause.
        let failed = failures.iter().find(|(_, error)| is_file_wide(error));
        if let Some(pdf) = failed.and_then(|(page, _)| haystack.finder.pages[*page].pdf()) {
            assets.workers.unlock(&pdf.file, &ask_password).with_context(|| board.display().to_string())?;
            if failures.iter().any(|failure| failure.1 == PdfError::Password) {
                continue;
            }
        }
        let mut output = BufWriter::new(std::io::stdout().lock());
        hits.iter().try_for_each(|hit| writeln!(output, "{}", printable(&serialize(hit, json))))?;
        for (page, error) in &failures {
            tell(format!("{}: page {} was not searched: {error}", board.display(), page + 1));
        }
        return Ok(output.flush()?);
    }
}

fn serialize(hit: &Hit, json: bool) -> String {
    let (page, rect, text) = (hit.page.map(|page| page + 1), hit.bounds(), hit.context.concat());
    // A hit may run over several lines.
    let text = text.trim().replace(char::is_control, " ");
    match page {
        _ if json => json!({ "page": page, "rect": as_box::numbers(rect), "text": text }).to_string(),
        Some(page) => format!("page {page}: {text}"),
        None => format!("at {:.0},{:.0}: {text}", rect.min.x, rect.min.y),
    }
}
