//! Painting shapes, text, notes and pictures.

use euclid::Transform2D;
use euclid::default::{Box2D, Size2D};
use kurbo::BezPath;
use skia_safe::{BlendMode, Canvas, ClipOp, Color, Paint, PaintCap, PaintJoin, PaintStyle, PathEffect};

use super::context::{PaintContext, Problem};
use super::pages::paint_by_pdfium;
use super::pdf_items::matrix;
use super::text::{TextQuality, paint_text};
use crate::document::{Area, Object, ObjectKind, Text};
use crate::geometry::{Screen, ScreenPoint, ScreenRect, View, affine, skia_path, skia_rect};
use crate::render::Decoded;
use crate::render::cache::pictures::Shown;

const PLACEHOLDER: Color = Color::new(0xffe8_eaee);
/// A short text with letters of fewer pixels is only a tint.
const SMALLEST_LAID_OUT: f64 = 2.0;

/// Returns whether the picture is as good as it will get.
pub(crate) fn paint_object(
    canvas: &Canvas,
    view: &View,
    object: &Object,
    context: &PaintContext<'_>,
) -> bool {
    match &object.kind {
        ObjectKind::Picture { file, part, .. } => {
            let size = object.place.size * view.scale;
            let length = size.to_vector().component_div(part.size().to_f64().to_vector().cast_unit()).abs();
            let length = length.x.max(length.y);
            let paint = |shown| match shown {
                Shown::Whole(picture) => {
                    paint_picture(canvas, view, object, &picture);
                    Ok(())
                }
                Shown::Tiled(pyramid, level) => {
                    let size = pyramid.header.upright_size(pyramid.header.size).to_f32().to_untyped();
                    let draw = |paint: &Paint| pyramid.draw(canvas, level, paint);
                    in_picture_space(canvas, view, object, size, draw).map_err(|error| error.to_string())
                }
            };
            let shown = context.assets.pictures.shown_at(file, length, context.blocking);
            match shown.map(|(shown, is_final)| (shown.and_then(paint), is_final)) {
                Some((Ok(()), is_final)) => return is_final,
                failed => {
                    let outline = on_canvas(&object.outline(), view);
                    canvas.draw_path(&outline, Paint::default().set_color(PLACEHOLDER));
                    let Some((Err(cause), _)) = failed else { return false };
                    context.report(Problem::Unreadable(format!("{}: {cause}", file.name)));
                }
            }
        }
        ObjectKind::Excerpt { source, part } => {
            // PDFium draws the page upright at the size that it has here, and the canvas turns it. Resampling
            // blurs, so it goes pixel for pixel if it can, and is drawn larger if not.
            let is_square = (2.0 * object.place.angle).sin().abs() < 1e-6;
            let whole = ScreenRect::from_size(
                object.place.size.cast_unit() * view.scale * if is_square { 1.0 } else { 1.9 },
            )
            .scale(1.0 / f64::from(part.width()), 1.0 / f64::from(part.height()))
            .round_out();
            let shown = part.to_f64().cast_unit().scale(whole.width(), whole.height());
            let to_canvas = object
                .source_to_world(shown.to_f32().to_untyped())
                .then(&view.transform())
                .with_source::<Screen>();
            let to_canvas = if is_square { on_whole_pixels(to_canvas, shown.center()) } else { to_canvas };
            let wanted = to_canvas.inverse().map(|back| back.outer_transformed_box(&view.surface()));
            let Some(visible) = wanted.and_then(|wanted| wanted.intersection(&shown)) else { return true };
            // Drawing is relative to the visible part, where `f32` is precise.
            let shift = -visible.min.floor().to_vector();
            let saved = canvas.save();
            canvas.concat(&matrix(to_canvas.pre_translate(-shift).to_untyped()));
            let (visible, source) = (visible.translate(shift), (source, !object.style.fill.is_visible()));
            let clip = visible.inflate(1.0, 1.0).intersection_unchecked(&shown.translate(shift));
            canvas.clip_rect(skia_rect(clip), None, true);
            let is_final =
                paint_by_pdfium(canvas, source, whole.translate(shift), visible.inflate(2.0, 2.0), context);
            canvas.restore_to_count(saved);
            return is_final;
        }
        ObjectKind::Text { .. }
        | ObjectKind::Note
        | ObjectKind::Shape { .. }
        | ObjectKind::Line(_)
        | ObjectKind::Highlight(_)
        | ObjectKind::Comment
        | ObjectKind::Frame { .. }
        | ObjectKind::Formula(_) => paint_drawing(canvas, view, object, TextQuality::Screen),
    }
    true
}

/// Returns the nearest transform that maps pixels to pixels. `centre` moves the least.
fn on_whole_pixels(
    near: Transform2D<f64, Screen, Screen>,
    centre: ScreenPoint,
) -> Transform2D<f64, Screen, Screen> {
    let [a, b, c, d] = [near.m11, near.m12, near.m21, near.m22].map(|factor| factor.round().clamp(-1.0, 1.0));
    let turn = Transform2D::new(a, b, c, d, 0.0, 0.0);
    turn.then_translate(
        (near.transform_point(centre) - turn.transform_point(centre) + euclid::vec2(0.501, 0.501)).floor(),
    )
}

