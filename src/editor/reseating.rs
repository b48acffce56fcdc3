//! Where the pages of a revised PDF go: into the old ones' places in turn, and then on after the last.

use std::sync::Arc;

use euclid::approxeq::ApproxEq;
use rustc_hash::FxHashMap;

use super::Editor;
use super::effects::Missing;
use crate::document::Drawable;
use crate::document::{ItemKey, Page, PageFinder, ZKey};
use crate::geometry::{
    Transform, WORLD_LIMIT, WorldPoint, WorldRect, WorldSize, WorldVector, index_box, union_of,
};
use crate::spatial::Quadtree;

/// Between pages that are added or set aside, in units.
pub(super) const GAP: f64 = 32.0;

pub(super) struct Replacement {
    pub old: Vec<Arc<Page>>,
    pub new: Vec<Arc<Page>>,
    /// For each old page, its place among the new.
    pub matches: Vec<Option<usize>>,
}

pub(super) struct Seating {
    pub pages: Vec<Page>,
    /// For each old page, its notes if they must move.
    pub notes: Vec<Vec<ItemKey>>,
}

struct PageSlot {
    page: Page,
    /// Whether it reaches beyond the place of an old page.
    has_outgrown: bool,
}

impl Editor {
    /// `in_one_column` gives up the old layout, for pages whose margins must stay free.
    pub(super) fn seating(
        &mut self,
        replacement: &Replacement,
        finder: &PageFinder,
        in_one_column: bool,
    ) -> Result<Seating, Missing> {
        let Replacement { old, matches, .. } = replacement;
        let mut seats = reseat(as_they_were_shown(replacement), if in_one_column { &old[..1] } else { old });
        let stays = |page: &Page, matched: &Option<usize>, seats: &[PageSlot]| {
            let place = matched.map(|number| seats[number].page.rect);
            place.is_some_and(|place| place.min == page.rect.min && place.max.approx_eq(&page.rect.max))
        };
        let staying = old
            .iter()
            .zip(matches)
            .map(|(page, matched)| (Arc::as_ptr(page), stays(page, matched, &seats)))
            .collect();
        self.clear_of_the_rest(&mut seats, finder, &staying)?;
        let notes = Missing::gather(old.iter().zip(matches).map(|(page, matched)| {
            if stays(page, matched, &seats) {
                Ok(Vec::new())
            } else {
                self.ink_of(finder, std::slice::from_ref(page))
            }
        }))?;
        Ok(Seating { pages: seats.into_iter().map(|seat| seat.page).collect(), notes })
    }

    /// Whether notes in a margin would land on the page beside their own. Those that the user laid
    /// across two of `finder`'s pages do not count.
    pub(super) fn is_crowded(
        &self,
        Replacement { old, matches, .. }: &Replacement,
        Seating { pages, notes }: &Seating,
        finder: &PageFinder,
    ) -> bool {
        let ground = PageFinder::new(pages.iter().cloned().map(Arc::new).collect());
        old.iter().zip(notes).zip(matches).any(|((page, notes), matched)| {
            let boxes = notes.iter().filter_map(|&key| Some(self.layer.get(key)?.exact_bounds()));
            let all = union_of(boxes.filter(|&note| !reaches_a_neighbour(note, page.rect, finder)));
            matched.map(|number| pages[number].rect).zip(all).is_some_and(|(place, all)| {
                reaches_a_neighbour(onto(page.rect, place).outer_transformed_box(&all), place, &ground)
            })
        })
    }

