//! Strokes, at the level of detail that their size on screen calls for.

use skia_safe::{BlendMode, Canvas, Paint, Path, PathBuilder};
use wide::f32x4;

use crate::document::{ChunkLod, Stroke};
use crate::geometry::coverage::CoverageBuffer;
use crate::geometry::outline::outline;
use crate::geometry::{Color, Dash, View, WorldRect, affine, polyline, skia_path};

/// Strokes at least this many pixels wide are outlined by Skia. Finer ones go into a coverage buffer.
const OUTLINED_WIDTH: f64 = 1.0;

pub(crate) fn is_outlined(stroke: Stroke<'_>, scale: f64) -> bool {
    stroke.head.breadth() * scale >= OUTLINED_WIDTH
}

/// Returns the areas that a stroke covers in `view`, each with its colour: any fill first, and then its line.
pub fn stroke_areas(stroke: Stroke<'_>, view: &View) -> impl Iterator<Item = (Path, Color)> {
    let (style, offset) = (stroke.head.style, view.to_screen(stroke.head.origin).to_vector());
    let inside =
        || skia_path(&(affine(&view.transform()) * polyline(stroke.samples().map(|sample| sample.position))));
    let line = if style.dash == Dash::Solid {
        outline(stroke.scaled_discs(view.scale), offset, view.surface())
    } else {
        let mut dashes = PathBuilder::new();
        let width = f64::from(style.width) * view.scale;
        for dash in style.dash.split(stroke.scaled_discs(view.scale).collect(), width) {
            dashes.add_path(&outline(dash.into_iter(), offset, view.surface()));
        }
        dashes.detach()
    };
    style.fill.is_visible().then(|| (inside(), style.fill)).into_iter().chain([(line, style.color)])
}

pub fn paint_stroke(canvas: &Canvas, view: &View, stroke: Stroke<'_>) {
    let mut paint = Paint::default();
    paint.set_anti_alias(true);
    if stroke.head.style.highlights {
        paint.set_blend_mode(BlendMode::Multiply);
    }
    stroke_areas(stroke, view).for_each(|(path, color)| _ = canvas.draw_path(&path, paint.set_color(color)));
}

/// Paints ink in stacking order. Fine ink gathers in a coverage buffer until something is to cover it.
pub(crate) struct InkPainter<'a> {
    canvas: &'a Canvas,
    view: &'a View,
    buffer: Option<CoverageBuffer>,
}

impl<'a> InkPainter<'a> {
    pub fn new(canvas: &'a Canvas, view: &'a View) -> Self {
        Self { canvas, view, buffer: None }
    }

    #[inline]
    pub fn stroke(&mut self, stroke: Stroke<'_>) {
        if !is_outlined(stroke, self.view.scale) {
            return stroke
                .add_to(self.buffer.get_or_insert_with(|| CoverageBuffer::new(self.view.size)), self.view);
        }
        self.flush(stroke.head.bounds);
        paint_stroke(self.canvas, self.view, stroke);
    }

    pub fn lod(&mut self, lod: &ChunkLod) {
        lod.add_to(self.buffer.get_or_insert_with(|| CoverageBuffer::new(self.view.size)), self.view);
    }

    /// Moves the fine ink within `area` onto the canvas.
    pub fn flush(&mut self, area: WorldRect) {
        let Some(buffer) = &mut self.buffer else { return };
        let Some(area) = self.view.rect_to_screen(area).round_out().intersection(&self.view.surface()) else {
            return;
        };
        let top_layer = self.canvas.access_top_layer_pixels().expect("the canvas is a pixmap's");
        let (pixels, width) = (top_layer.pixels.as_chunks_mut::<4>().0, self.view.size.width as usize);
        buffer.drain(area.to_i64(), |x, y, ink| {
            let ([red, green, blue, coverage], pixel) = (ink.to_array(), &mut pixels[y * width + x]);
            let below = f32x4::from_array(pixel.map(f32::from));
            let blended = below * (1.0 - coverage) + f32x4::from_array([blue, green, red, 255.0 * coverage]);
            *pixel = blended.fast_round_int().to_array().map(|channel| channel as u8);
        });
    }

    pub fn finish(mut self) {
        self.flush(self.view.area(1.0));
    }
}
