//! Deciding who draws a page. Its items do only if the extractor understood every object, and
//! their picture matches PDFium's at 144 dpi.

use std::ops::Range;
use std::sync::Arc;

use super::paint::pages::length_on_screen;
use super::paint::pdf_items::paint_pdf_items;
use super::{Assets, PAPER, Pixmap};
use crate::document::{
    DocumentLayer, DrawnBy, ExtractedPage, Item, ItemKey, Page, PageContent, PdfItemKind, PdfPage,
};

use crate::geometry::{PixelSize, ScreenRect, View, WorldRect};
use crate::pdf::{PdfError, Region};

const SCALE: f64 = 144.0 / 72.0;
/// This is a poster's worth. A larger page is left to PDFium unchecked.
const MOST_PIXELS: u64 = 40_000_000;
/// This many pixels are compared at once, which bounds the memory used.
const BAND_PIXELS: u32 = 450_000;
/// This many rows go through the filters together, few enough to stay in the processor's cache.
const STRIP_ROWS: usize = 64;
/// The filters read this many rows up and down.
const BLUR_REACH: usize = 3;
/// Differences are summed in windows of a word's size, so that a small fault cannot hide on a large page.
const WINDOW: usize = 16;
/// The mean difference in any window may be this many levels out of 255.
const LIMIT: u32 = 7;
/// A page shorter than this on screen cannot be read.
const READABLE_PIXELS: f64 = 500.0;

/// Returns the readable pages in `area` that lack their items, nearest to its centre first.
pub fn pages_to_extract(layer: &DocumentLayer, area: WorldRect, scale: f64) -> Vec<(ItemKey, Arc<Page>)> {
    let mut pages = Vec::new();
    layer.query(area, |key, item| {
        if let Item::Page { page, drawn_by: None } = item
            && page.pdf().is_some()
            && length_on_screen(page, scale) >= READABLE_PIXELS
        {
            pages.push((key, page.clone()));
        }
    });
    let distance = |page: &Page| page.rect.center().distance_to(area.center());
    pages.sort_by(|(_, a), (_, b)| distance(a).total_cmp(&distance(b)));
    pages
}

/// Extracts a page's items and checks them. This waits for PDFium.
pub fn extract(page: &Arc<Page>, assets: &Assets) -> Result<ExtractedPage, PdfError> {
    let pdf = page.pdf().ok_or(PdfError::DamagedPage)?;
    let mut content = match assets.workers.extract(pdf) {
        Err(error @ (PdfError::Password | PdfError::Unavailable(_))) => return Err(error),
        content => content.unwrap_or_default(),
    };
    let drawn_by = if content.understood && matches_pdfium(pdf, &content, assets) {
        DrawnBy::Items
    } else {
        let (page, extracted_whole) = (pdf.number(), content.understood);
        tracing::info!(page, extracted_whole, "PDFium draws a page in place of its items");
        for item in &mut content.pdf_items {
            if let PdfItemKind::Image(picture) = &mut item.kind {
                *picture = None;
            }
        }
        DrawnBy::Pdfium
    };
    Ok(ExtractedPage { page: page.clone(), content, drawn_by })
}

fn matches_pdfium(page: &PdfPage, content: &PageContent, assets: &Assets) -> bool {
    let whole = View::of_area(WorldRect::from_size(page.size.to_f64().cast_unit()), SCALE).size;
    let (overlap, rows) = (WINDOW as u32, (BAND_PIXELS / whole.width).max(4 * WINDOW as u32));
    let band_matches = |top: u32| {
        let size = PixelSize::new(whole.width, (rows + overlap).min(whole.height - top));
        let region = Region::part(
            whole.to_f64(),
            ScreenRect::from_origin_and_size((0.0, top.into()).into(), size.to_f64()),
        );
        let Ok(theirs) = assets.workers.render(page, region) else { return false };
        let mut ours = Pixmap::filled(size, PAPER);
        let place = ScreenRect::from_origin_and_size((0.0, -f64::from(top)).into(), whole.to_f64());
        ours.draw(|canvas| paint_pdf_items(canvas, page, place, content, 0..content.pdf_items.len()));
        look_alike(bytemuck::cast_slice(ours.pixels()), &theirs, size.width as usize)
    };
    whole.to_u64().area() <= MOST_PIXELS
        && (0..whole.height.saturating_sub(overlap).max(1)).step_by(rows as usize).all(band_matches)
}

fn look_alike(first: &[u8], second: &[u8], width: usize) -> bool {
    let height = first.len() / (4 * width);
    (0..height).step_by(STRIP_ROWS).all(|top| {
        let judged = top..height.min(top + STRIP_ROWS + WINDOW);
        let (above, below) = (top.saturating_sub(BLUR_REACH), height.min(judged.end + BLUR_REACH));
        let [first, second] = [first, second].map(|pixels| &pixels[4 * width * above..4 * width * below]);
        first == second || strips_look_alike(first, second, width, top - above..judged.end - above)
    })
}

