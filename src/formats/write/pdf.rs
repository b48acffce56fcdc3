//! Writing PDF. Skia draws the sheets of ink, and a PDF worker lays them on the original pages.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result, ensure};
use euclid::default::{Box2D, Size2D};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use skia_safe::{BlendMode, Canvas, Data, Image, Paint, PaintCap, PaintJoin};

use super::sheets::{self, SheetPlan};
use super::vectors::{PageRegion, VectorContent, pictured_warning, traces};
use super::{Drawable, Export, LoadedItems, PageSheet, Scope};
use crate::document::{Attachment, Object, ObjectKind, Page, Paper, PdfPage, Ruling, Sheet, Subsets};
use crate::formats::IoContext;
use crate::formats::photo::Jpeg;
use crate::formats::visible::covered_warning;
use crate::geometry::{
    Placement, ScreenRect, Transform, UNITS_PER_POINT, View, WorldRect, affine, skia_path, skia_rect,
};
use crate::pdf::{Ink, OutputPage};
use crate::render::{
    TextQuality, from_source, matrix, paint_drawing, paint_paper, paint_pdf_items, paint_picture,
};

/// PDF allows no side of more points.
const LONGEST_SIDE: f64 = 14_400.0;
/// The painters think in pixels, and get this many to a point.
const PIXELS: f64 = 3.0;
/// With fewer strokes and objects, one Skia document is as quick as several, and holds each font once.
const DRAWABLES_A_DOCUMENT: usize = 5000;

/// Skia copies an image's JPEG into the PDF, if it was made from one.
type Photo = (Image, Jpeg);

struct Painter<'a> {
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

/// Returns how many pages it has. `sheet` is for an export of one page.
pub(super) fn write(
    export: &Export,
    sheet: Option<PageSheet>,
    output: &mut dyn Write,
    io: IoContext<'_>,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    let loaded = LoadedItems::new(export.items.iter())?;
    let (mut drawables, mut pages) = (loaded.drawables(), &[][..]);
    match (&export.scope, &sheet) {
        (Scope::View(view), _) => drawables.retain(|drawable| drawable.bounds().intersects(&view.area(0.0))),
        (_, Some(sheet)) => drawables.retain(|drawable| sheet.drawables.contains(&drawable.z_key().id)),
        _ => {}
    }
    warnings.extend(covered_warning(loaded.pages.iter().map(|page| &**page), &drawables, io));
    let plans = match (&export.scope, sheet) {
        (Scope::View(view), _) => {
            pages = &loaded.pages;
            vec![SheetPlan { page: None, area: view.area(0.0), drawables }]
        }
        (_, Some(sheet)) => {
            vec![SheetPlan { page: loaded.pages.first().cloned(), area: sheet.area, drawables }]
        }
        (_, None) => {
            let (mut plans, far) = sheets::by_page(&loaded.pages, drawables);
            plans.extend(match far {
                _ if export.on_a4 => sheets::on_a4(far)?,
                _ if plans.is_empty() => vec![sheets::one_sheet(far)],
                _ => sheets::by_neighbourhood(far),
            });
            plans
        }
    };
    let fits = plans.len() <= crate::pdf::MAX_PAGES;
    ensure!(fits, "that would be more than 20,000 pages; export a part of the board");

    let painter = Painter::new(export.settings.paper, pages, io);
    let drawn: Vec<_> =
        plans.iter().filter(|plan| original(plan).is_none() || !plan.drawables.is_empty()).collect();
    let count: usize = drawn.iter().map(|plan| plan.drawables.len()).sum();
    let has_originals = plans.iter().any(|plan| original(plan).is_some());
    let per_document = drawn
        .len()
        .div_ceil((count / DRAWABLES_A_DOCUMENT).clamp(1, 2 * rayon::current_num_threads()))
        .max(1);
    io.progress.begin("Drawing the sheets", count as u64);
    let documents =
        drawn.par_chunks(per_document).map(|plans| painter.document(plans)).collect::<Result<Vec<_>>>()?;

    warnings.extend(pictured_warning(painter.pictured.into_inner()));
    let reduced = drawn.iter().filter(|plan| points_to_a_unit(plan.area) < 1.0 / UNITS_PER_POINT).count();
    if reduced > 0 {
        warnings.push(format!("{reduced} x sheet larger than PDF's limit of 200 inches, reduced to fit"));
    }
    // What is drawn afresh from a protected PDF needs its password too, unless the export has one already.
    let has_password = |file: &Attachment| io.assets.workers.has_password(file);
    let is_protected = plans.iter().filter_map(original).any(|pdf| has_password(&pdf.file));
    let mut protectors: Vec<_> = painter.redrawn.into_inner().into_values().collect();
    protectors.retain(|file| !is_protected && has_password(file));
    if let ([only], false, []) = (&documents[..], has_originals, &protectors[..]) {
        output.write_all(only)?;
        return Ok(plans.len());
    }
    io.progress.begin("Binding the pages", 1);
    let mut files: Vec<_> =
        documents.into_iter().map(|bytes| Attachment::in_memory(String::new(), bytes)).collect();
    let (mut output_pages, mut sheets_used) = (Vec::new(), 0..);
    for plan in &plans {
        let place = |number: usize| (number / per_document, (number % per_document) as u32);
        let mut next_sheet = || place(sheets_used.next().unwrap_or_default());
        output_pages.push(match plan.page.as_ref().zip(original(plan)) {
            None => OutputPage { page: next_sheet(), is_original: false, turns: 0, ink: None },
            Some((page, pdf)) => {
                let file = files.iter().position(|file| file.id == pdf.file.id).unwrap_or_else(|| {
                    files.push(pdf.file.clone());
                    files.len() - 1
                });
                let scale = 1.0 / points_to_a_unit(plan.area);
                let placed = Transform::scale(scale, scale)
                    .then_translate(plan.area.min.to_vector())
                    .then(&page.to_world().inverse().context("a page has no size")?);
                let ink = (!plan.drawables.is_empty()).then(|| Ink {
                    sheet: next_sheet(),
                    size: size_of_sheet(plan.area),
                    placed: placed.to_untyped(),
                });
                OutputPage { page: (file, pdf.index), is_original: true, turns: page.turns, ink }
            }
        });
    }
    files.extend(protectors);
    let mut seen = rustc_hash::FxHashSet::default();
    files.retain(|file| seen.insert(file.id));
    let files: Vec<_> = files.iter().map(|file| &**file).collect();
    warnings.extend(io.assets.workers.assemble(&files, output_pages, output)?);
    Ok(plans.len())
}

