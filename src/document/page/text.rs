//! The text and links of a PDF's page, in reading order. Boxes are in page space.

use std::ops::Range;

use euclid::default::{Box2D, Point2D};
use serde::{Deserialize, Serialize};

/// It marks where a word was broken at the end of a line.
pub const SOFT_HYPHEN: char = '\u{ad}';

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Letter {
    pub character: char,
    /// The box is empty for a space or a line break that is only inferred.
    pub bounds: Box2D<f32>,
}

impl Letter {
    pub fn unplaced(character: char) -> Self {
        Self { character, bounds: Box2D::zero() }
    }
}

/// Chinese and Japanese are written without spaces.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{fe30}'..='\u{fe4f}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    /// It names a page of the same PDF, from 0, and a height on it, in points from its bottom.
    Page(u32, Option<f32>),
    Address(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub bounds: Box2D<f32>,
    pub target: Target,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PageText {
    /// What the page and its annotations show comes first. Its comments follow, and are only searched.
    pub letters: Vec<Letter>,
    pub own_count: usize,
    pub links: Vec<Link>,
}

impl PageText {
    fn own(&self) -> &[Letter] {
        &self.letters[..self.own_count.min(self.letters.len())]
    }

    /// Returns the nearest letter and its distance. Being beside a line counts for less than being above it.
    pub fn nearest(&self, point: Point2D<f32>) -> Option<(usize, f32)> {
        let gap = |letter: &Letter| point.clamp(letter.bounds.min, letter.bounds.max) - point;
        let weighed = |letter: &Letter| gap(letter).x.abs() + 4.0 * gap(letter).y.abs();
        let placed = self.own().iter().enumerate().filter(|(_, letter)| !letter.bounds.is_empty());
        let (index, letter) = placed.min_by(|a, b| weighed(a.1).total_cmp(&weighed(b.1)))?;
        Some((index, gap(letter).length()))
    }

    pub fn word_at(&self, index: usize) -> Range<usize> {
        let is_word =
            |letter: &&Letter| letter.character.is_alphanumeric() || letter.character == SOFT_HYPHEN;
        let (before, after) = self.own().split_at(index);
        index - before.iter().rev().take_while(is_word).count()
            ..index + after.iter().take_while(is_word).count().max(1)
    }

    /// `range` may reach past the end of the page.
    pub fn own_range(&self, range: Range<usize>) -> Range<usize> {
        range.start.min(self.own().len())..range.end.min(self.own().len())
    }

    pub fn to_text(&self, range: Range<usize>) -> String {
        let characters = self.letters[range].iter().map(|letter| letter.character);
        characters.filter(|&character| character != SOFT_HYPHEN).collect()
    }

    /// Returns the words of a range as one line.
    pub fn quote(&self, range: Range<usize>) -> String {
        Vec::from_iter(self.to_text(range).split_whitespace()).join(" ")
    }

    /// Returns the words that lie in these boxes, as one line.
    pub fn quote_within(&self, lines: &[Box2D<f32>]) -> String {
        let (mut words, mut gap, mut skipped) = (String::new(), false, false);
        for letter in self.own() {
            match letter.character {
                SOFT_HYPHEN => {}
                space if space.is_whitespace() => gap = true,
                character if lines.iter().any(|line| line.contains(letter.bounds.center())) => {
                    words.extend(((gap || skipped) && !words.is_empty()).then_some(' '));
                    words.push(character);
                    (gap, skipped) = (false, false);
                }
                _ => skipped = true,
            }
        }
        words
    }

    /// Returns one box for each line that the letters lie on.
    pub fn lines(&self, range: Range<usize>) -> Vec<Box2D<f32>> {
        Self::lines_of(self.letters[range].iter().map(|letter| letter.bounds))
    }

    /// Joins the boxes of letters into one for each line.
    pub fn lines_of(letters: impl Iterator<Item = Box2D<f32>>) -> Vec<Box2D<f32>> {
        let mut lines: Vec<Box2D<f32>> = Vec::new();
        let mut last = Box2D::<f32>::zero();
        for letter in letters.filter(|rect| !rect.is_empty()) {
            let size = letter.width().max(letter.height());
            let (apart, gap) =
                ((letter.center() - last.center()).abs(), (letter.min - last.max).max(last.min - letter.max));
            // A line may run across or down, as vertical writing and turned pages do.
            let goes_on = |line: &Box2D<f32>| {
                (apart.y < letter.height() / 2.0 && gap.x < 2.0 * size && line.height() < 2.0 * size)
                    || (apart.x < letter.width() / 2.0 && gap.y < size && line.width() < 1.3 * size)
            };
            match lines.last_mut().filter(|line| goes_on(line)) {
                Some(line) => *line = line.union(&letter),
                None => lines.push(letter),
            }
            last = letter;
        }
        lines
    }
}
