//! Painting one tile on a worker.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::page_images::{Lookup, PageImage, PageImages};
use super::{JobHandle, Quality, Tile, TileId};
use crate::document::{DocumentLayer, Item, ItemKey, Ruling};
use crate::render::culling::visible_items;
use crate::render::paint::context::PaintContext;
use crate::render::paint::dark::DarkThemeMask;
use crate::render::paint::pages::needs_pdfium;
use crate::render::paint::paint_items;
use crate::render::{Assets, Lane, PaintOptions, PaintPool, Pixmap, Problem};

pub struct TileJob {
    pub id: TileId,
    pub urgent: bool,
    /// It is cleared where a draft will do.
    pub blocking: bool,
    /// It is set for a tile at the very scale of the view.
    pub is_exact: bool,
    pub options: Arc<PaintOptions>,
    pub is_dark: bool,
}

pub struct PaintedTile {
    pub id: TileId,
    /// This flag also tells which job the tile came from.
    pub cancelled: Arc<AtomicBool>,
    pub pixmap: Pixmap,
    pub is_complete: bool,
    pub problems: Vec<Problem>,
    pub undarkened_outlines: Vec<kurbo::BezPath>,
    pub time: Duration,
}

impl TileJob {
    /// Returns how many items it has to paint, or `None` if its lane has no room.
    pub(in crate::render) fn start(
        self,
        tile: &mut Tile,
        layer: &DocumentLayer,
        hidden: &FxHashSet<ItemKey>,
        pool: &PaintPool<Option<PaintedTile>>,
        images: &mut PageImages,
        assets: &Arc<Assets>,
    ) -> Option<u64> {
        let items = visible_items(layer, &self.id.view(), &self.options.layers, hidden);
        if items.is_empty() && self.options.shown_ruling() == Ruling::Plain {
            (tile.pixels, tile.quality, tile.undarkened_outlines) = (None, Quality::Fresh, Vec::new());
            return Some(0);
        }
        // A backdrop's pages are drafted first. In view, blank pages would hide a better stand-in.
        let may_wait = self.blocking && (tile.quality == Quality::Draft || self.urgent || self.is_exact);
        let (mut page_images, mut needs_worker, mut awaits_image) = (Vec::new(), false, false);
        for item in &items {
            let Item::Page { page, drawn_by } = item else { continue };
            let waits = may_wait && needs_pdfium(page, *drawn_by, self.id.scale);
            match images.get(page, self.id.scale, waits.then_some(self.urgent)) {
                Lookup::Ready(image) => page_images.push(image),
                Lookup::Pending => awaits_image |= waits,
                Lookup::Absent => needs_worker |= waits,
            }
        }
        if awaits_image {
            return Some(0);
        }
        let blocking = needs_worker || (self.blocking && tile.quality == Quality::Draft);
        let lane = if blocking { Lane::Blocking } else { Lane::Quick };
        if !pool.has_room(lane, self.urgent) {
            return None;
        }
        let (cancelled, assets, count) = (Arc::new(AtomicBool::new(false)), assets.clone(), items.len());
        tile.job = Some(JobHandle { cancelled: cancelled.clone(), outdated: false });
        pool.run(lane, self.urgent, move || {
            Self { blocking, ..self }.paint(items, page_images, &assets, cancelled)
        });
        Some(count as u64)
    }

    fn paint(
        self,
        items: Vec<Item>,
        page_images: Vec<PageImage>,
        assets: &Assets,
        cancelled: Arc<AtomicBool>,
    ) -> Option<PaintedTile> {
        let (id, view, started) = (self.id, self.id.view(), Instant::now());
        let mut context = PaintContext::new(assets, self.blocking, &cancelled);
        if context.is_cancelled() {
            return None;
        }
        context.page_images = page_images;
        context.dark_theme = self.is_dark.then(|| DarkThemeMask::new(&view));
        let (mut pixmap, mut is_complete) = (self.options.blank(&view), false);
        pixmap.draw(|canvas| is_complete = paint_items(canvas, &view, items, &self.options, &mut context));
        let undarkened_outlines = context.dark_theme.map(|mask| mask.darken(&mut pixmap)).unwrap_or_default();
        let (problems, time) = (context.problems.into_inner(), started.elapsed());
        Some(PaintedTile { id, cancelled, pixmap, is_complete, problems, undarkened_outlines, time })
    }
}
