//! Searching as the user types, and the PDFs' outlines and page labels.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Session;
use super::reports::Report;
use crate::document::Attachment;
use crate::geometry::{Color, WorldRect};
use crate::pdf::TableOfContents;
use crate::render::OverlayShape;
use crate::search::{Haystack, Hit, Index};

const MOST_HITS: usize = 10_000;
/// More than this in view are too small to tell apart.
const MOST_MARKED: usize = 1500;
const MARK: Color = Color::rgb(0xffd400).with_alpha(0x58);
const CURRENT_MARK: Color = Color::rgb(0xff7a00).with_alpha(0x70);

#[derive(Default)]
pub struct Search {
    pub query: String,
    pub hits: Vec<Hit>,
    pub current: Option<usize>,
    pub is_running: bool,
    pub unreadable_pages: usize,
    /// The page that was in view, from which the first hit is counted.
    start: usize,
    /// Of the latest search. An earlier one stops when it sees this change.
    number: Arc<AtomicU64>,
    /// Locked by the search under way, so that the next does not read the same pages again.
    index: Arc<Mutex<Index>>,
}

impl Search {
    pub fn is_cut_short(&self) -> bool {
        self.hits.len() >= MOST_HITS
    }

    pub(super) fn marks(&self, view: WorldRect) -> impl Iterator<Item = OverlayShape> {
        let color = move |number| if Some(number) == self.current { CURRENT_MARK } else { MARK };
        let boxes = self
            .hits
            .iter()
            .enumerate()
            .flat_map(|(number, hit)| hit.boxes.iter().map(move |rect| (number, *rect)));
        boxes
            .filter(move |(_, rect)| rect.intersects(&view))
            .take(MOST_MARKED)
            .map(move |(number, rect)| OverlayShape::patch(rect, color(number)))
    }
}

/// By the PDF's id. `None` is on its way.
pub(super) type ContentsByFile = FxHashMap<i64, Option<Arc<TableOfContents>>>;

impl Session {
    /// Changes whenever what is known of the search or the outlines does.
    pub(crate) fn reading_state(&self) -> (u64, usize, Option<usize>, bool, usize) {
        let search = &self.search;
        (
            search.number.load(Relaxed),
            search.hits.len(),
            search.current,
            search.is_running,
            self.contents.values().flatten().count(),
        )
    }

    /// In place of the last search. An empty query only clears that.
    pub fn search_for(&mut self, query: &str) {
        let search = &mut self.search;
        search.query = query.into();
        let number = search.number.fetch_add(1, Relaxed) + 1;
        (search.hits, search.current, search.unreadable_pages) = (Vec::new(), None, 0);
        (search.is_running, search.start) =
            (!query.trim().is_empty(), self.editor.current_page().unwrap_or(0));
        if !search.is_running {
            return;
        }
        let (haystack, query) = (Haystack::of(self.editor.layer()), query.to_owned());
        let (latest, index, outbox, assets) =
            (search.number.clone(), search.index.clone(), self.outbox.clone(), self.host.assets.clone());
        std::thread::spawn(move || {
            let (index, mut count) = (index.lock(), 0);
            if latest.load(Relaxed) == number {
                index.search(&haystack, &query, &assets.workers, |mut hits, failures| {
                    hits.truncate(MOST_HITS - count);
                    count += hits.len();
                    outbox.send(Report::Found(number, Some((hits, failures.len()))));
                    latest.load(Relaxed) == number && count < MOST_HITS
                });
                outbox.send(Report::Found(number, None));
            }
        });
    }

    pub(super) fn take_in_found(&mut self, number: u64, found: Option<(Vec<Hit>, usize)>) {
        let search = &mut self.search;
        if number != search.number.load(Relaxed) {
            return;
        }
        search.is_running = found.is_some();
        if let Some((hits, unreadable)) = found {
            search.hits.extend(hits);
            search.unreadable_pages += unreadable;
        }
        let onward = search.hits.iter().position(|hit| hit.page.is_none_or(|page| page >= search.start));
        if let (None, Some(first)) = (search.current, onward.or((!search.is_running).then_some(0))) {
            self.show_hit(first);
        }
    }

    /// Goes round at either end.
    pub fn step_hit(&mut self, step: isize) {
        let count = self.search.hits.len().max(1) as isize;
        self.show_hit(
            self.search.current.map_or(0, |current| (current as isize + step).rem_euclid(count) as usize),
        );
    }

    pub fn show_hit(&mut self, number: usize) {
        if let Some(hit) = self.search.hits.get(number) {
            self.search.current = Some(number);
            self.editor.reveal(hit.bounds());
        }
    }

    /// Of the PDF at the centre of the view. The first call only starts reading them.
    pub fn contents(&mut self) -> Option<(Arc<Attachment>, Arc<TableOfContents>)> {
        let file = self.editor.layer().pages().nth(self.editor.current_page()?)?.1.pdf()?.file.clone();
        let contents = self.contents.entry(file.id).or_insert_with(|| {
            let (file, outbox, assets) = (file.clone(), self.outbox.clone(), self.host.assets.clone());
            // A PDF that cannot be read says so on its pages.
            std::thread::spawn(move || {
                outbox.send(Report::TableOfContents(
                    file.id,
                    assets.workers.contents(&file).unwrap_or_default(),
                ))
            });
            None
        });
        Some((file, contents.clone()?))
    }

    /// What a page calls itself, if that is known and is not simply its number on the board.
    pub fn label_of(&self, number: usize) -> Option<String> {
        let pdf = self.editor.layer().pages().nth(number)?.1.pdf()?;
        let label = self.contents.get(&pdf.file.id)?.as_ref()?.labels.get(pdf.index as usize)?;
        (!label.is_empty() && *label != (number + 1).to_string())
            .then(|| label.replace(char::is_control, " "))
    }

    /// The page, from 0, that has this label in the PDF at hand, or else this number on the board.
    /// "#" in front asks for the number.
    pub fn find_page(&mut self, typed: &str) -> Option<usize> {
        let typed = typed.trim();
        let labelled = self.contents().and_then(|(file, contents)| {
            let has_label = |pdf: &crate::document::PdfPage| {
                pdf.file.id == file.id
                    && contents.labels.get(pdf.index as usize).is_some_and(|label| {
                        !label.is_empty() && label.to_lowercase() == typed.to_lowercase()
                    })
            };
            self.editor.layer().pages().position(|(_, page)| page.pdf().is_some_and(has_label))
        });
        let numbered = || {
            typed
                .trim_start_matches('#')
                .trim()
                .parse::<usize>()
                .ok()?
                .checked_sub(1)
                .filter(|&number| number < self.editor.layer().page_count())
        };
        labelled.or_else(numbered)
    }
}
