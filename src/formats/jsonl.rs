//! JSON Lines: one item a line, in stacking order.

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Import, Progress};
use crate::document::{DocumentLayer, Sample, Stamper, Stroke, StrokeHead, StrokeStyle, Strokes};
use crate::geometry::WorldPoint;

/// What one thread parses at a time.
const BLOCK_BYTES: u64 = 1 << 20;
/// Room for a stroke of a million points, spelled at length.
const LONGEST_LINE: u64 = 128 << 20;
/// What one thread writes at a time.
const STROKES_A_BLOCK: usize = 2048;

#[derive(Deserialize)]
#[serde(expecting = "one item in braces, such as {\"type\":\"stroke\", ...}")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    points: Option<Vec<Point>>,
    width: Option<f32>,
    #[serde(borrow, alias = "colour")]
    color: Option<Text<'a>>,
}

/// Serde borrows a `Cow` only when it is a field by itself.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

struct Point(Sample);

impl<'de> Deserialize<'de> for Point {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct TwoOrThree;

        impl<'de> Visitor<'de> for TwoOrThree {
            type Value = Point;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a point, as [x, y] or [x, y, pressure]")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut numbers: A) -> Result<Point, A::Error> {
                let mut required =
                    |count| numbers.next_element()?.ok_or_else(|| A::Error::invalid_length(count, &self));
                let position = WorldPoint::new(required(0)?, required(1)?);
                let pressure = numbers.next_element::<f64>()?;
                if pressure.is_some() && numbers.next_element::<IgnoredAny>()?.is_some() {
                    return Err(A::Error::invalid_length(4, &self));
                }
                Ok(Point(Sample { position, pressure: pressure.unwrap_or(1.0) }))
            }
        }
        deserializer.deserialize_seq(TwoOrThree)
    }
}

/// Whole lines, with the number of the first and an identity for each that is not blank.
struct Block {
    text: Vec<u8>,
    first_line: usize,
    stamper: Stamper,
}

pub(super) fn import(import: &mut Import, file: File, progress: &dyn Progress) -> Result<()> {
    let decoded =
        encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    let (mut input, mut next_line, mut any) = (BufReader::new(decoded), 1, false);
    let mut blocks = Vec::new();
    loop {
        let (parsed, next) = rayon::join(
            || blocks.into_par_iter().map(parse).collect::<Vec<_>>(),
            || read_blocks(&mut input, &mut next_line, &mut import.stamper, progress),
        );
        for strokes in parsed {
            let strokes = strokes?;
            any |= !strokes.heads.is_empty();
            import.add_strokes(strokes)?;
        }
        blocks = next?;
        if blocks.is_empty() {
            ensure!(any, "the file is empty but for blank lines");
            return Ok(());
        }
    }
}

fn read_blocks(
    input: &mut impl BufRead,
    next_line: &mut usize,
    stamper: &mut Stamper,
    progress: &dyn Progress,
) -> Result<Vec<Block>> {
    let mut blocks = Vec::new();
    for _ in 0..8 * rayon::current_num_threads() {
        let mut text = Vec::with_capacity(BLOCK_BYTES as usize * 9 / 8);
        if input.take(BLOCK_BYTES).read_to_end(&mut text)? == 0 {
            break;
        }
        let rest = input.take(LONGEST_LINE).read_until(b'\n', &mut text)?;
        let first_line = *next_line;
        *next_line += line_ends(&text).count();
        ensure!(
            (rest as u64) < LONGEST_LINE,
            "line {next_line}: the line is longer than 128 MB; put each item on a line of its own"
        );
        progress.advance(text.len() as u64)?;
        blocks.push(Block { stamper: stamper.split_off(lines(&text).count() as u32), text, first_line });
    }
    Ok(blocks)
}

/// LF, CRLF or a lone CR.
fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

/// Those that are not blank, each with its position among all.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    let all = line_ends(text)
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    all.enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
}

