//! All the text of a page: its own, what its annotations and form fields show, and its comments.

use crate::document::{Letter, PageText};
use crate::pdf::ffi::RawPage;
use crate::pdf::reading_order;

/// `flattened` is the same page with its annotations made part of it, which is the only way in which
/// PDFium reads their text.
pub(crate) fn read(page: RawPage<'_>, flattened: Option<RawPage<'_>>) -> PageText {
    let glyphs = page.glyphs();
    let on_top = flattened.map_or(Vec::new(), |flattened| {
        let place = |glyph: &reading_order::Glyph| (glyph.origin * 8.0).round().to_i32();
        let own: rustc_hash::FxHashSet<_> = glyphs.iter().map(|glyph| (place(glyph), &glyph.text)).collect();
        flattened.glyphs().into_iter().filter(|glyph| !own.contains(&(place(glyph), &glyph.text))).collect()
    });
    let (mut letters, on_top) = (reading_order::read(glyphs), reading_order::read(on_top));
    let unspaced = |text: &mut dyn Iterator<Item = char>| -> String {
        text.filter(|each| !each.is_whitespace()).collect()
    };
    let shown = unspaced(&mut on_top.iter().map(|letter| letter.character));
    if !letters.is_empty() && !on_top.is_empty() {
        letters.push(Letter::unplaced('\n'));
    }
    letters.extend(on_top);

    let own_count = letters.len();
    for annotation in page.shown_annotations() {
        let is_shown = annotation.may_show_text && shown.contains(&unspaced(&mut annotation.comment.chars()));
        if !annotation.comment.is_empty() && !is_shown {
            let bounds = page.page_space().outer_transformed_box(&annotation.bounds);
            letters.extend(" \n".chars().map(Letter::unplaced));
            letters.extend(annotation.comment.chars().map(|character| Letter { character, bounds }));
        }
    }
    PageText { letters, own_count, links: page.links() }
}
