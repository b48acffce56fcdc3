//! From presses, moves and releases to gestures.

use std::time::{Duration, Instant};

use super::actions::Step;
use super::dragging::Phase;
use super::inking::Inking;
use super::spot::{CLICK_SLACK, PointerSample};
use super::{Button, ERASER_RADIUS, Editor, Tool};
use crate::geometry::hit::Sweep;
use crate::geometry::{ScreenPoint, WorldPoint};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);

pub(super) enum Gesture {
    Drawing(Box<Inking>),
    Erasing {
        last: WorldPoint,
    },
    Panning {
        start: ScreenPoint,
        last: ScreenPoint,
    },
    Pointing,
    /// Its state is the queue's.
    Dragging {
        last: ScreenPoint,
    },
}

pub(super) struct Held {
    pub gesture: Gesture,
    pub tool: Tool,
    button: Button,
}

impl Editor {
    /// What the pointer is doing, or would do if pressed.
    pub fn active_tool(&self) -> Tool {
        self.gesture.as_ref().map_or(self.tool_for(Button::Primary), |held| held.tool)
    }

    fn tool_for(&self, button: Button) -> Tool {
        let tool = match button {
            _ if self.space_held => Tool::Hand,
            Button::Primary => self.tool,
            Button::EraserEnd if self.tool == Tool::PartEraser => Tool::PartEraser,
            Button::EraserEnd => Tool::Eraser,
            Button::Barrel(number) => self.preferences.barrel[number],
            Button::Middle | Button::Secondary => Tool::Hand,
        };
        if self.read_only && !tool.selects() && tool != Tool::Laser { Tool::Hand } else { tool }
    }

    pub(super) fn press(&mut self, at: ScreenPoint, button: Button, pressure: Option<f64>) {
        // A second press of the same button means that its release was lost.
        if self.gesture.as_ref().is_some_and(|held| held.button != button) {
            return;
        }
        self.end_gesture();
        let (view, mut tool) = (self.camera.view(), self.tool_for(button));
        let is_double = self
            .last_press
            .take()
            .is_some_and(|(when, there)| self.now < when + DOUBLE_CLICK && self.is_click(there, at));
        self.last_press = (!is_double).then_some((self.now, at));
        let point = view.to_world(at);
        // What a barrel button selected, or what was pasted, can be dragged without a change of tool.
        if button == Button::Primary
            && !tool.selects()
            && tool != Tool::Hand
            && self.selection.grip_at(point, self.pixel()).is_some()
        {
            tool = Tool::Select;
        }
        let snaps = tool == Tool::Highlighter && self.kit.snaps && self.letter_at(point, true).is_some();
        let gesture = match tool {
            Tool::Hand => Gesture::Panning { start: at, last: at },
            Tool::Laser => Gesture::Pointing,
            Tool::Eraser | Tool::PartEraser => Gesture::Erasing { last: point },
            Tool::Pen | Tool::Highlighter if !snaps => {
                let style = self.kit.style(tool, self.pixel());
                Gesture::Drawing(Inking::new(self.layer.ids().allocate(), style, 1.0 / view.scale).into())
            }
            _ => Gesture::Dragging { last: at },
        };
        match gesture {
            Gesture::Dragging { .. } => {
                self.enqueue(Step::Drag(Phase::Start { tool, is_double }, self.spot_at(at)))
            }
            Gesture::Drawing(_) | Gesture::Erasing { .. } => self.enqueue(Step::Deselect),
            Gesture::Pointing => self.laser.lift(),
            Gesture::Panning { .. } => {}
        }
        self.gesture = Some(Held { gesture, tool, button });
        self.move_to(at, pressure);
    }

    pub(super) fn move_to(&mut self, at: ScreenPoint, pressure: Option<f64>) {
        self.pointer = Some(at);
        let (spot, now) = (self.spot_at(at), self.now);
        let Some(Held { gesture, tool, .. }) = &mut self.gesture else { return };
        let step = match gesture {
            Gesture::Panning { last, .. } => return self.camera.pan(at - std::mem::replace(last, at)),
            Gesture::Pointing => return self.laser.add(spot.at, now),
            Gesture::Erasing { last } => Step::Erase {
                sweep: Sweep {
                    from: std::mem::replace(last, spot.at),
                    to: spot.at,
                    radius: ERASER_RADIUS * spot.pixel,
                },
                parts: *tool == Tool::PartEraser,
            },
            Gesture::Dragging { last } => {
                *last = at;
                Step::Drag(Phase::Move, spot)
            }
            Gesture::Drawing(inking) => {
                inking.add(spot.at, pressure, now);
                if !inking.is_full() {
                    return;
                }
                Step::Draw(inking.continue_as(self.layer.ids().allocate()))
            }
        };
        self.enqueue(step);
    }

    /// A drag follows the modifiers and the view, even if the pointer is still.
    pub(super) fn point_again(&mut self) {
        if let Some(Held { gesture: Gesture::Dragging { last }, .. }) = self.gesture {
            self.enqueue(Step::Drag(Phase::Move, self.spot_at(last)));
        }
    }

    pub(super) fn release(&mut self, button: Button) {
        match self.gesture {
            Some(Held { button: held, .. }) if held != button => return,
            Some(Held { gesture: Gesture::Panning { start, last }, button: Button::Primary, .. })
                if self.is_click(start, last) =>
            {
                self.follow_link_at(self.camera.view().to_world(last));
            }
            _ => {}
        }
        self.end_gesture();
    }

    /// However a gesture ends, what it did is kept, as one undo step.
    pub(super) fn end_gesture(&mut self) {
        match self.gesture.take().map(|held| held.gesture) {
            Some(Gesture::Drawing(inking)) => {
                self.enqueue(inking.shape().map_or_else(|| Step::Draw(inking.stroke()), Step::Place))
            }
            Some(Gesture::Dragging { last }) => {
                return self.enqueue(Step::Drag(Phase::End, self.spot_at(last)));
            }
            Some(Gesture::Erasing { .. }) => {}
            _ => return,
        }
        self.enqueue(Step::EndGesture);
    }

    pub(super) fn cancel_gesture(&mut self) {
        match self.gesture.take().map(|held| held.gesture) {
            Some(Gesture::Dragging { last }) => self.enqueue(Step::Drag(Phase::Cancel, self.spot_at(last))),
            _ => self.enqueue(Step::EndGesture),
        }
    }

    /// Returns when a pen that stays still will have been held long enough.
    pub(super) fn watch_for_hold(&mut self) -> Option<Instant> {
        let Some(Held { gesture: Gesture::Drawing(inking), .. }) = &mut self.gesture else { return None };
        inking.watch_for_hold(self.now, self.camera.display_scale())
    }

    fn is_click(&self, from: ScreenPoint, to: ScreenPoint) -> bool {
        from.distance_to(to) <= CLICK_SLACK * self.camera.display_scale()
    }

    fn spot_at(&self, at: ScreenPoint) -> PointerSample {
        let (pixel, shift) = (self.pixel(), self.modifiers.shift || self.kit.constrains);
        PointerSample { at: self.camera.view().to_world(at), pixel, shift, alt: self.modifiers.alt }
    }
}
