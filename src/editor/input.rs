//! The plain events that drive the editor. Positions are in device pixels.

use crate::geometry::{ScreenPoint, ScreenVector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Pen,
    Eraser,
    Hand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    /// The left button, or the pen's tip.
    Primary,
    EraserEnd,
    Middle,
    Secondary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Modifiers {
    pub shift: bool,
    /// Ctrl, or Cmd on macOS.
    pub command: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Input {
    /// A mouse has no pressure. A pen's is from 0 to 1.
    Press {
        at: ScreenPoint,
        button: Button,
        pressure: Option<f64>,
    },
    Move {
        at: ScreenPoint,
        pressure: Option<f64>,
    },
    Release(Button),
    /// The pointer is no longer over the board.
    Leave,
    LostFocus,
    Space(bool),
    /// Positive is toward the top and the left. A touchpad gives fractions.
    Wheel {
        notches: ScreenVector,
        modifiers: Modifiers,
    },
    /// Fingers that moved `by` and spread by `factor`, around `at` or else the pointer.
    Pinch {
        factor: f64,
        by: ScreenVector,
        at: Option<ScreenPoint>,
    },
    Command(Command),
}

impl Input {
    /// How far a wheel notch pans, in logical pixels.
    pub const NOTCH_PIXELS: f64 = 100.0;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Choose(Tool),
    /// Drops the stroke being drawn.
    Cancel,
    Undo,
    Redo,
    Zoom {
        notches: i32,
        at_pointer: bool,
    },
    ActualSize,
    FitAll,
    StepPage(isize),
    /// Pans by wheel notches.
    Nudge(i32, i32),
}
