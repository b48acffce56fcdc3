//! Following the text operators of a content stream, and taking single letters out of them.

use std::rc::Rc;

use euclid::default::{Box2D, Transform2D, Vector2D};
use lopdf::content::Operation;
use lopdf::{Object, StringFormat};

use super::areas::EVERYWHERE;
use super::content::number_at;
use super::metrics::Metrics;

/// The part of the graphics state that is about text.
#[derive(Clone)]
pub(super) struct TextStyle {
    pub font: Rc<Metrics>,
    pub size: f64,
    is_clip: bool,
    letter_spacing: f64,
    word_spacing: f64,
    horizontal_scale: f64,
    leading: f64,
    rise: f64,
}

impl Default for TextStyle {
    fn default() -> Self {
        Self {
            font: Rc::default(),
            size: 0.0,
            is_clip: false,
            letter_spacing: 0.0,
            word_spacing: 0.0,
            horizontal_scale: 1.0,
            leading: 0.0,
            rise: 0.0,
        }
    }
}

#[derive(Default)]
pub(super) struct TextPosition {
    line_start: Transform2D<f64>,
    offset: Vector2D<f64>,
    /// The offset may be off by this much, after glyphs of unknown width.
    error: f64,
}

impl TextPosition {
    /// Follows an operation that sets the style or the position. Any other is ignored.
    pub fn follow(&mut self, style: &mut TextStyle, Operation { operator, operands }: &Operation) {
        let number = |at| number_at(operands, at);
        match operator.as_str() {
            "Tr" => style.is_clip = number(0) >= 4.0,
            "Tc" => style.letter_spacing = number(0),
            "Tw" => style.word_spacing = number(0),
            "Tz" => style.horizontal_scale = number(0) / 100.0,
            "TL" => style.leading = number(0),
            "Ts" => style.rise = number(0),
            "BT" => *self = Self::default(),
            "Tm" => self.start_line(Transform2D::from_array(std::array::from_fn(number))),
            "Td" => self.move_line(number(0), number(1)),
            "TD" => {
                style.leading = -number(1);
                self.move_line(number(0), number(1));
            }
            "T*" => self.move_line(0.0, -style.leading),
            _ => {}
        }
    }

    fn start_line(&mut self, line_start: Transform2D<f64>) {
        *self = Self { line_start, ..Self::default() };
    }

    fn move_line(&mut self, x: f64, y: f64) {
        self.start_line(self.line_start.pre_translate((x, y).into()));
    }

    /// Moves past `parts`, which are strings and gaps as in a `TJ`. If any letter is not seen, gives
    /// the parts with a gap in the place of each stretch of such letters.
    pub fn show(
        &mut self,
        style: &TextStyle,
        parts: &[Object],
        is_seen: impl Fn(Box2D<f64>) -> bool,
    ) -> Option<Vec<Object>> {
        let direction: Vector2D<f64> =
            if style.font.is_vertical { (0.0, 1.0).into() } else { (style.horizontal_scale, 0.0).into() };
        let (mut kept, mut has_removed) = (Vec::new(), false);
        for part in parts {
            let Ok(string) = part.as_str() else {
                let gap = part.as_float_f64().unwrap_or(0.0);
                self.offset -= direction * gap / 1000.0 * style.size;
                add_gap(&mut kept, gap);
                continue;
            };
            for glyph in style.font.glyphs(string) {
                if !glyph.is_advance_known {
                    self.error += glyph.code.len() as f64 * (style.size.abs() + style.letter_spacing.abs());
                }
                let to_line = Transform2D::scale(style.size * style.horizontal_scale, style.size)
                    .then_translate(self.offset + Vector2D::new(0.0, style.rise));
                let doubt = direction.abs() * self.error;
                let bounds = glyph.bounds.map_or(EVERYWHERE, |bounds| {
                    let on_line = to_line.outer_transformed_box(&bounds).inflate(doubt.x, doubt.y);
                    self.line_start.outer_transformed_box(&on_line)
                });
                let advance = if style.font.is_vertical { -glyph.advance } else { glyph.advance };
                let word_spacing = if glyph.code == b" " { style.word_spacing } else { 0.0 };
                let step = advance * style.size + style.letter_spacing + word_spacing;
                self.offset += direction * step;
                if style.is_clip || is_seen(bounds) {
                    add_code(&mut kept, glyph.code);
                } else {
                    has_removed = true;
                    add_gap(&mut kept, if style.size == 0.0 { 0.0 } else { -1000.0 * step / style.size });
                }
            }
        }
        has_removed.then_some(kept)
    }
}

fn add_code(parts: &mut Vec<Object>, code: &[u8]) {
    match parts.last_mut() {
        Some(Object::String(string, _)) => string.extend(code),
        _ => parts.push(Object::String(code.into(), StringFormat::Literal)),
    }
}

/// Gaps are summed, since the width of each letter would give the word away.
fn add_gap(parts: &mut Vec<Object>, gap: f64) {
    let before = parts.pop_if(|last| last.as_str().is_err()).and_then(|last| last.as_float_f64().ok());
    parts.push((before.unwrap_or(0.0) + gap).into());
}
