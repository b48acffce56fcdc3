//! The commands other than the tools, which describe themselves.

use super::AppCommand::{self, *};
use super::{Command, CommandInfo, PageCommand, SelectionCommand as Of};
use crate::document::{Emphasis, Markup, Restyle, Ruling};

/// Each row is a constant's name, the name in the settings, the label, the keys, the command and any icon.
macro_rules! commands {
    ($($heading:literal { $($id:ident = $name:literal, $label:literal, $keys:literal, $command:expr $(, $icon:literal)?;)* })*) => {
        $($(pub const $id: CommandInfo =
            CommandInfo { name: $name, label: $label, keys: $keys, icon: concat!($($icon)?), command: $command };)*)*
        pub(super) const GROUPS: &[(&str, &[CommandInfo])] = &[$(($heading, &[$($id),*])),*];
    };
}

const fn selection(command: Of) -> AppCommand {
    Editor(Command::Selection(command))
}

const fn page(command: PageCommand) -> AppCommand {
    Editor(Command::Page(command))
}

commands! {
    "Tools" {
        RULER = "ruler", "Ruler", "Shift+R", Editor(Command::Ruler),
            "M3 16.5L16.5 3L21 7.5L7.5 21zM7 12.5l2 2M10 9.5l2 2M13 6.5l2 2";
        CONSTRAIN = "constrain", "Keep shapes square and angles even", "", Editor(Command::ToggleConstraint),
            "M5 4.5v14.5h14.5M5 12.5h6.5V19";
        SNAP = "snap", "Snap the highlighter to text", "Shift+M", Editor(Command::ToggleSnapping),
            "M5 6h14M5 18h9M4.5 9.5h15v5h-15z";
        SNAP_SHAPES = "snap-shapes", "Snap to shapes and the grid", "Alt+S", Editor(Command::ToggleShapeSnapping),
            "M6 4v8a6 6 0 0 0 12 0V4h-4v8a2 2 0 0 1-4 0V4zM6 8h4M14 8h4";
        MORE_TOOLS = "more-tools", "More tools", "", MoreTools, "M7 10l5 5 5-5";
        PRESET_1 = "preset-1", "Pen preset 1", "1", Editor(Command::Preset(0));
        PRESET_2 = "preset-2", "Pen preset 2", "2", Editor(Command::Preset(1));
        PRESET_3 = "preset-3", "Pen preset 3", "3", Editor(Command::Preset(2));
        PRESET_4 = "preset-4", "Pen preset 4", "4", Editor(Command::Preset(3));
        PRESET_5 = "preset-5", "Pen preset 5", "5", Editor(Command::Preset(4));
        PRESET_6 = "preset-6", "Pen preset 6", "6", Editor(Command::Preset(5));
        PRESET_7 = "preset-7", "Pen preset 7", "7", Editor(Command::Preset(6));
        PRESET_8 = "preset-8", "Pen preset 8", "8", Editor(Command::Preset(7));
        PRESET_9 = "preset-9", "Pen preset 9", "9", Editor(Command::Preset(8));
    }
    "Edit" {
        UNDO = "undo", "Undo", "Ctrl+Z", Editor(Command::Undo),
            "M8.5 5.5l-4 4 4 4M4.5 9.5H15a4.6 4.6 0 0 1 0 9.2h-4";
        REDO = "redo", "Redo", "Ctrl+Shift+Z Ctrl+Y", Editor(Command::Redo),
            "M15.5 5.5l4 4-4 4M19.5 9.5H9a4.6 4.6 0 0 0 0 9.2h4";
        COPY = "copy", "Copy", "Ctrl+C", Copy,
            "M9 9h10.5v10.5H9zM15 5.5v-1H4.5V15h1";
        CUT = "cut", "Cut", "Ctrl+X", Cut;
        PASTE = "paste", "Paste", "Ctrl+V", Paste,
            "M9 5.5H6v15h12v-15h-3M9 3.5h6v4H9z";
        CANCEL = "cancel", "Cancel or deselect", "Esc", Editor(Command::Cancel);
        ACTIVATE = "activate", "Edit the selection, or use the tool here", "Enter", selection(Of::Activate);
    }
    "Style" {
        COPY_STYLE = "copy-style", "Copy style", "Ctrl+Alt+C", Editor(Command::CopyStyle);
        PASTE_STYLE = "paste-style", "Paste style", "Ctrl+Alt+V", Editor(Command::PasteStyle);
        REVERSE = "reverse", "Reverse arrow", "", Editor(Command::Restyle(Restyle::Reverse)),
            "M5 8.5h14M15.5 5L19 8.5 15.5 12M19 15.5H5M8.5 12L5 15.5 8.5 19";
        BOLD = "bold", "Bold", "", Editor(Command::Toggle(Emphasis::Bold)),
            "M7.5 5h5a3.3 3.3 0 0 1 0 6.6h-5zM7.5 11.6h6a3.7 3.7 0 0 1 0 7.4h-6zM8.5 5v14";
        ITALIC = "italic", "Italic", "", Editor(Command::Toggle(Emphasis::Italic)), "M10.5 5h7M6.5 19h7M14 5l-4 14";
        UNDERLINE = "underline", "Underline", "", Editor(Command::Toggle(Emphasis::Underline)),
            "M7.5 4.5V11a4.5 4.5 0 0 0 9 0V4.5M6 19.5h12";
        STRIKETHROUGH = "strikethrough", "Strikethrough", "", Editor(Command::Toggle(Emphasis::Strikethrough)),
            "M4.5 12h15M16 7.5C15.5 5.9 14 5 12 5 9.6 5 8 6.2 8 8c0 .7.2 1.2.6 1.6M8 16.5C8.5 18 10 19 12 19c2.5 0 4.2-1.2 4.2-3.2 0-.5-.1-.9-.3-1.3";
        CODE = "code", "Code", "", Editor(Command::Toggle(Emphasis::Code)), "M9 7.5L4.5 12 9 16.5M15 7.5l4.5 4.5-4.5 4.5";
        HEADING = "heading", "Heading", "", Editor(Command::Toggle(Emphasis::Heading)), "M4.5 6v12M12 6v12M4.5 12H12M16.5 12l2.5-1.5V18";
        SUBHEADING = "subheading", "Subheading", "", Editor(Command::Toggle(Emphasis::Subheading)),
            "M4 6v12M11 6v12M4 12h7M15.5 12.5c.5-2.5 4.7-2.3 4.5.3-.1 1.7-3.3 3.2-4.5 5.2h4.8";
        LIST = "list", "Bulleted list", "", Editor(Command::ToggleList), "M9.5 7H19M9.5 12H19M9.5 17H19M5 7h.4M5 12h.4M5 17h.4";
    }
    "Selection" {
        SELECT_ALL = "select-all", "Select all", "Ctrl+A", selection(Of::All);
        SELECT_NEXT = "select-next", "Select the next item in view", "Tab", selection(Of::Next(1));
        SELECT_PREVIOUS = "select-previous", "Select the previous item in view", "Shift+Tab", selection(Of::Next(-1));
        SELECT_PAGE = "select-page", "Select this page with its ink", "Shift+P", selection(Of::Page);
        SELECT_DOCUMENT = "select-document", "Select all pages of this document", "Shift+D", selection(Of::Document);
        DELETE = "delete", "Delete", "Delete Backspace", selection(Of::Delete),
            "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 12.5h9.4L17.5 7M10.3 11v5M13.7 11v5";
        DUPLICATE = "duplicate", "Duplicate", "Ctrl+D", selection(Of::Duplicate),
            "M9 9h10.5v10.5H9zM15 5.5v-1H4.5V15h1M14.25 12v4.5M12 14.25h4.5";
        TO_FRONT = "to-front", "Bring to front", "]", selection(Of::ToFront),
            "M5 4.5h14M12 20V9M7.5 13L12 8.5l4.5 4.5";
        TO_BACK = "to-back", "Send to back", "[", selection(Of::ToBack),
            "M5 19.5h14M12 4v11M7.5 11l4.5 4.5 4.5-4.5";
        GROUP = "group", "Group", "G", selection(Of::Group),
            "M3.5 7V3.5H7M17 3.5h3.5V7M20.5 17v3.5H17M7 20.5H3.5V17M7.5 7.5h6v6h-6zM13.5 10.5h3v6h-6v-3";
        UNGROUP = "ungroup", "Ungroup", "Shift+G", selection(Of::Ungroup),
            "M4 4h7v7H4zM13 13h7v7h-7z";
        LOCK = "lock", "Lock or unlock", "Ctrl+L", selection(Of::ToggleLock),
            "M6 11h12v8.5H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3";
        CONTEXT_MENU = "context-menu", "More actions", "Shift+F10", ContextMenu,
            "M5.5 11.5a.5.5 0 1 0 .01 0M12 11.5a.5.5 0 1 0 .01 0M18.5 11.5a.5.5 0 1 0 .01 0";
        CONNECT_RIGHT = "connect-right", "Add the next shape or note to the right", "Alt+Enter Ctrl+Shift+Right", selection(Of::Connect(1.0, 0.0));
        CONNECT_DOWN = "connect-down", "Add the next shape or note below", "Alt+Shift+Enter Ctrl+Shift+Down", selection(Of::Connect(0.0, 1.0));
        CONNECT_LEFT = "connect-left", "Add the next shape or note to the left", "Ctrl+Shift+Left", selection(Of::Connect(-1.0, 0.0));
        CONNECT_UP = "connect-up", "Add the next shape or note above", "Ctrl+Shift+Up", selection(Of::Connect(0.0, -1.0));
        CROP = "crop", "Crop", "", selection(Of::Crop), "M7 3v12.5A1.5 1.5 0 0 0 8.5 17H21M3 7h12.5A1.5 1.5 0 0 1 17 8.5V21";
        UNCROP = "uncrop", "Reset crop", "", selection(Of::Uncrop);
        UNFRAME = "unframe", "Remove frame, keep contents", "", selection(Of::Unframe);
        SLIDE_EARLIER = "slide-earlier", "Show this frame earlier", "", selection(Of::MoveSlide(-1)), "M12 18V6M7 11l5-5 5 5";
        SLIDE_LATER = "slide-later", "Show this frame later", "", selection(Of::MoveSlide(1)), "M12 6v12M7 13l5 5 5-5";
        DISTRIBUTE_ACROSS = "distribute-horizontally", "Distribute horizontally", "Alt+H", selection(Of::Distribute(0)),
            "M4.5 4.5v15M19.5 4.5v15M9.5 8h5v8h-5z";
        DISTRIBUTE_DOWN = "distribute-vertically", "Distribute vertically", "Alt+V", selection(Of::Distribute(1)),
            "M4.5 4.5h15M4.5 19.5h15M8 9.5h8v5H8z";
        ATTACH = "attach", "Attach to the page in view", "", selection(Of::Attach);
        DETACH = "detach", "Detach from its page", "", selection(Of::Detach);
        ALIGN_LEFT = "align-left", "Align left", "", selection(Of::Align { axis: 0, share: 0.0 }),
            "M4.5 4v16M8 7h11v3.5H8zM8 13.5h6.5V17H8z";
        ALIGN_CENTRE = "align-centre", "Align centres", "", selection(Of::Align { axis: 0, share: 0.5 }),
            "M12 3.5V7M12 10.5v3M12 17v3.5M5.5 7h13v3.5h-13zM8.5 13.5h7V17h-7z";
        ALIGN_RIGHT = "align-right", "Align right", "", selection(Of::Align { axis: 0, share: 1.0 }),
            "M19.5 4v16M5 7h11v3.5H5zM9.5 13.5H16V17H9.5z";
        ALIGN_TOP = "align-top", "Align tops", "", selection(Of::Align { axis: 1, share: 0.0 }),
            "M4 4.5h16M7 8h3.5v11H7zM13.5 8H17v6.5h-3.5z";
        ALIGN_MIDDLE = "align-middle", "Align middles", "", selection(Of::Align { axis: 1, share: 0.5 }),
            "M3.5 12H7M10.5 12h3M17 12h3.5M7 5.5h3.5v13H7zM13.5 8.5H17v7h-3.5z";
        ALIGN_BOTTOM = "align-bottom", "Align bottoms", "", selection(Of::Align { axis: 1, share: 1.0 }),
            "M4 19.5h16M7 5h3.5v11H7zM13.5 9.5H17V16h-3.5z";
        LEFT = "left", "Move or pan left", "Left", selection(Of::Nudge(-1.0, 0.0));
        RIGHT = "right", "Move or pan right", "Right", selection(Of::Nudge(1.0, 0.0));
        UP = "up", "Move or pan up", "Up", selection(Of::Nudge(0.0, -1.0));
        DOWN = "down", "Move or pan down", "Down", selection(Of::Nudge(0.0, 1.0));
        FAR_LEFT = "far-left", "Move far left", "Shift+Left", selection(Of::Nudge(-20.0, 0.0));
        FAR_RIGHT = "far-right", "Move far right", "Shift+Right", selection(Of::Nudge(20.0, 0.0));
        FAR_UP = "far-up", "Move far up", "Shift+Up", selection(Of::Nudge(0.0, -20.0));
        FAR_DOWN = "far-down", "Move far down", "Shift+Down", selection(Of::Nudge(0.0, 20.0));
        NARROWER = "narrower", "Make narrower", "Ctrl+Left", selection(Of::Stretch(0.8, 1.0));
        WIDER = "wider", "Make wider", "Ctrl+Right", selection(Of::Stretch(1.25, 1.0));
        SHORTER = "shorter", "Make shorter", "Ctrl+Up", selection(Of::Stretch(1.0, 0.8));
        TALLER = "taller", "Make taller", "Ctrl+Down", selection(Of::Stretch(1.0, 1.25));
        SMALLER = "smaller", "Make smaller", "<", selection(Of::Stretch(0.8, 0.8));
        LARGER = "larger", "Make larger", ">", selection(Of::Stretch(1.25, 1.25));
        ROTATE_LEFT = "rotate-left", "Rotate left", "Ctrl+[", selection(Of::Rotate(-15.0));
        ROTATE_RIGHT = "rotate-right", "Rotate right", "Ctrl+]", selection(Of::Rotate(15.0));
        HIGHLIGHT_TEXT = "highlight-text", "Highlight the selected PDF text", "Ctrl+M", selection(Of::Highlight(Markup::Highlight)),
            "M14.5 4l5.5 5.5-7 6.5-5-5zM8 11l-1.2 4.2 2 2L13 16M6.8 15.2L3.5 19H7l1.8-1.8M12.5 20.3h8";
        UNDERLINE_TEXT = "underline-text", "Underline the selected PDF text", "Ctrl+U", selection(Of::Highlight(Markup::Underline)),
            "M7.5 4.5v6.5a4.5 4.5 0 0 0 9 0V4.5M5.5 19.5h13";
        STRIKE_TEXT = "strike-out-text", "Strike out the selected PDF text", "Ctrl+Shift+X", selection(Of::Highlight(Markup::Strikeout)),
            "M16.5 7.5c-.5-1.8-2.2-2.8-4.5-2.8s-4.3 1.2-4.3 3.3c0 .8.3 1.4.8 1.9M7.5 16.5c.5 1.8 2.2 2.8 4.5 2.8s4.5-1.2 4.5-3.3c0-.6-.1-1.1-.4-1.5M4.5 12h15";
        COMMENT = "comment", "Comment", "C", selection(Of::Comment),
            "M6 4.5h12a2 2 0 0 1 2 2v7.5a2 2 0 0 1-2 2h-6.5l-4.5 4v-4H6a2 2 0 0 1-2-2V6.5a2 2 0 0 1 2-2zM8 9h8M8 12h5";
        LIFT_TEXT = "lift-text", "Copy the selected PDF text to the board", "Shift+F", selection(Of::Excerpt),
            "M7 3v12.5A1.5 1.5 0 0 0 8.5 17H21M3 7h12.5A1.5 1.5 0 0 1 17 8.5V21";
    }
    "Pages" {
        NOTEBOOK = "notebook", "New notebook", "", Notebook;
        PAPER_AFTER = "add-page", "Add a page after this one", "Ctrl+Enter", page(PageCommand::Add { is_after: true }),
            "M6 3.5h8l4 4v13H6zM12 10.5v6M9 13.5h6";
        PAPER_BEFORE = "add-page-before", "Add a page before this one", "Ctrl+Shift+Enter", page(PageCommand::Add { is_after: false });
        PAGE_EARLIER = "page-earlier", "Move this page earlier", "Ctrl+Shift+PageUp", page(PageCommand::Step(-1)),
            "M12 19V5M6.5 10.5L12 5l5.5 5.5";
        PAGE_LATER = "page-later", "Move this page later", "Ctrl+Shift+PageDown", page(PageCommand::Step(1)),
            "M12 5v14M6.5 13.5L12 19l5.5-5.5";
        DUPLICATE_PAGE = "duplicate-page", "Duplicate this page", "", page(PageCommand::Duplicate),
            "M9 7.5h10v13H9zM15 4V3.5H5v13h.5";
        ROTATE_PAGE = "rotate-page", "Rotate this page", "", page(PageCommand::Rotate),
            "M19 12a7 7 0 1 1-2.3-5.2L19 9M19 4.5V9h-4.5";
        DELETE_PAGE = "delete-page", "Delete this page", "", page(PageCommand::Delete),
            "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 12.5h9.4L17.5 7M10.3 11v5M13.7 11v5";
    }
    "View" {
        ZOOM_IN = "zoom-in", "Zoom in", "Ctrl+plus Ctrl+=", Editor(Command::Zoom { notches: 2, at_pointer: true }),
            "M6.5 12h11M12 6.5v11";
        ZOOM_OUT = "zoom-out", "Zoom out", "Ctrl+minus Ctrl+_", Editor(Command::Zoom { notches: -2, at_pointer: true }),
            "M6.5 12h11";
        ACTUAL_SIZE = "actual-size", "Zoom to 100%", "Ctrl+0", Editor(Command::ActualSize);
        FIT_ALL = "fit-all", "Fit all", "Shift+1", Editor(Command::FitAll),
            "M4.5 9V4.5H9M15 4.5h4.5V9M19.5 15v4.5H15M9 19.5H4.5V15";
        FIT_SELECTION = "fit-selection", "Fit the selection", "Shift+2", Editor(Command::FitSelection);
        FIND_CONTENT = "find-content", "Back to the content", "Home", Editor(Command::FindContent);
        PREVIOUS_PAGE = "previous-page", "Previous page", "PageUp", Editor(Command::StepPage(-1)),
            "M6.5 14.5L12 9l5.5 5.5";
        NEXT_PAGE = "next-page", "Next page", "PageDown", Editor(Command::StepPage(1)),
            "M6.5 9.5L12 15l5.5-5.5";
        PREVIOUS_NOTES = "previous-notes", "Previous page with notes", "Shift+PageUp", Editor(Command::StepNotes(-1));
        NEXT_NOTES = "next-notes", "Next page with notes", "Shift+PageDown", Editor(Command::StepNotes(1));
        GO_TO_PAGE = "go-to-page", "Go to a page", "Ctrl+G", GoToPage;
        SEARCH = "search", "Search", "Ctrl+F", Search,
            "M10.5 4.5a6 6 0 1 0 .01 0M15 15l4.5 4.5";
        BACK = "back", "Back", "Alt+Left", Editor(Command::Back),
            "M19 12H5M10.5 6.5L5 12l5.5 5.5";
        FORWARD = "forward", "Forward", "Alt+Right", Editor(Command::Forward),
            "M5 12h14M13.5 6.5L19 12l-5.5 5.5";
        PAGES = "pages", "Page thumbnails", "F9", Pages,
            "M4.5 4.5h6v6.5h-6zM13.5 4.5h6v6.5h-6zM4.5 13.5h6V20h-6zM13.5 13.5h6V20h-6z";
        NOTES = "notes", "Highlights and comments", "Ctrl+Shift+M", Notes,
            "M4.5 5.5h2M9.5 5.5h10M4.5 12h2M9.5 12h10M4.5 18.5h2M9.5 18.5h6";
        PLACES = "places", "Bookmarks and outline", "Ctrl+B", Places,
            "M7 4.5h10v15.5l-5-3.8-5 3.8z";
        FRAMES = "frames", "Frames", "", Frames;
        LAYERS = "layers", "Layers", "Shift+L", Layers, "M12 4.5l8 4.5-8 4.5L4 9zM4 14l8 4.5 8-4.5";
        ADD_BOOKMARK = "add-bookmark", "Bookmark this view", "Ctrl+Shift+B", Editor(Command::AddBookmark);
        MINIMAP = "minimap", "Minimap", "Shift+3", Minimap,
            "M4 5.5h16v13H4zM12 11.5h5v4h-5z";
        PAPER_PLAIN = "paper-plain", "Plain paper", "", Editor(Command::Paper(Ruling::Plain)),
            "M4.5 4.5h15v15h-15z";
        PAPER_RULED = "paper-ruled", "Ruled paper", "", Editor(Command::Paper(Ruling::Ruled)),
            "M4.5 4.5h15v15h-15zM4.5 9.5h15M4.5 14.5h15";
        PAPER_SQUARED = "paper-squared", "Squared paper", "", Editor(Command::Paper(Ruling::Squared)),
            "M4.5 4.5h15v15h-15zM4.5 9.5h15M4.5 14.5h15M9.5 4.5v15M14.5 4.5v15";
        PAPER_DOTTED = "paper-dotted", "Dotted paper", "", Editor(Command::Paper(Ruling::Dotted)),
            "M4.5 4.5h15v15h-15zM9.5 9.5h.1M14.5 9.5h.1M9.5 14.5h.1M14.5 14.5h.1";
        THEME = "theme", "Light or dark theme", "Ctrl+Shift+D", Theme;
        PRESENT = "present", "Present", "F5", Editor(Command::Present),
            "M3.5 5h17M5 5v10h14V5M12 15v2.5M8.5 20.5l3.5-3 3.5 3";
        BLACKOUT = "blackout", "Black out the audience's screen", ".", Editor(Command::Blackout),
            "M3.5 5.5h17v11h-17zM9 20h6M9.5 8.5l5 5M14.5 8.5l-5 5";
        RESTART_TIMER = "restart-timer", "Restart the presenter's timer", "", Editor(Command::RestartTimer);
        FULL_SCREEN = "full-screen", "Full screen", "F11", FullScreen;
        SECOND_WINDOW = "second-window", "Second window", "Ctrl+Shift+N", SecondWindow;
        AUDIENCE_WINDOW = "audience-window", "Window for the audience", "Shift+F5", AudienceWindow;
        INSPECT = "inspect", "Show the index and timings", "F3", Inspect;
    }
    "Board" {
        LIBRARY = "library", "Library", "Ctrl+H", Library,
            "M4 11l8-7 8 7M6 9.5v10h4.5V14h3v5.5H18v-10";
        NEW = "new", "New board", "Ctrl+N", NewBoard;
        OPEN = "open", "Open…", "Ctrl+O", OpenBoard;
        NAME = "name", "Save as…", "Ctrl+S Ctrl+Shift+S", NameBoard;
        IMPORT = "import", "Import…", "Ctrl+I", Import;
        IMPORT_PAGES = "import-pages", "Import PDF pages…", "Ctrl+Shift+I", ImportPages;
        REPLACE_PDF = "replace-pdf", "Replace this PDF…", "", ReplacePdf;
        EXPORT = "export", "Export…", "Ctrl+E", Export;
        PRINT = "print", "Print…", "Ctrl+P", Print;
        MERGE = "merge", "Merge another copy…", "", Merge;
        VERSIONS = "versions", "Version history", "", Versions;
        SHARE = "share", "Share or join…", "", Share;
        GATHER = "bring_everyone", "Bring everyone to my view", "", Gather;
        SETTINGS = "settings", "Settings", "Ctrl+,", Settings;
        SETTINGS_FILE = "settings-file", "Edit the settings file", "", SettingsFile;
        LOG = "log", "Open the log", "", Log;
        MENU = "menu", "Menu", "F10", Menu,
            "M4.5 7h15M4.5 12h15M4.5 17h15";
        FOCUS_CONTROLS = "focus-controls", "Move the keyboard to the controls", "F6", FocusControls;
        COMMANDS = "commands", "All commands and keys", "? F1 Ctrl+K", Commands,
            "M12 3.5a8.5 8.5 0 1 0 .01 0M9.6 9.7a2.4 2.4 0 1 1 3.6 2.1c-.8.5-1.2.9-1.2 1.7M12 16.4v.1";
        QUIT = "quit", "Quit", "Ctrl+Q", Quit;
    }
}
