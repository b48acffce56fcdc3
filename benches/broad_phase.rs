//! The broad phases of the `balls` example, and two more: building, plus listing the pairs.
#![allow(dead_code, reason = "the example's modules also serve its window")]

#[path = "../examples/balls/broad_phase.rs"]
mod broad_phase;
#[path = "../examples/balls/scene.rs"]
mod scene;
#[path = "support/textbook.rs"]
mod textbook;

use std::time::Instant;

use broad_phase::{BroadPhase, boxes_touch, cell_side};
use scene::{Ball, FIELD, Layout};
use skia_safe::Rect;

/// The balls move between frames, so that the processor cannot learn one frame's branches.
const FRAMES: usize = 41;

struct TextbookQuadtree;

impl BroadPhase for TextbookQuadtree {
    fn name(&self) -> &'static str {
        "textbook quadtree"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        let boxes = || (0u32..).zip(balls.iter().map(Ball::bounds));
        let tree = textbook::Textbook::new(Rect::from_size(FIELD), 8, boxes());
        boxes().for_each(|(a, bounds)| tree.query(&bounds, &mut |b| pairs.extend((a < b).then_some((a, b)))));
    }
}

/// A counting sort by cell, which leaves each ball two runs of neighbours to test without branching.
#[derive(Default)]
struct SortedGrid {
    starts: Vec<u32>,
    cells: Vec<u32>,
    sorted: Vec<(Ball, u32, u32)>,
    found: Vec<(u32, u32)>,
}

impl BroadPhase for SortedGrid {
    fn name(&self) -> &'static str {
        "sorted grid"
    }

    fn candidates(&mut self, balls: &[Ball], pairs: &mut Vec<(u32, u32)>) {
        // An empty border saves testing for the edges.
        let per_unit = 1.0 / cell_side(balls);
        let (columns, rows) = ((FIELD.width * per_unit) as u32 + 3, (FIELD.height * per_unit) as u32 + 2);
        let cell = |ball: &Ball| {
            ((ball.centre.y * per_unit) as u32).min(rows - 2) * columns
                + ((ball.centre.x * per_unit) as u32).min(columns - 3)
                + 1
        };
        self.cells.clear();
        self.cells.extend(balls.iter().map(cell));
        self.starts.clear();
        self.starts.resize((columns * rows + 1) as usize, 0);
        self.cells.iter().for_each(|&cell| self.starts[cell as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.sorted.resize(balls.len(), (balls[0], 0, 0));
        for ((index, ball), &cell) in (0..).zip(balls).zip(&self.cells) {
            self.starts[cell as usize] -= 1;
            self.sorted[self.starts[cell as usize] as usize] = (*ball, index, cell);
        }

        let (start, mut count) = (|cell: u32| self.starts[cell as usize] as usize, 0);
        for (position, (ball, a, cell)) in self.sorted.iter().enumerate() {
            let (beside, below) =
                (position + 1..start(cell + 2), start(cell + columns - 1)..start(cell + columns + 2));
            if self.found.len() < count + beside.len() + below.len() {
                self.found.resize(2 * (count + beside.len() + below.len()), (0, 0));
            }
            // One loop over both runs has one hard-to-predict end instead of two.
            for step in 0..beside.len() + below.len() {
                let (other, b, _) = &self.sorted[std::hint::select_unpredictable(
                    step < beside.len(),
                    beside.start,
                    below.start - beside.len(),
                ) + step];
                self.found[count] = (*a, *b);
                count += usize::from(boxes_touch(ball, other));
            }
        }
        pairs.extend_from_slice(&self.found[..count]);
    }
}

fn main() {
    let extra: [Box<dyn BroadPhase>; 2] = [Box::new(TextbookQuadtree), Box::new(SortedGrid::default())];
    let mut phases: Vec<_> = broad_phase::all().into_iter().chain(extra).collect();
    let names: Vec<_> = phases.iter().map(|phase| phase.name()).collect();
    println!(
        "| ms | {} | brute force / quadtree | quadtree / grid |\n|{}",
        names.join(" | "),
        "---|".repeat(names.len() + 3)
    );
    for (name, clumped, mixed) in
        [("even", false, false), ("clumped", true, false), ("radii 3 to 12", false, true)]
    {
        for count in [1000, 2000, 5000, 10_000] {
            let (mut balls, mut pairs, mut times) =
                (Layout { count, clumped, mixed }.balls(), Vec::new(), vec![Vec::new(); phases.len()]);
            for _ in 0..FRAMES {
                scene::advance(&mut balls, 1.0 / 240.0);
                let mut contacts = None;
                for (phase, times) in phases.iter_mut().zip(&mut times) {
                    pairs.clear();
                    let started = Instant::now();
                    phase.candidates(&balls, &mut pairs);
                    times.push(started.elapsed().as_secs_f64() * 1e3);
                    let found =
                        pairs.iter().filter(|&&(a, b)| balls[a as usize].touches(&balls[b as usize])).count();
                    assert_eq!(*contacts.get_or_insert(found), found, "{} disagrees", phase.name());
                }
            }
            let medians: Vec<_> = times
                .iter_mut()
                .map(|times| *times.select_nth_unstable_by(FRAMES / 2, f64::total_cmp).1)
                .collect();
            let figures: Vec<_> = medians.iter().map(|median| format!("{median:.3}")).collect();
            println!(
                "| {count}, {name} | {} | {:.1}x | {:.2}x |",
                figures.join(" | "),
                medians[0] / medians[3],
                medians[3] / medians[1]
            );
        }
    }
}
