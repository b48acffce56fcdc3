//! A session's file: saving as it goes, naming it, and leaving it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::jobs::JobKind;
use super::{Job, Session, Severity, Topic};
use crate::document::{Attachment, BoardSettings, ChunkId, ItemId};
use crate::editor::Input;
use crate::files::{Access, unused_name};
use crate::formats::{close_board, lacks_pages};
use crate::store::{BoardFile, Change, SaveEvent, SavedView, Saver, is_same_place, write_copy};

const UNSAVED_WARNING: &str = "Your last changes are not saved. Press Ctrl+S to choose a place, or leave again to put a copy among the drafts.";
const LOSS_WARNING: &str = "No copy can be put among the drafts either. Press Ctrl+S to choose a place, or leave again to lose your last changes.";
const BUSY_WARNING: &str = "An import or export is under way. Leave again to cancel it.";
/// A stroke that is still being drawn is saved this often.
const WET_INTERVAL: Duration = Duration::from_millis(400);

/// What the file is known to hold, or has been sent.
#[derive(Default)]
pub(super) struct Saved {
    /// Copies of the file are no more open to other users than it was.
    access: Access,
    pub view: Option<SavedView>,
    pub settings: BoardSettings,
    /// It says why the latest edits are not on disk.
    pub failure: Option<String>,
    /// It tells the user of a copy among the drafts, while that has all the edits.
    rescued: Option<String>,
    /// It is set if the saver has been asked for a snapshot since the last import or large edit.
    pub has_snapshot: bool,
    /// These threads close the boards that "Name the board" has left behind.
    closing: Vec<JoinHandle<Result<Vec<String>>>>,
    wet: Option<(ChunkId, ItemId)>,
    /// The stroke being drawn had this size when it was last saved, so that a pen at rest writes nothing.
    wet_bytes: usize,
    wet_is_due: Option<Instant>,
}

impl Saved {
    pub fn in_file(file: &BoardFile) -> Self {
        let access = Access::of_copy([&*file.path()]);
        Self { access, view: file.saved_view(), settings: file.settings(), ..Self::default() }
    }
}

impl Session {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn unsaved(&self) -> Option<&str> {
        self.saved.failure.as_deref()
    }

    /// Goes on in a new file. A draft is moved there, and a named board is left as it is.
    ///
    /// If the board's own file cannot be written, a fresh one is made from what is in memory, and
    /// this session is replaced by one on that file, without the undo history.
    pub fn save_as(&mut self, path: PathBuf) -> Result<()> {
        let (is_own, is_draft) = (is_same_place(&path, &self.path), self.host.drafts.holds(&self.path));
        // Saving the view tries the file, even if no edit is pending.
        self.save(vec![Change::View(self.view())]);
        if self.flush() && !self.editor.board.read_only {
            if let Some(saver) = &self.saver
                && !is_own
            {
                saver.move_to(path, !is_draft);
                // What is done in a copy is not for the original's guests.
                if !is_draft {
                    self.disconnect();
                }
            }
            return Ok(());
        }
        let is_refused = is_own && self.editor.board.read_only;
        ensure!(!is_refused, "{}: this board is read-only; choose another name", path.display());
        // What lies there now may be another machine's version, so it is never replaced.
        let path = if is_own && path.exists() { self.name_for_own_version() } else { path };
        let is_beside = is_own && !is_same_place(&path, &self.path);
        let missing = if is_own && !is_beside {
            // The file is gone, and its lock is ours, so the copy is made elsewhere first.
            let copy = unused_name(&path, "Recovered", "quad");
            let missing = self.rescue_to(&copy)?;
            self.saver.take().map(Saver::finish);
            std::fs::rename(copy, crate::files::destination(&path)?)?;
            missing
        } else {
            self.host.drafts.keep_before_replacing(&path)?;
            self.rescue_to(&path)?
        };
        self.host.drafts.remember_move(&self.path, &path);
        let camera = self.editor.viewports[0].camera;
        *self = Self::open(BoardFile::open(&path)?, self.host.clone(), camera, Some(self.view()))?;
        if let Some(missing) = missing {
            self.notices.show(missing, Severity::Error);
        }
        if is_beside {
            let name = crate::files::name(&path);
            let text = format!("The other file of that name was kept, and your version is now {name}.");
            self.notices.show(text, Severity::Lasting);
        }
        Ok(())
    }

