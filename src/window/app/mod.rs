//! One board in one or two windows: events go to the controls or the editor, and frames come back.

mod events;
mod requests;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Instant;

use anyhow::Result;
use winit::event_loop::{ActiveEventLoop, DeviceEvents};

use super::app_window::AppWindow;
use super::desktop::{SettingsFile, UiPrefs};
use super::dialogs::Dialogs;
use super::recovery::{Recovery, choose_presenter};
use super::{Launch, Message, SharedHandles};
use crate::editor::{Modifiers, Preferences, PresenterChoice};
use crate::formats::Source;
use crate::session::{Host, Session, Severity};

pub(super) struct App {
    /// They are numbered as the editor's viewports are.
    windows: Vec<AppWindow>,
    session: Session,
    dialogs: Dialogs,
    settings_file: SettingsFile,
    preferences: Arc<Preferences>,
    ui_prefs: UiPrefs,
    presenter: PresenterChoice,
    shared: SharedHandles,
    /// With this flag, one message wakes the loop however many workers call.
    wake_is_pending: Arc<AtomicBool>,
    modifiers: Modifiers,
    /// They arrive one by one, and are imported together.
    dropped: Vec<PathBuf>,
    /// The windows' titles name this board.
    titled: PathBuf,
    is_remembered: bool,
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    resting_view: Option<crate::geometry::View>,
    /// This thread tidies the board that was open before.
    tidying: Option<JoinHandle<Result<Vec<String>>>>,
    pub is_closing: bool,
}

impl App {
    pub fn new(event_loop: &ActiveEventLoop, launch: Launch, shared: SharedHandles) -> Result<Self> {
        let (proxy, presenter) = (&shared.proxy, choose_presenter(launch.presenter, &launch.drafts));
        event_loop.listen_device_events(DeviceEvents::Never);
        let (window, wake_is_pending) =
            (AppWindow::create_window(event_loop, launch.size)?, Arc::new(AtomicBool::new(false)));
        let (waker, is_pending) = (proxy.clone(), wake_is_pending.clone());
        let wake = Arc::new(move || {
            if !is_pending.swap(true, Ordering::AcqRel) {
                let _ = waker.send_event(Message::Wake);
            }
        });
        let ui_prefs = UiPrefs::recall(&launch.drafts);
        let host = Host {
            assets: launch.assets.into(),
            drafts: launch.drafts,
            clipboard: shared.clipboard.clone(),
            wake,
        };
        let mut session = Session::open(launch.file, host, AppWindow::camera_of(&window), launch.view)?;
        if launch.view.is_none() {
            session.editor.viewports[0].show_items(launch.just_imported.items.iter());
        }
        session.is_dark = ui_prefs.is_dark;
        // Painting starts now, while the rest is set up.
        session.update(Instant::now());
        session.notices.report_import(launch.just_imported.warnings);
        match launch.offer {
            Some(crate::session::Offer::Join(invitation)) => session.accept(*invitation),
            Some(offer) => session.notices.offer(offer, &session.host.drafts),
            None => {}
        }
        if !launch.sources.is_empty() {
            let (drafts, board, id) =
                (session.host.drafts.clone(), session.path().to_owned(), session.board_id);
            std::thread::spawn(move || drafts.remember_sources(&Source::paths(&launch.sources), &board, id));
        }
        if let Some(import) = launch.import {
            session.jobs.keeps_view = launch.view.is_some();
            session.start(import);
        }
        shared.recovery.note_board(session.path());
        if let Some(notice) = Recovery::note_restart(&session.host.drafts) {
            session.notices.show(notice.into(), Severity::Lasting);
        }
        let mut app = Self {
            windows: vec![AppWindow::new(event_loop, window, presenter, &shared)],
            preferences: session.editor.preferences.clone(),
            dialogs: Dialogs::new(proxy.clone()),
            settings_file: SettingsFile::of_user(),
            presenter,
            shared: shared.clone(),
            modifiers: Modifiers::default(),
            dropped: Vec::new(),
            titled: PathBuf::new(),
            is_remembered: false,
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            resting_view: None,
            tidying: None,
            is_closing: false,
            session,
            ui_prefs,
            wake_is_pending,
        };
        app.read_settings();
        if let Some(invitation) = app.session.shared.accepted.take() {
            app.join(invitation);
            app.session.shared.needs_view &= launch.view.is_none();
        }
        Ok(app)
    }

