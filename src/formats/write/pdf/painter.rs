//! Drawing sheets into a PDF, with Skia.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use euclid::default::Box2D;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use skia_safe::{BlendMode, Canvas, Data, Image, Paint, PaintCap, PaintJoin};

use super::sheets::SheetPlan;
use crate::document::{Attachment, Drawable, Object, ObjectKind, Page, Paper, Ruling, Sheet, Subsets};
use crate::formats::IoContext;
use crate::formats::photo::Jpeg;
use crate::formats::write::vectors::{PageRegion, VectorContent, traces};
use crate::geometry::{ScreenRect, Transform, View, WorldRect, affine, skia_path, skia_rect};
use crate::render::{
    TextQuality, matrix, paint_areas, paint_drawing, paint_paper, paint_pdf_items, paint_picture,
};

/// The painters think in pixels, and get this many to a point.
const PIXELS: f64 = 3.0;

/// Skia copies an image's JPEG into the PDF, if it was made from one.
type Photo = (Image, Jpeg);

pub(super) struct Painter<'a> {
    ruling: Ruling,
    /// These pages are drawn on the sheet of a view.
    pages: &'a [Arc<Page>],
    pictured: AtomicUsize,
    /// These PDFs have pages or excerpts that are drawn on our sheets.
    redrawn: Mutex<FxHashMap<i64, Arc<Attachment>>>,
    /// They are kept by file, since Skia writes one image once, however often it is drawn.
    photos: Mutex<FxHashMap<i64, Option<Arc<Photo>>>>,
    io: IoContext<'a>,
}

fn subsets<'a>(drawables: impl Iterator<Item = &'a Drawable<'a>>) -> Subsets {
    Subsets::of(drawables.filter_map(|drawable| match drawable {
        Drawable::Object(object) => Some(object.layout()?.1),
        Drawable::Stroke(..) => None,
    }))
}

impl<'a> Painter<'a> {
    pub fn new(ruling: Ruling, pages: &'a [Arc<Page>], io: IoContext<'a>) -> Self {
        Self { ruling, pages, pictured: 0.into(), redrawn: Mutex::default(), photos: Mutex::default(), io }
    }

    /// Returns how many PDF pages became pictures, and the PDFs that were drawn from.
    pub fn finish(self) -> (usize, Vec<Arc<Attachment>>) {
        (self.pictured.into_inner(), self.redrawn.into_inner().into_values().collect())
    }

