//! An export may replace the PDF that the board took its pages from, but only with all of them.

use std::path::Path;

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use super::Export;
use crate::document::{Item, PdfPage};
use crate::formats::Help;
use crate::formats::visible::sha256;
use crate::pdf::PdfError;

/// A page of each PDF on the board that the export does not have in full.
pub(super) fn incomplete_sources(export: &Export, has_original_pages: bool) -> Vec<PdfPage> {
    let pages = export
        .items
        .iter()
        .filter(|_| has_original_pages)
        .filter_map(Item::page)
        .filter_map(|page| page.pdf());
    let written: FxHashSet<_> = pages.map(|page| (page.file.id, page.index)).collect();
    let is_complete = |source: &PdfPage| {
        let has_all = |&count: &u32| (0..count).all(|index| written.contains(&(source.file.id, index)));
        source.origin.is_none() && source.file.page_count.get().is_some_and(has_all)
    };
    export.sources.iter().filter(|source| !is_complete(source)).cloned().collect()
}

/// Fails if `target` is one of the `incomplete` PDFs, and is to be replaced by `page_count` pages.
pub(super) fn refuse_to_lose_pages(
    target: &Path,
    incomplete: &[PdfPage],
    page_count: usize,
    help: Help<'_>,
) -> Result<()> {
    let Ok(old) = crate::formats::read::on_disk(target) else { return Ok(()) };
    let (workers, old_hash) = (&help.assets.workers, std::cell::LazyCell::new(|| sha256(&old).ok()));
    for source in incomplete {
        let is_same = match &source.origin {
            Some(origin) => old_hash.as_ref() == Some(&origin.sha256),
            None => old.length == source.file.length && *old_hash == Some(sha256(&source.file)?),
        };
        // A source that was recompiled, or exported over before, has other bytes but the same name.
        let is_longer_namesake = old.name == source.file.name && {
            workers.share_password(&source.file, &old);
            match workers.unlock(&old, &|_, _| Err(PdfError::Password.into())) {
                Ok(pages) => pages.len() > page_count,
                Err(error) => error.downcast_ref() == Some(&PdfError::Password),
            }
        };
        if is_same || is_longer_namesake {
            bail!(
                "the board's pages came from this file, and it would lose those that are not exported; use another name"
            );
        }
    }
    Ok(())
}
