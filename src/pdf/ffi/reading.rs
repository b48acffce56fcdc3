//! A page's letters, comments and links, and a document's outline and page labels.
//!
//! SAFETY: as in the parent module.

use std::ffi::{c_ulong, c_void};

use euclid::default::{Box2D, Point2D, Transform2D};
use pdfium_render::prelude::*;

use super::{LINK, POPUP, RawDocument, RawPage, WIDGET};
use crate::document::{Letter, Link, PageText, Target};
use crate::pdf::{Contents, Heading};

/// A damaged outline may run in a circle.
const MOST_HEADINGS: usize = 20_000;
const DEEPEST_HEADING: u8 = 16;
const HIDDEN_FLAG: i32 = 2;
const NO_RECT: FS_RECTF = FS_RECTF { left: 0.0, top: 0.0, right: 0.0, bottom: 0.0 };

/// `get` fills a buffer if it is large enough, and returns the length needed, with a closing zero.
fn bytes(get: impl Fn(*mut c_void, c_ulong) -> c_ulong) -> Vec<u16> {
    let mut buffer = vec![0u16; (get(std::ptr::null_mut(), 0) as usize).div_ceil(2)];
    get(buffer.as_mut_ptr().cast(), 2 * buffer.len() as c_ulong);
    buffer
}

fn wide_string(get: impl Fn(*mut c_void, c_ulong) -> c_ulong) -> String {
    String::from_utf16_lossy(&bytes(get)).trim_end_matches('\0').into()
}

fn rect(FS_RECTF { left, top, right, bottom }: FS_RECTF) -> Box2D<f32> {
    Box2D::from_points([Point2D::new(left, bottom), Point2D::new(right, top)])
}

impl<'a> RawPage<'a> {
    /// From PDF space, where y grows upward, to the page as it is shown.
    pub fn page_space(self) -> Transform2D<f32> {
        let (Box2D { min, max }, quarter_turns) = self.frame();
        match quarter_turns {
            1 => Transform2D::new(0.0, 1.0, 1.0, 0.0, -min.y, -min.x),
            2 => Transform2D::new(-1.0, 0.0, 0.0, 1.0, max.x, -min.y),
            3 => Transform2D::new(0.0, -1.0, -1.0, 0.0, max.y, max.x),
            _ => Transform2D::new(1.0, 0.0, 0.0, -1.0, -min.x, max.y),
        }
    }

    /// Without what lies outside the crop box.
    pub fn text(self) -> PageText {
        let (api, to_page, frame) = (self.api, self.page_space(), self.frame().0);
        let text = unsafe { api.FPDFText_LoadPage(self.page) };
        let (mut letters, mut first_half) = (Vec::new(), None);
        for index in 0..unsafe { api.FPDFText_CountChars(text) } {
            let (unicode, mut bounds) = (unsafe { api.FPDFText_GetUnicode(text, index) }, NO_RECT);
            let character = match (unicode, first_half.take()) {
                (0xd800..0xdc00, _) => {
                    first_half = Some(unicode as u16);
                    continue;
                }
                (0xdc00..0xe000, Some(first)) => char::decode_utf16([first, unicode as u16]).flatten().next(),
                // PDFium's mark for a hyphen at the end of a line, whose break it leaves out.
                (2 | 0xfffe, _) => Some('\u{ad}'),
                // Some versions of Office write a tab between words.
                (9, _) => Some(' '),
                _ => {
                    char::from_u32(unicode).filter(|&character| character == '\n' || !character.is_control())
                }
            };
            let Some(character) = character else { continue };
            if !character.is_whitespace() {
                unsafe { api.FPDFText_GetLooseCharBox(text, index, &mut bounds) };
            }
            if rect(bounds).is_empty() || rect(bounds).intersects(&frame) {
                letters.push(Letter { character, bounds: to_page.outer_transformed_box(&rect(bounds)) });
            }
        }
        unsafe { api.FPDFText_ClosePage(text) };

        letters
            .split_mut(|letter| letter.character == '\n')
            .for_each(crate::pdf::direction::put_in_reading_order);
        let (own_count, mut links) = (letters.len(), Vec::new());
        self.each_annotation(|_, annotation, area| {
            let bounds = to_page.outer_transformed_box(&area);
            links.extend(self.link_of(annotation).map(|target| Link { bounds, target }));
            if let Some(kind) = self.shown_kind(annotation) {
                let key = if kind == WIDGET { "V" } else { "Contents" };
                let words = wide_string(|buffer, length| unsafe {
                    api.FPDFAnnot_GetStringValue(annotation, key, buffer.cast(), length)
                });
                if !words.is_empty() && words != "Off" {
                    letters
                        .extend(" \n".chars().map(|character| Letter { character, bounds: Box2D::zero() }));
                    letters.extend(words.chars().map(|character| Letter { character, bounds }));
                }
            }
        });
        PageText { letters, own_count, links }
    }

