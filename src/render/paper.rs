//! Ruled, squared and dotted paper.

use skia_safe::{Canvas, Paint};

use crate::document::{Paper, Ruling};
use crate::geometry::{ScreenPoint, ScreenRect, ScreenVector, skia_rect};

/// Lines closer than this would make a grey wash, so every fourth is kept. In pixels.
const CLOSEST: f64 = 9.0;

/// From one line to the next, in pixels.
pub fn ruling_step(paper: &Paper, scale: f64) -> f64 {
    let step = paper.spacing * scale;
    step * 4f64.powf((CLOSEST / step).log(4.0).ceil().max(0.0))
}

/// The lines or dots within `visible`, of a pattern that starts at `corner`.
fn ruling_marks(paper: &Paper, corner: ScreenPoint, scale: f64, visible: ScreenRect) -> Vec<ScreenRect> {
    let step = ruling_step(paper, scale);
    let thickness = (scale * if paper.ruling == Ruling::Dotted { 2.0 } else { 1.0 }).round().clamp(1.0, 4.0);
    let places = |start: f64, low: f64, high: f64| {
        let range = ((low - thickness - start) / step).floor() as i64..=((high - start) / step).ceil() as i64;
        range.map(move |number| (start + number as f64 * step).round())
    };
    let columns = || places(corner.x, visible.min.x, visible.max.x);
    let rows = places(corner.y, visible.min.y, visible.max.y);
    let mark =
        |from: ScreenPoint, to: ScreenPoint| ScreenRect::new(from, to + ScreenVector::splat(thickness));
    let across = |y| mark((visible.min.x, y).into(), (visible.max.x, y).into());
    let marks: Vec<_> = match paper.ruling {
        Ruling::Plain => Vec::new(),
        Ruling::Ruled => rows.map(across).collect(),
        Ruling::Squared => rows
            .map(across)
            .chain(columns().map(|x| mark((x, visible.min.y).into(), (x, visible.max.y).into())))
            .collect(),
        Ruling::Dotted => {
            rows.flat_map(|y| columns().map(move |x| mark((x, y).into(), (x, y).into()))).collect()
        }
    };
    marks.iter().filter_map(|mark| mark.intersection(&visible)).collect()
}

pub fn paint_paper(canvas: &Canvas, paper: &Paper, corner: ScreenPoint, scale: f64, visible: ScreenRect) {
    let mut paint = Paint::default();
    canvas.draw_rect(skia_rect(visible), paint.set_color(paper.color));
    paint.set_color(paper.line_color);
    ruling_marks(paper, corner, scale, visible)
        .into_iter()
        .for_each(|mark| _ = canvas.draw_rect(skia_rect(mark), &paint));
}
