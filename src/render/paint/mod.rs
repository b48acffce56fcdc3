//! Painting one view from the items that the quadtree found for it.

pub(super) mod context;
pub(super) mod dark;
pub(super) mod draw_list;
pub(super) mod ink;
pub(super) mod objects;
pub(super) mod pages;
pub(super) mod paper;
pub(super) mod pdf_items;
pub(super) mod text;

use skia_safe::Canvas;

use crate::document::{Drawable, Item, Paper, Ruling};
use crate::geometry::{View, WorldPoint};
use context::PaintContext;
use draw_list::DrawList;
use ink::{InkPainter, is_outlined};
use objects::paint_object;
use pages::paint_page;
use paper::paint_paper;

/// A draft has only the topmost outlines, so that a great pile does not hold up other tiles.
const OUTLINES_IN_A_DRAFT: usize = 3000;

/// Paints the paper's ruling, then the pages, then all else from the bottom up. Returns false for a
/// draft that lacks something.
pub(super) fn paint_items(
    canvas: &Canvas,
    view: &View,
    mut items: Vec<Item>,
    options: &super::PaintOptions,
    context: &mut PaintContext<'_>,
) -> bool {
    if let paper @ (Ruling::Ruled | Ruling::Squared | Ruling::Dotted) = options.shown_ruling() {
        let corner = view.to_screen(WorldPoint::zero());
        paint_paper(canvas, &Paper::white(paper), corner, view.scale, view.surface());
    }
    if options.layers.is_empty() {
        return paint_layer(canvas, view, &mut items, context);
    }
    let rank = |item: &Item| {
        (item.count() > 0 && item.page().is_none()).then(|| options.layers.rank(item.tags().layer))
    };
    items.sort_by_cached_key(rank);
    let layers = items.chunk_by_mut(|a, b| rank(a) == rank(b));
    layers.fold(true, |is_complete, items| is_complete & paint_layer(canvas, view, items, context))
}

fn paint_layer(canvas: &Canvas, view: &View, items: &mut [Item], context: &mut PaintContext<'_>) -> bool {
    let list = DrawList::load(view, items, context);
    let mut left_out =
        if context.blocking { 0 } else { list.cover_count().saturating_sub(OUTLINES_IN_A_DRAFT) };
    let mut is_complete = left_out == 0;
    for &page in &list.pages {
        is_complete &=
            !context.is_cancelled() && paint_page(canvas, view, page, list.pdf_items_of(page.0), context);
    }
    let (mut ink, mut lods) = (InkPainter::new(canvas, view), list.lods.iter().peekable());
    for drawable in list.drawables() {
        while let Some((_, lod)) = lods.next_if(|(order, _)| *order <= drawable.z_key().order) {
            ink.lod(lod);
        }
        match drawable {
            _ if context.is_cancelled() => return false,
            Drawable::Stroke(stroke, _) if left_out > 0 && is_outlined(stroke, view.scale) => left_out -= 1,
            Drawable::Stroke(stroke, _) => ink.stroke(stroke),
            Drawable::Object(object) => {
                ink.flush(object.bounds());
                is_complete &= paint_object(canvas, view, object, context);
                if object.kind.is_image() {
                    objects::paint_areas(canvas, view, object);
                }
            }
        }
        if let Some(mask) = &mut context.dark_theme {
            mask.add(drawable);
        }
    }
    lods.for_each(|(_, lod)| ink.lod(lod));
    ink.finish();
    is_complete
}
