//! The panel that is open, with what has been chosen in it.

pub(super) mod commands;
pub(super) mod files;
pub(super) mod navigation;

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
    Places,
    GoToPage(String),
    Import(ImportChoice),
    Export(ExportChoice),
    Versions(Vec<Version>),
}

impl Panel {
    pub fn closes_on_board_press(&self) -> bool {
        !matches!(self, Self::Search(_) | Self::Places)
    }
}

#[derive(Default)]
pub(super) struct ImportChoice {
    pub pages: String,
    pub arrangement: Arrangement,
}