    fn name_for_own_version(&self) -> PathBuf {
        unused_name(&self.path, &format!("{:.50} (my version)", self.host.drafts.title(&self.path)), "quad")
    }

    /// Returns what the copy lacks, if anything.
    fn rescue_to(&self, path: &Path) -> Result<Option<String>> {
        let board = &self.editor.board;
        let left_out = write_copy(&board.layer().snapshot(), &board.settings, path, self.saved.access)?;
        Ok((left_out > 0).then(|| {
            format!("{left_out} items are missing from this copy, because the old file no longer had them.")
        }))
    }

    /// Returns whether the window may close or show another board. If work would be cut short or left
    /// unsaved, the first try only says so.
    pub fn may_leave(&mut self) -> bool {
        let errors_seen = self.notices.error_count();
        match (self.flush(), self.jobs.progress.is_some() || !self.jobs.waiting.is_empty()) {
            (false, _) if !self.notices.confirm(Topic::Unsaved, UNSAVED_WARNING) => false,
            (false, _) => {
                self.saved.rescued = self.rescue_among_drafts().ok();
                self.saved.rescued.is_some() || self.notices.confirm(Topic::NoCopy, LOSS_WARNING)
            }
            (true, true) if self.passwords.is_empty() => self.notices.confirm(Topic::Busy, BUSY_WARNING),
            // Naming the board may just have failed.
            _ if self.notices.error_count() > errors_seen => false,
            _ => self.confirm_locked_pages(),
        }
    }

    /// Warns if pages were deleted from a PDF whose password was not given, and so stay in the file.
    /// Returns whether the board may be left.
    fn confirm_locked_pages(&mut self) -> bool {
        if self.asked_pdfs.is_empty() || self.editor.board.read_only {
            return true;
        }
        let is_locked = |pdf: &Arc<Attachment>| {
            self.asked_pdfs.contains(&pdf.id) && !self.host.assets.workers.has_password(pdf)
        };
        let Some(pdf) = lacks_pages(&self.editor.board.layer().snapshot()).into_iter().find(is_locked) else {
            return true;
        };
        let warning = format!(
            "The deleted pages of {} stay in the board's file until it is opened with that PDF's password. Leave again to go anyway.",
            pdf.name
        );
        self.notices.confirm(Topic::LockedPages(pdf.id), &warning)
    }

    /// Has the saver find out now whether another program has changed the file. It never waits.
    pub fn check_file(&self) {
        if let Some(saver) = &self.saver {
            saver.check();
        }
    }

    pub(super) fn take_snapshot_if_due(&mut self) {
        if let Some(saver) = &self.saver
            && !self.editor.board.read_only
            && !self.is_working()
            && !std::mem::replace(&mut self.saved.has_snapshot, true)
        {
            saver.take_snapshot();
        }
    }

    /// Returns what to tell the user.
    fn rescue_among_drafts(&self) -> Result<String> {
        let (name, copy) = (self.path.display(), self.host.drafts.unused("Recovered")?);
        let missing = self.rescue_to(&copy).with_context(|| format!("{name}: the last changes are lost"))?;
        self.host.drafts.remember(&copy);
        let (copy, missing) = (copy.display(), missing.map_or(String::new(), |text| format!(". {text}")));
        Ok(format!(
            "{name}: the last changes could not be saved there, so the board was copied to {copy}{missing}"
        ))
    }

    /// Ends the gesture under way and waits until every edit is on disk, or cannot be. What was cut
    /// reaches the clipboard too.
    pub fn flush(&mut self) -> bool {
        let is_busy = |session: &mut Self| {
            session.editor.is_waiting()
                || (session.jobs.progress.is_some() && session.jobs.kind == JobKind::Copy)
        };
        // The first try may find that the file was replaced, which a merge then mends.
        (0..2).any(|_| {
            self.work_while(is_busy);
            let is_saved = self.saver.as_ref().is_some_and(Saver::flush);
            self.receive_reports();
            is_saved
        })
    }

