//! Long work, one piece at a time and off the input thread: imports, exports and the clipboard.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Result, anyhow, ensure};

use super::clipboard::{Copied, Pasted};
use super::progress::JobProgress;
use super::reports::{Finished, Report};
use super::{Offer, Session, Severity, Topic};
use crate::document::Item;
use crate::editor::{Command, Input, Key, SelectionCommand, Typed};
use crate::files;
use crate::formats::{
    Arrangement, DropTarget, Export, Import, Imported, IoContext, OldPdf, Source, pdf_at, read_revised,
};

pub enum Job {
    Import(Vec<Source>, Arrangement),
    /// Replaces the PDF that [`Session::pdf_in_view`] named with this revised one.
    Replace(u64, PathBuf),
    Export(Export, PathBuf),
    Print(super::PrintJob),
    Copy(Copied),
    Paste,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum JobKind {
    /// A copy is never cut short, since what was cut is nowhere else.
    Copy,
    /// Its pages may be previewed.
    Import,
    Replace,
    #[default]
    Other,
}

#[derive(Default)]
pub struct JobQueue {
    /// It is there while a job is under way.
    pub progress: Option<Arc<JobProgress>>,
    /// It is set if the job under way must leave a view that was asked for as it is.
    pub(crate) keeps_view: bool,
    pub(super) waiting: VecDeque<Job>,
    /// These are the kind and the thread of the latest job.
    pub(super) kind: JobKind,
    pub(super) thread: Option<JoinHandle<()>>,
    /// A result waits for the pen to lift, since it may move the view.
    finished: Option<Finished>,
    /// The latest copy from this board has its file in the data folder, and its items as they are here.
    pub(super) copied: Option<(PathBuf, Vec<Item>)>,
}

impl JobQueue {
    pub(super) fn is_busy(&self) -> bool {
        self.progress.is_some() || self.finished.is_some()
    }

