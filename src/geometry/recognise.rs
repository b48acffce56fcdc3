//! The clean shape that a rough one stands for.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::hit::distance_to_segment;
use super::{Placement, WorldPoint, WorldRect};

/// A rough shape may stray this far from the clean one, as a share of its size.
const SLACK: f64 = 0.07;
/// A tilt of fewer radians is not meant.
const UNMEANT_TILT: f64 = 0.14;
const SAMPLES: usize = 96;

#[derive(Debug, PartialEq)]
pub enum Recognised {
    /// This is a straight line, or a polygon whose first point is also its last.
    Lines(Vec<WorldPoint>),
    Rectangle(Placement),
    Ellipse(Placement),
}

pub fn recognise(drawn: &[WorldPoint]) -> Option<Recognised> {
    let (&first, &last) = drawn.first().zip(drawn.last())?;
    let (points, length) = evenly_spaced(drawn);
    let size = WorldRect::from_points(drawn).size().to_vector().length();
    let is_straight = points.iter().all(|&point| distance_to_segment(first, last, point) <= SLACK * size);
    if is_straight && length < 1.3 * size {
        return Some(Recognised::Lines(vec![first, last]));
    }
    if first.distance_to(last) > 0.25 * size || length > 3.6 * size {
        return None;
    }

    let tightest = |a: &Placement, b: &Placement| a.size.area().total_cmp(&b.size.area());
    let boxes = || (-22..23).map(|step| box_at(&points, f64::from(step) * FRAC_PI_2 / 45.0));
    let level = |place: Placement| {
        if place.angle.abs() < UNMEANT_TILT { Placement { angle: 0.0, ..place } } else { place }
    };
    let error = |outline: &[WorldPoint]| {
        let miss = |&point| {
            outline
                .windows(2)
                .map(|edge| distance_to_segment(edge[0], edge[1], point))
                .fold(f64::MAX, f64::min)
        };
        (points.iter().map(|point| miss(point).powi(2)).sum::<f64>() / points.len() as f64).sqrt() / size
    };
    let closed = |corners: &[WorldPoint]| [corners, &corners[..1]].concat();

    let tight = boxes().min_by(tightest)?;
    let rectangle = fitted_rectangle(&points, tight);
    let ring = (0..=32).map(|step| (f64::from(step) * TAU / 32.0).sin_cos());
    let oval: Vec<_> = ring.map(|(sine, cosine)| tight.at(cosine, sine)).collect();
    let triangle = closed(&widest_triangle(&points));
    let is_round = (tight.size.width / tight.size.height).ln().abs() < 0.18;
    let circle = Placement { size: euclid::Size2D::splat(tight.size.area().sqrt()), angle: 0.0, ..tight };
    let candidates = [
        (error(&closed(&rectangle.corners())), Recognised::Rectangle(level(rectangle))),
        (error(&oval), Recognised::Ellipse(if is_round { circle } else { level(tight) })),
        (error(&triangle), Recognised::Lines(triangle)),
    ];
    let best = candidates.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    best.filter(|(error, _)| *error < SLACK / 2.0).map(|(_, shape)| shape)
}

/// Even spacing makes slow stretches count no more than fast ones. It returns the length too.
fn evenly_spaced(drawn: &[WorldPoint]) -> (Vec<WorldPoint>, f64) {
    let length: f64 = drawn.windows(2).map(|pair| pair[0].distance_to(pair[1])).sum();
    let (mut points, mut walked) = (vec![drawn[0]], 0.0);
    for &[from, to] in drawn.array_windows() {
        let step = from.distance_to(to);
        while let next = points.len() as f64 * length / SAMPLES as f64
            && next < walked + step
        {
            points.push(from.lerp(to, (next - walked) / step));
        }
        walked += step;
    }
    (points, length)
}

fn box_at(points: &[WorldPoint], angle: f64) -> Placement {
    let axes = Placement { centre: points[0], angle, ..Placement::default() };
    let local = WorldRect::from_points(points.iter().map(|&point| axes.to_local(point)));
    Placement { centre: axes.to_world().transform_point(local.center()), size: local.size(), angle }
}

/// The box around wobbly sides is too large, so it shrinks by their mean distance from it.
fn fitted_rectangle(points: &[WorldPoint], around: Placement) -> Placement {
    let inset = |&point: &WorldPoint| {
        let gap = around.size.to_vector() / 2.0 - around.to_local(point).to_vector().abs();
        gap.x.min(gap.y)
    };
    around.inflate(-points.iter().map(inset).sum::<f64>() / points.len() as f64)
}

fn widest_triangle(points: &[WorldPoint]) -> [WorldPoint; 3] {
    let mut corners = [0, 1, 2].map(|third| points[third * points.len() / 3]);
    for corner in (0..3).cycle().take(9) {
        let (a, b) = (corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
        let area = |point: &WorldPoint| (b - a).cross(*point - a).abs();
        corners[corner] = points.iter().copied().max_by(|p, q| area(p).total_cmp(&area(q))).unwrap_or(a);
    }
    corners
}
