//! Decoding PNG, JPEG, WebP, GIF, TIFF and BMP.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader};
use skia_safe::Image;

use crate::document::Picture;

pub const MAX_PIXELS: u64 = 500_000_000;

/// The result is in sRGB, and upright whatever way the camera was held. Of several frames it is the first.
pub fn decode_pixels(bytes: &[u8]) -> Result<DynamicImage> {
    if let Some((grey, palette)) = super::tiff::without_palette(bytes) {
        return Ok(palette.apply(decode_pixels(&grey)?));
    }
    let damaged =
        |error: image::ImageError| anyhow!("the picture is cut off, damaged or of an unusual kind ({error})");
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "the picture has {width} x {height} pixels, and the limit is 500 megapixels; reduce it first"
    );
    let profile = decoder.icc_profile().ok().flatten().or_else(|| super::tiff::profile(bytes));
    let orientation = decoder.orientation().map_err(damaged)?;
    let stored = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    let mut picture =
        profile.and_then(|profile| super::profile::to_srgb(&stored, &profile, bytes)).unwrap_or(stored);
    picture.apply_orientation(orientation);
    Ok(picture)
}

/// Returns an image that is ready to draw.
pub(crate) fn raster(bytes: &[u8]) -> Result<Image> {
    let picture = decode_pixels(bytes)?;
    let (width, height) = (picture.width() as i32, picture.height() as i32);
    let bgra = if let DynamicImage::ImageRgb8(rgb) = picture {
        // Most photos come this way, in one pass.
        let pixels = rgb.as_chunks().0.iter().map(|&[red, green, blue]| [blue, green, red, 255]);
        pixels.collect::<Vec<_>>().into_flattened()
    } else {
        let mut rgba = picture.into_rgba8().into_raw();
        rgba.as_chunks_mut::<4>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        rgba
    };
    Ok(Picture::ready(width, height, bgra).context("the picture is too large to show")?.0)
}
