//! Lines and arrows: their points, their heads, and what their ends are attached to.

use crate::document::{ArrowHead, ItemId, Object};
use crate::geometry::elbow::{self, End};
use crate::geometry::{WorldPoint, WorldRect};

/// An elbow keeps this many widths of its line away from the boxes that it joins.
const ELBOW_MARGIN: f64 = 12.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Route {
    #[default]
    Straight,
    Curved,
    /// The points between its ends are worked out anew whenever an end moves.
    Elbow,
}

/// What an end of an arrow points at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub target: ItemId,
    /// This point lies on the target, which is found again by looking there. If it is not there, the end is
    /// free.
    pub focus: WorldPoint,
    /// The end moves with the page that its target is or belongs to.
    pub parent: Option<crate::document::Parent>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// There are at least two points.
    pub points: Vec<WorldPoint>,
    pub route: Route,
    /// One head is at the first point and the other at the last.
    pub heads: [ArrowHead; 2],
    pub anchors: [Option<Anchor>; 2],
}

impl Line {
    pub fn through(points: Vec<WorldPoint>) -> Self {
        Self { points, ..Self::default() }
    }

    pub fn has_heads(&self) -> bool {
        self.heads != [ArrowHead::None; 2]
    }

    /// Returns the indices of an end's point and of its neighbour.
    pub fn end(&self, end: usize) -> (usize, usize) {
        if end == 0 { (0, 1) } else { (self.points.len() - 1, self.points.len() - 2) }
    }

    pub(crate) fn head_length(&self, width: f32) -> f64 {
        (6.0 * f64::from(width)).min(WorldRect::from_points(&self.points).size().to_vector().length() / 2.0)
    }

    /// Returns its outline's point halfway from the point with this index to the next.
    pub fn halfway(&self, index: usize) -> WorldPoint {
        let at = |index: usize| self.points[index.min(self.points.len() - 1)];
        let bulge = (at(index) - at(index.saturating_sub(1))) + (at(index + 1) - at(index + 2));
        at(index).lerp(at(index + 1), 0.5)
            + bulge * if self.route == Route::Curved { 1.0 / 16.0 } else { 0.0 }
    }

    /// An elbow gets its corners from [`Self::aim`], and a curve without a bend is given one.
    pub fn set_route(&mut self, route: Route) {
        let [first, last] = [self.points[0], self.points[self.points.len() - 1]];
        if self.route == route || first == last {
            return;
        }
        if self.route != Route::Straight {
            self.points = vec![first, last];
        }
        if route == Route::Curved && self.points.len() == 2 {
            let chord = last - first;
            self.points.insert(1, first.lerp(last, 0.5) + euclid::vec2(chord.y, -chord.x) / 6.0);
        }
        self.route = route;
        self.square_corners();
    }

    /// Lays an elbow anew between its tips.
    pub(super) fn square_corners(&mut self) {
        if self.route == Route::Elbow {
            self.points = elbow::route([0, 1].map(|end| End::free(self.points[self.end(end).0])), 1.0);
        }
    }

    pub(crate) fn middle(&self) -> WorldPoint {
        self.points[(self.points.len() - 1) / 2].lerp(self.points[self.points.len() / 2], 0.5)
    }

    /// Puts each anchored end where the line meets its target's outline, or else on its focus.
    pub fn aim(&mut self, targets: [Option<&Object>; 2], width: f32) {
        for end in 0..2 {
            let (tip, _) = self.end(end);
            self.points[tip] = self.anchors[end].map_or(self.points[tip], |anchor| anchor.focus);
        }
        if self.route == Route::Elbow {
            let end = |end: usize| {
                let point = self.points[self.end(end).0];
                let target = targets[end].filter(|target| !target.kind.is_image());
                target.map_or(End::free(point), |target| End { point, around: target.place.bounds() })
            };
            self.points = elbow::route([0, 1].map(end), ELBOW_MARGIN * f64::from(width));
        }
        let anchored: Vec<_> =
            (0..2).filter_map(|end| Some((end, self.end(end), self.anchors[end]?.focus))).collect();
        let unclipped = self.points.clone();
        for (end, (tip, neighbour), focus) in anchored {
            let Some(target) = targets[end].filter(|target| !target.kind.is_image()) else { continue };
            let (from, outline) = (unclipped[neighbour], target.outline());
            let ray = kurbo::Line::new(from.to_tuple(), focus.to_tuple());
            let crossings = outline.segments().flat_map(|segment| segment.intersect_line(ray));
            if let Some(first) = crossings.map(|crossing| crossing.line_t).min_by(f64::total_cmp) {
                let gap = f64::from(1.5 * width + target.style.width / 2.0) / from.distance_to(focus);
                self.points[tip] = from.lerp(focus, (first - gap).max(first / 2.0));
            }
        }
    }
}
