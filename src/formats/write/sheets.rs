//! What goes on which sheet of an exported PDF.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::Piece;
use crate::document::{Page, PageFinder};
use crate::geometry::{UNITS_PER_POINT, WorldPoint, WorldRect, WorldSize, index_box, union_of};
use crate::spatial::Quadtree;

/// Around ink on a sheet of its own or beside a page, in units.
const MARGIN: f64 = 16.0;
/// Ink that is this near other ink shares a sheet with it.
const NEIGHBOURHOOD: f64 = 600.0;
const A4: WorldSize = WorldSize::new(595.276 * UNITS_PER_POINT, 841.89 * UNITS_PER_POINT);

pub(super) struct SheetPlan<'a> {
    pub page: Option<Arc<Page>>,
    /// For a PDF's page, only what its ink needs.
    pub area: WorldRect,
    /// From the bottom up.
    pub pieces: Vec<Piece<'a>>,
}

/// A sheet for each page, and the pieces that belong to none.
pub(super) fn by_page<'a>(
    pages: &[Arc<Page>],
    pieces: Vec<Piece<'a>>,
) -> (Vec<SheetPlan<'a>>, Vec<Piece<'a>>) {
    let (finder, mut far) = (PageFinder::new(pages.to_vec()), Vec::new());
    let rects: Quadtree<usize> = pages.iter().map(|page| index_box(page.rect)).enumerate().collect();
    let mut plans: Vec<_> = pages
        .iter()
        .map(|page| SheetPlan { page: Some(page.clone()), area: page.rect, pieces: Vec::new() })
        .collect();
    for piece in pieces {
        let (bounds, owner) = (piece.bounds(), finder.owner(piece.bounds()));
        // It also shows on any other page that it reaches onto.
        rects.query(index_box(bounds), |page| {
            plans[page].pieces.extend((Some(page) != owner).then_some(piece))
        });
        match owner.map(|owner| &mut plans[owner]) {
            Some(plan) => {
                plan.pieces.push(piece);
                plan.area = plan.area.union(&bounds);
            }
            None => far.push(piece),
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
            plan.area = around(&plan.pieces).intersection(&page.rect).unwrap_or(page.rect);
        }
    }
    (plans, far)
}

fn around(pieces: &[Piece<'_>]) -> WorldRect {
    union_of(pieces.iter().map(|piece| piece.bounds())).unwrap_or_default().inflate(MARGIN, MARGIN)
}

pub(super) fn one_sheet(pieces: Vec<Piece<'_>>) -> SheetPlan<'_> {
    SheetPlan { page: None, area: around(&pieces), pieces }
}

/// A sheet for each patch of ink, from the top down.
pub(super) fn by_neighbourhood(pieces: Vec<Piece<'_>>) -> Vec<SheetPlan<'_>> {
    let cell = |piece: &Piece<'_>| (piece.bounds().center() / NEIGHBOURHOOD).floor().to_i64().yx().to_tuple();
    let mut cells: BTreeMap<_, _> = pieces.iter().map(|piece| (cell(piece), ())).collect();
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
    pieces.into_iter().for_each(|piece| patches[patch_of[&cell(&piece)]].push(piece));
    patches.into_iter().map(one_sheet).collect()
}

/// At their own size, row by row, without the sheets that would be blank.
pub(super) fn on_a4(pieces: Vec<Piece<'_>>) -> Result<Vec<SheetPlan<'_>>> {
    const TOO_MANY: &str = "that would be more than 20,000 sheets; leave out A4";
    let (corner, mut sheets) = (around(&pieces).min.to_vector(), BTreeMap::<_, Vec<_>>::new());
    for piece in pieces {
        let range =
            piece.bounds().translate(-corner).scale(1.0 / A4.width, 1.0 / A4.height).round_out().to_i64();
        ensure!(
            range.to_f64().area() <= crate::pdf::MAX_PAGES as f64 && sheets.len() <= crate::pdf::MAX_PAGES,
            TOO_MANY
        );
        range.y_range().for_each(|row| {
            range.x_range().for_each(|column| sheets.entry((row, column)).or_default().push(piece))
        });
    }
    let plan = |((row, column), pieces): ((i64, i64), _)| {
        let area = WorldRect::from_origin_and_size(
            WorldPoint::new(column as f64 * A4.width, row as f64 * A4.height) + corner,
            A4,
        );
        SheetPlan { page: None, area, pieces }
    };
    Ok(sheets.into_iter().map(plan).collect())
}
