//! Strokes and PDF pages as curves, for SVG and PDF.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use euclid::default::Box2D;
use kurbo::{BezPath, ParamCurve, PathEl, Point, Shape};

use crate::document::{DrawnBy, ItemId, Object, ObjectKind, Page, PageContent, PdfPage, Sheet, Stroke, ZKey};
use crate::formats::IoContext;
use crate::formats::visible::{clip_pdf_items, subpaths_within};
use crate::geometry::{Color, Dash, Transform, View, WorldRect, affine, curves, polyline};
use crate::pdf::Region;
use crate::render::{Pixmap, extract, stroke_areas};

/// A stroke is outlined as if it were this many pixels wide, whatever its size on the sheet.
const OUTLINED_WIDTH: f64 = 4.0;
/// What only PDFium can draw gets this many pixels to a point, up to this many in all.
const RASTER_SCALE: f32 = 300.0 / 72.0;
const RASTER_PIXELS: f32 = 24e6;

pub(super) struct Trace {
    /// The path is on the board.
    pub path: BezPath,
    pub color: Color,
    /// With a width it is a line with round ends, and without one an area.
    pub width: Option<f64>,
}

/// Of a line, it returns only the stretches that reach into `area`.
pub(super) fn traces(stroke: Stroke<'_>, area: WorldRect) -> Vec<Trace> {
    let mut traces = whole_traces(stroke);
    if !area.contains_box(&stroke.head.bounds) {
        let reach = area.inflate(stroke.head.style.width.into(), stroke.head.style.width.into());
        let reach = kurbo::Rect::new(reach.min.x, reach.min.y, reach.max.x, reach.max.y);
        for trace in &mut traces {
            trace.path = match trace.width {
                Some(_) => subpaths_within(&trace.path, reach, false),
                None => flattened_outside(&trace.path, reach),
            };
        }
        traces.retain(|trace| !trace.path.is_empty());
    }
    traces
}

/// Presses the parts of an outline that lie outside `area` onto its edge. It covers the same within.
fn flattened_outside(outline: &BezPath, area: kurbo::Rect) -> BezPath {
    let clamped = |point: Point| Point::new(point.x.clamp(area.x0, area.x1), point.y.clamp(area.y0, area.y1));
    let mut flattened = BezPath::new();
    for elements in
        subpaths_within(outline, area, true).elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_)))
    {
        for (position, segment) in kurbo::segments(elements.iter().copied()).enumerate() {
            let is_outside = !segment.bounding_box().overlaps(area);
            let start = if is_outside { clamped(segment.start()) } else { segment.start() };
            match flattened.current_position() {
                _ if position == 0 => flattened.move_to(start),
                Some(end) if end != start => flattened.line_to(start),
                _ => {}
            }
            let pressed = PathEl::LineTo(clamped(segment.end()));
            flattened.push(if is_outside { pressed } else { segment.as_path_el() });
        }
        if !flattened.is_empty() {
            flattened.close_path();
        }
    }
    flattened
}

fn whole_traces(stroke: Stroke<'_>) -> Vec<Trace> {
    let (style, bounds) = (stroke.head.style, stroke.head.bounds);
    let mut pressures = stroke.samples().map(|sample| sample.pressure).peekable();
    let first = pressures.next().unwrap_or(1.0);
    // Readers disagree about a line of no length, so a dot is an area.
    let is_long = bounds.width().max(bounds.height()) > 1.1 * f64::from(style.width);
    let is_even = pressures.all(|pressure| pressure == first);
    if is_long && is_even && style.dash == Dash::Solid && !style.fill.is_visible() {
        let path = polyline(stroke.samples().map(|sample| sample.position));
        return vec![Trace { path, color: style.color, width: Some(f64::from(style.width) * first) }];
    }
    let scale = (OUTLINED_WIDTH / f64::from(style.width)).min(1e5 / bounds.width().max(bounds.height()));
    let view = View::of_area(bounds, scale);
    let back = affine(&view.transform()).inverse();
    stroke_areas(stroke, &view)
        .map(|(path, color)| Trace { path: back * curves(&path), color, width: None })
        .collect()
}

