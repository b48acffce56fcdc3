//! Appearances for the annotations that have none and that PDFium would leave invisible: lines,
//! polygons, free text, stamps, carets and attached files. The stored PDF is not changed.

use std::fmt::Write;

use kurbo::{Affine, BezPath, Circle, PathEl, Point, Rect, Shape, Vec2};
use lopdf::{Dictionary, Document, Object};
use pdfium_render::prelude::Pdfium;

use super::ffi::{RawDocument, RawPage};
use super::objects::{array, dictionary, name, numbers};
use super::rewrite;
use crate::document::{Align, Text, text_outline};
use crate::geometry::{Color, polyline};

/// `page` is the one at `index` of `document`.
pub(super) fn add_missing(
    pdfium: &Pdfium,
    document: RawDocument<'_>,
    index: u32,
    page: RawPage<'_>,
) -> Option<()> {
    let mut lacking = page.shown_annotations();
    lacking.retain(|annotation| annotation.needs_appearance);
    lacking.first()?;
    // PDFium has no calls for most of an annotation's entries, so they are read from a copy of the page.
    let copy = pdfium.create_new_pdf().ok()?;
    RawDocument::new(&copy).insert_pages(document, &[index as i32], 0)?;
    let copy = rewrite::parse(copy, None).ok()?;
    let annotations = array(&copy, copy.get_dictionary(copy.page_iter().next()?).ok()?, "Annots");
    // The copy has them in the same order.
    let mut drawn = annotations.iter().filter_map(|annotation| {
        let entries =
            copy.dereference(annotation).ok()?.1.as_dict().ok().filter(|entries| !entries.has(b"AP"))?;
        let [x0, y0, x1, y1] = numbers(&copy, array(&copy, entries, "Rect"))?;
        let rect = Rect::new(x0, y0, x1, y1).abs();
        Some((rect, Annotation { document: &copy, entries, rect }.content()?))
    });
    for annotation in lacking {
        let corners = [annotation.bounds.min, annotation.bounds.max].map(|corner| corner.to_f64().to_tuple());
        let is_it = |rect: Rect| {
            rect.origin().distance(corners[0].into())
                + Point::new(rect.x1, rect.y1).distance(corners[1].into())
                < 0.1
        };
        page.set_appearance(&annotation, &drawn.find(|(rect, _)| is_it(*rect))?.1);
    }
    Some(())
}

struct Annotation<'a> {
    document: &'a Document,
    entries: &'a Dictionary,
    rect: Rect,
}

