//! Closed boxes, singly and four at a time. Unlike Skia's, a box without area still counts.

use skia_safe::{Point, Rect};
use wide::f32x4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bounds {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Bounds {
    /// It is inside out, so that it adds nothing to a union and touches no finite box.
    pub const NOTHING: Self =
        Self { left: f32::INFINITY, top: f32::INFINITY, right: f32::NEG_INFINITY, bottom: f32::NEG_INFINITY };

    #[inline]
    pub fn checked(rect: Rect) -> Option<Self> {
        let Rect { left, top, right, bottom } = rect;
        f32x4::from_array([left, top, right, bottom]).is_finite().all().then(|| Self {
            left: lesser(left, right),
            top: lesser(top, bottom),
            right: greater(left, right),
            bottom: greater(top, bottom),
        })
    }

    #[inline]
    pub fn of_item(rect: Rect) -> Self {
        Self::checked(rect).expect("a quadtree takes only finite boxes")
    }

    /// A query may be infinite. Made finite, it cannot match the empty lanes of a [`Four`].
    #[inline]
    pub fn of_query(rect: Rect) -> Option<Self> {
        let finite = |edge: f32| edge.clamp(f32::MIN, f32::MAX);
        Self::checked(Rect::new(finite(rect.left), finite(rect.top), finite(rect.right), finite(rect.bottom)))
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            left: lesser(self.left, other.left),
            top: lesser(self.top, other.top),
            right: greater(self.right, other.right),
            bottom: greater(self.bottom, other.bottom),
        }
    }

    #[inline]
    pub fn touches(self, other: Self) -> bool {
        (self.left <= other.right)
            & (self.top <= other.bottom)
            & (self.right >= other.left)
            & (self.bottom >= other.top)
    }

    #[inline]
    pub fn contains(self, inner: Self) -> bool {
        (self.left <= inner.left)
            & (self.top <= inner.top)
            & (self.right >= inner.right)
            & (self.bottom >= inner.bottom)
    }

    /// Returns whether taking `inner` away may let this box shrink.
    #[inline]
    pub fn rests_on(self, inner: Self) -> bool {
        (self.left == inner.left)
            | (self.top == inner.top)
            | (self.right == inner.right)
            | (self.bottom == inner.bottom)
    }

    /// It works in `f64`, where the square of any `f32` fits.
    #[inline]
    pub fn distance_squared(self, point: Point) -> f64 {
        let gap = |low: f32, high: f32, at: f32| {
            (f64::from(low) - f64::from(at)).max(f64::from(at) - f64::from(high)).max(0.0)
        };
        gap(self.left, self.right, point.x).powi(2) + gap(self.top, self.bottom, point.y).powi(2)
    }
}

// `f32::min` and `max` also handle NaN, which takes three instructions instead of one.
#[inline]
fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl From<Bounds> for Rect {
    fn from(bounds: Bounds) -> Self {
        Rect::new(bounds.left, bounds.top, bounds.right, bounds.bottom)
    }
}

/// Four boxes side by side in one cache line's worth of bytes. Tests return one bit for each.
#[derive(Clone, Copy)]
pub(super) struct Four {
    left: f32x4,
    top: f32x4,
    right: f32x4,
    bottom: f32x4,
}

impl Four {
    #[inline]
    pub fn new(boxes: [Bounds; 4]) -> Self {
        Self {
            left: f32x4::from_array(boxes.map(|b| b.left)),
            top: f32x4::from_array(boxes.map(|b| b.top)),
            right: f32x4::from_array(boxes.map(|b| b.right)),
            bottom: f32x4::from_array(boxes.map(|b| b.bottom)),
        }
    }

    #[inline]
    pub fn splat(bounds: Bounds) -> Self {
        Self::new([bounds; 4])
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Bounds {
        Bounds {
            left: self.left.as_array()[lane],
            top: self.top.as_array()[lane],
            right: self.right.as_array()[lane],
            bottom: self.bottom.as_array()[lane],
        }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, bounds: Bounds) {
        self.left.as_mut_array()[lane] = bounds.left;
        self.top.as_mut_array()[lane] = bounds.top;
        self.right.as_mut_array()[lane] = bounds.right;
        self.bottom.as_mut_array()[lane] = bounds.bottom;
    }

    #[inline]
    pub fn touching(&self, area: &Self) -> u32 {
        let across = self.left.simd_le(area.right) & area.left.simd_le(self.right);
        (across & self.top.simd_le(area.bottom) & area.top.simd_le(self.bottom)).to_bitmask()
    }

    #[inline]
    pub fn within(&self, area: &Self) -> u32 {
        let across = area.left.simd_le(self.left) & self.right.simd_le(area.right);
        (across & area.top.simd_le(self.top) & self.bottom.simd_le(area.bottom)).to_bitmask()
    }

    #[inline]
    pub fn union_by_lane(self, other: &Self) -> Self {
        Self {
            left: self.left.fast_min(other.left),
            top: self.top.fast_min(other.top),
            right: self.right.fast_max(other.right),
            bottom: self.bottom.fast_max(other.bottom),
        }
    }

    #[inline]
    pub fn union(&self) -> Bounds {
        self.get(0).union(self.get(1)).union(self.get(2).union(self.get(3)))
    }
}

/// The positions of the bits that are set, lowest first.
#[inline]
pub(super) fn set_bits(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask: u64 = mask.into();
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}
