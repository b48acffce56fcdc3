//! Writing a fresh board from items: for the clipboard, and for when a board's own file cannot be
//! written or trusted.

use std::path::Path;

use anyhow::{Context, Result};

use super::{BoardFile, Change, claim, empty_board_for};
use crate::document::{BoardSettings, Item, Strokes, by_chunk, pack_tagged};
use crate::files::{Access, NewFile};

/// This many chunks are packed at once, which bounds the memory used.
const CHUNKS_AT_ONCE: usize = 256;

/// Replaces `path`. Returns how many items were left out because they can no longer be read.
pub fn write_copy(items: &[Item], settings: &BoardSettings, path: &Path, access: Access) -> Result<u64> {
    let attempt = || -> Result<u64> {
        let (place, lock) = claim(path)?;
        let temporary = empty_board_for(&place, access)?;
        let copy = BoardFile::open_with(&NewFile::temporary_name(&place)?, Ok(lock.clone()))?;
        let stager = copy.stager()?;
        let others = items.iter().filter(|item| item.z_key().is_some()).cloned().collect();
        let (mut copied, _) = stager.attachments(others, |_| Ok(()))?;
        for batch in by_chunk(items).chunks(CHUNKS_AT_ONCE) {
            let readable = batch.iter().filter_map(|(chunk, indices)| {
                let strokes = chunk.strokes().ok()?;
                Some((chunk.info.tags, indices.iter().map(|&index| strokes.get(index)).collect::<Strokes>()))
            });
            copied.extend(stager.chunks(&pack_tagged(&readable.collect::<Vec<_>>()))?);
        }
        let left_out =
            items.iter().map(Item::count).sum::<u64>() - copied.iter().map(Item::count).sum::<u64>();
        let added = copied.into_iter().map(Change::Added);
        copy.commit(&Vec::from_iter(added.chain([Change::Settings(settings.clone())])))?;
        drop(stager);
        copy.close()?;
        super::database::put_in_place(temporary, &place, access)?;
        Ok(left_out)
    };
    attempt().with_context(|| format!("{}: cannot save the board there", path.display()))
}
