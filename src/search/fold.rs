//! Text as it is compared: without case, accents, ligatures, or the hyphens that split words.

use unicode_normalization::char::decompose_compatible;

use crate::document::{SOFT_HYPHEN, is_unspaced};

/// What stands between a letter and the one before it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gap {
    None,
    Space,
    /// This is a hyphen, or a space between Chinese or Japanese characters. It matches a space as well as
    /// none.
    Either,
}

impl Gap {
    pub fn matches(self, other: Self) -> bool {
        self == other || self == Self::Either || other == Self::Either
    }
}

/// Gives `emit` each folded letter, with the gap before it and the position that it came from.
pub(super) fn fold(characters: impl Iterator<Item = char>, mut emit: impl FnMut(char, Gap, usize)) {
    let (mut last, mut gap) = (' ', Gap::None);
    let mut take = |character: char, origin: usize| match character {
        SOFT_HYPHEN => gap = Gap::Either,
        '-' | '\u{2010}' if last.is_alphabetic() && gap == Gap::None => gap = Gap::Either,
        _ if character.is_whitespace() => gap = if gap == Gap::None { Gap::Space } else { gap },
        _ => {
            let is_loose = is_unspaced(last) || is_unspaced(character);
            emit(character, if is_loose { Gap::Either } else { gap }, origin);
            (last, gap) = (character, Gap::None);
        }
    };
    for (origin, character) in characters.enumerate() {
        if character.is_ascii() {
            take(character.to_ascii_lowercase(), origin);
        } else if ('가'..='힣').contains(&character) {
            // Taken apart, a Korean syllable would be found within others.
            take(character, origin);
        } else if !is_accent(character) {
            decompose_compatible(character, |part| {
                for lower in part.to_lowercase().filter(|&lower| !is_accent(lower)) {
                    match plain(lower) {
                        Some(letters) => letters.chars().for_each(|letter| take(letter, origin)),
                        None => take(lower, origin),
                    }
                }
            });
        }
    }
}

pub fn folded(text: &str) -> String {
    let mut folded = String::new();
    fold(text.chars(), |character, gap, _| {
        if gap == Gap::Space && !folded.is_empty() {
            folded.push(' ');
        }
        folded.push(character);
    });
    folded
}

/// Returns the first letter or digit that a character is compared as.
pub fn folded_letter(character: char) -> Option<char> {
    let mut first = None;
    fold([character].into_iter(), |letter, _, _| first = first.or(Some(letter)));
    first.filter(|letter| letter.is_alphanumeric())
}

/// These are combining accents, those that older TeX fonts set beside the letter, Hebrew and Arabic vowel
/// marks, and characters that have no width.
fn is_accent(character: char) -> bool {
    matches!(character,
        '\u{300}'..='\u{36f}' | '¨' | '´' | '¸' | '¯' | 'ˆ' | 'ˇ' | '˘'..='˝' | '\u{591}'..='\u{5bd}' | '\u{5bf}' | '\u{5c1}' | '\u{5c2}' | '\u{670}' | '\u{64b}'..='\u{65f}'
        | '\u{640}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// Returns plain letters for what Unicode does not take apart.
fn plain(character: char) -> Option<&'static str> {
    Some(match character {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' => "d",
        'ı' => "i",
        'ς' => "σ",
        '‘' | '’' => "'",
        '“' | '”' | '„' => "\"",
        '−' | '–' => "-",
        _ => return None,
    })
}

/// Folded text, ready to be searched or searched for.
#[derive(Default)]
pub(super) struct Folded {
    /// They have no spaces.
    pub letters: String,
    /// These two have an entry for each byte of the letters.
    pub gaps: Vec<Gap>,
    pub origins: Vec<usize>,
}

impl Folded {
    pub fn of(characters: impl Iterator<Item = char>) -> Self {
        let length = characters.size_hint().0;
        let (gaps, origins) = (Vec::with_capacity(length), Vec::with_capacity(length));
        let mut folded = Self { letters: String::with_capacity(length), gaps, origins };
        fold(characters, |character, gap, origin| {
            folded.letters.push(character);
            folded.gaps.push(gap);
            folded.gaps.resize(folded.letters.len(), Gap::None);
            folded.origins.resize(folded.letters.len(), origin);
        });
        folded
    }
}
