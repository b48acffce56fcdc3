//! The `replace` command.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::board::{Board, ops};
use crate::formats::{Import, IoContext, OldPdf, close_board, pdf_at, read_revised};
use crate::store::Drafts;

/// Returns what the user should hear of, starting with how the pages were matched.
pub fn replace(path: &Path, pdf: PathBuf, page: u32, io: IoContext<'_>) -> Result<Vec<String>> {
    let file = super::open_to_edit(path)?;
    let attempt = || -> Result<String> {
        let (mut board, stager) = (Board::load(&file)?, file.stager()?);
        let old = pdf_at(board.layer(), page as usize - 1).and_then(|pdf| OldPdf::of(board.layer(), pdf));
        let old = old.with_context(|| format!("{}: page {page}", path.display()))?;
        let replacement = read_revised(old, Import::new(&board, stager.clone()), pdf, io)?;
        let replaced = board.run_blocking(|board| ops::replace_pdf(board, &replacement));
        let ops::Replaced { transaction, summary, .. } =
            replaced.with_context(|| path.display().to_string())?;
        let patched = transaction.apply_patches(&|chunks| stager.chunks_or_memory(chunks));
        patched.and_then(|patched| board.commit(patched)).with_context(|| path.display().to_string())?;
        // There is no undo here, so the earlier version is the way back.
        Drafts::of_user().and_then(|drafts| drafts.keep_version(&file)).context(
            "cannot keep the board's earlier version; replace the PDF in the window, which can undo it",
        )?;
        board.save_to(&file).map(|()| summary)
    };
    match attempt() {
        Ok(summary) => Ok([vec![summary], close_board(file, io.assets)?].concat()),
        Err(error) => file.close().and(Err(error)),
    }
}
