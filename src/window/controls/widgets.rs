//! What the controls show and which panel is open. There is no window here.

use std::path::PathBuf;

use egui::{Context, Key};

use super::files::{ExportChoice, ImportChoice};
use super::fonts::Fallbacks;
use super::icons::Icons;
use super::minimap::Minimap;
use super::{commands, files, finding, messages, toolbars};
use crate::document::BoardSettings;
use crate::editor::{Contents, Kit, Shortcut, Tool};
use crate::formats::Arrangement;
use crate::geometry::{PixelSize, View};
use crate::render::Placed;
use crate::store::Version;
use crate::window::{Notice, Session};

const ROOM_FOR_LIST_AND_MAP: f32 = 720.0;

/// What only the window can do.
pub enum Request {
    Shortcut(Shortcut),
    Open(PathBuf),
    Restore(Version),
    Import(Arrangement),
    Export(ExportChoice),
}

/// All that the controls show. While it stays the same and they get no input, egui does not run.
#[derive(PartialEq)]
pub(super) struct Shown {
    pub is_dark: bool,
    size: PixelSize,
    pub tool: Tool,
    pub kit: Kit,
    pub zoom: f64,
    /// Undo, redo, back and forward.
    pub can_step: [bool; 4],
    pub selection: Contents,
    pub has_passage: bool,
    pub is_typing: bool,
    pub is_presenting: bool,
    pub is_read_only: bool,
    pub is_empty: bool,
    pub is_lost: bool,
    /// The current one, from 0, and how many there are.
    pub page: Option<(usize, usize)>,
    settings: BoardSettings,
    /// Its tiles, its view, and the window's view.
    pub minimap: Option<(Vec<Placed>, View, View)>,
    pub notices: Vec<Notice>,
    pub unsaved: Option<String>,
    pub task: Option<(String, f32)>,
    passwords: usize,
    reading: (u64, usize, Option<usize>, bool, usize),
    pub readout: Option<String>,
}

impl Shown {
    pub fn of(session: &Session, is_dark: bool, readout: Option<String>) -> Self {
        let (editor, view) = (&session.editor, session.editor.camera.view());
        let (back, forward) = editor.can_retrace();
        Self {
            is_dark,
            size: view.size,
            tool: editor.tool(),
            kit: editor.kit,
            zoom: editor.camera.zoom(),
            can_step: [editor.history().can_undo(), editor.history().can_redo(), back, forward],
            selection: editor.selection().contents,
            has_passage: editor.has_passage(),
            is_typing: editor.is_typing(),
            is_presenting: editor.is_presenting(),
            is_read_only: editor.read_only,
            is_empty: editor.layer().item_count() == 0 && !editor.is_in_gesture() && !editor.is_typing(),
            is_lost: !editor.is_in_gesture() && !editor.is_typing() && editor.is_lost(),
            page: editor.current_page().map(|current| (current, editor.layer().page_count())),
            settings: editor.settings.clone(),
            minimap: session.minimap().map(|(frame, own)| (frame.board, own, view)),
            notices: session.notices.clone(),
            unsaved: session.unsaved().map(String::from),
            task: session.task.as_ref().and_then(|task| task.status()),
            passwords: session.passwords.len(),
            reading: session.reading_state(),
            readout,
        }
    }
}

pub(super) enum Panel {
    /// With the recent boards.
    Menu(Vec<PathBuf>),
    /// With what is typed, and the chosen line.
    Commands(String, usize),
    Search(String),
    Places,
    GoToPage(String),
    Import(ImportChoice),
    Export(ExportChoice),
    Versions(Vec<Version>),
}

impl Panel {
    /// Whether a press on the board puts it away.
    pub fn is_fleeting(&self) -> bool {
        !matches!(self, Self::Search(_) | Self::Places)
    }
}

#[derive(Default)]
pub(super) struct Widgets {
    pub panel: Option<Panel>,
    /// Whether the panel, or else the first tool, is about to take the keyboard.
    pub wants_focus: bool,
    /// Whether Ctrl is held, so that a key may be a paste.
    pub is_commanding: bool,
    /// Whether the search was asked for again, so that typing replaces what its field holds.
    replaces_query: bool,
    /// What has been typed of a password.
    password: String,
    icons: Icons,
    fallbacks: Fallbacks,
    minimap: Minimap,
}

