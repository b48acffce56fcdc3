//! The PDFium calls that extraction and export need, made safe.
//!
//! pdfium-render's own wrappers cannot give a glyph's outline by character, or tell which object a
//! character belongs to without a search, so these go through its raw bindings.
//!
//! SAFETY, for every call here: each handle came from PDFium for a page that `RawPage` borrows, so
//! it is alive; PDFium answers a null handle, or one of the wrong kind, with a failure value; and
//! every other pointer is to a local of the size that the call is told.
#![expect(unsafe_code, reason = "this is the foreign interface")]

mod read;
mod write;

use euclid::default::{Box2D, Point2D, Transform2D};
use pdfium_render::prelude::*;

use crate::document::{LineStyle, Outline, Picture, Verb};
use crate::geometry::Color;
pub(super) use write::LoadedPage;

/// These are kinds of annotation, as `fpdf_annot.h` numbers them.
const TEXT: i32 = 1;
const LINK: i32 = 2;
const FREE_TEXT: i32 = 3;
const LINE: i32 = 4;
const POLYGON: i32 = 7;
const POLYLINE: i32 = 8;
const HIGHLIGHT: i32 = 9;
const STRIKE_OUT: i32 = 12;
const STAMP: i32 = 13;
const CARET: i32 = 14;
const INK: i32 = 15;
const POPUP: i32 = 16;
const FILE_ATTACHMENT: i32 = 17;
const WIDGET: i32 = 20;
const WATERMARK: i32 = 24;

#[derive(Clone, Copy)]
pub(super) struct RawDocument<'a> {
    api: &'a dyn PdfiumLibraryBindings,
    handle: FPDF_DOCUMENT,
}

#[derive(Clone, Copy)]
pub(super) struct RawPage<'a> {
    api: &'a dyn PdfiumLibraryBindings,
    document: FPDF_DOCUMENT,
    page: FPDF_PAGE,
}

#[derive(Clone, Copy)]
pub(super) struct Object<'a> {
    page: RawPage<'a>,
    handle: FPDF_PAGEOBJECT,
}

pub(super) enum Kind {
    Text,
    Path,
    Image,
    Form,
    Other,
}

/// In the page's own PDF space.
pub(super) struct Character {
    pub object: usize,
    pub unicode: u32,
    pub origin: Point2D<f32>,
    pub bounds: Box2D<f32>,
    /// It is set for a space or a line break that PDFium inferred from the layout.
    pub generated: bool,
}

/// One of the paths that clip an object.
pub(super) struct ClipPath<'a> {
    api: &'a dyn PdfiumLibraryBindings,
    handle: FPDF_CLIPPATH,
    index: i32,
}

impl<'a> RawPage<'a> {
    pub fn new(document: &'a PdfDocument<'_>, page: &'a PdfPage<'_>) -> Self {
        let api = page.bindings();
        Self { api, document: api.get_handle_from_document(document), page: api.get_handle_from_page(page) }
    }

    /// Returns the visible box in PDF space, and the quarter turns clockwise with which it is shown.
    pub fn frame(self) -> (Box2D<f32>, i32) {
        let mut rect = FS_RECTF { left: 0.0, top: 0.0, right: 0.0, bottom: 0.0 };
        unsafe { self.api.FPDF_GetPageBoundingBox(self.page, &mut rect) };
        (Box2D::new((rect.left, rect.bottom).into(), (rect.right, rect.top).into()), unsafe {
            self.api.FPDFPage_GetRotation(self.page)
        })
    }

    pub fn objects(self) -> impl Iterator<Item = Object<'a>> {
        let count = unsafe { self.api.FPDFPage_CountObjects(self.page) };
        (0..count).map(move |index| Object {
            page: self,
            handle: unsafe { self.api.FPDFPage_GetObject(self.page, index) },
        })
    }

    pub fn characters(self) -> Vec<Character> {
        let (api, text) = (self.api, unsafe { self.api.FPDFText_LoadPage(self.page) });
        let character = |index| unsafe {
            let [mut x, mut y, mut left, mut right, mut bottom, mut top] = [0.0; 6];
            api.FPDFText_GetCharOrigin(text, index, &mut x, &mut y);
            api.FPDFText_GetCharBox(text, index, &mut left, &mut right, &mut bottom, &mut top);
            Character {
                object: api.FPDFText_GetTextObject(text, index).addr(),
                unicode: if api.FPDFText_IsHyphen(text, index) == 1 {
                    '-'.into()
                } else {
                    api.FPDFText_GetUnicode(text, index)
                },
                origin: Point2D::new(x, y).to_f32(),
                bounds: Box2D::new((left, bottom).into(), (right, top).into()).to_f32(),
                generated: api.FPDFText_IsGenerated(text, index) == 1,
            }
        };
        let characters = (0..unsafe { api.FPDFText_CountChars(text) }).map(character).collect();
        unsafe { api.FPDFText_ClosePage(text) };
        characters
    }
}

