//! Changed copies of items. Nothing on a board changes in place: it is replaced by one of these.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::{
    Align, Chunk, IdAllocator, Invalid, Item, ItemId, Object, ObjectKind, Stroke, StrokeStyle, Strokes, Tags,
    ZKey, by_chunk, pack,
};
use crate::geometry::{Color, Dash, Transform, growth, is_shift};

/// This many chunks are patched and stored at once, which bounds the memory used.
const CHUNKS_AT_ONCE: usize = 128;

/// Lengths are in units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Restyle {
    Color(Color),
    Width(f32),
    Fill(bool),
    Dash(Dash),
    TextSize(f64),
    Align(Align),
}

impl Restyle {
    pub fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Width(width) => Self::Width(width * factor as f32),
            Self::TextSize(size) => Self::TextSize(size * factor),
            other => other,
        }
    }
    pub fn apply(self, style: &mut StrokeStyle) {
        let tint = |color: Color| color.with_alpha(0x30);
        match self {
            Self::Color(color) => {
                style.color =
                    color.with_alpha(if style.color.is_visible() { style.color.0[3] } else { 0xff });
                style.fill = if style.fill.is_visible() { tint(color) } else { Color::CLEAR };
            }
            Self::Width(width) => style.width = width,
            Self::Fill(is_filled) => style.fill = if is_filled { tint(style.color) } else { Color::CLEAR },
            Self::Dash(dash) => style.dash = dash,
            Self::TextSize(_) | Self::Align(_) => {}
        }
    }

    pub fn apply_to(self, mut object: Object) -> Object {
        match (self, &object.kind, &mut object.text) {
            (Self::Color(color), ObjectKind::Note, _) => object.style.fill = color.as_paper(),
            (Self::Color(color), _, Some(text)) => text.color = color,
            (Self::TextSize(size), _, Some(text)) => text.size = size,
            (Self::Align(align), _, Some(text)) => text.align = align,
            _ => {}
        }
        if object.kind.is_shape() {
            self.apply(&mut object.style);
        }
        if let Self::TextSize(_) = self { object.fitted() } else { object }
    }
}

#[derive(Clone, Copy, Default)]
pub struct ItemPatch {
    pub by: Transform,
    /// If it is set, shapes and text keep the width of their lines and the size of their letters.
    pub keeps_weight: bool,
    pub restyle: Option<Restyle>,
    pub group: Option<u64>,
    pub locked: Option<bool>,
    /// It gives the items new places in the stack, in their old order.
    pub restack: Option<IdAllocator>,
    /// Copies have a salt that is not zero. It changes every id alike, so arrows and groups hold among them.
    pub salt: u64,
}

/// Takes finished chunks, and writes them to the board's file if there is one, which frees their memory.
pub type ChunkSink<'a> = &'a (dyn Fn(Vec<Chunk>) -> Vec<Item> + Sync);

pub fn keep_in_memory(chunks: Vec<Chunk>) -> Vec<Item> {
    chunks.into_iter().map(|chunk| Item::of_chunk(chunk.into())).collect()
}

impl ItemPatch {
    pub fn moving(by: Transform) -> Self {
        Self { by, ..Self::default() }
    }

    /// `ids` needs a key for each of the originals.
    pub fn copying(by: Transform, ids: IdAllocator) -> Self {
        Self { by, restack: Some(ids), salt: super::random_id() | 1, ..Self::default() }
    }

    pub fn makes_copies(&self) -> bool {
        self.salt != 0
    }

