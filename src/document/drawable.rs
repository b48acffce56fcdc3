//! One stroke or one object, as painting, picking and exporting all see it.

use std::sync::Arc;

use rayon::prelude::*;

use super::patch::CHUNKS_A_CORE;
use super::{Chunk, Item, Page, Strokes, Unreadable, by_chunk};

use super::{Object, Stroke, Tags, ZKey};
use crate::geometry::WorldRect;

#[derive(Clone, Copy)]
pub enum Drawable<'a> {
    Stroke(Stroke<'a>, &'a Tags),
    Object(&'a Arc<Object>),
}

impl Drawable<'_> {
    /// Within a layer, the stacking order is the order of these keys. Pages lie beneath all drawables.
    pub fn z_key(self) -> ZKey {
        match self {
            Self::Stroke(stroke, _) => stroke.head.z_key,
            Self::Object(object) => object.z_key,
        }
    }

    pub fn tags(self) -> Tags {
        match self {
            Self::Stroke(_, tags) => *tags,
            Self::Object(object) => object.tags,
        }
    }

    pub fn bounds(self) -> WorldRect {
        match self {
            Self::Stroke(stroke, _) => stroke.head.bounds,
            Self::Object(object) => object.bounds(),
        }
    }
}

/// Items with all their points in memory.
pub struct LoadedItems {
    strokes: Vec<(Arc<Chunk>, Arc<Strokes>, Vec<u32>)>,
    pub objects: Vec<Arc<Object>>,
    /// The pages go from the bottom up.
    pub pages: Vec<Arc<Page>>,
}

impl LoadedItems {
    /// It may read the disk.
    pub fn new<'a>(items: impl Iterator<Item = &'a Item>) -> Result<Self, Unreadable> {
        let items: Vec<_> = items.collect();
        let load = |(chunk, indices): (Arc<Chunk>, _)| Ok((chunk.clone(), chunk.strokes()?, indices));
        let mut pages: Vec<_> = items.iter().filter_map(|item| item.page()).cloned().collect();
        pages.sort_by_key(|page| page.order());
        let chunks = by_chunk(items.iter().copied()).into_par_iter().with_min_len(CHUNKS_A_CORE);
        let strokes = chunks.map(load).collect::<Result<_, _>>()?;
        Ok(Self { strokes, objects: items.iter().filter_map(|item| item.object()).cloned().collect(), pages })
    }

    pub fn in_any_order(&self) -> Vec<Drawable<'_>> {
        let strokes = self.strokes.iter().flat_map(|(chunk, strokes, indices)| {
            indices.iter().map(|&index| Drawable::Stroke(strokes.get(index), &chunk.info.tags))
        });
        strokes.chain(self.objects.iter().map(Drawable::Object)).collect()
    }

    /// They go from the bottom up.
    pub fn drawables(&self, layers: &super::Layers) -> Vec<Drawable<'_>> {
        let mut drawables = self.in_any_order();
        drawables.par_sort_unstable_by_key(|drawable| match layers.is_empty() {
            true => (0, drawable.z_key()),
            false => layers.stacking_key(drawable.tags(), drawable.z_key()),
        });
        drawables
    }
}
