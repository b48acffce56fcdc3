//! Everything that a key or a control can do: its name in the settings, its label and its keys.

use AppCommand::*;

use super::{Command, SelectionCommand as Of, Tool};
use crate::document::Ruling;

/// All but the first are the window's to carry out.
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

pub struct Action {
    pub name: &'static str,
    pub label: &'static str,
    /// The default keys, with spaces between them.
    pub(super) keys: &'static str,
    pub shortcut: AppCommand,
}

impl Action {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        CATALOGUE.iter().flat_map(|(_, actions)| *actions)
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|action| action.name == name)
    }
}

const fn action(name: &'static str, label: &'static str, keys: &'static str, shortcut: AppCommand) -> Action {
    Action { name, label, keys, shortcut }
}

const fn tool(tool: Tool) -> AppCommand {
    Editor(Command::Choose(tool))
}

const fn selection(command: Of) -> AppCommand {
    Editor(Command::Selection(command))
}

/// Under their headings.
#[rustfmt::skip]
pub const CATALOGUE: [(&str, &[Action]); 5] = [
    ("Tools", &[
        action("pen", "Pen", "P B", tool(Tool::Pen)),
        action("highlighter", "Highlighter", "M", tool(Tool::Highlighter)),
        action("eraser", "Erase whole strokes", "E", tool(Tool::Eraser)),
        action("part-eraser", "Erase parts of strokes", "Shift+E", tool(Tool::PartEraser)),
        action("select", "Select", "V", tool(Tool::Select)),
        action("lasso", "Lasso", "Q", tool(Tool::Lasso)),
        action("hand", "Hand", "H", tool(Tool::Hand)),
        action("text", "Text", "T", tool(Tool::Text)),
        action("note", "Sticky note", "N", tool(Tool::Note)),
        action("line", "Line", "L", tool(Tool::Line)),
        action("arrow", "Arrow", "A", tool(Tool::Arrow)),
        action("rectangle", "Rectangle", "R", tool(Tool::Rectangle)),
        action("ellipse", "Ellipse", "O", tool(Tool::Ellipse)),
        action("laser", "Laser", "K", tool(Tool::Laser)),
        action("lift", "Lift a figure from a PDF", "F", tool(Tool::Lift)),
        action("constrain", "Keep shapes square and angles even", "", Editor(Command::ToggleConstraint)),
        action("snap", "Snap the highlighter to text", "Shift+M", Editor(Command::ToggleSnapping)),
        action("preset-1", "Pen preset 1", "1", Editor(Command::Preset(0))),
        action("preset-2", "Pen preset 2", "2", Editor(Command::Preset(1))),
        action("preset-3", "Pen preset 3", "3", Editor(Command::Preset(2))),
        action("preset-4", "Pen preset 4", "4", Editor(Command::Preset(3))),
        action("preset-5", "Pen preset 5", "5", Editor(Command::Preset(4))),
        action("preset-6", "Pen preset 6", "6", Editor(Command::Preset(5))),
        action("preset-7", "Pen preset 7", "7", Editor(Command::Preset(6))),
        action("preset-8", "Pen preset 8", "8", Editor(Command::Preset(7))),
        action("preset-9", "Pen preset 9", "9", Editor(Command::Preset(8))),
    ]),
    ("Edit", &[
        action("undo", "Undo", "Ctrl+Z", Editor(Command::Undo)),
        action("redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", Editor(Command::Redo)),
        action("copy", "Copy", "Ctrl+C", Copy),
        action("cut", "Cut", "Ctrl+X", Cut),
        action("paste", "Paste", "Ctrl+V", Paste),
        action("cancel", "Cancel or deselect", "Esc", Editor(Command::Cancel)),
        action("activate", "Edit the selection, or use the tool here", "Enter", selection(Of::Activate)),
    ]),
    ("Selection", &[
        action("select-all", "Select all", "Ctrl+A", selection(Of::All)),
        action("select-next", "Select the next item in view", "Tab", selection(Of::Next(1))),
        action("select-previous", "Select the previous item in view", "Shift+Tab", selection(Of::Next(-1))),
        action("select-page", "Select this page with its ink", "Shift+P", selection(Of::Page)),
        action("select-document", "Select all pages of this PDF", "Shift+D", selection(Of::Document)),
        action("delete", "Delete", "Delete Backspace", selection(Of::Delete)),
        action("duplicate", "Duplicate", "Ctrl+D", selection(Of::Duplicate)),
        action("to-front", "Bring to front", "]", selection(Of::ToFront)),
        action("to-back", "Send to back", "[", selection(Of::ToBack)),
        action("group", "Group", "G", selection(Of::Group)),
        action("ungroup", "Ungroup", "Shift+G", selection(Of::Ungroup)),
        action("lock", "Lock or unlock", "Ctrl+L", selection(Of::ToggleLock)),
        action("align-left", "Align left", "", selection(Of::Align { axis: 0, share: 0.0 })),
        action("align-centre", "Align centres", "", selection(Of::Align { axis: 0, share: 0.5 })),
        action("align-right", "Align right", "", selection(Of::Align { axis: 0, share: 1.0 })),
        action("align-top", "Align tops", "", selection(Of::Align { axis: 1, share: 0.0 })),
        action("align-middle", "Align middles", "", selection(Of::Align { axis: 1, share: 0.5 })),
        action("align-bottom", "Align bottoms", "", selection(Of::Align { axis: 1, share: 1.0 })),
        action("left", "Move or pan left", "Left", selection(Of::Nudge(-1.0, 0.0))),
        action("right", "Move or pan right", "Right", selection(Of::Nudge(1.0, 0.0))),
        action("up", "Move or pan up", "Up", selection(Of::Nudge(0.0, -1.0))),
        action("down", "Move or pan down", "Down", selection(Of::Nudge(0.0, 1.0))),
        action("far-left", "Move far left", "Shift+Left", selection(Of::Nudge(-20.0, 0.0))),
        action("far-right", "Move far right", "Shift+Right", selection(Of::Nudge(20.0, 0.0))),
        action("far-up", "Move far up", "Shift+Up", selection(Of::Nudge(0.0, -20.0))),
        action("far-down", "Move far down", "Shift+Down", selection(Of::Nudge(0.0, 20.0))),
        action("narrower", "Make narrower", "Ctrl+Left", selection(Of::Stretch(0.8, 1.0))),
        action("wider", "Make wider", "Ctrl+Right", selection(Of::Stretch(1.25, 1.0))),
        action("shorter", "Make shorter", "Ctrl+Up", selection(Of::Stretch(1.0, 0.8))),
        action("taller", "Make taller", "Ctrl+Down", selection(Of::Stretch(1.0, 1.25))),
        action("smaller", "Make smaller", "<", selection(Of::Stretch(0.8, 0.8))),
        action("larger", "Make larger", ">", selection(Of::Stretch(1.25, 1.25))),
        action("rotate-left", "Rotate left", "Ctrl+[", selection(Of::Rotate(-15.0))),
        action("rotate-right", "Rotate right", "Ctrl+]", selection(Of::Rotate(15.0))),
        action("highlight-text", "Highlight the selected PDF text", "Ctrl+M", selection(Of::Highlight)),
        action("lift-text", "Lift the selected PDF text", "Shift+F", selection(Of::Lift)),
    ]),
    ("View", &[
        action("zoom-in", "Zoom in", "Ctrl+plus Ctrl+=", Editor(Command::Zoom { notches: 2, at_pointer: true })),
        action("zoom-out", "Zoom out", "Ctrl+minus Ctrl+_", Editor(Command::Zoom { notches: -2, at_pointer: true })),
        action("actual-size", "Zoom to 100%", "Ctrl+0", Editor(Command::ActualSize)),
        action("fit-all", "Fit all", "Shift+1", Editor(Command::FitAll)),
        action("fit-selection", "Fit the selection", "Shift+2", Editor(Command::FitSelection)),
        action("find-content", "Back to the content", "Home", Editor(Command::FindContent)),
        action("previous-page", "Previous page", "PageUp", Editor(Command::StepPage(-1))),
        action("next-page", "Next page", "PageDown", Editor(Command::StepPage(1))),
        action("previous-notes", "Previous page with notes", "Shift+PageUp", Editor(Command::StepNotes(-1))),
        action("next-notes", "Next page with notes", "Shift+PageDown", Editor(Command::StepNotes(1))),
        action("go-to-page", "Go to a page", "Ctrl+G", GoToPage),
        action("search", "Search", "Ctrl+F", Search),
        action("back", "Back", "Alt+Left", Editor(Command::Back)),
        action("forward", "Forward", "Alt+Right", Editor(Command::Forward)),
        action("places", "Bookmarks and outline", "Ctrl+B", Places),
        action("add-bookmark", "Bookmark this view", "Ctrl+Shift+B", Editor(Command::AddBookmark)),
        action("minimap", "Minimap", "Shift+3", Minimap),
        action("paper-plain", "Plain paper", "", Editor(Command::Paper(Ruling::Plain))),
        action("paper-ruled", "Ruled paper", "", Editor(Command::Paper(Ruling::Ruled))),
        action("paper-squared", "Squared paper", "", Editor(Command::Paper(Ruling::Squared))),
        action("paper-dotted", "Dotted paper", "", Editor(Command::Paper(Ruling::Dotted))),
        action("theme", "Light or dark", "Ctrl+Shift+D", Theme),
        action("present", "Present", "F5", Editor(Command::Present)),
        action("full-screen", "Full screen", "F11", FullScreen),
        action("second-window", "Second window", "Ctrl+Shift+N", SecondWindow),
        action("audience-window", "Window for the audience", "Shift+F5", AudienceWindow),
        action("inspect", "Show the index and timings", "F3", Inspect),
    ]),
    ("Board", &[
        action("new", "New board", "Ctrl+N", NewBoard),
        action("open", "Open a board", "Ctrl+O", OpenBoard),
        action("name", "Name the board", "Ctrl+S Ctrl+Shift+S", NameBoard),
        action("import", "Import", "Ctrl+I", Import),
        action("import-pages", "Import chosen pages of a PDF", "Ctrl+Shift+I", ImportPages),
        action("replace-pdf", "Replace this PDF with a revised one", "", ReplacePdf),
        action("export", "Export", "Ctrl+E", Export),
        action("versions", "Earlier versions", "", Versions),
        action("settings", "Edit the settings", "Ctrl+,", Settings),
        action("log", "Open the log", "", Log),
        action("menu", "Menu", "F10", Menu),
        action("focus-controls", "Move the keyboard to the controls", "F6", FocusControls),
        action("commands", "All commands and keys", "? F1 Ctrl+K", Commands),
        action("quit", "Quit", "Ctrl+Q", Quit),
    ]),
];
