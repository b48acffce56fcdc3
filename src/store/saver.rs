//! The thread that commits edits as they are made, so that there is no unsaved state.

use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{BoardFile, Change, Drafts};

/// Edits this close together share a commit.
const GATHER: Duration = Duration::from_millis(100);
/// Peers get an edit only once it is saved, so a shared board commits sooner.
const GATHER_SHARED: Duration = Duration::from_millis(25);
/// An earlier version is kept at most this often.
const VERSION_INTERVAL: Duration = Duration::from_secs(20 * 60);
/// A peer's large deletions get a version at most this often, so that they do not push out the one before them.
const DELETION_INTERVAL: Duration = Duration::from_secs(60);
/// Saving waits while a version is copied, so a larger board has none.
const LARGEST_VERSION: u64 = 500_000_000;
const RETRY: Duration = Duration::from_secs(2);

pub enum SaveEvent {
    /// The changes stay in memory and are tried again.
    Failed(anyhow::Error),
    /// Another copy of the board has taken the file's place. Nothing is saved until the two are merged.
    Replaced,
    /// This share of the file's upgrade is done.
    Upgrading(f32),
    /// Everything is saved again, after a failure.
    Recovered,
    /// It brings the new path, and the file that was left behind if it is kept. That has yet to be closed.
    Moved(Result<(PathBuf, Option<BoardFile>)>),
}

/// It is called on the saver's thread with each commit, and first with none. It returns whether to go on.
pub type Observer = Box<dyn FnMut(&BoardFile, &[Change]) -> bool + Send>;

enum Request {
    Observe(Observer),
    Save(Vec<Change>),
    Move { to: PathBuf, keep_original: bool },
    Snapshot,
    Check,
    Flush(Sender<bool>),
}

pub struct Saver {
    requests: Sender<Request>,
    thread: JoinHandle<Writer>,
}

impl Saver {
    pub fn start(writer: Writer, report: impl Fn(SaveEvent) + Clone + Send + 'static) -> Self {
        let ((requests, inbox), for_upgrade) = (crossbeam_channel::unbounded(), report.clone());
        let progress = Box::new(move |share| for_upgrade(SaveEvent::Upgrading(share)));
        writer.file.prepare_upgrade(Some(writer.drafts.clone()), progress);
        Self { requests, thread: std::thread::spawn(move || writer.serve(&inbox, &report)) }
    }

    /// The changes of one call are committed together. It never waits.
    pub fn save(&self, changes: Vec<Change>) {
        self.send(Request::Save(changes));
    }

    /// Has `observer` see all the changes that are saved after this call. It never waits.
    pub fn observe(&self, observer: Observer) {
        self.send(Request::Observe(observer));
    }

    /// Carries on in a new file. The result comes as [`SaveEvent::Moved`].
    pub fn move_to(&self, to: PathBuf, keep_original: bool) {
        self.send(Request::Move { to, keep_original });
    }

    /// Takes a private copy of the file, in case another program overwrites it. It never waits.
    pub fn take_snapshot(&self) {
        self.send(Request::Snapshot);
    }

    /// Finds out whether another program has changed the file. It never waits.
    pub fn check(&self) {
        self.send(Request::Check);
    }

    /// Waits for a commit, and returns whether everything is saved.
    pub fn flush(&self) -> bool {
        let (reply, saved) = crossbeam_channel::bounded(1);
        self.send(Request::Flush(reply));
        saved.recv().unwrap_or(false)
    }

    /// Commits what is pending, if it can, and ends the thread.
    pub fn finish(self) -> Writer {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn send(&self, request: Request) {
        self.requests.send(request).expect("the saver runs until it is finished");
    }
}

/// A board's file, with the edits that it has yet to take.
pub struct Writer {
    pub file: BoardFile,
    drafts: Drafts,
    pending: Vec<Change>,
    observer: Option<Observer>,
    /// It is set if the file holds work that was done since it was opened.
    has_edits: bool,
    version_kept: Option<Instant>,
    last_large_deletion: Option<Instant>,
    /// A file of this length and time has taken the board's place, and could not be merged.
    refused: Option<(u64, SystemTime)>,
}

impl Writer {
    pub fn new(file: BoardFile, drafts: Drafts) -> Self {
        Self {
            file,
            drafts,
            pending: Vec::new(),
            observer: None,
            has_edits: false,
            version_kept: None,
            last_large_deletion: None,
            refused: None,
        }
    }

