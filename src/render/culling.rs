//! The heart of the program: the viewport queries the quadtree, and only the hits go to Skia.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::paint::context::{BLEED, PaintContext};
use super::paint::paint_items;
use super::{Assets, PAPER, Pixmap, Problem};
use crate::document::{DocumentLayer, Item, ItemKey, Ruling};
use crate::geometry::View;

/// Paints what `view` shows of a layer. The window takes the same two steps for each tile: it finds the
/// visible items on the input thread, and paints them on a worker.
pub fn paint_view(
    layer: &DocumentLayer,
    view: &View,
    paper: Ruling,
    assets: &Assets,
) -> (Pixmap, Vec<Problem>) {
    let items = visible_items(layer, view, &FxHashSet::default());

    let never_cancelled = AtomicBool::new(false);
    let mut context = PaintContext::new(assets, true, &never_cancelled);
    let mut pixmap = Pixmap::filled(view.size, PAPER);
    pixmap.draw(|canvas| _ = paint_items(canvas, view, items, paper, &mut context));
    (pixmap, context.problems.into_inner())
}

/// Asks the quadtree for the items whose boxes touch `view`. Its cost follows what is in view, not the
/// size of the board.
pub(super) fn visible_items(layer: &DocumentLayer, view: &View, hidden: &FxHashSet<ItemKey>) -> Vec<Item> {
    let mut items = Vec::new();
    layer.query(view.area(BLEED), |key, item| {
        if !hidden.contains(&key) {
            items.push(item.clone());
        }
    });
    items
}
