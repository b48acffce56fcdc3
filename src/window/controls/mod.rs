//! The floating controls: laid out by egui, painted by Skia, and left alone unless they change.

mod icons;
mod layer;
mod messages;
mod style;
mod toolbar;

use std::time::Instant;

use egui::{Context, ViewportId};
use winit::event::WindowEvent;
use winit::window::Window;

use super::{Notice, Session};
use crate::document::StrokeStyle;
use crate::editor::{Shortcut, Tool};
use crate::geometry::{PixelSize, View};
use crate::render::Placed;
use icons::Icons;
use layer::Layer;

/// All that the controls show. While it stays the same and they get no input, egui does not run.
#[derive(PartialEq)]
struct Shown {
    size: PixelSize,
    tool: Tool,
    pen: StrokeStyle,
    zoom: f64,
    can_undo: bool,
    can_redo: bool,
    is_read_only: bool,
    is_empty: bool,
    notices: Vec<Notice>,
    unsaved: Option<String>,
    task: Option<(String, f32)>,
    passwords: usize,
    readout: Option<String>,
}

impl Shown {
    fn of(session: &Session, readout: Option<String>) -> Self {
        let editor = &session.editor;
        let View { size, .. } = editor.camera.view();
        Self {
            size,
            tool: editor.tool(),
            pen: editor.pen,
            zoom: editor.camera.zoom(),
            can_undo: editor.history().can_undo(),
            can_redo: editor.history().can_redo(),
            is_read_only: editor.read_only,
            is_empty: editor.layer().item_count() == 0 && !editor.is_in_gesture(),
            notices: session.notices.clone(),
            unsaved: session.unsaved().map(String::from),
            task: session.task.as_ref().map(|task| task.status()),
            passwords: session.passwords.len(),
            readout,
        }
    }
}

pub(super) struct Controls {
    state: egui_winit::State,
    layer: Layer,
    icons: Icons,
    shown: Option<Shown>,
    next_run: Option<Instant>,
    has_pointer: bool,
    /// What has been typed of a password.
    typed: String,
}

impl Controls {
    pub fn new(window: &Window) -> Self {
        let context = Context::default();
        style::apply(&context);
        let state = egui_winit::State::new(
            context,
            ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            None,
        );
        Self {
            state,
            layer: Layer::default(),
            icons: Icons::default(),
            shown: None,
            next_run: None,
            has_pointer: false,
            typed: String::new(),
        }
    }

    pub fn has_pointer(&self) -> bool {
        self.has_pointer
    }

    pub fn next_run(&self) -> Option<Instant> {
        self.next_run
    }

    pub fn overlays(&self) -> impl Iterator<Item = Placed> {
        self.layer.overlays()
    }

    /// Returns whether the event is for the controls rather than the board. A gesture that began
    /// on the board goes on under them.
    pub fn take(&mut self, window: &Window, event: &WindowEvent, is_in_gesture: bool) -> bool {
        let (context, had_pointer) = (self.state.egui_ctx(), self.has_pointer);
        let is_over = |at: winit::dpi::PhysicalPosition<f64>| {
            let at = egui::pos2(at.x as f32, at.y as f32) / context.pixels_per_point();
            !is_in_gesture
                && context.layer_id_at(at).is_some_and(|layer| layer.order != egui::Order::Background)
        };
        let is_asking = self.shown.as_ref().is_some_and(|shown| shown.passwords > 0);
        let (is_taken, is_heard) = match event {
            WindowEvent::CursorMoved { position, .. } => {
                self.has_pointer = is_over(*position);
                (self.has_pointer, self.has_pointer || had_pointer)
            }
            WindowEvent::Touch(touch) => {
                (false, is_over(touch.location) || self.state.is_any_pointer_button_down())
            }
            WindowEvent::MouseInput { .. } => {
                (had_pointer, had_pointer || self.state.is_any_pointer_button_down())
            }
            WindowEvent::KeyboardInput { .. } | WindowEvent::Ime(_) | WindowEvent::ModifiersChanged(_) => {
                (is_asking, is_asking)
            }
            WindowEvent::CursorLeft { .. }
            | WindowEvent::Focused(_)
            | WindowEvent::ScaleFactorChanged { .. } => (false, true),
            _ => (false, false),
        };
        if is_heard && self.state.on_window_event(window, event).repaint {
            self.next_run = Some(Instant::now());
        }
        is_taken
    }

    /// Brings the controls up to date, and returns what was clicked.
    pub fn run(&mut self, window: &Window, session: &mut Session, readout: Option<String>) -> Vec<Shortcut> {
        let (shown, now, mut clicked) = (Shown::of(session, readout), Instant::now(), Vec::new());
        if self.shown.as_ref() == Some(&shown) && self.next_run.is_none_or(|due| now < due) {
            return clicked;
        }
        let (context, input) = (self.state.egui_ctx().clone(), self.state.take_egui_input(window));
        let mut output = context.run_pass(input, |context| {
            toolbar::show(context, &shown, &mut self.icons, &mut session.editor.pen, &mut clicked);
            messages::show(context, &shown, &mut self.icons, session, &mut self.typed);
        });
        self.state.handle_platform_output(window, output.platform_output);
        self.layer.update(&context, output.shapes, &mut output.textures_delta);
        self.next_run = output
            .viewport_output
            .get(&ViewportId::ROOT)
            .and_then(|root| now.checked_add(root.repaint_delay));
        // egui places a card by the size that it had last time, so a change takes a second run.
        if self.shown.as_ref() != Some(&shown) {
            (self.shown, self.next_run) = (Some(shown), Some(now));
        }
        clicked
    }
}
