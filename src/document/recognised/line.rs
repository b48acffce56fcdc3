//! One line of writing, as the model has read it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::geometry::{Transform, WorldRect};

/// The model sees a line as a picture of this many rows, and answers for each step of this many columns.
pub const LINE_HEIGHT: u32 = 48;
const STEP_WIDTH: u32 = 8;
/// This stands for a step that has no letter.
pub const BLANK: char = '\0';
/// A letter's cost is −ln(its probability ÷ that of the step's likeliest), in this many parts.
pub const COST_STEPS: f32 = 16.0;
/// No letter costs more than this, so the less likely ones are not listed.
pub const UNLISTED_COST: u8 = 7 * COST_STEPS as u8;
/// The writing leaves this many rows free above and below.
const MARGIN: f64 = 6.0;
/// A letter reaches at most this many steps to each side of the one that it was seen at.
const REACH: f64 = 2.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct Line {
    /// It maps the pixels that the model saw to the space of the source.
    pub place: Transform,
    /// This is the likeliest text.
    pub text: String,
    /// Each letter of the text was seen at one of these steps.
    pub steps: Vec<u16>,
    pub odds: Odds,
}

/// The likely letters of each step, as search compares them. Any punctuation counts as a space.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Odds {
    letters: String,
    /// Each letter has one. A step starts with its likeliest, which alone costs nothing.
    #[serde(with = "serde_bytes")]
    costs: Vec<u8>,
}

impl Odds {
    /// Adds a step. `choices` have their probabilities, the highest first.
    pub fn push(&mut self, choices: &[(char, f32)]) {
        for (rank, &(letter, probability)) in choices.iter().enumerate() {
            let cost = ((choices[0].1 / probability).ln() * COST_STEPS).round() as u8;
            if cost < UNLISTED_COST {
                self.letters.push(letter);
                self.costs.push(cost.max(u8::from(rank > 0)));
            }
        }
    }

    /// Calls `visit` with the letters of each step, and their costs.
    pub fn for_each_step(&self, mut visit: impl FnMut(&mut dyn Iterator<Item = (char, u8)>)) {
        let mut letters = self.letters.chars();
        for costs in self.costs.chunk_by(|_, next| *next != 0) {
            visit(&mut costs.iter().zip(letters.by_ref()).map(|(&cost, letter)| (letter, cost)));
        }
    }
}

impl Line {
    pub fn is_valid(&self) -> bool {
        self.place.to_array().iter().all(|number| number.abs() < 1e12)
            && self.text.chars().count() == self.steps.len()
            && self.steps.is_sorted()
    }

    /// Returns where some letters of the text lie, in the space of the source.
    pub fn box_of_letters(&self, letters: Range<usize>) -> WorldRect {
        let step = |index: usize| self.steps.get(index).map(|&step| f64::from(step));
        let (first, last) = (step(letters.start).unwrap_or(0.0), step(letters.end - 1).unwrap_or(0.0));
        let before = letters.start.checked_sub(1).and_then(step).map_or(REACH, |it| (first - it) / 2.0);
        let after = step(letters.end).map_or(REACH, |next| (next - last) / 2.0);
        self.box_between(first - before.min(REACH), last + after.min(REACH))
    }

    pub fn box_of_steps(&self, steps: &Range<u16>) -> WorldRect {
        self.box_between(f64::from(steps.start) - REACH, f64::from(steps.end) - 1.0 + REACH)
    }

    fn box_between(&self, first: f64, last: f64) -> WorldRect {
        let [left, right] = [first, last].map(|step| (step + 0.5) * f64::from(STEP_WIDTH));
        let pixels = WorldRect::new((left, MARGIN).into(), (right, f64::from(LINE_HEIGHT) - MARGIN).into());
        self.place.outer_transformed_box(&pixels)
    }
}
