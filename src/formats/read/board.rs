//! Importing another board, which is also how the clipboard is pasted.

use std::path::Path;

use anyhow::Result;

use super::Import;
use crate::document::Revision;
use crate::store::BoardFile;

pub(super) fn import(import: &mut Import, path: &Path) -> Result<()> {
    let file = BoardFile::read(path)?;
    let layer = file.load()?;
    let Some(extent) = layer.exact_bounds() else { return Ok(()) };
    // A page that landed on another would take over its ink.
    let by = import.room_for(extent, layer.pages().next().is_none())?;
    let copying = Revision::copying(by.to_transform(), import.stamper.split_off(layer.item_count() as u32));
    let copies = copying.of(&layer.snapshot(), &|chunks| import.stager.chunks_or_memory(chunks))?;
    for mut bookmark in file.settings().bookmarks {
        bookmark.area = bookmark.area.translate(by);
        import.result.settings.bookmarks.push(bookmark);
    }
    import.add_items(copies)
}
