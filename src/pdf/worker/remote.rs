//! A worker's files. It opens none itself: the parent process sends what it reads, and takes what
//! it writes.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam_channel::Receiver;
use lru::LruCache;

use crate::document::PIECE_BYTES;
use crate::pdf::protocol::{self, FromWorker, ToWorker};

/// A scan's page objects lie far apart, between its pictures, so a short read fetches little.
pub(crate) const BLOCK_BYTES: u64 = 4 << 10;
const KEPT_BLOCKS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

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

pub(crate) struct RemoteFile {
    id: i64,
    inbox: Receiver<ToWorker>,
    length: u64,
    position: u64,
    /// Blocks are kept by their start.
    blocks: LruCache<u64, (u64, Vec<u8>)>,
    pub bytes_read: Arc<AtomicUsize>,
}

impl RemoteFile {
    pub fn new(id: i64, length: u64, inbox: Receiver<ToWorker>) -> Self {
        Self {
            id,
            inbox,
            length,
            position: 0,
            blocks: LruCache::new(KEPT_BLOCKS),
            bytes_read: Arc::default(),
        }
    }
}

impl Read for RemoteFile {
    /// Fills the buffer across pieces, since pdfium-render takes a short read for a whole one.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && self.position < self.length {
            let fetch = |start: u64, length: u64| {
                protocol::send(&mut io::stdout(), &FromWorker::NeedBytes(self.id, start, length))?;
                let Ok(ToWorker::Bytes(bytes)) = self.inbox.recv() else {
                    return Err(io::Error::from(io::ErrorKind::BrokenPipe));
                };
                self.bytes_read.fetch_add(bytes.len(), Ordering::Relaxed);
                Ok((start, bytes))
            };
            let wanted = (buffer.len() - filled) as u64;
            let (start, bytes) = if wanted >= BLOCK_BYTES {
                &fetch(self.position, wanted)?
            } else {
                let start = self.position - self.position % BLOCK_BYTES;
                self.blocks.try_get_or_insert(start, || fetch(start, BLOCK_BYTES))?
            };
            let mut rest = bytes
                .get((self.position - start) as usize..)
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
