//! Drawing a page's extracted items with Skia, by PDFium's rules for thin lines, boxes and small text, so
//! that a reader cannot tell which of the two drew a page.

use euclid::default::Transform2D;
use skia_safe::utils::CustomTypefaceBuilder;
use skia_safe::{
    BlendMode, Canvas, FilterMode, Font, FontHinting, Matrix, MipmapMode, Paint, PaintCap, PaintJoin,
    PaintStyle, Path, PathBuilder, PathEffect, PathFillType, Point, Rect, SamplingOptions, Typeface,
};

use crate::document::{Glyph, LineStyle, Outline, PageContent, PdfItem, PdfItemKind, PdfPage, Verb};
use crate::geometry::ScreenRect;

/// Up to this many pixels high, PDFium sets oversampled text on a whole row of pixels, and darkens its edges
/// by about as much as a faint second coat does.
const SMALL_TEXT: f32 = 25.0;
const SECOND_COAT: f32 = 0.2;
/// Skia lightens the edges of black letters from its glyph cache by about as much as this coat darkens them.
const GAMMA_COAT: f32 = 0.5;
/// Larger letters are drawn as outlines, whose places stay precise at any zoom.
const LARGEST_CACHED_TEXT: f32 = 128.0;
/// PDFium draws no line thinner than the mean of a pixel's two sides, of which one is halved.
const THINNEST_LINE: f32 = 2.0 / 3.0;
/// This is PDF's default. PDFium does not tell a path's own limit.
const MITRE_LIMIT: f32 = 10.0;

/// Draws the chosen items, in painting order, of a page that fills `place`.
pub fn paint_pdf_items(
    canvas: &Canvas,
    page: &PdfPage,
    place: ScreenRect,
    content: &PageContent,
    chosen: impl Iterator<Item = usize>,
) {
    let points = page.size.to_f64();
    let to_canvas = Transform2D::scale(place.width() / points.width, place.height() / points.height)
        .then_translate(place.min.to_vector().to_untyped());
    // A PDF would embed the font, with letters that it does not show.
    let typeface = canvas
        .peek_pixels()
        .and_then(|_| content.typeface.get_or_init(|| typeface_of(&content.glyphs)).as_ref());
    let mut painter =
        PdfItemPainter { canvas, content, to_canvas, typeface, glyphs: vec![None; content.glyphs.len()] };
    let (unclipped, mut clip) = (canvas.save(), None);
    for pdf_item in chosen.map(|index| &content.pdf_items[index]) {
        if pdf_item.clip != clip {
            clip = pdf_item.clip;
            canvas.restore_to_count(unclipped);
            canvas.save();
            painter.clip(clip);
        }
        painter.paint(pdf_item);
    }
    canvas.restore_to_count(unclipped);
}

struct PdfItemPainter<'a> {
    canvas: &'a Canvas,
    content: &'a PageContent,
    /// It is in `f64`, because at a high zoom the page's corner lies far outside the tile.
    to_canvas: Transform2D<f64>,
    typeface: Option<&'a Typeface>,
    glyphs: Vec<Option<Path>>,
}

