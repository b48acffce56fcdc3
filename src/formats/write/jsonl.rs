//! Writing JSON Lines: the board's settings, its files, its pages, and then its items in stacking order.

use std::io::Write;

use anyhow::{Result, bail};
use base64::Engine;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Drawable, Export, LoadedItems};
use crate::document::{
    Attachment, BoardSettings, Item, ItemId, PageFinder, Sample, Stroke, StrokeHead, Tags,
};
use crate::formats::IoContext;
use crate::geometry::{Color, Dash};
use crate::store::record::{BASE_LAYER, IdEncoder, Record, is_default};

/// One line has this many pieces of a file, so that no line is too long to read back.
const PIECES_A_LINE: usize = 24;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    Board(&'a BoardSettings),
    Layer {
        id: String,
        name: &'a str,
        #[serde(skip_serializing_if = "is_default")]
        hidden: bool,
        #[serde(skip_serializing_if = "is_default")]
        locked: bool,
        #[serde(skip_serializing_if = "is_default")]
        private: bool,
    },
    File {
        id: String,
        name: &'a str,
        data: String,
    },
    Stroke {
        points: Vec<[f64; 3]>,
        width: f32,
        color: Color,
        #[serde(skip_serializing_if = "is_default")]
        fill: Option<Color>,
        #[serde(skip_serializing_if = "is_default")]
        dash: Dash,
        #[serde(skip_serializing_if = "is_default")]
        highlighter: bool,
        #[serde(skip_serializing_if = "is_default")]
        id: Option<String>,
        #[serde(skip_serializing_if = "is_default")]
        group: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        subgroups: Vec<u32>,
        #[serde(skip_serializing_if = "is_default")]
        layer: Option<String>,
        #[serde(skip_serializing_if = "is_default")]
        locked: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        parent: Option<Option<String>>,
    },
}

/// Things are numbered in order of appearance, so that the same board always gives the same text.
#[derive(Default)]
struct Names {
    targets: FxHashMap<ItemId, usize>,
    groups: FxHashMap<u64, usize>,
    files: FxHashMap<i64, usize>,
    finder: PageFinder,
    layers: crate::document::Layers,
}

impl Names {
    /// A note that lies near a page but belongs to none says so, or importing it would give it that page.
    fn parent(&self, note: Drawable<'_>) -> Option<Option<String>> {
        let page = note
            .tags()
            .parent
            .map(|parent| parent.page)
            .filter(|&page| self.finder.parent_number(page).is_some());
        (page.is_some() || self.finder.reaches(note.bounds())).then(|| page.map(|page| self.item(page)))
    }
}

/// Returns whether it is new.
fn number<K: Eq + std::hash::Hash>(names: &mut FxHashMap<K, usize>, key: K) -> bool {
    let next = names.len() + 1;
    *names.entry(key).or_insert(next) == next
}

impl IdEncoder for Names {
    fn item(&self, id: ItemId) -> String {
        self.targets.get(&id).map(usize::to_string).unwrap_or_default()
    }

    fn group(&self, group: u64) -> String {
        self.groups[&group].to_string()
    }

    fn layer(&self, layer: u64) -> Option<String> {
        let rank = self.layers.rank(layer);
        self.layers
            .get(layer)
            .map(|layer| if layer.id == 0 { BASE_LAYER.into() } else { format!("layer-{}", rank + 1) })
    }

    fn file(&self, file: &Attachment) -> String {
        self.files[&file.id].to_string()
    }
}

