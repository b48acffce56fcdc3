//! Words that a hyphen breaks at the end of a line.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use crate::document::{Letter, SOFT_HYPHEN};

fn is_hyphen(character: char) -> bool {
    matches!(character, '-' | '\u{2010}' | SOFT_HYPHEN)
}

fn is_in_word(letter: &Letter) -> bool {
    letter.character.is_alphanumeric() || is_hyphen(letter.character)
}

fn lowercase(letters: &[Letter]) -> String {
    letters.iter().flat_map(|letter| letter.character.to_lowercase()).collect()
}

/// Takes out the line break. The hyphen becomes a soft one, which is not copied, unless it belongs to the word.
pub(super) fn join_broken_words(letters: Vec<Letter>) -> Vec<Letter> {
    let compounds = LazyCell::new(|| {
        let words = letters.split(|letter| !is_in_word(letter));
        let compounds = words.filter(|word| word.iter().any(|letter| is_hyphen(letter.character)));
        compounds.map(lowercase).collect::<FxHashSet<_>>()
    });
    let mut joined = Vec::<Letter>::with_capacity(letters.len());
    for (position, &letter) in letters.iter().enumerate() {
        let (before, after) = (&letters[..position], &letters[position + 1..]);
        let ([.., last, hyphen], '\n', [next, ..]) = (before, letter.character, after) else {
            joined.push(letter);
            continue;
        };
        let (last, next) = (last.character, next.character);
        if !is_hyphen(hyphen.character) || !last.is_alphanumeric() || !next.is_alphanumeric() {
            joined.push(letter);
            continue;
        }
        let start = &before[position - before.iter().rev().take_while(|letter| is_in_word(letter)).count()..];
        let end = &after[..after.iter().take_while(|letter| is_in_word(letter)).count()];
        let has_other_hyphen =
            start[..start.len() - 1].iter().chain(end).any(|letter| letter.character == '-');
        let is_one_word = last.is_alphabetic()
            && next.is_alphabetic()
            && (last.is_uppercase() == next.is_uppercase())
            && !has_other_hyphen
            && !compounds.contains(&(lowercase(start) + &lowercase(end)));
        if let Some(hyphen) = joined.last_mut() {
            hyphen.character = if is_one_word { SOFT_HYPHEN } else { '-' };
        }
    }
    joined
}
