//! Decoding PNG, JPEG, WebP, GIF, TIFF and BMP.

use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use euclid::default::{Size2D, Transform2D};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageReader};
use skia_safe::Image;

use crate::geometry::PixelSize;

pub const MAX_PIXELS: u64 = 500_000_000;

/// What a picture's file says before its pixels.
pub(crate) struct Header {
    /// This is its size as it is stored.
    pub size: PixelSize,
    orientation: Orientation,
    profile: Option<Vec<u8>>,
}

impl Header {
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let grey = super::tiff::without_palette(bytes);
        let mut decoder = decoder(grey.as_ref().map_or(bytes, |(grey, _)| grey))?;
        let profile = decoder.icc_profile().ok().flatten().or_else(|| super::tiff::profile(bytes));
        Ok(Self {
            size: decoder.dimensions().into(),
            orientation: decoder.orientation().map_err(damaged)?,
            profile,
        })
    }

    pub fn length(&self) -> u32 {
        self.size.width.max(self.size.height)
    }

    pub fn upright(&self, stored: PixelSize) -> Transform2D<f64> {
        upright(self.orientation, stored.to_f64().to_untyped())
    }

    pub fn upright_size(&self, stored: PixelSize) -> PixelSize {
        let turned = self.upright(stored).outer_transformed_box(&stored.to_f64().to_untyped().into());
        turned.size().to_u32().cast_unit()
    }

    /// `pixels` are some or all of those in `file`.
    pub fn in_srgb(&self, pixels: DynamicImage, file: &[u8]) -> DynamicImage {
        self.profile
            .as_ref()
            .and_then(|profile| super::profile::to_srgb(&pixels, profile, file))
            .unwrap_or(pixels)
    }
}

/// Maps pixels as they are stored to the picture as it is shown.
pub(crate) fn upright(orientation: Orientation, stored: Size2D<f64>) -> Transform2D<f64> {
    let [a, b, c, d] = match orientation {
        Orientation::NoTransforms => [1.0, 0.0, 0.0, 1.0],
        Orientation::FlipHorizontal => [-1.0, 0.0, 0.0, 1.0],
        Orientation::Rotate180 => [-1.0, 0.0, 0.0, -1.0],
        Orientation::FlipVertical => [1.0, 0.0, 0.0, -1.0],
        Orientation::Rotate90FlipH => [0.0, 1.0, 1.0, 0.0],
        Orientation::Rotate90 => [0.0, 1.0, -1.0, 0.0],
        Orientation::Rotate270FlipH => [0.0, -1.0, -1.0, 0.0],
        Orientation::Rotate270 => [0.0, -1.0, 1.0, 0.0],
    };
    let turn = Transform2D::new(a, b, c, d, 0.0, 0.0);
    turn.then_translate(-turn.outer_transformed_box(&stored.into()).min.to_vector())
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("the picture is cut off, damaged or of an unusual kind ({cause})")
}

fn decoder(bytes: &[u8]) -> Result<impl ImageDecoder> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    ensure!(width.min(height) > 0, damaged("it has no pixels"));
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "the picture has {width} x {height} pixels, and the limit is 500 megapixels; reduce it first"
    );
    Ok(decoder)
}

/// Of several frames it returns the first.
pub(super) fn stored_pixels(bytes: &[u8]) -> Result<DynamicImage> {
    match super::tiff::without_palette(bytes) {
        Some((grey, palette)) => Ok(palette.apply(stored_pixels(&grey)?)),
        None => DynamicImage::from_decoder(decoder(bytes)?).map_err(damaged),
    }
}

/// The result is in sRGB, and upright whatever way the camera was held.
pub fn decode_pixels(bytes: &[u8]) -> Result<DynamicImage> {
    let header = Header::of(bytes)?;
    let mut picture = header.in_srgb(stored_pixels(bytes)?, bytes);
    picture.apply_orientation(header.orientation);
    Ok(picture)
}

/// Returns all of a picture, for an export.
pub(crate) fn raster(bytes: &[u8]) -> Result<Image> {
    let pixmap = super::bands::premultiplied(decode_pixels(bytes)?);
    Ok(if pixmap.is_opaque() { pixmap.to_opaque_image() } else { pixmap.to_image() })
}
