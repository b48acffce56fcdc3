//! Mending what is sound in each copy but not in both together. Each repair is an edit of its own, and
//! comes out the same whichever copy makes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::objects::{Entry, Objects};
use crate::document::{Anchor, Invalid, Item, ItemId, Object, ObjectKind, Page, PageFinder, settle};
use crate::geometry::{WorldRect, WorldVector, union_of};
use crate::store::history::Fields;

/// Offsets are compared in steps of a thousandth of a unit.
fn in_steps(offset: WorldVector) -> (i64, i64) {
    (offset * 1e3).round().to_i64().to_tuple()
}

impl Objects<'_> {
    /// If one copy has moved a document, the pages that the other has added or changed go with it.
    pub fn keep_documents_together(&mut self, writer: u64) -> Result<()> {
        let mut documents = BTreeMap::<_, Vec<&mut Entry<'_>>>::new();
        for entry in self.0.values_mut() {
            if let Some(page) = entry.item().and_then(Item::page).filter(|page| !page.is_moved) {
                documents.entry(page.document.id).or_default().push(entry);
            }
        }
        let offset = |item: Option<&Item>| Some(item?.page()?.offset());
        let has_place_of = |entry: &Entry<'_>, side: usize| {
            offset(entry.items[side]).map(in_steps) == offset(entry.item()).map(in_steps)
        };
        for entries in documents.into_values() {
            let mut distances = Vec::from_iter(
                entries.iter().filter_map(|entry| Some(offset(entry.items[1])? - offset(entry.items[0])?)),
            );
            // If most pages are one distance apart, that is the median.
            distances.sort_by_key(|&distance| in_steps(distance));
            let Some(&distance) = distances.get(distances.len() / 2) else { continue };
            if in_steps(distance) == (0, 0)
                || 2 * distances.iter().filter(|&&it| in_steps(it) == in_steps(distance)).count()
                    <= distances.len()
            {
                continue;
            }
            let votes = |side| {
                entries
                    .iter()
                    .filter(|entry| entry.items.iter().all(Option::is_some) && has_place_of(entry, side))
                    .count()
            };
            let (winner, by) = match votes(1).cmp(&votes(0)).then(in_steps(distance).cmp(&(0, 0))).is_gt() {
                true => (1, distance),
                false => (0, -distance),
            };
            for entry in entries.into_iter().filter(|entry| !has_place_of(entry, winner)) {
                let moved =
                    entry.item().and_then(Item::page).map(|page| page.transformed(&by.to_transform()));
                if let Some(moved) = moved.filter(|page| Invalid::check_sheet(page.rect).is_ok()) {
                    entry.edit(Item::of_page(moved), writer)?;
                }
            }
        }
        Ok(())
    }

    pub fn arrow_targets(&self) -> FxHashSet<ItemId> {
        let objects = self.0.values().filter_map(|entry| entry.item()?.object());
        objects.flat_map(|arrow| arrow.anchors().map(|anchor| anchor.target)).collect()
    }

    /// An arrow has its place from one copy, and its targets may have theirs from the other. `ink` has the boxes
    /// of the strokes among those.
    pub fn keep_arrows_attached(&mut self, ink: &[Vec<Item>; 3], writer: u64) -> Result<()> {
        let strokes = FxHashSet::from_iter(ink[2].iter().filter_map(|item| Some(item.z_key()?.id)));
        let has_changed =
            |id: &ItemId| strokes.contains(id) || self.0.get(id).is_some_and(Entry::has_changed);
        let is_concerned = |arrow: &&Arc<Object>| {
            arrow.anchors().any(|anchor| has_changed(&anchor.target) || has_changed(&arrow.z_key.id))
        };
        let arrows = self.0.values().filter_map(|entry| entry.item()?.object()).filter(is_concerned);
        let arrows = Vec::from_iter(arrows.map(|arrow| arrow.z_key.id));
        if arrows.is_empty() {
            return Ok(());
        }
        let sides = [0, 1]
            .map(|side| settled(self.0.values().filter_map(|entry| entry.items[side]).chain(&ink[side])));
        let merged = settled(self.0.values().filter_map(Entry::item).chain(&ink[2]));
        for id in arrows {
            let entry = self.0.get_mut(&id).expect("the arrow came from here");
            let place = |item: Option<&Item>| Fields::of(item?).0.remove(Fields::PLACE);
            let Some(source) = (0..2).find(|&side| place(entry.items[side]) == place(entry.item())) else {
                continue;
            };
            if let Some(arrow) =
                aimed_anew(id, &sides[source], &merged, &strokes).and_then(|arrow| arrow.checked().ok())
            {
                entry.edit(Item::Object(arrow), writer)?;
            }
        }
        Ok(())
    }

    /// Each copy puts a new document beside what it has, so two that were imported apart land on each other.
    /// The later one then moves to the right of all pages, and its notes follow it.
    pub fn part_new_documents(&mut self, writer: u64) -> Result<()> {
        let pages = self.pages();
        let documents = Vec::from_iter(pages.chunk_by(|a, b| a.document.id == b.document.id));
        let side_of = |pages: &&[Arc<Page>]| {
            let lacks = |side: usize| pages.iter().all(|page| self.0[&page.z_key.id].items[side].is_none());
            (0..2).find(|&side| lacks(side))
        };
        let sides = Vec::from_iter(documents.iter().map(side_of));
        let room = |pages: &[Arc<Page>]| {
            union_of(pages.iter().map(|page| PageFinder::surroundings(page.rect))).unwrap_or_default()
        };
        let (mut right, mut placed) = (room(&pages).max.x, Vec::<(usize, WorldRect)>::new());
        for (pages, side) in documents.into_iter().zip(sides).filter_map(|(pages, side)| Some((pages, side?)))
        {
            let extent = union_of(pages.iter().map(|page| page.rect)).unwrap_or_default();
            if !placed.iter().any(|&(other_side, other)| other_side != side && other.intersects(&extent)) {
                placed.push((side, extent));
                continue;
            }
            let by = WorldVector::new((right - room(pages).min.x).round(), 0.0);
            if Invalid::check_sheet(extent.translate(by)).is_err() {
                continue;
            }
            right = room(pages).max.x + by.x;
            for page in pages {
                let entry = self.0.get_mut(&page.z_key.id).expect("the page came from here");
                entry.edit(Item::of_page(page.transformed(&by.to_transform())), writer)?;
            }
        }
        Ok(())
    }
}

