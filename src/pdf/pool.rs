//! The pool of worker processes, as the rest of the program sees it. Every call blocks.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::process::Worker;
use super::protocol::{Answer, PageSpec, PdfRequest, RequestFile, Task};
use super::worker::remote::LARGE_FILE_BYTES;
use super::{AskPassword, Assembly, PdfError, Region, TableOfContents};
use crate::document::{Annotation, Attachment, Formula, PageContent, PageText, PdfPage};
use crate::typeset::LatexError;

pub struct PdfWorkers {
    program: PathBuf,
    /// A place for each worker that is not busy. `None` has not been started.
    idle: Mutex<Vec<Option<Worker>>>,
    freed: Condvar,
    /// Passwords are kept only in memory.
    passwords: Mutex<FxHashMap<i64, String>>,
    /// Pages that are damaged, or brought a worker down.
    lost_pages: Mutex<FxHashMap<(i64, u32), PdfError>>,
}

impl PdfWorkers {
    /// At most this many workers run at once.
    pub const COUNT: usize = 2;

    /// `program` is the `quadrille` binary. No process starts until one is needed.
    pub fn new(program: PathBuf) -> Self {
        let idle = Mutex::new((0..Self::COUNT).map(|_| None).collect());
        Self {
            program,
            idle,
            freed: Condvar::new(),
            passwords: Mutex::default(),
            lost_pages: Mutex::default(),
        }
    }

    /// Starts a worker now, so that it has loaded PDFium by the time of its first job.
    pub fn start_one(&self) {
        if let Some(place @ None) = self.idle.lock().last_mut() {
            *place = Worker::start(&self.program).ok();
        }
    }

    /// Returns other workers, which know none of these ones' passwords.
    pub fn without_passwords(&self) -> Self {
        Self::new(self.program.clone())
    }

    /// Opens a PDF, asking for its password until one fits or `ask` fails. Returns the size of each
    /// page as it is shown, in points. A damaged page has none.
    pub fn unlock(&self, pdf: &Attachment, ask: AskPassword<'_>) -> anyhow::Result<Vec<Option<[f32; 2]>>> {
        let mut wrong = 0;
        loop {
            match self.run(pdf, Task::PageSizes) {
                Err(PdfError::Password) => {
                    self.passwords.lock().remove(&pdf.id);
                    let password = ask(&pdf.name, wrong)?;
                    self.passwords.lock().insert(pdf.id, password);
                    wrong += 1;
                }
                Ok(Answer::PageSizes(sizes)) => {
                    pdf.page_count.get_or_init(|| sizes.len() as u32);
                    return Ok(sizes);
                }
                other => return Err(other.err().unwrap_or(PdfError::Crashed).into()),
            }
        }
    }

    /// Returns premultiplied BGRA rows, with annotations and form fields.
    pub fn render(&self, page: &PdfPage, region: Region) -> Result<Vec<u8>, PdfError> {
        self.loss(page).map_or(Ok(()), Err)?;
        match self.run(&page.file, Task::Render(page.into(), region)) {
            Ok(Answer::Pixels(pixels)) if pixels.len() == region.bytes() => Ok(pixels),
            Ok(_) => Err(PdfError::Crashed),
            Err(error) => Err(self.note_loss(page, error)),
        }
    }

    /// Draws a whole page as soon as can be. If its PDF's pages are large, two workers each take a half.
    pub(crate) fn render_at_once(&self, page: &PdfPage, whole: Region) -> Result<Vec<u8>, PdfError> {
        const LARGE_PAGE_BYTES: u64 = 2 << 20;
        let ([width, height], page_count) = (whole.size, page.file.page_count.get().copied());
        if height < 2 || page_count.is_none_or(|count| page.file.length < LARGE_PAGE_BYTES * u64::from(count))
        {
            return self.render(page, whole);
        }
        let upper = Region { size: [width, height / 2], ..whole };
        let lower = Region { corner: [0, height / 2], size: [width, height - height / 2], ..whole };
        std::thread::scope(|threads| {
            let lower = threads.spawn(|| self.render(page, lower));
            Ok([self.render(page, upper)?, lower.join().unwrap_or(Err(PdfError::Crashed))?].concat())
        })
    }

