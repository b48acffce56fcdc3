//! Drawing a line of strokes as the model reads best: level, black on white, and at one size and thickness.

use skia_safe::{Paint, PaintCap, PaintJoin, PaintStyle};

use crate::document::recognised::LINE_HEIGHT;
use crate::geometry::{
    PixelSize, Transform, WorldPoint, WorldRect, WorldVector, affine, polyline, skia_path,
};
use crate::render::{PAPER, Pixmap};

/// These are in pixels. The body is three standard deviations of the ink's height, which is about that of an "x".
const BODY: f64 = 24.0;
const PEN: f32 = 2.0;
const MARGIN: f64 = 8.0;
const ROOM: f64 = LINE_HEIGHT as f64 - 4.0;
/// The model's answer takes 9 KB a column.
pub(super) const WIDEST: f64 = 3200.0;

/// Returns the picture, and the way from its pixels to the board. Ink that is only a level line has none.
pub(super) fn draw(strokes: &[&[WorldPoint]]) -> Option<(Pixmap, Transform)> {
    let pieces = || {
        let pairs = strokes.iter().flat_map(|points| points.array_windows());
        pairs.map(|[from, to]| (from.lerp(*to, 0.5), from.distance_to(*to)))
    };
    let (length, origin) = (pieces().map(|piece| piece.1).sum::<f64>(), *strokes.first()?.first()?);
    let centre = origin + pieces().map(|(at, weight)| (at - origin) * weight).sum::<WorldVector>() / length;
    let mean = |of: &dyn Fn(WorldVector) -> f64| {
        pieces().map(|(at, weight)| of(at - centre) * weight).sum::<f64>() / length
    };
    // The second term keeps the shape of a short word from passing for a slope.
    let slope = mean(&|at| at.x * at.y) / mean(&|at| at.x * at.x + 10.0 * at.y * at.y);
    let deviation = mean(&|at| (at.y - slope * at.x).powi(2)).sqrt();
    let level = Transform::new(1.0, -slope, 0.0, 1.0, 0.0, 0.0).pre_translate(-centre.to_vector());
    let extent =
        WorldRect::from_points(strokes.iter().copied().flatten().map(|&at| level.transform_point(at)));

    // Tall letters may shrink the line a little. Beyond that, their ends are cut off.
    let wanted = BODY / (3.0 * deviation);
    let scale = (ROOM / extent.height()).max(0.8 * wanted).min(wanted);
    if !(wanted.is_finite() && extent.width() * scale < 4.0 * WIDEST) {
        return None;
    }
    let (half, across) = (ROOM / 2.0 / scale, scale.min(WIDEST / extent.width()));
    let (highest, lowest) = (extent.max.y - half, extent.min.y + half);
    let middle = if highest <= lowest { 0f64.clamp(highest, lowest) } else { extent.center().y / 2.0 };
    let to_pixels = level
        .then_translate((-extent.min.x, -middle).into())
        .then_scale(across, scale)
        .then_translate((MARGIN, f64::from(LINE_HEIGHT) / 2.0).into());

    let width = (extent.width() * across + 2.0 * MARGIN).max(4.0 * MARGIN) as u32;
    let (mut picture, mut pen) =
        (Pixmap::filled(PixelSize::new(width, LINE_HEIGHT), PAPER), Paint::default());
    pen.set_anti_alias(true).set_style(PaintStyle::Stroke).set_stroke_width(PEN);
    pen.set_stroke_cap(PaintCap::Round).set_stroke_join(PaintJoin::Round);
    picture.draw(|canvas| {
        for points in strokes {
            // The last point comes twice, so that a dot has a segment. Rounding draws a moved line the same.
            let pixels =
                points.iter().chain(points.last()).map(|&at| (to_pixels.transform_point(at) * 8.0).round());
            let eighths = affine(&Transform::scale(0.125, 0.125));
            canvas.draw_path(&skia_path(&(eighths * polyline(pixels))), &pen);
        }
    });
    Some((picture, to_pixels.inverse()?))
}