    /// The windows go first, since tidying a large board may take a moment.
    pub fn close(mut self) -> Result<Vec<String>> {
        self.windows.iter().for_each(|app_window| app_window.window.set_visible(false));
        // The stroke under way may be what makes a draft worth remembering.
        self.session.flush();
        self.retitle();
        let earlier = self.join_tidying();
        Ok([self.session.close()?, earlier?].concat())
    }

    fn join_tidying(&mut self) -> Result<Vec<String>> {
        let Some(thread) = self.tidying.take() else { return Ok(Vec::new()) };
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn finish_tidying(&mut self) {
        match self.join_tidying() {
            Ok(warnings) => self.session.notices.warn(warnings),
            Err(error) => self.session.notices.fail(&error),
        }
    }

    /// After a mistake in the file, the settings stay as they were.
    fn read_settings(&mut self) {
        match self.settings_file.read_if_changed() {
            Some(Ok(preferences)) => self.preferences = preferences.into(),
            Some(Err(error)) => self.session.notices.fail(&error),
            None => {}
        }
    }

    /// Runs after each batch of events. Returns when to run again, if no event comes first.
    pub fn advance(&mut self, event_loop: &ActiveEventLoop) -> Result<Option<Instant>> {
        self.end_batch();
        self.take_dropped();
        self.open_addresses();
        if let Some(invitation) = self.session.shared.accepted.take() {
            self.join(invitation);
        }
        if self.tidying.as_ref().is_some_and(JoinHandle::is_finished) {
            self.finish_tidying();
        }
        (self.session.shows_minimap, self.session.editor.preferences) =
            (self.ui_prefs.shows_minimap, self.preferences.clone());
        self.session.is_dark = self.ui_prefs.is_dark;
        let started = Instant::now();
        let mut again = Vec::from_iter(self.session.update(started));
        let is_due = |app_window: &AppWindow| started >= app_window.next_frame;

        let mut requests = Vec::new();
        for (number, app_window) in self
            .windows
            .iter_mut()
            .enumerate()
            .filter(|(_, app_window)| is_due(app_window) && !app_window.is_audience)
        {
            let readout = app_window.inspector.as_ref().map(|inspector| inspector.readout());
            let asked = app_window.controls.run(&app_window.window, &mut self.session, number, readout);
            requests.extend(asked.into_iter().map(|request| (app_window.window.id(), request)));
        }
        // A panel may have moved the view or started work.
        if !requests.is_empty() || self.windows.iter().any(|app_window| app_window.controls.has_panel()) {
            again.extend((!requests.is_empty()).then_some(started));
            for (window, request) in requests {
                self.request(event_loop, window, request);
            }
            again.extend(self.session.update(started));
        }
        self.retitle();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        {
            let (view, is_idle) = (self.session.editor.camera().view(), self.session.is_idle());
            super::memory::return_gaps_when_due(
                started,
                is_idle && self.resting_view.replace(view) != Some(view),
            );
        }

        for (number, app_window) in self.windows.iter_mut().enumerate() {
            if !is_due(app_window) {
                again.push(app_window.next_frame);
                continue;
            }
            let mut frame = self.session.frame(number);
            if number == self.session.editor.active_window() {
                app_window.follow_editor(event_loop, &self.session);
                again.extend(app_window.inspect(&mut frame, &self.session).then_some(started));
            }
            app_window.show(frame, started)?;
            if !app_window.is_audience {
                again.extend(app_window.controls.next_run());
            }
        }
        again.extend(self.session.shared.accepted.is_some().then_some(started));
        Ok(again.into_iter().min())
    }

    fn retitle(&mut self) {
        let (path, drafts) = (self.session.path(), &self.session.host.drafts);
        if self.titled != path {
            for app_window in &self.windows {
                let states = [
                    (app_window.is_audience, " (audience)"),
                    (self.session.editor.board.read_only, " (read-only)"),
                    (drafts.holds(path), " (draft)"),
                ];
                let state = states.into_iter().find(|state| state.0).map_or("", |state| state.1);
                app_window.window.set_title(&format!("{}{state} - quadrille", drafts.title(path)));
            }
            self.shared.recovery.note_board(path);
            (self.titled, self.is_remembered) = (path.into(), false);
        }
        // An empty draft will be deleted, and must not displace the last real board.
        if !self.is_remembered && !self.session.is_unused_draft() {
            drafts.remember(path);
            self.is_remembered = true;
        }
    }
}
