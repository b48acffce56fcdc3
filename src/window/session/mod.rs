//! One open board: its editor, renderer and saver, and the work that runs beside them. There is no
//! winit here, so tests and benchmarks run what the window runs.

mod background;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use crossbeam_channel::Receiver;
use rustc_hash::FxHashSet;

pub(super) use background::{PasswordRequest, Task};

use crate::document::Item;
use crate::editor::{Editor, Effect, Input};
use crate::formats::Source;
use crate::geometry::Camera;
use crate::render::{Frame, Pages, Problem, Renderer};
use crate::store::{BoardFile, Change, Drafts, SaveEvent, SavedView, Saver, Stager, is_same_place, rescue};
use background::{Outbox, Report};

const UNSAVED_WARNING: &str = "Your last changes are not saved. Press Ctrl+S to choose a place, or leave again to put a copy among the drafts.";
const IMPORT_WARNING: &str = "An import is under way. Leave again to cancel it.";

/// Stays on screen until it is dismissed.
#[derive(Clone, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

pub struct Session {
    pub editor: Editor,
    pub notices: Vec<Notice>,
    pub(super) passwords: Vec<PasswordRequest>,
    /// The import under way.
    pub(super) task: Option<Arc<Task>>,
    renderer: Renderer,
    saver: Option<Saver>,
    stager: Option<Stager>,
    pages: Arc<Pages>,
    path: PathBuf,
    saved_view: Option<SavedView>,
    /// Why the latest edits are not on disk.
    unsaved: Option<String>,
    waiting_imports: Vec<Vec<Source>>,
    /// A finished import that is not on the board yet.
    imported: Vec<Item>,
    /// What has been asked or said once, and would otherwise come up with every tile.
    asked_pdfs: FxHashSet<i64>,
    said: FxHashSet<String>,
    outbox: Outbox,
    reports: Receiver<Report>,
}

