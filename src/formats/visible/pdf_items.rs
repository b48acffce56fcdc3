//! The items of a PDF's page that show in a part of it: letter by letter, and pixel by pixel.

use euclid::default::{Box2D, Point2D, Size2D, Transform2D};
use rustc_hash::FxHashMap;
use skia_safe::{AlphaType, ColorType, ImageInfo, image::CachingHint};

use super::clip::{clear_outside, subpaths_within};
use crate::document::{Clip, Outline, PageContent, PdfItem, PdfItemKind, Picture};
use crate::geometry::{curves, pixels_touched, skia_path};
use crate::render::{matrix, outline_path};

/// Only the largest opaque boxes are checked for what they hide, so that the cost follows the items.
const MOST_COVERS: usize = 64;
/// Shapes are given a little room, in points, since a line is never drawn thinner than a pixel.
const HAIRLINE: f32 = 0.5;

/// Leaves in `content` only what can be seen within `part` of its page.
pub(in crate::formats) fn clip_pdf_items(content: PageContent, part: Box2D<f32>) -> PageContent {
    let PageContent { pdf_items, mut glyphs, clips, .. } = content;
    let (glyph_boxes, clip_boxes): (Vec<_>, Vec<_>) =
        (glyphs.iter().map(bounds).collect(), clips.iter().map(|clip| bounds(&clip.outline)).collect());
    let chain = |innermost: Option<u32>| {
        let clips = &clips;
        let known =
            move |clip: Option<u32>| clip.map(|clip| clip as usize).filter(|&clip| clip < clips.len());
        std::iter::successors(known(innermost), move |&clip| known(clips[clip].parent)).take(clips.len())
    };
    let window = |pdf_item: &PdfItem| {
        chain(pdf_item.clip)
            .try_fold(part, |shown, clip| shown.intersection(&clip_boxes[clip].inflate(HAIRLINE, HAIRLINE)))
    };

    let is_boxed = |pdf_item: &PdfItem| {
        chain(pdf_item.clip).all(|clip| outline_path(&clips[clip].outline).is_rect().is_some())
    };
    let cover = |(position, pdf_item): (usize, &PdfItem)| {
        let cover = opaque_box(pdf_item)?.intersection(&window(pdf_item)?)?;
        is_boxed(pdf_item).then_some((position, cover))
    };
    let mut covers: Vec<_> = pdf_items.iter().enumerate().filter_map(cover).collect();
    covers.sort_by(|a, b| b.1.area().total_cmp(&a.1.area()));
    covers.truncate(MOST_COVERS);

    let (mut kept, mut new_shapes) = (PageContent::default(), FxHashMap::default());
    let mut used_clips = vec![false; clips.len()];
    for (position, mut pdf_item) in pdf_items.into_iter().enumerate() {
        let Some(window) = window(&pdf_item) else { continue };
        let shows = |area: Box2D<f32>| {
            let shown = area.inflate(0.01, 0.01).intersection(&window);
            shown.is_some_and(|shown| {
                !covers.iter().any(|(above, cover)| *above > position && cover.contains_box(&shown))
            })
        };
        let is_painted = pdf_item.fill.is_some_and(|fill| fill.is_visible())
            || pdf_item.line.as_ref().is_some_and(|line| line.color.is_visible());
        let remains = match &mut pdf_item.kind {
            PdfItemKind::Text { text, size, glyphs: run } => {
                text.clear();
                run.retain(|glyph| {
                    let placed = Transform2D::scale(*size, *size).then_translate(glyph.origin.into());
                    let shows = |shape| shows(placed.then(&pdf_item.transform).outer_transformed_box(shape));
                    is_painted && glyph_boxes.get(glyph.shape as usize).is_some_and(shows)
                });
                for glyph in run.iter_mut() {
                    glyph.shape = *new_shapes.entry(glyph.shape).or_insert_with(|| {
                        kept.glyphs.push(std::mem::take(&mut glyphs[glyph.shape as usize]));
                        kept.glyphs.len() as u32 - 1
                    });
                }
                !run.is_empty()
            }
            _ if !shows(pdf_item.bounds.inflate(HAIRLINE, HAIRLINE)) => false,
            PdfItemKind::Path(_) => {
                is_painted
                    && (window.contains_box(&pdf_item.bounds) || clip_path(&mut pdf_item, window).is_some())
            }
            PdfItemKind::Image(_) => {
                let outlines = chain(pdf_item.clip).map(|clip| outline_path(&clips[clip].outline));
                let above = covers.iter().filter(|(above, _)| *above > position).map(|(_, cover)| *cover);
                crop_image(&mut pdf_item, window, outlines, above).is_some()
            }
        };
        if remains {
            chain(pdf_item.clip).for_each(|clip| used_clips[clip] = true);
            kept.pdf_items.push(pdf_item);
        }
    }
    // A clip can have the shape of letters too.
    let emptied = |(clip, is_used): (Clip, bool)| {
        if is_used { clip } else { Clip { outline: Outline::default(), parent: None } }
    };
    kept.clips = clips.into_iter().zip(used_clips).map(emptied).collect();
    kept
}

