//! Which pages of a document are imported, and how they are laid out.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::geometry::{WorldPoint, WorldRect, WorldSize};

/// In `columns`, a document up to this long is still one column.
const SHORTEST_COLUMN: usize = 25;
const PAGE_GAP: f64 = 32.0;
/// The room beside a page is this share of its width.
const ROOM_FOR_NOTES: f64 = 0.6;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Layout {
    /// One column, which `auto` means too
    #[default]
    #[value(alias = "auto")]
    Column,
    /// Several columns side by side, past 25 pages
    Columns,
    Row,
    Grid,
    /// Facing pages, as in a book
    Spreads,
}

/// Pages as people list them: `1-3, 7, 10-`. None listed means all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageRanges(Vec<RangeInclusive<usize>>);

impl FromStr for PageRanges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let number = |text: &str, default| {
                if text.trim().is_empty() { Some(default) } else { text.trim().parse().ok() }
            };
            match number(first, 1).zip(number(last, usize::MAX)) {
                Some((first @ 1.., last)) if first <= last => Ok(first..=last),
                _ => Err(format!("\"{}\" is not like 1-3,7,10- (pages count from 1)", part.trim())),
            }
        };
        let parts = text.split([',', ';']).filter(|part| !part.trim().is_empty());
        parts.map(range).collect::<Result<_, _>>().map(Self)
    }
}

#[derive(Clone, Debug, Default, PartialEq, clap::Args)]
pub struct Arrangement {
    /// Only these pages of each PDF, such as 1-3,7,10-
    #[arg(long, value_name = "LIST", default_value = "", hide_default_value = true)]
    pub pages: PageRanges,
    /// How pages are laid out
    #[arg(long, value_enum, default_value_t)]
    pub layout: Layout,
    /// Leave room for notes beside each page
    #[arg(long)]
    pub notes: bool,
}

impl Arrangement {
    /// Returns the chosen pages, from 0, in the document's order.
    pub(super) fn chosen(&self, count: usize) -> Result<Vec<usize>> {
        let PageRanges(ranges) = &self.pages;
        let ends = ranges.iter().flat_map(|range| [*range.start(), *range.end()]);
        let named = ends.filter(|&number| number != usize::MAX).max();
        ensure!(named <= Some(count), "there is no page {}; it has {count}", named.unwrap_or_default());
        let is_chosen = |number| ranges.is_empty() || ranges.iter().any(|range| range.contains(&number));
        Ok((0..count).filter(|index| is_chosen(index + 1)).collect())
    }

    /// The places start at (0, 0), and lie on whole units.
    pub(super) fn places(&self, sizes: &[WorldSize]) -> Vec<WorldRect> {
        let widest = |sizes: &[WorldSize]| sizes.iter().map(|size| size.width).fold(0.0, f64::max);
        let tallest = |sizes: &[WorldSize]| sizes.iter().map(|size| size.height).fold(0.0, f64::max);
        let gap = |width: f64| if self.notes { ROOM_FOR_NOTES * width + PAGE_GAP } else { PAGE_GAP };
        let (mut rects, mut corner, count) = (Vec::new(), WorldPoint::zero(), sizes.len().max(1));
        let mut put = |x: f64, y: f64, size: WorldSize| {
            rects.push(WorldRect::from_origin_and_size(WorldPoint::new(x, y).round(), size))
        };
        match self.layout {
            Layout::Column | Layout::Columns => {
                let longest =
                    if self.layout == Layout::Column { count } else { SHORTEST_COLUMN.max(count.isqrt()) };
                let columns = count.div_ceil(longest);
                for column in sizes.chunks(count.div_ceil(columns)) {
                    let width = widest(column);
                    for &size in column {
                        put(corner.x + (width - size.width) / 2.0, corner.y, size);
                        corner.y += size.height + PAGE_GAP;
                    }
                    let notes = f64::from(self.notes) * width * ROOM_FOR_NOTES;
                    corner = WorldPoint::new(corner.x + width * (1.0 + ROOM_FOR_NOTES) + notes, 0.0);
                }
            }
            Layout::Row | Layout::Grid => {
                let width = widest(sizes);
                let length =
                    if self.layout == Layout::Row { count } else { (count as f64).sqrt().ceil() as usize };
                for row in sizes.chunks(length) {
                    for &size in row {
                        put(corner.x, corner.y, size);
                        let taken = if self.layout == Layout::Row { size.width } else { width };
                        corner.x += taken + gap(taken);
                    }
                    corner = WorldPoint::new(0.0, corner.y + tallest(row) + PAGE_GAP);
                }
            }
            // The first page is a right-hand one. There is room for notes on the outer sides.
            Layout::Spreads => {
                let (spine, (cover, rest)) = (widest(sizes), sizes.split_at(sizes.len().min(1)));
                for (number, spread) in [cover].into_iter().chain(rest.chunks(2)).enumerate() {
                    for (side, &size) in spread.iter().enumerate() {
                        let is_left = number > 0 && side == 0;
                        put(
                            if is_left { spine - size.width } else { spine + PAGE_GAP / 4.0 },
                            corner.y,
                            size,
                        );
                    }
                    corner.y += tallest(spread) + PAGE_GAP;
                }
            }
        }
        rects
    }
}
