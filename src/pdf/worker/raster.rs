//! PDFium's picture of a page, or of a part of it.

use pdfium_render::prelude::*;

use crate::pdf::Region;
use crate::pdf::ffi::{Kind, RawPage};

/// With more objects, drawing a page tile by tile takes much longer than drawing it whole.
const MANY_OBJECTS: usize = 5000;
/// On a wider page, text is so large that PDFium draws its outlines, which are sharp as they are.
const WIDEST_OVERSAMPLED: i32 = 8192;

pub(crate) struct OpenPage<'a> {
    pub page: PdfPage<'a>,
    /// It is set if the page shows nothing but images.
    is_scan: bool,
    has_images: bool,
    is_crowded: bool,
    whole: Option<(Region, Vec<u8>)>,
}

impl<'a> OpenPage<'a> {
    pub fn new(document: &PdfDocument<'_>, page: PdfPage<'a>) -> Self {
        const INVISIBLE_TEXT: i32 = 3;
        let (raw, mut count, mut has_images) = (RawPage::new(document, &page), 0, false);
        let (mut objects, mut is_scan) = (Vec::from_iter(raw.objects()), page.annotations().is_empty());
        while let Some(object) = objects.pop() {
            count += 1;
            match object.kind() {
                Kind::Form => objects.extend(object.children()),
                Kind::Image => has_images = true,
                Kind::Text => is_scan &= object.text_mode() == INVISIBLE_TEXT,
                Kind::Path | Kind::Other => is_scan = false,
            }
        }
        Self { is_scan, has_images, is_crowded: count > MANY_OBJECTS, whole: None, page }
    }

    pub fn forget_pixels(&mut self) {
        self.whole = None;
    }

    /// Returns premultiplied BGRA rows.
    pub fn render(&mut self, region: Region) -> Result<Vec<u8>, PdfiumError> {
        let whole = Region { is_oversampled: region.is_oversampled, ..Region::whole(region.page) };
        // Tiles are cut from the whole page where that is quicker, and where PDFium would place a skewed scan
        // differently in each.
        let is_cut = if self.is_crowded { 3 * region.bytes() < whole.bytes() } else { self.has_images };
        if region == whole || !is_cut || !region.can_be_cut() {
            return self.render_afresh(region);
        }
        let kept = self.whole.take().filter(|kept| kept.0 == whole);
        let kept = kept.map_or_else(|| self.render_afresh(whole).map(|pixels| (whole, pixels)), Ok)?;
        Ok(region.cut_from(&self.whole.insert(kept).1))
    }

    fn render_afresh(&self, region: Region) -> Result<Vec<u8>, PdfiumError> {
        let is_oversampled = region.is_oversampled && !self.is_scan && region.page[0] <= WIDEST_OVERSAMPLED;
        let samples = 1 + i32::from(is_oversampled);
        // Blend modes must not see the paper, so it goes underneath afterwards.
        let mut pixels = vec![0; region.bytes() * samples as usize];
        let [width, height] = region.size;
        let mut bitmap = PdfBitmap::from_bytes(samples * width, height, PdfBitmapFormat::BGRA, &mut pixels)?;
        let config = PdfRenderConfig::new()
            .set_fixed_size(samples * region.page[0], region.page[1])
            .set_origin(-samples * region.corner[0], -region.corner[1])
            .clear_before_rendering(false)
            .set_reverse_byte_order(false);
        self.page.render_into_bitmap_with_config(&mut bitmap, &config)?;
        drop(bitmap);
        let paper = if region.is_clear { 0 } else { u32::MAX };
        let mut row = vec![0; width as usize];
        for y in 0..height as usize {
            let drawn =
                pixels.as_chunks::<4>().0.chunks(row.len() * samples as usize).nth(y).unwrap_or_default();
            if is_oversampled {
                for (pixel, &[left, right]) in row.iter_mut().zip(drawn.as_chunks().0) {
                    *pixel = mean(over(left, paper), over(right, paper));
                }
            } else {
                row.iter_mut().zip(drawn).for_each(|(pixel, &sample)| *pixel = over(sample, paper));
            }
            pixels[4 * y * row.len()..][..4 * row.len()].copy_from_slice(bytemuck::cast_slice(&row));
        }
        pixels.truncate(region.bytes());
        Ok(pixels)
    }
}

/// Lays a pixel that is not premultiplied over paper that is white or clear. It has no branch and takes two
/// channels at a time, so that a row is done in vectors.
#[inline]
fn over(pixel: [u8; 4], paper: u32) -> u32 {
    let (pixel, alpha) = (u32::from_le_bytes(pixel) | 0xff00_0000, u32::from(pixel[3]));
    let faded = |pair: u32| {
        let product = ((pair ^ paper) & 0x00ff_00ff).wrapping_mul(alpha).wrapping_add(0x0080_0080);
        product.wrapping_add(product >> 8 & 0x00ff_00ff) >> 8 & 0x00ff_00ff
    };
    (faded(pixel) | faded(pixel >> 8) << 8) ^ paper
}

#[inline]
fn mean(a: u32, b: u32) -> u32 {
    (a | b).wrapping_sub((a ^ b) >> 1 & 0x7f7f_7f7f)
}
