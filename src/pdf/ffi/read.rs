//! A page's letters, comments and links, and a document's outline and page labels.
//!
//! SAFETY: as in the parent module.

use std::ffi::{c_ulong, c_void};

use euclid::default::{Box2D, Point2D, Transform2D};
use pdfium_render::prelude::*;

use super::{
    CARET, FILE_ATTACHMENT, FREE_TEXT, HIGHLIGHT, INK, LINE, LINK, POLYGON, POLYLINE, POPUP, RawDocument,
    RawPage, STAMP, STRIKE_OUT, TEXT, WATERMARK, WIDGET,
};
use crate::document::{AnnotationId, Link, Target};
use crate::pdf::reading_order::Glyph;
use crate::pdf::{Heading, TableOfContents};

/// A damaged outline may run in a circle.
const MOST_HEADINGS: usize = 20_000;
const DEEPEST_HEADING: u8 = 16;
const HIDDEN_FLAG: i32 = 2;
const NO_RECT: FS_RECTF = FS_RECTF { left: 0.0, top: 0.0, right: 0.0, bottom: 0.0 };
const NO_MATRIX: FS_MATRIX = FS_MATRIX { a: 1.0, b: 0.0, c: 0.0, d: 1.0, e: 0.0, f: 0.0 };

pub(in crate::pdf) struct ShownAnnotation {
    pub index: i32,
    pub id: AnnotationId,
    /// It is something that a reader has added, unlike a form field or a watermark.
    pub is_mark: bool,
    pub marks_text: bool,
    /// The box is in PDF space.
    pub bounds: Box2D<f32>,
    pub comment: String,
    pub may_show_text: bool,
    /// It has no appearance, and is of a kind for which PDFium makes none.
    pub needs_appearance: bool,
}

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

/// A glyph's box and its origin.
type Place = (Box2D<f32>, Point2D<f32>);

impl<'a> RawPage<'a> {
    /// Maps PDF space, where y grows upward, to the page as it is shown.
    pub fn page_space(self) -> Transform2D<f32> {
        let (Box2D { min, max }, quarter_turns) = self.frame();
        match quarter_turns {
            1 => Transform2D::new(0.0, 1.0, 1.0, 0.0, -min.y, -min.x),
            2 => Transform2D::new(-1.0, 0.0, 0.0, 1.0, max.x, -min.y),
            3 => Transform2D::new(0.0, -1.0, -1.0, 0.0, max.y, max.x),
            _ => Transform2D::new(1.0, 0.0, 0.0, -1.0, -min.x, max.y),
        }
    }

    /// They are in the order in which they are drawn, without those outside the crop box.
    pub fn glyphs(self) -> Vec<Glyph> {
        let (api, to_page, frame) = (self.api, self.page_space(), self.frame().0);
        let text = unsafe { api.FPDFText_LoadPage(self.page) };
        let (mut glyphs, mut first_half, mut follows_space) = (Vec::<Glyph>::new(), None, false);
        for index in 0..unsafe { api.FPDFText_CountChars(text) } {
            let unicode = unsafe { api.FPDFText_GetUnicode(text, index) };
            let character = match (unicode, first_half.take()) {
                (0xd800..0xdc00, _) => {
                    first_half = Some(unicode as u16);
                    continue;
                }
                (0xdc00..0xe000, Some(first)) => char::decode_utf16([first, unicode as u16]).flatten().next(),
                // PDFium gives these codes for a hyphen at the end of a line.
                (2 | 0xfffe, _) => Some('-'),
                _ => char::from_u32(unicode),
            };
            follows_space |= character.is_some_and(char::is_whitespace);
            let Some(character) = character.filter(|each| !each.is_whitespace() && !each.is_control()) else {
                continue;
            };
            let (mut bounds, mut matrix, [mut x, mut y]) = (NO_RECT, NO_MATRIX, [0.0; 2]);
            unsafe {
                api.FPDFText_GetLooseCharBox(text, index, &mut bounds);
                api.FPDFText_GetCharOrigin(text, index, &mut x, &mut y);
                api.FPDFText_GetMatrix(text, index, &mut matrix);
            }
            if !rect(bounds).inflate(0.01, 0.01).intersects(&frame) {
                continue;
            }
            let (bounds, origin) =
                self.corrected(text, index, (rect(bounds), Point2D::new(x, y).to_f32()), matrix);
            let angle = to_page.transform_vector(euclid::vec2(matrix.a, matrix.b)).angle_from_x_axis();
            let glyph = Glyph {
                text: character.into(),
                bounds: to_page.outer_transformed_box(&bounds),
                origin: to_page.transform_point(origin),
                quarter_turns: ((angle.to_degrees() / 90.0).round() as i32).rem_euclid(4) as u8,
                follows_space: std::mem::take(&mut follows_space),
            };
            match glyphs.last_mut() {
                // The characters of a ligature share its place.
                Some(last)
                    if (last.bounds, last.origin, false)
                        == (glyph.bounds, glyph.origin, glyph.follows_space) =>
                {
                    last.text.push(character)
                }
                _ => glyphs.push(glyph),
            }
        }
        unsafe { api.FPDFText_ClosePage(text) };
        glyphs
    }

