//! The filled areas that highlights, comments, formulas and underlines consist of, for every painter and writer.

use kurbo::{Affine, BezPath, Shape};

use super::formula::FormulaOutline;
use crate::document::{Markup, Object, ObjectKind};
use crate::geometry::{Color, Placement, WorldSize, affine};

/// These speech bubbles fill a box from (0, 0) to (20, 20).
const BUBBLE: &str = "M4 1H16Q19 1 19 4V12Q19 15 16 15H10L5 19.5V15H4Q1 15 1 12V4Q1 1 4 1Z";
const BUBBLE_EDGE: &str = "M4 0H16Q20 0 20 4V12Q20 16 16 16H10.4L6 20H4V16Q0 16 0 12V4Q0 0 4 0Z";
const BUBBLE_LINES: &str = "M5 5H15V6.4H5ZM5 9.4H12V10.8H5Z";
const EDGE_COLOR: Color = Color::rgb(0x4b4f58);
/// A badge has sides of this many units, unless its object is smaller.
const BADGE_SIDE: f64 = 11.0;

pub struct Area {
    /// The path is on the board.
    pub path: BezPath,
    pub color: Color,
    /// It tints what is under it, as a highlighter does.
    pub multiplies: bool,
}

impl Object {
    /// They go from the bottom up.
    pub fn areas(&self) -> Vec<Area> {
        let color = self.style.color;
        let mut areas = match &self.kind {
            ObjectKind::Highlight(highlight) => {
                vec![Area {
                    path: highlight.area(),
                    color,
                    multiplies: highlight.markup == Markup::Highlight,
                }]
            }
            ObjectKind::Comment => bubble(self.place, color),
            ObjectKind::Formula(formula) => {
                let to_world = filling(self.place, formula.size);
                let area = |FormulaOutline(own, path): &FormulaOutline| Area {
                    path: to_world * path,
                    color: own.unwrap_or(color),
                    multiplies: false,
                };
                formula.outlines.iter().map(area).collect()
            }
            _ => self.text_decorations(),
        };
        areas.extend(self.badge().into_iter().flat_map(|badge| bubble(badge, Color::WHITE)));
        areas
    }

    /// Returns the lines under and through its text, and the tint on code.
    fn text_decorations(&self) -> Vec<Area> {
        let has_marks = self.text.as_ref().is_some_and(|text| !text.marks.is_empty());
        let Some((text, layout, to_world)) = has_marks.then(|| self.layout()).flatten() else {
            return Vec::new();
        };
        let area = |(path, color): (BezPath, Color)| Area {
            path: affine(&to_world) * path,
            color,
            multiplies: false,
        };
        text.decorations(&layout).map(area).collect()
    }

    /// Returns where a small bubble shows that the object has a comment.
    pub(super) fn badge(&self) -> Option<Placement> {
        self.comment.as_ref().filter(|comment| !comment.is_empty())?;
        let (corner, side) = match &self.kind {
            ObjectKind::Comment => return None,
            ObjectKind::Highlight(highlight) => {
                let [top_left, top_right, _, bottom_left] = *highlight.lines.first()?;
                let side = 0.7 * top_left.distance_to(bottom_left).min(top_left.distance_to(top_right));
                (top_right, side)
            }
            _ => {
                let bounds = self.outline().bounding_box();
                ((bounds.x1, bounds.y0).into(), BADGE_SIDE.min(bounds.size().max_side() / 2.0))
            }
        };
        let centre = corner + euclid::vec2(0.3, -0.3) * side;
        Some(Placement { centre, size: WorldSize::splat(side), angle: 0.0 })
    }
}

/// Maps a box of `size`, from (0, 0), onto `place`.
fn filling(place: Placement, size: WorldSize) -> Affine {
    affine(&place.to_world())
        * Affine::scale_non_uniform(place.size.width / size.width, place.size.height / size.height)
        * Affine::translate((-size.width / 2.0, -size.height / 2.0))
}

fn bubble(place: Placement, color: Color) -> Vec<Area> {
    let area = |(path, color)| Area {
        path: filling(place, WorldSize::splat(20.0)) * BezPath::from_svg(path).expect("the path is valid"),
        color,
        multiplies: false,
    };
    [(BUBBLE_EDGE, EDGE_COLOR), (BUBBLE, color.with_alpha(0xff)), (BUBBLE_LINES, EDGE_COLOR)].map(area).into()
}
