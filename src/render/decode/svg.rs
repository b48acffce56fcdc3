//! SVG pictures, recorded as Skia drawing so that they stay sharp at any zoom.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow, ensure};
use euclid::default::Size2D;
use quick_xml::events::Event;
use skia_safe::canvas::SaveLayerRec;
use skia_safe::gradient::{Colors, Gradient, Interpolation, shaders};
use skia_safe::{
    BlendMode, Canvas, Color, ColorFilter, FilterMode, Matrix, MipmapMode, Paint, PaintCap, PaintJoin,
    PaintStyle, PathEffect, PathFillType, PictureRecorder, Rect, SamplingOptions, Shader, TileMode,
};
use usvg::tiny_skia_path::PathSegment;
use usvg::{Group, ImageKind, Node, Transform};

use crate::document::Family;
use crate::geometry::skia_path;

const DEEPEST: usize = 200;

static FONTS: LazyLock<usvg::FontdbResolver> = LazyLock::new(|| usvg::FontdbResolver::new(system_fonts));

pub struct Vector {
    pub(crate) size: Size2D<f32>,
    pub(crate) drawing: skia_safe::Picture,
    pub tree: Box<usvg::Tree>,
    /// This many filter effects, such as blurs, are left out.
    pub filters: usize,
    /// It names this many other files and addresses, which are never loaded.
    pub links: usize,
}

impl Vector {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let (tree, links) = parse_svg(bytes)?;
        let size = Size2D::new(tree.size().width(), tree.size().height());
        let drawing =
            record(Rect::from_wh(size.width, size.height), tree.root()).context("the SVG cannot be drawn")?;
        Ok(Self { size, drawing, filters: tree.filters().len(), links, tree: tree.into() })
    }
}

/// Also returns how many other files and addresses it names.
pub fn parse_svg(bytes: &[u8]) -> Result<(usvg::Tree, usize)> {
    const NOT_A_PICTURE: &str =
        "this is not a PNG, JPEG, WebP, GIF, TIFF, BMP or SVG picture, or it is damaged";
    let links = AtomicUsize::new(0);
    let mut resolvers = usvg::Resolvers { font: &*FONTS, ..Default::default() };
    resolvers.image_href.resolve_string = Box::new(|_, _, _| {
        links.fetch_add(1, Ordering::Relaxed);
        None
    });
    let text = std::io::read_to_string(crate::files::decoded(bytes)).ok().context(NOT_A_PICTURE)?;
    ensure!(depth(&text) <= DEEPEST, "its elements nest deeper than the limit of {DEEPEST}");
    let options =
        usvg::Options { font_family: "sans-serif".into(), max_depth: DEEPEST as u32, ..Default::default() };
    let tree = usvg::Tree::from_str(text.trim_start(), &options, &resolvers)
        .map_err(|error| anyhow!("{NOT_A_PICTURE} ({error})"))?;
    Ok((tree, links.load(Ordering::Relaxed)))
}

/// usvg's XML parser goes down by recursion, and would overflow the stack before any limit of its own.
fn depth(text: &str) -> usize {
    let (mut reader, mut depth, mut deepest) = (quick_xml::Reader::from_str(text), 0usize, 0);
    reader.config_mut().check_end_names = false;
    loop {
        match reader.read_event() {
            Ok(Event::Start(_)) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            Ok(Event::End(_)) => depth = depth.saturating_sub(1),
            // Entities may hold elements too.
            Ok(Event::DocType(entities)) => depth += entities.matches("</").count(),
            Ok(Event::Eof) | Err(_) => return deepest,
            _ => {}
        }
    }
}

fn system_fonts() -> usvg::fontdb::Database {
    let mut fonts = usvg::fontdb::Database::new();
    for file in crate::document::font_files() {
        fonts.load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(file)));
    }
    fonts.load_system_fonts();
    // usvg's own defaults are Windows fonts, and text in a missing family would vanish.
    fonts.set_sans_serif_family(Family::Sans.font_name());
    fonts.set_serif_family(Family::Serif.font_name());
    fonts.set_monospace_family(Family::Mono.font_name());
    fonts
}

