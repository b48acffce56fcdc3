//! The panel that is open, with what has been chosen in it.

pub(super) mod commands;
pub(super) mod export;
pub(super) mod files;
mod frames;
mod layers;
pub(super) mod library;
pub(super) mod menus;
pub(super) mod navigation;
mod notes;
mod pages;
mod recognition;
pub(super) mod settings;
pub(super) mod share;
pub(super) mod sidebar;

use std::path::PathBuf;

use super::request::ExportChoice;
use crate::formats::Arrangement;
use crate::store::Version;

pub(super) enum Panel {
    /// The menu lists these recent boards.
    Menu(Vec<PathBuf>),
    /// It holds what is typed, and the chosen line.
    Commands(String, usize),
    Search(String),
    Sidebar(sidebar::Sidebar),
    Library(crate::session::Question),
    Notebook(crate::document::PaperSize, crate::document::Ruling),
    /// It holds the number of the chosen printer.
    Print(ExportChoice, usize),
    GoToPage(String),
    Import(ImportChoice),
    Export(Box<export::ExportDialog>),
    /// It holds whether the dark theme is chosen.
    Settings(crate::window::desktop::CommonSettings, bool),
    MoreTools,
    Share(share::ShareDialog),
    Versions(Vec<Version>),
}

impl Panel {
    pub fn closes_on_board_press(&self) -> bool {
        !self.is_at_side() && !matches!(self, Self::Library(_))
    }

    pub fn is_at_side(&self) -> bool {
        matches!(self, Self::Search(_) | Self::Sidebar(_))
    }
}

#[derive(Default)]
pub(super) struct ImportChoice {
    pub pages: String,
    pub arrangement: Arrangement,
}
