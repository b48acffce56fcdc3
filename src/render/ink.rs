//! Strokes, at the level of detail that their size on screen calls for.

use skia_safe::{Canvas, Paint};
use wide::f32x4;

use crate::document::{Stroke, Summary};
use crate::geometry::outline::outline;
use crate::geometry::wash::Wash;
use crate::geometry::{View, WorldRect};

/// Strokes at least this many pixels wide are outlined by Skia. Finer ones go into a wash.
const OUTLINED_WIDTH: f64 = 1.0;

pub(super) fn is_outlined(stroke: Stroke<'_>, scale: f64) -> bool {
    f64::from(stroke.head.style.width) * scale >= OUTLINED_WIDTH
}

/// Paints ink in stacking order. Fine ink gathers in a wash until something is to cover it.
pub(super) struct InkPainter<'a> {
    canvas: &'a Canvas,
    view: &'a View,
    paint: Paint,
    wash: Option<Wash>,
}

impl<'a> InkPainter<'a> {
    pub fn new(canvas: &'a Canvas, view: &'a View) -> Self {
        let mut paint = Paint::default();
        paint.set_anti_alias(true);
        Self { canvas, view, paint, wash: None }
    }

    #[inline]
    pub fn stroke(&mut self, stroke: Stroke<'_>) {
        if !is_outlined(stroke, self.view.scale) {
            return stroke.add_to(self.wash.get_or_insert_with(|| Wash::new(self.view.size)), self.view);
        }
        self.settle(stroke.head.bounds);
        let offset = self.view.to_screen(stroke.head.origin).to_vector();
        let path = outline(stroke.scaled_discs(self.view.scale), offset, self.view.surface());
        self.canvas.draw_path(&path, self.paint.set_color(stroke.head.style.color));
    }

    pub fn summary(&mut self, summary: &Summary) {
        summary.add_to(self.wash.get_or_insert_with(|| Wash::new(self.view.size)), self.view);
    }

    /// Moves the fine ink within `area` onto the canvas.
    pub fn settle(&mut self, area: WorldRect) {
        let Some(wash) = &mut self.wash else { return };
        let Some(area) = self.view.rect_to_screen(area).round_out().intersection(&self.view.surface()) else {
            return;
        };
        let top_layer = self.canvas.access_top_layer_pixels().expect("the canvas is a pixmap's");
        let (pixels, width) = (top_layer.pixels.as_chunks_mut::<4>().0, self.view.size.width as usize);
        wash.drain(area.to_i64(), |x, y, ink| {
            let ([red, green, blue, coverage], pixel) = (ink.to_array(), &mut pixels[y * width + x]);
            let below = f32x4::from_array(pixel.map(f32::from));
            let blended = below * (1.0 - coverage) + f32x4::from_array([blue, green, red, 255.0 * coverage]);
            *pixel = blended.fast_round_int().to_array().map(|channel| channel as u8);
        });
    }

    pub fn finish(mut self) {
        self.settle(self.view.area(1.0));
    }
}
