//! Recognising handwriting, scans and pictures in the background, and getting the models for that.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use super::reports::{Outbox, Report};
use super::{Session, Severity};
use crate::document::recognised::{Source, Update, readable_items};
use crate::geometry::WorldPoint;
use crate::recognition::{Models, Pace, choose_folder, download, models_folder, read_all};
use crate::store::{Change, Drafts, Readings};

/// Reading starts once the board has been left alone this long.
const QUIET: Duration = Duration::from_millis(1200);
const PAUSE: Duration = Duration::from_millis(60);

/// This file in the data folder says that the offer of the models was declined.
const DECLINED: &str = "models-declined";

pub struct Recognition {
    pub(super) readings: Arc<Readings>,
    /// There is none if the user has no models, or they do not work.
    folder: Option<PathBuf>,
    /// This share of the reading is done, while some is under way.
    pub share: Option<f32>,
    /// This share of the models has arrived, while they are being downloaded or checked.
    pub download: Option<f32>,
    /// It says why there are no models, or what could not be read.
    pub trouble: Option<String>,
    pub is_declined: bool,
    /// Without this, reading takes its share of a busy machine.
    pub waits_for_idle_cores: bool,
    is_due: bool,
    quiet_since: Option<Instant>,
    is_running: bool,
    steering: Arc<Steering>,
    cancels_download: Arc<AtomicBool>,
}

/// What the session tells the thread that is reading.
#[derive(Default)]
struct Steering {
    focus: Mutex<WorldPoint>,
    /// The user is drawing, or the window is painting. Not every system heeds a thread's priority.
    is_paused: AtomicBool,
    /// The board has changed, so the thread ends after the part that it is at.
    is_outdated: AtomicBool,
    is_closed: AtomicBool,
}

pub(super) enum News {
    /// It comes with whether it may be saved, and the share that is done.
    Read(Update, bool, f32),
    Ended(Result<Vec<String>>),
    Downloaded(f32),
    Models(Result<PathBuf>),
}

struct InBackground {
    steering: Arc<Steering>,
    outbox: Outbox,
}

impl Pace for InBackground {
    fn wait(&self) -> Result<()> {
        while self.steering.is_paused.load(Relaxed) && !self.steering.is_closed.load(Relaxed) {
            std::thread::sleep(PAUSE);
        }
        ensure!(!self.steering.is_closed.load(Relaxed), "the board was closed");
        Ok(())
    }

    fn focus(&self) -> Option<WorldPoint> {
        (!self.steering.is_outdated.load(Relaxed)).then(|| *self.steering.focus.lock())
    }

    fn take(&self, update: Update, may_be_saved: bool, share: f32) -> Result<()> {
        self.outbox.send(Report::Recognition(News::Read(update, may_be_saved, share)));
        Ok(())
    }
}

impl Recognition {
    pub(super) fn new(readings: Readings, drafts: &Drafts) -> Self {
        let (share, download, trouble, quiet_since, steering, cancels_download) = Default::default();
        Self {
            readings: readings.into(),
            folder: models_folder(drafts),
            is_declined: drafts.beside(DECLINED).exists(),
            waits_for_idle_cores: true,
            is_due: true,
            is_running: false,
            share,
            download,
            trouble,
            quiet_since,
            steering,
            cancels_download,
        }
    }

    pub fn has_models(&self) -> bool {
        self.folder.is_some()
    }

    /// Returns whether something is being read, or is about to be.
    pub fn is_busy(&self) -> bool {
        self.is_running || (self.is_due && self.has_models()) || self.download.is_some()
    }

    pub(super) fn outdate(&mut self) {
        (self.is_due, self.quiet_since) = (true, None);
        self.steering.is_outdated.store(true, Relaxed);
    }

    pub fn cancel_download(&self) {
        self.cancels_download.store(true, Relaxed);
    }
}

impl Drop for Recognition {
    fn drop(&mut self) {
        self.steering.is_closed.store(true, Relaxed);
    }
}

