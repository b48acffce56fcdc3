//! Adding annotations after an incremental save, without reading the original again.
//!
//! PDFium can make few kinds of annotation, and none that can be replied to. So it gives each page only a
//! placeholder, and a further update writes the object that holds that again, with the real ones in its place.

use std::io::Write;

use lopdf::{Dictionary, EncryptionState, Object, ObjectStream, Stream, dictionary};
use memchr::memmem::{find, find_iter, rfind};
use rustc_hash::FxHashMap;

use crate::pdf::PdfError;
use crate::pdf::annotations::write::{PageAnnotations, write};
use crate::pdf::objects::only;
use crate::pdf::rewrite::Section;

/// A placeholder's flags are this plus four times its page's number. They say that it is hidden.
const FIRST_PLACEHOLDER: i32 = 0x5a00_0002;

pub(super) fn placeholder_flags(page: u32) -> i32 {
    FIRST_PLACEHOLDER + 4 * page as i32
}

/// Puts the annotations of their pages in the place of the placeholders among `holder`'s.
pub(super) fn replace_placeholders(holder: &mut Object, lists: &mut FxHashMap<i64, Vec<Object>>) {
    let annotations = match holder {
        Object::Dictionary(page) => page.get_mut(b"Annots").and_then(Object::as_array_mut),
        list => list.as_array_mut(),
    };
    let Ok(annotations) = annotations else { return };
    let flags = |annotation: &Object| annotation.as_dict().ok()?.get(b"F").ok()?.as_i64().ok();
    for annotation in std::mem::take(annotations) {
        annotations.extend(
            flags(&annotation).and_then(|flags| lists.remove(&flags)).unwrap_or_else(|| vec![annotation]),
        );
    }
}

pub(super) fn by_placeholder(
    pages: &[PageAnnotations<'_>],
    lists: Vec<Vec<Object>>,
) -> FxHashMap<i64, Vec<Object>> {
    pages.iter().map(|page| placeholder_flags(page.number).into()).zip(lists).collect()
}

/// `appended` is what PDFium has added to the `original_length` bytes of the file.
pub(super) fn append(
    (original_length, appended): (u64, &[u8]),
    pages: &[PageAnnotations<'_>],
    read: impl Fn(usize) -> Result<Vec<u8>, PdfError>,
    encryption: Option<&EncryptionState>,
    output: &mut dyn Write,
) -> Result<(), PdfError> {
    let (old_trailer, previous, is_stream) = trailer(appended, original_length).ok_or(PdfError::Damaged)?;
    let size = old_trailer.get(b"Size").and_then(Object::as_i64).map_err(|_| PdfError::Damaged)?;
    // The size that PDFium gives may leave out its own cross-reference stream.
    let (lists, objects) = write(pages, size as u32 + 1, read)?;
    let (mut lists, mut section) =
        (by_placeholder(pages, lists), Section::at(original_length + appended.len() as u64, output));
    for found in find_iter(appended, b"/Subtype/Stamp/Type/Annot>>") {
        let flags = rfind(&appended[..found], b"<</F ")
            .and_then(|start| str::from_utf8(&appended[start + 5..found]).ok()?.parse().ok());
        if flags.is_some_and(|flags| lists.contains_key(&flags)) {
            let (id, mut holder) = object_around(appended, found).ok_or(PdfError::Damaged)?;
            replace_placeholders(&mut holder, &mut lists);
            // Its strings are still encrypted as they were.
            section.add(id, holder, None)?;
        }
    }
    if !lists.is_empty() {
        return Err(PdfError::Damaged);
    }
    for (id, object) in objects {
        section.add(id, object, encryption)?;
    }
    let mut trailer = only(&old_trailer, &["Root", "Info", "ID", "Encrypt"]);
    trailer.set("Prev", previous);
    section.finish(trailer, is_stream)
}

/// Returns the last trailer, where its table starts, and whether that is a stream.
fn trailer(appended: &[u8], original_length: u64) -> Option<(Dictionary, i64, bool)> {
    let ending = &appended[rfind(appended, b"startxref")?..];
    let position: u64 = str::from_utf8(ending).ok()?.split_whitespace().nth(1)?.parse().ok()?;
    let table = appended.get(position.checked_sub(original_length)? as usize..)?;
    let is_stream = !table.trim_ascii_start().starts_with(b"xref");
    let end = if is_stream { find(table, b">>stream")? } else { rfind(table, b">>")? };
    let entries = parse(&table[find(table, b"<<")?..end + 2])?;
    Some((entries.as_dict().ok()?.clone(), position as i64, is_stream))
}

fn object_around(bytes: &[u8], position: usize) -> Option<(lopdf::ObjectId, Object)> {
    const HEADER: &[u8] = b" 0 obj\r\n";
    let header = rfind(&bytes[..position], HEADER)?;
    let end = find(&bytes[position..], HEADER).map_or(bytes.len(), |next| position + next);
    let digits = bytes[..header].rsplit(|byte| !byte.is_ascii_digit()).next()?;
    let id = (str::from_utf8(digits).ok()?.parse().ok()?, 0);
    Some((id, parse(&bytes[header + HEADER.len()..end])?))
}

/// Reads the object at the start of `bytes`. lopdf parses a lone object only as part of an object stream.
fn parse(bytes: &[u8]) -> Option<Object> {
    let stream = Stream::new(dictionary! { "N" => 1, "First" => 4 }, [b"1 0 ", bytes].concat());
    ObjectStream::new(&stream).ok()?.objects.into_values().next()
}
