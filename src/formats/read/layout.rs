//! Which pages of a document are imported, and how they are laid out.

use std::ops::RangeInclusive;
use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::document::Layout;
use crate::geometry::{WorldRect, WorldSize};

/// Pages as people list them: `1-3, 7, 10-`. None listed means all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageRanges(Vec<RangeInclusive<usize>>);

impl PageRanges {
    /// `indices` count from 0.
    pub(super) fn of(indices: &[usize]) -> Self {
        Self(indices.chunk_by(|a, b| a + 1 == *b).map(|run| run[0] + 1..=run[run.len() - 1] + 1).collect())
    }
}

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

    pub(super) fn places(&self, sizes: &[WorldSize]) -> Vec<WorldRect> {
        self.layout.places(self.notes, sizes)
    }
}
