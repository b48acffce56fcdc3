//! Text and pixels that something opaque hides on the board, but that a PDF or an SVG still holds beneath it.

use euclid::default::Box2D;

use crate::document::{Drawable, Object, ObjectKind, Page};
use crate::formats::IoContext;

use crate::geometry::hit::Sweep;
use crate::geometry::{WorldRect, index_box};
use crate::render::shown_letters;
use crate::spatial::Quadtree;

/// A line of fewer units strikes text out, and leaves it readable.
const THINNEST_COVER: f32 = 6.0;
const PAGES_AT_ONCE: usize = 16;

/// Says where the first such text is. `drawables` are from the bottom up.
pub(in crate::formats) fn covered_warning<'a>(
    pages: impl Iterator<Item = &'a Page>,
    drawables: &[Drawable<'_>],
    io: IoContext<'_>,
) -> Option<String> {
    let opaque = drawables.iter().enumerate().filter(|(_, drawable)| is_opaque(**drawable));
    let covers: Quadtree<usize> =
        opaque.map(|(position, cover)| (position, index_box(cover.bounds()))).collect();
    covers.bounds()?;
    let above = |area: WorldRect, lowest: usize| {
        let mut found = Vec::new();
        covers.query(index_box(area), |position| {
            found.extend((position >= lowest).then(|| drawables[position]))
        });
        found
    };
    let is_hidden = |letter: WorldRect, lowest: usize| {
        above(letter, lowest).into_iter().any(|cover| hides(cover, letter))
    };
    let advice = "is still in the export, where it can be copied; export a PNG to be rid of it";

    for (position, drawable) in drawables.iter().enumerate() {
        if let Drawable::Object(object) = drawable
            && object.text.is_some()
            && !above(object.bounds(), position + 1).is_empty()
            && letters_of(object).into_iter().any(|letter| is_hidden(letter, position + 1))
        {
            return Some(format!("covered text {advice}"));
        }
        if let Drawable::Object(object) = drawable
            && object.kind.is_image()
            && above(object.bounds(), position + 1).into_iter().any(blacks_out)
        {
            return Some(format!("a covered part of a picture {advice}"));
        }
    }
    let covered = pages.filter(|page| !above(page.rect, 0).is_empty());
    let covered: Vec<_> = covered.filter_map(|page| Some((page, page.pdf()?))).collect();
    for batch in
        covered.chunk_by(|a, b| a.1.file.id == b.1.file.id).flat_map(|pages| pages.chunks(PAGES_AT_ONCE))
    {
        let texts = io.assets.workers.texts(&Vec::from_iter(batch.iter().map(|(_, pdf)| *pdf)));
        for ((page, pdf), text) in batch.iter().zip(texts) {
            let boxes = text.iter().flat_map(|text| &text.letters).map(|letter| letter.bounds);
            let letters: Vec<_> =
                boxes.filter(|bounds| !bounds.is_empty()).map(|bounds| page.place(bounds)).collect();

            if letters.iter().any(|&letter| is_hidden(letter, 0))
                || (letters.is_empty() && above(page.rect, 0).into_iter().any(blacks_out))
            {
                let (number, name) = (pdf.number(), &pdf.file.name);
                return Some(format!("covered text, as on page {number} of {name}, {advice}"));
            }
        }
    }
    None
}

/// A picture has no letters to look for, so there it counts what people blot things out with:
/// a shape, or a wide stroke in black or white.
fn blacks_out(cover: Drawable<'_>) -> bool {
    match cover {
        Drawable::Stroke(stroke, _) => {
            let [red, green, blue, _] = stroke.head.style.color.0;
            red.max(green).max(blue) < 64 || red.min(green).min(blue) > 240
        }
        Drawable::Object(object) => object.kind.is_shape(),
    }
}

fn is_opaque(drawable: Drawable<'_>) -> bool {
    let style = match drawable {
        Drawable::Stroke(stroke, _) => stroke.head.style,
        Drawable::Object(object) => match object.kind {
            ObjectKind::Picture { opacity, .. } => return opacity == 1.0,
            ObjectKind::Text { .. }
            | ObjectKind::Highlight(_)
            | ObjectKind::Comment
            | ObjectKind::Frame { .. }
            | ObjectKind::Formula(_) => return false,
            _ => object.style,
        },
    };
    !style.highlights
        && (style.fill.0[3] == 255 || (style.color.0[3] == 255 && style.width >= THINNEST_COVER))
}

fn hides(cover: Drawable<'_>, letter: WorldRect) -> bool {
    let middle = Sweep::at(letter.center(), 0.0);
    let is_wide = |width: f32| f64::from(width) >= letter.height() / 3.0;
    match cover {
        Drawable::Stroke(stroke, _) if stroke.head.style.fill.0[3] == 255 => {
            stroke.head.bounds.contains(letter.center())
        }
        Drawable::Stroke(stroke, _) => is_wide(stroke.head.style.width) && middle.touches(stroke.discs()),
        Drawable::Object(object) if object.kind.is_image() || object.style.fill.0[3] == 255 => {
            object.encloses(letter.center())
        }
        Drawable::Object(object) => is_wide(object.style.width) && object.line_touches(&middle),
    }
}

fn letters_of(object: &Object) -> Vec<WorldRect> {
    let Some((_, layout, to_world)) = object.layout() else { return Vec::new() };
    let mut letters = Vec::new();
    for line in layout.lines() {
        shown_letters(&line, |letter: Box2D<f64>| {
            letters.push(to_world.outer_transformed_box(&letter.cast_unit()));
            true
        });
    }
    letters
}
