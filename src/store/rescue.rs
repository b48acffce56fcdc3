//! Writing a board afresh from what is in memory, for when its own file cannot be written or trusted.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{BoardFile, WriterLock, empty_board_beside};
use crate::document::{DocumentLayer, Item, Page, Unreadable, pack};

/// Packed at once, which bounds the memory used.
const CHUNKS_AT_ONCE: usize = 256;

/// Replaces `path`, which may be the layer's `own` file. Returns how many items were left out
/// because they were not in memory and can no longer be read.
pub fn rescue(layer: &DocumentLayer, path: &Path, own: &Path) -> Result<u64> {
    let attempt = || -> Result<u64> {
        let _lock = (!super::is_same_place(path, own))
            .then(|| WriterLock::take(path))
            .transpose()
            .map_err(anyhow::Error::msg)?;
        let temporary = empty_board_beside(path)?;
        let copy = BoardFile::open(temporary.path())?;
        copy.add([copy_strokes(layer, &copy)?, copy_pages(layer, &copy)?].concat())?;
        let left_out = layer.item_count() - copy.load()?.item_count();
        copy.close()?;
        temporary.persist(path).map_err(|failure| failure.error)?;
        Ok(left_out)
    };
    attempt().with_context(|| format!("{}: cannot save the board there", path.display()))
}

fn copy_strokes(layer: &DocumentLayer, copy: &BoardFile) -> Result<Vec<Item>> {
    let mut by_chunk = FxHashMap::default();
    for (chunk, range) in layer.items().filter_map(|(_, item)| item.strokes()) {
        by_chunk.entry(chunk.info.id).or_insert((chunk, Vec::new())).1.push(range);
    }
    let mut chunks: Vec<_> = by_chunk.into_values().collect();
    // Ids follow the packing, so a batch is made of neighbours.
    chunks.sort_unstable_by_key(|(chunk, _)| chunk.info.id);
    let mut items = Vec::new();
    for batch in chunks.chunks(CHUNKS_AT_ONCE) {
        let loaded: Vec<_> =
            batch.iter().filter_map(|(chunk, ranges)| Some((chunk.strokes().ok()?, ranges))).collect();
        let strokes = loaded
            .iter()
            .flat_map(|(strokes, ranges)| ranges.iter().cloned().flatten().map(|index| strokes.get(index)));
        items.extend(copy.stager()?.chunks(pack(strokes))?);
    }
    Ok(items)
}

fn copy_pages(layer: &DocumentLayer, copy: &BoardFile) -> Result<Vec<Item>> {
    let (mut pdfs, mut items) = (FxHashMap::default(), Vec::new());
    for (_, page) in layer.pages() {
        let pdf = match pdfs.get(&page.pdf.id) {
            Some(known) => Option::clone(known),
            None => match copy.stager()?.pdf(&page.pdf, |_| Ok(())) {
                Err(error) if error.is::<Unreadable>() => None,
                staged => Some(Arc::new(staged?)),
            },
        };
        pdfs.insert(page.pdf.id, pdf.clone());
        items.extend(pdf.map(|pdf| Item::of_page(Page { pdf, ..Page::clone(page) })));
    }
    Ok(items)
}