    pub fn document(&self, plans: &[&SheetPlan<'_>]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // Skia rounds a page's size to whole dots at this resolution.
        let metadata = skia_safe::pdf::Metadata {
            producer: "quadrille".into(),
            raster_dpi: Some(1440.0),
            compression_level: skia_safe::pdf::CompressionLevel::LowButFast,
            ..Default::default()
        };
        let mut document = skia_safe::pdf::new_document(&mut bytes, Some(&metadata));
        let fonts = subsets(plans.iter().flat_map(|plan| &plan.drawables));
        for plan in plans {
            let mut sheet = document.begin_page(plan.size().to_tuple(), None);
            self.sheet(sheet.canvas(), plan, &fonts)?;
            document = sheet.end_page();
        }
        document.close();
        Ok(bytes)
    }

    fn sheet(&self, canvas: &Canvas, plan: &SheetPlan<'_>, fonts: &Subsets) -> Result<()> {
        let view = View::of_area(plan.area, PIXELS * plan.points_to_a_unit());
        // A view starts on a whole pixel, and the sheet need not.
        canvas
            .scale(((1.0 / PIXELS) as f32, (1.0 / PIXELS) as f32))
            .translate((-view.to_screen(plan.area.min)).to_f32().to_tuple());
        if plan.page.is_none() && !plan.is_clear && self.ruling != Ruling::Plain {
            let corner = view.to_screen(Default::default());
            paint_paper(canvas, &Paper::white(self.ruling), corner, view.scale, view.surface());
        }
        for page in self.pages.iter().chain(&plan.page).filter(|_| !plan.is_clear) {
            match (&page.sheet, PageRegion::of_page(page, plan.area)) {
                (Sheet::Paper(paper), _) => {
                    let to_world = page.to_world().pre_scale(1.0 / view.scale, 1.0 / view.scale);
                    let whole = ScreenRect::from_size(page.upright_size().cast_unit() * view.scale);
                    within(canvas, to_world, &view, || {
                        paint_paper(canvas, paper, whole.min, view.scale, whole)
                    });
                }
                (_, Some(region)) if plan.page.is_none() => self.region(canvas, &view, &region)?,
                _ => {}
            }
        }
        if let Some(clip) = plan.clip {
            canvas.clip_rect(skia_rect(view.rect_to_screen(clip)), None, true);
        }
        for block in plan.drawables.chunks(1024) {
            block
                .iter()
                .try_for_each(|&drawable| self.drawable(canvas, &view, plan.area, drawable, fonts))?;
            self.io.progress.advance(block.len() as u64)?;
        }
        Ok(())
    }

    fn drawable(
        &self,
        canvas: &Canvas,
        view: &View,
        area: WorldRect,
        drawable: Drawable<'_>,
        fonts: &Subsets,
    ) -> Result<()> {
        match drawable {
            Drawable::Object(object) if let Some(region) = PageRegion::of_object(object) => {
                region.within(area).map_or(Ok(()), |region| self.region(canvas, view, &region))?
            }
            Drawable::Object(object) if let ObjectKind::Picture { file, part, opacity } = &object.kind => {
                match self.photo(file)? {
                    Some(photo) => paint_photo(canvas, view, object, &photo, *part, *opacity),
                    None => {
                        let picture = self.io.assets.pictures.decoded(file).map_err(anyhow::Error::msg)?;
                        paint_picture(canvas, view, object, &picture);
                    }
                }
            }
            Drawable::Object(object) => paint_drawing(canvas, view, object, TextQuality::Exact(fonts)),
            Drawable::Stroke(stroke, _) => {
                let mut paint = Paint::default();
                paint.set_anti_alias(true).set_stroke_cap(PaintCap::Round).set_stroke_join(PaintJoin::Round);
                let highlights = stroke.head.style.highlights;
                paint.set_blend_mode(if highlights { BlendMode::Multiply } else { BlendMode::SrcOver });
                for trace in traces(stroke, area) {
                    paint.set_color(trace.color).set_stroke(trace.width.is_some());
                    paint.set_stroke_width((trace.width.unwrap_or(0.0) * view.scale) as f32);
                    canvas.draw_path(&skia_path(&(affine(&view.transform()) * trace.path)), &paint);
                }
            }
        }
        if let Drawable::Object(object) = drawable
            && object.kind.is_image()
        {
            paint_areas(canvas, view, object);
        }
        Ok(())
    }

    fn photo(&self, file: &Attachment) -> Result<Option<Arc<Photo>>> {
        if let Some(known) = self.photos.lock().get(&file.id) {
            return Ok(known.clone());
        }
        let photo = Jpeg::plain(&file.bytes()?).and_then(|mut jpeg| {
            let image = Image::from_encoded(Data::new_copy(&std::mem::take(&mut jpeg.bytes)))?;
            Some(Arc::new((image, jpeg)))
        });
        Ok(self.photos.lock().entry(file.id).or_insert(photo).clone())
    }

    fn region(&self, canvas: &Canvas, view: &View, region: &PageRegion<'_>) -> Result<()> {
        // The items' painter rounds thin lines and small text to pixels, so it gets very fine ones.
        const FINE: f64 = 32.0;
        self.redrawn.lock().insert(region.source.file.id, region.source.file.clone());
        let (content, part) = (region.content(self.io)?, skia_rect(region.part.to_f64().cast_unit() * FINE));
        within(canvas, region.to_world.pre_scale(1.0 / FINE, 1.0 / FINE), view, || {
            canvas.clip_rect(part, None, true).draw_rect(part, Paint::default().set_color(region.ground));
            match &content {
                VectorContent::Items(content) => {
                    let whole = ScreenRect::from_size(region.source.size.to_f64().cast_unit() * FINE);
                    paint_pdf_items(canvas, region.source, whole, content, 0..content.pdf_items.len());
                }
                VectorContent::Picture(pixmap) => {
                    self.pictured.fetch_add(1, Relaxed);
                    canvas.draw_image_rect(pixmap.to_image(), None, part, &Paint::default());
                }
            }
        });
        Ok(())
    }
}

fn paint_photo(
    canvas: &Canvas,
    view: &View,
    object: &Object,
    (image, jpeg): &Photo,
    part: Box2D<f32>,
    opacity: f32,
) {
    let part = part.scale(jpeg.upright_size.width, jpeg.upright_size.height);
    within(canvas, object.source_to_world(part), view, || {
        canvas
            .clip_rect(skia_rect(Box2D::from_points([part.min, part.max]).to_f64().cast_unit()), None, true)
            .concat(&matrix(jpeg.upright.cast()))
            .draw_image(image, (0, 0), Some(Paint::default().set_alpha_f(opacity)));
    });
}

fn within(canvas: &Canvas, to_world: Transform, view: &View, draw: impl FnOnce()) {
    let saved = canvas.save();
    canvas.concat(&matrix(to_world.then(&view.transform()).to_untyped()));
    draw();
    canvas.restore_to_count(saved);
}
