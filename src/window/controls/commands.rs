//! The menu, and the list of all commands with their keys, through which a pen or a keyboard alone
//! reaches everything.

use std::path::PathBuf;

use egui::{Align2, Key, vec2};

use super::pass::Pass;
use super::request::Request;
use super::style::{PAST_BAR, State, heading, panel, scrolling};
use crate::editor::{Action, CATALOGUE, Command, Shortcut};

const MENU: [&str; 4] = [
    "new open name versions",
    "import import-pages replace-pdf export",
    "search places present second-window audience-window",
    "theme settings log commands quit",
];
const PAPERS: [&str; 4] = ["paper-plain", "paper-ruled", "paper-squared", "paper-dotted"];
const MOST_RECENT: usize = 6;

/// Returns whether it stays open, as all panels do.
pub(super) fn menu(pass: &mut Pass<'_>, recent: &[PathBuf]) -> bool {
    let (asked, left) = (pass.requests.len(), (pass.context.content_rect().width() / 2.0 - 368.0).max(12.0));
    panel(pass.context, "menu", (Align2::LEFT_TOP, vec2(left, PAST_BAR)), 330.0, |ui| {
        scrolling(ui, PAST_BAR + 40.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for group in MENU {
                group
                    .split(' ')
                    .filter_map(Action::named)
                    .for_each(|action| _ = pass.action_row(ui, action, State::Enabled));
                ui.separator();
            }
            ui.horizontal(|ui| {
                ui.add_sized([56.0, super::style::BUTTON], egui::Label::new("Paper"));
                for action in PAPERS.into_iter().filter_map(Action::named) {
                    let is_chosen = action.shortcut
                        == Shortcut::Editor(Command::Paper(pass.session.editor.settings.paper));
                    let is_clicked = pass
                        .icons
                        .button(ui, action.name, action.label, State::chosen_if(is_chosen))
                        .clicked();
                    pass.requests.extend(is_clicked.then_some(Request::Shortcut(action.shortcut)));
                }
            });
            let own = std::path::absolute(pass.session.path()).unwrap_or_default();
            for (number, board) in recent.iter().filter(|board| **board != own).take(MOST_RECENT).enumerate()
            {
                if number == 0 {
                    ui.separator();
                    heading(ui, "  Recent boards");
                }
                let kind = if pass.session.host.drafts.holds(board) { "draft" } else { "" };
                let row = pass.row(ui, pass.session.host.drafts.title(board), kind, State::Enabled);
                pass.requests.extend(
                    row.on_hover_text(board.display().to_string())
                        .clicked()
                        .then(|| Request::Open(board.clone())),
                );
            }
        });
    });
    pass.requests.len() == asked
}

pub(super) fn all(pass: &mut Pass<'_>, typed: &mut String, chosen: &mut usize) -> bool {
    let asked = pass.requests.len();
    panel(pass.context, "commands", (Align2::CENTER_TOP, vec2(0.0, PAST_BAR)), 440.0, |ui| {
        if pass.field(ui, typed, "Type to find a command", f32::INFINITY).changed() {
            *chosen = 0;
        }
        let words: Vec<_> = typed.to_lowercase().split_whitespace().map(String::from).collect();
        let fits = |action: &&Action| {
            words.iter().all(|word| action.label.to_lowercase().contains(word) || action.name.contains(word))
        };
        let found: Vec<_> = CATALOGUE
            .iter()
            .flat_map(|(group, actions)| actions.iter().filter(fits).map(move |action| (*group, action)))
            .collect();
        let step = isize::from(pass.pressed(Key::ArrowDown)) - isize::from(pass.pressed(Key::ArrowUp));
        *chosen = chosen.saturating_add_signed(step).min(found.len().saturating_sub(1));
        if pass.pressed(Key::Enter) && pass.context.text_edit_focused() {
            pass.requests.extend(found.get(*chosen).map(|(_, action)| Request::Shortcut(action.shortcut)));
        }
        scrolling(ui, 2.0 * PAST_BAR + 60.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (number, &(group, action)) in found.iter().enumerate() {
                if number == 0 || found[number - 1].0 != group {
                    heading(ui, group);
                }
                let row = pass.action_row(ui, action, State::chosen_if(number == *chosen));
                if step != 0 && number == *chosen {
                    row.scroll_to_me(None);
                }
                row.on_hover_text(format!("\"{}\" in the settings", action.name));
            }
        });
    });
    pass.requests.len() == asked
}