/// Makes a PDF of one page that has only what an excerpt shows, with the protection of its source.
pub(in crate::formats) fn figure_as_pdf(
    excerpt: &Object,
    io: IoContext<'_>,
    warnings: &mut Vec<String>,
) -> Result<PdfPage> {
    /// It is drawn at least this much larger, so that what becomes a picture can still be zoomed into.
    const ENLARGEMENT: f64 = 2.0;
    const SHORTEST_SIDE: f64 = 8.0;
    let PageRegion { source, part, .. } = PageRegion::of_object(excerpt).context("it is not an excerpt")?;
    let own = part.size().to_f64().cast_unit() * UNITS_PER_POINT;
    let scale = (excerpt.place.size.width / own.width)
        .clamp(ENLARGEMENT, 4.0 * ENLARGEMENT)
        .max(SHORTEST_SIDE / own.width.min(own.height));
    let area = WorldRect::from_size(own * scale);
    let upright = Object { place: Placement::upright(area), ..excerpt.clone() }.checked()?;
    let painter = Painter::new(Ruling::Plain, &[], io);
    let mut bytes =
        painter.document(&[&SheetPlan { page: None, area, drawables: vec![Drawable::Object(&upright)] }])?;
    let workers = &io.assets.workers;
    workers.loss(source).map_or(Ok(()), Err)?;
    warnings.extend(pictured_warning(painter.pictured.into_inner()));
    if workers.has_password(&source.file) {
        let drawn = Attachment::in_memory(String::new(), std::mem::take(&mut bytes));
        let output_page = OutputPage { page: (0, 0), is_original: false, turns: 0, ink: None };
        workers.assemble(&[&drawn, &source.file], vec![output_page], &mut bytes)?;
    }
    Ok(PdfPage::new(workers.part_of(&source.file, bytes, 1)?, 0, size_of_sheet(area)))
}

fn subsets<'a>(drawables: impl Iterator<Item = &'a Drawable<'a>>) -> Subsets {
    Subsets::of(drawables.filter_map(|drawable| match drawable {
        Drawable::Object(object) => Some(object.layout()?.1),
        Drawable::Stroke(..) => None,
    }))
}

fn original<'a>(plan: &'a SheetPlan<'_>) -> Option<&'a PdfPage> {
    plan.page.as_ref()?.pdf()
}

/// A sheet is life size unless that is too large, or too small to hold anything.
fn points_to_a_unit(area: WorldRect) -> f64 {
    let longest = area.width().max(area.height());
    (1.0 / UNITS_PER_POINT).max(18.0 / longest).min(LONGEST_SIDE / longest)
}

fn size_of_sheet(area: WorldRect) -> Size2D<f32> {
    (area.size() * points_to_a_unit(area)).to_f32().to_untyped().max(Size2D::splat(3.0))
}

impl<'a> Painter<'a> {
    fn new(ruling: Ruling, pages: &'a [Arc<Page>], io: IoContext<'a>) -> Self {
        Self { ruling, pages, pictured: 0.into(), redrawn: Mutex::default(), photos: Mutex::default(), io }
    }

    fn document(&self, plans: &[&SheetPlan<'_>]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        // Skia rounds a page's size to whole dots at this resolution.
        let metadata = skia_safe::pdf::Metadata {
            producer: "quadrille".into(),
            raster_dpi: Some(1440.0),
            compression_level: skia_safe::pdf::CompressionLevel::LowButFast,
            ..Default::default()
        };
        let mut document = skia_safe::pdf::new_document(&mut bytes, Some(&metadata));
        // A sheet that is laid on a PDF's page takes a copy of its fonts with it, so it gets fonts of its
        // own.
        let shared =
            subsets(plans.iter().filter(|plan| original(plan).is_none()).flat_map(|plan| &plan.drawables));
        for plan in plans {
            let own = original(plan).map(|_| subsets(plan.drawables.iter()));
            let mut sheet = document.begin_page(size_of_sheet(plan.area).to_tuple(), None);
            self.sheet(sheet.canvas(), plan, own.as_ref().unwrap_or(&shared))?;
            document = sheet.end_page();
        }
        document.close();
        Ok(bytes)
    }

    fn sheet(&self, canvas: &Canvas, plan: &SheetPlan<'_>, fonts: &Subsets) -> Result<()> {
        let view = View::of_area(plan.area, PIXELS * points_to_a_unit(plan.area));
        // A view starts on a whole pixel, and the sheet need not.
        canvas
            .scale(((1.0 / PIXELS) as f32, (1.0 / PIXELS) as f32))
            .translate((-view.to_screen(plan.area.min)).to_f32().to_tuple());
        if plan.page.is_none() && self.ruling != Ruling::Plain {
            let corner = view.to_screen(Default::default());
            paint_paper(canvas, &Paper::white(self.ruling), corner, view.scale, view.surface());
        }
        for page in self.pages.iter().chain(&plan.page) {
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
    within(canvas, from_source(object, part), view, || {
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