fn bounds(outline: &Outline) -> Box2D<f32> {
    Box2D::from_points(outline.points.iter().map(|&point| Point2D::from(point)))
}

/// Returns the item's box on the page, if it is an upright box that hides what is under it.
fn opaque_box(pdf_item: &PdfItem) -> Option<Box2D<f32>> {
    let PdfItemKind::Path(outline) = &pdf_item.kind else { return None };
    if pdf_item.multiplies || pdf_item.fill?.0[3] < 255 || outline.points.len() > 5 {
        return None;
    }
    let (rect, ..) = outline_path(outline).make_transform(&matrix(pdf_item.transform.cast())).is_rect()?;
    Some(Box2D::new((rect.left, rect.top).into(), (rect.right, rect.bottom).into()))
}

/// Returns `None` if nothing of it is left.
fn clip_path(pdf_item: &mut PdfItem, window: Box2D<f32>) -> Option<()> {
    let PdfItemKind::Path(outline) = &mut pdf_item.kind else { return None };
    // A mitred corner reaches five widths from its point at most.
    let reach = pdf_item.line.as_ref().map_or(0.0, |line| 5.0 * line.width);
    let own = pdf_item.transform.inverse()?.outer_transformed_box(&window.inflate(HAIRLINE, HAIRLINE));
    let own = own.inflate(reach, reach).to_f64();
    // Cutting a dashed line would move its dashes.
    let keeps_subpaths =
        pdf_item.fill.is_some() || pdf_item.line.as_ref().is_some_and(|line| !line.dashes.is_empty());
    let area = kurbo::Rect::new(own.min.x, own.min.y, own.max.x, own.max.y);
    let path = subpaths_within(&curves(&outline_path(outline)), area, keeps_subpaths);
    *outline = Outline { even_odd: outline.even_odd, ..Outline::of_path(&skia_path(&path)) };
    (!outline.verbs.is_empty()).then_some(())
}

/// Returns `None` if nothing of it is left. `clips` and `covers` are on the page.
fn crop_image(
    pdf_item: &mut PdfItem,
    window: Box2D<f32>,
    clips: impl Iterator<Item = skia_safe::Path>,
    covers: impl Iterator<Item = Box2D<f32>>,
) -> Option<()> {
    let PdfItemKind::Image(Some(Picture(image))) = &pdf_item.kind else { return None };
    let size = Size2D::new(image.width(), image.height()).to_u32();
    // An image's first row is at the top of the unit square, where y is 1.
    let to_square = |size: Size2D<u32>| {
        Transform2D::new(1.0 / f64::from(size.width), 0.0, 0.0, -1.0 / f64::from(size.height), 0.0, 1.0)
    };
    let to_page = to_square(size).then(&pdf_item.transform.cast());
    let crop = pixels_touched(to_page.inverse()?.outer_transformed_box(&window.to_f64()), size)?;

    let info =
        ImageInfo::new(crop.size().to_i32().to_tuple(), ColorType::BGRA8888, AlphaType::Unpremul, None);
    let mut pixels = vec![0u8; info.compute_min_byte_size()];
    let corner = crop.min.to_i32().to_tuple();
    if !image.read_pixels(&info, &mut pixels, info.min_row_bytes(), corner, CachingHint::Disallow) {
        return None;
    }
    let to_page = to_page.pre_translate(crop.min.to_f64().to_vector());
    let as_path = |area: Box2D<f32>| {
        skia_safe::Path::rect(skia_safe::Rect::new(area.min.x, area.min.y, area.max.x, area.max.y), None)
    };
    let uncovered = covers
        .filter(|cover| cover.intersects(&pdf_item.bounds))
        .map(|cover| as_path(cover).with_toggle_inverse_fill_type());
    let to_pixels = matrix(to_page.inverse()?);
    let outlines =
        clips.chain([as_path(window)]).chain(uncovered).map(|outline| outline.make_transform(&to_pixels));
    clear_outside(pixels.as_chunks_mut().0, crop.size(), outlines);

    pdf_item.transform = to_square(crop.size()).inverse()?.then(&to_page).cast();
    pdf_item.kind = PdfItemKind::Image(Some(Picture::ready(info.width(), info.height(), pixels)?));
    Some(())
}
