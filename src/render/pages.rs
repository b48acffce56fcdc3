//! Painting a PDF page: from its marks, by PDFium, or as a thumbnail.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use skia_safe::{
    Canvas, Color, Data, FilterMode, Font, FontMgr, FontStyle, Image, MipmapMode, Paint, SamplingOptions,
    Typeface,
};

use super::marks::paint_marks;
use super::paint::{Conditions, Problem};
use super::pixmap::image_info;
use super::{PAPER, Pixmap};
use crate::document::{DrawnBy, Extracted, Page};
use crate::geometry::{ScreenRect, ScreenVector, View, skia_rect};
use crate::pdf::{PdfError, PdfWorkers, Region};

/// A page no longer than this many pixels is a thumbnail.
const LARGEST_THUMBNAIL: u32 = 256;
const SMALLEST_THUMBNAIL: u32 = 32;
const THUMBNAIL_BYTES: usize = 48 << 20;
/// Past this many pixels along a page, PDFium bends outlines and drops images, so its picture is
/// magnified instead.
const LONGEST_RENDERING: f64 = 200_000.0;
/// Rings of one pixel around the page, from the outside in. Paper and board are both white.
const EDGE: [Color; 3] = [Color::new(0x0800_0010), Color::new(0x0c00_0010), Color::new(0x2400_0010)];

/// What painting pages needs, shared by all threads.
pub struct Pages {
    pub workers: PdfWorkers,
    thumbnails: Mutex<Thumbnails>,
}

/// The PDF, the page, and the length in pixels.
type ThumbnailId = (i64, u32, u32);

#[derive(Default)]
struct Thumbnails {
    by_page: FxHashMap<ThumbnailId, Image>,
    oldest_first: VecDeque<ThumbnailId>,
    bytes: usize,
}

impl Pages {
    pub fn new(workers: PdfWorkers) -> Self {
        Self { workers, thumbnails: Mutex::default() }
    }

    fn render(&self, page: &Page, region: Region) -> Result<Image, PdfError> {
        image(region.size, &self.workers.render(page, region)?)
    }

    /// The one of the wanted length, or else the largest, with its length.
    fn thumbnail_at_hand(&self, page: &Page, wanted: u32) -> Option<(u32, Image)> {
        let kept = self.thumbnails.lock();
        let others = (SMALLEST_THUMBNAIL.ilog2()..=LARGEST_THUMBNAIL.ilog2()).rev().map(|power| 1 << power);
        [wanted]
            .into_iter()
            .chain(others)
            .find_map(|length| Some((length, kept.by_page.get(&(page.pdf.id, page.index, length))?.clone())))
    }

    fn make_thumbnail(&self, page: &Page, length: u32) -> Result<Image, PdfError> {
        let size = |length: u32| {
            View::of_area(page.rect, f64::from(length) / page.rect.width().max(page.rect.height())).size
        };
        // PDFium draws no line thinner than a pixel, which blots a tiny page. So it draws a larger one.
        let larger = size((4 * length).min(LARGEST_THUMBNAIL));
        let (larger, mut reduced) = (
            self.render(page, Region::whole(larger.to_i32().to_array()))?,
            Pixmap::filled(size(length), PAPER),
        );
        let place = ScreenRect::from_size(reduced.size().to_f64());
        reduced.draw(|canvas| draw(canvas, &larger, place));
        let image = image(reduced.size().to_i32().to_array(), bytemuck::cast_slice(reduced.pixels()))?;
        let image = image.with_default_mipmaps().unwrap_or(image);

        let bytes = |image: &Image| image.image_info().compute_min_byte_size() * 4 / 3;
        let (name, mut kept) = ((page.pdf.id, page.index, length), self.thumbnails.lock());
        kept.bytes += bytes(&image);
        match kept.by_page.insert(name, image.clone()) {
            Some(twin) => kept.bytes -= bytes(&twin),
            None => kept.oldest_first.push_back(name),
        }
        while kept.bytes > THUMBNAIL_BYTES
            && let Some(oldest) = kept.oldest_first.pop_front()
        {
            kept.bytes -= kept.by_page.remove(&oldest).as_ref().map_or(0, bytes);
        }
        Ok(image)
    }
}

fn image(size: [i32; 2], pixels: &[u8]) -> Result<Image, PdfError> {
    let info = image_info(size);
    skia_safe::images::raster_from_data(&info, Data::new_copy(pixels), info.min_row_bytes())
        .ok_or(PdfError::DamagedPage)
}

fn draw(canvas: &Canvas, image: &Image, place: ScreenRect) {
    let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Nearest);
    canvas.draw_image_rect_with_sampling_options(image, None, skia_rect(place), sampling, &Paint::default());
}

/// Whether painting this page may have to wait for PDFium.
pub(super) fn needs_pdfium(page: &Page, drawn_by: Option<DrawnBy>, scale: f64) -> bool {
    drawn_by != Some(DrawnBy::Items) || length_on_screen(page, scale) <= f64::from(LARGEST_THUMBNAIL)
}

