//! The dialog for sharing and joining, and the button that shows how sharing stands.

use egui::{Align2, RichText, Ui, vec2};

use crate::editor::commands::SHARE;
use crate::session::{ClipboardData, Session, Severity, Shared};
use crate::share::{Hosting, Invitation, RelayUrl, Role, Status};
use crate::window::controls::context::UiContext;
use crate::window::controls::dialog::{Answer, Dialog};
use crate::window::controls::request::Request;
use crate::window::controls::style::{INSET, PAST_BAR, Palette, card, color, heading, main_button};

const WIDTH: f32 = 440.0;
const WIDEST_BUTTON: f32 = 170.0;
const ABOUT_SHARING: &str = "People with an invitation connect straight to this computer, encrypted, while this board is open. They get their own copy of it, without your private layers.";
const ABOUT_RELAYS: &str = "A relay helps people who cannot reach this computer directly. Whoever runs it sees everyone's IP address, and when and how much they send, but cannot read the board.";

#[derive(Default)]
pub(crate) struct ShareDialog {
    /// It is read when it is first shown.
    name: Option<String>,
    invitation: String,
    uses_relay: bool,
    relay: String,
    /// The invitation with this number was copied last.
    copied: Option<usize>,
    /// It is set until the first button to copy has been given the keyboard.
    has_just_started: bool,
}

/// Returns how sharing stands, and whether all is well.
pub(in crate::window::controls) fn describe(session: &Session) -> Option<(String, bool)> {
    let (shared, is_incomplete) = (&session.shared, session.editor.board.settings.is_incomplete);
    let followed = shared.people.following.and_then(|id| shared.people.all.get(&id));
    let words = match (&shared.status, followed) {
        (Some(Status::Receiving(share)), _) => format!("Receiving {:.0}%", 100.0 * share),
        (Some(Status::Connecting), _) => "Connecting…".into(),
        (Some(Status::Sending), _) => "Sending…".into(),
        _ if is_incomplete => "Incomplete copy".into(),
        (None, _) if shared.role.is_none() => return None,
        (Some(Status::Offline), _) => "Offline".into(),
        (Some(Status::UpToDate), Some(person)) => format!("Following {:.8}", person.name),
        (Some(Status::UpToDate), _) if !shared.may_edit => "View only".into(),
        (Some(Status::UpToDate), _) if !shared.is_host() => "Up to date".into(),
        (Some(Status::UpToDate), _) if shared.people.all.is_empty() => "Sharing".into(),
        (Some(Status::UpToDate), _) => format!("Sharing with {}", shared.people.all.len()),
        _ => "Not connected".into(),
    };
    Some((words, shared.status == Some(Status::UpToDate) && !is_incomplete))
}

/// A board that is not shared has this button only where there is room beside the tools.
pub(crate) fn button(cx: &mut UiContext<'_>) {
    let beside_tools = crate::window::controls::toolbars::left_of_tools(cx) - 2.0 * INSET;
    let (words, is_well) = cx.shown.sharing.0.clone().unwrap_or(("Share".into(), true));
    let has_room = beside_tools >= WIDEST_BUTTON;
    if cx.shown.is_presenting || cx.shown.is_read_only || !(has_room || cx.shown.sharing.0.is_some()) {
        return;
    }
    cx.fallbacks.cover(cx.context, &words);
    card(
        cx.context,
        "sharing",
        (Align2::RIGHT_TOP, vec2(-INSET, if has_room { INSET } else { PAST_BAR })),
        4,
        |ui| {
            let light = if is_well {
                egui::Color32::from_rgb(0x16, 0xa3, 0x4a)
            } else {
                egui::Color32::from_rgb(0xd9, 0x77, 0x06)
            };
            let size = vec2(0.0, crate::window::controls::style::BUTTON);
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                if cx.shown.sharing.0.is_some() {
                    dot(ui, light, size.y);
                }
                let button = egui::Button::new(words)
                    .frame_when_inactive(false)
                    .min_size(size)
                    .wrap_mode(egui::TextWrapMode::Extend);
                cx.requests.extend(ui.add(button).clicked().then_some(Request::Command(SHARE.command)));
            });
        },
    );
}

