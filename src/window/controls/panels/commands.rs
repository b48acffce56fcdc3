//! The menu, and the list of all commands with their keys, through which a pen or a keyboard alone
//! reaches everything.

use std::path::PathBuf;

use egui::{Align2, Key, vec2};

use crate::editor::commands::*;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::Request;
use crate::window::controls::style::{PAST_BAR, State, heading, panel, scrolling};

const MENU_GROUPS: [&[CommandInfo]; 4] = [
    &[LIBRARY, NEW, OPEN, NAME, SHARE, MERGE, VERSIONS],
    &[IMPORT, IMPORT_PAGES, REPLACE_PDF, NOTEBOOK, PAPER_AFTER, EXPORT, PRINT],
    &[SEARCH, PAGES, NOTES, PLACES, FRAMES, LAYERS, PRESENT, SECOND_WINDOW, AUDIENCE_WINDOW],
    &[THEME, SETTINGS, LOG, COMMANDS, QUIT],
];
const MOST_RECENT: usize = 6;

/// Returns whether it stays open, as all panels do.
pub(crate) fn menu(cx: &mut UiContext<'_>, recent: &[PathBuf]) -> bool {
    let (asked, left) = (cx.requests.len(), crate::window::controls::toolbars::left_of_tools(cx));
    panel(cx.context, "menu", (Align2::LEFT_TOP, vec2(left, PAST_BAR)), 330.0, |ui| {
        scrolling(ui, PAST_BAR + 40.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for group in MENU_GROUPS {
                for &info in group {
                    cx.command_row(ui, info, State::Enabled);
                }
                ui.separator();
            }
            ui.horizontal(|ui| {
                ui.add_sized([56.0, crate::window::controls::style::BUTTON], egui::Label::new("Paper"));
                for info in [PAPER_PLAIN, PAPER_RULED, PAPER_SQUARED, PAPER_DOTTED] {
                    let is_chosen = info.command
                        == AppCommand::Editor(Command::Paper(cx.session.editor.board.settings.paper));
                    let is_clicked =
                        cx.icons.button(ui, info.icon, info.label, State::chosen_if(is_chosen)).clicked();
                    cx.requests.extend(is_clicked.then_some(Request::Command(info.command)));
                }
            });
            let own = std::path::absolute(cx.session.path()).unwrap_or_default();
            for (number, board) in recent.iter().filter(|board| **board != own).take(MOST_RECENT).enumerate()
            {
                if number == 0 {
                    ui.separator();
                    heading(ui, "  Recent boards");
                }
                let kind = if cx.session.host.drafts.holds(board) { "draft" } else { "" };
                let row = cx.row(ui, cx.session.host.drafts.title(board), kind, State::Enabled);
                cx.requests.extend(
                    row.on_hover_text(board.display().to_string())
                        .clicked()
                        .then(|| Request::Open(board.clone())),
                );
            }
        });
    });
    cx.requests.len() == asked
}

pub(crate) fn all(cx: &mut UiContext<'_>, typed: &mut String, chosen: &mut usize) -> bool {
    let asked = cx.requests.len();
    panel(cx.context, "commands", (Align2::CENTER_TOP, vec2(0.0, PAST_BAR)), 440.0, |ui| {
        if cx.field(ui, typed, "Type to find a command", f32::INFINITY).changed() {
            *chosen = 0;
        }
        let words: Vec<_> = typed.to_lowercase().split_whitespace().map(String::from).collect();
        let fits = |(_, info): &(_, CommandInfo)| {
            words.iter().all(|word| info.label.to_lowercase().contains(word) || info.name.contains(word))
        };
        let found: Vec<_> = CommandInfo::all().filter(fits).collect();
        let step = isize::from(cx.pressed(Key::ArrowDown)) - isize::from(cx.pressed(Key::ArrowUp));
        *chosen = chosen.saturating_add_signed(step).min(found.len().saturating_sub(1));
        if cx.pressed(Key::Enter) && cx.context.text_edit_focused() {
            cx.requests.extend(found.get(*chosen).map(|(_, info)| Request::Command(info.command)));
        }
        scrolling(ui, 2.0 * PAST_BAR + 60.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (number, &(group, info)) in found.iter().enumerate() {
                if number == 0 || found[number - 1].0 != group {
                    heading(ui, group);
                }
                let row = cx.command_row(ui, info, State::chosen_if(number == *chosen));
                if step != 0 && number == *chosen {
                    row.scroll_to_me(None);
                }
                row.on_hover_text(format!("\"{}\" in the settings", info.name));
            }
        });
    });
    cx.requests.len() == asked
}
