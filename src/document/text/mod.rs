//! Typed text, and its layout by parley: wrapping, right-to-left scripts and font fallback.

pub(super) mod emoji;
pub(super) mod emphasis;
pub(super) mod fonts;
pub(super) mod marks;
pub(super) mod shared_layout;
pub(super) mod typefaces;

use kurbo::BezPath;
use parley::{
    Alignment, BreakReason, FontFamily, FontFamilyName, FontStyle, FontWeight, GenericFamily, Layout,
    LineHeight, OverflowWrap, PlainEditor, PositionedLayoutItem, StyleProperty,
};
use serde::{Deserialize, Serialize};

use super::{Family, skia_font, typeface};
use crate::geometry::{Color, WorldSize, curves};
use emoji::emoji_ranges;
use fonts::with_fonts;

/// Text is laid out at this size and then scaled, so that it wraps alike at any size and zoom.
pub const LAYOUT_SIZE: f32 = 32.0;
pub const MAX_TEXT_BYTES: usize = 1 << 20;

/// Text that was measured in a narrower font is condensed by up to this much, in these steps.
pub(super) const MOST_CONDENSING: f64 = 1.5;
const CONDENSING_STEP: f64 = 1.02;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Align {
    /// Text starts on the left, or on the right in a right-to-left script.
    #[default]
    Start,
    #[serde(alias = "centre")]
    Center,
    End,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub content: String,
    /// An em is this many units.
    pub size: f64,
    pub color: Color,
    pub align: Align,
    pub family: Family,
    pub bold: bool,
    pub italic: bool,
    pub marks: marks::Marks,
    /// Lines are this many ems apart.
    pub line_height: f64,
}

impl Text {
    pub const USUAL_LINE_HEIGHT: f64 = 1.25;
    pub const LINE_HEIGHTS: std::ops::RangeInclusive<f64> = 0.5..=10.0;

    pub fn new(content: String, size: f64, color: Color) -> Self {
        let (align, family, line_height) = (Align::Start, Family::Sans, Self::USUAL_LINE_HEIGHT);
        Self {
            content,
            size,
            color,
            align,
            family,
            bold: false,
            italic: false,
            marks: Default::default(),
            line_height,
        }
    }

    /// Returns how many units of the board one unit of the layout is.
    pub fn scale(&self) -> f64 {
        self.size / f64::from(LAYOUT_SIZE)
    }

    fn styles(&self) -> [StyleProperty<'static, ()>; 5] {
        [
            fonts_after(None, self.family),
            StyleProperty::LineHeight(LineHeight::FontSizeRelative(self.line_height as f32)),
            StyleProperty::OverflowWrap(OverflowWrap::BreakWord),
            StyleProperty::FontWeight(if self.bold { FontWeight::BOLD } else { FontWeight::NORMAL }),
            StyleProperty::FontStyle(if self.italic { FontStyle::Italic } else { FontStyle::Normal }),
        ]
    }

    fn alignment(&self) -> Alignment {
        match self.align {
            Align::Start => Alignment::Start,
            Align::Center => Alignment::Center,
            Align::End => Alignment::End,
        }
    }

    /// Gives an editor this text's style, and wraps it at `width` units. An editor has one font for
    /// all of its text, so what is shown and pointed at is [`Self::layout`].
    pub fn configure(&self, editor: &mut PlainEditor<()>, width: Option<f64>) {
        for style in self.styles() {
            editor.edit_styles().insert(style);
        }
        editor.set_quantize(false);
        editor.set_width(width.map(|width| (width / self.scale()) as f32));
        editor.set_alignment(self.alignment());
    }

    pub fn editor(&self, width: Option<f64>) -> PlainEditor<()> {
        let mut editor = PlainEditor::new(LAYOUT_SIZE);
        editor.set_text(&self.content);
        self.configure(&mut editor, width);
        editor
    }

