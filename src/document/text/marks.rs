//! Styles that apply to a part of a text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Emphasis {
    Bold,
    Italic,
    Underline,
    Strikethrough,
    Code,
    /// These two are for whole lines.
    Heading,
    Subheading,
}

impl Emphasis {
    pub const ALL: [Self; 7] = [
        Self::Bold,
        Self::Italic,
        Self::Underline,
        Self::Strikethrough,
        Self::Code,
        Self::Heading,
        Self::Subheading,
    ];

    pub fn is_heading(self) -> bool {
        matches!(self, Self::Heading | Self::Subheading)
    }
}

/// The ranges are in bytes, and sorted. Two of the same kind never touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(Vec<(Emphasis, Range<usize>)>);

impl FromIterator<(Emphasis, Range<usize>)> for Marks {
    fn from_iter<I: IntoIterator<Item = (Emphasis, Range<usize>)>>(marks: I) -> Self {
        let mut marks = Vec::from_iter(marks.into_iter().filter(|(_, range)| !range.is_empty()));
        marks.sort_by_key(|(emphasis, range)| (*emphasis, range.start));
        marks.dedup_by(|(emphasis, range), (earlier, joined)| {
            let touches = emphasis == earlier && range.start <= joined.end;
            joined.end = if touches { joined.end.max(range.end) } else { joined.end };
            touches
        });
        Self(marks)
    }
}

impl Marks {
    pub const MOST: usize = 10_000;

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Emphasis, Range<usize>)> + Clone {
        self.0.iter().cloned()
    }

    /// Returns whether one mark of this kind has all of `range`.
    pub fn covers(&self, emphasis: Emphasis, range: Range<usize>) -> bool {
        let before = self.0.partition_point(|(kind, own)| (*kind, own.start) <= (emphasis, range.start));
        self.0[..before].last().is_some_and(|(kind, own)| *kind == emphasis && range.end <= own.end)
    }

    pub fn set(&mut self, range: Range<usize>, emphasis: Emphasis, is_on: bool) {
        let outside = |(kind, own): (Emphasis, Range<usize>)| match kind == emphasis {
            true => [(kind, own.start..own.end.min(range.start)), (kind, own.start.max(range.end)..own.end)],
            false => [(kind, own), (kind, 0..0)],
        };
        *self = self.iter().flat_map(outside).chain(is_on.then(|| (emphasis, range.clone()))).collect();
    }

    /// Follows an edit that has replaced `old` by `length` bytes. Those get no mark.
    pub fn replace(&mut self, old: Range<usize>, length: usize) {
        let after = |at: usize| at.max(old.end) - old.len() + length;
        let around = |(kind, own): (Emphasis, Range<usize>)| {
            [(kind, own.start..own.end.min(old.start)), (kind, after(own.start)..after(own.end))]
        };
        *self = self.iter().flat_map(around).collect();
    }

    /// Returns the marks of the text `old` as they lie on the same letters of `new`.
    pub fn carried_over(&self, old: &str, new: &str) -> Self {
        if self.is_empty() || old == new {
            return self.clone();
        }
        let diff = similar::TextDiff::from_words(old, new);
        let (mut kept, mut from, mut to) = (Vec::new(), 0, 0);
        for change in diff.iter_all_changes() {
            let length = change.value().len();
            kept.extend((change.tag() == similar::ChangeTag::Equal).then_some((from, to, length)));
            (from, to) = (
                from + change.old_index().map_or(0, |_| length),
                to + change.new_index().map_or(0, |_| length),
            );
        }
        // A mark on a word that has changed goes on all that has taken its place.
        let moved = |(kind, own): (Emphasis, Range<usize>)| {
            let before = kept[..kept.partition_point(|word| word.0 <= own.start)].last();
            let after = kept.get(kept.partition_point(|word| word.0 + word.2 < own.end));
            let start = before.map_or(0, |&(from, to, length)| to + length.min(own.start - from));
            (kind, start..after.map_or(new.len(), |&(from, to, _)| to + own.end.saturating_sub(from)))
        };
        self.iter().map(moved).collect()
    }

    /// Divides `range` where any mark starts or ends.
    pub fn pieces(&self, range: Range<usize>) -> Vec<Range<usize>> {
        let cuts = self.iter().flat_map(|(_, own)| [own.start, own.end]).filter(|cut| range.contains(cut));
        let mut cuts = Vec::from_iter(cuts.chain([range.start, range.end]));
        cuts.sort_unstable();
        cuts.dedup();
        cuts.array_windows().map(|&[start, end]| start..end).collect()
    }
}
