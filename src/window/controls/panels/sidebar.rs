//! The sidebar, with its tabs for pages, notes, the outline, frames and layers.

use egui::{Align2, vec2};

use super::{navigation, notes, pages};
use crate::editor::AppCommand;
use crate::window::controls::context::UiContext;
use crate::window::controls::icons;
use crate::window::controls::style::{INSET, PAST_BAR, State, panel};

pub(crate) const SIDE: (Align2, egui::Vec2) = (Align2::RIGHT_TOP, vec2(-INSET, PAST_BAR));
pub(crate) const SIDE_WIDTH: f32 = 330.0;
/// The window's bars and the tabs leave the rest of its height to a list.
pub(super) const AROUND_LIST: f32 = 2.0 * PAST_BAR + 66.0;

pub(crate) const TABS: [(AppCommand, &str); 5] = [
    (AppCommand::Pages, "Pages"),
    (AppCommand::Notes, "Notes"),
    (AppCommand::Places, "Outline"),
    (AppCommand::Frames, "Frames"),
    (AppCommand::Layers, "Layers"),
];

pub(crate) struct Sidebar {
    /// It is the command that opens the tab.
    pub tab: AppCommand,
    pub pages: pages::PagesTab,
    pub notes: notes::NotesTab,
}

impl Sidebar {
    pub fn new(tab: AppCommand) -> Self {
        Self { tab, pages: Default::default(), notes: Default::default() }
    }

    /// Returns whether it stays open.
    pub(in crate::window::controls) fn show(&mut self, cx: &mut UiContext<'_>) -> bool {
        panel(cx.context, "sidebar", SIDE, SIDE_WIDTH, |ui| {
            let tabs = ui.horizontal(|ui| {
                (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (1.0, 6.0);
                for (tab, name) in TABS {
                    ui.selectable_value(&mut self.tab, tab, name);
                }
                let close = |ui: &mut egui::Ui| {
                    cx.icons.button(ui, icons::CLOSE, "Close (Esc)", State::Enabled).clicked()
                };
                ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), close).inner
            });
            match self.tab {
                AppCommand::Pages => self.pages.show(cx, ui),
                AppCommand::Notes => self.notes.show(cx, ui),
                AppCommand::Frames => super::frames::show(cx, ui),
                AppCommand::Layers => super::layers::show(cx, ui),
                _ => navigation::places(cx, ui),
            }
            !tabs.inner
        })
    }
}
