//! Work that must not hold up input: imports, unlocking PDFs, and loading what an eraser reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::Session;
use crate::document::{Chunk, Item, PdfFile};
use crate::editor::LoadedChunk;
use crate::formats::{Import, Progress, Source};
use crate::store::SaveEvent;

pub(super) enum Report {
    Loaded(Vec<LoadedChunk>),
    Password(PasswordRequest),
    Unlocked(Result<()>),
    Imported(Result<Vec<Item>>),
    Saver(SaveEvent),
}

/// A thread waits for the answer. Dropping this cancels.
pub struct PasswordRequest {
    pub name: String,
    pub was_wrong: bool,
    pub answer: Sender<String>,
}

#[derive(Clone)]
pub(super) struct Outbox {
    reports: Sender<Report>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Outbox {
    pub fn new(wake: impl Fn() + Send + Sync + 'static) -> (Self, Receiver<Report>) {
        let (reports, inbox) = crossbeam_channel::unbounded();
        (Self { reports, wake: Arc::new(wake) }, inbox)
    }

    pub fn wake(&self) {
        (self.wake)();
    }

    /// Nobody listens once the session has closed.
    pub fn send(&self, report: Report) {
        if self.reports.send(report).is_ok() {
            self.wake();
        }
    }

    /// Tries the environment's password before asking the user.
    fn ask_password(&self, name: &str, wrong: u32) -> Result<String> {
        let given = crate::pdf::password_in_environment();
        if let Some(given) = given.clone().filter(|_| wrong == 0) {
            return Ok(given);
        }
        let (answer, answered) = crossbeam_channel::bounded(1);
        self.send(Report::Password(PasswordRequest {
            name: name.into(),
            was_wrong: wrong > u32::from(given.is_some()),
            answer,
        }));
        answered.recv().ok().context("it needs a password, and none was given")
    }
}

pub struct Task {
    label: Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    outbox: Outbox,
}

impl Task {
    /// What is being done, and the share that is finished.
    pub fn status(&self) -> (String, f32) {
        (self.label.lock().clone(), self.done.load(Relaxed) as f32 / self.total.load(Relaxed).max(1) as f32)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}

impl Progress for Task {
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
}

impl Session {
    /// Adds the sources as one undo step, all or none, after any import that is under way.
    pub fn import(&mut self, sources: Vec<Source>) {
        self.waiting_imports.push(sources);
        self.start_next_import();
    }

    pub(super) fn start_next_import(&mut self) {
        if self.task.is_some() || !self.imported.is_empty() || self.waiting_imports.is_empty() {
            return;
        }
        let sources = self.waiting_imports.remove(0);
        let Some(stager) = self.stager.clone() else {
            return self.say("Nothing can be imported into a read-only board.".into(), true);
        };
        let (import, pages) = (Import::new(self.editor.layer_mut(), stager), self.pages.clone());
        let task = Task {
            label: Mutex::new("Importing".into()),
            done: 0.into(),
            total: 0.into(),
            cancelled: false.into(),
            outbox: self.outbox.clone(),
        };
        let task = self.task.insert(task.into()).clone();
        std::thread::spawn(move || {
            let outcome = import.run(
                &sources,
                &pages.workers,
                &|name, wrong| task.outbox.ask_password(name, wrong),
                &*task,
            );
            task.outbox.send(Report::Imported(outcome));
        });
    }

    /// If no password is given, the pages go on saying that they need one.
    pub(super) fn unlock(&self, pdf: Arc<PdfFile>) {
        let (outbox, pages) = (self.outbox.clone(), self.pages.clone());
        std::thread::spawn(move || {
            let outcome = pages.workers.unlock(&pdf, &|name, wrong| outbox.ask_password(name, wrong));
            outbox.send(Report::Unlocked(outcome.map(drop).with_context(|| pdf.name.clone())));
        });
    }

    pub(super) fn load(&self, chunks: Vec<Arc<Chunk>>) {
        let outbox = self.outbox.clone();
        rayon::spawn(move || {
            outbox.send(Report::Loaded(
                chunks.par_iter().map(|chunk| (chunk.info.id, chunk.strokes().ok())).collect(),
            ))
        });
    }
}
