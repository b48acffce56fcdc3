//! Finding the board that holds the notes on a PDF, though either was renamed or the PDF has changed.

use std::cell::LazyCell;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::document::{Attachment, Item, PIECE_BYTES, PdfPage};
use crate::files::Access;
use crate::store::database::sql::all;
use crate::store::{BoardFile, Drafts, is_board_name, on_disk, place};

/// This is enough of a file to tell it from another of the same length, without a long wait.
const FINGERPRINT_BYTES: u64 = 64 << 20;
const INDEX: &str = "sources.json";
const MOST_SOURCES: usize = 2000;
const MOST_BOARDS_BESIDE: usize = 50;

/// A PDF that was brought onto a board.
#[derive(Serialize, Deserialize)]
struct Source {
    path: String,
    fingerprint: u32,
    /// The PDF has this name on the board.
    name: String,
    board: String,
    board_id: i64,
}

/// A board with notes on a PDF.
#[derive(Clone, Debug, PartialEq)]
pub struct Notes {
    pub board: PathBuf,
    /// The PDF has this name on the board.
    pub name: String,
    /// It is set if the PDF has changed since the board took its copy.
    pub is_outdated: bool,
    /// It is set if the board's PDF shares only its name with this one, and may well be another.
    pub is_guess: bool,
    board_id: i64,
}

pub(crate) fn fingerprint(files: &[PathBuf]) -> Result<u32> {
    let mut hasher = crc32fast::Hasher::new();
    for path in files {
        let mut read = || -> Result<()> {
            let (file, length) = crate::files::open(path)?;
            hasher.update(&length.to_le_bytes());
            let mut start = BufReader::with_capacity(PIECE_BYTES, file.take(FINGERPRINT_BYTES));
            while let piece @ [_, ..] = start.fill_buf()? {
                hasher.update(piece);
                let length = piece.len();
                start.consume(length);
            }
            Ok(())
        };
        read().with_context(|| path.display().to_string())?;
    }
    Ok(hasher.finalize())
}

fn stored_fingerprint(file: &Attachment) -> Option<u32> {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&file.length.to_le_bytes());
    for index in 0..file.piece_count().min((FINGERPRINT_BYTES / PIECE_BYTES as u64) as u32) {
        hasher.update(&file.pieces.piece(index).ok()?);
    }
    Some(hasher.finalize())
}

fn path_key(path: &Path) -> String {
    place(path).to_string_lossy().into_owned()
}

impl Drafts {
    /// The latest source is first.
    fn sources(&self) -> Vec<Source> {
        serde_json::from_slice(&std::fs::read(self.beside(INDEX)).unwrap_or_default()).unwrap_or_default()
    }

    fn set_sources(&self, mut sources: Vec<Source>) {
        sources.truncate(MOST_SOURCES);
        self.write_state(INDEX, &serde_json::to_vec(&sources).unwrap_or_default());
    }

    /// Notes that these files, as they are now, are on this board under their own names.
    pub fn remember_sources(&self, files: &[&Path], board: &Path, board_id: i64) {
        if self.holds(board) {
            Access::of_copy(files.iter().copied()).restrict(board);
        }
        for pdf in files.iter().filter(|file| crate::files::is_pdf(file)) {
            self.remember_source(pdf, crate::files::name(pdf), board, board_id);
        }
    }

    fn remember_source(&self, pdf: &Path, name: String, board: &Path, board_id: i64) {
        let Ok(fingerprint) = fingerprint(&[pdf.into()]) else { return };
        let mut sources = self.sources();
        let new = Source { path: path_key(pdf), fingerprint, name, board: path_key(board), board_id };
        sources.retain(|old| (&old.path, &old.board) != (&new.path, &new.board));
        sources.insert(0, new);
        self.set_sources(sources);
    }

    /// Notes that a board was exported over `pdf`. If that was its source, it is not a revision now.
    pub fn remember_export(&self, pdf: &Path, board_id: i64) {
        let (path, mut sources) = (path_key(pdf), self.sources());
        if let Some(source) =
            sources.iter_mut().find(|source| source.path == path && source.board_id == board_id)
            && let Ok(fingerprint) = fingerprint(&[pdf.into()])
        {
            source.fingerprint = fingerprint;
            self.set_sources(sources);
        }
    }

    /// Notes that work on a board goes on in a new file.
    pub fn remember_move(&self, from: &Path, to: &Path) {
        let (old, mut sources) = (path_key(from), self.sources());
        if sources.iter().any(|source| source.board == old) {
            for source in sources.iter_mut().filter(|source| source.board == old) {
                source.board = path_key(to);
            }
            self.set_sources(sources);
        }
        if self.holds(from) {
            self.move_versions(from, to);
        }
    }