/// One run over the controls.
pub(super) struct Pass<'a> {
    pub context: &'a Context,
    pub shown: &'a Shown,
    pub session: &'a mut Session,
    pub icons: &'a mut Icons,
    pub fallbacks: &'a mut Fallbacks,
    pub wants_focus: &'a mut bool,
    pub requests: Vec<Request>,
}

impl Pass<'_> {
    /// Gives the keyboard to the first widget that asks after a panel has opened.
    pub fn offer_focus(&mut self, ui: &egui::Ui, id: egui::Id) {
        // A card is first laid out unseen, to find its size.
        if !ui.is_sizing_pass() && std::mem::take(self.wants_focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
    }

    pub fn pressed(&self, key: Key) -> bool {
        self.context.input(|input| input.key_pressed(key))
    }
}

impl Widgets {
    pub fn open(&mut self, shortcut: Shortcut, session: &mut Session) {
        let drafts = &session.host.drafts;
        self.replaces_query = shortcut == Shortcut::Search && matches!(self.panel, Some(Panel::Search(_)));
        let panel = match shortcut {
            Shortcut::Menu => Some(Panel::Menu(drafts.recent_boards())),
            Shortcut::Commands => Some(Panel::Commands(String::new(), 0)),
            Shortcut::Search => Some(
                self.panel
                    .take_if(|panel| matches!(panel, Panel::Search(_)))
                    .unwrap_or(Panel::Search(String::new())),
            ),
            Shortcut::Places => Some(Panel::Places),
            Shortcut::GoToPage => Some(Panel::GoToPage(String::new())),
            Shortcut::ImportPages => Some(Panel::Import(ImportChoice::default())),
            Shortcut::Export => Some(Panel::Export(ExportChoice::suited_to(&session.editor))),
            Shortcut::Versions => Some(Panel::Versions(drafts.versions())),
            _ => None,
        };
        let kind = |panel: &Option<Panel>| panel.as_ref().map(std::mem::discriminant);
        let is_open = panel.is_some() && kind(&panel) == kind(&self.panel);
        self.close(session);
        (self.panel, self.wants_focus) = (panel.filter(|_| !is_open), !is_open);
    }

    /// Returns whether one was open.
    pub fn close(&mut self, session: &mut Session) -> bool {
        if let Some(Panel::Search(_)) = self.panel {
            session.search_for("");
        }
        self.panel.take().is_some()
    }