pub(super) fn write(export: &Export, output: &mut dyn Write, io: IoContext<'_>) -> Result<()> {
    let (loaded, mut names) = (LoadedItems::new(export.items.iter())?, Names::default());
    let (drawables, mut files) = (
        loaded.drawables(&export.settings.layers),
        Vec::from_iter(loaded.pages.iter().filter_map(|page| Some(&page.pdf()?.file))),
    );
    let frames = loaded.objects.iter().filter(|object| object.kind.is_frame()).cloned().collect();
    (names.finder, names.layers) =
        (PageFinder::new(loaded.pages.clone()).with_frames(frames), export.settings.layers.clone());

    for drawable in &drawables {
        if let Drawable::Object(object) = drawable {
            files.extend(object.kind.attachment());
            object.anchors().for_each(|anchor| _ = number(&mut names.targets, anchor.target));
        }
        if let group @ 1.. = drawable.tags().group {
            number(&mut names.groups, group);
        }
    }
    for page in &loaded.pages {
        number(&mut names.targets, page.z_key.id);
        number(&mut names.groups, page.document.id);
    }
    for frame in &names.finder.frames {
        number(&mut names.targets, frame.z_key.id);
    }
    files.retain(|file| number(&mut names.files, file.id));

    let settings = export.settings.portable(&names.finder);
    if settings != BoardSettings::default() {
        line(output, &Line::Board(&settings))?;
    }
    let is_used = |id| drawables.iter().any(|drawable| drawable.tags().layer == id);
    for layer in names.layers.iter().filter(|layer| !layer.deleted || is_used(layer.id)) {
        let (id, &crate::document::Layer { hidden, locked, private, .. }) =
            (names.layer(layer.id).unwrap_or_default(), layer);
        line(output, &Line::Layer { id, name: &layer.name, hidden, locked, private })?;
    }
    for file in files {
        for part in Vec::from_iter(0..file.piece_count()).chunks(PIECES_A_LINE) {
            let bytes =
                part.iter().map(|&index| file.pieces.piece(index)).collect::<Result<Vec<_>, _>>()?.concat();
            let data = base64::prelude::BASE64_STANDARD.encode(bytes);
            line(output, &Line::File { id: names.file(file), name: &file.name, data })?;
            io.progress.advance(0)?;
        }
    }
    let record = |item: Item, output: &mut dyn Write| {
        let id = item.z_key().and_then(|z_key| names.targets.get(&z_key.id)).map(usize::to_string);
        let parent = item
            .object()
            .filter(|object| !object.kind.is_frame())
            .and_then(|object| names.parent(Drawable::Object(object)));
        let slide = item
            .z_key()
            .and_then(|z_key| names.finder.parent_number(z_key.id)?.checked_sub(loaded.pages.len()));
        line(
            output,
            &Record::of(&item, &names).map(|record| {
                record
                    .portable()
                    .named(id)
                    .with_parent(parent)
                    .with_slide(slide.map(|slide| slide as f64 + 1.0))
            }),
        )
    };
    for page in &loaded.pages {
        record(Item::Page { page: page.clone(), drawn_by: None }, output)?;
    }
    super::serialize_all(&drawables, super::DRAWABLES_A_BLOCK, output, io, |&drawable, text| match drawable {
        Drawable::Stroke(stroke, tags) => line(text, &serialize(stroke, *tags, &names)?),
        Drawable::Object(object) => record(Item::Object(object.clone()), text),
    })
}

fn line<W: Write + ?Sized>(output: &mut W, line: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *output, line)?;
    Ok(output.write_all(b"\n")?)
}

fn serialize(stroke: Stroke<'_>, tags: Tags, names: &Names) -> Result<Line<'static>> {
    // A hundredth of a step hides the noise of binary fractions, and reads back to the same
    // steps, provided that the first point, from which they count, is exact.
    let precision = 10f64.powf(2.0 - StrokeHead::step(stroke.head.grain).log10().floor()).max(1.0);
    let tidy = |value: f64| (value * precision).round() / precision + 0.0;
    let point = |Sample { position, pressure }| [tidy(position.x), tidy(position.y), pressure];
    let mut points: Vec<_> = stroke.samples().map(point).collect();
    let Some(first) = points.first_mut() else { bail!("the board is damaged: a stroke has no points") };
    first[..2].copy_from_slice(&stroke.head.origin.to_array());
    let style = stroke.head.style;
    Ok(Line::Stroke {
        points,
        width: style.width,
        color: style.color,
        fill: Some(style.fill).filter(|fill| fill.is_visible()),
        dash: style.dash,
        highlighter: style.highlights,
        id: names.targets.get(&stroke.head.z_key.id).map(usize::to_string),
        group: (tags.group != 0).then(|| names.group(tags.group)),
        subgroups: tags.subgroups.iter().collect(),
        layer: names.layer(tags.layer),
        locked: tags.locked,
        parent: names.parent(Drawable::Stroke(stroke, &tags)),
    })
}