/// A part of a PDF's page, and where on the board it is shown.
pub(super) struct PageRegion<'a> {
    pub source: &'a PdfPage,
    /// The part is in page space.
    pub part: Box2D<f32>,
    pub to_world: Transform,
    pub ground: Color,
}

pub(super) enum VectorContent {
    /// It holds what shows in the part, and nothing else.
    Items(PageContent),
    /// It fills the part.
    Picture(Pixmap),
}

impl<'a> PageRegion<'a> {
    pub fn of_page(page: &'a Page, area: WorldRect) -> Option<Self> {
        let part = page.to_world().inverse()?.outer_transformed_box(&page.rect.intersection(&area)?);
        let part = part.to_f32().to_untyped();
        Some(Self { source: page.pdf()?, part, to_world: page.to_world(), ground: Color::WHITE })
    }

    pub fn of_object(object: &'a Object) -> Option<Self> {
        let ObjectKind::Excerpt { source, part } = &object.kind else { return None };
        let part = part.scale(source.size.width, source.size.height);
        Some(Self { source, part, to_world: object.source_to_world(part), ground: object.style.fill })
    }

    /// Returns as much of it as reaches into an area of the board.
    pub fn within(self, area: WorldRect) -> Option<Self> {
        let shown = self.to_world.inverse()?.outer_transformed_box(&area).to_f32().to_untyped();
        Some(Self { part: self.part.intersection(&shown)?, ..self })
    }

    /// A page that is lost is left blank, and the export says so.
    pub fn content(&self, io: IoContext<'_>) -> Result<VectorContent> {
        let is_lost = || io.assets.workers.loss(self.source).is_some();
        self.read(io)
            .or_else(|error| is_lost().then(|| VectorContent::Items(PageContent::default())).ok_or(error))
    }

    fn read(&self, io: IoContext<'_>) -> Result<VectorContent> {
        let Self { source, part, .. } = *self;
        let trouble = |error| anyhow!("page {} of {}: {error}", source.number(), source.file.name);
        let z_key = ZKey { order: 0, id: ItemId { batch: 0, serial: 0 } };
        let rect = WorldRect::from_size(source.size.to_f64().cast_unit());
        let page = Page::new(z_key, Sheet::Pdf(source.clone()), rect);
        let extracted = extract(&Arc::new(page), io.assets).map_err(trouble)?;
        if extracted.drawn_by == DrawnBy::Items {
            return Ok(VectorContent::Items(clip_pdf_items(extracted.content, part)));
        }
        let enlarged = (self.to_world.determinant().abs().sqrt() * 0.75).max(1.0) as f32;
        let scale = (RASTER_SCALE * enlarged)
            .min((RASTER_PIXELS / part.area()).sqrt())
            .min(1e5 / source.size.width.max(source.size.height));
        let (whole, pixels) = ((source.size * scale).round().to_i32(), (part * scale).round().to_i32());
        let size = pixels.size().max(euclid::size2(1, 1));
        let region = Region {
            page: whole.to_array(),
            corner: pixels.min.to_array(),
            size: size.to_array(),
            is_clear: !self.ground.is_visible(),
            is_oversampled: false,
        };
        let mut pixmap = Pixmap::filled(size.to_u32().cast_unit(), 0);
        bytemuck::cast_slice_mut(pixmap.pixels_mut())
            .copy_from_slice(&io.assets.workers.render(source, region).map_err(trouble)?);
        Ok(VectorContent::Picture(pixmap))
    }
}

pub(super) fn pictured_warning(count: usize) -> Option<String> {
    (count > 0)
        .then(|| format!("{count} x PDF page or snip written as a picture, so its text cannot be selected"))
}
