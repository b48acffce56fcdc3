//! Painting typed text from its layout.

use std::sync::LazyLock;

use parking_lot::Mutex;
use parley::{GlyphRun, Layout, PositionedLayoutItem};
use rustc_hash::FxHashMap;
use skia_safe::font_arguments::VariationPosition;
use skia_safe::font_arguments::variation_position::Coordinate;
use skia_safe::{
    Canvas, Font, FontArguments, FontHinting, FontMgr, Paint, Point, Rect, TextBlobBuilder, Typeface,
};

use super::marks::matrix;
use crate::document::Text;
use crate::geometry::{Color, ScreenPoint};

/// Smaller letters are only a grey band, and much quicker drawn as one. In pixels.
const SMALLEST_LETTERS: f64 = 2.0;

/// `to_canvas` leads from the layout's own space.
pub(super) fn paint_text(
    canvas: &Canvas,
    text: &Text,
    layout: &Layout<()>,
    to_canvas: euclid::default::Transform2D<f64>,
) {
    let saved = canvas.save();
    canvas.concat(&matrix(to_canvas));
    let (mut paint, visible) = (Paint::default(), canvas.local_clip_bounds().unwrap_or_default());
    paint.set_anti_alias(true).set_color(text.color);
    for line in layout.lines() {
        let (baseline, height) = (line.metrics().baseline, line.metrics().line_height);
        if baseline + height < visible.top || baseline - height > visible.bottom {
            continue;
        }
        for item in line.items() {
            let PositionedLayoutItem::GlyphRun(run) = item else { continue };
            if f64::from(run.run().font_size()) * to_canvas.determinant().abs().sqrt() < SMALLEST_LETTERS {
                let band =
                    Rect::from_xywh(run.offset(), baseline - height / 2.0, run.advance(), height / 2.0);
                canvas.draw_rect(band, paint.clone().set_alpha_f(0.35));
            } else {
                paint_run(canvas, &text.content, &run, &paint);
            }
        }
    }
    canvas.restore_to_count(saved);
}

/// A message in the place of what cannot be shown.
pub(super) fn say(canvas: &Canvas, message: &str, corner: ScreenPoint, size: f64) {
    let text = Text::new(message.into(), size, Color::rgb(0x444444));
    let placed = euclid::Transform2D::scale(text.scale(), text.scale())
        .then_translate(corner.to_vector().to_untyped());
    paint_text(canvas, &text, &text.layout(Some(38.0 * size)), placed);
}

/// Each glyph goes with the characters that it stands for, which a PDF then keeps as text.
fn paint_run(canvas: &Canvas, content: &str, run: &GlyphRun<'_, ()>, paint: &Paint) {
    let (Some(typeface), synthesis) = (typeface(run), run.run().synthesis()) else { return };
    let mut font = Font::new(typeface, run.run().font_size());
    font.set_subpixel(true)
        .set_baseline_snap(false)
        .set_hinting(FontHinting::None)
        .set_embolden(synthesis.embolden());
    font.set_skew_x(-synthesis.skew().unwrap_or(0.0).to_radians().tan());
    let (range, glyphs) = (run.run().text_range(), run.positioned_glyphs().collect::<Vec<_>>());
    let starts = run.run().visual_clusters().flat_map(|cluster| {
        let start = (cluster.text_range().start - range.start) as u32;
        cluster.glyphs().map(move |_| start)
    });
    if glyphs.is_empty() {
        return;
    }
    let mut builder = TextBlobBuilder::new();
    let (ids, positions, characters, clusters) =
        builder.alloc_run_text_pos(&font, glyphs.len(), range.len(), None);
    characters.copy_from_slice(content[range.clone()].as_bytes());
    clusters.iter_mut().zip(starts.chain(std::iter::repeat(0))).for_each(|(cluster, start)| *cluster = start);
    for ((id, position), glyph) in ids.iter_mut().zip(positions).zip(glyphs) {
        (*id, *position) = (glyph.id as u16, Point::new(glyph.x, glyph.y));
    }
    builder.make().inspect(|blob| _ = canvas.draw_text_blob(blob, (0, 0), paint));
}

fn typeface(run: &GlyphRun<'_, ()>) -> Option<Typeface> {
    /// The font's file, its place there, and where it stands on its axes.
    type FontId = (u64, u32, Vec<u32>);
    static KNOWN: LazyLock<Mutex<FxHashMap<FontId, Option<Typeface>>>> = LazyLock::new(Mutex::default);

    let (font, synthesis) = (run.run().font(), run.run().synthesis());
    let axes = synthesis.variation_settings();
    let load = || {
        let coordinates: Vec<_> = axes
            .iter()
            .map(|&(tag, value)| Coordinate { axis: u32::from_be_bytes(tag.to_be_bytes()).into(), value })
            .collect();
        let plain = FontMgr::new().new_from_data(font.data.data(), font.index as usize)?;
        if coordinates.is_empty() {
            return Some(plain);
        }
        plain.clone_with_arguments(
            &FontArguments::new()
                .set_variation_design_position(VariationPosition { coordinates: &coordinates }),
        )
    };
    let name = (font.data.id(), font.index, axes.iter().map(|axis| axis.1.to_bits()).collect());
    KNOWN.lock().entry(name).or_insert_with(load).clone()
}