pub fn paint_picture(canvas: &Canvas, view: &View, object: &Object, picture: &Decoded) {
    in_picture_space(canvas, view, object, picture.size(), |paint| picture.draw(canvas, paint));
}

/// `draw` draws all of the picture, from (0, 0) to `size`.
fn in_picture_space<T>(
    canvas: &Canvas,
    view: &View,
    object: &Object,
    size: Size2D<f32>,
    draw: impl FnOnce(&Paint) -> T,
) -> T {
    let (part, opacity) = match object.kind {
        ObjectKind::Picture { part, opacity, .. } => (part, opacity),
        _ => (ObjectKind::WHOLE, 1.0),
    };
    let (part, saved) = (part.scale(size.width, size.height), canvas.save());
    canvas.concat(&matrix(object.source_to_world(part).then(&view.transform()).to_untyped()));
    // An anti-aliased clip is slow, and a whole picture has smooth edges of its own.
    if part.area().abs() < size.area() {
        let clip = Box2D::from_points([part.min, part.max]).to_f64().cast_unit();
        canvas.clip_rect(skia_rect(clip), None, true);
    }
    let outcome = draw(Paint::default().set_anti_alias(true).set_alpha_f(opacity));
    canvas.restore_to_count(saved);
    outcome
}

/// Paints a highlight, a comment or a formula, and the badge of any object that has a comment.
pub fn paint_areas(canvas: &Canvas, view: &View, object: &Object) {
    for Area { path, color, multiplies } in object.areas() {
        let mut paint = Paint::default();
        paint.set_anti_alias(true).set_color(color);
        paint.set_blend_mode(if multiplies { BlendMode::Multiply } else { BlendMode::SrcOver });
        canvas.draw_path(&on_canvas(&path, view), &paint);
    }
}

fn on_canvas(path: &BezPath, view: &View) -> skia_safe::Path {
    skia_path(&(affine(&view.transform()) * path))
}

/// Tints a text's box as much as its letters would. A far view of many texts then lays out none of them.
fn paint_text_box(canvas: &Canvas, view: &View, object: &Object, text: &Text) {
    const INK_A_LETTER: f64 = 0.12;
    let place = object.text_box();
    let share = (INK_A_LETTER * text.content.len() as f64 * text.size.powi(2) / place.size.area()).min(0.175);
    let mut paint = Paint::default();
    paint
        .set_anti_alias(true)
        .set_color(text.color)
        .set_alpha_f(share as f32 * f32::from(text.color.0[3]) / 255.0);
    canvas.draw_path(&on_canvas(&crate::geometry::polyline(place.corners()), view), &paint);
}

/// Paints an object that needs no file.
pub fn paint_drawing(canvas: &Canvas, view: &View, object: &Object, detail: TextQuality<'_>) {
    let (style, outline) = (object.style, on_canvas(&object.outline(), view));
    let mut paint = Paint::default();
    paint.set_anti_alias(true);
    if style.fill.is_visible() {
        canvas.draw_path(&outline, paint.set_color(style.fill));
    }
    if object.kind.has_line() && style.color.is_visible() {
        let width = f64::from(style.width) * view.scale;
        paint.set_color(style.color).set_stroke_width(width as f32);
        paint.set_stroke_cap(PaintCap::Round).set_stroke_join(PaintJoin::Round);
        for (head, is_closed) in object.details() {
            paint.set_style(if is_closed { PaintStyle::StrokeAndFill } else { PaintStyle::Stroke });
            canvas.draw_path(&on_canvas(&head, view), &paint);
        }
        let saved = canvas.save();
        for gap in object.gaps() {
            canvas.clip_path(&on_canvas(&gap, view), ClipOp::Difference, false);
        }
        let dashes: Vec<_> = style.dash.pattern().iter().map(|length| (length * width) as f32).collect();
        let dashes = if dashes.is_empty() { None } else { PathEffect::dash(&dashes, 0.0) };
        paint.set_style(PaintStyle::Stroke).set_path_effect(dashes);
        canvas.draw_path(&outline, &paint).restore_to_count(saved);
    }
    let lines = |text: &Text| object.text_box().size.height / (text.size * text.line_height);
    if let (Some(text), TextQuality::Screen) = (&object.text, detail)
        && text.size * view.scale <= SMALLEST_LAID_OUT
        && (lines(text) < 2.5 || object.text_box().size.height * view.scale < 4.0)
    {
        paint_text_box(canvas, view, object, text);
    } else if let Some((text, layout, to_world)) = object.layout() {
        paint_text(canvas, text, &layout, to_world.then(&view.transform()).to_untyped(), detail);
    }
    paint_areas(canvas, view, object);
}
