//! An export may replace the PDF that the board took its pages from, but only with all of them.

use std::path::Path;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use super::Export;
use crate::document::{Attachment, Item, PdfPage};
use crate::formats::IoContext;
use crate::pdf::PdfError;

/// Returns a page of each PDF on the board, and whether the export has all of that PDF.
pub(super) fn sources(export: &Export, has_original_pages: bool) -> Vec<(PdfPage, bool)> {
    let pages = export.items.iter().filter_map(Item::page).filter_map(|page| page.pdf());
    let written: FxHashSet<_> = pages.map(|page| (page.file.id, page.index)).collect();
    let is_complete = |source: &PdfPage| {
        let has_all = |&count: &u32| (0..count).all(|index| written.contains(&(source.file.id, index)));
        let count =
            source.file.page_count.get().filter(|&&count| {
                source.origin.as_ref().is_none_or(|origin| origin.page_count == Some(count))
            });
        has_original_pages && count.is_some_and(has_all)
    };
    export.sources.iter().map(|source| (source.clone(), is_complete(source))).collect()
}

/// Fails if `target` is one of the `sources`, and would lose pages by being replaced with `page_count`.
pub(super) fn refuse_to_lose_pages(
    target: &Path,
    sources: &[(PdfPage, bool)],
    page_count: usize,
    io: IoContext<'_>,
) -> Result<()> {
    let Ok(old) = crate::store::on_disk(target) else { return Ok(()) };
    let (workers, old_hash) = (&io.assets.workers, std::cell::LazyCell::new(|| old.sha256().ok()));
    for &(ref source, is_complete) in sources {
        let is_same = || match &source.origin {
            Some(origin) => old_hash.as_ref() == Some(&origin.sha256),
            None => old.length == source.file.length && starts_with(&old, &source.file),
        };
        // A source that was recompiled has other bytes but the same name. An earlier export of a
        // whole PDF starts with its bytes, and its further pages are the board's own.
        let is_longer_namesake = || {
            old.name == source.file.name && !(is_complete && starts_with(&old, &source.file)) && {
                workers.share_password(&source.file, &old);
                match workers.unlock(&old, &|_, _| Err(PdfError::Password.into())) {
                    Ok(pages) => pages.len() > page_count,
                    Err(error) => error.downcast_ref() == Some(&PdfError::Password),
                }
            }
        };
        ensure!(
            (is_complete || !is_same()) && !is_longer_namesake(),
            "the board's pages came from this file, and it would lose those that are not exported; use another name"
        );
    }
    Ok(())
}

fn starts_with(file: &Attachment, start: &Attachment) -> bool {
    let is_alike = |index| match (file.pieces.piece(index), start.pieces.piece(index)) {
        (Ok(piece), Ok(start)) => piece.starts_with(&start),
        _ => false,
    };
    file.length >= start.length && (0..start.piece_count()).all(is_alike)
}
