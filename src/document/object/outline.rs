//! The curves of an object, and what touches them.

use kurbo::{BezPath, ParamCurve, Shape};

use crate::document::{ArrowHead, Object, ObjectKind};
use crate::geometry::hit::Sweep;
use crate::geometry::{Disc, WorldPoint, WorldVector, flatten, polyline};

impl Object {
    /// Returns a shape's own curve, or any other object's box.
    pub fn outline(&self) -> BezPath {
        self.kind.outline(self.place)
    }

    /// Returns where a line is left out, to make room for its label.
    pub fn label_gap(&self) -> Option<BezPath> {
        let (_, label) = self.kind.line().zip(self.text.as_ref())?;
        Some(polyline(self.text_box().inflate(label.size / 5.0).corners()))
    }

    /// Returns the curve of each head of an arrow, and whether it is closed and filled.
    pub fn heads(&self) -> Vec<(BezPath, bool)> {
        let (ObjectKind::Line(line), mut heads) = (&self.kind, Vec::new()) else { return Vec::new() };
        let (outline, length) = (self.outline(), line.head_length(self.style.width));
        let segments = [outline.segments().next(), outline.segments().last().map(|last| last.reverse())];
        for (head, segment) in line.heads.into_iter().zip(segments) {
            let Some(segment) = segment else { continue };
            let (tip, behind) = (segment.start(), segment.eval(0.1));
            let back = WorldVector::new(behind.x - tip.x, behind.y - tip.y);
            let Some(back) = back.try_normalize() else { continue };
            let (point, across) = (WorldPoint::new(tip.x, tip.y), WorldVector::new(-back.y, back.x));
            let at = |&(along, aside): &(f64, f64)| point + (back * along + across * aside) * length;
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
            let closing = &corners[..usize::from(is_closed)];
            heads.push((polyline(corners.iter().chain(closing).map(at)), is_closed));
        }
        heads
    }

    /// Returns its outline and heads as points, true to a small share of the line's width.
    pub fn contours(&self) -> Vec<Vec<WorldPoint>> {
        let size = self.place.size.to_vector().length();
        let tolerance = (f64::from(self.style.width) / 50.0).max(size * 1e-6);
        let paths = [self.outline()].into_iter().chain(self.heads().into_iter().map(|(head, _)| head));
        paths.flat_map(|path| flatten(&path, tolerance)).collect()
    }

    pub fn encloses(&self, point: WorldPoint) -> bool {
        let mut outline = self.outline();
        if outline.elements().last() != Some(&kurbo::PathEl::ClosePath) {
            outline.close_path();
        }
        outline.contains(point.to_tuple().into())
    }

    /// Returns whether its inside counts as part of it.
    pub fn is_solid(&self) -> bool {
        !self.kind.is_shape()
            || self.style.fill.is_visible()
            || (self.text.is_some() && !matches!(self.kind, ObjectKind::Line(_)))
    }

    pub fn line_touches(&self, sweep: &Sweep) -> bool {
        let radius = if self.kind.is_shape() { f64::from(self.style.width) / 2.0 } else { f64::MIN_POSITIVE };
        let disc = |centre| Disc { centre, radius };
        self.contours().into_iter().any(|contour| sweep.touches(contour.into_iter().map(disc)))
    }

    pub fn touches(&self, sweep: &Sweep) -> bool {
        (self.is_solid() && self.encloses(sweep.to))
            || (self.text.is_some() && self.text_box().contains(sweep.to))
            || self.line_touches(sweep)
    }
}
