//! Where the pages of a revised PDF go: into the old ones' places in turn, and then on after the last.

use std::sync::Arc;

use crate::document::{Identity, Page};
use crate::geometry::{WorldPoint, WorldRect, WorldSize, index_box};
use crate::spatial::Quadtree;

/// Between pages that are added or set aside, in units.
pub(super) const GAP: f64 = 32.0;

pub(super) struct Seat {
    pub page: Page,
    /// Whether it reaches beyond the place of an old page.
    pub has_outgrown: bool,
}

/// `matches` has each old page's position among the new.
pub(super) fn reseat(old: &[Arc<Page>], new: &[Arc<Page>], matches: &[Option<usize>]) -> Vec<Seat> {
    let pages = as_they_were_shown(old, new, matches);
    // A row is laid out as a column, in a mirror.
    let is_row = old.len() > 1 && old.iter().all(|page| page.rect.min.y == old[0].rect.min.y);
    let mirrored = |rect: WorldRect| if is_row { WorldRect::new(rect.min.yx(), rect.max.yx()) } else { rect };
    let places: Vec<_> = old.iter().map(|page| mirrored(page.rect)).collect();
    let seats = down_a_column(&places, pages.iter().map(|page| mirrored(page.rect).size()));
    let seat =
        |(page, (rect, has_outgrown))| Seat { page: Page { rect: mirrored(rect), ..page }, has_outgrown };
    pages.into_iter().zip(seats).map(seat).collect()
}

/// A matched page has its old size and turns, so that its notes still fit. The others take after
/// the rest. All keep the old ones' place in the numbering.
fn as_they_were_shown(old: &[Arc<Page>], new: &[Arc<Page>], matches: &[Option<usize>]) -> Vec<Page> {
    let turned = |page: &Page, turns| Page { turns, ..page.clone() }.upright_size();
    let scale_in = |model: &Page, page: &Page| {
        let size = turned(page, model.turns);
        (model.rect.width() / size.width).min(model.rect.height() / size.height)
    };
    let mut looks = vec![None; new.len()];
    for (model, number) in old.iter().zip(matches).filter_map(|(model, matched)| Some((model, (*matched)?))) {
        looks[number] = Some((scale_in(model, &new[number]), model.turns));
    }
    let mut scales: Vec<_> = looks.iter().flatten().map(|look| look.0).collect();
    scales.sort_by(f64::total_cmp);
    let usual = (
        scales.get(scales.len() / 2).copied().unwrap_or_else(|| scale_in(&old[0], &new[0])),
        if old.iter().all(|page| page.turns == old[0].turns) { old[0].turns } else { 0 },
    );
    let shown = |(page, look): (&Arc<Page>, Option<(f64, u8)>)| {
        let (scale, turns) = look.unwrap_or(usual);
        let identity = Identity { order: old[0].identity.order, ..page.identity };
        Page { identity, rect: WorldRect::from_size(turned(page, turns) * scale), turns, ..Page::clone(page) }
    };
    new.iter().zip(looks).map(shown).collect()
}

/// A box for each size, and whether it has outgrown its place. One that has pushes later ones down.
fn down_a_column(places: &[WorldRect], sizes: impl Iterator<Item = WorldSize>) -> Vec<(WorldRect, bool)> {
    let (mut seats, mut taken) = (Vec::<(WorldRect, bool)>::new(), Quadtree::<usize>::new());
    let is_centred = places.array_windows().take(1).all(|[a, b]| (a.center().x - b.center().x).abs() <= 1.0);
    for (number, size) in sizes.enumerate() {
        let place = places[number.min(places.len() - 1)];
        let indent = if is_centred { ((place.width() - size.width) / 2.0).round() } else { 0.0 };
        let at = |top| WorldRect::from_origin_and_size(WorldPoint::new(place.min.x + indent, top), size);
        let after = |other: WorldRect| other.min.y + (other.height() + GAP).round();
        let has_outgrown =
            |rect: WorldRect| number >= places.len() || !place.inflate(1.0, 1.0).contains_box(&rect);
        let mut rect = at(match seats.last() {
            Some(&(last, _)) if number >= places.len() => after(last),
            Some(&(last, true)) if places[number - 1].max.y <= place.min.y => after(last).max(place.min.y),
            _ => place.min.y,
        });
        loop {
            let mut top = rect.min.y;
            taken.query(index_box(rect), |other| {
                // Pages that the user laid over each other stay so.
                if seats[other].0.intersects(&rect) && (seats[other].1 || has_outgrown(rect)) {
                    top = top.max(after(seats[other].0));
                }
            });
            if top == rect.min.y {
                break;
            }
            rect = at(top);
        }
        taken.insert(number, index_box(rect));
        seats.push((rect, has_outgrown(rect)));
    }
    seats
}