impl PdfItemPainter<'_> {
    fn clip(&self, innermost: Option<u32>) {
        let find = |index: Option<u32>| self.content.clips.get(index? as usize);
        let clips = std::iter::successors(find(innermost), |clip| find(clip.parent));
        for clip in clips.take(self.content.clips.len()) {
            let path = outline_path(&clip.outline).make_transform(&matrix(self.to_canvas));
            match path.is_rect() {
                Some((rect, ..)) => {
                    self.canvas.clip_rect(skia_safe::RoundOut::<Rect>::round_out(&rect), None, false)
                }
                None => self.canvas.clip_path(&path, None, true),
            };
        }
    }

    fn paint(&mut self, pdf_item: &PdfItem) {
        let transform = pdf_item.transform.cast::<f64>().then(&self.to_canvas);
        let pixels_per_unit =
            ((transform.m11.hypot(transform.m12) + transform.m21.hypot(transform.m22)) / 2.0) as f32;
        let mode = if pdf_item.multiplies { BlendMode::Multiply } else { BlendMode::SrcOver };
        let blended = |mut paint: Paint| paint.set_blend_mode(mode).clone();
        let fill = pdf_item.fill.map(|color| blended(smooth(color.into())));
        let line = pdf_item.line.as_ref().map(|line| blended(line_paint(line, pixels_per_unit)));
        match &pdf_item.kind {
            PdfItemKind::Path(outline) => {
                let path = outline_path(outline);
                if let (Some(fill), None) = (&fill, &line)
                    && fill.alpha() == 255
                    && let Some((rect, ..)) = path.make_transform(&matrix(transform)).is_rect()
                {
                    self.canvas.draw_rect(whole_pixels(rect), fill);
                    return;
                }
                self.draw_path(transform, &path, &[fill, line]);
            }
            PdfItemKind::Text { size, glyphs, .. } => {
                let line =
                    line.map(|mut line| line.set_stroke_width(line.stroke_width() / size.abs()).clone());
                let is_small = line.is_none() && size.abs() * pixels_per_unit <= SMALL_TEXT;
                let is_plain =
                    line.is_none() && (0.0..=LARGEST_CACHED_TEXT).contains(&(size * pixels_per_unit));
                let typeface = self.typeface.filter(|_| is_plain);
                let second_coat = fill.clone().filter(|fill| fill.alpha() == 255).and_then(|mut coat| {
                    let darkness = (1.0 - 2.0 * coat.color4f().g).max(0.0);
                    let alpha =
                        f32::from(is_small) * SECOND_COAT + typeface.map_or(0.0, |_| darkness * GAMMA_COAT);
                    (alpha > 0.0).then(|| coat.set_alpha_f(alpha).clone())
                });
                let paints = [fill, second_coat, line];
                if let Some(typeface) = typeface {
                    let mut font = Font::new(typeface, *size);
                    font.set_hinting(FontHinting::None).set_subpixel(true).set_baseline_snap(is_small);
                    return self.draw_glyphs(transform, glyphs, &font, &paints);
                }
                for glyph in glyphs {
                    let Some(outline) = self.content.glyphs.get(glyph.shape as usize) else { continue };
                    let shape = self.glyphs[glyph.shape as usize]
                        .get_or_insert_with(|| outline_path(outline))
                        .clone();
                    let placed = Transform2D::scale(*size, *size).then_translate(glyph.origin.into());
                    let mut placed = placed.cast::<f64>().then(&transform);
                    if is_small {
                        placed.m32 = (placed.m32 + 0.5).floor();
                    }
                    self.draw_path(placed, &shape, &paints);
                }
            }
            PdfItemKind::Image(Some(picture)) => {
                // An image's first row is at the top of the unit square, where y is 1.
                let upright = Transform2D::new(1.0, 0.0, 0.0, -1.0, 0.0, 1.0).then(&transform);
                let sampling = SamplingOptions::new(FilterMode::Linear, MipmapMode::Nearest);
                let (square, paint) = (Rect::from_wh(1.0, 1.0), Paint::default());
                self.canvas.save();
                self.canvas.concat(&matrix(fill_whole_pixels(upright)));
                self.canvas.draw_image_rect_with_sampling_options(&picture.0, None, square, sampling, &paint);
                self.canvas.restore();
            }
            PdfItemKind::Image(None) => {}
        }
    }

    fn draw_glyphs(&self, space: Transform2D<f64>, glyphs: &[Glyph], font: &Font, paints: &[Option<Paint>]) {
        let (ids, places): (Vec<_>, Vec<_>) =
            glyphs.iter().map(|&Glyph { shape, origin: [x, y] }| (shape as u16, Point::new(x, y))).unzip();
        self.canvas.save();
        self.canvas.concat(&matrix(space));
        for paint in paints.iter().flatten() {
            self.canvas.draw_glyphs_at(&ids, &*places, (0, 0), font, paint);
        }
        self.canvas.restore();
    }

    fn draw_path(&self, space: Transform2D<f64>, path: &Path, paints: &[Option<Paint>]) {
        self.canvas.save();
        self.canvas.concat(&matrix(space));
        for paint in paints.iter().flatten() {
            self.canvas.draw_path(path, paint);
        }
        self.canvas.restore();
    }
}

