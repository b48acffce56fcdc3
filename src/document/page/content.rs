//! What is extracted from a PDF page. It is derived, so it is neither saved nor in the history.
//!
//! Page space is in points, from the top left corner of the page as it is shown.

use std::sync::Arc;

use euclid::default::{Box2D, Transform2D};
use serde::{Deserialize, Serialize};
use skia_safe::{AlphaType, ColorType, Data, Image, ImageInfo, PathVerb};

use crate::document::{Letter, Page, PageText};
use crate::geometry::{Color, WorldPoint, WorldRect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DrawnBy {
    Items,
    Pdfium,
}

pub struct ExtractedPage {
    pub page: Arc<Page>,
    pub content: PageContent,
    pub drawn_by: DrawnBy,
}

impl ExtractedPage {
    pub fn bounds_of(&self, pdf_item: u32) -> WorldRect {
        let (rect, placed) =
            (self.page.rect, self.page.place(self.content.pdf_items[pdf_item as usize].bounds));
        let inside = |point: WorldPoint| {
            if point.is_finite() { point.clamp(rect.min, rect.max) } else { rect.min }
        };
        WorldRect::new(inside(placed.min), inside(placed.max))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct PageContent {
    /// The items are in painting order.
    pub pdf_items: Vec<PdfItem>,
    /// The text runs share these glyph shapes, which are one em high.
    pub glyphs: Vec<Outline>,
    pub clips: Vec<Clip>,
    pub text: PageText,
    pub annotations: Arc<[super::annotation::Annotation]>,
    /// The PDF needs a password, so nothing of this may be saved.
    pub is_protected: bool,
    /// It is set if the items hold all that the page shows, as far as the extractor can tell.
    pub understood: bool,
    /// The glyph shapes become a font when they are first painted, so that Skia keeps their pixels.
    #[serde(skip)]
    pub typeface: std::sync::OnceLock<Option<skia_safe::Typeface>>,
}

impl PageContent {
    /// Estimates the bytes used, including the items' slots in the layer.
    pub fn memory(&self) -> usize {
        let outline = |outline: &Outline| 9 * outline.points.len();
        let size = |item: &PdfItem| match &item.kind {
            PdfItemKind::Text { glyphs, .. } => glyphs.len() * (size_of::<Glyph>() + 2),
            PdfItemKind::Path(path) => outline(path),
            PdfItemKind::Image(Some(picture)) => picture.0.image_info().compute_min_byte_size() * 4 / 3,
            PdfItemKind::Image(None) => 0,
        };
        let shapes = self.glyphs.iter().chain(self.clips.iter().map(|clip| &clip.outline)).map(outline);
        let items = self.pdf_items.iter().map(|item| size_of::<PdfItem>() + 96 + size(item));
        items.chain(shapes).sum::<usize>() + self.text.letters.len() * size_of::<Letter>()
    }
}

#[derive(Serialize, Deserialize)]
pub struct PdfItem {
    pub kind: PdfItemKind,
    /// The box is in page space.
    pub bounds: Box2D<f32>,
    /// It maps the item's own space to page space.
    pub transform: Transform2D<f32>,
    pub fill: Option<Color>,
    /// It is set if the item tints what is under it, as a highlight does.
    pub multiplies: bool,
    pub line: Option<Box<LineStyle>>,
    /// This is an index into the page's clips.
    pub clip: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub enum PdfItemKind {
    /// A scan's hidden text has neither fill nor line.
    Text {
        text: String,
        size: f32,
        glyphs: Vec<Glyph>,
    },
    Path(Outline),
    /// It fills the unit square. The pixels are left out where PDFium will draw the page anyway.
    Image(Option<Picture>),
}

#[derive(Serialize, Deserialize)]
pub struct Glyph {
    /// This is an index into the page's glyph shapes.
    pub shape: u32,
    /// The origin is in the run's own space.
    pub origin: [f32; 2],
}

#[derive(Serialize, Deserialize)]
pub struct LineStyle {
    pub color: Color,
    pub width: f32,
    /// Caps and joins are numbered as in PDF.
    pub cap: i32,
    pub join: i32,
    pub dashes: Vec<f32>,
    pub dash_phase: f32,
}

/// A clip is in page space. What its parent hides stays hidden.
#[derive(Serialize, Deserialize)]
pub struct Clip {
    pub outline: Outline,
    /// The parent is always an earlier clip.
    pub parent: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Verb {
    Move,
    Line,
    Quad,
    Cubic,
    Close,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    pub verbs: Vec<Verb>,
    pub points: Vec<[f32; 2]>,
    pub even_odd: bool,
}

impl Outline {
    pub fn of_path(path: &skia_safe::Path) -> Self {
        let (mut outline, mut points) =
            (Self::default(), path.points().iter().map(|point| [point.x, point.y]));
        for verb in path.verbs() {
            let (verb, count) = match verb {
                PathVerb::Move => (Verb::Move, 1),
                PathVerb::Line => (Verb::Line, 1),
                PathVerb::Quad | PathVerb::Conic => (Verb::Quad, 2),
                PathVerb::Cubic => (Verb::Cubic, 3),
                PathVerb::Close => (Verb::Close, 0),
            };
            outline.verbs.push(verb);
            outline.points.extend(points.by_ref().take(count));
        }
        outline
    }
}

/// An image at its own resolution.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "RawPicture", into = "RawPicture")]
pub struct Picture(pub Image);

impl Picture {
    /// Takes the same rows as [`Self::new`], or one byte of grey a pixel. It premultiplies and adds mipmaps once, instead of at every
    /// tile.
    pub fn ready(width: i32, height: i32, mut pixels: Vec<u8>) -> Option<Self> {
        if Some(pixels.len()) == (width as usize).checked_mul(height as usize) {
            return Self::grey(width, height, &pixels).map(Self::with_mipmaps);
        }
        let mut alpha_type = AlphaType::Opaque;
        for [color @ .., alpha] in pixels.as_chunks_mut::<4>().0.iter_mut().filter(|pixel| pixel[3] != 255) {
            *color = color.map(|channel| (u16::from(channel) * u16::from(*alpha) / 255) as u8);
            alpha_type = AlphaType::Premul;
        }
        let info = ImageInfo::new((width, height), ColorType::BGRA8888, alpha_type, None);
        let image =
            skia_safe::images::raster_from_data(&info, Data::new_copy(&pixels), info.min_row_bytes())?;
        drop(pixels);
        Some(Self(image).with_mipmaps())
    }

    fn with_mipmaps(self) -> Self {
        Self(self.0.with_default_mipmaps().unwrap_or(self.0))
    }

    fn grey(width: i32, height: i32, levels: &[u8]) -> Option<Self> {
        let info = ImageInfo::new((width, height), ColorType::Gray8, AlphaType::Opaque, None);
        skia_safe::images::raster_from_data(&info, Data::new_copy(levels), info.min_row_bytes()).map(Self)
    }

    /// Takes BGRA rows that are not premultiplied. A grey scan is kept in a quarter of their room.
    pub fn new(width: i32, height: i32, pixels: &[u8]) -> Option<Self> {
        let each = pixels.as_chunks::<4>().0;
        if each.iter().all(|&[blue, green, red, alpha]| blue == green && green == red && alpha == 255) {
            return Self::grey(width, height, &Vec::from_iter(each.iter().map(|pixel| pixel[0])));
        }
        let info = ImageInfo::new((width, height), ColorType::BGRA8888, AlphaType::Unpremul, None);
        skia_safe::images::raster_from_data(&info, Data::new_copy(pixels), info.min_row_bytes()).map(Self)
    }
}

#[derive(Serialize, Deserialize)]
struct RawPicture(i32, i32, #[serde(with = "serde_bytes")] Vec<u8>);

impl From<Picture> for RawPicture {
    fn from(Picture(image): Picture) -> Self {
        let pixels = image.peek_pixels().and_then(|pixels| Some(pixels.bytes()?.to_vec()));
        Self(image.width(), image.height(), pixels.unwrap_or_default())
    }
}

impl TryFrom<RawPicture> for Picture {
    type Error = &'static str;

    fn try_from(RawPicture(width, height, pixels): RawPicture) -> Result<Self, Self::Error> {
        Self::ready(width, height, pixels).ok_or("an image of the wrong size")
    }
}
