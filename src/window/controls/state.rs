//! What the controls show of a session.

use crate::document::BoardSettings;
use crate::editor::{SelectionInfo, Tool, ToolSettings};
use crate::geometry::{PixelSize, View};
use crate::render::Sprite;
use crate::session::{Notice, Session};

/// All that the controls show. While it stays the same and they get no input, egui does not run.
#[derive(PartialEq)]
pub(super) struct UiState {
    pub is_dark: bool,
    size: PixelSize,
    pub tool: Tool,
    pub tool_settings: ToolSettings,
    pub styles: crate::editor::StylesInUse,
    pub is_cropping: bool,
    /// These are the chosen layer and the one that is drawn on.
    layers: (u64, Option<u64>),
    pub zoom: f64,
    /// These say whether undo, redo, back and forward are possible.
    pub can_step: [bool; 4],
    pub selection: SelectionInfo,
    pub has_pdf_text: bool,
    pub is_typing: bool,
    pub is_presenting: bool,
    pub is_read_only: bool,
    pub is_empty: bool,
    pub is_lost: bool,
    /// These are the current page, from 0, and the number of pages.
    pub page: Option<(usize, usize)>,
    pub page_label: Option<String>,
    /// These are the title and the pages of its document.
    pub document: Option<(String, std::ops::Range<usize>)>,
    pub subject: Option<crate::editor::CommentSubject>,
    /// These are the source of the formula that is being typed, and its mistake.
    pub formula: Option<(String, Option<crate::typeset::LatexError>)>,
    pub field_requests: u32,
    pub link: Option<(i64, crate::document::Target)>,
    pub presenting_since: Option<std::time::Instant>,
    pub next_slide: Option<crate::geometry::WorldRect>,
    pub has_audience: bool,
    pub is_blacked_out: bool,
    /// These change with the previews, the notes, the library and the printers.
    revisions: (u64, u64, u64, Option<usize>),
    settings: BoardSettings,
    /// These are the minimap's tiles, its view, and the window's view.
    pub minimap: Option<(Vec<Sprite>, View, View)>,
    pub notices: Vec<Notice>,
    pub unsaved: Option<String>,
    pub progress: Option<(String, f32)>,
    pub is_merging: bool,
    /// These say how sharing stands, and change with the people and the invitations.
    pub sharing: (Option<(String, bool)>, u64, usize),
    passwords: usize,
    search: (u64, usize, Option<usize>, bool),
    /// These are how far reading and downloading have come, and what went wrong.
    recognition: (Option<f32>, Option<f32>, Option<String>),
    outlines: usize,
    pub readout: Option<String>,
}

impl UiState {
    /// Returns whether something that scrolls is shown without a panel being open.
    pub fn has_card(&self) -> bool {
        self.formula.is_some()
            || self.subject.as_ref().is_some_and(|subject| subject.is_shown)
            || (self.is_presenting && self.has_audience)
    }

    pub fn of(session: &Session, window: usize, readout: Option<String>) -> Self {
        let (editor, board, viewport) =
            (&session.editor, &session.editor.board, &session.editor.viewports[window]);
        let ((back, forward), page, view) =
            (viewport.can_retrace(), viewport.current_page(board), viewport.camera.view());
        let is_in_use = editor.is_in_gesture() || editor.is_typing() || editor.formula.is_some();
        let (finder, is_active) = (board.layer().page_finder(), window == editor.active_window());
        Self {
            is_dark: session.is_dark,
            size: view.size,
            tool: editor.tool(),
            tool_settings: editor.tool_settings,
            styles: editor.styles_in_use(),
            is_cropping: editor.selection().is_cropping,
            layers: (board.chosen_layer, board.current_layer()),
            zoom: viewport.camera.zoom(),
            can_step: [board.history().depth() > 0, board.history().can_redo(), back, forward],
            selection: editor.selection().info,
            has_pdf_text: editor.selection().pdf_text.is_some() && !editor.is_in_gesture(),
            is_typing: editor.is_typing(),
            is_presenting: viewport.is_presenting(),
            is_read_only: board.read_only,
            is_empty: board.layer().item_count() == 0 && !is_in_use,
            is_lost: !is_in_use && viewport.is_lost(board),
            page: page.map(|current| (current, board.layer().page_count())),
            page_label: page.map(|current| session.outlines.name_of(board.layer(), current)),
            document: page.map(|current| {
                (finder.pages[current].document.title.clone(), finder.document_range(current))
            }),
            subject: editor.selection().subject.clone().filter(|_| is_active && !editor.is_in_gesture()),
            formula: editor
                .formula
                .as_ref()
                .filter(|_| is_active)
                .map(|formula| (formula.latex.clone(), formula.error.clone())),
            field_requests: editor.field_requests,
            link: crate::editor::hovered_link(editor)
                .filter(|_| is_active)
                .map(|(file, target)| (file, target.clone())),
            presenting_since: viewport.presenting_since(),
            next_slide: viewport.next_slide(board),
            has_audience: viewport.has_audience,
            is_blacked_out: viewport.is_blacked_out,
            revisions: (
                session.previews.revision,
                session.note_list.revision,
                session.library.revision,
                session.printers.as_ref().map(Vec::len),
            ),
            settings: board.settings.clone(),
            minimap: session.minimap(window).map(|(frame, own)| (frame.board, own, view)),
            notices: session.notices.shown.clone(),
            unsaved: session.unsaved().map(String::from),
            progress: session.jobs.progress.as_ref().and_then(|progress| progress.status()),
            is_merging: session.is_merging(),
            sharing: (
                super::panels::share::describe(session),
                session.shared.people.revision,
                session.shared.invitations.len(),
            ),
            passwords: session.passwords.len(),
            search: session.search.revision(),
            recognition: match &session.recognition {
                // It shows only beside the hits.
                _ if session.search.query.is_empty() => Default::default(),
                state => (state.share, state.download, state.trouble.clone()),
            },
            outlines: session.outlines.known_count(),
            readout,
        }
    }
}
