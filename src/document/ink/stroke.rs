//! Strokes, kept in memory as compactly as on disk.
//!
//! Points are whole steps from the stroke's first point. Each is stored as how far it misses a
//! straight continuation of the two before it, which for handwriting is a byte or two an axis.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use crate::document::{Invalid, ZKey};
use crate::geometry::coverage::{CoverageBuffer, ink_of};
use crate::geometry::{
    Color, Dash, Disc, Screen, Transform, View, World, WorldPoint, WorldRect, WorldVector, growth,
    is_on_board, is_shift,
};

pub const MAX_POINTS: usize = 1_000_000;
const WIDTHS: std::ops::RangeInclusive<f32> = 1e-6..=1e9;
const PRESSURE_STEPS: f64 = 200.0;
/// A stroke no larger than this many pixels is added to a coverage buffer as one dot.
const DOT_PIXELS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub position: WorldPoint,
    /// It runs from 0 to 1. The line there is the stroke's width times this.
    pub pressure: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StrokeStyle {
    pub width: f32,
    pub color: Color,
    /// It fills the area that the line encloses.
    pub fill: Color,
    pub dash: Dash,
    /// A highlighter tints what is under it, and leaves it as dark as it was.
    pub highlights: bool,
}

impl StrokeStyle {
    pub const fn pen(width: f32, color: Color) -> Self {
        Self { width, color, fill: Color::CLEAR, dash: Dash::Solid, highlights: false }
    }

    pub const fn highlighter(width: f32, color: Color) -> Self {
        Self { highlights: true, ..Self::pen(width, color.with_alpha(0x80)) }
    }

    pub fn check(&self) -> Result<(), Invalid> {
        WIDTHS.contains(&self.width).then_some(()).ok_or(Invalid::Width(self.width))
    }
}

/// Everything about a stroke but its points.
#[derive(Clone, Debug)]
pub struct StrokeHead {
    pub z_key: ZKey,
    pub style: StrokeStyle,
    pub origin: WorldPoint,
    /// The box includes the width of the line.
    pub bounds: WorldRect,
    /// The stroke covers this many square units.
    pub ink_area: f32,
    /// It selects the size of a step: 1, 2 or 5 times a power of ten, so that points stay short decimals.
    pub grain: i8,
    pub bytes: Range<u32>,
}

impl StrokeHead {
    pub fn step(grain: i8) -> f64 {
        static STEPS: std::sync::LazyLock<[f64; 256]> = std::sync::LazyLock::new(|| {
            std::array::from_fn(|byte| {
                let grain = i32::from(byte as u8 as i8);
                [1.0, 2.0, 5.0][grain.rem_euclid(3) as usize] * 10f64.powi(grain.div_euclid(3))
            })
        });
        STEPS[usize::from(grain as u8)]
    }

    /// Returns the coarsest grain whose rounding, diagonally, stays within 1% of `width`.
    fn grain_for(width: f32) -> i8 {
        let most = f64::from(width) * 0.0141;
        let guess = (3.0 * most.log10()).ceil() as i8;
        (guess - 2..=guess).rev().find(|&grain| Self::step(grain) <= most).unwrap_or(guess - 3)
    }

    /// Returns how wide it is at its widest, counting a fill.
    pub fn breadth(&self) -> f64 {
        if self.style.fill.is_visible() {
            self.bounds.width().min(self.bounds.height())
        } else {
            self.style.width.into()
        }
    }

    pub fn shift(&mut self, by: WorldVector) -> Result<(), Invalid> {
        (self.origin, self.bounds) = (self.origin + by, self.bounds.translate(by));
        let points = self.bounds.inflate(-f64::from(self.style.width), -f64::from(self.style.width));
        [self.origin, points.min.min(self.origin), points.max.max(self.origin)]
            .into_iter()
            .try_for_each(Invalid::check_point)
    }

    /// Checks that every number is one that [`Strokes::push`] could have made.
    pub fn is_valid(&self) -> bool {
        WIDTHS.contains(&self.style.width) && is_on_board(self.origin) && self.ink_area.is_finite()
    }
}

#[derive(Clone, Copy)]
pub struct Stroke<'a> {
    pub head: &'a StrokeHead,
    pub bytes: &'a [u8],
}

