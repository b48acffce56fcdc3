//! The pool of worker processes, as the rest of the program sees it. Every call blocks.

use std::collections::VecDeque;
use std::io::{BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::protocol::{self, Answer, FromWorker, Job, JobFile, Task, ToWorker};
use super::remote::BLOCK_BYTES;
use super::worker::recent;
use super::{AskPassword, Contents, Leaf, PdfError, Region, WORKER_COMMAND};
use crate::document::{Attachment, PIECE_BYTES, PageContent, PageText, PdfPage, Unreadable};

/// Of a worker's own time on one job.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const KEPT_PIECES: usize = 16;
/// PDFium reaches a page by way of all those before it. In a larger file, checking a whole piece for
/// each of them would make every jump slow.
const LARGEST_CHECKED_FILE: u64 = 32 << 20;

pub struct PdfWorkers {
    program: PathBuf,
    /// A place for each worker that is not busy. `None` has not been started.
    idle: Mutex<Vec<Option<Worker>>>,
    freed: Condvar,
    /// In memory only.
    passwords: Mutex<FxHashMap<i64, String>>,
    /// Pages that brought a worker down, and are not tried again.
    lost_pages: Mutex<FxHashMap<(i64, u32), PdfError>>,
}

impl PdfWorkers {
    /// How many run at once, at most.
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

    /// Opens a PDF, asking for its password until one fits or `ask` fails. Returns the size of each
    /// page as it is shown, in points. A damaged page has none.
    pub fn unlock(&self, pdf: &Attachment, ask: AskPassword<'_>) -> anyhow::Result<Vec<Option<[f32; 2]>>> {
        let mut wrong = 0;
        loop {
            match self.run(pdf, Task::PageSizes) {
                Err(PdfError::Password) => {
                    let password = ask(&pdf.name, wrong)?;
                    self.passwords.lock().insert(pdf.id, password);
                    wrong += 1;
                }
                Ok(Answer::PageSizes(sizes)) => return Ok(sizes),
                other => return Err(other.err().unwrap_or(PdfError::Crashed).into()),
            }
        }
    }

    /// Premultiplied BGRA rows, with annotations and form fields.
    pub fn render(&self, page: &PdfPage, region: Region) -> Result<Vec<u8>, PdfError> {
        let name = (page.file.id, page.index);
        if let Some(error) = self.lost_pages.lock().get(&name) {
            return Err(error.clone());
        }
        match self.run(&page.file, Task::Render(page.index, region)) {
            Ok(Answer::Pixels(pixels)) if pixels.len() == region.bytes() => Ok(pixels),
            Ok(_) => Err(PdfError::Crashed),
            Err(error) => Err(self.note_loss(page, error)),
        }
    }

    pub fn extract(&self, page: &PdfPage) -> Result<PageContent, PdfError> {
        let Answer::Content(content) = self.run(&page.file, Task::Extract(page.index))? else {
            return Err(PdfError::Crashed);
        };
        Ok(content)
    }

    pub fn contents(&self, pdf: &Attachment) -> Result<Contents, PdfError> {
        let Answer::Contents(contents) = self.run(pdf, Task::Contents)? else {
            return Err(PdfError::Crashed);
        };
        Ok(contents)
    }

    /// Of one or more pages of one PDF.
    pub fn texts(&self, pages: &[&PdfPage]) -> Vec<Result<PageText, PdfError>> {
        let lost =
            pages.iter().find_map(|page| self.lost_pages.lock().get(&(page.file.id, page.index)).cloned());
        let read = || self.run(&pages[0].file, Task::Texts(pages.iter().map(|page| page.index).collect()));
        match lost.map_or_else(read, Err) {
            Ok(Answer::Texts(texts)) if texts.len() == pages.len() => {
                texts.into_iter().map(|text| text.ok_or(PdfError::DamagedPage)).collect()
            }
            // One bad page must not cost its neighbours.
            Err(PdfError::Crashed | PdfError::TimedOut) if pages.len() > 1 => {
                pages.chunks(1).flat_map(|page| self.texts(page)).collect()
            }
            other => {
                let error = self.note_loss(pages[0], other.err().unwrap_or(PdfError::Crashed));
                pages.iter().map(|_| Err(error.clone())).collect()
            }
        }
    }

    /// Writes a PDF of pages from `files`. Returns what could not be kept.
    pub fn bind(
        &self,
        files: &[&Attachment],
        leaves: Vec<Leaf>,
        output: &mut dyn Write,
    ) -> Result<Vec<String>, PdfError> {
        let Answer::Bound(remarks) = self.run_on(files, Task::Bind(leaves), output)? else {
            return Err(PdfError::Crashed);
        };
        Ok(remarks)
    }

    fn note_loss(&self, page: &PdfPage, error: PdfError) -> PdfError {
        if matches!(error, PdfError::Crashed | PdfError::TimedOut) {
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

        let file = |file: &&Attachment| JobFile {
            id: file.id,
            length: file.length,
            password: self.passwords.lock().get(&file.id).cloned(),
        };
        let job = Job { files: files.iter().map(file).collect(), task };
        let outcome = place
            .map_or_else(|| Worker::start(&self.program), Ok)
            .and_then(|mut worker| Ok((worker.run(files, job, output)?, worker)));
        let (answer, survivor) =
            outcome.map_or_else(|error| (Err(error), None), |(answer, worker)| (answer, Some(worker)));
        self.idle.lock().push(survivor);
        self.freed.notify_one();
        answer
    }
}

struct Worker {
    process: Child,
    input: ChildStdin,
    output: Receiver<FromWorker>,
    /// The latest that it has read from, by file and number.
    pieces: VecDeque<((i64, u32), Vec<u8>)>,
}

impl Worker {
    fn start(program: &PathBuf) -> Result<Self, PdfError> {
        let mut command = Command::new(program);
        command.arg(WORKER_COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Its own group, so that Ctrl+C reaches only the program, which then ends the worker.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut process = command
            .spawn()
            .map_err(|error| PdfError::Unavailable(format!("the PDF worker cannot start: {error}")))?;
        let input = process.stdin.take().expect("standard input is piped");
        let mut pipe = BufReader::new(process.stdout.take().expect("standard output is piped"));
        // A pipe cannot be read with a time limit, and a channel can.
        let (sender, output) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            while protocol::receive(&mut pipe).is_ok_and(|message| sender.send(message).is_ok()) {}
        });
        Ok(Self { process, input, output, pieces: VecDeque::new() })
    }

    fn bytes_of(
        &mut self,
        file: &Attachment,
        start: u64,
        length: u64,
        must_be_checked: bool,
    ) -> Result<Vec<u8>, Unreadable> {
        let (index, start) = ((start / PIECE_BYTES as u64) as u32, start as usize % PIECE_BYTES);
        let may_glance = !must_be_checked && file.length > LARGEST_CHECKED_FILE && length <= BLOCK_BYTES;
        if let Some(bytes) = may_glance.then(|| file.pieces.glance(index, start, length as usize)).flatten() {
            return Ok(bytes);
        }
        let read = || file.pieces.piece(index).map(|piece| ((file.id, index), piece));
        let (_, piece) = recent(&mut self.pieces, KEPT_PIECES, (file.id, index), read, |piece| piece.0)?;
        let rest = piece.get(start..).unwrap_or_default();
        Ok(rest[..rest.len().min(length as usize)].to_vec())
    }

    /// The outer error means that the worker is of no further use.
    fn run(
        &mut self,
        files: &[&Attachment],
        job: Job,
        output: &mut dyn Write,
    ) -> Result<Result<Answer, PdfError>, PdfError> {
        let unavailable = |cause: &dyn ToString| PdfError::Unavailable(cause.to_string());
        let mut time_left = if let Task::Bind(leaves) = &job.task {
            TIME_LIMIT * (4 + leaves.len() as u32 / 100)
        } else {
            TIME_LIMIT
        };
        let is_export = matches!(job.task, Task::Bind(_));
        let mut message = Some(ToWorker::Job(job));
        loop {
            message
                .iter()
                .try_for_each(|message| protocol::send(&mut self.input, message))
                .map_err(|_| PdfError::Crashed)?;
            let asked = std::time::Instant::now();
            let reply = self.output.recv_timeout(time_left);
            time_left = time_left.saturating_sub(asked.elapsed());
            message = match reply {
                Ok(FromWorker::Done(answer)) => return Ok(answer),
                Ok(FromWorker::NeedBytes(id, start, length)) => {
                    let file = files.iter().find(|file| file.id == id).ok_or(PdfError::Crashed)?;
                    let bytes = self.bytes_of(file, start, length, is_export);
                    Some(ToWorker::Bytes(bytes.map_err(|error| unavailable(&error))?))
                }
                Ok(FromWorker::Output(bytes)) => {
                    output.write_all(&bytes).map(|()| None).map_err(|error| unavailable(&error))?
                }
                Err(RecvTimeoutError::Timeout) => return Err(PdfError::TimedOut),
                Err(RecvTimeoutError::Disconnected) => return Err(PdfError::Crashed),
            };
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Both fail only if the process has already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
