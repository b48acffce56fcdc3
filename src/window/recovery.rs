//! Surviving a GPU driver that crashes or hangs.
//!
//! A driver runs inside this process, and can end it at any moment. So where one may be loaded, the
//! program starts itself again as a child, and waits. The child notes which board it has open. If it
//! dies with that note in place, another child opens the same board without the GPU. Nothing is lost
//! that a kill would not lose, and the GPU is left alone at later starts.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use winit::event_loop::EventLoopProxy;

use super::Message;
use super::desktop::SettingsFile;
use crate::editor::PresenterChoice;
use crate::files::{Access, NewFile};
use crate::store::Drafts;

/// Tells a child where to keep its note.
const NOTE_VARIABLE: &str = "QUADRILLE_RECOVERY_NOTE";
/// Tells a child that it takes the place of one that died.
const RESTART_VARIABLE: &str = "QUADRILLE_RESTARTED";
const FAILURE_MARK: &str = "gpu-failed";
/// A call into the driver may take this many ticks. They are counted, so that time asleep is not.
const TICK: Duration = Duration::from_millis(250);
const TICKS_TO_HANG: u32 = 32;
/// After that, the window has this long to close in good order.
const GRACE: Duration = Duration::from_secs(2);

/// Linux reaches a GPU through one of these. Without any, loading the drivers only costs memory.
fn may_have_gpu() -> bool {
    !cfg!(target_os = "linux")
        || ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|device| Path::new(device).exists())
        || ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].iter().any(|name| std::env::var_os(name).is_some())
}

/// Returns the command line's choice, or else that of the settings unless the GPU has failed since they were
/// saved.
pub(super) fn choose_presenter(asked: Option<PresenterChoice>, drafts: &Drafts) -> PresenterChoice {
    let mut settings = SettingsFile::of_user();
    let set = settings.read_if_changed().and_then(Result::ok).map(|preferences| preferences.presenter);
    let failed_at = drafts.beside(FAILURE_MARK).metadata().and_then(|about| about.modified()).ok();
    match asked.or(set).unwrap_or_default() {
        PresenterChoice::Gpu if asked.is_some() || settings.changed_at() > failed_at => PresenterChoice::Gpu,
        PresenterChoice::Auto if failed_at.is_none() && may_have_gpu() => PresenterChoice::Auto,
        _ => PresenterChoice::Cpu,
    }
}

/// Runs this same command as a child, if it may use a GPU. `None` means that it is for this process to run.
pub fn run_supervised(asked: Option<PresenterChoice>) -> Result<Option<ExitCode>> {
    if std::env::var_os(NOTE_VARIABLE).is_some() {
        return Ok(None);
    }
    let drafts = Drafts::of_user()?;
    if choose_presenter(asked, &drafts) == PresenterChoice::Cpu {
        return Ok(None);
    }
    let Ok(note) = tempfile::NamedTempFile::new().map(tempfile::NamedTempFile::into_temp_path) else {
        return Ok(None);
    };
    // A child quits when its input closes, which passes on a signal or our own death.
    let input = Arc::new(parking_lot::Mutex::new(None));
    let to_close = input.clone();
    ctrlc::set_handler(move || drop(to_close.lock().take()))?;
    let run = |command: &mut Command| -> Result<_> {
        let mut child = command
            .env(NOTE_VARIABLE, &note)
            .stdin(Stdio::piped())
            .spawn()
            .context("cannot start the window")?;
        *input.lock() = child.stdin.take();
        Ok(child.wait()?)
    };
    let program = std::env::current_exe()?;
    let mut status = run(Command::new(&program).args(std::env::args_os().skip(1)))?;
    let board: Option<PathBuf> = std::fs::read(&note).ok().and_then(crate::system::path_from_bytes);
    if let Some(board) = board
        && !crate::system::was_killed(status)
        && input.lock().is_some()
    {
        tracing::error!("the window ended with {status} while it used the GPU, and starts again without");
        status =
            run(Command::new(&program).args(["--presenter", "cpu"]).arg(board).env(RESTART_VARIABLE, "1"))?;
    }
    Ok(Some(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))))
}