impl<'a> Stroke<'a> {
    /// Returns each point in steps from the origin, with its pressure in steps.
    #[inline]
    fn steps(self) -> impl Iterator<Item = (WorldVector, f64)> + 'a {
        let (mut bytes, mut at, mut velocity, mut pressure) = (self.bytes, [0i64; 2], [0i64; 2], 0i16);
        std::iter::from_fn(move || {
            let ((miss, change), rest): (([i64; 2], i16), _) = postcard::take_from_bytes(bytes).ok()?;
            bytes = rest;
            for axis in 0..2 {
                velocity[axis] = velocity[axis].wrapping_add(miss[axis]);
                at[axis] = at[axis].wrapping_add(velocity[axis]);
            }
            pressure = pressure.wrapping_add(change);
            Some((WorldVector::new(at[0] as f64, at[1] as f64), f64::from(pressure)))
        })
    }

    pub fn samples(self) -> impl Iterator<Item = Sample> + 'a {
        let (origin, step) = (self.head.origin, StrokeHead::step(self.head.grain));
        self.steps().map(move |(at, pressure)| Sample {
            position: origin + at * step,
            pressure: pressure / PRESSURE_STEPS,
        })
    }

    pub fn discs(self) -> impl Iterator<Item = Disc<World>> + 'a {
        let radius = f64::from(self.head.style.width) / 2.0;
        self.samples().map(move |sample| Disc { centre: sample.position, radius: radius * sample.pressure })
    }

    /// The discs are in pixels from the stroke's origin.
    #[inline]
    pub fn scaled_discs(self, scale: f64) -> impl Iterator<Item = Disc<Screen>> + 'a {
        let step = StrokeHead::step(self.head.grain) * scale;
        let radius = f64::from(self.head.style.width) * scale / 2.0 / PRESSURE_STEPS;
        self.steps().map(move |(at, pressure)| Disc {
            centre: (at * step).to_point().cast_unit(),
            radius: radius * pressure,
        })
    }

    /// Adds the stroke to a buffer whose cells are the pixels of `view`.
    #[inline]
    pub(crate) fn add_to(self, buffer: &mut CoverageBuffer, view: &View) {
        let (head, ink) = (self.head, ink_of(self.head.style.color));
        if head.bounds.width().max(head.bounds.height()) * view.scale <= DOT_PIXELS {
            let area = head.ink_area * (view.scale * view.scale) as f32;
            buffer.add(view.to_screen(head.bounds.center()), ink * area);
        } else {
            let (discs, offset) = (self.scaled_discs(view.scale), view.to_screen(head.origin).to_vector());
            buffer.trace(discs.map(|disc| Disc { centre: disc.centre + offset, ..disc }), ink);
        }
    }
}

/// Many strokes in two allocations.
#[derive(Default)]
pub struct Strokes {
    pub heads: Vec<StrokeHead>,
    pub bytes: Vec<u8>,
}

