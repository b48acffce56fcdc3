//! Changing a document for export, and saving it.
//!
//! SAFETY: as in the parent module. A page here is open until its `LoadedPage` is dropped.

use std::ffi::{c_int, c_ulong, c_void};
use std::io::Write;

use euclid::default::Box2D;
use pdfium_render::prelude::*;

use super::{LINK, RawDocument, RawPage, STAMP};
use crate::document::Target;

pub(in crate::pdf) struct LoadedPage<'a>(pub RawPage<'a>);

impl Drop for LoadedPage<'_> {
    fn drop(&mut self) {
        unsafe { self.0.api.FPDF_ClosePage(self.0.page) };
    }
}

impl<'a> RawDocument<'a> {
    pub fn new(document: &'a PdfDocument<'_>) -> Self {
        let api = document.bindings();
        Self { api, handle: api.get_handle_from_document(document) }
    }

    pub fn page_count(self) -> i32 {
        unsafe { self.api.FPDF_GetPageCount(self.handle) }
    }

    pub fn is_encrypted(self) -> bool {
        unsafe { self.api.FPDF_GetSecurityHandlerRevision(self.handle) >= 0 }
    }

    /// Returns what a reader who is not its owner may not do, in the user's words.
    pub fn restrictions(self) -> Vec<&'static str> {
        let allowed = unsafe { self.api.FPDF_GetDocUserPermissions(self.handle) };
        let rights =
            [(1 << 2, "printing"), (1 << 3, "changing"), (1 << 4, "copying"), (1 << 5, "commenting")];
        rights.into_iter().filter(|(bit, _)| allowed & bit == 0).map(|(_, right)| right).collect()
    }

    /// A signature field that is still empty does not count.
    pub fn is_signed(self) -> bool {
        (0..unsafe { self.api.FPDF_GetSignatureCount(self.handle) }).any(|index| unsafe {
            let signature = self.api.FPDF_GetSignatureObject(self.handle, index);
            self.api.FPDFSignatureObj_GetContents(signature, std::ptr::null_mut(), 0) > 0
        })
    }

    pub fn has_xfa_form(self) -> bool {
        const XFA_FULL: c_int = 2;
        unsafe { self.api.FPDF_GetFormType(self.handle) >= XFA_FULL }
    }

    /// Returns the widths in ems of the letters of one of the 14 standard fonts.
    pub fn standard_widths(self, font_name: &str, letters: std::ops::Range<u32>) -> Option<Vec<(u32, f64)>> {
        let font = unsafe { self.api.FPDFText_LoadStandardFont(self.handle, font_name) };
        let measure = |letter| {
            let mut width = 0.0;
            let is_known = unsafe { self.api.FPDFFont_GetGlyphWidth(font, letter, 1.0, &mut width) } != 0;
            is_known.then_some((letter, f64::from(width)))
        };
        let widths = letters.map(measure).collect();
        unsafe { self.api.FPDFFont_Close(font) };
        widths
    }

    pub fn page(self, index: u32) -> Option<LoadedPage<'a>> {
        let page = unsafe { self.api.FPDF_LoadPage(self.handle, index as c_int) };
        (!page.is_null()).then(|| LoadedPage(RawPage { api: self.api, document: self.handle, page }))
    }

    /// Deletes all the others. `kept` count from 0, in rising order.
    pub fn keep_pages(self, kept: &[u32]) {
        for index in
            (0..self.page_count()).rev().filter(|&index| kept.binary_search(&(index as u32)).is_err())
        {
            unsafe { self.api.FPDFPage_Delete(self.handle, index) };
        }
    }

    /// Pages that come in one call share their fonts and images.
    pub fn insert_pages(self, source: Self, indices: &[c_int], at: usize) -> Option<()> {
        let count = indices.len() as c_ulong;
        (unsafe {
            self.api.FPDF_ImportPagesByIndex(self.handle, source.handle, indices.as_ptr(), count, at as c_int)
        } != 0)
            .then_some(())
    }

    /// An incremental save keeps the original bytes, and adds what has changed.
    pub fn save(self, is_incremental: bool, output: &mut dyn Write) -> Option<()> {
        #[repr(C)]
        struct Sink<'w> {
            header: FPDF_FILEWRITE,
            output: &'w mut dyn Write,
            lacks_version_2: bool,
        }
        /// SAFETY: PDFium passes back the pointer that it was given, which is to a whole `Sink`, and
        /// `length` bytes of its own.
        unsafe extern "C" fn write(
            sink: *mut FPDF_FILEWRITE,
            bytes: *const c_void,
            length: c_ulong,
        ) -> c_int {
            if length == 0 {
                return 1;
            }
            let (sink, mut bytes) = unsafe {
                (&mut *sink.cast::<Sink<'_>>(), std::slice::from_raw_parts(bytes.cast(), length as usize))
            };
            let mut start: &[u8] = b"";
            // PDFium writes only the last digit of the version, so 2.0 comes out as 1.0.
            if std::mem::take(&mut sink.lacks_version_2)
                && let Some(rest) = bytes.strip_prefix(b"%PDF-1.0")
            {
                (start, bytes) = (b"%PDF-2.0", rest);
            }
            [start, bytes].into_iter().all(|part| sink.output.write_all(part).is_ok()).into()
        }
        let mut version = 0;
        unsafe { self.api.FPDF_GetFileVersion(self.handle, &mut version) };
        let header = FPDF_FILEWRITE { version: 1, WriteBlock: Some(write) };
        let mut sink = Sink { header, output, lacks_version_2: version == 20 };
        let flags = if is_incremental { 1 } else { 2 };
        (unsafe { self.api.FPDF_SaveAsCopy(self.handle, (&raw mut sink).cast(), flags) } != 0).then_some(())
    }
}