fn record(area: Rect, root: &Group) -> Option<skia_safe::Picture> {
    let mut recorder = PictureRecorder::new();
    let canvas = recorder.begin_recording(area, true);
    canvas.clip_rect(area, None, true);
    group(canvas, root);
    recorder.finish_recording_as_picture(None)
}

fn group(canvas: &Canvas, group: &Group) {
    let saved = canvas.save();
    canvas.concat(&matrix(group.transform()));
    if group.should_isolate() {
        layer(canvas, blend_mode(group.blend_mode()), group.opacity().get(), None);
    }
    for node in group.children() {
        match node {
            Node::Group(inner) => self::group(canvas, inner),
            Node::Text(text) => self::group(canvas, text.flattened()),
            Node::Path(shape) if shape.is_visible() => path(canvas, shape),
            Node::Image(picture) if picture.is_visible() => image(canvas, picture.kind()),
            _ => {}
        }
    }
    // Clips and masks are drawn as layers that keep only what they cover.
    let cover = |filter, transform, root| {
        let saved = layer(canvas, BlendMode::DstIn, 1.0, filter);
        canvas.concat(&matrix(transform));
        self::group(canvas, root);
        canvas.restore_to_count(saved);
    };
    for clip in std::iter::successors(group.clip_path(), |clip| clip.clip_path()) {
        cover(None, clip.transform(), clip.root());
    }
    for mask in std::iter::successors(group.mask(), |mask| mask.mask()) {
        let filter = (mask.kind() == usvg::MaskType::Luminance).then(ColorFilter::luma);
        cover(filter, Transform::identity(), mask.root());
    }
    canvas.restore_to_count(saved);
}

fn layer(canvas: &Canvas, mode: BlendMode, opacity: f32, filter: Option<ColorFilter>) -> usize {
    let mut paint = Paint::default();
    paint.set_blend_mode(mode).set_alpha_f(opacity).set_color_filter(filter);
    canvas.save_layer(&SaveLayerRec::default().paint(&paint))
}

fn image(canvas: &Canvas, kind: &ImageKind) {
    match kind {
        ImageKind::SVG(tree) => group(canvas, tree.root()),
        ImageKind::JPEG(bytes) | ImageKind::PNG(bytes) | ImageKind::GIF(bytes) | ImageKind::WEBP(bytes) => {
            if let Ok(image) = super::raster::raster(bytes) {
                let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Linear);
                canvas.draw_image_with_sampling_options(image, (0, 0), sampling, None);
            }
        }
    }
}

pub fn svg_curves(path: &usvg::tiny_skia_path::Path) -> kurbo::BezPath {
    use kurbo::PathEl;
    let at = |point: usvg::tiny_skia_path::Point| kurbo::Point::new(point.x.into(), point.y.into());
    let element = |segment| match segment {
        PathSegment::MoveTo(to) => PathEl::MoveTo(at(to)),
        PathSegment::LineTo(to) => PathEl::LineTo(at(to)),
        PathSegment::QuadTo(a, to) => PathEl::QuadTo(at(a), at(to)),
        PathSegment::CubicTo(a, b, to) => PathEl::CurveTo(at(a), at(b), at(to)),
        PathSegment::Close => PathEl::ClosePath,
    };
    path.segments().map(element).collect()
}

