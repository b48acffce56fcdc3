//! Changed copies of items. Nothing on a board changes in place: it is replaced by one of these.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Document, Page, Parent, Parents};

use super::{
    Chunk, IdAllocator, Invalid, Item, ItemId, Object, ObjectKind, StrokeStyle, Strokes, Styles, Tags, ZKey,
    by_chunk, pack,
};
use crate::geometry::{Transform, growth};

/// This many chunks are patched and stored at once, which bounds the memory used.
const CHUNKS_AT_ONCE: usize = 128;
/// Each core gets at least this many, so small work stays on the calling thread, which may be the input's.
pub(super) const CHUNKS_A_CORE: usize = 3;

#[derive(Clone, Copy)]
pub enum Grouping {
    /// A new group with this id goes around any that the items have.
    Group(u64),
    Ungroup,
}

#[derive(Clone, Copy)]
pub enum LayerChange {
    To(u64),
    /// Each layer becomes a new one, whose id differs from its own by the patch's salt.
    Copied,
}

#[derive(Clone, Copy, Default)]
pub struct ItemPatch {
    pub by: Transform,
    /// If it is set, shapes and text keep the width of their lines and the size of their letters.
    pub keeps_weight: bool,
    pub styles: Styles,
    pub grouping: Option<Grouping>,
    pub layer: Option<LayerChange>,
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
        self.apply_with_parents(items, &Parents::default(), sink)
    }

    /// A note whose page or frame is among the `items` stays on it. Any other gets its parent from `parents`,
    /// and a copy that is not named there has none.
    pub fn apply_with_parents(
        &self,
        items: &[Item],
        parents: &Parents,
        sink: ChunkSink<'_>,
    ) -> anyhow::Result<Vec<Item>> {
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

        let pages = self.pages(items, z_key)?;
        let mut new_pages =
            FxHashMap::from_iter(pages.iter().map(|page| (self.id(page.z_key.id), Parent::of(page))));
        for frame in items.iter().filter_map(Item::object).filter(|object| object.kind.is_frame()) {
            let new = self.object(frame.transformed(&self.by, self.keeps_weight), z_key(frame.z_key))?;
            new_pages.extend(new.as_parent().map(|parent| (frame.z_key.id, parent)));
        }
        let parent =
            |old: Parent| new_pages.get(&old.page).copied().or((!self.makes_copies()).then_some(old));
        let mut revised = Vec::from_iter(pages.into_iter().map(Item::of_page));
        for object in items.iter().filter_map(Item::object) {
            let mut new = object.transformed(&self.by, self.keeps_weight);
            new.map_parents(parent);
            parents.apply_to(&mut new);
            revised.push(Item::Object(self.object(new, z_key(object.z_key))?));
        }
        for batch in chunks.chunks(CHUNKS_AT_ONCE) {
            let revise = |(chunk, indices): &(Arc<Chunk>, Vec<u32>)| -> anyhow::Result<_> {
                let (old, mut new, mut ids) = (chunk.strokes()?, Strokes::default(), Vec::new());
                for stroke in indices.iter().map(|&index| old.get(index)) {
                    new.push_moved(
                        stroke,
                        z_key(stroke.head.z_key),
                        self.style(stroke.head.style),
                        &self.by,
                    )?;
                    ids.push(stroke.head.z_key.id);
                }
                let tags =
                    Tags { parent: chunk.info.tags.parent.and_then(parent), ..self.tags(chunk.info.tags) };
                Ok(parents.split(tags, new, &ids))
            };
            let strokes: anyhow::Result<Vec<_>> =
                batch.par_iter().with_min_len(CHUNKS_A_CORE).map(revise).collect();
            revised.extend(sink(pack_tagged(&Vec::from_iter(strokes?.into_iter().flatten()))));
        }
        Ok(revised)
    }

    /// Copies of pages make documents of their own.
    fn pages(&self, items: &[Item], z_key: impl Fn(ZKey) -> ZKey) -> Result<Vec<Page>, Invalid> {
        let mut pages =
            Vec::from_iter(items.iter().filter_map(Item::page).map(|page| page.transformed(&self.by)));
        pages.iter().try_for_each(|page| Invalid::check_sheet(page.rect))?;
        if self.makes_copies() {
            pages.sort_by_key(Page::order);
            for pages in pages.chunk_by_mut(|a, b| a.document.id == b.document.id) {
                pages.iter_mut().for_each(|page| page.z_key = z_key(page.z_key));
                let order = pages.iter().map(|page| page.z_key.order).min().unwrap_or_default();
                Document {
                    id: pages[0].document.id ^ self.salt,
                    order,
                    ..Document::clone(&pages[0].document)
                }
                .gather(pages);
            }
        }
        Ok(pages)
    }

    /// Doing this twice gives the first id again.
    fn id(&self, id: ItemId) -> ItemId {
        ItemId { batch: id.batch ^ self.salt, ..id }
    }

    fn tags(&self, tags: Tags) -> Tags {
        let tags = match self.grouping {
            Some(Grouping::Group(group)) => tags.grouped(group),
            Some(Grouping::Ungroup) => tags.ungrouped(),
            None if tags.group != 0 => Tags { group: tags.group ^ self.salt, ..tags },
            None => tags,
        };
        let layer = match self.layer {
            Some(LayerChange::To(layer)) => layer,
            Some(LayerChange::Copied) => tags.layer ^ self.salt,
            None => tags.layer,
        };
        Tags { layer, locked: self.locked.unwrap_or(tags.locked), ..tags }
    }

    fn object(&self, mut new: Object, z_key: ZKey) -> Result<Arc<Object>, Invalid> {
        (new.z_key, new.tags) = (z_key, self.tags(new.tags));
        if let ObjectKind::Line(line) = &mut new.kind {
            line.anchors.iter_mut().flatten().for_each(|anchor| anchor.target = self.id(anchor.target));
        }
        if let (ObjectKind::Frame { position }, true) = (&mut new.kind, self.makes_copies()) {
            *position = None;
        }
        self.styles.iter().fold(new, |new, restyle| restyle.apply_to(new)).checked()
    }

    fn style(&self, old: StrokeStyle) -> StrokeStyle {
        let mut style = StrokeStyle { width: old.width * growth(&self.by) as f32, ..old };
        self.styles.iter().for_each(|restyle| restyle.apply_to_ink(&mut style));
        style
    }
}

/// Only strokes with the same tags share a chunk.
pub fn pack_tagged(strokes: &[(Tags, Strokes)]) -> Vec<Chunk> {
    let mut by_tags = BTreeMap::<_, Vec<_>>::new();
    strokes.iter().for_each(|(tags, strokes)| by_tags.entry(*tags).or_default().push(strokes));
    // The ink of each page has its own tags, so there may be thousands of small groups.
    let groups = Vec::from_iter(by_tags).into_par_iter().with_min_len(CHUNKS_A_CORE);
    groups.flat_map_iter(|(tags, all)| pack(all.into_iter().flat_map(Strokes::iter), tags)).collect()
}
