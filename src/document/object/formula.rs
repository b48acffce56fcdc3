//! A typeset formula. Its outlines are kept with its source, so opening a board never parses LaTeX.

use kurbo::{Affine, BezPath};
use serde::{Deserialize, Serialize};

use crate::document::{Family, Text, text_outline};
use crate::geometry::{Color, WorldSize};

pub const MAX_LATEX_BYTES: usize = 16 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    pub latex: String,
    /// The size and the outlines are in thousandths of an em, from the top left corner.
    pub size: WorldSize,
    pub outlines: Vec<FormulaOutline>,
    /// The source has a mistake, so the outlines show it as it was typed.
    pub is_unfinished: bool,
}

/// An outline without a colour takes that of its object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormulaOutline(pub Option<Color>, #[serde(with = "as_svg")] pub BezPath);

impl Formula {
    pub const EM: f64 = 1000.0;

    /// Keeps a source that cannot be typeset in view, so that it can be mended later.
    pub fn unfinished(latex: String) -> Self {
        const SHOWN_LETTERS: usize = 200;
        let shown = Text::new(latex.chars().take(SHOWN_LETTERS).collect(), 0.6 * Self::EM, Color::INK);
        let text = Text { family: Family::Mono, ..shown };
        let layout = text.layout(Some(16.0 * Self::EM));
        let outline = FormulaOutline::new(
            Some(Color::rgb(0xb91c1c)),
            Affine::scale(text.scale()) * text_outline(&layout),
        );
        let size = text.extent(&layout).max(WorldSize::splat(1.0)).ceil();
        Self { latex, size, outlines: vec![outline], is_unfinished: true }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.latex.len() <= MAX_LATEX_BYTES
            && self.size.is_finite()
            && !self.size.is_empty()
            && self.outlines.iter().all(|outline| outline.1.is_finite())
    }
}

impl FormulaOutline {
    /// Rounds the points, which keeps the stored path short.
    pub fn new(color: Option<Color>, mut path: BezPath) -> Self {
        use kurbo::PathEl::*;
        for element in path.elements_mut() {
            *element = match *element {
                MoveTo(to) => MoveTo(to.round()),
                LineTo(to) => LineTo(to.round()),
                QuadTo(pull, to) => QuadTo(pull.round(), to.round()),
                CurveTo(first, second, to) => CurveTo(first.round(), second.round(), to.round()),
                ClosePath => ClosePath,
            };
        }
        Self(color, path)
    }
}

mod as_svg {
    use kurbo::BezPath;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &BezPath, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&path.to_svg())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<BezPath, D::Error> {
        BezPath::from_svg(&String::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}
