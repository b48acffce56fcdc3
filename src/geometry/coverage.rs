//! Ink too fine to outline, added up on a grid.
//!
//! Each stroke adds the area that it covers, so however far out the view is, nothing vanishes
//! and the page keeps its weight.

use wide::f32x4;

use super::hit::clip_segment;
use super::{Color, Disc, PixelRect, PixelSize, Screen, ScreenPoint, ScreenRect};

/// A line is added in stretches of at most this many cells.
const STEP: f64 = 0.75;

/// It holds red, green and blue from 0 to 255 and then 1, all times the share of a cell that is covered.
pub type Ink = f32x4;

/// Returns the ink of one fully covered cell.
pub fn ink_of(Color([red, green, blue, alpha]): Color) -> Ink {
    f32x4::from_array([red.into(), green.into(), blue.into(), 1.0]) * (f32::from(alpha) / 255.0)
}

pub struct CoverageBuffer {
    size: PixelSize,
    /// There is a border of one cell, so that adding never has to clip.
    cells: Vec<Ink>,
}

impl CoverageBuffer {
    pub fn new(size: PixelSize) -> Self {
        Self { size, cells: bytemuck::zeroed_vec((size.width as usize + 2) * (size.height as usize + 2)) }
    }

    fn stride(&self) -> usize {
        self.size.width as usize + 2
    }

    /// Shares `ink` among the four cells around `at`.
    #[inline]
    pub fn add(&mut self, at: ScreenPoint, ink: Ink) {
        let (x, y) = (at.x + 0.5, at.y + 0.5);
        if x >= 0.0 && y >= 0.0 && x < f64::from(self.size.width + 1) && y < f64::from(self.size.height + 1) {
            let (column, row) = (x as u32, y as u32);
            self.share(
                (column as usize, (x - f64::from(column)) as f32),
                (row as usize, (y - f64::from(row)) as f32),
                ink,
            );
        }
    }

    /// Each pair is a cell, counted from the border, and the share that goes to the next one.
    #[inline]
    fn share(&mut self, (column, right): (usize, f32), (row, below): (usize, f32), ink: Ink) {
        let lower = ink * below;
        for (row, ink) in [(row, ink - lower), (row + 1, lower)] {
            let start = row * self.stride() + column;
            let pair = &mut self.cells[start..start + 2];
            pair[0] += ink * (1.0 - right);
            pair[1] += ink * right;
        }
    }

    /// Adds a line that is no more than a cell or so wide.
    pub fn trace(&mut self, mut discs: impl Iterator<Item = Disc<Screen>>, ink: Ink) {
        let half_disc =
            |disc: Disc<Screen>| ink * (disc.radius * disc.radius * std::f64::consts::FRAC_PI_2) as f32;
        let Some(mut from) = discs.next() else { return };
        self.add(from.centre, half_disc(from));
        let near = ScreenRect::from_size(self.size.to_f64()).inflate(1.0, 1.0);
        for to in discs {
            let length = from.centre.distance_to(to.centre);
            if length <= STEP {
                self.add(from.centre.lerp(to.centre, 0.5), ink * (length * (from.radius + to.radius)) as f32);
            } else if let Some((enter, leave)) = clip_segment(from.centre, to.centre, near) {
                // Steps count from the segment's start, so that neighbouring tiles agree on them.
                let steps = ((length / STEP) as i64 + 1) as f64;
                for step in (enter * steps) as i64..((leave * steps) as i64 + 1).min(steps as i64) {
                    let disc = from.lerp(to, (step as f64 + 0.5) / steps);
                    self.add(disc.centre, ink * (length / steps * 2.0 * disc.radius) as f32);
                }
            }
            from = to;
        }
        self.add(from.centre, half_disc(from));
    }

    /// Adds a grid whose cells have sides of `side`, at most 1, and whose corner lies at `corner`.
    pub fn add_grid<Cell>(
        &mut self,
        corner: ScreenPoint,
        side: f64,
        cells: &[Cell],
        columns: usize,
        ink: impl Fn(&Cell) -> Option<Ink>,
    ) {
        // Sharing by overlap rather than by distance keeps an even grid from showing moiré.
        let spans = |start: f64, count: usize, limit: u32| -> Vec<(usize, (usize, f32))> {
            let span = |index: usize| {
                let edge = start + 1.0 + index as f64 * side;
                let cell = edge as usize;
                (edge >= 0.0 && cell <= limit as usize)
                    .then(|| (index, (cell, ((edge + side - (cell + 1) as f64) / side).max(0.0) as f32)))
            };
            (0..count).filter_map(span).collect()
        };
        let across = spans(corner.x, columns, self.size.width);
        let area = (side * side) as f32;
        for (row, down) in spans(corner.y, cells.len() / columns, self.size.height) {
            let row = &cells[row * columns..][..columns];
            for &(column, across) in &across {
                if let Some(ink) = ink(&row[column]) {
                    self.share(across, down, ink * area);
                }
            }
        }
    }

    /// Empties the cells of `area`, which must lie on the grid, passing on those that held ink.
    /// No cell comes out more than fully covered.
    pub fn drain(&mut self, area: PixelRect, mut take: impl FnMut(usize, usize, Ink)) {
        let (area, stride) = (area.to_usize(), self.stride());
        for y in area.y_range() {
            let row = &mut self.cells[(y + 1) * stride + 1..][area.x_range()];
            for (x, cell) in area.x_range().zip(row) {
                let coverage = cell.as_array()[3];
                if coverage > 0.0 {
                    let ink = std::mem::take(cell);
                    take(x, y, if coverage > 1.0 { ink / coverage } else { ink });
                }
            }
        }
    }
}
