//! Another person's pointer, with their name.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use skia_safe::{Canvas, Paint, PaintStyle, Path, Rect};

use crate::document::{Text, text_outline};
use crate::geometry::{Color, ScreenPoint, polyline, skia_path};

/// Lengths are in logical pixels, from the tip.
const ARROW: [(f64, f64); 4] = [(0.0, 0.0), (12.5, 11.0), (5.5, 11.5), (0.8, 16.5)];
const LABEL_CORNER: (f32, f32) = (11.0, 16.0);
const LABEL_HEIGHT: f32 = 19.0;
const PADDING: f32 = 6.0;
const TEXT_SIZE: f64 = 12.0;

/// Returns a name's outline and width. Cursors move every frame, so these are kept.
fn label(name: &Arc<str>) -> (Path, f32) {
    type Labels = lru::LruCache<Arc<str>, (Path, f32)>;
    static LABELS: LazyLock<Mutex<Labels>> =
        LazyLock::new(|| Labels::new(256.try_into().expect("it is not zero")).into());
    let set = || {
        let text = Text::new(name.to_string(), TEXT_SIZE, Color::WHITE);
        let layout = text.layout(None);
        (
            skia_path(&(kurbo::Affine::scale(text.scale()) * text_outline(&layout))),
            text.extent(&layout).width as f32,
        )
    };
    LABELS.lock().get_or_insert(name.clone(), set).clone()
}

pub(super) fn size(name: &Arc<str>) -> euclid::default::Size2D<f64> {
    euclid::size2(LABEL_CORNER.0 + label(name).1 + 2.0 * PADDING, LABEL_CORNER.1 + LABEL_HEIGHT).to_f64()
}

pub(super) fn paint(canvas: &Canvas, tip: ScreenPoint, display_scale: f64, name: &Arc<str>, color: Color) {
    let (mut paint, (letters, width), saved) = (Paint::default(), label(name), canvas.save());
    canvas.translate(tip.round().to_f32().to_tuple()).scale((display_scale as f32, display_scale as f32));
    let mut arrow = polyline(ARROW.map(Into::into));
    arrow.close_path();
    paint
        .set_anti_alias(true)
        .set_color(Color::WHITE)
        .set_stroke_width(2.0)
        .set_stroke_join(skia_safe::PaintJoin::Round);
    canvas.draw_path(&skia_path(&arrow), paint.set_style(PaintStyle::Stroke));
    canvas.draw_path(&skia_path(&arrow), paint.set_style(PaintStyle::Fill).set_color(color));
    canvas.translate(LABEL_CORNER).draw_round_rect(
        Rect::from_wh(width + 2.0 * PADDING, LABEL_HEIGHT),
        5.0,
        5.0,
        &paint,
    );
    canvas
        .translate((PADDING, 2.0))
        .draw_path(&letters, paint.set_color(Color::WHITE))
        .restore_to_count(saved);
}
