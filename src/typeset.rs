//! From LaTeX to outlines, by RaTeX. Some sources exhaust the memory, so only a worker process calls this.

use kurbo::{Affine, BezPath, PathEl, Rect, Shape};
use ratex_font::{FontId, katex_ttf_glyph_char};
use ratex_layout::{LayoutOptions, layout, to_display_list, validate_layout};
use ratex_types::display_item::DisplayItem;
use ratex_types::path_command::PathCommand;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use skia_safe::{Font, FontHinting, FontMgr};

use crate::document::{Family, Formula, FormulaOutline, MAX_LATEX_BYTES, Text, text_outline};
use crate::geometry::{Color, WorldSize, curves};

/// Neither side of a formula may be longer than this many ems.
const LONGEST_SIDE: f64 = 1000.0;
const MOST_SIGNS: usize = 20_000;
/// These lengths are in ems.
const PATH_WIDTH: f64 = 0.04;
const DASH: f64 = 0.16;
/// No source can name this colour, so it marks what takes the colour of its object.
const UNCOLOURED: ratex_types::color::Color = ratex_types::color::Color { r: 0.0, g: 0.0, b: 1e-4, a: 1.0 };

#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
#[error("{message}{}", at.map_or(String::new(), |(start, _)| format!(", at character {}", start + 1)))]
pub struct LatexError {
    pub message: String,
    /// The mistake runs from the first of these characters of the source up to the second.
    pub at: Option<(usize, usize)>,
}

impl LatexError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), at: None }
    }
}

#[derive(Default)]
pub struct Typesetter {
    fonts: FxHashMap<String, Option<Font>>,
}

impl Typesetter {
    pub fn typeset(&mut self, latex: &str) -> Result<Formula, LatexError> {
        if latex.len() > MAX_LATEX_BYTES {
            return Err(LatexError::new("The limit for one formula is 16 KB"));
        }
        let (offset, source) = without_delimiters(latex);
        let tree = ratex_parser::parser::parse(source).map_err(|error| {
            let characters = |byte: usize| latex[..latex.floor_char_boundary(offset + byte)].chars().count();
            let at = error.loc.map(|place| (characters(place.start), characters(place.end)));
            LatexError { message: format!("{:.200}", error.message), at }
        })?;
        let boxes = layout(&tree, &LayoutOptions::default().with_color(UNCOLOURED));
        validate_layout(&boxes).map_err(LatexError::new)?;
        let list = to_display_list(&boxes);
        let size = WorldSize::new(list.width, list.height + list.depth);
        let is_within = |side: f64| side <= LONGEST_SIDE;
        if !is_within(size.width) || !is_within(size.height) || list.items.len() > MOST_SIGNS {
            return Err(LatexError::new("The formula is too large"));
        }

        let mut outlines = Vec::<FormulaOutline>::new();
        let mut follows_glyph = false;
        for item in &list.items {
            let (paths, color) = self.shapes(item);
            let color = (color != UNCOLOURED).then(|| {
                Color([color.r, color.g, color.b, color.a].map(|share| (share * 255.0).round() as u8))
            });
            // A font's contours all turn the same way, so its glyphs can share a path. Others might cancel
            // out.
            let is_glyph = matches!(item, DisplayItem::GlyphPath { .. });
            for path in paths.into_iter().filter(|path| !path.is_empty()) {
                let outline = FormulaOutline::new(color, Affine::scale(Formula::EM) * path);
                match outlines.last_mut().filter(|last| is_glyph && follows_glyph && last.0 == color) {
                    Some(last) => last.1.extend(outline.1),
                    None => outlines.push(outline),
                }
                follows_glyph = is_glyph;
            }
        }
        if outlines.is_empty() {
            return Err(LatexError::new("The formula is empty"));
        }
        let size = (size * Formula::EM).round().max(WorldSize::splat(Formula::EM / 10.0));
        Ok(Formula { latex: latex.into(), size, outlines, is_unfinished: false })
    }

