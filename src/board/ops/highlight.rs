//! Highlighting, underlining or striking out selected PDF text.

use crate::board::pdf_text::PdfTextSelection;
use crate::board::{Board, Transaction};
use crate::document::{
    Comment, Highlight, Invalid, Item, Markup, Object, ObjectKind, Page, Parent, Quad, StrokeStyle,
};
use crate::geometry::{Color, Placement};

/// A highlighter's usual colour is too pale for a thin line.
const LINE_COLOR: Color = Color::rgb(0xdc2626);

/// Adds one item to each page that has some of the text. `tint` is the colour of a highlight.
pub fn highlight(
    board: &Board,
    text: PdfTextSelection,
    markup: Markup,
    tint: Color,
) -> Result<Transaction, Invalid> {
    let mut items = Vec::new();
    for (extracted, range) in text.by_page(board) {
        let (page, content) = (&extracted.page, &extracted.content);
        let lines = quads_of(&content.text.lines(range.clone()), range.len(), page);
        if lines.is_empty() {
            continue;
        }
        let quote = if content.is_protected { String::new() } else { content.text.quote(range) };
        let kind = ObjectKind::Highlight(Highlight { markup, lines, quote }.into());
        let style = StrokeStyle::pen(1.0, if markup == Markup::Highlight { tint } else { LINE_COLOR });
        let (tags, comment) =
            (board.tags_for_new(Some(Parent::of(page))), Some(Comment::new(String::new()).into()));
        let object = Object {
            tags,
            comment,
            ..Object::new(board.layer.next_z_key(), kind, Placement::default(), style)
        };
        items.push(Item::Object(object.checked()?));
    }
    Ok(Transaction::add(items))
}

/// Puts a page's lines of text on the board. A line that runs downward has its underline at its side.
pub(super) fn quads_of(lines: &[euclid::default::Box2D<f32>], letter_count: usize, page: &Page) -> Vec<Quad> {
    let quad = |line: &euclid::default::Box2D<f32>| {
        let mut corners = Placement::upright(line.to_f64().cast_unit()).corners();
        corners.rotate_left(usize::from(line.height() > 3.0 * line.width() && letter_count > 2));
        corners.map(|corner| page.to_world().transform_point(corner))
    };
    lines.iter().map(quad).collect()
}
