//! Reading the marks and comments that a page shows, with their replies.

use std::cell::LazyCell;

use euclid::default::{Box2D, Point2D, Size2D, Transform2D};
use kurbo::{Point, Rect};
use lopdf::{Document, Object, ObjectId, dictionary};
use pdfium_render::prelude::Pdfium;
use rustc_hash::FxHashMap;

use super::entries::{Entries, copy_of_page};
use super::{CHECKSUM_KEY, PRESSURES_KEY, RECORD_KEY, checksum, date};
use crate::document::{Annotation, AnnotationKind, ArrowHead, Comment, Markup, PageText, normalize_text};
use crate::geometry::Color;
use crate::pdf::extract::page_text;
use crate::pdf::ffi::{RawDocument, RawPage};
use crate::pdf::objects::{DEEPEST, SetAll, array, only, references_in};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::pdf) enum Purpose {
    /// Only highlights and what has a comment are wanted.
    Listing,
    Editing,
}

/// `page` is the one at `index` of `document`.
pub(in crate::pdf) fn read(
    pdfium: &Pdfium,
    document: RawDocument<'_>,
    index: u32,
    page: RawPage<'_>,
    purpose: Purpose,
) -> Vec<Annotation> {
    let mut shown = page.shown_annotations();
    shown.retain(|annotation| annotation.is_mark);
    let is_wanted =
        shown.iter().any(|it| purpose == Purpose::Editing || it.marks_text || !it.comment.is_empty());
    let Some(copy) = is_wanted.then(|| copy_of_page(pdfium, document, index)).flatten() else {
        return Vec::new();
    };
    let all = copy.page_iter().next().map_or(Vec::new(), |page| Entries::all_on(&copy, page));
    let shown = Vec::from_iter(shown.iter().filter_map(|it| Some((it.id, (*all.get(it.index as usize)?)?))));
    let reader = Reader { to_page: page.page_space(), turns: page.frame().1, purpose };
    let text = LazyCell::new(|| page_text::read(page, None));

    let positions =
        FxHashMap::from_iter(shown.iter().enumerate().filter_map(|(at, it)| Some((it.1.id?, at))));
    let answered = |&position: &usize| {
        let entries = shown[position].1;
        let other = entries.entries.get(b"IRT").and_then(Object::as_reference).ok()?;
        // The members of a group are marks of their own.
        positions.get(&other).copied().filter(|_| entries.name("RT") != b"Group")
    };
    let (mut annotations, mut replies) = (Vec::new(), Vec::new());
    for (position, &(id, entries)) in shown.iter().enumerate() {
        let root = std::iter::successors(Some(position), answered).take(DEEPEST).last();
        match root.filter(|root| *root != position && answered(root).is_none()) {
            Some(root) => replies.push((root, id, comment(entries))),
            None => annotations
                .push((position, Annotation { ids: vec![id], ..reader.annotation(entries, || &text) })),
        }
    }
    for (root, id, reply) in replies {
        let Ok(found) = annotations.binary_search_by_key(&root, |(position, _)| *position) else { continue };
        annotations[found].1.ids.push(id);
        annotations[found].1.comment.replies.extend((!reply.is_empty()).then_some(reply));
    }
    let is_kept = |it: &Annotation| {
        purpose == Purpose::Editing
            || matches!(it.kind, AnnotationKind::Highlight { .. })
            || !it.comment.is_empty()
    };
    annotations.into_iter().map(|(_, annotation)| annotation).filter(is_kept).collect()
}

fn comment(entries: Entries<'_>) -> Comment {
    let date = date::parse(&entries.string("M")).or_else(|| date::parse(&entries.string("CreationDate")));
    let text = normalize_text(entries.string("Contents").trim_end_matches('\0'));
    Comment { text, author: Some(entries.string("T")), date, replies: Vec::new() }
}

/// The channels are of grey, RGB or CMYK.
fn color(channels: &[f64]) -> Option<Color> {
    let [red, green, blue] = match *channels {
        [grey] => [grey; 3],
        [red, green, blue] => [red, green, blue],
        [cyan, magenta, yellow, black] => [cyan, magenta, yellow].map(|ink| 1.0 - ink - black),
        _ => return None,
    };
    Some(Color([red, green, blue, 1.0].map(|channel| (channel * 255.0).round() as u8)))
}

