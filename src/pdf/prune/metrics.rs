//! How far a font's glyphs advance and reach, which tells where each letter of a string lands.

use euclid::default::Box2D;
use lopdf::{Dictionary, Document, Object};
use pdfium_render::prelude::Pdfium;
use rustc_hash::FxHashMap;

use super::rectangle;
use crate::pdf::ffi::RawDocument;
use crate::pdf::objects::{array, dictionary, name, numbers};

/// A glyph is taken to reach this many ems around its advance, where its font says no more.
const USUAL_REACH: Box2D<f64> = Box2D::new(euclid::point2(-0.3, -0.3), euclid::point2(0.3, 1.0));
/// An accent, which has no width, may lie this far from its origin.
const ACCENT_REACH: f64 = 1.5;
/// This width stands in for an unknown one, for each byte of the string.
const GUESSED_WIDTH: f64 = 0.5;

/// Lengths are in ems.
#[derive(Default)]
pub(super) struct Metrics {
    pub is_vertical: bool,
    /// 0 if the lengths of its codes are not known, so that a string cannot be split.
    code_bytes: usize,
    widths: FxHashMap<u32, f64>,
    default_width: Option<f64>,
    /// `None` if its glyphs may be of any size.
    reach: Option<Box2D<f64>>,
}

pub(super) struct Glyph<'a> {
    pub code: &'a [u8],
    pub advance: f64,
    pub is_advance_known: bool,
    /// The box is relative to its origin.
    pub bounds: Option<Box2D<f64>>,
}

impl Metrics {
    pub fn of(pdfium: &Pdfium, source: &Document, font: &Dictionary) -> Self {
        let descendant = array(source, font, "DescendantFonts").first();
        match descendant.and_then(|descendant| source.dereference(descendant).ok()?.1.as_dict().ok()) {
            Some(descendant) => Self::composite(source, name(source, font, "Encoding"), descendant),
            None => Self::simple(pdfium, source, font),
        }
    }

    fn simple(pdfium: &Pdfium, source: &Document, font: &Dictionary) -> Self {
        let matrix = numbers::<6>(source, array(source, font, "FontMatrix"));
        let first = font.get_deref(b"FirstChar", source).and_then(Object::as_i64).unwrap_or(0) as u32;
        let unit = matrix.map_or(0.001, |matrix| matrix[0]);
        let listed = (first..=255).zip(array(source, font, "Widths"));
        let mut widths: FxHashMap<_, _> =
            listed.filter_map(|(code, width)| Some((code, number(source, width)? * unit))).collect();
        if widths.is_empty() && dictionary(source, font, "Encoding").is_none() {
            widths.extend(standard_widths(pdfium, name(source, font, "BaseFont")).into_iter().flatten());
        }
        let reach = match matrix.map(euclid::Transform2D::from_array) {
            Some(matrix) => rectangle(source, font, "FontBBox")
                .filter(|bounds| !bounds.is_empty())
                .map(|bounds| matrix.outer_transformed_box(&bounds).union(&USUAL_REACH)),
            None => Some(reach(source, font)),
        };
        Self { is_vertical: false, code_bytes: 1, widths, default_width: None, reach }
    }

    fn composite(source: &Document, encoding: &[u8], font: &Dictionary) -> Self {
        let (is_z_key, is_vertical) = (encoding.starts_with(b"Identity"), encoding.ends_with(b"V"));
        let mut metrics = Self { is_vertical, code_bytes: 2 * usize::from(is_z_key), ..Self::default() };
        // An encoding of the file's own may run either way.
        metrics.reach = (!encoding.is_empty()).then(|| reach(source, font));
        if is_z_key && is_vertical {
            let default = numbers(source, array(source, font, "DW2")).map_or(1000.0, |[_, down]| -down);
            metrics.default_width = (!font.has(b"W2")).then_some(default / 1000.0);
        } else if is_z_key {
            let default = font.get(b"DW").ok().and_then(|width| number(source, width));
            metrics.default_width = Some(default.unwrap_or(1000.0) / 1000.0);
            metrics.add_ranges(source, array(source, font, "W"));
        }
        metrics
    }

    /// Each is a code and a list of widths, or two codes and the width of all between them.
    fn add_ranges(&mut self, source: &Document, ranges: &[Object]) -> Option<()> {
        let mut items = ranges.iter().filter_map(|item| Some(source.dereference(item).ok()?.1));
        let (code, width) = (
            |item| number(source, item).map(|code| u32::from(code as u16)),
            |item| number(source, item).map(|width| width / 1000.0),
        );
        loop {
            match (code(items.next()?)?, items.next()?) {
                (first, Object::Array(widths)) => {
                    self.widths.extend((first..).zip(widths.iter().map_while(width)))
                }
                (first, last) => {
                    let shared = width(items.next()?)?;
                    self.widths.extend((first..=code(last)?).map(|code| (code, shared)));
                }
            }
        }
    }

    pub fn glyphs<'a>(&self, string: &'a [u8]) -> impl Iterator<Item = Glyph<'a>> {
        let length = if self.code_bytes == 0 { string.len().max(1) } else { self.code_bytes };
        string.chunks(length).map(|code| {
            let value = code.iter().fold(0u32, |value, &byte| value << 8 | u32::from(byte));
            let width = self.widths.get(&value).copied().or(self.default_width);
            let advance = width.unwrap_or(GUESSED_WIDTH * code.len() as f64);
            let bounds = self.reach.map(|reach| match advance {
                _ if self.is_vertical => Box2D::new((-1.0, -advance - 0.5).into(), (1.0, 0.5).into()),
                0.0 => reach.inflate(ACCENT_REACH, 0.0),
                _ => reach.union(&reach.translate((advance, 0.0).into())),
            });
            Glyph { code, advance, is_advance_known: width.is_some(), bounds }
        })
    }
}

/// Mathematical fonts reach far below the line, and say so.
fn reach(source: &Document, font: &Dictionary) -> Box2D<f64> {
    let stated =
        dictionary(source, font, "FontDescriptor").and_then(|own| rectangle(source, own, "FontBBox"));
    stated.map_or(USUAL_REACH, |stated| {
        USUAL_REACH
            .union(&Box2D::new((0.0, stated.min.y / 1000.0).into(), (0.1, stated.max.y / 1000.0).into()))
    })
}

/// A file need not list the widths of the 14 fonts that every viewer has. All encodings agree on ASCII.
fn standard_widths(pdfium: &Pdfium, font_name: &[u8]) -> Option<Vec<(u32, f64)>> {
    RawDocument::new(&pdfium.create_new_pdf().ok()?).standard_widths(str::from_utf8(font_name).ok()?, 32..127)
}

fn number(source: &Document, item: &Object) -> Option<f64> {
    source.dereference(item).ok()?.1.as_float_f64().ok()
}
