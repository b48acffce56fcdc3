//! The `search` command.

use std::io::{BufWriter, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::terminal::{Bar, ask_password, printable, tell};
use crate::document::recognised::{Unread, readable_items};
use crate::formats::Progress;
use crate::geometry::as_box;
use crate::library::{Library, boards_in};
use crate::pdf::PdfError;
use crate::render::Assets;
use crate::search::{Certainty, Filter, Haystack, Hit, Index, Query, Recognised};
use crate::store::{BoardFile, Drafts};

const DEEPEST_FOLDER: u8 = 16;

#[derive(Clone, Copy)]
pub struct Options {
    pub json: bool,
    pub only_notes: bool,
}

pub fn search(paths: &[PathBuf], text: &str, options: Options, assets: &Assets) -> Result<()> {
    let query = Query::new(text);
    let query = query
        .with_context(|| format!("{}: there is nothing to search for; give a word", paths[0].display()))?;
    match paths {
        [board] if !board.is_dir() => search_board(board, text, options, assets),
        _ => search_library(paths, &query, options, assets),
    }
}

/// One board is read afresh, so its protected PDFs can be searched too.
fn search_board(board: &Path, text: &str, options: Options, assets: &Assets) -> Result<()> {
    let file = BoardFile::read(board)?;
    super::warn_if_incomplete(&file);
    let layer = file.load()?;
    let (haystack, index) = (Haystack::of(&layer), Index::default());
    // Freeing a term's readings one by one would take as long as searching them, and the program is about to end.
    let readings = ManuallyDrop::new(file.readings());
    let recognised = ManuallyDrop::new(Recognised::of(&readable_items(&layer), &haystack.finder, &readings));
    let filter = Filter { only_notes: options.only_notes, document: None };
    let (hits, unread) = with_passwords(board, &haystack, assets, "searched", || {
        let (mut hits, mut failures) = (Vec::new(), Vec::new());
        let unread = index.search(&haystack, &recognised, text, filter, &assets.workers, |found, failed| {
            hits.extend(found);
            failures.extend(failed);
            true
        });
        ((hits, unread), failures)
    })?;
    not_covered(unread).inspect(|remark| tell(format!("{}: {remark}", board.display())));
    let (mut output, pages) = (BufWriter::new(std::io::stdout().lock()), &haystack.finder.pages);
    let has_several =
        pages.first().zip(pages.last()).is_some_and(|(first, last)| first.document.id != last.document.id);
    for hit in &hits {
        let document =
            hit.page.map(|page| &*pages[page].document.title).filter(|_| options.json || has_several);
        writeln!(output, "{}", printable(&serialize(hit, board, document, options.json)))?;
    }
    Ok(output.flush()?)
}

fn not_covered(unread: Unread) -> Option<String> {
    (!unread.is_empty())
        .then(|| format!("the search did not cover {unread}; run `quadrille recognise` first"))
}

/// Runs `read` again after asking for each password that it lacked, and names the pages that it could not
/// read.
pub(super) fn with_passwords<T>(
    board: &Path,
    haystack: &Haystack,
    assets: &Assets,
    verb: &str,
    read: impl Fn() -> (T, Vec<(usize, PdfError)>),
) -> Result<T> {
    loop {
        let (result, failures) = read();
        let failed =
            failures.iter().find(|(_, error)| matches!(error, PdfError::Password | PdfError::Unavailable(_)));
        // Unlocking asks for the password, or fails with the cause.
        if let Some(pdf) = failed.and_then(|(page, _)| haystack.finder.pages[*page].pdf()) {
            assets.workers.unlock(&pdf.file, &ask_password).with_context(|| board.display().to_string())?;
            if failures.iter().any(|failure| failure.1 == PdfError::Password) {
                continue;
            }
        }
        for (page, error) in &failures {
            tell(format!("{}: page {} was not {verb}: {error}", board.display(), page + 1));
        }
        return Ok(result);
    }
}

fn search_library(paths: &[PathBuf], query: &Query, options: Options, assets: &Assets) -> Result<()> {
    for path in paths {
        ensure!(path.exists(), "{}: there is no such board or folder", path.display());
    }
    let boards = paths
        .iter()
        .flat_map(|path| if path.is_dir() { boards_in(path, DEEPEST_FOLDER) } else { vec![path.clone()] });
    let (mut seen, mut library) =
        (rustc_hash::FxHashSet::default(), Library::open(&Drafts::of_user()?, assets)?);
    let (mut entries, mut remarks, bar) = (Vec::new(), Vec::new(), Bar::default());
    for board in boards.filter(|board| seen.insert(board.canonicalize().unwrap_or(board.clone()))) {
        match library.entry(&board) {
            Ok(entry) => entries.push(entry),
            // One damaged board in a folder must not hide the hits in the others.
            Err(error) if !paths.contains(&board) => remarks.push(format!("{error:#}; it was not searched")),
            Err(error) => return Err(error),
        }
    }
    bar.begin("Indexing", entries.iter().map(|entry| entry.summary.page_count() as u64).sum());
    for entry in entries.iter().filter(|_| !options.only_notes) {
        let (board, failures) = (entry.path.display(), library.index(entry, |pages| bar.advance(pages))?);
        remarks.extend(
            failures.iter().map(|(pdf, cause)| format!("{board}: pages of {pdf} were not searched: {cause}")),
        );
    }
    drop(bar);
    remarks.extend(seen.is_empty().then(|| "there are no boards there".into()));
    remarks.extend(not_covered(library.unread(&entries, options.only_notes)?));
    remarks.into_iter().for_each(tell);
    let (mut output, mut written) = (BufWriter::new(std::io::stdout().lock()), Ok(()));
    library.search(&entries, query, options.only_notes, |entry, hits| {
        written = hits.iter().try_for_each(|hit| {
            let document = hit.page.and_then(|page| entry.summary.place_of(page)).map(|(title, _)| title);
            let start = if options.json { String::new() } else { format!("{}: ", entry.path.display()) };
            writeln!(output, "{}", printable(&(start + &serialize(hit, &entry.path, document, options.json))))
        });
        written.is_ok()
    })?;
    Ok(written.and_then(|()| output.flush())?)
}

fn serialize(hit: &Hit, board: &Path, document: Option<&str>, json: bool) -> String {
    let (page, rect, text) = (hit.page.map(|page| page + 1), hit.bounds(), hit.context.concat());
    // A hit may run over several lines.
    let text = text.trim().replace(char::is_control, " ");
    let is_guess = hit.certainty == Certainty::Guess;
    let text = if is_guess && !json { format!("(guess) {text}") } else { text };
    match (page, document) {
        _ if json => {
            let (board, rect) = (board.to_string_lossy(), as_box::numbers(rect));
            let mut record =
                json!({ "board": board, "document": document, "page": page, "rect": rect, "text": text });
            if hit.certainty != Certainty::Exact {
                record["guess"] = is_guess.into();
            }
            record.to_string()
        }
        (Some(page), Some(document)) => format!("page {page}: {text} ({document})"),
        (Some(page), None) => format!("page {page}: {text}"),
        (None, _) => format!("at {:.0},{:.0}: {text}", rect.min.x, rect.min.y),
    }
}
