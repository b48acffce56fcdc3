//! Reading all that is unread on a board, nearest to the view first.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use euclid::default::{Box2D, Size2D};
use rustc_hash::FxHashSet;

use super::{Models, ink, print};
use crate::document::recognised::{Line, Reading, Source, Survey, Update};
use crate::document::{Attachment, ChunkId, DocumentLayer, Item, Object, ObjectKind, PdfPage, Tags};
use crate::geometry::{PixelSize, Placement, Transform, View, WorldPoint, WorldRect};
use crate::pdf::{PdfError, PdfWorkers, Region};
use crate::render::{Assets, PAPER, Pixmap, Problem, paint_view};
use crate::store::Readings;

/// For progress, a page or a picture counts as this many strokes.
const STROKES_A_PAGE: usize = 1000;
/// Results are handed over no more often than this, since each may cost a commit.
const GATHER: Duration = Duration::from_millis(700);
/// A page with fewer letters of its own is taken for a scan, which may have been stamped with a heading.
const FEWEST_OWN_LETTERS: usize = 100;
const LONGEST_SIDE: f64 = 16_000.0;
/// A smaller picture is enlarged, since the finder misses small letters.
const FEWEST_PIXELS: f64 = 400_000.0;

/// Whoever has asked for the reading.
pub trait Pace: Sync {
    /// It is called before each line, and may hold the work up or cancel it.
    fn wait(&self) -> Result<()>;
    /// Returns where to go on from, or `None` to stop here.
    fn focus(&self) -> Option<WorldPoint>;
    /// Takes new readings, which `may_be_saved` unless they are of a protected PDF, and the share that is done.
    fn take(&self, update: Update, may_be_saved: bool, share: f32) -> Result<()>;
}

/// Returns what could not be read, and why. `models` is called only if there is something to read.
pub fn read_all(
    items: &[Item],
    readings: &Readings,
    unlocked: &PdfWorkers,
    models: impl FnOnce() -> Result<Models>,
    pace: &dyn Pace,
) -> Result<Vec<String>> {
    let old = readings.all();
    let mut survey = Survey::of(items, &old);
    // What has gone keeps its readings until the board is closed, since undo may bring it back.
    let mut gathered = Update { added: std::mem::take(&mut survey.tidying.added), ..Update::default() };

    let hand_over = |update: Update, may_be_saved, share| {
        readings.apply(&update);
        pace.take(update, may_be_saved, share)
    };
    let total = work_left(&survey);
    let share_done = |survey: &Survey| 1.0 - work_left(survey) as f32 / total as f32;
    if total == 0 {
        return hand_over(gathered, true, 1.0).map(|()| Vec::new());
    }
    let known = old.values().filter_map(|it| Some((it.ink()?.picture, it.clone()))).collect();
    // These workers leave the window's free, and have this thread's priority.
    let (models, assets) = (models()?, Assets::new(unlocked.without_passwords()));
    let (mut troubles, mut done, mut handed_over) = (Vec::new(), FxHashSet::default(), Instant::now());
    pace.take(Update::default(), true, 0.0)?;
    while let Some(focus) = pace.focus() {
        let share = share_done(&survey);
        let outcome = match nearest_unread(&survey, focus) {
            Some(Next::Ink(chunk)) => {
                ink::read(&mut survey, chunk, &models, &known, pace).inspect_err(|_| {
                    let ink = survey.chunks.get_mut(&chunk).expect("it came from there");
                    (0..ink.chunk.info.count).for_each(|index| ink.mark_as_read(index));
                })
            }
            Some(Next::Item(number)) => {
                let item = survey.unread_items.swap_remove(number);
                let Some(source) = Source::of(&item).filter(|it| done.insert(it.reading_id())) else {
                    continue;
                };
                let is_protected = item.attachment().is_some_and(|file| {
                    unlocked.pass_password_to(&assets.workers, file);
                    assets.workers.has_password(file)
                });
                match read_item(&item, source, &assets, &models, pace) {
                    Ok(update) if is_protected => hand_over(update, false, share).map(|()| Update::default()),
                    outcome => outcome,
                }
            }
            None => break,
        };
        match outcome {
            Ok(update) => {
                gathered.added.retain(|reading| !update.removed.contains(&reading.id));
                gathered.removed.extend(update.removed);
                gathered.added.extend(update.added);
            }
            Err(_) if pace.wait().is_err() => break,
            Err(error) => troubles.extend(Some(format!("{error:#}")).filter(|it| !troubles.contains(it))),
        }
        if handed_over.elapsed() > GATHER {
            hand_over(std::mem::take(&mut gathered), true, share_done(&survey))?;
            handed_over = Instant::now();
        }
    }
    hand_over(gathered, true, share_done(&survey)).map(|()| troubles)
}

