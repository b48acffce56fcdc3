//! Long work, one piece at a time and off the input thread: imports, exports and the clipboard.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::clipboard::{Copied, Pasted};
use super::notices::Severity;
use super::progress::Task;
use super::reports::{Finished, Report};
use super::{Offer, Session};
use crate::editor::{Command, Input, Key, SelectionCommand, Typed};
use crate::formats::{Arrangement, DropTarget, Export, Import, Imported, IoContext, RevisedPdf, Source};

pub enum Job {
    Import(Vec<Source>, Arrangement),
    /// Replaces the PDF that [`Session::pdf_in_view`] named with this revised one.
    Replace(i64, PathBuf),
    Export(Export, PathBuf),
    Copy(Copied),
    Paste,
}

/// What kind the job under way is.
#[derive(PartialEq)]
pub(super) enum Doing {
    /// It is never cut short, since what was cut is nowhere else.
    Copy,
    /// Its pages may be shown ahead.
    Import,
    Replace,
    Other,
}

type Work = Box<dyn FnOnce(IoContext<'_>) -> Result<Finished> + Send>;

impl Session {
    /// After any work that is under way. What it adds to the board is one undo step, all or none.
    pub fn start(&mut self, job: Job) {
        if matches!(job, Job::Import(..) | Job::Replace(..)) {
            self.editor.end_typing();
        }
        self.jobs.push_back(job);
        self.start_next_job();
    }

    /// The id of the PDF at the centre of the view.
    pub fn pdf_in_view(&self) -> Result<i64> {
        RevisedPdf::pdf_at(self.editor.layer(), self.editor.current_page().unwrap_or(0))
    }

    /// Of the text being typed, the selected PDF text, or the selected items.
    pub fn copy(&mut self, cuts: bool) {
        let editor = &mut self.editor;
        let (copied, removal) = match editor.typed_selection() {
            Some(text) => {
                (Copied::Text(text.into()), Some(Input::Type(Typed::Key(Key::Delete, Default::default()))))
            }
            None if editor.has_passage() => (Copied::Passage(editor.passage()), None),
            None if editor.selection().is_empty() => return,
            None => {
                let (selection, layer) = (editor.selection(), editor.layer());
                let items = if cuts {
                    selection.removable(layer).into_iter().filter_map(|key| layer.get(key).cloned()).collect()
                } else {
                    selection.items(layer)
                };
                (
                    Copied::Items(items, editor.camera.zoom()),
                    Some(Input::Command(Command::Selection(SelectionCommand::Delete))),
                )
            }
        };
        removal.filter(|_| cuts).into_iter().for_each(|removal| editor.handle(removal));
        self.start(Job::Copy(copied));
    }

    pub(super) fn start_next_job(&mut self) {
        while self.task.is_none()
            && self.finished.is_none()
            && let Some(job) = self.jobs.pop_front()
        {
            self.doing = match job {
                Job::Copy(_) => Doing::Copy,
                Job::Import(..) => Doing::Import,
                Job::Replace(..) => Doing::Replace,
                _ => Doing::Other,
            };
            match self.prepare(job) {
                Ok(work) => self.spawn(work),
                Err(error) => self.fail(&error),
            }
        }
    }

    fn prepare(&mut self, job: Job) -> Result<Work> {
        let (clipboard, drafts) = (self.host.clipboard.clone(), self.host.drafts.clone());
        let (board, board_id) = (self.path.clone(), self.board_id);
        Ok(match job {
            Job::Import(sources, arrangement) => {
                let mut import = self.importer()?;
                let (pixel, room) =
                    (1.0 / self.editor.camera.zoom(), self.editor.camera.view().area(0.0).size() * 0.7);
                (import.drop_target, import.arrangement) =
                    (Some(DropTarget { centre: self.editor.spot(), pixel, room }), arrangement);
                let (outbox, was_empty) = (self.outbox.clone(), self.is_unused_draft());
                Box::new(move |io| {
                    let imported = import.run(&sources, io)?;
                    if let [Source::File(pdf)] = &sources[..]
                        && was_empty
                        && crate::files::is_pdf(pdf)
                        && let Some(notes) = drafts.notes_on(pdf).filter(|notes| !notes.is_outdated)
                    {
                        outbox.send(Report::Offer(Offer::Open {
                            board: notes.board,
                            pdf: crate::files::name(pdf),
                        }));
                    }
                    drafts.remember_sources(
                        &Vec::from_iter(sources.iter().filter_map(Source::path)),
                        &board,
                        board_id,
                    );
                    Ok(Finished::Imported(imported))
                })
            }
            Job::Replace(pdf, path) => {
                let (old, import) = (RevisedPdf::pages_of(self.editor.layer(), pdf)?, self.importer()?);
                Box::new(move |io| {
                    let revised = RevisedPdf::read(old, import, path.clone(), io)?;
                    drafts.remember_sources(&[&path], &board, board_id);
                    Ok(Finished::Revised(revised))
                })
            }
            Job::Export(mut export, path) => {
                ensure!(
                    !crate::store::is_same_place(&path, &self.path),
                    "{}: this is the board itself; choose another name",
                    path.display()
                );
                export.sources = Export::sources_among(self.editor.layer().items().map(|(_, item)| item));
                export.board = Some(board);
                Box::new(move |io| {
                    let warnings = export.write(&path, io)?;
                    drafts.remember_export(&path, board_id);
                    Ok(Finished::Exported(path, warnings))
                })
            }
            Job::Copy(copied) => {
                Box::new(move |io| copied.give_to(&*clipboard, &drafts, io).map(Finished::Copied))
            }
            Job::Paste => {
                let wants_text = self.editor.is_typing();
                Box::new(move |_| Pasted::take_from(&*clipboard, &drafts, wants_text).map(Finished::Pasted))
            }
        })
    }

    fn importer(&mut self) -> Result<Import> {
        let stager = self
            .stager
            .clone()
            .filter(|_| !self.editor.read_only)
            .context("nothing can be added to a read-only board")?;
        let mut import = Import::new(self.editor.layer_mut(), stager);
        import.pending_imports = self.editor.pending_imports().to_vec();
        Ok(import)
    }

    fn spawn(&mut self, work: Work) {
        let task = self.task.insert(Task::new(self.outbox.clone()).into()).clone();
        let (outbox, assets) = (self.outbox.clone(), self.host.assets.clone());
        self.thread = Some(std::thread::spawn(move || {
            let io = IoContext {
                assets: &assets,
                ask: &|name, wrong| outbox.ask_password(name, wrong),
                progress: &*task,
            };
            // A stranger's file that panics a reader must not leave the window waiting for ever.
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(io)));
            outbox.send(Report::Finished(outcome.unwrap_or_else(|_| {
                Err(anyhow::anyhow!("that failed, through a fault in quadrille; nothing was changed"))
            })));
        }));
    }

    pub(super) fn take_in_finished(&mut self, finished: Finished) {
        match finished {
            Finished::Imported(Imported { items, is_at_drop_target, settings, warnings }) => {
                self.editor.settings.merge(settings, &items);
                self.editor.add(items, is_at_drop_target);
                self.saved.has_snapshot = false;
                self.warning(&warnings);
            }
            Finished::Revised(revised) => self.editor.replace_pdf(revised.old, revised.new, revised.matches),
            Finished::Exported(path, warnings) => {
                self.say(format!("Exported to {}", path.display()), Severity::Passing);
                self.warning(&warnings);
            }
            Finished::Pasted(Pasted::Text(text)) => self.editor.handle(Input::Type(Typed::Text(text))),
            Finished::Pasted(Pasted::Sources(mut sources)) => {
                // On their own board, a picture can still be uncropped and a figure leads to its page.
                if let (Some((board, items)), [Source::File(pasted)]) = (&self.copied, &sources[..])
                    && board == pasted
                {
                    sources = vec![Source::Items(items.clone())];
                }
                self.jobs.push_front(Job::Import(sources, Arrangement::default()))
            }
            Finished::Copied(copied) => self.copied = copied,
        }
    }
}
