//! One open board: its editor, its windows' renderers, its saver, and the work that runs beside them.
//! There is no winit here, so tests and benchmarks run what the window runs.

mod clipboard;
mod detail_loader;
mod jobs;
mod library;
mod merging;
mod notes;
mod notices;
mod outlines;
mod people;
mod previews;
mod printing;
mod progress;
mod recognition;
mod reports;
mod saving;
mod search;
mod sharing;
mod windows;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use crossbeam_channel::Receiver;
use rustc_hash::FxHashSet;

pub use clipboard::{Clipboard, ClipboardData};
pub use jobs::Job;
pub use library::Question;
pub use notices::{Notice, Offer, Severity, Topic};
pub(crate) use previews::Subject;
pub use printing::PrintJob;
pub use sharing::Shared;

use crate::board::{Board, BoardChange};
use crate::document::{Attachment, DocumentLayer, Target, keep_in_memory};
use crate::editor::{Destination, Editor, Effect, Viewport, WorkResult};
use crate::geometry::{Camera, View};
use crate::pdf::TableOfContents;
use crate::render::{Assets, Frame, Pane, Problem, Renderer};
use crate::store::{BoardFile, Drafts, SavedView, Saver, Stager};
use reports::{Outbox, Report};

/// What outlasts any one board.
#[derive(Clone)]
pub struct Host {
    pub assets: Arc<Assets>,
    pub drafts: Drafts,
    pub clipboard: Arc<dyn Clipboard>,
    /// Other threads call it when [`Session::update`] has something to do.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

pub struct Session {
    pub editor: Editor,
    pub notices: notices::Notices,
    pub passwords: Vec<reports::PasswordRequest>,
    pub jobs: jobs::JobQueue,
    pub search: search::Search,
    pub recognition: recognition::Recognition,
    pub outlines: outlines::Outlines,
    pub note_list: notes::NoteList,
    pub library: library::LibraryView,
    pub(crate) previews: previews::Previews,
    pub shared: sharing::Shared,
    /// They are known once they have been looked for.
    pub printers: Option<Vec<String>>,
    /// The number of this page is being typed.
    pub typed_page: Option<usize>,
    pub shows_minimap: bool,
    pub is_dark: bool,
    /// The user has clicked these links, and the window is to open them.
    pub addresses: Vec<String>,
    pub host: Host,
    /// A board's copies and versions share its id.
    pub board_id: i64,
    windows: windows::Windows,
    path: PathBuf,
    saver: Option<Saver>,
    stager: Option<Stager>,
    saved: saving::Saved,
    merging: merging::Merging,
    was_in_gesture: bool,
    /// These have been asked or said once, and would otherwise come up with every tile.
    asked_pdfs: FxHashSet<i64>,
    reported_problems: FxHashSet<String>,
    outbox: Outbox,
    reports: Receiver<Report>,
}

impl Session {
    /// Looks at `view`, or else where the board was left.
    pub fn open(file: BoardFile, host: Host, camera: Camera, view: Option<SavedView>) -> Result<Self> {
        let ((items, damage), saved) = (file.readable_items()?, saving::Saved::in_file(&file));
        let mut editor = Editor::new(Board::new(DocumentLayer::new(items), saved.settings.clone()), camera);
        match view.or(saved.view) {
            Some((centre, zoom)) => editor.camera_mut().look_at(centre, zoom),
            None => editor.viewports[0].show_items(editor.board.layer().items().map(|(_, item)| item)),
        }
        let mut notices = notices::Notices::default();
        let damaged = damage.first().map(|first| format!("{first}. Ctrl+S saves the rest to a new file"));
        if let Some(reason) = damaged.as_deref().or(file.read_only_reason()) {
            let severity = if damaged.is_some() { Severity::Error } else { Severity::Lasting };
            notices.show(format!("This board is read-only, because {reason}."), severity);
            editor.board.read_only = true;
        } else if !editor.board.settings.pending_imports.is_empty() {
            let text =
                "The import of a PDF was cut short. Import it again, and it goes back under its notes.";
            notices.show_on(Topic::UnfinishedImport, text.into(), Severity::Passing);
        }
        let (outbox, reports) = Outbox::new(host.wake.clone());
        let wake = host.wake.clone();
        let (passwords, jobs, search, outlines, addresses, asked_pdfs, reported_problems) =
            Default::default();
        let pane = Pane::new(host.assets.clone(), move || wake());
        let mut session = Self {
            recognition: recognition::Recognition::new(file.readings(), &host.drafts),
            note_list: Default::default(),
            library: Default::default(),
            previews: previews::Previews::new(pane.renderer.pool.sibling(), host.assets.clone()),
            printers: None,
            shared: Default::default(),
            typed_page: None,
            editor,
            notices,
            passwords,
            jobs,
            search,
            outlines,
            shows_minimap: false,
            is_dark: false,
            addresses,
            board_id: file.id(),
            windows: windows::Windows::new(pane),
            path: file.path(),
            stager: file.stager().ok(),
            saver: Some(merging::start_saver(crate::store::Writer::new(file, host.drafts.clone()), &outbox)),
            merging: Default::default(),
            saved,
            was_in_gesture: false,
            asked_pdfs,
            reported_problems,
            host,
            outbox,
            reports,
        };
        session.watch_folder();
        session.recall_membership();
        Ok(session)
    }

