//! Ordering lines by a recursive XY cut: columns of prose one after the other, and all else from the
//! top down, so that a table is read by rows. What no cut parts stays in the order of drawing.

use std::ops::Range;

use euclid::default::Box2D;

use super::lines::{COLUMN_GAP, Line, gap_across};

const DEEPEST: usize = 12;
/// A line of prose is at least this long, in heights of its type. Most cells of a table are shorter.
const PROSE_LENGTH: f32 = 7.0;

/// Lines that were drawn one under the other, such as a paragraph. They are never parted.
struct Block {
    lines: Vec<Line>,
    bounds: Box2D<f32>,
}

/// `lines` are in the order of drawing.
pub(super) fn order(lines: Vec<Line>, is_right_to_left: bool) -> Vec<Line> {
    let blocks = blocks(lines);
    let mut ordered: Vec<_> = (0..blocks.len()).collect();
    Page { blocks: &blocks, is_right_to_left }.sort(&mut ordered, 0);
    let mut blocks = blocks;
    ordered.into_iter().flat_map(|block| std::mem::take(&mut blocks[block].lines)).collect()
}

fn blocks(lines: Vec<Line>) -> Vec<Block> {
    // A row that was drawn in pieces may be a table's, or run across columns.
    let is_in_row = |position: usize| {
        let is_beside = |other: usize| {
            lines.get(other).is_some_and(|other| {
                other.is_level_with(&lines[position])
                    && gap_across(other.bounds, lines[position].bounds) > 0.0
            })
        };
        is_beside(position.wrapping_sub(1)) || is_beside(position + 1)
    };
    let continues = |position: usize| {
        let (above, line) = (&lines[position - 1], &lines[position]);
        gap_across(above.bounds, line.bounds) < 0.0
            && line.bounds.max.y > above.bounds.min.y
            && line.bounds.min.y - above.bounds.max.y < line.height.max(above.height)
            && !is_in_row(position - 1)
            && !is_in_row(position)
    };
    let continued: Vec<_> = (0..lines.len()).map(|position| position > 0 && continues(position)).collect();
    let mut blocks: Vec<Block> = Vec::new();
    for (line, continues) in lines.into_iter().zip(continued) {
        match blocks.last_mut() {
            Some(block) if continues => {
                block.bounds = block.bounds.union(&line.body());
                block.lines.push(line);
            }
            _ => blocks.push(Block { bounds: line.body(), lines: vec![line] }),
        }
    }
    blocks
}

struct Page<'a> {
    blocks: &'a [Block],
    is_right_to_left: bool,
}

impl Page<'_> {
    /// `part` holds positions among the blocks.
    fn sort(&self, part: &mut [usize], depth: usize) {
        if part.len() < 2 || depth == DEEPEST {
            return part.sort_unstable();
        }
        if let Some(columns) = self.columns(part) {
            for column in columns {
                self.sort(&mut part[column], depth + 1);
            }
            return;
        }
        let bands = self.cut(part, |bounds| bounds.min.y..bounds.max.y, 0.0);
        if bands.len() == 1 {
            return self.sort_band(part);
        }
        let mut first = 0;
        while first < bands.len() {
            // This finds the longest run of bands that a gutter passes through.
            let (mut covered, mut end) = (Vec::new(), first);
            while let Some(band) = bands.get(end) {
                covered
                    .extend(part[band.clone()].iter().map(|&block| self.across(self.blocks[block].bounds)));
                merge_overlapping(&mut covered);
                if covered.len() < 2 {
                    break;
                }
                end += 1;
            }
            let end = end.max(first + 1);
            let run = bands[first].start..bands[end - 1].end;
            let mut by_columns = part[run.clone()].to_vec();
            if end - first < bands.len() && self.columns(&mut by_columns).is_some() {
                self.sort(&mut part[run], depth + 1);
            } else {
                bands[first..end].iter().for_each(|band| self.sort(&mut part[band.clone()], depth + 1));
            }
            first = end;
        }
    }

    fn sort_band(&self, band: &mut [usize]) {
        let first = &self.blocks[band[0]].lines[0];
        if band.iter().flat_map(|&block| &self.blocks[block].lines).all(|line| line.is_level_with(first)) {
            self.cut(band, |bounds| self.across(bounds), 0.0);
        } else {
            band.sort_unstable();
        }
    }

    /// The range runs in the direction of reading.
    fn across(&self, bounds: Box2D<f32>) -> Range<f32> {
        if self.is_right_to_left { -bounds.max.x..-bounds.min.x } else { bounds.min.x..bounds.max.x }
    }

    /// Sorts `part` across, and returns its columns if at least two of them are prose.
    fn columns(&self, part: &mut [usize]) -> Option<Vec<Range<usize>>> {
        let heights = part.iter().map(|&block| self.blocks[block].lines[0].height);
        let gutter = 0.7 * COLUMN_GAP * heights.fold(f32::INFINITY, f32::min);
        let strips = self.cut(part, |bounds| self.across(bounds), gutter);
        let is_prose = |strip: &Range<usize>| {
            let lines = || part[strip.clone()].iter().flat_map(|&block| &self.blocks[block].lines);
            let long = lines().filter(|line| line.bounds.width() > PROSE_LENGTH * line.height).count();
            long >= 2 && 3 * long >= lines().count()
        };
        // Bullets, numbers and the like go with the prose that follows them.
        let mut ends: Vec<_> = strips.iter().filter(|strip| is_prose(strip)).map(|strip| strip.end).collect();
        *ends.last_mut()? = part.len();
        let starts = std::iter::once(0).chain(ends.iter().copied());
        (ends.len() > 1).then(|| starts.zip(&ends).map(|(start, &end)| start..end).collect())
    }

    /// Sorts `part` along one axis, and divides it wherever more than `gap` is clear.
    fn cut(
        &self,
        part: &mut [usize],
        span: impl Fn(Box2D<f32>) -> Range<f32>,
        gap: f32,
    ) -> Vec<Range<usize>> {
        let span = |block: usize| span(self.blocks[block].bounds);
        part.sort_by(|&a, &b| span(a).start.total_cmp(&span(b).start));
        let (mut pieces, mut reached) = (Vec::<Range<usize>>::new(), f32::NEG_INFINITY);
        for (position, &block) in part.iter().enumerate() {
            match pieces.last_mut() {
                Some(piece) if span(block).start - reached <= gap => piece.end += 1,
                _ => pieces.push(position..position + 1),
            }
            reached = reached.max(span(block).end);
        }
        pieces
    }
}

fn merge_overlapping(spans: &mut Vec<Range<f32>>) {
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
}