/// Renderers disagree about edges. So both pictures are blurred, and a pixel counts only by how
/// far it lies outside the range of its neighbours in the other picture.
fn strips_look_alike(first: &[u8], second: &[u8], width: usize, judged: Range<usize>) -> bool {
    let channel = |pixels: &[u8], shift: u32| {
        Vec::from_iter(pixels.as_chunks().0.iter().map(|&pixel| (u32::from_le_bytes(pixel) >> shift) as u8))
    };
    let is_grey = |pixels: &[u8]| {
        let each = pixels.as_chunks().0.iter().map(|&pixel| u32::from_le_bytes(pixel));
        each.fold(0, |tints, pixel| tints | (pixel ^ pixel >> 8) & 0xffff) == 0
    };
    let mut worst_channel = vec![0; first.len() / 4];
    for shift in [0, 8, 16].into_iter().take(if is_grey(first) && is_grey(second) { 1 } else { 3 }) {
        let [first, second] = [first, second].map(|pixels| blur(&channel(pixels, shift), width));
        for (pixels, other) in [(&first, &second), (&second, &first)] {
            let (low, high) = (around(other, width, u8::min), around(other, width, u8::max));
            for (((excess, &pixel), &low), &high) in worst_channel.iter_mut().zip(pixels).zip(&low).zip(&high)
            {
                // Stems differ in weight, so edges get slack. Flat areas get none.
                let outside = low
                    .saturating_sub(pixel)
                    .max(pixel.saturating_sub(high))
                    .saturating_sub((high - low) / 2);
                *excess = outside.max(*excess);
            }
        }
    }
    let rows: Vec<_> = worst_channel.chunks(width).take(judged.end).skip(judged.start).collect();
    let mut columns = vec![0u32; width];
    rows.iter().enumerate().all(|(y, row)| {
        columns.iter_mut().zip(*row).for_each(|(sum, &entering)| *sum += u32::from(entering));
        if let Some(left_behind) = y.checked_sub(WINDOW) {
            columns.iter_mut().zip(rows[left_behind]).for_each(|(sum, &leaving)| *sum -= u32::from(leaving));
        }
        let is_alike = |window: &[u32]| window.iter().sum::<u32>() <= LIMIT * (WINDOW * WINDOW) as u32;
        // Nearly always no column has even its share of the limit, which is far quicker to see.
        columns.iter().fold(0, |most, &sum| sum.max(most)) <= LIMIT * WINDOW as u32
            || columns.windows(WINDOW.min(width)).all(is_alike)
    })
}

/// It is near enough to a Gaussian blur of one pixel.
fn blur(pixels: &[u8], row: usize) -> Vec<u8> {
    let mix = |a: u8, b: u8, c: u8| ((u16::from(a) + 2 * u16::from(b) + u16::from(c) + 2) / 4) as u8;
    let pass = |pixels: Vec<u8>, step| with_neighbours(&pixels, step, mix);
    [1, row, row].into_iter().fold(with_neighbours(pixels, 1, mix), pass)
}

/// Returns the least or the most of each 3 x 3 block.
fn around(pixels: &[u8], row: usize, pick: impl Fn(u8, u8) -> u8 + Copy) -> Vec<u8> {
    let of_three = |a, b, c| pick(pick(a, b), c);
    with_neighbours(&with_neighbours(pixels, 1, of_three), row, of_three)
}

/// Combines each byte with those `step` before and after it. The outermost stay as they are.
fn with_neighbours(bytes: &[u8], step: usize, combine: impl Fn(u8, u8, u8) -> u8) -> Vec<u8> {
    let mut result = bytes.to_vec();
    if let Some(after) = bytes.get(2 * step..) {
        for ((middle, &before), &after) in result[step..].iter_mut().zip(bytes).zip(after) {
            *middle = combine(before, *middle, after);
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::look_alike;

    const SIDE: usize = 64;

    fn picture(dark: impl Fn(usize, usize) -> u8) -> Vec<u8> {
        (0..SIDE * SIDE)
            .flat_map(|at| [255 - dark(at % SIDE, at / SIDE); 3].into_iter().chain([255]))
            .collect()
    }

    #[test]
    fn a_shifted_edge_passes_but_a_missing_letter_or_a_tint_does_not() {
        let letter = |left: usize| {
            picture(move |x, y| 255 * u8::from((left..left + 4).contains(&x) && (20..34).contains(&y)))
        };
        let blank = picture(|_, _| 0);
        assert!(look_alike(&letter(20), &letter(21), SIDE));
        assert!(!look_alike(&letter(20), &blank, SIDE));
        assert!(!look_alike(&picture(|_, _| 12), &blank, SIDE));
    }
}
