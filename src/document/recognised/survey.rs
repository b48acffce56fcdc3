//! Comparing readings with what is on a board: which still hold, where they lie, and what is unread.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{InkPlace, InkSource, Reading, Source, Update};
use crate::document::{Chunk, ChunkId, Item, ItemId, ObjectKind, Parent};
use crate::geometry::{Transform, WorldRect, index_box};
use crate::spatial::Quadtree;

#[derive(Clone, Serialize, Deserialize)]
pub struct PlacedReading {
    pub reading: Arc<Reading>,
    /// It maps the space of the source to the board.
    pub to_world: Transform,
    pub page: Option<ItemId>,
}

pub struct InkChunk {
    pub chunk: Arc<Chunk>,
    /// It is set for each stroke that is on the board and in no reading.
    is_unread: Vec<bool>,
    pub unread_count: usize,
}

impl InkChunk {
    pub fn unread(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_unread).filter(|(_, is_unread)| **is_unread).map(|(index, _)| index)
    }

    pub fn mark_as_read(&mut self, index: u32) {
        self.unread_count -= usize::from(std::mem::take(&mut self.is_unread[index as usize]));
    }

    pub fn page(&self) -> Option<ItemId> {
        self.chunk.info.tags.parent.map(|parent| parent.page)
    }
}

#[derive(Default)]
pub struct Survey {
    pub placed: Vec<PlacedReading>,
    pub chunks: FxHashMap<ChunkId, InkChunk>,
    /// These pages and pictures have no reading.
    pub unread_items: Vec<Item>,
    /// It removes the readings whose source has gone, and corrects those whose strokes are in other chunks.
    pub tidying: Update,
}

/// How much a search cannot see into.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    pub strokes: usize,
    pub pages: usize,
    pub pictures: usize,
}

impl Unread {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl std::ops::AddAssign for Unread {
    fn add_assign(&mut self, other: Self) {
        self.strokes += other.strokes;
        self.pages += other.pages;
        self.pictures += other.pictures;
    }
}

impl std::fmt::Display for Unread {
    fn fmt(&self, output: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = [
            (self.strokes, "pen stroke", ""),
            (self.pages, "page", " without text"),
            (self.pictures, "picture", ""),
        ];
        let named =
            |(count, name, rest)| format!("{count} {name}{}{rest}", if count == 1 { "" } else { "s" });
        match &Vec::from_iter(counts.into_iter().filter(|(count, ..)| *count > 0).map(named))[..] {
            [first, second, third] => write!(output, "{first}, {second} and {third}"),
            fewer => output.write_str(&fewer.join(" and ")),
        }
    }
}

impl Survey {
    pub fn of(items: &[Item], readings: &FxHashMap<i64, Arc<Reading>>) -> Self {
        let (mut survey, mut used, mut parents) =
            (Self::default(), FxHashSet::default(), FxHashMap::default());
        for item in items {
            if let Some((chunk, strokes)) = item.strokes() {
                let ink = survey.chunks.entry(chunk.info.id).or_insert_with(|| {
                    parents.extend(chunk.info.tags.parent.map(|parent| (parent.page, parent)));
                    let is_unread = vec![false; chunk.info.count as usize];
                    InkChunk { chunk: chunk.clone(), is_unread, unread_count: 0 }
                });
                ink.is_unread[strokes.start as usize..strokes.end as usize].fill(true);
                ink.unread_count += strokes.len();
            } else if let Some(source) = Source::of(item) {
                match readings.get(&source.reading_id()) {
                    Some(reading) => {
                        used.insert(reading.id);
                        survey.placed.extend(place_on(item, reading));
                    }
                    None => survey.unread_items.push(item.clone()),
                }
            }
        }
        let mut lost = Vec::new();
        for reading in readings.values() {
            let Some(ink) = reading.ink() else {
                survey.tidying.removed.extend((!used.contains(&reading.id)).then_some(reading.id));
                continue;
            };
            let moved = |then: Parent| then.movement_to(parents.get(&then.page)?);
            let (to_world, page) = (ink.parent.and_then(moved), ink.parent.map(|parent| parent.page));
            let placed =
                PlacedReading { reading: reading.clone(), to_world: to_world.unwrap_or_default(), page };
            if survey.claim(ink) { survey.placed.push(placed) } else { lost.push(placed) }
        }
        survey.find_again(lost);
        survey
    }

