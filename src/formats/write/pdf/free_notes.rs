//! Notes that are on no page, on sheets of a printer's paper: fitted to the width, and cut in white space.

use std::ops::Range;

use anyhow::{Context, Result};

use super::sheets::{SheetPlan, by_neighbourhood};
use crate::document::Drawable;
use crate::geometry::{WorldRect, WorldSize, breaks, union_of};
use crate::pdf::MAX_PAGES;

/// These lengths are in units on the paper. The margin is 15 mm.
const MARGIN: f64 = 57.0;
/// Letters of these heights are printed as large as they are on the board.
const USUAL_LETTERS: Range<f64> = 8.0..48.0;
/// Wide notes shrink until their letters are this high, and are cut into columns from there on.
const SMALLEST_LETTERS: f64 = 6.0;
const TOO_MANY: &str = "that would be more than 20,000 sheets; export a part of the board";

pub(super) fn on_paper(drawables: Vec<Drawable<'_>>, paper: WorldSize) -> Result<Vec<SheetPlan<'_>>> {
    let room = paper - WorldSize::splat(2.0 * MARGIN);
    let Some(all) = extent(&drawables) else { return Ok(Vec::new()) };
    let patches = match scale_for(&drawables, all, room) * all.width() > room.width * 1.001 {
        true => Vec::from_iter(by_neighbourhood(drawables).into_iter().map(|sheet| sheet.drawables)),
        false => vec![drawables],
    };
    let mut plans = Vec::new();
    for patch in patches {
        let scale = scale_for(&patch, extent(&patch).unwrap_or_default(), room);
        let (room, margin) = (room / scale, MARGIN / scale);
        for (across, column) in divided(patch, 0, room.width * 1.001, margin)? {
            for (down, drawables) in divided(column, 1, room.height, margin)? {
                let content =
                    WorldRect::new((across.start, down.start).into(), (across.end, down.end).into());
                let area = WorldRect::from_origin_and_size(
                    content.min - euclid::vec2(margin, margin),
                    paper / scale,
                );
                plans.push(SheetPlan {
                    scale: Some(scale),
                    clip: Some(content.inflate(margin / 2.0, margin / 2.0)),
                    ..SheetPlan::free(area, drawables)
                });
                (plans.len() <= MAX_PAGES).then_some(()).context(TOO_MANY)?;
            }
        }
    }
    Ok(plans)
}

fn extent(drawables: &[Drawable<'_>]) -> Option<WorldRect> {
    union_of(drawables.iter().map(|drawable| drawable.bounds()))
}

/// Returns how many units of the paper a unit of the board becomes.
fn scale_for(drawables: &[Drawable<'_>], extent: WorldRect, room: WorldSize) -> f64 {
    let letter_height = |drawable: &Drawable<'_>| match drawable {
        Drawable::Stroke(stroke, _) => Some(stroke.head.bounds.height()),
        Drawable::Object(object) => object.text.as_ref().map(|text| 0.7 * text.size).or(object.formula_em()),
    };
    let (mut heights, fit) =
        (Vec::from_iter(drawables.iter().filter_map(letter_height)), room.width / extent.width());
    if heights.is_empty() {
        return fit.min(1.0);
    }
    let middle = heights.len() / 2;
    let letters = heights.select_nth_unstable_by(middle, f64::total_cmp).1.max(1e-6);
    let natural = letters.clamp(USUAL_LETTERS.start, f64::INFINITY) / letters;
    let natural =
        if letters > USUAL_LETTERS.end { natural.min(room.height / 2.0 / letters) } else { natural };
    natural.min(fit).max(SMALLEST_LETTERS / letters)
}

/// Cuts along x or y. What is small goes whole into one part, and reaches into the `margin` there if it must.
fn divided(
    drawables: Vec<Drawable<'_>>,
    axis: usize,
    length: f64,
    margin: f64,
) -> Result<Vec<(Range<f64>, Vec<Drawable<'_>>)>> {
    let span = |rect: WorldRect| rect.min.to_array()[axis]..rect.max.to_array()[axis];
    let mut spans = Vec::new();
    for drawable in &drawables {
        // A long text is cut between its lines.
        match drawable {
            Drawable::Object(object)
                if axis == 1
                    && object.place.size.height > length / 2.0
                    && let Some((_, layout, to_world)) = object.layout() =>
            {
                spans.extend(layout.lines().map(|line| {
                    let (baseline, size) =
                        (f64::from(line.metrics().baseline), f64::from(crate::document::LAYOUT_SIZE));
                    span(to_world.outer_transformed_box(&WorldRect::new(
                        (0.0, baseline - 0.85 * size).into(),
                        (0.0, baseline + 0.25 * size).into(),
                    )))
                }));
                spans.extend(
                    (!matches!(object.kind, crate::document::ObjectKind::Text { .. }))
                        .then(|| span(object.bounds())),
                );
            }
            _ => spans.push(span(drawable.bounds())),
        }
    }
    let ranges = breaks::parts(spans, length, MAX_PAGES).context(TOO_MANY)?;
    let mut parts = Vec::from_iter(ranges.into_iter().map(|range| (range, Vec::new())));
    for drawable in drawables {
        let Range { mut start, mut end } = span(drawable.bounds());
        if end - start <= margin {
            (start, end) = (start.midpoint(end), start.midpoint(end));
        }
        let first = parts.partition_point(|(range, _)| range.end <= start);
        parts[first..]
            .iter_mut()
            .take_while(|(range, _)| range.start <= end)
            .for_each(|(_, own)| own.push(drawable));
    }
    parts.retain(|(_, own)| !own.is_empty());
    Ok(parts)
}
