//! A dragged selection. It is a small board of its own, with its own see-through tiles, so a drag
//! costs what a pan does however much is selected.

use std::sync::Arc;
use std::time::Instant;

use skia_safe::FilterMode;

use crate::document::{DocumentLayer, Item};
use crate::geometry::{ScreenPoint, Transform, View, growth, is_shift};
use crate::render::paint::pdf_items::matrix;
use crate::render::{DraggedItems, Frame, Pixmap, Renderer, Sprite};

/// Skia's smooth scaling is too slow for a picture of more pixels to follow the pointer.
const LARGEST_SMOOTH: u32 = 400_000;

type Warp = (Vec<Sprite>, Transform, View);

pub(crate) struct DragRenderer {
    items: Arc<Vec<Item>>,
    layer: DocumentLayer,
    renderer: Renderer,
    /// This is the last picture that had to be turned or stretched, with what it was made from.
    warped: Option<(Warp, Sprite)>,
}

impl DragRenderer {
    pub fn new(dragged: &DraggedItems, renderer: Renderer) -> Self {
        let layer = DocumentLayer::of_copies(dragged.items.iter());
        Self { items: dragged.items.clone(), layer, renderer, warped: None }
    }

    pub fn shows(&self, dragged: &DraggedItems) -> bool {
        Arc::ptr_eq(&self.items, &dragged.items)
    }

    pub fn update(
        &mut self,
        by: &Transform,
        view: &View,
        layers: &crate::document::Layers,
        is_dark: bool,
        now: Instant,
    ) -> Option<Instant> {
        self.renderer.set_layers(layers, false);
        self.renderer.set_dark(is_dark);
        let source = self.source(by, view)?;
        self.renderer.update(&self.layer, &Default::default(), &source, now)
    }

    /// Returns the part of the items that `view` shows once they are moved, as they lay before.
    fn source(&self, by: &Transform, view: &View) -> Option<View> {
        if is_shift(by) {
            let shift = (euclid::vec2(by.m31, by.m32) * view.scale).round().to_i64();
            return Some(View { origin: view.origin - shift, ..*view });
        }
        let area =
            by.inverse()?.outer_transformed_box(&view.area(0.0)).intersection(&self.layer.bounds()?)?;
        let finest =
            (2.0 * view.surface().area() / area.area()).sqrt().min(8192.0 / area.width().max(area.height()));
        Some(View::of_area(area, view.scale * (growth(by).min(finest / view.scale)).log2().round().exp2()))
    }

    pub fn overlays(&mut self, by: &Transform, view: &View) -> Vec<Sprite> {
        let Some(source) = self.source(by, view) else { return Vec::new() };
        let mut tiles = self.renderer.tiles_over(&source);
        tiles.retain(|sprite| sprite.image.is_some());
        if is_shift(by) {
            return tiles;
        }
        let made_from = (tiles, *by, *view);
        if self.warped.as_ref().is_none_or(|warped| warped.0 != made_from) {
            let to_screen = source.transform().inverse().unwrap_or_default().then(by).then(&view.transform());
            let area = to_screen.outer_transformed_box(&source.surface()).round_out();
            let Some(area) = area.intersection(&view.surface()) else { return Vec::new() };
            let (mut flat, mut pixmap) =
                (Pixmap::filled(source.size, 0), Pixmap::filled(area.size().to_u32(), 0));
            let frame = Frame { size: source.size, board: made_from.0.clone(), ..Frame::default() };
            frame.compose(frame.area(), flat.pixels_mut());
            let filter =
                if pixmap.size().area() > LARGEST_SMOOTH { FilterMode::Nearest } else { FilterMode::Linear };
            pixmap.draw(|canvas| {
                canvas.concat(&matrix(to_screen.then_translate(ScreenPoint::zero() - area.min).to_untyped()));
                canvas.draw_image_with_sampling_options(flat.to_image(), (0, 0), filter, None);
            });
            self.warped = Some((made_from, Sprite::at(pixmap.into(), area.min.to_i64())));
        }
        self.warped.iter().map(|(_, sprite)| sprite.clone()).collect()
    }
}
