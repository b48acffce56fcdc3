//! Small pictures of PDF pages, kept within a budget.

use std::collections::VecDeque;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use skia_safe::Image;

use super::pixmap::{draw_image, image_of};
use super::{PAPER, Pixmap};
use crate::document::PdfPage;
use crate::geometry::{PixelSize, ScreenRect};
use crate::pdf::{PdfError, PdfWorkers, Region};

/// A page no longer than this many pixels is a thumbnail.
pub(super) const LARGEST_THUMBNAIL: u32 = 256;
pub(super) const SMALLEST_THUMBNAIL: u32 = 32;
const KEPT_BYTES: usize = 64 << 20;

/// The PDF, the page, and the length in pixels.
type ThumbnailId = (i64, u32, u32);

#[derive(Default)]
pub(super) struct Thumbnails(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_page: FxHashMap<ThumbnailId, Image>,
    oldest_first: VecDeque<ThumbnailId>,
    bytes: usize,
}

impl Thumbnails {
    /// The one of the wanted length, or else the largest, with its length.
    pub fn at_hand(&self, page: &PdfPage, wanted: u32) -> Option<(u32, Image)> {
        let kept = self.0.lock();
        let others = (SMALLEST_THUMBNAIL.ilog2()..=LARGEST_THUMBNAIL.ilog2()).rev().map(|power| 1 << power);
        [wanted]
            .into_iter()
            .chain(others)
            .find_map(|length| Some((length, kept.by_page.get(&(page.file.id, page.index, length))?.clone())))
    }

    pub fn make(&self, workers: &PdfWorkers, page: &PdfPage, length: u32) -> Result<Image, PdfError> {
        let size = |length: u32| -> PixelSize {
            let size = page.size * (length as f32 / page.size.width.max(page.size.height));
            (size - euclid::Size2D::splat(1e-3)).ceil().to_u32().cast_unit().max(PixelSize::splat(1))
        };
        // PDFium draws no line thinner than a pixel, which blots a tiny page. So it draws a larger one.
        let region = Region::whole(size((4 * length).min(LARGEST_THUMBNAIL)).to_i32().to_array());
        let larger = image_of(region.size, &workers.render(page, region)?).ok_or(PdfError::DamagedPage)?;
        let mut reduced = Pixmap::filled(size(length), PAPER);
        reduced.draw(|canvas| draw_image(canvas, &larger, ScreenRect::from_size(size(length).to_f64())));
        let image = reduced.to_image();
        let image = image.with_default_mipmaps().unwrap_or(image);

        let bytes = |image: &Image| image.image_info().compute_min_byte_size() * 4 / 3;
        let (name, mut kept) = ((page.file.id, page.index, length), self.0.lock());
        kept.bytes += bytes(&image);
        match kept.by_page.insert(name, image.clone()) {
            Some(twin) => kept.bytes -= bytes(&twin),
            None => kept.oldest_first.push_back(name),
        }
        while kept.bytes > KEPT_BYTES
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.bytes -= kept.by_page.remove(&oldest).as_ref().map_or(0, bytes);
        }
        Ok(image)
    }
}
