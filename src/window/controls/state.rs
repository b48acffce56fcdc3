//! What the controls show of a session.

use crate::document::{BoardSettings, Restyle};
use crate::editor::{Contents, Tool, ToolSettings};
use crate::geometry::{PixelSize, View};
use crate::render::Sprite;
use crate::session::{Notice, Session};

/// All that the controls show. While it stays the same and they get no input, egui does not run.
#[derive(PartialEq)]
pub(super) struct UiState {
    pub is_dark: bool,
    size: PixelSize,
    pub tool: Tool,
    pub kit: ToolSettings,
    pub styles: Vec<Restyle>,
    pub zoom: f64,
    /// Undo, redo, back and forward.
    pub can_step: [bool; 4],
    pub selection: Contents,
    pub has_passage: bool,
    pub is_typing: bool,
    pub is_presenting: bool,
    pub is_read_only: bool,
    pub is_empty: bool,
    pub is_lost: bool,
    /// The current one, from 0, and how many there are.
    pub page: Option<(usize, usize)>,
    pub page_label: Option<String>,
    settings: BoardSettings,
    /// Its tiles, its view, and the window's view.
    pub minimap: Option<(Vec<Sprite>, View, View)>,
    pub notices: Vec<Notice>,
    pub unsaved: Option<String>,
    pub task: Option<(String, f32)>,
    passwords: usize,
    reading: (u64, usize, Option<usize>, bool, usize),
    pub readout: Option<String>,
}

impl UiState {
    pub fn of(session: &Session, readout: Option<String>) -> Self {
        let (editor, view) = (&session.editor, session.editor.camera.view());
        let ((back, forward), page) = (editor.can_retrace(), editor.current_page());
        Self {
            is_dark: session.is_dark,
            size: view.size,
            tool: editor.tool(),
            kit: editor.kit,
            styles: editor.styles_in_use(),
            zoom: editor.camera.zoom(),
            can_step: [editor.history().can_undo(), editor.history().can_redo(), back, forward],
            selection: editor.selection().contents,
            has_passage: editor.has_passage(),
            is_typing: editor.is_typing(),
            is_presenting: editor.is_presenting(),
            is_read_only: editor.read_only,
            is_empty: editor.layer().item_count() == 0 && !editor.is_in_gesture() && !editor.is_typing(),
            is_lost: !editor.is_in_gesture() && !editor.is_typing() && editor.is_lost(),
            page: page.map(|current| (current, editor.layer().page_count())),
            page_label: page.and_then(|current| session.label_of(current)),
            settings: editor.settings.clone(),
            minimap: session.minimap().map(|(frame, own)| (frame.board, own, view)),
            notices: session.notices.clone(),
            unsaved: session.unsaved().map(String::from),
            task: session.task.as_ref().and_then(|task| task.status()),
            passwords: session.passwords.len(),
            reading: session.reading_state(),
            readout,
        }
    }
}
