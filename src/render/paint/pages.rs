//! Painting a page: from its extracted items, by PDFium, as a thumbnail, or as plain paper.

use skia_safe::{Canvas, Color, Paint};

use super::context::{PaintContext, Problem};
use super::paper::paint_paper;
use super::pdf_items::{matrix, paint_pdf_items};
use crate::document::{DrawnBy, ExtractedPage, Page, PdfPage, Sheet, turned_square};
use crate::geometry::{ScreenRect, ScreenVector, View, skia_rect};
use crate::pdf::{PdfError, Region};
use crate::render::cache::thumbnails::{LARGEST_THUMBNAIL, SMALLEST_THUMBNAIL};
use crate::render::pixmap::{draw_image, image_of};
use crate::render::{PAPER, Pixmap};

/// Past this many pixels along a page, PDFium bends outlines and drops images, so its picture is
/// magnified instead.
const LONGEST_RENDERING: f64 = 200_000.0;
/// Paper and board are both white, so a page casts a shadow. These are the opacities of its rings of one pixel,
/// from the outside in, which add up.
const SHADOW: [u8; 11] = [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 26];
/// A page is painted this many pixels beyond its box, at most.
pub(crate) const SHADOW_REACH: f64 = SHADOW.len() as f64 + 2.0;
/// A page has one ring for this many pixels of its length, so that small ones do not blur together.
const PIXELS_A_RING: f64 = 24.0;

/// Returns whether painting this page may have to wait for PDFium.
pub(crate) fn needs_pdfium(page: &Page, drawn_by: Option<DrawnBy>, scale: f64) -> bool {
    page.pdf().is_some()
        && (drawn_by != Some(DrawnBy::Items) || length_on_screen(page, scale) <= f64::from(LARGEST_THUMBNAIL))
}

pub(crate) fn length_on_screen(page: &Page, scale: f64) -> f64 {
    page.rect.width().max(page.rect.height()) * scale
}

/// Returns all of a PDF's page at a scale, if it is neither a thumbnail nor too large to draw at once.
pub(crate) fn whole_region(page: &Page, scale: f64) -> Option<Region> {
    let length = length_on_screen(page, scale);
    let is_medium = length > f64::from(LARGEST_THUMBNAIL) && length <= LONGEST_RENDERING;
    let size = is_medium.then(|| View::of_area(page.rect, scale).size.to_i32())?;
    let size =
        if page.turns.is_multiple_of(2) { [size.width, size.height] } else { [size.height, size.width] };
    Some(Region { is_oversampled: true, ..Region::whole(size) }).filter(Region::can_be_cut)
}

/// Returns whether the picture is as good as it will get.
pub(crate) fn paint_page(
    canvas: &Canvas,
    view: &View,
    (page, drawn_by): (&Page, Option<DrawnBy>),
    pdf_items: &[(&ExtractedPage, u32)],
    context: &PaintContext<'_>,
) -> bool {
    let place = View::of_area(page.rect, view.scale).pixels().translate(-view.origin.to_vector()).to_f64();
    let rings = ((length_on_screen(page, view.scale) / PIXELS_A_RING) as usize).clamp(2, SHADOW.len());
    if !place.contains_box(&view.surface()) {
        let near =
            place.intersection_unchecked(&view.surface().inflate(2.0 * SHADOW_REACH, 2.0 * SHADOW_REACH));
        canvas.save();
        canvas.clip_rect(skia_rect(near), skia_safe::ClipOp::Difference, false);
        for (ring, alpha) in (1..=rings).zip(SHADOW.into_iter().rev()) {
            let (area, radius) = (skia_rect(near.inflate(ring as f64, ring as f64)), (ring - 1) as f32);
            canvas.draw_round_rect(
                area,
                radius,
                radius,
                Paint::default().set_color(Color::from_argb(alpha, 0, 0, 0x10)),
            );
        }
        canvas.restore();
    }
    let Some(visible) = place.intersection(&view.surface()) else { return true };
    canvas.draw_rect(skia_rect(visible), Paint::default().set_color(Color::WHITE));
    let upright = |canvas: &Canvas, place: ScreenRect, visible: ScreenRect| {
        let saved = canvas.save();
        canvas.clip_rect(skia_rect(visible), None, false);
        let mut is_final = true;
        match (&page.sheet, pdf_items.first()) {
            (Sheet::Paper(paper), _) => paint_paper(canvas, paper, place.min, view.scale, visible),
            (Sheet::Pdf(pdf), _)
                if needs_pdfium(page, drawn_by, view.scale) || context.page_image(pdf, place).is_some() =>
            {
                is_final = paint_by_pdfium(canvas, (pdf, false), place, visible, context)
            }
            (Sheet::Pdf(pdf), Some((extracted, _))) => {
                let indices = pdf_items.iter().map(|&(_, index)| index as usize);
                paint_pdf_items(canvas, pdf, place, &extracted.content, indices)
            }
            (Sheet::Pdf(_), None) => {}
        }
        canvas.restore_to_count(saved);
        is_final
    };
    if page.turns == 0 {
        return upright(canvas, place, visible);
    }
    // The visible part is painted upright by itself, and turned pixel for pixel.
    let back = turned_square(4 - page.turns).with_source().with_destination();
    let part: ScreenRect = back.outer_transformed_box(&visible);
    let mut pixmap = Pixmap::filled(part.size().to_u32(), PAPER);
    let shift = -part.min.to_vector();
    let is_final = pixmap.draw(|canvas| {
        upright(canvas, back.outer_transformed_box(&place).translate(shift), part.translate(shift))
    });
    canvas.save();
    canvas.concat(&matrix(back.then_translate(shift).inverse().unwrap_or_default().to_untyped()));
    canvas.draw_image(pixmap.to_image(), (0, 0), None).restore();
    is_final
}

