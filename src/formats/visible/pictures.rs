//! Pictures: without their metadata, and once they leave their board, without what is cropped away.

use std::sync::Arc;

use anyhow::{Context, Result};
use euclid::default::{Box2D, Size2D, Transform2D};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{DynamicImage, GenericImageView, ImageFormat, RgbaImage};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clip::clear_outside;
use super::{Destination, Trimmed, metadata, svg};
use crate::document::{Attachment, Item, Object, ObjectKind};
use crate::formats::IoContext;
use crate::geometry::{Placement, WorldRect, affine, pixels_touched, polyline, skia_path};
use crate::render::{Decoded, Header, Inspected, decode_pixels, tiff_bands};

const JPEG_QUALITY: u8 = 95;

pub(super) fn trim(
    items: &mut [Item],
    destination: Destination,
    io: IoContext<'_>,
    trimmed: &mut Trimmed,
) -> Result<()> {
    let area = match destination {
        Destination::Pages(area) | Destination::Drawing(area) => area,
        Destination::Board | Destination::Copy => None,
    };
    let is_whole = |object: &Object, part: Box2D<f32>| {
        destination == Destination::Board
            || (upright(part) == ObjectKind::WHOLE
                && area.is_none_or(|area| area.contains_box(&object.place.bounds())))
    };
    // A file that one item shows whole hides nothing, however the others crop it.
    let whole = items.iter().filter_map(picture).filter(|(object, _, part)| is_whole(object, *part));
    let whole: FxHashMap<_, _> = whole.map(|(_, file, _)| (file.id, file.clone())).collect();
    let unstripped = whole.par_iter().filter(|(_, file)| !file.is_stripped);
    let stripped: FxHashMap<_, _> =
        unstripped.map(|(&id, file)| (id, without_metadata(file, destination, io))).collect();
    io.progress.advance(0)?;

    let crops = Crops::default();
    let trim_one = |item: &mut Item| -> Result<()> {
        let Some((object, file, _)) = picture(item) else { return Ok(()) };
        match stripped.get(&file.id) {
            Some(Ok(file)) => *item = item.with_attachment(file.clone()),
            None if !whole.contains_key(&file.id) => {
                *item = Item::Object(
                    cropped(object, area, &crops)
                        .with_context(|| format!("{} cannot be cropped", file.name))?,
                );
                io.progress.advance(0)?;
            }
            Some(Err(_)) | None => {}
        }
        Ok(())
    };
    let failures: Vec<_> = items.par_iter_mut().filter_map(|item| trim_one(item).err()).collect();
    let mut seen = FxHashSet::default();
    let all = failures.into_iter().chain(stripped.into_values().filter_map(Result::err));
    trimmed.failures.extend(all.filter(|failure| seen.insert(failure.to_string())));
    Ok(())
}

fn picture(item: &Item) -> Option<(&Object, &Arc<Attachment>, Box2D<f32>)> {
    let object = item.object()?;
    if let ObjectKind::Picture { file, part, .. } = &object.kind { Some((object, file, *part)) } else { None }
}

/// A mirrored picture's part has its corners swapped.
fn upright(part: Box2D<f32>) -> Box2D<f32> {
    Box2D::from_points([part.min, part.max])
}

fn stripped_file(name: &str, bytes: Vec<u8>) -> Arc<Attachment> {
    Arc::new(Attachment {
        is_stripped: true,
        ..Arc::unwrap_or_clone(Attachment::in_memory(name.into(), bytes))
    })
}

/// It keeps its id if there was nothing to take out. On a board, it also gets its preview.
fn without_metadata(
    file: &Attachment,
    destination: Destination,
    io: IoContext<'_>,
) -> Result<Arc<Attachment>> {
    let inspected =
        (destination == Destination::Board).then(|| io.assets.pictures.inspect(file).ok()).flatten();
    let bytes = file.bytes()?;
    let stripped = strip(&bytes, inspected.as_deref())
        .with_context(|| format!("{} cannot be cleared of hidden data", file.name))?;
    let file = if stripped == bytes {
        file.clone()
    } else {
        Arc::unwrap_or_clone(stripped_file(&file.name, stripped))
    };
    let new_preview = inspected.and_then(|inspected| inspected.preview.clone());
    Ok(Arc::new(Attachment { is_stripped: true, new_preview, ..file }))
}

