//! PDFium's picture of a page, or of a part of it.

use pdfium_render::prelude::*;

use crate::pdf::Region;

/// A page up to this many bytes is rendered whole, and its tiles are cut from that. It is quicker,
/// and PDFium places a skewed scan differently in each separate tile.
const WHOLE_PAGE_BYTES: usize = 20 << 20;

pub(crate) struct OpenPage<'a> {
    pub page: PdfPage<'a>,
    whole: Option<(Region, Vec<u8>)>,
}

impl<'a> OpenPage<'a> {
    pub fn new(page: PdfPage<'a>) -> Self {
        Self { page, whole: None }
    }

    /// Returns premultiplied BGRA rows.
    pub fn render(&mut self, region: Region) -> Result<Vec<u8>, PdfiumError> {
        let whole = Region::whole(region.page);
        let is_inside = (0..2).all(|axis| {
            region.corner[axis] >= 0 && region.corner[axis] + region.size[axis] <= region.page[axis]
        });
        if region == whole || region.is_clear || !is_inside || whole.bytes() > WHOLE_PAGE_BYTES {
            return self.render_afresh(region);
        }
        let kept = self.whole.take().filter(|kept| kept.0 == whole);
        let kept = kept.map_or_else(|| self.render_afresh(whole).map(|pixels| (whole, pixels)), Ok)?;
        let ([left, top], [width, height]) =
            (region.corner.map(|at| at as usize), region.size.map(|side| side as usize));
        let rows = self.whole.insert(kept).1.chunks(4 * region.page[0] as usize).skip(top).take(height);
        Ok(rows.map(|row| &row[4 * left..4 * (left + width)]).collect::<Vec<_>>().concat())
    }

    fn render_afresh(&self, region: Region) -> Result<Vec<u8>, PdfiumError> {
        // Blend modes must not see the paper, so it goes underneath afterwards.
        let mut pixels = vec![0; region.bytes()];
        let mut bitmap =
            PdfBitmap::from_bytes(region.size[0], region.size[1], PdfBitmapFormat::BGRA, &mut pixels)?;
        let config = PdfRenderConfig::new()
            .set_fixed_size(region.page[0], region.page[1])
            .set_origin(-region.corner[0], -region.corner[1])
            .clear_before_rendering(false)
            .set_reverse_byte_order(false);
        self.page.render_into_bitmap_with_config(&mut bitmap, &config)?;
        drop(bitmap);
        let paper = if region.is_clear { 0 } else { 255 };
        for pixel in pixels.as_chunks_mut::<4>().0 {
            let alpha = u16::from(pixel[3]);
            *pixel = match alpha {
                0 => [paper as u8; 4],
                255 => continue,
                _ => [pixel[0], pixel[1], pixel[2], 255]
                    .map(|channel| ((u16::from(channel) * alpha + paper * (255 - alpha) + 127) / 255) as u8),
            };
        }
        Ok(pixels)
    }
}
