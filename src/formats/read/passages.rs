//! Finding the words of highlights and excerpts again in a revised PDF, where they may have moved.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use euclid::default::Box2D;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::board::ops::{Passage, Replacement};
use crate::document::{ItemId, Letter, Object, ObjectKind, PageText, PdfPage, SOFT_HYPHEN};
use crate::formats::IoContext;
use crate::geometry::WorldRect;

/// With fewer letters in common, counting those around them, the same words may be there by chance.
const FEWEST_COMMON_LETTERS: usize = 20;
/// This many letters on each side are enough to tell which occurrence is meant.
const LONGEST_CONTEXT: usize = 100;
/// Words that have moved by less than this many points count as unmoved.
const SLACK: f32 = 0.5;

/// Returns what has become of the words under each of the `objects`, unless they have stayed where they were.
pub(super) fn find_passages(
    objects: &[Arc<Object>],
    Replacement { old, new, matches, .. }: &Replacement,
    io: IoContext<'_>,
) -> Result<FxHashMap<ItemId, Passage>> {
    let by_id = FxHashMap::from_iter(old.iter().map(|page| page.z_key.id).zip(0..));
    let by_source = FxHashMap::from_iter(
        old.iter().zip(0..).filter_map(|(page, number)| Some((page.pdf()?.cache_key(), number))),
    );
    let marked = |object: &Object| -> Option<(usize, Vec<Box2D<f32>>)> {
        match &object.kind {
            ObjectKind::Excerpt { source, part } => Some((
                *by_source.get(&source.cache_key())?,
                vec![part.scale(source.size.width, source.size.height)],
            )),
            ObjectKind::Highlight(highlight) => {
                let number: usize = *by_id.get(&object.tags.parent?.page)?;
                let on_page = |line: WorldRect| {
                    Box2D::from_points([line.min, line.max].map(|at| old[number].locate(at)))
                };
                Some((number, highlight.lines.iter().map(WorldRect::from_points).map(on_page).collect()))
            }
            _ => None,
        }
    };
    let mut by_page = FxHashMap::<usize, Vec<_>>::default();
    for (object, (number, boxes)) in objects.iter().filter_map(|object| Some((object, marked(object)?))) {
        by_page.entry(number).or_default().push((object.z_key.id, boxes));
    }
    let on_page = |(number, marks): (usize, Vec<_>)| {
        io.progress.advance(0)?;
        let Some(matched) = matches[number] else { return Ok(Vec::new()) };
        let before = letters_of(old[number].pdf(), io);
        // Words that were near the top or the bottom may be on the next page now. Among equals, the last is taken.
        let near = [matched.wrapping_sub(1), matched + 1, matched];
        let after = near.map(|number| (number, letters_of(new.get(number).and_then(|page| page.pdf()), io)));
        let passage = |(id, boxes): (ItemId, Vec<_>)| {
            let range = range_within(&before, &boxes)?;
            let Some((page, letters)) = find(&before, range.clone(), &after) else {
                return Some((id, Passage::Gone));
            };
            let [from, to] =
                [&before[range], letters].map(|all| PageText::lines_of(all.iter().map(|it| it.bounds)));
            let is_near = |(a, b): (&Box2D<f32>, &Box2D<f32>)| {
                a.min.distance_to(b.min) + a.max.distance_to(b.max) < SLACK
            };
            let has_moved = page != matched || from.len() != to.len() || !from.iter().zip(&to).all(is_near);
            has_moved.then_some((id, Passage::Moved { page, from, to }))
        };
        Ok(marks.into_iter().filter_map(passage).collect())
    };
    let found = by_page.into_par_iter().map(on_page).collect::<Result<Vec<Vec<_>>>>()?;
    Ok(found.into_iter().flatten().collect())
}

/// Spaces and hyphens are left out, since they depend on where the lines break.
fn letters_of(page: Option<&PdfPage>, io: IoContext<'_>) -> Vec<Letter> {
    let text = page.and_then(|page| io.assets.workers.texts(&[page]).remove(0).ok()).unwrap_or_default();
    let own = text.letters.into_iter().take(text.own_count);
    own.filter(|it| !it.character.is_whitespace() && !matches!(it.character, SOFT_HYPHEN | '-')).collect()
}

/// Returns the letters that lie in the boxes, if they form one passage. Those of a figure may be scattered.
fn range_within(letters: &[Letter], boxes: &[Box2D<f32>]) -> Option<Range<usize>> {
    let is_inside = |letter: &Letter| boxes.iter().any(|area| area.contains(letter.bounds.center()));
    let (start, last) = (letters.iter().position(is_inside)?, letters.iter().rposition(is_inside)?);
    let inside = letters[start..=last].iter().filter(|letter| is_inside(letter)).count();
    (10 * inside >= 9 * (last + 1 - start)).then_some(start..last + 1)
}

/// Returns the page and the letters of the occurrence whose surroundings are most like those of `range`.
fn find<'a>(
    before: &[Letter],
    range: Range<usize>,
    pages: &'a [(usize, Vec<Letter>)],
) -> Option<(usize, &'a [Letter])> {
    fn common<'b>(pairs: impl Iterator<Item = (&'b Letter, &'b Letter)>) -> usize {
        pairs.take_while(|(a, b)| a.character == b.character).count()
    }
    let (wanted, length) = (&before[range.clone()], range.len());
    let occurrences = pages.iter().flat_map(|(page, all)| {
        let windows = all.windows(length).enumerate();
        windows.filter(|(_, letters)| common(letters.iter().zip(wanted)) == length).map(|(start, letters)| {
            let left = all[..start].iter().rev().zip(before[..range.start].iter().rev());
            let right = all[start + length..].iter().zip(&before[range.end..]);
            (
                length + common(left.take(LONGEST_CONTEXT)) + common(right.take(LONGEST_CONTEXT)),
                *page,
                letters,
            )
        })
    });
    let (count, page, letters) = occurrences.max_by_key(|(count, ..)| *count)?;
    (count >= FEWEST_COMMON_LETTERS.min(before.len())).then_some((page, letters))
}
