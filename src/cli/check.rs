//! The `check` command.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::terminal::{print, tell};

use crate::formats::close_board;
use crate::render::Assets;
use crate::store::{BoardFile, Check};

/// A longer list says nothing more.
const MOST_NAMED: usize = 20;

/// With `repair`, what survives is written to a new file, which it may name.
pub fn check(board: &Path, repair: Option<Option<PathBuf>>, assets: &Assets) -> Result<()> {
    let (check, name) = (Check::of(board)?, board.display());
    let (faults, count) = (check.damage.len(), check.readable_count());
    check.damage.iter().take(MOST_NAMED).try_for_each(|fault| print(format!("{name}: {fault}")))?;
    match (repair, check.damage.first()) {
        (None, None) => print(format!("{name}: sound, with {count} items"))?,
        (None, Some(first)) => bail!(
            "{name}: {faults} fault(s), the first being that {first}; add --repair to write the {count} items that survive to a new file"
        ),
        (Some(target), _) => {
            let target = target.unwrap_or_else(|| board.with_extension("repaired.quad"));
            let name = target.display();
            ensure!(!target.exists(), "{name}: this file exists already; give --repair another name");
            check.save_readable_items(&target)?;
            close_board(BoardFile::open(&target)?, assets)?.into_iter().for_each(tell);
            print(format!("{name}: written, with the {count} items that survive"))?;
        }
    }
    Ok(())
}
