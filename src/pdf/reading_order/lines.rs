//! Grouping glyphs into lines. A line ends at any gap that could be the one between two columns.

use euclid::default::Box2D;

use super::Glyph;

/// Gaps are measured in heights of the type.
const WORD_GAP: f32 = 0.13;
pub(super) const COLUMN_GAP: f32 = 0.8;
/// Two pieces of one line may overlap by this much, and their baselines may differ by this much.
const OVERLAP: f32 = 0.2;

pub(super) struct Line {
    pub glyphs: Vec<Glyph>,
    /// The box is turned upright.
    pub bounds: Box2D<f32>,
    /// Most of its glyphs have this height.
    pub height: f32,
    baseline: f32,
    /// This many lines were started before it.
    pub drawn: usize,
}

impl Line {
    fn new(glyphs: Vec<Glyph>, drawn: usize) -> Self {
        let mut metrics: Vec<_> = glyphs
            .iter()
            .map(|glyph| (glyph.upright().height(), glyph.turned_back(glyph.origin).y))
            .collect();
        let (height, baseline) =
            *metrics.select_nth_unstable_by(glyphs.len() / 2, |a, b| a.0.total_cmp(&b.0)).1;
        let corners = glyphs.iter().map(Glyph::upright).flat_map(|bounds| [bounds.min, bounds.max]);
        Self { bounds: Box2D::from_points(corners), glyphs, height, baseline, drawn }
    }

    pub fn is_level_with(&self, other: &Self) -> bool {
        (self.baseline - other.baseline).abs() < 0.4 * self.height.min(other.height)
    }

    /// The body leaves out the room for ascenders and descenders, in which closely set lines overlap.
    pub fn body(&self) -> Box2D<f32> {
        self.bounds.inflate(0.0, -0.25 * self.height)
    }
}

/// The gap is negative if they overlap.
pub(super) fn gap_across(a: Box2D<f32>, b: Box2D<f32>) -> f32 {
    (b.min.x - a.max.x).max(a.min.x - b.max.x)
}

pub(super) fn is_word_gap(a: Box2D<f32>, b: Box2D<f32>) -> bool {
    gap_across(a, b) > WORD_GAP * a.height().min(b.height())
}

/// The lines are in the order in which they were started.
pub(super) fn group(glyphs: Vec<Glyph>) -> Vec<Line> {
    let (mut pieces, mut piece, mut extent) = (Vec::new(), Vec::<Glyph>::new(), Box2D::zero());
    for glyph in glyphs {
        let bounds = glyph.upright();
        if let Some(last) = piece.last().map(Glyph::upright) {
            let shared = last.max.y.min(bounds.max.y) - last.min.y.max(bounds.min.y);
            let height = last.height().max(bounds.height());
            if shared < 0.35 * last.height().min(bounds.height())
                || gap_across(extent, bounds) > COLUMN_GAP * height
            {
                pieces.push(Line::new(std::mem::take(&mut piece), pieces.len()));
            }
        }
        extent = if piece.is_empty() { bounds } else { extent.union(&bounds) };
        piece.push(glyph);
    }
    if !piece.is_empty() {
        pieces.push(Line::new(piece, pieces.len()));
    }
    let mut lines = join_neighbours(pieces);
    lines.sort_by_key(|line| line.drawn);
    lines
}

/// Joins the pieces of a line that were drawn at different times, such as its words in bold.
fn join_neighbours(mut pieces: Vec<Line>) -> Vec<Line> {
    pieces.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    for row in pieces.chunk_by_mut(|a, b| b.baseline - a.baseline < 0.05 * a.height) {
        row.sort_by(|a, b| a.bounds.min.x.total_cmp(&b.bounds.min.x));
    }
    let mut lines: Vec<Line> = Vec::new();
    for mut piece in pieces {
        let touches = |line: &&mut Line| {
            let height = line.height.min(piece.height);
            (piece.baseline - line.baseline).abs() < OVERLAP * height
                && (-OVERLAP..0.7 * COLUMN_GAP).contains(&((piece.bounds.min.x - line.bounds.max.x) / height))
        };
        match lines.last_mut().filter(touches) {
            Some(line) => {
                piece.glyphs[0].follows_space =
                    piece.bounds.min.x - line.bounds.max.x > WORD_GAP * line.height;
                (line.bounds, line.drawn) = (line.bounds.union(&piece.bounds), line.drawn.min(piece.drawn));
                line.glyphs.append(&mut piece.glyphs);
            }
            None => lines.push(piece),
        }
    }
    lines
}