/// Strips a picture of any kind. If it has been `inspected`, it may not need to be decoded again.
pub(super) fn strip(bytes: &[u8], inspected: Option<&Inspected>) -> Result<Vec<u8>> {
    let (is_opaque, decoded) = inspected.map_or((false, None), |it| (it.is_opaque, it.vector.as_deref()));
    let written_anew = match image::guess_format(bytes) {
        // A TIFF can hold anything anywhere, and neither is fit for an SVG.
        Ok(ImageFormat::Tiff) if let Some(png) = tiff_as_png(bytes)? => return Ok(png),
        Ok(ImageFormat::Tiff | ImageFormat::Bmp) => Some(decode_pixels(bytes)?),
        Ok(ImageFormat::Png) if is_opaque || png_hides_colors(bytes) == Some(false) => None,
        Ok(ImageFormat::Png | ImageFormat::WebP | ImageFormat::Gif) if !is_opaque => {
            decode_pixels(bytes).ok().filter(hides_colors)
        }
        _ => None,
    };
    let Some(picture) = written_anew else {
        let tree = if let Some(Decoded::Vector(vector)) = decoded { Some(&*vector.tree) } else { None };
        return metadata::strip(bytes).map_or_else(|| svg::strip(bytes, tree), Ok);
    };
    let picture = match picture {
        _ if hides_colors(&picture) => without_hidden_colors(picture.into_rgba8()),
        DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_) => picture.into_rgba16().into(),
        _ => picture,
    };
    let mut png = Vec::new();
    picture.write_with_encoder(PngEncoder::new(&mut png))?;
    Ok(png)
}

/// Converts a large, plain and upright TIFF a band at a time, so that it is never in memory whole.
fn tiff_as_png(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let (header, mut png) = (Header::of(bytes)?, Vec::new());
    let is_large = header.size.to_u64().area() > 2_000_000;
    let is_upright = header.upright(header.size) == Transform2D::identity();
    let Some(mut bands) = tiff_bands(bytes, &header).filter(|_| is_upright && is_large) else {
        return Ok(None);
    };
    let first = bands.next().context("the picture has no pixels")??;
    let mut encoder = png::Encoder::new(&mut png, header.size.width, header.size.height);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_color(match first.color().channel_count() {
        1 => png::ColorType::Grayscale,
        3 => png::ColorType::Rgb,
        _ => png::ColorType::Rgba,
    });
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer_with_size(1 << 20)?;
    for band in [Ok(first)].into_iter().chain(bands) {
        let band =
            band.map(|band| if band.has_alpha() { without_hidden_colors(band.into_rgba8()) } else { band })?;
        std::io::Write::write_all(&mut rows, band.as_bytes())?;
    }
    rows.finish()?;
    writer.finish()?;
    Ok(Some(png))
}

/// One colour under all of the transparency, such as white, tells nothing.
fn hides_colors(picture: &DynamicImage) -> bool {
    let mut hidden = picture.pixels().map(|(_, _, pixel)| pixel).filter(|pixel| pixel[3] == 0);
    picture.has_alpha() && hidden.next().is_some_and(|first| hidden.any(|pixel| pixel != first))
}

/// Does the same a row at a time, so that a large PNG need not be in memory whole.
fn png_hides_colors(bytes: &[u8]) -> Option<bool> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8() | png::Transformations::ALPHA);
    let (mut reader, mut first) = (decoder.read_info().ok()?, None);
    let channels = reader.output_color_type().0.samples();
    while let Some(row) = reader.next_row().ok()? {
        let mut hidden = row.data().chunks(channels).filter(|pixel| pixel.last() == Some(&0));
        if hidden.any(|pixel| *first.get_or_insert_with(|| pixel.to_vec()) != pixel) {
            return Some(true);
        }
    }
    Some(false)
}

/// A colour under full transparency is what an eraser left behind.
fn without_hidden_colors(mut pixels: RgbaImage) -> DynamicImage {
    pixels.pixels_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.0 = [0; 4]);
    pixels.into()
}

/// Pictures that are cropped alike share one new file, which is kept here by the old one and its part.
type Crops = parking_lot::Mutex<FxHashMap<(i64, [u64; 4]), (Arc<Attachment>, Box2D<f64>)>>;

