//! Reading JSON Lines: one item a line, in stacking order.

mod checked;
mod layers;

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::{Error, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Import;
use super::drawing::from_base64;
use crate::document::{
    Attachment, BoardSettings, Bookmark, IdAllocator, Invalid, ItemId, Ruling, Sample, StrokeStyle, Strokes,
    Tags, ZKey,
};
use crate::formats::{IoContext, Progress};
use crate::geometry::{Color, Dash, WorldPoint};
use crate::store::MAX_ATTACHMENT_BYTES;
use crate::store::record::{BASE_LAYER, IdDecoder, Name, Record, TYPES, given, named_parent, unknown_type};
use checked::Checked;
use layers::FileLayers;

/// One thread parses this much at a time.
const BLOCK_BYTES: u64 = 1 << 20;
/// This leaves room for a stroke of a million points, spelled at length.
const LONGEST_LINE: u64 = 128 << 20;

#[derive(Deserialize)]
#[serde(expecting = "one item in braces, such as {\"type\":\"stroke\", ...}")]
struct Line<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    points: Option<Vec<Point>>,
    width: Option<f32>,
    #[serde(borrow, alias = "colour")]
    color: Option<Text<'a>>,
    fill: Option<Color>,
    dash: Option<Dash>,
    highlighter: Option<bool>,
    id: Option<Name>,
    group: Option<Name>,
    subgroups: Option<Vec<u32>>,
    layer: Option<Name>,
    locked: Option<bool>,
    #[serde(default, deserialize_with = "given")]
    parent: Option<Option<Name>>,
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
                let pressure = numbers.next_element::<Option<f64>>()?;
                if pressure.is_some() && numbers.next_element::<IgnoredAny>()?.is_some() {
                    return Err(A::Error::invalid_length(4, &self));
                }
                Ok(Point(Sample { position, pressure: pressure.flatten().unwrap_or(1.0) }))
            }
        }
        deserializer.deserialize_seq(TwoOrThree)
    }
}

/// Whole lines, with the number of the first and a key for each that is not blank.
struct Block {
    text: Vec<u8>,
    first_line: usize,
    ids: IdAllocator,
}

/// A line that is not a stroke. These are few, and depend on those before them.
struct Other {
    text: Vec<u8>,
    number: usize,
    z_key: ZKey,
}

#[derive(Default)]
struct Parsed {
    strokes: Vec<(Tags, Strokes)>,
    others: Vec<Other>,
    layers: FileLayers,
}

#[derive(Deserialize)]
struct BoardLine {
    paper: Option<Ruling>,
    bookmarks: Option<Vec<Bookmark>>,
}

#[derive(Deserialize)]
struct FileLine {
    id: String,
    name: Option<String>,
    data: String,
}

/// Names count within one file, so importing it twice makes two of everything.
#[derive(Default)]
struct Names {
    salt: RandomState,
    /// It is set if the file's base layer can become the board's.
    shares_base_layer: bool,
    files: FxHashMap<String, Arc<Attachment>>,
    /// These are the id, the name and the bytes so far of the file whose lines are being read.
    unfinished: Option<(String, String, Vec<u8>)>,
}

impl IdDecoder for Names {
    fn item(&self, name: &str) -> ItemId {
        ItemId { batch: self.salt.hash_one(name), serial: 0 }
    }

    fn group(&self, name: &str) -> u64 {
        self.salt.hash_one(name) | 1
    }

    fn layer(&self, name: &str) -> u64 {
        if name == BASE_LAYER && self.shares_base_layer { 0 } else { self.group(name) }
    }

    fn file(&self, name: &str) -> Option<Arc<Attachment>> {
        self.files.get(name).cloned()
    }
}

impl Names {
    fn finish_file(&mut self) {
        self.files
            .extend(self.unfinished.take().map(|(id, name, bytes)| (id, Attachment::in_memory(name, bytes))));
    }

