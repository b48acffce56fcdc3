//! The `replace` command, which runs the editor without a window.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::editor::{Editor, Effect};
use crate::formats::{Import, IoContext, RevisedPdf, close_board};
use crate::geometry::{Camera, PixelSize};
use crate::store::{BoardFile, Change, Drafts};

/// Returns what the user should hear of, starting with how the pages were matched.
pub fn replace(board: &Path, pdf: PathBuf, page: u32, io: IoContext<'_>) -> Result<Vec<String>> {
    let file = BoardFile::open(board)?;
    let attempt = || -> Result<String> {
        let (mut editor, stager) =
            (Editor::new(file.load()?, Camera::new(PixelSize::splat(1), 1.0)), file.stager()?);
        let old = RevisedPdf::pdf_at(editor.layer(), page as usize - 1)
            .and_then(|pdf| RevisedPdf::pages_of(editor.layer(), pdf))
            .with_context(|| format!("{}: page {page}", board.display()))?;
        let revised = RevisedPdf::read(old, Import::new(editor.layer_mut(), stager.clone()), pdf, io)?;
        let (mut summary, mut changes) = (String::new(), Vec::new());
        editor.replace_pdf(revised.old, revised.new, revised.matches);
        while let effects = editor.take_effects()
            && !effects.is_empty()
        {
            for effect in effects {
                match effect {
                    Effect::Changed(applied) => changes.extend(Change::all_of(applied)),
                    Effect::Work(work) => editor.resume(work(&|chunks| stager.chunks_or_memory(chunks))),
                    Effect::Report(report) => summary = report,
                    Effect::Refused(cause) => bail!("{}: {cause}", board.display()),
                    _ => {}
                }
            }
        }
        // There is no undo here, so the earlier version is the way back.
        Drafts::of_user().and_then(|drafts| drafts.keep_version(&file)).context(
            "cannot keep the board's earlier version; replace the PDF in the window, which can undo it",
        )?;
        file.commit(&changes).map(|()| summary)
    };
    match attempt() {
        Ok(summary) => Ok([vec![summary], close_board(file, io.assets)?].concat()),
        Err(error) => file.close().and(Err(error)),
    }
}