impl<'a> Object<'a> {
    /// It matches [`Character::object`].
    pub fn id(self) -> usize {
        self.handle.addr()
    }

    pub fn kind(self) -> Kind {
        match unsafe { self.page.api.FPDFPageObj_GetType(self.handle) } as u32 {
            FPDF_PAGEOBJ_TEXT => Kind::Text,
            FPDF_PAGEOBJ_PATH => Kind::Path,
            FPDF_PAGEOBJ_IMAGE => Kind::Image,
            FPDF_PAGEOBJ_FORM => Kind::Form,
            _ => Kind::Other,
        }
    }

    pub fn children(self) -> impl Iterator<Item = Object<'a>> {
        let api = self.page.api;
        let count = unsafe { api.FPDFFormObj_CountObjects(self.handle) };
        (0..count).map(move |index| Object {
            handle: unsafe { api.FPDFFormObj_GetObject(self.handle, index as _) },
            ..self
        })
    }

    fn raw_matrix(self) -> FS_MATRIX {
        let mut matrix = FS_MATRIX { a: 1.0, b: 0.0, c: 0.0, d: 1.0, e: 0.0, f: 0.0 };
        unsafe { self.page.api.FPDFPageObj_GetMatrix(self.handle, &mut matrix) };
        matrix
    }

    /// To the space of the form or page that holds the object.
    pub fn matrix(self) -> Transform2D<f32> {
        let FS_MATRIX { a, b, c, d, e, f } = self.raw_matrix();
        Transform2D::new(a, b, c, d, e, f)
    }

    /// The box is in the space of the form or page that holds the object.
    pub fn bounds(self) -> Box2D<f32> {
        let [mut left, mut bottom, mut right, mut top] = [0.0; 4];
        unsafe {
            self.page.api.FPDFPageObj_GetBounds(self.handle, &mut left, &mut bottom, &mut right, &mut top)
        };
        Box2D::new((left, bottom).into(), (right, top).into())
    }

    /// It is true for plain translucency as well as for blend modes, soft masks and groups.
    pub fn has_transparency(self) -> bool {
        unsafe { self.page.api.FPDFPageObj_HasTransparency(self.handle) != 0 }
    }

    pub fn fill_color(self) -> Color {
        color(|red, green, blue, alpha| unsafe {
            self.page.api.FPDFPageObj_GetFillColor(self.handle, red, green, blue, alpha)
        })
    }

    pub fn line(self) -> LineStyle {
        let (api, handle) = (self.page.api, self.handle);
        let (mut width, mut dash_phase) = (1.0, 0.0);
        unsafe {
            let mut dashes = vec![0.0; api.FPDFPageObj_GetDashCount(handle).max(0) as usize];
            api.FPDFPageObj_GetDashArray(handle, dashes.as_mut_ptr(), dashes.len());
            api.FPDFPageObj_GetDashPhase(handle, &mut dash_phase);
            api.FPDFPageObj_GetStrokeWidth(handle, &mut width);
            let color = color(|red, green, blue, alpha| {
                api.FPDFPageObj_GetStrokeColor(handle, red, green, blue, alpha)
            });
            LineStyle {
                color,
                width,
                cap: api.FPDFPageObj_GetLineCap(handle),
                join: api.FPDFPageObj_GetLineJoin(handle),
                dashes,
                dash_phase,
            }
        }
    }

    pub fn clips(self) -> impl Iterator<Item = ClipPath<'a>> {
        let (api, handle) = (self.page.api, unsafe { self.page.api.FPDFPageObj_GetClipPath(self.handle) });
        (0..unsafe { api.FPDFClipPath_CountPaths(handle) }).map(move |index| ClipPath { api, handle, index })
    }

    /// Returns the path, whether it is filled, and whether it is stroked.
    pub fn path(self) -> (Outline, bool, bool) {
        const EVEN_ODD: i32 = 1;
        let (api, [mut fill, mut stroke]) = (self.page.api, [0; 2]);
        unsafe { api.FPDFPath_GetDrawMode(self.handle, &mut fill, &mut stroke) };
        let segments = (0..unsafe { api.FPDFPath_CountSegments(self.handle) })
            .map(|index| unsafe { api.FPDFPath_GetPathSegment(self.handle, index) });
        (Outline { even_odd: fill == EVEN_ODD, ..outline(api, segments) }, fill != 0, stroke != 0)
    }

    /// The mode is numbered as by PDF's `Tr` operator.
    pub fn text_mode(self) -> i32 {
        unsafe { self.page.api.FPDFTextObj_GetTextRenderMode(self.handle) }
    }

    pub fn font_size(self) -> f32 {
        let mut size = 0.0;
        unsafe { self.page.api.FPDFTextObj_GetFontSize(self.handle, &mut size) };
        size
    }

    /// Objects that share a font have the same id.
    pub fn font_id(self) -> usize {
        unsafe { self.page.api.FPDFTextObj_GetFont(self.handle) }.addr()
    }

    /// The outline is one em high, and empty if the font has no such glyph.
    pub fn glyph(self, unicode: u32) -> Outline {
        let api = self.page.api;
        let path = unsafe { api.FPDFFont_GetGlyphPath(api.FPDFTextObj_GetFont(self.handle), unicode, 1.0) };
        let count = unsafe { api.FPDFGlyphPath_CountGlyphSegments(path) };
        outline(api, (0..count).map(|index| unsafe { api.FPDFGlyphPath_GetGlyphPathSegment(path, index) }))
    }

    /// Returns the font's own file.
    pub fn font_data(self) -> Vec<u8> {
        let (api, font, mut length) =
            (self.page.api, unsafe { self.page.api.FPDFTextObj_GetFont(self.handle) }, 0);
        unsafe { api.FPDFFont_GetFontData(font, std::ptr::null_mut(), 0, &mut length) };
        let mut bytes = vec![0; length];
        unsafe { api.FPDFFont_GetFontData(font, bytes.as_mut_ptr(), bytes.len(), &mut length) };
        bytes
    }

    pub fn pixel_size(self) -> [u32; 2] {
        let [mut width, mut height] = [0; 2];
        unsafe { self.page.api.FPDFImageObj_GetImagePixelSize(self.handle, &mut width, &mut height) };
        [width, height]
    }

    /// Its masks and colour space are resolved.
    pub fn picture(self) -> Option<Picture> {
        let (RawPage { api, document, page }, [width, height]) = (self.page, self.pixel_size());
        let placed = self.raw_matrix();
        // PDFium renders an image at the size of its matrix.
        let native = FS_MATRIX { a: width as f32, b: 0.0, c: 0.0, d: height as f32, e: 0.0, f: 0.0 };
        unsafe {
            api.FPDFPageObj_SetMatrix(self.handle, &native);
            let bitmap = api.FPDFImageObj_GetRenderedBitmap(document, page, self.handle);
            api.FPDFPageObj_SetMatrix(self.handle, &placed);
            let (width, height, buffer) = (
                api.FPDFBitmap_GetWidth(bitmap),
                api.FPDFBitmap_GetHeight(bitmap),
                api.FPDFBitmap_GetBuffer(bitmap),
            );
            // SAFETY: the bitmap owns `height` rows of `stride` bytes until it is destroyed.
            let picture = (!buffer.is_null() && api.FPDFBitmap_GetStride(bitmap) == 4 * width).then(|| {
                Picture::new(
                    width,
                    height,
                    std::slice::from_raw_parts(buffer.cast(), 4 * width as usize * height as usize),
                )
            });
            api.FPDFBitmap_Destroy(bitmap);
            picture.flatten()
        }
    }
}

