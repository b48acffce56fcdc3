//! What the controls ask of the window.

use std::path::PathBuf;

use crate::editor::{AppCommand, Editor};
use crate::formats::Arrangement;
use crate::store::Version;

/// What only the window can do.
pub enum Request {
    Command(AppCommand),
    Open(PathBuf),
    Merge(PathBuf),
    /// Opens a PDF on a new board, whatever notes it has elsewhere.
    OpenAfresh(PathBuf),
    Restore(Version),
    Import(Arrangement),
    Export(ExportChoice),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Board,
    Page,
    View,
    Selection,
}

#[derive(Clone, Copy)]
pub struct ExportChoice {
    pub extent: Extent,
    pub extension: &'static str,
    pub on_a4: bool,
    pub(super) dpi: u32,
}

impl ExportChoice {
    pub(super) fn suited_to(editor: &Editor) -> Self {
        let (extent, extension) =
            if editor.selection().is_empty() { (Extent::Board, "pdf") } else { (Extent::Selection, "png") };
        Self { extent, extension, on_a4: false, dpi: 192 }
    }

    pub fn scale(&self) -> f64 {
        if self.extension == "png" { f64::from(self.dpi) / 96.0 } else { 1.0 }
    }
}
