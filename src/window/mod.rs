//! The winit loop: input from each platform, the controls, and presenting frames.

mod app;
mod controls;
mod cursors;
mod dialogs;
mod inspector;
mod keyboard;
mod pointer;
mod present;
mod session;
mod touch;
#[cfg(target_os = "linux")]
mod x11;

use anyhow::{Result, anyhow};
use winit::event_loop::EventLoop;

pub use present::PresenterChoice;
pub use session::{Notice, Session};

use crate::document::Item;
use crate::formats::Source;
use crate::geometry::PixelSize;
use crate::render::Pages;
use crate::store::{BoardFile, Drafts, SavedView};

pub struct Launch {
    pub file: BoardFile,
    /// Begun once the window is open.
    pub imports: Vec<Source>,
    /// Shown at first, unless there is a `view`.
    pub just_imported: Vec<Item>,
    pub drafts: Drafts,
    pub pages: Pages,
    /// In logical pixels.
    pub size: Option<PixelSize>,
    pub view: Option<SavedView>,
    /// `None` takes the GPU if there is a real one.
    pub presenter: Option<PresenterChoice>,
}

/// What other threads tell the loop.
enum Message {
    /// The session has something to take in.
    Wake,
    Chosen(dialogs::Choice),
    #[cfg(target_os = "linux")]
    Input(crate::editor::Input),
    Quit,
}

/// A connection to the desktop, made first so that nothing is imported for a window that cannot open.
pub struct Display(EventLoop<Message>);

impl Display {
    pub fn connect() -> Result<Self> {
        let advice = "Without one, `quadrille import BOARD.quad FILE` and `quadrille export BOARD.quad OUT.png` still work";
        EventLoop::with_user_event().build().map(Self).map_err(|error| {
            // Without the place in winit's source, which it puts first.
            let error = error.to_string();
            anyhow!(
                "there is no display to open a window on ({}). {advice}",
                error.split_once(": ").map_or(&*error, |split| split.1).trim_end_matches('.')
            )
        })
    }

    /// Returns once the window is closed and the board is saved.
    pub fn run(self, launch: Launch) -> Result<()> {
        let proxy = self.0.create_proxy();
        let quit = proxy.clone();
        ctrlc::set_handler(move || drop(quit.send_event(Message::Quit)))?;
        let mut host = app::Host::new(launch, proxy);
        self.0.run_app(&mut host)?;
        host.finish()
    }
}