    /// For a glyph that the file spells out by itself, PDFium gives the box of its ink, and forgets any
    /// form that it lies in. This puts it on the page, with the usual room so that a word has no gaps.
    fn corrected(self, text: FPDF_TEXTPAGE, index: i32, (bounds, origin): Place, matrix: FS_MATRIX) -> Place {
        let [mut left, mut right, mut bottom, mut top] = [0.0; 4];
        unsafe { self.api.FPDFText_GetCharBox(text, index, &mut left, &mut right, &mut bottom, &mut top) };
        let em = unsafe { self.api.FPDFText_GetFontSize(text, index) } as f32 * matrix.a;
        let is_upright = matrix.b == 0.0 && matrix.a.min(matrix.d) > 0.0;
        if Box2D::new((left, bottom).into(), (right, top).into()).to_f32() != bounds {
            // TeX's symbol fonts claim to descend by a whole line, which would put an underline through the next.
            let is_deep = is_upright && (origin.y - bounds.min.y).min(bounds.max.y - origin.y) > 0.5 * em;
            let lowest = if is_deep { (origin.y - 0.2 * em).min(bottom as f32) } else { bounds.min.y };
            return (Box2D::new((bounds.min.x, lowest).into(), bounds.max), origin);
        }
        let own =
            super::Object { page: self, handle: unsafe { self.api.FPDFText_GetTextObject(text, index) } }
                .matrix();
        let FS_MATRIX { a, b, c, d, e, f } = matrix;
        let form = if origin == Point2D::new(own.m31, own.m32) { own.inverse() } else { None };
        let form =
            form.map_or(Transform2D::identity(), |back| back.then(&Transform2D::new(a, b, c, d, e, f)));
        let (bounds, origin) = (form.outer_transformed_box(&bounds), form.transform_point(origin));
        if !is_upright {
            return (bounds, origin);
        }
        let line = Box2D::new(
            (bounds.min.x, origin.y - 0.2 * em).into(),
            (bounds.max.x, origin.y + 0.9 * em).into(),
        );
        (line.inflate(0.05 * em, 0.0).union(&bounds), origin)
    }

    /// Their boxes are in page space.
    pub fn links(self) -> Vec<Link> {
        let (to_page, mut links) = (self.page_space(), Vec::new());
        self.each_annotation(|_, annotation, area| {
            let bounds = to_page.outer_transformed_box(&area);
            links.extend(self.link_of(annotation).map(|target| Link { bounds, target }));
        });
        links
    }

    /// Returns the annotations that are drawn on the page.
    pub fn shown_annotations(self) -> Vec<ShownAnnotation> {
        let (api, mut shown) = (self.api, Vec::new());
        self.each_annotation(|index, annotation, bounds| {
            let Some(kind) = self.shown_kind(annotation) else { return };
            let comment = self.string(annotation, "Contents");
            shown.push(ShownAnnotation {
                index,
                id: self.id_of(annotation, bounds),
                is_mark: kind < WIDGET,
                marks_text: (HIGHLIGHT..=STRIKE_OUT).contains(&kind),
                bounds,
                comment: if kind == WIDGET { String::new() } else { comment },
                may_show_text: matches!(kind, FREE_TEXT | STAMP | WIDGET | WATERMARK),
                needs_appearance: matches!(
                    kind,
                    FREE_TEXT | LINE | POLYGON | POLYLINE | STAMP | CARET | FILE_ATTACHMENT
                ) && unsafe { api.FPDFAnnot_HasKey(annotation, "AP") } == 0,
            });
        });
        shown
    }