fn work_left(survey: &Survey) -> usize {
    survey.unread().strokes + STROKES_A_PAGE * survey.unread_items.len()
}

enum Next {
    Ink(ChunkId),
    /// A page or a picture, by its index in [`Survey::unread_items`].
    Item(usize),
}

fn nearest_unread(survey: &Survey, focus: WorldPoint) -> Option<Next> {
    let chunks = survey.chunks.values().filter(|ink| ink.unread_count > 0).map(|ink| &ink.chunk.info);
    let ink = chunks.map(|info| (info.bounds, Next::Ink(info.id)));
    let items = survey.unread_items.iter().enumerate();
    let all = ink.chain(items.map(|(number, item)| (item.exact_bounds(), Next::Item(number))));
    let distances = all.map(|(area, next)| (focus.clamp(area.min, area.max).distance_to(focus), next));
    distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, next)| next)
}

fn read_item(
    item: &Item,
    source: Source,
    assets: &Assets,
    models: &Models,
    pace: &dyn Pace,
) -> Result<Update> {
    let name = item.attachment().map_or("", |file| &file.name);
    let lines = match (item.page().and_then(|page| page.pdf()), item.object(), &source) {
        (Some(page), ..) => read_page(page, &assets.workers, models, pace),
        (_, Some(object), &Source::Picture(_, part)) => read_picture(object, part, assets, models, pace),
        _ => return Ok(Update::default()),
    };
    match lines {
        Ok(lines) => Ok(Update { added: vec![Reading::new(source, lines)], ..Update::default() }),
        Err(error) if error.downcast_ref() == Some(&PdfError::Password) => {
            bail!(
                "{name}: it is protected, so any scanned pages are read only in a window that has its password"
            )
        }
        Err(error) => Err(error.context(name.to_owned())),
    }
}

fn scaled_to(size: Size2D<f64>, pixels: f64) -> PixelSize {
    let scale = (pixels / size.area()).sqrt().min(LONGEST_SIDE / size.width.max(size.height));
    (size * scale).max(Size2D::splat(1.0)).round().to_u32().cast_unit()
}

fn read_page(page: &PdfPage, workers: &PdfWorkers, models: &Models, pace: &dyn Pace) -> Result<Vec<Line>> {
    pace.wait()?;
    let own = workers.texts(&[page]).remove(0)?;
    if crate::search::folded_letters(&own).len() >= FEWEST_OWN_LETTERS {
        return Ok(Vec::new());
    }
    let (points, size) = (page.size.to_f64(), scaled_to(page.size.to_f64(), print::MOST_PIXELS));
    let mut picture = Pixmap::filled(size, PAPER);
    let pixels = workers.render(page, Region::whole(size.to_i32().to_array()))?;
    bytemuck::cast_slice_mut(picture.pixels_mut()).copy_from_slice(&pixels);
    drop(pixels);
    let to_page =
        Transform::scale(points.width / f64::from(size.width), points.height / f64::from(size.height));
    let mut lines = print::read(&picture, to_page, models, pace)?;
    // The page's own words would otherwise be found twice.
    let shown = own.letters.iter().take(own.own_count).filter(|letter| !letter.bounds.is_empty());
    lines.retain(|line| {
        let area = line.box_of_letters(0..line.steps.len()).to_f32().to_untyped();
        2 * shown.clone().filter(|letter| area.contains(letter.bounds.center())).count() < line.steps.len()
    });
    Ok(lines)
}

fn read_picture(
    object: &Object,
    part: Box2D<f32>,
    assets: &Assets,
    models: &Models,
    pace: &dyn Pace,
) -> Result<Vec<Line>> {
    let Some(file): Option<&Arc<Attachment>> = object.kind.attachment() else { return Ok(Vec::new()) };
    let inspected = assets.pictures.inspect(file).map_err(anyhow::Error::msg)?;
    let own = inspected.size.to_vector().component_mul(part.size().to_vector()).to_size().to_f64();
    let most = if inspected.vector.is_some() { print::MOST_PIXELS } else { own.area() };
    let size = scaled_to(own, most.max(FEWEST_PIXELS.min(9.0 * most)).min(print::MOST_PIXELS));
    let area = WorldRect::from_size(size.to_f64().cast_unit());
    let kind = ObjectKind::Picture { file: file.clone(), part, opacity: 1.0 };
    let upright = Object { kind, place: Placement::upright(area), tags: Tags::NONE, ..object.clone() };
    let to_source = upright.source_to_world(part).inverse().unwrap_or_default();
    let layer = DocumentLayer::new(vec![Item::Object(upright.into())]);
    let (picture, problems) = paint_view(&layer, &View::of_area(area, 1.0), &Default::default(), assets);
    ensure!(!problems.iter().any(|it| matches!(it, Problem::Unreadable(_))), "the picture is damaged");
    print::read(&picture, to_source, models, pace)
}
