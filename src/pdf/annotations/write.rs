//! Our marks as standard annotations. Skia has drawn each one's appearance as a page of its own.

use euclid::default::{Box2D, Point2D, Transform2D};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, StringFormat, dictionary, text_string};
use rustc_hash::FxHashMap;

use super::{CHECKSUM_KEY, PRESSURES_KEY, RECORD_KEY, checksum, date};
use crate::document::{Align, Annotation, AnnotationKind, ArrowHead, Comment, Markup, random_id};
use crate::geometry::Color;
use crate::pdf::assemble::output_page::{NewAnnotation, PageRef};
use crate::pdf::objects::{SetAll, array, numbers, only};
use crate::pdf::{PdfError, rewrite::NewObjects};

const PRINTED: i64 = 4;

/// The annotations of one page of the export.
pub(in crate::pdf) struct PageAnnotations<'a> {
    /// Pages count from 0.
    pub number: u32,
    /// It maps the page as it is shown to its PDF space.
    pub to_pdf: Transform2D<f64>,
    pub annotations: &'a [NewAnnotation],
}

/// Returns the annotations that each page gains, and all the new objects, numbered from `first`.
/// `read` gives the bytes of one of the job's files.
pub(in crate::pdf) fn write<'a>(
    pages: &'a [PageAnnotations<'a>],
    first: u32,
    read: impl Fn(usize) -> Result<Vec<u8>, PdfError>,
) -> Result<(Vec<Vec<Object>>, NewObjects<'a>), PdfError> {
    let mut forms = Forms { objects: Default::default(), sheets: FxHashMap::default(), next: first };
    let (mut lists, mut placed) = (Vec::new(), Vec::new());
    for page in pages {
        let mut list = Vec::new();
        for new in page.annotations {
            let (form, rect) = forms.place(new, &page.to_pdf, &read).ok_or(PdfError::Damaged)?;
            // A reply takes two numbers, since it has an empty appearance to keep viewers from drawing an
            // icon.
            let (id, replies) = (forms.next, new.annotation.comment.replies.len() as u32);
            forms.next += 1 + 2 * replies;
            list.extend(
                [id].into_iter()
                    .chain((0..replies).map(|reply| id + 1 + 2 * reply))
                    .map(|id| Object::from((id, 0))),
            );
            placed.push((Writer { annotation: &new.annotation, to_pdf: page.to_pdf, rect }, id, form));
        }
        lists.push(list);
    }
    // Ink has many numbers, so each dictionary is made only when it is written.
    let annotations = placed.into_iter().flat_map(|(writer, id, form)| writer.objects(id, form));
    Ok((lists, Box::new(forms.objects.into_iter().chain(annotations))))
}

/// The appearances, with the fonts and pictures that they share.
struct Forms {
    objects: std::collections::BTreeMap<ObjectId, Object>,
    /// Each sheet has its content stream and its page's dictionary here.
    sheets: FxHashMap<PageRef, (ObjectId, Dictionary, [f64; 4])>,
    next: u32,
}

impl Forms {
    /// Makes the annotation's sheet a form. Returns that, and the box that it covers on the page.
    fn place(
        &mut self,
        new: &NewAnnotation,
        to_pdf: &Transform2D<f64>,
        read: impl Fn(usize) -> Result<Vec<u8>, PdfError>,
    ) -> Option<(ObjectId, Box2D<f64>)> {
        if !self.sheets.contains_key(&new.sheet) {
            self.load(new.sheet.0, &read(new.sheet.0).ok()?)?;
        }
        let (id, resources, [_, _, width, height]) = self.sheets.remove(&new.sheet)?;
        let matrix = Transform2D::new(1.0, 0.0, 0.0, -1.0, 0.0, height).then(&new.placed).then(to_pdf);
        let form = &mut self.objects.get_mut(&id)?.as_stream_mut().ok()?.dict;
        form.set_all(resources);
        form.set_all(dictionary! {
            "Type" => "XObject", "Subtype" => "Form",
            "BBox" => reals([0.0, 0.0, width, height]),
            "Matrix" => Vec::from(matrix.to_array().map(|number| Object::Real((number * 1e6).round() / 1e6)))
        });
        Some((id, matrix.outer_transformed_box(&Box2D::from_size((width, height).into()))))
    }

