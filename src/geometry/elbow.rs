//! Routes of level and upright segments between two boxes.

use super::{WorldPoint, WorldRect, WorldVector};

const DIRECTIONS: [WorldVector; 4] = [
    WorldVector::new(1.0, 0.0),
    WorldVector::new(-1.0, 0.0),
    WorldVector::new(0.0, 1.0),
    WorldVector::new(0.0, -1.0),
];

/// An end of a route. A free end has an empty box.
#[derive(Clone, Copy)]
pub struct End {
    pub point: WorldPoint,
    pub around: WorldRect,
}

impl End {
    pub fn free(point: WorldPoint) -> Self {
        Self { point, around: WorldRect::new(point, point) }
    }

    /// Returns where a route may first turn. From the middle of a box it may leave by any side, and otherwise
    /// it leaves by the nearest.
    fn exits(self, margin: f64) -> Vec<WorldPoint> {
        if self.around.is_empty() {
            return vec![self.point];
        }
        let (half, outside) = (self.around.size().to_vector() / 2.0, self.around.inflate(margin, margin));
        let offset = (self.point - self.around.center()).component_div(half);
        let nearest = offset.x.abs().max(offset.y.abs());
        let sides = DIRECTIONS.into_iter().filter(|side| nearest < 0.1 || side.dot(offset) == nearest);
        sides
            .map(|side| (self.point + side * 4.0 * (half.length() + margin)).clamp(outside.min, outside.max))
            .collect()
    }

    fn is_crossed_by(self, [from, to]: [WorldPoint; 2]) -> bool {
        !self.around.is_empty() && self.around.intersects(&WorldRect::from_points([from, to]))
    }
}

/// Returns the points of a short route with few bends, which keeps `margin` from both boxes if there is room.
pub fn route([start, end]: [End; 2], margin: f64) -> Vec<WorldPoint> {
    let (a, b) = (start.around, end.around);
    let gap = (a.min - b.max).max(b.min - a.max);
    let between = a.min.max(b.min).lerp(a.max.min(b.max), 0.5);
    let all = WorldRect::new(a.min.min(b.min), a.max.max(b.max)).inflate(margin, margin);
    let stub = margin.min(gap.x.max(gap.y).max(0.1 * margin) / 2.0);
    let mut best = (f64::INFINITY, vec![start.point, end.point]);
    for from in start.exits(stub) {
        for to in end.exits(stub) {
            // Of equally good routes the first wins, so the one through the middle of the gap comes first.
            let lanes = [between, from, to, all.min, all.max].into_iter().flat_map(|lane| {
                let across = [WorldPoint::new(lane.x, from.y), WorldPoint::new(lane.x, to.y)];
                let down = [WorldPoint::new(from.x, lane.y), WorldPoint::new(to.x, lane.y)];
                if gap.x >= gap.y { [across, down] } else { [down, across] }
            });
            for [first, second] in lanes {
                let middle = [from, first, second, to];
                let crossings = middle
                    .array_windows()
                    .filter(|&&ends| start.is_crossed_by(ends) || end.is_crossed_by(ends));
                let (points, reversals) =
                    simplified([start.point, from, first, second, to, end.point], 1e-6 * margin);
                let length: f64 = points.array_windows().map(|[from, to]| from.distance_to(*to)).sum();
                // Leaving by the sides that face each other reads best, as in a tree or a chart of steps.
                let is_level = |[from, to]: [WorldPoint; 2]| (to - from).x.abs() > (to - from).y.abs();
                let turned_away = [[start.point, from], [end.point, to]]
                    .into_iter()
                    .filter(|&stub| stub[0] != stub[1] && is_level(stub) != (gap.x >= gap.y));
                let faults = 1e3 * (crossings.count() + reversals) as f64 + 1.5 * turned_away.count() as f64;
                let cost = length + (points.len() as f64 + faults) * 2.0 * margin;
                if cost < best.0 - 1e-3 * margin && points.len() > 1 {
                    best = (cost, points);
                }
            }
        }
    }
    best.1
}

/// Leaves out the points that are no corners, and counts how often the route turns back on itself.
fn simplified(points: [WorldPoint; 6], tolerance: f64) -> (Vec<WorldPoint>, usize) {
    let (mut corners, mut reversals) = (vec![points[0]], 0);
    for point in points {
        match corners[..] {
            [.., last] if last.distance_to(point) <= tolerance => {}
            [.., before, last]
                if let along = (last - before).normalize().dot((point - last).normalize())
                    && along.abs() > 0.5 =>
            {
                reversals += usize::from(along < 0.0);
                corners.pop();
                corners.push(point);
            }
            _ => corners.push(point),
        }
    }
    (corners, reversals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_route_has_right_angles_and_enters_neither_box_on_its_way() {
        let mut random = fastrand::Rng::with_seed(20);
        for _ in 0..2000 {
            let mut end = || {
                let corner = WorldPoint::new(random.f64() * 600.0, random.f64() * 600.0);
                let around =
                    WorldRect::from_origin_and_size(corner, (40.0 + random.f64() * 160.0, 80.0).into());
                let spot =
                    corner + around.size().to_vector().component_mul((random.f64(), random.f64()).into());
                End { point: if random.bool() { around.center() } else { spot }, around }
            };
            let ends = [end(), end()];
            if ends[0].around.inflate(5.0, 5.0).intersects(&ends[1].around) {
                continue;
            }
            let points = route(ends, 20.0);
            assert_eq!([points[0], points[points.len() - 1]], ends.map(|end| end.point));
            for (index, &[from, to]) in points.array_windows().enumerate() {
                assert!(from.x == to.x || from.y == to.y, "{points:?}");
                assert!(index == 0 || !ends[0].is_crossed_by([from, to]), "{points:?}");
                assert!(index + 2 == points.len() || !ends[1].is_crossed_by([from, to]), "{points:?}");
            }
        }
    }
}