    /// Marks the strokes of a reading as read, if all of them are there and in no other reading.
    fn claim(&mut self, source: &InkSource) -> bool {
        let is_free = |(id, count, indices): &(ChunkId, u32, Vec<u32>)| {
            let ink = self.chunks.get(id).filter(|ink| ink.chunk.info.count == *count);
            ink.is_some_and(|ink| {
                indices.iter().all(|&index| ink.is_unread.get(index as usize) == Some(&true))
            })
        };
        let is_whole = !source.indices.is_empty() && source.indices.iter().all(is_free);
        for (id, _, indices) in source.indices.iter().filter(|_| is_whole) {
            let ink = self.chunks.get_mut(id).expect("it was just found");
            indices.iter().for_each(|&index| ink.mark_as_read(index));
        }
        is_whole
    }

    /// Looks for the strokes of these readings in the chunks that lie where they lay.
    fn find_again(&mut self, lost: Vec<PlacedReading>) {
        let areas = Quadtree::from_iter(
            lost.iter()
                .enumerate()
                .filter_map(|(number, it)| Some((number, index_box(it.ink_place()?.bounds)))),
        );
        let mut found = std::collections::BTreeMap::new();
        for ink in self.chunks.values().filter(|ink| ink.unread_count > 0) {
            let mut is_near = false;
            areas.query(index_box(ink.chunk.info.bounds), |_| is_near = true);
            let Some(Ok(strokes)) = is_near.then(|| ink.chunk.strokes()) else { continue };
            for (index, head) in ink.unread().map(|index| (index, strokes.get(index).head)) {
                found.insert(head.z_key.id.range().start, (ink.chunk.info.id, index, head.bounds));
            }
        }
        for mut placed in lost {
            let (Some(old), Some(place)) = (placed.reading.ink(), placed.ink_place()) else { continue };
            let ranges = || old.ids.iter().filter(|ids| !ids.is_empty());
            let strokes = Vec::from_iter(ranges().flat_map(|ids| found.range(ids.clone())).map(|it| *it.1));
            let now = InkPlace::of(&Vec::from_iter(strokes.iter().map(|stroke| stroke.2)));
            let corners = |it: InkPlace| [it.bounds.min, it.bounds.max, it.centre];
            let tolerance = place.bounds.height() / 1000.0;
            let is_same = ranges().fold(0, |all, ids| (ids.end - ids.start).saturating_add(all))
                == strokes.len() as u128
                && corners(now).into_iter().zip(corners(place)).all(|(a, b)| a.distance_to(b) <= tolerance)
                && strokes.iter().all(|stroke| self.chunks[&stroke.0].page() == placed.page);
            let indices = self.indices_of(strokes.iter().map(|&(chunk, index, _)| (chunk, index)));
            let source = InkSource { indices, ..old.clone() };
            if is_same && self.claim(&source) {
                Arc::make_mut(&mut placed.reading).source = Source::Ink(source);
                self.tidying.added.push(placed.reading.clone());
                self.placed.push(placed);
            } else {
                self.tidying.removed.push(placed.reading.id);
            }
        }
    }

    /// Lists strokes as [`InkSource::indices`] does.
    pub fn indices_of(&self, strokes: impl Iterator<Item = (ChunkId, u32)>) -> Vec<(ChunkId, u32, Vec<u32>)> {
        let mut strokes = Vec::from_iter(strokes);
        strokes.sort_unstable();
        let list = |run: &[(ChunkId, u32)]| {
            (run[0].0, self.chunks[&run[0].0].chunk.info.count, run.iter().map(|stroke| stroke.1).collect())
        };
        strokes.chunk_by(|a, b| a.0 == b.0).map(list).collect()
    }

    /// It leaves out pages, since only their own text tells whether they are scans.
    pub fn unread(&self) -> Unread {
        let pictures = self.unread_items.iter().filter(|item| item.object().is_some()).count();
        Unread { strokes: self.chunks.values().map(|ink| ink.unread_count).sum(), pages: 0, pictures }
    }
}

fn place_on(item: &Item, reading: &Arc<Reading>) -> Option<PlacedReading> {
    let (to_world, page) = match (item.page(), item.object()) {
        (Some(page), _) => (page.to_world(), Some(page.z_key.id)),
        (_, Some(object)) if let ObjectKind::Picture { part, .. } = object.kind => {
            (object.source_to_world(part), object.tags.parent.map(|parent| parent.page))
        }
        _ => return None,
    };
    Some(PlacedReading { reading: reading.clone(), to_world, page })
}

impl PlacedReading {
    /// Returns where its strokes lie now, if it is of ink.
    pub fn ink_place(&self) -> Option<InkPlace> {
        let InkPlace { bounds, centre } = self.reading.ink()?.place;
        let bounds: WorldRect = self.to_world.outer_transformed_box(&bounds);
        Some(InkPlace { bounds, centre: self.to_world.transform_point(centre) })
    }
}