impl Session {
    /// Looks at `view`, or else where the board was left. `wake` is called from other threads when
    /// [`Self::update`] has something to do.
    pub fn open(
        file: BoardFile,
        pages: Arc<Pages>,
        camera: Camera,
        view: Option<SavedView>,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Result<Self> {
        let (outbox, reports) = Outbox::new(wake);
        let (mut editor, saved_view) = (Editor::new(file.load()?, camera), file.saved_view());
        match view.or(saved_view) {
            Some((centre, zoom)) => editor.camera.look_at(centre, zoom),
            None => editor.show_beginning(),
        }
        editor.read_only = file.read_only_reason().is_some();
        let read_only = file.read_only_reason().map(|reason| Notice {
            text: format!("This board is read-only, because {reason}."),
            is_error: false,
        });
        let (for_saver, for_renderer) = (outbox.clone(), outbox.clone());
        Ok(Self {
            editor,
            notices: read_only.into_iter().collect(),
            passwords: Vec::new(),
            task: None,
            renderer: Renderer::new(pages.clone(), move || for_renderer.wake()),
            stager: file.stager().ok(),
            path: file.path(),
            saver: Some(Saver::start(file, move |event| for_saver.send(Report::Saver(event)))),
            pages,
            saved_view,
            unsaved: None,
            waiting_imports: Vec::new(),
            imported: Vec::new(),
            asked_pdfs: FxHashSet::default(),
            said: FxHashSet::default(),
            outbox,
            reports,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn renderer(&self) -> &Renderer {
        &self.renderer
    }

    pub fn unsaved(&self) -> Option<&str> {
        self.unsaved.as_deref()
    }

    /// Whether nothing more will happen without input.
    pub fn is_at_rest(&self) -> bool {
        self.renderer.is_at_rest()
            && !self.editor.is_waiting()
            && self.task.is_none()
            && self.imported.is_empty()
    }

    /// Carries out what the editor asked for and takes in what other threads have finished. Never
    /// waits. Returns when to call again, if not woken before.
    pub fn update(&mut self, now: Instant) -> Option<Instant> {
        while let Ok(report) = self.reports.try_recv() {
            self.take_in(report);
        }
        self.carry_out_effects();
        let view = self.editor.camera.view();
        let next = self.renderer.update(self.editor.layer_mut(), &view, now);
        for problem in self.renderer.take_problems() {
            match problem {
                Problem::NeedsPassword(pdf) if self.asked_pdfs.insert(pdf.id) => self.unlock(pdf),
                Problem::Unreadable(cause) if self.said.insert(cause.clone()) => self.say(cause, true),
                _ => {}
            }
        }
        next
    }

    pub fn frame(&mut self) -> Frame {
        let wet = self.editor.wet_stroke();
        self.renderer.frame(&self.editor.camera.view(), wet.as_ref().and_then(|wet| wet.iter().next()))
    }

    pub fn say(&mut self, text: String, is_error: bool) {
        const MOST_NOTICES: usize = 4;
        self.notices.retain(|notice| notice.text != text);
        self.notices.push(Notice { text, is_error });
        self.notices.drain(..self.notices.len().saturating_sub(MOST_NOTICES));
    }

    /// Goes on in a new file. A draft is moved there, and a named board is left as it is.
    ///
    /// If the board's own file cannot be written, a fresh one is made from what is in memory, and
    /// this session is replaced by one on that file, without the undo history.
    pub fn save_as(&mut self, path: PathBuf, is_draft: bool) -> Result<()> {
        let is_own = is_same_place(&path, &self.path);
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
        let left_out = rescue(self.editor.layer(), &path, &self.path)?;
        // The new session may need this one's lock.
        self.saver.take().map(Saver::finish);
        let outbox = self.outbox.clone();
        *self = Self::open(
            BoardFile::open(&path)?,
            self.pages.clone(),
            self.editor.camera,
            Some(self.view()),
            move || outbox.wake(),
        )?;
        if let Some(missing) = missing_from_copy(left_out) {
            self.say(missing, true);
        }
        Ok(())
    }

    /// Whether the window may close or show another board. If work would be cut short or left
    /// unsaved, the first try only says so.
    pub fn may_leave(&mut self) -> bool {
        let warning = match (self.flush(), &self.task) {
            (false, _) => UNSAVED_WARNING,
            (true, Some(_)) if self.passwords.is_empty() => IMPORT_WARNING,
            _ => return true,
        };
        let was_warned = self.notices.iter().any(|notice| notice.text == warning);
        self.say(warning.into(), true);
        was_warned
    }

    /// Ends the gesture under way and waits until every edit is on disk, or cannot be.
    pub fn flush(&mut self) -> bool {
        self.editor.handle(Input::LostFocus);
        self.carry_out_effects();
        while self.editor.is_waiting()
            && let Ok(report) = self.reports.recv()
        {
            self.take_in(report);
            self.carry_out_effects();
        }
        self.saver.as_ref().is_some_and(Saver::flush)
    }

    /// Saves and closes the board. An empty draft is deleted. If saving fails, the work goes into a
    /// new draft, which the error names and the next start opens.
    pub fn close(mut self, drafts: &Drafts) -> Result<()> {
        if !self.flush() {
            let (name, copy) = (self.path.display(), drafts.unused("Recovered")?);
            let left_out = rescue(self.editor.layer(), &copy, &self.path)
                .with_context(|| format!("{name}: the last changes are lost"))?;
            drafts.remember(&copy);
            bail!(
                "{name}: the last changes could not be saved there, so the board was copied to {}{}",
                copy.display(),
                missing_from_copy(left_out).map_or(String::new(), |missing| format!(". {missing}"))
            );
        }
        if self.saved_view != Some(self.view()) {
            self.save(vec![Change::View(self.view())]);
        }
        let is_unused = self.is_unused_draft(drafts) && !self.editor.read_only;
        let file = self.saver.take().map(Saver::finish);
        drop(self);
        file.map_or(Ok(()), if is_unused { BoardFile::discard } else { BoardFile::close })
    }

    pub(super) fn is_unused_draft(&self, drafts: &Drafts) -> bool {
        drafts.holds(&self.path) && self.editor.layer().item_count() == 0
    }

    fn view(&self) -> SavedView {
        (self.editor.camera.centre(), self.editor.camera.zoom())
    }

    fn save(&self, changes: Vec<Change>) {
        if let Some(saver) = self.saver.as_ref().filter(|_| !changes.is_empty() && !self.editor.read_only) {
            saver.save(changes);
        }
    }

    fn carry_out_effects(&mut self) {
        // An import waits for the pen to lift, since it moves the view.
        if !self.editor.is_in_gesture() && !self.imported.is_empty() {
            self.editor.add(std::mem::take(&mut self.imported));
        }
        self.start_next_import();
        let mut changes = Vec::new();
        for effect in self.editor.take_effects() {
            match effect {
                Effect::Changed(applied) => {
                    self.renderer.repaint(&applied);
                    changes.extend(Change::all_of(applied));
                }
                Effect::Drawn(applied) => {
                    let strokes = applied.added.iter().filter_map(|item| item.strokes()?.0.strokes_at_hand());
                    strokes.for_each(|strokes| {
                        strokes.iter().for_each(|stroke| self.renderer.add_on_top(stroke))
                    });
                    changes.extend(Change::all_of(applied));
                }
                Effect::Load(chunks) => self.load(chunks),
                Effect::BoardIsFull => self.say(
                    "This board is full: it holds 50 million items. Start another with Ctrl+N.".into(),
                    true,
                ),
            }
        }
        self.save(changes);
    }

    fn take_in(&mut self, report: Report) {
        match report {
            Report::Loaded(chunks) => self.editor.resume(chunks),
            Report::Password(request) => self.passwords.push(request),
            Report::Unlocked(Ok(())) => self.renderer.repaint_all(),
            Report::Unlocked(Err(error)) => {
                self.say(format!("{error:#}. Close the board and open it again to retry."), false)
            }
            Report::Imported(outcome) => {
                let was_cancelled = self.task.take().is_some_and(|task| task.is_cancelled());
                match outcome {
                    _ if was_cancelled => {}
                    Ok(items) => self.imported = items,
                    Err(error) => self.say(format!("{error:#}"), true),
                }
                self.notices.retain(|notice| notice.text != IMPORT_WARNING);
            }
            Report::Saver(SaveEvent::Failed(error)) => self.unsaved = Some(format!("{error:#}")),
            Report::Saver(SaveEvent::Recovered) => {
                self.unsaved = None;
                self.notices.retain(|notice| notice.text != UNSAVED_WARNING);
            }
            Report::Saver(SaveEvent::Moved(Ok(path))) => self.path = path,
            Report::Saver(SaveEvent::Moved(Err(error))) => self.say(format!("{error:#}"), true),
        }
    }
}

fn missing_from_copy(items: u64) -> Option<String> {
    (items > 0).then(|| {
        format!("{items} items are missing from this copy, because the old file no longer had them.")
    })
}

impl Drop for Session {
    /// After a panic, this is what lets the pending writes finish.
    fn drop(&mut self) {
        self.task.iter().for_each(|task| task.cancel());
        if let Some(saver) = self.saver.take() {
            saver.finish();
        }
    }
}