    /// The new window starts where the active one looks.
    pub fn add_window(&mut self, mut camera: Camera, is_audience: bool) {
        camera.look_at(self.editor.camera().centre(), self.editor.camera().zoom());
        self.editor.viewports.push(Viewport::new(camera));
        self.windows.add(is_audience);
    }

    pub fn remove_window(&mut self, window: usize) {
        self.editor.remove_window(window);
        self.windows.remove(window);
    }

    /// Returns the active window's.
    pub fn renderer(&self) -> &Renderer {
        &self.windows.pane(self.editor.active_window()).renderer
    }

    pub fn minimap(&self, window: usize) -> Option<(Frame, View)> {
        self.windows.pane(window).minimap()
    }

    pub fn frame(&mut self, window: usize) -> Frame {
        self.windows.frame(window, &self.editor, &self.search, &mut self.shared.people)
    }

    /// Returns whether nothing more will happen without input.
    pub fn is_idle(&self) -> bool {
        (0..self.editor.viewports.len()).all(|window| self.windows.is_idle(window)) && !self.is_working()
    }

    /// Returns whether anything but painting is under way.
    pub fn is_working(&self) -> bool {
        let is_reading = self.search.is_running || self.outlines.by_file.values().any(Option::is_none);
        self.jobs.is_busy()
            || self.editor.is_waiting()
            || is_reading
            || self.merging.is_busy()
            || self.merging.is_searching()
            || self.note_list.is_reading
            || self.library.is_busy()
            || self.previews.is_busy()
    }

    /// It takes the place of the last search. An empty query only clears that.
    pub fn search_for(&mut self, query: &str) {
        self.search.clear(query, &self.editor);
        self.run_search();
    }

    /// Returns the PDF that has this page, with its outline. The first call only starts reading that.
    pub fn outline_at(&mut self, page: usize) -> Option<(Arc<Attachment>, Arc<TableOfContents>)> {
        let file = &self.editor.board.layer().page(page)?.pdf()?.file;
        self.outlines.request(file, &self.host.assets, &self.outbox);
        Some((file.clone(), self.outlines.get(file)?.clone()))
    }

    /// Carries out what the editor asked for and takes in what other threads have finished. It never
    /// waits. Returns when to call again, if not woken before.
    pub fn update(&mut self, now: Instant) -> Option<Instant> {
        let (tick, is_in_gesture) = (self.editor.tick(now), self.editor.is_in_gesture());
        if !std::mem::replace(&mut self.was_in_gesture, is_in_gesture) && is_in_gesture {
            self.notices.shown.retain(|notice| notice.severity != Severity::Passing);
            self.search.clear_mark();
        }
        self.receive_reports();
        self.receive_sharing(now);
        self.carry_out_effects();
        self.previews.receive();
        self.previews.follow_layers(&self.editor.board);
        let fading = self.notices.expire(now);
        let wet = self.save_wet_ink(now);
        let expected = self.expected_destinations();
        let windows = self.windows.update(
            &mut self.editor,
            (&self.host.assets, &self.recognition.readings),
            self.is_dark,
            self.shows_minimap,
            &expected,
            now,
        );
        // Page labels and the snapshot wait until they hold up no painting.
        if self.windows.is_idle(self.editor.active_window()) {
            self.outline_at(self.editor.current_page().unwrap_or(0));
            self.take_snapshot_if_due();
        }
        for problem in
            self.windows.renderers().flat_map(|renderer| renderer.take_problems()).collect::<Vec<_>>()
        {
            match problem {
                Problem::NeedsPassword(pdf) if self.asked_pdfs.insert(pdf.id) => self.unlock(pdf),
                Problem::Unreadable(cause) if cause == crate::document::Unreadable::NOT_ARRIVED => {}
                Problem::Unreadable(cause) if self.reported_problems.insert(cause.clone()) => {
                    self.notices.show(cause, Severity::Error)
                }
                _ => {}
            }
        }
        let progress = self.jobs.progress.as_ref().and_then(|progress| progress.shows_at());
        self.refresh_search();
        [tick, wet, windows, progress, fading, self.send_signals(now), self.recognise_if_due(now)]
            .into_iter()
            .flatten()
            .min()
    }

