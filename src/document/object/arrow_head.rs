//! The heads of an arrow.

use kurbo::{BezPath, Circle, Shape};
use serde::{Deserialize, Serialize};

use crate::geometry::polyline;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ArrowHead {
    #[default]
    None,
    Arrow,
    Triangle,
    Dot,
    Diamond,
    Bar,
    HollowTriangle,
    HollowDiamond,
    Circle,
    /// The rest are the crow's foot notation of entity-relationship diagrams.
    One,
    Many,
    OneOrMany,
    ExactlyOne,
    ZeroOrOne,
    ZeroOrMany,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HeadPart {
    Open,
    Filled,
    /// The line is left out within it.
    Hollow,
}

impl ArrowHead {
    /// Returns its curves. The tip is at the origin, and the line comes along the x axis from 1 and beyond.
    pub fn parts(self) -> Vec<(BezPath, HeadPart)> {
        use HeadPart::{Filled, Hollow, Open};
        let through = |points: &[(f64, f64)]| polyline(points.iter().map(|&point| point.into()));
        let triangle = || through(&[(0.8, 0.35), (0.0, 0.0), (0.8, -0.35), (0.8, 0.35)]);
        let diamond = || through(&[(0.5, 0.28), (0.0, 0.0), (0.5, -0.28), (1.0, 0.0), (0.5, 0.28)]);
        let circle = |x: f64, radius: f64| Circle::new((x, 0.0), radius).to_path(1e-4);
        let bar = |x: f64| (through(&[(x, 0.5), (x, -0.5)]), Open);
        let foot = || (through(&[(0.0, 0.5), (0.7, 0.0), (0.0, -0.5)]), Open);
        match self {
            Self::None => Vec::new(),
            Self::Arrow => vec![(through(&[(0.9, 0.42), (0.0, 0.0), (0.9, -0.42)]), Open)],
            Self::Triangle => vec![(triangle(), Filled)],
            Self::HollowTriangle => vec![(triangle(), Hollow)],
            Self::Diamond => vec![(diamond(), Filled)],
            Self::HollowDiamond => vec![(diamond(), Hollow)],
            Self::Dot => vec![(circle(0.0, 0.25), Filled)],
            Self::Circle => vec![(circle(0.3, 0.33), Hollow)],
            Self::Bar => vec![bar(0.0)],
            Self::One => vec![bar(0.6)],
            Self::Many => vec![foot()],
            Self::OneOrMany => vec![foot(), bar(0.8)],
            Self::ExactlyOne => vec![bar(0.45), bar(0.85)],
            Self::ZeroOrOne => vec![bar(0.45), (circle(1.15, 0.33), Hollow)],
            Self::ZeroOrMany => vec![foot(), (circle(1.15, 0.33), Hollow)],
        }
    }

    /// Returns how far it reaches from the tip, at most.
    pub(super) fn reach(self) -> f64 {
        if matches!(self, Self::ZeroOrOne | Self::ZeroOrMany) { 1.5 } else { 1.0 }
    }
}
