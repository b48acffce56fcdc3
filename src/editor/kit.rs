//! How the tools draw. Lengths are in logical pixels, so that one can write at any zoom.

use crate::document::{Align, Restyle, StrokeStyle, Text};
use crate::geometry::Color;

use super::Tool;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ToolSettings {
    pub pen: StrokeStyle,
    pub highlighter: StrokeStyle,
    /// Text has its colour too.
    pub shape: StrokeStyle,
    pub note: Color,
    pub text_size: f64,
    pub align: Align,
    /// As if Shift were held.
    pub constrains: bool,
    /// Whether the highlighter follows a PDF's lines of text.
    pub snaps: bool,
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
        }
    }
}

impl ToolSettings {
    /// In units, for a gesture at which a logical pixel is `pixel` of them.
    pub fn style(&self, tool: Tool, pixel: f64) -> StrokeStyle {
        let style = match tool {
            Tool::Pen => self.pen,
            Tool::Highlighter => self.highlighter,
            Tool::Note => StrokeStyle { fill: self.note.as_paper(), color: self.note, ..self.shape },
            Tool::Text | Tool::Line | Tool::Arrow => StrokeStyle { fill: Color::CLEAR, ..self.shape },
            _ => self.shape,
        };
        StrokeStyle { width: (f64::from(style.width) * pixel) as f32, ..style }
    }

    pub(super) fn text(&self, pixel: f64, color: Color) -> Text {
        Text { align: self.align, ..Text::new(String::new(), self.text_size * pixel, color) }
    }

    pub(super) fn restyle(&mut self, tool: Tool, restyle: Restyle) {
        match (restyle, tool) {
            (Restyle::TextSize(size), _) => self.text_size = size,
            (Restyle::Align(align), _) => self.align = align,
            (Restyle::Color(color), Tool::Note) => self.note = color,
            (_, Tool::Pen) => restyle.apply(&mut self.pen),
            (_, Tool::Highlighter) => restyle.apply(&mut self.highlighter),
            _ => restyle.apply(&mut self.shape),
        }
    }
}
