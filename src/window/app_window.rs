//! One window: its input, its controls, and its frames, which go out at the display's rate.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Fullscreen, Window};

use super::SharedHandles;
use super::controls::Controls;
use super::cursors::Cursors;
use super::input::Pointer;
use super::inspector::Inspector;
use super::present::Presenter;
use crate::editor::{self, PresenterChoice};
use crate::geometry::{Camera, PixelRect, PixelSize};
use crate::render::Frame;
use crate::session::Session;

const USUAL_SIZE: PixelSize = PixelSize::new(1280, 860);
/// This rate is assumed for a display that reports none of its own.
const USUAL_MILLIHERTZ: u32 = 240_000;

/// A hidden window gets no callbacks, and its controls must still run now and then.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

pub(super) struct AppWindow {
    pub window: Arc<Window>,
    pub controls: Controls,
    pub pointer: Pointer,
    pub inspector: Option<Inspector>,
    /// An audience's window has no controls, and is not drawn in.
    pub is_audience: bool,
    presenter: Presenter,
    cursors: Cursors,
    /// `None` when the screen must be drawn whole.
    shown: Option<Frame>,
    frame_interval: Duration,
    pub next_frame: Instant,
    /// Wayland says when it wants a frame, and has no rate to go by before the window shows.
    has_frame_callbacks: bool,
    awaits_callback: bool,
    /// F3 shows how long the last frame took.
    frame_time: Duration,
    was_presenting: bool,
    /// The input method was last told of this caret, and of whether the controls had it then.
    caret: Option<(PixelRect, bool)>,
}

impl AppWindow {
    /// It is hidden until [`Self::new`], since AccessKit must be set up before a window shows.
    pub fn create_window(event_loop: &ActiveEventLoop, size: Option<PixelSize>) -> Result<Arc<Window>> {
        let size = size.unwrap_or_else(|| {
            let monitor = event_loop
                .primary_monitor()
                .map(|monitor| monitor.size().to_logical::<u32>(monitor.scale_factor()));
            monitor.map_or(USUAL_SIZE, |monitor| {
                USUAL_SIZE.min(PixelSize::new(monitor.width, monitor.height) * 9 / 10)
            })
        });
        let attributes = Window::default_attributes()
            .with_title("quadrille")
            .with_visible(false)
            .with_inner_size(LogicalSize::new(size.width, size.height));
        #[cfg(target_os = "linux")]
        let attributes =
            winit::platform::x11::WindowAttributesExtX11::with_name(attributes, "quadrille", "quadrille");
        Ok(event_loop.create_window(attributes)?.into())
    }

    pub fn new(
        event_loop: &ActiveEventLoop,
        window: Arc<Window>,
        presenter: PresenterChoice,
        shared: &SharedHandles,
    ) -> Self {
        let proxy = &shared.proxy;
        let controls = Controls::new(event_loop, &window, proxy.clone());
        window.set_visible(true);
        #[cfg(target_os = "linux")]
        let devices = super::input::x11::connect(&window, super::Message::forwarder(proxy));
        #[cfg(not(target_os = "linux"))]
        let devices = None;
        Self {
            presenter: Presenter::new(window.clone(), presenter, shared.recovery.clone()),
            has_frame_callbacks: super::is_wayland(event_loop),
            awaits_callback: false,
            frame_interval: frame_interval(&window),
            pointer: Pointer::new(devices),
            inspector: None,
            is_audience: false,
            cursors: Cursors::default(),
            shown: None,
            next_frame: Instant::now(),
            frame_time: Duration::ZERO,
            was_presenting: false,
            caret: None,
            controls,
            window,
        }
    }

    pub fn camera_of(window: &Window) -> Camera {
        let size = window.inner_size();
        Camera::new(PixelSize::new(size.width, size.height).max(PixelSize::splat(1)), window.scale_factor())
    }

    pub fn exposed(&mut self) {
        self.shown = None;
    }

    pub fn redraw_requested(&mut self) {
        self.next_frame = self.next_frame.min(Instant::now());
        if !std::mem::take(&mut self.awaits_callback) || self.presenter.has_news() {
            self.exposed();
        }
    }

    /// It may now be on a display with another rate.
    pub fn moved(&mut self) {
        self.frame_interval = frame_interval(&self.window);
    }

    pub fn presenter_name(&self) -> &'static str {
        self.presenter.name()
    }

    pub fn set_full_screen(&self, is_full: bool) {
        self.window.set_fullscreen(is_full.then_some(Fullscreen::Borderless(None)));
    }

    /// Has the desktop follow the editor: the pointer's shape, full screen and the input method.
    pub fn follow_editor(&mut self, event_loop: &ActiveEventLoop, session: &Session) {
        let editor = &session.editor;
        self.cursors.show(
            event_loop,
            &self.window,
            (!self.controls.has_pointer()).then(|| {
                if self.controls.is_picking_color() {
                    editor::Cursor::Crosshair
                } else {
                    editor::cursor(editor)
                }
            }),
        );
        if std::mem::replace(&mut self.was_presenting, editor.viewport().is_presenting())
            != editor.viewport().is_presenting()
        {
            self.set_full_screen(editor.viewport().is_presenting());
        }
        let caret = editor.text.as_ref().map(|text| {
            (
                editor.camera().view().rect_to_screen(text.caret()).round().to_i64(),
                self.controls.has_input_method(),
            )
        });
        if std::mem::replace(&mut self.caret, caret) != caret && !self.controls.has_input_method() {
            self.window.set_ime_allowed(caret.is_some());
            if let Some((area, _)) = caret {
                let (corner, size) = (area.min.to_f64(), area.size().to_f64());
                self.window.set_ime_cursor_area(
                    PhysicalPosition::new(corner.x, corner.y),
                    PhysicalSize::new(size.width, size.height),
                );
            }
        }
    }

    /// Adds F3's overlay. Returns whether its readout has changed.
    pub fn inspect(&mut self, frame: &mut Frame, session: &Session) -> bool {
        let Some(inspector) = &mut self.inspector else { return false };
        let (overlay, is_new) = inspector.overlay(session, self.frame_time, self.presenter.name());
        frame.overlays.push(overlay);
        is_new
    }

    /// Presents a frame with the controls over it, unless nothing has changed. Work on it began at `started`.
    pub fn show(&mut self, mut frame: Frame, started: Instant) -> Result<()> {
        frame.overlays.extend(self.controls.overlays());
        if self.shown.as_ref() != Some(&frame) {
            self.window.pre_present_notify();
            self.presenter.present(&frame, self.shown.is_none())?;
            self.shown = Some(frame);
            // It counts from the last due time, so that a late frame does not delay all later ones.
            self.next_frame = (self.next_frame + self.frame_interval).max(started + self.frame_interval / 2);
            if self.has_frame_callbacks {
                // winit holds this back until the compositor's callback.
                self.window.request_redraw();
                (self.next_frame, self.awaits_callback) = (started + LONGEST_WAIT, true);
            }
            self.frame_time = started.elapsed();
        }
        Ok(())
    }
}

fn frame_interval(window: &Window) -> Duration {
    let rate = window
        .current_monitor()
        .and_then(|monitor| monitor.refresh_rate_millihertz())
        .filter(|&rate| rate > 0);
    Duration::from_secs(1000) / rate.unwrap_or(USUAL_MILLIHERTZ)
}
