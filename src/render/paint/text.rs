//! Painting typed text from its layout.

use std::ops::Range;

use euclid::default::Box2D;

use parley::{Cluster, GlyphRun, Layout, Line, PositionedLayoutItem};
use skia_safe::{Canvas, Paint, Point, Rect, TextBlobBuilder, Typeface};

use super::pdf_items::matrix;
use crate::document::{LAYOUT_SIZE, Subsets, Text, has_colors, skia_font, typeface};
use crate::geometry::{Color, ScreenPoint};

/// Letters of fewer pixels look like a grey band, and are much quicker drawn as one.
const SMALLEST_LETTERS: f64 = 2.0;

#[derive(Clone, Copy)]
pub enum TextQuality<'a> {
    /// What is too small to read is only hinted at.
    Screen,
    /// Only the letters that have colours of their own are painted.
    Emoji,
    /// A PDF gets every letter that shows, however small, and none that does not.
    Exact(&'a Subsets),
}

/// `to_canvas` leads from the layout's own space.
pub(crate) fn paint_text(
    canvas: &Canvas,
    text: &Text,
    layout: &Layout<()>,
    to_canvas: euclid::default::Transform2D<f64>,
    detail: TextQuality<'_>,
) {
    let Some(sheet) = canvas.local_clip_bounds() else { return };
    let sheet = Box2D::new((sheet.left, sheet.top).into(), (sheet.right, sheet.bottom).into()).to_f64();
    let saved = canvas.save();
    canvas.concat(&matrix(to_canvas));
    let (mut paint, visible) = (Paint::default(), canvas.local_clip_bounds().unwrap_or_default());
    paint.set_anti_alias(true).set_color(text.color);
    let is_tiny = f64::from(LAYOUT_SIZE) * to_canvas.determinant().abs().sqrt() < SMALLEST_LETTERS;
    for line in layout.lines() {
        let (baseline, height) = (line.metrics().baseline, line.metrics().line_height);
        if baseline + height < visible.top || baseline - height > visible.bottom {
            continue;
        }
        let is_on_sheet = |letter| to_canvas.outer_transformed_box(&letter).intersects(&sheet);
        let shown = match detail {
            TextQuality::Screen | TextQuality::Emoji => line.text_range(),
            TextQuality::Exact(_) if let Some(shown) = shown_letters(&line, is_on_sheet) => shown.text,
            TextQuality::Exact(_) => continue,
        };
        for (run, clusters) in glyph_runs(&line) {
            let typeface = match detail {
                TextQuality::Screen if is_tiny => {
                    let band =
                        Rect::from_xywh(run.offset(), baseline - height / 2.0, run.advance(), height / 2.0);
                    canvas.draw_rect(band, paint.clone().set_alpha_f(0.35));
                    continue;
                }
                TextQuality::Screen => typeface(&run),
                TextQuality::Emoji if is_tiny || !has_colors(&run) => None,
                TextQuality::Emoji => typeface(&run),
                TextQuality::Exact(subsets) => subsets.typeface(&run),
            };
            if let Some(typeface) = typeface {
                paint_run(canvas, &text.content, (&run, &clusters), typeface, &shown, &paint);
            }
        }
    }
    canvas.restore_to_count(saved);
}

/// Returns a line's runs of glyphs, each with its own clusters from left to right. Where styles differ but the
/// font does not, several share one shaped run.
fn glyph_runs<'a>(line: &Line<'a, ()>) -> impl Iterator<Item = (GlyphRun<'a, ()>, Vec<Cluster<'a, ()>>)> {
    let (mut shaped, mut taken) = (0..0, 0);
    line.items().filter_map(move |item| {
        let PositionedLayoutItem::GlyphRun(run) = item else { return None };
        if std::mem::replace(&mut shaped, run.run().text_range()) != shaped {
            taken = 0;
        }
        let mut left = Some(run.glyphs().count());
        let is_own = |cluster: &Cluster<'_, ()>| {
            left = left.and_then(|left| left.checked_sub(cluster.glyphs().count()));
            left.is_some()
        };
        let clusters = Vec::from_iter(run.run().visual_clusters().skip(taken).take_while(is_own));
        taken += clusters.len();
        Some((run, clusters))
    })
}

/// A stretch of a line.
pub struct Letters {
    /// The range is in bytes of the text.
    pub text: Range<usize>,
    /// The span goes from its left to its right, in the layout's own space.
    pub span: Range<f32>,
}

/// Returns a line from the first to the last letter whose box, in the layout's own space, `is_shown`.
pub fn shown_letters(line: &Line<'_, ()>, mut is_shown: impl FnMut(Box2D<f64>) -> bool) -> Option<Letters> {
    let (baseline, mut shown) = (line.metrics().baseline, None::<Letters>);
    for (run, clusters) in glyph_runs(line) {
        let (mut left, em) = (run.offset(), run.run().font_size());
        for cluster in clusters {
            let (text, span) = (cluster.text_range(), left..left + cluster.advance());
            let (top, bottom) = (baseline - 0.9 * em, baseline + 0.25 * em);
            left = span.end;
            if cluster.is_space_or_nbsp()
                || cluster.is_hard_line_break()
                || !is_shown(Box2D::new((span.start, top).into(), (span.end, bottom).into()).to_f64())
            {
                continue;
            }
            shown = Some(match shown {
                Some(so_far) => Letters {
                    text: so_far.text.start.min(text.start)..so_far.text.end.max(text.end),
                    span: so_far.span.start..span.end,
                },
                None => Letters { text, span },
            });
        }
    }
    shown
}

/// Paints a message in the place of what cannot be shown.
pub(crate) fn paint_message(canvas: &Canvas, message: &str, corner: ScreenPoint, size: f64) {
    let text = Text::new(message.into(), size, Color::rgb(0x444444));
    let placed = euclid::Transform2D::scale(text.scale(), text.scale())
        .then_translate(corner.to_vector().to_untyped());
    paint_text(canvas, &text, &text.layout(Some(38.0 * size)), placed, TextQuality::Screen);
}

/// Each glyph goes with the characters that it stands for, which a PDF then keeps as text.
fn paint_run(
    canvas: &Canvas,
    content: &str,
    (run, clusters): (&GlyphRun<'_, ()>, &[Cluster<'_, ()>]),
    typeface: Typeface,
    shown: &Range<usize>,
    paint: &Paint,
) {
    let font = skia_font(run, typeface);
    let Some(own) =
        clusters.iter().map(Cluster::text_range).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
    else {
        return;
    };
    let range = own.start.max(shown.start)..own.end.min(shown.end);
    let starts = clusters.iter().flat_map(|cluster| {
        let start = cluster.text_range().start;
        cluster.glyphs().map(move |_| start)
    });
    let glyphs: Vec<_> =
        run.positioned_glyphs().zip(starts).filter(|(_, start)| range.contains(start)).collect();
    if glyphs.is_empty() {
        return;
    }
    let mut builder = TextBlobBuilder::new();
    let (ids, positions, characters, clusters) =
        builder.alloc_run_text_pos(&font, glyphs.len(), range.len(), None);
    characters.copy_from_slice(content[range.clone()].as_bytes());
    for (index, (glyph, start)) in glyphs.into_iter().enumerate() {
        (ids[index], positions[index]) = (glyph.id as u16, Point::new(glyph.x, glyph.y));
        clusters[index] = (start - range.start) as u32;
    }
    if let Some(blob) = builder.make() {
        canvas.draw_text_blob(blob, (0, 0), paint);
    }
}
