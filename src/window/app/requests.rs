//! Carrying out what keys, controls and dialogs ask of the window.

use anyhow::Result;
use winit::event_loop::ActiveEventLoop;
use winit::window::WindowId;

use super::App;
use crate::editor::{AppCommand, Command, Input};
use crate::formats::Source;
use crate::session::{Job, PrintJob, Session, Severity};
use crate::share::{self, Invitation};
use crate::store::{BoardFile, Drafts, is_board_name, is_same_place};
use crate::window::app_window::AppWindow;
use crate::window::controls::{ExportChoice, Extent, Request};
use crate::window::dialogs::Choice;
use crate::window::inspector::Inspector;

impl App {
    pub(super) fn request(&mut self, event_loop: &ActiveEventLoop, window: WindowId, request: Request) {
        self.activate(window);
        match request {
            Request::Command(command) => self.command(event_loop, window, command),
            Request::ChooseModels => self.dialogs.models_folder(),
            Request::Merge(copy) => self.session.merge(copy),
            Request::Join(invitation) => self.join(*invitation),
            Request::Input(input) => self.session.editor.handle(input),
            Request::OpenAt(board, hit) => {
                if is_same_place(&board, self.session.path())
                    || self.switch_board(|_| BoardFile::open(&board))
                {
                    self.session.search.mark(hit, &mut self.session.editor);
                }
            }
            Request::Print(choice, printer) => {
                let (export, title) = (choice.export(&self.session.editor), self.export_name(choice));
                self.session.start(Job::Print(PrintJob { export, title, printer }))
            }
            Request::Open(board) => self.dropped.push(board),
            Request::Restore(version) => {
                self.switch_board(|drafts| BoardFile::open(&version.restore(drafts)?));
            }
            Request::OpenAfresh(pdf) => {
                if self.switch_board(BoardFile::create_draft) {
                    self.dropped.push(pdf);
                }
            }
            Request::SaveSettings(choice) => match self.settings_file.save(&choice) {
                Ok(()) => self.read_settings(),
                Err(error) => self.session.notices.fail(&error),
            },
            Request::Import(arrangement) => self.dialogs.import(arrangement),
            Request::Export(choice) => self.dialogs.export(
                choice.export(&self.session.editor),
                choice.extension,
                &self.export_name(choice),
            ),
        }
    }

