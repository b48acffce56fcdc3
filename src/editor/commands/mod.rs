//! Everything that a key or a control can do.

pub(super) mod keys;
pub(super) mod pages;
pub(super) mod selection;
mod table;

pub use table::*;

use super::Tool;
use crate::document::{Emphasis, Layout, Markup, PaperSize, Restyle, Ruling};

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
    Pages,
    Notes,
    Frames,
    Layers,
    MoreTools,
    ContextMenu,
    Library,
    Notebook,
    Print,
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
    Merge,
    Export,
    Versions,
    Share,
    Gather,
    Settings,
    SettingsFile,
    Log,
    Menu,
    FocusControls,
    Commands,
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    Choose(Tool),
    /// Presets count from 0.
    Preset(usize),
    /// It restyles the selection and the tool. Lengths are in the tools' units.
    Restyle(Restyle),
    Toggle(Emphasis),
    ToggleList,
    CopyStyle,
    PasteStyle,
    ToggleShapeSnapping,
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
    /// Goes to the nearest item.
    FindContent,
    StepPage(isize),
    /// Goes to the next or the previous page that has notes.
    StepNotes(isize),
    Back,
    Forward,
    AddBookmark,
    Present,
    /// Hides the slide from the audience, or shows it again.
    Blackout,
    RestartTimer,
    Ruler,
    Page(PageCommand),
    Selection(SelectionCommand),
}

/// These act on the page in view. Pages count from 0, across the board.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PageCommand {
    Notebook(PaperSize, Ruling),
    /// On a board without pages, it starts a notebook.
    Add {
        is_after: bool,
    },
    /// Moves it earlier or later in its document.
    Step(isize),
    Move {
        from: usize,
        to: usize,
    },
    Duplicate,
    Rotate,
    Delete,
    /// Lays out its document anew, with or without room for notes.
    Layout(Layout, bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SelectionCommand {
    All,
    /// Selects the next or the previous item in view.
    Next(isize),
    /// Selects the page at the centre of the view, with its ink.
    Page,
    /// Selects all the pages of that page's PDF.
    Document,
    Delete,
    Duplicate,
    ToFront,
    ToBack,
    Group,
    Ungroup,
    ToggleLock,
    /// Gives the selection to the page at the centre of the view, or to none.
    Attach,
    Detach,

    /// Aligns along x or y, to this share of the way across.
    Align {
        axis: usize,
        share: f64,
    },
    /// Makes the gaps along x or y equal.
    Distribute(usize),
    /// Adds a connected shape, or the next sticky note, in this direction.
    Connect(f64, f64),
    Crop,
    Uncrop,
    /// Takes a frame away, and leaves its contents.
    Unframe,
    /// Makes a frame an earlier or a later slide.
    MoveSlide(isize),
    /// Moves the selection by logical pixels, or else pans.
    Nudge(f64, f64),
    Stretch(f64, f64),
    /// Rotates clockwise by this many degrees.
    Rotate(f64),
    /// Edits or follows the selection, or else uses the tool at the centre of the view.
    Activate,
    /// This and the next act on the selected PDF text.
    Highlight(Markup),
    Excerpt,
    /// Comments on the selected text or object, or else at the pointer.
    Comment,
}

impl SelectionCommand {
    /// Returns whether a PDF's annotations must become items first.
    pub(super) fn changes_items(self) -> bool {
        use SelectionCommand::*;
        !matches!(
            self,
            All | Next(_) | Page | Document | Delete | Highlight(_) | Excerpt | Comment | Activate
        )
    }
}

/// Says how a command is offered to the user.
#[derive(Clone, Copy)]
pub struct CommandInfo {
    /// The settings file calls it this.
    pub name: &'static str,
    pub label: &'static str,
    /// The default keys have spaces between them.
    pub(super) keys: &'static str,
    /// The icon is SVG path data on a 24-unit grid. A command without a button has none.
    pub icon: &'static str,
    pub command: AppCommand,
}

impl CommandInfo {
    /// Returns each command with the heading that it is listed under.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let tools = Tool::ALL.iter().map(|tool| ("Tools", tool.command()));
        let rows = |&(heading, group): &(_, &'static [Self])| group.iter().map(move |&info| (heading, info));
        tools.chain(table::GROUPS.iter().flat_map(rows))
    }
}