/// Returns the same picture on the board, from a file that has only what shows within `area`.
fn cropped(object: &Object, area: Option<WorldRect>, crops: &Crops) -> Result<Arc<Object>> {
    let ObjectKind::Picture { file, part, opacity } = &object.kind else {
        anyhow::bail!("it is not a picture")
    };
    let to_shares = object.source_to_world(*part).inverse().unwrap_or_default().to_untyped();
    let window = area.map(|area| affine(&to_shares) * polyline(Placement::upright(area).corners()));
    let (old, own) = (part.to_f64(), upright(*part).to_f64());
    let in_area =
        area.map_or(Some(own), |area| to_shares.outer_transformed_box(&area.to_untyped()).intersection(&own));
    // One that is wholly out of view shrinks to a speck at its corner.
    let shown = in_area.unwrap_or(Box2D::from_origin_and_size(own.min, own.size() * 1e-5));
    let key =
        window.is_none().then_some((file.id, [own.min.x, own.min.y, own.max.x, own.max.y].map(f64::to_bits)));
    let (new_file, held) = match key.and_then(|key| crops.lock().get(&key).cloned()) {
        Some(known) => known,
        None => {
            let (bytes, held) = crop(&file.bytes()?, shown, window)?;
            let new = (stripped_file(&file.name, bytes), held);
            key.map_or(new.clone(), |key| crops.lock().entry(key).or_insert(new).clone())
        }
    };

    let mirror = |low: f64, high: f64, is_mirrored: bool| if is_mirrored { (high, low) } else { (low, high) };
    let (x, y) = (
        mirror(shown.min.x, shown.max.x, old.width() < 0.0),
        mirror(shown.min.y, shown.max.y, old.height() < 0.0),
    );
    let in_new_file = |x: f64, y: f64| {
        euclid::point2((x - held.min.x) / held.width(), (y - held.min.y) / held.height())
            .to_f32()
            .clamp(ObjectKind::WHOLE.min, ObjectKind::WHOLE.max)
    };
    let new_part = Box2D::new(in_new_file(x.0, y.0), in_new_file(x.1, y.1));
    let mut place = object.place;
    if shown != own {
        place.centre = object.source_to_world(*part).transform_point(shown.center().cast_unit());
        place.size = euclid::size2(
            place.size.width * shown.width() / own.width(),
            place.size.height * shown.height() / own.height(),
        );
    }
    let kind = ObjectKind::Picture { file: new_file, part: new_part, opacity: *opacity };
    Ok(Object { kind, place, ..object.clone() }.checked()?)
}

/// Returns a file with the `shown` part of a picture, and the part that it has, which ends on whole pixels.
/// Parts and `window`, which may be turned, are in shares of the picture.
pub(super) fn crop(
    file: &[u8],
    shown: Box2D<f64>,
    window: Option<kurbo::BezPath>,
) -> Result<(Vec<u8>, Box2D<f64>)> {
    let everything = ObjectKind::WHOLE.to_f64();
    let Ok(format) = image::guess_format(file) else { return Ok((svg::crop(file, shown)?, everything)) };
    let picture = decode_pixels(file)?;
    let size = Size2D::new(picture.width(), picture.height());
    let [width, height] = size.to_f64().to_array();
    let part = pixels_touched(shown.scale(width, height), size).context("nothing of it shows")?;
    let mut pixels = picture.crop_imm(part.min.x, part.min.y, part.width(), part.height()).into_rgba8();
    let to_pixels = Transform2D::scale(width, height).then_translate(-part.min.to_f64().to_vector());
    let outline = window.map(|window| skia_path(&(affine(&to_pixels) * window)));
    if part.size() == size && outline.is_none() {
        return Ok((strip(file, None)?, everything));
    }
    clear_outside(pixels.as_chunks_mut().0, part.size(), outline.into_iter());
    let (mut bytes, pixels) = (Vec::new(), without_hidden_colors(pixels));
    if format == ImageFormat::Jpeg {
        pixels.into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?;
    } else {
        pixels.write_with_encoder(PngEncoder::new(&mut bytes))?;
    }
    Ok((bytes, part.to_f64().scale(1.0 / width, 1.0 / height)))
}