fn parse(mut block: Block) -> Result<Strokes> {
    let mut strokes = Strokes::default();
    for (offset, text) in lines(&block.text) {
        let mut add = || -> Result<()> {
            ensure!(
                !text.trim_ascii().starts_with(b"["),
                "this is a JSON array; put one item on each line, with no brackets or commas around them"
            );
            let line: Line<'_> = serde_json::from_slice(text).map_err(explain)?;
            ensure!(
                line.kind.trim().eq_ignore_ascii_case("stroke"),
                "the type \"{:.40}\" is not known; the only type is \"stroke\"",
                line.kind
            );
            let missing = |field| anyhow!("the stroke has no \"{field}\"");
            let samples: Vec<_> =
                line.points.ok_or_else(|| missing("points"))?.into_iter().map(|point| point.0).collect();
            let width = line.width.ok_or_else(|| missing("width"))?;
            let color = line.color.ok_or_else(|| missing("color"))?.0.parse().map_err(anyhow::Error::msg)?;
            Ok(strokes.push(block.stamper.stamp(), StrokeStyle { width, color }, &samples)?)
        };
        add().with_context(|| format!("line {}", block.first_line + offset))?;
    }
    strokes.heads.shrink_to_fit();
    strokes.bytes.shrink_to_fit();
    Ok(strokes)
}

/// Without serde's own line number, which counts from the start of the line.
fn explain(error: serde_json::Error) -> anyhow::Error {
    let (column, text) = (error.column(), error.to_string());
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    match error.classify() {
        serde_json::error::Category::Eof => anyhow!(
            "the line ends in the middle of an item; the file is cut off, or the item spans several lines"
        ),
        serde_json::error::Category::Syntax => anyhow!("column {column}: this is not JSON ({cause})"),
        _ => anyhow!("column {column}: {:.200}", cause.replace("f64", "a number").replace("f32", "a number")),
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "stroke")]
struct WrittenStroke {
    points: Vec<[f64; 3]>,
    width: f32,
    color: String,
}

/// Writes the board's strokes. Pages have no line yet, and are left out.
pub fn write_jsonl(layer: &DocumentLayer, path: &Path, progress: &dyn Progress) -> Result<()> {
    super::write_whole(path, |output| {
        let items: Vec<_> = layer.items().filter_map(|(_, item)| item.strokes()).collect();
        let loaded: Vec<_> = items
            .into_par_iter()
            .map(|(chunk, range)| Ok((chunk.strokes()?, range)))
            .collect::<Result<_>>()?;
        let mut strokes: Vec<_> = loaded
            .iter()
            .flat_map(|(strokes, range)| range.clone().map(|index| strokes.get(index)))
            .collect();
        strokes.par_sort_unstable_by_key(|stroke| stroke.head.identity);

        progress.begin(&format!("Writing {}", crate::files::name(path)), strokes.len() as u64);
        for round in strokes.chunks(4 * rayon::current_num_threads() * STROKES_A_BLOCK) {
            let blocks: Vec<_> = round.par_chunks(STROKES_A_BLOCK).map(spell).collect::<Result<_>>()?;
            blocks.iter().try_for_each(|block| output.write_all(block))?;
            progress.advance(round.len() as u64)?;
        }
        Ok(())
    })
}

fn spell(strokes: &[Stroke<'_>]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for stroke in strokes {
        // A hundredth of a step hides the noise of binary fractions, and reads back to the same
        // steps, provided that the first point, from which they count, is exact.
        let precision = 10f64.powf(2.0 - StrokeHead::step(stroke.head.grain).log10().floor()).max(1.0);
        let tidy = |value: f64| (value * precision).round() / precision + 0.0;
        let mut points: Vec<_> = stroke
            .samples()
            .map(|Sample { position, pressure }| [tidy(position.x), tidy(position.y), pressure])
            .collect();
        let Some(first) = points.first_mut() else { bail!("the board is damaged: a stroke has no points") };
        first[..2].copy_from_slice(&stroke.head.origin.to_array());
        let StrokeStyle { width, color } = stroke.head.style;
        serde_json::to_writer(&mut text, &WrittenStroke { points, width, color: color.to_string() })?;
        text.push(b'\n');
    }
    Ok(text)
}
