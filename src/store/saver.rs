//! The thread that commits edits as they are made, so that there is no unsaved state.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{BoardFile, Change, Drafts};

/// Edits this close together share a commit.
const GATHER: Duration = Duration::from_millis(100);
/// An earlier version is kept at most this often.
const VERSION_INTERVAL: Duration = Duration::from_secs(20 * 60);
/// Saving waits while a version is copied, so a larger board has none.
const LARGEST_VERSION: u64 = 500_000_000;
const RETRY: Duration = Duration::from_secs(2);

pub enum SaveEvent {
    /// The changes stay in memory and are tried again.
    Failed(anyhow::Error),
    /// Everything is saved again, after a failure.
    Recovered,
    /// It brings the new path, and the file that was left behind if it is kept. That has yet to be closed.
    Moved(Result<(PathBuf, Option<BoardFile>)>),
}

enum Request {
    Save(Vec<Change>),
    Move { to: PathBuf, keep_original: bool },
    Snapshot,
    Flush(Sender<bool>),
}

pub struct Saver {
    requests: Sender<Request>,
    thread: JoinHandle<BoardFile>,
}

impl Saver {
    pub fn start(file: BoardFile, drafts: Drafts, report: impl Fn(SaveEvent) + Send + 'static) -> Self {
        let (requests, inbox) = crossbeam_channel::unbounded();
        let writer = Writer { file, drafts, pending: Vec::new(), has_edits: false, version_kept: None };
        Self { requests, thread: std::thread::spawn(move || writer.serve(&inbox, &report)) }
    }

    /// The changes of one call are committed together. It never waits.
    pub fn save(&self, changes: Vec<Change>) {
        self.send(Request::Save(changes));
    }

    /// Carries on in a new file. The result comes as [`SaveEvent::Moved`].
    pub fn move_to(&self, to: PathBuf, keep_original: bool) {
        self.send(Request::Move { to, keep_original });
    }

    /// Takes a private copy of the file, in case another program overwrites it. It never waits.
    pub fn take_snapshot(&self) {
        self.send(Request::Snapshot);
    }

    /// Waits for a commit, and returns whether everything is saved.
    pub fn flush(&self) -> bool {
        let (reply, saved) = crossbeam_channel::bounded(1);
        self.send(Request::Flush(reply));
        saved.recv().unwrap_or(false)
    }

    /// Commits what is pending and gives the file back.
    pub fn finish(self) -> BoardFile {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn send(&self, request: Request) {
        self.requests.send(request).expect("the saver runs until it is finished");
    }
}

struct Writer {
    file: BoardFile,
    drafts: Drafts,
    pending: Vec<Change>,
    /// It is set if the file holds work that was done since it was opened.
    has_edits: bool,
    version_kept: Option<Instant>,
}

impl Writer {
    fn serve(mut self, inbox: &Receiver<Request>, report: &dyn Fn(SaveEvent)) -> BoardFile {
        let (mut due, mut failing) = (None::<Instant>, false);
        loop {
            let request = match due {
                Some(due) if due <= Instant::now() => Err(RecvTimeoutError::Timeout),
                Some(due) => inbox.recv_deadline(due),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            if let Ok(Request::Save(changes)) = request {
                self.receive(changes);
                due.get_or_insert(Instant::now() + GATHER);
                continue;
            }
            if let Ok(Request::Move { to, keep_original }) = &request {
                report(SaveEvent::Moved(self.move_to(to, *keep_original)));
            }
            match self.commit() {
                Ok(()) => {
                    due = None;
                    if std::mem::take(&mut failing) {
                        report(SaveEvent::Recovered);
                    }
                }
                Err(error) => {
                    due = Some(Instant::now() + RETRY);
                    if !std::mem::replace(&mut failing, true) {
                        tracing::error!("saving failed: {}", error.root_cause());
                        report(SaveEvent::Failed(error));
                    }
                }
            }
            match request {
                Ok(Request::Flush(reply)) => drop(reply.send(!failing)),
                Ok(Request::Snapshot) if self.file.database.take_snapshot().is_err() => {
                    tracing::warn!("no snapshot of the board could be taken");
                }
                Err(RecvTimeoutError::Disconnected) => return self.file,
                _ => {}
            }
        }
    }

    fn receive(&mut self, changes: Vec<Change>) {
        let removes = changes.iter().any(|change| matches!(change, Change::Removed(_)));
        let is_due = self.version_kept.is_none_or(|kept| kept.elapsed() > VERSION_INTERVAL);
        if removes && is_due && self.file.path().metadata().is_ok_and(|about| about.len() <= LARGEST_VERSION)
        {
            // It is a second line of defence, which must never keep the board itself from being saved.
            if self.commit().and_then(|()| self.drafts.keep_version(&self.file)).is_err() {
                tracing::warn!("no earlier version could be kept");
            }
            self.version_kept = Some(Instant::now());
        }
        self.has_edits |= changes.iter().any(|change| !matches!(change, Change::View(_)));
        self.pending.extend(changes);
    }

    fn commit(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.file.commit(&self.pending)?;
            self.pending = Vec::new();
        }
        // What was committed is not safe in a file that has since been replaced.
        if self.has_edits { self.file.check_unchanged() } else { Ok(()) }
    }

    fn move_to(&mut self, to: &Path, keep_original: bool) -> Result<(PathBuf, Option<BoardFile>)> {
        self.drafts.keep_before_replacing(to)?;
        let original = self.file.continue_at(to)?;
        // The copy is complete, so trouble with the original loses nothing.
        if keep_original {
            return Ok((to.into(), original.commit(&self.pending).is_ok().then_some(original)));
        }
        let _ = original.discard();
        Ok((to.into(), None))
    }
}
