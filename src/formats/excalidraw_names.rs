//! What Excalidraw calls the things that both programs have.

use crate::document::ArrowHead;

/// The first name of each is the one that is written.
pub(super) const HEADS: [(&str, ArrowHead); 18] = [
    ("arrow", ArrowHead::Arrow),
    ("bar", ArrowHead::Bar),
    ("circle", ArrowHead::Dot),
    ("dot", ArrowHead::Dot),
    ("circle_outline", ArrowHead::Circle),
    ("triangle", ArrowHead::Triangle),
    ("triangle_outline", ArrowHead::HollowTriangle),
    ("diamond", ArrowHead::Diamond),
    ("diamond_outline", ArrowHead::HollowDiamond),
    ("crowfoot_one", ArrowHead::One),
    ("crowfoot_many", ArrowHead::Many),
    ("crowfoot_one_or_many", ArrowHead::OneOrMany),
    ("cardinality_one", ArrowHead::One),
    ("cardinality_many", ArrowHead::Many),
    ("cardinality_one_or_many", ArrowHead::OneOrMany),
    ("cardinality_exactly_one", ArrowHead::ExactlyOne),
    ("cardinality_zero_or_one", ArrowHead::ZeroOrOne),
    ("cardinality_zero_or_many", ArrowHead::ZeroOrMany),
];

/// A freehand line of varying width has at most this radius for each unit of `strokeWidth`.
pub(super) const VARIABLE_RADIUS: f64 = 4.25;

/// Returns the share of that radius which a pressure gives.
pub(super) fn thinned(pressure: f64) -> f64 {
    ((0.2 + 0.6 * pressure) * std::f64::consts::FRAC_PI_2).sin()
}

pub(super) fn pressure_for(share: f64) -> f64 {
    ((share.min(1.0).asin() / std::f64::consts::FRAC_PI_2 - 0.2) / 0.6).clamp(0.0, 1.0)
}
