//! Xournal's strokes.

use anyhow::{Context, Result};

use super::color;
use super::elements::{Element, numbers};
use crate::document::{ItemId, Sample, StrokeStyle, Tags, ZKey, random_id};
use crate::formats::read::drawing::Drawing;
use crate::geometry::{Dash, UNITS_PER_POINT, WorldPoint};

pub(super) fn read(
    element: &Element<'_>,
    z_key: ZKey,
    corner: WorldPoint,
    drawing: &mut Drawing,
) -> Result<()> {
    // The stroke's own width comes first, and then that of each segment, if they differ.
    let mut widths = numbers(element.attribute("width").context("the stroke has no width")?)?;
    if let Some(pressures) = element.attribute("pressures") {
        widths.truncate(1);
        widths.extend(numbers(pressures)?);
    }
    let (&nominal, widths) = widths.split_first().context("the stroke has no width")?;
    let widest = widths.iter().copied().filter(|&width| width > 0.0 && width.is_finite()).reduce(f64::max);
    let style = style(element, (widest.unwrap_or(nominal) * UNITS_PER_POINT) as f32, drawing)?;

    let coordinates = numbers(element.content)?;
    let points = coordinates.as_chunks().0;
    let sample = |&[x, y]: &[f64; 2], width: Option<&f64>| Sample {
        position: corner + euclid::vec2(x, y) * UNITS_PER_POINT,
        pressure: width.zip(widest).map_or(1.0, |(width, widest)| width / widest),
    };
    let samples = |points: &[[f64; 2]], widths: &[f64]| {
        let widths = widths.iter().map(Some).chain(std::iter::repeat(widths.last()));
        points.iter().zip(widths).map(|(point, width)| sample(point, width)).collect()
    };
    // A highlighter has one width, whatever the file says.
    let widths =
        &widths[..if style.highlights { 0 } else { widths.len().min(points.len().saturating_sub(1)) }];
    let is_drawn = |width: &f64| *width > 0.0;
    if widths.iter().all(is_drawn) {
        return drawing.stroke(z_key, Tags::default(), style, samples(points, widths));
    }
    drawing.lacks("stroke with parts of no width, which are left out");
    let (mut start, batch) = (0, random_id());
    for run in widths.split(|width| !is_drawn(width)) {
        if !run.is_empty() {
            let z_key = ZKey { id: ItemId { batch, serial: start as u32 }, ..z_key };
            drawing.stroke(z_key, Tags::default(), style, samples(&points[start..][..=run.len()], run))?;
        }
        start += run.len() + 1;
    }
    Ok(())
}

fn style(element: &Element<'_>, width: f32, drawing: &mut Drawing) -> Result<StrokeStyle> {
    let color = color(element.attribute("color").unwrap_or("black"))?;
    let mut style = match element.attribute("tool") {
        Some("highlighter") => StrokeStyle::highlighter(width, color),
        _ => StrokeStyle::pen(width, color),
    };
    if let Some(alpha) = element.attribute("fill").and_then(|alpha| alpha.trim().parse().ok()) {
        style.fill = color.with_alpha(alpha);
        style.color = if style.highlights { style.fill } else { style.color };
    }
    style.dash = match element.attribute("style") {
        None | Some("plain") => Dash::Solid,
        Some("dot") => Dash::Dotted,
        Some("dashdot") => Dash::DashDot,
        Some("dash") => Dash::Dashed,
        Some(_) => {
            drawing.lacks("stroke with dashes of its own, now the usual ones");
            Dash::Dashed
        }
    };
    if element.attribute("capStyle").is_some_and(|cap| cap != "round") {
        drawing.lacks("stroke with square ends, now round");
    }
    Ok(style)
}
