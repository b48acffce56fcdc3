//! Searching as the user types.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::Session;
use super::reports::Report;
use crate::document::recognised::{Unread, readable_items};
use crate::editor::{Destination, Editor};
use crate::geometry::{Color, WorldRect, index_box};
use crate::render::OverlayShape;
use crate::search::{Certainty, Haystack, Hit, Index, Recognised};
use crate::spatial::Quadtree;

const MOST_HITS: usize = 10_000;
/// More than this in view are too small to tell apart.
const MOST_HIGHLIGHTS: usize = 1500;
const HIGHLIGHT: Color = Color::rgb(0xffd400).with_alpha(0x58);
const CURRENT_HIGHLIGHT: Color = Color::rgb(0xff7a00).with_alpha(0x70);

const GUESS_HIGHLIGHT: Color = Color::rgb(0x8aa4c8).with_alpha(0x48);

/// What has been recognised is worked out on the search's thread.
type LazyRecognised = LazyLock<Recognised, Box<dyn FnOnce() -> Recognised + Send>>;

pub(super) enum Found {
    /// These come with how many pages could not be read.
    Hits(Vec<Hit>, usize),
    /// The search has ended.
    All(Unread),
}

#[derive(Default)]
pub struct Search {
    pub query: String,
    pub filter: crate::search::Filter,
    pub hits: Vec<Hit>,
    pub current: Option<usize>,
    pub is_running: bool,
    pub unreadable_pages: usize,
    /// This has yet to be recognised.
    pub unread: Unread,
    /// It is kept from one key to the next, until the board changes.
    pub(super) haystack: Option<Arc<(Haystack, LazyRecognised)>>,
    /// More has been recognised since the search began.
    is_outdated: bool,
    /// While a search is repeated for that reason, its hits gather here, and the old ones stay on show.
    renewed: Option<Vec<Hit>>,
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
            let color = match self.hits[number].certainty {
                _ if Some(number) == self.current => CURRENT_HIGHLIGHT,
                Certainty::Guess => GUESS_HIGHLIGHT,
                Certainty::Exact | Certainty::Recognised => HIGHLIGHT,
            };
            self.hits[number].boxes.iter().map(move |&rect| OverlayShape::fill(rect, color))
        })
    }

    /// Ends the last search, and gets ready for this one.
    pub(super) fn clear(&mut self, query: &str, editor: &Editor) {
        (self.query, self.start) = (query.into(), editor.current_page().unwrap_or(0));
        (self.hits, self.hits_by_place, self.current, self.unread, self.renewed) = Default::default();
    }

    pub(super) fn outdate(&mut self) {
        (self.haystack, self.is_outdated) = (None, true);
    }

    fn add(&mut self, hits: Vec<Hit>) {
        for hit in hits {
            self.hits_by_place.insert(self.hits.len(), index_box(hit.bounds()));
            self.hits.push(hit);
        }
    }

    pub(super) fn receive(&mut self, number: u64, found: Found, editor: &mut Editor) {
        if number != self.number.load(Relaxed) {
            return;
        }
        match found {
            Found::Hits(hits, unreadable) => {
                self.unreadable_pages += unreadable;
                match &mut self.renewed {
                    Some(renewed) => return renewed.extend(hits),
                    None => self.add(hits),
                }
            }
            Found::All(unread) => (self.unread, self.is_running) = (unread, false),
        }
        if let Some(renewed) = self.renewed.take() {
            // The user may be at work elsewhere, so the view stays where it is.
            let shown = self.current.map(|current| self.hits[current].bounds());
            (self.hits, self.hits_by_place) = Default::default();
            self.add(renewed);
            self.current = self.hits.iter().position(|hit| Some(hit.bounds()) == shown);
            return;
        }
        let is_onward =
            |hit: &Hit| hit.certainty != Certainty::Guess && hit.page.is_none_or(|page| page >= self.start);
        let onward = self.hits.iter().position(is_onward);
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

impl Session {
    /// Repeats the search if more has been recognised.
    pub(super) fn refresh_search(&mut self) {
        if self.search.is_outdated && !self.search.is_running && !self.search.query.is_empty() {
            self.search.renewed = Some(Vec::new());
            self.run_search();
        }
    }

    pub(super) fn run_search(&mut self) {
        let (search, board) = (&mut self.search, &self.editor.board);
        let (latest, index) = (search.number.clone(), search.index.clone());
        let number = latest.fetch_add(1, Relaxed) + 1;
        (search.is_running, search.is_outdated, search.unreadable_pages) =
            (!search.query.trim().is_empty(), false, 0);
        if !search.is_running {
            return;
        }
        if !board.settings.layers.is_empty() {
            search.haystack = None;
        }
        let shown = || {
            let (mut haystack, mut items) = (Haystack::of(board.layer()), readable_items(board.layer()));
            haystack.objects.retain(|object| board.shows(object.tags));
            items.retain(|item| item.page().is_some() || board.shows(item.tags()));
            let (finder, readings) = (haystack.finder.clone(), self.recognition.readings.clone());
            Arc::new((
                haystack,
                LazyRecognised::new(Box::new(move || Recognised::of(&items, &finder, &readings))),
            ))
        };
        let shown = search.haystack.get_or_insert_with(shown).clone();
        let (query, filter) = (search.query.clone(), search.filter);
        let (assets, outbox) = (self.host.assets.clone(), self.outbox.clone());
        std::thread::spawn(move || {
            let (index, mut count) = (index.lock(), 0);
            if latest.load(Relaxed) == number {
                let unread = index.search(
                    &shown.0,
                    &shown.1,
                    &query,
                    filter,
                    &assets.workers,
                    |mut hits, failures| {
                        hits.truncate(MOST_HITS - count);
                        count += hits.len();
                        outbox.send(Report::Found(number, Found::Hits(hits, failures.len())));
                        latest.load(Relaxed) == number && count < MOST_HITS
                    },
                );
                outbox.send(Report::Found(number, Found::All(unread)));
            }
        });
    }
}
