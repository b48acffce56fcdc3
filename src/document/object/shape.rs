//! The closed shapes, which fill their box and can hold a label.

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
}

impl Shape {
    /// Returns the outline within `rect`, which is centred on the origin. The y axis points down.
    pub(super) fn outline(self, rect: Rect, corner_radius: f64) -> BezPath {
        let tolerance = (rect.width() + rect.height()).max(1e-9) * 1e-6;
        // The corners are given from -1 to 1 across the box.
        let polygon =
            |corners: &[(f64, f64)]| polyline(corners.iter().map(|(x, y)| (x * rect.x1, y * rect.y1).into()));
        match self {
            Self::Rectangle if corner_radius > 0.0 => rect.to_rounded_rect(corner_radius).to_path(tolerance),
            Self::Rectangle => rect.to_path(tolerance),
            Self::Ellipse => rect.to_ellipse().to_path(tolerance),
            Self::Diamond => polygon(&[(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)]),
        }
    }

    /// Returns the share of the box's width and height that a label may use.
    pub(super) fn label_share(self) -> f64 {
        match self {
            Self::Rectangle => 1.0,
            Self::Ellipse => 0.75,
            Self::Diamond => 0.6,
        }
    }
}
