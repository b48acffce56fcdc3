//! Small pictures of PDF pages, kept within a budget.

use parking_lot::Mutex;
use skia_safe::Image;

use crate::byte_lru::ByteLru;
use crate::document::PdfPage;
use crate::geometry::PixelSize;
use crate::pdf::{PdfError, PdfWorkers, Region};
use crate::render::pixmap::{image_memory, image_of, resized};

/// A page no longer than this many pixels is a thumbnail.
pub(crate) const LARGEST_THUMBNAIL: u32 = 256;
pub(crate) const SMALLEST_THUMBNAIL: u32 = 32;
const KEPT_BYTES: usize = 64 << 20;

/// A thumbnail is known by its PDF, its page, and its length in pixels.
type ThumbnailId = ((i64, u32, u64), u32);

#[derive(Default)]
pub(crate) struct Thumbnails(Mutex<ByteLru<ThumbnailId, Image, KEPT_BYTES>>);

impl Thumbnails {
    /// Returns the thumbnail of the wanted length, or else the largest, with its length.
    pub fn cached(&self, page: &PdfPage, wanted: u32) -> Option<(u32, Image)> {
        let mut kept = self.0.lock();
        let others = (SMALLEST_THUMBNAIL.ilog2()..=LARGEST_THUMBNAIL.ilog2()).rev().map(|power| 1 << power);
        let find = |length| Some((length, kept.get(&(page.cache_key(), length))?));
        [wanted].into_iter().chain(others).find_map(find)
    }

    pub fn make(&self, workers: &PdfWorkers, page: &PdfPage, length: u32) -> Result<Image, PdfError> {
        let size = |length: u32| -> PixelSize {
            let size = page.size * (length as f32 / page.size.width.max(page.size.height));
            (size - euclid::Size2D::splat(1e-3)).ceil().to_u32().cast_unit().max(PixelSize::splat(1))
        };
        // PDFium draws no line thinner than a pixel, which blots a tiny page. So it draws a larger one.
        let region = Region::whole(size((4 * length).min(LARGEST_THUMBNAIL)).to_i32().to_array());
        let larger = image_of(region.size, &workers.render(page, region)?).ok_or(PdfError::DamagedPage)?;
        let image = resized(&larger, size(length));
        self.0.lock().put((page.cache_key(), length), image.clone(), image_memory(&image));
        Ok(image)
    }
}
