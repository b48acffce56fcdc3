//! Excalidraw stores a freehand line's raw points, and smooths and shapes it each time it draws.

use super::elements::Element;
use super::is_loop;
use crate::document::{Sample, StrokeStyle};
use crate::geometry::Color;

use crate::formats::excalidraw_names::{VARIABLE_RADIUS, thinned};

/// A constant line has this radius for each unit of `strokeWidth`.
const CONSTANT_RADIUS: f64 = 1.4;

pub(super) fn stroke(element: &Element, style: StrokeStyle) -> (StrokeStyle, Vec<Sample>) {
    let options = element.stroke_options.as_ref();
    let is_constant = options.is_some_and(|options| options.variability.as_deref() == Some("constant"));
    let streamline = options.and_then(|options| options.streamline).unwrap_or(0.5).clamp(0.0, 1.0);
    // Each point is drawn this share of the way from the one before to where it was recorded.
    let (damping, radius) = if is_constant { (1.0, CONSTANT_RADIUS) } else { (0.85, VARIABLE_RADIUS) };
    let share = 1.0 - damping * streamline;
    let (points, radius) = (element.world_points(), radius * f64::from(style.width));
    let recorded = if element.simulate_pressure == Some(true) { None } else { element.pressures.as_ref() };

    let (mut samples, mut pressure) = (Vec::<Sample>::new(), 0.35);
    for (index, &point) in points.iter().enumerate() {
        let last = samples.last().map_or(point, |last| last.position);
        let position = if index + 1 == points.len() { point } else { last.lerp(point, share) };
        // A mouse's pressure comes from its speed.
        let speed = (last.distance_to(position) / radius).min(1.0);
        pressure = recorded
            .and_then(|all| *all.get(index)?)
            .unwrap_or(pressure + (1.0 - speed - pressure) * speed * 0.275);

        samples.push(Sample { position, pressure: if is_constant { 1.0 } else { thinned(pressure) } });
    }
    let fill = if is_loop(&points) { style.fill } else { Color::CLEAR };
    (StrokeStyle { fill, ..StrokeStyle::pen(2.0 * radius as f32, style.color) }, samples)
}
