//! Merging another copy into the open board: one that the user has chosen, or one that a sync client has
//! put in the place of its file. The file is merged on another thread, and the board then read from it anew.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;

use anyhow::{Result, anyhow, ensure};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use super::reports::{Outbox, Report};
use super::{Offer, Session, Severity, Topic};
use crate::board::Board;
use crate::store::{BoardFile, Drafts, Replica, Saver, Writer};
use crate::sync::{self, Merge, Summary};

#[derive(Clone, PartialEq)]
enum Source {
    Copy(PathBuf),
    Replacement,
}

#[derive(Default)]
pub(super) struct Merging {
    waiting: Vec<Source>,
    running: Option<(Source, JoinHandle<Outcome>)>,
    /// It lasts as long as the board has a name in this folder.
    watcher: Option<RecommendedWatcher>,
    /// The folder is searched on another thread. If a board changes meanwhile, it is searched once more.
    search: Search,
    /// Each conflict copy is offered once.
    offered: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Search {
    #[default]
    Idle,
    Running,
    RunningAndDue,
}

/// The writer comes back whatever happens.
type Outcome = (Writer, Result<(Summary, Board)>);

impl Merging {
    pub fn is_busy(&self) -> bool {
        self.running.is_some() || !self.waiting.is_empty()
    }

    pub fn is_searching(&self) -> bool {
        self.search != Search::Idle
    }
}

impl Session {
    /// Brings in the changes of another copy of this board, once no other work is under way.
    pub fn merge(&mut self, copy: PathBuf) {
        self.merging.waiting.push(Source::Copy(copy));
    }

    pub fn is_merging(&self) -> bool {
        self.merging.running.is_some()
    }

    pub(super) fn merge_replacement(&mut self) {
        if !self.merging.waiting.contains(&Source::Replacement) && !self.is_merging() {
            self.merging.waiting.insert(0, Source::Replacement);
        }
    }

    pub(super) fn start_next_merge(&mut self) {
        let is_occupied = self.jobs.is_busy()
            || self.editor.is_waiting()
            || self.editor.is_in_gesture()
            || self.editor.formula.is_some();
        if is_occupied || self.merging.waiting.is_empty() {
            return;
        }
        let Some(saver) = self.saver.take() else { return };
        let (source, drafts, outbox) =
            (self.merging.waiting.remove(0), self.host.drafts.clone(), self.outbox.clone());
        let (own_source, is_read_only) = (source.clone(), self.editor.board.read_only);
        let sharing = self.pause_sharing();
        self.editor.start_merge();
        let thread = std::thread::spawn(move || {
            drop(sharing);
            let mut writer = saver.finish();
            let work = std::panic::AssertUnwindSafe(|| {
                ensure!(!is_read_only, "nothing can be merged into a read-only board");
                run(&mut writer, &own_source, &drafts)
            });
            let merged = std::panic::catch_unwind(work)
                .unwrap_or_else(|_| Err(anyhow!("the merge failed, through a fault in quadrille")));
            outbox.send(Report::Merged);
            (writer, merged)
        });
        self.merging.running = Some((source, thread));
    }

    pub(super) fn end_merge(&mut self) {
        let Some((source, thread)) = self.merging.running.take() else { return };
        let (writer, merged) = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let mut board = None;
        match (merged, source) {
            (Ok((summary, merged)), source) => {
                self.report_merge(&summary, &source);
                board = Some(merged);
            }
            // A file that is still being copied is damaged for now, and is tried again once it changes.
            (Err(error), Source::Replacement) => {
                tracing::warn!("a replaced board was not merged: {}", error.root_cause())
            }
            (Err(error), Source::Copy(_)) => self.notices.fail(&error),
        }
        if let Some(board) = &mut board {
            // Settings are not held back as edits are, so the user may have changed them meanwhile.
            let (old, saved) = (
                &self.editor.board.settings,
                std::mem::replace(&mut self.saved.settings, board.settings.clone()),
            );
            let new_bookmarks = old
                .bookmarks
                .iter()
                .filter(|bookmark| saved.bookmarks.iter().all(|known| known.id != bookmark.id));
            new_bookmarks.for_each(|bookmark| board.settings.add_bookmark(bookmark.clone()));
            board.settings.paper = if old.paper == saved.paper { board.settings.paper } else { old.paper };
            (self.stager, self.saved.failure, self.saved.has_snapshot) =
                (writer.file.stager().ok(), None, false);
            (self.search.haystack, self.jobs.copied) = (None, None);
            self.recognition.readings = writer.file.readings().into();
            self.recognition.outdate();
            self.windows.start_over();
            self.previews.damage(None);
            self.note_list.outdate();
            self.notices.withdraw(Topic::Unsaved);
        }
        self.saver = Some(start_saver(writer, &self.outbox));
        self.editor.end_merge(board);
        self.resume_sharing();
        self.check_file();
    }

