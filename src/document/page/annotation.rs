//! A PDF's annotation, as it is read from a page and as it is written onto one. Lengths are in page space.

use euclid::default::{Box2D, Point2D, Size2D};
use serde::{Deserialize, Serialize};

use crate::document::{Align, ArrowHead, Comment, Markup};
use crate::geometry::Color;

/// Names an annotation of a page by its kind, place, author and date, so that the name outlasts a rewrite of
/// the PDF.
pub type AnnotationId = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    /// These are its own id and then those of its replies. One that is being written has none.
    pub ids: Vec<AnnotationId>,
    pub kind: AnnotationKind,
    pub bounds: Box2D<f32>,
    pub color: Color,
    pub fill: Color,
    pub width: f32,
    pub is_dashed: bool,
    /// The text of free text is here too.
    pub comment: Comment,
    /// If quadrille wrote it and no other program has edited it since, this is its object as JSON.
    pub record: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AnnotationKind {
    /// The corners of each line go clockwise from its top left.
    Highlight {
        markup: Markup,
        lines: Vec<[Point2D<f32>; 4]>,
        quote: String,
    },
    /// Each point comes with its pressure, from 0 to 255.
    Ink {
        strokes: Vec<Vec<(Point2D<f32>, u8)>>,
        multiplies: bool,
    },
    /// These two lie within the box, which is smaller than the annotation's own.
    Square(Box2D<f32>),
    Circle(Box2D<f32>),
    Line {
        points: Vec<Point2D<f32>>,
        heads: [ArrowHead; 2],
    },
    Polygon(Vec<Point2D<f32>>),
    FreeText {
        frame: Box2D<f32>,
        size: f32,
        align: Align,
    },
    Comment,
    /// Any other kind is known only by its look, which is a PDF of one page if it is at hand.
    Stamp(Option<(Size2D<f32>, serde_bytes::ByteBuf)>),
}

impl Annotation {
    /// Returns one that is black and has no comment.
    pub fn new(kind: AnnotationKind, bounds: Box2D<f32>) -> Self {
        let (ids, comment, record) = Default::default();
        Self {
            ids,
            kind,
            bounds,
            color: Color::rgb(0),
            fill: Color::CLEAR,
            width: 1.0,
            is_dashed: false,
            comment,
            record,
        }
    }
}
