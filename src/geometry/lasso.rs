//! What lies inside a loop. Its edges are in a quadtree, so a long loop costs little more than a box.

use super::hit::clip_segment;
use super::{WorldPoint, WorldRect, index_box};
use crate::spatial::Quadtree;

pub struct Lasso {
    /// The first point is also the last.
    points: Vec<WorldPoint>,
    edges: Quadtree<usize>,
    pub bounds: WorldRect,
}

impl Lasso {
    pub fn new(mut points: Vec<WorldPoint>) -> Self {
        points.extend(points.first().copied());
        let edges =
            points.windows(2).map(|edge| index_box(WorldRect::from_points(edge))).enumerate().collect();
        Self { bounds: WorldRect::from_points(&points), points, edges }
    }

    /// It goes by the non-zero rule, so that going round twice still selects.
    pub fn contains(&self, point: WorldPoint) -> bool {
        let mut winding = 0;
        let ray = WorldRect::new(point, WorldPoint::new(self.bounds.max.x.max(point.x), point.y));
        self.edges.query(index_box(ray), |edge| {
            let (from, to) = (self.points[edge], self.points[edge + 1]);
            if (from.y <= point.y) != (to.y <= point.y)
                && from.lerp(to, (point.y - from.y) / (to.y - from.y)).x > point.x
            {
                winding += if to.y > from.y { 1 } else { -1 };
            }
        });
        winding != 0
    }

    /// Returns whether all of `area` is inside or none of it, or `None` if the loop crosses it.
    pub fn encloses(&self, area: WorldRect) -> Option<bool> {
        let mut is_crossed = false;
        self.edges.query(index_box(area), |edge| {
            is_crossed = is_crossed || clip_segment(self.points[edge], self.points[edge + 1], area).is_some();
        });
        (!is_crossed).then(|| self.contains(area.center()))
    }

    /// Returns the share of `points` that is inside.
    pub fn share_of(&self, points: impl Iterator<Item = WorldPoint>) -> f64 {
        let (inside, all) =
            points.fold((0, 0), |(inside, all), point| (inside + u32::from(self.contains(point)), all + 1));
        f64::from(inside) / f64::from(all.max(1))
    }
}