    pub fn show(&mut self, context: &Context, shown: &Shown, session: &mut Session) -> Vec<Request> {
        let (icons, fallbacks, wants_focus) = (&mut self.icons, &mut self.fallbacks, &mut self.wants_focus);
        let mut pass = Pass { context, shown, session, icons, fallbacks, wants_focus, requests: Vec::new() };
        // Keys that came before a panel was ready for them are kept for it.
        let early: Vec<_> = if *pass.wants_focus {
            context.input_mut(|input| {
                input.events.extract_if(.., |event| matches!(event, egui::Event::Text(_))).collect()
            })
        } else {
            Vec::new()
        };
        if let Some(Panel::Commands(typed, _) | Panel::Search(typed) | Panel::GoToPage(typed)) =
            &mut self.panel
        {
            if !early.is_empty() && std::mem::take(&mut self.replaces_query) {
                typed.clear();
            } else if !*pass.wants_focus && std::mem::take(&mut self.replaces_query) {
                let select_all = egui::Event::Key {
                    key: Key::A,
                    physical_key: None,
                    pressed: true,
                    repeat: false,
                    modifiers: egui::Modifiers::COMMAND,
                };
                context.input_mut(|input| input.events.insert(0, select_all));
            }
            typed.extend(
                early
                    .into_iter()
                    .filter_map(|event| if let egui::Event::Text(text) = event { Some(text) } else { None }),
            );
        }
        let stays_open = match &mut self.panel {
            None => true,
            Some(_) if pass.pressed(Key::Escape) => false,
            Some(Panel::Menu(recent)) => commands::menu(&mut pass, recent),
            Some(Panel::Commands(typed, chosen)) => commands::all(&mut pass, typed, chosen),
            Some(Panel::Search(typed)) => finding::search(&mut pass, typed),
            Some(Panel::Places) => finding::places(&mut pass),
            Some(Panel::GoToPage(typed)) => finding::go_to_page(&mut pass, typed),
            Some(Panel::Import(choice)) => files::import(&mut pass, choice),
            Some(Panel::Export(choice)) => files::export(&mut pass, choice),
            Some(Panel::Versions(versions)) => files::versions(&mut pass, versions),
        };
        toolbars::show(&mut pass, self.panel.as_ref());
        let is_beside_list = matches!(self.panel, Some(Panel::Search(_) | Panel::Places));
        if !is_beside_list || context.content_rect().height() > ROOM_FOR_LIST_AND_MAP {
            self.minimap.show(&mut pass);
        }
        messages::show(&mut pass, &mut self.password);
        let requests = pass.requests;
        if !stays_open {
            self.close(session);
            self.wants_focus = false;
            release_keys(context);
        }
        self.replaces_query &= self.panel.is_some();
        if !stays_open || self.wants_focus || self.replaces_query {
            context.request_repaint();
        }
        requests
    }
}

pub(super) fn release_keys(context: &Context) {
    context.memory_mut(|memory| memory.focused().into_iter().for_each(|id| memory.surrender_focus(id)));
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use egui::accesskit::Action;

    use super::*;
    use crate::editor::{Command, Input, SelectionCommand};
    use crate::geometry::Camera;
    use crate::store::{BoardFile, Drafts};
    use crate::window::Host;

    #[test]
    fn every_control_has_an_accessible_name_and_fits_a_small_window() {
        let folder = tempfile::tempdir().unwrap();
        let assets = Arc::new(crate::render::Assets::new(crate::pdf::PdfWorkers::new("unused".into())));
        let clipboard = Arc::new(crate::window::desktop::DesktopClipboard::default());
        let host = Host { assets, drafts: Drafts::within(folder.path()), clipboard, wake: Arc::new(|| ()) };
        let file = BoardFile::create_draft(&host.drafts).unwrap();
        let mut session =
            Session::open(file, host, Camera::new(PixelSize::new(520, 400), 1.0), None).unwrap();
        let activate = Command::Selection(SelectionCommand::Activate);
        for command in [Command::Choose(Tool::Ellipse), activate, Command::AddBookmark] {
            session.editor.handle(Input::Command(command));
        }
        let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(520.0, 400.0));
        use Shortcut::*;
        for shortcut in
            [FocusControls, Menu, Commands, Search, Places, GoToPage, ImportPages, Export, Versions]
        {
            let (context, mut widgets) = (Context::default(), Widgets::default());
            context.enable_accesskit();
            widgets.open(shortcut, &mut session);
            let mut run = || {
                let (input, shown) = (
                    egui::RawInput { screen_rect: Some(screen), ..Default::default() },
                    Shown::of(&session, false, None),
                );
                let mut output =
                    context.run_pass(input, |context| drop(widgets.show(context, &shown, &mut session)));
                output.textures_delta.clear();
                output.platform_output.accesskit_update.unwrap().nodes
            };
            let controls: Vec<_> = [run(), run(), run()][2]
                .iter()
                .map(|node| node.1.clone())
                .filter(|node| node.supports_action(Action::Focus) && node.supports_action(Action::Click))
                .collect();
            assert!(controls.len() > 20);
            for control in controls {
                assert!(control.label().is_some_and(|name| !name.is_empty()), "{shortcut:?}: {control:?}");
                assert!(
                    control.bounds().is_some_and(|bounds| bounds.x0 >= 0.0 && bounds.x1 <= 520.0),
                    "{shortcut:?}: {control:?}"
                );
            }
        }
    }
}
