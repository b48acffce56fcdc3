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

use std::sync::atomic::AtomicBool;

use super::{Assets, PAPER, Pixmap};
use crate::document::{DocumentLayer, Drawable, Item, Paper, Ruling};
use crate::geometry::{View, WorldPoint};
use context::{BLEED, PaintContext, Problem};
use dark::DarkThemeMask;
use draw_list::DrawList;
use ink::{InkPainter, is_outlined};
use objects::paint_object;
use pages::paint_page;
use paper::paint_paper;

/// A draft has only the topmost outlines, so that a great pile does not hold up other tiles.
const OUTLINES_IN_A_DRAFT: usize = 3000;

/// The broad phase for one view.
pub(super) fn hits(layer: &DocumentLayer, view: &View) -> Vec<Item> {
    let mut hits = Vec::new();
    layer.query(view.area(BLEED), |key, item| hits.extend((!layer.is_hidden(key)).then(|| item.clone())));
    hits
}

/// Paints a view in one piece and on this thread, with no tiles.
pub fn paint_directly(
    layer: &DocumentLayer,
    view: &View,
    paper: Ruling,
    assets: &Assets,
) -> (Pixmap, Vec<Problem>) {
    let painted = paint(
        view,
        hits(layer, view),
        Some(paper),
        false,
        PaintContext::new(assets, true, &AtomicBool::new(false)),
    );
    (painted.pixmap, painted.problems)
}

pub(super) struct Painted {
    pub pixmap: Pixmap,
    /// False for a draft that lacks something.
    pub complete: bool,
    pub problems: Vec<Problem>,
    /// In the dark theme, those of what keeps its colours.
    pub undarkened_outlines: Vec<kurbo::BezPath>,
}

/// Without `paper`, the picture is see-through.
pub(super) fn paint(
    view: &View,
    mut hits: Vec<Item>,
    paper: Option<Ruling>,
    is_dark: bool,
    context: PaintContext<'_>,
) -> Painted {
    let mut pixmap = Pixmap::filled(view.size, paper.map_or(0, |_| PAPER));
    let list = DrawList::load(view, &mut hits, &context);
    let mut left_out =
        if context.blocking { 0 } else { list.cover_count().saturating_sub(OUTLINES_IN_A_DRAFT) };
    let mut complete = left_out == 0;
    let mut mask = is_dark.then(|| DarkThemeMask::new(view));
    pixmap.draw(|canvas| {
        if let Some(ruling) = paper.filter(|&ruling| ruling != Ruling::Plain) {
            paint_paper(
                canvas,
                &Paper::white(ruling),
                view.to_screen(WorldPoint::zero()),
                view.scale,
                view.surface(),
            );
        }
        for &page in list.pages.iter().take_while(|_| !context.is_cancelled()) {
            complete &= paint_page(canvas, view, page, list.pdf_items_of(page.0), &context);
        }
        let mut ink = InkPainter::new(canvas, view);
        let mut lods = list.lods.iter().peekable();
        for drawable in list.drawables().take_while(|_| !context.is_cancelled()) {
            while let Some((_, lod)) = lods.next_if(|(order, _)| *order <= drawable.z_key().order) {
                ink.lod(lod);
            }
            match drawable {
                Drawable::Stroke(stroke, _) if left_out > 0 && is_outlined(stroke, view.scale) => {
                    left_out -= 1
                }
                Drawable::Stroke(stroke, _) => ink.stroke(stroke),
                Drawable::Object(object) => {
                    ink.flush(object.bounds());
                    complete &= paint_object(canvas, view, object, &context);
                }
            }
            if let Some(mask) = &mut mask {
                mask.add(drawable);
            }
        }
        lods.for_each(|(_, lod)| ink.lod(lod));
        ink.finish();
    });
    let undarkened_outlines = mask.map(|mask| mask.darken(&mut pixmap)).unwrap_or_default();
    Painted { pixmap, complete, problems: context.into_problems(), undarkened_outlines }
}
