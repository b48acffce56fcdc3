//! The pool of worker processes, as the rest of the program sees it. Every call blocks.

use std::io::BufReader;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::protocol::{self, Answer, FromWorker, Job, Task, ToWorker};
use super::{AskPassword, PdfError, Region, WORKER_COMMAND};
use crate::document::{Page, PageContent, PdfFile};

/// Of a worker's own time on one job.
const TIME_LIMIT: Duration = Duration::from_secs(30);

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
    pub fn unlock(&self, pdf: &PdfFile, ask: AskPassword<'_>) -> anyhow::Result<Vec<Option<[f32; 2]>>> {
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

    /// Opaque BGRA rows, with annotations and form fields.
    pub fn render(&self, page: &Page, region: Region) -> Result<Vec<u8>, PdfError> {
        let name = (page.pdf.id, page.index);
        if let Some(error) = self.lost_pages.lock().get(&name) {
            return Err(error.clone());
        }
        match self.run(&page.pdf, Task::Render(page.index, region)) {
            Ok(Answer::Pixels(pixels)) if pixels.len() == region.bytes() => Ok(pixels),
            Ok(_) => Err(PdfError::Crashed),
            Err(error) => {
                if matches!(error, PdfError::Crashed | PdfError::TimedOut) {
                    self.lost_pages.lock().insert(name, error.clone());
                }
                Err(error)
            }
        }
    }

    pub fn extract(&self, page: &Page) -> Result<PageContent, PdfError> {
        let Answer::Content(content) = self.run(&page.pdf, Task::Extract(page.index))? else {
            return Err(PdfError::Crashed);
        };
        Ok(content)
    }

    fn run(&self, pdf: &PdfFile, task: Task) -> Result<Answer, PdfError> {
        let mut idle = self.idle.lock();
        self.freed.wait_while(&mut idle, |idle| idle.is_empty());
        let place = idle.pop().flatten();
        drop(idle);

        let job = Job {
            file: pdf.id,
            length: pdf.length,
            password: self.passwords.lock().get(&pdf.id).cloned(),
            task,
        };
        let outcome = place
            .map_or_else(|| Worker::start(&self.program), Ok)
            .and_then(|mut worker| Ok((worker.run(pdf, job)?, worker)));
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
        Ok(Self { process, input, output })
    }

    /// The outer error means that the worker is of no further use.
    fn run(&mut self, pdf: &PdfFile, job: Job) -> Result<Result<Answer, PdfError>, PdfError> {
        let (mut message, mut time_left) = (ToWorker::Job(job), TIME_LIMIT);
        loop {
            protocol::send(&mut self.input, &message).map_err(|_| PdfError::Crashed)?;
            let asked = std::time::Instant::now();
            message = match self.output.recv_timeout(time_left) {
                Ok(FromWorker::Done(answer)) => return Ok(answer),
                Ok(FromWorker::NeedPiece(index)) => {
                    time_left = time_left.saturating_sub(asked.elapsed());
                    ToWorker::Piece(pdf.pieces.piece(index).map_err(|error| PdfError::Unavailable(error.0))?)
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