    /// Returns where the user is likely to jump next.
    fn expected_destinations(&self) -> Vec<Destination> {
        let link = crate::editor::hovered_link(&self.editor).and_then(|(file, target)| {
            let &Target::Page(index, height) = target else { return None };
            crate::board::pdf_text::find_target(&self.editor.board, file, index, height)
        });
        let pages = self.typed_page.map(|page| (page, 0.0)).into_iter().chain(link);
        pages.map(|(page, down)| Destination::Page(page, down)).chain(self.search.next_hit()).collect()
    }

    fn carry_out_effects(&mut self) {
        self.advance_jobs(false);
        for effect in self.editor.take_effects() {
            match effect {
                Effect::Repaint(area) => self.windows.renderers().for_each(|renderer| renderer.damage(area)),
                Effect::Work(work) => {
                    let (outbox, stager) = (self.outbox.clone(), self.stager.clone());
                    let sink = move |chunks| match &stager {
                        Some(stager) => stager.chunks_or_memory(chunks),
                        None => keep_in_memory(chunks),
                    };
                    // rayon would abort the process at a panic, with the latest edits unsaved.
                    let work = std::panic::AssertUnwindSafe(move || work(&sink));
                    let run = move || std::panic::catch_unwind(work).unwrap_or(WorkResult::Panicked);
                    rayon::spawn(move || outbox.send(Report::Work(run())));
                }
                Effect::Typeset(latex) => {
                    let (outbox, assets) = (self.outbox.clone(), self.host.assets.clone());
                    std::thread::spawn(move || {
                        outbox.send(Report::Work(WorkResult::Typeset(assets.workers.typeset(&latex))))
                    });
                }
                Effect::Open(address) => self.addresses.push(address),
                Effect::Report(report) => self.notices.show(report, Severity::Lasting),
                Effect::Refused(cause) => self.notices.show(format!("Not done: {cause}."), Severity::Passing),
            }
        }
        self.save_changes();
        self.start_next_merge();
    }

    fn save_changes(&mut self) {
        let changes = self.editor.board.take_changes();
        for change in &changes {
            self.windows.repaint(change);
            self.search.haystack = None;
            self.recognition.outdate();
            let (BoardChange::Edited(edit, _) | BoardChange::Drawn(edit) | BoardChange::Received(edit, _)) =
                change
            else {
                continue;
            };
            self.previews.damage(Some(crate::geometry::union_of(edit.damage()).unwrap_or_default()));
            if edit.removed.iter().chain(&edit.added).any(|item| item.strokes().is_none()) {
                self.note_list.outdate();
            }
        }
        self.save(changes.into_iter().filter_map(BoardChange::into_file_change).collect());
    }

    fn receive_reports(&mut self) {
        while let Ok(report) = self.reports.try_recv() {
            self.receive(report);
        }
    }

    fn receive(&mut self, report: Report) {
        match report {
            Report::Work(result) => {
                self.saved.has_snapshot &=
                    matches!(result, WorkResult::Typeset(_) | WorkResult::Typed(..) | WorkResult::Opened(_));
                self.editor.resume(result)
            }
            Report::Password(request) => self.passwords.push(request),
            Report::Unlocked(Ok(())) => {
                self.outlines.by_file.clear();
                self.recognition.outdate();
                self.previews.damage(None);
                self.note_list.outdate();
                self.windows.start_over();
            }
            Report::Unlocked(Err(error)) => self
                .notices
                .show(format!("{error:#}. Close the board and open it again to retry."), Severity::Lasting),
            Report::Preview(pages) => self.preview_import(pages),
            Report::Finished(outcome) => self.end_job(outcome),
            Report::Offer(offer) => self.notices.offer(offer, &self.host.drafts),
            Report::Saver(event) => self.receive_save_event(event),
            Report::Merged => self.end_merge(),
            Report::FileChanged(is_reported) => {
                is_reported.store(false, std::sync::atomic::Ordering::Relaxed);
                self.check_file()
            }
            Report::ConflictCopyChanged => self.look_for_conflict_copies(),
            Report::ConflictCopies(copies) => self.offer_conflict_copies(copies),
            Report::Found(number, found) => self.search.receive(number, found, &mut self.editor),
            Report::Recognition(news) => self.receive_recognition(news),
            Report::Notes(notes, unreadable) => self.note_list.receive(notes, unreadable),
            Report::Library(generation, news) => self.library.receive(generation, news),
            Report::Printers(printers) => self.printers = Some(printers),
            Report::Outline(file, outline) => drop(self.outlines.by_file.insert(file, Some(outline.into()))),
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
        self.jobs.cancel();
        self.end_merge();
        self.disconnect();
        let changes = self.editor.board.take_changes();
        self.save(changes.into_iter().filter_map(BoardChange::into_file_change).collect());
        if let Some(saver) = self.saver.take() {
            saver.finish();
        }
    }
}