struct Reader {
    to_page: Transform2D<f32>,
    turns: i32,
    purpose: Purpose,
}

impl Reader {
    fn point(&self, point: Point) -> Point2D<f32> {
        self.to_page.transform_point(Point2D::new(point.x, point.y).to_f32())
    }

    fn rect(&self, rect: Rect) -> Box2D<f32> {
        Box2D::from_points([rect.origin(), Point::new(rect.x1, rect.y1)].map(|corner| self.point(corner)))
    }

    fn annotation<'t>(&self, entries: Entries<'_>, text: impl FnOnce() -> &'t PageText) -> Annotation {
        let own_color = |key| color(&entries.list(entries.entries, key));
        let (mut comment, subtype) = (comment(entries), entries.name("Subtype"));
        let expected = checksum(
            &entries.string("M"),
            own_color("C").unwrap_or(Color::CLEAR),
            &entries.string("Contents"),
        );
        let is_as_written = entries.number(entries.entries, CHECKSUM_KEY) == Some(expected as f64);
        let record = Some(entries.string(RECORD_KEY)).filter(|record| is_as_written && !record.is_empty());
        let (mut line, mut fill) = (own_color("C"), own_color("IC"));
        let points = |key| Vec::from_iter(entries.points(key).into_iter().map(|point| self.point(point)));
        let inner = self.rect(entries.frame().inset(-entries.width() / 2.0));
        let markup = match subtype {
            b"Highlight" => Some(Markup::Highlight),
            b"Underline" => Some(Markup::Underline),
            b"StrikeOut" => Some(Markup::Strikeout),
            b"Squiggly" => Some(Markup::Squiggly),
            _ => None,
        };
        let kind = match subtype {
            _ if let Some(markup) = markup => {
                let lines = self.lines(entries);
                let quote = text().quote_within(&Vec::from_iter(lines.iter().map(Box2D::from_points)));
                // Some programs put the quotation where the comment belongs.
                if comment.text.split_whitespace().eq(quote.split_whitespace()) {
                    comment.text.clear();
                }
                AnnotationKind::Highlight { markup, lines, quote }
            }
            b"Ink" => self.ink(entries),
            b"Square" => AnnotationKind::Square(inner),
            b"Circle" => AnnotationKind::Circle(inner),
            b"Line" | b"PolyLine" => {
                let heads =
                    [0, 1].map(|end| entries.endings().get(end).map_or(ArrowHead::None, |name| head(name)));
                AnnotationKind::Line {
                    points: points(if subtype == b"Line" { "L" } else { "Vertices" }),
                    heads,
                }
            }
            b"Polygon" => AnnotationKind::Polygon(points("Vertices")),
            b"FreeText" => {
                let (size, channels, align) = entries.text_style();
                (line, fill) = (color(&channels), line);
                AnnotationKind::FreeText { frame: self.rect(entries.frame()), size: size as f32, align }
            }
            b"Text" => AnnotationKind::Comment,
            // A file or a sound would be lost with only its icon kept.
            _ if self.purpose == Purpose::Listing
                || entries.entries.has(b"FS")
                || entries.entries.has(b"Sound") =>
            {
                AnnotationKind::Stamp(None)
            }
            _ => AnnotationKind::Stamp(self.as_pdf(entries)),
        };
        let is_yellow = markup == Some(Markup::Highlight) || subtype == b"Text";
        let faded = |color: Color| color.with_alpha((entries.opacity() * 255.0).round() as u8);
        Annotation {
            color: faded(line.unwrap_or(Color::rgb(if is_yellow { 0xffff00 } else { 0 }))),
            fill: fill.map_or(Color::CLEAR, faded),
            width: entries.width() as f32,
            is_dashed: entries.dashed_style().is_some(),
            comment,
            record,
            ..Annotation::new(kind, self.rect(entries.rect))
        }
    }

    fn lines(&self, entries: Entries<'_>) -> Vec<[Point2D<f32>; 4]> {
        // Acrobat lists the top edge and then the bottom one, and the standard goes round from the bottom
        // left.
        let clockwise =
            |&[a, b, c, d]: &[Point; 4]| if (b - a).dot(d - c) >= 0.0 { [a, b, d, c] } else { [d, c, b, a] };
        let mut lines = Vec::from_iter(entries.points("QuadPoints").as_chunks().0.iter().map(clockwise));
        if lines.is_empty() {
            let Rect { x0, y0, x1, y1 } = entries.rect;
            lines.push([(x0, y1), (x1, y1), (x1, y0), (x0, y0)].map(Point::from));
        }
        lines.into_iter().map(|corners| corners.map(|corner| self.point(corner))).collect()
    }

    fn ink(&self, entries: Entries<'_>) -> AnnotationKind {
        let paths = array(entries.document, entries.entries, "InkList").iter();
        let paths = paths.filter_map(|path| entries.document.dereference(path).ok()?.1.as_array().ok());
        let paths = Vec::from_iter(paths.map(|path| entries.numbers_in(path)));
        let count: usize = paths.iter().map(|path| path.len() / 2).sum();
        let pressures = entries.entries.get(PRESSURES_KEY.as_bytes()).and_then(Object::as_str).ok();
        let mut pressures = pressures.filter(|all| all.len() == count).unwrap_or_default().iter().copied();
        let mut sample =
            |&[x, y]: &[f64; 2]| (self.point(Point::new(x, y)), pressures.next().unwrap_or(u8::MAX));
        let strokes = paths.iter().map(|path| path.as_chunks().0.iter().map(&mut sample).collect()).collect();
        AnnotationKind::Ink {
            strokes,
            multiplies: entries.name("BM") == b"Multiply" || entries.name("IT") == b"InkHighlight",
        }
    }

    /// Returns a PDF whose one page is this annotation's appearance.
    fn as_pdf(&self, entries: Entries<'_>) -> Option<(Size2D<f32>, serde_bytes::ByteBuf)> {
        let (form, _) = entries.appearance()?;
        let (mut pdf, mut waiting): (_, Vec<ObjectId>) = (Document::with_version("1.7"), vec![form]);
        while let Some(id) = waiting.pop() {
            if let (false, Ok(object)) = (pdf.objects.contains_key(&id), entries.document.get_object(id)) {
                references_in(object, &mut waiting);
                pdf.objects.insert(id, object.clone());
            }
        }
        pdf.max_id = entries.document.max_id;
        let Rect { x0, y0, x1, y1 } = entries.rect;
        let rect = Vec::from([x0, y0, x1, y1].map(Object::Real));
        let mut stamp = only(entries.entries, &["CA"]);
        stamp.set_all(dictionary! { "Subtype" => "Stamp", "F" => 4, "Rect" => rect.clone(), "AP" => dictionary! { "N" => form } });
        let (stamp, tree) = (pdf.add_object(stamp), pdf.new_object_id());
        let page = pdf.add_object(dictionary! {
            "Type" => "Page", "Parent" => tree, "MediaBox" => rect, "Rotate" => 90 * self.turns, "Annots" => vec![stamp.into()]
        });
        pdf.set_object(tree, dictionary! { "Type" => "Pages", "Count" => 1, "Kids" => vec![page.into()] });
        let catalog = pdf.add_object(dictionary! { "Type" => "Catalog", "Pages" => tree });
        pdf.trailer.set("Root", catalog);
        let mut bytes = Vec::new();
        pdf.save_to(&mut bytes).ok()?;
        Some((self.rect(entries.rect).size(), bytes.into()))
    }
}

fn head(name: &[u8]) -> ArrowHead {
    match name {
        b"OpenArrow" | b"ROpenArrow" => ArrowHead::Arrow,
        b"ClosedArrow" | b"RClosedArrow" => ArrowHead::Triangle,
        b"Circle" => ArrowHead::Dot,
        b"Diamond" | b"Square" => ArrowHead::Diamond,
        b"Butt" | b"Slash" => ArrowHead::Bar,
        _ => ArrowHead::None,
    }
}
