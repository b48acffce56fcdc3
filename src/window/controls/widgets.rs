//! All the controls together, and opening and closing their panels. There is no window here.

use egui::{Context, Key};

use super::context::UiContext;
use super::fonts::Fallbacks;
use super::icons::Icons;
use super::minimap::Minimap;
use super::panels::sidebar::{SIDE_WIDTH, Sidebar, TABS};
use super::panels::{ImportChoice, Panel};
use super::panels::{commands, export, files, library, menus, navigation, settings};
use super::request::{ExportChoice, Request, local_paper};
use super::state::UiState;
use super::style::{INSET, PAST_BAR};
use super::{link_preview, messages, presenter, toolbars};
use crate::editor::AppCommand;
use crate::session::Session;

const ROOM_FOR_LIST_AND_MAP: f32 = 720.0;

#[derive(Default)]
pub(super) struct Widgets {
    pub panel: Option<Panel>,
    /// The context menu is open here, over any panel.
    pub context_menu: Option<egui::Pos2>,
    pub style: super::style_panel::StylePanel,
    has_chosen_to_draw: bool,
    /// It is set if the panel, or else the first tool, is about to take the keyboard.
    pub wants_focus: bool,
    /// It is set while Ctrl is held, since a key may then be a paste.
    pub is_commanding: bool,
    /// It is set if the search was asked for again, so that typing replaces what its field holds.
    replaces_query: bool,
    comment: super::comment::CommentCard,
    formula: super::formula::FormulaCard,
    /// The editor had asked for a field this often when it was last heeded.
    field_requests: u32,
    /// It is set if the keyboard is wanted for that field, and not for the panel.
    is_field_due: bool,
    early_text: String,
    /// egui drops the focus at Esc before the controls run, so this remembers where that key was meant.
    was_in_field: bool,
    pictures: super::pictures::Pictures,
    password: String,
    icons: Icons,
    fallbacks: Fallbacks,
    minimap: Minimap,
}

impl Widgets {
    /// Returns whether the editor has asked for a comment's or a formula's field since the last call.
    pub fn follow_requests(&mut self, session: &Session) -> bool {
        let is_new = std::mem::replace(&mut self.field_requests, session.editor.field_requests)
            < session.editor.field_requests;
        (self.wants_focus, self.is_field_due) = (self.wants_focus || is_new, self.is_field_due || is_new);
        is_new
    }

    pub fn open(&mut self, command: AppCommand, session: &mut Session) {
        let is_tab = TABS.iter().any(|(tab, _)| *tab == command);
        if command == AppCommand::ContextMenu {
            let (editor, camera) = (&session.editor, session.editor.camera());
            let at = editor.selection().bounds().map_or(editor.insertion_point(), |all| all.center());
            self.context_menu =
                Some((camera.view().to_screen(at) / camera.display_scale()).to_f32().to_array().into());
            return self.wants_focus = true;
        }
        if let (Some(Panel::Sidebar(sidebar)), true) = (&mut self.panel, is_tab)
            && sidebar.tab != command
        {
            return sidebar.tab = command;
        }
        let drafts = &session.host.drafts;
        self.replaces_query = command == AppCommand::Search && matches!(self.panel, Some(Panel::Search(_)));
        let panel = match command {
            AppCommand::Menu => Some(Panel::Menu(drafts.recent_boards())),
            AppCommand::Commands => Some(Panel::Commands(String::new(), 0)),
            AppCommand::Search => Some(
                self.panel
                    .take_if(|panel| matches!(panel, Panel::Search(_)))
                    .unwrap_or(Panel::Search(String::new())),
            ),
            _ if is_tab => Some(Panel::Sidebar(Sidebar::new(command))),
            AppCommand::MoreTools => Some(Panel::MoreTools),
            AppCommand::Share => Some(Panel::Share(Default::default())),
            AppCommand::Settings => Some(Panel::Settings(
                crate::window::desktop::CommonSettings::of(&session.editor.preferences),
                session.is_dark,
            )),
            AppCommand::Library => Some(Panel::Library(Default::default())),
            AppCommand::Notebook => Some(Panel::Notebook(local_paper(), crate::document::Ruling::Ruled)),
            AppCommand::Print => Some(Panel::Print(ExportChoice::for_printing(&session.editor), 0)),
            AppCommand::GoToPage => Some(Panel::GoToPage(String::new())),
            AppCommand::ImportPages => Some(Panel::Import(ImportChoice::default())),
            AppCommand::Export => Some(Panel::Export(export::ExportDialog::new(&session.editor).into())),
            AppCommand::Versions => Some(Panel::Versions(drafts.versions())),
            _ => None,
        };
        let kind = |panel: &Option<Panel>| panel.as_ref().map(std::mem::discriminant);
        let is_open = panel.is_some() && kind(&panel) == kind(&self.panel);
        self.close(session);
        (self.panel, self.wants_focus) = if is_open { (None, false) } else { (panel, true) };
        match self.panel {
            Some(Panel::Library(_)) => session.open_library(),
            Some(Panel::Print(..)) => session.look_for_printers(),
            // The board keeps the keyboard, so that one can go on working beside these lists.
            Some(Panel::Sidebar(_)) => self.wants_focus = command == AppCommand::Places,
            _ => {}
        }
        if let Some(Panel::Sidebar(_) | Panel::Search(_)) = self.panel {
            session.editor.set_sidebar_width((SIDE_WIDTH + 3.0 * INSET).into());
        }
    }

