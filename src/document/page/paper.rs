//! Paper, and where its lines or dots lie.

use serde::{Deserialize, Serialize};

use crate::geometry::{Color, WORLD_LIMIT, WorldPoint, WorldRect, as_box, is_on_board};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    #[default]
    Plain,
    Ruled,
    Squared,
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Paper {
    pub ruling: Ruling,
    pub color: Color,
    pub line_color: Color,
    /// In units.
    pub spacing: f64,
    /// Without them, the ruling starts at the corner and fills the sheet.
    pub margins: Option<Margins>,
}

/// In units from a sheet's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Margins {
    /// From the first line of each direction to the last.
    #[serde(with = "as_box")]
    pub lines: WorldRect,
    /// How far the lines run.
    #[serde(with = "as_box")]
    pub ends: WorldRect,
    /// The place and the colour of an upright line, as in a school notebook.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side_line: Option<(f64, Color)>,
}

impl Margins {
    pub fn are_valid(&self) -> bool {
        let side = WorldPoint::new(self.side_line.map_or(0.0, |line| line.0), 0.0);
        [self.lines.min, self.lines.max, self.ends.min, self.ends.max, side].into_iter().all(is_on_board)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Rows,
    Columns,
    Dots,
}

impl Paper {
    pub const fn white(ruling: Ruling) -> Self {
        Self { ruling, color: Color::WHITE, line_color: Color::rgb(0xd3dae6), spacing: 32.0, margins: None }
    }

    /// A point through which a line of each direction passes.
    pub fn origin(&self) -> WorldPoint {
        self.margins.map_or(WorldPoint::zero(), |margins| margins.lines.min)
    }

    /// What makes up the ruling, each with the area that it fills.
    pub fn patterns(&self) -> Vec<(Pattern, WorldRect)> {
        let endless = WorldRect::zero().inflate(1e3 * WORLD_LIMIT, 1e3 * WORLD_LIMIT);
        // A line at the very edge of `lines` must be drawn whole.
        let slack = (self.spacing / 2.0).min(2.0);
        let (lines, ends) = self
            .margins
            .map_or((endless, endless), |margins| (margins.lines.inflate(slack, slack), margins.ends));
        let rows = (
            Pattern::Rows,
            WorldRect::new((ends.min.x, lines.min.y).into(), (ends.max.x, lines.max.y).into()),
        );
        let columns = (
            Pattern::Columns,
            WorldRect::new((lines.min.x, ends.min.y).into(), (lines.max.x, ends.max.y).into()),
        );
        match self.ruling {
            Ruling::Plain => Vec::new(),
            Ruling::Ruled => vec![rows],
            Ruling::Squared => vec![rows, columns],
            Ruling::Dotted => vec![(Pattern::Dots, lines)],
        }
    }
}
