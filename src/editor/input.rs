//! The plain events that drive the editor. Positions are in device pixels.

use super::{Command, Key};
use crate::geometry::{ScreenPoint, ScreenVector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    /// This is the left button, or the pen's tip.
    Primary,
    EraserEnd,
    /// This is the first or the second button on the pen's side.
    Barrel(usize),
    Middle,
    Secondary,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Modifiers {
    pub shift: bool,
    /// This is Ctrl, or Cmd on macOS.
    pub command: bool,
    pub alt: bool,
}

#[derive(Clone, Debug, PartialEq)]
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
    Modifiers(Modifiers),
    /// It counts notches, which are positive toward the top and the left. A touchpad gives fractions.
    Wheel(ScreenVector),
    /// Fingers moved `by` and spread by `factor`, around `at` or else the pointer.
    Pinch {
        factor: f64,
        by: ScreenVector,
        at: Option<ScreenPoint>,
    },
    Type(Typed),
    /// A finger has rested here.
    LongPress(ScreenPoint),
    /// Starts typing in the selected shape.
    StartLabel,
    Layers(super::LayerCommand),
    /// The formula that is being typed now has this source.
    Latex(String),
    Comment(super::CommentEdit),
    Command(Command),
}

impl Input {
    /// A wheel notch pans by this many logical pixels.
    pub const NOTCH_PIXELS: f64 = 100.0;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Typed {
    /// If no text is being typed, this becomes a new one.
    Text(String),
    /// It holds what an input method has so far, and its cursor there, in bytes.
    Composing(String, Option<(usize, usize)>),
    Key(Key, Modifiers),
}
