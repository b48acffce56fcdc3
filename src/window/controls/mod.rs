//! The floating controls: laid out by egui, painted by Skia, and left alone unless they change.

mod bidi;
mod comment;
mod context;
mod dialog;
mod fonts;
mod formula;
mod icons;
mod link_preview;
mod messages;
mod minimap;
mod painter;
pub(super) mod panels;
mod pictures;
mod presenter;
mod request;
pub(super) mod state;
mod style;
mod style_panel;
mod toolbars;
mod widgets;

use std::time::Instant;

use egui::{Context, Event, Pos2, ViewportId};
use egui_winit::accesskit_winit;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoopProxy};
use winit::window::Window;

pub(super) use request::{ExportChoice, Extent, Request};

use super::Message;
use crate::editor::{AppCommand, Button, Input};
use crate::geometry::ScreenPoint;
use crate::render::Sprite;
use crate::session::{Clipboard, ClipboardData, Session};
use painter::UiPainter;
use state::UiState;
use widgets::Widgets;

pub(super) struct Controls {
    state: egui_winit::State,
    painter: UiPainter,
    widgets: Widgets,
    shown: Option<UiState>,
    next_run: Option<Instant>,
    pointer: Pos2,
    has_pointer: bool,
    /// The button that was pressed on the controls and is still down.
    held: Option<Button>,
}

impl Controls {
    /// The window must still be hidden.
    pub fn new(event_loop: &ActiveEventLoop, window: &Window, proxy: EventLoopProxy<Message>) -> Self {
        let mut state = egui_winit::State::new(
            Context::default(),
            ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            None,
        );
        state.init_accesskit(event_loop, window, proxy);
        fonts::install(state.egui_ctx());
        Self {
            state,
            painter: UiPainter::default(),
            widgets: Widgets::default(),
            shown: None,
            next_run: None,
            pointer: Pos2::ZERO,
            has_pointer: false,
            held: None,
        }
    }

    pub fn has_pointer(&self) -> bool {
        self.has_pointer
    }

    pub fn has_panel(&self) -> bool {
        self.widgets.panel.is_some() || self.held.is_some() || self.widgets.style.colors.eyedropper.is_some()
    }

    /// Has the keys that follow wait for the field that the editor has asked for, if it has asked anew.
    pub fn follow_requests(&mut self, session: &mut Session) {
        if let Some(at) = session.editor.menu_request.take() {
            (self.widgets.context_menu, self.next_run) = (Some(self.in_points(at)), Some(Instant::now()));
            session.editor.menu_place = Some(session.editor.camera().view().to_world(at));
        }
        if self.widgets.follow_requests(session) {
            self.next_run = Some(Instant::now());
        }
    }

    pub fn has_input_method(&self) -> bool {
        self.state.allow_ime()
    }

    pub fn is_in_field(&self) -> bool {
        self.widgets.wants_focus || self.state.egui_ctx().text_edit_focused()
    }

    pub fn release_keys(&mut self) {
        widgets::release_keys(self.state.egui_ctx());
        self.next_run = Some(Instant::now());
    }

    pub fn next_run(&self) -> Option<Instant> {
        self.next_run
    }

    pub fn overlays(&self) -> impl Iterator<Item = Sprite> {
        self.painter.overlays()
    }

    /// Opens the panel that a shortcut stands for, or closes it if it is open.
    pub fn open(&mut self, command: AppCommand, session: &mut Session) {
        self.widgets.open(command, session);
        self.next_run = Some(Instant::now());
    }

    /// Returns whether one was open.
    pub fn close_panel(&mut self, session: &mut Session) -> bool {
        self.next_run = Some(Instant::now());
        self.widgets.close(session)
    }

    /// Closes the context menu, the colour picker and the like. Returns whether any was open.
    pub fn close_popups(&mut self) -> bool {
        let was_open = self.widgets.context_menu.take().is_some() | self.widgets.style.fold();
        self.next_run = if was_open { Some(Instant::now()) } else { self.next_run };
        was_open
    }

