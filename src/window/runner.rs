//! winit gives out windows only once its loop runs, so the app is made from within it.

use anyhow::Result;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::WindowId;

use super::app::App;
use super::{Launch, Message, SharedHandles};

pub(super) struct Runner {
    launch: Option<Launch>,
    shared: SharedHandles,
    app: Option<App>,
    failure: Option<anyhow::Error>,
    warnings: Vec<String>,
}

impl Runner {
    pub fn new(launch: Launch, shared: SharedHandles) -> Self {
        Self { launch: Some(launch), shared, app: None, failure: None, warnings: Vec::new() }
    }

    pub fn finish(self) -> Result<Vec<String>> {
        self.failure.map_or(Ok(self.warnings), Err)
    }

    fn with_app(&mut self, event_loop: &ActiveEventLoop, act: impl FnOnce(&mut App) -> Result<()>) {
        let Some(app) = self.app.as_mut().filter(|app| !app.is_closing) else { return };
        self.failure = self.failure.take().or(act(app).err());
        if self.failure.is_some() || app.is_closing {
            event_loop.exit();
        }
    }
}

impl ApplicationHandler<Message> for Runner {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match self.launch.take().map(|launch| App::new(event_loop, launch, self.shared.clone())) {
            None => {}
            Some(Ok(app)) => self.app = Some(app),
            Some(Err(error)) => {
                self.failure = Some(error.context("cannot open the window"));
                event_loop.exit();
            }
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        let must_draw = event == WindowEvent::RedrawRequested;
        self.with_app(event_loop, |app| {
            app.window_event(event_loop, window, event);
            Ok(())
        });
        // While a window is being resized on Windows, the loop never gets to wait.
        if must_draw {
            self.about_to_wait(event_loop);
        }
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, message: Message) {
        self.with_app(event_loop, |app| {
            app.message(message);
            Ok(())
        });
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
            self.failure = self.failure.take().or(app.close().map(|warnings| self.warnings = warnings).err());
        }
    }
}