impl RawPage<'_> {
    /// Adds an annotation that has nothing but these flags.
    pub fn add_placeholder(self, flags: i32) {
        unsafe {
            let annotation = self.api.FPDFPage_CreateAnnot(self.page, STAMP);
            self.api.FPDFAnnot_SetFlags(annotation, flags);
            self.api.FPDFPage_CloseAnnot(annotation);
        }
    }

    /// Widens the page to `area`, in PDF space. What the old crop box hid stays hidden.
    pub fn widen(self, area: Box2D<f32>) {
        let (api, old) = (self.api, self.frame().0);
        self.remove_annotations(|_, bounds| !bounds.intersects(&old));
        unsafe {
            let clip = api.FPDF_CreateClipPath(old.min.x, old.min.y, old.max.x, old.max.y);
            api.FPDFPage_InsertClipPath(self.page, clip);
            api.FPDF_DestroyClipPath(clip);
            api.FPDFPage_SetMediaBox(self.page, area.min.x, area.min.y, area.max.x, area.max.y);
            api.FPDFPage_SetCropBox(self.page, area.min.x, area.min.y, area.max.x, area.max.y);
        }
    }

    /// Makes its annotations part of its content, from the next time that it is loaded.
    pub fn flatten(self) {
        unsafe { self.api.FPDFPage_Flatten(self.page, 0) };
    }

    pub fn turn(self, quarter_turns: u8) {
        unsafe { self.api.FPDFPage_SetRotation(self.page, (self.frame().1 + i32::from(quarter_turns)) % 4) };
    }

    /// Returns the links to pages of the same document, with their boxes in PDF space.
    pub fn inner_links(self) -> Vec<(Box2D<f32>, u32, Option<f32>)> {
        let mut links = Vec::new();
        self.each_annotation(|_, annotation, bounds| {
            if let Some(Target::Page(index, height)) = self.link_of(annotation) {
                links.push((bounds, index, height));
            }
        });
        links
    }

    /// Copying a page to another document leaves its links to other pages leading nowhere.
    pub fn remove_inner_links(self) {
        let is_link = |annotation| unsafe { self.api.FPDFAnnot_GetSubtype(annotation) } == LINK;
        self.remove_annotations(|annotation, _| {
            is_link(annotation) && !matches!(self.link_of(annotation), Some(Target::Address(_)))
        });
    }

    fn remove_annotations(self, is_unwanted: impl Fn(FPDF_ANNOTATION, Box2D<f32>) -> bool) {
        let mut unwanted = Vec::new();
        self.each_annotation(|index, annotation, bounds| {
            unwanted.extend(is_unwanted(annotation, bounds).then_some(index))
        });
        unwanted
            .into_iter()
            .rev()
            .for_each(|index| _ = unsafe { self.api.FPDFPage_RemoveAnnot(self.page, index) });
    }
}