    /// A failure does not lose the page, since PDFium may still be able to draw it.
    pub fn extract(&self, page: &PdfPage) -> Result<PageContent, PdfError> {
        self.loss(page).map_or(Ok(()), Err)?;
        let Answer::Content(content) = self.run(&page.file, Task::Extract(page.into()))? else {
            return Err(PdfError::Crashed);
        };
        Ok(PageContent { is_protected: self.has_password(&page.file), ..content })
    }

    pub fn contents(&self, pdf: &Attachment) -> Result<TableOfContents, PdfError> {
        let Answer::TableOfContents(contents) = self.run(pdf, Task::TableOfContents)? else {
            return Err(PdfError::Crashed);
        };
        Ok(contents)
    }

    /// Has each worker in turn find all the pages of a large PDF, which would otherwise hold up the first jump.
    pub fn find_pages(&self, pdf: &Attachment) {
        for _ in (0..Self::COUNT).filter(|_| pdf.length > LARGE_FILE_BYTES) {
            let _ = self.run(pdf, Task::PageSizes);
            let mut idle = self.idle.lock();
            let latest = idle.len().min(1);
            idle.rotate_right(latest);
        }
    }

    /// The pages must be of one PDF, and there must be at least one.
    pub fn texts(&self, pages: &[&PdfPage]) -> Vec<Result<PageText, PdfError>> {
        self.read_each(
            pages,
            Task::Texts,
            |answer| if let Answer::Texts(texts) = answer { texts } else { Vec::new() },
        )
    }

    /// Returns each page's highlights and comments. The pages must be as for [`Self::texts`].
    pub(crate) fn annotations(&self, pages: &[&PdfPage]) -> Vec<Result<Vec<Annotation>, PdfError>> {
        self.read_each(pages, Task::Annotations, |answer| {
            if let Answer::Annotations(all) = answer { all } else { Vec::new() }
        })
    }

    /// A source that ends its worker costs nothing else.
    pub fn typeset(&self, latex: &str) -> Result<Formula, LatexError> {
        match self.run_on(&[], Task::Typeset(latex.into()), &mut std::io::sink()) {
            Ok(Answer::Formula(formula)) => formula,
            Err(PdfError::Unavailable(cause)) => Err(LatexError::new(cause)),
            _ => Err(LatexError::new("The formula takes too much time or memory")),
        }
    }

    fn read_each<T>(
        &self,
        pages: &[&PdfPage],
        task: fn(Vec<PageSpec>) -> Task,
        unpack: fn(Answer) -> Vec<Option<T>>,
    ) -> Vec<Result<T, PdfError>> {
        let lost = pages.iter().find_map(|page| self.loss(page));
        let read =
            || self.run(&pages[0].file, task(pages.iter().map(|&page| page.into()).collect())).map(unpack);
        match lost.map_or_else(read, Err) {
            Ok(all) if all.len() == pages.len() => {
                all.into_iter().map(|each| each.ok_or(PdfError::DamagedPage)).collect()
            }
            // One bad page must not cost its neighbours.
            Err(PdfError::Crashed | PdfError::TimedOut | PdfError::DamagedPage) if pages.len() > 1 => {
                pages.chunks(1).flat_map(|page| self.read_each(page, task, unpack)).collect()
            }
            other => {
                let error = self.note_loss(pages[0], other.err().unwrap_or(PdfError::Crashed));
                pages.iter().map(|_| Err(error.clone())).collect()
            }
        }
    }

    /// Writes a PDF of pages from `files`. Returns what could not be kept.
    pub(crate) fn assemble(
        &self,
        files: &[&Attachment],
        assembly: Assembly,
        output: &mut dyn Write,
    ) -> Result<Vec<String>, PdfError> {
        let Answer::Assembled(warnings) = self.run_on(files, Task::Assemble(assembly), output)? else {
            return Err(PdfError::Crashed);
        };
        Ok(warnings)
    }