pub(super) fn length_on_screen(page: &Page, scale: f64) -> f64 {
    page.rect.width().max(page.rect.height()) * scale
}

pub(super) struct PageView<'a> {
    canvas: &'a Canvas,
    view: &'a View,
    page: &'a Arc<Page>,
    /// The whole pixels that the page fills, relative to the canvas.
    place: ScreenRect,
}

impl<'a> PageView<'a> {
    pub fn new(canvas: &'a Canvas, view: &'a View, page: &'a Arc<Page>) -> Self {
        let place =
            View::of_area(page.rect, view.scale).pixels().translate(-view.origin.to_vector()).to_f64();
        Self { canvas, view, page, place }
    }

    /// Returns whether the picture is as good as it will get.
    pub fn paint(
        &self,
        drawn_by: Option<DrawnBy>,
        marks: &[(&Extracted, u32)],
        conditions: &Conditions<'_>,
        problems: &mut Vec<Problem>,
    ) -> bool {
        for (ring, color) in (0..=EDGE.len()).rev().zip(EDGE.into_iter().chain([Color::WHITE])) {
            if let Some(area) =
                self.place.inflate(ring as f64, ring as f64).intersection(&self.view.surface())
            {
                self.canvas.draw_rect(skia_rect(area), Paint::default().set_color(color));
            }
        }
        let Some(visible) = self.place.intersection(&self.view.surface()) else { return true };
        let saved = self.canvas.save();
        self.canvas.clip_rect(skia_rect(visible), None, false);
        let outcome = if needs_pdfium(self.page, drawn_by, self.view.scale) {
            self.paint_by_pdfium(visible, conditions)
        } else {
            if let Some((extracted, _)) = marks.first() {
                paint_marks(
                    self.canvas,
                    self.page,
                    self.place,
                    &extracted.content,
                    marks.iter().map(|mark| mark.1 as usize),
                );
            }
            Ok(true)
        };
        if let Err(error) = &outcome {
            self.say(
                &format!("Page {} of {} cannot be shown:", self.page.index + 1, self.page.pdf.name),
                &error.to_string(),
            );
            match error {
                PdfError::Password => problems.push(Problem::NeedsPassword(self.page.pdf.clone())),
                PdfError::Unavailable(cause) => problems.push(Problem::Unreadable(cause.clone())),
                _ => {}
            }
        }
        self.canvas.restore_to_count(saved);
        outcome.unwrap_or(true)
    }

    fn paint_by_pdfium(&self, visible: ScreenRect, conditions: &Conditions<'_>) -> Result<bool, PdfError> {
        let (pages, length) = (conditions.pages, length_on_screen(self.page, self.view.scale));
        let wanted =
            (length.min(LONGEST_RENDERING).ceil() as u32).next_power_of_two().max(SMALLEST_THUMBNAIL);
        // Only the wanted size is final, so that a view looks the same whatever came before it.
        let at_hand = pages.thumbnail_at_hand(self.page, wanted);
        let will_do = at_hand.as_ref().is_some_and(|(length, _)| *length == wanted);
        if will_do || !conditions.patient {
            at_hand.inspect(|(_, thumbnail)| draw(self.canvas, thumbnail, self.place));
            return Ok(will_do);
        }
        if wanted <= LARGEST_THUMBNAIL {
            draw(self.canvas, &pages.make_thumbnail(self.page, wanted)?, self.place);
            return Ok(true);
        }
        let whole = (self.place.size() * (LONGEST_RENDERING / length).min(1.0)).ceil();
        let (across, down) = (whole.width / self.place.width(), whole.height / self.place.height());
        // Smooth magnification reads a pixel beyond each edge.
        let margin = f64::from(length > LONGEST_RENDERING);
        let part = visible
            .translate(-self.place.min.to_vector())
            .scale(across, down)
            .round_out()
            .inflate(margin, margin);
        let region = Region {
            page: whole.to_i32().to_array(),
            corner: part.min.to_i32().to_array(),
            size: part.size().to_i32().to_array(),
        };
        draw(
            self.canvas,
            &pages.render(self.page, region)?,
            part.scale(1.0 / across, 1.0 / down).translate(self.place.min.to_vector()),
        );
        Ok(true)
    }

    fn say(&self, heading: &str, cause: &str) {
        static TYPEFACE: LazyLock<Option<Typeface>> =
            LazyLock::new(|| FontMgr::new().legacy_make_typeface("sans-serif", FontStyle::normal()));
        let Some(typeface) = &*TYPEFACE else { return };
        let size = self.place.width() / 44.0;
        let font = Font::new(typeface, size as f32);
        for (line, text) in [(4.0, heading), (5.6, cause)] {
            let at = (self.place.min + ScreenVector::new(3.0, line) * size).to_f32();
            self.canvas.draw_str(
                text,
                at.to_tuple(),
                &font,
                Paint::default().set_color(Color::DARK_GRAY).set_anti_alias(true),
            );
        }
    }
}
