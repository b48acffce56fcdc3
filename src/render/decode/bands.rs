//! Decoding a picture a band of rows at a time, so that a large one is never in memory whole.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageBuffer};
use skia_safe::codec::{Codec, Result as CodecResult};
use skia_safe::{AlphaType, ColorType, Data, ImageInfo};

use super::raster::{Header, damaged, stored_pixels};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

/// A band can be halved this often without leaving half a row.
pub(crate) const BAND_HALVINGS: u32 = 8;
const BAND_ROWS: u32 = 1 << BAND_HALVINGS;
/// A JPEG can be halved this often as it is decoded, which saves most of the work.
const JPEG_HALVINGS: u32 = 3;

/// Gives `take` the picture from the top down, as it is stored and in sRGB. Each band comes with how often it
/// has been halved, which is no more than `halvings`.
pub(crate) fn decode_bands(
    bytes: &[u8],
    header: &Header,
    halvings: u32,
    mut take: impl FnMut(Pixmap, u32) -> Result<()>,
) -> Result<()> {
    let mut convert =
        |band: DynamicImage, halvings| take(premultiplied(header.in_srgb(band, bytes)), halvings);
    if let Some(codec) = jpeg_codec(bytes) {
        return jpeg_bands(codec, header, halvings.min(JPEG_HALVINGS), convert);
    }
    let mut png = png::Decoder::new_with_limits(Cursor::new(bytes), png::Limits { bytes: 1 << 30 });
    png.set_transformations(png::Transformations::normalize_to_color8());
    if let Some(reader) = png.read_info().ok().filter(|reader| !reader.info().interlaced) {
        return png_bands(reader, header.size, |band| convert(band, 0));
    }
    if let Some(bands) = tiff_bands(bytes, header) {
        return { bands }.try_for_each(|band| take(premultiplied(band?), 0));
    }
    let whole = header.in_srgb(stored_pixels(bytes)?, bytes);
    let mut tops = (0..whole.height()).step_by(BAND_ROWS as usize);
    tops.try_for_each(|top| take(premultiplied(whole.crop_imm(0, top, whole.width(), BAND_ROWS)), 0))
}

/// Four inks are left to the decoder that can apply their profile.
fn jpeg_codec(bytes: &[u8]) -> Option<Codec<'static>> {
    let is_plain_frame = |segment: &[u8]| matches!(segment, [_, 0xc0..=0xc2, _, _, 8, _, _, _, _, 1 | 3, ..]);
    let is_plain =
        bytes.starts_with(&[0xff, 0xd8]) && crate::jpeg::segments(bytes).into_iter().any(is_plain_frame);
    let decoder = [skia_safe::codec::jpeg_decoder::decoder()];
    is_plain.then(|| Codec::from_data_with_decoders(Data::new_copy(bytes), &decoder))?
}

fn jpeg_bands(
    mut codec: Codec<'_>,
    header: &Header,
    halvings: u32,
    mut take: impl FnMut(DynamicImage, u32) -> Result<()>,
) -> Result<()> {
    let size = halved_size(header.size, halvings);
    let is_grey = codec.info().color_type() == ColorType::Gray8;
    let color = if is_grey { ColorType::Gray8 } else { ColorType::RGBA8888 };
    let info = ImageInfo::new(size.to_i32().to_tuple(), color, AlphaType::Opaque, None);
    let outcome = codec.start_scanline_decode(&info, None);
    ensure!(outcome == CodecResult::Success, damaged(skia_safe::codec::result_to_string(outcome)));
    band_heights(size).try_for_each(|rows| {
        let mut pixels = vec![0; rows as usize * info.min_row_bytes()];
        // What is missing of a file that was cut off is filled in.
        codec.get_scanlines(&mut pixels, rows as usize, info.min_row_bytes());
        take(band_of(size.width, rows, pixels)?, halvings)
    })
}

fn png_bands(
    mut reader: png::Reader<Cursor<&[u8]>>,
    size: PixelSize,
    mut take: impl FnMut(DynamicImage) -> Result<()>,
) -> Result<()> {
    band_heights(size).try_for_each(|rows| {
        let mut pixels = Vec::with_capacity(rows as usize * reader.output_line_size(size.width).unwrap_or(0));
        for _ in 0..rows {
            let row = reader.next_row().map_err(damaged)?.ok_or_else(|| damaged("rows are missing"))?;
            pixels.extend_from_slice(row.data());
        }
        take(band_of(size.width, rows, pixels)?)
    })
}

/// Returns the bands of a plain TIFF, as they are stored and in sRGB.
pub(crate) fn tiff_bands(
    bytes: &[u8],
    header: &Header,
) -> Option<impl Iterator<Item = Result<DynamicImage>>> {
    let (channels, mut strips) = super::tiff::strips(bytes)?;
    let mut pending = std::collections::VecDeque::new();
    Some(band_heights(header.size).map(move |rows| {
        let wanted = rows as usize * header.size.width as usize * channels;
        while pending.len() < wanted {
            pending.extend(strips.next().ok_or_else(|| damaged("rows are missing"))?.map_err(damaged)?);
        }
        Ok(header.in_srgb(band_of(header.size.width, rows, pending.drain(..wanted).collect())?, bytes))
    }))
}

fn band_heights(size: PixelSize) -> impl Iterator<Item = u32> {
    (0..size.height).step_by(BAND_ROWS as usize).map(move |top| BAND_ROWS.min(size.height - top))
}

fn band_of(width: u32, rows: u32, pixels: Vec<u8>) -> Result<DynamicImage> {
    let band = match pixels.len() / (width as usize * rows as usize) {
        1 => ImageBuffer::from_raw(width, rows, pixels).map(DynamicImage::ImageLuma8),
        2 => ImageBuffer::from_raw(width, rows, pixels).map(DynamicImage::ImageLumaA8),
        3 => ImageBuffer::from_raw(width, rows, pixels).map(DynamicImage::ImageRgb8),
        _ => ImageBuffer::from_raw(width, rows, pixels).map(DynamicImage::ImageRgba8),
    };
    band.context("the picture is damaged")
}

pub(crate) fn premultiplied(picture: DynamicImage) -> Pixmap {
    let size = PixelSize::new(picture.width(), picture.height());
    let opaque = |[red, green, blue]: [u8; 3]| u32::from_be_bytes([255, red, green, blue]);
    let translucent = |&[red, green, blue, alpha]: &[u8; 4]| {
        let faded = |channel: u8| (u16::from(channel) * u16::from(alpha) / 255) as u8;
        u32::from_be_bytes([alpha, faded(red), faded(green), faded(blue)])
    };
    let pixels = match picture {
        DynamicImage::ImageRgb8(rgb) => rgb.as_chunks().0.iter().copied().map(opaque).collect(),
        DynamicImage::ImageLuma8(grey) => grey.iter().map(|&level| opaque([level; 3])).collect(),
        other => other.into_rgba8().as_chunks().0.iter().map(translucent).collect(),
    };
    Pixmap::new(size, pixels)
}

pub(crate) fn halved_size(size: PixelSize, halvings: u32) -> PixelSize {
    size.to_array().map(|side| side.div_ceil(1 << halvings)).into()
}
