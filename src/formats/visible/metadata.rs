//! Taking out of a picture's file all that is not the picture, without compressing it again.
//!
//! Cameras and editors leave places, names, thumbnails of the uncropped picture and whole films in
//! these files. What stays is the first frame, its colour profile and its orientation.

use image::ImageFormat;

use crate::formats::photo::GifBlocks;
use crate::jpeg::{self, only_orientation};

const PNG_CHUNKS: [&[u8; 4]; 12] = [
    b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"sBIT",
    b"pHYs",
];
const WEBP_CHUNKS: [&[u8; 4]; 6] = [b"VP8X", b"ICCP", b"ANIM", b"ALPH", b"VP8 ", b"VP8L"];

/// A file that is cut off is kept as far as it goes. Returns `None` for a format that is not known here.
pub(super) fn strip(file: &[u8]) -> Option<Vec<u8>> {
    match image::guess_format(file).ok()? {
        ImageFormat::Jpeg => Some(jpeg::strip(file, true)),
        ImageFormat::Png => Some(strip_png(file)),
        ImageFormat::WebP => Some(strip_webp(file)),
        ImageFormat::Gif => Some(strip_gif(file)),
        _ => None,
    }
}

fn strip_png(file: &[u8]) -> Vec<u8> {
    let (signature, mut rest) = file.split_at(8);
    let mut kept = signature.to_vec();
    while let Some((length, [kind @ .., _])) =
        rest.split_first_chunk().and_then(|(length, after)| Some((length, after.first_chunk::<5>()?)))
    {
        let chunk;
        (chunk, rest) = rest.split_at(rest.len().min(u32::from_be_bytes(*length) as usize + 12));
        if PNG_CHUNKS.contains(&kind) {
            kept.extend(chunk);
        } else if kind == b"eXIf"
            && let Some(exif) = only_orientation(&chunk[8..])
        {
            let named = [&kind[..], &exif].concat();
            kept.extend(
                [&(exif.len() as u32).to_be_bytes()[..], &named, &crc32fast::hash(&named).to_be_bytes()]
                    .concat(),
            );
        }
        if kind == b"IEND" {
            break;
        }
    }
    kept
}

fn strip_webp(file: &[u8]) -> Vec<u8> {
    const HAS_EXIF: u8 = 0x08;
    const HAS_XMP: u8 = 0x04;
    let (mut kept, mut rest) = (file[..12].to_vec(), &file[12..]);
    let (mut has_frame, mut has_exif) = (false, false);
    while let Some((kind, after)) = rest.split_first_chunk::<4>()
        && let Some(length) = after.first_chunk()
    {
        let chunk;
        (chunk, rest) =
            rest.split_at(rest.len().min((u32::from_le_bytes(*length) as usize).next_multiple_of(2) + 8));
        if WEBP_CHUNKS.contains(&kind) || (kind == b"ANMF" && !std::mem::replace(&mut has_frame, true)) {
            kept.extend(chunk);
        } else if kind == b"EXIF"
            && let Some(exif) = only_orientation(&chunk[8..])
        {
            kept.extend([&kind[..], &(exif.len() as u32).to_le_bytes(), &exif].concat());
            has_exif = true;
        }
    }
    if let [b'V', b'P', b'8', b'X', _, _, _, _, flags, ..] = &mut kept[12..] {
        *flags &= !(HAS_XMP | if has_exif { 0 } else { HAS_EXIF });
    }
    let length = kept.len() as u32 - 8;
    kept[4..8].copy_from_slice(&length.to_le_bytes());
    kept
}

fn strip_gif(file: &[u8]) -> Vec<u8> {
    /// This extension makes a colour of the next frame transparent.
    const GRAPHIC_CONTROL: u8 = 0xf9;
    let Some(GifBlocks { header, blocks, .. }) = GifBlocks::of(file) else { return file.into() };
    let mut kept = header.to_vec();
    for block in blocks {
        if matches!(block, [b',', ..] | [b'!', GRAPHIC_CONTROL, ..]) {
            kept.extend(block);
        }
        if block[0] == b',' {
            break;
        }
    }
    kept.push(b';');
    kept
}
