//! Converting a picture's colours from its ICC profile to sRGB, in which the board is painted.

use std::sync::Arc;

use image::{DynamicImage, ImageBuffer, RgbImage};
use moxcms::{ColorProfile, DataColorSpace, Layout, Transform8BitExecutor, TransformOptions};
use rayon::prelude::*;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

const PIXELS_A_BLOCK: usize = 1 << 16;

/// Returns `None` if the profile is damaged or changes nothing. `file` is what `picture` was decoded from.
pub(crate) fn to_srgb(picture: &DynamicImage, profile: &[u8], file: &[u8]) -> Option<DynamicImage> {
    let profile = ColorProfile::new_from_slice(profile).ok()?;
    let (width, height, color) = (picture.width(), picture.height(), picture.color());
    let opaque = |pixels: &[u8], layout, channels| {
        let pixels = convert(&profile, pixels, (layout, channels), (Layout::Rgb, 3))?;
        Some(DynamicImage::from(RgbImage::from_raw(width, height, pixels)?))
    };
    let translucent = |pixels: &[u8], layout, channels| {
        let pixels = convert(&profile, pixels, (layout, channels), (Layout::Rgba, 4))?;
        Some(DynamicImage::ImageRgba8(ImageBuffer::from_raw(width, height, pixels)?))
    };
    match (profile.color_space, color.has_alpha()) {
        (DataColorSpace::Rgb, _) if is_like_srgb(&profile) => None,
        (DataColorSpace::Rgb, false) if let Some(rgb) = picture.as_rgb8() => opaque(rgb, Layout::Rgb, 3),
        (DataColorSpace::Rgb, false) => opaque(&picture.to_rgb8(), Layout::Rgb, 3),
        (DataColorSpace::Rgb, true) => translucent(&picture.to_rgba8(), Layout::Rgba, 4),
        (DataColorSpace::Gray, false) if !color.has_color() => opaque(&picture.to_luma8(), Layout::Gray, 1),
        (DataColorSpace::Gray, true) if !color.has_color() => {
            translucent(&picture.to_luma_alpha8(), Layout::GrayAlpha, 2)
        }
        (DataColorSpace::Cmyk, false) => {
            // moxcms takes four inks in the layout of RGBA.
            let inks = jpeg_inks(file).or_else(|| super::tiff::inks(file))?;
            let mut picture = opaque(&inks, Layout::Rgba, 4)?;
            let black = convert(&profile, &[255; 4], (Layout::Rgba, 4), (Layout::Rgb, 3))?;
            compensate_black_point(picture.as_mut_rgb8()?, black[1]);
            Some(picture)
        }
        _ => None,
    }
}

/// Makes the darkest that ink can be, `black`, the screen's black, as image editors do.
fn compensate_black_point(channels: &mut [u8], black: u8) {
    let (curve, level) = (moxcms::TransferCharacteristics::Srgb, |channel: u8| f64::from(channel) / 255.0);
    let floor = curve.linearize(level(black.min(127)));
    let stretched =
        |channel| curve.gamma(((curve.linearize(level(channel)) - floor) / (1.0 - floor)).max(0.0));
    let table: [u8; 256] = std::array::from_fn(|channel| (255.0 * stretched(channel as u8)).round() as u8);
    channels.iter_mut().for_each(|channel| *channel = table[usize::from(*channel)]);
}

fn transform(profile: &ColorProfile, from: Layout, to: Layout) -> Option<Arc<Transform8BitExecutor>> {
    profile.create_transform_8bit(from, &ColorProfile::new_srgb(), to, TransformOptions::default()).ok()
}

/// Most cameras attach a profile that says sRGB in other words.
fn is_like_srgb(profile: &ColorProfile) -> bool {
    let (probes, mut converted) =
        ([200, 60, 60, 60, 200, 60, 60, 60, 200, 30, 30, 30, 128, 128, 128], [0; 15]);
    transform(profile, Layout::Rgb, Layout::Rgb)
        .is_some_and(|rgb| rgb.transform(&probes, &mut converted).is_ok())
        && probes.into_iter().zip(converted).all(|(before, after): (u8, u8)| before.abs_diff(after) <= 1)
}

/// Each layout comes with its number of channels.
fn convert(
    profile: &ColorProfile,
    pixels: &[u8],
    from: (Layout, usize),
    to: (Layout, usize),
) -> Option<Vec<u8>> {
    let (transform, mut converted) =
        (transform(profile, from.0, to.0)?, vec![0; pixels.len() / from.1 * to.1]);
    let blocks =
        pixels.par_chunks(PIXELS_A_BLOCK * from.1).zip(converted.par_chunks_mut(PIXELS_A_BLOCK * to.1));
    blocks.try_for_each(|(before, after)| transform.transform(before, after)).ok()?;
    Some(converted)
}

/// The `image` crate turns inks into RGB by a simple formula, so they are decoded again as they are.
fn jpeg_inks(file: &[u8]) -> Option<Vec<u8>> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().ok()?;
    let stored = decoder.input_colorspace().filter(|stored| stored.num_components() == 4)?;
    decoder.set_options(options.jpeg_set_out_colorspace(stored));
    let mut inks = decoder.decode().ok()?;
    // Photoshop stores each ink inverted, and every other program follows it.
    inks.par_chunks_exact_mut(4).for_each(|pixel| {
        if stored == ColorSpace::YCCK {
            let [luma, blue, red] =
                [f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0];
            let cmy = [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue];
            pixel[..3].copy_from_slice(&cmy.map(|ink| 255 - ink.round() as u8));
        }
        pixel.iter_mut().for_each(|ink| *ink = 255 - *ink);
    });
    Some(inks)
}