    fn work_while(&mut self, is_busy: impl Fn(&mut Self) -> bool) {
        self.editor.handle(Input::LostFocus);
        if self.editor.formula.is_some() {
            self.editor.end_typing();
        }
        self.advance_jobs(true);
        self.carry_out_effects();
        while is_busy(self)
            && let Ok(report) = self.reports.recv()
        {
            self.receive(report);
            self.carry_out_effects();
        }
    }

    /// Saves and closes the board. An empty draft is deleted. If saving fails, the work goes into a
    /// new draft, which the error names and the next start opens.
    /// Returns what the user should hear of.
    pub fn close(self) -> Result<Vec<String>> {
        self.leave()?()
    }

    /// Saves the board, and returns the rest of closing it: tidying the file, which may take a while.
    pub(crate) fn leave(mut self) -> Result<impl FnOnce() -> Result<Vec<String>> + Send + use<>> {
        self.jobs.waiting.retain(|job| matches!(job, Job::Copy(_)));
        if self.jobs.kind != JobKind::Copy {
            self.jobs.cancel();
        }
        // A cut may be queued behind the cancelled job, which must not go on waiting for a password.
        self.work_while(|session| {
            session.passwords.clear();
            !session.jobs.waiting.is_empty()
        });
        let closing = std::mem::take(&mut self.saved.closing);
        if !self.flush() {
            for thread in closing {
                let _ = thread.join();
            }
            bail!(self.saved.rescued.take().map_or_else(|| self.rescue_among_drafts(), Ok)?);
        }
        self.disconnect();
        if self.saved.view != Some(self.view()) {
            self.save(vec![Change::View(self.view())]);
        }
        let is_unused = self.is_unused_draft() && !self.editor.board.read_only;
        let (mut file, is_writable) =
            (self.saver.take().map(|saver| saver.finish().file), !self.editor.board.read_only);
        let is_import = matches!(self.jobs.kind, JobKind::Import | JobKind::Replace);
        let import = if is_import { self.jobs.thread.take() } else { None };
        let is_replaced =
            |file: &BoardFile| is_writable && self.path.exists() && file.check_unchanged().is_err();
        if file.as_ref().is_some_and(is_replaced) {
            // Nothing was changed here, but this may be the last copy of the board as it was.
            let rescue = |path: &Path| self.rescue_to(path).map(drop);
            self.host.drafts.keep_version_by(self.board_id, &self.path, rescue)?;
            file = None;
        }
        let (assets, closing) =
            (self.host.assets.clone(), closing.into_iter().chain(std::mem::take(&mut self.saved.closing)));
        let drafts = self.host.drafts.clone();
        drop(self);
        Ok(move || {
            // A cancelled import may still be writing what is about to be swept away.
            let _ = import.map(JoinHandle::join);
            let own = match file {
                Some(file) if is_unused => file.discard().map(|()| Vec::new()),
                Some(file) if is_writable => close_board(file, &assets),
                _ => Ok(Vec::new()),
            };
            let join = |thread: JoinHandle<_>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            let earlier: Vec<_> = closing.map(join).collect();
            crate::library::Library::forget_deleted(&drafts);
            Ok([own].into_iter().chain(earlier).collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// Returns a name for a file dialog to propose. A draft's own name is of no use to the user.
    pub(crate) fn suggested_name(&self) -> String {
        let stem = |path: &Path| self.host.drafts.title(path);
        let is_draft = self.host.drafts.holds(&self.path);
        match self.editor.board.layer().pages().find_map(|(_, page)| page.pdf()) {
            _ if !is_draft && self.unsaved().is_some() && self.path.exists() => {
                stem(&self.name_for_own_version())
            }
            _ if !is_draft => stem(&self.path),
            Some(pdf) => format!("{} notes", stem(Path::new(&pdf.file.name))),
            None => "Board".into(),
        }
    }

    pub fn is_unused_draft(&self) -> bool {
        self.host.drafts.holds(&self.path)
            && self.editor.board.layer().item_count() == self.editor.board.previewed_pages() as u64
    }

    fn view(&self) -> SavedView {
        (self.editor.camera().centre(), self.editor.camera().zoom())
    }

    /// Saves these with whatever else has changed: the settings, and a stroke that is no longer being drawn.
    pub(super) fn save(&mut self, mut changes: Vec<Change>) {
        if self.is_merging() {
            // What is drawn meanwhile is committed again afterwards.
            return;
        }
        if self.saved.settings != self.editor.board.settings {
            self.saved.settings = self.editor.board.settings.clone();
            changes.push(Change::Settings(self.editor.board.settings.clone()));
        }
        if !self.editor.is_inking() || !changes.is_empty() {
            (self.saved.wet_is_due, self.saved.wet_bytes) = (None, 0);
            changes.extend(self.saved.wet.take().map(|(chunk, stroke)| Change::Dried(chunk, stroke)));
        }
        if let Some(saver) = &self.saver
            && !(changes.is_empty() || self.editor.board.read_only)
        {
            self.saved.rescued = None;
            saver.save(changes);
        }
    }

    /// Keeps a long stroke from being lost to a crash before the pen lifts.
    pub(super) fn save_wet_ink(&mut self, now: Instant) -> Option<Instant> {
        if !self.editor.is_inking() {
            return None;
        }
        let due = *self.saved.wet_is_due.get_or_insert(now + WET_INTERVAL);
        if now >= due {
            self.saved.wet_is_due = Some(now + WET_INTERVAL);
            let stroke =
                self.editor.wet_stroke().filter(|stroke| stroke.bytes.len() != self.saved.wet_bytes)?;
            let (bytes, stroke_id) = (stroke.bytes.len(), stroke.heads.first()?.z_key.id);
            let chunk = self.editor.board.chunk_of(stroke, self.editor.camera())?;
            let id = (chunk.info.id, stroke_id);
            self.save(vec![Change::Wet(chunk.into())]);
            (self.saved.wet, self.saved.wet_is_due, self.saved.wet_bytes) =
                (Some(id), Some(now + WET_INTERVAL), bytes);
        }
        self.saved.wet_is_due
    }

    pub(super) fn receive_save_event(&mut self, event: SaveEvent) {
        match event {
            SaveEvent::Failed(error) => self.saved.failure = Some(format!("{error:#}")),
            SaveEvent::Replaced => self.merge_replacement(),
            SaveEvent::Upgrading(share) => {
                self.notices.withdraw(Topic::Upgrade);
                let done = "This board now has the new file format. The old file is under Earlier versions.";
                let text = if share < 1.0 {
                    format!("Upgrading the board's file: {:.0}%", 100.0 * share)
                } else {
                    done.into()
                };
                self.notices.show_on(Topic::Upgrade, text, Severity::Lasting);
                self.saved.has_snapshot = false;
            }
            SaveEvent::Recovered => {
                self.saved.failure = None;
                self.notices.withdraw(Topic::Unsaved);
                self.notices.withdraw(Topic::NoCopy);
            }
            SaveEvent::Moved(Ok((path, left_behind))) => {
                let is_copy = !self.host.drafts.holds(&self.path);
                if let Some(file) = left_behind {
                    let assets = self.host.assets.clone();
                    self.saved.closing.push(std::thread::spawn(move || close_board(file, &assets)));
                }
                self.host.drafts.remember_move(&self.path, &path);
                self.host.drafts.remember(&path);
                if is_copy {
                    let text = format!("You are now working in the copy, {}.", crate::files::name(&path));
                    self.notices.show(text, Severity::Passing);
                }
                self.move_sharing(path, is_copy);
                self.watch_folder();
            }
            SaveEvent::Moved(Err(error)) => self.notices.fail(&error),
        }
    }
}