impl Session {
    /// Returns when to be called again.
    pub(super) fn recognise_if_due(&mut self, now: Instant) -> Option<Instant> {
        let folder = self.recognition.folder.as_ref()?;
        let is_busy = self.editor.is_in_gesture() || !self.windows.is_idle(self.editor.active_window());
        self.recognition.steering.is_paused.store(is_busy, Relaxed);
        *self.recognition.steering.focus.lock() = self.editor.camera().centre();
        if !self.recognition.is_due || self.recognition.is_running || is_busy || self.jobs.is_busy() {
            return None;
        }
        let (folder, due) = (folder.clone(), *self.recognition.quiet_since.get_or_insert(now) + QUIET);
        if now < due {
            return Some(due);
        }
        (self.recognition.is_due, self.recognition.is_running) = (false, true);
        self.recognition.steering.is_outdated.store(false, Relaxed);
        let pace = InBackground { steering: self.recognition.steering.clone(), outbox: self.outbox.clone() };
        let (items, readings) =
            (readable_items(self.editor.board.layer()), self.recognition.readings.clone());
        let (assets, waits) = (self.host.assets.clone(), self.recognition.waits_for_idle_cores);
        // This starts the shared pool, whose threads would otherwise inherit the low priority.
        rayon::current_num_threads();
        std::thread::spawn(move || {
            if waits {
                crate::system::run_only_when_idle();
            }
            let read = || read_all(&items, &readings, &assets.workers, || Models::load(&folder, 1), &pace);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
            let outcome = outcome.ok().context("Recognition failed through a fault in quadrille").flatten();
            pace.outbox.send(Report::Recognition(News::Ended(outcome)));
        });
        None
    }

    /// Downloads the models, or else takes them from the folder that the user has chosen.
    pub fn get_models(&mut self, chosen: Option<PathBuf>) {
        if self.recognition.download.replace(0.0).is_some() {
            return;
        }
        (self.recognition.trouble, self.recognition.cancels_download) = Default::default();
        let (drafts, outbox) = (self.host.drafts.clone(), self.outbox.clone());
        let is_cancelled = self.recognition.cancels_download.clone();
        std::thread::spawn(move || {
            let progress = |share| {
                outbox.send(Report::Recognition(News::Downloaded(share)));
                ensure!(!is_cancelled.load(Relaxed), "it was cancelled");
                Ok(())
            };
            let fetch = || {
                let folder = drafts.private_folder("models")?;
                download::download(&download::hub(), &download::MODELS, &folder, progress).map(|()| folder)
            };
            let folder =
                chosen.map_or_else(fetch, Ok).and_then(|it| choose_folder(&drafts, &it).map(|()| it));
            outbox.send(Report::Recognition(News::Models(folder)));
        });
    }

    pub fn decline_models(&mut self) {
        (self.recognition.is_declined, self.recognition.trouble) = (true, None);
        self.host.drafts.write_state(DECLINED, b"");
    }

    pub(super) fn receive_recognition(&mut self, news: News) {
        let recognition = &mut self.recognition;
        match news {
            News::Read(update, may_be_saved, share) => {
                recognition.share = Some(share).filter(|&share| share < 1.0);
                if !update.is_empty() {
                    self.take_readings(update, may_be_saved);
                }
            }
            News::Ended(outcome) => {
                (recognition.is_running, recognition.share) = (false, None);
                match outcome {
                    Ok(troubles) => recognition.trouble = troubles.into_iter().next(),
                    Err(error) => {
                        (recognition.folder, recognition.trouble) = (None, Some(format!("{error:#}")))
                    }
                }
            }
            News::Downloaded(share) => recognition.download = Some(share),
            News::Models(Ok(folder)) => {
                (recognition.folder, recognition.download, recognition.is_due) = (Some(folder), None, true);
                self.notices
                    .show("Handwriting, scans and pictures can now be searched.".into(), Severity::Passing);
            }
            News::Models(Err(error)) => {
                let trouble = (!recognition.cancels_download.load(Relaxed)).then(|| format!("{error:#}"));
                (recognition.trouble, recognition.download) = (trouble, None);
            }
        }
    }

    fn take_readings(&mut self, update: Update, may_be_saved: bool) {
        let scans = update.added.iter().filter(|reading| !reading.lines.is_empty());
        for key in scans.filter_map(|it| if let Source::Page(key) = it.source { Some(key) } else { None }) {
            self.editor.board.extract_again(key);
            self.windows.reload_detail();
        }
        self.search.outdate();
        // This must not count as an edit, which would end the saving of a stroke that is being drawn.
        if let Some(saver) = &self.saver
            && may_be_saved
            && !self.editor.board.read_only
            && self.recognition.readings.can_be_saved()
        {
            saver.save(vec![Change::Recognised(update)]);
        }
    }
}
