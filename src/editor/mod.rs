//! Tools as state machines: plain events in, edits out. No window and no files, so tests drive
//! the real thing.
//!
//! Panning, inking and the laser answer at once. Every other gesture depends on what is on the
//! board, and so runs in the queue of `actions`, in board coordinates.

mod actions;
mod arranging;
mod carrying;
mod catalogue;
mod dragging;
mod effects;
mod erasing;
mod finding;
mod gestures;
mod inking;
mod input;
mod keys;
mod kit;
mod laser;
mod navigation;
mod overtaking;
mod preferences;
mod presenting;
mod previewing;
mod reading;
mod replacing;
mod reseating;
mod scene;
mod selection;
mod shaping;
mod smoothing;
mod spot;
mod styling;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub(crate) use catalogue::CATALOGUE;
pub use catalogue::{Action, AppCommand};
pub(crate) use effects::{Done, Effect};
pub use input::{Button, Command, Input, Modifiers, SelectionCommand, Tool, Typed};
pub(crate) use keys::Chord;
pub use keys::Key;
pub(crate) use kit::ToolSettings;
pub(crate) use navigation::Viewpoint;
pub use preferences::{Preferences, PresenterChoice, SETTINGS_TEMPLATE, Wheel};
pub use scene::Cursor;
pub(crate) use scene::Viewer;
pub(crate) use selection::Contents;
pub use selection::Selection;

use crate::document::{BoardSettings, DocumentLayer, History, Item, ItemKey, Page};
use crate::geometry::{Camera, ScreenPoint, WorldPoint};
use actions::{Step, Waiting};
use reseating::Replacement;

/// In logical pixels.
pub const ERASER_RADIUS: f64 = 8.0;

pub struct Editor {
    pub camera: Camera,
    pub kit: ToolSettings,
    pub settings: BoardSettings,
    pub preferences: Arc<Preferences>,
    /// A read-only board can be looked at and copied from, and the tools that draw pan instead.
    pub read_only: bool,
    layer: DocumentLayer,
    history: History,
    tool: Tool,
    gesture: Option<gestures::Held>,
    pointer: Option<ScreenPoint>,
    modifiers: Modifiers,
    space_held: bool,
    now: Instant,
    last_press: Option<(Instant, ScreenPoint)>,
    laser: laser::Laser,
    trail: navigation::Trail,
    presentation: Option<presenting::Presentation>,

    queue: VecDeque<Step>,
    waiting: Waiting,
    effects: Vec<Effect>,
    drag: Option<dragging::Drag>,
    selection: Selection,
    /// What was dropped, shown until the tiles have it.
    landing: Option<carrying::Carried>,
    /// The shape that was drawn last, for Enter to label.
    just_placed: Option<ItemKey>,
    previewed: previewing::Previewed,
    typing: Option<typing::Typing>,
    passage: Option<reading::Passage>,
}

impl Editor {
    pub fn new(layer: DocumentLayer, camera: Camera) -> Self {
        Self {
            camera,
            kit: ToolSettings::default(),
            settings: BoardSettings::default(),
            preferences: Arc::default(),
            read_only: false,
            layer,
            history: History::default(),
            tool: Tool::Pen,
            gesture: None,
            pointer: None,
            modifiers: Modifiers::default(),
            space_held: false,
            now: Instant::now(),
            last_press: None,
            laser: Default::default(),
            trail: Default::default(),
            presentation: None,
            queue: VecDeque::new(),
            waiting: Waiting::default(),
            effects: Vec::new(),
            drag: None,
            selection: Selection::default(),
            landing: None,
            just_placed: None,
            previewed: Default::default(),
            typing: None,
            passage: None,
        }
    }

    pub fn layer(&self) -> &DocumentLayer {
        &self.layer
    }

