//! Lines and arrows: their points, their heads, and what their ends are attached to.

use serde::{Deserialize, Serialize};

use crate::document::{ItemId, Object};
use crate::geometry::{WorldPoint, WorldRect};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ArrowHead {
    #[default]
    None,
    Arrow,
    Triangle,
    Dot,
    Diamond,
    Bar,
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
    pub is_curved: bool,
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

    pub(crate) fn middle(&self) -> WorldPoint {
        self.points[(self.points.len() - 1) / 2].lerp(self.points[self.points.len() / 2], 0.5)
    }

    /// Puts each anchored end where the line meets its target's outline, or else on its focus.
    pub fn aim(&mut self, targets: [Option<&Object>; 2], width: f32) {
        let anchored: Vec<_> =
            (0..2).filter_map(|end| Some((end, self.end(end), self.anchors[end]?.focus))).collect();
        for &(_, (tip, _), focus) in &anchored {
            self.points[tip] = focus;
        }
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
