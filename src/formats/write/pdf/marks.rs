//! What is on a page, as standard annotations.

use euclid::default::{Box2D, Point2D};

use super::sheets::SheetPlan;
use crate::document::{
    Annotation, AnnotationKind, Comment, Drawable, Object, ObjectKind, Shape, Stroke, StrokeStyle,
};
use crate::geometry::{Dash, Transform, WorldPoint, WorldRect, flatten, growth, union_of};
use crate::store::record::placed_record;

/// Strokes that were written one after another, in one style and this many units apart at most, are one
/// annotation.
const LONGEST_GAP: f64 = 48.0;
const MOST_STROKES: usize = 256;
/// An appearance has this many units around it.
const MARGIN: f64 = 1.0;
/// The listed points of a stroke may miss it by this share of its width. Its appearance is exact.
const TOLERANCE: f64 = 0.04;

/// Returns a sheet for each mark, from the bottom up. With `as_one`, there is only one.
pub(super) fn sheets<'a>(
    drawables: Vec<Drawable<'a>>,
    within: WorldRect,
    as_one: bool,
) -> Vec<SheetPlan<'a>> {
    let mut marks = Vec::<SheetPlan<'a>>::new();
    for drawable in drawables {
        let Some(area) = drawable.bounds().inflate(MARGIN, MARGIN).intersection(&within) else { continue };
        let goes_on = |mark: &&mut SheetPlan<'_>| match (mark.drawables[mark.drawables.len() - 1], drawable) {
            _ if as_one => true,
            (Drawable::Stroke(last, _), Drawable::Stroke(next, _)) => {
                last.head.style == next.head.style
                    && mark.drawables.len() < MOST_STROKES
                    && mark.area.inflate(LONGEST_GAP, LONGEST_GAP).intersects(&area)
            }
            _ => false,
        };
        match marks.last_mut().filter(goes_on) {
            Some(mark) => {
                mark.area = mark.area.union(&area);
                mark.drawables.push(drawable);
            }
            None => marks.push(SheetPlan { is_clear: true, ..SheetPlan::free(area, vec![drawable]) }),
        }
    }
    marks
}

pub(super) struct Describer<'a> {
    /// It maps the board to the page as it is shown.
    pub to_page: Transform,
    pub author: Option<&'a str>,
    /// It dates the marks that have no date of their own.
    pub now: &'a Comment,
}

