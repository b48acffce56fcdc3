//! Painting one view from the items that the quadtree found for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::ink::{InkPainter, is_outlined};
use super::pages::{PageView, Pages};
use super::{PAPER, Pixmap};
use crate::document::{
    Chunk, DocumentLayer, DrawnBy, Extracted, Identity, Item, ItemId, Page, PdfFile, Stroke, Strokes, Summary,
};
use crate::geometry::{View, WorldRect};

/// How far, in pixels, an item's picture can reach past its box: anti-aliasing, a page's edge, and
/// the snapping of pages to whole pixels.
pub(super) const BLEED: f64 = 4.0;

/// Something that the user must hear of, because it is missing from the picture.
#[derive(Clone)]
pub enum Problem {
    NeedsPassword(Arc<PdfFile>),
    Unreadable(String),
}

/// The broad phase for one view.
pub(super) fn hits(layer: &DocumentLayer, view: &View) -> Vec<Item> {
    let mut hits = Vec::new();
    layer.query(view.area(BLEED), |_, item| hits.push(item.clone()));
    hits
}

/// Paints a view in one piece and on this thread, with no tiles.
pub fn paint_directly(layer: &DocumentLayer, view: &View, pages: &Pages) -> (Pixmap, Vec<Problem>) {
    let painted = paint(
        view,
        hits(layer, view),
        &Conditions { pages, patient: true, cancelled: &AtomicBool::new(false) },
    );
    (painted.pixmap, painted.problems)
}

pub(super) struct Conditions<'a> {
    pub pages: &'a Pages,
    /// Whether to wait for PDFium, or to make do with what is at hand.
    pub patient: bool,
    pub cancelled: &'a AtomicBool,
}

pub(super) struct Painted {
    pub pixmap: Pixmap,
    /// False if a page was left out or blurred for want of patience.
    pub complete: bool,
    pub problems: Vec<Problem>,
}

enum Layer<'a> {
    Stroke(Stroke<'a>),
    Summary(Arc<Summary>),
    Page(&'a Arc<Page>, Option<DrawnBy>),
}

/// A chunk's strokes, and the items that say which of them are on the board.
type Loaded<'a> = (Arc<Strokes>, &'a [Item]);

pub(super) fn paint(view: &View, mut hits: Vec<Item>, conditions: &Conditions<'_>) -> Painted {
    let is_cancelled = || conditions.cancelled.load(Ordering::Relaxed);
    let mut problems = Vec::new();
    let mut load =
        |chunk: &Chunk| chunk.strokes().map_err(|error| problems.push(Problem::Unreadable(error.0))).ok();
    let area = view.area(BLEED);

    hits.sort_unstable_by_key(|item| item.strokes().map(|(chunk, strokes)| (chunk.info.id, strokes.start)));
    let (of_pages, of_ink) = hits.split_at(hits.partition_point(|item| item.strokes().is_none()));
    let (mut near, mut far): (Vec<Loaded<'_>>, _) = (Vec::new(), Vec::new());
    let chunk_id = |item: &Item| item.strokes().map(|(chunk, _)| chunk.info.id);
    for items in of_ink.chunk_by(|a, b| chunk_id(a) == chunk_id(b)).take_while(|_| !is_cancelled()) {
        match &items[0] {
            Item::Packed(chunk) if let Some(level) = chunk.summary_level(view.scale) => {
                far.push((chunk, level, items))
            }
            item => near.extend(item.strokes().and_then(|(chunk, _)| Some((load(chunk)?, items)))),
        }
    }

    // Pages and outlined strokes hide what is under them. Fine ink only adds up, in any order.
    let mut covers: Vec<(i64, WorldRect)> = Vec::new();
    let mut layers = Vec::new();
    let mut marks: Vec<(&Extracted, u32)> = Vec::new();
    for item in of_pages {
        match item {
            Item::Page { page, drawn_by } => {
                covers.push((page.identity.order, page.rect));
                layers.push((page.identity, Layer::Page(page, *drawn_by)));
            }
            Item::Mark { extracted, index } => marks.push((extracted, *index)),
            _ => {}
        }
    }
    marks.sort_unstable_by_key(|(extracted, index)| (extracted.page.identity, *index));
    covers.extend(
        visible(&near, area)
            .filter(|&stroke| is_outlined(stroke, view.scale))
            .map(|stroke| (stroke.head.identity.order, stroke.head.bounds)),
    );
    covers.sort_unstable_by_key(|cover| cover.0);

    for (chunk, level, items) in far.into_iter().take_while(|_| !is_cancelled()) {
        // A summary is one layer, so it will not do if a cover lies between the chunk's strokes.
        let info = &chunk.info;
        let above = covers[covers.partition_point(|cover| cover.0 < info.lowest_order)..].iter();
        let is_split = above
            .take_while(|cover| cover.0 <= info.highest_order)
            .any(|cover| cover.1.intersects(&info.bounds));
        match (!is_split).then(|| chunk.summary(level)).flatten() {
            Some(summary) => layers.push((
                Identity { order: info.lowest_order, id: ItemId { batch: 0, serial: 0 } },
                Layer::Summary(summary),
            )),
            None => near.extend(load(chunk).map(|strokes| (strokes, items))),
        }
    }
    let strokes = visible(&near, area).map(|stroke| (stroke.head.identity, Layer::Stroke(stroke)));
    let unordered = if covers.is_empty() {
        Some(strokes)
    } else {
        layers.extend(strokes);
        layers.sort_by_key(|layer| layer.0);
        None
    };

    let (mut pixmap, mut complete) = (Pixmap::filled(view.size, PAPER), true);
    pixmap.draw(|canvas| {
        let mut ink = InkPainter::new(canvas, view);
        for (identity, layer) in
            layers.into_iter().chain(unordered.into_iter().flatten()).take_while(|_| !is_cancelled())
        {
            match layer {
                Layer::Stroke(stroke) => ink.stroke(stroke),
                Layer::Summary(summary) => ink.summary(&summary),
                Layer::Page(page, drawn_by) => {
                    ink.settle(page.rect);
                    let own = &marks[marks.partition_point(|mark| mark.0.page.identity < identity)..];
                    let own = &own[..own.partition_point(|mark| mark.0.page.identity == identity)];
                    complete &=
                        PageView::new(canvas, view, page).paint(drawn_by, own, conditions, &mut problems);
                }
            }
        }
        ink.finish();
    });
    Painted { pixmap, complete, problems }
}

/// The exact phase: index boxes are coarse far out, and a packed item is a whole chunk.
fn visible<'a>(loaded: &'a [Loaded<'a>], area: WorldRect) -> impl Iterator<Item = Stroke<'a>> {
    let of_chunk = |(strokes, items): &'a Loaded<'a>| {
        items.iter().filter_map(Item::strokes).flat_map(|(_, range)| range).map(|index| strokes.get(index))
    };
    loaded.iter().flat_map(of_chunk).filter(move |stroke| stroke.head.bounds.intersects(&area))
}
