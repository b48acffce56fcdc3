//! Adding a shape that is connected to another.

use crate::board::Board;
use crate::document::{Anchor, Line, Object, ObjectKind, StrokeStyle, Text};
use crate::geometry::{Placement, WorldVector};

/// Looking for free room ends after this many steps.
const MOST_TRIES: i32 = 200;

/// Returns an empty copy of `source`, `gap` beyond it in `direction`. Where that place is taken, it goes to one
/// side, so that several make a fan. A sticky note goes further on instead, so that several make a row.
pub fn next_to(board: &Board, source: &Object, direction: WorldVector, gap: f64) -> Object {
    let (bounds, is_note) = (source.place.bounds(), matches!(source.kind, ObjectKind::Note));
    let size = bounds.size().to_vector();
    let ahead = (size + WorldVector::splat(gap)).component_mul(direction);
    let aside = (size + WorldVector::splat(gap / 2.0)).component_mul(direction.yx().abs());
    let offset = |tries: i32| match is_note {
        true => ahead * f64::from(tries + 1),
        false => ahead + aside * f64::from(if tries % 2 == 1 { (tries + 1) / 2 } else { -tries / 2 }),
    };
    let is_free = |by: &WorldVector| {
        let (room, mut is_free) = (bounds.translate(*by), true);
        board.layer.query_snap_targets(room, |_, item| {
            // A larger box around the diagram is no obstacle.
            is_free &= item.as_parent().is_some()
                || !board.shows(item.tags())
                || item.exact_bounds().contains_box(&bounds);
        });
        is_free
    };
    let place = Placement {
        centre: source.place.centre + (0..MOST_TRIES).map(offset).find(is_free).unwrap_or(ahead),
        ..source.place
    };
    let text = source.text.as_ref().filter(|_| is_note);
    let text = text.map(|text| Text { content: String::new(), marks: Default::default(), ..text.clone() });
    Object { text, ..Object::new(board.layer.next_z_key(), source.kind.clone(), place, source.style) }
}

/// Returns an arrow from the middle of one object to that of another. `model` has its heads and its route.
pub fn arrow_between(board: &Board, ends: [&Object; 2], model: Line, style: StrokeStyle) -> Object {
    let anchor = |end: &Object| {
        Some(Anchor { target: end.z_key.id, focus: end.place.centre, parent: end.tags.parent })
    };
    let mut line =
        Line { points: ends.map(|end| end.place.centre).into(), anchors: ends.map(anchor), ..model };
    line.aim(ends.map(Some), style.width);
    Object::new(board.layer.next_z_key(), ObjectKind::Line(line), Placement::default(), style)
}
