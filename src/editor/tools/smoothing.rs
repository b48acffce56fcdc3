//! Taking the noise out of a pointer's samples, and rounding the line between them.

use crate::document::Sample;
use crate::geometry::WorldVector;

/// This is the cosine of the sharpest turn that is rounded. Sharper ones are meant as corners.
const CORNER: f64 = 0.45;
/// The stored polyline may stray this many pixels from the curve.
const FLATNESS: f64 = 0.04;
/// A pen's sample may be moved this many pixels to smooth the line.
const PEN_NOISE: f64 = 0.35;
/// A mouse's sample may lie this many pixels from the line that the hand drew.
const MOUSE_NOISE: f64 = 0.75;
/// Samples further apart than this many pixels are not stairs.
const LONGEST_STEP: f64 = 8.0;

/// A mouse reports whole pixels, so a slow line arrives as stairs. Each sample moves onto the longest
/// parabola that explains its neighbours as rounding. No parabola explains a corner, so that stays.
pub(super) fn smooth_steps(samples: &mut [Sample], pixel: f64) {
    let reported: Vec<_> = samples.iter().map(|sample| sample.position).collect();
    let mut along = vec![0.0];
    for [from, to] in reported.array_windows() {
        along.push(along[along.len() - 1] + from.distance_to(*to) / pixel);
    }
    for index in 1..samples.len().saturating_sub(1) {
        let fit = |reach: usize| {
            let range = index.saturating_sub(reach)..(index + reach + 1).min(reported.len());
            let is_slow = along[range.clone()].array_windows().all(|[from, to]| to - from < LONGEST_STEP);
            let near =
                range.map(|other| (along[other] - along[index], (reported[other] - reported[index]) / pixel));
            if is_slow { parabola_at_zero(near) } else { None }
        };
        if let Some(shift) = [20, 12, 7, 4, 2].into_iter().find_map(fit) {
            samples[index].position += shift * pixel;
        }
    }
    // This evens out the places where one length of parabola gives way to another.
    smooth_tremor(samples, pixel);
}

/// Fits a least-squares parabola to points that each come with their parameter, and returns its value at
/// zero. It is `None` if one of the points lies too far to its side.
fn parabola_at_zero(points: impl Iterator<Item = (f64, WorldVector)> + Clone) -> Option<WorldVector> {
    let (mut powers, mut moments) = ([0.0; 5], [WorldVector::zero(); 3]);
    for (t, point) in points.clone() {
        let own = [1.0, t, t * t, t * t * t, t * t * t * t];
        powers.iter_mut().zip(own).for_each(|(sum, power)| *sum += power);
        moments.iter_mut().zip(own).for_each(|(sum, power)| *sum += point * power);
    }
    // This is Cramer's rule, with the cofactors of the normal equations.
    let [n, a, b, c, d] = powers;
    let cofactors = [
        [b * d - c * c, b * c - a * d, a * c - b * b],
        [b * c - a * d, n * d - b * b, a * b - n * c],
        [a * c - b * b, a * b - n * c, n * b - a * a],
    ];
    let determinant = n * cofactors[0][0] + a * cofactors[0][1] + b * cofactors[0][2];
    let [start, speed, bend] =
        cofactors.map(|row| (moments[0] * row[0] + moments[1] * row[1] + moments[2] * row[2]) / determinant);
    let is_near = |(t, point): (f64, WorldVector)| {
        let (miss, direction) = (start + (speed + bend * t) * t - point, speed + bend * (2.0 * t));
        miss.cross(direction).abs() <= MOUSE_NOISE * direction.length() && miss.length() <= 2.0 * MOUSE_NOISE
    };
    (determinant > 1e-6 && points.into_iter().all(is_near)).then_some(start)
}

/// Moves each sample toward the parabola through it and its four neighbours (Savitzky-Golay). That
/// leaves a clean curve as it is, so small letters do not shrink, and the limit keeps corners. The
/// ends stay, so there is no lag at the tip.
pub(super) fn smooth_tremor(samples: &mut [Sample], pixel: f64) {
    let reported: Vec<_> = samples.iter().map(|sample| sample.position).collect();
    for _ in 0..4 {
        let before: Vec<_> = samples.iter().map(|sample| sample.position).collect();
        for (index, &[a, b, c, d, e]) in (2..).zip(before.array_windows()) {
            if a.distance_to(c).max(c.distance_to(e)) < LONGEST_STEP * pixel {
                let tremor = ((a - c) + (e - c) - ((b - c) + (d - c)) * 4.0) * (3.0 / 35.0);
                samples[index].position =
                    reported[index] + (c - tremor - reported[index]).with_max_length(PEN_NOISE * pixel);
            }
        }
    }
}

/// Adds points along a cubic between samples that lie far apart on a bend.
pub(super) fn curve_through(samples: &[Sample], pixel: f64) -> Vec<Sample> {
    let chord = |index: usize| Some(samples.get(index.checked_add(1)?)?.position - samples[index].position);
    // This is how the curve's velocity at one end differs from the chord, given the chord beyond that end.
    let bend = |own: WorldVector, beyond: Option<WorldVector>| {
        let bend = || {
            let (direction, other) = (own.try_normalize()?, beyond?.try_normalize()?);
            let reach = own.length().min(beyond?.length());
            (direction.dot(other) > CORNER).then(|| ((direction + other).normalize() - direction) * reach)
        };
        bend().unwrap_or_default()
    };
    let mut curve = Vec::with_capacity(samples.len());
    for (index, &[from, to]) in samples.array_windows().enumerate() {
        let own = to.position - from.position;
        let (leaving, arriving) = (bend(own, chord(index.wrapping_sub(1))), bend(own, chord(index + 1)));
        let bulge = (leaving.length() + arriving.length()) / 8.0 / pixel;
        let pieces = (bulge / FLATNESS).sqrt().ceil().clamp(1.0, 32.0);
        curve.extend((0..pieces as u32).map(|piece| {
            let t = f64::from(piece) / pieces;
            let position = from.position + own * t + (leaving * (1.0 - t) - arriving * t) * (t * (1.0 - t));
            Sample { position, pressure: (from.pressure + (to.pressure - from.pressure) * t).min(1.0) }
        }));
    }
    curve.extend(samples.last());
    curve
}
