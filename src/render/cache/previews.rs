//! The small copy of a picture that is stored with it, so that a view of hundreds decodes none of them.

use std::io::Cursor;

use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::{DynamicImage, ImageReader, RgbaImage};

use crate::render::Pixmap;
use crate::render::decode::bands::premultiplied;

/// A preview is its picture, halved until it is no longer than this.
const LONGEST_PREVIEW: u32 = 256;
const JPEG_QUALITY: u8 = 90;

/// `length` is that of the picture's longer side.
pub(super) fn halvings(length: u32) -> u32 {
    length.div_ceil(LONGEST_PREVIEW).next_power_of_two().ilog2()
}

/// Only a picture that `is_lossy` already loses anything more.
pub(super) fn encode(length: u32, copy: &Pixmap, is_lossy: bool) -> Option<Vec<u8>> {
    let pixels =
        DynamicImage::from(RgbaImage::from_raw(copy.size().width, copy.size().height, copy.to_rgba())?);
    let mut bytes = length.to_le_bytes().to_vec();
    let written = if is_lossy {
        pixels.into_rgb8().write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))
    } else {
        pixels.write_with_encoder(PngEncoder::new(&mut bytes))
    };
    written.ok().map(|()| bytes)
}

/// Returns the length of the picture's longer side.
pub(super) fn length(preview: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(*preview.first_chunk()?)).filter(|length| (1..1 << 30).contains(length))
}

pub(super) fn decode(preview: &[u8]) -> Option<Pixmap> {
    let mut reader = ImageReader::new(Cursor::new(preview.get(4..)?)).with_guessed_format().ok()?;
    let mut limits = image::Limits::default();
    (limits.max_image_width, limits.max_image_height) = (Some(LONGEST_PREVIEW), Some(LONGEST_PREVIEW));
    reader.limits(limits);
    reader.decode().ok().filter(|picture| picture.width().min(picture.height()) > 0).map(premultiplied)
}
