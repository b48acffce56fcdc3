//! Adding annotations after an incremental save, without reading the original again.
//!
//! PDFium can make few kinds of annotation, and none that can be replied to. So it gives each page only a
//! placeholder, and a further update writes the object that holds that again, with the real ones in its place.

use std::io::Write;

use lopdf::{Dictionary, Document, EncryptionState, Object, ObjectId, ObjectStream, Stream, dictionary};
use memchr::memmem::{find, find_iter, rfind};
use rustc_hash::FxHashMap;

use crate::pdf::PdfError;
use crate::pdf::annotations::write::{PageAnnotations, write};
use crate::pdf::objects::{array, only};
use crate::pdf::rewrite::Section;

/// A placeholder's flags are this plus four times its page's number. They say that it is hidden.
const FIRST_PLACEHOLDER: i32 = 0x5a00_0002;

pub(super) fn placeholder_flags(page: u32) -> i32 {
    FIRST_PLACEHOLDER + 4 * page as i32
}

/// The annotations that pages gain, until they take the place of their placeholders.
struct Lists {
    by_page: FxHashMap<u32, Vec<Object>>,
    /// Each has the number of its page.
    placeholders: FxHashMap<ObjectId, u32>,
}

impl Lists {
    fn new(pages: &[PageAnnotations<'_>], lists: Vec<Vec<Object>>) -> Self {
        let by_page = pages.iter().map(|page| page.number).zip(lists).collect();
        Self { by_page, placeholders: FxHashMap::default() }
    }

    /// Returns whether the object is a placeholder.
    fn identify(&mut self, id: ObjectId, object: &Object) -> bool {
        let flags = object.as_dict().and_then(|entries| entries.get(b"F")).and_then(Object::as_i64);
        let page =
            flags.ok().and_then(|flags| u32::try_from(flags.checked_sub(FIRST_PLACEHOLDER.into())?).ok());
        let page = page.filter(|it| it % 4 == 0).map(|it| it / 4).filter(|it| self.by_page.contains_key(it));
        page.map(|page| self.placeholders.insert(id, page)).is_some()
    }

    fn page_of(&self, annotation: &Object) -> Option<u32> {
        self.placeholders.get(&annotation.as_reference().ok()?).copied()
    }

    /// Returns `list` without its placeholders, and with what the page of this number gains.
    fn filled(&mut self, list: &[Object], page: Option<u32>) -> Vec<Object> {
        let gained = page.and_then(|page| self.by_page.remove(&page)).unwrap_or_default();
        list.iter().filter(|it| self.page_of(it).is_none()).cloned().chain(gained).collect()
    }

    fn finish(self) -> Result<(), PdfError> {
        self.by_page.is_empty().then_some(()).ok_or(PdfError::Damaged)
    }
}

/// Puts each page's list in the place of its placeholder, in a document that has been read whole.
pub(super) fn replace_placeholders(
    document: &mut Document,
    pages: &[PageAnnotations<'_>],
    lists: Vec<Vec<Object>>,
) -> Result<(), PdfError> {
    let mut lists = Lists::new(pages, lists);
    document.objects.retain(|&id, object| !lists.identify(id, object));
    for (number, id) in (0..).zip(Vec::from_iter(document.page_iter())) {
        let old = document.get_dictionary(id).map_or(&[][..], |page| array(document, page, "Annots"));
        if old.iter().any(|it| lists.page_of(it).is_some()) {
            let new = lists.filled(old, Some(number));
            document.get_dictionary_mut(id).map_err(|_| PdfError::Damaged)?.set("Annots", new);
        }
    }
    lists.finish()
}

/// Returns the id of each page, if several have the list of annotations that is this object.
fn pages_if_shared(document: &Document, list: ObjectId) -> Option<Vec<ObjectId>> {
    let has_list = |page: &ObjectId| {
        let own = document.get_dictionary(*page).and_then(|page| page.get(b"Annots")?.as_reference());
        own.ok() == Some(list)
    };
    document.page_iter().filter(has_list).nth(1).map(|_| document.page_iter().collect())
}

/// `original` reads the file whole, which is needed only if a page's list is an object of its own.
/// `appended` is what PDFium has added to the `original_length` bytes of the file.
pub(super) fn append(
    (original_length, appended): (u64, &[u8]),
    pages: &[PageAnnotations<'_>],
    read: impl Fn(usize) -> Result<Vec<u8>, PdfError>,
    original: impl FnOnce() -> Option<Document>,
    encryption: Option<&EncryptionState>,
    output: &mut dyn Write,
) -> Result<(), PdfError> {
    let (old_trailer, previous, is_stream) = trailer(appended, original_length).ok_or(PdfError::Damaged)?;
    let size = old_trailer.get(b"Size").and_then(Object::as_i64).map_err(|_| PdfError::Damaged)?;
    // The size that PDFium gives may leave out its own cross-reference stream.
    let (lists, objects) = write(pages, size as u32 + 1, read)?;
    let (mut lists, mut section) =
        (Lists::new(pages, lists), Section::at(original_length + appended.len() as u64, output));
    for found in find_iter(appended, b"/Subtype/Stamp/Type/Annot>>\r\nendobj") {
        object_around(appended, found).inspect(|(id, object)| _ = lists.identify(*id, object));
    }
    let original = std::cell::LazyCell::new(original);
    // A placeholder is the last of its list.
    for found in find_iter(appended, b" 0 R ]") {
        let Some(&page) = number_before(appended, found).and_then(|id| lists.placeholders.get(&id)) else {
            continue;
        };
        // Its strings are still encrypted as they were.
        let (id, mut holder) = object_around(appended, found).ok_or(PdfError::Damaged)?;
        let shared = holder.as_array().ok().and_then(|_| pages_if_shared(original.as_ref()?, id));
        let list = match &mut holder {
            Object::Dictionary(page) => page.get_mut(b"Annots").and_then(Object::as_array_mut),
            list => list.as_array_mut(),
        };
        let list = list.map_err(|_| PdfError::Damaged)?;
        for number in Vec::from_iter(list.iter().filter_map(|it| lists.page_of(it))) {
            // Each page that gains something gets a list of its own.
            let Some(&id) = shared.as_ref().and_then(|pages| pages.get(number as usize)) else { continue };
            let header = format!("\n{} 0 obj\r\n", id.0);
            let start = find(appended, header.as_bytes()).ok_or(PdfError::Damaged)? + header.len();
            let Some((_, Object::Dictionary(mut page))) = object_around(appended, start) else {
                return Err(PdfError::Damaged);
            };
            page.set("Annots", lists.filled(list, Some(number)));
            section.add(id, page.into(), None)?;
        }
        *list = lists.filled(list, Some(page));
        section.add(id, holder, None)?;
    }
    lists.finish()?;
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

fn number_before(bytes: &[u8], position: usize) -> Option<ObjectId> {
    let digits = bytes[..position].rsplit(|byte| !byte.is_ascii_digit()).next()?;
    Some((str::from_utf8(digits).ok()?.parse().ok()?, 0))
}

fn object_around(bytes: &[u8], position: usize) -> Option<(ObjectId, Object)> {
    const HEADER: &[u8] = b" 0 obj\r\n";
    let header = rfind(&bytes[..position], HEADER)?;
    let end = find(&bytes[position..], HEADER).map_or(bytes.len(), |next| position + next);
    Some((number_before(bytes, header)?, parse(&bytes[header + HEADER.len()..end])?))
}

/// Reads the object at the start of `bytes`. lopdf parses a lone object only as part of an object stream.
fn parse(bytes: &[u8]) -> Option<Object> {
    let stream = Stream::new(dictionary! { "N" => 1, "First" => 4 }, [b"1 0 ", bytes].concat());
    ObjectStream::new(&stream).ok()?.objects.into_values().next()
}