/// This is the side of the child process, which has the window.
pub(super) struct Recovery {
    note: Option<PathBuf>,
    /// It is set if the window is closing only to be opened again.
    restarts: AtomicBool,
    /// It gets true as a call into the driver begins, and false as the call ends.
    calls: Sender<bool>,
    proxy: EventLoopProxy<Message>,
}

impl Recovery {
    pub fn of_this_process(proxy: EventLoopProxy<Message>) -> Arc<Self> {
        let ((calls, heard), note) =
            (crossbeam_channel::unbounded(), std::env::var_os(NOTE_VARIABLE).map(PathBuf::from));
        let recovery = Arc::new(Self { note, restarts: false.into(), calls, proxy: proxy.clone() });
        if recovery.note.is_some() {
            std::thread::spawn(move || {
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                let _ = proxy.send_event(Message::Quit);
            });
            let watched = recovery.clone();
            std::thread::spawn(move || watched.watch(&heard));
        }
        recovery
    }

    /// Returns what to tell the user, if this window takes the place of one that died. That it has opened
    /// shows that the desktop was not to blame.
    pub fn note_restart(drafts: &Drafts) -> Option<&'static str> {
        std::env::var_os(RESTART_VARIABLE)?;
        drafts.write_state(FAILURE_MARK, b"");
        Some(
            "The graphics driver failed, so quadrille reopened your board and now works without it. To try it again, set presenter = \"gpu\" in the settings.",
        )
    }

    /// `board` is the one to reopen from now on.
    pub fn note_board(&self, board: &Path) {
        let Some(note) = &self.note else { return };
        // The driver may end the process between two steps, so the old note stays until the new one is whole.
        let write = || -> Result<()> {
            let mut new = NewFile::replacing(note, Access::PRIVATE)?;
            new.file.write_all(std::path::absolute(board)?.as_os_str().as_encoded_bytes())?;
            Ok(new.finish_unsynced()?)
        };
        if let Err(error) = write() {
            tracing::warn!("cannot note which board to reopen if the GPU fails: {error}");
        }
    }

    /// Runs `call`, which goes into the driver, under a time limit.
    pub fn timing<T>(&self, call: impl FnOnce() -> T) -> T {
        let tell = |has_begun| self.note.as_ref().map(|_| self.calls.send(has_begun));
        tell(true);
        let result = call();
        tell(false);
        result
    }

    /// Returns whether the window will close and be opened again.
    pub fn restart(&self) -> bool {
        self.restarts.store(self.note.is_some(), Ordering::Relaxed);
        self.note.is_some() && self.proxy.send_event(Message::Quit).is_ok()
    }

    /// Call this once the window has closed and its board is saved.
    pub fn end(&self) {
        let Some(note) = &self.note else { return };
        if self.restarts.load(Ordering::Relaxed) {
            // An ordinary exit would run the driver's own clean-up, which may hang too.
            crate::system::exit_at_once();
        }
        let _ = std::fs::remove_file(note);
        let _ = self.calls.send(true);
    }

    fn watch(&self, calls: &Receiver<bool>) {
        let (mut open, mut ticks) = (0, 0);
        while ticks < TICKS_TO_HANG {
            match if open == 0 { calls.recv().map_err(Into::into) } else { calls.recv_timeout(TICK) } {
                Ok(true) => open += 1,
                Ok(false) => open -= 1,
                Err(RecvTimeoutError::Timeout) => ticks += 1,
                Err(RecvTimeoutError::Disconnected) => return,
            }
            ticks = if open == 0 { 0 } else { ticks };
        }
        tracing::error!("the GPU driver does not answer");
        self.restart();
        std::thread::sleep(GRACE);
        crate::system::exit_at_once();
    }
}
