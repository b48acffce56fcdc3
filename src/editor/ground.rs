//! The colour that lies under the pen, so that black ink and highlighters can change where they would not show.

use crate::board::Board;
use crate::document::{ExtractedPage, Item, Outline, PdfItemKind, Sheet, StrokeStyle};
use crate::geometry::{Color, WorldPoint};
use crate::render::outline_path;

/// A filled path of a PDF that is narrower than this many units is a rule or a sign, and no ground.
const NARROWEST_GROUND: f64 = 24.0;

/// On a dark ground, a highlighter is ordinary ink with this opacity, since multiplying would leave no trace.
const HIGHLIGHTER_ALPHA: u8 = 0x60;

/// Returns `style` as it is, unless it would not show on the ground at most of the `points`.
pub fn visible_style(board: &Board, points: &[WorldPoint], style: StrokeStyle) -> StrokeStyle {
    let is_dark = || {
        2 * points.iter().filter(|&&at| ground(board, at).is_some_and(Color::is_dark)).count() > points.len()
    };
    match style {
        StrokeStyle { highlights: true, color, .. } if is_dark() => {
            StrokeStyle { highlights: false, color: color.with_alpha(HIGHLIGHTER_ALPHA), ..style }
        }
        _ if style.color == Color::INK && is_dark() => StrokeStyle { color: Color::WHITE, ..style },
        _ => style,
    }
}

/// Returns `color` as it is, unless it is the usual ink on a dark ground.
pub fn visible_ink(board: &Board, at: WorldPoint, color: Color) -> Color {
    visible_style(board, &[at], StrokeStyle::pen(1.0, color)).color
}

/// A picture has no one colour.
fn ground(board: &Board, at: WorldPoint) -> Option<Color> {
    let here = board.layer().at(at);
    let objects = here.iter().filter_map(|(_, item)| item.object()).filter(|object| board.shows(object.tags));
    let covers = objects
        .filter(|object| (object.kind.is_image() || object.style.fill.is_solid()) && object.encloses(at));
    if let Some(top) =
        covers.max_by_key(|object| board.settings.layers.stacking_key(object.tags, object.z_key))
    {
        return (!top.kind.is_image()).then_some(top.style.fill);
    }
    let (key, page) = board.page_at(at)?;
    if let Sheet::Paper(paper) = page.sheet {
        return Some(paper.color);
    }
    let extracted = board.layer().extracted(key)?;
    let parts = here.iter().filter_map(|(_, item)| match item {
        Item::PdfItem { extracted: own, index } if own.page.z_key == page.z_key => Some(*index),
        _ => None,
    });
    let top = parts.filter(|&index| is_ground(extracted, index, at)).max()?;
    extracted.content.pdf_items[top as usize].fill.filter(|fill| fill.is_solid())
}

fn is_ground(extracted: &ExtractedPage, index: u32, at: WorldPoint) -> bool {
    let (item, size, at) = (
        &extracted.content.pdf_items[index as usize],
        extracted.bounds_of(index).size(),
        extracted.page.locate(at),
    );
    let contains =
        |outline: &Outline, at: euclid::default::Point2D<f32>| outline_path(outline).contains(at.to_tuple());
    let clip = |number: Option<u32>| extracted.content.clips.get(number? as usize);
    let mut clips = std::iter::successors(clip(item.clip), |inner| clip(inner.parent))
        .take(extracted.content.clips.len());
    let is_there = match &item.kind {
        PdfItemKind::Path(outline) => {
            item.fill.is_some()
                && item.transform.inverse().is_some_and(|back| contains(outline, back.transform_point(at)))
        }
        PdfItemKind::Image(_) => true,
        PdfItemKind::Text { .. } => false,
    };
    size.width.min(size.height) >= NARROWEST_GROUND
        && is_there
        && clips.all(|clip| clip.outline.verbs.is_empty() || contains(&clip.outline, at))
}