    /// For what is derived from the board. Edits go through [`Self::handle`] and [`Self::add`].
    pub fn layer_mut(&mut self) -> &mut DocumentLayer {
        &mut self.layer
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The tool that was chosen.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    pub fn is_in_gesture(&self) -> bool {
        self.gesture.is_some()
    }

    pub fn has_something_to_cancel(&self) -> bool {
        self.gesture.is_some()
            || self.presentation.is_some()
            || self.typing.is_some()
            || self.passage.is_some()
            || !self.selection.is_empty()
    }

    /// Where something new should go: under the pointer, or else in the middle of the view.
    pub fn spot(&self) -> WorldPoint {
        self.pointer.map_or(self.camera.centre(), |at| self.camera.view().to_world(at))
    }

    /// Adds imported items as one undo step. Those that were placed in view are selected, and the
    /// view goes to any others, unless their preview has been shown or a text is being typed.
    pub fn add(&mut self, items: Vec<Item>, are_in_view: bool) {
        if self.previewed_pages() > 0 {
            return self.end_preview(items);
        }
        if self.is_typing() {
            self.effects.push(Effect::Report("The import is done.".into()));
            return self.insert_beneath(self.history.depth(), items);
        }
        self.end_gesture();
        if !are_in_view {
            self.trail.leave(&self.camera);
            self.show(&items);
        }
        self.enqueue(Step::Insert { items, selects: are_in_view });
    }

    /// One undo step. The `new` pages take the places of the `old` in turn, and `matches` says where
    /// among them each old page has gone.
    pub fn replace_pdf(&mut self, old: Vec<Arc<Page>>, new: Vec<Arc<Page>>, matches: Vec<Option<usize>>) {
        self.end_gesture();
        self.enqueue(Step::Deselect);
        self.enqueue(Step::Replace(Replacement { old, new, matches }));
    }

    pub(crate) fn end_typing(&mut self) {
        if self.is_typing() {
            self.enqueue(Step::Deselect);
        }
    }

    /// Tells the time, before events and after them. Returns when it must be told again.
    pub fn tick(&mut self, now: Instant) -> Option<Instant> {
        self.now = now;
        self.laser.fade(now).into_iter().chain(self.watch_for_hold()).min()
    }

    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Press { at, button, pressure } => self.press(at, button, pressure),
            Input::Move { at, pressure } => self.move_to(at, pressure),
            Input::Release(button) => self.release(button),
            Input::Leave => self.pointer = None,
            Input::LostFocus => {
                (self.space_held, self.modifiers) = (false, Modifiers::default());
                self.end_gesture();
            }
            Input::Space(true) if self.presentation.is_some() => self.step_page(1),
            Input::Space(held) => self.space_held = held,
            Input::Modifiers(modifiers) => {
                self.modifiers = modifiers;
                self.point_again();
            }
            Input::Wheel(notches) => {
                self.wheel(notches);
                self.point_again();
            }
            Input::Pinch { factor, by, at } => {
                self.camera.pan(by);
                self.camera.zoom_by(factor, at.or(self.pointer));
            }
            Input::Type(typed) => self.enqueue(Step::Type(typed)),
            Input::Command(command) => self.command(command),
        }
    }

    fn command(&mut self, command: Command) {
        match command {
            Command::Choose(tool) => self.choose(tool),
            Command::Preset(number) => {
                let style = self.preferences.presets[number];
                *(if style.highlights { &mut self.kit.highlighter } else { &mut self.kit.pen }) = style;
                self.choose(if style.highlights { Tool::Highlighter } else { Tool::Pen });
            }
            Command::Restyle(restyle) => self.enqueue(Step::Restyle(restyle)),
            Command::Paper(ruling) => self.settings.paper = ruling,
            Command::ToggleConstraint => self.kit.constrains ^= true,
            Command::ToggleSnapping => self.kit.snaps ^= true,
            Command::Cancel if self.gesture.is_some() => self.cancel_gesture(),
            Command::Cancel if self.presentation.is_some() => self.toggle_presenting(),
            Command::Cancel => self.enqueue(Step::Deselect),
            Command::Undo | Command::Redo => {
                self.end_gesture();
                self.enqueue(if command == Command::Undo { Step::Undo } else { Step::Redo });
            }
            Command::Zoom { notches, at_pointer } => self.zoom(notches.into(), at_pointer),
            Command::ActualSize => self.camera.look_at(self.camera.centre(), 1.0),
            Command::FitAll => self.fit_all(),
            Command::FitSelection => self.selection.bounds().into_iter().for_each(|area| self.fit(area)),
            Command::FindContent => self.find_content(),
            Command::StepPage(step) => self.step_page(step),
            Command::StepNotes(step) => self.enqueue(Step::ToNotes(step)),
            Command::Back => self.trail.step(&mut self.camera, false),
            Command::Forward => self.trail.step(&mut self.camera, true),
            Command::AddBookmark => self.add_bookmark(),
            Command::Present => self.toggle_presenting(),
            Command::Selection(SelectionCommand::Nudge(x, y)) if self.selection.is_empty() => {
                self.nudge_view(x, y)
            }
            Command::Selection(command) => {
                self.end_gesture();
                self.enqueue(Step::Selection(command));
            }
        }
    }

    fn choose(&mut self, tool: Tool) {
        self.end_gesture();
        (self.tool, self.just_placed) = (tool, None);
        if !tool.selects() && tool != Tool::Hand {
            self.enqueue(Step::Deselect);
        }
        if matches!(tool, Tool::Text | Tool::Note) {
            std::thread::spawn(crate::document::find_fonts);
        }
    }

    /// Units to a logical pixel.
    fn pixel(&self) -> f64 {
        1.0 / self.camera.zoom()
    }
}
