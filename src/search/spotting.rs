//! Finding words in recognised text. Handwriting is seldom read exactly, so a word is also looked for among
//! the model's less likely letters, by the cheapest CTC alignment (Viterbi).

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::query::{Certainty, context};
use super::{Hit, Query};
use crate::document::PageFinder;
use crate::document::recognised::{BLANK, COST_STEPS, Line, Odds, PlacedReading, Reading, UNLISTED_COST};
use crate::geometry::Transform;

/// Words of other lengths are found only as they were read.
const GUESSED_LENGTHS: std::ops::RangeInclusive<usize> = 4..=48;
/// A board gives no more guesses than this, the likeliest first.
const MOST_GUESSES: usize = 100;
const fn cost(nats: f32) -> u32 {
    (nats * COST_STEPS) as u32
}
/// A guess may cost this much for each letter after the third.
const LIMIT_A_LETTER: u32 = cost(3.15);
/// Print is read well, so there a guess must be made of letters that the model has listed.
const LIMIT_IN_PRINT: u32 = cost(5.0);
/// These are the costs of starting within a word, of ending within one, and of a space within the query's.
const LATE_START: u32 = cost(6.0);
const EARLY_END: u32 = cost(4.0);
const INNER_SPACE: u32 = cost(1.0);

/// A reading with all that a search needs to know of its place.
#[derive(Serialize, Deserialize)]
pub struct RecognisedText {
    reading: Arc<Reading>,
    to_world: Transform,
    pub page: Option<usize>,
}

impl RecognisedText {
    pub fn all(placed: Vec<PlacedReading>, finder: &PageFinder) -> Vec<Self> {
        let text = |PlacedReading { reading, to_world, page }| Self {
            reading,
            to_world,
            page: page.and_then(|page| finder.number_of(page)),
        };
        placed.into_iter().filter(|placed| !placed.reading.lines.is_empty()).map(text).collect()
    }

    pub fn is_handwriting(&self) -> bool {
        self.reading.ink().is_some()
    }
}

impl Query {
    /// Returns the certain hits from the top down, and the guesses from the likeliest.
    pub fn hits_in_recognised<'a>(
        &self,
        texts: impl Iterator<Item = &'a RecognisedText>,
    ) -> (Vec<Hit>, Vec<Hit>) {
        let texts = Vec::from_iter(texts);
        let mut found: Vec<_> = texts.par_iter().flat_map_iter(|text| self.hits_in(text)).collect();
        found.sort_by(|(cost, a), (other, b)| {
            cost.cmp(other).then(a.bounds().min.y.total_cmp(&b.bounds().min.y))
        });
        let certain = found.partition_point(|(cost, _)| cost.is_none());
        let guesses = found.split_off(certain).into_iter().take(MOST_GUESSES);
        (found.into_iter().map(|(_, hit)| hit).collect(), guesses.map(|(_, hit)| hit).collect())
    }

    /// A guess comes with its cost.
    fn hits_in(&self, text: &RecognisedText) -> Vec<(Option<u32>, Hit)> {
        let (lines, mut characters, mut starts) = (&text.reading.lines, Vec::new(), Vec::new());
        for line in lines {
            starts.push(characters.len());
            characters.extend(line.text.chars().chain(['\n']));
        }
        let hit = |range: Range<usize>, boxes: Vec<_>, certainty| Hit {
            page: text.page,
            boxes: boxes.iter().map(|area| text.to_world.outer_transformed_box(area)).collect(),
            context: context(&characters, range),
            certainty,
        };
        let (certain, mut hits) = (self.matches(&characters), Vec::new());
        for range in &certain {
            let part = |(line, &start): (&Line, &usize)| {
                let letters =
                    range.start.saturating_sub(start)..range.end.saturating_sub(start).min(line.steps.len());
                (!letters.is_empty()).then(|| line.box_of_letters(letters))
            };
            let boxes = lines.iter().zip(&starts).filter_map(part).collect();
            hits.push((None, hit(range.clone(), boxes, Certainty::Recognised)));
        }
        if !GUESSED_LENGTHS.contains(&self.word.len()) {
            return hits;
        }
        let limit = LIMIT_A_LETTER * (self.word.len() as u32 - 3);
        let limit = if text.is_handwriting() { limit } else { limit.min(LIMIT_IN_PRINT) };
        for (line, start) in lines.iter().zip(starts) {
            for (cost, steps) in alignments(&line.odds, &self.word, limit) {
                let [first, end] =
                    [steps.start, steps.end].map(|step| start + line.steps.partition_point(|&it| it < step));
                if certain.iter().all(|other| other.end <= first || end <= other.start) {
                    hits.push((
                        Some(cost),
                        hit(first..end, vec![line.box_of_steps(&steps)], Certainty::Guess),
                    ));
                }
            }
        }
        hits
    }
}

