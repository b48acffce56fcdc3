//! One run over the controls, and the pieces that panels are made of.

use egui::text::LayoutJob;
use egui::{Align2, Color32, Context, FontId, Key, Response, Role, TextEdit, Ui, WidgetInfo, vec2};

use super::bidi;
use super::fonts::Fallbacks;
use super::icons::Icons;
use super::request::Request;
use super::state::UiState;
use super::style::{Palette, ROW, State, button};
use crate::editor::CommandInfo;
use crate::session::Session;

pub(super) struct UiContext<'a> {
    pub context: &'a Context,
    pub shown: &'a UiState,
    pub session: &'a mut Session,
    pub icons: &'a mut Icons,
    pub fallbacks: &'a mut Fallbacks,
    pub pictures: &'a mut super::pictures::Pictures,
    pub wants_focus: &'a mut bool,
    /// This was typed before the field that is about to take the keyboard was ready for it.
    pub early_text: &'a mut String,
    pub requests: Vec<Request>,
}

impl UiContext<'_> {
    /// Gives the keyboard to the first widget that asks after a panel has opened.
    pub fn offer_focus(&mut self, ui: &egui::Ui, id: egui::Id) {
        // A card is first laid out unseen, to find its size.
        if !ui.is_sizing_pass() && std::mem::take(self.wants_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
    }

    pub fn pressed(&self, key: Key) -> bool {
        self.context.input(|input| input.key_pressed(key))
    }

    /// Adds a line of a list, with something faint at its right.
    pub fn row(
        &mut self,
        ui: &mut Ui,
        label: impl Into<egui::WidgetText>,
        aside: &str,
        state: State,
    ) -> Response {
        let label: egui::WidgetText = label.into();
        let name = label.text().to_owned();
        self.fallbacks.cover(self.context, &name);
        self.fallbacks.cover(self.context, aside);
        let response = button(ui, vec2(ui.available_width(), ROW), &name, state, |ui, rect, color| {
            let (rect, font) = (rect.shrink2(vec2(8.0, 0.0)), FontId::proportional(12.5));
            let taken = ui.painter().text(
                rect.right_center(),
                Align2::RIGHT_CENTER,
                aside,
                font,
                Palette::of(ui).faint,
            );
            let job = label.into_layout_job(ui.style(), egui::TextStyle::Body.into(), egui::Align::Center);
            let words = egui::WidgetText::from(bidi::in_visual_order(std::sync::Arc::unwrap_or_clone(job)))
                .into_galley(
                    ui,
                    Some(egui::TextWrapMode::Truncate),
                    rect.width() - taken.width() - 8.0,
                    egui::TextStyle::Body,
                );
            ui.painter().galley(rect.left_center() - vec2(0.0, words.size().y / 2.0), words, color);
        });
        self.offer_focus(ui, response.id);
        response
    }

    pub fn command_row(&mut self, ui: &mut Ui, info: CommandInfo, state: State) -> egui::Response {
        let key = self.session.editor.preferences.keys_of(info).first().map(ToString::to_string);
        let response = self.row(ui, info.label, &key.unwrap_or_default(), state);
        self.requests.extend(response.clicked().then_some(Request::Command(info.command)));
        response
    }

    /// Adds text that wraps.
    pub fn paragraph(&mut self, ui: &mut Ui, text: &str, size: f32, color: Color32) {
        self.fallbacks.cover(self.context, text);
        let job = LayoutJob::simple(text.into(), FontId::proportional(size), color, ui.available_width());
        if !bidi::has_right_to_left(text) {
            ui.label(job);
            return;
        }
        // The words are put in their order a line at a time.
        for row in &ui.fonts_mut(|fonts| fonts.layout_job(job)).rows {
            let line = LayoutJob::simple_singleline(row.text(), FontId::proportional(size), color);
            ui.add(egui::Label::new(bidi::in_visual_order(line)).extend());
        }
    }

    /// Paints the start of a text at the top of `room`, in at most `count` lines.
    pub fn paint_lines(&mut self, ui: &Ui, text: &str, room: egui::Rect, count: usize, color: Color32) {
        let start = format!("{text:.240}").replace(char::is_control, " ");
        self.fallbacks.cover(self.context, &start);
        let count = if bidi::has_right_to_left(&start) { count.min(1) } else { count };
        let mut job =
            bidi::in_visual_order(LayoutJob::simple(start, FontId::proportional(12.5), color, room.width()));
        (job.wrap.max_rows, job.wrap.break_anywhere) = (count, count == 1);
        ui.painter().galley(room.min, ui.fonts_mut(|fonts| fonts.layout_job(job)), color);
    }

    /// Gives the field that is about to take the keyboard what has been typed for it. Returns whether there
    /// was any.
    pub fn take_early_text(&mut self, ui: &Ui, text: &mut String) -> bool {
        let is_due = *self.wants_focus && !ui.is_sizing_pass() && !self.early_text.is_empty();
        text.extend(is_due.then(|| std::mem::take(self.early_text)));
        is_due
    }

    /// Finishes a field of several lines.
    pub fn name_field(&mut self, ui: &Ui, field: &Response, text: &str, name: &str) {
        self.fallbacks.cover(self.context, text);
        field.widget_info(|| WidgetInfo::labeled(Role::MultilineTextInput, true, name));
        if *self.wants_focus {
            // Without a remembered caret, it goes to the end.
            ui.data_mut(|data| data.remove::<egui::text_edit::TextEditState>(field.id));
        }
        self.offer_focus(ui, field.id);
    }

    /// Adds a line to type in.
    pub fn field(&mut self, ui: &mut Ui, text: &mut String, name: &str, width: f32) -> Response {
        self.fallbacks.cover(self.context, text);
        let is_drawn_by_us = bidi::has_right_to_left(text);
        let mut field = TextEdit::singleline(text)
            .hint_text(name)
            .desired_width(width)
            .margin(vec2(8.0, 6.0))
            .return_key(None);
        let field = ui.scope(|ui| {
            if is_drawn_by_us {
                let visuals = ui.visuals_mut();
                (visuals.text_cursor.stroke.color, visuals.selection.bg_fill) =
                    (Color32::TRANSPARENT, Color32::TRANSPARENT);
                visuals.selection.stroke.color = Color32::TRANSPARENT;
                field = field.text_color(Color32::TRANSPARENT);
            }
            field.show(ui)
        });
        let response = Response::clone(&field.inner.response);
        match (is_drawn_by_us, bidi::has_right_to_left(text)) {
            (true, true) => {
                bidi::show_field(ui, text, &egui::TextStyle::Body.resolve(ui.style()), field.inner)
            }
            (false, false) => {}
            _ => ui.ctx().request_repaint(),
        }
        response.widget_info(|| WidgetInfo::labeled(Role::TextInput, true, name));
        self.offer_focus(ui, response.id);
        response
    }
}