    pub(super) fn command(&mut self, event_loop: &ActiveEventLoop, window: WindowId, command: AppCommand) {
        let (app_window, session) =
            (&mut self.windows[self.session.editor.active_window()], &mut self.session);
        match command {
            // With nothing else to drop, Esc closes the panel, or else the latest notice.
            AppCommand::Editor(Command::Cancel) if !session.editor.has_something_to_cancel() => {
                if !app_window.controls.close_panel(session) {
                    session.notices.shown.pop();
                }
            }
            AppCommand::Editor(command) => {
                if command == Command::Present {
                    app_window.controls.close_panel(session);
                    app_window.controls.release_keys();
                }
                session.editor.handle(Input::Command(command));
                app_window.controls.follow_requests(session);
            }
            AppCommand::Copy | AppCommand::Cut => session.copy(command == AppCommand::Cut),
            AppCommand::Paste => session.start(Job::Paste),
            AppCommand::NewBoard => _ = self.switch_board(BoardFile::create_draft),
            AppCommand::OpenBoard => self.dialogs.open_board(session.path()),
            AppCommand::Merge => self.dialogs.copy_to_merge(session.path()),
            AppCommand::NameBoard => self.dialogs.name_board(&session.suggested_name()),
            AppCommand::Import => self.dialogs.import(Default::default()),
            AppCommand::ReplacePdf => match session.pdf_in_view() {
                Ok(pdf) => self.dialogs.revised_pdf(pdf),
                Err(error) => session.notices.fail(&error),
            },
            // This lets a test see what a real panic leaves in the file.
            #[cfg(debug_assertions)]
            AppCommand::Inspect if std::env::var_os("QUADRILLE_PANICS").is_some() => panic!("as asked"),
            AppCommand::Inspect => {
                app_window.inspector = app_window.inspector.is_none().then(Inspector::default)
            }
            AppCommand::Minimap | AppCommand::Theme => {
                *(if command == AppCommand::Theme {
                    &mut self.ui_prefs.is_dark
                } else {
                    &mut self.ui_prefs.shows_minimap
                }) ^= true;
                self.ui_prefs.remember(&session.host.drafts);
            }
            AppCommand::FullScreen => {
                let app_window = &self.windows[self.number_of(window).unwrap_or(0)];
                app_window.set_full_screen(app_window.window.fullscreen().is_none());
            }
            AppCommand::SecondWindow | AppCommand::AudienceWindow => {
                let opened = self.toggle_second_window(event_loop, command == AppCommand::AudienceWindow);
                opened.unwrap_or_else(|error| {
                    self.session.notices.fail(&error.context("cannot open a second window"))
                });
            }
            AppCommand::SettingsFile => match self.settings_file.edit() {
                Ok(path) => {
                    session.notices.show(format!("The settings are in {}", path.display()), Severity::Lasting)
                }
                Err(error) => session.notices.fail(&error),
            },
            AppCommand::Log => {
                // This also makes the file, if nothing has been logged yet.
                tracing::info!(
                    "quadrille {} on {}, presenting by {}",
                    env!("CARGO_PKG_VERSION"),
                    std::env::consts::OS,
                    app_window.presenter_name()
                );
                if let Some(path) = crate::log::path() {
                    // Saying where it is will do where no editor starts.
                    let _ = open::that_detached(&path);
                    session.notices.show(format!("The log is in {}", path.display()), Severity::Lasting);
                }
            }
            AppCommand::Gather => session.gather(),
            AppCommand::Quit => self.is_closing = session.may_leave(),
            AppCommand::GoToPage
            | AppCommand::Search
            | AppCommand::Frames
            | AppCommand::Layers
            | AppCommand::MoreTools
            | AppCommand::ContextMenu
            | AppCommand::Settings
            | AppCommand::Places
            | AppCommand::Pages
            | AppCommand::Notes
            | AppCommand::Library
            | AppCommand::Notebook
            | AppCommand::Print
            | AppCommand::ImportPages
            | AppCommand::Export
            | AppCommand::Versions
            | AppCommand::Share
            | AppCommand::Menu
            | AppCommand::FocusControls
            | AppCommand::Commands => {
                // The audience's window has no controls to type into.
                if window != app_window.window.id() {
                    app_window.window.focus_window();
                }
                app_window.controls.open(command, session)
            }
        }
    }

    /// Asking again for the kind that is open closes it.
    fn toggle_second_window(&mut self, event_loop: &ActiveEventLoop, is_audience: bool) -> Result<()> {
        let other =
            (self.windows.len() > 1).then(|| self.remove_window(1 - self.session.editor.active_window()));
        if other.is_none_or(|other| other.is_audience != is_audience) {
            let mut app_window = AppWindow::new(
                event_loop,
                AppWindow::create_window(event_loop, None)?,
                self.presenter,
                &self.shared,
            );
            app_window.is_audience = is_audience;
            self.session.add_window(AppWindow::camera_of(&app_window.window), is_audience);
            self.windows.push(app_window);
            self.titled.clear();
        }
        Ok(())
    }

    pub(super) fn close_window(&mut self, window: WindowId) {
        let has_other = self.windows.iter().any(|other| other.window.id() != window && !other.is_audience);
        match self.number_of(window) {
            Some(number) if has_other => drop(self.remove_window(number)),
            _ => self.is_closing = self.session.may_leave(),
        }
    }

    fn remove_window(&mut self, number: usize) -> AppWindow {
        self.session.remove_window(number);
        self.windows.remove(number)
    }

