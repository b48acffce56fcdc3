//! Words over the board: errors, progress, the first hint, the password prompt and F3's readout.

use egui::{Align2, Area, Context, Id, Key, Label, Order, ProgressBar, RichText, TextEdit, Ui, vec2};

use super::Shown;
use super::icons::{CLOSE, Icons};
use super::style::{ACCENT, BUTTON, ERROR, FAINT, INSET, State, TEXT, card};
use crate::window::Session;

const HINT: &str =
    "Draw anywhere, or drop a PDF here. Scroll to move, Ctrl+scroll to zoom. Everything is saved as you go.";
const WIDEST: f32 = 620.0;

pub(super) fn show(
    context: &Context,
    shown: &Shown,
    icons: &mut Icons,
    session: &mut Session,
    typed: &mut String,
) {
    let above_zoom = (Align2::CENTER_BOTTOM, vec2(0.0, -(BUTTON + 3.0 * INSET)));
    let width = WIDEST.min(context.content_rect().width() - 5.0 * INSET);
    if shown.unsaved.is_some() || shown.task.is_some() || !shown.notices.is_empty() {
        card(context, "notices", above_zoom, 8, |ui| {
            ui.set_width(width);
            notices(ui, shown, icons, session);
        });
    } else if shown.is_empty {
        Area::new(Id::unique("hint"))
            .anchor(above_zoom.0, above_zoom.1)
            .order(Order::Background)
            .interactable(false)
            .fade_in(false)
            .show(context, |ui| {
                ui.set_max_width(context.content_rect().width() - 4.0 * INSET);
                ui.label(RichText::new(HINT).color(FAINT));
            });
    }
    if let Some(readout) = &shown.readout {
        card(context, "readout", (Align2::RIGHT_TOP, vec2(-INSET, BUTTON + 3.0 * INSET)), 10, |ui| {
            ui.add(Label::new(RichText::new(readout).monospace().size(12.0)).extend());
        });
    }
    if !session.passwords.is_empty() {
        card(context, "password", (Align2::CENTER_CENTER, vec2(0.0, 0.0)), 18, |ui| {
            ui.set_width(width.min(340.0));
            password(ui, session, typed);
        });
    }
}

fn notices(ui: &mut Ui, shown: &Shown, icons: &mut Icons, session: &mut Session) {
    if let Some(cause) = &shown.unsaved {
        ui.colored_label(
            ERROR,
            format!("Not saved: {cause}. Your work is still here, and Ctrl+S saves it elsewhere."),
        );
    }
    let mut closable = |ui: &mut Ui, tip, contents: &dyn Fn(&mut Ui)| {
        let row = egui::Sides::new()
            .height(BUTTON)
            .shrink_left()
            .wrap()
            .show(ui, contents, |ui| icons.button(ui, CLOSE, tip, State::Enabled));
        row.1
    };
    session.notices.retain(|notice| {
        !closable(ui, "Dismiss", &|ui| {
            _ = ui.colored_label(if notice.is_error { ERROR } else { TEXT }, &notice.text)
        })
    });
    if let Some((task, (label, share))) = session.task.as_ref().zip(shown.task.as_ref()) {
        let bar = |ui: &mut Ui| {
            ui.label(label);
            ui.add(ProgressBar::new(*share).desired_height(6.0).fill(ACCENT));
        };
        if closable(ui, "Cancel", &bar) {
            task.cancel();
        }
    }
}

fn password(ui: &mut Ui, session: &mut Session, typed: &mut String) {
    let request = &session.passwords[0];
    ui.spacing_mut().item_spacing.y = 10.0;
    ui.label(format!("{} needs a password.", request.name));
    if request.was_wrong {
        ui.colored_label(ERROR, "That was not it. Try again.");
    }
    let field = ui.add(TextEdit::singleline(typed).password(true).desired_width(f32::INFINITY));
    if !field.has_focus() {
        field.request_focus();
    }
    let (open, cancel) =
        ui.horizontal(|ui| (ui.button("Open").clicked(), ui.button("Cancel").clicked())).inner;
    let (open, cancel) =
        ui.input(|input| (open || input.key_pressed(Key::Enter), cancel || input.key_pressed(Key::Escape)));
    if open || cancel {
        let (request, password) = (session.passwords.remove(0), std::mem::take(typed));
        if open {
            // Nobody waits if the import was cancelled meanwhile.
            let _ = request.answer.send(password);
        }
        // The text field's own undo history holds the password too.
        ui.data_mut(|data| data.remove::<egui::text_edit::TextEditState>(field.id));
    }
}
