//! Changing and showing the style of what is typed, selected or about to be drawn.

use super::Editor;
use super::typing::Typing;
use crate::document::{ItemPatch, ObjectKind, Restyle};

impl Editor {
    /// Of the text being typed, or of the selection, or else of the tool.
    pub(super) fn restyle(&mut self, restyle: Restyle) {
        let in_units = match restyle {
            Restyle::Width(width) => Restyle::Width(width * self.pixel() as f32),
            Restyle::TextSize(size) => Restyle::TextSize(size * self.pixel()),
            other => other,
        };
        if self.selection.is_empty() {
            self.kit.restyle(self.tool, restyle);
            self.restyle_typing(in_units);
        } else if !self.selection.contents.is_locked {
            self.revise_selection(ItemPatch { restyle: Some(in_units), ..ItemPatch::default() });
        }
    }

    /// What holds for that which [`Self::restyle`] would change. Of several items, nothing is known.
    pub fn styles_in_use(&self) -> Vec<Restyle> {
        let object = self.typing.as_ref().map(Typing::object).or(self
            .selection
            .single
            .as_ref()
            .map(|single| &*single.1));
        let (style, text, zoom) = match object {
            Some(object) => (
                object.style,
                object.text.as_ref().map(|text| (text.size, text.align, text.color)),
                self.camera.zoom(),
            ),
            None if !self.selection.is_empty() => return Vec::new(),
            None => {
                let style = self.kit.style(self.tool, 1.0);
                (style, Some((self.kit.text_size, self.kit.align, style.color)), 1.0)
            }
        };
        let in_pixels = |units: f64| (units * zoom * 10.0).round() / 10.0;
        let is_text = object.is_some_and(|object| matches!(object.kind, ObjectKind::Text { .. }));
        let color = text.filter(|_| is_text).map_or(style.color, |text| text.2);
        let of_line = [
            Restyle::Color(color.with_alpha(0xff)),
            Restyle::Width(in_pixels(style.width.into()) as f32),
            Restyle::Fill(style.fill.is_visible()),
            Restyle::Dash(style.dash),
        ];
        let of_text =
            text.map(|(size, align, _)| [Restyle::TextSize(in_pixels(size)), Restyle::Align(align)]);
        of_line.into_iter().chain(of_text.into_iter().flatten()).collect()
    }
}