fn dot(ui: &mut Ui, color: egui::Color32, height: f32) {
    let (rect, _) = ui.allocate_exact_size(vec2(16.0, height), egui::Sense::hover());
    ui.painter().circle_filled(rect.right_center() - vec2(6.0, 0.0), 4.5, color);
}

impl ShareDialog {
    pub fn show(&mut self, cx: &mut UiContext<'_>) -> bool {
        let mut has_joined = false;
        let answer = Dialog { title: "Share", action: None, width: WIDTH }.show(cx, |cx, ui| {
            match cx.session.shared.role.clone() {
                None if cx.session.editor.board.settings.is_incomplete => {
                    has_joined = self.join(cx, ui) | leave(cx, ui)
                }
                None => {
                    self.start(cx, ui);
                    has_joined = self.join(cx, ui);
                }
                Some(Role::Host(_)) => self.as_host(cx, ui),
                Some(Role::Guest(invitation)) => has_joined = self.as_guest(cx, ui, invitation),
            }
            true
        });
        answer == Answer::Pending && !has_joined
    }

    fn start(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        cx.paragraph(ui, ABOUT_SHARING, 13.0, Palette::of(ui).faint);
        self.name(cx, ui);
        ui.checkbox(&mut self.uses_relay, "Use a relay");
        if self.uses_relay {
            cx.paragraph(ui, ABOUT_RELAYS, 13.0, Palette::of(ui).faint);
            cx.field(ui, &mut self.relay, "https://relay.example.org", f32::INFINITY);
        }
        let relay = self.relay.trim().parse::<RelayUrl>().ok().filter(|_| self.uses_relay);
        let (is_valid, is_entered) = (
            relay.is_some() || !self.uses_relay,
            cx.pressed(egui::Key::Enter) && cx.context.text_edit_focused(),
        );
        ui.add_space(4.0);
        if ui.add_enabled_ui(is_valid, |ui| main_button(ui, "Start sharing")).inner.clicked()
            || (is_valid && is_entered && self.invitation.is_empty())
        {
            self.has_just_started = true;
            cx.session
                .share(Hosting { relay, ..Hosting::default() })
                .unwrap_or_else(|error| cx.session.notices.fail(&error));
        }
    }

    /// Returns whether an invitation was accepted.
    fn join(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) -> bool {
        heading(ui, "Have an invitation?");
        let field = cx.field(ui, &mut self.invitation, "Paste it here", f32::INFINITY);
        match self.invitation.parse::<Invitation>() {
            _ if self.invitation.trim().is_empty() => {}
            Err(error) => cx.paragraph(ui, &format!("Cannot join: {error}."), 13.0, Palette::of(ui).error),
            Ok(invitation) => {
                if main_button(ui, "Join").clicked() || (field.has_focus() && cx.pressed(egui::Key::Enter)) {
                    cx.session.accept(invitation);
                    return true;
                }
            }
        }
        false
    }

    fn as_host(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        heading(ui, "Invitations");
        let invitations = cx.session.shared.invitations.clone();
        ui.horizontal_wrapped(|ui| {
            for (number, (invitation, purpose)) in invitations.iter().zip(["edit", "view"]).enumerate() {
                let button = ui.button(format!("Copy invitation to {purpose}"));
                if std::mem::take(&mut self.has_just_started) {
                    button.request_focus();
                }
                if button.clicked() {
                    match cx.session.host.clipboard.set(ClipboardData::of_text(invitation.to_string())) {
                        Ok(()) => self.copied = Some(number),
                        Err(error) => cx.session.notices.fail(&error),
                    }
                }
            }
        });
        let hint = match self.copied {
            _ if invitations.is_empty() => "Starting…",
            None => "Anyone who has one can join, by pasting it into quadrille.",
            Some(0) => "Copied the invitation to edit. Send it privately.",
            Some(_) => "Copied the invitation to view. Send it privately.",
        };
        cx.paragraph(ui, hint, 13.0, Palette::of(ui).faint);
        self.name(cx, ui);
        if people(cx, ui) {
            self.copied = None;
        }
        if ui
            .button("Stop sharing")
            .on_hover_text("Disconnects everyone. The invitations no longer work.")
            .clicked()
        {
            self.copied = None;
            cx.session.stop_sharing().unwrap_or_else(|error| cx.session.notices.fail(&error));
        }
    }

