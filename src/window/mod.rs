//! The winit loop: input from each platform, the controls, and presenting frames.

mod app;
mod app_window;
mod clipboard;
mod controls;
mod cursors;
mod desktop;
mod dialogs;
mod input;
mod inspector;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod memory;
mod present;
mod recovery;
mod runner;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use egui_winit::accesskit_winit;
use winit::event_loop::{EventLoop, EventLoopProxy};
use winit::window::WindowId;

pub(crate) use desktop::SettingsFile;
pub(crate) use recovery::run_supervised;

use crate::editor::PresenterChoice;
use crate::formats::{Imported, Source};
use crate::geometry::PixelSize;
use crate::render::Assets;
use crate::session::{Clipboard, Job, Offer};
use crate::store::{BoardFile, Drafts, SavedView};
use input::Native;

pub struct Launch {
    pub file: BoardFile,
    /// Begun once the window is open.
    pub import: Option<Job>,
    /// These items are shown at first, unless there is a `view`.
    pub just_imported: Imported,
    pub offer: Option<Offer>,
    /// The files that the board has taken in already.
    pub sources: Vec<Source>,
    pub drafts: Drafts,
    pub assets: Assets,
    /// The size is in logical pixels.
    pub size: Option<PixelSize>,
    pub view: Option<SavedView>,
    /// `None` leaves it to the settings.
    pub presenter: Option<PresenterChoice>,
}

/// What other threads tell the loop.
enum Message {
    /// The session has something to take in.
    Wake,
    Chosen(dialogs::Choice),
    Native(WindowId, Native),
    Access(accesskit_winit::Event),
    Quit,
}

impl Message {
    /// A platform's input module sends its events through this.
    #[cfg(unix)]
    fn forwarder(proxy: &EventLoopProxy<Self>) -> impl Fn(WindowId, Native) + Send + 'static {
        let proxy = proxy.clone();
        move |window, event| drop(proxy.send_event(Self::Native(window, event)))
    }
}

impl From<accesskit_winit::Event> for Message {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::Access(event)
    }
}

/// A connection to the desktop, made first so that nothing is imported for a window that cannot open.
pub struct Display {
    event_loop: EventLoop<Message>,
    clipboard: Arc<dyn Clipboard>,
}

impl Display {
    pub fn connect() -> Result<Self> {
        let advice = "Without one, `quadrille import BOARD.quad FILE` and `quadrille export BOARD.quad OUT.png` still work";
        connect().map_err(|error| {
            // winit puts a place in its own source first, which is left out.
            let error = error.to_string();
            anyhow!(
                "there is no display to open a window on ({}). {advice}",
                error.split_once(": ").map_or(&*error, |split| split.1).trim_end_matches('.')
            )
        })
    }

    /// Returns once the window is closed and the board is saved, with what the user should hear of.
    pub fn run(self, launch: Launch) -> Result<Vec<String>> {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        memory::return_large_buffers();
        let proxy = self.event_loop.create_proxy();
        let quit = proxy.clone();
        ctrlc::set_handler(move || drop(quit.send_event(Message::Quit)))?;
        let recovery = recovery::Recovery::of_this_process(proxy.clone());
        let mut runner = runner::Runner::new(
            launch,
            SharedHandles { proxy, clipboard: self.clipboard, recovery: recovery.clone() },
        );
        // A driver's mistake can end the connection to the desktop, so that failure calls for a restart.
        self.event_loop.run_app(&mut runner)?;
        recovery.end();
        runner.finish()
    }
}

/// What the windows share.
#[derive(Clone)]
struct SharedHandles {
    proxy: EventLoopProxy<Message>,
    clipboard: Arc<dyn Clipboard>,
    recovery: Arc<recovery::Recovery>,
}

fn is_wayland(event_loop: &winit::event_loop::ActiveEventLoop) -> bool {
    use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
    event_loop.display_handle().is_ok_and(|display| matches!(display.as_raw(), RawDisplayHandle::Wayland(_)))
}

/// It also starts listening to the platform's pen.
fn connect() -> Result<Display, winit::error::EventLoopError> {
    let mut builder = EventLoop::with_user_event();
    // The hook is set before there is a loop to forward to.
    #[cfg(windows)]
    let proxy = std::rc::Rc::new(std::cell::OnceCell::<EventLoopProxy<Message>>::new());
    #[cfg(windows)]
    {
        let proxy = proxy.clone();
        let forward = move |window, event| {
            if let Some(proxy) = proxy.get() {
                let _ = proxy.send_event(Message::Native(window, event));
            }
        };
        winit::platform::windows::EventLoopBuilderExtWindows::with_msg_hook(
            &mut builder,
            input::windows::hook(forward),
        );
    }
    let event_loop = builder.build()?;
    #[cfg(windows)]
    proxy.get_or_init(|| event_loop.create_proxy());
    #[cfg(target_os = "macos")]
    input::macos::listen(Message::forwarder(&event_loop.create_proxy()));
    #[cfg(target_os = "linux")]
    match input::wayland::listen(
        event_loop.owned_display_handle(),
        Message::forwarder(&event_loop.create_proxy()),
    ) {
        Ok(Some(clipboard)) => return Ok(Display { event_loop, clipboard }),
        Ok(None) => {}
        Err(error) => tracing::info!("the compositor offers no pen and no clipboard: {error:#}"),
    }
    Ok(Display { event_loop, clipboard: clipboard::of_desktop() })
}
