//! Where the pages of a revised PDF go: into the old ones' places in turn, and then on after the last.

use std::sync::Arc;

use euclid::approxeq::ApproxEq;
use rustc_hash::FxHashMap;

use super::Replacement;
use crate::board::{Board, BoardQuery, Missing};
use crate::document::{Drawable, ItemId, Page, PageFinder, Parent};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, WorldSize, WorldVector, index_box, union_of};
use crate::spatial::Quadtree;

/// Pages that are added or set aside lie this many units apart.
pub(super) const GAP: f64 = 32.0;

pub(super) struct NewLayout {
    pub pages: Vec<Page>,

    /// The old layout is given up if notes in a margin would land on the page beside their own.
    pub is_one_column: bool,
}

struct PageSlot {
    page: Page,
    /// It is set for a page that reaches beyond the place of an old one.
    has_outgrown: bool,
}

pub(super) fn lay_out(board: &mut BoardQuery<'_>, replacement: &Replacement) -> Result<NewLayout, Missing> {
    let layout = try_layout(board, replacement, false)?;
    if is_crowded(board, replacement, &layout) { try_layout(board, replacement, true) } else { Ok(layout) }
}

fn try_layout(
    board: &mut BoardQuery<'_>,
    replacement: &Replacement,
    is_one_column: bool,
) -> Result<NewLayout, Missing> {
    let Replacement { old, matches, .. } = replacement;
    let mut slots =
        fill_slots(sized_like_old_pages(replacement), if is_one_column { &old[..1] } else { old });
    let stays = |index: usize, slots: &[PageSlot]| {
        let (was, place) = (old[index].rect, matches[index].map(|number| slots[number].page.rect));
        place.is_some_and(|place| place.min == was.min && place.max.approx_eq(&was.max))
    };
    let staying = (0..old.len()).map(|index| (old[index].z_key.id, stays(index, &slots))).collect();
    move_clear(board, &mut slots, &staying)?;

    Ok(NewLayout { pages: slots.into_iter().map(|slot| slot.page).collect(), is_one_column })
}

/// Notes that the user laid across two pages do not count.
fn is_crowded(board: &Board, Replacement { old, matches, .. }: &Replacement, layout: &NewLayout) -> bool {
    let new_pages = PageFinder::new(layout.pages.iter().cloned().map(Arc::new).collect());
    old.iter().zip(matches).any(|(page, matched)| {
        let notes = Vec::from_iter(board.layer.notes_of(page.z_key.id));
        let boxes = board.items(&notes).map(|(_, item)| item.exact_bounds());
        let all =
            union_of(boxes.filter(|&note| !reaches_a_neighbour(note, page.rect, board.layer.page_finder())));
        matched.map(|number| &layout.pages[number]).zip(all).is_some_and(|(new, all)| {
            let movement = Parent::of(page).movement_to(&Parent::of(new));
            movement
                .is_some_and(|by| reaches_a_neighbour(by.outer_transformed_box(&all), new.rect, &new_pages))
        })
    })
}

/// If the pages that need new room would cover anything that stays where it is, they all go on in the
/// first room below. `staying` says for each old page whether its notes stay.
fn move_clear(
    board: &mut BoardQuery<'_>,
    slots: &mut [PageSlot],
    staying: &FxHashMap<ItemId, bool>,
) -> Result<(), Missing> {
    let outgrown = slots.iter().filter(|slot| slot.has_outgrown).map(|slot| Arc::new(slot.page.clone()));
    let (outgrown, finder) = (PageFinder::new(outgrown.collect()), board.layer.page_finder().clone());
    let Some(area) = union_of(outgrown.pages.iter().map(|page| page.rect)) else { return Ok(()) };
    let stays = |page: &Arc<Page>| staying.get(&page.z_key.id).copied();
    let is_in_the_way = |drawable: Drawable<'_>| {
        outgrown.covers(drawable.bounds())
            && drawable.tags().parent.is_none_or(|parent| staying.get(&parent.page) != Some(&false))
    };
    if !finder.pages.iter().any(|page| stays(page).is_none() && outgrown.covers(page.rect))
        && board.find(area, |bounds| (!outgrown.covers(bounds)).then_some(false), is_in_the_way)?.is_empty()
    {
        return Ok(());
    }
    let below = WorldRect::new(area.min, (area.max.x, WORLD_LIMIT).into());
    let placed = slots.iter().filter(|slot| !slot.has_outgrown).map(|slot| slot.page.rect);
    let mut others: Vec<_> = placed.filter(|rect| rect.intersects(&below)).collect();
    board.layer.query(below, |_, item| others.push(item.exact_bounds()));
    others.sort_by(|a, b| a.min.y.total_cmp(&b.min.y));
    // The margins above and below a page stay free for its notes.
    let (first, mut top) = (outgrown.pages[0].rect, area.min.y);
    let margin = first.min.y - PageFinder::surroundings(first).min.y + GAP;
    for other in others {
        if other.min.y < top + area.height() + margin {
            top = top.max(other.max.y + margin);
        }
    }
    for slot in slots.iter_mut().filter(|slot| slot.has_outgrown) {
        slot.page.rect = slot.page.rect.translate(WorldVector::new(0.0, (top - area.min.y).round()));
    }
    Ok(())
}

