//! From PDFium's page objects to text runs, paths and images.

pub(super) mod glyphs;
pub(super) mod page_text;
pub(super) mod text_runs;

use euclid::default::Transform2D;
use rustc_hash::FxHashMap;

use super::ffi::{Kind, Object, RawPage};
use crate::document::{Clip, LineStyle, PageContent, PdfItem, PdfItemKind};
use crate::geometry::Color;
use text_runs::TextRuns;

/// Past these, PDFium draws the page, which bounds what one page can cost in memory.
const MOST_PDF_ITEMS: usize = 100_000;
const MOST_PIXELS: u64 = 12_000_000;

/// Extracts the items of the page's own content, without its annotations.
pub(super) fn extract(raw: RawPage<'_>) -> PageContent {
    let to_page = raw.page_space();
    let mut extractor = Extractor {
        content: PageContent { understood: true, ..PageContent::default() },
        text: TextRuns::new(raw.characters(), to_page),
        clips: FxHashMap::default(),
        images: Vec::new(),
    };
    raw.objects().for_each(|object| extractor.object(object, Outer { to_page, clip: None, opacity: 1.0 }));
    extractor.finish()
}

/// What an object has from the forms that hold it.
#[derive(Clone, Copy)]
struct Outer {
    to_page: Transform2D<f32>,
    clip: Option<u32>,
    opacity: f32,
}

struct Extractor<'a> {
    content: PageContent,
    text: TextRuns,
    /// A clip is known by its enclosing clip, PDFium's path and the transform of its form.
    clips: FxHashMap<(Option<u32>, usize, [u32; 6]), u32>,
    /// Each image comes with the position of its item.
    images: Vec<(usize, Object<'a>)>,
}

impl<'a> Extractor<'a> {
    fn object(&mut self, object: Object<'a>, outer: Outer) {
        if self.content.pdf_items.len() == MOST_PDF_ITEMS {
            self.content.understood = false;
            return;
        }
        let (transform, clip) =
            (object.matrix().then(&outer.to_page), self.clip(object, outer.to_page, outer.clip));
        let (kind, filled, stroked) = match object.kind() {
            Kind::Form => {
                // A group's opacity is given to each member, which is right unless they overlap.
                let opacity = outer.opacity * f32::from(object.fill_color().0[3]) / 255.0;
                return object
                    .children()
                    .for_each(|child| self.object(child, Outer { to_page: transform, clip, opacity }));
            }
            Kind::Other => return self.content.understood = false,
            Kind::Path => {
                let (outline, filled, stroked) = object.path();
                (PdfItemKind::Path(outline), filled, stroked)
            }
            Kind::Image => {
                self.images.push((self.content.pdf_items.len(), object));
                (PdfItemKind::Image(None), false, false)
            }
            Kind::Text => {
                let mode = object.text_mode();
                let (filled, stroked) = (matches!(mode, 0 | 2), matches!(mode, 1 | 2));
                let (run, whole) = self.text.run(object, transform, filled || stroked);
                // The higher modes make text a clip.
                self.content.understood &= whole && mode < 4;
                (run, filled, stroked)
            }
        };
        let faded = |color: Color| color.with_alpha((f32::from(color.0[3]) * outer.opacity).round() as u8);
        let (fill, line) = (object.fill_color(), object.line());
        // PDFium reports blend modes and soft masks only as transparency that no colour explains.
        // Multiply is by far the commonest, and the check against PDFium's picture catches the rest.
        let multiplies = object.has_transparency() && fill.0[3] == 255 && line.color.0[3] == 255;
        self.content.understood &=
            !matches!(kind, PdfItemKind::Image(_)) || (!multiplies && outer.opacity == 1.0);
        let bounds = outer.to_page.outer_transformed_box(&object.bounds());
        let (fill, line) = (
            filled.then(|| faded(fill)),
            stroked.then(|| Box::new(LineStyle { color: faded(line.color), ..line })),
        );
        self.content.pdf_items.push(PdfItem { kind, bounds, transform, fill, multiplies, line, clip });
    }

    fn clip(&mut self, object: Object<'a>, outer: Transform2D<f32>, outer_clip: Option<u32>) -> Option<u32> {
        object.clips().fold(outer_clip, |parent, path| {
            let index = self
                .clips
                .entry((parent, path.id(), outer.to_array().map(f32::to_bits)))
                .or_insert_with(|| {
                    let mut outline = path.outline();
                    outline
                        .points
                        .iter_mut()
                        .for_each(|point| *point = outer.transform_point((*point).into()).to_array());
                    self.content.clips.push(Clip { outline, parent });
                    self.content.clips.len() as u32 - 1
                });
            Some(*index)
        })
    }

    fn finish(self) -> PageContent {
        let Self { mut content, text, images, .. } = self;
        content.glyphs = text.into_shapes();
        let pixels = images
            .iter()
            .map(|(_, image)| image.pixel_size().map(u64::from))
            .fold(0u64, |sum, [width, height]| sum.saturating_add(width * height));
        content.understood &= pixels <= MOST_PIXELS;
        for (pdf_item, image) in images {
            let picture = if content.understood { image.picture() } else { None };
            content.understood = picture.is_some();
            content.pdf_items[pdf_item].kind = PdfItemKind::Image(picture);
        }
        content
    }
}
