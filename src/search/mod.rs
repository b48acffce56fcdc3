//! Searching a board's PDFs, their comments, its typed text and what has been recognised, and listing its notes.

mod fold;
mod matching;
mod notes;
mod query;
mod spotting;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use fold::{folded, folded_letter};
pub(crate) use matching::match_pages;
pub use notes::{Note, NoteSource};
pub use query::{Certainty, Hit, Query};
pub use spotting::RecognisedText;

use crate::document::recognised::Unread;
use crate::document::{Annotation, DocumentLayer, Item, Letter, Object, Page, PageFinder, PageText, PdfPage};
use crate::pdf::{PdfError, PdfWorkers};
use crate::store::Readings;

/// A worker reads a batch of pages in one job, and a round is searched between two reports.
const BATCH: usize = 10;
const ROUND: usize = 6 * BATCH;
/// Past this, only the folded text of further pages is kept, and their letters are read again for a hit.
const KEPT_LETTERS: usize = (48 << 20) / size_of::<Letter>();

/// Says which parts of a board are searched.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Filter {
    pub document: Option<u64>,
    /// If it is set, a PDF's own text counts only where the user has highlighted it.
    pub only_notes: bool,
}

/// What there is to search, taken from the layer so that the search can run on another thread.
pub struct Haystack {
    pub finder: Arc<PageFinder>,
    /// These have a text, a comment or a quotation.
    pub objects: Vec<Arc<Object>>,
}

/// What has been recognised on a board, and what has not.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Recognised {
    pub texts: Vec<RecognisedText>,
    /// It counts no page.
    pub unread: Unread,
    /// These are the cache keys of the pages that have not been looked at. Most are no scans.
    pub unread_pages: rustc_hash::FxHashSet<(i64, u32, u64)>,
}

impl Recognised {
    pub fn of(items: &[Item], finder: &PageFinder, readings: &Readings) -> Self {
        let survey = readings.survey(items);
        let pages = survey.unread_items.iter().filter_map(|item| Some(item.page()?.pdf()?.cache_key()));
        let (unread, unread_pages) = (survey.unread(), pages.collect());
        Self { texts: RecognisedText::all(survey.placed, finder), unread, unread_pages }
    }

    pub fn texts_within(&self, only_notes: bool) -> impl Iterator<Item = &RecognisedText> {
        self.texts.iter().filter(move |text| text.is_handwriting() || !only_notes)
    }

    pub fn unread_within(&self, only_notes: bool) -> Unread {
        Unread { pictures: if only_notes { 0 } else { self.unread.pictures }, ..self.unread }
    }
}

/// A page of a PDF, with its number on the board.
type NumberedPage<'a> = (usize, &'a Page, &'a PdfPage);

impl Haystack {
    pub fn of(layer: &DocumentLayer) -> Self {
        let has_words = |object: &&Arc<Object>| {
            object.text.is_some() || object.comment.is_some() || object.kind.has_only_color()
        };
        let objects =
            layer.items().filter_map(|(_, item)| item.object()).filter(has_words).cloned().collect();
        Self { finder: layer.page_finder().clone(), objects }
    }

    pub fn page_of(&self, object: &Object) -> Option<usize> {
        self.finder.number_of(object.tags.parent?.page)
    }

    pub fn pdf_pages(&self) -> Vec<NumberedPage<'_>> {
        let pages = self.finder.pages.iter().enumerate();
        pages.filter_map(|(number, page)| Some((number, &**page, page.pdf()?))).collect()
    }
}

/// Returns runs of at most `length` pages of one PDF.
pub fn batches<'a, 'p>(
    pages: &'a [NumberedPage<'p>],
    length: usize,
) -> impl Iterator<Item = &'a [NumberedPage<'p>]> {
    pages.chunk_by(|a, b| a.2.file.id == b.2.file.id).flat_map(move |run| run.chunks(length))
}

/// Returns a page's text as it is compared, without spaces.
pub fn folded_letters(text: &PageText) -> String {
    let mut folded = String::new();
    fold::fold(text.letters.iter().map(|letter| letter.character), |character, _, _| folded.push(character));
    folded
}

struct Entry {
    folded: String,
    text: Option<Arc<PageText>>,
}

type ByPage<T> = Mutex<FxHashMap<(i64, u32, u64), Arc<T>>>;

/// The text and the annotations of the pages that have been read. They stay in memory, and are never saved.
#[derive(Default)]
pub struct Index {
    entries: ByPage<Entry>,
    annotations: ByPage<[Annotation]>,
    kept_letters: AtomicUsize,
}