    pub fn has_context_menu(&self) -> bool {
        self.widgets.context_menu.is_some()
    }

    pub fn is_picking_color(&self) -> bool {
        self.widgets.style.colors.eyedropper.is_some()
    }

    /// Takes an event that is not a pointer's. Returns whether the controls have the keyboard.
    pub fn take(
        &mut self,
        window: &Window,
        event: &WindowEvent,
        is_pen_near: bool,
        clipboard: &dyn Clipboard,
    ) -> bool {
        let has_keys =
            self.widgets.wants_focus || self.state.egui_ctx().memory(|memory| memory.focused().is_some());
        let is_heard = match event {
            WindowEvent::Touch(touch) => {
                !is_pen_near
                    && (self.covers(ScreenPoint::new(touch.location.x, touch.location.y))
                        || self.state.is_any_pointer_button_down())
            }
            WindowEvent::KeyboardInput { event, .. } if has_keys => {
                let may_paste = event.state.is_pressed()
                    && event
                        .text
                        .as_ref()
                        .is_none_or(|text| text.eq_ignore_ascii_case("v") || !text.is_ascii())
                    && self.widgets.is_commanding;
                if may_paste && let Some(text) = clipboard.get(true).text {
                    self.state.set_clipboard_text(text);
                }
                true
            }
            WindowEvent::Ime(_) => has_keys,
            WindowEvent::ModifiersChanged(modifiers) => {
                self.widgets.is_commanding = super::input::keyboard::modifiers(modifiers.state()).command;
                // egui must know, but need not run for it.
                let _ = self.state.on_window_event(window, event);
                false
            }
            WindowEvent::Focused(_)
            | WindowEvent::ScaleFactorChanged { .. }
            | WindowEvent::Moved(_)
            | WindowEvent::Resized(_) => true,
            _ => false,
        };
        if is_heard && self.state.on_window_event(window, event).repaint {
            self.next_run = Some(Instant::now());
        }
        has_keys
    }

    /// Takes an event from a screen reader.
    pub fn take_access(&mut self, event: accesskit_winit::WindowEvent) {
        match event {
            accesskit_winit::WindowEvent::InitialTreeRequested => self.state.egui_ctx().enable_accesskit(),
            accesskit_winit::WindowEvent::ActionRequested(request) => {
                self.state.on_accesskit_action_request(request)
            }
            accesskit_winit::WindowEvent::AccessibilityDeactivated => {
                self.state.egui_ctx().disable_accesskit()
            }
        }
        self.next_run = Some(Instant::now());
    }

    fn in_points(&self, at: ScreenPoint) -> Pos2 {
        Pos2::from(at.to_f32().to_array()) / self.state.egui_ctx().pixels_per_point()
    }

    fn covers(&self, at: ScreenPoint) -> bool {
        self.state
            .egui_ctx()
            .layer_id_at(self.in_points(at))
            .is_some_and(|layer| matches!(layer.order, egui::Order::Middle | egui::Order::Foreground))
    }

