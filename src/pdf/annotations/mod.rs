//! A page's annotations: reading them, writing ours, and drawing them into the page.

pub(super) mod appearance;
mod date;
mod entries;
pub(super) mod flatten;
pub(super) mod read;
pub(super) mod write;

/// These keys are ours. They hold what the standard ones cannot, so that a mark comes back as it was.
const RECORD_KEY: &str = "QuadrilleRecord";
const PRESSURES_KEY: &str = "QuadrillePressures";
/// It has the date, the colour and the text that an annotation was written with. If any of those differs,
/// another program has edited it, and the record is out of date.
const CHECKSUM_KEY: &str = "QuadrilleChecksum";

fn checksum(date: &str, color: crate::geometry::Color, text: &str) -> i64 {
    i64::from(crc32fast::hash(format!("{date} {color} {text}").as_bytes()) >> 1)
}
