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
    /// The spacing is in units.
    pub spacing: f64,
    /// Without them, the ruling starts at the corner and fills the sheet.
    pub margins: Option<Margins>,
}

/// Margins are measured in units from a sheet's top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Margins {
    /// This box reaches from the first line of each direction to the last.
    #[serde(with = "as_box")]
    pub lines: WorldRect,
    /// The lines end at the edges of this box.
    #[serde(with = "as_box")]
    pub ends: WorldRect,
    /// An upright line, as in a school notebook, has this place and colour.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side_line: Option<(f64, Color)>,
}

impl Margins {
    pub fn are_valid(&self) -> bool {
        let side = WorldPoint::new(self.side_line.map_or(0.0, |line| line.0), 0.0);
        [self.lines.min, self.lines.max, self.ends.min, self.ends.max, side].into_iter().all(is_on_board)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum PaperSize {
    #[default]
    A4,
    Letter,
    /// A slide of 16:9
    #[value(name = "16:9")]
    Wide,
}

impl PaperSize {
    pub const ALL: [Self; 3] = [Self::A4, Self::Letter, Self::Wide];

    /// The size is in units.
    pub fn size(self) -> crate::geometry::WorldSize {
        match self {
            Self::A4 => crate::geometry::A4,
            Self::Letter => (816.0, 1056.0).into(),
            Self::Wide => (1280.0, 720.0).into(),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::A4 => "A4",
            Self::Letter => "Letter",
            Self::Wide => "16:9",
        }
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

    /// Returns a point through which a line of each direction passes.
    pub fn origin(&self) -> WorldPoint {
        self.margins.map_or(WorldPoint::zero(), |margins| margins.lines.min)
    }

    /// Returns the patterns that make up the ruling, each with the area that it fills.
    pub fn patterns(&self) -> Vec<(Pattern, WorldRect)> {
        let endless = WorldRect::zero().inflate(1e3 * WORLD_LIMIT, 1e3 * WORLD_LIMIT);
        // A line at the very edge of `lines` must be drawn whole.
        let slack = (self.spacing / 2.0).min(2.0);
        let lines = self.margins.map_or(endless, |margins| margins.lines.inflate(slack, slack));
        let ends = self.margins.map_or(endless, |margins| margins.ends);
        let area =
            |x: WorldRect, y: WorldRect| WorldRect::new((x.min.x, y.min.y).into(), (x.max.x, y.max.y).into());
        let (rows, columns) = ((Pattern::Rows, area(ends, lines)), (Pattern::Columns, area(lines, ends)));
        match self.ruling {
            Ruling::Plain => Vec::new(),
            Ruling::Ruled => vec![rows],
            Ruling::Squared => vec![rows, columns],
            Ruling::Dotted => vec![(Pattern::Dots, lines)],
        }
    }
}
