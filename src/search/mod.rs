//! Searching a board's PDFs, their comments and its typed text.

mod fold;
mod matching;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use memchr::memmem::Finder;
use parking_lot::Mutex;
use parley::{Cursor, Selection};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub(crate) use fold::folded;
use fold::{Folded, Gap};
pub(crate) use matching::match_pages;

use crate::document::{DocumentLayer, Letter, Object, Page, PageFinder, PageText, PdfPage};
use crate::geometry::{WorldRect, union_of};
use crate::pdf::{PdfError, PdfWorkers};

/// A worker reads a batch of pages in one job, and a round is searched between two reports.
const BATCH: usize = 10;
const ROUND: usize = 6 * BATCH;
/// Past this, only the folded text of further pages is kept, and their letters are read again for a hit.
const KEPT_LETTERS: usize = (48 << 20) / size_of::<Letter>();
/// A hit has this many characters of context before it and after it.
const CONTEXT: (usize, usize) = (16, 48);

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Pages count from 0, across the board.
    pub page: Option<usize>,
    /// There is one box for each line.
    pub boxes: Vec<WorldRect>,
    /// These are the words before it, the hit as it is written, and the words after it.
    pub context: [String; 3],
}

impl Hit {
    pub fn bounds(&self) -> WorldRect {
        union_of(self.boxes.iter().copied()).unwrap_or_default()
    }
}

/// What there is to search, taken from the layer so that the search can run on another thread.
pub struct Haystack {
    pub finder: Arc<PageFinder>,
    texts: Vec<Arc<Object>>,
}

impl Haystack {
    pub fn of(layer: &DocumentLayer) -> Self {
        let objects = layer.items().filter_map(|(_, item)| item.object());
        let texts = objects.filter(|object| object.text.is_some()).cloned().collect();
        Self { finder: layer.page_finder().clone(), texts }
    }
}

struct Query<'a> {
    finder: Finder<'a>,
    gaps: &'a [Gap],
}

struct Entry {
    /// It has no spaces.
    folded: String,
    text: Option<Arc<PageText>>,
}

/// The text of the pages that have been searched. It stays in memory, and is never saved.
#[derive(Default)]
pub struct Index {
    entries: Mutex<FxHashMap<(i64, u32), Arc<Entry>>>,
    kept_letters: AtomicUsize,
}

impl Index {
    /// Gives `take` the hits in order, a few pages' at a time, until it returns false. With them
    /// come the pages that could not be read, as their numbers and the cause.
    pub fn search(
        &self,
        haystack: &Haystack,
        query: &str,
        workers: &PdfWorkers,
        mut take: impl FnMut(Vec<Hit>, Vec<(usize, PdfError)>) -> bool,
    ) {
        let query = Folded::of(query.chars());
        if query.letters.is_empty() {
            return;
        }
        let query = Query { finder: Finder::new(&query.letters), gaps: &query.gaps };

        let mut typed: Vec<_> = haystack
            .texts
            .iter()
            .flat_map(|object| hits_in_object(object, &query, &haystack.finder))
            .collect();

        typed.sort_by(|a, b| {
            (b.page.unwrap_or(usize::MAX).cmp(&a.page.unwrap_or(usize::MAX)))
                .then(b.bounds().min.y.total_cmp(&a.bounds().min.y))
        });

        let pages = haystack.finder.pages.iter().enumerate();
        let numbered: Vec<_> =
            pages.filter_map(|(number, page)| Some((number, &**page, page.pdf()?))).collect();
        for round in numbered.chunks(ROUND) {
            let batches: Vec<_> =
                round.chunk_by(|a, b| a.2.file.id == b.2.file.id).flat_map(|run| run.chunks(BATCH)).collect();
            let search = |batch: &&[(usize, &Page, &PdfPage)]| -> Vec<_> {
                let entries = self.entries(batch.iter().map(|each| each.2).collect(), workers);
                let hits = |(&(number, page, pdf), entry): (_, Result<Arc<Entry>, _>)| {
                    let hits = entry
                        .and_then(|entry| self.hits_in_page((number, page, pdf), &entry, &query, workers));
                    hits.map_err(|error| (number, error))
                };
                batch.iter().zip(entries).map(hits).collect()
            };
            let (mut hits, mut failures) = (Vec::new(), Vec::new());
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
                return;
            }
        }
        typed.reverse();
        take(typed, Vec::new());
    }

    /// The pages must be of one PDF.
    fn entries(&self, pages: Vec<&PdfPage>, workers: &PdfWorkers) -> Vec<Result<Arc<Entry>, PdfError>> {
        let known: Option<Vec<_>> = {
            let entries = self.entries.lock();
            pages.iter().map(|page| entries.get(&(page.file.id, page.index)).cloned().map(Ok)).collect()
        };
        let keep = |(page, text): (&&PdfPage, Result<PageText, PdfError>)| {
            let (text, mut folded) = (text?, String::new());
            fold::fold(text.letters.iter().map(|letter| letter.character), |character, _, _| {
                folded.push(character)
            });
            let has_room = self.kept_letters.fetch_add(text.letters.len(), Ordering::Relaxed) < KEPT_LETTERS;
            let entry = Arc::new(Entry { folded, text: has_room.then(|| text.into()) });
            self.entries.lock().insert((page.file.id, page.index), entry.clone());
            Ok(entry)
        };
        known.unwrap_or_else(|| pages.iter().zip(workers.texts(&pages)).map(keep).collect())
    }

    fn hits_in_page(
        &self,
        (number, page, pdf): (usize, &Page, &PdfPage),
        entry: &Entry,
        query: &Query<'_>,
        workers: &PdfWorkers,
    ) -> Result<Vec<Hit>, PdfError> {
        if query.finder.find(entry.folded.as_bytes()).is_none() {
            return Ok(Vec::new());
        }
        let text = entry.text.clone().map_or_else(|| workers.texts(&[pdf]).remove(0).map(Arc::new), Ok)?;
        let characters: Vec<_> = text.letters.iter().map(|letter| letter.character).collect();
        let hit = |range: Range<usize>| {
            let mut boxes: Vec<_> =
                text.lines(range.clone()).into_iter().map(|line| page.place(line)).collect();
            // Some fonts give their letters no size.
            if boxes.is_empty() {
                boxes.push(page.place(text.letters[range.start].bounds).inflate(4.0, 4.0));
            }
            Hit { page: Some(number), boxes, context: context(&characters, range) }
        };
        Ok(matches(&characters, query).into_iter().map(hit).collect())
    }
}

