//! The closed shapes, which fill their box and can hold a label.

use std::f64::consts::PI;

use kurbo::{BezPath, Rect, Shape as _};
use serde::{Deserialize, Serialize};

use crate::geometry::polyline;

/// Files name a shape by its variant, in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Rectangle,
    Ellipse,
    Diamond,
    Triangle,
    Cylinder,
}

/// Returns half of the ellipse at the top or the bottom of a cylinder, clockwise from `start` radians.
fn cylinder_arc(rect: Rect, side: f64, start: f64) -> kurbo::Arc {
    let radii = (rect.x1, (rect.height() / 8.0).min(rect.width() / 5.0));
    kurbo::Arc::new((0.0, side * (rect.y1 - radii.1)), radii, start, PI, 0.0)
}

fn tolerance(rect: Rect) -> f64 {
    (rect.width() + rect.height()).max(1e-9) * 1e-6
}

impl Shape {
    /// Returns the outline within `rect`, which is centred on the origin. The y axis points down.
    pub(super) fn outline(self, rect: Rect, corner_radius: f64) -> BezPath {
        let tolerance = tolerance(rect);
        // The corners are given from -1 to 1 across the box.
        let polygon =
            |corners: &[(f64, f64)]| polyline(corners.iter().map(|(x, y)| (x * rect.x1, y * rect.y1).into()));
        match self {
            Self::Rectangle if corner_radius > 0.0 => rect.to_rounded_rect(corner_radius).to_path(tolerance),
            Self::Rectangle => rect.to_path(tolerance),
            Self::Ellipse => rect.to_ellipse().to_path(tolerance),
            Self::Diamond => polygon(&[(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)]),
            Self::Triangle => polygon(&[(0.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]),
            Self::Cylinder => {
                let (mut path, bottom) =
                    (cylinder_arc(rect, -1.0, PI).to_path(tolerance), cylinder_arc(rect, 1.0, 0.0));
                path.line_to((rect.x1, bottom.center.y));
                path.extend(bottom.append_iter(tolerance));
                path
            }
        }
    }

    /// Returns a line that is drawn inside the outline.
    pub(super) fn inner_line(self, rect: Rect) -> Option<BezPath> {
        (self == Self::Cylinder).then(|| cylinder_arc(rect, -1.0, 0.0).to_path(tolerance(rect)))
    }

    /// Returns the shares of the box's width and height that a label may use, and the share of the height by
    /// which it lies below the middle.
    pub(super) fn label_room(self) -> ([f64; 2], f64) {
        match self {
            Self::Rectangle => ([1.0; 2], 0.0),
            Self::Ellipse => ([0.75; 2], 0.0),
            Self::Diamond => ([0.6; 2], 0.0),
            Self::Triangle => ([0.5, 0.45], 0.24),
            Self::Cylinder => ([0.88, 0.6], 0.08),
        }
    }
}
