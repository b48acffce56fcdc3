//! A highlight, an underline or a strike-out of a PDF's text.

use kurbo::BezPath;
use serde::{Deserialize, Serialize};

use crate::geometry::{WorldPoint, polyline};

/// An underline or a strike-out is this share of its line's height thick.
const THICKNESS: f64 = 0.08;
const MOST_WAVES: f64 = 2000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Markup {
    #[default]
    Highlight,
    Underline,
    Strikeout,
    Squiggly,
}

/// These are the corners of a line of text, clockwise from its top left.
pub type Quad = [WorldPoint; 4];

#[derive(Clone, Debug, PartialEq)]
pub struct Highlight {
    pub markup: Markup,
    /// There is at least one line.
    pub lines: Vec<Quad>,
    /// It is empty on a protected PDF, whose words are looked up under `lines` when they are needed.
    pub quote: String,
}

impl Highlight {
    /// Returns the area that is coloured.
    pub(super) fn area(&self) -> BezPath {
        let band = |&[top_left, top_right, bottom_right, bottom_left]: &Quad| {
            let at = |along: f64, down: f64| {
                top_left.lerp(top_right, along).lerp(bottom_left.lerp(bottom_right, along), down)
            };
            let (top, thickness, steps) = match self.markup {
                Markup::Highlight => (0.0, 1.0, 1.0),
                Markup::Underline => (1.0 - 1.5 * THICKNESS, THICKNESS, 1.0),
                Markup::Strikeout => (0.5, THICKNESS, 1.0),
                Markup::Squiggly => {
                    let steps = 6.0 * top_left.distance_to(top_right) / top_left.distance_to(bottom_left);
                    (
                        1.0 - 2.5 * THICKNESS,
                        THICKNESS,
                        if steps > 2.0 { steps.min(MOST_WAVES).round() } else { 2.0 },
                    )
                }
            };
            let wave = if steps > 1.0 { 1.5 * THICKNESS } else { 0.0 };
            let edge = |down: f64| {
                (0..=steps as u32)
                    .map(move |step| at(f64::from(step) / steps, down + wave * f64::from(step % 2)))
            };
            let mut band = polyline(edge(top).chain(edge(top + thickness).rev()));
            band.close_path();
            band
        };
        self.lines.iter().flat_map(band).collect()
    }
}