impl Annotation<'_> {
    fn content(&self) -> Option<String> {
        let (line, fill) = (self.color("C", ["G", "RG", "K"]), self.color("IC", ["g", "rg", "k"]));
        // PDFium provides this graphics state for an annotation that is translucent.
        let mut content =
            if self.number(self.entries, "CA").unwrap_or(1.0) < 1.0 { "/GS gs " } else { "" }.to_owned();
        let closed = if fill.is_empty() { "s" } else { "b" };
        content += &self.pen();
        match name(self.document, self.entries, "Subtype") {
            b"Line" => content += &format!("{line}{fill}{}", self.line(&self.points("L"), closed)),
            b"PolyLine" => content += &format!("{line}{fill}{}", self.line(&self.points("Vertices"), closed)),
            b"Polygon" => {
                content += &format!("{line}{fill}{}", paint(&through(&self.points("Vertices")), closed))
            }
            b"FreeText" => content += &self.free_text(),
            b"Stamp" => {
                let title = String::from_utf8_lossy(name(self.document, self.entries, "Name")).to_uppercase();
                let title = if title.is_empty() { "DRAFT".into() } else { title };
                let size =
                    (0.6 * self.rect.height()).min(1.1 * self.rect.width() / title.chars().count() as f64);
                let text = Text { align: Align::Center, bold: true, ..Text::new(title, size, Color::INK) };
                let room = self.rect.inflate(0.0, (text.line_height * size - self.rect.height()) / 2.0);
                content += &format!(
                    "0.8 0 0 RG 0.8 0 0 rg {}{}",
                    paint(&self.rect.inset(-1.0).to_path(0.1), "s"),
                    words(&text, room)
                );
            }
            b"Caret" => {
                let Rect { x0, y0, x1, y1 } = self.rect;
                let caret = through(&[(x0, y0), (self.rect.center().x, y1), (x1, y0)].map(Point::from));
                content += &(self.color("C", ["g", "rg", "k"]) + &paint(&caret, "f"));
            }
            b"FileAttachment" => {
                content += &(line + &paint(&self.rect.inset(-1.0).to_rounded_rect(3.0).to_path(0.1), "s"))
            }
            _ => return None,
        }
        Some(content)
    }

    fn number(&self, holder: &Dictionary, key: &str) -> Option<f64> {
        holder.get_deref(key.as_bytes(), self.document).ok()?.as_float_f64().ok()
    }

    fn list(&self, holder: &Dictionary, key: &str) -> Vec<f64> {
        let number = |item| Some(numbers::<1>(self.document, std::slice::from_ref(item))?[0]);
        array(self.document, holder, key).iter().filter_map(number).collect()
    }

    fn points(&self, key: &str) -> Vec<Point> {
        self.list(self.entries, key).as_chunks().0.iter().map(|&[x, y]| Point::new(x, y)).collect()
    }

    fn string(&self, key: &str) -> String {
        let string = self.entries.get_deref(key.as_bytes(), self.document);
        string.and_then(lopdf::decode_text_string).unwrap_or_default()
    }

    /// Sets the colour with the operator for grey, RGB or CMYK. Empty if there is none.
    fn color(&self, key: &str, [grey, rgb, cmyk]: [&str; 3]) -> String {
        let channels = self.list(self.entries, key);
        match channels.len() {
            1 => operation(&channels, grey),
            3 => operation(&channels, rgb),
            4 => operation(&channels, cmyk),
            _ => String::new(),
        }
    }

    fn width(&self) -> f64 {
        let width = dictionary(self.document, self.entries, "BS").and_then(|style| self.number(style, "W"));
        width.or_else(|| self.list(self.entries, "Border").get(2).copied()).unwrap_or(1.0)
    }

    fn pen(&self) -> String {
        let style = dictionary(self.document, self.entries, "BS");
        let dashes =
            style.filter(|style| name(self.document, style, "S") == b"D").map(|style| self.list(style, "D"));
        let dashes = dashes.map_or(Vec::new(), |dashes| if dashes.is_empty() { vec![3.0] } else { dashes });
        format!("{}[{}", operation(&[self.width()], "w"), operation(&dashes, "] 0 d"))
    }

    /// Draws a line with its endings. `closed` is the operator that paints those that have an inside.
    fn line(&self, points: &[Point], closed: &str) -> String {
        let ([first, second, ..], [.., last_but_one, last]) = (points, points) else { return String::new() };
        let mut content = paint(&through(points), "S") + "[] 0 d ";
        let endings = self.entries.get_deref(b"LE", self.document).unwrap_or(&Object::Null);
        let endings = endings.as_array().map_or(std::slice::from_ref(endings), Vec::as_slice);
        for (ending, (&tip, &before)) in endings.iter().zip([(first, second), (last, last_but_one)]) {
            // The tip is at the origin, and the line comes from the left.
            let shape = |points: &[(f64, f64)]| {
                through(&points.iter().map(|&point| point.into()).collect::<Vec<_>>())
            };
            let arrow = |x: f64| shape(&[(x, 0.55), (0.0, 0.0), (x, -0.55)]);
            let (path, operator) = match ending.as_name().unwrap_or_default() {
                b"OpenArrow" => (arrow(-1.0), "S"),
                b"ClosedArrow" => (arrow(-1.0), closed),
                b"ROpenArrow" => (arrow(1.0), "S"),
                b"RClosedArrow" => (arrow(1.0), closed),
                b"Square" => (Rect::new(-0.5, -0.5, 0.5, 0.5).to_path(0.01), closed),
                b"Circle" => (Circle::new(Point::ZERO, 0.5).to_path(0.01), closed),
                b"Diamond" => (shape(&[(-0.5, 0.0), (0.0, 0.5), (0.5, 0.0), (0.0, -0.5)]), closed),
                b"Butt" => (shape(&[(0.0, 0.5), (0.0, -0.5)]), "S"),
                b"Slash" => (shape(&[(0.25, 0.45), (-0.25, -0.45)]), "S"),
                _ => continue,
            };
            let place = Affine::translate(tip.to_vec2()) * Affine::rotate((tip - before).angle());
            content += &paint(&(place * Affine::scale(6.0 * self.width().max(1.0)) * path), operator);
        }
        content
    }

    fn free_text(&self) -> String {
        let style = lopdf::content::Content::decode(self.string("DA").as_bytes())
            .map_or(Vec::new(), |style| style.operations);
        let (mut size, mut ink) = (12.0, String::from("0 g 0 G "));
        for step in style {
            let operands: Vec<_> =
                step.operands.iter().filter_map(|operand| operand.as_float_f64().ok()).collect();
            match (&*step.operator, &operands[..]) {
                ("Tf", &[own]) if (1.0..1e4).contains(&own) => size = own,
                ("g" | "rg" | "k", _) => {
                    ink = operation(&operands, &step.operator)
                        + &operation(&operands, &step.operator.to_uppercase())
                }
                _ => {}
            }
        }
        let inset = <[f64; 4]>::try_from(self.list(self.entries, "RD")).unwrap_or_default();
        let frame = self.rect - kurbo::Insets::new(inset[0], inset[1], inset[2], inset[3]);
        let (outline, ground) =
            (frame.inset(-self.width() / 2.0).to_path(0.1), self.color("C", ["g", "rg", "k"]));
        let mut content = if ground.is_empty() { ground } else { ground + &paint(&outline, "f") } + &ink;
        if self.width() > 0.0 {
            content += &paint(&outline, "s");
        }
        let align = match self.number(self.entries, "Q") {
            Some(1.0) => Align::Center,
            Some(2.0) => Align::End,
            _ => Align::Start,
        };
        let text = Text {
            align,
            ..Text::new(crate::document::normalize_text(&self.string("Contents")), size, Color::INK)
        };
        content + &self.line(&self.points("CL"), "s") + &words(&text, frame.inset(-self.width() - 1.0))
    }
}

