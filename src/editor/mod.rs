//! Tools as state machines: plain events in, edits out. No window and no files, so tests drive
//! the real thing.

mod actions;
mod inking;
mod input;
mod keys;
mod navigation;

use std::collections::VecDeque;

pub use actions::{Effect, LoadedChunk};
pub use input::{Button, Command, Input, Modifiers, Tool};
pub use keys::{Key, Shortcut, shortcut};

use crate::document::{DocumentLayer, History, Item, StrokeStyle, Strokes};
use crate::geometry::hit::Sweep;
use crate::geometry::{Camera, Color, ScreenPoint, WorldPoint};
use actions::{Action, Loading};
use inking::Inking;

/// In logical pixels.
pub const ERASER_RADIUS: f64 = 8.0;

enum Gesture {
    Drawing(Inking),
    Erasing { last: WorldPoint },
    Panning { last: ScreenPoint },
}

pub struct Editor {
    pub camera: Camera,
    /// The width is in logical pixels, so that one can write at any zoom.
    pub pen: StrokeStyle,
    /// Read-only boards can be looked at, and every tool pans.
    pub read_only: bool,
    layer: DocumentLayer,
    history: History,
    tool: Tool,
    /// With the button that holds it.
    gesture: Option<(Gesture, Button)>,
    pointer: Option<ScreenPoint>,
    space_held: bool,
    queue: VecDeque<Action>,
    loading: Loading,
    effects: Vec<Effect>,
}

impl Editor {
    pub fn new(layer: DocumentLayer, camera: Camera) -> Self {
        Self {
            camera,
            pen: StrokeStyle { width: 3.0, color: Color::INK },
            read_only: false,
            layer,
            history: History::default(),
            tool: Tool::Pen,
            gesture: None,
            pointer: None,
            space_held: false,
            queue: VecDeque::new(),
            loading: Loading::default(),
            effects: Vec::new(),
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

    /// The tool that was chosen.
    pub fn tool(&self) -> Tool {
        self.tool
    }

    /// What the pointer is doing, or would do if pressed.
    pub fn active_tool(&self) -> Tool {
        match self.gesture {
            Some((Gesture::Drawing(_), _)) => Tool::Pen,
            Some((Gesture::Erasing { .. }, _)) => Tool::Eraser,
            Some((Gesture::Panning { .. }, _)) => Tool::Hand,
            None => self.tool_for(Button::Primary),
        }
    }

    pub fn is_in_gesture(&self) -> bool {
        self.gesture.is_some()
    }

    /// The stroke being drawn, exactly as it would be stored now.
    pub fn wet_stroke(&self) -> Option<Strokes> {
        let Some((Gesture::Drawing(inking), _)) = &self.gesture else { return None };
        Some(inking.stroke())
    }

    /// Adds imported items as one undo step, and shows them.
    pub fn add(&mut self, items: Vec<Item>) {
        self.end_gesture();
        self.show(&items);
        self.enqueue(Action::Insert(items));
        self.enqueue(Action::EndStep);
    }

    /// Shows the first page among `items`, or else all of them.
    pub fn show(&mut self, items: &[Item]) {
        navigation::show(&mut self.camera, items.iter());
    }

    /// Shows the first page, or else all the ink.
    pub fn show_beginning(&mut self) {
        navigation::show(&mut self.camera, self.layer.items().map(|(_, item)| item));
    }

    pub fn handle(&mut self, input: Input) {
        match input {
            Input::Press { at, button, pressure } => self.press(at, button, pressure),
            Input::Move { at, pressure } => self.move_to(at, pressure),
            Input::Release(button) if self.gesture.as_ref().is_some_and(|held| held.1 == button) => {
                self.end_gesture()
            }
            Input::Release(_) => {}
            Input::Leave => self.pointer = None,
            Input::LostFocus => {
                self.space_held = false;
                self.end_gesture();
            }
            Input::Space(held) => self.space_held = held,
            Input::Wheel { notches, modifiers } => {
                navigation::wheel(&mut self.camera, notches, modifiers, self.pointer)
            }
            Input::Pinch { factor, by, at } => {
                self.camera.pan(by);
                self.camera.zoom_by(factor, at.or(self.pointer));
            }
            Input::Command(command) => self.command(command),
        }
    }

    fn command(&mut self, command: Command) {
        match command {
            Command::Choose(tool) => self.tool = tool,
            Command::Cancel => {
                self.gesture.take_if(|(gesture, _)| matches!(gesture, Gesture::Drawing(_)));
                self.end_gesture();
            }
            Command::Undo | Command::Redo => {
                self.end_gesture();
                self.enqueue(if command == Command::Undo { Action::Undo } else { Action::Redo });
            }
            Command::Zoom { notches, at_pointer } => {
                navigation::zoom(&mut self.camera, notches.into(), self.pointer.filter(|_| at_pointer))
            }
            Command::ActualSize => self.camera.look_at(self.camera.centre(), 1.0),
            Command::FitAll => navigation::fit(&mut self.camera, &self.layer),
            Command::StepPage(step) => navigation::step_page(&mut self.camera, &self.layer, step),
            Command::Nudge(x, y) => {
                navigation::wheel(&mut self.camera, (x.into(), y.into()).into(), Modifiers::default(), None)
            }
        }
    }

    fn tool_for(&self, button: Button) -> Tool {
        match button {
            _ if self.read_only || self.space_held => Tool::Hand,
            Button::Primary => self.tool,
            Button::EraserEnd => Tool::Eraser,
            Button::Middle | Button::Secondary => Tool::Hand,
        }
    }

    fn press(&mut self, at: ScreenPoint, button: Button, pressure: Option<f64>) {
        // A second press of the same button means that its release was lost.
        if self.gesture.as_ref().is_some_and(|held| held.1 != button) {
            return;
        }
        self.end_gesture();
        let view = self.camera.view();
        let gesture = match self.tool_for(button) {
            Tool::Hand => Gesture::Panning { last: at },
            Tool::Eraser => Gesture::Erasing { last: view.to_world(at) },
            Tool::Pen => {
                let style = StrokeStyle {
                    width: (f64::from(self.pen.width) / self.camera.zoom()) as f32,
                    ..self.pen
                };
                Gesture::Drawing(Inking::new(self.layer.stamper().stamp(), style, 1.0 / view.scale))
            }
        };
        self.gesture = Some((gesture, button));
        self.move_to(at, pressure);
    }

    fn move_to(&mut self, at: ScreenPoint, pressure: Option<f64>) {
        self.pointer = Some(at);
        let point = self.camera.view().to_world(at);
        let action = match &mut self.gesture {
            None => None,
            Some((Gesture::Panning { last }, _)) => return self.camera.pan(at - std::mem::replace(last, at)),
            Some((Gesture::Erasing { last }, _)) => Some(Action::Erase(Sweep {
                from: std::mem::replace(last, point),
                to: point,
                radius: ERASER_RADIUS / self.camera.zoom(),
            })),
            Some((Gesture::Drawing(inking), _)) => {
                inking.add(point, pressure);
                inking.is_full().then(|| Action::Draw(inking.continue_as(self.layer.stamper().stamp())))
            }
        };
        action.into_iter().for_each(|action| self.enqueue(action));
    }

    /// However a gesture ends, what it did is kept, as one undo step.
    fn end_gesture(&mut self) {
        let Some((gesture, _)) = self.gesture.take() else { return };
        if let Gesture::Drawing(inking) = gesture {
            self.enqueue(Action::Draw(inking.stroke()));
        }
        self.enqueue(Action::EndStep);
    }
}
