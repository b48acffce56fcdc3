//! Mending an incremental save. Where the original has a cross-reference stream, PDFium appends one
//! without its `/Type`, its own entry and its `endobj`, which strict readers take for damage.

use std::io::{self, Write};

use memchr::memmem::rfind;

/// Passes on the original bytes, and holds back what is appended to them.
pub(crate) struct XrefRepair<'a> {
    output: &'a mut dyn Write,
    original_left: u64,
    appended: Vec<u8>,
}

impl<'a> XrefRepair<'a> {
    pub fn after(original_length: u64, output: &'a mut dyn Write) -> Self {
        Self { output, original_left: original_length, appended: Vec::new() }
    }

    /// Returns what was appended.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        let appended = mended(&self.appended).unwrap_or(self.appended);
        self.output.write_all(&appended)?;
        self.output.flush().map(|()| appended)
    }
}

impl Write for XrefRepair<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (original, appended) = bytes.split_at(self.original_left.min(bytes.len() as u64) as usize);
        self.original_left -= original.len() as u64;
        self.appended.extend_from_slice(appended);
        self.output.write_all(original).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// The stream is the last object, so changing it moves no other. `None` if there is no such stream.
fn mended(bytes: &[u8]) -> Option<Vec<u8>> {
    let (end, start) = (rfind(bytes, b"\r\nendstream\r\nstartxref\r\n")?, rfind(bytes, b"/W[0 4 1]/Index[")?);
    let text = |part: &[u8]| String::from_utf8_lossy(part).into_owned();
    let ending = text(&bytes[end..]);
    let position: u32 = ending.split_whitespace().nth(2)?.parse().ok()?;
    let header = rfind(&bytes[..start], b" 0 obj <<")?;
    let number = text(bytes[..header].rsplit(|byte| !byte.is_ascii_digit()).next()?);
    let entries = start + memchr::memmem::find(&bytes[start..], b">>stream\r\n")? + b">>stream\r\n".len();
    let index = text(&bytes[start..entries]).split_once("]/Length")?.0.to_owned();
    let dictionary =
        format!("/Type/XRef{index} {number} 1]/Length {}>>stream\r\n", end.checked_sub(entries)? + 5);
    let ending = ending.replacen("endstream", "endstream\r\nendobj", 1);
    Some(
        [
            &bytes[..start],
            dictionary.as_bytes(),
            &bytes[entries..end],
            &position.to_be_bytes(),
            &[0],
            ending.as_bytes(),
        ]
        .concat(),
    )
}