type ObjectsById = FxHashMap<ItemId, Arc<Object>>;

/// Returns the objects among a board's `items`, where they are shown.
fn settled<'a>(items: impl Iterator<Item = &'a Item>) -> ObjectsById {
    let mut items = Vec::from_iter(items.cloned());
    settle(&mut items);
    items.iter().filter_map(Item::object).map(|object| (object.z_key.id, object.clone())).collect()
}

/// Returns the arrow with each end on the same spot of its target as in the `source` copy, or `None` if it is so.
fn aimed_anew(
    id: ItemId,
    source: &ObjectsById,
    merged: &ObjectsById,
    strokes: &FxHashSet<ItemId>,
) -> Option<Object> {
    let (old, mut arrow, mut has_moved) =
        (source.get(&id)?.kind.line()?, Object::clone(merged.get(&id)?), false);
    let ObjectKind::Line(line) = &mut arrow.kind else { return None };
    let targets = line.anchors.map(|anchor| merged.get(&anchor?.target).map(|target| &**target));
    for (end, target) in targets.into_iter().enumerate() {
        let (Some(now), Some(anchor), Some(then)) = (target, line.anchors[end], old.anchors[end]) else {
            continue;
        };
        let Some(before) = source.get(&anchor.target).filter(|before| before.bounds().contains(then.focus))
        else {
            continue;
        };
        let (local, growth) = (
            before.place.to_local(then.focus),
            now.place.size.to_vector().component_div(before.place.size.to_vector()),
        );
        let focus = now.place.to_world().transform_point(local.to_vector().component_mul(growth).to_point());
        if focus.distance_to(anchor.focus) > 1e-3 {
            (line.anchors[end], has_moved) =
                (Some(Anchor { focus, parent: now.tags.parent, ..anchor }), true);
        }
    }
    // An arrow stops at the outline of an object, but goes right to its spot on a stroke.
    line.aim(targets.map(|target| target.filter(|it| !strokes.contains(&it.z_key.id))), arrow.style.width);
    has_moved.then_some(arrow)
}
