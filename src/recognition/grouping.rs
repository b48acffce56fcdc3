//! Grouping strokes into lines of writing. All distances are measured in the size of the writing nearby, so
//! they hold at any size.

use crate::geometry::WorldRect;

/// A stroke's size is told from this many before it and after it.
const NEIGHBOURS: usize = 8;
/// A line's top and bottom at some place are those of this many strokes nearest to it.
const NEAREST: usize = 7;
/// These are in sizes: the widest gap in a line, the tallest letter, and the tallest dot, bar or comma.
const WIDEST_GAP: f64 = 4.0;
const TALLEST: f64 = 4.0;
const SMALL: f64 = 0.45;
/// A line is split between words once it is this many sizes long, which bounds the model's memory.
const LONGEST_LINE: f64 = 90.0;

pub(super) struct Outline {
    /// The box leaves out the width of the pen.
    pub bounds: WorldRect,
    pub length: f64,
    /// It is set for a highlighter or a filled shape.
    pub is_decoration: bool,
}

/// Some strokes, by their number, and the box around them.
struct Run {
    strokes: Vec<usize>,
    bounds: WorldRect,
}

struct Writing<'a> {
    outlines: &'a [Outline],
    sizes: Vec<f64>,
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    let rank = ((values.len() - 1) as f64 * share).round() as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// `outlines` are in the order of writing. Returns all of them in groups, each with whether it may be writing.
pub(super) fn group(outlines: &[Outline]) -> Vec<(Vec<usize>, bool)> {
    let size = |number: usize| {
        let near = &outlines[number.saturating_sub(NEIGHBOURS)..outlines.len().min(number + NEIGHBOURS + 1)];
        quantile(near.iter().map(|outline| outline.bounds.height()), 0.7)
    };
    let writing = Writing { outlines, sizes: (0..outlines.len()).map(size).collect() };
    let (letters, drawings): (Vec<_>, Vec<_>) =
        (0..outlines.len()).partition(|&it| writing.may_be_letters(it));
    let mut groups = Vec::from_iter(drawings.into_iter().map(|stroke| (vec![stroke], false)));
    let mut lines = writing.join(writing.runs(letters));
    while let Some(line) = lines.pop() {
        match writing.split(&line) {
            Some(halves) => lines.extend(halves),
            None => {
                let is_wide = line.bounds.width() > 1.2 * line.bounds.height();
                let is_writing = is_wide && !line.strokes.iter().all(|&stroke| writing.is_small(stroke));
                groups.push((line.strokes, is_writing));
            }
        }
    }
    groups
}

