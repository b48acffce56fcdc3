//! The worker process: it answers one job at a time until its input closes.

pub(super) mod library;
pub(super) mod raster;
pub(super) mod remote;

use std::cell::LazyCell;
use std::io;
use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lru::LruCache;
use pdfium_render::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assemble;
use super::extract::page_text;
use super::ffi::{LoadedPage, RawDocument, RawPage};
use super::protocol::{self, Answer, PageSpec, RequestFile, Task, ToWorker};

use super::annotations::appearance;
use super::annotations::read::{self, Purpose};
use super::{MAX_PAGES, PdfError, extract, prune};
use crate::document::{AnnotationId, PageContent};
use crate::typeset::Typesetter;
use raster::OpenPage;
use remote::{Blocks, RemoteFile, RemoteOutput};

const MEMORY_LIMIT: u64 = 3 << 30;
/// Writing a PDF anew holds about this many copies of it.
const COPIES_WHILE_WRITING: u64 = 3;
const OPEN_FILES: NonZeroUsize = NonZeroUsize::new(4).unwrap();
/// An open page keeps its parsed objects and decoded images, which its other tiles need.
const OPEN_PAGES: NonZeroUsize = NonZeroUsize::new(2).unwrap();
/// PDFium keeps all that it has read of a file, so after this much the file is opened afresh.
const BYTES_BEFORE_REOPENING: usize = 6 << 20;
/// It also keeps each letter's picture at every size that it was drawn in.
const SIZES_BEFORE_REOPENING: usize = 64;

/// Runs the worker. It ends the process when its input closes, even in the middle of a job.
pub fn serve() -> io::Result<()> {
    crate::log::start_in_worker();
    let memory = crate::system::MemoryLimit::new();
    let (sender, inbox) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        while protocol::receive(&mut io::stdin().lock()).is_ok_and(|message| sender.send(message).is_ok()) {}
        std::process::exit(0);
    });
    // Out of memory, PDFium throws a C++ exception, which leaves pdfium-render's lock held. Closing
    // these on the way out would wait for that lock, and the worker would hang instead of ending.
    let pdfium = ManuallyDrop::new(library::load());
    let mut files = ManuallyDrop::new(LruCache::<_, OpenFile<'_>>::new(OPEN_FILES));
    let mut blocks = LruCache::<_, Blocks>::new(OPEN_FILES);
    let mut typesetter = Typesetter::default();
    while let Ok(ToWorker::PdfRequest(job)) = inbox.recv() {
        let copied: u64 = job.files.iter().map(|file| file.length).sum();
        let limit = MEMORY_LIMIT + job.task.pages_written().map_or(0, |_| COPIES_WHILE_WRITING * copied);
        let answer = || {
            if let Task::Typeset(latex) = &job.task {
                return Ok(Answer::Formula(typesetter.typeset(latex)));
            }
            let pdfium = pdfium.as_ref().map_err(Clone::clone)?;
            files.retain(|_, file| !file.needs_reopening(&job.task));
            let unread = |file: usize| RemoteFile::new(&job.files[file], Blocks::default(), inbox.clone());
            let open_one = |file: usize| Ok(open(pdfium, &job.files[file], unread(file))?.0);
            let output = || io::BufWriter::with_capacity(1 << 20, RemoteOutput);
            match &job.task {
                Task::Assemble(assembly) => {
                    let read = |file: usize| {
                        let mut bytes = vec![0; job.files[file].length as usize];
                        let read = io::Read::read_exact(&mut unread(file), &mut bytes);
                        read.map(|()| bytes).map_err(|_| PdfError::Damaged)
                    };
                    return assemble::assemble(pdfium, assembly, &job.files, open_one, read, &mut output())
                        .map(Answer::Assembled);
                }
                Task::Prune(pages) => {
                    let was_signed = prune::prune(
                        pdfium,
                        open_one(0)?,
                        pages,
                        job.files[0].password.as_deref(),
                        &mut output(),
                    )?;
                    return Ok(Answer::Pruned { was_signed });
                }
                _ => {}
            }
            let id = job.files[0].id;
            let blocks = blocks.get_or_insert(id, Blocks::default);
            let open = || {
                let reader = RemoteFile::new(&job.files[0], blocks.clone(), inbox.clone());
                open(pdfium, &job.files[0], reader).map(|(document, bytes_read)| OpenFile {
                    pages: LruCache::new(OPEN_PAGES),
                    document,
                    bytes_read,
                    sizes_drawn: FxHashSet::default(),
                    hidden: FxHashMap::default(),
                })
            };
            files.try_get_or_insert_mut(id, open)?.answer(pdfium, job.task, open)
        };
        protocol::send_answer(&mut io::stdout(), memory.during(limit, answer)?)?;
    }
    Ok(())
}

struct OpenFile<'a> {
    /// They come before the document, so that they close before it.
    pages: LruCache<u32, OpenPage<'a>>,
    document: PdfDocument<'a>,
    bytes_read: Arc<AtomicUsize>,
    /// Whole pages have been drawn at these sizes, in pixels.
    sizes_drawn: FxHashSet<[i32; 2]>,
    /// These annotations have been hidden in the document, by their page.
    hidden: FxHashMap<u32, Arc<[AnnotationId]>>,
}

impl<'a> OpenFile<'a> {
    /// One large page must not be read again for each of its tiles.
    fn needs_reopening(&self, task: &Task) -> bool {
        let is_open =
            matches!(task, Task::Render(spec, _) | Task::Extract(spec) if self.pages.contains(&spec.index));
        (self.bytes_read.load(Ordering::Relaxed) >= BYTES_BEFORE_REOPENING && !is_open)
            || self.sizes_drawn.len() >= SIZES_BEFORE_REOPENING
    }

