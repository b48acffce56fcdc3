//! What other threads tell a session.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};

use super::Offer;
use super::clipboard::Pasted;
use crate::board::ops::Replacement;
use crate::document::Item;
use crate::editor::WorkResult;
use crate::formats::Imported;
use crate::pdf::TableOfContents;

use crate::store::SaveEvent;

pub(super) enum Report {
    Work(WorkResult),
    Password(PasswordRequest),
    Unlocked(Result<()>),
    Preview(Vec<Item>),
    Finished(Result<Finished>),
    Saver(SaveEvent),
    Offer(Offer),
    /// The thread that was merging is about to end.
    Merged,
    /// Something has written to the board's file. There is no further report until the flag is cleared.
    FileChanged(Arc<std::sync::atomic::AtomicBool>),
    ConflictCopyChanged,
    ConflictCopies(Vec<PathBuf>),
    /// It is news of the search with this number.
    Found(u64, super::search::Found),
    Recognition(super::recognition::News),
    Outline(i64, TableOfContents),
    /// These come with how many pages could not be read.
    Notes(Vec<crate::search::Note>, usize),
    Library(u64, super::library::News),
    Printers(Vec<String>),
}

pub(super) enum Finished {
    Imported(Imported),
    Revised(Replacement),
    Exported(PathBuf, Vec<String>),
    Pasted(Pasted),
    /// It has the PDF that is to be opened in a viewer, if it did not go to a printer.
    Printed(Option<PathBuf>, Vec<String>),
    /// Copied items come with the file that other boards paste them from.
    Copied(Option<(PathBuf, Vec<Item>)>),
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
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> (Self, Receiver<Report>) {
        let (reports, inbox) = crossbeam_channel::unbounded();
        (Self { reports, wake }, inbox)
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
    pub fn ask_password(&self, name: &str, wrong: u32) -> Result<String> {
        let given = crate::pdf::password_in_environment();
        if let (Some(given), 0) = (given.clone(), wrong) {
            return Ok(given);
        }
        let (answer, answered) = crossbeam_channel::bounded(1);
        let was_wrong = wrong > u32::from(given.is_some());
        self.send(Report::Password(PasswordRequest { name: name.into(), was_wrong, answer }));
        answered.recv().ok().context("it needs a password, and none was given")
    }
}