impl Strokes {
    #[inline]
    pub fn get(&self, index: u32) -> Stroke<'_> {
        self.with_points(&self.heads[index as usize])
    }

    pub fn iter(&self) -> impl Iterator<Item = Stroke<'_>> {
        self.heads.iter().map(|head| self.with_points(head))
    }

    #[inline]
    fn with_points<'a>(&'a self, head: &'a StrokeHead) -> Stroke<'a> {
        Stroke { head, bytes: &self.bytes[head.bytes.start as usize..head.bytes.end as usize] }
    }

    pub fn memory(&self) -> usize {
        self.heads.capacity() * size_of::<StrokeHead>() + self.bytes.capacity()
    }

    pub fn push_copy(&mut self, stroke: Stroke<'_>) -> &mut StrokeHead {
        let start = self.bytes.len() as u32;
        self.bytes.extend_from_slice(stroke.bytes);
        self.heads.push_mut(StrokeHead { bytes: start..self.bytes.len() as u32, ..stroke.head.clone() })
    }

    /// Adds a copy of `stroke` that is moved `by`, in a style whose width is scaled already.
    pub fn push_moved(
        &mut self,
        stroke: Stroke<'_>,
        z_key: ZKey,
        style: StrokeStyle,
        by: &Transform,
    ) -> Result<(), Invalid> {
        if is_shift(by) && style.width == stroke.head.style.width {
            // The points are relative to the first, so they stay exactly as they are.
            let head = self.push_copy(stroke);
            (head.z_key, head.style) = (z_key, style);
            return head.shift((by.m31, by.m32).into());
        }
        let mut samples: Vec<_> = stroke.samples().collect();
        samples.iter_mut().for_each(|sample| sample.position = by.transform_point(sample.position));
        self.push(z_key, style, &samples)
    }

    /// Every stroke keeps its index. One that would pass a limit keeps its size too.
    pub(super) fn transformed(&self, by: &Transform) -> Self {
        let mut moved =
            Self { heads: Vec::with_capacity(self.heads.len()), bytes: Vec::with_capacity(self.bytes.len()) };
        for (index, stroke) in self.iter().enumerate() {
            let StrokeHead { z_key, style, origin, .. } = *stroke.head;
            let style = StrokeStyle { width: style.width * growth(by) as f32, ..style };
            if moved.push_moved(stroke, z_key, style, by).is_err() && moved.heads.len() == index {
                let _ = moved.push_copy(stroke).shift(by.transform_point(origin) - origin);
            }
        }
        moved
    }

    pub fn ids(&self) -> Vec<crate::document::ItemId> {
        self.heads.iter().map(|head| head.z_key.id).collect()
    }

    /// New strokes come in only here, so no bad number can enter a board.
    pub fn push(&mut self, z_key: ZKey, style: StrokeStyle, samples: &[Sample]) -> Result<(), Invalid> {
        check(style, samples)?;
        let (origin, grain) = (samples[0].position, StrokeHead::grain_for(style.width));
        let (step, radius) = (StrokeHead::step(grain), f64::from(style.width) / 2.0);
        let start = self.bytes.len() as u32;
        let (mut at, mut velocity, mut pressure) = ([0i64; 2], [0i64; 2], 0i16);
        let mut previous = Disc { centre: origin, radius: radius * samples[0].pressure };
        let (mut extent, mut ink_area) = (previous.bounds(), previous.radius.powi(2) * FRAC_PI_2);
        for sample in samples {
            let nearest = |steps: f64| (steps + 0.5f64.copysign(steps)) as i64;
            let next = ((sample.position - origin) / step).to_array().map(nearest);
            let moved = [next[0] - at[0], next[1] - at[1]];
            // The lightest touch must not round away to nothing.
            let pressed =
                (nearest(sample.pressure * PRESSURE_STEPS) as i16).max((sample.pressure > 0.0).into());
            let record = ([moved[0] - velocity[0], moved[1] - velocity[1]], pressed - pressure);
            postcard::to_io(&record, &mut self.bytes).expect("writing to memory succeeds");
            (at, velocity, pressure) = (next, moved, pressed);

            let centre = origin + WorldVector::new(at[0] as f64, at[1] as f64) * step;
            let disc = Disc { centre, radius: radius * f64::from(pressure) / PRESSURE_STEPS };
            extent = WorldRect::new(extent.min.min(disc.bounds().min), extent.max.max(disc.bounds().max));
            ink_area += previous.centre.distance_to(centre) * (previous.radius + disc.radius);
            previous = disc;
        }
        // A scribble covers its box at most once, however often it passes.
        let ink_area = (ink_area + previous.radius.powi(2) * FRAC_PI_2).min(extent.area()) as f32;
        let in_steps = extent.translate(-origin.to_vector()).scale(1.0 / step, 1.0 / step).round_out();
        let bounds = in_steps.inflate(1.0, 1.0).scale(step, step).translate(origin.to_vector());
        let bytes = start..self.bytes.len() as u32;
        self.heads.push(StrokeHead { z_key, style, origin, bounds, ink_area, grain, bytes });
        Ok(())
    }
}

impl<'a> FromIterator<Stroke<'a>> for Strokes {
    fn from_iter<I: IntoIterator<Item = Stroke<'a>>>(strokes: I) -> Self {
        let mut all = Self::default();
        for stroke in strokes {
            all.push_copy(stroke);
        }
        all
    }
}

fn check(style: StrokeStyle, samples: &[Sample]) -> Result<(), Invalid> {
    match samples.len() {
        0 => return Err(Invalid::NoPoints),
        count if count > MAX_POINTS => return Err(Invalid::TooManyPoints(count)),
        _ => style.check()?,
    }
    samples.iter().try_for_each(|&Sample { position, pressure }| {
        Invalid::check_point(position)?;
        (0.0..=1.0).contains(&pressure).then_some(()).ok_or(Invalid::Pressure(pressure))
    })
}
