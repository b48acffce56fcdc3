//! The framing of JPEG and GIF files, read without decoding their pixels.

use euclid::default::{Size2D, Transform2D};
use image::metadata::Orientation;

use crate::jpeg::{self, END_OF_IMAGE};
use crate::render::upright;

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];

/// A JPEG that an export can hold as it is, at a tenth of the size of its pixels.
pub(super) struct Jpeg {
    /// They leave out its orientation, over which readers differ.
    pub bytes: Vec<u8>,
    pub stored_size: Size2D<f32>,
    /// It maps the pixels as they are stored to the picture as it is shown.
    pub upright: Transform2D<f32>,
    pub upright_size: Size2D<f32>,
}

impl Jpeg {
    /// Returns `None` for anything else, and for the kinds that readers differ over, such as CMYK.
    pub fn plain(file: &[u8]) -> Option<Self> {
        if !file.starts_with(&START_OF_IMAGE) || is_cut_off(file) {
            return None;
        }
        let (mut size, mut orientation) = (None, None);
        for segment in jpeg::segments(file) {
            match (segment[1], segment.get(4..).unwrap_or_default()) {
                (0xe1, notes) => {
                    let exif = notes.strip_prefix(b"Exif\0\0");
                    orientation = orientation.or(exif.and_then(Orientation::from_exif_chunk));
                }
                // This is a baseline, extended or progressive frame of 8 bits, in grey or in three colours.
                (0xc0..=0xc2, &[8, h0, h1, w0, w1, 1 | 3, ..]) => {
                    size = Some(Size2D::from([[w0, w1], [h0, h1]].map(u16::from_be_bytes)).to_f32());
                }
                _ => {}
            }
        }
        let stored_size = size.filter(|size| !size.is_empty())?;
        let upright = upright(orientation.unwrap_or(Orientation::NoTransforms), stored_size.to_f64()).cast();
        let turned = upright.outer_transformed_box(&stored_size.into());
        Some(Self { bytes: jpeg::strip(file, false), stored_size, upright, upright_size: turned.size() })
    }
}

/// The decoders of these two formats fill in what is missing, and say nothing.
pub(super) fn is_cut_off(file: &[u8]) -> bool {
    (file.starts_with(&START_OF_IMAGE)
        && jpeg::segments(file).last().is_none_or(|last| last[1] != END_OF_IMAGE))
        || (file.starts_with(b"GIF8") && GifBlocks::of(file).is_none_or(|gif| gif.is_cut_off))
}

pub(super) struct GifBlocks<'a> {
    /// The header includes the palette.
    pub header: &'a [u8],
    /// Frames start with a comma, and extensions with an exclamation mark.
    pub blocks: Vec<&'a [u8]>,
    is_cut_off: bool,
}

impl<'a> GifBlocks<'a> {
    pub fn of(file: &'a [u8]) -> Option<Self> {
        let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
        let length_of = |block: &[u8]| {
            let mut end = if block[0] == b'!' { 2 } else { 11 + palette(*block.get(9)?) };
            while let length @ 1.. = *block.get(end)? {
                end += 1 + usize::from(length);
            }
            Some(end + 1)
        };
        let (header, mut rest) = file.split_at_checked(13 + palette(*file.get(10)?))?;
        let mut gif = Self { header, blocks: Vec::new(), is_cut_off: false };
        while let [b'!' | b',', ..] = rest {
            let length = length_of(rest);
            gif.is_cut_off = length.is_none();
            gif.blocks.extend(rest.split_off(..length.unwrap_or(rest.len())));
        }
        Some(gif)
    }
}
