//! One worker process, from outside: it is given a job and the bytes that it asks for, within a time limit.

use std::io::{BufRead, BufReader, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};
use lru::LruCache;

use super::protocol::{self, Answer, FromWorker, PdfRequest, Task, ToWorker};
use super::worker::remote::{BLOCK_BYTES, LARGE_FILE_BYTES};
use super::{PdfError, WORKER_COMMAND};
use crate::document::{Attachment, PIECE_BYTES, Unreadable};

const USUAL_SECONDS: u16 = 30;
const KEPT_PIECES: NonZeroUsize = NonZeroUsize::new(8).unwrap();

pub(super) struct Worker {
    process: Child,
    input: ChildStdin,
    output: Receiver<FromWorker>,
    /// The latest that it has read from, by file and number.
    pieces: LruCache<(i64, u32), Vec<u8>>,
}

impl Worker {
    pub fn start(program: &Path) -> Result<Self, PdfError> {
        let mut command = Command::new(program);
        command.arg(WORKER_COMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Printing a backtrace needs memory, and could hang a worker that has run out of it.
        command.env_remove("RUST_BACKTRACE");
        // With glibc, large buffers then go back to the system at once, and come from it in huge pages.
        command.env(
            "GLIBC_TUNABLES",
            "glibc.malloc.mmap_threshold=2097152:glibc.malloc.trim_threshold=4194304:glibc.malloc.hugetlb=1",
        );
        // Ctrl+C must reach only the program, which then ends the worker.
        crate::system::shield_from_interrupts(&mut command);
        let mut process = command
            .spawn()
            .map_err(|error| PdfError::Unavailable(format!("the PDF worker cannot start: {error}")))?;
        let input = process.stdin.take().expect("standard input is piped");
        let mut pipe = BufReader::new(process.stdout.take().expect("standard output is piped"));
        // With the usual 64 KB, a page's pixels would take a hundred switches between the two processes.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(pipe.get_ref(), 1 << 20);
        let errors = BufReader::new(process.stderr.take().expect("standard error is piped"));
        std::thread::spawn(move || {
            for line in errors.split(b'\n').map_while(Result::ok) {
                tracing::warn!(
                    "PDF worker: {:.300}",
                    String::from_utf8_lossy(&line).replace(char::is_control, " ")
                );
            }
        });
        // A pipe cannot be read with a time limit, and a channel can.
        let (sender, output) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || {
            while protocol::receive_from_worker(&mut pipe).is_ok_and(|message| sender.send(message).is_ok()) {
            }
        });
        Ok(Self { process, input, output, pieces: LruCache::new(KEPT_PIECES) })
    }

    fn bytes_of(
        &mut self,
        file: &Attachment,
        start: u64,
        length: u64,
        must_be_checked: bool,
    ) -> Result<Vec<u8>, Unreadable> {
        let (index, start) = ((start / PIECE_BYTES as u64) as u32, start as usize % PIECE_BYTES);
        let may_skip_check = !must_be_checked && file.length > LARGE_FILE_BYTES && length <= BLOCK_BYTES;
        let in_piece = (length as usize).min(PIECE_BYTES - start);
        if may_skip_check && let Some(bytes) = file.pieces.read_unchecked(index, start, in_piece) {
            return Ok(bytes);
        }
        let piece = self.pieces.try_get_or_insert((file.id, index), || file.pieces.piece(index))?;
        let rest = piece.get(start..).unwrap_or_default();
        Ok(rest[..rest.len().min(length as usize)].to_vec())
    }

    /// The outer error means that the worker is of no further use.
    pub fn run(
        &mut self,
        files: &[&Attachment],
        job: PdfRequest,
        output: &mut dyn Write,
    ) -> Result<Result<Answer, PdfError>, PdfError> {
        let unavailable = |cause: &dyn ToString| PdfError::Unavailable(cause.to_string());
        let mut time_left = time_limit(&job.task);
        let is_export = job.task.pages_written().is_some();
        let mut message = Some(ToWorker::PdfRequest(job));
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
                Ok(FromWorker::Pixels(_)) | Err(RecvTimeoutError::Disconnected) => {
                    return Err(PdfError::Crashed);
                }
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

/// This limits a worker's own time on one job.
fn time_limit(task: &Task) -> Duration {
    let chosen = std::env::var("QUADRILLE_PDF_SECONDS").ok().and_then(|seconds| seconds.trim().parse().ok());
    let limit = Duration::from_secs(chosen.unwrap_or(USUAL_SECONDS).into());
    match (task, task.pages_written()) {
        (Task::Typeset(_), _) => limit / 6,
        // Each page of a scan may have to be cropped.
        (Task::Prune(_), Some(pages)) => limit * (4 + pages as u32 / 10),
        (_, Some(pages)) => limit * (4 + pages as u32 / 100),
        (_, None) => limit,
    }
}
