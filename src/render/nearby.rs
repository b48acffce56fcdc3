//! Bringing what lies near a resting view into the layer in full: the strokes of packed chunks,
//! and the marks of pages.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::paint::pages::length_on_screen;
use super::pool::{Lane, Outcome, PaintPool};
use super::{Assets, extract};
use crate::document::{DocumentLayer, Item, ItemKey, Page};
use crate::geometry::{View, WorldRect};

/// With more in view, single strokes are too small to be worth a slot each.
const MOST_CHUNKS: usize = 32;
/// A page shorter than this on screen cannot be read.
const READABLE_PIXELS: f64 = 500.0;

fn surroundings(view: &View) -> WorldRect {
    view.area(f64::from(view.size.height) / 2.0)
}

/// The readable pages in `area` that lack their marks, nearest to its centre first.
pub(super) fn pages_to_extract(
    layer: &DocumentLayer,
    area: WorldRect,
    scale: f64,
) -> Vec<(ItemKey, Arc<Page>)> {
    let mut pages = Vec::new();
    layer.query(area, |key, item| match item {
        Item::Page { page, drawn_by: None }
            if page.pdf().is_some() && length_on_screen(page, scale) >= READABLE_PIXELS =>
        {
            pages.push((key, page.clone()))
        }
        _ => {}
    });
    let distance = |page: &Page| page.rect.center().distance_to(area.center());
    pages.sort_by(|a, b| distance(&a.1).total_cmp(&distance(&b.1)));
    pages
}

#[derive(Default)]
pub(super) struct DetailLoader {
    /// The view that was last looked at. Nothing is done twice for it.
    surveyed: Option<View>,
    loading: FxHashSet<ItemKey>,
    extracting: bool,
    /// Nearest last.
    waiting_pages: Vec<(ItemKey, Arc<Page>)>,
}

impl DetailLoader {
    pub fn invalidate(&mut self) {
        self.surveyed = None;
    }

    pub fn is_busy(&self) -> bool {
        self.extracting || !self.loading.is_empty()
    }

    pub fn chunk_arrived(&mut self, key: ItemKey) {
        self.loading.remove(&key);
    }

    pub fn page_arrived(&mut self) {
        self.extracting = false;
    }

    pub fn advance(
        &mut self,
        layer: &mut DocumentLayer,
        view: &View,
        pool: &PaintPool,
        assets: &Arc<Assets>,
    ) {
        let area = surroundings(view);
        layer.trim(area);
        if self.surveyed.replace(*view) != Some(*view) {
            self.waiting_pages = pages_to_extract(layer, area, view.scale);
            self.waiting_pages.reverse();
            self.unpack(layer, area, pool);
        }
        // One at a time, which leaves a worker free for tiles.
        while !self.extracting
            && let Some((key, page)) = self.waiting_pages.pop()
        {
            if let Some(Item::Page { drawn_by: None, .. }) = layer.get(key) {
                self.extracting = true;
                let assets = assets.clone();
                pool.run(Lane::Blocking, false, move || Outcome::Page(key, extract(&page, &assets)));
            }
        }
    }

    fn unpack(&mut self, layer: &DocumentLayer, area: WorldRect, pool: &PaintPool) {
        let (mut packed, mut in_view) = (Vec::new(), FxHashSet::default());
        layer.query(area, |key, item| {
            in_view.extend(
                item.strokes()
                    .map(|(chunk, _)| &chunk.info)
                    .filter(|info| info.count > 1)
                    .map(|info| info.id),
            );
            if let Item::Packed(chunk) = item
                && !layer.is_held(key)
            {
                packed.push((key, chunk));
            }
        });
        for (key, chunk) in packed {
            if in_view.len() <= MOST_CHUNKS && self.loading.insert(key) {
                let chunk = chunk.clone();
                pool.run(Lane::Quick, false, move || Outcome::Chunk(key, chunk.strokes()));
            }
        }
    }
}
