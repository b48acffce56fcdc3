//! The panel that is open, with what has been chosen in it.

pub(super) mod commands;
pub(super) mod files;
pub(super) mod navigation;

use std::path::PathBuf;

use super::request::ExportChoice;
use crate::formats::Arrangement;
use crate::store::Version;

pub(super) enum Panel {
    /// With the recent boards.
    Menu(Vec<PathBuf>),
    /// With what is typed, and the chosen line.
    Commands(String, usize),
    Search(String),
    Places,
    GoToPage(String),
    Import(ImportChoice),
    Export(ExportChoice),
    Versions(Vec<Version>),
}

impl Panel {
    /// Whether a press on the board puts it away.
    pub fn closes_on_board_press(&self) -> bool {
        !matches!(self, Self::Search(_) | Self::Places)
    }
}

#[derive(Default)]
pub(super) struct ImportChoice {
    pub pages: String,
    pub arrangement: Arrangement,
}
