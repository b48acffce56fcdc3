//! What the `image` crate does not read of a TIFF: a large profile, inks, and a palette.

use std::io::Cursor;

use image::{DynamicImage, Rgb, RgbImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

fn decoder(file: &[u8]) -> Option<Decoder<Cursor<&[u8]>>> {
    Decoder::new(Cursor::new(file)).ok()
}

pub(crate) fn profile(file: &[u8]) -> Option<Vec<u8>> {
    decoder(file)?.get_tag_u8_vec(Tag::IccProfile).ok()
}

/// The caller has checked the picture's size.
pub(crate) fn inks(file: &[u8]) -> Option<Vec<u8>> {
    match decoder(file)?.with_limits(Limits::unlimited()).read_image().ok()? {
        DecodingResult::U8(inks) => Some(inks),
        DecodingResult::U16(inks) => Some(inks.into_iter().map(|ink| (ink >> 8) as u8).collect()),
        _ => None,
    }
}

/// If a TIFF has a palette of 256 colours, returns the same file declared grey, which decodes to its indices.
pub(crate) fn without_palette(file: &[u8]) -> Option<(Vec<u8>, Palette)> {
    let palette = decoder(file)?.get_tag_u16_vec(Tag::ColorMap).ok()?.try_into().ok()?;
    // This is the entry for the photometric interpretation, whose value is 3 for a palette and 1 for grey.
    let (entry, value) = if file.starts_with(b"II") {
        (b"\x06\x01\x03\0\x01\0\0\0\x03\0", 8)
    } else {
        (b"\x01\x06\0\x03\0\0\0\x01\0\x03", 9)
    };
    let mut grey = file.to_vec();
    grey[memchr::memmem::find(file, entry)? + value] = 1;
    Some((grey, Palette(palette)))
}

/// It holds all the reds, then the greens, then the blues.
pub(crate) struct Palette(Box<[u16; 768]>);

impl Palette {
    pub fn apply(&self, indices: DynamicImage) -> DynamicImage {
        let indices = indices.into_luma8();
        let color =
            |index: u8| Rgb([0, 256, 512].map(|start| (self.0[start + usize::from(index)] >> 8) as u8));
        RgbImage::from_fn(indices.width(), indices.height(), |x, y| color(indices[(x, y)][0])).into()
    }
}
