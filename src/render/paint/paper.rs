//! Ruled, squared and dotted paper.

use skia_safe::{Canvas, Paint};

use crate::document::{Paper, Pattern};
use crate::geometry::{ScreenPoint, ScreenRect, ScreenVector, WorldPoint, skia_rect};

/// Lines closer than this many pixels would blur into grey, so only every fourth is kept.
const CLOSEST: f64 = 9.0;

/// Returns the pixels from one line to the next.
pub fn ruling_step(paper: &Paper, scale: f64) -> f64 {
    let step = paper.spacing * scale;
    step * 4f64.powf((CLOSEST / step).log(4.0).ceil().max(0.0))
}

/// Returns the lines or dots within `area`, of a pattern that passes through `origin`.
fn pattern_marks(
    pattern: Pattern,
    origin: ScreenPoint,
    step: f64,
    thickness: f64,
    area: ScreenRect,
) -> Vec<ScreenRect> {
    let places = |start: f64, low: f64, high: f64| {
        let range = ((low - thickness - start) / step).floor() as i64..=((high - start) / step).ceil() as i64;
        range.map(move |number| (start + number as f64 * step).round())
    };
    let columns = || places(origin.x, area.min.x, area.max.x);
    let rows = places(origin.y, area.min.y, area.max.y);
    let mark = |from: (f64, f64), to: (f64, f64)| {
        ScreenRect::new(from.into(), ScreenPoint::from(to) + ScreenVector::splat(thickness))
    };
    let marks: Vec<_> = match pattern {
        Pattern::Rows => rows.map(|y| mark((area.min.x, y), (area.max.x, y))).collect(),
        Pattern::Columns => columns().map(|x| mark((x, area.min.y), (x, area.max.y))).collect(),
        Pattern::Dots => rows.flat_map(|y| columns().map(move |x| mark((x, y), (x, y)))).collect(),
    };
    marks.iter().filter_map(|mark| mark.intersection(&area)).collect()
}

/// Paints the `visible` part of a sheet whose top left is at `corner`.
pub fn paint_paper(canvas: &Canvas, paper: &Paper, corner: ScreenPoint, scale: f64, visible: ScreenRect) {
    let on_screen = |point: WorldPoint| corner + point.to_vector().cast_unit() * scale;
    let thickness = |units: f64| (scale * units).round().clamp(1.0, 4.0);
    let mut paint = Paint::default();
    canvas.draw_rect(skia_rect(visible), paint.set_color(paper.color));
    paint.set_color(paper.line_color);
    for (pattern, area) in paper.patterns() {
        let area = ScreenRect::new(on_screen(area.min), on_screen(area.max)).round_out();
        let Some(area) = area.intersection(&visible) else { continue };
        let thickness = thickness(if pattern == Pattern::Dots { 2.0 } else { 1.0 });
        let (origin, step) = (on_screen(paper.origin()), ruling_step(paper, scale));
        for mark in pattern_marks(pattern, origin, step, thickness, area) {
            canvas.draw_rect(skia_rect(mark), &paint);
        }
    }
    if let Some((x, color)) = paper.margins.and_then(|margins| margins.side_line) {
        let left = on_screen((x, 0.0).into()).x.round();
        let line =
            ScreenRect::new((left, visible.min.y).into(), (left + thickness(1.0), visible.max.y).into());
        if let Some(line) = line.intersection(&visible) {
            canvas.draw_rect(skia_rect(line), paint.set_color(color));
        }
    }
}