    fn as_guest(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui, invitation: Invitation) -> bool {
        let about = match cx.session.shared.status.clone() {
            Some(Status::Incomplete(cause)) => format!("The host cannot send all of the board: {cause}."),
            Some(Status::UpToDate) if !cx.session.shared.may_edit => Shared::ABOUT_VIEWING.into(),
            Some(Status::UpToDate) => "You can edit this board, and have your own copy of it.".into(),
            _ => "This is your copy of a shared board. Changes are exchanged when you are connected.".into(),
        };
        cx.paragraph(ui, &about, 13.0, Palette::of(ui).faint);
        self.name(cx, ui);
        if cx.session.shared.is_running() {
            people(cx, ui);
            if ui.button("Disconnect").clicked() {
                cx.session.disconnect();
            }
            return false;
        }
        let connects = main_button(ui, "Connect").clicked();
        cx.session.shared.accepted = connects.then_some(invitation);
        self.join(cx, ui) | leave(cx, ui) | connects
    }

    fn name(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        heading(ui, "Your name");
        let name = self.name.get_or_insert_with(|| cx.session.own_name());
        if cx.field(ui, name, "The name that others see", f32::INFINITY).changed() {
            cx.session.rename(name.clone());
        }
    }
}

/// Returns whether the user has left.
fn leave(cx: &mut UiContext<'_>, ui: &mut Ui) -> bool {
    ui.add_space(6.0);
    let is_incomplete = cx.session.editor.board.settings.is_incomplete;
    let leaves = ui
        .button(if is_incomplete {
            "Leave, and keep only what has arrived"
        } else {
            "Leave, and keep this copy"
        })
        .clicked();
    if leaves {
        cx.session.stop_sharing().unwrap_or_else(|error| cx.session.notices.fail(&error));
    }
    leaves
}

/// Returns whether someone was removed.
fn people(cx: &mut UiContext<'_>, ui: &mut Ui) -> bool {
    heading(ui, "People");
    let (shared, mut has_removed) = (&cx.session.shared, false);
    let all = Vec::from_iter(
        shared
            .people
            .all
            .iter()
            .map(|(&id, person)| (id, person.name.clone(), person.may_edit, person.color)),
    );
    let (is_host, may_edit) = (shared.is_host(), shared.may_edit);
    if all.is_empty() {
        ui.label(RichText::new("Nobody else is here.").color(Palette::of(ui).faint));
    }
    for (id, name, can_edit, own_color) in &all {
        cx.fallbacks.cover(cx.context, name);
        let label = |ui: &mut Ui| {
            dot(ui, color(*own_color), 24.0);
            ui.add(
                egui::Label::new(format!("{name}{}", if *can_edit { "" } else { " (viewing)" })).truncate(),
            );
        };
        egui::Sides::new().shrink_left().height(30.0).show(ui, label, |ui| {
            if is_host && ui.button("Remove").on_hover_text("Also replaces both invitations").clicked() {
                cx.session.remove_person(*id);
                cx.session.notices.show(
                    "The old invitations no longer work. The others stay connected.".into(),
                    Severity::Passing,
                );
                has_removed = true;
            }
            let is_followed = cx.session.shared.people.following == Some(*id);
            if ui.add(egui::Button::new("Follow").selected(is_followed)).clicked() {
                cx.session.shared.people.follow((!is_followed).then_some(*id));
            }
        });
    }
    if may_edit && !all.is_empty() && ui.button("Bring everyone to my view").clicked() {
        cx.session.gather();
    }
    ui.add_space(6.0);
    has_removed
}