    /// Returns whether one was open.
    pub fn close(&mut self, session: &mut Session) -> bool {
        self.context_menu = None;
        if let Some(Panel::Search(_)) = self.panel {
            session.search.filter = Default::default();
            session.search_for("");
        }
        session.library.close();
        session.editor.set_sidebar_width(0.0);
        self.panel.take().is_some()
    }

    pub fn show(&mut self, context: &Context, shown: &UiState, session: &mut Session) -> Vec<Request> {
        let (icons, fallbacks, wants_focus) = (&mut self.icons, &mut self.fallbacks, &mut self.wants_focus);
        let (pictures, early_text) = (&mut self.pictures, &mut self.early_text);
        let mut cx = UiContext {
            context,
            shown,
            session,
            icons,
            fallbacks,
            pictures,
            wants_focus,
            early_text,
            requests: Vec::new(),
        };
        // Keys that came before a panel was ready for them are kept for it.
        let early: Vec<_> = if *cx.wants_focus {
            context.input_mut(|input| {
                input.events.extract_if(.., |event| matches!(event, egui::Event::Text(_))).collect()
            })
        } else {
            Vec::new()
        };
        let early = String::from_iter(
            early
                .into_iter()
                .filter_map(|event| if let egui::Event::Text(text) = event { Some(text) } else { None }),
        );
        if self.is_field_due {
            *cx.early_text += &early;
        } else if let Some(
            Panel::Commands(typed, _)
            | Panel::Search(typed)
            | Panel::GoToPage(typed)
            | Panel::Library(crate::session::Question { words: typed, .. }),
        ) = &mut self.panel
        {
            if !early.is_empty() && std::mem::take(&mut self.replaces_query) {
                typed.clear();
            } else if !*cx.wants_focus && std::mem::take(&mut self.replaces_query) {
                let select_all = egui::Event::Key {
                    key: Key::A,
                    physical_key: None,
                    pressed: true,
                    repeat: false,
                    modifiers: egui::Modifiers::COMMAND,
                };
                context.input_mut(|input| input.events.insert(0, select_all));
            }
            *typed += &early;
        }
        let beside_panel =
            if self.panel.as_ref().is_some_and(Panel::is_at_side) { SIDE_WIDTH + 2.5 * INSET } else { 0.0 };
        // Whichever of these cards is asked for comes before the panel in taking the keyboard.
        let panel_wants_focus = !self.is_field_due && std::mem::take(cx.wants_focus);
        let was_in_card = shown.has_card() && self.was_in_field;
        let is_home = matches!(self.panel, Some(Panel::Library(_)));
        if !is_home {
            self.formula.show(&mut cx);
            self.comment.show(&mut cx, beside_panel + PAST_BAR);
        }
        self.is_field_due &= *cx.wants_focus && shown.has_card();
        *cx.wants_focus = panel_wants_focus;
        if !self.is_field_due {
            cx.early_text.clear();
        }
        let had_menu = self.context_menu.is_some();
        if self
            .context_menu
            .take_if(|at| cx.pressed(Key::Escape) || !menus::context_menu(&mut cx, *at))
            .is_some()
        {
            release_keys(context);
            context.request_repaint();
        }
        let stays_open = match &mut self.panel {
            None => true,
            Some(_) if cx.pressed(Key::Escape) && !was_in_card && !had_menu => false,
            Some(Panel::Menu(recent)) => commands::menu(&mut cx, recent),
            Some(Panel::Commands(typed, chosen)) => commands::all(&mut cx, typed, chosen),
            Some(Panel::Search(typed)) => navigation::search(&mut cx, typed),
            Some(Panel::Sidebar(sidebar)) => sidebar.show(&mut cx),
            Some(Panel::Library(question)) => library::show(&mut cx, question),
            Some(Panel::Notebook(size, ruling)) => files::notebook(&mut cx, size, ruling),
            Some(Panel::Print(choice, printer)) => export::print(&mut cx, choice, printer),
            Some(Panel::GoToPage(typed)) => navigation::go_to_page(&mut cx, typed),
            Some(Panel::Import(choice)) => files::import(&mut cx, choice),
            Some(Panel::Export(dialog)) => dialog.show(&mut cx),
            Some(Panel::Settings(chosen, is_dark)) => settings::show(&mut cx, chosen, is_dark),
            Some(Panel::Share(dialog)) => dialog.show(&mut cx),
            Some(Panel::MoreTools) => menus::more_tools(&mut cx),
            Some(Panel::Versions(versions)) => files::versions(&mut cx, versions),
        };
        if !is_home {
            toolbars::show(&mut cx, self.panel.as_ref(), beside_panel);
            self.style.show(&mut cx);
            super::panels::share::button(&mut cx);
            if beside_panel == 0.0
                || (matches!(self.panel, Some(Panel::Search(_)))
                    && context.content_rect().height() > ROOM_FOR_LIST_AND_MAP)
            {
                self.minimap.show(&mut cx);
            }
            presenter::show(&mut cx);
            link_preview::show(&mut cx);
        }
        let mut offers_start = !self.has_chosen_to_draw && self.panel.is_none();
        messages::show(&mut cx, &mut self.password, &mut offers_start);
        self.has_chosen_to_draw |= self.panel.is_none() && !offers_start;
        let requests = cx.requests;
        self.pictures.end_run();
        self.was_in_field = context.text_edit_focused();
        self.wants_focus |= self.is_field_due;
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
    if let Some(id) = context.memory(|memory| memory.focused()) {
        context.memory_mut(|memory| memory.surrender_focus(id));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use egui::accesskit::Action;

    use super::*;
    use crate::editor::{Command, Input, SelectionCommand, Tool};
    use crate::geometry::{Camera, PixelSize};
    use crate::session::Host;
    use crate::store::{BoardFile, Drafts};

    #[test]
    fn every_control_has_an_accessible_name_and_fits_a_small_window() {
        let folder = tempfile::tempdir().unwrap();
        let assets = Arc::new(crate::render::Assets::new(crate::pdf::PdfWorkers::new("unused".into())));
        let clipboard = crate::window::clipboard::of_desktop();
        let host = Host { assets, drafts: Drafts::within(folder.path()), clipboard, wake: Arc::new(|| ()) };
        let file = BoardFile::create_draft(&host.drafts).unwrap();
        let mut session =
            Session::open(file, host, Camera::new(PixelSize::new(520, 400), 1.0), None).unwrap();
        let activate = Command::Selection(SelectionCommand::Activate);
        for command in [Command::Choose(Tool::Ellipse), activate, Command::AddBookmark] {
            session.editor.handle(Input::Command(command));
        }
        let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(520.0, 400.0));
        use AppCommand::*;
        for command in [
            FocusControls,
            Menu,
            Commands,
            Search,
            Places,
            Pages,
            Notes,
            Notebook,
            Print,
            GoToPage,
            ImportPages,
            Export,
            Versions,
            Frames,
            Layers,
            MoreTools,
            ContextMenu,
            Settings,
            Share,
        ] {
            let (context, mut widgets) = (Context::default(), Widgets::default());
            context.enable_accesskit();
            super::super::fonts::install(&context);
            widgets.open(command, &mut session);
            let mut run = || {
                let (input, shown) = (
                    egui::RawInput { screen_rect: Some(screen), ..Default::default() },
                    UiState::of(&session, 0, None),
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
                assert!(control.label().is_some_and(|name| !name.is_empty()), "{command:?}: {control:?}");
                assert!(
                    control.bounds().is_some_and(|bounds| bounds.x0 >= 0.0 && bounds.x1 <= 520.0),
                    "{command:?}: {control:?}"
                );
            }
        }
    }
}
