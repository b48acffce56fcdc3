//! The selection, the active tool and each window's viewport: plain events in, transactions out.
//! There is no window and no file here, so tests drive the real thing.

mod actions;
pub mod commands;
mod comments;
mod formula;
mod ground;
mod input;
mod layers;
mod overlay;
mod pointer;
mod preferences;
mod queue;
mod remote;
mod selection;
mod snapping;
mod styles;
#[cfg(test)]
mod tests;
mod text;
mod tool_settings;
mod tools;
mod viewport;

use std::sync::Arc;
use std::time::Instant;

use rustc_hash::FxHashSet;

pub(crate) use actions::Effect;
pub(crate) use commands::keys::Chord;
pub use commands::keys::Key;
pub use commands::{AppCommand, Command, CommandInfo, PageCommand, SelectionCommand};
pub use comments::CommentEdit;
pub use input::{Button, Input, Modifiers, Typed};
pub use layers::LayerCommand;
pub(crate) use overlay::{Viewer, cursor, hovered_link, overlay};
pub use preferences::{Preferences, PresenterChoice, SETTINGS_TEMPLATE, Wheel};
pub(crate) use queue::WorkResult;
pub use remote::Pointing;
pub use selection::Selection;
pub(crate) use selection::{CommentSubject, SelectionInfo};
pub use styles::StylesInUse;
pub(crate) use tool_settings::{StyleKind, ToolSettings, tool_unit};
pub(crate) use tools::LaserTrail;
pub(crate) use tools::{Cursor, ERASER_RADIUS};
pub use tools::{Ruler, Tool};
pub use viewport::Destination;
pub(crate) use viewport::{PRESENTER_PANEL, Viewport};

use crate::board::Board;
use crate::board::ops::Replacement;
use crate::document::{Item, ItemKey, Strokes, Target};
use crate::geometry::{Camera, WorldPoint};
use crate::render::DraggedItems;
use actions::Action;
use queue::Step;
use selection::DragPreview;

pub struct Editor {
    pub board: Board,
    pub tool_settings: ToolSettings,
    pub preferences: Arc<Preferences>,
    /// There is one for each window, by its number.
    pub viewports: Vec<Viewport>,
    /// Input goes to the window with this number.
    active: usize,
    tool: Tool,
    selection: Selection,
    /// It is there while a text is being typed.
    pub text: Option<text::TextEditor>,
    /// It is there while a formula is being typed.
    pub formula: Option<formula::FormulaEditor>,
    /// It goes up whenever the field of a comment or a formula should get the keyboard.
    pub field_requests: u32,
    /// The context menu has been asked for here, and is yet to be opened.
    pub menu_request: Option<crate::geometry::ScreenPoint>,
    /// The context menu was opened here, and there has been no press on the board and no key since.
    pub(crate) menu_place: Option<WorldPoint>,
    pointer: pointer::Pointer,
    queue: queue::Queue,
    laser: tools::LaserTrail,
    /// These items are left out of the tiles while a preview of them is dragged.
    hidden: FxHashSet<ItemKey>,
    /// What was dropped stays in view until the tiles have it.
    dropped: Option<DragPreview>,
    effects: Vec<Effect>,
    now: Instant,
}

impl Editor {
    pub fn new(board: Board, camera: Camera) -> Self {
        let (tool_settings, preferences, selection, pointer, queue, laser, hidden) = Default::default();
        let (viewports, active, tool, now) = (vec![Viewport::new(camera)], 0, Tool::Pen, Instant::now());
        let (text, dropped, effects) = (None, None, Vec::new());
        Self {
            board,
            tool_settings,
            preferences,
            viewports,
            active,
            tool,
            selection,
            text,
            formula: None,
            field_requests: 0,
            menu_request: None,
            menu_place: None,
            pointer,
            queue,
            laser,
            hidden,
            dropped,
            effects,
            now,
        }
    }

    pub fn active_window(&self) -> usize {
        self.active
    }

    /// Sends input to another window from now on.
    pub fn activate_window(&mut self, window: usize) {
        if window != self.active {
            self.end_gesture();
            (self.active, self.pointer.position, self.pointer.is_space_held) = (window, None, false);
        }
    }