    /// Makes the document show a page as the board does.
    fn hide_annotations(&mut self, PageSpec { index, removed_annotations }: &PageSpec) {
        let before = self.hidden.get(index).cloned().unwrap_or_default();
        if before != *removed_annotations {
            self.pages.pop(index);
            if let Some(page) = RawDocument::new(&self.document).page(*index) {
                page.0.hide_annotations(&before, removed_annotations);
            }
            self.hidden.insert(*index, removed_annotations.clone());
        }
    }

    /// `open` opens the file once more.
    fn answer(
        &mut self,
        pdfium: &Pdfium,
        task: Task,
        open: impl FnOnce() -> Result<Self, PdfError>,
    ) -> Result<Answer, PdfError> {
        match &task {
            Task::Render(spec, _) | Task::Extract(spec) => self.hide_annotations(spec),
            Task::Texts(specs) | Task::Annotations(specs) => {
                specs.iter().for_each(|spec| self.hide_annotations(spec))
            }
            _ => {}
        }
        let spare = LazyCell::new(open);
        let flatten = |spec: &PageSpec| flattened(pdfium, &spare.as_ref().ok()?.document, spec);
        let (pages, raw) = (self.document.pages(), RawDocument::new(&self.document));
        let spec @ &PageSpec { index, .. } = match &task {
            Task::Render(spec, _) | Task::Extract(spec) => spec,
            Task::TableOfContents => return Ok(Answer::TableOfContents(raw.contents())),
            Task::Texts(specs) => {
                let text = |spec: &PageSpec| {
                    let page = raw.page(spec.index)?;
                    let shows_text = page.0.shown_annotations().iter().any(|each| each.may_show_text);
                    let flattened = if shows_text { flatten(spec) } else { None };
                    Some(page_text::read(page.0, flattened.as_ref().map(|page| page.0)))
                };
                return Ok(Answer::Texts(specs.iter().map(text).collect()));
            }
            Task::Annotations(specs) => {
                let read = |&PageSpec { index, .. }| {
                    Some(read::read(pdfium, raw, index, raw.page(index)?.0, Purpose::Listing))
                };
                return Ok(Answer::Annotations(specs.iter().map(read).collect()));
            }
            Task::Assemble(_) | Task::Prune(_) | Task::Typeset(_) => return Err(PdfError::Damaged),
            Task::PageSizes if pages.len() as usize > MAX_PAGES => {
                return Err(PdfError::TooManyPages(pages.len() as usize));
            }
            Task::PageSizes => {
                let size =
                    |index| pages.page_size(index).ok().map(|size| [size.width().value, size.height().value]);
                return Ok(Answer::PageSizes(pages.as_range().map(size).collect()));
            }
        };
        let load = || {
            let page = load_page(pdfium, &self.document, index).ok_or(PdfError::DamagedPage)?;
            Ok::<_, PdfError>(OpenPage::new(&self.document, page))
        };
        self.pages.iter_mut().filter(|page| *page.0 != index).for_each(|page| page.1.forget_pixels());
        let page = self.pages.try_get_or_insert_mut(index, load)?;
        match task {
            Task::Render(_, region) => {
                self.sizes_drawn.insert(region.page);
                page.render(region).map(Answer::Pixels).map_err(|_| PdfError::DamagedPage)
            }
            _ => {
                let own = RawPage::new(&self.document, &page.page);
                let has_annotations = !own.shown_annotations().is_empty();
                let flattened =
                    has_annotations.then(|| flatten(spec).ok_or(PdfError::DamagedPage)).transpose()?;
                let flattened = flattened.as_ref().map(|page| page.0);
                let pdf_items = extract::extract(flattened.unwrap_or(own));
                let annotations = read::read(pdfium, raw, index, own, Purpose::Editing).into();
                Ok(Answer::Content(PageContent {
                    text: page_text::read(own, flattened),
                    annotations,
                    ..pdf_items
                }))
            }
        }
    }
}

fn load_page<'a>(pdfium: &Pdfium, document: &PdfDocument<'a>, index: u32) -> Option<PdfPage<'a>> {
    let page = document.pages().get(index as PdfPageIndex).ok()?;
    appearance::add_missing(pdfium, RawDocument::new(document), index, RawPage::new(document, &page));
    Some(page)
}

/// Makes a page's annotations and form fields part of its content. This spoils the document for other uses.
fn flattened<'a>(pdfium: &Pdfium, document: &'a PdfDocument<'_>, spec: &PageSpec) -> Option<LoadedPage<'a>> {
    let page = load_page(pdfium, document, spec.index)?;
    let raw = RawPage::new(document, &page);
    raw.hide_annotations(&[], &spec.removed_annotations);
    appearance::generate_others(&page)?;
    raw.flatten();
    drop(page);
    RawDocument::new(document).page(spec.index)
}

/// Also gives the count of bytes that it has read.
fn open<'a>(
    pdfium: &'a Pdfium,
    file: &RequestFile,
    reader: RemoteFile,
) -> Result<(PdfDocument<'a>, Arc<AtomicUsize>), PdfError> {
    let bytes_read = reader.bytes_read.clone();
    let document =
        pdfium.load_pdf_from_reader(reader, file.password.as_deref()).map_err(|error| match error {
            PdfiumError::PdfiumLibraryInternalError(PdfiumInternalError::PasswordError) => PdfError::Password,
            PdfiumError::PdfiumLibraryInternalError(PdfiumInternalError::SecurityError) => {
                PdfError::Protected
            }
            _ => PdfError::Damaged,
        })?;
    // Repairing a broken index reads the whole file, which must not count as wear.
    bytes_read.store(0, Ordering::Relaxed);
    Ok((document, bytes_read))
}
