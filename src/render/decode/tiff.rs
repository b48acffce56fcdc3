//! What the `image` crate does not read of a TIFF: a large profile, inks, a palette, and a part at a time.

use std::io::Cursor;

use image::{DynamicImage, Rgb, RgbImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffResult};

fn decoder(file: &[u8]) -> Option<Decoder<Cursor<&[u8]>>> {
    Decoder::new(Cursor::new(file)).ok()
}

pub(crate) fn profile(file: &[u8]) -> Option<Vec<u8>> {
    decoder(file)?.get_tag_u8_vec(Tag::IccProfile).ok()
}

/// Returns the number of channels of a plain TIFF of eight bits, and its pixels a strip or a row of tiles at a time.
pub(super) fn strips(file: &[u8]) -> Option<(usize, impl Iterator<Item = TiffResult<Vec<u8>>>)> {
    let mut decoder = decoder(file)?.with_limits(Limits::unlimited());
    let channels = match decoder.colortype().ok()? {
        ColorType::Gray(8) => 1,
        ColorType::RGB(8) => 3,
        ColorType::RGBA(8) => 4,
        _ => return None,
    };
    let mut is_usual =
        |tag| decoder.find_tag_unsigned_vec::<u16>(tag).is_ok_and(|it| it.is_none_or(|it| it[0] == 1));
    if !is_usual(Tag::PlanarConfiguration) || !is_usual(Tag::SampleFormat) {
        return None;
    }
    let ((width, height), (part_width, part_height)) =
        (decoder.dimensions().ok()?, decoder.chunk_dimensions());
    let (across, down) = (width.div_ceil(part_width.max(1)), height.div_ceil(part_height.max(1)));
    let strips = (0..down).map(move |strip| {
        let (numbers, mut parts) = (strip * across..(strip + 1) * across, Vec::new());
        for number in numbers.clone() {
            let row_bytes = channels * decoder.chunk_data_dimensions(number).0 as usize;
            parts.push((decoder.read_chunk(number)?.as_buffer(0).as_bytes().to_vec(), row_bytes));
        }
        let rows = 0..decoder.chunk_data_dimensions(numbers.start).1 as usize;
        let pieces =
            rows.flat_map(|row| parts.iter().filter_map(move |(part, bytes)| part.chunks(*bytes).nth(row)));
        Ok(Vec::from_iter(pieces).concat())
    });
    Some((channels, strips))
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