    fn serve(mut self, inbox: &Receiver<Request>, report: &dyn Fn(SaveEvent)) -> Self {
        let (mut due, mut failing, mut checks) = (self.has_edits.then(Instant::now), false, false);
        loop {
            let request = match due {
                Some(due) if due <= Instant::now() => Err(RecvTimeoutError::Timeout),
                Some(due) => inbox.recv_deadline(due),
                None => inbox.recv().map_err(RecvTimeoutError::from),
            };
            if let Ok(Request::Save(changes)) = request {
                self.receive(changes);
                let soon = Instant::now() + if self.observer.is_some() { GATHER_SHARED } else { GATHER };
                due = Some(due.filter(|&due| failing || due < soon).unwrap_or(soon));
                continue;
            }
            if let Ok(Request::Check) = request {
                // Our own commits prompt checks too, so these are gathered as edits are.
                (checks, due) =
                    (true, Some(due.unwrap_or(Instant::now() + GATHER).min(Instant::now() + GATHER)));
                continue;
            }
            if let Ok(Request::Move { to, keep_original }) = &request {
                report(SaveEvent::Moved(self.move_to(to, *keep_original)));
            }
            let outcome = self.commit();
            let is_replaced = (std::mem::take(&mut checks) || outcome.is_err()) && self.is_replaced_by_copy();
            match &outcome {
                _ if is_replaced => {
                    (due, checks) = (Some(Instant::now() + RETRY), true);
                    report(SaveEvent::Replaced);
                }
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
                        report(SaveEvent::Failed(anyhow::anyhow!("{error:#}")));
                    }
                }
            }
            match request {
                // Without the pending changes, it could not start from a known state.
                Ok(Request::Observe(mut observer)) if outcome.is_ok() => {
                    self.observer = observer(&self.file, &[]).then_some(observer)
                }
                Ok(Request::Flush(reply)) => drop(reply.send(outcome.is_ok())),
                Ok(Request::Snapshot) if self.file.database.take_snapshot().is_err() => {
                    tracing::warn!("no snapshot of the board could be taken");
                }
                Err(RecvTimeoutError::Disconnected) => return self,
                _ => {}
            }
        }
    }

    fn is_replaced_by_copy(&self) -> bool {
        self.file.check_unchanged().is_err()
            && self.refused != self.file_at_path()
            && self.file.replacement().is_ok()
    }

    fn file_at_path(&self) -> Option<(u64, SystemTime)> {
        self.file.path().metadata().ok().and_then(|about| Some((about.len(), about.modified().ok()?)))
    }

    /// Has `merge` bring this process's version of the board, which it is given first, into the copy that
    /// has taken its place. From then on that copy is the file. After a failure it is not tried again.
    pub fn adopt_replacement<T>(
        &mut self,
        merge: impl FnOnce(&BoardFile, &BoardFile) -> Result<T>,
    ) -> Result<T> {
        self.refused = self.file_at_path();
        let folder = tempfile::tempdir_in(self.drafts.private_folder("merging")?)?;
        let path = folder.path().join(crate::files::name(&self.file.path()));
        self.file.database.copy_own_version(&path)?;
        let own = BoardFile { database: super::Database::open(&path, true)?, lock: self.file.lock.clone() };
        // This copy is thrown away, so an upgrade of it need keep nothing.
        own.prepare_upgrade(Some(Drafts::within(folder.path())), Box::new(|_| ()));
        own.database.take_upgrade_from(&self.file.database);
        own.commit(&self.pending)?;
        if self.is_version_due() {
            let copy = |version: &Path| own.database.copy_to(version, crate::files::Access::PRIVATE);
            self.drafts.keep_version_by(own.id(), &self.file.path(), copy)?;
            self.version_kept = Some(Instant::now());
        }
        let replacement = self.file.replacement()?;
        replacement.prepare_upgrade(Some(self.drafts.clone()), Box::new(|_| ()));
        let merged = merge(&own, &replacement)?;
        own.database.close_connection()?;
        (self.file, self.pending, self.refused) = (replacement, Vec::new(), None);
        Ok(merged)
    }

    fn is_version_due(&self) -> bool {
        self.version_kept.is_none_or(|kept| kept.elapsed() > VERSION_INTERVAL)
            && self.file.path().metadata().is_ok_and(|about| about.len() <= LARGEST_VERSION)
    }

    fn receive(&mut self, changes: Vec<Change>) {
        if changes.iter().any(|change| matches!(change, Change::Received(received) if received.deletes_much))
            && self.last_large_deletion.is_none_or(|last| last.elapsed() > DELETION_INTERVAL)
        {
            (self.last_large_deletion, self.version_kept) = (Some(Instant::now()), None);
        }
        // An upgrade keeps the old file by itself.
        if changes.iter().any(Change::removes)
            && self.is_version_due()
            && self.commit().is_ok()
            && !self.file.awaits_upgrade()
        {
            // It is a second line of defence, which must never keep the board itself from being saved.
            if self.drafts.keep_version(&self.file).is_err() {
                tracing::warn!("no earlier version could be kept");
            }
            self.version_kept = Some(Instant::now());
        }
        self.has_edits |=
            changes.iter().any(|change| !matches!(change, Change::View(_) | Change::Recognised(_)));
        self.pending.extend(changes);
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.file.commit(&self.pending)?;
            let saved = std::mem::take(&mut self.pending);
            self.observer.take_if(|observer| !observer(&self.file, &saved));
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