    fn report_merge(&mut self, summary: &Summary, source: &Source) {
        let severity = if summary.conflict_count > 0 || summary.had_parted {
            Severity::Lasting
        } else {
            Severity::Passing
        };
        match source {
            Source::Copy(copy) => self
                .notices
                .show(format!("Merged {}. {summary}", crate::files::name(copy)), Severity::Lasting),
            Source::Replacement if summary.brings_nothing() && severity == Severity::Passing => {}
            Source::Replacement => self
                .notices
                .show(format!("The board's file was changed elsewhere, and merged. {summary}"), severity),
        }
    }

    /// Watches the board's folder for other copies of it, and looks for those that are there.
    pub(super) fn watch_folder(&mut self) {
        self.merging.watcher = None;
        if self.editor.board.read_only || self.host.drafts.holds(&self.path) {
            return;
        }
        let (outbox, board) =
            (self.outbox.clone(), crate::files::destination(&self.path).unwrap_or(self.path.clone()));
        let watch = || {
            let folder = std::path::absolute(&board)?.with_file_name("");
            // A large commit of our own makes thousands of events, and one report at a time is enough.
            let is_reported = Arc::new(AtomicBool::new(false));
            let handle = move |event: notify::Result<notify::Event>| {
                let paths = event
                    .into_iter()
                    .filter(|event| !matches!(event.kind, EventKind::Access(_)))
                    .flat_map(|event| event.paths);
                for path in paths {
                    if path.file_name() == board.file_name() && !is_reported.swap(true, Ordering::Relaxed) {
                        outbox.send(Report::FileChanged(is_reported.clone()));
                    } else if sync::is_conflict_name(&board, &path) {
                        outbox.send(Report::ConflictCopyChanged);
                    }
                }
            };
            let mut watcher = notify::recommended_watcher(handle)?;
            watcher.watch(&folder, RecursiveMode::NonRecursive).map(|()| watcher)
        };
        // The file is also checked at each edit, and when the window gets the focus.
        self.merging.watcher =
            watch().inspect_err(|_| tracing::warn!("the board's folder cannot be watched")).ok();
        self.look_for_conflict_copies();
    }

    pub(super) fn look_for_conflict_copies(&mut self) {
        if std::mem::replace(&mut self.merging.search, Search::RunningAndDue) == Search::Idle {
            self.merging.search = Search::Running;
            let (outbox, path, offered) =
                (self.outbox.clone(), self.path.clone(), self.merging.offered.clone());
            std::thread::spawn(move || {
                let copies = std::panic::catch_unwind(|| sync::conflict_copies(&path, &offered));
                outbox.send(Report::ConflictCopies(copies.unwrap_or_default()))
            });
        }
    }

    pub(super) fn offer_conflict_copies(&mut self, copies: Vec<PathBuf>) {
        for copy in copies {
            self.merging.offered.push(copy.clone());
            self.notices.offer(Offer::Merge(copy), &self.host.drafts);
        }
        if std::mem::take(&mut self.merging.search) == Search::RunningAndDue {
            self.look_for_conflict_copies();
        }
    }
}

pub(super) fn start_saver(writer: Writer, outbox: &Outbox) -> Saver {
    let outbox = outbox.clone();
    Saver::start(writer, move |event| outbox.send(Report::Saver(event)))
}

fn run(writer: &mut Writer, source: &Source, drafts: &Drafts) -> Result<(Summary, Board)> {
    match source {
        Source::Copy(path) => merge_copy(writer, path, drafts),
        Source::Replacement => writer.adopt_replacement(merge_own_version),
    }
}

fn merge_copy(writer: &mut Writer, path: &Path, drafts: &Drafts) -> Result<(Summary, Board)> {
    writer.commit()?;
    sync::ensure_sound(&writer.file.path())?;
    let summary = sync::merge_into(&writer.file, &[sync::read_copy(path, &writer.file)?], drafts)?.remove(0);
    Ok((summary, Board::load(&writer.file)?))
}

/// The replacement is written only if it lacks something, or two open windows would pass it to and fro.
fn merge_own_version(own: &BoardFile, replacement: &BoardFile) -> Result<(Summary, Board)> {
    sync::ensure_sound(&replacement.path())?;
    let (ours, theirs) = (Replica::of(own)?, Replica::of(replacement)?);
    let summary = Merge::of(&ours, &theirs)?.summary;
    Merge::of(&theirs, &ours)?.save(replacement)?;
    Ok((summary, Board::load(replacement)?))
}
