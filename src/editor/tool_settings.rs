//! How the tools draw. Lengths are in logical pixels, so that one can write at any zoom.

use super::Tool;
use crate::document::{Align, Object, ObjectKind, Restyle, StrokeStyle, Text};
use crate::geometry::Color;

/// Says which of the settings a tool draws with, and so which style buttons it gets.
#[derive(Clone, Copy, PartialEq)]
pub enum StyleKind {
    None,
    Pen,
    Highlighter,
    Line,
    Shape,
    Text,
    Note,
    Formula,
}

impl StyleKind {
    pub fn is_for_text(self) -> bool {
        matches!(self, Self::Text | Self::Note)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolSettings {
    pub pen: StrokeStyle,
    pub highlighter: StrokeStyle,
    /// Text has its colour too.
    pub shape: StrokeStyle,
    pub note: Color,
    pub text_size: f64,
    pub align: Align,
    /// If it is set, tools act as if Shift were held.
    pub constrains: bool,
    /// If it is set, the highlighter follows a PDF's lines of text.
    pub snaps: bool,
    /// It is there while the ruler is shown.
    pub ruler: Option<super::Ruler>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            pen: StrokeStyle::pen(3.0, Color::INK),
            highlighter: StrokeStyle::highlighter(18.0, Color::rgb(0xffe600)),
            shape: StrokeStyle::pen(3.0, Color::INK),
            note: Color::rgb(0xffe600),
            text_size: 20.0,
            align: Align::Start,
            constrains: false,
            snaps: false,
            ruler: None,
        }
    }
}

impl ToolSettings {
    /// Returns the style in units, for a gesture at which a logical pixel is `pixel` of them.
    pub fn style(&self, kind: StyleKind, pixel: f64) -> StrokeStyle {
        let style = match kind {
            StyleKind::Pen => self.pen,
            StyleKind::Highlighter => self.highlighter,
            StyleKind::Note => StrokeStyle { fill: self.note.as_paper(), color: self.note, ..self.shape },
            StyleKind::Text | StyleKind::Formula | StyleKind::Line => {
                StrokeStyle { fill: Color::CLEAR, ..self.shape }
            }
            StyleKind::Shape | StyleKind::None => self.shape,
        };
        StrokeStyle { width: (f64::from(style.width) * pixel) as f32, ..style }
    }

    pub(super) fn text(&self, pixel: f64, color: Color) -> Text {
        Text { align: self.align, ..Text::new(String::new(), self.text_size * pixel, color) }
    }

    pub(super) fn restyle(&mut self, kind: StyleKind, restyle: Restyle) {
        match (restyle, kind) {
            (Restyle::TextSize(size), _) => self.text_size = size,
            (Restyle::Align(align), _) => self.align = align,
            (Restyle::Color(color), StyleKind::Note) => self.note = color,
            (_, StyleKind::Pen) => restyle.apply(&mut self.pen),
            (_, StyleKind::Highlighter) => restyle.apply(&mut self.highlighter),
            _ => restyle.apply(&mut self.shape),
        }
    }

    /// Returns the tool that the preset is for.
    pub(super) fn use_preset(&mut self, style: StrokeStyle) -> Tool {
        *(if style.highlights { &mut self.highlighter } else { &mut self.pen }) = style;
        if style.highlights { Tool::Highlighter } else { Tool::Pen }
    }

    pub(super) fn styles(&self, kind: StyleKind) -> Vec<Restyle> {
        styles(self.style(kind, 1.0), Some((self.text_size, self.align)), 1.0)
    }
}

/// Returns an object's styles, with their lengths as they look at `zoom`.
pub(super) fn styles_of(object: &Object, zoom: f64) -> Vec<Restyle> {
    let mut style = object.style;
    if let (ObjectKind::Text { .. }, Some(text)) = (&object.kind, &object.text) {
        style.color = text.color;
    }
    let text = object.text.as_ref().map(|text| (text.size, text.align));
    styles(style, text.or(object.formula_em().map(|em| (em, Align::Start))), zoom)
}

fn styles(style: StrokeStyle, text: Option<(f64, Align)>, zoom: f64) -> Vec<Restyle> {
    let in_pixels = |units: f64| (units * zoom * 10.0).round() / 10.0;
    let mut styles = vec![
        Restyle::Color(style.color.with_alpha(0xff)),
        Restyle::Width(in_pixels(style.width.into()) as f32),
        Restyle::Fill(style.fill.is_visible()),
        Restyle::Dash(style.dash),
    ];
    if let Some((size, align)) = text {
        styles.extend([Restyle::TextSize(in_pixels(size)), Restyle::Align(align)]);
    }
    styles
}