    /// One document among several is named after itself.
    fn export_name(&self, choice: ExportChoice) -> String {
        let editor = &self.session.editor;
        let page = editor.current_page().and_then(|number| editor.board.layer().page(number));
        let frame = editor.selection().single_object().filter(|_| choice.extent == Extent::Frame);
        if let Some(title) = frame.and_then(|frame| frame.own_text()).filter(|title| !title.trim().is_empty())
        {
            return format!("{:.60}", title.replace(|letter: char| !letter.is_alphanumeric(), " ").trim());
        }
        match page.filter(|_| choice.extent == Extent::Document) {
            Some(page) => format!(
                "{} notes",
                page.document.title.rsplit_once('.').map_or(&*page.document.title, |split| split.0)
            ),
            None => self.session.suggested_name(),
        }
    }

    pub(super) fn take_choice(&mut self, choice: Choice) {
        match self.dialogs.closed(choice) {
            Choice::Nothing => {}
            Choice::Board(board) => self.dropped.push(board),
            Choice::Models(folder) => self.session.get_models(Some(folder)),
            Choice::Merge(copy) => self.session.merge(copy),
            Choice::Job(job) => self.session.start(*job),
            Choice::Name(path) => {
                self.session.save_as(path).unwrap_or_else(|error| self.session.notices.fail(&error));
                self.refit_second_window();
            }
        }
    }

    /// Goes to the copy of an invitation's board, unless that is open, and connects.
    pub(super) fn join(&mut self, invitation: Invitation) {
        if invitation.board == self.session.board_id && self.session.shared.is_host() {
            return self.session.notices.show(
                "That is this board's own invitation. Send it to someone else.".into(),
                Severity::Passing,
            );
        }

        let is_open = invitation.board == self.session.board_id && self.session.takes(&invitation);
        if is_open
            || self
                .switch_board(|drafts| share::open_copy(&share::place_for(&invitation, drafts)?, &invitation))
        {
            self.session.editor.preferences = self.preferences.clone();
            self.session.join(invitation).unwrap_or_else(|error| self.session.notices.fail(&error));
        }
    }

    /// Returns whether the present board was left.
    fn switch_board(&mut self, open: impl FnOnce(&Drafts) -> Result<BoardFile>) -> bool {
        if !self.session.may_leave() {
            return false;
        }
        // The board that is wanted may be the one that is still being tidied.
        self.finish_tidying();
        let (host, tool_settings) = (self.session.host.clone(), self.session.editor.tool_settings);
        let session = open(&host.drafts).and_then(|file| {
            Session::open(file, host.clone(), AppWindow::camera_of(&self.windows[0].window), None)
        });
        let is_opened = session.is_ok();
        match session.and_then(|session| std::mem::replace(&mut self.session, session).leave()) {
            Ok(tidy) => self.tidying = Some(std::thread::spawn(tidy)),
            Err(error) => self.session.notices.fail(&error),
        }
        self.session.editor.tool_settings = tool_settings;
        self.refit_second_window();
        is_opened
    }

    /// A new session starts with one viewport, which is for the first window.
    fn refit_second_window(&mut self) {
        if let Some(second) = self.windows.get(self.session.editor.viewports.len()) {
            self.session.add_window(AppWindow::camera_of(&second.window), second.is_audience);
        }
    }

    /// A board is opened, and anything else is imported.
    pub(super) fn take_dropped(&mut self) {
        let (boards, others): (Vec<_>, Vec<_>) = self.dropped.drain(..).partition(|path| is_board_name(path));
        if let Some(board) = boards.first().filter(|board| !is_same_place(board, self.session.path())) {
            self.switch_board(|_| BoardFile::open(board));
        }
        if !others.is_empty() {
            self.session
                .start(Job::Import(others.into_iter().map(Source::File).collect(), Default::default()));
        }
    }

    pub(super) fn open_addresses(&mut self) {
        for address in std::mem::take(&mut self.session.addresses) {
            if let Err(error) = open::that_detached(&address) {
                self.session.notices.show(format!("Cannot open {address:.200}: {error}"), Severity::Error);
            }
        }
    }
}
