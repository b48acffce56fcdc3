//! How far a job has come, and cancelling it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::reports::{Outbox, Report};
use crate::document::Item;
use crate::formats::Progress;

/// Shorter work shows no progress.
const LONG: Duration = Duration::from_millis(200);

pub struct JobProgress {
    label: Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    started: Instant,
    outbox: Outbox,
}

impl JobProgress {
    pub(super) fn new(outbox: Outbox) -> Self {
        let (done, total, cancelled) = Default::default();
        Self { label: Mutex::new("Working".into()), done, total, cancelled, started: Instant::now(), outbox }
    }

    /// Returns what is being done and the share that is finished, once it has taken a while.
    pub fn status(&self) -> Option<(String, f32)> {
        let share = self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32;
        self.shows_at().is_none().then(|| (self.label.lock().clone(), share))
    }

    pub(super) fn shows_at(&self) -> Option<Instant> {
        Some(self.started + LONG).filter(|&due| Instant::now() < due)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

impl Progress for JobProgress {
    fn begin(&self, what: &str, total: u64) {
        *self.label.lock() = what.into();
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    fn advance(&self, steps: u64) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.outbox.wake();
        ensure!(!self.is_cancelled(), "cancelled");
        Ok(())
    }

    fn preview(&self, pages: Vec<Item>) {
        // The long copy that follows must not hold up these pages.
        crate::system::lower_priority(8);
        self.outbox.send(Report::Preview(pages));
    }
}
