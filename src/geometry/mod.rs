//! World and screen types, the camera, the shapes of strokes and exact hit tests.
//!
//! The world is measured in units of 1/96 inch, in `f64`, with y growing downward.

pub(crate) mod breaks;
mod camera;
mod color;
pub(crate) mod coverage;
mod dash;
pub mod elbow;
pub(crate) mod hit;
mod lasso;
pub mod outline;
mod placement;
mod recognise;
pub mod snap;

pub(crate) use camera::HEADROOM;
pub use camera::{Camera, MAX_ZOOM, MIN_ZOOM, View};
pub use color::Color;
pub use dash::Dash;
pub use lasso::Lasso;
pub use placement::flatten;
pub(crate) use placement::{Placement, about, affine, growth, is_shift, polyline, skia_path, spline};
pub(crate) use recognise::{Recognised, recognise};

/// Marks board coordinates.
pub enum World {}
/// Marks device pixels.
pub enum Screen {}

pub type WorldPoint = euclid::Point2D<f64, World>;
pub type WorldVector = euclid::Vector2D<f64, World>;
pub type WorldSize = euclid::Size2D<f64, World>;
pub type WorldRect = euclid::Box2D<f64, World>;
pub type Transform = euclid::Transform2D<f64, World, World>;
pub type ScreenPoint = euclid::Point2D<f64, Screen>;
pub type ScreenVector = euclid::Vector2D<f64, Screen>;
pub type ScreenRect = euclid::Box2D<f64, Screen>;
pub type PixelPoint = euclid::Point2D<i64, Screen>;
pub type PixelRect = euclid::Box2D<i64, Screen>;
pub type PixelSize = euclid::Size2D<u32, Screen>;

/// No point of a board lies further than this from the origin on either axis.
pub const WORLD_LIMIT: f64 = 1e9;
/// PDF points are 1/72 inch.
pub const UNITS_PER_POINT: f64 = 96.0 / 72.0;
pub const A4: WorldSize = WorldSize::new(595.276 * UNITS_PER_POINT, 841.89 * UNITS_PER_POINT);

/// The round nib at one sample. A stroke is the area swept from each disc to the next.
#[derive(Debug)]
pub struct Disc<Space> {
    pub centre: euclid::Point2D<f64, Space>,
    pub radius: f64,
}

impl<Space> Clone for Disc<Space> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Space> Copy for Disc<Space> {}

impl<Space> Disc<Space> {
    pub fn lerp(self, other: Self, t: f64) -> Self {
        let radius = self.radius + (other.radius - self.radius) * t;
        Self { centre: self.centre.lerp(other.centre, t), radius }
    }

    pub fn bounds(self) -> euclid::Box2D<f64, Space> {
        euclid::Box2D::new(self.centre, self.centre).inflate(self.radius, self.radius)
    }
}

/// Returns whether a point is finite and within [`WORLD_LIMIT`].
pub fn is_on_board(point: WorldPoint) -> bool {
    point.x.abs() <= WORLD_LIMIT && point.y.abs() <= WORLD_LIMIT
}

/// Returns the box for the quadtree. It is rounded outward, by up to 64 units at the world's edge.
pub fn index_box(rect: WorldRect) -> skia_safe::Rect {
    let down =
        |edge: f64| if f64::from(edge as f32) > edge { (edge as f32).next_down() } else { edge as f32 };
    skia_safe::Rect::new(down(rect.min.x), down(rect.min.y), -down(-rect.max.x), -down(-rect.max.y))
}

pub fn world_rect(rect: skia_safe::Rect) -> WorldRect {
    euclid::Box2D::new((rect.left, rect.top).into(), (rect.right, rect.bottom).into()).to_f64()
}

/// Narrows to Skia's `f32`, so the rectangle must already be relative to the surface.
pub fn skia_rect(rect: ScreenRect) -> skia_safe::Rect {
    let rect = rect.to_f32();
    skia_safe::Rect::new(rect.min.x, rect.min.y, rect.max.x, rect.max.y)
}

/// Returns the box around all of these, even those that are a line or a point.
pub fn union_of(rects: impl IntoIterator<Item = WorldRect>) -> Option<WorldRect> {
    rects.into_iter().reduce(|all, rect| WorldRect::new(all.min.min(rect.min), all.max.max(rect.max)))
}

/// A box as files spell it: left, top, width and height.
pub mod as_box {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::WorldRect;

    pub fn numbers(rect: WorldRect) -> [f64; 4] {
        [rect.min.x, rect.min.y, rect.width(), rect.height()]
    }

    pub fn rect([x, y, width, height]: [f64; 4]) -> WorldRect {
        WorldRect::new((x, y).into(), (x + width, y + height).into())
    }

    pub fn serialize<S: Serializer>(rect: &WorldRect, out: S) -> Result<S::Ok, S::Error> {
        numbers(*rect).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<WorldRect, D::Error> {
        <[f64; 4]>::deserialize(input).map(rect)
    }
}

/// Each conic becomes one cubic, which is true to the quarter circles that Skia makes.
pub fn curves(path: &skia_safe::Path) -> kurbo::BezPath {
    let (mut curves, mut weights) = (kurbo::BezPath::new(), path.conic_weights().iter());
    let mut points = path.points().iter().map(|point| kurbo::Point::new(point.x.into(), point.y.into()));
    let mut next = || points.next().unwrap_or_default();
    for verb in path.verbs() {
        match verb {
            skia_safe::PathVerb::Move => curves.move_to(next()),
            skia_safe::PathVerb::Line => curves.line_to(next()),
            skia_safe::PathVerb::Quad => curves.quad_to(next(), next()),
            skia_safe::PathVerb::Cubic => curves.curve_to(next(), next(), next()),
            skia_safe::PathVerb::Conic => {
                let (from, control, to) = (curves.current_position().unwrap_or_default(), next(), next());
                let pull = weights
                    .next()
                    .map_or(2.0 / 3.0, |&weight| f64::from(4.0 * weight / (3.0 + 3.0 * weight)));
                curves.curve_to(from.lerp(control, pull), to.lerp(control, pull), to);
            }
            skia_safe::PathVerb::Close => curves.close_path(),
        }
    }
    curves
}

/// Returns the whole pixels of a picture that `shown` touches.
pub(crate) fn pixels_touched(
    shown: euclid::default::Box2D<f64>,
    size: euclid::default::Size2D<u32>,
) -> Option<euclid::default::Box2D<u32>> {
    // A crop that is meant to lie on a pixel's edge must not take in the next through rounding.
    const SLACK: f64 = 0.01;
    let within = shown.intersection(&euclid::default::Box2D::from_size(size.to_f64()))?;
    let inner = within.inflate(-SLACK.min(within.width() / 4.0), -SLACK.min(within.height() / 4.0));
    Some(inner.round_out().to_u32())
}
