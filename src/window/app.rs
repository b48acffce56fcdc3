//! The event loop: events go to the controls or the editor, and frames go out at the display's rate.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, DeviceEvents, EventLoopProxy};
use winit::window::{Window, WindowId};

use super::controls::Controls;
use super::cursors::Cursors;
use super::dialogs::{Choice, Dialogs};
use super::inspector::Inspector;
use super::pointer::Pointer;
use super::present::Presenter;
use super::{Launch, Message, Session, keyboard};
use crate::editor::{Input, Modifiers, Shortcut};
use crate::formats::Source;
use crate::geometry::{Camera, PixelSize};
use crate::render::{Frame, Pages};
use crate::store::{BoardFile, Drafts};

const USUAL_SIZE: PixelSize = PixelSize::new(1280, 860);
/// For a display that reports no rate of its own.
const USUAL_MILLIHERTZ: u32 = 240_000;

/// winit gives out windows only once its loop runs, so the app is made from within it.
pub(super) struct Host {
    launch: Option<Launch>,
    proxy: EventLoopProxy<Message>,
    app: Option<App>,
    failure: Option<anyhow::Error>,
}

impl Host {
    pub fn new(launch: Launch, proxy: EventLoopProxy<Message>) -> Self {
        Self { launch: Some(launch), proxy, app: None, failure: None }
    }

