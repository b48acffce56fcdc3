//! Finding and reading the lines in the pixels of a scanned page or a picture.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use euclid::Angle;
use skia_safe::{FilterMode, Image, MipmapMode, SamplingOptions};

use super::drawing::WIDEST;
use super::models::FINDER_GRID;
use super::{Models, Pace};
use crate::document::recognised::{LINE_HEIGHT, Line};
use crate::geometry::{PixelSize, Placement, Transform, WorldPoint, WorldRect, WorldSize, WorldVector};
use crate::render::{PAPER, Pixmap, matrix};

/// Lines are read from a picture of at most this many pixels, which is A4 at 200 dpi, and found in a smaller one.
pub(super) const MOST_PIXELS: f64 = 4_200_000.0;
const FINDER_PIXELS: f64 = 1_250_000.0;
/// A pixel belongs to a line's core above the first probability, and a core's mean must be above the second.
const CORE: (f32, f32) = (0.3, 0.5);
/// The finder was taught to shrink each line, and a core grows back by this times its area ÷ its perimeter.
const GROWTH: f64 = 1.6;
/// Below this mean probability a line may be upside down, and below the second it is no writing.
const DOUBTFUL: f32 = 0.85;
const NONSENSE: f32 = 0.5;

/// Returns the lines in reading order. `to_source` maps the picture's pixels to the space that they are wanted in.
pub(super) fn read(
    picture: &Pixmap,
    to_source: Transform,
    models: &Models,
    pace: &dyn Pace,
) -> Result<Vec<Line>> {
    if picture.pixels().iter().all(|&pixel| pixel == picture.pixels()[0]) {
        return Ok(Vec::new());
    }
    let (image, size) = (picture.to_image(), picture.size().to_f64());
    let image = image.with_default_mipmaps().unwrap_or(image);
    let grids = size * (FINDER_PIXELS / size.area()).sqrt().min(1.0) / f64::from(FINDER_GRID);
    let small = grids.round().to_u32().max(PixelSize::splat(1)) * FINDER_GRID;
    let enlarge =
        Transform::scale(size.width / f64::from(small.width), size.height / f64::from(small.height));
    pace.wait()?;
    let areas = line_areas(models.find(&cut(&image, small, &enlarge))?, small.width as usize, &enlarge);

    let was_flipped = AtomicBool::new(false);
    let read_one = |area: &Placement| {
        pace.wait()?;
        let attempt = |is_flipped: bool| {
            let area = Placement { angle: area.angle + if is_flipped { PI } else { 0.0 }, ..*area };
            let columns =
                (area.size.width / area.size.height * f64::from(LINE_HEIGHT)).clamp(16.0, WIDEST).round();
            let size = PixelSize::new(columns as u32, LINE_HEIGHT);
            let place =
                Transform::scale(area.size.width / columns, area.size.height / f64::from(LINE_HEIGHT))
                    .then_translate(-area.size.to_vector() / 2.0)
                    .then(&area.to_world());
            let (line, confidence) = models.read(&cut(&image, size, &place), place.then(&to_source))?;
            anyhow::Ok((line, confidence, area))
        };
        // Most lines of a page lie the same way up.
        let is_flipped = was_flipped.load(Relaxed);
        let first = attempt(is_flipped)?;
        let may_be_flipped = first.1 < DOUBTFUL || (is_flipped && first.0.steps.len() < 4);
        match may_be_flipped.then(|| attempt(!is_flipped)).transpose()?.filter(|second| second.1 > first.1) {
            Some(second) => {
                was_flipped.fetch_xor(second.1 >= DOUBTFUL && second.0.steps.len() >= 8, Relaxed);
                Ok(second)
            }
            None => Ok(first),
        }
    };
    let mut found = models.for_each(&areas, read_one)?;
    found.retain(|(line, confidence, _)| *confidence >= NONSENSE && !line.text.trim().is_empty());

    // The order is told with the page turned so that most of its writing is level.
    let direction =
        |area: &Placement| WorldVector::from_angle_and_length(Angle::radians(area.angle), area.size.width);
    let upright = Transform::rotation(
        -found.iter().map(|it| direction(&it.2)).sum::<WorldVector>().angle_from_x_axis(),
    );
    let level = |Placement { centre, size, .. }: Placement| {
        let half = WorldVector::new(size.width - size.height / 4.0, 0.7 * size.height) / 2.0;
        let centre = upright.transform_point(centre);
        WorldRect::new(centre - half, centre + half).to_f32().to_untyped()
    };
    let order = crate::pdf::order_of_lines(found.iter().map(|it| level(it.2)));
    Ok(order.into_iter().map(|number| found[number].0.clone()).collect())
}

/// `place` maps the pixels of the result to those of `image`.
fn cut(image: &Image, size: PixelSize, place: &Transform) -> Pixmap {
    let (mut part, sampling) =
        (Pixmap::filled(size, PAPER), SamplingOptions::new(FilterMode::Linear, MipmapMode::Nearest));
    part.draw(|canvas| {
        canvas.concat(&matrix(place.inverse().unwrap_or_default().to_untyped()));
        canvas.draw_image_with_sampling_options(image, (0, 0), sampling, None);
    });
    part
}

/// Returns a turned rectangle for each connected core in the finder's `map`.
fn line_areas(mut map: Vec<f32>, width: usize, enlarge: &Transform) -> Vec<Placement> {
    let mut areas = Vec::new();
    for start in 0..map.len() {
        let (mut pending, mut points, mut sum) = (vec![start], Vec::new(), 0.0);
        while let Some(at) = pending.pop() {
            if map.get(at).is_some_and(|&probability| probability > CORE.0) {
                sum += std::mem::take(&mut map[at]);
                let (x, y) = (at % width, at / width);
                points.push(enlarge.transform_point(WorldPoint::new(x as f64 + 0.5, y as f64 + 0.5)));
                pending.extend([at.wrapping_sub(width), at + width]);
                pending.extend((x > 0).then(|| at - 1).into_iter().chain((x + 1 < width).then_some(at + 1)));
            }
        }
        if points.len() >= 9 && sum > CORE.1 * points.len() as f32 {
            let core = fitted(&points).inflate(enlarge.m11 / 2.0);
            areas
                .push(core.inflate(GROWTH * core.size.area() / (2.0 * (core.size.width + core.size.height))));
        }
    }
    areas
}

/// Returns the rectangle along the points' main axis. A blob without a clear one is taken to be upright.
fn fitted(points: &[WorldPoint]) -> Placement {
    let mean = points.iter().map(|point| point.to_vector()).sum::<WorldVector>() / points.len() as f64;
    let moment = |of: fn(WorldPoint) -> f64| points.iter().map(|&point| of(point - mean)).sum::<f64>();
    let (across, down, mixed) =
        (moment(|at| at.x * at.x), moment(|at| at.y * at.y), moment(|at| at.x * at.y));
    let elongation = (across - down).hypot(2.0 * mixed) / (across + down);
    let angle = (2.0 * mixed).atan2(across - down) / 2.0;
    // Lines that are nearly upright all start from the top, whichever way they lean.
    let angle = if elongation < 0.7 {
        0.0
    } else if angle < -0.8 * FRAC_PI_2 {
        angle + PI
    } else {
        angle
    };
    let turn = Transform::rotation(Angle::radians(-angle));
    let extent = WorldRect::from_points(points.iter().map(|&point| turn.transform_point(point)));
    let centre = Transform::rotation(Angle::radians(angle)).transform_point(extent.center());
    Placement { centre, size: WorldSize::from(extent.size()), angle }
}
