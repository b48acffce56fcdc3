//! Deleting a PDF's annotations, and turning them into items so that they can be edited.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use euclid::default::{Box2D, Point2D};
use rustc_hash::FxHashMap;

use crate::board::{AnnotationRef, Board, Transaction};
use crate::document::{
    Annotation, AnnotationKind, Attachment, Highlight, Item, ItemId, Line, Object, ObjectKind, Page, Parent,
    PdfPage, Sample, Shape, StrokeStyle, Strokes, Tags, Text, ZKey, keep_in_memory, pack_tagged,
};
use crate::geometry::{Color, Dash, Placement, Transform, WorldPoint, WorldRect, WorldSize, growth};
use crate::store::record::from_placed_record;

/// These lengths are in points.
const BUBBLE_SIDE: f32 = 18.0;
const THINNEST_LINE: f32 = 0.25;

/// Has the pages of these annotations stop showing them.
pub fn remove_annotations(board: &Board, annotations: &[AnnotationRef], transaction: &mut Transaction) {
    let mut by_page = FxHashMap::<_, Vec<_>>::default();
    for (page, annotation) in annotations.iter().flat_map(|&wanted| with_namesakes(board, wanted)) {
        by_page.entry(page.z_key.id).or_default().extend(&annotation.ids);
    }
    for (id, mut removed) in by_page {
        let Some((key, page)) =
            board.layer.page_with_id(id).filter(|(key, _)| !transaction.remove.contains(key))
        else {
            continue;
        };
        let Some(pdf) = page.pdf() else { continue };
        removed.extend(pdf.removed_annotations.iter());
        removed.sort_unstable();
        removed.dedup();
        let sheet =
            crate::document::Sheet::Pdf(PdfPage { removed_annotations: removed.into(), ..pdf.clone() });
        transaction.remove.push(key);
        transaction.also_add.push(Item::of_page(Page { sheet, ..Page::clone(page) }));
    }
}

/// Annotations of one kind, place, author and date cannot be told apart, so they go together.
fn with_namesakes(board: &Board, wanted: AnnotationRef) -> impl Iterator<Item = (&Arc<Page>, &Annotation)> {
    let on_page = board.layer.page_with_id(wanted.page).into_iter();
    on_page.flat_map(move |(_, page)| {
        board.annotations_on(page).filter(move |it| it.ids[0] == wanted.id).map(move |it| (page, it))
    })
}

/// Puts items that look like these annotations in their place.
pub fn convert_annotations(board: &Board, annotations: &[AnnotationRef]) -> Result<Transaction> {
    let (mut transaction, mut seen) = (Transaction::default(), rustc_hash::FxHashSet::default());
    for &wanted in annotations.iter().filter(|wanted| seen.insert((wanted.page, wanted.id))) {
        for (namesake, (page, annotation)) in (0..).zip(with_namesakes(board, wanted)) {
            ensure!(
                !board.is_protected(page),
                "this PDF needs a password, so its own marks can be deleted but not changed"
            );
            let items = items_of_annotation(board, page, annotation, namesake);
            transaction.add.extend(
                items.map_err(|_| anyhow!("this kind of annotation can be deleted but not changed"))?,
            );
        }
    }
    remove_annotations(board, annotations, &mut transaction);
    Ok(transaction)
}

/// Every copy of a board gives the items the same ids, so merging does not double them. For an annotation that
/// cannot become items, the error has a box to stand for it.
pub fn items_of_annotation(
    board: &Board,
    page: &Page,
    annotation: &Annotation,
    namesake: u64,
) -> Result<Vec<Item>, Item> {
    let id = page.z_key.id;
    let batch = (id.batch ^ u64::from(id.serial).rotate_right(20))
        .wrapping_add(annotation.ids[0])
        .wrapping_add(namesake);
    let z_key =
        |serial: usize| ZKey { id: ItemId { batch, serial: serial as u32 }, ..board.layer.next_z_key() };
    let converter = Converter { page, annotation, to_world: page.to_world() };
    converter.items(z_key).ok_or_else(|| {
        Item::Object(converter.object(z_key(0), ObjectKind::Comment, annotation.bounds).into())
    })
}

struct Converter<'a> {
    page: &'a Page,
    annotation: &'a Annotation,
    to_world: Transform,
}

