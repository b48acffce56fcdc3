//! What the marks of a text look like.

use std::ops::Range;

use kurbo::{BezPath, Rect, Shape};
use parley::{Affinity, Cursor, Layout, Selection};

use super::{LAYOUT_SIZE, Text};
use crate::document::{Emphasis, Family};
use crate::geometry::Color;

/// The font of a part of a text.
#[derive(Clone, Copy, PartialEq)]
pub struct FontChoice {
    pub family: Family,
    pub bold: bool,
    pub italic: bool,
    /// The size is in the layout's own space.
    pub size: f32,
}

impl Text {
    pub fn has(&self, emphasis: Emphasis, range: Range<usize>) -> bool {
        (emphasis == Emphasis::Bold && self.bold)
            || (emphasis == Emphasis::Italic && self.italic)
            || self.marks.covers(emphasis, range)
    }

    /// Returns the whole lines that `range` touches, without the last line break.
    pub fn lines_of(&self, range: Range<usize>) -> Range<usize> {
        let end = self.content[range.end..].find('\n').map_or(self.content.len(), |end| range.end + end);
        self.content[..range.start].rfind('\n').map_or(0, |end| end + 1)..end
    }

    pub fn emphasise(&mut self, mut range: Range<usize>, emphasis: Emphasis, is_on: bool) {
        for (whole, kind) in [(&mut self.bold, Emphasis::Bold), (&mut self.italic, Emphasis::Italic)] {
            if kind == emphasis && std::mem::take(whole) {
                self.marks.set(0..self.content.len(), kind, true);
            }
        }
        if emphasis.is_heading() {
            range = self.lines_of(range);
            for other in [Emphasis::Heading, Emphasis::Subheading] {
                self.marks.set(range.clone(), other, false);
            }
        }
        self.marks.set(range, emphasis, is_on);
    }

    /// Returns the font of its letters that have no mark.
    pub fn usual_font(&self) -> FontChoice {
        FontChoice { family: self.family, bold: self.bold, italic: self.italic, size: LAYOUT_SIZE }
    }

    /// Divides `range` into parts that each have one font.
    pub fn fonts_in(&self, range: Range<usize>) -> Vec<(Range<usize>, FontChoice)> {
        let font = |piece: Range<usize>| {
            let has = |emphasis| self.has(emphasis, piece.clone());
            let growth = if has(Emphasis::Heading) {
                1.6
            } else if has(Emphasis::Subheading) {
                1.25
            } else {
                1.0
            };
            let family = if has(Emphasis::Code) { Family::Mono } else { self.family };
            let (bold, italic) = (has(Emphasis::Bold) || growth > 1.0, has(Emphasis::Italic));
            (piece, FontChoice { family, bold, italic, size: growth * LAYOUT_SIZE })
        };
        let mut fonts = Vec::from_iter(self.marks.pieces(range).into_iter().map(font));
        fonts.dedup_by(|(next, font), (joined, earlier)| {
            joined.end = if font == earlier { next.end } else { joined.end };
            font == earlier
        });
        fonts
    }

    /// Returns the lines under and through the text and the tint on its code, in the layout's own space.
    pub fn decorations(&self, layout: &Layout<()>) -> impl Iterator<Item = (BezPath, Color)> {
        let decorate = move |(emphasis, range): (Emphasis, Range<usize>)| {
            // These are in ems below the baseline.
            let (top, bottom, color) = match emphasis {
                Emphasis::Underline => (0.1, 0.16, self.color),
                Emphasis::Strikethrough => (-0.31, -0.25, self.color),
                Emphasis::Code => (-0.9, 0.27, self.color.with_alpha(self.color.0[3] / 12)),
                _ => return None,
            };
            let ends = [(range.start, Affinity::Downstream), (range.end, Affinity::Upstream)];
            let [start, end] = ends.map(|(index, affinity)| Cursor::from_byte_index(layout, index, affinity));
            let mut path = BezPath::new();
            for (span, line) in Selection::new(start, end).geometry(layout) {
                let metrics = layout.get(line)?.metrics();
                let (baseline, em) =
                    (f64::from(metrics.baseline), f64::from(metrics.line_height) / self.line_height);
                path.extend(
                    Rect::new(span.x0, baseline + top * em, span.x1, baseline + bottom * em)
                        .path_elements(0.1),
                );
            }
            Some((path, color))
        };
        self.marks.iter().filter_map(decorate)
    }
}
