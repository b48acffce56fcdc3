//! Four ways to list the pairs of balls whose boxes touch. The first three are as a textbook has them.

use quadrille::spatial::Quadtree;
use rustc_hash::FxHashMap;
use skia_safe::Rect;

use super::scene::{Ball, FIELD};

pub trait BroadPhase {
    fn name(&self) -> &'static str;
    /// Builds its structure afresh, and appends each candidate pair once.
    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>);
    /// The occupied cells or the nodes of the last call.
    fn cells(&self) -> Vec<Rect> {
        Vec::new()
    }
}

pub fn all() -> [Box<dyn BroadPhase>; 4] {
    [
        Box::new(BruteForce),
        Box::new(Grid::default()),
        Box::new(SpatialHash::default()),
        Box::new(Quadtree::new()),
    ]
}

pub fn boxes_touch(a: &Ball, b: &Ball) -> bool {
    let reach = a.radius + b.radius;
    ((a.centre.x - b.centre.x).abs() <= reach) & ((a.centre.y - b.centre.y).abs() <= reach)
}

/// With cells as wide as the widest ball, a ball can touch only those in the cells around its own.
pub fn cell_side(balls: &[Ball]) -> f32 {
    2.0 * balls.iter().map(|ball| ball.radius).fold(0.5, f32::max)
}

/// Half of a cell's neighbours. The other half count it among theirs.
const AHEAD: [(i32, i32); 4] = [(1, 0), (-1, 1), (0, 1), (1, 1)];

fn pairs_of_cell<'a>(
    balls: &[Ball],
    own: &[u32],
    ahead: impl Iterator<Item = &'a Vec<u32>>,
    pairs: &mut Vec<(u32, u32)>,
) {
    let mut test = |a: u32, others: &[u32]| {
        pairs.extend(
            others.iter().filter(|&&b| boxes_touch(&balls[a as usize], &balls[b as usize])).map(|&b| (a, b)),
        )
    };
    for (position, &a) in own.iter().enumerate() {
        test(a, &own[position + 1..]);
    }
    for neighbour in ahead {
        own.iter().for_each(|&a| test(a, neighbour));
    }
}

fn square((column, row): (i32, i32), side: f32) -> Rect {
    Rect::from_xywh(column as f32 * side, row as f32 * side, side, side)
}

struct BruteForce;

impl BroadPhase for BruteForce {
    fn name(&self) -> &'static str {
        "brute force"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        for (a, first) in (0..).zip(balls) {
            for (b, second) in (0..a).zip(balls) {
                if boxes_touch(first, second) {
                    pairs.push((a, b));
                }
            }
        }
    }
}

/// Covers the field. A ball outside it is kept in the nearest cell.
#[derive(Default)]
struct Grid {
    cells: Vec<Vec<u32>>,
    columns: i32,
    side: f32,
}

impl Grid {
    fn occupied(&self) -> impl Iterator<Item = ((i32, i32), &Vec<u32>)> {
        (0..)
            .zip(&self.cells)
            .filter(|(_, cell)| !cell.is_empty())
            .map(|(index, cell)| ((index % self.columns, index / self.columns), cell))
    }
}

impl BroadPhase for Grid {
    fn name(&self) -> &'static str {
        "uniform grid"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        self.side = cell_side(balls);
        let (columns, rows) =
            ((FIELD.width / self.side).ceil() as i32, (FIELD.height / self.side).ceil() as i32);
        self.columns = columns;
        self.cells.resize((columns * rows) as usize, Vec::new());
        self.cells.iter_mut().for_each(Vec::clear);
        for (index, ball) in (0..).zip(balls) {
            let (column, row) = (
                ((ball.centre.x / self.side) as i32).clamp(0, columns - 1),
                ((ball.centre.y / self.side) as i32).clamp(0, rows - 1),
            );
            self.cells[(row * columns + column) as usize].push(index);
        }
        for ((column, row), own) in self.occupied() {
            let ahead = AHEAD
                .iter()
                .map(|(across, down)| (column + across, row + down))
                .filter(|(column, row)| (0..columns).contains(column) && *row < rows);
            pairs_of_cell(
                balls,
                own,
                ahead.map(|(column, row)| &self.cells[(row * columns + column) as usize]),
                pairs,
            );
        }
    }

    fn cells(&self) -> Vec<Rect> {
        self.occupied().map(|(at, _)| square(at, self.side)).collect()
    }
}

/// A grid without edges: only the cells in use exist.
#[derive(Default)]
struct SpatialHash {
    cells: FxHashMap<(i32, i32), Vec<u32>>,
    side: f32,
}

impl BroadPhase for SpatialHash {
    fn name(&self) -> &'static str {
        "spatial hash"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        self.side = cell_side(balls);
        self.cells.values_mut().for_each(Vec::clear);
        // Rounded down, since rounding toward zero would make the cells along the axes twice as wide.
        let cell = |coordinate: f32| (coordinate / self.side).floor() as i32;
        for (index, ball) in (0..).zip(balls) {
            self.cells.entry((cell(ball.centre.x), cell(ball.centre.y))).or_default().push(index);
        }
        self.cells.retain(|_, cell| !cell.is_empty());
        for (&(column, row), own) in &self.cells {
            pairs_of_cell(
                balls,
                own,
                AHEAD.iter().filter_map(|(across, down)| self.cells.get(&(column + across, row + down))),
                pairs,
            );
        }
    }

    fn cells(&self) -> Vec<Rect> {
        self.cells.keys().map(|&at| square(at, self.side)).collect()
    }
}

impl BroadPhase for Quadtree<u32> {
    fn name(&self) -> &'static str {
        "quadtree"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        *self = Self::from_keys(0..balls.len() as u32, |index| balls[index as usize].bounds());
        self.pairs(|a, b| pairs.push((a, b)));
    }

    fn cells(&self) -> Vec<Rect> {
        let mut nodes = Vec::new();
        self.walk(|node| {
            nodes.push(node.bounds);
            true
        });
        nodes
    }
}