    pub fn layout(&self, width: Option<f64>) -> Layout<()> {
        // Fonts have no shape for these, and a space keeps every letter's position in the text.
        let shown = self.content.replace(['\t', '\r'], " ");
        let mut layout = with_fonts(|fonts, scratch| {
            let mut builder = scratch.ranged_builder(fonts, &shown, 1.0, false);
            builder.push_default(StyleProperty::FontSize(LAYOUT_SIZE));
            for style in self.styles() {
                builder.push_default(style);
            }
            for (range, font) in self.fonts_in(0..shown.len()).into_iter().filter(|_| !self.marks.is_empty())
            {
                let (weight, slant) = (
                    if font.bold { FontWeight::BOLD } else { FontWeight::NORMAL },
                    if font.italic { FontStyle::Italic } else { FontStyle::Normal },
                );
                for style in [
                    fonts_after(None, font.family),
                    StyleProperty::FontSize(font.size),
                    StyleProperty::FontWeight(weight),
                    StyleProperty::FontStyle(slant),
                ] {
                    builder.push(style, range.clone());
                }
            }
            for range in emoji_ranges(&shown) {
                builder.push(fonts_after(Some(GenericFamily::Emoji.into()), self.family), range.clone());
                // An emoji font has no bold or italic, and a synthetic one smears it.
                builder.push(StyleProperty::FontWeight(FontWeight::NORMAL), range.clone());
                builder.push(StyleProperty::FontStyle(FontStyle::Normal), range);
            }
            builder.build(&shown)
        });
        layout.set_alignment(self.alignment(), Default::default());
        layout.break_all_lines(width.map(|width| (width / self.scale()) as f32));
        layout
    }

    /// Wraps at `room`'s width if that breaks no word and fits its height. Otherwise the text may have
    /// been measured in another font, and is wrapped at the least greater width that does.
    /// Returns that width too.
    pub fn layout_within(&self, room: WorldSize) -> (Layout<()>, f64) {
        let fits = |layout: &Layout<()>| {
            self.extent(layout).height <= room.height * 1.001
                && layout.lines().all(|line| line.break_reason() != BreakReason::Emergency)
        };
        let natural = self.layout(Some(room.width));
        if fits(&natural) {
            return (natural, room.width);
        }
        let factors = std::iter::successors(Some(CONDENSING_STEP), |factor| Some(factor * CONDENSING_STEP));
        let factors = factors.take_while(|&factor| factor <= MOST_CONDENSING);
        let widths: Vec<_> = factors.map(|factor| room.width * factor).collect();
        match widths.get(widths.partition_point(|&width| !fits(&self.layout(Some(width))))) {
            Some(&width) => (self.layout(Some(width)), width),
            None => (natural, room.width),
        }
    }

    /// Returns the room that a layout of this text takes, in units.
    pub fn extent(&self, layout: &Layout<()>) -> WorldSize {
        let height = layout.height().max(self.line_height as f32 * LAYOUT_SIZE);
        WorldSize::new(layout.full_width().into(), height.into()) * self.scale()
    }
}

fn fonts_after(first: Option<FontFamilyName<'static>>, family: Family) -> StyleProperty<'static, ()> {
    // The sans has the most scripts, so it stands in for the other two before the system does.
    let own = [family, Family::Sans].map(|family| FontFamilyName::Named(family.private_name().into()));
    StyleProperty::FontFamily(FontFamily::List(first.into_iter().chain(own).collect()))
}

/// Leaves one kind of line break, and turns tabs, which fonts have no shape for, into spaces.
pub fn normalize_text(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\t', "    ")
}

/// Returns the shapes of all its letters, in the layout's own space.
pub fn text_outline(layout: &Layout<()>) -> BezPath {
    let mut outline = BezPath::new();
    for item in layout.lines().flat_map(|line| line.items()) {
        let PositionedLayoutItem::GlyphRun(run) = item else { continue };
        let Some(font) = typeface(&run).map(|typeface| skia_font(&run, typeface)) else { continue };
        for glyph in run.positioned_glyphs() {
            if let Some(shape) = font.get_path(glyph.id as u16) {
                outline.extend(curves(&shape.with_offset((glyph.x, glyph.y))));
            }
        }
    }
    outline
}
