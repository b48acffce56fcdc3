//! Passing a document from PDFium to lopdf, which can change what PDFium cannot, and writing it anew.

use std::io::Write;

use lopdf::{Document, LoadOptions, Object};
use pdfium_render::prelude::PdfDocument;

use super::PdfError;
use super::ffi::RawDocument;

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
pub(super) fn save(mut document: Document, mut output: &mut dyn Write) -> Result<(), PdfError> {
    remove_signatures(&mut document);
    if let Some(state) = document.encryption_state.take() {
        document.encrypt(&state).map_err(|_| PdfError::Protected)?;
    }
    document.save_to(&mut output).map_err(|_| PdfError::Damaged)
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
