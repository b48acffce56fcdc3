//! A session's file: saving as it goes, naming it, and leaving it.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::tasks::Doing;
use super::{Job, Session, Tone};
use crate::document::{BoardSettings, Chunk, ChunkId, Tags};
use crate::editor::Input;
use crate::store::{BoardFile, Change, SaveEvent, SavedView, Saver, is_same_place, write_copy};

const UNSAVED_WARNING: &str = "Your last changes are not saved. Press Ctrl+S to choose a place, or leave again to put a copy among the drafts.";
const LOSS_WARNING: &str = "No copy can be put among the drafts either. Press Ctrl+S to choose a place, or leave again to lose your last changes.";
pub(super) const BUSY_WARNING: &str = "An import or export is under way. Leave again to cancel it.";
/// How often a stroke that is still being drawn is saved.
const WET_INTERVAL: Duration = Duration::from_millis(400);

/// What the file is known to hold, or has been sent.
#[derive(Default)]
pub(super) struct Saved {
    pub view: Option<SavedView>,
    pub settings: BoardSettings,
    /// Why the latest edits are not on disk.
    pub failure: Option<String>,
    /// What to say of a copy among the drafts, while that has all the edits.
    rescued: Option<String>,
    wet: Option<ChunkId>,
    /// Of the stroke being drawn, so that a pen at rest writes nothing.
    wet_bytes: usize,
    wet_is_due: Option<Instant>,
}

impl Saved {
    pub fn in_file(file: &BoardFile) -> Self {
        Self { view: file.saved_view(), settings: file.settings(), ..Self::default() }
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
        if self.flush() && !self.editor.read_only {
            self.saver.iter().filter(|_| !is_own).for_each(|saver| saver.move_to(path.clone(), !is_draft));
            return Ok(());
        }
        ensure!(
            !(is_own && self.editor.read_only),
            "{}: this board is read-only; choose another name",
            path.display()
        );
        let missing = self.rescue_to(&path, is_own)?;
        // The new session may need this one's lock.
        self.saver.take().map(Saver::finish);
        *self =
            Self::open(BoardFile::open(&path)?, self.host.clone(), self.editor.camera, Some(self.view()))?;
        missing.into_iter().for_each(|missing| self.say(missing, Tone::Error));
        Ok(())
    }

    /// Returns what the copy lacks, if anything.
    fn rescue_to(&self, path: &Path, is_own: bool) -> Result<Option<String>> {
        let left_out = write_copy(&self.editor.layer().snapshot(), &self.editor.settings, path, is_own)?;
        Ok((left_out > 0).then(|| {
            format!("{left_out} items are missing from this copy, because the old file no longer had them.")
        }))
    }

    /// Whether the window may close or show another board. If work would be cut short or left
    /// unsaved, the first try only says so.
    pub fn may_leave(&mut self) -> bool {
        let errors =
            |session: &Self| session.notices.iter().filter(|notice| notice.tone == Tone::Error).count();
        let seen = errors(self);
        match (self.flush(), self.task.is_some() || !self.jobs.is_empty()) {
            (false, _) if !self.warn(UNSAVED_WARNING) => false,
            (false, _) => match self.rescue_among_drafts() {
                Ok(told) => {
                    self.saved.rescued = Some(told);
                    true
                }
                Err(_) => self.warn(LOSS_WARNING),
            },
            (true, true) if self.passwords.is_empty() => self.warn(BUSY_WARNING),
            // Naming the board may just have failed.
            _ => errors(self) <= seen,
        }
    }

    /// Returns whether the warning was showing already.
    fn warn(&mut self, warning: &str) -> bool {
        let was_warned = self.notices.iter().any(|notice| notice.text == warning);
        self.say(warning.into(), Tone::Error);
        was_warned
    }

    /// Returns what to tell the user.
    fn rescue_among_drafts(&self) -> Result<String> {
        let (name, copy) = (self.path.display(), self.host.drafts.unused("Recovered")?);
        let missing =
            self.rescue_to(&copy, false).with_context(|| format!("{name}: the last changes are lost"))?;
        self.host.drafts.remember(&copy);
        Ok(format!(
            "{name}: the last changes could not be saved there, so the board was copied to {}{}",
            copy.display(),
            missing.map_or(String::new(), |missing| format!(". {missing}"))
        ))
    }

    /// Ends the gesture under way and waits until every edit is on disk, or cannot be. What was cut
    /// reaches the clipboard too.
    pub fn flush(&mut self) -> bool {
        self.work_while(|session| {
            session.editor.is_waiting() || (session.task.is_some() && session.doing == Doing::Copy)
        });
        let is_saved = self.saver.as_ref().is_some_and(Saver::flush);
        self.take_in_reports();
        is_saved
    }

