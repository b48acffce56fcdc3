//! The curves of an object, and what touches them.

use kurbo::{BezPath, ParamCurve, Shape};

use super::arrow_head::HeadPart;
use crate::document::{Object, ObjectKind};
use crate::geometry::hit::Sweep;
use crate::geometry::{Disc, WorldPoint, flatten, polyline};

impl Object {
    /// Returns a shape's own curve, or any other object's box.
    pub fn outline(&self) -> BezPath {
        self.kind.outline(self.place)
    }

    /// Returns where a line is left out: for its label, and within hollow heads.
    pub fn gaps(&self) -> Vec<BezPath> {
        let label = self.kind.line().and(self.text.as_ref());
        let label = label.map(|label| polyline(self.text_box().inflate(label.size / 5.0).corners()));
        let hollow = self.head_parts().into_iter().filter(|(_, part)| *part == HeadPart::Hollow);
        hollow.map(|(path, _)| path).chain(label).collect()
    }

    /// Returns the curves that are drawn besides the outline, each with whether it is filled: the heads of an
    /// arrow, or the rim of a cylinder.
    pub fn details(&self) -> Vec<(BezPath, bool)> {
        if let ObjectKind::Shape { shape, .. } = self.kind {
            let rect = kurbo::Rect::from_center_size((0.0, 0.0), self.place.size.to_tuple());
            let to_world = crate::geometry::affine(&self.place.to_world());
            return Vec::from_iter(shape.inner_line(rect).map(|line| (to_world * line, false)));
        }
        self.head_parts().into_iter().map(|(path, part)| (path, part == HeadPart::Filled)).collect()
    }

    fn head_parts(&self) -> Vec<(BezPath, HeadPart)> {
        let Some(line) = self.kind.line().filter(|line| line.has_heads()) else { return Vec::new() };
        let (outline, length, mut parts) = (self.outline(), line.head_length(self.style.width), Vec::new());
        let segments = [outline.segments().next(), outline.segments().last().map(|last| last.reverse())];
        for (head, segment) in line.heads.into_iter().zip(segments) {
            let Some((tip, back)) =
                segment.map(|segment| (segment.start(), segment.eval(0.1) - segment.start()))
            else {
                continue;
            };
            if back.length() > 0.0 {
                let placed =
                    kurbo::Affine::rotate(back.atan2()).then_scale(length).then_translate(tip.to_vec2());
                parts.extend(head.parts().into_iter().map(|(path, part)| (placed * path, part)));
            }
        }
        parts
    }

    /// Returns whether it is a shape, or a line that comes back to its start.
    pub fn can_be_filled(&self) -> bool {
        let is_loop =
            |line: &crate::document::Line| line.points.len() > 2 && line.points.first() == line.points.last();
        self.kind.is_shape() && (self.style.fill.is_visible() || self.kind.line().is_none_or(is_loop))
    }

    /// Returns its outline and heads as points, true to a small share of the line's width.
    pub fn contours(&self) -> Vec<Vec<WorldPoint>> {
        let size = self.place.size.to_vector().length();
        let tolerance = (f64::from(self.style.width) / 50.0).max(size * 1e-6);
        let paths = [self.outline()].into_iter().chain(self.details().into_iter().map(|(head, _)| head));
        paths.flat_map(|path| flatten(&path, tolerance)).collect()
    }

    pub fn encloses(&self, point: WorldPoint) -> bool {
        let mut outline = self.outline();
        if outline.elements().last() != Some(&kurbo::PathEl::ClosePath) {
            outline.close_path();
        }
        outline.contains(point.to_tuple().into())
    }

    /// Returns whether it is a sticky note that ink with this box lies on, give or take a slip over its edge.
    pub fn carries(&self, ink: crate::geometry::WorldRect) -> bool {
        let slack = self.place.size / 4.0;
        matches!(self.kind, ObjectKind::Note)
            && self.place.contains(ink.center())
            && self.place.bounds().inflate(slack.width, slack.height).contains_box(&ink)
    }

    /// Returns whether its inside counts as part of it.
    pub fn is_solid(&self) -> bool {
        !self.kind.has_line()
            || self.style.fill.is_visible()
            || (self.text.is_some() && matches!(self.kind, ObjectKind::Shape { .. }))
    }

    pub fn line_touches(&self, sweep: &Sweep) -> bool {
        let radius = if self.kind.has_line() { f64::from(self.style.width) / 2.0 } else { f64::MIN_POSITIVE };
        let disc = |centre| Disc { centre, radius };
        self.contours().into_iter().any(|contour| sweep.touches(contour.into_iter().map(disc)))
    }

    pub fn touches(&self, sweep: &Sweep) -> bool {
        (self.is_solid() && self.encloses(sweep.to))
            || (self.text.is_some() && self.text_box().contains(sweep.to))
            || self.line_touches(sweep)
    }
}