    fn load(&mut self, file: usize, bytes: &[u8]) -> Option<()> {
        let (mut pdf, offset) = (Document::load_mem(bytes).ok()?, self.next - 1);
        for (index, id) in (0..).zip(pdf.page_iter()) {
            let page = pdf.get_dictionary(id).ok()?;
            let (content, _) = page.get(b"Contents").and_then(Object::as_reference).ok()?;
            let mut resources = only(page, &["Resources"]).into();
            renumber(&mut resources, offset);
            let Object::Dictionary(resources) = resources else { return None };
            self.sheets.insert(
                (file, index),
                ((content + offset, 0), resources, numbers(&pdf, array(&pdf, page, "MediaBox"))?),
            );
        }
        let about = pdf.trailer.get(b"Info").and_then(Object::as_reference).ok();
        self.next += pdf.max_id;
        pdf.objects.retain(|&id, object| {
            Some(id) != about && !matches!(object.type_name(), Ok(b"Catalog" | b"Pages" | b"Page"))
        });
        for ((number, _), mut object) in pdf.objects {
            renumber(&mut object, offset);
            self.objects.insert((number + offset, 0), object);
        }
        Some(())
    }
}

fn renumber(object: &mut Object, offset: u32) {
    match object {
        Object::Reference((number, _)) => *number += offset,
        Object::Array(items) => items.iter_mut().for_each(|item| renumber(item, offset)),
        Object::Dictionary(entries) | Object::Stream(Stream { dict: entries, .. }) => {
            entries.iter_mut().for_each(|(_, value)| renumber(value, offset))
        }
        _ => {}
    }
}

/// A thousandth of a point is finer than anything is drawn.
pub(super) fn reals(numbers: impl IntoIterator<Item = f64>) -> Object {
    Object::Array(numbers.into_iter().map(|number| Object::Real((number * 1e3).round() / 1e3)).collect())
}

pub(super) fn corners(rect: Box2D<f64>) -> Object {
    reals([rect.min.x, rect.min.y, rect.max.x, rect.max.y])
}

fn channels(Color([red, green, blue, _]): Color) -> [f64; 3] {
    [red, green, blue].map(|channel| f64::from(channel) / 255.0)
}

/// lopdf would write a line break of plain text in a way that it drops when it reads.
fn text(text: &str) -> Object {
    if text.contains(char::is_control) {
        let mut bytes = Vec::new();
        lopdf::encode_utf16_be(text, &mut bytes);
        Object::String(bytes, StringFormat::Hexadecimal)
    } else {
        text_string(text)
    }
}

struct Writer<'a> {
    annotation: &'a Annotation,
    to_pdf: Transform2D<f64>,
    rect: Box2D<f64>,
}

