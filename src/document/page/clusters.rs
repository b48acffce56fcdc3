//! Which page each of many notes belongs to, when only their places are known. A line of writing, a
//! connected drawing or a group goes to one page as a whole.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::finder::PageFinder;
use super::parent::Parent;
use crate::disjoint_sets::DisjointSets;
use crate::document::{Drawable, ItemId, Object, ObjectKind, Strokes, Tags};
use crate::geometry::{Transform, WorldPoint, WorldRect};

/// Notes are neighbours if they share a cell of a grid, which has this many cells across a page.
const CELLS_ACROSS: f64 = 50.0;
/// A larger note marks only the cells around its edge, and at most this many along each side.
const MOST_CELLS_A_SIDE: i64 = 12;

/// New parents for some items. The others keep theirs.
#[derive(Default)]
pub struct Parents {
    finder: Arc<PageFinder>,
    /// Each item has the number of its page, or `None` if it belongs to no page.
    numbers: FxHashMap<ItemId, Option<u32>>,
}

impl Parents {
    /// Gives all the notes to the page of this number, or to none.
    pub fn all_on(finder: Arc<PageFinder>, notes: &[Drawable<'_>], page: Option<usize>) -> Self {
        Self::of(finder, notes, std::iter::repeat(page))
    }

    /// For new notes. Those that name one of the pages keep it, and the rest go by where they lie.
    pub fn of_new(finder: Arc<PageFinder>, notes: &[Drawable<'_>], view: Option<WorldPoint>) -> Self {
        let named = |note: &Drawable<'_>| match note.tags().parent? {
            parent if parent.page == Parent::NO_PAGE.page => Some(None),
            parent => finder.parent_number(parent.page).map(Some),
        };
        let is_decided = notes.iter().all(|note| named(note).is_some());
        let by_position =
            if is_decided { Vec::new() } else { owners(&finder, notes, &Transform::identity(), view) };
        let pages =
            notes.iter().enumerate().map(|(index, note)| named(note).unwrap_or_else(|| by_position[index]));
        let mut parents = Self::of(finder.clone(), notes, pages);
        // An arrow may point at a page itself.
        parents
            .numbers
            .extend(finder.pages.iter().zip(0..).map(|(page, number)| (page.z_key.id, Some(number))));
        parents
    }

    /// Gives each note the page or the frame where it lies, whatever it had.
    pub fn by_position(finder: Arc<PageFinder>, notes: &[Drawable<'_>]) -> Self {
        let owners = owners(&finder, notes, &Transform::identity(), None);
        Self::of(finder, notes, owners.into_iter())
    }

    /// For notes that are moved `by`. One that is still on or beside the same page keeps the parent it has.
    pub fn of_moved(
        finder: Arc<PageFinder>,
        notes: &[Drawable<'_>],
        by: &Transform,
        view: WorldPoint,
    ) -> Self {
        let [before, after] = [&Transform::identity(), by].map(|by| owners(&finder, notes, by, Some(view)));
        let page = |(index, note): (usize, &Drawable<'_>)| {
            let centre = note.bounds().center();
            if before[index] == after[index]
                && finder.under(centre) == finder.under(by.transform_point(centre))
            {
                note.tags().parent.and_then(|parent| finder.parent_number(parent.page))
            } else {
                after[index]
            }
        };
        Self::of(finder.clone(), notes, notes.iter().enumerate().map(page))
    }

    fn of(
        finder: Arc<PageFinder>,
        notes: &[Drawable<'_>],
        pages: impl Iterator<Item = Option<usize>>,
    ) -> Self {
        let entry =
            |(note, page): (&Drawable<'_>, Option<usize>)| (note.z_key().id, page.map(|page| page as u32));
        Self { finder, numbers: notes.iter().zip(pages).map(entry).collect() }
    }

    /// Returns the new parent of an item, or `old` if it gets none here.
    pub fn get(&self, id: ItemId, old: Option<Parent>) -> Option<Parent> {
        self.numbers.get(&id).map_or(old, |&number| self.parent(number))
    }

    fn parent(&self, number: Option<u32>) -> Option<Parent> {
        self.finder.parent_numbered(number? as usize)
    }

    /// Divides strokes by their new parents. `ids` are theirs, in order, by which they are known here.
    pub fn split(&self, tags: Tags, strokes: Strokes, ids: &[ItemId]) -> Vec<(Tags, Strokes)> {
        let numbers = Vec::from_iter(ids.iter().map(|id| self.numbers.get(id).copied()));
        let tags_for =
            |number: Option<_>| Tags { parent: number.map_or(tags.parent, |it| self.parent(it)), ..tags };
        if numbers.iter().all(|number| *number == numbers[0]) {
            return vec![(tags_for(numbers.first().copied().flatten()), strokes)];
        }
        let mut parts = FxHashMap::<_, Strokes>::default();
        for (stroke, number) in strokes.iter().zip(numbers) {
            parts.entry(number).or_default().push_copy(stroke);
        }
        parts.into_iter().map(|(number, strokes)| (tags_for(number), strokes)).collect()
    }

    /// Gives an object its new parent, and the ends of an arrow those of their targets.
    pub fn apply_to(&self, object: &mut Object) {
        object.tags.parent = self.get(object.z_key.id, object.tags.parent);
        if let ObjectKind::Line(line) = &mut object.kind {
            for anchor in line.anchors.iter_mut().flatten() {
                anchor.parent = self.get(anchor.target, anchor.parent);
            }
        }
    }
}

/// Returns the number of each note's page or frame, once all are moved `by`. A frame goes before a page that the
/// note only lies beside.
fn owners(
    finder: &PageFinder,
    notes: &[Drawable<'_>],
    by: &Transform,
    view: Option<WorldPoint>,
) -> Vec<Option<usize>> {
    let mut owners = pages_of(finder, notes, by, view);
    for (owner, note) in owners.iter_mut().zip(notes).filter(|_| !finder.frames.is_empty()) {
        let bounds = by.outer_transformed_box(&note.bounds());
        if finder.under(bounds.center()).is_none() {
            *owner = finder.frame_around(bounds).or(*owner);
        }
    }
    owners
}

fn pages_of(
    finder: &PageFinder,
    notes: &[Drawable<'_>],
    by: &Transform,
    view: Option<WorldPoint>,
) -> Vec<Option<usize>> {
    let boxes = Vec::from_iter(notes.iter().map(|note| by.outer_transformed_box(&note.bounds())));
    let under = Vec::from_iter(boxes.iter().map(|bounds| finder.under(bounds.center())));
    if finder.pages.is_empty() || under.iter().all(Option::is_some) {
        return under;
    }
    // A cluster has the page that any of its notes lies on. Notes on two pages never join, or a page full of
    // writing would take over its neighbour's.
    let (mut sets, mut pages) = (DisjointSets::new(notes.len()), under.clone());
    for (a, b) in links(finder, notes, &boxes, &under) {
        let (a, b) = (sets.root(a), sets.root(b));
        if pages[a].zip(pages[b]).is_none_or(|(a, b)| a == b) {
            pages[b] = pages[b].or(pages[a]);
            sets.join(a, b);
        }
    }
    let mut extents = FxHashMap::<_, WorldRect>::default();
    for (index, bounds) in boxes.iter().enumerate().filter(|(index, _)| under[*index].is_none()) {
        let extent = extents.entry(sets.root(index)).or_insert(*bounds);
        *extent = WorldRect::new(extent.min.min(bounds.min), extent.max.max(bounds.max));
    }
    for (root, extent) in extents {
        // A drawing that reaches far beyond a page is no note in its margin.
        let fits = |&page: &usize| PageFinder::outskirts(finder.pages[page].rect).contains_box(&extent);
        pages[root] = pages[root].or_else(|| finder.owner(extent, view)).filter(fits);
    }
    (0..notes.len()).map(|index| under[index].or_else(|| pages[sets.root(index)])).collect()
}

/// Returns pairs of notes that belong together. They do not depend on the order of `notes`.
fn links(
    finder: &PageFinder,
    notes: &[Drawable<'_>],
    boxes: &[WorldRect],
    under: &[Option<usize>],
) -> Vec<(usize, usize)> {
    let side = finder.pages[0].rect.width() / CELLS_ACROSS;
    let mut sorted = Vec::from_iter(0..notes.len());
    sorted.sort_by_cached_key(|&index| (under[index].is_some(), notes[index].z_key()));
    let objects = sorted.iter().filter(|&&index| matches!(notes[index], Drawable::Object(_)));
    let objects = FxHashMap::from_iter(objects.map(|&index| (notes[index].z_key().id, index)));
    let (mut links, mut cells, mut groups) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
    for index in sorted {
        if let group @ 1.. = notes[index].tags().group {
            links.push((index, *groups.entry(group).or_insert(index)));
        }
        if let Drawable::Object(object) = notes[index] {
            links.extend(object.anchors().filter_map(|anchor| Some((index, *objects.get(&anchor.target)?))));
        }
        // The gaps between words are wider than those between lines.
        let reach = boxes[index].inflate(side, 0.0);
        if under[index]
            .is_some_and(|page| finder.pages[page].rect.inflate(-2.0 * side, -side).contains_box(&reach))
        {
            continue;
        }
        for cell in cells_of(reach, side) {
            let other = match under[index] {
                None => Some(*cells.entry(cell).or_insert(index)),
                Some(_) => cells.get(&cell).copied(),
            };
            let link = other.filter(|&other| other != index).map(|other| (index, other));
            links.extend(link.filter(|link| links.last() != Some(link)));
        }
    }
    links
}

fn cells_of(bounds: WorldRect, side: f64) -> impl Iterator<Item = (i64, i64)> {
    let [min, max] = [bounds.min, bounds.max].map(|corner| (corner / side).floor().to_i64());
    let along =
        |from: i64, to: i64| (from..to).step_by(1 + ((to - from) / MOST_CELLS_A_SIDE) as usize).chain([to]);
    let is_small = (max.x - min.x).max(max.y - min.y) < MOST_CELLS_A_SIDE;
    let all = along(min.x, max.x).flat_map(move |x| along(min.y, max.y).map(move |y| (x, y)));
    all.filter(move |&(x, y)| is_small || x == min.x || x == max.x || y == min.y || y == max.y)
}
