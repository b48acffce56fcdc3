//! From pointer samples to a smooth stroke that passes through all of them, up to the very last.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::smoothing::{curve_through, smooth_steps, smooth_tremor};
use crate::document::{Line, Object, ObjectKind, Sample, Shape, StrokeStyle, Strokes, ZKey};
use crate::geometry::{Placement, Recognised, WORLD_LIMIT, WorldPoint, WorldRect, recognise};

/// The lightest touch still leaves this share of the width.
const PRESSURE_FLOOR: f64 = 0.3;
const PRESSURE_CURVE: f64 = 0.75;
/// A dot goes this share of the way to the full width, or that of an i would hardly show.
const DOT_BOOST: f64 = 0.65;
/// A longer stroke goes on as another, which bounds a frame's work and what a crash can cost.
const MOST_SAMPLES: usize = 4000;

/// A pen that stays within this many pixels for this long is being held still.
const STILL_PIXELS: f64 = 4.0;
const HOLD: Duration = Duration::from_millis(600);
/// Anything smaller is handwriting, in logical pixels. With fewer samples, it is not rough.
const SMALLEST_SHAPE: f64 = 40.0;
const FEWEST_SHAPE_SAMPLES: usize = 8;

enum Hold {
    Since(Instant),
    /// What it became, if it became anything.
    Over(Option<Arc<Object>>),
}

pub(super) struct Inking {
    /// Where the pen last came to rest.
    rest: Option<(WorldPoint, Hold)>,
    /// Whether its beginning is on the board already.
    is_continued: bool,
    z_key: ZKey,
    style: StrokeStyle,
    /// The size of a device pixel when the stroke began.
    pixel: f64,
    samples: Vec<Sample>,
    is_mouse: bool,
}

impl Inking {
    pub fn new(z_key: ZKey, style: StrokeStyle, pixel: f64) -> Self {
        Self { rest: None, is_continued: false, z_key, style, pixel, samples: Vec::new(), is_mouse: true }
    }

    pub fn add(&mut self, position: WorldPoint, pressure: Option<f64>, now: Instant) {
        // A shape outlasts the slip with which a pen leaves the tablet.
        let slack = STILL_PIXELS * self.pixel * if self.shape().is_some() { 4.0 } else { 1.0 };
        if self.rest.as_ref().is_none_or(|rest| rest.0.distance_to(position) > slack) {
            self.rest = Some((position, Hold::Since(now)));
        }
        let pressure = pressure.filter(|pressure| pressure.is_finite());
        self.is_mouse = pressure.is_none();
        let pressure = pressure.filter(|_| !self.style.highlights).map_or(1.0, |raw| {
            PRESSURE_FLOOR + (1.0 - PRESSURE_FLOOR) * raw.clamp(0.0, 1.0).powf(PRESSURE_CURVE)
        });
        match self.samples.last_mut() {
            Some(last) if last.position == position => last.pressure = last.pressure.max(pressure),
            _ if position.is_finite() => self.samples.push(Sample { position, pressure }),
            _ => {}
        }
    }

    /// Returns when the pen will have been still for long enough.
    pub fn watch_for_hold(&mut self, now: Instant, display_scale: f64) -> Option<Instant> {
        let (at, Hold::Since(since)) = *self.rest.as_ref()? else { return None };
        if now < since + HOLD {
            return Some(since + HOLD);
        }
        let points: Vec<_> = self.samples.iter().map(|sample| sample.position).collect();
        let is_large = WorldRect::from_points(&points).size().to_vector().length()
            >= SMALLEST_SHAPE * display_scale * self.pixel;
        let may_be_shape =
            is_large && points.len() >= FEWEST_SHAPE_SAMPLES && !self.is_continued && !self.style.highlights;
        let shape = may_be_shape.then(|| recognise(&points)).flatten().and_then(|shape| {
            let (figure, place) = match shape {
                Recognised::Lines(points) => (ObjectKind::Line(Line::through(points)), Placement::default()),
                Recognised::Rectangle(place) => (Shape::Rectangle.into(), place),
                Recognised::Ellipse(place) => (Shape::Ellipse.into(), place),
            };
            let pressure =
                self.samples.iter().map(|sample| sample.pressure).sum::<f64>() / points.len() as f64;
            Object::new(
                self.z_key,
                figure,
                place,
                StrokeStyle { width: self.style.width * pressure as f32, ..self.style },
            )
            .checked()
            .ok()
        });
        self.rest = Some((at, Hold::Over(shape)));
        None
    }

    /// The clean shape that holding still has made of it.
    pub fn shape(&self) -> Option<Arc<Object>> {
        if let Some((_, Hold::Over(shape))) = &self.rest { shape.clone() } else { None }
    }

    pub fn is_full(&self) -> bool {
        self.samples.len() >= MOST_SAMPLES
    }

    /// Returns the stroke so far, and starts another where it ends.
    pub fn continue_as(&mut self, z_key: ZKey) -> Strokes {
        let stroke = self.stroke();
        self.samples.drain(..self.samples.len() - 1);
        (self.z_key, self.is_continued) = (z_key, true);
        stroke
    }

    /// One stroke, or none if there is no sample.
    pub fn stroke(&self) -> Strokes {
        let mut samples = self.samples.clone();
        (if self.is_mouse { smooth_steps } else { smooth_tremor })(&mut samples, self.pixel);
        let mut samples = curve_through(&samples, self.pixel);
        let extent =
            WorldRect::from_points(samples.iter().map(|sample| sample.position)).size().to_vector().length();
        let boost = DOT_BOOST * (2.0 - extent / f64::from(self.style.width)).clamp(0.0, 1.0);
        samples.iter_mut().for_each(|sample| sample.pressure += (1.0 - sample.pressure) * boost);
        // A stored point may round outward by a share of the width, and must still be on the board.
        let edge = WorldPoint::splat(WORLD_LIMIT - f64::from(self.style.width) / 50.0);
        samples.iter_mut().for_each(|sample| sample.position = sample.position.clamp(-edge, edge));
        let mut strokes = Strokes::default();
        if !samples.is_empty() {
            strokes
                .push(self.z_key, self.style, &samples)
                .expect("the samples were brought within the limits");
        }
        strokes
    }
}