fn typeface_of(shapes: &[Outline]) -> Option<Typeface> {
    let mut builder = CustomTypefaceBuilder::new();
    for (id, shape) in (0..u16::try_from(shapes.len()).ok()?).zip(shapes) {
        builder.set_glyph(id, 0.0, &outline_path(shape));
    }
    builder.detach()
}

fn smooth(color: skia_safe::Color) -> Paint {
    let mut paint = Paint::default();
    paint.set_color(color).set_anti_alias(true);
    paint
}

fn line_paint(line: &LineStyle, pixels_per_unit: f32) -> Paint {
    let mut paint = smooth(line.color.into());
    paint.set_style(PaintStyle::Stroke).set_stroke_width(line.width.max(THINNEST_LINE / pixels_per_unit));
    paint.set_stroke_cap([PaintCap::Butt, PaintCap::Round, PaintCap::Square][line.cap.clamp(0, 2) as usize]);
    let join = [PaintJoin::Miter, PaintJoin::Round, PaintJoin::Bevel][line.join.clamp(0, 2) as usize];
    paint.set_stroke_join(join).set_stroke_miter(MITRE_LIMIT);
    if !line.dashes.is_empty() {
        // Skia wants pairs, and PDF repeats an odd list.
        paint.set_path_effect(PathEffect::dash(&line.dashes.repeat(2), line.dash_phase));
    }
    paint
}

/// A filled box lies on whole rows and half columns, and is never thinner than one of those.
fn whole_pixels(rect: Rect) -> Rect {
    let (width, height) = ((2.0 * rect.width()).ceil().max(1.0) / 2.0, rect.height().ceil().max(1.0));
    let (left, top) = (rect.center_x() - width / 2.0, rect.center_y() - height / 2.0);
    Rect::from_xywh((2.0 * left).round() / 2.0, top.round(), width, height)
}

/// An image that is square to the page is stretched outward to whole pixels.
fn fill_whole_pixels(space: Transform2D<f64>) -> Transform2D<f64> {
    let outward = |start: f64, length: f64| match (start, start + length) {
        (from, to) if length >= 0.0 => (from.floor(), to.ceil() - from.floor()),
        (from, to) => (from.ceil(), to.floor() - from.ceil()),
    };
    let ((x, across), (y, down)) =
        (outward(space.m31, space.m11 + space.m21), outward(space.m32, space.m12 + space.m22));
    let is_nil = |a: f64, b: f64| a.abs().max(b.abs()) < 0.01;
    match space {
        _ if is_nil(space.m12, space.m21) => Transform2D::new(across, 0.0, 0.0, down, x, y),
        _ if is_nil(space.m11, space.m22) => Transform2D::new(0.0, down, across, 0.0, x, y),
        _ => space,
    }
}

pub fn matrix(transform: Transform2D<f64>) -> Matrix {
    Matrix::from_affine(&transform.cast().to_array())
}

pub fn outline_path(outline: &Outline) -> Path {
    let rule = if outline.even_odd { PathFillType::EvenOdd } else { PathFillType::Winding };
    let mut builder = PathBuilder::new_with_fill_type(rule);
    let mut points = outline.points.iter();
    let mut next = || points.next().map_or((0.0, 0.0), |&[x, y]| (x, y));
    for verb in &outline.verbs {
        match verb {
            Verb::Move => builder.move_to(next()),
            Verb::Line => builder.line_to(next()),
            Verb::Quad => builder.quad_to(next(), next()),
            Verb::Cubic => builder.cubic_to(next(), next(), next()),
            Verb::Close => builder.close(),
        };
    }
    builder.detach()
}