impl ClipPath<'_> {
    /// Objects that share the path have the same id, since PDFium then shares its points.
    pub fn id(&self) -> usize {
        unsafe { self.api.FPDFClipPath_GetPathSegment(self.handle, self.index, 0) }.addr()
    }

    /// PDFium does not tell the fill rule.
    pub fn outline(&self) -> Outline {
        let count = unsafe { self.api.FPDFClipPath_CountPathSegments(self.handle, self.index) };
        outline(
            self.api,
            (0..count).map(|segment| unsafe {
                self.api.FPDFClipPath_GetPathSegment(self.handle, self.index, segment)
            }),
        )
    }
}

fn color(get: impl FnOnce(&mut u32, &mut u32, &mut u32, &mut u32) -> FPDF_BOOL) -> Color {
    let [mut red, mut green, mut blue, mut alpha] = [0, 0, 0, 255];
    get(&mut red, &mut green, &mut blue, &mut alpha);
    Color([red, green, blue, alpha].map(|channel| channel as u8))
}

fn outline(api: &dyn PdfiumLibraryBindings, segments: impl Iterator<Item = FPDF_PATHSEGMENT>) -> Outline {
    const BEZIER: i32 = 1;
    const MOVE: i32 = 2;
    let (mut outline, mut curve_points) = (Outline::default(), 0);
    for segment in segments {
        let [mut x, mut y] = [0.0; 2];
        unsafe { api.FPDFPathSegment_GetPoint(segment, &mut x, &mut y) };
        outline.points.push([x, y]);
        match unsafe { api.FPDFPathSegment_GetType(segment) } {
            MOVE => outline.verbs.push(Verb::Move),
            // A curve comes as three segments.
            BEZIER => {
                curve_points += 1;
                outline.verbs.extend((curve_points % 3 == 0).then_some(Verb::Cubic));
            }
            _ => outline.verbs.push(Verb::Line),
        }
        if unsafe { api.FPDFPathSegment_GetClose(segment) } != 0 {
            outline.verbs.push(Verb::Close);
        }
    }
    outline
}
