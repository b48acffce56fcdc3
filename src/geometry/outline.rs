//! A stroke of varying width as one path to fill, with round ends and joins.
//!
//! The path walks up one side of the stroke and down the other. All of it winds the same way, so
//! the non-zero rule fills places that the stroke crosses twice just once.

use std::f64::consts::{FRAC_PI_2, PI};

use skia_safe::{Path, PathFillType, PathVerb, Point};

use super::hit::clip_segment;
use super::{Disc, Screen, ScreenPoint, ScreenRect, ScreenVector};

/// Samples closer than this many pixels to the last one kept add nothing that can be seen.
const SMALLEST_STEP: f64 = 0.6;
/// A mitre may stand this many pixels out of the round join that it replaces.
const JOIN_TOLERANCE: f64 = 0.1;
/// Segments are cut this many pixels outside the surface, where `f32` is still precise.
const FAR: f64 = 4096.0;

/// Returns the outline of what `discs`, moved by `offset`, paint within `surface`.
///
/// Samples are thinned before the offset is added, so neighbouring tiles keep the same ones.
pub fn outline(discs: impl Iterator<Item = Disc<Screen>>, offset: ScreenVector, surface: ScreenRect) -> Path {
    let mut builder = Builder { surface: surface.inflate(1.0, 1.0), ..Builder::default() };
    let placed = |disc: Disc<Screen>| Disc { centre: disc.centre + offset, ..disc };
    let mut discs = discs.peekable();
    let Some(mut kept) = discs.next() else { return Path::new() };
    if discs.peek().is_none() {
        builder.segment(placed(kept), placed(kept));
    }
    while let Some(disc) = discs.next() {
        let step = (disc.centre - kept.centre).square_length() + 4.0 * (disc.radius - kept.radius).powi(2);
        if step >= SMALLEST_STEP * SMALLEST_STEP || discs.peek().is_none() {
            builder.segment(placed(kept), placed(disc));
            kept = disc;
        }
    }
    builder.end_run();
    Path::raw(&builder.points, &builder.verbs, &builder.weights, PathFillType::Winding, true)
}

/// One side of the area swept from one disc to the next.
#[derive(Clone, Copy)]
struct Side {
    direction: ScreenVector,
    length: f64,
    /// Since the discs differ in size, the side leans by an angle with this sine.
    lean: f64,
    normal: ScreenVector,
}

impl Side {
    fn new(from: Disc<Screen>, to: Disc<Screen>) -> Self {
        let length = from.centre.distance_to(to.centre);
        let direction = (to.centre - from.centre) / length;
        let lean = (from.radius - to.radius) / length;
        let normal =
            direction * lean + ScreenVector::new(direction.y, -direction.x) * (1.0 - lean * lean).sqrt();
        Self { direction, length, lean, normal }
    }
}

#[derive(Default)]
struct Builder {
    surface: ScreenRect,
    /// These connected discs, none inside its neighbour, will make one contour.
    run: Vec<Disc<Screen>>,
    points: Vec<Point>,
    verbs: Vec<PathVerb>,
    weights: Vec<f32>,
}

impl Builder {
    fn segment(&mut self, from: Disc<Screen>, to: Disc<Screen>) {
        let reach = from.radius.max(to.radius);
        let near = self.surface.inflate(reach, reach);
        if !near.intersects(&ScreenRect::from_points([from.centre, to.centre])) {
            return self.end_run();
        }
        let length = from.centre.distance_to(to.centre);
        if length <= (from.radius - to.radius).abs() + 1e-6 {
            // One disc swallows the other, so they have no common tangent to walk along.
            if self.run.is_empty() && from.radius > to.radius {
                self.run.push(from);
            }
            self.end_run();
            self.run.push(to);
        } else if length > FAR {
            self.end_run();
            if let Some((enter, leave)) =
                clip_segment(from.centre, to.centre, near.inflate(FAR, FAR)).filter(|(a, b)| a < b)
            {
                self.run.extend([from.lerp(to, enter), from.lerp(to, leave)]);
                self.end_run();
            }
        } else {
            if self.run.is_empty() {
                self.run.push(from);
            }
            self.run.push(to);
        }
    }

    fn end_run(&mut self) {
        let mut run = std::mem::take(&mut self.run);
        let first_verb = self.verbs.len();
        match run[..] {
            [] => {}
            [dot] => self.arc(dot, ScreenVector::new(1.0, 0.0), 2.0 * PI),
            [first, second, ..] => {
                let last = run.len() - 1;
                let mut before = Side::new(second, first);
                let there = (0..last).map(|index| (index, index + 1));
                for (at, next) in there.chain((1..=last).rev().map(|index| (index, index - 1))) {
                    let after = Side::new(run[at], run[next]);
                    self.join(run[at], before, after);
                    before = after;
                }
            }
        }
        if let Some(verb) = self.verbs.get_mut(first_verb) {
            *verb = PathVerb::Move;
            self.verbs.push(PathVerb::Close);
        }
        run.clear();
        self.run = run;
    }

    fn join(&mut self, disc: Disc<Screen>, before: Side, after: Side) {
        let cosine = before.normal.dot(after.normal);
        if cosine > 0.5 && before.direction.dot(after.direction) > 0.0 {
            let mitre_will_do = if before.normal.cross(after.normal) > 0.0 {
                disc.radius * (1.0 - cosine) < 4.0 * JOIN_TOLERANCE
            } else {
                4.0 * disc.radius.powi(2) * (1.0 - cosine)
                    < before.length.min(after.length).powi(2) * (1.0 + cosine)
            };
            if mitre_will_do {
                return self
                    .line_to(disc.centre + (before.normal + after.normal) * (disc.radius / (1.0 + cosine)));
            }
        }
        let turn = before.direction.cross(after.direction).atan2(before.direction.dot(after.direction));
        // An end, or a full reversal, is always rounded on the outside.
        let turn = if turn < 1e-9 - PI { PI } else { turn };
        let sweep = turn + after.lean.asin() - before.lean.asin();
        if sweep > 0.0 {
            self.arc(disc, before.normal, sweep);
        } else {
            // Going through the centre keeps a tight inner corner from winding backwards.
            for normal in [before.normal, ScreenVector::zero(), after.normal] {
                self.line_to(disc.centre + normal * disc.radius);
            }
        }
    }

    fn arc(&mut self, disc: Disc<Screen>, mut normal: ScreenVector, sweep: f64) {
        let pieces = (sweep / FRAC_PI_2 - 0.25).ceil().max(1.0);
        let (sine, cosine) = (sweep / pieces / 2.0).sin_cos();
        let half_turn =
            |v: ScreenVector| ScreenVector::new(v.x * cosine - v.y * sine, v.x * sine + v.y * cosine);
        self.line_to(disc.centre + normal * disc.radius);
        for _ in 0..pieces as usize {
            let middle = half_turn(normal);
            normal = half_turn(middle);
            self.points.extend(
                [disc.centre + middle * (disc.radius / cosine), disc.centre + normal * disc.radius]
                    .map(narrow),
            );
            self.verbs.push(PathVerb::Conic);
            self.weights.push(cosine as f32);
        }
    }

    fn line_to(&mut self, point: ScreenPoint) {
        self.points.push(narrow(point));
        self.verbs.push(PathVerb::Line);
    }
}

fn narrow(point: ScreenPoint) -> Point {
    Point::new(point.x as f32, point.y as f32)
}
