//! What goes on which sheet of an exported PDF.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::Drawable;
use crate::document::{Page, PageFinder};
use crate::geometry::{A4, WorldPoint, WorldRect, union_of};

/// Ink on a sheet of its own or beside a page has this many units around it.
const MARGIN: f64 = 16.0;
/// Ink that is this near other ink shares a sheet with it.
const NEIGHBOURHOOD: f64 = 600.0;

pub(super) struct SheetPlan<'a> {
    pub page: Option<Arc<Page>>,
    /// On a PDF's page, the area is only what its ink needs.
    pub area: WorldRect,
    /// They go from the bottom up.
    pub drawables: Vec<Drawable<'a>>,
}

/// Returns a sheet for each page, and the drawables that belong to none.
pub(super) fn by_page<'a>(
    pages: &[Arc<Page>],
    drawables: Vec<Drawable<'a>>,
) -> (Vec<SheetPlan<'a>>, Vec<Drawable<'a>>) {
    let (finder, mut far) = (PageFinder::new(pages.to_vec()), Vec::new());

    let plan = |page: &Arc<Page>| SheetPlan { page: Some(page.clone()), area: page.rect, drawables: vec![] };
    let mut plans: Vec<_> = pages.iter().map(plan).collect();
    for drawable in drawables {
        let (bounds, parent) = (drawable.bounds(), drawable.tags().parent);
        // A note without a page needs no sheet of its own if it can be seen on one.
        let owner =
            parent.and_then(|parent| finder.number_of(parent.page)).or_else(|| finder.under(bounds.center()));
        // It also shows on any other page that it reaches onto.
        for page in finder.overlapping(bounds).into_iter().filter(|&page| Some(page) != owner) {
            plans[page].drawables.push(drawable);
        }
        match owner.map(|owner| &mut plans[owner]) {
            Some(plan) => {
                plan.drawables.push(drawable);
                plan.area = plan.area.union(&bounds);
            }
            None => far.push(drawable),
        }
    }
    for (plan, page) in plans.iter_mut().zip(pages) {
        // A side that ink barely touches stays where it is.
        let side = |wide: f64, own: f64| {
            if (wide - own).abs() < 1.0 { own } else { wide + MARGIN.copysign(wide - own) }
        };
        let corner =
            |wide: WorldPoint, own: WorldPoint| WorldPoint::new(side(wide.x, own.x), side(wide.y, own.y));
        plan.area =
            WorldRect::new(corner(plan.area.min, page.rect.min), corner(plan.area.max, page.rect.max));
        if page.pdf().is_some() && plan.area == page.rect {
            plan.area = around(&plan.drawables).intersection(&page.rect).unwrap_or(page.rect);
        }
    }
    (plans, far)
}

fn around(drawables: &[Drawable<'_>]) -> WorldRect {
    union_of(drawables.iter().map(|drawable| drawable.bounds())).unwrap_or_default().inflate(MARGIN, MARGIN)
}

pub(super) fn one_sheet(drawables: Vec<Drawable<'_>>) -> SheetPlan<'_> {
    SheetPlan { page: None, area: around(&drawables), drawables }
}

/// Returns a sheet for each patch of ink, from the top down.
pub(super) fn by_neighbourhood(drawables: Vec<Drawable<'_>>) -> Vec<SheetPlan<'_>> {
    let cell = |drawable: &Drawable<'_>| {
        (drawable.bounds().center() / NEIGHBOURHOOD).floor().to_i64().yx().to_tuple()
    };
    let mut cells: BTreeMap<_, _> = drawables.iter().map(|drawable| (cell(drawable), ())).collect();
    let (mut patch_of, mut patches) = (FxHashMap::default(), Vec::new());
    while let Some((first, ())) = cells.pop_first() {
        let mut waiting = vec![first];
        while let Some((row, column)) = waiting.pop() {
            patch_of.insert((row, column), patches.len());
            let around = (-1..=1).flat_map(|down| (-1..=1).map(move |across| (row + down, column + across)));
            waiting.extend(around.filter(|neighbour| cells.remove(neighbour).is_some()));
        }
        patches.push(Vec::new());
    }
    for drawable in drawables {
        patches[patch_of[&cell(&drawable)]].push(drawable);
    }
    patches.into_iter().map(one_sheet).collect()
}

/// The ink keeps its size. The sheets go row by row, without those that would be blank.
pub(super) fn on_a4(drawables: Vec<Drawable<'_>>) -> Result<Vec<SheetPlan<'_>>> {
    const TOO_MANY: &str = "that would be more than 20,000 sheets; leave out A4";
    let (corner, mut sheets) = (around(&drawables).min.to_vector(), BTreeMap::<_, Vec<_>>::new());
    for drawable in drawables {
        let range =
            drawable.bounds().translate(-corner).scale(1.0 / A4.width, 1.0 / A4.height).round_out().to_i64();
        let fits = range.to_f64().area().max(sheets.len() as f64) <= crate::pdf::MAX_PAGES as f64;
        ensure!(fits, TOO_MANY);
        for row in range.y_range() {
            for column in range.x_range() {
                sheets.entry((row, column)).or_default().push(drawable);
            }
        }
    }
    let plan = |((row, column), drawables): ((i64, i64), _)| {
        let corner = WorldPoint::new(column as f64 * A4.width, row as f64 * A4.height) + corner;
        SheetPlan { page: None, area: WorldRect::from_origin_and_size(corner, A4), drawables }
    };
    Ok(sheets.into_iter().map(plan).collect())
}
