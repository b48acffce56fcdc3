//! The worker process: it answers one job at a time until its input closes.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::Receiver;
use pdfium_render::prelude::*;

use super::protocol::{self, Answer, FromWorker, Job, Task, ToWorker};
use super::raster::OpenPage;
use super::{MAX_PAGES, PdfError, extract, library};
use crate::document::PIECE_BYTES;

const MEMORY_LIMIT: u64 = 3 << 30;
const OPEN_FILES: usize = 4;
/// An open page keeps its parsed objects and decoded images, which its other tiles need.
const OPEN_PAGES: usize = 3;
const KEPT_PIECES: usize = 16;
/// PDFium keeps all that it has read of a file, so after this much the file is opened afresh.
const PIECES_BEFORE_REOPENING: usize = 256;

/// Runs the worker. It ends the process when its input closes, even in the middle of a job.
pub fn serve() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit =
            getrlimit(Resource::As).current.map_or(MEMORY_LIMIT, |inherited| inherited.min(MEMORY_LIMIT));
        setrlimit(Resource::As, Rlimit { current: Some(limit), maximum: Some(limit) })?;
    }
    let (sender, inbox) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || {
        while protocol::receive(&mut io::stdin().lock()).is_ok_and(|message| sender.send(message).is_ok()) {}
        std::process::exit(0);
    });
    let pdfium = library::load();
    let mut files = VecDeque::new();
    while let Ok(ToWorker::Job(job)) = inbox.recv() {
        let answer = pdfium.as_ref().map_err(Clone::clone).and_then(|pdfium| {
            files.retain(|file: &OpenFile<'_>| {
                file.pieces_read.load(Ordering::Relaxed) < PIECES_BEFORE_REOPENING
            });
            recent(&mut files, OPEN_FILES, job.file, || OpenFile::open(pdfium, &job, &inbox), |file| file.id)?
                .answer(job.task)
        });
        protocol::send(&mut io::stdout(), &FromWorker::Done(answer))?;
    }
    Ok(())
}

/// Finds or makes the entry called `name` in a short list that keeps the latest used.
fn recent<T, Name: PartialEq, Error>(
    list: &mut VecDeque<T>,
    most: usize,
    name: Name,
    make: impl FnOnce() -> Result<T, Error>,
    name_of: impl Fn(&T) -> Name,
) -> Result<&mut T, Error> {
    let found =
        list.iter().position(|entry| name_of(entry) == name).and_then(|position| list.remove(position));
    list.truncate(most - 1);
    list.push_front(found.map_or_else(make, Ok)?);
    Ok(&mut list[0])
}

struct OpenFile<'a> {
    id: i64,
    /// Before the document, so that they close before it.
    pages: VecDeque<OpenPage<'a>>,
    document: PdfDocument<'a>,
    pieces_read: Arc<AtomicUsize>,
}

impl<'a> OpenFile<'a> {
    fn open(pdfium: &'a Pdfium, job: &Job, inbox: &Receiver<ToWorker>) -> Result<Self, PdfError> {
        let pieces_read = Arc::default();
        let reader = RemoteFile {
            inbox: inbox.clone(),
            length: job.length,
            position: 0,
            pieces: VecDeque::new(),
            pieces_read: Arc::clone(&pieces_read),
        };
        let document =
            pdfium.load_pdf_from_reader(reader, job.password.as_deref()).map_err(|error| match error {
                PdfiumError::PdfiumLibraryInternalError(PdfiumInternalError::PasswordError) => {
                    PdfError::Password
                }
                PdfiumError::PdfiumLibraryInternalError(PdfiumInternalError::SecurityError) => {
                    PdfError::Protected
                }
                _ => PdfError::Damaged,
            })?;
        // Repairing a broken index reads the whole file, which must not count as wear.
        pieces_read.store(0, Ordering::Relaxed);
        Ok(Self { id: job.file, pages: VecDeque::new(), document, pieces_read })
    }

    fn answer(&mut self, task: Task) -> Result<Answer, PdfError> {
        let pages = self.document.pages();
        let index = match task {
            Task::Render(index, _) | Task::Extract(index) => index,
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
            pages
                .get(index as PdfPageIndex)
                .map(|page| OpenPage::new(index, page))
                .map_err(|_| PdfError::DamagedPage)
        };
        let page = recent(&mut self.pages, OPEN_PAGES, index, load, |page| page.index)?;
        match task {
            Task::Render(_, region) => {
                page.render(region).map(Answer::Pixels).map_err(|_| PdfError::DamagedPage)
            }
            _ => Ok(Answer::Content(extract::extract(&self.document, &page.page))),
        }
    }
}

/// A file that the parent process holds.
struct RemoteFile {
    inbox: Receiver<ToWorker>,
    length: u64,
    position: u64,
    pieces: VecDeque<(u32, Vec<u8>)>,
    pieces_read: Arc<AtomicUsize>,
}

impl Read for RemoteFile {
    /// Fills the buffer across pieces, since pdfium-render takes a short read for a whole one.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && self.position < self.length {
            let index = (self.position / PIECE_BYTES as u64) as u32;
            let fetch = || {
                self.pieces_read.fetch_add(1, Ordering::Relaxed);
                protocol::send(&mut io::stdout(), &FromWorker::NeedPiece(index))?;
                let Ok(ToWorker::Piece(piece)) = self.inbox.recv() else {
                    return Err(io::Error::from(io::ErrorKind::BrokenPipe));
                };
                Ok((index, piece))
            };
            let (_, piece) = recent(&mut self.pieces, KEPT_PIECES, index, fetch, |piece| piece.0)?;
            let mut rest = piece
                .get(self.position as usize % PIECE_BYTES..)
                .filter(|rest| !rest.is_empty())
                .ok_or(io::ErrorKind::UnexpectedEof)?;
            let count = rest.read(&mut buffer[filled..])?;
            filled += count;
            self.position += count as u64;
        }
        Ok(filled)
    }
}

impl Seek for RemoteFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(position) => position,
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.position.saturating_add_signed(offset),
        };
        Ok(self.position)
    }
}
