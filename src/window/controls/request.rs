//! What the controls ask of the window.

use std::path::PathBuf;

use crate::document::PaperSize;
use crate::editor::{AppCommand, Editor, Input};
use crate::formats::{Arrangement, Export, Scope};
use crate::store::Version;

/// What only the window can do.
pub enum Request {
    Command(AppCommand),
    Input(Input),
    Open(PathBuf),
    /// Opens a board, and shows what was found in it.
    OpenAt(PathBuf, crate::search::Hit),
    Merge(PathBuf),
    /// Asks for the folder that has the models for recognition.
    ChooseModels,
    Join(Box<crate::share::Invitation>),
    /// Opens a PDF on a new board, whatever notes it has elsewhere.
    OpenAfresh(PathBuf),
    Restore(Version),
    Import(Arrangement),
    SaveSettings(crate::window::desktop::CommonSettings),
    Export(ExportChoice),
    /// Without a printer, it goes to the PDF viewer.
    Print(ExportChoice, Option<String>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Board,
    Document,
    Page,
    View,
    Selection,
    Frame,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ExportChoice {
    pub is_transparent: bool,
    pub extent: Extent,
    pub extension: &'static str,
    pub paper: Option<PaperSize>,
    pub flattens: bool,
    pub fits_paper: bool,
    pub only_pages: bool,
    pub(super) dpi: u32,
}

impl ExportChoice {
    pub(super) fn suited_to(editor: &Editor) -> Self {
        let (extent, extension) = match editor.selection() {
            selection if selection.is_empty() => (Extent::Document, "pdf"),
            selection if selection.info.is_frame => (Extent::Frame, "png"),
            _ => (Extent::Selection, "png"),
        };
        Self {
            is_transparent: false,
            extent,
            extension,
            paper: None,
            flattens: false,
            fits_paper: false,
            only_pages: false,
            dpi: 192,
        }
    }

    pub(super) fn for_printing(editor: &Editor) -> Self {
        Self { extension: "pdf", paper: Some(local_paper()), fits_paper: true, ..Self::suited_to(editor) }
    }

    pub fn is_picture(&self) -> bool {
        matches!(self.extension, "png" | "svg")
    }

    pub fn export(&self, editor: &Editor) -> Export {
        let (board, selection) = (&editor.board, editor.selection());
        let items = if self.extent == Extent::Selection {
            selection.copies(board, false)
        } else {
            board.layer().snapshot()
        };
        let page = editor.current_page().and_then(|number| board.layer().page(number));
        let mut export = Export {
            scale: self.scale(),
            is_transparent: self.is_transparent && self.is_picture(),
            paper: self.paper,
            flattens: self.flattens,
            fits_paper: self.fits_paper,
            only_pages: self.only_pages && !matches!(self.extent, Extent::View | Extent::Frame),
            author: editor.preferences.author.clone(),
            ..Export::of(items, board.settings.clone())
        };
        match (self.extent, page, selection.single_object()) {
            (Extent::View, ..) => export.scope = Scope::View(editor.camera().view()),
            (Extent::Page, Some(page), _) => export.scope = Scope::Page(page.clone()),
            (Extent::Document, Some(own), _) => export.keep_pages(|page| page.document.id == own.document.id),
            (Extent::Frame, _, Some(frame)) => export.keep_frame(frame),
            _ => {}
        }
        export
    }

    pub fn scale(&self) -> f64 {
        if self.is_picture() { f64::from(self.dpi) / 96.0 } else { 1.0 }
    }
}

/// Returns the paper that is usual in the user's country.
pub(super) fn local_paper() -> PaperSize {
    let locale = ["LC_ALL", "LC_PAPER", "LANG"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    let uses_letter = ["_US", "_CA", "_MX", "_PH", "_CL", "_CO"]
        .iter()
        .any(|country| locale.as_ref().is_some_and(|it| it.contains(country)));
    if uses_letter { PaperSize::Letter } else { PaperSize::A4 }
}
