//! The marks of a text as files have them, counted in characters.

use serde::{Deserialize, Serialize};

use crate::document::{Emphasis, Marks};

#[derive(Serialize, Deserialize)]
pub struct FileMark {
    style: Emphasis,
    from: usize,
    to: usize,
}

fn character_starts(text: &str) -> Vec<usize> {
    text.char_indices().map(|(start, _)| start).collect()
}

pub fn write_marks(marks: &Marks, text: &str) -> Option<Vec<FileMark>> {
    let starts = (!marks.is_empty()).then(|| character_starts(text))?;
    let count = |byte: usize| starts.partition_point(|&start| start < byte);
    Some(
        marks
            .iter()
            .map(|(style, range)| FileMark { style, from: count(range.start), to: count(range.end) })
            .collect(),
    )
}

/// A mark that reaches past the text ends with it.
pub fn read_marks(marks: Vec<FileMark>, text: &str) -> Marks {
    let starts = if marks.is_empty() { Vec::new() } else { character_starts(text) };
    let byte = |count: usize| starts.get(count).copied().unwrap_or(text.len());
    marks.into_iter().map(|mark| (mark.style, byte(mark.from)..byte(mark.to))).collect()
}