    /// The shapes are in ems, and each is filled by itself.
    fn shapes(&mut self, item: &DisplayItem) -> (Vec<BezPath>, ratex_types::color::Color) {
        let rectangle =
            |x: f64, y: f64, width: f64, height: f64| Rect::new(x, y, x + width, y + height).to_path(0.0);
        match *item {
            DisplayItem::GlyphPath { x, y, scale, ref font, char_code, color } => {
                let place = Affine::translate((x, y)) * Affine::scale(scale / Formula::EM);
                (vec![place * self.glyph(font, char_code)], color)
            }
            DisplayItem::Line { x, y, width, thickness, color, dashed } => {
                let (dash, count) =
                    if dashed { (DASH, (width.min(LONGEST_SIDE) / DASH / 2.0).ceil()) } else { (width, 1.0) };
                let starts = (0..count as u32).map(|number| 2.0 * dash * f64::from(number));
                let dashes = starts.flat_map(|start| {
                    rectangle(x + start, y - thickness / 2.0, dash.min(width - start), thickness)
                });
                (vec![dashes.collect()], color)
            }
            DisplayItem::Rect { x, y, width, height, color } => (vec![rectangle(x, y, width, height)], color),
            DisplayItem::Path { x, y, ref commands, fill, color } => {
                let elements = Vec::from_iter(
                    commands.iter().map(|&command| Affine::translate((x, y)) * element(command)),
                );
                let contours = elements.chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)));
                let contours = contours.filter(|contour| matches!(contour[0], PathEl::MoveTo(_)));
                let shape = |contour: &[PathEl]| match fill {
                    true => BezPath::from_vec(contour.into()),
                    false => kurbo::stroke(
                        contour.iter().copied(),
                        &kurbo::Stroke::new(PATH_WIDTH),
                        &Default::default(),
                        1e-3,
                    ),
                };
                (contours.map(shape).collect(), color)
            }
        }
    }

    /// The glyph stands on the origin, and is in thousandths of an em.
    fn glyph(&mut self, font_name: &str, code: u32) -> BezPath {
        let load = || {
            let bytes = ratex_katex_fonts::ttf_bytes(&format!("KaTeX_{font_name}.ttf"))?;
            let mut font = Font::new(FontMgr::new().new_from_data(&bytes, 0)?, Formula::EM as f32);
            font.set_hinting(FontHinting::None);
            Some(font)
        };
        let font = self.fonts.entry(font_name.into()).or_insert_with(load);
        if let Some((font, id)) = font.as_ref().zip(FontId::parse(font_name))
            && let glyph @ 1.. = font.unichar_to_glyph(katex_ttf_glyph_char(id, code) as i32)
        {
            return font.get_path(glyph).map(|path| curves(&path)).unwrap_or_default();
        }
        // KaTeX's fonts have few scripts, so the rest comes from the board's fonts and the system's.
        let letter = Text::new(String::from_iter(char::from_u32(code)), 0.85 * Formula::EM, Color::INK);
        let text = Text { family: Family::Serif, ..letter };
        let layout = text.layout(None);
        let baseline = layout.lines().next().map_or(0.0, |line| line.metrics().baseline);
        Affine::scale(text.scale()) * Affine::translate((0.0, -f64::from(baseline))) * text_outline(&layout)
    }
}

/// Returns a formula that was copied with `\[…\]`, `\(…\)` or `$$…$$` without those, and where it starts.
fn without_delimiters(latex: &str) -> (usize, &str) {
    let (trimmed, indent) = (latex.trim(), latex.len() - latex.trim_start().len());
    let inner = |(open, close): (&str, &str)| {
        Some((indent + open.len(), trimmed.strip_prefix(open)?.strip_suffix(close)?))
    };
    [("\\[", "\\]"), ("\\(", "\\)"), ("$$", "$$")].into_iter().find_map(inner).unwrap_or((0, latex))
}

fn element(command: PathCommand) -> PathEl {
    match command {
        PathCommand::MoveTo { x, y } => PathEl::MoveTo((x, y).into()),
        PathCommand::LineTo { x, y } => PathEl::LineTo((x, y).into()),
        PathCommand::QuadTo { x1, y1, x, y } => PathEl::QuadTo((x1, y1).into(), (x, y).into()),
        PathCommand::CubicTo { x1, y1, x2, y2, x, y } => {
            PathEl::CurveTo((x1, y1).into(), (x2, y2).into(), (x, y).into())
        }
        PathCommand::Close => PathEl::ClosePath,
    }
}
