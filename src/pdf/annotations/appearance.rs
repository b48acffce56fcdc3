//! Appearances for the annotations that have none and that PDFium would leave invisible: lines,
//! polygons, free text, stamps, carets and attached files. The stored PDF is not changed.

use std::fmt::Write;

use kurbo::{Affine, BezPath, Circle, PathEl, Point, Rect, Shape, Vec2};

use pdfium_render::prelude::{PdfBitmap, PdfBitmapFormat, PdfPage, PdfRenderConfig, Pdfium};

use super::entries::{Entries, copy_of_page};
use crate::document::{Align, Text, text_outline};
use crate::geometry::{Color, polyline};
use crate::pdf::ffi::{RawDocument, RawPage};

/// PDFium makes the other missing appearances, and those of form fields, when it first draws them. Drawing a spot
/// outside the page does that without decoding any image.
pub(in crate::pdf) fn generate_others(page: &PdfPage<'_>) -> Option<()> {
    let mut pixel = PdfBitmap::empty(1, 1, PdfBitmapFormat::BGRA).ok()?;
    let outside = PdfRenderConfig::new().set_fixed_size(1, 1).set_origin(-8, -8);
    page.render_into_bitmap_with_config(&mut pixel, &outside).ok()
}

/// `page` is the one at `index` of `document`.
pub(in crate::pdf) fn add_missing(
    pdfium: &Pdfium,
    document: RawDocument<'_>,
    index: u32,
    page: RawPage<'_>,
) -> Option<()> {
    let mut lacking = page.shown_annotations();
    lacking.retain(|annotation| annotation.needs_appearance);
    lacking.first()?;
    let copy = copy_of_page(pdfium, document, index)?;
    let all = Entries::all_on(&copy, copy.page_iter().next()?);
    for annotation in lacking {
        if let Some(content) = all.get(annotation.index as usize)?.and_then(|entries| entries.content()) {
            page.set_appearance(&annotation, &content);
        }
    }
    Some(())
}

impl Entries<'_> {
    fn content(&self) -> Option<String> {
        let (line, fill) = (self.color("C", ["G", "RG", "K"]), self.color("IC", ["g", "rg", "k"]));
        // PDFium provides this graphics state for an annotation that is translucent.
        let mut content = if self.opacity() < 1.0 { "/GS gs " } else { "" }.to_owned();
        let closed = if fill.is_empty() { "s" } else { "b" };
        content += &self.pen();
        match self.name("Subtype") {
            b"Line" => content += &format!("{line}{fill}{}", self.line(&self.points("L"), closed)),
            b"PolyLine" => content += &format!("{line}{fill}{}", self.line(&self.points("Vertices"), closed)),
            b"Polygon" => {
                content += &format!("{line}{fill}{}", paint(&through(&self.points("Vertices")), closed))
            }
            b"FreeText" => content += &self.free_text(),
            b"Stamp" => {
                let title = String::from_utf8_lossy(self.name("Name")).to_uppercase();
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

    fn color(&self, key: &str, operators: [&str; 3]) -> String {
        set_color(&self.list(self.entries, key), operators)
    }

    fn pen(&self) -> String {
        let dashes = self.dashed_style().map(|style| self.list(style, "D"));
        let dashes = dashes.map_or(Vec::new(), |dashes| if dashes.is_empty() { vec![3.0] } else { dashes });
        format!("{}[{}", operation(&[self.width()], "w"), operation(&dashes, "] 0 d"))
    }

    /// Draws a line with its endings. `closed` is the operator that paints those that have an inside.
    fn line(&self, points: &[Point], closed: &str) -> String {
        let ([first, second, ..], [.., last_but_one, last]) = (points, points) else { return String::new() };
        let mut content = paint(&through(points), "S") + "[] 0 d ";
        for (ending, (&tip, &before)) in
            self.endings().into_iter().zip([(first, second), (last, last_but_one)])
        {
            // The tip is at the origin, and the line comes from the left.
            let shape = |points: &[(f64, f64)]| {
                through(&points.iter().map(|&point| point.into()).collect::<Vec<_>>())
            };
            let arrow = |x: f64| shape(&[(x, 0.55), (0.0, 0.0), (x, -0.55)]);
            let (path, operator) = match ending {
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
        let ((size, channels, align), frame) = (self.text_style(), self.frame());
        let ink = set_color(&channels, ["g", "rg", "k"]) + &set_color(&channels, ["G", "RG", "K"]);
        let (outline, ground) =
            (frame.inset(-self.width() / 2.0).to_path(0.1), self.color("C", ["g", "rg", "k"]));
        let mut content = if ground.is_empty() { ground } else { ground + &paint(&outline, "f") } + &ink;
        if self.width() > 0.0 {
            content += &paint(&outline, "s");
        }

        let text = Text {
            align,
            ..Text::new(crate::document::normalize_text(&self.string("Contents")), size, Color::INK)
        };
        content + &self.line(&self.points("CL"), "s") + &words(&text, frame.inset(-self.width() - 1.0))
    }
}

/// Uses the operator for grey, RGB or CMYK. It is empty if there is no colour.
fn set_color(channels: &[f64], [grey, rgb, cmyk]: [&str; 3]) -> String {
    match channels.len() {
        1 => operation(channels, grey),
        3 => operation(channels, rgb),
        4 => operation(channels, cmyk),
        _ => String::new(),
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