    fn string(self, annotation: FPDF_ANNOTATION, key: &str) -> String {
        wide_string(|buffer, length| unsafe {
            self.api.FPDFAnnot_GetStringValue(annotation, key, buffer.cast(), length)
        })
    }

    /// The text is left out, since an id is saved even for a protected PDF.
    fn id_of(self, annotation: FPDF_ANNOTATION, bounds: Box2D<f32>) -> AnnotationId {
        let kind = unsafe { self.api.FPDFAnnot_GetSubtype(annotation) };
        // PDFium changes the box of ink and of a comment when it makes their appearance.
        let place = match kind {
            INK => {
                let count =
                    unsafe { self.api.FPDFAnnot_GetInkListPath(annotation, 0, std::ptr::null_mut(), 0) };
                let mut points = vec![FS_POINTF { x: 0.0, y: 0.0 }; count as usize];
                unsafe { self.api.FPDFAnnot_GetInkListPath(annotation, 0, points.as_mut_ptr(), count) };
                [points.first(), points.last()]
                    .map(|point| point.map_or(Point2D::zero(), |point| Point2D::new(point.x, point.y)))
            }
            TEXT => [bounds.min; 2],
            _ => [bounds.min, bounds.max],
        };
        let place = place.map(|point| (point * 16.0).round().to_f64().to_array().map(|number| number as i64));
        let entries = ["NM", "T", "M"].map(|key| self.string(annotation, key));
        let facts = serde_json::json!([kind, place, entries]);
        let hash = <sha2::Sha256 as sha2::Digest>::digest(facts.to_string());
        // Any reader of JSON can hold 48 bits exactly.
        hash[..6].iter().fold(0, |id, &byte| id << 8 | AnnotationId::from(byte))
    }

    /// Hides the annotations that have these ids, and shows the others of those that were hidden `before`.
    pub fn hide_annotations(self, before: &[AnnotationId], now: &[AnnotationId]) {
        if before == now {
            return;
        }
        self.each_annotation(|_, annotation, bounds| {
            let (id, flags) =
                (self.id_of(annotation, bounds), unsafe { self.api.FPDFAnnot_GetFlags(annotation) });
            let flags = match [before, now].map(|ids| ids.binary_search(&id).is_ok()) {
                [_, true] => flags | HIDDEN_FLAG,
                [true, false] => flags & !HIDDEN_FLAG,
                [false, false] => return,
            };
            unsafe { self.api.FPDFAnnot_SetFlags(annotation, flags) };
        });
    }

    /// `content` is a content stream that needs no resources, in the page's PDF space.
    pub fn set_appearance(self, annotation: &ShownAnnotation, content: &str) {
        const NORMAL: i32 = 0;
        let content: Vec<_> = content.encode_utf16().chain([0]).collect();
        unsafe {
            let annotation = self.api.FPDFPage_GetAnnot(self.page, annotation.index);
            self.api.FPDFAnnot_SetAP(annotation, NORMAL, content.as_ptr());
            self.api.FPDFPage_CloseAnnot(annotation);
        }
    }

    fn shown_kind(self, annotation: FPDF_ANNOTATION) -> Option<i32> {
        let (kind, flags) =
            unsafe { (self.api.FPDFAnnot_GetSubtype(annotation), self.api.FPDFAnnot_GetFlags(annotation)) };
        (!matches!(kind, LINK | POPUP) && flags & HIDDEN_FLAG == 0).then_some(kind)
    }

    /// Visits each with its position and its box, in PDF space.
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
    /// Returns what a page calls itself, such as "iv". It is empty if the PDF does not say.
    pub fn label(self, index: i32) -> String {
        wide_string(|buffer, length| unsafe {
            self.api.FPDF_GetPageLabel(self.handle, index, buffer, length)
        })
    }

    pub fn contents(self) -> TableOfContents {
        let (api, document) = (self.api, self.handle);
        let mut contents = TableOfContents {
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