impl Index {
    /// Gives `take` the hits in order, a few pages' at a time, until it returns false. With them
    /// come the pages that could not be read, as their numbers and the cause. Guesses come last.
    /// Returns what has yet to be recognised.
    pub fn search(
        &self,
        haystack: &Haystack,
        recognised: &Recognised,
        query: &str,
        filter: Filter,
        workers: &PdfWorkers,
        mut take: impl FnMut(Vec<Hit>, Vec<(usize, PdfError)>) -> bool,
    ) -> Unread {
        let Some(query) = Query::new(query) else { return Unread::default() };
        let is_wanted = |page: Option<usize>| {
            filter
                .document
                .is_none_or(|id| page.is_some_and(|page| haystack.finder.pages[page].document.id == id))
        };
        let objects = haystack
            .objects
            .iter()
            .map(|object| (object, haystack.page_of(object)))
            .filter(|(_, page)| is_wanted(*page));
        let mut typed = Vec::from_iter(
            objects.flat_map(|(object, page)| query.hits_in_object(object, page, filter.only_notes)),
        );
        let texts = recognised.texts_within(filter.only_notes).filter(|text| is_wanted(text.page));
        let (certain, guesses) = query.hits_in_recognised(texts);
        typed.extend(certain);
        let scans = AtomicUsize::new(0);
        let unread =
            || Unread { pages: scans.load(Ordering::Relaxed), ..recognised.unread_within(filter.only_notes) };
        typed.sort_by(|a, b| {
            (b.page.unwrap_or(usize::MAX).cmp(&a.page.unwrap_or(usize::MAX)))
                .then(b.bounds().min.y.total_cmp(&a.bounds().min.y))
        });
        let mut numbered = haystack.pdf_pages();
        numbered.retain(|page| !filter.only_notes && is_wanted(Some(page.0)));
        for round in numbered.chunks(ROUND) {
            let search = |batch: &&[NumberedPage<'_>]| -> Vec<_> {
                let entries = self.entries(batch.iter().map(|each| each.2).collect(), workers);
                let hits = |(&(number, page, pdf), entry): (&NumberedPage<'_>, Result<Arc<Entry>, _>)| {
                    let is_scan = entry.as_ref().is_ok_and(|entry| entry.folded.is_empty());
                    if is_scan && recognised.unread_pages.contains(&pdf.cache_key()) {
                        scans.fetch_add(1, Ordering::Relaxed);
                    }
                    let hits = entry.and_then(|entry| match query.may_match(entry.folded.as_bytes()) {
                        true => Ok(query.hits_in_page(
                            &*self.text(&entry, pdf, workers)?,
                            number,
                            &page.to_world(),
                        )),
                        false => Ok(Vec::new()),
                    });
                    hits.map_err(|error| (number, error))
                };
                batch.iter().zip(entries).map(hits).collect()
            };
            let (batches, mut hits, mut failures) =
                (Vec::from_iter(batches(round, BATCH)), Vec::new(), Vec::new());
            for outcome in batches.par_iter().with_max_len(1).flat_map_iter(search).collect::<Vec<_>>() {
                match outcome {
                    Ok(found) => hits.extend(found),
                    Err(failure) => failures.push(failure),
                }
            }
            let last = round[round.len() - 1].0;
            hits.extend(std::iter::from_fn(|| typed.pop_if(|hit| hit.page.is_some_and(|page| page <= last))));
            hits.sort_by_key(|hit| hit.page);
            if !take(hits, failures) {
                return unread();
            }
        }
        take(typed.into_iter().rev().chain(guesses).collect(), Vec::new());
        unread()
    }

    /// The pages must be of one PDF.
    fn entries(&self, pages: Vec<&PdfPage>, workers: &PdfWorkers) -> Vec<Result<Arc<Entry>, PdfError>> {
        let known = pages.iter().map(|page| self.entries.lock().get(&page.cache_key()).cloned().map(Ok));
        let keep = |(page, text): (&&PdfPage, Result<PageText, PdfError>)| {
            let text = text?;
            let has_room = self.kept_letters.fetch_add(text.letters.len(), Ordering::Relaxed) < KEPT_LETTERS;
            let entry =
                Arc::new(Entry { folded: folded_letters(&text), text: has_room.then(|| text.into()) });
            self.entries.lock().insert(page.cache_key(), entry.clone());
            Ok(entry)
        };
        known
            .collect::<Option<_>>()
            .unwrap_or_else(|| pages.iter().zip(workers.texts(&pages)).map(keep).collect())
    }

    fn text(&self, entry: &Entry, page: &PdfPage, workers: &PdfWorkers) -> Result<Arc<PageText>, PdfError> {
        entry.text.clone().map_or_else(|| workers.texts(&[page]).remove(0).map(Arc::new), Ok)
    }
}