    /// Returns the changed copies. It may read the disk.
    pub fn apply(&self, items: &[Item], sink: ChunkSink<'_>) -> anyhow::Result<Vec<Item>> {
        let chunks = by_chunk(items);
        let mut ranked = Vec::new();
        if self.restack.is_some() {
            ranked.extend(items.iter().filter_map(Item::z_key));
            for (chunk, indices) in &chunks {
                let strokes = chunk.strokes()?;
                ranked.extend(indices.iter().map(|&index| strokes.get(index).head.z_key));
            }
            ranked.par_sort_unstable();
        }
        let rank = |old: ZKey| ranked.partition_point(|&other| other < old);
        let order = |old: ZKey| self.restack.map_or(old.order, |ids| ids.order_of(rank(old)));
        let z_key = |old: ZKey| ZKey { order: order(old), id: self.id(old.id) };

        let mut revised = Vec::new();
        for item in items {
            match item {
                Item::Object(object) => revised.push(Item::Object(self.object(object, z_key(object.z_key))?)),
                Item::Page { page, .. } => {
                    let mut page = page.transformed(&self.by);
                    Invalid::check_sheet(page.rect)?;
                    // A page's place in the stack is its number, which only a copy changes.
                    page.z_key = if self.makes_copies() { z_key(page.z_key) } else { page.z_key };
                    revised.push(Item::of_page(page));
                }
                _ => {}
            }
        }
        for batch in chunks.chunks(CHUNKS_AT_ONCE) {
            let revise = |(chunk, indices): &(Arc<Chunk>, Vec<u32>)| -> anyhow::Result<_> {
                let (old, mut new) = (chunk.strokes()?, Strokes::default());
                for stroke in indices.iter().map(|&index| old.get(index)) {
                    self.stroke(stroke, z_key(stroke.head.z_key), &mut new)?;
                }
                Ok((self.tags(chunk.info.tags), new))
            };
            // Small work stays on this thread, which may be the input's.
            let strokes: anyhow::Result<Vec<_>> = batch.par_iter().with_min_len(3).map(revise).collect();
            revised.extend(sink(pack_tagged(&strokes?)));
        }
        Ok(revised)
    }

    fn id(&self, id: ItemId) -> ItemId {
        ItemId { batch: id.batch ^ self.salt, ..id }
    }

    fn tags(&self, tags: Tags) -> Tags {
        let group = self.group.unwrap_or(if tags.group == 0 { 0 } else { tags.group ^ self.salt });
        Tags { group, locked: self.locked.unwrap_or(tags.locked) }
    }

    fn object(&self, old: &Object, z_key: ZKey) -> Result<Arc<Object>, Invalid> {
        let mut new =
            Object { z_key, tags: self.tags(old.tags), ..old.transformed(&self.by, self.keeps_weight) };
        if let ObjectKind::Line(line) = &mut new.kind {
            line.anchors.iter_mut().flatten().for_each(|anchor| anchor.target = self.id(anchor.target));
        }
        if let Some(restyle) = self.restyle {
            new = restyle.apply_to(new);
        }
        new.checked()
    }

    fn stroke(&self, stroke: Stroke<'_>, z_key: ZKey, into: &mut Strokes) -> Result<(), Invalid> {
        let mut style =
            StrokeStyle { width: stroke.head.style.width * growth(&self.by) as f32, ..stroke.head.style };
        if let Some(restyle) = self.restyle {
            restyle.apply(&mut style);
        }
        if is_shift(&self.by) && style.width == stroke.head.style.width {
            // The points are relative to the first, so they stay exactly as they are.
            let head = into.push_copy(stroke);
            (head.z_key, head.style) = (z_key, style);
            return head.shift((self.by.m31, self.by.m32).into());
        }
        let mut samples: Vec<_> = stroke.samples().collect();
        samples.iter_mut().for_each(|sample| sample.position = self.by.transform_point(sample.position));
        into.push(z_key, style, &samples)
    }
}

/// Only strokes with the same tags share a chunk.
pub fn pack_tagged(strokes: &[(Tags, Strokes)]) -> Vec<Chunk> {
    let mut by_tags = BTreeMap::<_, Vec<_>>::new();
    strokes.iter().for_each(|(tags, strokes)| by_tags.entry(*tags).or_default().push(strokes));
    by_tags.into_iter().flat_map(|(tags, all)| pack(all.into_iter().flat_map(Strokes::iter), tags)).collect()
}