impl Writing<'_> {
    fn bounds(&self, stroke: usize) -> WorldRect {
        self.outlines[stroke].bounds
    }

    fn is_small(&self, stroke: usize) -> bool {
        self.bounds(stroke).height() <= SMALL * self.sizes[stroke]
    }

    fn size_of(&self, strokes: &[usize]) -> f64 {
        quantile(strokes.iter().map(|&stroke| self.sizes[stroke]), 0.5)
    }

    fn run_of(&self, strokes: Vec<usize>) -> Run {
        let corners = strokes.iter().flat_map(|&stroke| [self.bounds(stroke).min, self.bounds(stroke).max]);
        Run { bounds: WorldRect::from_points(corners), strokes }
    }

    /// Boxes, arrows and underlines are too tall, or too long and straight.
    fn may_be_letters(&self, stroke: usize) -> bool {
        let (&Outline { bounds, length, is_decoration }, size) = (&self.outlines[stroke], self.sizes[stroke]);
        let is_straight =
            bounds.height() < 0.08 * bounds.width() || length < 1.3 * bounds.size().to_vector().length();
        !(is_decoration
            || bounds.height() > TALLEST * size
            || (bounds.width() > TALLEST * size && is_straight))
    }

    /// Returns the usual top and bottom of a run's letters near `x`, so that it may slope.
    fn band(&self, run: &Run, x: f64) -> (f64, f64) {
        let mut near = Vec::from_iter(run.strokes.iter().copied().filter(|&stroke| !self.is_small(stroke)));
        if near.is_empty() {
            near.clone_from(&run.strokes);
        }
        let distance = |stroke: &usize| (self.bounds(*stroke).center().x - x).abs();
        if near.len() > NEAREST {
            near.select_nth_unstable_by(NEAREST, |a, b| distance(a).total_cmp(&distance(b)));
            near.truncate(NEAREST);
        }
        let top = quantile(near.iter().map(|&stroke| self.bounds(stroke).min.y), 0.5);
        let bottom = quantile(near.iter().map(|&stroke| self.bounds(stroke).max.y), 0.5);
        let lacking = (0.7 * self.size_of(&near) - (bottom - top)).max(0.0) / 2.0;
        (top - lacking, bottom + lacking)
    }

    /// Returns the strokes that were written one after another, side by side.
    fn runs(&self, strokes: Vec<usize>) -> Vec<Run> {
        let mut runs = Vec::<Run>::new();
        for stroke in strokes {
            let (bounds, size) = (self.bounds(stroke), self.sizes[stroke]);
            let goes_on = |run: &&mut Run| {
                let (top, bottom) = self.band(run, bounds.center().x);
                let across = (bounds.min.x - run.bounds.max.x).max(run.bounds.min.x - bounds.max.x);
                let down = (bounds.min.y - bottom).max(top - bounds.max.y);
                let is_mark = self.is_small(stroke) || run.strokes.iter().all(|&other| self.is_small(other));
                let reach = if is_mark { 0.8 * size } else { -0.1 * bounds.height().min(bottom - top) };
                across < WIDEST_GAP * size && down < reach
            };
            match runs.last_mut().filter(goes_on) {
                Some(run) => run.take(self.run_of(vec![stroke])),
                None => runs.push(self.run_of(vec![stroke])),
            }
        }
        runs
    }

    /// Joins runs that lie level with each other, as corrections and late dots do.
    fn join(&self, mut runs: Vec<Run>) -> Vec<Run> {
        runs.sort_by(|a, b| a.bounds.min.x.total_cmp(&b.bounds.min.x));
        let mut lines = Vec::<Run>::new();
        for run in runs {
            let (left, size) = (run.bounds.min.x, self.size_of(&run.strokes));
            let ((top, bottom), around) =
                (self.band(&run, left), run.bounds.inflate(WIDEST_GAP * size, 2.0 * size));
            let tallest = run.strokes.iter().map(|&stroke| self.bounds(stroke).height()).fold(0.0, f64::max);
            let fit = |line: &Run| {
                let (own_top, own_bottom) = self.band(line, left);
                let (overlap, height) = (bottom.min(own_bottom) - top.max(own_top), own_bottom - own_top);
                let (lower, higher) = (height.min(bottom - top), height.max(bottom - top));
                if run.strokes.len() <= 2 && tallest < 0.4 * height && left < line.bounds.max.x + size {
                    1.0 + overlap / (0.9 * height)
                } else if higher < 3.0 * lower {
                    overlap / lower - 0.5
                } else {
                    0.0
                }
            };
            let near = lines.iter_mut().filter(|line| line.bounds.intersects(&around));
            match near
                .map(|line| (fit(line), line))
                .filter(|it| it.0 > 0.0)
                .max_by(|a, b| a.0.total_cmp(&b.0))
            {
                Some((_, line)) => line.take(run),
                None => lines.push(run),
            }
        }
        lines
    }

    /// Splits a line that is too long, at the widest gap in its middle half.
    fn split(&self, line: &Run) -> Option<[Run; 2]> {
        let count = line.strokes.len();
        if count < 4 || line.bounds.width() <= LONGEST_LINE * self.size_of(&line.strokes) {
            return None;
        }
        let mut strokes = line.strokes.clone();
        strokes.sort_by(|&a, &b| self.bounds(a).min.x.total_cmp(&self.bounds(b).min.x));
        let gaps = strokes.iter().scan(f64::NEG_INFINITY, |right, &stroke| {
            let gap = self.bounds(stroke).min.x - *right;
            *right = right.max(self.bounds(stroke).max.x);
            Some(gap)
        });
        let (middle, _) =
            gaps.enumerate().skip(count / 4).take(count / 2).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let second = strokes.split_off(middle);
        Some([strokes, second].map(|half| self.run_of(half)))
    }
}

impl Run {
    fn take(&mut self, other: Self) {
        self.bounds =
            WorldRect::new(self.bounds.min.min(other.bounds.min), self.bounds.max.max(other.bounds.max));
        self.strokes.extend(other.strokes);
    }
}
