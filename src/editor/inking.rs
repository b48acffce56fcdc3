//! From pointer samples to a smooth stroke that passes through all of them, up to the very last.

use crate::document::{Identity, Sample, StrokeStyle, Strokes};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldVector};

/// The lightest touch still leaves this share of the width.
const PRESSURE_FLOOR: f64 = 0.3;
const PRESSURE_CURVE: f64 = 0.75;
/// A longer stroke goes on as another, which bounds a frame's work and what a crash can cost.
const MOST_SAMPLES: usize = 4000;
/// The cosine of the sharpest turn that is rounded. Sharper ones are meant as corners.
const CORNER: f64 = 0.45;
/// How far the stored polyline may stray from the curve, in pixels.
const FLATNESS: f64 = 0.04;

pub(super) struct Inking {
    identity: Identity,
    style: StrokeStyle,
    /// The size of a device pixel when the stroke began.
    pixel: f64,
    samples: Vec<Sample>,
    is_mouse: bool,
}

impl Inking {
    pub fn new(identity: Identity, style: StrokeStyle, pixel: f64) -> Self {
        Self { identity, style, pixel, samples: Vec::new(), is_mouse: true }
    }

    pub fn add(&mut self, position: WorldPoint, pressure: Option<f64>) {
        let pressure = pressure.filter(|pressure| pressure.is_finite());
        self.is_mouse = pressure.is_none();
        let pressure = pressure.map_or(1.0, |raw| {
            PRESSURE_FLOOR + (1.0 - PRESSURE_FLOOR) * raw.clamp(0.0, 1.0).powf(PRESSURE_CURVE)
        });
        match self.samples.last_mut() {
            Some(last) if last.position == position => last.pressure = last.pressure.max(pressure),
            _ if position.is_finite() => self.samples.push(Sample { position, pressure }),
            _ => {}
        }
    }

    pub fn is_full(&self) -> bool {
        self.samples.len() >= MOST_SAMPLES
    }

    /// Returns the stroke so far, and starts another where it ends.
    pub fn continue_as(&mut self, identity: Identity) -> Strokes {
        let stroke = self.stroke();
        self.samples.drain(..self.samples.len() - 1);
        self.identity = identity;
        stroke
    }

    /// One stroke, or none if there is no sample.
    pub fn stroke(&self) -> Strokes {
        let mut samples = self.samples.clone();
        if self.is_mouse {
            smooth_steps(&mut samples, self.pixel);
        }
        let mut samples = curve_through(&samples, self.pixel);
        // A stored point may round outward by a share of the width, and must still be on the board.
        let edge = WorldPoint::splat(WORLD_LIMIT - f64::from(self.style.width) / 50.0);
        samples.iter_mut().for_each(|sample| sample.position = sample.position.clamp(-edge, edge));
        let mut strokes = Strokes::default();
        if !samples.is_empty() {
            strokes
                .push(self.identity, self.style, &samples)
                .expect("the samples were brought within the limits");
        }
        strokes
    }
}

/// A mouse reports whole pixels, so a slow diagonal arrives as stairs. Each sample may move half a
/// pixel toward the line between its neighbours, which is no more than it was rounded by.
fn smooth_steps(samples: &mut [Sample], pixel: f64) {
    let reported: Vec<_> = samples.iter().map(|sample| sample.position).collect();
    for _ in 0..3 {
        let before: Vec<_> = samples.iter().map(|sample| sample.position).collect();
        for (index, &[previous, here, next]) in (1..).zip(before.array_windows()) {
            let (back, ahead) = (here.distance_to(previous), here.distance_to(next));
            if back.max(ahead) < 8.0 * pixel && back + ahead > 0.0 {
                let relaxed = here.lerp(previous.lerp(next, back / (back + ahead)), 0.5);
                samples[index].position =
                    reported[index] + (relaxed - reported[index]).with_max_length(0.5 * pixel);
            }
        }
    }
}

/// Adds points along a cubic between samples that lie far apart on a bend.
fn curve_through(samples: &[Sample], pixel: f64) -> Vec<Sample> {
    let chord = |index: usize| Some(samples.get(index.checked_add(1)?)?.position - samples[index].position);
    // How the curve's velocity at one end differs from the chord, given the chord beyond that end.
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
