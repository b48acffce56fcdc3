//! The tools. Each is a small state machine that turns pointer events into [`Action`]s. It sees only a
//! [`ToolContext`], so it cannot reach the rest of the editor.

mod drag;
mod eraser;
mod excerpt;
mod formula;
mod hand;
mod laser;
mod line;
mod pen;
mod ruler;
mod select;
mod shape;
mod smoothing;
mod space;
pub(super) mod text;

use std::time::Instant;

pub use eraser::ERASER_RADIUS;
pub(crate) use laser::LaserTrail;
pub use ruler::Ruler;

use super::actions::Action;
use super::selection::DragPreview;
use super::{AppCommand, Button, Command, CommandInfo, Selection, StyleKind, ToolSettings};
use crate::board::{BoardQuery, Missing};
use crate::document::Strokes;
use crate::geometry::{Camera, ScreenPoint, WorldPoint, WorldRect};
use crate::render::OverlayShape;

macro_rules! tools {
    ($($(#[$attribute:meta])* $tool:ident => $info:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum Tool { $($(#[$attribute])* $tool,)* }

        impl Tool {
            pub const ALL: &[Self] = &[$(Self::$tool,)*];

            pub(crate) fn info(self) -> ToolInfo {
                match self { $(Self::$tool => $info,)* }
            }
        }
    };
}

// They are in the order of the toolbar.
tools! {
    Select => select::SELECT,
    Lasso => select::LASSO,
    Hand => hand::HAND,
    Pen => pen::PEN,
    Highlighter => pen::HIGHLIGHTER,
    Eraser => eraser::ERASER,
    PartEraser => eraser::PART_ERASER,
    Line => line::LINE,
    Arrow => line::ARROW,
    Rectangle => shape::RECTANGLE,
    Ellipse => shape::ELLIPSE,
    Diamond => shape::DIAMOND,
    Triangle => shape::TRIANGLE,
    Cylinder => shape::CYLINDER,
    Text => text::TEXT,
    Note => text::NOTE,
    Frame => shape::FRAME,
    Formula => formula::FORMULA,
    Space => space::SPACE,
    #[serde(rename = "lift")]
    Excerpt => excerpt::EXCERPT,
    Laser => laser::LASER,
}

impl Tool {
    pub fn command(self) -> CommandInfo {
        let ToolInfo { name: (name, label, keys), icon, .. } = self.info();
        CommandInfo { name, label, keys, icon, command: AppCommand::Editor(Command::Choose(self)) }
    }

    pub fn selects(self) -> bool {
        matches!(self, Self::Select | Self::Lasso)
    }

    pub(super) fn keeps_selection(self) -> bool {
        self.info().group == ToolGroup::Pointer
    }

    pub(crate) fn works_read_only(self) -> bool {
        self.keeps_selection() || self == Self::Laser
    }
}

/// All that the toolbar, the command list, the settings and the editor know of a tool.
pub(crate) struct ToolInfo {
    /// These are its name in the settings, its label and its default keys.
    name: (&'static str, &'static str, &'static str),
    /// The icon is SVG path data on a 24-unit grid.
    icon: &'static str,
    pub group: ToolGroup,
    pub style: StyleKind,
    pub(super) cursor: Cursor,
    pub(super) timing: Timing,
    /// Makes the state for one gesture.
    pub(super) start: fn() -> Box<dyn ToolState>,
}

/// The toolbar has a divider between groups.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ToolGroup {
    Pointer,
    Ink,
    Shapes,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timing {
    /// It gets each event at once, and must never need a chunk to be loaded.
    Immediate,
    /// It only adds something new, so it need not wait for a large edit to finish.
    Independent,
    /// It depends on what is on the board, so its events wait for all earlier edits.
    InOrder,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cursor {
    Arrow,
    Crosshair,
    Pen,
    Eraser,
    Grab,
    Move,
    /// It points along a line at this many eighths of a turn from level, from 0 to 3.
    Resize(u8),
    Text,
    Link,
}

/// After `Missing`, the same event comes again once the chunks are loaded.
pub(super) type Outcome = Result<Vec<Action>, Missing>;

/// The state of one gesture, from its press to its release. A cancelled gesture is simply dropped.
pub(super) trait ToolState {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome;

    /// Returns when it must be told the time again.
    fn tick(&mut self, _now: Instant) -> Option<Instant> {
        None
    }

    fn wet_stroke(&self) -> Option<Strokes> {
        None
    }

    /// Returns what it would make or move if the gesture ended now.
    fn preview(&self) -> Option<DragPreview> {
        None
    }

    /// Returns helper lines, which an audience does not see.
    fn guides(&self) -> Vec<OverlayShape> {
        Vec::new()
    }

    fn cursor(&self) -> Option<Cursor> {
        None
    }
}

pub(super) struct ToolContext<'a> {
    pub board: BoardQuery<'a>,
    pub selection: &'a Selection,
    pub settings: &'a ToolSettings,
    pub camera: Camera,
    pub is_typing: bool,
}

/// A press is always followed by a move to the same place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Press,
    Move,
    Release,
}

#[derive(Clone, Copy)]
pub(super) struct PointerEvent {
    pub phase: Phase,
    pub button: Button,
    pub start: PointerSample,
    pub now: PointerSample,
    /// It is set once the pointer has gone further than a click does.
    pub has_moved: bool,
    pub is_double: bool,
}

impl PointerEvent {
    pub fn rect(&self) -> WorldRect {
        WorldRect::from_points([self.start.at, self.now.at])
    }
}

#[derive(Clone, Copy)]
pub(super) struct PointerSample {
    pub at: WorldPoint,
    pub on_screen: ScreenPoint,
    /// A logical pixel is this many units of the board.
    pub pixel: f64,
    pub pressure: Option<f64>,
    pub time: Instant,
    pub shift: bool,
    pub alt: bool,
    /// This is Ctrl, or Cmd on macOS.
    pub command: bool,
}

/// A press that moves less than this many logical pixels is a click.
pub(super) const CLICK_SLACK: f64 = 4.0;
/// Shift turns things in steps of this angle.
pub(super) const SNAP_ANGLE: f64 = std::f64::consts::PI / 12.0;