    /// Returns whether the event is for the controls rather than the board. A gesture that began
    /// on the board goes on under them, and one that began on them never reaches the board.
    pub fn take_pointer(&mut self, input: &Input, editor: &crate::editor::Editor) -> bool {
        let is_in_gesture = editor.is_in_gesture();
        let had_pointer = self.has_pointer;
        if let Input::Press { at, .. } | Input::Move { at, .. } = *input {
            // A new press means that the last one's release was lost.
            self.held.take_if(|held| matches!(input, Input::Press { button, .. } if button == held));
            (self.pointer, self.has_pointer) =
                (self.in_points(at), self.held.is_some() || (!is_in_gesture && self.covers(at)));
        }
        let click = |pressed| Event::PointerButton {
            pos: self.pointer,
            button: egui::PointerButton::Primary,
            pressed,
            modifiers: Default::default(),
        };
        let (events, is_taken) = match *input {
            Input::Press { button, .. } if self.has_pointer => {
                self.held = Some(button);
                (vec![Event::PointerMoved(self.pointer), click(true)], true)
            }
            Input::Press { at, button, .. }
                if let Some((_, spot)) = &mut self.widgets.style.colors.eyedropper =>
            {
                (*spot, self.held) = (Some(editor.camera().view().to_world(at)), Some(button));
                (vec![Event::PointerGone], true)
            }
            Input::Press { button, .. } => {
                widgets::release_keys(self.state.egui_ctx());
                // The press that puts a menu away leaves no dot.
                let had_menu = self.widgets.context_menu.take().is_some();
                let was_open = self.widgets.panel.take_if(|panel| panel.closes_on_board_press()).is_some()
                    || (had_menu && button == Button::Primary);
                let is_changed = self.widgets.style.fold() || had_menu;
                self.held = was_open.then_some(button);
                (
                    Vec::from_iter(
                        (was_open || is_changed || self.widgets.panel.is_some())
                            .then_some(Event::PointerGone),
                    ),
                    was_open,
                )
            }
            Input::Release(button) if self.held == Some(button) => {
                self.held = None;
                (vec![click(false)], true)
            }
            Input::Move { .. } if self.has_pointer => (vec![Event::PointerMoved(self.pointer)], true),
            Input::Move { .. } | Input::Leave if had_pointer && self.held.is_none() => {
                self.has_pointer = false;
                (vec![Event::PointerGone], false)
            }
            Input::Wheel(notches)
                if self.has_pointer
                    && (self.widgets.panel.is_some()
                        || self.widgets.context_menu.is_some()
                        || self.widgets.style.rect.is_some_and(|rect| rect.contains(self.pointer))
                        || self.shown.as_ref().is_some_and(UiState::has_card)) =>
            {
                let (delta, phase) =
                    (egui::Vec2::from(notches.to_f32().to_array()) * 60.0, egui::TouchPhase::Move);
                (
                    vec![Event::MouseWheel {
                        unit: egui::MouseWheelUnit::Point,
                        delta,
                        phase,
                        source: egui::MouseWheelSource::Wheel,
                        modifiers: Default::default(),
                    }],
                    true,
                )
            }
            _ => (Vec::new(), false),
        };
        if !events.is_empty() {
            self.state.egui_input_mut().events.extend(events);
            self.next_run = Some(Instant::now());
        }
        is_taken
    }

    /// Brings the controls up to date, and returns what was asked for.
    pub fn run(
        &mut self,
        window: &Window,
        session: &mut Session,
        number: usize,
        readout: Option<String>,
    ) -> Vec<Request> {
        self.follow_requests(session);
        let is_dark = session.is_dark;
        let (shown, now, mut requests) = (UiState::of(session, number, readout), Instant::now(), Vec::new());
        if self.shown.as_ref() == Some(&shown) && self.next_run.is_none_or(|due| now < due) {
            return requests;
        }
        let (context, input) = (self.state.egui_ctx().clone(), self.state.take_egui_input(window));
        if self.shown.as_ref().is_none_or(|before| before.is_dark != is_dark) {
            style::apply(&context, is_dark);
        }
        let mut output =
            context.run_pass(input, |context| requests.extend(self.widgets.show(context, &shown, session)));
        for command in &output.platform_output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                session
                    .host
                    .clipboard
                    .set(ClipboardData::of_text(text.clone()))
                    .unwrap_or_else(|error| session.notices.fail(&error));
            }
        }
        self.state.handle_platform_output(window, output.platform_output);
        self.painter.update(&context, output.shapes, &mut output.textures_delta);
        self.next_run = output
            .viewport_output
            .get(&ViewportId::ROOT)
            .and_then(|root| now.checked_add(root.repaint_delay));
        // egui places a card by the size that it had last time, so a change takes a second run.
        if self.shown.as_ref() != Some(&shown) {
            (self.shown, self.next_run) = (Some(shown), Some(now));
        }
        requests
    }
}
