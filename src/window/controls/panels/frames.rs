//! The sidebar's list of frames, in the order of the slides.

use egui::{Rect, Ui, vec2};

use super::sidebar::AROUND_LIST;
use crate::editor::commands::{PRESENT, SLIDE_EARLIER, SLIDE_LATER};
use crate::editor::{Destination, Tool};
use crate::session::Subject;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::Request;
use crate::window::controls::style::{BUTTON, Palette, State, button, heading, scrolling};

const PICTURE: egui::Vec2 = vec2(104.0, 62.0);
const ROW_HEIGHT: f32 = PICTURE.y + 12.0;

pub(super) fn show(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let finder = cx.session.editor.board.layer().page_finder().clone();
    if finder.frames.is_empty() {
        heading(ui, "Draw a frame around a part of the board to make it a slide.");
        cx.command_row(ui, Tool::Frame.command(), State::Enabled);
        return;
    }
    ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
    scrolling(ui, AROUND_LIST + 40.0).show_rows(ui, ROW_HEIGHT, finder.frames.len(), |ui, rows| {
        for (number, frame) in rows.clone().zip(&finder.frames[rows]) {
            let (area, title) =
                (frame.place.bounds(), format!("{}. {}", number + 1, frame.own_text().unwrap_or_default()));
            let is_selected = cx
                .session
                .editor
                .selection()
                .single_object()
                .is_some_and(|object| object.z_key == frame.z_key);
            ui.horizontal(|ui| {
                let size = vec2(ui.available_width() - 2.0 * (BUTTON + 2.0), ROW_HEIGHT);
                let row = button(ui, size, &title, State::chosen_if(is_selected), |ui, rect, _| {
                    cx.preview(
                        ui,
                        Subject::area(area),
                        area,
                        Rect::from_min_size(rect.min + vec2(6.0, 6.0), PICTURE),
                    );
                    cx.paint_lines(
                        ui,
                        &title,
                        rect.shrink(8.0).with_min_x(rect.min.x + PICTURE.x + 14.0),
                        3,
                        Palette::of(ui).text,
                    );
                });
                if row.clicked() {
                    cx.session.editor.go_to(Destination::Fit(area));
                    cx.session.editor.select_frame(frame.z_key.id);
                }
                for (info, is_possible) in
                    [(SLIDE_EARLIER, number > 0), (SLIDE_LATER, number + 1 < finder.frames.len())]
                {
                    if cx
                        .icons
                        .button(
                            ui,
                            info.icon,
                            info.label,
                            State::enabled_if(is_possible && !cx.shown.is_read_only),
                        )
                        .clicked()
                    {
                        cx.session.editor.select_frame(frame.z_key.id);
                        cx.requests.push(Request::Command(info.command));
                    }
                }
            });
        }
    });
    ui.separator();
    cx.command_row(ui, PRESENT, State::Enabled);
}
