//! Searching as the user types.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::reports::{Outbox, Report};
use crate::editor::{Destination, Editor};
use crate::geometry::{Color, WorldRect, index_box};
use crate::render::{Assets, OverlayShape};
use crate::search::{Haystack, Hit, Index};
use crate::spatial::Quadtree;

const MOST_HITS: usize = 10_000;
/// More than this in view are too small to tell apart.
const MOST_HIGHLIGHTS: usize = 1500;
const HIGHLIGHT: Color = Color::rgb(0xffd400).with_alpha(0x58);
const CURRENT_HIGHLIGHT: Color = Color::rgb(0xff7a00).with_alpha(0x70);

#[derive(Default)]
pub struct Search {
    pub query: String,
    pub filter: crate::search::Filter,
    pub hits: Vec<Hit>,
    pub current: Option<usize>,
    pub is_running: bool,
    pub unreadable_pages: usize,
    /// It is kept from one key to the next, until the board changes.
    pub(super) haystack: Option<Arc<Haystack>>,
    hits_by_place: Quadtree<usize>,
    /// The first hit is counted from this page, which was in view.
    start: usize,
    /// An earlier search stops when it sees this change.
    number: Arc<AtomicU64>,
    /// The search under way locks this, so that the next does not read the same pages again.
    index: Arc<Mutex<Index>>,
}

impl Search {
    pub fn is_cut_short(&self) -> bool {
        self.hits.len() >= MOST_HITS
    }

    /// The result changes whenever what is known of the search does.
    pub fn revision(&self) -> (u64, usize, Option<usize>, bool) {
        (self.number.load(Relaxed), self.hits.len(), self.current, self.is_running)
    }

    pub(super) fn highlights(&self, view: WorldRect) -> impl Iterator<Item = OverlayShape> {
        let mut numbers = Vec::new();
        self.hits_by_place.query(index_box(view), |number| numbers.push(number));
        numbers.sort_unstable();
        numbers.into_iter().take(MOST_HIGHLIGHTS).flat_map(|number| {
            let color = if Some(number) == self.current { CURRENT_HIGHLIGHT } else { HIGHLIGHT };
            self.hits[number].boxes.iter().map(move |&rect| OverlayShape::fill(rect, color))
        })
    }

    /// It takes the place of the last search. An empty query only clears that.
    pub(super) fn start(&mut self, query: &str, editor: &Editor, assets: Arc<Assets>, outbox: Outbox) {
        let (latest, index) = (self.number.clone(), self.index.clone());
        let (number, is_running) = (latest.fetch_add(1, Relaxed) + 1, !query.trim().is_empty());
        (self.query, self.is_running, self.start) =
            (query.into(), is_running, editor.current_page().unwrap_or(0));
        (self.hits, self.hits_by_place, self.current, self.unreadable_pages) = Default::default();
        if !is_running {
            return;
        }
        if !editor.board.settings.layers.is_empty() {
            self.haystack = None;
        }
        let shown = || {
            let mut haystack = Haystack::of(editor.board.layer());
            haystack.objects.retain(|object| editor.board.shows(object.tags));
            haystack.into()
        };
        let haystack = self.haystack.get_or_insert_with(shown).clone();
        let (query, filter) = (self.query.clone(), self.filter);
        std::thread::spawn(move || {
            let (index, mut count) = (index.lock(), 0);
            if latest.load(Relaxed) == number {
                index.search(&haystack, &query, filter, &assets.workers, |mut hits, failures| {
                    hits.truncate(MOST_HITS - count);
                    count += hits.len();
                    outbox.send(Report::Found(number, Some((hits, failures.len()))));
                    latest.load(Relaxed) == number && count < MOST_HITS
                });
                outbox.send(Report::Found(number, None));
            }
        });
    }

    pub(super) fn receive(&mut self, number: u64, found: Option<(Vec<Hit>, usize)>, editor: &mut Editor) {
        if number != self.number.load(Relaxed) {
            return;
        }
        self.is_running = found.is_some();
        let (hits, unreadable) = found.unwrap_or_default();
        self.unreadable_pages += unreadable;
        for hit in hits {
            self.hits_by_place.insert(self.hits.len(), index_box(hit.bounds()));
            self.hits.push(hit);
        }
        let onward = self.hits.iter().position(|hit| hit.page.is_none_or(|page| page >= self.start));
        if self.current.is_none() && (onward.is_some() || !self.is_running) {
            self.show_hit(onward.unwrap_or(0), editor);
        }
    }

    /// Shows a hit that the library has found. It stays marked until the next gesture or search.
    pub(crate) fn mark(&mut self, hit: Hit, editor: &mut Editor) {
        self.hits_by_place = [(0, index_box(hit.bounds()))].into_iter().collect();
        self.hits = vec![hit];
        self.show_hit(0, editor);
    }

    pub(super) fn clear_mark(&mut self) {
        if self.query.is_empty() {
            (self.hits, self.hits_by_place, self.current) = Default::default();
        }
    }

    pub(super) fn next_hit(&self) -> Option<Destination> {
        Some(Destination::Reveal(self.hits.get(self.current? + 1).or(self.hits.first())?.bounds()))
    }

    /// It goes round at either end.
    pub fn step(&mut self, step: isize, editor: &mut Editor) {
        let count = self.hits.len().max(1) as isize;
        let next = self.current.map_or(0, |current| (current as isize + step).rem_euclid(count));
        self.show_hit(next as usize, editor);
    }

    pub fn show_hit(&mut self, number: usize, editor: &mut Editor) {
        if let Some(hit) = self.hits.get(number) {
            self.current = Some(number);
            editor.go_to(Destination::Reveal(hit.bounds()));
        }
    }
}
