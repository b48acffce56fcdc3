//! Reading files that may be compressed, within the limit on what they unpack to.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;

use crate::formats::Progress;

const MAX_BYTES: u64 = 4_000_000_000;
/// More than this is measured before any memory is spent on it.
const TRUSTED_BYTES: u64 = 256 << 20;
pub(super) const GZIP: [u8; 2] = [0x1f, 0x8b];
const DAMAGED: &str = "the file is cut off or damaged; try another copy";

/// `open` gives the unpacked bytes from their start, and is called twice for a large file.
pub(super) fn within_limit(
    mut open: impl FnMut(&mut dyn FnMut(&mut dyn Read) -> Result<()>) -> Result<()>,
    progress: &dyn Progress,
) -> Result<Vec<u8>> {
    let (mut bytes, mut length) = (Vec::new(), 0);
    open(&mut |input| {
        length = input.take(TRUSTED_BYTES).read_to_end(&mut bytes).context(DAMAGED)? as u64;
        while let more @ 1.. =
            io::copy(&mut BufReader::with_capacity(1 << 20, input.take(TRUSTED_BYTES)), &mut io::sink())
                .context(DAMAGED)?
        {
            (bytes, length) = (Vec::new(), length + more);
            ensure!(length <= MAX_BYTES, "the file unpacks to more than the limit of 4 GB; split it first");
            progress.advance(0)?;
        }
        Ok(())
    })?;
    if length > TRUSTED_BYTES {
        bytes.try_reserve_exact(length as usize).context("there is not enough memory to unpack the file")?;
        open(&mut |input| input.take(length).read_to_end(&mut bytes).context(DAMAGED).map(drop))?;
    }
    Ok(bytes)
}

pub(super) fn starts_with(mut file: &File, magic: [u8; 2]) -> Result<bool> {
    let mut start = [0; 2];
    file.rewind()?;
    Ok(file.read_exact(&mut start).is_ok() && start == magic)
}

/// The file may be plain or gzipped.
fn open_text(mut file: &File) -> Result<Box<dyn Read + '_>> {
    let is_gzipped = starts_with(file, GZIP)?;
    file.rewind()?;
    let input = BufReader::with_capacity(1 << 16, file);
    Ok(if is_gzipped {
        Box::new(crate::files::decoded(MultiGzDecoder::new(input)))
    } else {
        Box::new(crate::files::decoded(input))
    })
}

pub(super) fn text(file: File, progress: &dyn Progress) -> Result<String> {
    utf8(within_limit(|take| take(&mut open_text(&file)?), progress)?)
}

/// Returns as much of the start as can be read, without the white space before it.
pub(super) fn start_of_text(file: &File, length: u64) -> Result<String> {
    let mut start = Vec::new();
    let _ = open_text(file)?.take(length).read_to_end(&mut start);
    Ok(String::from_utf8_lossy(&start).trim_start().into())
}

pub(super) fn utf8(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count() + 1;
        anyhow::anyhow!("line {line}: this is not UTF-8 text; check that it is the right kind of file, or save it as UTF-8")
    })
}
