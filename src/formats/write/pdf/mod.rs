//! Writing PDF. Skia draws our own sheets and the appearance of each mark, and a PDF worker binds them with
//! the original pages.

mod free_notes;
mod marks;
mod painter;
pub(super) mod sheets;

use std::io::Write;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::vectors::{PageRegion, pictured_warning};
use super::{Export, PageSheet};
use crate::document::{Attachment, Comment, Drawable, LoadedItems, Object, ObjectKind, PdfPage, Ruling};
use crate::formats::IoContext;
use crate::formats::visible::covered_warning;
use crate::geometry::{Placement, UNITS_PER_POINT, WorldRect};
use crate::pdf::{Assembly, NewAnnotation, OutputPage};
use marks::Describer;
use painter::Painter;
use sheets::SheetPlan;

/// With fewer strokes and objects, one Skia document is as quick as several, and holds each font once.
const DRAWABLES_A_DOCUMENT: usize = 5000;

/// Returns how many pages it has. `sheet` is for an export of one page.
pub(super) fn write(
    export: &Export,
    sheet: Option<PageSheet>,
    output: &mut dyn Write,
    io: IoContext<'_>,
    warnings: &mut Vec<String>,
) -> Result<usize> {
    let loaded = LoadedItems::new(export.items.iter())?;
    let mut drawables = drawables_of(export, &loaded);
    match (export.scope.cut_out(), &sheet) {
        (Some(area), _) => drawables.retain(|drawable| drawable.bounds().intersects(&area)),
        (_, Some(sheet)) => drawables.retain(|drawable| sheet.drawables.contains(&drawable.z_key().id)),
        _ => {}
    }
    warnings.extend(covered_warning(loaded.pages.iter().map(|page| &**page), &drawables, io));
    let mut plans = plan_pages(export, sheet, &loaded, drawables)?;
    let flattens = export.flattens || export.fits_paper;
    let marks = Vec::from_iter(plans.iter_mut().map(|plan| take_marks(plan, flattens)));

    let is_view = export.scope.cut_out().is_some();
    let painter = Painter::new(export.settings.paper, if is_view { &loaded.pages } else { &[] }, io);
    let own_sheets = Vec::from_iter(plans.iter().filter(|plan| original(plan).is_none()));
    let mark_sheets = Vec::from_iter(marks.iter().flatten());
    let all_sheets = || own_sheets.iter().chain(&mark_sheets);
    io.progress.begin("Drawing the sheets", all_sheets().map(|sheet| sheet.drawables.len() as u64).sum());
    let mut documents = Vec::new();
    let mut own_places = draw(&painter, &own_sheets, &mut documents)?.into_iter();
    let mut mark_places = draw(&painter, &mark_sheets, &mut documents)?.into_iter();
    let (pictured, mut protectors) = painter.finish();
    warnings.extend(pictured_warning(pictured));
    if let reduced @ 1.. = all_sheets().filter(|sheet| sheet.is_reduced()).count() {
        warnings.push(format!("{reduced} x sheet larger than PDF's limit of 200 inches, reduced to fit"));
    }

    // What is drawn afresh from a protected PDF needs its password too, unless the export has one already.
    let has_password = |file: &Attachment| io.assets.workers.has_password(file);
    let is_protected = plans.iter().filter_map(original).any(|pdf| has_password(&pdf.file));
    protectors.retain(|file| !is_protected && has_password(file));
    let needs_binding = own_sheets.len() < plans.len() || !protectors.is_empty() || export.fits_paper;
    if let ([only], false) = (&documents[..], needs_binding) {
        output.write_all(only)?;
        return Ok(plans.len());
    }

    io.progress.begin("Binding the pages", 1);
    let mut files =
        Vec::from_iter(documents.into_iter().map(|bytes| Attachment::in_memory(String::new(), bytes)));
    let (mut pages, now) = (Vec::new(), Comment::new(String::new()));
    for (plan, marks) in plans.iter().zip(&marks) {
        let (mut page, to_world) = match plan.page.as_ref().zip(original(plan)) {
            None => (OutputPage::of_sheet(own_places.next().unwrap_or_default()), plan.to_world()),
            Some((page, pdf)) => {
                let file = files.iter().position(|file| file.id == pdf.file.id).unwrap_or(files.len());
                files.extend((file == files.len()).then(|| pdf.file.clone()));
                let removed_annotations = if pdf.hides_annotations() {
                    pdf.removed_annotations.clone()
                } else {
                    Default::default()
                };
                (
                    OutputPage {
                        is_original: true,
                        turns: page.turns,
                        removed_annotations,
                        ..OutputPage::of_sheet((file, pdf.index))
                    },
                    page.to_world(),
                )
            }
        };
        let to_page = to_world.inverse().context("a page has no size")?;
        let describer = Describer { to_page, author: export.author.as_deref(), now: &now };
        let annotation = |(mark, sheet): (&SheetPlan<'_>, _)| NewAnnotation {
            annotation: if flattens { describer.stamp(mark) } else { describer.annotation(mark) },
            sheet,
            placed: mark.to_world().then(&to_page).to_untyped(),
        };
        page.area = page.is_original.then(|| to_page.outer_transformed_box(&plan.area).to_untyped());
        page.annotations =
            Vec::from_iter(marks.iter().zip(&mut mark_places)).into_par_iter().map(annotation).collect();
        pages.push(page);
    }
    files.extend(protectors);
    let mut seen = FxHashSet::default();
    files.retain(|file| seen.insert(file.id));
    let paper =
        export.fits_paper.then(|| (export.paper.unwrap_or_default().size() / UNITS_PER_POINT).to_untyped());
    let files = Vec::from_iter(files.iter().map(|file| &**file));
    warnings.extend(io.assets.workers.assemble(&files, Assembly { pages, flattens, paper }, output)?);
    Ok(plans.len())
}

