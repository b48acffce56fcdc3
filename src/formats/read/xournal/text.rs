//! Xournal's typed text.

use anyhow::Result;

use super::color;
use super::elements::Element;
use crate::document::{Align, Object, ObjectKind, StrokeStyle, Text, ZKey, normalize_text};
use crate::formats::read::drawing::Drawing;
use crate::geometry::{Color, Placement, Transform, UNITS_PER_POINT, WorldPoint, WorldRect};

/// Pango sets lines as far apart as the font asks, which is this many ems for the usual one.
const LINE_HEIGHT: f64 = 1.164;

pub(super) fn read(
    element: &Element<'_>,
    z_key: ZKey,
    corner: WorldPoint,
    drawing: &mut Drawing,
) -> Result<()> {
    let font = element.attribute("font").unwrap_or_default().to_lowercase();
    let text = Text {
        family: drawing.family(&font),
        bold: font.contains("bold"),
        italic: font.contains("italic") || font.contains("oblique"),
        line_height: LINE_HEIGHT,
        align: match element.attribute("align") {
            Some("center") => Align::Center,
            Some("right") => Align::End,
            _ => Align::Start,
        },
        ..Text::new(
            normalize_text(&quick_xml::escape::unescape(element.content)?),
            element.number("size")? * UNITS_PER_POINT,
            color(element.attribute("color").unwrap_or("black"))?,
        )
    };
    if element.attribute("justify") == Some("true") {
        drawing.lacks("justified text, now ragged");
    }
    if element.attribute("url").is_some() {
        drawing.lacks("link, now its text without the address");
    }
    let placed = match element.matrix(corner)? {
        Some(matrix) => matrix,
        None => {
            let at = corner + euclid::vec2(element.number("x")?, element.number("y")?) * UNITS_PER_POINT;
            Transform::translation(at.x, at.y)
        }
    };
    let width = element.number("wrap").ok().filter(|&width| width > 0.0);
    let place =
        Placement::upright(WorldRect::from_size((width.unwrap_or(0.0) * UNITS_PER_POINT, 0.0).into()));
    let (kind, style) = (ObjectKind::Text { wraps: width.is_some() }, StrokeStyle::pen(1.0, Color::INK));
    let object = Object { text: Some(text), ..Object::new(z_key, kind, place, style) }.checked()?;
    drawing.object(Object::clone(&object).fitted().transformed(&placed, false))
}