/// Paints the `visible` part of a page that fills `place`, on white unless it `is_clear`,
/// or else says there why it cannot.
/// Returns whether the picture is as good as it will get.
pub(crate) fn paint_by_pdfium(
    canvas: &Canvas,
    (page, is_clear): (&PdfPage, bool),
    place: ScreenRect,
    visible: ScreenRect,
    context: &PaintContext<'_>,
) -> bool {
    render(canvas, (page, is_clear), place, visible, context).unwrap_or_else(|error| {
        let heading = format!("Page {} of {} cannot be shown:", page.number(), page.file.name);
        let size = place.width() / 44.0;
        let corner = place.min + ScreenVector::splat(3.0 * size);
        super::text::paint_message(canvas, &format!("{heading}\n{error}"), corner, size);
        match error {
            PdfError::Password => context.report(Problem::NeedsPassword(page.file.clone())),
            PdfError::Unavailable(cause) => context.report(Problem::Unreadable(cause)),
            _ => {}
        }
        true
    })
}

fn render(
    canvas: &Canvas,
    (page, is_clear): (&PdfPage, bool),
    place: ScreenRect,
    visible: ScreenRect,
    context: &PaintContext<'_>,
) -> Result<bool, PdfError> {
    let (assets, length) = (context.assets, place.width().max(place.height()));
    if let Some(whole) = context.page_image(page, place) {
        let region =
            Region { is_clear, ..Region::part(place.size(), visible.translate(-place.min.to_vector())) };
        if region.can_be_cut() && visible == visible.round() {
            draw_image(
                canvas,
                &image_of(region.size, &region.cut_from(whole)).ok_or(PdfError::DamagedPage)?,
                visible,
            );
            return Ok(true);
        }
    }
    let wanted = (length.min(LONGEST_RENDERING).ceil() as u32).next_power_of_two().max(SMALLEST_THUMBNAIL);
    // Only the wanted size is final, so that a view looks the same whatever came before it.
    let cached = if is_clear { None } else { assets.thumbnails.cached(page, wanted) };
    let will_do = cached.as_ref().is_some_and(|(length, _)| *length == wanted);
    if will_do || !context.blocking {
        if let Some((_, thumbnail)) = cached {
            draw_image(canvas, &thumbnail, place);
        }
        return Ok(will_do);
    }
    if wanted <= LARGEST_THUMBNAIL && !is_clear {
        draw_image(canvas, &assets.thumbnails.make(&assets.workers, page, wanted)?, place);
        return Ok(true);
    }
    let whole = (place.size() * (LONGEST_RENDERING / length).min(1.0)).ceil();
    let (across, down) = (whole.width / place.width(), whole.height / place.height());
    // Smooth magnification reads a pixel beyond each edge.
    let margin = f64::from(whole != place.size());
    let part =
        visible.translate(-place.min.to_vector()).scale(across, down).round_out().inflate(margin, margin);
    let region = Region { is_clear, is_oversampled: true, ..Region::part(whole, part) };
    let image = image_of(region.size, &assets.workers.render(page, region)?).ok_or(PdfError::DamagedPage)?;
    draw_image(canvas, &image, part.scale(1.0 / across, 1.0 / down).translate(place.min.to_vector()));
    Ok(true)
}
