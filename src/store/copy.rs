//! Writing a fresh board from items: for the clipboard, and for when a board's own file cannot be
//! written or trusted.

use std::path::Path;

use anyhow::{Context, Result};

use super::{BoardFile, Change, claim, empty_board_for};
use crate::document::{BoardSettings, Item, Page, by_chunk, complete_documents};
use crate::files::{Access, NewFile};

/// Replaces `path`. Returns how many items were left out because they can no longer be read.
pub fn write_copy(items: &[Item], settings: &BoardSettings, path: &Path, access: Access) -> Result<u64> {
    let attempt = || -> Result<u64> {
        let (place, lock) = claim(path)?;
        let temporary = empty_board_for(&place, access)?;
        let copy = BoardFile::open_with(&NewFile::temporary_name(&place)?, Ok(lock.clone()))?;
        let stager = copy.stager()?;
        // These may be only some pages of their documents.
        let mut pages = Vec::from_iter(items.iter().filter_map(Item::page).map(|page| Page::clone(page)));
        complete_documents(&mut pages);
        let objects = items.iter().filter(|item| item.object().is_some()).cloned();
        let others = objects.chain(pages.into_iter().map(Item::of_page)).collect();
        let (mut copied, _) = stager.attachments(others, |_| Ok(()))?;
        copied.extend(stager.copy_ink(&by_chunk(items))?.0);
        let left_out =
            items.iter().map(Item::count).sum::<u64>() - copied.iter().map(Item::count).sum::<u64>();
        let mut settings = settings.clone();
        settings.layers.recover(items.iter());
        let added = copied.into_iter().map(Change::Added);
        copy.commit(&Vec::from_iter(added.chain([Change::Settings(settings)])))?;
        drop(stager);
        copy.close()?;
        super::database::put_in_place(temporary, &place, access)?;
        Ok(left_out)
    };
    attempt().with_context(|| format!("{}: cannot save the board there", path.display()))
}
