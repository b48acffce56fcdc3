//! The `merge` command.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::terminal::print;
use crate::formats::close_board;
use crate::render::Assets;
use crate::store::{BoardFile, Drafts};
use crate::sync::{ensure_sound, merge_into, read_copy};

/// Returns what the user should hear of besides the result.
pub fn merge(board: &Path, copies: &[PathBuf], assets: &Assets) -> Result<Vec<String>> {
    // The board is not opened for writing until it and all the copies are known to be sound.
    let unchanged = BoardFile::read(board)?;
    let read_copies = || copies.iter().map(|copy| read_copy(copy, &unchanged)).collect::<Result<Vec<_>>>();
    let (sound, replicas) = rayon::join(|| ensure_sound(board), read_copies);
    let replicas = sound.and(replicas)?;
    drop(unchanged);
    let file = super::open_to_edit(board)?;
    file.stager()?;
    let summaries = match merge_into(&file, &replicas, &Drafts::of_user()?) {
        Ok(summaries) => summaries,
        Err(error) => return file.close().and(Err(error)),
    };
    let warnings = close_board(file, assets)?;
    for (copy, summary) in copies.iter().zip(summaries) {
        print(format!("{}: {summary}", copy.display()))?;
    }
    Ok(warnings)
}
