//! Text as it is compared: without case, accents, ligatures, or the hyphens that split words.

use unicode_normalization::char::decompose_compatible;

/// Gives `emit` each folded character, with the position of the one that it came from.
pub(super) fn fold(characters: impl Iterator<Item = char>, mut emit: impl FnMut(char, usize)) {
    let (mut last, mut space, mut after_hyphen) = (' ', None, false);
    let mut take = |character: char, origin: usize| match character {
        '\u{ad}' => after_hyphen = true,
        '-' | '\u{2010}' if last.is_alphabetic() && space.is_none() => after_hyphen = true,
        '\n' if after_hyphen => {}
        _ if character.is_whitespace() => space = space.or(Some(origin)),
        _ => {
            // Chinese and Japanese have no spaces, so one there is only a line break or a wide setting.
            if let Some(origin) =
                space.take().filter(|_| last != ' ' && !is_unspaced(last) && !is_unspaced(character))
            {
                emit(' ', origin);
            }
            emit(character, origin);
            (last, after_hyphen) = (character, false);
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
    fold(text.chars(), |character, _| folded.push(character));
    folded
}

/// Combining accents, those that older TeX fonts set beside the letter, Hebrew and Arabic vowel
/// marks, and characters that have no width.
fn is_accent(character: char) -> bool {
    matches!(character,
        '\u{300}'..='\u{36f}' | '¨' | '´' | '¸' | '¯' | 'ˆ' | 'ˇ' | '˘'..='˝' | '\u{591}'..='\u{5bd}' | '\u{64b}'..='\u{65f}'
        | '\u{640}' | '\u{200b}'..='\u{200f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// What Unicode does not take apart.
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

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}
