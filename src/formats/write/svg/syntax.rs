//! How SVG spells paths, colours, transforms and pictures.

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use euclid::default::{Box2D, Transform2D};
use kurbo::{Affine, BezPath, PathEl};

use crate::document::{Family, FontChoice};
use crate::formats::encode_png;
use crate::geometry::{Color, affine};

/// Returns path data, rounded to about a hundredth of `detail`. Steps are relative, and so short.
pub(super) fn data(path: &BezPath, place: Affine, detail: f64) -> String {
    use std::fmt::Write;
    let precision = 10f64.powf((2.0 - detail.log10()).ceil().clamp(0.0, 12.0));
    let (mut text, mut at, mut start) = (String::new(), kurbo::Vec2::ZERO, kurbo::Vec2::ZERO);
    for element in path {
        let (command, points) = match place * element {
            PathEl::MoveTo(to) => ('M', vec![to]),
            PathEl::LineTo(to) => ('l', vec![to]),
            PathEl::QuadTo(a, to) => ('q', vec![a, to]),
            PathEl::CurveTo(a, b, to) => ('c', vec![a, b, to]),
            PathEl::ClosePath => ('z', vec![]),
        };
        text.push(command);
        let from = if command == 'M' { kurbo::Vec2::ZERO } else { at };
        at = start;
        for (index, point) in points.into_iter().enumerate() {
            at = (point.to_vec2() * precision).round();
            let (step, space) = (at - from, if index == 0 { "" } else { " " });
            let _ = write!(text, "{space}{} {}", step.x / precision + 0.0, step.y / precision + 0.0);
        }
        start = if command == 'M' { at } else { start };
    }
    text
}

pub(super) fn paint(name: &str, color: Color) -> String {
    match color.0[3] {
        0 => format!(r#" {name}="none""#),
        255 => format!(r#" {name}="{color}""#),
        alpha => {
            format!(r#" {name}="{}" {name}-opacity="{:.3}""#, color.with_alpha(255), f32::from(alpha) / 255.0)
        }
    }
}

pub(super) fn font(FontChoice { family, bold, italic, size }: FontChoice) -> String {
    let generic = match family {
        Family::Sans => "sans-serif",
        Family::Serif => "serif",
        Family::Mono => "monospace",
    };
    let (weight, slant) = (
        if bold { r#" font-weight="bold""# } else { "" },
        if italic { r#" font-style="italic""# } else { "" },
    );
    format!(r#" font-family="{}, {generic}" font-size="{size}"{weight}{slant}"#, family.font_name())
}

pub(super) fn escaped(words: &str) -> String {
    // XML cannot hold these at all.
    let is_forbidden = |each: char| (each < ' ' && each != '\t') || matches!(each, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(words.replace(is_forbidden, "\u{fffd}")).into()
}

pub(super) fn spaced(numbers: impl Iterator<Item = f64>) -> String {
    numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}

pub(super) fn matrix(transform: Transform2D<f64>) -> String {
    format!("matrix({})", spaced(affine(&transform).as_coeffs().into_iter()))
}

pub(super) fn rect(rect: Box2D<f32>) -> String {
    format!(r#"x="{}" y="{}" width="{}" height="{}""#, rect.min.x, rect.min.y, rect.width(), rect.height())
}

pub(super) fn image(
    out: &mut Vec<u8>,
    place: Box2D<f32>,
    kind: &str,
    bytes: &[u8],
    extras: &str,
) -> Result<()> {
    let data = base64::prelude::BASE64_STANDARD.encode(bytes);
    let place = format!(r#"{} preserveAspectRatio="none"{extras}"#, rect(place));
    Ok(write!(out, r#"<image {place} xlink:href="data:image/{kind};base64,{data}"/>"#)?)
}

pub(in crate::formats::write) fn png_of(image: &skia_safe::Image) -> Result<Vec<u8>> {
    use skia_safe::{AlphaType, ColorType, ImageInfo, image::CachingHint};
    let info = ImageInfo::new(image.dimensions(), ColorType::RGBA8888, AlphaType::Unpremul, None);
    let mut pixels = vec![0u8; info.compute_min_byte_size()];
    let is_read = image.read_pixels(&info, &mut pixels, info.min_row_bytes(), (0, 0), CachingHint::Disallow);
    anyhow::ensure!(is_read, "a picture cannot be read");
    encode_png(image.width() as u32, image.height() as u32, &pixels)
}
