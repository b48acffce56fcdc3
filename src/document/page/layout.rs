//! How the pages of a document are laid out.

use serde::{Deserialize, Serialize};

use crate::geometry::{WorldPoint, WorldRect, WorldSize};

/// In `columns`, a document up to this long is still one column.
const SHORTEST_COLUMN: usize = 25;
const PAGE_GAP: f64 = 32.0;
/// The room beside a page is this share of its width.
const ROOM_FOR_NOTES: f64 = 0.6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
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

impl Layout {
    pub const ALL: [Self; 5] = [Self::Column, Self::Columns, Self::Row, Self::Grid, Self::Spreads];

    /// The places start at (0, 0), and lie on whole units.
    pub fn places(self, has_room_for_notes: bool, sizes: &[WorldSize]) -> Vec<WorldRect> {
        let widest = |sizes: &[WorldSize]| sizes.iter().map(|size| size.width).fold(0.0, f64::max);
        let tallest = |sizes: &[WorldSize]| sizes.iter().map(|size| size.height).fold(0.0, f64::max);
        let gap = |width: f64| if has_room_for_notes { ROOM_FOR_NOTES * width + PAGE_GAP } else { PAGE_GAP };
        let (mut rects, mut corner, count) = (Vec::new(), WorldPoint::zero(), sizes.len().max(1));
        let mut put = |x: f64, y: f64, size: WorldSize| {
            rects.push(WorldRect::from_origin_and_size(WorldPoint::new(x, y).round(), size))
        };
        match self {
            Self::Column | Self::Columns => {
                let longest = if self == Self::Column { count } else { SHORTEST_COLUMN.max(count.isqrt()) };
                let columns = count.div_ceil(longest);
                for column in sizes.chunks(count.div_ceil(columns)) {
                    let width = widest(column);
                    for &size in column {
                        put(corner.x + (width - size.width) / 2.0, corner.y, size);
                        corner.y += size.height + PAGE_GAP;
                    }
                    let notes = f64::from(has_room_for_notes) * width * ROOM_FOR_NOTES;
                    corner = WorldPoint::new(corner.x + width * (1.0 + ROOM_FOR_NOTES) + notes, 0.0);
                }
            }
            Self::Row | Self::Grid => {
                let width = widest(sizes);
                let length = if self == Self::Row { count } else { (count as f64).sqrt().ceil() as usize };
                for row in sizes.chunks(length) {
                    for &size in row {
                        put(corner.x, corner.y, size);
                        let taken = if self == Self::Row { size.width } else { width };
                        corner.x += taken + gap(taken);
                    }
                    corner = WorldPoint::new(0.0, corner.y + tallest(row) + PAGE_GAP);
                }
            }
            // The first page is a right-hand one. There is room for notes on the outer sides.
            Self::Spreads => {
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