fn path(canvas: &Canvas, shape: &usvg::Path) {
    let is_even_odd = shape.fill().is_some_and(|fill| fill.rule() == usvg::FillRule::EvenOdd);
    let rule = if is_even_odd { PathFillType::EvenOdd } else { PathFillType::Winding };
    let line = shape.stroke().map(|stroke| {
        let mut paint = paint(stroke.paint(), stroke.opacity().get());
        let caps = [PaintCap::Butt, PaintCap::Round, PaintCap::Square];
        let joins = [PaintJoin::Miter, PaintJoin::Miter, PaintJoin::Round, PaintJoin::Bevel];
        let dashes = stroke.dasharray().and_then(|dashes| PathEffect::dash(dashes, stroke.dashoffset()));
        paint.set_style(PaintStyle::Stroke).set_stroke_width(stroke.width().get()).set_path_effect(dashes);
        paint.set_stroke_miter(stroke.miterlimit().get()).set_stroke_cap(caps[stroke.linecap() as usize]);
        paint.set_stroke_join(joins[stroke.linejoin() as usize]);
        paint
    });
    let mut paints = [shape.fill().map(|fill| paint(fill.paint(), fill.opacity().get())), line];
    if shape.paint_order() == usvg::PaintOrder::StrokeAndFill {
        paints.reverse();
    }
    let path = skia_path(&svg_curves(shape.data())).with_fill_type(rule);
    for paint in paints.iter().flatten() {
        canvas.draw_path(&path, paint);
    }
}

fn paint(source: &usvg::Paint, opacity: f32) -> Paint {
    let mut paint = Paint::default();
    match source {
        usvg::Paint::Color(color) => paint.set_color(Color::from_rgb(color.red, color.green, color.blue)),
        other => paint.set_shader(shader(other).unwrap_or_else(skia_safe::shaders::empty)),
    };
    paint.set_anti_alias(true).set_alpha_f(opacity);
    paint
}

fn shader(source: &usvg::Paint) -> Option<Shader> {
    let graded = |source: &usvg::BaseGradient, shade: &dyn Fn(&Gradient<'_>, &Matrix) -> Option<Shader>| {
        let color = |stop: &usvg::Stop| {
            Color::from_argb(stop.opacity().to_u8(), stop.color().red, stop.color().green, stop.color().blue)
        };
        let colors: Vec<skia_safe::Color4f> = source.stops().iter().map(|stop| color(stop).into()).collect();
        let offsets: Vec<_> = source.stops().iter().map(|stop| stop.offset().get()).collect();
        let mode = [TileMode::Clamp, TileMode::Mirror, TileMode::Repeat][source.spread_method() as usize];
        let colors = Colors::new(&colors, Some(&offsets), mode, None);
        shade(&Gradient::new(colors, Interpolation::default()), &matrix(source.transform()))
    };
    match source {
        usvg::Paint::Color(_) => None,
        usvg::Paint::LinearGradient(line) => graded(line, &|gradient, placed| {
            shaders::linear_gradient(((line.x1(), line.y1()), (line.x2(), line.y2())), gradient, placed)
        }),
        usvg::Paint::RadialGradient(ring) => graded(ring, &|gradient, placed| {
            let (focus, edge) = (((ring.fx(), ring.fy()), 0.0), ((ring.cx(), ring.cy()), ring.r().get()));
            shaders::two_point_conical_gradient(focus, edge, gradient, placed)
        }),
        usvg::Paint::Pattern(pattern) => {
            let tile = Rect::from_wh(pattern.rect().width(), pattern.rect().height());
            let placed = matrix(pattern.transform().pre_translate(pattern.rect().x(), pattern.rect().y()));
            let repeat = (TileMode::Repeat, TileMode::Repeat);
            Some(record(tile, pattern.root())?.to_shader(repeat, FilterMode::Linear, &placed, &tile))
        }
    }
}

fn blend_mode(mode: usvg::BlendMode) -> BlendMode {
    use BlendMode::*;
    // These are in the order of usvg's modes.
    [
        SrcOver, Multiply, Screen, Overlay, Darken, Lighten, ColorDodge, ColorBurn, HardLight, SoftLight,
        Difference, Exclusion, Hue, Saturation, Color, Luminosity,
    ][mode as usize]
}

fn matrix(Transform { sx, kx, ky, sy, tx, ty }: Transform) -> Matrix {
    Matrix::from_affine(&[sx, ky, kx, sy, tx, ty])
}