    /// Finds the board with notes on these very bytes, or else on an earlier file in this place.
    pub fn notes_on(&self, pdf: &Path) -> Option<Notes> {
        let notes = self.find_notes(pdf)?;
        if !notes.is_outdated {
            // It may have been renamed, and will next be recompiled under its new name.
            self.remember_source(pdf, notes.name.clone(), &notes.board, notes.board_id);
        }
        Some(notes)
    }

    fn find_notes(&self, pdf: &Path) -> Option<Notes> {
        let (fingerprint, length) = (fingerprint(&[pdf.into()]).ok()?, crate::files::length(pdf).ok()?);
        let (path, name, sources) = (path_key(pdf), crate::files::name(pdf), self.sources());
        // Boards that were made by a script or by version 0.1.0 are not in the index.
        let beside = place(pdf).with_file_name("").read_dir().into_iter().flatten().flatten();
        let beside = beside.map(|entry| entry.path()).filter(|path| is_board_name(path));
        let beside: Vec<_> = beside.take(MOST_BOARDS_BESIDE).collect();
        let others =
            [self.recent_boards(), Vec::from_iter(self.with_fingerprint(fingerprint)), beside.clone()]
                .concat();

        let by_source = |source: &Source| {
            let is_it =
                |other: &&PathBuf| BoardFile::read(other).is_ok_and(|file| file.id() == source.board_id);
            let board = PathBuf::from(&source.board);
            let board = if board.exists() { board } else { others.iter().find(is_it)?.clone() };
            let is_outdated = source.fingerprint != fingerprint;
            notes_in(&board, |_, _| true, |page| page.file.name == source.name)
                .map(|notes| Notes { is_outdated, ..notes })
        };
        let hash = LazyCell::new(|| on_disk(pdf).ok()?.sha256().ok());
        let by_bytes = |board: &PathBuf| {
            let is_same = |page: &PdfPage| match &page.origin {
                Some(origin) => hash.as_ref() == Some(&origin.sha256),
                None => page.file.length == length && stored_fingerprint(&page.file) == Some(fingerprint),
            };
            notes_in(board, |its_name, its_length| its_length == length || its_name == name, is_same)
        };
        let by_name = |board: &PathBuf| {
            let is_indexed = sources.iter().any(|source| source.board == path_key(board));
            let is_guess = !self.holds(board) && !beside.contains(&place(board));
            let is_old = |page: &PdfPage| page.file.name == name;
            let notes = (!is_indexed).then(|| notes_in(board, |stored, _| stored == name, is_old))?;
            notes.map(|notes| Notes { is_outdated: true, is_guess, ..notes })
        };
        let same_bytes =
            sources.iter().filter(|source| source.fingerprint == fingerprint).find_map(by_source);
        same_bytes
            .or_else(|| others.iter().find_map(by_bytes))
            .or_else(|| sources.iter().filter(|source| source.path == path).find_map(by_source))
            .or_else(|| others.iter().filter_map(by_name).min_by_key(|notes| notes.is_guess))
    }
}

/// Finds notes if the board has a page of a PDF that `is_wanted`, and anything besides pages. It is read
/// only if the name and length of one of its files show that it `may_hold` that PDF.
fn notes_in(
    board: &Path,
    may_hold: impl Fn(&str, u64) -> bool,
    is_wanted: impl Fn(&PdfPage) -> bool,
) -> Option<Notes> {
    let file = BoardFile::read(board).ok()?;
    let files = |connection: &_| all(connection, "SELECT name, length FROM files", |row| Ok(row.try_into()?));
    let stored: Vec<(String, i64)> = file.database.read(files).ok()?;
    if !stored.iter().any(|(name, length)| may_hold(name, *length as u64)) {
        return None;
    }
    let (items, mut seen) = (
        file.database.stored_items(crate::store::read::ErasedStrokes::Repack).ok()?.0,
        rustc_hash::FxHashSet::default(),
    );
    let mut pages = items.iter().filter_map(Item::pdf_page).filter(|page| seen.insert(page.file.id));
    let name = pages.find(|page| is_wanted(page))?.file.name.clone();
    let has_notes = items.iter().any(|item| item.page().is_none());
    let (board, board_id) = (board.into(), file.id());
    has_notes.then_some(Notes { board, name, is_outdated: false, is_guess: false, board_id })
}
