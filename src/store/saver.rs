//! The thread that commits edits as they are made, so that there is no unsaved state.

use std::path::PathBuf;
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
    Moved(Result<PathBuf>),
}

enum Request {
    Save(Vec<Change>),
    Move { to: PathBuf, keep_original: bool },
    Flush(Sender<bool>),
}

pub struct Saver {
    requests: Sender<Request>,
    thread: JoinHandle<BoardFile>,
}

impl Saver {
    pub fn start(file: BoardFile, drafts: Drafts, report: impl Fn(SaveEvent) + Send + 'static) -> Self {
        let (requests, inbox) = crossbeam_channel::unbounded();
        Self { requests, thread: std::thread::spawn(move || serve(file, &drafts, &inbox, &report)) }
    }

    /// The changes of one call are committed together. Never waits.
    pub fn save(&self, changes: Vec<Change>) {
        self.send(Request::Save(changes));
    }

    /// Carries on in a new file. The result comes as [`SaveEvent::Moved`].
    pub fn move_to(&self, to: PathBuf, keep_original: bool) {
        self.send(Request::Move { to, keep_original });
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

fn serve(
    mut file: BoardFile,
    drafts: &Drafts,
    inbox: &Receiver<Request>,
    report: &dyn Fn(SaveEvent),
) -> BoardFile {
    let (mut pending, mut due, mut failing) = (Vec::new(), None::<Instant>, false);
    let mut version_kept = None::<Instant>;
    loop {
        let request = match due {
            Some(due) if due <= Instant::now() => Err(RecvTimeoutError::Timeout),
            Some(due) => inbox.recv_deadline(due),
            None => inbox.recv().map_err(RecvTimeoutError::from),
        };
        if let Ok(Request::Save(changes)) = request {
            let removes = changes.iter().any(|change| matches!(change, Change::Removed(_)));
            let is_small = || file.path().metadata().is_ok_and(|about| about.len() <= LARGEST_VERSION);
            if removes && version_kept.is_none_or(|kept| kept.elapsed() > VERSION_INTERVAL) && is_small() {
                // It is a second line of defence, which must never keep the board itself from being saved.
                let _ =
                    file.commit(&pending).map(|()| pending.clear()).and_then(|()| drafts.keep_version(&file));
                version_kept = Some(Instant::now());
            }
            pending.extend(changes);
            due.get_or_insert(Instant::now() + GATHER);
            continue;
        }
        if let Ok(Request::Move { to, keep_original }) = &request {
            let moved = file.continue_at(to).map(|original| {
                // The copy is complete, so trouble with the original loses nothing.
                let _ = if *keep_original {
                    original.commit(&pending).and_then(|()| original.close())
                } else {
                    original.discard()
                };
                to.clone()
            });
            report(SaveEvent::Moved(moved));
        }
        match if pending.is_empty() { Ok(()) } else { file.commit(&pending) } {
            Ok(()) => {
                (pending, due) = (Vec::new(), None);
                if std::mem::take(&mut failing) {
                    report(SaveEvent::Recovered);
                }
            }
            Err(error) => {
                due = Some(Instant::now() + RETRY);
                if !std::mem::replace(&mut failing, true) {
                    report(SaveEvent::Failed(error));
                }
            }
        }
        match request {
            Ok(Request::Flush(reply)) => drop(reply.send(!failing)),
            Err(RecvTimeoutError::Disconnected) => return file,
            _ => {}
        }
    }
}
