//! The segments of a JPEG file, read and sifted without decoding its pixels.

use image::metadata::Orientation;

pub const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const EXIF_START: &[u8] = b"Exif\0\0";

/// Returns each segment from its marker on, up to the end of the image. A scan includes its data.
pub fn segments(file: &[u8]) -> Vec<&[u8]> {
    // These follow 0xff as padding, or within a scan.
    let is_marker = |byte: &u8| !matches!(byte, 0 | 1 | 0xd0..=0xd8 | 0xff);
    let next_marker =
        |bytes: &[u8]| memchr::memchr_iter(0xff, bytes).find(|&at| bytes.get(at + 1).is_some_and(is_marker));
    let (mut rest, mut segments) = (file, Vec::new());
    while let Some(start) = next_marker(rest) {
        rest = &rest[start..];
        let mut length = match *rest {
            [_, END_OF_IMAGE, ..] => {
                segments.push(&rest[..2]);
                break;
            }
            [_, _, high, low, ..] => rest.len().min(2 + usize::from(u16::from_be_bytes([high, low]))),
            _ => break,
        };
        if rest[1] == START_OF_SCAN {
            length = next_marker(&rest[length..]).map_or(rest.len(), |data| length + data);
        }
        segments.extend(rest.split_off(..length));
    }
    segments
}

/// Returns EXIF data with the orientation of `exif` and nothing else, or `None` if the picture is upright.
pub fn only_orientation(exif: &[u8]) -> Option<Vec<u8>> {
    let orientation = Orientation::from_exif_chunk(exif.strip_prefix(EXIF_START).unwrap_or(exif))?;
    let entry = [0x01, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation.to_exif(), 0, 0];
    (orientation != Orientation::NoTransforms)
        .then(|| [&b"MM\0*\0\0\0\x08\0\x01"[..], &entry, &[0; 4]].concat())
}

/// Returns the file with nothing but its pixels and what says how to show them.
pub fn strip(file: &[u8], keeps_orientation: bool) -> Vec<u8> {
    let mut kept = file[..2].to_vec();
    let add = |kept: &mut Vec<u8>, marker: u8, body: &[u8]| {
        kept.extend([&[0xff, marker], &(body.len() as u16 + 2).to_be_bytes(), body].concat())
    };
    for segment in segments(file) {
        match (segment[1], segment.get(4..).unwrap_or_default()) {
            // The two zeroes are the size of the thumbnail.
            (0xe0, jfif) if jfif.starts_with(b"JFIF\0") && jfif.len() >= 12 => {
                add(&mut kept, 0xe0, &[&jfif[..12], &[0, 0]].concat())
            }
            (0xe1, exif) if keeps_orientation && exif.starts_with(EXIF_START) => {
                if let Some(exif) = only_orientation(exif) {
                    add(&mut kept, 0xe1, &[EXIF_START, &exif].concat());
                }
            }
            (0xe2, profile) if profile.starts_with(b"ICC_PROFILE\0") => kept.extend(segment),
            // This says how the colours are coded.
            (0xee, adobe) if adobe.starts_with(b"Adobe") => {
                add(&mut kept, 0xee, &adobe[..adobe.len().min(12)])
            }
            (0xe0..=0xef | 0xfe, _) => {}
            _ => kept.extend(segment),
        }
    }
    kept
}