    /// If the pages that need new ground would cover anything that stays where it is, they all go on in the
    /// first room below. `staying` has each old page, and whether its notes stay.
    fn clear_of_the_rest(
        &mut self,
        seats: &mut [PageSlot],
        finder: &PageFinder,
        staying: &FxHashMap<*const Page, bool>,
    ) -> Result<(), Missing> {
        let outgrown = seats.iter().filter(|seat| seat.has_outgrown).map(|seat| Arc::new(seat.page.clone()));
        let ground = PageFinder::new(outgrown.collect());
        let Some(area) = union_of(ground.pages.iter().map(|page| page.rect)) else { return Ok(()) };
        let stays = |page: &Arc<Page>| staying.get(&Arc::as_ptr(page)).copied();
        let is_in_the_way = |candidate: Drawable<'_>| {
            ground.covers(candidate.bounds())
                && finder
                    .owner(candidate.bounds())
                    .and_then(|owner| stays(&finder.pages[owner]))
                    .unwrap_or(true)
        };
        if !finder.pages.iter().any(|page| stays(page).is_none() && ground.covers(page.rect))
            && self.find(area, |bounds| (!ground.covers(bounds)).then_some(false), is_in_the_way)?.is_empty()
        {
            return Ok(());
        }
        let below = WorldRect::new(area.min, (area.max.x, WORLD_LIMIT).into());
        let seated = seats.iter().filter(|seat| !seat.has_outgrown).map(|seat| seat.page.rect);
        let mut others: Vec<_> = seated.filter(|rect| rect.intersects(&below)).collect();
        self.layer.query(below, |_, item| others.push(item.exact_bounds()));
        others.sort_by(|a, b| a.min.y.total_cmp(&b.min.y));
        // Beyond the margins above and below a page, or what is there would become its notes.
        let first = ground.pages[0].rect;
        let margin = first.min.y - PageFinder::surroundings(first).min.y + GAP;
        let top = others.iter().fold(area.min.y, |top, other| {
            if other.min.y < top + area.height() + margin { top.max(other.max.y + margin) } else { top }
        });
        let by = WorldVector::new(0.0, (top - area.min.y).round());
        seats
            .iter_mut()
            .filter(|seat| seat.has_outgrown)
            .for_each(|seat| seat.page.rect = seat.page.rect.translate(by));
        Ok(())
    }
}

/// Whether the notes of `page` reach sideways as far as another of `pages`.
fn reaches_a_neighbour(notes: WorldRect, page: WorldRect, pages: &PageFinder) -> bool {
    [(notes.min.x, page.min.x - 1.0), (page.max.x + 1.0, notes.max.x)].into_iter().any(|(left, right)| {
        left < right && pages.covers(WorldRect::new((left, page.min.y).into(), (right, page.max.y).into()))
    })
}

/// How notes move from one page's box to another's.
pub(super) fn onto(from: WorldRect, to: WorldRect) -> Transform {
    let scale = (to.width() / from.width()).min(to.height() / from.height());
    let scale = if (scale - 1.0).abs() < 1e-6 { 1.0 } else { scale };
    Transform::scale(scale, scale).pre_translate(-from.min.to_vector()).then_translate(to.min.to_vector())
}

/// Into the places of the `old` pages, which may be only the first of them.
fn reseat(pages: Vec<Page>, old: &[Arc<Page>]) -> Vec<PageSlot> {
    // A row is laid out as a column, in a mirror.
    let is_row = old.len() > 1 && old.iter().all(|page| page.rect.min.y == old[0].rect.min.y);
    let mirrored = |rect: WorldRect| if is_row { WorldRect::new(rect.min.yx(), rect.max.yx()) } else { rect };
    let places: Vec<_> = old.iter().map(|page| mirrored(page.rect)).collect();
    let seats = down_a_column(&places, !is_row, pages.iter().map(|page| mirrored(page.rect).size()));
    let seat =
        |(page, (rect, has_outgrown))| PageSlot { page: Page { rect: mirrored(rect), ..page }, has_outgrown };
    pages.into_iter().zip(seats).map(seat).collect()
}

/// A matched page has its old size and turns, so that its notes still fit. The others take after
/// the rest. All keep the old ones' place in the numbering.
fn as_they_were_shown(Replacement { old, new, matches }: &Replacement) -> Vec<Page> {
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
        let z_key = ZKey { order: old[0].z_key.order, ..page.z_key };
        Page { z_key, rect: WorldRect::from_size(turned(page, turns) * scale), turns, ..Page::clone(page) }
    };
    new.iter().zip(looks).map(shown).collect()
}

/// A box for each size, and whether it has outgrown its place. One that has pushes later ones down.
fn down_a_column(
    places: &[WorldRect],
    may_centre: bool,
    sizes: impl Iterator<Item = WorldSize>,
) -> Vec<(WorldRect, bool)> {
    let (mut seats, mut taken) = (Vec::<(WorldRect, bool)>::new(), Quadtree::<usize>::new());
    let is_centred =
        may_centre && places.array_windows().take(1).all(|[a, b]| (a.center().x - b.center().x).abs() <= 1.0);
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