/// Returns the cost and the steps of each place where `word` costs no more than `limit`. None overlap.
fn alignments(odds: &Odds, word: &[char], limit: u32) -> Vec<(u32, Range<u16>)> {
    // A path is its cost in the high half and a step in the low, so that the least number is the cheapest path.
    const NONE: u32 = 0x7fff << 16;
    const UNLISTED: u32 = UNLISTED_COST as u32;
    const LONGEST: usize = *GUESSED_LENGTHS.end();
    // These are the best paths that are on each letter, and on the blank after it, each with its first step.
    let (mut on_letter, mut after_letter) = ([NONE; LONGEST], [NONE; LONGEST]);
    let (last, mut step, mut start_cost) = (word.len() - 1, 0u16, 0);
    // The word has ended, and only blanks have followed.
    let (mut ended, mut end, mut found) = (NONE, 0, Vec::new());
    let mut finish = |path: u32, more: u32, end: u16| {
        found.extend(Some(((path >> 16) + more, path as u16..end)).filter(|(cost, _)| *cost <= limit));
    };
    odds.for_each_step(|choices| {
        let (mut costs, mut blank, mut space) = ([UNLISTED; LONGEST], UNLISTED, UNLISTED);
        for (letter, cost) in choices {
            match letter {
                BLANK => blank = cost.into(),
                ' ' => space = cost.into(),
                _ => {
                    costs.iter_mut().zip(word).filter(|it| *it.1 == letter).for_each(|it| *it.0 = cost.into())
                }
            }
        }
        if on_letter[last] < ended {
            (ended, end) = (on_letter[last], step);
        }
        finish(ended, space.min(EARLY_END), end);
        ended = NONE.min(ended + (blank << 16));
        let gap = blank.min(space + INNER_SPACE) << 16;
        for index in (0..word.len()).rev() {
            let before = match index.checked_sub(1) {
                None => start_cost << 16 | u32::from(step),
                // Two like letters need a blank between them.
                Some(before) if word[before] == word[index] => after_letter[before],
                Some(before) => after_letter[before].min(on_letter[before]),
            };
            after_letter[index] = NONE.min(after_letter[index].min(on_letter[index]) + gap);
            on_letter[index] = NONE.min(on_letter[index].min(before) + (costs[index] << 16));
        }
        (start_cost, step) = ((start_cost + blank).min(space).min(LATE_START), step.saturating_add(1));
    });
    finish(ended, 0, end);
    finish(on_letter[last], 0, step);
    found.sort_by_key(|(cost, _)| *cost);
    let mut best = Vec::<(u32, Range<u16>)>::new();
    for (cost, steps) in found.into_iter().filter(|(_, steps)| !steps.is_empty()) {
        if best.iter().all(|(_, other)| other.end <= steps.start || steps.end <= other.start) {
            best.push((cost, steps));
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is a letter, or two of which the second is a tenth as likely. `_` is a blank.
    fn found(steps: &str, word: &str) -> Vec<(u32, Range<u16>)> {
        let mut odds = Odds::default();
        for step in steps.split('|') {
            let letters = step.chars().map(|letter| if letter == '_' { BLANK } else { letter });
            odds.push(&Vec::from_iter(letters.zip([0.9, 0.09])));
        }
        alignments(&odds, &Vec::from_iter(word.chars()), cost(3.0))
    }

    #[test]
    fn a_word_is_found_among_unlikely_letters_but_not_within_another_word() {
        assert_eq!(found("a| |t|_|v|e|e|_|e|_| |t|vr|e|_|e", "tree"), [(37, 11..16)]);
        assert_eq!(found("t|r|e|_|e|_| |a", "tree"), [(0, 0..5)]);
        assert_eq!(found("t|r|e|e", "tree"), []);
        assert_eq!(found("s|t|r|e|_|e|t", "tree"), []);
    }
}
