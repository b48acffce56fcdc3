//! From a pen's samples, which are states, to presses, moves and releases.

use super::native::PenSample;
use crate::editor::{Button, Input, Tool};
use crate::geometry::ScreenPoint;

#[derive(Default)]
pub(super) struct Stylus {
    held: Option<Button>,
}

impl Stylus {
    pub fn is_pressed(&self) -> bool {
        self.held.is_some()
    }

    /// A barrel button pans even in the air. Its other tools wait for the tip.
    pub fn follow(
        &mut self,
        sample: PenSample,
        barrel_tools: [Tool; 2],
        display_scale: f64,
        emit: &mut impl FnMut(Input),
    ) {
        let at = ScreenPoint::from(sample.at) * if sample.is_logical { display_scale } else { 1.0 };
        let pressure = Some(sample.pressure);
        let is_engaged =
            |&number: &usize| sample.barrel[number] && (sample.is_down || barrel_tools[number] == Tool::Hand);
        let tip = if sample.is_eraser { Button::EraserEnd } else { Button::Primary };
        let wanted = match self.held {
            // A button that is brushed or let go in mid-stroke does not change the tool.
            Some(held) if sample.is_down => Some(held),
            _ => (0..2).find(is_engaged).map(Button::Barrel).or(sample.is_down.then_some(tip)),
        };
        if wanted != self.held {
            self.release(emit);
        }
        emit(match (wanted, self.held) {
            (Some(button), None) => Input::Press { at, button, pressure },
            _ => Input::Move { at, pressure },
        });
        self.held = wanted;
    }

    pub fn release(&mut self, emit: &mut impl FnMut(Input)) {
        if let Some(button) = self.held.take() {
            emit(Input::Release(button));
        }
    }
}
