//! The heart of the program: the viewport queries the quadtree, and only the hits go to Skia.

use std::sync::atomic::AtomicBool;

use rustc_hash::FxHashSet;

use super::paint::context::{BLEED, PaintContext};
use super::paint::pages::SHADOW_REACH;
use super::paint::paint_items;
use super::{Assets, PAPER, Pixmap, Problem};
use crate::document::{BoardSettings, DocumentLayer, Item, ItemKey, Layers, Ruling};
use crate::geometry::View;

/// Says what is painted besides the items, and which of them show.
#[derive(Clone, Default)]
pub struct PaintOptions {
    pub ruling: Ruling,
    /// If it is set, there is no paper, and the picture is see-through where it has no item.
    pub is_transparent: bool,
    pub layers: Layers,
}

impl PaintOptions {
    pub fn of(settings: &BoardSettings) -> Self {
        Self { ruling: settings.paper, is_transparent: false, layers: settings.layers.clone() }
    }

    pub(super) fn blank(&self, view: &View) -> Pixmap {
        Pixmap::filled(view.size, if self.is_transparent { 0 } else { PAPER })
    }

    pub(super) fn shown_ruling(&self) -> Ruling {
        if self.is_transparent { Ruling::Plain } else { self.ruling }
    }
}

/// Paints what `view` shows of a layer. The window takes the same two steps for each tile: it finds the
/// visible items on the input thread, and paints them on a worker.
pub fn paint_view(
    layer: &DocumentLayer,
    view: &View,
    options: &PaintOptions,
    assets: &Assets,
) -> (Pixmap, Vec<Problem>) {
    let items = visible_items(layer, view, &options.layers, &FxHashSet::default());

    let never_cancelled = AtomicBool::new(false);
    let mut context = PaintContext::new(assets, true, &never_cancelled);
    let mut pixmap = options.blank(view);
    pixmap.draw(|canvas| _ = paint_items(canvas, view, items, options, &mut context));
    (pixmap, context.problems.into_inner())
}

/// Asks the quadtree for the items whose boxes touch `view`. Its cost follows what is in view, not the
/// size of the board.
pub(super) fn visible_items(
    layer: &DocumentLayer,
    view: &View,
    layers: &Layers,
    hidden: &FxHashSet<ItemKey>,
) -> Vec<Item> {
    let mut items = Vec::new();
    layer.query(view.area(BLEED), |key, item| {
        if !hidden.contains(&key) && item.page().is_none() && layers.shows(item) {
            items.push(item.clone());
        }
    });
    // A page's shadow reaches further than anything else does.
    layer.query_snap_targets(view.area(SHADOW_REACH), |key, item| {
        items.extend((item.page().is_some() && !hidden.contains(&key)).then(|| item.clone()));
    });
    items
}
