//! Putting a page's glyphs in the order in which people read them, which search, selection and copying
//! all share. A PDF only says where each glyph is, and may draw them in any order.
//!
//! Each direction of writing is turned upright and read by itself. Vertical Chinese and Japanese
//! run as text that is turned a quarter clockwise does, so they need no layout rules of their own.

mod accents;
mod bidi;
mod columns;
mod hyphens;
mod lines;

use euclid::default::{Box2D, Point2D};

use crate::document::{Letter, is_unspaced};
use lines::Line;

/// A glyph is placed in page space. Spaces are not glyphs.
#[derive(Clone)]
pub(super) struct Glyph {
    /// A ligature, or a letter with marks, has several characters.
    pub text: String,
    /// The box is as high as its font, and as wide as its advance.
    pub bounds: Box2D<f32>,
    pub origin: Point2D<f32>,
    /// The turns are clockwise.
    pub quarter_turns: u8,
    pub follows_space: bool,
}

impl Glyph {
    fn first(&self) -> char {
        self.text.chars().next().unwrap_or(' ')
    }

    /// Its box, with the page turned so that its line runs from left to right.
    fn upright(&self) -> Box2D<f32> {
        Box2D::from_points([self.bounds.min, self.bounds.max].map(|corner| self.turned_back(corner)))
    }

    fn turned_back(&self, point: Point2D<f32>) -> Point2D<f32> {
        (0..self.quarter_turns).fold(point, |point, _| Point2D::new(point.y, -point.x))
    }
}

/// `glyphs` are in the order in which they are drawn.
pub(super) fn read(mut glyphs: Vec<Glyph>) -> Vec<Letter> {
    accents::attach(&mut glyphs);
    turn_vertical_writing(&mut glyphs);
    let mut directions: [Vec<Glyph>; 4] = Default::default();
    for glyph in glyphs {
        directions[usize::from(glyph.quarter_turns)].push(glyph);
    }
    directions.sort_by_key(|glyphs| std::cmp::Reverse(glyphs.len()));

    let mut letters = Vec::new();
    for glyphs in directions {
        let is_right_to_left = bidi::is_mostly_right_to_left(&glyphs);
        let mut lines = columns::order(lines::group(glyphs), is_right_to_left);
        let rows = lines.chunk_by_mut(|a, b| a.is_level_with(b));
        for row in rows {
            for line in row {
                bidi::to_logical_order(line, is_right_to_left);
                to_text(line, &mut letters);
                letters.push(Letter::unplaced(' '));
            }
            letters.pop();
            letters.push(Letter::unplaced('\n'));
        }
    }
    letters.pop();
    hyphens::join_broken_words(letters)
}

/// Returns the numbers of level lines of writing, in reading order.
pub fn order_of_lines(lines: impl Iterator<Item = Box2D<f32>>) -> Vec<usize> {
    // Each line goes through as one glyph, whose character is a private one that holds its number.
    let glyph = |(name, bounds): (char, Box2D<f32>)| {
        let origin = Point2D::new(bounds.min.x, bounds.max.y);
        Glyph { text: name.into(), bounds, origin, quarter_turns: 0, follows_space: true }
    };
    let names = '\u{f0000}'..='\u{ffffd}';
    let letters = read(names.clone().zip(lines).map(glyph).collect());
    let named = letters.iter().map(|letter| letter.character).filter(|name| names.contains(name));
    named.map(|name| name as usize - *names.start() as usize).collect()
}

fn to_text(line: &Line, letters: &mut Vec<Letter>) {
    for (position, glyph) in line.glyphs.iter().enumerate() {
        if position > 0 && glyph.follows_space {
            letters.push(Letter::unplaced(' '));
        }
        letters.extend(glyph.text.chars().map(|character| Letter { character, bounds: glyph.bounds }));
    }
}

/// A vertical line starts where one Chinese or Japanese character is drawn just under another.
/// It takes in the digits and the punctuation that stand upright within it.
fn turn_vertical_writing(glyphs: &mut [Glyph]) {
    let goes_on = |column: Box2D<f32>, next: Box2D<f32>| {
        (column.min.x..column.max.x).contains(&next.center().x)
            && (-0.8..0.6).contains(&((next.min.y - column.max.y) / column.width()))
            && next.center().y > column.min.y + column.width()
    };
    let mut start = 0;
    while let [first, rest @ ..] = &glyphs[start..] {
        let (mut column, mut length) = (first.upright(), 1);
        let is_start =
            is_unspaced(first.first()) && rest.first().is_some_and(|next| is_unspaced(next.first()));
        for next in rest.iter().take_while(|next| is_start && next.quarter_turns == first.quarter_turns) {
            let bounds = next.upright();
            if !goes_on(column, bounds) {
                break;
            }
            (column.max.y, length) = (column.max.y.max(bounds.max.y), length + 1);
        }
        if length > 1 {
            for glyph in &mut glyphs[start..start + length] {
                glyph.origin = glyph.bounds.center();
                (glyph.quarter_turns, glyph.follows_space) = ((glyph.quarter_turns + 1) % 4, false);
            }
        }
        start += length;
    }
    // A line of one character shows no direction, so it takes that of the line before it.
    for position in 1..glyphs.len() {
        let (before, glyph) = (&glyphs[position - 1], &glyphs[position]);
        let is_alone = glyphs.get(position + 1).is_none_or(|next| next.quarter_turns != glyph.quarter_turns);
        let is_vertical = before.origin == before.bounds.center();
        if is_vertical && is_alone && is_unspaced(glyph.first()) {
            glyphs[position].quarter_turns = before.quarter_turns;
        }
    }
}