    pub fn finish(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    fn with_app(&mut self, event_loop: &ActiveEventLoop, act: impl FnOnce(&mut App) -> Result<()>) {
        let Some(app) = self.app.as_mut().filter(|app| !app.is_closing) else { return };
        self.failure = self.failure.take().or(act(app).err());
        if self.failure.is_some() || app.is_closing {
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<Message> for Host {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| App::new(event_loop, launch, &self.proxy)) {
            None => {}
            Some(Ok(app)) => self.app = Some(app),
            Some(Err(error)) => {
                self.failure = Some(error.context("cannot open the window"));
                event_loop.exit();
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.with_app(event_loop, |app| app.window_event(event));
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, message: Message) {
        self.with_app(event_loop, |app| app.message(message));
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.with_app(event_loop, |app| {
            event_loop
                .set_control_flow(app.advance(event_loop)?.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
            Ok(())
        });
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(app) = self.app.take() {
            self.failure = self.failure.take().or(app.session.close(&app.drafts).err());
        }
    }
}

/// Wakes the loop, with at most one message on its way however many workers call.
#[derive(Clone)]
struct Waker {
    proxy: EventLoopProxy<Message>,
    is_pending: Arc<AtomicBool>,
}

impl Waker {
    fn callback(&self) -> impl Fn() + Send + Sync + 'static {
        let waker = self.clone();
        move || {
            if !waker.is_pending.swap(true, Ordering::AcqRel) {
                let _ = waker.proxy.send_event(Message::Wake);
            }
        }
    }
}

struct App {
    window: Arc<Window>,
    presenter: Presenter,
    session: Session,
    controls: Controls,
    pointer: Pointer,
    cursors: Cursors,
    dialogs: Dialogs,
    inspector: Option<Inspector>,
    pages: Arc<Pages>,
    drafts: Drafts,
    waker: Waker,
    modifiers: Modifiers,
    /// They arrive one by one, and are imported together.
    dropped: Vec<PathBuf>,
    /// The board that the title names.
    titled: PathBuf,
    /// `None` when the screen must be drawn whole.
    shown: Option<Frame>,
    frame_interval: Duration,
    next_frame: Instant,
    /// What the last frame took, for F3.
    frame_time: Duration,
    is_remembered: bool,
    is_closing: bool,
}

impl App {
    fn new(event_loop: &ActiveEventLoop, launch: Launch, proxy: &EventLoopProxy<Message>) -> Result<Self> {
        event_loop.listen_device_events(DeviceEvents::Never);
        let size = launch.size.unwrap_or_else(|| {
            let screen = event_loop
                .primary_monitor()
                .map(|screen| screen.size().to_logical::<u32>(screen.scale_factor()));
            screen.map_or(USUAL_SIZE, |screen| {
                USUAL_SIZE.min(PixelSize::new(screen.width, screen.height) * 9 / 10)
            })
        });
        let attributes = Window::default_attributes()
            .with_title("quadrille")
            .with_inner_size(LogicalSize::new(size.width, size.height));
        #[cfg(target_os = "linux")]
        let attributes =
            winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "quadrille", "quadrille");
        let window = Arc::new(event_loop.create_window(attributes)?);

        #[cfg(target_os = "linux")]
        let devices = super::x11::connect(&window, proxy);
        #[cfg(not(target_os = "linux"))]
        let devices = None;

        let (pages, waker) =
            (Arc::new(launch.pages), Waker { proxy: proxy.clone(), is_pending: Arc::default() });
        let camera = Camera::new(inner_size(&window), window.scale_factor());
        let mut session = Session::open(launch.file, pages.clone(), camera, launch.view, waker.callback())?;
        if launch.view.is_none() {
            session.editor.show(&launch.just_imported);
        }
        // Painting starts now, while the rest is set up.
        session.update(Instant::now());
        if !launch.imports.is_empty() {
            session.import(launch.imports);
        }
        Ok(Self {
            presenter: Presenter::new(window.clone(), launch.presenter)?,
            controls: Controls::new(&window),
            pointer: Pointer::new(devices),
            cursors: Cursors::default(),
            dialogs: Dialogs::new(proxy.clone()),
            inspector: None,
            frame_interval: frame_interval(&window),
            drafts: launch.drafts,
            modifiers: Modifiers::default(),
            dropped: Vec::new(),
            titled: PathBuf::new(),
            shown: None,
            next_frame: Instant::now(),
            frame_time: Duration::ZERO,
            is_remembered: false,
            is_closing: false,
            window,
            session,
            pages,
            waker,
        })
    }

    fn window_event(&mut self, event: WindowEvent) -> Result<()> {
        let is_taken = self.controls.take(&self.window, &event, self.session.editor.is_in_gesture());
        let editor = &mut self.session.editor;
        self.pointer.translate(
            &event,
            self.modifiers,
            editor.camera.display_scale(),
            &mut |input| match input {
                Input::Press { .. } | Input::Move { .. } if is_taken => editor.handle(Input::Leave),
                input => editor.handle(input),
            },
        );
        match event {
            WindowEvent::Destroyed => self.is_closing = true,
            WindowEvent::CloseRequested => self.shortcut(Shortcut::Quit),
            WindowEvent::RedrawRequested | WindowEvent::Occluded(false) => self.shown = None,
            WindowEvent::Resized(_) | WindowEvent::ScaleFactorChanged { .. } => {
                editor.camera.resize(inner_size(&self.window), self.window.scale_factor())
            }
            WindowEvent::Moved(_) => self.frame_interval = frame_interval(&self.window),
            WindowEvent::Focused(false) => editor.handle(Input::LostFocus),
            WindowEvent::ModifiersChanged(modifiers) => {
                self.modifiers = keyboard::modifiers(modifiers.state())
            }
            WindowEvent::DroppedFile(path) => self.dropped.push(path),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } if !is_taken => {
                keyboard::space(&event).into_iter().for_each(|input| editor.handle(input));
                keyboard::shortcut(&event, self.modifiers)
                    .into_iter()
                    .for_each(|shortcut| self.shortcut(shortcut));
            }
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Wake => self.waker.is_pending.store(false, Ordering::Release),
            Message::Quit => self.is_closing = true,
            #[cfg(target_os = "linux")]
            Message::Input(input) => self.session.editor.handle(input),
            Message::Chosen(choice) => match self.dialogs.closed(choice) {
                Choice::Nothing => {}
                Choice::Files(files) => self.dropped.extend(files),
                Choice::Name(path) => {
                    if let Err(error) = self.session.save_as(path, self.drafts.holds(self.session.path())) {
                        self.session.say(format!("{error:#}"), true);
                    }
                }
            },
        }
        Ok(())
    }

    fn shortcut(&mut self, shortcut: Shortcut) {
        match shortcut {
            Shortcut::Editor(command) => self.session.editor.handle(Input::Command(command)),
            Shortcut::NewBoard => self.switch_board(BoardFile::create_draft),
            Shortcut::OpenBoard => self.dialogs.open_board(self.session.path()),
            Shortcut::NameBoard => self.dialogs.name_board(),
            Shortcut::Import => self.dialogs.import(),
            Shortcut::Inspect => self.inspector = self.inspector.is_none().then(Inspector::default),
            Shortcut::Quit => self.is_closing = self.session.may_leave(),
        }
    }

    fn switch_board(&mut self, open: impl FnOnce(&Drafts) -> Result<BoardFile>) {
        if !self.session.may_leave() {
            return;
        }
        let camera = Camera::new(inner_size(&self.window), self.window.scale_factor());
        let session = open(&self.drafts)
            .and_then(|file| Session::open(file, self.pages.clone(), camera, None, self.waker.callback()));
        if let Err(error) =
            session.and_then(|session| std::mem::replace(&mut self.session, session).close(&self.drafts))
        {
            self.session.say(format!("{error:#}"), true);
        }
    }

    /// A board is opened, and anything else is imported.
    fn take_dropped(&mut self) {
        let (boards, others): (Vec<_>, Vec<_>) =
            self.dropped.drain(..).partition(|path| crate::store::is_board_name(path));
        if let Some(board) =
            boards.first().filter(|board| !crate::store::is_same_place(board, self.session.path()))
        {
            self.switch_board(|_| BoardFile::open(board));
        }
        if !others.is_empty() {
            self.session.import(others.into_iter().map(Source::File).collect());
        }
    }

    /// Runs after each batch of events. Returns when to run again, if no event comes first.
    fn advance(&mut self, event_loop: &ActiveEventLoop) -> Result<Option<Instant>> {
        self.pointer.end_batch(&mut |input| self.session.editor.handle(input));
        self.take_dropped();
        let started = Instant::now();
        let mut again = self.session.update(started);
        if started < self.next_frame {
            return Ok(Some(again.map_or(self.next_frame, |again| again.min(self.next_frame))));
        }
        let readout = self.inspector.as_ref().map(Inspector::readout);
        let shortcuts = self.controls.run(&self.window, &mut self.session, readout);
        if !shortcuts.is_empty() {
            shortcuts.into_iter().for_each(|shortcut| self.shortcut(shortcut));
            self.session.update(started);
            again = Some(started);
        }
        self.cursors.show(
            event_loop,
            &self.window,
            (!self.controls.has_pointer()).then(|| self.session.editor.active_tool()),
        );
        self.retitle();

        let mut frame = self.session.frame();
        if let Some(inspector) = &mut self.inspector {
            let (overlay, is_new) = inspector.overlay(&self.session, self.frame_time, self.presenter.name());
            frame.overlays.push(overlay);
            again = is_new.then_some(started).or(again);
        }
        frame.overlays.extend(self.controls.overlays());
        if self.shown.as_ref() != Some(&frame) {
            self.presenter.present(&frame, self.shown.is_none())?;
            self.shown = Some(frame);
            // Counted from the last due time, so that a late frame does not delay all later ones.
            self.next_frame = (self.next_frame + self.frame_interval).max(started + self.frame_interval / 2);
            self.frame_time = started.elapsed();
        }
        Ok(again.into_iter().chain(self.controls.next_run()).min())
    }

    fn retitle(&mut self) {
        let path = self.session.path();
        if self.titled != path {
            self.window.set_title(&title(path, self.drafts.holds(path), self.session.editor.read_only));
            (self.titled, self.is_remembered) = (path.into(), false);
        }
        // An empty draft will be deleted, and must not displace the last real board.
        if !self.is_remembered && !self.session.is_unused_draft(&self.drafts) {
            self.drafts.remember(path);
            self.is_remembered = true;
        }
    }
}

fn title(board: &Path, is_draft: bool, is_read_only: bool) -> String {
    let remark = if is_read_only {
        " (read-only)"
    } else if is_draft {
        " (draft)"
    } else {
        ""
    };
    format!("{}{remark} - quadrille", board.file_stem().unwrap_or_default().to_string_lossy())
}

fn inner_size(window: &Window) -> PixelSize {
    let size = window.inner_size();
    PixelSize::new(size.width, size.height).max(PixelSize::splat(1))
}

fn frame_interval(window: &Window) -> Duration {
    let rate =
        window.current_monitor().and_then(|screen| screen.refresh_rate_millihertz()).filter(|&rate| rate > 0);
    Duration::from_secs(1000) / rate.unwrap_or(USUAL_MILLIHERTZ)
}
