//! The files that items use, each read once, so that no later export stumbles over it.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::document::{Attachment, Item};
use crate::formats::IoContext;
use crate::pdf::PdfError;

#[derive(Default)]
pub(super) struct Checked {
    /// Each comes with the first line that shows it.
    pictures: FxHashMap<i64, (usize, Arc<Attachment>)>,
    /// A PDF that is locked has no known count.
    page_counts: FxHashMap<i64, Option<usize>>,
}

impl Checked {
    /// Pictures are slow to decode, so they wait for this, which uses all cores.
    pub fn finish(self, io: IoContext<'_>) -> Result<()> {
        let mut pictures: Vec<_> = self.pictures.into_values().collect();
        pictures.sort_unstable_by_key(|picture| picture.0);
        io.progress.begin("Checking the pictures", pictures.len() as u64);
        let check = |(line, file): &(usize, Arc<Attachment>)| {
            io.assets
                .pictures
                .inspect(file)
                .map_err(anyhow::Error::msg)
                .with_context(|| format!("line {line}: {}", its_file(file)))?;
            io.progress.advance(1)
        };
        pictures.par_iter().find_map_first(|picture| check(picture).err()).map_or(Ok(()), Err)
    }

    pub fn check(&mut self, item: &Item, line: usize, io: IoContext<'_>) -> Result<()> {
        let Some(file) = item.attachment() else { return Ok(()) };
        let Some(page) = item.pdf_page() else {
            self.pictures.entry(file.id).or_insert_with(|| (line, file.clone()));
            return Ok(());
        };
        let count = match self.page_counts.get(&file.id) {
            Some(&count) => count,
            // Copying a board is no reason to ask for a password.
            None => match io.assets.workers.unlock(file, &|_, _| Err(PdfError::Password.into())) {
                Err(error) if error.downcast_ref() == Some(&PdfError::Password) => None,
                sizes => Some(sizes.with_context(|| its_file(file))?.len()),
            },
        };
        self.page_counts.insert(file.id, count);
        match count.filter(|&count| page.index as usize >= count) {
            Some(count) => {
                bail!("{} has no page {}, as it ends at page {count}", its_file(file), page.index + 1)
            }
            None => Ok(()),
        }
    }
}

fn its_file(file: &Attachment) -> String {
    format!("its file \"{:.40}\"", file.name)
}