    pub fn shows_annotations(self) -> bool {
        let mut shows = false;
        self.each_annotation(|_, annotation, _| shows |= self.shown_kind(annotation).is_some());
        shows
    }

    fn shown_kind(self, annotation: FPDF_ANNOTATION) -> Option<i32> {
        let (kind, flags) =
            unsafe { (self.api.FPDFAnnot_GetSubtype(annotation), self.api.FPDFAnnot_GetFlags(annotation)) };
        (!matches!(kind, LINK | POPUP) && flags & HIDDEN_FLAG == 0).then_some(kind)
    }

    /// Each with its position and its box, in PDF space.
    pub(super) fn each_annotation(self, mut visit: impl FnMut(i32, FPDF_ANNOTATION, Box2D<f32>)) {
        for index in 0..unsafe { self.api.FPDFPage_GetAnnotCount(self.page) } {
            let (annotation, mut area) = (unsafe { self.api.FPDFPage_GetAnnot(self.page, index) }, NO_RECT);
            unsafe { self.api.FPDFAnnot_GetRect(annotation, &mut area) };
            visit(index, annotation, rect(area));
            unsafe { self.api.FPDFPage_CloseAnnot(annotation) };
        }
    }

    pub(super) fn link_of(self, annotation: FPDF_ANNOTATION) -> Option<Target> {
        let (api, link) = (self.api, unsafe { self.api.FPDFAnnot_GetLink(annotation) });
        let (destination, action) =
            unsafe { (api.FPDFLink_GetDest(self.document, link), api.FPDFLink_GetAction(link)) };
        RawDocument { api, handle: self.document }.target(destination, action)
    }
}

impl RawDocument<'_> {
    /// What a page calls itself, such as "iv". Empty if the PDF does not say.
    pub fn label(self, index: i32) -> String {
        wide_string(|buffer, length| unsafe {
            self.api.FPDF_GetPageLabel(self.handle, index, buffer, length)
        })
    }

    pub fn contents(self) -> Contents {
        let (api, document) = (self.api, self.handle);
        let mut contents = Contents {
            labels: (0..self.page_count()).map(|index| self.label(index)).collect(),
            outline: Vec::new(),
        };
        let mut waiting =
            vec![(0, unsafe { api.FPDFBookmark_GetFirstChild(document, std::ptr::null_mut()) })];
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some((depth, entry)) = waiting.pop() {
            if entry.is_null()
                || depth > DEEPEST_HEADING
                || seen.len() == MOST_HEADINGS
                || !seen.insert(entry)
            {
                continue;
            }
            let title =
                wide_string(|buffer, length| unsafe { api.FPDFBookmark_GetTitle(entry, buffer, length) });
            let target = unsafe {
                self.target(api.FPDFBookmark_GetDest(document, entry), api.FPDFBookmark_GetAction(entry))
            };
            contents.outline.push(Heading { depth, title, target });
            waiting.push((depth, unsafe { api.FPDFBookmark_GetNextSibling(document, entry) }));
            waiting.push((depth + 1, unsafe { api.FPDFBookmark_GetFirstChild(document, entry) }));
        }
        contents
    }

    fn target(self, destination: FPDF_DEST, action: FPDF_ACTION) -> Option<Target> {
        const GO_TO: c_ulong = 1;
        const URI: c_ulong = 3;
        let (api, document) = (self.api, self.handle);
        match unsafe { api.FPDFAction_GetType(action) } {
            URI => {
                let address = bytes(|buffer, length| unsafe {
                    api.FPDFAction_GetURIPath(document, action, buffer, length)
                });
                Some(Target::Address(
                    String::from_utf8_lossy(bytemuck::cast_slice(&address)).trim_matches(['\0', ' ']).into(),
                ))
            }
            // Any other action's destination is in another file.
            kind if action.is_null() || kind == GO_TO => {
                let index =
                    u32::try_from(unsafe { api.FPDFDest_GetDestPageIndex(document, destination) }).ok()?;
                let ([mut has_x, mut has_y, mut has_zoom], [mut x, mut y, mut zoom]) = ([0; 3], [0.0; 3]);
                unsafe {
                    api.FPDFDest_GetLocationInPage(
                        destination,
                        &mut has_x,
                        &mut has_y,
                        &mut has_zoom,
                        &mut x,
                        &mut y,
                        &mut zoom,
                    )
                };
                Some(Target::Page(index, (has_y != 0).then_some(y)))
            }
            _ => None,
        }
    }
}
