//! Painting shapes, text, notes and pictures.

use euclid::default::Box2D;
use kurbo::BezPath;
use skia_safe::{BlendMode, Canvas, ClipOp, Color, Paint, PaintCap, PaintJoin, PaintStyle, PathEffect};

use super::context::{PaintContext, Problem};
use super::pages::paint_by_pdfium;
use super::pdf_items::matrix;
use super::text::{TextQuality, paint_text};
use crate::document::{Area, Object, ObjectKind};
use crate::geometry::{Screen, ScreenRect, Transform, View, World, affine, skia_path, skia_rect};
use crate::render::Decoded;

const PLACEHOLDER: Color = Color::new(0xffe8_eaee);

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
            match context.assets.pictures.shown_at(file, length, context.blocking) {
                Some((Ok(picture), is_final)) => {
                    paint_picture(canvas, view, object, &picture);
                    return is_final;
                }
                failed => {
                    let outline = on_canvas(&object.outline(), view);
                    canvas.draw_path(&outline, Paint::default().set_color(PLACEHOLDER));
                    let Some((Err(cause), _)) = failed else { return false };
                    context.report(Problem::Unreadable(format!("{}: {cause}", file.name)));
                }
            }
        }
        ObjectKind::Excerpt { source, part } => {
            // PDFium draws the page upright at the size that it has here, and the canvas turns it.
            let whole = ScreenRect::from_size(object.place.size.cast_unit() * view.scale)
                .scale(1.0 / f64::from(part.width()), 1.0 / f64::from(part.height()))
                .round_out();
            let shown = part.to_f64().cast_unit().scale(whole.width(), whole.height());
            let to_canvas = from_source(object, shown.to_f32().to_untyped())
                .then(&view.transform())
                .with_source::<Screen>();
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

pub fn paint_picture(canvas: &Canvas, view: &View, object: &Object, picture: &Decoded) {
    let ObjectKind::Picture { part, opacity, .. } = object.kind else { return };
    let (size, saved) = (picture.size(), canvas.save());
    let part = part.scale(size.width, size.height);
    canvas.concat(&matrix(from_source(object, part).then(&view.transform()).to_untyped()));
    // An anti-aliased clip is slow, and a whole picture has smooth edges of its own.
    if part.area().abs() < size.area() {
        let clip = Box2D::from_points([part.min, part.max]).to_f64().cast_unit();
        canvas.clip_rect(skia_rect(clip), None, true);
    }
    picture.draw(canvas, opacity);
    canvas.restore_to_count(saved);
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

/// Maps a space in which the object shows `part` to the board.
pub fn from_source(object: &Object, part: Box2D<f32>) -> Transform {
    let (part, size) = (part.to_f64().cast_unit::<World>(), object.place.size);
    Transform::translation(-part.center().x, -part.center().y)
        .then_scale(size.width / part.width(), size.height / part.height())
        .then(&object.place.to_world())
}

fn on_canvas(path: &BezPath, view: &View) -> skia_safe::Path {
    skia_path(&(affine(&view.transform()) * path))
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
    if let Some((text, layout, to_world)) = object.layout() {
        paint_text(canvas, text, layout, to_world.then(&view.transform()).to_untyped(), detail);
    }
    paint_areas(canvas, view, object);
}
