//! Exact hit tests in `f64`, for the candidates that the quadtree finds.

use euclid::{Box2D, Point2D};

use super::{Disc, World, WorldPoint, WorldRect};

/// The area that a round eraser covers between two samples.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub from: WorldPoint,
    pub to: WorldPoint,
    pub radius: f64,
}

impl Sweep {
    pub fn at(point: WorldPoint, radius: f64) -> Self {
        Self { from: point, to: point, radius }
    }

    pub fn bounds(&self) -> WorldRect {
        WorldRect::from_points([self.from, self.to]).inflate(self.radius, self.radius)
    }

    /// It may say yes to a box that it misses by a corner.
    pub fn may_touch(&self, area: WorldRect) -> bool {
        clip_segment(self.from, self.to, area.inflate(self.radius, self.radius)).is_some()
    }

    pub fn touches(&self, mut stroke: impl Iterator<Item = Disc<World>>) -> bool {
        let Some(mut previous) = stroke.next() else { return false };
        // A stretch of no width is a gap that the eraser has left.
        let touches =
            |a: Disc<World>, b: Disc<World>| (a.radius > 0.0 || b.radius > 0.0) && self.touches_segment(a, b);
        touches(previous, previous)
            || stroke.any(|disc| touches(std::mem::replace(&mut previous, disc), disc))
    }

    /// Returns what is left of a stroke, as runs of positions along it: 1.5 is half way from its second
    /// disc to its third.
    pub fn spares(&self, stroke: &[Disc<World>]) -> Vec<(f64, f64)> {
        let (mut runs, mut start) = (Vec::new(), 0.0);
        for (index, &[a, b]) in (0u32..)
            .zip(stroke.array_windows())
            .filter(|(_, [a, b])| self.reaches(*a) || self.touches_segment(*a, *b))
        {
            // The gap is convex along the segment, so it has one lowest point, and an edge on either side.
            let gap = |t: f64| self.gap(a.lerp(b, t));
            let (deepest, _) = (0..64).fold((0.0, 1.0), |(low, high): (f64, f64), _| {
                let third = (high - low) / 3.0;
                if gap(low + third) < gap(high - third) { (low, high - third) } else { (low + third, high) }
            });
            let edge = |end: f64| {
                let halve = |(inside, outside): (f64, f64), _| match inside.midpoint(outside) {
                    middle if gap(middle) <= 0.0 => (middle, outside),
                    middle => (inside, middle),
                };
                f64::from(index) + (0..40).fold((deepest, end), halve).1
            };
            runs.push((std::mem::replace(&mut start, edge(1.0)), edge(0.0)));
        }
        runs.push((start, stroke.len() as f64 - 1.0));
        runs.retain(|(from, to)| from < to);
        runs
    }

    fn gap(&self, disc: Disc<World>) -> f64 {
        distance_to_segment(self.from, self.to, disc.centre) - self.radius - disc.radius
    }

    fn reaches(&self, disc: Disc<World>) -> bool {
        self.gap(disc) <= 0.0
    }

    fn touches_segment(&self, a: Disc<World>, b: Disc<World>) -> bool {
        let side = |from: WorldPoint, to: WorldPoint, point: WorldPoint| (to - from).cross(point - from);
        let crosses = side(self.from, self.to, a.centre) * side(self.from, self.to, b.centre) < 0.0
            && side(a.centre, b.centre, self.from) * side(a.centre, b.centre, self.to) < 0.0;
        let beside = |end| a.lerp(b, nearest_on_segment(a.centre, b.centre, end));
        crosses || [b, beside(self.from), beside(self.to)].into_iter().any(|disc| self.reaches(disc))
    }
}

pub fn distance_to_segment(from: WorldPoint, to: WorldPoint, point: WorldPoint) -> f64 {
    from.lerp(to, nearest_on_segment(from, to, point)).distance_to(point)
}

/// Returns how far along the segment, from 0 to 1, its nearest point to `point` lies.
fn nearest_on_segment(from: WorldPoint, to: WorldPoint, point: WorldPoint) -> f64 {
    let along = to - from;
    if from == to { 0.0 } else { ((point - from).dot(along) / along.square_length()).clamp(0.0, 1.0) }
}

/// Returns the stretch of a segment, from 0 to 1, that lies in `area`.
pub fn clip_segment<Space>(
    from: Point2D<f64, Space>,
    to: Point2D<f64, Space>,
    area: Box2D<f64, Space>,
) -> Option<(f64, f64)> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (start, step, low, high) in
        [(from.x, to.x - from.x, area.min.x, area.max.x), (from.y, to.y - from.y, area.min.y, area.max.y)]
    {
        if step != 0.0 {
            let (a, b) = ((low - start) / step, (high - start) / step);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        } else if start < low || start > high {
            return None;
        }
    }
    (enter <= leave).then_some((enter, leave))
}
