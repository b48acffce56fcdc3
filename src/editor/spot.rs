//! One sample of a gesture, on the board.

use crate::geometry::WorldPoint;

/// A press that moves less than this many logical pixels is a click.
pub(super) const CLICK_SLACK: f64 = 4.0;
/// The step in which Shift turns things.
pub(super) const EVEN_ANGLE: f64 = std::f64::consts::PI / 12.0;

#[derive(Clone, Copy)]
pub(super) struct PointerSample {
    pub at: WorldPoint,
    /// Units to a logical pixel.
    pub pixel: f64,
    pub shift: bool,
    pub alt: bool,
}
