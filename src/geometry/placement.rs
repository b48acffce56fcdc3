//! Rotated boxes, and the curves that shapes are made of.

use euclid::Angle;
use kurbo::{Affine, BezPath, PathEl};

use super::{Transform, WorldPoint, WorldRect, WorldSize, WorldVector};

/// A box that is turned about its centre.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    pub centre: WorldPoint,
    pub size: WorldSize,
    /// The angle is clockwise, in radians.
    pub angle: f64,
}

impl Placement {
    pub fn upright(rect: WorldRect) -> Self {
        Self { centre: rect.center(), size: rect.size(), angle: 0.0 }
    }

    /// Maps its own space, whose origin is its centre, to the board.
    pub fn to_world(self) -> Transform {
        Transform::rotation(Angle::radians(self.angle)).then_translate(self.centre.to_vector())
    }

    pub fn to_local(self, point: WorldPoint) -> WorldPoint {
        Transform::rotation(Angle::radians(-self.angle)).transform_point(point - self.centre.to_vector())
    }

    /// Returns the box in its own space.
    pub fn local_rect(self) -> WorldRect {
        WorldRect::from_size(self.size).translate(-self.size.to_vector() / 2.0)
    }

    /// Returns the point that lies these shares of the way from the centre to the right and bottom edges.
    pub fn at(self, x: f64, y: f64) -> WorldPoint {
        self.to_world().transform_point(WorldPoint::new(x * self.size.width, y * self.size.height) / 2.0)
    }

    /// They go clockwise from the top left.
    pub fn corners(self) -> [WorldPoint; 4] {
        [self.at(-1.0, -1.0), self.at(1.0, -1.0), self.at(1.0, 1.0), self.at(-1.0, 1.0)]
    }

    pub fn bounds(self) -> WorldRect {
        WorldRect::from_points(self.corners())
    }

    pub fn contains(self, point: WorldPoint) -> bool {
        self.local_rect().contains_inclusive(self.to_local(point))
    }

    pub fn inflate(self, margin: f64) -> Self {
        Self { size: self.size + WorldSize::splat(2.0 * margin), ..self }
    }

    /// Keeps the top left corner where it is.
    pub fn resized(self, size: WorldSize) -> Self {
        Self {
            centre: self.to_world().transform_point(((size - self.size) / 2.0).to_vector().to_point()),
            size,
            ..self
        }
    }

    /// A box cannot shear, so it follows its own two axes.
    pub fn transformed(self, by: &Transform) -> Self {
        let whole = self.to_world().then(by);
        let (across, down) = (WorldVector::new(whole.m11, whole.m12), WorldVector::new(whole.m21, whole.m22));
        let centre = by.transform_point(self.centre);
        if is_shift(by) {
            return Self { centre, ..self };
        }
        let size = WorldSize::new(self.size.width * across.length(), self.size.height * down.length());
        Self { centre, size, angle: across.y.atan2(across.x) }
    }
}

pub fn is_shift(by: &Transform) -> bool {
    [by.m11, by.m12, by.m21, by.m22] == [1.0, 0.0, 0.0, 1.0]
}

/// Returns by how much lengths grow, on average.
pub fn growth(by: &Transform) -> f64 {
    by.determinant().abs().sqrt()
}

/// Returns `change` with `centre` as the point that stays.
pub fn about(centre: WorldPoint, change: Transform) -> Transform {
    change.pre_translate(-centre.to_vector()).then_translate(centre.to_vector())
}

pub fn affine<From, To>(transform: &euclid::Transform2D<f64, From, To>) -> Affine {
    Affine::new(transform.to_array())
}

pub fn polyline(points: impl IntoIterator<Item = WorldPoint>) -> BezPath {
    let element = |(index, point): (usize, WorldPoint)| match index {
        0 => PathEl::MoveTo(point.to_tuple().into()),
        _ => PathEl::LineTo(point.to_tuple().into()),
    };
    points.into_iter().enumerate().map(element).collect()
}

/// Returns a smooth Catmull-Rom curve through all the points.
pub fn spline(points: &[WorldPoint]) -> BezPath {
    let at = |index: usize| points[index.min(points.len() - 1)];
    let mut path = polyline(points.first().copied());
    for index in 1..points.len() {
        let leaving = at(index - 1) + (at(index) - at(index.saturating_sub(2))) / 6.0;
        let arriving = at(index) - (at(index + 1) - at(index - 1)) / 6.0;
        path.curve_to(leaving.to_tuple(), arriving.to_tuple(), at(index).to_tuple());
    }
    path
}

/// Returns each contour as points, no further than `tolerance` from the curve.
pub fn flatten(path: &BezPath, tolerance: f64) -> Vec<Vec<WorldPoint>> {
    let mut contours: Vec<Vec<WorldPoint>> = Vec::new();
    kurbo::flatten(path, tolerance, |element| match (element, contours.last_mut()) {
        (PathEl::MoveTo(to), _) => contours.push(vec![WorldPoint::new(to.x, to.y)]),
        (PathEl::LineTo(to), Some(contour)) => contour.push(WorldPoint::new(to.x, to.y)),
        (PathEl::ClosePath, Some(contour)) => contour.push(contour[0]),
        _ => {}
    });
    contours
}

/// Narrows to Skia's `f32`, so the curve must already be relative to the surface.
pub fn skia_path(path: &BezPath) -> skia_safe::Path {
    let (mut builder, narrow) =
        (skia_safe::PathBuilder::new(), |at: kurbo::Point| (at.x as f32, at.y as f32));
    for element in path {
        match element {
            PathEl::MoveTo(to) => builder.move_to(narrow(to)),
            PathEl::LineTo(to) => builder.line_to(narrow(to)),
            PathEl::QuadTo(control, to) => builder.quad_to(narrow(control), narrow(to)),
            PathEl::CurveTo(first, second, to) => builder.cubic_to(narrow(first), narrow(second), narrow(to)),
            PathEl::ClosePath => builder.close(),
        };
    }
    builder.detach()
}
