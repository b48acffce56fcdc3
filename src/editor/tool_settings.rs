//! How the tools draw. Lengths are in units, but follow the zoom where that is very high or very low.

use super::Tool;
use crate::document::{Align, ArrowHead, Family, Line, Restyle, Route, StrokeStyle, Styles, Text};
use crate::geometry::Color;

/// Between these zooms, new work has the same size on the board.
const STEADY_ZOOMS: (f64, f64) = (0.25, 4.0);

/// Returns how many units of the board a tool's unit is, where a logical pixel is `pixel` of them.
pub fn tool_unit(pixel: f64) -> f64 {
    pixel / pixel.clamp(1.0 / STEADY_ZOOMS.1, 1.0 / STEADY_ZOOMS.0)
}

/// Says which of the settings a tool draws with, and so which styles it is offered.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StyleKind {
    #[default]
    None,
    Pen,
    Highlighter,
    Line,
    Arrow,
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
    pub shape: StrokeStyle,
    /// This is the colour of a sticky note's paper.
    pub note: Color,
    pub text_color: Color,
    pub text_size: f64,
    pub align: Align,
    pub family: Family,
    pub heads: [ArrowHead; 2],
    pub route: Route,
    /// These styles have been copied, to be pasted.
    pub copied: Styles,
    /// If it is set, tools act as if Shift were held.
    pub constrains: bool,
    /// If it is set, the highlighter follows a PDF's lines of text.
    pub snaps: bool,
    /// If it is set, shapes snap to each other and to the paper's grid.
    pub snaps_shapes: bool,
    /// It is there while the ruler is shown.
    pub ruler: Option<super::Ruler>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            pen: StrokeStyle::pen(3.0, Color::INK),
            highlighter: StrokeStyle::highlighter(18.0, Color::rgb(0xffe600)),
            shape: StrokeStyle::pen(3.0, Color::INK),
            note: Color::rgb(0xffe600).as_paper(),
            text_color: Color::INK,
            text_size: 20.0,
            align: Align::Start,
            family: Family::Sans,
            heads: [ArrowHead::None, ArrowHead::Arrow],
            route: Route::Straight,
            copied: Styles::default(),
            constrains: false,
            snaps: false,
            snaps_shapes: true,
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
            StyleKind::Note => StrokeStyle { fill: self.note, ..self.shape },
            StyleKind::Text | StyleKind::Formula => StrokeStyle::pen(self.shape.width, self.text_color),
            StyleKind::Line | StyleKind::Arrow => StrokeStyle { fill: Color::CLEAR, ..self.shape },
            StyleKind::Shape | StyleKind::None => self.shape,
        };
        StrokeStyle { width: (f64::from(style.width) * tool_unit(pixel)) as f32, ..style }
    }

    pub(super) fn text(&self, pixel: f64, color: Color) -> Text {
        let size = self.text_size * tool_unit(pixel);
        Text { align: self.align, family: self.family, ..Text::new(String::new(), size, color) }
    }

    /// Returns an arrow that has no points yet.
    pub(super) fn arrow(&self) -> Line {
        Line { heads: self.heads, route: self.route, ..Line::default() }
    }

    pub(super) fn restyle(&mut self, kind: StyleKind, restyle: Restyle) {
        match (restyle, kind) {
            (Restyle::TextSize(size), _) => self.text_size = size,
            (Restyle::Align(align), StyleKind::Text | StyleKind::Note) => self.align = align,
            (Restyle::Family(family), _) => self.family = family,
            (Restyle::Head(end, head), _) => self.heads[end.min(1)] = head,
            (Restyle::Route(route), _) => self.route = route,
            (Restyle::Color(color), StyleKind::Note) => self.note = color.as_paper(),
            (Restyle::Fill(fill), StyleKind::Note) if fill.0[3] == 0xff => self.note = fill,
            (Restyle::TextColor(color), _)
            | (Restyle::Color(color), StyleKind::Text | StyleKind::Formula) => self.text_color = color,
            (_, StyleKind::Pen) => restyle.apply_to_ink(&mut self.pen),
            (_, StyleKind::Highlighter) => restyle.apply_to_ink(&mut self.highlighter),
            (_, StyleKind::Note) => {}
            _ => restyle.apply(&mut self.shape),
        }
    }

    /// Returns the tool that the preset is for.
    pub(super) fn use_preset(&mut self, style: StrokeStyle) -> Tool {
        *(if style.highlights { &mut self.highlighter } else { &mut self.pen }) = style;
        if style.highlights { Tool::Highlighter } else { Tool::Pen }
    }

    pub(super) fn styles(&self, kind: StyleKind) -> Styles {
        let style = self.style(kind, 1.0);
        let line = || Styles::of_ink(style).iter().chain([Restyle::Dash(style.dash)]);
        let letters = [Restyle::TextColor(self.text_color), Restyle::TextSize(self.text_size)];
        let text = || letters.into_iter().chain([Restyle::Align(self.align), Restyle::Family(self.family)]);
        let arrow =
            [Restyle::Head(0, self.heads[0]), Restyle::Head(1, self.heads[1]), Restyle::Route(self.route)];
        match kind {
            StyleKind::None => Styles::default(),
            StyleKind::Pen | StyleKind::Highlighter => Styles::of_ink(style),
            StyleKind::Line => line().collect(),
            StyleKind::Arrow => line().chain(arrow).collect(),
            StyleKind::Shape => line().chain([Restyle::Fill(style.fill)]).collect(),
            StyleKind::Text => text().collect(),
            StyleKind::Note => text().chain([Restyle::Fill(self.note)]).collect(),
            StyleKind::Formula => letters.into_iter().collect(),
        }
    }
}
