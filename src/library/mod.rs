//! All of the user's boards together: what each is called and looks like, and searching them through an
//! index in the data folder.

mod letters;
mod summary;
mod tables;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use summary::Summary;

use crate::document::recognised::Unread;
use crate::document::{DocumentLayer, Item};
use crate::render::Assets;
use crate::search::{Haystack, Hit, Query, batches, folded_letters};
use crate::store::{BoardFile, Drafts, is_board_name};
use tables::{PageKey, Tables};

/// A worker reads this many pages in one job, and this many jobs are saved together.
const BATCH: usize = 20;
const BATCHES_A_COMMIT: usize = 16;
/// Hits are looked for in this many boards at once, after which a search that has enough can stop.
const BOARDS_A_ROUND: usize = 16;

pub struct Library {
    tables: Tables,
    /// These workers are never given a password, so nothing of a protected PDF can reach the index.
    assets: Assets,
}

/// A board as it was when it was last read.
#[derive(Clone)]
pub struct Entry {
    pub path: PathBuf,
    pub changed: std::time::SystemTime,
    pub summary: Arc<Summary>,
}

impl Library {
    pub fn open(drafts: &Drafts, assets: &Assets) -> Result<Self> {
        let mut tables = Tables::open(drafts)?;
        tidy(&mut tables)?;
        Ok(Self { tables, assets: Assets::new(assets.workers.without_passwords()) })
    }

    /// Drops from the index whatever is no longer in its board. It is called when a board has been closed.
    pub fn forget_deleted(drafts: &Drafts) {
        if Tables::exist(drafts) && Tables::open(drafts).and_then(|mut tables| tidy(&mut tables)).is_err() {
            tracing::warn!("the library's index could not be tidied");
        }
    }

    /// Reads the board if it has changed, but not its PDFs.
    pub fn entry(&mut self, path: &Path) -> Result<Entry> {
        let (place, changed) = (tables::name_of(path), path.metadata().and_then(|about| about.modified()));
        let summary = match self.tables.summary(&place)? {
            Some(summary) => summary,
            None => {
                let stamp = tables::stamp_of(path);
                let summary = Summary::of(&BoardFile::read(path)?)?;
                self.tables.put_board(&place, &stamp, summary.page_keys(), Some(&summary))?;
                summary
            }
        };
        Ok(Entry { path: path.into(), changed: changed?, summary: summary.into() })
    }

    /// Returns a small PNG of the board's first page, or else of all of it.
    pub fn thumbnail(&mut self, entry: &Entry) -> Result<Vec<u8>> {
        let place = tables::name_of(&entry.path);
        if let Some(known) = self.tables.thumbnail(&place)? {
            return Ok(known);
        }
        let file = BoardFile::read(&entry.path)?;
        let picture = summary::thumbnail(&file.load()?, &file.settings().layers, &self.assets)?;
        self.tables.put_thumbnail(&place, &picture).map(|()| picture)
    }

    /// Reads the pages of the board's PDFs that the index lacks. `progress` hears of them, and may cancel.
    /// Returns the names of the PDFs that cannot be searched, with the cause.
    pub fn index(
        &mut self,
        entry: &Entry,
        progress: impl Fn(u64) -> Result<()> + Sync,
    ) -> Result<Vec<(String, String)>> {
        let place = tables::name_of(&entry.path);
        let mut lacking = self.tables.lacking_pages(&place)?;
        if !lacking.is_empty() {
            let layer: DocumentLayer = BoardFile::read(&entry.path)?.load()?;
            let (haystack, workers) = (Haystack::of(&layer), &self.assets.workers);
            let mut pages = haystack.pdf_pages();
            pages.retain(|(_, _, pdf)| lacking.remove(&pdf.cache_key()));
            for round in Vec::from_iter(batches(&pages, BATCH)).chunks(BATCHES_A_COMMIT) {
                let rows = round.par_iter().with_max_len(1).map(|batch| {
                    progress(batch.len() as u64)?;
                    let pdfs = Vec::from_iter(batch.iter().map(|page| page.2));
                    let row = |(pdf, text): (&&crate::document::PdfPage, _)| match text {
                        Ok(text) => Ok((pdf.cache_key(), Ok((folded_letters(&text), letters::pack(&text)?)))),
                        // The next try may find PDFium, or the file.
                        Err(error @ crate::pdf::PdfError::Unavailable(_)) => Err(error.into()),
                        Err(error) => Ok((pdf.cache_key(), Err(error.to_string()))),
                    };
                    pdfs.iter().zip(workers.texts(&pdfs)).map(row).collect::<Result<Vec<_>>>()
                });
                self.tables.put_pages(rows.collect::<Result<Vec<_>>>()?.into_iter().flatten())?;
            }
        }
        let failures = self.tables.failed_pages(&place)?.into_iter();
        let mut named = Vec::from_iter(
            failures.filter_map(|(key, cause)| Some((entry.summary.title_of_page(key)?.to_owned(), cause))),
        );
        named.dedup();
        Ok(named)
    }