    pub fn cancel(&self) {
        if let Some(progress) = &self.progress {
            progress.cancel();
        }
    }
}

type Work = Box<dyn FnOnce(IoContext<'_>) -> Result<Finished> + Send>;

impl Session {
    /// It starts after any job that is under way. What it adds to the board is one undo step.
    pub fn start(&mut self, job: Job) {
        if matches!(job, Job::Import(..) | Job::Replace(..)) {
            self.editor.end_typing();
        }
        self.jobs.waiting.push_back(job);
        self.start_next_job();
    }

    /// Returns the id of the document at the centre of the view, if it has a PDF.
    pub fn pdf_in_view(&self) -> Result<u64> {
        pdf_at(self.editor.board.layer(), self.editor.current_page().unwrap_or(0))
    }

    /// Starts finding the printers anew.
    pub fn look_for_printers(&self) {
        let outbox = self.outbox.clone();
        std::thread::spawn(move || outbox.send(Report::Printers(super::printing::printers())));
    }

    /// Accepts [`Offer::CarryOver`].
    pub fn carry_over(&mut self, old: &str, revised: PathBuf) {
        let mut pages = self.editor.board.layer().pages().map(|(_, page)| page);
        let page = pages.find(|page| page.pdf().is_some_and(|pdf| pdf.file.name == old));
        let document = page.map(|page| page.document.id);
        drop(pages);
        match document {
            Some(document) => self.start(Job::Replace(document, revised)),
            None => self.notices.show(format!("{old} is no longer on the board."), Severity::Passing),
        }
    }

    /// Copies from the text being typed, or else the selected PDF text, or else the selected items.
    pub fn copy(&mut self, cuts: bool) {
        let (editor, selection) = (&self.editor, self.editor.selection());
        let (copied, removal) = if let Some(text) = editor.text.as_ref().and_then(|text| text.selected_text())
        {
            (Copied::Text(text.into()), Input::Type(Typed::Key(Key::Delete, Default::default())))
        } else if let Some(text) = selection.pdf_text {
            let copied = Copied::PdfText(text.ranges(&editor.board), self.recognition.readings.clone());
            return self.start(Job::Copy(copied));
        } else if !selection.is_empty() {
            let items = selection.copies(&editor.board, cuts);
            let delete = Command::Selection(SelectionCommand::Delete);
            (
                Copied::Items(items, editor.board.settings.layers.clone(), editor.camera().zoom()),
                Input::Command(delete),
            )
        } else {
            return;
        };
        if cuts {
            self.editor.handle(removal);
        }
        self.start(Job::Copy(copied));
    }

    /// Takes in a finished job and starts the next. Unless it is `urgent`, it interrupts nothing.
    pub(super) fn advance_jobs(&mut self, urgent: bool) {
        // Moving the notes would end a text, and the next letters would be taken for commands.
        let ends_typing = matches!(self.jobs.finished, Some(Finished::Revised(_))) && self.editor.is_typing();
        let would_interrupt = self.editor.is_in_gesture() || (ends_typing && self.jobs.waiting.is_empty());
        if (urgent || !would_interrupt)
            && let Some(finished) = self.jobs.finished.take()
        {
            self.apply_result(finished);
        }
        self.start_next_job();
    }

    fn start_next_job(&mut self) {
        while !self.jobs.is_busy()
            && !self.is_merging()
            && let Some(job) = self.jobs.waiting.pop_front()
        {
            match self.prepare(job) {
                Ok((kind, work)) => self.spawn(kind, work),
                Err(error) => self.notices.fail(&error),
            }
        }
    }

    fn prepare(&self, job: Job) -> Result<(JobKind, Work)> {
        let (clipboard, drafts) = (self.host.clipboard.clone(), self.host.drafts.clone());
        let (board, board_id, editor) = (self.path.clone(), self.board_id, &self.editor);
        Ok(match job {
            Job::Import(sources, arrangement) => {
                let (mut import, centre) = (self.importer()?, editor.insertion_point());
                let (pixel, room) = (editor.camera().pixel(), editor.camera().view().area(0.0).size() * 0.7);
                (import.drop_target, import.arrangement) =
                    (Some(DropTarget { centre, pixel, room }), arrangement);
                let (outbox, was_empty) = (self.outbox.clone(), self.is_unused_draft());
                let work = move |io: IoContext<'_>| {
                    let imported = import.run(&sources, io)?;
                    if let [Source::File(pdf)] = &sources[..]
                        && was_empty
                        && files::is_pdf(pdf)
                        && let Some(notes) = drafts.notes_on(pdf).filter(|notes| !notes.is_outdated)
                    {
                        outbox.send(Report::Offer(Offer::Open { board: notes.board, pdf: files::name(pdf) }));
                    }
                    drafts.remember_sources(&Source::paths(&sources), &board, board_id);
                    Ok(Finished::Imported(imported))
                };
                (JobKind::Import, Box::new(work))
            }
            Job::Replace(pdf, path) => {
                let (old, import) = (OldPdf::of(editor.board.layer(), pdf)?, self.importer()?);
                let work = move |io: IoContext<'_>| {
                    let replacement = read_revised(old, import, path.clone(), io)?;
                    drafts.remember_sources(&[&path], &board, board_id);
                    Ok(Finished::Revised(replacement))
                };
                (JobKind::Replace, Box::new(work))
            }
            Job::Export(mut export, path) => {
                let is_own = crate::store::is_same_place(&path, &self.path);
                ensure!(!is_own, "{}: this is the board itself; choose another name", path.display());
                export.sources = Export::sources_among(editor.board.layer().items().map(|(_, item)| item));
                export.board = Some(board);
                let work = move |io: IoContext<'_>| {
                    let warnings = export.write(&path, io)?;
                    drafts.remember_export(&path, board_id);
                    Ok(Finished::Exported(path, warnings))
                };
                (JobKind::Other, Box::new(work))
            }
            Job::Print(print) => {
                let work = move |io: IoContext<'_>| {
                    print.run(&drafts, io).map(|(pdf, warnings)| Finished::Printed(pdf, warnings))
                };
                (JobKind::Other, Box::new(work))
            }
            Job::Copy(copied) => (
                JobKind::Copy,
                Box::new(move |io| copied.write_to(&*clipboard, &drafts, io).map(Finished::Copied)),
            ),
            Job::Paste => {
                let wants_text = editor.is_typing();
                let read = move || Pasted::read_from(&*clipboard, &drafts, wants_text);
                (JobKind::Other, Box::new(move |_| read().map(Finished::Pasted)))
            }
        })
    }

    fn importer(&self) -> Result<Import> {
        let (Some(stager), false) = (&self.stager, self.editor.board.read_only) else {
            anyhow::bail!("nothing can be added to a read-only board")
        };
        Ok(Import::new(&self.editor.board, stager.clone()))
    }

    fn spawn(&mut self, kind: JobKind, work: Work) {
        let progress = self.jobs.progress.insert(JobProgress::new(self.outbox.clone()).into()).clone();
        let (outbox, assets) = (self.outbox.clone(), self.host.assets.clone());
        self.jobs.kind = kind;
        self.jobs.thread = Some(std::thread::spawn(move || {
            let ask = |name: &str, wrong| outbox.ask_password(name, wrong);
            let io = IoContext { assets: &assets, ask: &ask, progress: &*progress };
            // A stranger's file that panics a reader must not leave the window waiting for ever.
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(io)));
            let fault = |_| Err(anyhow!("that failed, through a fault in quadrille; nothing was changed"));
            outbox.send(Report::Finished(outcome.unwrap_or_else(fault)));
        }));
    }

    pub(super) fn preview_import(&mut self, pages: Vec<Item>) {
        if self.jobs.kind == JobKind::Import && !pages.is_empty() {
            self.notices.withdraw(Topic::UnfinishedImport);
            self.editor.preview_import(pages, self.jobs.keeps_view);
        }
    }

    pub(super) fn end_job(&mut self, outcome: Result<Finished>) {
        match outcome {
            _ if self.jobs.progress.take().is_some_and(|progress| progress.is_cancelled()) => {}
            Ok(finished) => self.jobs.finished = Some(finished),
            Err(error) => match error.downcast_ref() {
                Some(crate::formats::OwnCopy(copy)) => {
                    self.notices.offer(Offer::Merge(copy.clone()), &self.host.drafts)
                }
                None => self.notices.fail(&error),
            },
        }
        if self.jobs.finished.is_none() && self.editor.board.previewed_pages() > 0 {
            self.editor.finish_import(Vec::new(), false);
        }
        self.jobs.keeps_view = false;
        self.notices.withdraw(Topic::Busy);
    }

    fn apply_result(&mut self, finished: Finished) {
        match finished {
            Finished::Imported(Imported { items, is_at_drop_target, settings, warnings }) => {
                self.editor.board.merge_settings(settings, &items);
                self.editor.finish_import(items, is_at_drop_target);
                self.saved.has_snapshot = false;
                self.notices.report_import(warnings);
            }
            Finished::Revised(replacement) => self.editor.replace_pdf(replacement),
            Finished::Exported(path, warnings) => {
                self.notices.show(format!("Exported to {}", path.display()), Severity::Passing);
                self.notices.warn(warnings);
            }
            Finished::Pasted(Pasted::Text(text))
                if crate::share::Invitation::is_in(&text) && !self.editor.is_typing() =>
            {
                match text.parse() {
                    Ok(invitation) => self.accept(invitation),
                    Err(error) => self.notices.fail(&error),
                }
            }
            Finished::Pasted(Pasted::Text(text)) => self.editor.handle(Input::Type(Typed::Text(text))),
            Finished::Pasted(Pasted::Sources(mut sources)) => {
                // On their own board, a picture can still be uncropped and an excerpt leads to its page.
                if let (Some((board, items)), [Source::File(pasted)]) = (&self.jobs.copied, &sources[..])
                    && board == pasted
                {
                    sources = vec![Source::Items(items.clone())];
                }
                self.jobs.waiting.push_front(Job::Import(sources, Arrangement::default()))
            }
            Finished::Printed(pdf, warnings) => {
                let text = if pdf.is_some() {
                    "Print it from your PDF viewer, which is opening."
                } else {
                    "Sent to the printer."
                };
                self.notices.show(text.into(), Severity::Passing);
                self.notices.warn(warnings);
                self.addresses.extend(pdf.map(|pdf| pdf.display().to_string()));
            }
            Finished::Copied(copied) => self.jobs.copied = copied,
        }
    }
}
