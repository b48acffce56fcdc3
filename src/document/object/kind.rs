//! The kinds of object, and everything that differs between them but painting and saving.
//! No match here has a wildcard, so the compiler lists what a new kind must answer.

use std::sync::Arc;

use euclid::default::Box2D;
use kurbo::BezPath;

use super::is_length;
use crate::document::{Attachment, Formula, Highlight, Line, PdfPage, Shape};
use crate::geometry::{Placement, Transform, affine, polyline, spline};

#[derive(Clone)]
pub enum ObjectKind {
    /// Unless it wraps, its box is as wide as its longest line.
    Text { wraps: bool },
    /// A sticky note is text on coloured paper.
    Note,
    /// Only a rectangle has round corners.
    Shape { shape: Shape, corner_radius: f64 },
    /// The box of a line or an arrow follows from its points.
    Line(Line),
    /// `part` is in shares of the picture. Its corners are swapped for a mirror image.
    Picture { file: Arc<Attachment>, part: Box2D<f32>, opacity: f32 },
    /// An excerpt shows `part` of a PDF's page, in shares of the page.
    Excerpt { source: PdfPage, part: Box2D<f32> },
    /// Its box follows from its lines.
    Highlight(Box<Highlight>),
    /// A speech bubble stands for a comment that belongs to no other mark.
    Comment,
    /// Its box keeps the formula's own proportions.
    Formula(Arc<Formula>),
    /// A frame carries what is drawn in it, and its text is its title. Frames are slides in the order of their
    /// positions, and one that has none goes by its place in the stack.
    Frame { position: Option<f64> },
}

/// The category decides which tools, styles and erasers apply to an object.
#[derive(Clone, Copy, PartialEq)]
pub enum Category {
    Text,
    /// It has a line and a fill, and any text is its label.
    Shape,
    /// It shows a file, and holds no text.
    Image,
    /// These three have one colour, and are painted as filled areas.
    Highlight,
    Comment,
    Formula,
    Frame,
}

impl From<Shape> for ObjectKind {
    fn from(shape: Shape) -> Self {
        Self::Shape { shape, corner_radius: 0.0 }
    }
}

impl ObjectKind {
    pub const WHOLE: Box2D<f32> = Box2D::new(euclid::point2(0.0, 0.0), euclid::point2(1.0, 1.0));

    pub fn category(&self) -> Category {
        match self {
            Self::Text { .. } | Self::Note => Category::Text,
            Self::Shape { .. } | Self::Line(_) => Category::Shape,
            Self::Picture { .. } | Self::Excerpt { .. } => Category::Image,
            Self::Highlight(_) => Category::Highlight,
            Self::Comment => Category::Comment,
            Self::Formula(_) => Category::Formula,
            Self::Frame { .. } => Category::Frame,
        }
    }

    pub fn is_shape(&self) -> bool {
        self.category() == Category::Shape
    }

    pub fn is_frame(&self) -> bool {
        self.category() == Category::Frame
    }

    pub fn has_line(&self) -> bool {
        matches!(self.category(), Category::Shape | Category::Frame)
    }

    pub fn is_image(&self) -> bool {
        self.category() == Category::Image
    }

    /// Returns whether it has a colour, but no line, fill or text.
    pub fn has_only_color(&self) -> bool {
        matches!(self.category(), Category::Highlight | Category::Comment | Category::Formula)
    }

    pub fn takes_text(&self) -> bool {
        matches!(self.category(), Category::Text | Category::Shape | Category::Frame)
    }

    pub fn highlight(&self) -> Option<&Highlight> {
        if let Self::Highlight(highlight) = self { Some(highlight) } else { None }
    }

    pub fn line(&self) -> Option<&Line> {
        if let Self::Line(line) = self { Some(line) } else { None }
    }