    /// Returns what has yet to be recognised on these boards.
    pub fn unread(&self, entries: &[Entry], only_notes: bool) -> Result<Unread> {
        let scans = if only_notes { FxHashSet::default() } else { self.tables.pages_without_text()? };
        let mut unread = Unread::default();
        for recognised in entries.iter().map(|entry| &entry.summary.recognised) {
            let pages = recognised.unread_pages.intersection(&scans).count();
            unread += Unread { pages, ..recognised.unread_within(only_notes) };
        }
        Ok(unread)
    }

    /// Gives `take` each board that has hits, in order, and then each that has guesses, until it returns false.
    pub fn search(
        &self,
        entries: &[Entry],
        query: &Query,
        only_notes: bool,
        mut take: impl FnMut(&Entry, Vec<Hit>) -> bool,
    ) -> Result<()> {
        let rows: FxHashMap<PageKey, i64> = if only_notes {
            FxHashMap::default()
        } else {
            self.tables.pages_that(|letters| query.may_match(letters))?
        };
        let mut guessed = Vec::new();
        for round in entries.chunks(BOARDS_A_ROUND) {
            let wanted = FxHashSet::from_iter(
                round.iter().flat_map(|entry| entry.summary.page_keys()).filter_map(|key| rows.get(&key)),
            );
            let packed: FxHashMap<_, _> =
                wanted.into_iter().map(|&row| Ok((row, self.tables.letters(row)?))).collect::<Result<_>>()?;
            let text = |key: PageKey| letters::PackedLetters::read(packed.get(rows.get(&key)?)?);
            let found: Vec<_> =
                round.par_iter().map(|entry| entry.summary.hits(query, only_notes, text)).collect();
            for (entry, (hits, guesses)) in round.iter().zip(found) {
                if !hits.is_empty() && !take(entry, hits) {
                    return Ok(());
                }
                guessed.extend((!guesses.is_empty()).then_some((entry, guesses)));
            }
        }
        guessed.into_iter().all(|(entry, guesses)| take(entry, guesses));
        Ok(())
    }
}

/// A board that has changed keeps only the text of the PDF pages that it still has.
fn tidy(tables: &mut Tables) -> Result<()> {
    let mut stale = tables.stamps()?;
    stale.retain(|(place, stamp)| tables::stamp_of(Path::new(place)) != *stamp);
    for (place, _) in &stale {
        let stamp = tables::stamp_of(Path::new(place));
        match BoardFile::read(Path::new(place)).and_then(|file| file.items_with_files()) {
            Ok(items) => {
                let pages =
                    items.iter().filter_map(Item::page).filter_map(|page| Some(page.pdf()?.cache_key()));
                tables.put_board(place, &stamp, pages, None)?
            }
            Err(_) => tables.remove_board(place)?,
        }
    }
    if stale.is_empty() { Ok(()) } else { tables.remove_unused_pages() }
}

/// Returns the drafts, the boards that have been opened, and those that lie beside them.
pub fn known_boards(drafts: &Drafts) -> Vec<PathBuf> {
    let recent = drafts.recent_boards();
    let folders = FxHashSet::from_iter(
        recent.iter().filter_map(|board| board.parent().map(PathBuf::from)).chain([drafts.beside("drafts")]),
    );
    let mut boards = Vec::from_iter(folders.iter().flat_map(|folder| boards_in(folder, 0)));
    boards.sort_by_cached_key(|board| {
        std::cmp::Reverse(board.metadata().and_then(|about| about.modified()).ok())
    });
    boards
}

/// Returns the boards in a folder, and up to `depth` folders below it, by name. Hidden ones are passed over.
pub fn boards_in(folder: &Path, depth: u8) -> Vec<PathBuf> {
    let mut entries = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
    entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    entries.sort_by_key(std::fs::DirEntry::file_name);
    let boards = |entry: std::fs::DirEntry| match entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        true => depth.checked_sub(1).map_or(Vec::new(), |depth| boards_in(&entry.path(), depth)),
        false => Vec::from_iter(Some(entry.path()).filter(|path| is_board_name(path))),
    };
    entries.into_iter().flat_map(boards).collect()
}