impl Describer<'_> {
    /// Returns one that has only its look.
    pub fn stamp(&self, mark: &SheetPlan<'_>) -> Annotation {
        Annotation {
            comment: self.signed(self.now.clone()),
            ..Annotation::new(AnnotationKind::Stamp(None), self.rect(mark.area))
        }
    }

    pub fn annotation(&self, mark: &SheetPlan<'_>) -> Annotation {
        // Of what the page's edge cuts off, only the part that shows may be told.
        let is_whole = union_of(mark.drawables.iter().map(|drawable| drawable.bounds()))
            .is_some_and(|all| mark.area.inflate(2.0 * MARGIN, 2.0 * MARGIN).contains_box(&all));
        match mark.drawables[0] {
            _ if !is_whole => self.stamp(mark),
            Drawable::Object(object) => self.object(mark, object),
            Drawable::Stroke(first, _) => {
                let strokes = mark.drawables.iter().filter_map(|drawable| match drawable {
                    Drawable::Stroke(stroke, _) => Some(self.stroke(*stroke)),
                    Drawable::Object(_) => None,
                });
                let kind = AnnotationKind::Ink {
                    strokes: strokes.collect(),
                    multiplies: first.head.style.highlights,
                };
                self.styled(mark, kind, first.head.style)
            }
        }
    }

    fn point(&self, point: WorldPoint) -> Point2D<f32> {
        self.to_page.transform_point(point).to_f32().to_untyped()
    }

    fn rect(&self, rect: WorldRect) -> Box2D<f32> {
        self.to_page.outer_transformed_box(&rect).to_f32().to_untyped()
    }

    fn styled(&self, mark: &SheetPlan<'_>, kind: AnnotationKind, style: StrokeStyle) -> Annotation {
        let (width, is_dashed) = (style.width * growth(&self.to_page) as f32, style.dash != Dash::Solid);
        Annotation { kind, color: style.color, fill: style.fill, width, is_dashed, ..self.stamp(mark) }
    }

    fn signed(&self, comment: Comment) -> Comment {
        Comment {
            author: comment.author.or(self.author.map(String::from)),
            date: comment.date.or(self.now.date),
            replies: comment.replies.into_iter().map(|reply| self.signed(reply)).collect(),
            text: comment.text,
        }
    }

    fn stroke(&self, stroke: Stroke<'_>) -> Vec<(Point2D<f32>, u8)> {
        let (samples, width) = (Vec::from_iter(stroke.samples()), f64::from(stroke.head.style.width));
        // This is the Ramer-Douglas-Peucker method, with the width of the line counted too.
        let (mut kept, mut ends) =
            (vec![0], Vec::from_iter(samples.len().checked_sub(1).filter(|&last| last > 0)));
        while let Some(&end) = ends.last() {
            let start = kept[kept.len() - 1];
            let (from, to) = (samples[start], samples[end]);
            let (chord, length) =
                (to.position - from.position, (to.position - from.position).square_length().max(1e-18));
            let miss = |index: usize| {
                let sample = samples[index];
                let along = ((sample.position - from.position).dot(chord) / length).clamp(0.0, 1.0);
                let pressure = from.pressure + (to.pressure - from.pressure) * along;
                (sample.position - from.position - chord * along).length() / width
                    + (sample.pressure - pressure).abs() / 2.0
            };
            match (start + 1..end).map(|index| (index, miss(index))).max_by(|a, b| a.1.total_cmp(&b.1)) {
                // Splitting a long stroke in the middle keeps the work from growing with the square of its
                // length.
                Some((worst, miss)) if miss > TOLERANCE => {
                    ends.push(if end - start > 256 { start.midpoint(end) } else { worst })
                }
                _ => kept.extend(ends.pop()),
            }
        }
        let sample = |index: usize| {
            (self.point(samples[index].position), (samples[index].pressure * 255.0).ceil() as u8)
        };
        samples.first().map_or(Vec::new(), |_| kept.into_iter().map(sample).collect())
    }

    fn object(&self, mark: &SheetPlan<'_>, object: &Object) -> Annotation {
        let (mut style, frame) = (object.style, self.rect(object.place.bounds()));
        let contour = || {
            let points =
                flatten(&object.outline(), f64::from(object.style.width) / 4.0).into_iter().flatten();
            Vec::from_iter(points.map(|point| self.point(point)))
        };
        let kind = match (&object.kind, &object.text) {
            (ObjectKind::Highlight(highlight), _) => {
                let lines =
                    highlight.lines.iter().map(|line| line.map(|corner| self.point(corner))).collect();
                AnnotationKind::Highlight { markup: highlight.markup, lines, quote: String::new() }
            }
            (ObjectKind::Comment, _) => AnnotationKind::Comment,
            (ObjectKind::Shape { shape: Shape::Rectangle, .. }, _) if object.place.angle == 0.0 => {
                AnnotationKind::Square(frame)
            }
            (ObjectKind::Shape { shape: Shape::Ellipse, .. }, _) if object.place.angle == 0.0 => {
                AnnotationKind::Circle(frame)
            }
            (ObjectKind::Shape { .. } | ObjectKind::Frame { .. }, _) => AnnotationKind::Polygon(contour()),
            (ObjectKind::Line(line), _) => AnnotationKind::Line { points: contour(), heads: line.heads },
            (ObjectKind::Text { .. } | ObjectKind::Note, Some(text)) => {
                (style.color, style.width) = (text.color, 0.0);
                AnnotationKind::FreeText {
                    frame,
                    size: (text.size * growth(&self.to_page)) as f32,
                    align: text.align,
                }
            }
            (
                ObjectKind::Text { .. }
                | ObjectKind::Note
                | ObjectKind::Formula(_)
                | ObjectKind::Picture { .. }
                | ObjectKind::Excerpt { .. },
                _,
            ) => {
                style.fill = crate::geometry::Color::CLEAR;
                AnnotationKind::Stamp(None)
            }
        };
        let mut comment = object.comment.as_deref().cloned().unwrap_or_default();
        if let Some(own) = object.own_text() {
            comment = comment.under(own);
        }
        let has_record = (object.kind.takes_text() && !object.kind.is_frame())
            || matches!(object.kind, ObjectKind::Formula(_));
        let record = has_record.then(|| placed_record(object, mark.area)).flatten();
        Annotation { comment: self.signed(comment), record, ..self.styled(mark, kind, style) }
    }
}