    /// An item that is named has the id that its name leads to.
    fn identify(&self, z_key: ZKey, name: Option<&str>) -> ZKey {
        ZKey { id: name.map_or(z_key.id, |name| self.item(name)), ..z_key }
    }
}

pub(super) fn import(import: &mut Import, file: File, io: IoContext<'_>) -> Result<()> {
    let (mut input, mut next_line, mut any) = (BufReader::new(crate::files::decoded(file)), 1, false);
    let (mut blocks, mut names, mut ids) = (Vec::new(), Names::default(), FxHashSet::default());
    let (mut checked, mut layers) = (Checked::default(), FileLayers::default());
    names.shares_base_layer = import.is_first_on_board();
    import.result.is_at_drop_target = false;
    loop {
        let (parsed, next) = rayon::join(
            || blocks.into_par_iter().map(|block| parse(block, &names)).collect::<Vec<_>>(),
            || read_blocks(&mut input, &mut next_line, &mut import.ids, io.progress),
        );
        for block in parsed {
            let Parsed { strokes, others, layers: used } = block?;
            layers.append(used);
            any |= !(strokes.is_empty() && others.is_empty());
            strokes.into_iter().try_for_each(|(tags, strokes)| import.add_strokes(tags, strokes))?;
            for other in others {
                add_other(import, &other, &mut names, &mut ids, &mut checked, &mut layers, io)
                    .with_context(|| format!("line {}", other.number))?;
            }
        }
        blocks = next?;
        if blocks.is_empty() {
            ensure!(any, "the file is empty but for blank lines");
            import.add_layers(layers.finish(&names)?)?;
            return checked.finish(io);
        }
    }
}

fn add_other(
    import: &mut Import,
    Other { text, z_key, number }: &Other,
    names: &mut Names,
    ids: &mut FxHashSet<Name>,
    checked: &mut Checked,
    layers: &mut FileLayers,
    io: IoContext<'_>,
) -> Result<()> {
    match kind_of(text)?.as_str() {
        "board" => {
            let BoardLine { paper, bookmarks } = serde_json::from_slice(text).map_err(explain)?;
            let (paper, bookmarks) = (paper.unwrap_or_default(), bookmarks.unwrap_or_default());
            let settings = BoardSettings { paper, bookmarks, ..BoardSettings::default() };
            settings.bookmarks.iter().try_for_each(|bookmark| Invalid::check_sheet(bookmark.area))?;
            import.result.settings.merge(settings);
        }
        "layer" => layers.add(serde_json::from_slice(text).map_err(explain)?, names)?,
        "file" => {
            let FileLine { id, name, data } = serde_json::from_slice(text).map_err(explain)?;
            if names.unfinished.as_ref().is_some_and(|file| file.0 != id) {
                names.finish_file();
            }
            let (_, _, bytes) =
                names.unfinished.get_or_insert_with(|| (id.clone(), name.unwrap_or(id), Vec::new()));
            bytes.extend(from_base64(&data).context("its \"data\" is not base64")?);
            ensure!(bytes.len() as u64 <= MAX_ATTACHMENT_BYTES, "the limit for a PDF or a picture is 2 GB");
        }
        kind if TYPES.contains(&kind) => {
            let mut record = serde_json::from_slice::<Record>(text).map_err(explain)?.portable();
            if let Some(latex) = record.latex_to_typeset().filter(|_| kind == "formula") {
                let formula = io.assets.workers.typeset(latex).context("its LaTeX cannot be typeset")?;
                record = record.with_outlines(&formula);
            }
            ensure!(record.id.clone().is_none_or(|id| ids.insert(id)), "an earlier item has the same \"id\"");
            record.layer_name().into_iter().for_each(|name| layers.note_use(name, *number));
            // The file's slides come after those that the board has.
            let slide = record.slide().map(|slide| import.first_order as f64 + slide);
            record = record.with_slide(slide);
            names.finish_file();
            let z_key = names.identify(*z_key, record.id.as_ref().map(|id| &*id.0));
            let item = record.into_item(z_key, names)?;
            checked.check(&item, *number, io)?;
            import.add_items(vec![item])?;
        }
        // The type is checked before the fields, or a mistyped stroke would be blamed for its pressures.
        kind => bail!(unknown_type(kind)),
    }
    Ok(())
}

