//! A worker's files. The parent process sends what it reads, and takes what it writes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::Receiver;
use parking_lot::Mutex;

use crate::document::{LocalFile, PIECE_BYTES};
use crate::pdf::protocol::{self, FromWorker, RequestFile, ToWorker};

/// PDFium reaches a page by way of all those before it. In a larger file they lie far apart, between
/// pictures, so a short read fetches little, and is not checked for damage.
pub(crate) const LARGE_FILE_BYTES: u64 = 32 << 20;
pub(crate) const BLOCK_BYTES: u64 = 32 << 10;
const SHORT_BLOCK_BYTES: u64 = 768;
const KEPT_BYTES: usize = 16 << 20;

pub(crate) struct RemoteOutput;

impl Write for RemoteOutput {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(16 * PIECE_BYTES)];
        protocol::send(&mut io::stdout(), &FromWorker::Output(bytes.to_vec())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The short stretches that have been read of a file, by their start. They outlast the document, which can
/// then be opened afresh without asking for each page's entry again.
pub(crate) type Blocks = Arc<Mutex<BTreeMap<u64, Vec<u8>>>>;

pub(crate) struct RemoteFile {
    id: i64,
    inbox: Receiver<ToWorker>,
    length: u64,
    position: u64,
    blocks: Blocks,
    block_bytes: usize,
    /// The last block that was asked for ended here.
    block_end: u64,
    /// Blocks are read from this, if it is there.
    local: Option<File>,
    pub bytes_read: Arc<AtomicUsize>,
}

impl RemoteFile {
    pub fn new(file: &RequestFile, blocks: Blocks, inbox: Receiver<ToWorker>) -> Self {
        let block_bytes = blocks.lock().values().map(Vec::len).sum();
        let local = file.local.as_ref().and_then(LocalFile::open);
        let (id, length, bytes_read) = (file.id, file.length, Arc::default());
        Self { id, inbox, length, position: 0, blocks, block_bytes, block_end: 0, local, bytes_read }
    }

    fn fetch(&self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        protocol::send(&mut io::stdout(), &FromWorker::NeedBytes(self.id, start, length))?;
        let Ok(ToWorker::Bytes(bytes)) = self.inbox.recv() else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok(bytes)
    }

    fn read_short(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (blocks, position) = (self.blocks.clone(), self.position);
        let mut blocks = blocks.lock();
        let before = blocks.range(..=position).next_back();
        if let Some(mut rest @ [_, ..]) =
            before.and_then(|(start, block)| block.get((position - start) as usize..))
        {
            return rest.read(buffer);
        }
        let is_scattered = self.length > LARGE_FILE_BYTES && position != self.block_end;
        let length = if is_scattered { SHORT_BLOCK_BYTES } else { BLOCK_BYTES }.min(self.length - position);
        let block = match &mut self.local {
            Some(file) => {
                let mut block = vec![0; length as usize];
                file.seek(SeekFrom::Start(position))?;
                file.read_exact(&mut block).map(|()| block)?
            }
            None => self.fetch(position, length)?,
        };
        if self.block_bytes > KEPT_BYTES {
            (*blocks, self.block_bytes) = Default::default();
        }
        (self.block_bytes, self.block_end) = (self.block_bytes + block.len(), position + block.len() as u64);
        self.bytes_read.fetch_add(block.len(), Ordering::Relaxed);
        blocks.entry(position).or_insert(block).as_slice().read(buffer)
    }
}

impl Read for RemoteFile {
    /// Fills the buffer across pieces, since pdfium-render takes a short read for a whole one.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && self.position < self.length {
            let rest = &mut buffer[filled..];
            let count = if rest.len() as u64 > BLOCK_BYTES {
                let count = self.fetch(self.position, rest.len() as u64)?.as_slice().read(rest)?;
                self.bytes_read.fetch_add(count, Ordering::Relaxed);
                count
            } else {
                self.read_short(rest)?
            };
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            (filled, self.position) = (filled + count, self.position + count as u64);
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