    pub fn attachment(&self) -> Option<&Arc<Attachment>> {
        match self {
            Self::Picture { file, .. } | Self::Excerpt { source: PdfPage { file, .. }, .. } => Some(file),
            Self::Text { .. }
            | Self::Note
            | Self::Shape { .. }
            | Self::Line(_)
            | Self::Highlight(_)
            | Self::Comment
            | Self::Frame { .. }
            | Self::Formula(_) => None,
        }
    }

    /// Hit tests, arrows and exports all go by this curve.
    pub(super) fn outline(&self, place: Placement) -> BezPath {
        let mut path = match self {
            Self::Line(line) if line.route == crate::document::Route::Curved => return spline(&line.points),
            Self::Line(line) => return polyline(line.points.iter().copied()),
            Self::Shape { shape, corner_radius } => {
                let rect = kurbo::Rect::from_center_size((0.0, 0.0), place.size.to_tuple());
                affine(&place.to_world()) * shape.outline(rect, *corner_radius)
            }
            Self::Highlight(highlight) => highlight
                .lines
                .iter()
                .flat_map(|&line| polyline(line).into_iter().chain([kurbo::PathEl::ClosePath]))
                .collect(),
            Self::Text { .. }
            | Self::Note
            | Self::Picture { .. }
            | Self::Excerpt { .. }
            | Self::Comment
            | Self::Frame { .. }
            | Self::Formula(_) => polyline(place.corners()),
        };
        if path.elements().last().is_some_and(|last| *last != kurbo::PathEl::ClosePath) {
            path.close_path();
        }
        path
    }

    /// Returns the shares of the box's width and height that text may use, and the share of the height by which
    /// it lies below the middle.
    pub(super) fn text_room(&self) -> ([f64; 2], f64) {
        match self {
            Self::Shape { shape, .. } => shape.label_room(),
            Self::Note
            | Self::Frame { .. }
            | Self::Text { .. }
            | Self::Line(_)
            | Self::Picture { .. }
            | Self::Excerpt { .. }
            | Self::Highlight(_)
            | Self::Comment
            | Self::Formula(_) => ([1.0; 2], 0.0),
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_part = |part: &Box2D<f32>| {
            [part.min, part.max].iter().all(|&corner| Self::WHOLE.contains_inclusive(corner))
                && part.area().abs() > 1e-12
        };
        match self {
            Self::Shape { corner_radius, .. } => is_length(*corner_radius),
            Self::Picture { part, opacity, .. } => is_part(part) && (0.0..=1.0).contains(opacity),
            Self::Excerpt { part, source } => {
                is_part(part) && !part.is_empty() && source.size.is_finite() && !source.size.is_empty()
            }
            Self::Highlight(highlight) => {
                (1..=crate::document::MAX_POINTS / 4).contains(&highlight.lines.len())
                    && highlight.quote.len() <= crate::document::MAX_TEXT_BYTES
            }
            Self::Formula(formula) => formula.is_valid(),
            Self::Frame { position } => position.is_none_or(f64::is_finite),
            Self::Text { .. } | Self::Note | Self::Line(_) | Self::Comment => true,
        }
    }

    /// Changes what the object's box does not carry along. Lengths are multiplied by `growth`.
    pub(super) fn transform(&mut self, by: &Transform, growth: f64, is_resized: bool) {
        match self {
            Self::Text { wraps } => *wraps |= is_resized,
            Self::Shape { corner_radius, .. } => *corner_radius *= growth,
            Self::Line(line) => {
                let foci = line.anchors.iter_mut().flatten().map(|anchor| &mut anchor.focus);
                line.points.iter_mut().chain(foci).for_each(|point| *point = by.transform_point(*point));
                if by.m12 != 0.0 && line.route == crate::document::Route::Elbow {
                    line.route = crate::document::Route::Straight;
                }
            }
            Self::Highlight(highlight) => {
                highlight.lines.iter_mut().flatten().for_each(|corner| *corner = by.transform_point(*corner))
            }
            Self::Note
            | Self::Picture { .. }
            | Self::Excerpt { .. }
            | Self::Comment
            | Self::Frame { .. }
            | Self::Formula(_) => {}
        }
    }
}
