//! Accents and vowel marks that are drawn as glyphs of their own, as TeX and most Arabic fonts draw them.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Glyph;

/// An accent's letter may be this many glyphs before it or after it. Some programs draw all the accents of a
/// line together.
const REACH: usize = 120;

/// Joins each to the letter that it stands on.
pub(super) fn attach(glyphs: &mut Vec<Glyph>) {
    for position in 0..glyphs.len() {
        let Some(marks) = glyphs[position].text.chars().map(combining_form).collect::<Option<String>>()
        else {
            continue;
        };
        let Some(base) = letter_under(glyphs, position) else { continue };
        let letter = glyphs[base].text.replace('ı', "i").replace('ȷ', "j");
        glyphs[base].text = letter.chars().chain(marks.chars()).nfc().collect();
        glyphs[position].text.clear();
        // A space next to an accent was inferred from the step back to its letter, unless it comes first.
        let follows_space = glyphs[position].follows_space;
        if base == position + 1 {
            glyphs[base].follows_space = follows_space;
        } else if base + 1 == position
            && let Some([base, _, next]) = glyphs.get_mut(base..base + 3)
        {
            next.follows_space = super::lines::is_word_gap(base.upright(), next.upright());
        }
    }
    glyphs.retain(|glyph| !glyph.text.is_empty());
}

fn letter_under(glyphs: &[Glyph], position: usize) -> Option<usize> {
    let accent = glyphs[position].upright();
    let is_letter = |glyph: &Glyph| glyph.first().is_alphabetic() && combining_form(glyph.first()).is_none();
    let is_under = |glyph: &Glyph| {
        let letter = glyph.upright();
        is_letter(glyph)
            && (letter.min.x..letter.max.x).contains(&accent.center().x)
            && (letter.center().y - accent.center().y).abs() < 0.7 * letter.height()
    };
    let mut nearby = (1..REACH).flat_map(|step| [position.wrapping_sub(step), position + step]);
    let under = nearby.find(|&other| glyphs.get(other).is_some_and(is_under));
    // The vowel signs of Indic scripts are marks too, and stand beside their letters.
    let is_beside = matches!(glyphs[position].first(), '\u{900}'..='\u{eff}');
    if is_beside { None } else { under }
}

fn combining_form(character: char) -> Option<char> {
    Some(match character {
        '`' | 'ˋ' => '\u{300}',
        '´' | 'ˊ' => '\u{301}',
        '^' | 'ˆ' => '\u{302}',
        '~' | '˜' => '\u{303}',
        '¯' | 'ˉ' => '\u{304}',
        '˘' => '\u{306}',
        '˙' => '\u{307}',
        '¨' => '\u{308}',
        '˚' => '\u{30a}',
        '˝' => '\u{30b}',
        'ˇ' => '\u{30c}',
        '¸' => '\u{327}',
        '˛' => '\u{328}',
        _ => return Some(character).filter(|&mark| !mark.is_ascii() && is_combining_mark(mark)),
    })
}
