//! Finding the emoji in a text. Our fonts have plain drawings of many, which must not stand in for colour.

use std::ops::Range;

use icu_properties::CodePointSetData;
use icu_properties::props::{Emoji, EmojiPresentation};
use unicode_segmentation::UnicodeSegmentation;

const AS_TEXT: char = '\u{fe0e}';
/// These are the selector that asks for colour, the keycap, and the joiner within a sequence.
const AS_EMOJI: [char; 3] = ['\u{fe0f}', '\u{20e3}', '\u{200d}'];

/// Returns byte ranges, by the rules of Unicode Technical Standard 51.
pub(crate) fn emoji_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_emoji = |cluster: &str| {
        !cluster.contains(AS_TEXT)
            && (cluster.contains(|part| CodePointSetData::new::<EmojiPresentation>().contains(part))
                || (cluster.contains(AS_EMOJI)
                    && cluster.starts_with(|base| CodePointSetData::new::<Emoji>().contains(base))))
    };
    let clusters = if text.is_ascii() { "" } else { text }.grapheme_indices(true);
    clusters.filter(move |(_, text)| is_emoji(text)).map(|(start, text)| start..start + text.len())
}