/// The ranges are positions among `characters`.
fn matches(characters: &[char], query: &Query<'_>) -> Vec<Range<usize>> {
    let (text, length) = (Folded::of(characters.iter().copied()), query.gaps.len());
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = query.finder.find(&text.letters.as_bytes()[from..]).map(|offset| from + offset) {
        let mut gaps = text.gaps[start..].iter().zip(query.gaps).skip(1);
        from = start + 1;
        if gaps.all(|(gap, wanted)| gap.matches(*wanted)) {
            found.push(text.origins[start]..text.origins[start + length - 1] + 1);
            from = start + length;
        }
    }
    found
}

fn hits_in_object(object: &Object, query: &Query<'_>, finder: &PageFinder) -> Vec<Hit> {
    let Some(content) = object.text.as_ref().map(|text| &text.content) else { return Vec::new() };
    let (mut starts, characters): (Vec<_>, Vec<_>) = content.char_indices().unzip();
    starts.push(content.len());
    let hit = |range: Range<usize>| {
        let (_, layout, to_world) = object.layout()?;
        let [from, to] = [range.start, range.end]
            .map(|index| Cursor::from_byte_index(layout, starts[index], Default::default()));
        let placed = |(line, _): (parley::BoundingBox, _)| {
            to_world
                .outer_transformed_box(&WorldRect::new((line.x0, line.y0).into(), (line.x1, line.y1).into()))
        };
        let boxes = Selection::new(from, to).geometry(layout).into_iter().map(placed).collect();
        let page = object.tags.parent.and_then(|parent| finder.number_of(parent.page));
        Some(Hit { page, boxes, context: context(&characters, range) })
    };
    matches(&characters, query).into_iter().filter_map(hit).collect()
}

fn context(characters: &[char], hit: Range<usize>) -> [String; 3] {
    let (start, end) = (hit.start.saturating_sub(CONTEXT.0), (hit.end + CONTEXT.1).min(characters.len()));
    let start =
        (start..=hit.start).find(|&at| at == 0 || characters[at - 1].is_whitespace()).unwrap_or(start);
    let to_text = |range: Range<usize>| {
        characters[range]
            .iter()
            // Private-use codes, such as the parts of a large bracket, mean something only in their own font.
            .filter(|each| !matches!(each, '\u{ad}' | '\u{e000}'..='\u{f8ff}'))
            .map(|&each| if each.is_whitespace() { ' ' } else { each })
            .collect()
    };
    [to_text(start..hit.start), to_text(hit.clone()), to_text(hit.end..end)]
}