    /// Returns a new PDF with only these of its pages, which are in rising order, and whether that cost a
    /// signature.
    pub fn prune(&self, pdf: &Attachment, pages: &[PdfPage]) -> Result<(Arc<Attachment>, bool), PdfError> {
        let mut bytes = Vec::new();
        let Answer::Pruned { was_signed } =
            self.run_on(&[pdf], Task::Prune(pages.iter().map(PageSpec::from).collect()), &mut bytes)?
        else {
            return Err(PdfError::Crashed);
        };
        Ok((self.part_of(pdf, bytes, pages.len())?, was_signed))
    }

    /// Takes in a PDF that was made from `pdf` and has its password. It must open, with this many
    /// pages, since it may become the board's only copy.
    pub fn part_of(
        &self,
        pdf: &Attachment,
        bytes: Vec<u8>,
        page_count: usize,
    ) -> Result<Arc<Attachment>, PdfError> {
        let part = Attachment::in_memory(pdf.name.clone(), bytes);
        self.share_password(pdf, &part);
        match self.run(&part, Task::PageSizes)? {
            Answer::PageSizes(sizes) if sizes.len() == page_count => {
                part.page_count.get_or_init(|| page_count as u32)
            }
            _ => return Err(PdfError::Damaged),
        };
        Ok(part)
    }

    /// Has `other` opened with the password of `pdf`, if that has one.
    pub fn share_password(&self, pdf: &Attachment, other: &Attachment) {
        let mut passwords = self.passwords.lock();
        if let Some(password) = passwords.get(&pdf.id).cloned() {
            passwords.insert(other.id, password);
        }
    }

    /// Tells other workers the password of `pdf`, if that has one.
    pub fn pass_password_to(&self, others: &Self, pdf: &Attachment) {
        let password = self.passwords.lock().get(&pdf.id).cloned();
        others.passwords.lock().extend(password.map(|password| (pdf.id, password)));
    }

    /// Returns whether it was opened with a password.
    pub fn has_password(&self, pdf: &Attachment) -> bool {
        self.passwords.lock().contains_key(&pdf.id)
    }

    /// Why a page is not tried again, if it is not.
    pub fn loss(&self, page: &PdfPage) -> Option<PdfError> {
        self.lost_pages.lock().get(&(page.file.id, page.index)).cloned()
    }

    fn note_loss(&self, page: &PdfPage, error: PdfError) -> PdfError {
        if matches!(error, PdfError::Crashed | PdfError::TimedOut | PdfError::DamagedPage) {
            self.lost_pages.lock().insert((page.file.id, page.index), error.clone());
        }
        error
    }

    fn run(&self, pdf: &Attachment, task: Task) -> Result<Answer, PdfError> {
        self.run_on(&[pdf], task, &mut std::io::sink())
    }

    fn run_on(&self, files: &[&Attachment], task: Task, output: &mut dyn Write) -> Result<Answer, PdfError> {
        let mut idle = self.idle.lock();
        self.freed.wait_while(&mut idle, |idle| idle.is_empty());
        let place = idle.pop().flatten();
        drop(idle);

        let file = |file: &&Attachment| RequestFile {
            id: file.id,
            name: file.name.clone(),
            length: file.length,
            password: self.passwords.lock().get(&file.id).cloned(),
            local: file.pieces.local_file().filter(|_| task.pages_written().is_none()),
        };
        let job = PdfRequest { files: files.iter().map(file).collect(), task };
        let outcome = place
            .map_or_else(|| Worker::start(&self.program), Ok)
            .and_then(|mut worker| Ok((worker.run(files, job, output)?, worker)));
        let (answer, survivor) =
            outcome.map_or_else(|error| (Err(error), None), |(answer, worker)| (answer, Some(worker)));
        match &answer {
            Ok(_) | Err(PdfError::Password) => {}
            // Its cause may name a user's file.
            Err(PdfError::Unavailable(_)) => {
                tracing::error!("a PDF job failed: PDFium or the file is not available")
            }
            Err(error) => tracing::warn!(worker_survived = survivor.is_some(), "a PDF job failed: {error}"),
        }
        self.idle.lock().push(survivor);
        self.freed.notify_one();
        answer
    }
}