pub(super) fn drawables_of<'a>(export: &Export, loaded: &'a LoadedItems) -> Vec<Drawable<'a>> {
    let mut drawables = loaded.drawables(&export.settings.layers);
    if export.only_pages && !loaded.pages.is_empty() {
        let finder = crate::document::PageFinder::new(loaded.pages.clone());
        drawables.retain(|drawable| finder.under(drawable.bounds().center()).is_some());
    }
    drawables
}

fn plan_pages<'a>(
    export: &Export,
    sheet: Option<PageSheet>,
    loaded: &LoadedItems,
    drawables: Vec<Drawable<'a>>,
) -> Result<Vec<SheetPlan<'a>>> {
    if let Some(area) = export.scope.cut_out() {
        return Ok(vec![SheetPlan::free(area, drawables)]);
    }
    if let Some(sheet) = sheet {
        return Ok(vec![SheetPlan {
            page: loaded.pages.first().cloned(),
            ..SheetPlan::free(sheet.area, drawables)
        }]);
    }
    let (mut plans, far) = sheets::by_page(&loaded.pages, drawables);
    let documents = Vec::from_iter(loaded.pages.iter().map(|page| page.document.id));
    let mut numbers = 0..;
    plans.retain(|plan| {
        let number = numbers.next().unwrap_or_default();
        let ends_document = number > 0 && documents.get(number + 1) != Some(&documents[number]);
        !(ends_document && loaded.pages[number].is_spare && plan.drawables.is_empty())
    });
    let (slides, far) = if export.paper.is_none() { sheets::by_frame(far) } else { (Vec::new(), far) };
    plans.extend(slides);
    plans.extend(match export.paper {
        Some(paper) => free_notes::on_paper(far, paper.size())?,
        None if plans.is_empty() => vec![sheets::one_sheet(far)],
        None => sheets::by_neighbourhood(far),
    });
    ensure!(
        plans.len() <= crate::pdf::MAX_PAGES,
        "that would be more than 20,000 pages; export a part of the board"
    );
    Ok(plans)
}

/// Takes what becomes annotations off a sheet. On a sheet that is no page, that is only what has a comment.
fn take_marks<'a>(plan: &mut SheetPlan<'a>, flattens: bool) -> Vec<SheetPlan<'a>> {
    let is_mark = |drawable: &mut Drawable<'_>| match drawable {
        Drawable::Object(object) => {
            object.comment_texts().next().is_some() || matches!(object.kind, ObjectKind::Highlight(_))
        }
        Drawable::Stroke(..) => false,
    };
    let drawables = match (&plan.page, flattens) {
        (_, true) if original(plan).is_none() => Vec::new(),
        (Some(_), _) => std::mem::take(&mut plan.drawables),
        (None, _) => plan.drawables.extract_if(.., is_mark).collect(),
    };
    marks::sheets(drawables, plan.clip.unwrap_or(plan.area), flattens)
}

/// Adds Skia's documents to `documents`, and returns where each sheet is among those.
fn draw(
    painter: &Painter<'_>,
    sheets: &[&SheetPlan<'_>],
    documents: &mut Vec<Vec<u8>>,
) -> Result<Vec<(usize, u32)>> {
    let count: usize = sheets.iter().map(|sheet| sheet.drawables.len()).sum();
    let wanted = (count / DRAWABLES_A_DOCUMENT).clamp(1, 2 * rayon::current_num_threads());
    let (first, each) = (documents.len(), sheets.len().div_ceil(wanted).max(1));
    documents
        .extend(sheets.par_chunks(each).map(|sheets| painter.document(sheets)).collect::<Result<Vec<_>>>()?);
    Ok((0..sheets.len()).map(|number| (first + number / each, (number % each) as u32)).collect())
}

fn original<'a>(plan: &'a SheetPlan<'_>) -> Option<&'a PdfPage> {
    plan.page.as_ref()?.pdf()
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
    let upright = Object { place: Placement::upright(area), comment: None, ..excerpt.clone() }.checked()?;
    let (painter, sheet) =
        (Painter::new(Ruling::Plain, &[], io), SheetPlan::free(area, vec![Drawable::Object(&upright)]));
    let mut bytes = painter.document(&[&sheet])?;
    let workers = &io.assets.workers;
    workers.loss(source).map_or(Ok(()), Err)?;
    warnings.extend(pictured_warning(painter.finish().0));
    if workers.has_password(&source.file) {
        let drawn = Attachment::in_memory(String::new(), std::mem::take(&mut bytes));
        let assembly = Assembly { pages: vec![OutputPage::of_sheet((0, 0))], ..Assembly::default() };
        workers.assemble(&[&drawn, &source.file], assembly, &mut bytes)?;
    }
    Ok(PdfPage::new(workers.part_of(&source.file, bytes, 1)?, 0, sheet.size()))
}