impl Converter<'_> {
    fn point(&self, point: Point2D<f32>) -> WorldPoint {
        self.to_world.transform_point(point.to_f64().cast_unit())
    }

    fn style(&self) -> StrokeStyle {
        let &Annotation { color, fill, width, is_dashed, .. } = self.annotation;
        let dash = if is_dashed { Dash::Dashed } else { Dash::Solid };
        StrokeStyle {
            fill,
            dash,
            ..StrokeStyle::pen(width.max(THINNEST_LINE) * growth(&self.to_world) as f32, color)
        }
    }

    fn object(&self, z_key: ZKey, kind: ObjectKind, frame: Box2D<f32>) -> Object {
        let place = Placement::upright(frame.to_f64().cast_unit()).transformed(&self.to_world);
        let tags = Tags { parent: Some(Parent::of(self.page)), ..Tags::NONE };
        Object {
            tags,
            comment: Some(self.annotation.comment.clone().into()),
            ..Object::new(z_key, kind, place, self.style())
        }
    }

    fn bubble(&self, z_key: ZKey, corner: Point2D<f32>) -> Object {
        let bubble = self.object(
            z_key,
            ObjectKind::Comment,
            Box2D::from_origin_and_size(corner, (BUBBLE_SIDE, BUBBLE_SIDE).into()),
        );
        Object { style: StrokeStyle::pen(1.0, self.annotation.color.as_paper()), ..bubble }
    }

    fn items(&self, z_key: impl Fn(usize) -> ZKey) -> Option<Vec<Item>> {
        let Annotation { kind, bounds, comment, color, .. } = self.annotation;
        let new = |kind, frame| self.object(z_key(0), kind, frame);
        let line =
            |points: &[Point2D<f32>]| Line::through(points.iter().map(|&point| self.point(point)).collect());
        let without_fill =
            |object: Object| Object { style: StrokeStyle { fill: Color::CLEAR, ..object.style }, ..object };
        let object = match kind {
            _ if let Some(own) = self.recorded(z_key(0)) => own,
            AnnotationKind::Ink { strokes, multiplies } => return self.ink(strokes, *multiplies, z_key),
            &AnnotationKind::Highlight { markup, ref lines, ref quote } => {
                let lines = lines.iter().map(|line| line.map(|corner| self.point(corner))).collect();
                without_fill(new(
                    ObjectKind::Highlight(Highlight { markup, lines, quote: quote.clone() }.into()),
                    *bounds,
                ))
            }
            AnnotationKind::Square(frame) => new(Shape::Rectangle.into(), *frame),
            AnnotationKind::Circle(frame) => new(Shape::Ellipse.into(), *frame),
            AnnotationKind::Line { points, heads } => {
                without_fill(new(ObjectKind::Line(Line { heads: *heads, ..line(points) }), *bounds))
            }
            AnnotationKind::Polygon(points) => {
                new(ObjectKind::Line(line(&[points, points.get(..1)?].concat())), *bounds)
            }
            &AnnotationKind::FreeText { frame, size, align } => {
                let kind = if self.annotation.fill.is_visible() {
                    ObjectKind::Note
                } else {
                    ObjectKind::Text { wraps: true }
                };
                let text = Text {
                    align,
                    ..Text::new(comment.text.clone(), f64::from(size) * growth(&self.to_world), *color)
                };
                Object {
                    text: Some(text),
                    comment: Some(comment.clone().first_reply().into()),
                    ..new(kind, frame)
                }
            }
            AnnotationKind::Comment if (bounds.width() - bounds.height()).abs() < 1.0 => {
                without_fill(new(ObjectKind::Comment, *bounds))
            }
            AnnotationKind::Comment => self.bubble(z_key(0), bounds.min),
            AnnotationKind::Stamp(look) => {
                let (size, bytes) = look.as_ref()?;
                let source =
                    PdfPage::new(Attachment::in_memory("Stamp.pdf".into(), bytes.to_vec()), 0, *size);
                without_fill(new(ObjectKind::Excerpt { source, part: ObjectKind::WHOLE }, *bounds))
            }
        };

        Some(vec![Item::Object(object.checked().ok()?)])
    }

    /// Returns the object that quadrille exported as this annotation, where that lies now.
    fn recorded(&self, z_key: ZKey) -> Option<Object> {
        let (object, then) = from_placed_record(self.annotation.record.as_ref()?, z_key)?;
        let now: WorldRect = self.annotation.bounds.to_f64().cast_unit();
        let stretch: WorldSize = now.size().to_vector().component_div(then.size().to_vector()).to_size();
        // Its sheet's size was rounded, which must not count as a change of size.
        let natural = 1.0 / growth(&self.to_world);
        let is_near = |a: f64, b: f64| (a / b - 1.0).abs() < 0.02;
        let scale = if is_near(stretch.width, natural) { natural } else { stretch.width };
        is_near(stretch.height, scale).then_some(())?;
        let to_page = Transform::translation(-then.min.x, -then.min.y)
            .then_scale(scale, scale)
            .then_translate(now.min.to_vector());
        let (moved, comment) =
            (object.transformed(&to_page.then(&self.to_world), false), self.annotation.comment.clone());
        let comment = if object.own_text().is_some() { comment.first_reply() } else { comment };
        Some(Object {
            tags: Tags { parent: Some(Parent::of(self.page)), ..Tags::NONE },
            comment: Some(comment.into()),
            ..moved
        })
    }

    /// Strokes cannot have a comment, so one goes into a bubble that is grouped with them.
    fn ink(
        &self,
        paths: &[Vec<(Point2D<f32>, u8)>],
        multiplies: bool,
        z_key: impl Fn(usize) -> ZKey,
    ) -> Option<Vec<Item>> {
        let (mut strokes, style) =
            (Strokes::default(), StrokeStyle { highlights: multiplies, ..self.style() });
        for (number, path) in paths.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
            let sample = |&(point, pressure): &(_, u8)| Sample {
                position: self.point(point),
                pressure: f64::from(pressure) / 255.0,
            };
            strokes.push(z_key(number + 1), style, &Vec::from_iter(path.iter().map(sample))).ok()?;
        }
        strokes.heads.first()?;
        let mut tags = Tags { parent: Some(Parent::of(self.page)), ..Tags::NONE };
        let mut items = Vec::new();
        if !self.annotation.comment.is_empty() {
            let bounds = self.annotation.bounds;
            let bubble = self.bubble(z_key(0), Point2D::new(bounds.max.x, bounds.min.y));
            tags.group = bubble.z_key.id.batch | 1;
            items.push(Item::Object(Object { tags, ..bubble }.checked().ok()?));
        }
        items.extend(keep_in_memory(pack_tagged(&[(tags, strokes)])));
        Some(items)
    }
}
