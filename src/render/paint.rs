//! Painting one view from the items that the quadtree found for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::ink::{InkPainter, is_outlined};
use super::pages::{PageView, Pages};
use super::stack::{Layer, Stack};
use super::{PAPER, Pixmap};
use crate::document::{DocumentLayer, Item, PdfFile};
use crate::geometry::View;

/// How far, in pixels, an item's picture can reach past its box: anti-aliasing, a page's edge, and
/// the snapping of pages to whole pixels.
pub(super) const BLEED: f64 = 4.0;

/// A draft has only the topmost outlines, so that a great pile does not hold up other tiles.
const OUTLINES_IN_A_DRAFT: usize = 3000;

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
    /// Whether to take as long as it takes, waiting for PDFium too, or to make do with a draft.
    pub patient: bool,
    pub cancelled: &'a AtomicBool,
}

pub(super) struct Painted {
    pub pixmap: Pixmap,
    /// False for a draft that lacks something.
    pub complete: bool,
    pub problems: Vec<Problem>,
}

pub(super) fn paint(view: &View, mut hits: Vec<Item>, conditions: &Conditions<'_>) -> Painted {
    let is_cancelled = || conditions.cancelled.load(Ordering::Relaxed);
    let (mut pixmap, mut problems) = (Pixmap::filled(view.size, PAPER), Vec::new());
    let stack = Stack::load(view, &mut hits, &is_cancelled, &mut problems);
    let mut left_out =
        if conditions.patient { 0 } else { stack.cover_count().saturating_sub(OUTLINES_IN_A_DRAFT) };
    let mut complete = left_out == 0;
    pixmap.draw(|canvas| {
        let mut ink = InkPainter::new(canvas, view);
        for layer in stack.layers().take_while(|_| !is_cancelled()) {
            match layer {
                Layer::Stroke(stroke) if left_out > 0 && is_outlined(stroke, view.scale) => left_out -= 1,
                Layer::Stroke(stroke) => ink.stroke(stroke),
                Layer::Summary(summary) => ink.summary(summary),
                Layer::Page(page, drawn_by) => {
                    ink.settle(page.rect);
                    complete &= PageView::new(canvas, view, page).paint(
                        drawn_by,
                        stack.marks_of(page),
                        conditions,
                        &mut problems,
                    );
                }
            }
        }
        ink.finish();
    });
    Painted { pixmap, complete, problems }
}
