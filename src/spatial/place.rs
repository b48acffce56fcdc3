//! Where a box belongs: a path of quadrants, read off the bits of its centre and its size.
//!
//! Going down, each scale asks two questions. First: is the box wider, or taller, than a few
//! cells of this scale? Then: in which quarter of the cell does its centre lie? A branch exists only for a
//! question on which its items disagree, so the tree needs no root cell and no depth limit.

use wide::f32x4;

use super::bounds::Bounds;

/// A unit has this many steps. Boxes that agree to a few steps share a pile instead of splitting further.
const STEPS: f32 = (1 << 24) as f32;
/// Past this magnitude cells grow with their distance, so that every `f32` fits in 64 bits.
const LINEAR_RANGE: f32 = (1u64 << 36) as f32;
/// A box may be this many cells wide and still go by its centre. Setting boxes apart any sooner makes many small subtrees of ordinary handwriting.
const LOOSENESS: u64 = 4;
/// It keeps the origin, around which boards grow, away from the coarsest dividing lines.
const BIAS: u64 = 0x5555_5555_5555_5555;

/// Returns the centre's x and y, and then half the width and half the height. Halves cannot overflow.
#[inline]
pub(super) fn measures(bounds: Bounds) -> f32x4 {
    let Bounds { left, top, right, bottom } = bounds;
    f32x4::from_array([right, bottom, right, bottom]) * 0.5
        + f32x4::from_array([left, top, left, top]) * f32x4::from_array([0.5, 0.5, -0.5, -0.5])
}

/// Returns an integer that rises with `value`.
#[inline]
fn steps(value: f32) -> u64 {
    if value.abs() < LINEAR_RANGE {
        return (value * STEPS) as i64 as u64;
    }
    let beyond = u64::from(value.abs().to_bits() - LINEAR_RANGE.to_bits());
    let magnitude = (1u64 << 60) + (beyond << 30);
    if value < 0.0 { magnitude.wrapping_neg() } else { magnitude }
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    centre: [u64; 2],
    size: [u64; 2],
}

impl Place {
    #[inline]
    pub fn of(bounds: Bounds) -> Self {
        Self::from_measures(measures(bounds))
    }

    #[inline]
    pub fn from_measures(measures: f32x4) -> Self {
        let [x, y, width, height] = measures.to_array();
        Self {
            centre: [steps(x).wrapping_add(BIAS), steps(y).wrapping_add(BIAS)],
            size: [steps(width) / LOOSENESS, steps(height) / LOOSENESS],
        }
    }

    /// Returns the first question about centres, and the first about sizes, on which two places disagree.
    #[inline]
    pub fn disagreements(&self, other: &Self) -> (Predicate, Predicate) {
        let scale = |a: [u64; 2], b: [u64; 2]| u64::BITS - ((a[0] ^ b[0]) | (a[1] ^ b[1])).leading_zeros();
        (Predicate(2 * scale(self.centre, other.centre)), Predicate(2 * scale(self.size, other.size) + 1))
    }

    #[inline]
    pub fn first_disagreement(&self, other: &Self) -> Predicate {
        let (centre, size) = self.disagreements(other);
        centre.max(size)
    }

    #[inline]
    pub fn quadrant(&self, predicate: Predicate) -> usize {
        let [x, y] = predicate.read(if predicate.is_about_size() { self.size } else { self.centre }, 1);
        x | y << 1
    }
}

/// Greater questions are asked first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Predicate(u32);

impl Predicate {
    /// Returns the number of bits that it and the finer questions read. At zero there is nothing to ask.
    #[inline]
    pub fn scale(self) -> u32 {
        self.0 / 2
    }

    #[inline]
    pub fn is_about_size(self) -> bool {
        self.0 % 2 == 1
    }

    /// Returns a box's answers on each axis, to this question and to its like at the next finer scales.
    #[inline]
    pub fn answers(self, bounds: Bounds, scales: u32) -> [usize; 2] {
        // Each arm converts only the half of the place that it reads.
        if self.is_about_size() {
            self.read(Place::of(bounds).size, scales)
        } else {
            self.read(Place::of(bounds).centre, scales)
        }
    }

    #[inline]
    fn read(self, pair: [u64; 2], scales: u32) -> [usize; 2] {
        pair.map(|value| (value >> (self.scale() - scales)) as usize & ((1 << scales) - 1))
    }

    pub fn finer(self) -> Self {
        Self(self.0 - 2)
    }
}
