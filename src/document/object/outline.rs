//! The curves of shapes and arrows, and what touches them.

use kurbo::{BezPath, ParamCurve, Shape};
use serde::{Deserialize, Serialize};

use crate::document::{ItemId, Object, ObjectKind};
use crate::geometry::hit::Sweep;
use crate::geometry::{Disc, WorldPoint, WorldRect, WorldVector, affine, flatten, polyline, spline};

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
    /// On the target, which is found again by looking there. If it is not there, the end is free.
    pub focus: WorldPoint,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Line {
    /// At least two.
    pub points: Vec<WorldPoint>,
    pub is_curved: bool,
    /// At the first point and at the last.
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

    /// The position of an end among the points, and of its neighbour.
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
        anchored.iter().for_each(|&(_, (tip, _), focus)| self.points[tip] = focus);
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

impl Object {
    /// A shape's own curve, and any other object's box.
    pub fn outline(&self) -> BezPath {
        let (local, place) = (self.place.local_rect(), self.place);
        let rect = kurbo::Rect::new(local.min.x, local.min.y, local.max.x, local.max.y);
        let tolerance = (rect.width() + rect.height()).max(1e-9) * 1e-6;
        let mut path = match &self.kind {
            ObjectKind::Line(line) if line.is_curved => return spline(&line.points),
            ObjectKind::Line(line) => return polyline(line.points.iter().copied()),
            ObjectKind::Diamond => {
                polyline([(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)].map(|(x, y)| place.at(x, y)))
            }
            ObjectKind::Ellipse => affine(&place.to_world()) * rect.to_ellipse().to_path(tolerance),
            &ObjectKind::Rectangle { corner_radius } if corner_radius > 0.0 => {
                affine(&place.to_world()) * rect.to_rounded_rect(corner_radius).to_path(tolerance)
            }
            _ => polyline(place.corners()),
        };
        if path.elements().last().is_some_and(|last| *last != kurbo::PathEl::ClosePath) {
            path.close_path();
        }
        path
    }

    /// Where a line is left out, to make room for its label.
    pub fn label_gap(&self) -> Option<BezPath> {
        let label = self.text.as_ref().filter(|_| matches!(self.kind, ObjectKind::Line(_)))?;
        Some(polyline(self.text_box().inflate(label.size / 5.0).corners()))
    }

    /// The curve of each head of an arrow, and whether it is closed and filled.
    pub fn heads(&self) -> Vec<(BezPath, bool)> {
        let (ObjectKind::Line(line), mut heads) = (&self.kind, Vec::new()) else { return Vec::new() };
        let (outline, length) = (self.outline(), line.head_length(self.style.width));
        let segments = [outline.segments().next(), outline.segments().last().map(|last| last.reverse())];
        for (head, segment) in line.heads.into_iter().zip(segments) {
            let Some(segment) = segment else { continue };
            let (tip, behind) = (segment.start(), segment.eval(0.1));
            let Some(back) = WorldVector::new(behind.x - tip.x, behind.y - tip.y).try_normalize() else {
                continue;
            };
            let at = |&(along, aside): &(f64, f64)| {
                WorldPoint::new(tip.x, tip.y)
                    + (back * along + WorldVector::new(-back.y, back.x) * aside) * length
            };
            let corners: &[_] = match head {
                ArrowHead::None => continue,
                ArrowHead::Dot => {
                    heads.push((kurbo::Circle::new(tip, length / 4.0).to_path(length * 1e-4 + 1e-12), true));
                    continue;
                }
                ArrowHead::Arrow => &[(0.9, 0.42), (0.0, 0.0), (0.9, -0.42)],
                ArrowHead::Triangle => &[(0.8, 0.35), (0.0, 0.0), (0.8, -0.35)],
                ArrowHead::Diamond => &[(0.5, 0.28), (0.0, 0.0), (0.5, -0.28), (1.0, 0.0)],
                ArrowHead::Bar => &[(0.0, 0.5), (0.0, -0.5)],
            };
            let is_closed = matches!(head, ArrowHead::Triangle | ArrowHead::Diamond);
            heads.push((
                polyline(corners.iter().chain(corners.first().filter(|_| is_closed)).map(at)),
                is_closed,
            ));
        }
        heads
    }

    /// Its outline and heads as points, true to a small share of the line's width.
    pub fn contours(&self) -> Vec<Vec<WorldPoint>> {
        let size = self.place.size.to_vector().length();
        let tolerance = (f64::from(self.style.width) / 50.0).max(size * 1e-6);
        [self.outline()]
            .into_iter()
            .chain(self.heads().into_iter().map(|head| head.0))
            .flat_map(|path| flatten(&path, tolerance))
            .collect()
    }

    pub fn encloses(&self, point: WorldPoint) -> bool {
        let mut outline = self.outline();
        outline.close_path();
        outline.contains(point.to_tuple().into())
    }

    /// Whether its inside counts as part of it.
    pub fn is_solid(&self) -> bool {
        !self.kind.is_shape()
            || self.style.fill.is_visible()
            || (self.text.is_some() && !matches!(self.kind, ObjectKind::Line(_)))
    }

    pub fn line_touches(&self, sweep: &Sweep) -> bool {
        let radius = if self.kind.is_shape() { f64::from(self.style.width) / 2.0 } else { f64::MIN_POSITIVE };
        self.contours()
            .into_iter()
            .any(|contour| sweep.touches(contour.into_iter().map(|centre| Disc { centre, radius })))
    }

    pub fn touches(&self, sweep: &Sweep) -> bool {
        (self.is_solid() && self.encloses(sweep.to))
            || (self.text.is_some() && self.text_box().contains(sweep.to))
            || self.line_touches(sweep)
    }
}
