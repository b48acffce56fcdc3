//! One open board: its editor, panes and saver, and the work that runs beside them. There is no
//! winit here, so tests and benchmarks run what the window runs.

mod clipboard;
mod jobs;
mod notices;
mod panes;
mod progress;
mod reports;
mod saving;
mod search;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;
use rustc_hash::FxHashSet;

pub use clipboard::{Clipboard, ClipboardData};
pub use jobs::Job;
pub use notices::{Notice, Offer, Severity};
pub use progress::Task;
pub use reports::PasswordRequest;
pub use search::Search;

use crate::document::{Attachment, DocumentLayer, Item, keep_in_memory};
use crate::editor::{Done, Editor, Effect};
use crate::geometry::Camera;
use crate::render::{Assets, Pane, Problem};
use crate::store::{BoardFile, Change, Drafts, SavedView, Saver, Stager};
use jobs::Doing;
use reports::{Finished, Outbox, Report};

const UNFINISHED_IMPORT: &str =
    "The import of a PDF was cut short. Import it again, and it goes back under its notes.";

/// What outlasts any one board.
#[derive(Clone)]
pub struct Host {
    pub assets: Arc<Assets>,
    pub drafts: Drafts,
    pub clipboard: Arc<dyn Clipboard>,
    /// Called from other threads when [`Session::update`] has something to do.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

pub struct Session {
    pub editor: Editor,
    pub notices: Vec<Notice>,
    pub passwords: Vec<PasswordRequest>,
    /// The job under way.
    pub task: Option<Arc<Task>>,
    pub search: Search,
    pub shows_minimap: bool,
    pub is_dark: bool,
    /// Links that the user has clicked, for the window to open.
    pub addresses: Vec<String>,
    pub host: Host,
    /// The board's own, which its copies and versions share.
    pub board_id: i64,
    pane: Pane,
    parked: Option<panes::Parked>,
    path: PathBuf,
    saver: Option<Saver>,
    stager: Option<Stager>,
    saved: saving::Saved,
    /// The latest copy from this board: its file in the data folder, and the items as they are here.
    copied: Option<(PathBuf, Vec<Item>)>,
    jobs: VecDeque<Job>,
    doing: Doing,
    /// Of the latest job.
    thread: Option<std::thread::JoinHandle<()>>,
    /// Whether the job under way must leave a view that was asked for as it is.
    pub(crate) keeps_view: bool,
    was_in_gesture: bool,
    /// It waits for the pen to lift, since it may move the view.
    finished: Option<Finished>,
    contents: search::ContentsByFile,
    /// What has been asked or said once, and would otherwise come up with every tile.
    asked_pdfs: FxHashSet<i64>,
    said: FxHashSet<String>,
    outbox: Outbox,
    reports: Receiver<Report>,
}

impl Session {
    /// Looks at `view`, or else where the board was left.
    pub fn open(file: BoardFile, host: Host, camera: Camera, view: Option<SavedView>) -> Result<Self> {
        let (outbox, reports) = Outbox::new(host.wake.clone());
        let ((items, damage), saved) = (file.readable_items()?, saving::Saved::in_file(&file));
        let mut editor = Editor::new(DocumentLayer::new(items), camera);
        editor.settings = saved.settings.clone();
        match view.or(saved.view) {
            Some((centre, zoom)) => editor.camera.look_at(centre, zoom),
            None => editor.show_beginning(),
        }
        let damaged = damage.first().map(|first| format!("{first}. Ctrl+S saves the rest to a new file"));
        let reason = damaged.as_deref().or(file.read_only_reason());
        let notice = reason.map(|reason| Notice {
            text: format!("This board is read-only, because {reason}."),
            tone: if damaged.is_some() { Severity::Error } else { Severity::Lasting },
            offer: None,
        });
        editor.read_only = notice.is_some();
        let lacks_pdf = !editor.pending_imports().is_empty();
        let notice = notice.or(lacks_pdf.then(|| Notice {
            text: UNFINISHED_IMPORT.into(),
            tone: Severity::Passing,
            offer: None,
        }));
        let (for_saver, wake) = (outbox.clone(), host.wake.clone());
        Ok(Self {
            editor,
            notices: notice.into_iter().collect(),
            passwords: Vec::new(),
            task: None,
            search: Search::default(),
            shows_minimap: false,
            is_dark: false,
            addresses: Vec::new(),
            board_id: file.id(),
            pane: Pane::new(host.assets.clone(), move || wake()),
            parked: None,
            path: file.path(),
            stager: file.stager().ok(),
            saver: Some(Saver::start(file, host.drafts.clone(), move |event| {
                for_saver.send(Report::Saver(event))
            })),
            saved,
            copied: None,
            jobs: VecDeque::new(),
            doing: Doing::Other,
            thread: None,
            keeps_view: false,
            was_in_gesture: false,
            finished: None,
            contents: Default::default(),
            asked_pdfs: FxHashSet::default(),
            said: FxHashSet::default(),
            host,
            outbox,
            reports,
        })
    }

    /// Whether nothing more will happen without input.
    pub fn is_idle(&self) -> bool {
        self.panes_are_idle() && !self.is_working()
    }

    /// Whether anything but painting is under way.
    pub fn is_working(&self) -> bool {
        let is_reading = self.search.is_running || self.contents.values().any(Option::is_none);
        self.task.is_some() || self.finished.is_some() || self.editor.is_waiting() || is_reading
    }