/// Draws text as outlines, so that any script can be shown without a font in the PDF.
fn words(text: &Text, room: Rect) -> String {
    let (layout, width) = text.layout_within((room.width().max(1.0), room.height()).into());
    let scale = Affine::scale_non_uniform(text.scale() * room.width() / width, -text.scale());
    paint(&(scale.then_translate(Vec2::new(room.x0, room.y1)) * text_outline(&layout)), "f")
}

fn through(points: &[Point]) -> BezPath {
    polyline(points.iter().map(|point| (point.x, point.y).into()))
}

fn operation(operands: &[f64], operator: &str) -> String {
    let mut text = String::new();
    for operand in operands {
        let _ = write!(text, "{operand:.3} ");
    }
    text + operator + " "
}

fn paint(path: &BezPath, operator: &str) -> String {
    let (mut content, mut at) = (String::new(), Point::ZERO);
    for element in path {
        let curve = |a: Point, b: Point, end: Point| operation(&[a.x, a.y, b.x, b.y, end.x, end.y], "c");
        content += &match element {
            PathEl::MoveTo(to) => operation(&[to.x, to.y], "m"),
            PathEl::LineTo(to) => operation(&[to.x, to.y], "l"),
            PathEl::QuadTo(pull, to) => curve(at.lerp(pull, 2.0 / 3.0), to.lerp(pull, 2.0 / 3.0), to),
            PathEl::CurveTo(a, b, to) => curve(a, b, to),
            PathEl::ClosePath => "h ".into(),
        };
        at = element.end_point().unwrap_or(at);
    }
    content + operator + "\n"
}
