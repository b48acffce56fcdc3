//! A dialog, and the rows of choices in it.

use egui::{Align, Align2, Key, Layout, RichText, Ui, vec2};

use super::context::UiContext;
use super::style::{INSET, PAST_BAR, Palette, heading, main_button, panel, scrolling};

pub(super) const USUAL_WIDTH: f32 = 400.0;
/// The title and the buttons take this much of the window's height.
const AROUND_CONTENTS: f32 = 120.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answer {
    Pending,
    Confirmed,
    Cancelled,
}

pub(super) struct Dialog<'a> {
    pub title: &'a str,
    /// This is the label of the main button. Without one, there is only Close.
    pub action: Option<&'a str>,
    pub width: f32,
}

impl Dialog<'_> {
    /// `contents` returns whether what is chosen can be confirmed.
    pub fn show(
        self,
        cx: &mut UiContext<'_>,
        contents: impl FnOnce(&mut UiContext<'_>, &mut Ui) -> bool,
    ) -> Answer {
        let top = if cx.context.content_rect().height() < 640.0 { INSET } else { PAST_BAR + INSET };
        panel(cx.context, self.title, (Align2::CENTER_TOP, vec2(0.0, top)), self.width, |ui| {
            egui::Frame::new()
                .inner_margin(6)
                .show(ui, |ui| {
                    ui.label(RichText::new(self.title).size(17.0));
                    let is_valid =
                        scrolling(ui, top + INSET + AROUND_CONTENTS).show(ui, |ui| contents(cx, ui)).inner;
                    ui.add_space(10.0);
                    ui.horizontal(|ui| {
                        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                            self.buttons(cx, ui, is_valid)
                        })
                        .inner
                    })
                    .inner
                })
                .inner
        })
    }

    fn buttons(&self, cx: &mut UiContext<'_>, ui: &mut Ui, is_valid: bool) -> Answer {
        let main = self.action.map(|label| ui.add_enabled_ui(is_valid, |ui| main_button(ui, label)).inner);
        let cancel = ui.button(if main.is_some() { "Cancel" } else { "Close" });
        cx.offer_focus(ui, main.as_ref().unwrap_or(&cancel).id);
        // On another button, Enter presses that one.
        let is_entered = cx.pressed(Key::Enter)
            && (cx.context.text_edit_focused() || ui.memory(|memory| memory.focused().is_none()));
        match main {
            _ if cancel.clicked() => Answer::Cancelled,
            Some(main) if is_valid && (main.clicked() || is_entered) => Answer::Confirmed,
            _ => Answer::Pending,
        }
    }
}

impl Answer {
    /// Returns whether the dialog stays open, after doing `act` if it was confirmed.
    pub fn then(self, act: impl FnOnce()) -> bool {
        if self == Self::Confirmed {
            act();
        }
        self == Self::Pending
    }
}

/// Adds a row of options under a title.
pub(super) fn choice<T: PartialEq>(
    ui: &mut Ui,
    title: &str,
    chosen: &mut T,
    options: impl IntoIterator<Item = (T, String)>,
) {
    heading(ui, title);
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing, ui.spacing_mut().button_padding.x) = (vec2(4.0, 4.0), 10.0);
        for (value, name) in options {
            let (is_chosen, palette) = (*chosen == value, Palette::of(ui));
            let label = RichText::new(name).color(if is_chosen { palette.accent } else { palette.text });
            if ui.add(egui::Button::new(label).selected(is_chosen)).clicked() {
                *chosen = value;
                ui.ctx().request_repaint();
            }
        }
    });
}