impl Writer<'_> {
    fn objects(&self, id: u32, form: ObjectId) -> Vec<(ObjectId, Object)> {
        let Annotation { comment, record, .. } = self.annotation;
        let (mut own, color) = self.entries();
        own.set_all(self.common(comment, form));
        if let Some(record) = record {
            own.set(RECORD_KEY, text(record));
            own.set(
                CHECKSUM_KEY,
                checksum(&comment.date.map(date::format).unwrap_or_default(), color, &comment.text),
            );
        }
        let mut objects = vec![((id, 0), own.into())];
        for (number, reply) in (id + 1..).step_by(2).zip(&comment.replies) {
            let mut entries = self.common(reply, (number + 1, 0));
            entries.set_all(dictionary! { "Subtype" => "Text", "IRT" => (id, 0), "RT" => "R" });
            let blank =
                dictionary! { "Type" => "XObject", "Subtype" => "Form", "BBox" => corners(self.rect) };
            objects.extend([
                ((number, 0), entries.into()),
                ((number + 1, 0), Stream::new(blank, b"q Q".into()).into()),
            ]);
        }
        objects
    }

    fn common(&self, comment: &Comment, form: ObjectId) -> Dictionary {
        let mut entries = dictionary! {
            "Type" => "Annot", "Rect" => corners(self.rect), "F" => PRINTED, "AP" => dictionary! { "N" => form },
            "NM" => text(&format!("{:016x}", random_id()))
        };
        let date = comment.date.map(date::format);
        let strings = [
            ("Contents", Some(&*comment.text)),
            ("T", comment.named_author()),
            ("M", date.as_deref()),
            ("CreationDate", date.as_deref()),
        ];
        for (key, value) in strings {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                entries.set(key, text(value));
            }
        }
        entries
    }

    fn points<'p>(&self, points: impl IntoIterator<Item = &'p Point2D<f32>>) -> Object {
        reals(points.into_iter().flat_map(|point| self.to_pdf.transform_point(point.to_f64()).to_array()))
    }

    /// Returns how far a box lies within the annotation's own, at each side.
    fn insets(&self, inner: Box2D<f32>) -> Object {
        let inner = self.to_pdf.outer_transformed_box(&inner.to_f64());
        let (low, high) = (inner.min - self.rect.min, self.rect.max - inner.max);
        reals([low.x, low.y, high.x, high.y].map(|inset| inset.max(0.0)))
    }

    /// Returns the entries that depend on its kind, and the colour among them.
    fn entries(&self) -> (Dictionary, Color) {
        let &Annotation { ref kind, mut color, fill, width, is_dashed, .. } = self.annotation;
        let outer = |inner: &Box2D<f32>| self.insets(inner.inflate(width / 2.0, width / 2.0));
        let mut entries = match kind {
            AnnotationKind::Highlight { markup, lines, .. } => {
                let subtype = match markup {
                    Markup::Highlight => "Highlight",
                    Markup::Underline => "Underline",
                    Markup::Strikeout => "StrikeOut",
                    Markup::Squiggly => "Squiggly",
                };
                // Viewers expect Acrobat's order of the corners, which is not the standard's.
                let corners = lines.iter().flat_map(|[a, b, c, d]| [a, b, d, c]);
                dictionary! { "Subtype" => subtype, "QuadPoints" => self.points(corners) }
            }
            AnnotationKind::Ink { strokes, multiplies } => {
                let paths = strokes.iter().map(|stroke| self.points(stroke.iter().map(|sample| &sample.0)));
                let mut entries = dictionary! { "Subtype" => "Ink", "InkList" => Vec::from_iter(paths) };
                let pressures = Vec::from_iter(strokes.iter().flatten().map(|sample| sample.1));
                if pressures.iter().any(|&pressure| pressure != u8::MAX) {
                    entries.set(PRESSURES_KEY, Object::String(pressures, StringFormat::Hexadecimal));
                }
                if *multiplies {
                    entries.set("IT", "InkHighlight");
                }
                entries
            }
            AnnotationKind::Square(inner) => dictionary! { "Subtype" => "Square", "RD" => outer(inner) },
            AnnotationKind::Circle(inner) => dictionary! { "Subtype" => "Circle", "RD" => outer(inner) },
            AnnotationKind::Line { points, heads } => {
                let (subtype, key) = if points.len() == 2 { ("Line", "L") } else { ("PolyLine", "Vertices") };
                dictionary! { "Subtype" => subtype, key => self.points(points), "LE" => Vec::from(heads.map(ending)) }
            }
            AnnotationKind::Polygon(points) => {
                dictionary! { "Subtype" => "Polygon", "Vertices" => self.points(points) }
            }
            AnnotationKind::FreeText { frame, size, align } => {
                let [red, green, blue] = channels(std::mem::replace(&mut color, fill));
                let style = text(&format!("{red:.3} {green:.3} {blue:.3} rg /Helv {size:.2} Tf"));
                let align = [Align::Start, Align::Center, Align::End].iter().position(|other| other == align);
                dictionary! { "Subtype" => "FreeText", "DA" => style, "Q" => align.unwrap_or(0) as i64, "RD" => self.insets(*frame) }
            }
            AnnotationKind::Comment => dictionary! { "Subtype" => "Text", "Name" => "Comment" },
            AnnotationKind::Stamp(_) => dictionary! { "Subtype" => "Stamp" },
        };
        entries.set("BS", dictionary! { "W" => (f64::from(width) * 1e3).round() / 1e3, "S" => if is_dashed { "D" } else { "S" } });
        if fill.is_visible() && !matches!(kind, AnnotationKind::FreeText { .. }) {
            entries.set("IC", reals(channels(fill)));
        }
        if !color.is_visible() {
            return (entries, Color::CLEAR);
        }
        entries.set("C", reals(channels(color)));
        if color.0[3] < u8::MAX {
            entries.set("CA", (f64::from(color.0[3]) / 0.255).round() / 1e3);
        }
        (entries, color.with_alpha(u8::MAX))
    }
}

fn ending(head: ArrowHead) -> Object {
    Object::from(match head {
        ArrowHead::None => "None",
        ArrowHead::Arrow => "OpenArrow",
        ArrowHead::Triangle | ArrowHead::HollowTriangle => "ClosedArrow",
        ArrowHead::Dot | ArrowHead::Circle | ArrowHead::ZeroOrOne => "Circle",
        ArrowHead::Diamond | ArrowHead::HollowDiamond => "Diamond",
        ArrowHead::Bar | ArrowHead::One | ArrowHead::ExactlyOne => "Butt",
        ArrowHead::Many | ArrowHead::OneOrMany | ArrowHead::ZeroOrMany => "ROpenArrow",
    })
}