fn kind_of(text: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(expecting = "one item in braces, such as {\"type\":\"stroke\", ...}")]
    struct Kind {
        r#type: String,
    }
    Ok(serde_json::from_slice::<Kind>(text).map_err(explain)?.r#type.trim().to_ascii_lowercase())
}

fn read_blocks(
    input: &mut impl BufRead,
    next_line: &mut usize,
    ids: &mut IdAllocator,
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
        blocks.push(Block { ids: ids.split_off(lines(&text).count() as u32), text, first_line });
    }
    Ok(blocks)
}

/// A line ends in LF, CRLF or a lone CR.
fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n"))
}

/// Returns the lines that are not blank, each with its position among all.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut start = 0;
    let all = line_ends(text)
        .chain([text.len()])
        .map(move |end| &text[std::mem::replace(&mut start, end + 1)..end]);
    all.enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
}

fn parse(mut block: Block, names: &Names) -> Result<Parsed> {
    let mut parsed = Parsed::default();
    for (offset, text) in lines(&block.text) {
        let (number, z_key) = (block.first_line + offset, block.ids.allocate());
        let mut add = || -> Result<()> {
            ensure!(
                !text.trim_ascii().starts_with(b"["),
                "this is a JSON array; put one item on each line, with no brackets or commas around them"
            );
            match serde_json::from_slice::<Line<'_>>(text) {
                Ok(line) if line.kind.trim().eq_ignore_ascii_case("stroke") => {
                    line.layer.iter().for_each(|name| parsed.layers.note_use(name, number));
                    add_stroke(line, z_key, names, &mut parsed.strokes)
                }
                Err(error) if kind_of(text).ok().is_none_or(|kind| kind == "stroke") => Err(explain(error)),
                _ => {
                    parsed.others.push(Other { text: text.to_vec(), number, z_key });
                    Ok(())
                }
            }
        };
        add().with_context(|| format!("line {number}"))?;
    }
    for (_, strokes) in &mut parsed.strokes {
        strokes.heads.shrink_to_fit();
        strokes.bytes.shrink_to_fit();
    }
    Ok(parsed)
}

fn add_stroke(line: Line<'_>, z_key: ZKey, names: &Names, batches: &mut Vec<(Tags, Strokes)>) -> Result<()> {
    let missing = |field| anyhow!("the stroke has no \"{field}\"");
    let samples: Vec<_> =
        line.points.ok_or_else(|| missing("points"))?.into_iter().map(|point| point.0).collect();
    let width = line.width.ok_or_else(|| missing("width"))?;
    let color = line.color.ok_or_else(|| missing("color"))?.0.parse().map_err(anyhow::Error::msg)?;
    let (fill, dash) = (line.fill.unwrap_or(Color::CLEAR), line.dash.unwrap_or_default());
    let style = StrokeStyle { width, color, fill, dash, highlights: line.highlighter == Some(true) };
    let tags = Tags {
        subgroups: line.subgroups.into_iter().flatten().filter(|_| line.group.is_some()).collect(),
        layer: line.layer.map_or(0, |name| names.layer(&name.0)),
        group: line.group.map_or(0, |name| names.group(&name.0)),
        locked: line.locked == Some(true),
        parent: named_parent(&line.parent, names),
    };
    let batch = batches.pop_if(|last| last.0 == tags).unwrap_or((tags, Strokes::default()));
    let z_key = names.identify(z_key, line.id.as_ref().map(|id| &*id.0));
    Ok(batches.push_mut(batch).1.push(z_key, style, &samples)?)
}

/// It leaves out serde's own line number, which counts from the start of the line.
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