    pub fn remove_window(&mut self, window: usize) {
        if window == self.active {
            self.activate_window(usize::from(window == 0));
        }
        self.viewports.remove(window);
        self.active -= usize::from(self.active > window);
    }

    pub fn viewport(&self) -> &Viewport {
        &self.viewports[self.active]
    }

    pub fn camera(&self) -> &Camera {
        &self.viewport().camera
    }

    pub fn camera_mut(&mut self) -> &mut Camera {
        &mut self.viewports[self.active].camera
    }

    /// Returns the page nearest to the centre of the active window, from 0.
    pub fn current_page(&self) -> Option<usize> {
        self.viewport().current_page(&self.board)
    }

    pub fn go_to(&mut self, destination: Destination) {
        self.viewports[self.active].go_to(&self.board, destination);
    }

    /// Follows a link or an outline's entry, of the PDF with this id.
    pub fn follow(&mut self, file: i64, target: &Target) {
        self.perform(Action::following(&self.board, file, target));
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Returns the tool that was chosen, which a held key or button may override.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    pub fn is_typing(&self) -> bool {
        self.text.is_some() || self.queue.is_opening_text()
    }

    pub fn has_something_to_cancel(&self) -> bool {
        self.is_in_gesture()
            || self.viewport().is_presenting()
            || self.is_typing()
            || self.formula.is_some()
            || self.selection.pdf_text.is_some()
            || !self.selection.is_empty()
    }

    /// Something new goes where the context menu was, or else under the pointer, or else in the middle of the view.
    pub fn insertion_point(&self) -> WorldPoint {
        let view = self.camera().view();
        let menu = self.menu_place.filter(|&at| view.area(0.0).contains(at));
        menu.or(self.pointer.position.map(|at| view.to_world(at))).unwrap_or(self.camera().centre())
    }

    /// Returns whether a letter would start the label of the selected shape.
    pub fn awaits_label(&self) -> bool {
        self.selection.awaits_label && !self.board.read_only && self.queue.is_empty() && !self.is_in_gesture()
    }

    pub(crate) fn select_frame(&mut self, id: crate::document::ItemId) {
        self.enqueue(Step::Perform(Action::SelectFrame(id)));
    }

    pub fn is_inking(&self) -> bool {
        self.is_in_gesture()
            && matches!(self.active_tool().info().style, StyleKind::Pen | StyleKind::Highlighter)
    }

    /// Returns the stroke being drawn, exactly as it would be stored now.
    pub fn wet_stroke(&self) -> Option<Strokes> {
        self.tool_state()?.wet_stroke()
    }

    pub fn hidden(&self) -> &FxHashSet<ItemKey> {
        &self.hidden
    }

    pub fn dragged_items(&self) -> Option<DraggedItems> {
        self.tool_state().and_then(|tool| tool.preview()).or_else(|| self.dropped.clone())?.items
    }

    /// Tells the editor that the tiles show all its edits.
    pub fn tiles_are_current(&mut self) {
        if !self.is_waiting() {
            self.dropped = None;
        }
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Shows the pages of an import ahead of time. The view goes to them, unless it `stays` or is in use.
    pub fn preview_import(&mut self, pages: Vec<Item>, stays: bool) {
        if !(stays || self.is_in_gesture() || self.is_typing()) {
            self.viewports[self.active].jump_to_items(&pages);
        }
        self.board.start_preview(pages);
    }

    /// Adds imported items as one undo step. Those that were placed in view are selected, and the view
    /// goes to any others. After a preview, or while a text is typed, nothing is disturbed.
    pub fn finish_import(&mut self, items: Vec<Item>, are_in_view: bool) {
        let was_previewed = self.board.previewed_pages() > 0;
        if was_previewed || (self.is_typing() && !items.is_empty()) {
            match self.board.commit_import(items) {
                Ok(keys) => {
                    self.enqueue(Step::AdoptNotes(keys));
                    self.effects
                        .extend((!was_previewed).then(|| Effect::Report("The import is done.".into())));
                }
                Err(cause) => self.refuse(cause),
            }
            if self.board.items(&self.selection.keys).count() < self.selection.keys.len() {
                self.perform(Action::Deselect);
            }
        } else if !items.is_empty() {
            self.end_gesture();
            if !are_in_view {
                self.viewports[self.active].jump_to_items(&items);
            }
            self.enqueue(Step::Import { items, selects: are_in_view });
        }
    }

    pub fn replace_pdf(&mut self, replacement: Replacement) {
        self.end_gesture();
        self.enqueue(Step::Perform(Action::Deselect));
        self.enqueue(Step::ReplacePdf(replacement));
    }

    /// Selects what a line of the list of notes stands for, as far as it is at hand.
    pub(crate) fn select_note(
        &mut self,
        source: crate::search::NoteSource,
        area: crate::geometry::WorldRect,
    ) {
        let (mut keys, mut annotations) = (Vec::new(), Vec::new());
        match source {
            crate::search::NoteSource::Item(id) => self.board.layer().query(area, |key, item| {
                keys.extend(item.object().filter(|object| object.z_key.id == id).map(|_| key))
            }),
            crate::search::NoteSource::Pdf(page, id) => annotations.extend(
                Some(crate::board::AnnotationRef { page, id })
                    .filter(|&it| self.board.annotation(it).is_some()),
            ),
        }
        // A waiting edit may be about to replace it.
        if self.queue.is_empty() && !self.is_waiting() {
            self.enqueue(Step::Perform(Action::SelectWith(keys, annotations, actions::Combine::Replace)));
        }
    }

    /// Tells the board who is watching, which decides the layers that show and that are drawn on.
    pub(crate) fn follow_presentation(&mut self) {
        self.board.hides_private = self.viewport().is_public();
        self.board.is_presented = self.viewport().is_presenting();
    }

    pub(crate) fn set_sidebar_width(&mut self, width: f64) {
        let viewport = &mut self.viewports[self.active];
        viewport.sidebar_width = width;
        viewport.clear_sidebar(&self.board);
    }

    pub(crate) fn end_typing(&mut self) {
        if self.is_typing() || self.formula.is_some() {
            self.enqueue(Step::Perform(Action::Deselect));
        }
    }

    /// Tells the time, before events and after them. Returns when it must be told again.
    pub fn tick(&mut self, now: Instant) -> Option<Instant> {
        self.now = now;
        self.laser.fade(now).into_iter().chain(self.tick_tool()).min()
    }

    pub fn handle(&mut self, input: Input) {
        let viewport = &mut self.viewports[self.active];
        match input {
            Input::Press { at, button, pressure } => {
                self.menu_place = None;
                self.press(at, button, pressure)
            }
            Input::Move { at, pressure } => self.move_to(at, pressure),
            Input::Release(button) => self.release(button),
            Input::Leave => self.pointer.position = None,
            Input::LostFocus => {
                (self.pointer.is_space_held, self.pointer.modifiers) = (false, Modifiers::default());
                self.end_gesture();
            }
            Input::Space(true) if viewport.is_presenting() => viewport.step_page(&self.board, 1),
            Input::Space(is_held) => self.pointer.is_space_held = is_held,
            Input::Modifiers(modifiers) => {
                self.pointer.modifiers = modifiers;
                self.repeat_move();
            }
            Input::Wheel(notches) => {
                let pointer::Pointer { modifiers, position, .. } = self.pointer;
                viewport.wheel(notches, modifiers, self.preferences.wheel, position);
                self.repeat_move();
            }
            Input::Pinch { factor, by, at } => {
                viewport.camera.pan(by);
                viewport.camera.zoom_by(factor, at.or(self.pointer.position));
            }
            Input::Type(typed) => self.enqueue(Step::Type(typed)),
            Input::LongPress(at) => self.enqueue(Step::OpenMenu(self.sample_at(at, None))),
            Input::StartLabel => self.enqueue(Step::StartLabel),
            Input::Layers(command) => self.enqueue(Step::Layers(command)),
            Input::Latex(latex) => self.enqueue(Step::Latex(latex)),
            Input::Comment(edit) => self.enqueue(Step::Comment(edit)),
            Input::Command(command) => self.run(command),
        }
    }

    fn run(&mut self, command: Command) {
        let is_in_gesture = self.is_in_gesture();
        let (viewport, board, settings) =
            (&mut self.viewports[self.active], &mut self.board, &mut self.tool_settings);
        match command {
            Command::Choose(tool) => self.choose(tool),
            Command::Preset(number) => {
                let tool = settings.use_preset(self.preferences.presets[number]);
                self.choose(tool);
            }
            Command::Restyle(restyle) => self.enqueue(Step::Restyle([restyle].into_iter().collect())),
            Command::Toggle(emphasis) => self.enqueue(Step::Toggle(emphasis)),
            Command::ToggleList => self.enqueue(Step::ToggleList),
            Command::CopyStyle => self.enqueue(Step::CopyStyle),
            Command::PasteStyle => self.enqueue(Step::PasteStyle),
            Command::ToggleShapeSnapping => settings.snaps_shapes ^= true,
            Command::Paper(ruling) => board.settings.paper = ruling,
            Command::ToggleConstraint => settings.constrains ^= true,
            Command::ToggleSnapping => {
                settings.snaps = !(settings.snaps && self.tool == Tool::Highlighter);
                self.choose(Tool::Highlighter);
            }
            Command::Cancel if is_in_gesture => self.cancel_gesture(),
            Command::Ruler => settings.ruler = settings.ruler.xor(Some(Ruler::default())),
            Command::Blackout => viewport.is_blacked_out ^= viewport.is_presenting() || viewport.has_audience,
            Command::RestartTimer => viewport.restart_timer(self.now),
            Command::Cancel if viewport.is_blacked_out => viewport.is_blacked_out = false,
            Command::Cancel if !viewport.is_presenting() || self.formula.is_some() => {
                self.enqueue(Step::Perform(Action::Deselect))
            }
            Command::Cancel | Command::Present => {
                self.end_gesture();
                let tool = self.viewports[self.active].toggle_presentation(&self.board, self.tool, self.now);
                self.follow_presentation();
                // What is selected may be private, or carry something that is.
                self.enqueue(Step::Perform(Action::Deselect));
                self.choose(tool);
            }
            Command::Undo | Command::Redo => {
                self.end_gesture();
                self.enqueue(Step::Undo { is_redo: command == Command::Redo });
            }
            Command::Zoom { notches, at_pointer: true } => {
                viewport.zoom(notches.into(), self.pointer.position)
            }
            Command::Zoom { notches, at_pointer: false } => viewport.zoom(notches.into(), None),
            Command::ActualSize => viewport.camera.look_at(viewport.camera.centre(), 1.0),
            Command::FitAll => viewport.fit_all(board),
            Command::FitSelection => {
                if let Some(area) = self.selection.bounds() {
                    viewport.go_to(board, Destination::Fit(area));
                }
            }
            Command::FindContent => viewport.find_content(board),
            Command::StepPage(step) => viewport.step_page(board, step),
            Command::StepNotes(step) => self.enqueue(Step::ToNotes(step)),
            Command::Back | Command::Forward => viewport.retrace(command == Command::Forward),
            Command::AddBookmark => {
                let bookmark = viewport.bookmark(board);
                board.settings.add_bookmark(bookmark);
            }
            Command::Selection(SelectionCommand::Nudge(x, y))
                if self.selection.is_empty() && self.queue.is_empty() =>
            {
                viewport.nudge(board, x, y)
            }
            Command::Page(command) => {
                self.end_gesture();
                self.enqueue(Step::Page(command));
            }
            Command::Selection(command) => {
                self.end_gesture();
                self.enqueue(Step::Selection(command));
            }
        }
    }

    fn choose(&mut self, tool: Tool) {
        self.end_gesture();
        (self.tool, self.selection.last_drawn, self.selection.awaits_label) = (tool, None, false);
        if !tool.keeps_selection() {
            self.enqueue(Step::Perform(Action::Deselect));
        }
        if tool.info().style.is_for_text() || tool == Tool::Frame {
            std::thread::spawn(crate::document::find_fonts);
        }
    }
}