    fn work_while(&mut self, is_busy: impl Fn(&mut Self) -> bool) {
        self.editor.handle(Input::LostFocus);
        if let Some(finished) = self.finished.take() {
            self.take_in_finished(finished);
        }
        self.carry_out_effects();
        while is_busy(self)
            && let Ok(report) = self.reports.recv()
        {
            self.take_in(report);
            self.carry_out_effects();
        }
    }

    /// Saves and closes the board. An empty draft is deleted. If saving fails, the work goes into a
    /// new draft, which the error names and the next start opens.
    pub fn close(self) -> Result<()> {
        self.leave()?()
    }

    /// As far as saving. What it returns tidies the file, which may take a while.
    pub(in crate::window) fn leave(mut self) -> Result<impl FnOnce() -> Result<()> + Send + use<>> {
        self.jobs.retain(|job| matches!(job, Job::Copy(_)));
        self.task.iter().filter(|_| self.doing != Doing::Copy).for_each(|task| task.cancel());
        // A cut may be queued behind the cancelled job, which must not go on waiting for a password.
        self.work_while(|session| {
            session.passwords.clear();
            !session.jobs.is_empty()
        });
        if !self.flush() {
            bail!(self.saved.rescued.take().map_or_else(|| self.rescue_among_drafts(), Ok)?);
        }
        if self.saved.view != Some(self.view()) {
            self.save(vec![Change::View(self.view())]);
        }
        let is_unused = self.is_unused_draft() && !self.editor.read_only;
        let (file, is_sound) = (self.saver.take().map(Saver::finish), !self.editor.read_only);
        let import = self.thread.take().filter(|_| matches!(self.doing, Doing::Import | Doing::Replace));
        drop(self);
        let finish = if is_unused { BoardFile::discard } else { BoardFile::close };
        Ok(move || {
            // A cancelled import may still be writing what is about to be swept away.
            let _ = import.map(std::thread::JoinHandle::join);
            file.filter(|_| is_sound).map_or(Ok(()), finish)
        })
    }

    /// For a file dialog to propose. A draft's own name is of no use to the user.
    pub(in crate::window) fn suggested_name(&self) -> String {
        let stem = |path: &Path| self.host.drafts.title(path);
        match self.editor.layer().pages().find_map(|(_, page)| page.pdf()) {
            _ if !self.host.drafts.holds(&self.path) => stem(&self.path),
            Some(pdf) => format!("{} notes", stem(Path::new(&pdf.file.name))),
            None => "Board".into(),
        }
    }

    pub fn is_unused_draft(&self) -> bool {
        self.host.drafts.holds(&self.path)
            && self.editor.layer().item_count() == self.editor.previewed_pages() as u64
    }

    fn view(&self) -> SavedView {
        (self.editor.camera.centre(), self.editor.camera.zoom())
    }

    /// With whatever else has changed: the settings, and a stroke that is no longer being drawn.
    pub(super) fn save(&mut self, mut changes: Vec<Change>) {
        if self.saved.settings != self.editor.settings {
            self.saved.settings = self.editor.settings.clone();
            changes.push(Change::Settings(self.editor.settings.clone()));
        }
        if !self.editor.is_inking() || !changes.is_empty() {
            (self.saved.wet_is_due, self.saved.wet_bytes) = (None, 0);
            changes.extend(self.saved.wet.take().map(Change::Dried));
        }
        if let Some(saver) = self.saver.as_ref().filter(|_| !changes.is_empty() && !self.editor.read_only) {
            self.saved.rescued = None;
            saver.save(changes);
        }
    }

    /// Keeps a long stroke from being lost to a crash before the pen lifts.
    pub(super) fn save_wet_ink(&mut self, now: Instant) -> Option<Instant> {
        let due =
            *self.editor.is_inking().then(|| self.saved.wet_is_due.get_or_insert(now + WET_INTERVAL))?;
        if now >= due {
            self.saved.wet_is_due = Some(now + WET_INTERVAL);
            let stroke =
                self.editor.wet_stroke().filter(|stroke| stroke.bytes.len() != self.saved.wet_bytes)?;
            let bytes = stroke.bytes.len();
            let chunk = Chunk::new(stroke, Tags::default());
            let id = chunk.info.id;
            self.save(vec![Change::Wet(chunk.into())]);
            (self.saved.wet, self.saved.wet_is_due, self.saved.wet_bytes) =
                (Some(id), Some(now + WET_INTERVAL), bytes);
        }
        self.saved.wet_is_due
    }

    pub(super) fn take_in_save_event(&mut self, event: SaveEvent) {
        match event {
            SaveEvent::Failed(error) => self.saved.failure = Some(format!("{error:#}")),
            SaveEvent::Recovered => {
                self.saved.failure = None;
                self.notices
                    .retain(|notice| ![UNSAVED_WARNING, LOSS_WARNING].contains(&notice.text.as_str()));
            }
            SaveEvent::Moved(Ok(path)) => {
                self.host.drafts.remember(&path);
                self.path = path;
            }
            SaveEvent::Moved(Err(error)) => self.fail(&error),
        }
    }
}
