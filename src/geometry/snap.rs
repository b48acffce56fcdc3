//! Snapping a box to the edges and centres of others, to equal gaps between them, and to a grid.

use super::{WorldPoint, WorldRect, WorldVector};

#[derive(Default)]
pub struct SnapTargets {
    pub boxes: Vec<WorldRect>,
    /// A grid passes through this point, with this spacing.
    pub grid: Option<(WorldPoint, f64)>,
}

#[derive(Default)]
pub struct Snap {
    pub by: WorldVector,
    /// These lines show what it has snapped to.
    pub guides: Vec<[WorldPoint; 2]>,
}

/// The start, the middle and the end of a box along x or y.
fn stops(rect: WorldRect, axis: usize) -> [f64; 3] {
    [rect.min, rect.center(), rect.max].map(|point| point.to_array()[axis])
}

fn point(axis: usize, along: f64, across: f64) -> WorldPoint {
    if axis == 0 { WorldPoint::new(along, across) } else { WorldPoint::new(across, along) }
}

impl SnapTargets {
    /// Moves `rect` by at most `reach` along each of the `axes`. A point is a box without a size.
    pub fn snap(&self, rect: WorldRect, axes: [bool; 2], reach: f64) -> Snap {
        let shift = |axis: usize| {
            let own = stops(rect, axis);
            let nearest = |shifts: &mut dyn Iterator<Item = f64>| {
                shifts.filter(|shift| shift.abs() <= reach).min_by(|a, b| a.abs().total_cmp(&b.abs()))
            };
            let lines = self.boxes.iter().flat_map(|&other| stops(other, axis));
            let aligned = lines.flat_map(|line| own.map(|stop| line - stop));
            let on_grid = self.grid.into_iter().flat_map(|(origin, step)| {
                let origin = origin.to_array()[axis];
                [own[0], own[2]].map(|stop| origin + ((stop - origin) / step).round() * step - stop)
            });
            nearest(&mut aligned.chain(self.equal_gaps(rect, axis))).or_else(|| nearest(&mut { on_grid }))
        };
        let by =
            WorldVector::from([0, 1].map(|axis| axes[axis].then(|| shift(axis)).flatten().unwrap_or(0.0)));
        let guides = (0..2)
            .filter(|&axis| axes[axis])
            .flat_map(|axis| self.guides(rect.translate(by), axis, 1e-3 * reach));
        Snap { by, guides: guides.collect() }
    }

    /// Returns the boxes that lie in a row with `rect` along an axis, in order, and how many come before it.
    fn row(&self, rect: WorldRect, axis: usize) -> (Vec<WorldRect>, usize) {
        let overlaps = |other: &WorldRect, axis| {
            let ([start, _, end], [other_start, _, other_end]) = (stops(rect, axis), stops(*other, axis));
            start < other_end && other_start < end
        };
        let in_row =
            |other: &WorldRect| !rect.is_empty() && overlaps(other, 1 - axis) && !overlaps(other, axis);
        let mut row = Vec::from_iter(self.boxes.iter().copied().filter(in_row));
        row.sort_by(|a, b| stops(*a, axis)[0].total_cmp(&stops(*b, axis)[0]));
        let before = row.partition_point(|other| stops(*other, axis)[0] < stops(rect, axis)[0]);
        (row, before)
    }

    /// Returns the shifts that repeat a gap of the row beside `rect`, or put it midway between its neighbours.
    fn equal_gaps(&self, rect: WorldRect, axis: usize) -> Vec<f64> {
        let ((row, before), [start, _, end]) = (self.row(rect, axis), stops(rect, axis));
        let gap_before = before.checked_sub(1).map(|last| start - stops(row[last], axis)[2]);
        let gap_after = row.get(before).map(|&next| stops(next, axis)[0] - end);
        let gaps =
            row.array_windows().map(|&[a, b]| stops(b, axis)[0] - stops(a, axis)[2]).filter(|&gap| gap > 0.0);
        let repeated = gaps.flat_map(|gap| [gap_before.map(|own| gap - own), gap_after.map(|own| own - gap)]);
        repeated
            .chain([gap_before.zip(gap_after).map(|(before, after)| (after - before) / 2.0)])
            .flatten()
            .collect()
    }

    fn guides(&self, rect: WorldRect, axis: usize, tolerance: f64) -> Vec<[WorldPoint; 2]> {
        let (mut guides, is_same) = (Vec::new(), |a: f64, b: f64| (a - b).abs() <= tolerance);
        for stop in stops(rect, axis) {
            let aligned = self
                .boxes
                .iter()
                .filter(|&&other| stops(other, axis).iter().any(|&line| is_same(line, stop)));
            if let Some(others) = super::union_of(aligned.copied()) {
                let [from, _, to] =
                    stops(WorldRect::from_points([others.min, others.max, rect.min, rect.max]), 1 - axis);
                guides.push([point(axis, stop, from), point(axis, stop, to)]);
            }
        }
        let (mut row, before) = self.row(rect, axis);
        row.insert(before, rect);
        let gaps = Vec::from_iter(row.array_windows().map(|&[a, b]| [stops(a, axis)[2], stops(b, axis)[0]]));
        let across = stops(rect, 1 - axis)[1];
        for [start, end] in gaps.iter().take(before + 1).skip(before.saturating_sub(1)) {
            let equal =
                Vec::from_iter(gaps.iter().filter(|[from, to]| to > from && is_same(to - from, end - start)));
            for gap in equal.iter().filter(|_| equal.len() > 1) {
                let tick =
                    |along| [-1.0, 1.0].map(|side| point(axis, along, across + side * 800.0 * tolerance));
                guides.extend([gap.map(|along| point(axis, along, across)), tick(gap[0]), tick(gap[1])]);
            }
        }
        guides
    }
}
