//! Words over the board: errors, progress, the ways to start, the password prompt and F3's readout.

use egui::{Align2, Id, Key, Label, ProgressBar, RichText, TextEdit, Ui, vec2};

use super::context::UiContext;
use super::icons;
use super::request::Request;
use super::style::{
    BUTTON, INSET, PAST_BAR, Palette, State, card, fading_panel, main_button, panel, scrolling,
};
use crate::editor::Tool;
use crate::editor::commands::{IMPORT, NOTEBOOK};
use crate::session::{Offer, Session, Severity, Topic};

const HINT: &str = "Everything is saved as you go. Press ? for all commands.";
const WIDEST: f32 = 620.0;

/// `offers_start` is cleared once the user has chosen just to draw.
pub(super) fn show(cx: &mut UiContext<'_>, typed: &mut String, offers_start: &mut bool) {
    let (context, shown) = (cx.context, cx.shown);
    // In a narrow window, the messages lie above the minimap too.
    let map = shown
        .minimap
        .as_ref()
        .map(|map| egui::Vec2::from(map.1.size.to_f32().to_array()) / context.pixels_per_point());
    let in_the_way =
        map.filter(|map| WIDEST + 2.0 * (map.x + 2.0 * PAST_BAR) > context.content_rect().width());
    let above_bar =
        (Align2::CENTER_BOTTOM, vec2(0.0, -PAST_BAR - in_the_way.map_or(0.0, |map| map.y + 2.0 * INSET)));
    if shown.unsaved.is_some() || shown.progress.is_some() || shown.is_merging || !shown.notices.is_empty() {
        let stays = shown.unsaved.is_some() || shown.progress.is_some() || shown.is_merging;
        let opacity = shown.notices.iter().map(|notice| notice.opacity).fold(f32::from(stays), f32::max);
        fading_panel(context, "notices", above_bar, (WIDEST, opacity), |ui| notices(ui, cx));
    } else if shown.is_empty
        && !shown.is_presenting
        && !shown.is_read_only
        && shown.sharing.0.is_none()
        && *offers_start
    {
        card(context, "start", above_bar, 8, |ui| {
            ui.horizontal(|ui| {
                let open = main_button(ui, "Open a PDF…");
                let commands = [
                    (open, IMPORT),
                    (ui.button("Start a notebook"), NOTEBOOK),
                    (ui.button("Just draw"), Tool::Pen.command()),
                ];
                *offers_start &= !commands[2].0.clicked();
                cx.requests.extend(
                    commands
                        .iter()
                        .filter(|(button, _)| button.clicked())
                        .map(|(_, info)| Request::Command(info.command)),
                );
            });
            ui.add(Label::new(RichText::new(HINT).size(12.0).color(Palette::of(ui).faint)).extend());
        });
    }
    if let Some(readout) = &shown.readout {
        card(context, "readout", (Align2::RIGHT_TOP, vec2(-INSET, PAST_BAR)), 10, |ui| {
            ui.add(Label::new(RichText::new(readout).monospace().size(12.0)).extend());
        });
    }
    if let Some(request) = cx.session.passwords.first() {
        cx.fallbacks.cover(context, &request.name);
        panel(context, "password", (Align2::CENTER_CENTER, vec2(0.0, 0.0)), 340.0, |ui| {
            password(ui, cx.session, typed)
        });
    }
}

fn notices(ui: &mut Ui, cx: &mut UiContext<'_>) {
    let (palette, shown, icons) = (Palette::of(ui), cx.shown, &mut *cx.icons);
    shown
        .notices
        .iter()
        .flat_map(|notice| notice.details.iter().chain([&notice.text]))
        .chain(&shown.unsaved)
        .for_each(|text| cx.fallbacks.cover(cx.context, text));
    if let Some(cause) = &shown.unsaved {
        ui.colored_label(
            palette.error,
            format!("Not saved: {cause}. Your work is still here, and Ctrl+S saves it elsewhere."),
        );
    }
    if shown.is_merging {
        ui.label("Merging…");
    }
    let mut closable = |ui: &mut Ui, tip, contents: &dyn Fn(&mut Ui)| {
        let row = egui::Sides::new().height(BUTTON).shrink_left().wrap();
        row.show(ui, contents, |ui| icons.button(ui, icons::CLOSE, tip, State::Enabled).clicked()).1
    };
    let mut carried = None;
    cx.session.notices.shown.retain(|notice| {
        let color = if notice.severity == Severity::Error { palette.error } else { palette.text };
        let shows_details = Id::unique(("details", &notice.details));
        let is_open = ui.data(|data| data.get_temp(shows_details)) == Some(true);
        let is_dismissed = closable(ui, "Dismiss (Esc)", &|ui| {
            ui.colored_label(color, &notice.text);
            if !notice.details.is_empty() && ui.add(egui::Button::new("Details").selected(is_open)).clicked()
            {
                ui.data_mut(|data| data.insert_temp(shows_details, !is_open));
                ui.ctx().request_repaint();
            }
        });
        if is_open {
            scrolling(ui, ui.ctx().content_rect().height() * 0.65)
                .show(ui, |ui| ui.colored_label(palette.faint, notice.details.join("\n")));
        }
        let Topic::Offer(offer) = &notice.topic else { return !is_dismissed };
        let asked = cx.requests.len();
        ui.horizontal(|ui| match offer {
            Offer::CarryOver { old, revised } => {
                if ui.button("Carry the notes over").clicked() {
                    carried = Some((old.clone(), revised.clone()));
                }
                if ui.button("Open it on a new board").clicked() {
                    cx.requests.push(Request::OpenAfresh(revised.clone()));
                }
            }
            Offer::Join(invitation) => cx.requests.extend(
                ui.button("Join through the relay").clicked().then(|| Request::Join(invitation.clone())),
            ),
            Offer::Merge(copy) => {
                cx.requests.extend(ui.button("Merge").clicked().then(|| Request::Merge(copy.clone())))
            }
            Offer::Open { board, .. } => cx
                .requests
                .extend(ui.button("Open the notes").clicked().then(|| Request::Open(board.clone()))),
        });
        !is_dismissed && carried.is_none() && cx.requests.len() == asked
    });
    if let Some((old, revised)) = carried {
        cx.session.carry_over(&old, revised);
    }
    if let Some((progress, (label, share))) = cx.session.jobs.progress.as_ref().zip(shown.progress.as_ref()) {
        let bar = |ui: &mut Ui| {
            ui.label(label);
            ui.add(ProgressBar::new(*share).desired_height(6.0).fill(palette.accent));
        };
        if closable(ui, "Cancel", &bar) {
            progress.cancel();
        }
    }
}

fn password(ui: &mut Ui, session: &mut Session, typed: &mut String) {
    let request = &session.passwords[0];
    ui.spacing_mut().item_spacing.y = 10.0;
    ui.label(RichText::new("Password").size(17.0));
    ui.label(format!("{} needs a password.", request.name));
    if request.was_wrong {
        ui.colored_label(Palette::of(ui).error, "That was not it. Try again.");
    }
    let field = ui.add(TextEdit::singleline(typed).password(true).desired_width(f32::INFINITY));
    field.widget_info(|| egui::WidgetInfo::labeled(egui::Role::PasswordInput, true, "Password"));
    if !field.has_focus() {
        field.request_focus();
    }
    let (open, cancel) = ui
        .horizontal(|ui| {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                (main_button(ui, "Open").clicked(), ui.button("Cancel").clicked())
            })
            .inner
        })
        .inner;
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
