//! Everything that a key or a control can do.

pub(super) mod keys;
pub(super) mod selection;
mod table;

pub use table::*;

use super::Tool;
use crate::document::{Restyle, Ruling};

/// The window carries these out, and passes the first kind on to the editor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AppCommand {
    Editor(Command),
    Copy,
    Cut,
    Paste,
    GoToPage,
    Search,
    Places,
    Minimap,
    Theme,
    FullScreen,
    SecondWindow,
    AudienceWindow,
    Inspect,
    NewBoard,
    OpenBoard,
    NameBoard,
    Import,
    ImportPages,
    ReplacePdf,
    Export,
    Versions,
    Settings,
    Log,
    Menu,
    FocusControls,
    Commands,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Choose(Tool),
    /// From 0.
    Preset(usize),
    /// Of the selection, or else of the tool. Lengths are in logical pixels.
    Restyle(Restyle),
    Paper(Ruling),
    /// Stands in for a held Shift.
    ToggleConstraint,
    ToggleSnapping,
    /// Drops the gesture under way, or else the selection.
    Cancel,
    Undo,
    Redo,
    Zoom {
        notches: i32,
        at_pointer: bool,
    },
    ActualSize,
    FitAll,
    FitSelection,
    /// To the nearest item.
    FindContent,
    StepPage(isize),
    /// To the next or the previous page that has notes.
    StepNotes(isize),
    Back,
    Forward,
    AddBookmark,
    Present,
    Selection(SelectionCommand),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SelectionCommand {
    All,
    /// The next or the previous item in view.
    Next(isize),
    /// The page at the centre of the view, with its ink.
    Page,
    /// All the pages of its PDF.
    Document,
    Delete,
    Duplicate,
    ToFront,
    ToBack,
    Group,
    Ungroup,
    ToggleLock,
    /// Along x or y, to this share of the way across.
    Align {
        axis: usize,
        share: f64,
    },
    /// Moves the selection by logical pixels, or else pans.
    Nudge(f64, f64),
    Stretch(f64, f64),
    /// In degrees, clockwise.
    Rotate(f64),
    /// Edits or follows the selection, or else uses the tool at the centre of the view.
    Activate,
    /// Of the selected PDF text.
    Highlight,
    Excerpt,
}

/// Says how a command is offered to the user.
#[derive(Clone, Copy)]
pub struct CommandInfo {
    /// The settings file calls it this.
    pub name: &'static str,
    pub label: &'static str,
    /// The default keys have spaces between them.
    pub(super) keys: &'static str,
    /// SVG path data on a 24-unit grid. Commands that have no button have none.
    pub icon: &'static str,
    pub command: AppCommand,
}

impl CommandInfo {
    /// Returns each command with the heading that it is listed under.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let tools = Tool::ALL.iter().map(|tool| ("Tools", tool.command()));
        tools.chain(
            table::GROUPS.iter().flat_map(|&(heading, group)| group.iter().map(move |&info| (heading, info))),
        )
    }
}
