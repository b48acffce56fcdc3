//! Importing another board, which is also how the clipboard is pasted.

use std::path::Path;

use anyhow::Result;

use super::{Import, margins};
use crate::document::{Item, ItemPatch, Layer, LayerChange, Layers};
use crate::formats::{Destination, IoContext};
use crate::geometry::{WorldVector, union_of};
use crate::store::BoardFile;
use rustc_hash::FxHashSet;

/// Importing a copy of the board itself would double all that they share.
#[derive(Debug, thiserror::Error)]
#[error(
    "this is a copy of the same board, so importing it would double everything; use `quadrille merge` to bring in its changes"
)]
pub struct OwnCopy(pub std::path::PathBuf);

pub(super) fn import(import: &mut Import, path: &Path, io: IoContext<'_>) -> Result<()> {
    let file = BoardFile::read(path)?;
    anyhow::ensure!(file.id() != import.stager.board_id(), OwnCopy(path.into()));
    let layer = file.load()?;
    if file.settings().is_incomplete {
        import
            .result
            .warnings
            .push(format!("{} is an incomplete copy of a shared board", crate::files::name(path)));
    }
    let mut items = layer.snapshot();
    import.trim(&mut items, Destination::Copy, io)?;
    let by = add_copies(import, &items, Some(file.settings().layers))?;
    for mut bookmark in file.settings().portable(layer.page_finder()).bookmarks {
        bookmark.area = bookmark.area.translate(by);
        import.result.settings.bookmarks.push(bookmark);
    }
    Ok(())
}

/// Returns how far they were moved. Items from another board come with its `layers`.
pub(super) fn add_copies(import: &mut Import, items: &[Item], layers: Option<Layers>) -> Result<WorldVector> {
    let Some(extent) = union_of(items.iter().map(Item::exact_bounds)) else { return Ok(WorldVector::zero()) };
    // Pages go to free ground, so that they cover nothing.
    let by = import.room_for(extent, margins(items), items.iter().all(|item| item.page().is_none()))?;
    let ids = import.ids.split_off(items.iter().map(Item::count).sum::<u64>() as u32);
    let mut patch = ItemPatch::copying(by.to_transform(), ids);
    let used =
        FxHashSet::from_iter(items.iter().filter(|item| item.page().is_none()).map(|item| item.tags().layer));
    // What is private stays so, and what is on several layers keeps them.
    let own = layers.as_ref().unwrap_or(&import.layers).public();
    let keeps_layers = used.len() > 1 || used.iter().any(|&id| own.is_hidden(id));
    patch.layer = if keeps_layers {
        layers.as_ref().map(|_| LayerChange::Copied)
    } else {
        Some(LayerChange::To(import.layer))
    };
    if let (true, Some(layers)) = (keeps_layers, layers) {
        let copied = layers.iter().filter(|layer| used.contains(&layer.id)).zip(1..);
        import.add_layers(
            copied
                .map(|(layer, position)| Layer { id: layer.id ^ patch.salt, position, ..layer.clone() })
                .collect(),
        )?;
    }
    let copies = patch.apply(items, &|chunks| import.stager.chunks_or_memory(chunks))?;
    import.whole_boards.extend(margins(items).map(|_| extent.translate(by).inflate(1.0, 1.0)));
    import.add_on_their_layers(copies).map(|()| by)
}
