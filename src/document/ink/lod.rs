//! A chunk's ink seen from far away: a small grid of coverage and colour, at several sizes.
//!
//! Painting from these costs by the pixel instead of by the stroke. A chunk never changes, so its
//! levels of detail never go stale.

use serde::{Deserialize, Serialize};

use crate::document::Strokes;
use crate::geometry::coverage::{CoverageBuffer, Ink};
use crate::geometry::{PixelRect, ScreenPoint, View, WorldPoint, WorldRect};

/// Fewer strokes are as quick to draw one by one.
const FEWEST_STROKES: usize = 64;
/// The finest level has this many cells for each stroke. Zoomed in further, strokes are drawn one by one.
const CELLS_PER_STROKE: f64 = 6.0;

/// A cell holds the square root of its coverage, which keeps faint ink exact, and then RGB 5-6-5.
type Cell = [u8; 3];

#[derive(Serialize, Deserialize)]
pub struct ChunkLod {
    corner: WorldPoint,
    side: f64,
    columns: u32,
    #[serde(with = "serde_bytes")]
    cells: Vec<u8>,
}

impl ChunkLod {
    /// Each level has cells twice as long as the one before.
    pub const LEVELS: u8 = 5;

    /// Returns the side of a cell at level 0, unless the chunk has too few strokes to need levels.
    pub(crate) fn finest_side(bounds: WorldRect, strokes: usize, widest: f64) -> Option<f64> {
        let cells = CELLS_PER_STROKE * strokes as f64;
        let longest = bounds.width().max(bounds.height());
        let side = (bounds.area() / cells).sqrt().max(4.0 * longest / cells).max(widest);
        (strokes >= FEWEST_STROKES).then_some(side)
    }

    pub(crate) fn all_levels(strokes: &Strokes, bounds: WorldRect, finest_side: f64) -> Vec<Self> {
        let grid = |side: f64| View::of_area(bounds.inflate(1.5 * side, 1.5 * side), 1.0 / side);
        let finest = Self::of(grid(finest_side), |buffer, view| {
            strokes.iter().for_each(|stroke| stroke.add_to(buffer, view))
        });
        let coarser =
            |finer: &Self| Some(Self::of(grid(2.0 * finer.side), |buffer, view| finer.add_to(buffer, view)));
        std::iter::successors(Some(finest), coarser).take(Self::LEVELS.into()).collect()
    }

    fn of(view: View, paint: impl FnOnce(&mut CoverageBuffer, &View)) -> Self {
        let mut buffer = CoverageBuffer::new(view.size);
        paint(&mut buffer, &view);
        let mut cells = vec![Cell::default(); view.size.area() as usize];
        buffer.drain(PixelRect::from_size(view.size.to_i64()), |x, y, ink| {
            cells[y * view.size.width as usize + x] = encode(ink)
        });
        let (corner, side) = (view.to_world(ScreenPoint::zero()), 1.0 / view.scale);
        Self { corner, side, columns: view.size.width, cells: cells.into_flattened() }
    }

    /// Adds the ink to a buffer whose cells, the pixels of `view`, are no smaller than these.
    pub(crate) fn add_to(&self, buffer: &mut CoverageBuffer, view: &View) {
        let (cells, _) = self.cells.as_chunks();
        let columns = (self.columns as usize).clamp(1, cells.len().max(1));
        buffer.add_grid(view.to_screen(self.corner), self.side * view.scale, cells, columns, decode);
    }

    /// `by` must not rotate.
    pub(crate) fn transformed(&self, by: &crate::geometry::Transform) -> Self {
        Self {
            corner: by.transform_point(self.corner),
            side: self.side * by.m11,
            cells: self.cells.clone(),
            ..*self
        }
    }

    /// Returns whether it could be this level of a chunk whose finest cells have this side.
    pub(crate) fn is_level_of(&self, finest_side: f64, level: u8) -> bool {
        self.corner.is_finite() && (self.side / finest_side / f64::from(level).exp2() - 1.0).abs() < 1e-6
    }

    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.cells.capacity()
    }
}

fn encode(ink: Ink) -> Cell {
    let [red, green, blue, coverage] = ink.to_array();
    let level = |channel: f32, most: f32| (channel / coverage / 255.0 * most + 0.5) as u16;
    let [low, high] = (level(red, 31.0) << 11 | level(green, 63.0) << 5 | level(blue, 31.0)).to_le_bytes();
    [(coverage.sqrt() * 255.0 + 0.5) as u8, low, high]
}

#[inline]
fn decode(&[root, low, high]: &Cell) -> Option<Ink> {
    let fields = wide::i32x4::splat(i32::from(u16::from_le_bytes([low, high])) | 1 << 16)
        & wide::i32x4::from_array([31 << 11, 63 << 5, 31, 1 << 16]);
    let units = [255.0 / (31 << 11) as f32, 255.0 / (63 << 5) as f32, 255.0 / 31.0, 1.0 / (1 << 16) as f32];
    let units = Ink::from_array(units) / (255.0 * 255.0);
    (root != 0).then(|| fields.round_float() * units * (f32::from(root) * f32::from(root)))
}
