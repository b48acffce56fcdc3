//! The curves of an object, and what touches them.

use kurbo::{BezPath, ParamCurve, Shape};

use crate::document::{ArrowHead, Object, ObjectKind};
use crate::geometry::hit::Sweep;
use crate::geometry::{Disc, WorldPoint, WorldVector, flatten, polyline};

impl Object {
    /// A shape's own curve, and any other object's box.
    pub fn outline(&self) -> BezPath {
        self.kind.outline(self.place)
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
