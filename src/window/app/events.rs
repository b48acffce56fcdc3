//! Sending each event to the controls or the editor.

use std::sync::atomic::Ordering;
use std::time::Instant;

use egui_winit::accesskit_winit;
use winit::event::{Ime, KeyEvent, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::window::WindowId;

use super::App;
use crate::editor::commands::GROUP;
use crate::editor::{AppCommand, Input, Typed};

use crate::window::Message;
use crate::window::app_window::AppWindow;
use crate::window::input::{Pointer, keyboard};

impl App {
    pub(super) fn number_of(&self, window: WindowId) -> Option<usize> {
        self.windows.iter().position(|app_window| app_window.window.id() == window)
    }

    /// Has the editor work in this window, unless it is the audience's.
    pub(super) fn activate(&mut self, window: WindowId) {
        if let Some(number) = self.number_of(window)
            && !self.windows[number].is_audience
        {
            self.session.editor.activate_window(number);
        }
    }

    pub fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        self.point(window, |pointer, emit| pointer.translate(&event, &mut |input| emit.push(input)));
        let Some(number) = self.number_of(window) else { return };
        let app_window = &mut self.windows[number];
        let is_taken = app_window.controls.take(
            &app_window.window,
            &event,
            app_window.pointer.is_pen_near(),
            &*self.session.host.clipboard,
        );
        match event {
            WindowEvent::Destroyed => self.is_closing = true,
            WindowEvent::CloseRequested => self.close_window(window),
            WindowEvent::RedrawRequested => app_window.redraw_requested(),
            WindowEvent::Occluded(false) => app_window.exposed(),
            WindowEvent::Resized(_) | WindowEvent::ScaleFactorChanged { .. } => {
                let camera = AppWindow::camera_of(&app_window.window);
                let editor = &mut self.session.editor;
                editor.viewports[number].resize(&editor.board, camera.view().size, camera.display_scale());
            }
            WindowEvent::Moved(_) => app_window.moved(),
            WindowEvent::Focused(true) => {
                self.read_settings();
                self.session.check_file();
            }
            WindowEvent::Focused(false) if number == self.session.editor.active_window() => {
                self.session.editor.handle(Input::LostFocus)
            }
            WindowEvent::ModifiersChanged(modifiers) => {
                self.modifiers = keyboard::modifiers(modifiers.state());
                self.session.editor.handle(Input::Modifiers(self.modifiers));
            }
            WindowEvent::DroppedFile(path) => self.dropped.push(path),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                self.key(event_loop, window, &event, is_taken)
            }
            WindowEvent::Ime(event) if !is_taken && self.session.editor.is_typing() => {
                self.session.editor.handle(Input::Type(match event {
                    Ime::Commit(text) => Typed::Text(text),
                    Ime::Preedit(text, cursor) => Typed::Composing(text, cursor),
                    Ime::Enabled | Ime::Disabled => Typed::Composing(String::new(), None),
                }))
            }
            _ => {}
        }
    }

    fn key(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: &KeyEvent, is_taken: bool) {
        self.activate(window);
        let (editor, is_pressed) = (&mut self.session.editor, event.state.is_pressed());
        let typed = keyboard::typed(event, self.modifiers);
        let controls = &mut self.windows[editor.active_window()].controls;
        let is_in_field = controls.is_in_field();
        let is_letter = |text: &str| text.starts_with(char::is_alphabetic) && !self.modifiers.alt;
        editor.menu_place.take_if(|_| is_pressed && !is_taken);
        match (keyboard::command(event, self.modifiers, &self.preferences), typed) {
            _ if keyboard::is_space(event) && !(is_pressed && (is_taken || editor.is_typing())) => {
                editor.handle(Input::Space(is_pressed))
            }
            // While the controls have the keys, only what is no use to them gets past.
            (_, Some(Typed::Key(crate::editor::Key::Escape, _)))
                if is_pressed && !is_taken && controls.close_popups() => {}
            (Some(command), None)
                if is_taken
                    && !matches!(
                        command,
                        AppCommand::Editor(_) | AppCommand::Copy | AppCommand::Cut | AppCommand::Paste
                    ) =>
            {
                self.command(event_loop, window, command)
            }
            (Some(command), None) if is_taken && !self.modifiers.command => {
                self.command(event_loop, window, command)
            }
            (Some(command), None | Some(Typed::Text(_))) if is_taken && !is_in_field => {
                controls.release_keys();
                self.command(event_loop, window, command)
            }
            _ if is_taken || !is_pressed => {}
            (Some(_), _) if controls.has_context_menu() && controls.close_popups() => {
                self.key(event_loop, window, event, false)
            }
            _ if editor.is_typing()
                && let Some(command) = keyboard::text_style(event, self.modifiers) =>
            {
                editor.handle(Input::Command(command))
            }
            (_, Some(Typed::Text(text))) if editor.awaits_label() && is_letter(&text) => {
                editor.handle(Input::StartLabel);
                editor.handle(Input::Type(Typed::Text(text)));
            }
            (Some(AppCommand::GoToPage), _) if editor.selection().info.count > 0 => {
                self.command(event_loop, window, GROUP.command)
            }
            (_, Some(Typed::Text(text))) if editor.is_typing() && text.is_empty() => {}
            (_, Some(typed)) if editor.is_typing() => editor.handle(Input::Type(typed)),
            (Some(command), _) => self.command(event_loop, window, command),
            (None, _) => {}
        }
    }

    pub fn message(&mut self, message: Message) {
        match message {
            Message::Wake => self.wake_is_pending.store(false, Ordering::Release),
            Message::Quit => self.is_closing = true,
            #[cfg(target_os = "linux")]
            Message::Native(_, crate::window::input::Native::Dropped(files)) => self.dropped.extend(files),
            Message::Native(window, event) => {
                self.point(window, |pointer, emit| pointer.take_native(&event, &mut |input| emit.push(input)))
            }
            Message::Chosen(choice) => self.take_choice(choice),
            Message::Access(accesskit_winit::Event { window_id, window_event }) => {
                if matches!(window_event, accesskit_winit::WindowEvent::ActionRequested(_)) {
                    self.activate(window_id);
                }
                if let Some(number) = self.number_of(window_id) {
                    self.windows[number].controls.take_access(window_event);
                }
            }
        }
    }

    pub(super) fn end_batch(&mut self) {
        for window in self.windows.iter().map(|app_window| app_window.window.id()).collect::<Vec<_>>() {
            self.point(window, |pointer, emit| pointer.end_batch(&mut |input| emit.push(input)));
        }
    }

    /// Lets a window's pointer yield its events, and delivers them.
    fn point(&mut self, window: WindowId, read: impl FnOnce(&mut Pointer, &mut Vec<Input>)) {
        let Some(app_window) = self
            .number_of(window)
            .map(|number| &mut self.windows[number])
            .filter(|app_window| !app_window.is_audience)
        else {
            return;
        };
        let mut inputs = Vec::new();
        (app_window.pointer.barrel_tools, app_window.pointer.display_scale) =
            (Some(self.preferences.barrel), app_window.window.scale_factor());
        read(&mut app_window.pointer, &mut inputs);
        for input in inputs {
            // Merely passing over the other window must not end a gesture in this one.
            if !self.session.editor.is_in_gesture() && input != Input::Leave {
                self.activate(window);
            }
            let (number, editor) = (self.number_of(window), &mut self.session.editor);
            if number == Some(editor.active_window()) {
                editor.tick(Instant::now());
                let is_taken = self.windows[editor.active_window()].controls.take_pointer(&input, editor);

                editor.handle(if is_taken { Input::Leave } else { input });
                let active = editor.active_window();
                self.windows[active].controls.follow_requests(&mut self.session);
            }
        }
    }
}
