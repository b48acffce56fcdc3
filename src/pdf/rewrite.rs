//! Passing a document from PDFium to lopdf, which can change what PDFium cannot, and writing it anew.

use std::io::Write;

use lopdf::{Dictionary, Document, EncryptionState, LoadOptions, Object, ObjectId, Stream, Writer};
use pdfium_render::prelude::PdfDocument;

use super::PdfError;
use super::ffi::RawDocument;
use super::objects::SetAll;

/// These objects are made one by one as they are written, so that they are never all in memory.
pub(super) type NewObjects<'a> = Box<dyn Iterator<Item = (ObjectId, Object)> + 'a>;

/// The document is saved by PDFium first, which repairs what it reads and leaves out earlier revisions.
pub(super) fn parse(document: PdfDocument<'_>, password: Option<&str>) -> Result<Document, PdfError> {
    let mut bytes = Vec::new();
    RawDocument::new(&document).save(false, &mut bytes).ok_or(PdfError::Damaged)?;
    drop(document);
    let options = LoadOptions { password: password.map(String::from), ..LoadOptions::default() };
    match Document::load_mem_with_options(&bytes, options) {
        Ok(document) if !document.is_encrypted() => Ok(document),
        Ok(_) | Err(lopdf::Error::InvalidPassword | lopdf::Error::UnsupportedSecurityHandler(_)) => {
            Err(PdfError::Protected)
        }
        Err(_) => Err(PdfError::Damaged),
    }
}

/// Gives `document` the passwords and the restrictions of `model`.
pub(super) fn protect_like(document: &mut Document, model: Document) {
    // The older ciphers derive their key from the file's identifier.
    if let Ok(id) = model.trailer.get(b"ID") {
        document.trailer.set("ID", id.clone());
    }
    document.encryption_state = model.encryption_state;
}

/// A protected document stays protected. Its signatures go, since none could verify in new bytes.
pub(super) fn save(
    mut document: Document,
    more: impl Iterator<Item = (ObjectId, Object)>,
    output: &mut dyn Write,
) -> Result<(), PdfError> {
    remove_signatures(&mut document);
    let (encryption, mut section) = (document.encryption_state.take(), Section::at(0, output));
    let mut trailer = super::objects::only(&document.trailer, &["Root", "Info", "ID"]);
    // The bytes past 127 tell other programs that the file is not text.
    section.write(&[b"%PDF-", document.version.as_bytes(), b"\n%\xe2\xe3\xcf\xd3\n"].concat())?;
    let is_content = |(_, object): &(_, Object)| !matches!(object.type_name(), Ok(b"ObjStm" | b"XRef"));
    for (id, object) in document.objects.into_iter().filter(is_content).chain(more) {
        section.add(id, object, encryption.as_ref())?;
    }
    if let Some(state) = encryption {
        let id = section.unused_id();
        section.add(id, state.encode().map_err(|_| PdfError::Protected)?.into(), None)?;
        trailer.set("Encrypt", id);
    }
    section.finish(trailer, false)
}

/// Objects and the table that lists them: a whole file, or an update to one.
pub(super) struct Section<'a> {
    output: &'a mut dyn Write,
    position: u64,
    /// Each object's position and generation are kept by its number.
    entries: std::collections::BTreeMap<u32, (u64, u16)>,
}

impl<'a> Section<'a> {
    pub fn at(position: u64, output: &'a mut dyn Write) -> Self {
        Self { output, position, entries: Default::default() }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), PdfError> {
        self.position += bytes.len() as u64;
        self.output.write_all(bytes).map_err(|_| PdfError::Damaged)
    }

    fn write_object(&mut self, before: &str, object: &Object, after: &str) -> Result<(), PdfError> {
        let mut bytes = Vec::from(before);
        Writer::write_object(&mut bytes, object).map_err(|_| PdfError::Damaged)?;
        bytes.extend(after.as_bytes());
        self.write(&bytes)
    }

    fn unused_id(&self) -> ObjectId {
        (self.entries.last_key_value().map_or(0, |(number, _)| *number) + 1, 0)
    }

    pub fn add(
        &mut self,
        id: ObjectId,
        mut object: Object,
        encryption: Option<&EncryptionState>,
    ) -> Result<(), PdfError> {
        if let Some(state) = encryption {
            lopdf::encryption::encrypt_object(state, id, &mut object).map_err(|_| PdfError::Protected)?;
        }
        self.entries.insert(id.0, (self.position, id.1));
        self.write_object(&format!("{} {} obj\n", id.0, id.1), &object, "\nendobj\n")
    }

    /// An update lists its objects in a stream if the file does.
    pub fn finish(mut self, mut trailer: Dictionary, as_stream: bool) -> Result<(), PdfError> {
        let (start, own_id) = (self.position, self.unused_id());
        if as_stream {
            self.entries.insert(own_id.0, (start, 0));
        }
        trailer.set("Size", self.unused_id().0);
        let mut entries = Vec::from_iter(self.entries.iter().map(|(&number, &entry)| (number, Some(entry))));
        if !trailer.has(b"Prev") {
            entries =
                (0..self.unused_id().0).map(|number| (number, self.entries.get(&number).copied())).collect();
        }
        let runs = entries.chunk_by(|a, b| a.0 + 1 == b.0);
        if as_stream {
            let index = runs.flat_map(|run| [run[0].0.into(), (run.len() as i64).into()]);
            trailer.set_all(lopdf::dictionary! { "Type" => "XRef", "W" => vec![1.into(), 8.into(), 0.into()], "Index" => Vec::<Object>::from_iter(index) });
            let rows =
                self.entries.values().flat_map(|(position, _)| [1].into_iter().chain(position.to_be_bytes()));
            self.add(own_id, Stream::new(trailer, rows.collect()).into(), None)?;
        } else {
            let mut table = String::from("xref\n");
            for run in runs {
                table += &format!("{} {}\n", run[0].0, run.len());
                for (_, entry) in run {
                    table += &entry.map_or("0000000000 65535 f \n".into(), |(position, generation)| {
                        format!("{position:010} {generation:05} n \n")
                    });
                }
            }
            self.write_object(&(table + "trailer\n"), &trailer.into(), "\n")?;
        }
        self.write(format!("startxref\n{start}\n%%EOF\n").as_bytes())?;
        self.output.flush().map_err(|_| PdfError::Damaged)
    }
}

fn remove_signatures(document: &mut Document) {
    let is_signature = |object: &Object| object.as_dict().is_ok_and(|entries| entries.has(b"ByteRange"));
    let signatures: rustc_hash::FxHashSet<_> =
        document.objects.extract_if(.., |_, object| is_signature(object)).map(|(id, _)| id).collect();
    for field in document.objects.values_mut().filter_map(|object| object.as_dict_mut().ok()) {
        let is_signed = |value: &Object| {
            is_signature(value) || value.as_reference().is_ok_and(|id| signatures.contains(&id))
        };
        if field.get(b"V").is_ok_and(is_signed) {
            field.remove(b"V");
        }
        field.remove(b"SigFlags");
    }
    if let Ok(catalog) = document.catalog_mut() {
        catalog.remove(b"Perms");
        catalog.remove(b"DSS");
    }
}