/// Returns whether the notes of `page` reach sideways as far as another of `pages`.
fn reaches_a_neighbour(notes: WorldRect, page: WorldRect, pages: &PageFinder) -> bool {
    [(notes.min.x, page.min.x - 1.0), (page.max.x + 1.0, notes.max.x)].into_iter().any(|(left, right)| {
        left < right && pages.covers(WorldRect::new((left, page.min.y).into(), (right, page.max.y).into()))
    })
}

/// Puts pages into the places of the `old` ones, which may be only the first of them.
fn fill_slots(pages: Vec<Page>, old: &[Arc<Page>]) -> Vec<PageSlot> {
    // A row is laid out as a column, in a mirror.
    let is_row = old.len() > 1 && old.iter().all(|page| page.rect.min.y == old[0].rect.min.y);
    let mirrored = |rect: WorldRect| if is_row { WorldRect::new(rect.min.yx(), rect.max.yx()) } else { rect };
    let places: Vec<_> = old.iter().map(|page| mirrored(page.rect)).collect();
    let slots = stack_in_column(&places, !is_row, pages.iter().map(|page| mirrored(page.rect).size()));
    let slot =
        |(page, (rect, has_outgrown))| PageSlot { page: Page { rect: mirrored(rect), ..page }, has_outgrown };
    pages.into_iter().zip(slots).map(slot).collect()
}

/// A matched page has its old width and turns, so that its notes fit and never change their size. The
/// others take after the rest.
fn sized_like_old_pages(Replacement { old, new, matches, .. }: &Replacement) -> Vec<Page> {
    let turned = |page: &Page, turns| {
        Page { turns, rect: WorldRect::from_size(page.upright_size()), ..page.clone() }.upright_size()
    };
    let scale_in = |model: &Page, page: &Page| model.upright_size().width / page.upright_size().width;
    let mut scales_and_turns = vec![None; new.len()];
    for (model, number) in old.iter().zip(matches).filter_map(|(model, matched)| Some((model, (*matched)?))) {
        scales_and_turns[number] = Some((scale_in(model, &new[number]), model.turns));
    }
    let of_pdf = new.iter().zip(&scales_and_turns).filter(|(page, _)| page.pdf().is_some());
    let mut scales: Vec<_> = of_pdf.filter_map(|(_, look)| Some((*look)?.0)).collect();
    scales.sort_by(f64::total_cmp);
    let usual = (
        scales.get(scales.len() / 2).copied().unwrap_or_else(|| scale_in(&old[0], &new[0])),
        if old.iter().all(|page| page.turns == old[0].turns) { old[0].turns } else { 0 },
    );
    let shown = |(page, look): (&Arc<Page>, Option<(f64, u8)>)| {
        let (scale, turns) = look.unwrap_or(usual);
        Page { rect: WorldRect::from_size(turned(page, turns) * scale), turns, ..Page::clone(page) }
    };
    new.iter().zip(scales_and_turns).map(shown).collect()
}

/// Returns a box for each size, and whether it has outgrown its place. One that has pushes later ones down.
fn stack_in_column(
    places: &[WorldRect],
    may_centre: bool,
    sizes: impl Iterator<Item = WorldSize>,
) -> Vec<(WorldRect, bool)> {
    let (mut slots, mut taken) = (Vec::<(WorldRect, bool)>::new(), Quadtree::<usize>::new());
    let is_centred =
        may_centre && places.array_windows().take(1).all(|[a, b]| (a.center().x - b.center().x).abs() <= 1.0);
    for (number, size) in sizes.enumerate() {
        let place = places[number.min(places.len() - 1)];
        let indent = if is_centred { ((place.width() - size.width) / 2.0).round() } else { 0.0 };
        let at = |top| WorldRect::from_origin_and_size(WorldPoint::new(place.min.x + indent, top), size);
        let after = |other: WorldRect| other.min.y + (other.height() + GAP).round();
        let has_outgrown =
            |rect: WorldRect| number >= places.len() || !place.inflate(1.0, 1.0).contains_box(&rect);
        let mut rect = at(match slots.last() {
            Some(&(last, _)) if number >= places.len() => after(last),
            Some(&(last, true)) if places[number - 1].max.y <= place.min.y => after(last).max(place.min.y),
            _ => place.min.y,
        });
        loop {
            let mut top = rect.min.y;
            taken.query(index_box(rect), |other| {
                // Pages that the user laid over each other stay so.
                if slots[other].0.intersects(&rect) && (slots[other].1 || has_outgrown(rect)) {
                    top = top.max(after(slots[other].0));
                }
            });
            if top == rect.min.y {
                break;
            }
            rect = at(top);
        }
        taken.insert(number, index_box(rect));
        slots.push((rect, has_outgrown(rect)));
    }
    slots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_taller_page_pushes_down_only_as_far_as_it_must_and_extra_pages_follow() {
        let places =
            [0.0, 132.0, 1000.0].map(|top| WorldRect::new((0.0, top).into(), (100.0, top + 100.0).into()));
        let sizes = [200.0, 100.0, 100.0, 100.0].map(|height| WorldSize::new(100.0, height));
        let slots = stack_in_column(&places, true, sizes.into_iter());
        let tops = Vec::from_iter(slots.iter().map(|(rect, has_outgrown)| (rect.min.y, *has_outgrown)));
        assert_eq!(tops, [(0.0, true), (232.0, true), (1000.0, false), (1132.0, true)]);
    }
}
