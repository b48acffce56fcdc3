//! Copying a part of a PDF's page onto the board, as an excerpt that leads back to it.

use crate::board::Board;
use crate::document::{Item, Object, ObjectKind, Page, Parent, PdfItemKind, StrokeStyle};
use crate::geometry::{Color, Placement, WorldPoint, WorldRect, union_of};

/// A figure has this many units of room around it, and its parts lie at most this far apart.
const FIGURE_MARGIN: f64 = 4.0;
/// An excerpt lies this many units beside its page.
const GAP: f64 = 32.0;

/// Returns an excerpt of `area`, placed in free room beside its page.
pub fn excerpt(board: &Board, page: &Page, area: WorldRect) -> Option<Object> {
    let (source, area) = (page.pdf()?, area.intersection(&page.rect)?);
    let on_page = page.to_world().inverse()?.outer_transformed_box(&area).to_f32().to_untyped();
    let part = on_page.scale(1.0 / source.size.width, 1.0 / source.size.height);
    let kind =
        ObjectKind::Excerpt { source: source.clone(), part: part.intersection_unchecked(&ObjectKind::WHOLE) };
    let size = if page.turns % 2 == 1 { area.size().to_vector().yx().to_size() } else { area.size() };
    let centre = free_place(board, page.rect, area);
    let place = Placement { centre, size, angle: f64::from(page.turns) * std::f64::consts::FRAC_PI_2 };
    let style = StrokeStyle { fill: Color::WHITE, ..StrokeStyle::pen(1.0, Color::INK) };
    let tags = board.tags_for_new(Some(Parent::of(page)));
    Some(Object { tags, ..Object::new(board.layer.next_z_key(), kind, place, style) })
}

/// Returns the centre of the free room that is nearest to `area`, to the right or the left of its page.
fn free_place(board: &Board, page: WorldRect, area: WorldRect) -> WorldPoint {
    let first_free = |side: f64| {
        let beyond =
            |other: WorldRect| other.center().x + side * (other.width() + area.width()) / 2.0 + side * GAP;
        let mut centre = WorldPoint::new(beyond(page), area.center().y);
        loop {
            let (room, mut next) = (area.translate(centre - area.center()), centre.x);
            board
                .layer
                .query(room, |_, item| next = side * (side * next).max(side * beyond(item.exact_bounds())));
            if next == centre.x {
                return centre;
            }
            centre.x = next;
        }
    };
    let [right, left] = [1.0, -1.0].map(first_free);
    if right.x - page.max.x <= page.min.x - left.x + 1.0 { right } else { left }
}

/// Returns the box of the drawing at a point, grown over all of the page's items that touch it.
pub fn figure_at(board: &Board, at: WorldPoint) -> Option<WorldRect> {
    let (_, page) = board.page_at(at)?;
    let grown = |area: WorldRect| area.inflate(FIGURE_MARGIN, FIGURE_MARGIN);
    let touching = |area: WorldRect, with_text: bool| {
        let mut parts = Vec::new();
        board.layer.query(grown(area), |_, item| {
            let Item::PdfItem { extracted, index } = item else { return };
            let is_text =
                matches!(extracted.content.pdf_items[*index as usize].kind, PdfItemKind::Text { .. });
            // A slide's background is no part of a figure.
            let is_background = item.exact_bounds().area() >= 0.8 * page.rect.area();
            if extracted.page.z_key == page.z_key && (with_text || !is_text) && !is_background {
                parts.push(item.exact_bounds());
            }
        });
        union_of(parts)
    };
    let mut figure = WorldRect::new(at, at);
    for _ in 0..=32 {
        figure = touching(figure, false)?;
    }
    touching(figure, true).map(grown)
}
