//! Lines with Arabic or Hebrew. PDFium turns some of their words round and not others, so a line
//! is sorted by where its glyphs are, and Unicode's bidirectional algorithm is run backwards on that.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use unicode_bidi::{BidiClass, Level, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Glyph;
use super::lines::{Line, is_word_gap};

const BRACKETS: [[&str; 2]; 4] = [["(", ")"], ["[", "]"], ["{", "}"], ["«", "»"]];

fn is_right_to_left(glyph: &Glyph) -> bool {
    !glyph.first().is_ascii() && matches!(bidi_class(glyph.first()), BidiClass::R | BidiClass::AL)
}

pub(super) fn is_mostly_right_to_left(glyphs: &[Glyph]) -> bool {
    let letters = glyphs.iter().filter(|glyph| glyph.first().is_alphabetic());
    2 * letters.clone().filter(|glyph| is_right_to_left(glyph)).count() > letters.count()
}

pub(super) fn to_logical_order(line: &mut Line, is_page_right_to_left: bool) {
    if !line.glyphs.iter().any(is_right_to_left) {
        return;
    }
    let is_line_right_to_left = is_page_right_to_left || is_mostly_right_to_left(&line.glyphs);
    let mut glyphs = std::mem::take(&mut line.glyphs);
    glyphs.sort_by(|a, b| a.upright().center().x.total_cmp(&b.upright().center().x));
    // They go from the left, with `None` for a space.
    let (mut shown, mut passed) = (Vec::new(), None::<euclid::default::Box2D<f32>>);
    for glyph in glyphs {
        let bounds = glyph.upright();
        if passed.is_some_and(|passed| is_word_gap(passed, bounds)) {
            shown.push(None);
        }
        passed = passed.filter(|passed| passed.max.x > bounds.max.x).or(Some(bounds));
        shown.push(Some(glyph));
    }
    if is_line_right_to_left {
        shown.reverse();
    }
    let text: String = shown.iter().map(|glyph| glyph.as_ref().map_or(' ', Glyph::first)).collect();
    let base = if is_line_right_to_left { Level::rtl() } else { Level::ltr() };
    let levels = ParagraphBidiInfo::new(&text, Some(base)).reordered_levels_per_char(0..text.len());
    let mut order = ParagraphBidiInfo::reorder_visual(&levels);
    if is_line_right_to_left {
        order.reverse();
    }
    let mut follows_space = false;
    for position in order {
        let Some(mut glyph) = shown[position].take() else {
            follows_space = true;
            continue;
        };
        glyph.follows_space = std::mem::take(&mut follows_space);
        if is_right_to_left(&glyph) {
            restore_ligature(&mut glyph.text);
        }
        line.glyphs.push(glyph);
    }
    face_brackets(&mut line.glyphs);
}

/// PDFium reverses the letters of a ligature with the rest of its word, unless Unicode has one
/// character for the ligature and the font used that.
fn restore_ligature(text: &mut String) {
    static ENCODED: LazyLock<FxHashSet<String>> = LazyLock::new(|| {
        ('\u{fb4f}'..='\u{fefc}').map(|form| std::iter::once(form).nfkc().collect()).collect()
    });
    let marks = text.chars().rev().take_while(|&character| is_combining_mark(character));
    let letters = ..text.len() - marks.map(char::len_utf8).sum::<usize>();
    if text[letters].chars().count() < 2 {
        return;
    }
    let reversed: String = text[letters].chars().rev().collect();
    if ENCODED.contains(&reversed) || !ENCODED.contains(&text[letters]) {
        text.replace_range(letters, &reversed);
    }
}

/// Programs disagree on whether a mirrored bracket is named for its shape or for its meaning.
fn face_brackets(glyphs: &mut [Glyph]) {
    for position in 0..glyphs.len() {
        let Some(&[opening, closing]) = BRACKETS.iter().find(|pair| pair.contains(&&*glyphs[position].text))
        else {
            continue;
        };
        let is_in_word = |glyph: &Glyph| glyph.first().is_alphanumeric();
        let ends_word = position > 0 && !glyphs[position].follows_space;
        let starts_word =
            glyphs.get(position + 1).is_some_and(|next| !next.follows_space && is_in_word(next));
        if starts_word != ends_word {
            glyphs[position].text = if starts_word { opening } else { closing }.into();
        }
    }
}