    /// Carries out what the editor asked for and takes in what other threads have finished. Never
    /// waits. Returns when to call again, if not woken before.
    pub fn update(&mut self, now: Instant) -> Option<Instant> {
        let tick = self.editor.tick(now);
        self.drop_passing_notices();
        self.take_in_reports();
        self.carry_out_effects();
        let (wet, panes) = (self.save_wet_ink(now), self.update_panes(now));
        // For its pages' labels, once that keeps PDFium from nothing.
        if self.renderer().is_idle() {
            self.contents();
            self.take_snapshot_if_due();
        }
        for problem in self.renderers().flat_map(|renderer| renderer.take_problems()).collect::<Vec<_>>() {
            match problem {
                Problem::NeedsPassword(pdf) if self.asked_pdfs.insert(pdf.id) => self.unlock(pdf),
                Problem::Unreadable(cause) if self.said.insert(cause.clone()) => {
                    self.say(cause, Severity::Error)
                }
                _ => {}
            }
        }
        [tick, wet, panes, self.task.as_ref().and_then(|task| task.shows_at())].into_iter().flatten().min()
    }

    fn carry_out_effects(&mut self) {
        // Moving the notes would end a text, and the next letters would be taken for commands.
        let would_interrupt = |finished: &Finished| {
            self.editor.is_in_gesture()
                || (matches!(finished, Finished::Revised(_))
                    && self.editor.is_typing()
                    && self.jobs.is_empty())
        };
        if let Some(finished) = self.finished.take_if(|finished| !would_interrupt(finished)) {
            self.take_in_finished(finished);
        }
        self.start_next_job();
        let mut changes = Vec::new();
        for effect in self.editor.take_effects() {
            match effect {
                Effect::Changed(applied) => {
                    self.renderers().for_each(|renderer| renderer.repaint(&applied));
                    changes.extend(Change::all_of(applied));
                }
                Effect::Drawn(applied) => {
                    for strokes in applied.added.iter().filter_map(|item| item.strokes()?.0.cached_strokes())
                    {
                        self.renderers().for_each(|renderer| {
                            strokes.iter().for_each(|stroke| renderer.add_on_top(stroke))
                        });
                    }
                    changes.extend(Change::all_of(applied));
                }
                Effect::Repaint(area) => self.renderers().for_each(|renderer| renderer.damage(area)),
                Effect::Work(work) => {
                    let (outbox, stager) = (self.outbox.clone(), self.stager.clone());
                    let sink = move |chunks| match &stager {
                        Some(stager) => stager.chunks_or_memory(chunks),
                        None => keep_in_memory(chunks),
                    };
                    // rayon would abort the process at a panic, with the latest edits unsaved.
                    let work = std::panic::AssertUnwindSafe(move || work(&sink));
                    rayon::spawn(move || {
                        outbox.send(Report::Done(std::panic::catch_unwind(work).unwrap_or(Done::Failed)))
                    });
                }
                Effect::Open(address) => self.addresses.push(address),
                Effect::Report(report) => self.say(report, Severity::Lasting),
                Effect::Refused(cause) => self.say(format!("Not done: {cause}."), Severity::Passing),
            }
        }
        self.save(changes);
    }

    fn take_in_reports(&mut self) {
        while let Ok(report) = self.reports.try_recv() {
            self.take_in(report);
        }
    }

    fn take_in(&mut self, report: Report) {
        match report {
            Report::Done(done) => {
                self.saved.has_snapshot = false;
                self.editor.resume(done)
            }
            Report::Password(request) => self.passwords.push(request),
            Report::Unlocked(Ok(())) => {
                self.contents.clear();
                self.renderers().for_each(|renderer| renderer.repaint_all());
            }
            Report::Unlocked(Err(error)) => {
                self.say(format!("{error:#}. Close the board and open it again to retry."), Severity::Lasting)
            }
            Report::Preview(pages) if self.doing == Doing::Import && !pages.is_empty() => {
                self.notices.retain(|notice| notice.text != UNFINISHED_IMPORT);
                self.editor.preview(pages, self.keeps_view)
            }
            Report::Preview(_) => {}
            Report::Finished(outcome) => {
                match outcome {
                    _ if self.task.take().is_some_and(|task| task.is_cancelled()) => {}
                    Ok(finished) => self.finished = Some(finished),
                    Err(error) => self.fail(&error),
                }
                if self.finished.is_none() {
                    self.editor.end_preview(Vec::new());
                }
                self.keeps_view = false;
                self.notices.retain(|notice| notice.text != saving::BUSY_WARNING);
            }
            Report::Offer(offer) => self.offer(offer),
            Report::Saver(event) => self.take_in_save_event(event),
            Report::Found(number, found) => self.take_in_found(number, found),
            Report::TableOfContents(file, contents) => {
                drop(self.contents.insert(file, Some(contents.into())))
            }
        }
    }

    /// If no password is given, the pages go on saying that they need one.
    fn unlock(&self, pdf: Arc<Attachment>) {
        let (outbox, assets) = (self.outbox.clone(), self.host.assets.clone());
        std::thread::spawn(move || {
            let outcome = assets.workers.unlock(&pdf, &|name, wrong| outbox.ask_password(name, wrong));
            outbox.send(Report::Unlocked(outcome.map(drop).with_context(|| pdf.name.clone())));
        });
    }
}

impl Drop for Session {
    /// After a panic, this is what lets the pending writes finish.
    fn drop(&mut self) {
        self.task.iter().for_each(|task| task.cancel());
        let applied = self.editor.take_effects().into_iter().filter_map(|effect| match effect {
            Effect::Changed(applied) | Effect::Drawn(applied) => Some(applied),
            _ => None,
        });
        self.save(applied.flat_map(Change::all_of).collect());
        if let Some(saver) = self.saver.take() {
            saver.finish();
        }
    }
}
