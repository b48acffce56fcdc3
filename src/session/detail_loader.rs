//! Bringing what lies near a resting view into the board in full: the strokes of packed chunks, and
//! the items of PDF pages.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::board::Board;
use crate::document::{ExtractedPage, Item, ItemKey, Page, Strokes};
use crate::geometry::{View, WorldRect};
use crate::render::{Assets, Lane, PaintPool, extract, pages_to_extract};
use crate::store::Readings;

/// With more in view, single strokes are too small to be worth a slot each.
const MOST_CHUNKS: usize = 32;

/// A failure is left out, since the tiles read the same things and report it.
pub(super) enum Detail {
    Chunk(ItemKey, Option<Arc<Strokes>>),
    Page(ItemKey, Option<ExtractedPage>),
}

pub(super) struct DetailLoader {
    pool: PaintPool<Detail>,
    /// Nothing is done twice for the view that was last looked at.
    last_view: Option<View>,
    loading: FxHashSet<ItemKey>,
    is_extracting: bool,
    /// The page that is being extracted may have gained text since.
    is_outdated: bool,
    /// The nearest comes last.
    waiting_pages: Vec<(ItemKey, Arc<Page>)>,
}

impl DetailLoader {
    pub fn new(pool: PaintPool<Detail>) -> Self {
        let (loading, waiting_pages) = Default::default();
        Self { pool, last_view: None, loading, is_extracting: false, is_outdated: false, waiting_pages }
    }

    pub fn invalidate(&mut self) {
        (self.last_view, self.is_outdated) = (None, self.is_extracting);
    }

    pub fn is_busy(&self) -> bool {
        self.is_extracting || !self.loading.is_empty()
    }

    /// Adds what has been loaded to the board. It looks as it did, so nothing is repainted.
    pub fn receive(&mut self, board: &mut Board) {
        while let Some(detail) = self.pool.next_outcome() {
            match detail {
                Detail::Chunk(key, strokes) => {
                    self.loading.remove(&key);
                    // The chunk may have followed its page since these were read.
                    let current = board.layer().get(key).and_then(|item| item.strokes()?.0.cached_strokes());
                    if let Some(strokes) = strokes.and(current)
                        && !board.is_pinned(key)
                    {
                        board.unpack(key, &strokes);
                    }
                }
                Detail::Page(..) if self.is_outdated => {
                    (self.is_extracting, self.is_outdated, self.last_view) = (false, false, None)
                }
                Detail::Page(key, extracted) => {
                    self.is_extracting = false;
                    extracted.into_iter().for_each(|extracted| board.add_pdf_items(key, extracted));
                }
            }
        }
    }

    pub fn load_around(
        &mut self,
        board: &mut Board,
        view: &View,
        assets: &Arc<Assets>,
        readings: &Arc<Readings>,
    ) {
        let area = view.area(f64::from(view.size.height) / 2.0);
        board.trim(area);
        if self.last_view.replace(*view) != Some(*view) {
            self.waiting_pages = pages_to_extract(board.layer(), area, view.scale);
            self.waiting_pages.reverse();
            self.load_chunks(board, area);
        }
        // Pages go one at a time, which leaves a worker free for tiles.
        while !self.is_extracting
            && let Some((key, page)) = self.waiting_pages.pop()
        {
            if let Some(Item::Page { drawn_by: None, .. }) = board.layer().get(key) {
                self.is_extracting = true;
                let (assets, readings) = (assets.clone(), readings.clone());
                self.pool.run(Lane::Blocking, false, move || {
                    let mut extracted = extract(&page, &assets).ok();
                    if let (Some(extracted), Some(pdf)) = (&mut extracted, page.pdf()) {
                        readings.complete(pdf, &mut extracted.content.text);
                    }
                    Detail::Page(key, extracted)
                });
            }
        }
    }

    fn load_chunks(&mut self, board: &Board, area: WorldRect) {
        let (mut packed, mut in_view) = (Vec::new(), FxHashSet::default());
        board.layer().query(area, |key, item| {
            if let Some((chunk, strokes)) = item.strokes()
                && chunk.info.count > 1
            {
                in_view.insert(chunk.info.id);
                packed.extend((strokes.len() > 1 && !board.is_pinned(key)).then(|| (key, chunk.clone())));
            }
        });
        for (key, chunk) in packed {
            if in_view.len() <= MOST_CHUNKS && self.loading.insert(key) {
                self.pool.run(Lane::Quick, false, move || Detail::Chunk(key, chunk.strokes().ok()));
            }
        }
    }
}
