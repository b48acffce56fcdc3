//! The framing of JPEG and GIF files, read without decoding their pixels.

use euclid::default::{Size2D, Transform2D};
use image::metadata::Orientation;

const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;

/// A JPEG that an export can hold as it is, at a tenth of the size of its pixels.
pub(super) struct Jpeg {
    /// Without EXIF and other notes: readers differ over them, and they may say where it was taken.
    pub bytes: Vec<u8>,
    pub stored_size: Size2D<f32>,
    /// From its pixels as they are stored to the picture as it is shown.
    pub upright: Transform2D<f32>,
    pub upright_size: Size2D<f32>,
}

impl Jpeg {
    /// `None` for anything else, and for the kinds that readers differ over, such as CMYK.
    pub fn plain(file: &[u8]) -> Option<Self> {
        let (mut bytes, mut size, mut orientation) = (START_OF_IMAGE.to_vec(), None, None);
        for segment in jpeg_segments(file)? {
            match (segment[1], segment.get(4..).unwrap_or_default()) {
                (0xe1, notes) => {
                    let exif = notes.strip_prefix(b"Exif\0\0");
                    orientation = orientation.or(exif.and_then(Orientation::from_exif_chunk));
                    continue;
                }
                (0xe2..=0xed | 0xef | 0xfe, _) => continue,
                // A baseline, extended or progressive frame of 8 bits, in grey or in three colours.
                (0xc0..=0xc2, &[8, h0, h1, w0, w1, 1 | 3, ..]) => {
                    size = Some(Size2D::from([[w0, w1], [h0, h1]].map(u16::from_be_bytes)).to_f32());
                }
                _ => {}
            }
            bytes.extend_from_slice(segment);
        }
        let stored_size = size.filter(|size| !size.is_empty())?;
        let [a, b, c, d] = match orientation.unwrap_or(Orientation::NoTransforms) {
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
        let turned = turn.outer_transformed_box(&stored_size.into());
        let upright = turn.then_translate(-turned.min.to_vector());
        Some(Self { bytes, stored_size, upright, upright_size: turned.size() })
    }
}

/// The decoders of these two formats fill in what is missing, and say nothing.
pub(super) fn is_cut_off(file: &[u8]) -> bool {
    (file.starts_with(&START_OF_IMAGE) && jpeg_segments(file).is_none())
        || (file.starts_with(b"GIF8") && after_gif(file).is_none())
}

/// Each from its marker on, a scan with its data. `None` unless they reach the end of the image.
fn jpeg_segments(file: &[u8]) -> Option<Vec<&[u8]>> {
    // These follow 0xff as padding, or within a scan.
    let is_marker = |byte: &u8| !matches!(byte, 0 | 1 | 0xd0..=0xd8 | 0xff);
    let next_marker =
        |bytes: &[u8]| memchr::memchr_iter(0xff, bytes).find(|&at| bytes.get(at + 1).is_some_and(is_marker));
    let (mut rest, mut segments) = (file.strip_prefix(&START_OF_IMAGE)?, Vec::new());
    loop {
        rest = &rest[next_marker(rest)?..];
        if rest[1] == END_OF_IMAGE {
            segments.push(&rest[..2]);
            return Some(segments);
        }
        let mut length = 2 + usize::from(u16::from_be_bytes([*rest.get(2)?, *rest.get(3)?]));
        if rest[1] == START_OF_SCAN {
            length += next_marker(rest.get(length..)?)?;
        }
        segments.push(rest.split_off(..length)?);
    }
}

/// What follows the last block, or `None` if the file ends within one.
fn after_gif(file: &[u8]) -> Option<&[u8]> {
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
    let mut rest = file.get(13 + palette(*file.get(10)?)..)?;
    loop {
        rest = match rest.first() {
            Some(b'!') => rest.get(2..)?,
            Some(b',') => rest.get(11 + palette(*rest.get(9)?)..)?,
            _ => return Some(rest),
        };
        while let length @ 1.. = *rest.split_off_first()? {
            rest = rest.get(length.into()..)?;
        }
    }
}
