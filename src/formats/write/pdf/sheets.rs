//! What goes on which sheet of an exported PDF.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::document::{Drawable, Page, PageFinder};
use crate::geometry::{UNITS_PER_POINT, WorldPoint, WorldRect, union_of};

/// Ink on a sheet of its own or beside a page has this many units around it.
const MARGIN: f64 = 16.0;
/// Ink that is this near other ink shares a sheet with it.
const NEIGHBOURHOOD: f64 = 600.0;

/// PDF allows no side of more points.
const LONGEST_SIDE: f64 = 14_400.0;

pub(in crate::formats::write) struct SheetPlan<'a> {
    pub page: Option<Arc<Page>>,
    /// On a PDF's page, the area is only what its ink needs.
    pub area: WorldRect,
    /// They go from the bottom up.
    pub drawables: Vec<Drawable<'a>>,
    /// With it, a unit of the board becomes this many units of the paper.
    pub scale: Option<f64>,
    /// Large things that go on to another sheet are cut off at the edge of this box.
    pub clip: Option<WorldRect>,
    /// The sheet is a mark's appearance, and so has no paper.
    pub is_clear: bool,
}

impl<'a> SheetPlan<'a> {
    pub fn free(area: WorldRect, drawables: Vec<Drawable<'a>>) -> Self {
        Self { page: None, area, drawables, scale: None, clip: None, is_clear: false }
    }

    /// A sheet is life size unless that is too large, or too small to hold anything.
    pub fn points_to_a_unit(&self) -> f64 {
        let longest = self.area.width().max(self.area.height());
        (self.scale.unwrap_or(1.0) / UNITS_PER_POINT).max(18.0 / longest).min(LONGEST_SIDE / longest)
    }

    pub fn is_reduced(&self) -> bool {
        self.points_to_a_unit() < self.scale.unwrap_or(1.0) / UNITS_PER_POINT
    }

    /// The size is in points.
    pub fn size(&self) -> euclid::default::Size2D<f32> {
        (self.area.size() * self.points_to_a_unit()).to_f32().to_untyped().max(euclid::Size2D::splat(3.0))
    }

    /// Maps the sheet as it is shown, in points, to the board.
    pub fn to_world(&self) -> crate::geometry::Transform {
        let scale = 1.0 / self.points_to_a_unit();
        crate::geometry::Transform::scale(scale, scale).then_translate(self.area.min.to_vector())
    }
}

/// Returns a sheet for each page, and the drawables that belong to none.
pub(in crate::formats::write) fn by_page<'a>(
    pages: &[Arc<Page>],
    drawables: Vec<Drawable<'a>>,
) -> (Vec<SheetPlan<'a>>, Vec<Drawable<'a>>) {
    let (finder, mut far) = (PageFinder::new(pages.to_vec()), Vec::new());

    let plan =
        |page: &Arc<Page>| SheetPlan { page: Some(page.clone()), ..SheetPlan::free(page.rect, Vec::new()) };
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

/// Returns a sheet for each frame, in the order of the slides, and the drawables that are in none. A sheet grows
/// for what reaches out of its frame.
pub(super) fn by_frame(drawables: Vec<Drawable<'_>>) -> (Vec<SheetPlan<'_>>, Vec<Drawable<'_>>) {
    let as_frame = |drawable: &Drawable<'_>| match drawable {
        Drawable::Object(object) if object.kind.is_frame() => Some(Arc::clone(object)),
        _ => None,
    };
    let finder = PageFinder::default().with_frames(drawables.iter().filter_map(as_frame).collect());
    let mut plans =
        Vec::from_iter(finder.frames.iter().map(|frame| SheetPlan::free(frame.place.bounds(), Vec::new())));
    let mut rest = Vec::new();
    for drawable in drawables.into_iter().filter(|drawable| as_frame(drawable).is_none()) {
        match drawable.tags().parent.and_then(|parent| finder.parent_number(parent.page)) {
            Some(number) => {
                plans[number].area = plans[number].area.union(&drawable.bounds());
                plans[number].drawables.push(drawable);
            }
            None => rest.push(drawable),
        }
    }
    (plans, rest)
}

fn around(drawables: &[Drawable<'_>]) -> WorldRect {
    union_of(drawables.iter().map(|drawable| drawable.bounds())).unwrap_or_default().inflate(MARGIN, MARGIN)
}

pub(super) fn one_sheet(drawables: Vec<Drawable<'_>>) -> SheetPlan<'_> {
    SheetPlan::free(around(&drawables), drawables)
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
