//! What is searched for, and where it is found in one text.

use std::ops::Range;

use euclid::default::Box2D;
use memchr::memmem::Finder;

use super::fold::{Folded, Gap};
use crate::document::{Object, PageText};
use crate::geometry::{Transform, WorldRect, union_of};

/// A hit has this many characters of context before it and after it.
const CONTEXT: (usize, usize) = (16, 48);

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Pages count from 0, across the board.
    pub page: Option<usize>,
    /// There is one box for each line.
    pub boxes: Vec<WorldRect>,
    /// These are the words before it, the hit as it is written, and the words after it.
    pub context: [String; 3],
    pub certainty: Certainty,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    /// It is in a PDF's own text, or was typed.
    Exact,
    /// It is in the likeliest reading of handwriting, a scan or a picture.
    Recognised,
    /// Such writing could also be read as the query.
    Guess,
}

impl Hit {
    pub fn bounds(&self) -> WorldRect {
        union_of(self.boxes.iter().copied()).unwrap_or_default()
    }
}

pub struct Query {
    finder: Finder<'static>,
    gaps: Vec<Gap>,
    /// It has only the letters and digits, for guessing.
    pub(super) word: Vec<char>,
}

impl Query {
    /// Returns `None` if there is nothing to look for.
    pub fn new(words: &str) -> Option<Self> {
        let Folded { letters, gaps, .. } = Folded::of(words.chars());
        let word = letters.chars().filter(|letter| letter.is_alphanumeric()).collect();
        (!letters.is_empty()).then(|| Self { finder: Finder::new(&letters).into_owned(), gaps, word })
    }

    /// Rules most pages out, by their [`super::folded_letters`].
    pub fn may_match(&self, letters: &[u8]) -> bool {
        self.finder.find(letters).is_some()
    }

    /// The ranges are positions among `characters`.
    pub(super) fn matches(&self, characters: &[char]) -> Vec<Range<usize>> {
        let (text, length) = (Folded::of(characters.iter().copied()), self.gaps.len());
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(start) = self.finder.find(&text.letters.as_bytes()[from..]).map(|offset| from + offset)
        {
            let mut gaps = text.gaps[start..].iter().zip(&self.gaps).skip(1);
            from = start + 1;
            if gaps.all(|(gap, wanted)| gap.matches(*wanted)) {
                found.push(text.origins[start]..text.origins[start + length - 1] + 1);
                from = start + length;
            }
        }
        found
    }

    fn hits(
        &self,
        characters: &[char],
        page: Option<usize>,
        boxes: impl Fn(Range<usize>) -> Vec<WorldRect>,
    ) -> Vec<Hit> {
        let hit = |range: Range<usize>| Hit {
            page,
            boxes: boxes(range.clone()),
            context: context(characters, range),
            certainty: Certainty::Exact,
        };
        self.matches(characters).into_iter().map(hit).collect()
    }

    pub fn hits_in_page(&self, text: &PageText, page: usize, to_world: &Transform) -> Vec<Hit> {
        let boxes = |range: Range<usize>| text.letters[range].iter().map(|letter| letter.bounds).collect();
        self.hits_in_letters(
            &Vec::from_iter(text.letters.iter().map(|letter| letter.character)),
            boxes,
            page,
            to_world,
        )
    }

    /// `boxes` gives those of some of a page's letters.
    pub fn hits_in_letters(
        &self,
        characters: &[char],
        boxes: impl Fn(Range<usize>) -> Vec<Box2D<f32>>,
        page: usize,
        to_world: &Transform,
    ) -> Vec<Hit> {
        let place = |rect: Box2D<f32>| to_world.outer_transformed_box(&rect.to_f64().cast_unit());
        self.hits(characters, Some(page), |range| {
            let boxes = boxes(range);
            let lines = Vec::from_iter(PageText::lines_of(boxes.iter().copied()).into_iter().map(place));
            // Some fonts give their letters no size.
            if lines.is_empty() {
                vec![place(boxes.first().copied().unwrap_or_default()).inflate(4.0, 4.0)]
            } else {
                lines
            }
        })
    }

    /// It is for a text that is not laid out, so each hit has all of `area`.
    pub fn hits_at(&self, text: &str, page: Option<usize>, area: WorldRect) -> Vec<Hit> {
        self.hits(&Vec::from_iter(text.chars()), page, |_| vec![area])
    }

    /// A highlight's words are its page's too, so they count only `with_quote`.
    pub(super) fn hits_in_object(&self, object: &Object, page: Option<usize>, with_quote: bool) -> Vec<Hit> {
        let (mut starts, characters): (Vec<_>, Vec<_>) =
            object.own_text().unwrap_or_default().char_indices().unzip();
        starts.push(object.own_text().map_or(0, str::len));
        let ranges = self.matches(&characters);
        let in_bytes = Vec::from_iter(ranges.iter().map(|range| starts[range.start]..starts[range.end]));
        let hit = |(range, boxes)| Hit {
            page,
            boxes,
            context: context(&characters, range),
            certainty: Certainty::Exact,
        };
        let mut hits = Vec::from_iter(ranges.into_iter().zip(boxes_in(object, &in_bytes)).map(hit));
        let quote = object.kind.highlight().filter(|_| with_quote).map(|highlight| &*highlight.quote);
        hits.extend(
            quote
                .into_iter()
                .chain(object.comment_texts())
                .flat_map(|text| self.hits_at(text, page, object.place.bounds())),
        );
        hits
    }
}

/// Returns the boxes of each range of an object's text. The ranges are in order, so one pass finds them all.
fn boxes_in(object: &Object, ranges: &[Range<usize>]) -> Vec<Vec<WorldRect>> {
    let Some((_, layout, to_world)) = ranges.first().and_then(|_| object.layout()) else {
        return vec![vec![object.place.bounds()]; ranges.len()];
    };
    let mut boxes = vec![Vec::<WorldRect>::new(); ranges.len()];
    for line in layout.lines() {
        let metrics = line.metrics();
        let mut left = f64::from(metrics.inline_min_coord + metrics.offset);
        let [top, bottom] = [metrics.block_min_coord, metrics.block_max_coord].map(f64::from);
        for run in line.runs() {
            for cluster in run.visual_clusters() {
                let (text, right) = (cluster.text_range(), left + f64::from(cluster.advance()));
                let number = ranges.partition_point(|range| range.end <= text.start);
                if ranges.get(number).is_some_and(|range| range.start < text.end) {
                    match boxes[number].last_mut() {
                        Some(last) if last.max == (left, bottom).into() => last.max.x = right,
                        _ => boxes[number].push(WorldRect::new((left, top).into(), (right, bottom).into())),
                    }
                }
                left = right;
            }
        }
    }
    boxes.iter_mut().flatten().for_each(|each| *each = to_world.outer_transformed_box(each));
    boxes
}

pub(super) fn context(characters: &[char], hit: Range<usize>) -> [String; 3] {
    let (start, end) = (hit.start.saturating_sub(CONTEXT.0), (hit.end + CONTEXT.1).min(characters.len()));
    let start =
        (start..=hit.start).find(|&at| at == 0 || characters[at - 1].is_whitespace()).unwrap_or(start);
    let to_text = |range: Range<usize>| {
        characters[range]
            .iter()
            // Private-use codes, such as the parts of a large bracket, mean something only in their own font.
            .filter(|each| !matches!(each, '\u{ad}' | '\u{e000}'..='\u{f8ff}'))
            .map(|&each| if each.is_whitespace() { ' ' } else { each })
            .collect()
    };
    [to_text(start..hit.start), to_text(hit.clone()), to_text(hit.end..end)]
}
