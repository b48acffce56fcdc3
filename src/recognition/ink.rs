//! Reading the unread strokes of one chunk, with the lines that they are part of.

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::grouping::{Outline, group};
use super::{Models, Pace, drawing};
use crate::document::recognised::{
    InkChunk, InkPlace, InkSource, Line, PlacedReading, Reading, Source, Survey, Update,
};
use crate::document::{ChunkId, ItemId, StrokeHead};
use crate::geometry::{Transform, WorldPoint, WorldRect, union_of};

/// A line may go on this many times a stroke's size to the sides, and its neighbours lie this many above and below.
const REACH: (f64, f64) = (60.0, 4.0);
/// A pile of ink adds no more than this many unread strokes, and as many read ones, from around the chunk.
const MOST_AROUND: usize = 6000;

/// The readings of lines that were drawn alike, by [`InkSource::picture`].
pub(super) type KnownLines = FxHashMap<u64, Arc<Reading>>;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It is an unread stroke of the chunk.
    Wanted,
    Unread,
    /// It is in the reading with this id.
    Read(i64),
}

struct Member {
    chunk: ChunkId,
    index: u32,
    state: State,
    head: StrokeHead,
    points: Vec<WorldPoint>,
}

fn members(
    ink: &InkChunk,
    indices: impl Iterator<Item = u32>,
    state: State,
    area: Option<WorldRect>,
) -> Result<Vec<Member>> {
    let strokes = ink.chunk.strokes()?;
    let near =
        indices.filter(|&index| area.is_none_or(|area| area.intersects(&strokes.get(index).head.bounds)));
    let member = |index| {
        let stroke = strokes.get(index);
        let points = stroke.samples().map(|sample| sample.position).collect();
        Member { chunk: ink.chunk.info.id, index, state, head: stroke.head.clone(), points }
    };
    Ok(near.map(member).collect())
}

/// Returns the chunk's unread strokes and all that may share a line with them, in the order of writing.
fn gather(survey: &Survey, ink: &InkChunk) -> Result<Vec<Member>> {
    let mut all = members(ink, ink.unread(), State::Wanted, None)?;
    let boxes = |all: &[Member]| Vec::from_iter(all.iter().map(|member| member.head.bounds));
    let mut sizes = Vec::from_iter(boxes(&all).iter().map(|bounds| bounds.width().max(bounds.height())));
    let size = *sizes.select_nth_unstable_by(all.len() / 2, f64::total_cmp).1;
    let area = union_of(boxes(&all)).unwrap_or_default().inflate(REACH.0 * size, REACH.1 * size);
    // What is on another page or layer may move or be hidden by itself.
    let is_akin = |other: &InkChunk| {
        other.page() == ink.page() && other.chunk.info.tags.layer == ink.chunk.info.tags.layer
    };
    for other in survey.chunks.values().filter(|other| other.unread_count > 0 && is_akin(other)) {
        let info = &other.chunk.info;
        if info.id != ink.chunk.info.id && info.bounds.intersects(&area) && all.len() < MOST_AROUND {
            // If it is damaged, that is reported when its own turn comes.
            all.extend(members(other, other.unread(), State::Unread, Some(area)).unwrap_or_default());
        }
    }
    let unread = boxes(&all);
    for placed in &survey.placed {
        let (Some(source), Some(InkPlace { bounds, .. })) = (placed.reading.ink(), placed.ink_place()) else {
            continue;
        };
        let around = bounds.inflate(3.0 * bounds.height(), bounds.height() / 2.0);
        let is_near = around.intersects(&area) && unread.iter().any(|stroke| stroke.intersects(&around));
        if is_near && all.len() < 2 * MOST_AROUND && is_akin(&survey.chunks[&source.indices[0].0]) {
            for (chunk, _, indices) in &source.indices {
                let state = State::Read(placed.reading.id);
                all.extend(members(&survey.chunks[chunk], indices.iter().copied(), state, None)?);
            }
        }
    }
    all.sort_by_key(|member| member.head.z_key);
    Ok(all)
}

/// Reads every line that has an unread stroke of the chunk, and changes `survey` to match.
pub(super) fn read(
    survey: &mut Survey,
    chunk: ChunkId,
    models: &Models,
    known: &KnownLines,
    pace: &dyn Pace,
) -> Result<Update> {
    let (all, parent) =
        (gather(survey, &survey.chunks[&chunk])?, survey.chunks[&chunk].chunk.info.tags.parent);
    let outline = |Member { head, points, .. }: &Member| Outline {
        bounds: WorldRect::from_points(points),
        length: points.array_windows().map(|[from, to]| from.distance_to(*to)).sum(),
        is_decoration: head.style.highlights
            || (head.style.fill.is_visible() && head.style.fill != head.style.color),
    };
    let mut others = group(&Vec::from_iter(all.iter().map(outline)));
    // An old reading goes if a new line takes any of its strokes, and then the rest of those need lines too.
    let (mut groups, mut replaced) = (Vec::new(), FxHashSet::default());
    loop {
        let is_due = |stroke: &usize| match all[*stroke].state {
            State::Read(id) => replaced.contains(&id),
            state => state == State::Wanted,
        };
        let due = Vec::from_iter(others.extract_if(.., |(strokes, _)| strokes.iter().any(is_due)));
        if due.is_empty() {
            break;
        }
        let states = due.iter().flat_map(|(strokes, _)| strokes).map(|&stroke| all[stroke].state);
        replaced.extend(states.filter_map(|state| if let State::Read(id) = state { Some(id) } else { None }));
        groups.extend(due);
    }
    let added = models.for_each(&groups, |(strokes, is_writing)| {
        let mut strokes = Vec::from_iter(strokes.iter().map(|&stroke| &all[stroke]));
        strokes.sort_by_key(|member| member.head.z_key.id);
        let points = Vec::from_iter(strokes.iter().map(|member| &member.points[..]));
        let drawn = is_writing.then(|| drawing::draw(&points)).flatten();
        let picture =
            drawn.as_ref().map_or(0, |(picture, _)| rustc_hash::FxBuildHasher.hash_one(picture.pixels()));
        let lines = match (drawn, known.get(&picture)) {
            (None, _) => Vec::new(),
            (Some((_, place)), Some(old)) => {
                old.lines.iter().map(|line| Line { place, ..line.clone() }).collect()
            }
            (Some((picture, place)), None) => {
                pace.wait()?;
                vec![models.read(&picture, place)?.0]
            }
        };
        let source = InkSource {
            ids: ItemId::runs(&Vec::from_iter(strokes.iter().map(|member| member.head.z_key.id))).collect(),
            place: InkPlace::of(&Vec::from_iter(strokes.iter().map(|member| member.head.bounds))),
            indices: survey.indices_of(strokes.iter().map(|member| (member.chunk, member.index))),
            parent,
            picture,
        };
        Ok(Reading::new(Source::Ink(source), lines))
    })?;
    for member in groups.iter().flat_map(|(strokes, _)| strokes).map(|&stroke| &all[stroke]) {
        survey.chunks.get_mut(&member.chunk).expect("the stroke came from there").mark_as_read(member.index);
    }
    survey.placed.retain(|placed| !replaced.contains(&placed.reading.id));
    let (to_world, page) = (Transform::identity(), parent.map(|parent| parent.page));
    survey.placed.extend(added.iter().map(|reading| PlacedReading {
        reading: reading.clone(),
        to_world,
        page,
    }));
    Ok(Update { removed: replaced.into_iter().collect(), added })
}
