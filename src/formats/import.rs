//! An import: sources in, staged items out. The caller adds them to the board in one step, so an
//! import is there entirely or not at all.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result, bail, ensure};

use super::{Progress, demo, jsonl, pdf};
use crate::document::{DocumentLayer, Item, MAX_ITEMS, Page, PdfFile, Stamper, Strokes, pack};
use crate::geometry::WorldRect;
use crate::pdf::{AskPassword, PdfWorkers};
use crate::store::Stager;

pub const IMPORTED_EXTENSIONS: [&str; 3] = ["pdf", "jsonl", "ndjson"];

/// Strokes are packed and written once this many bytes wait. More makes tighter chunks of input
/// that jumps about, and a smaller import that fails never touches the board's file.
const WAITING_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    /// Generated handwriting.
    Demo {
        strokes: u32,
    },
}

pub struct Import {
    stager: Stager,
    pub(super) stamper: Stamper,
    /// Around what is on the board, with what has been read so far.
    pub(super) occupied: Option<WorldRect>,
    item_count: u64,
    waiting_strokes: Vec<Strokes>,
    waiting_pages: Vec<Vec<Page>>,
    /// The batch that is being packed and written while the next is read.
    staging: Option<JoinHandle<Result<Vec<Item>>>>,
    staged: Vec<Item>,
}

impl Import {
    /// Takes what it needs from the layer, so that it can run on another thread.
    pub fn new(layer: &mut DocumentLayer, stager: Stager) -> Self {
        Self {
            stager,
            stamper: layer.stamper().split_off(2 * MAX_ITEMS as u32),
            occupied: layer.bounds(),
            item_count: layer.item_count(),
            waiting_strokes: Vec::new(),
            waiting_pages: Vec::new(),
            staging: None,
            staged: Vec::new(),
        }
    }

    pub fn run(
        mut self,
        sources: &[Source],
        workers: &PdfWorkers,
        ask: AskPassword<'_>,
        progress: &dyn Progress,
    ) -> Result<Vec<Item>> {
        for source in sources {
            match source {
                Source::Demo { strokes } => demo::import(&mut self, *strokes, progress)?,
                Source::File(path) => {
                    let outcome = crate::files::open(path).and_then(|(file, length)| {
                        match crate::files::extension(path).as_str() {
                            "pdf" => pdf::import(&mut self, pdf::on_disk(path, file, length)?, workers, ask),
                            "jsonl" | "ndjson" => {
                                progress.begin(&format!("Reading {}", crate::files::name(path)), length);
                                jsonl::import(&mut self, file, progress)
                            }
                            "quad" => bail!(
                                "this is a board; open it by itself, or export it to .jsonl and import that"
                            ),
                            _ => bail!("this kind of file cannot be imported; use a .pdf or a .jsonl file"),
                        }
                    });
                    outcome.with_context(|| path.display().to_string())?;
                }
            }
        }
        self.stage_strokes()?;
        self.finish_staging()?;
        for pages in std::mem::take(&mut self.waiting_pages) {
            let original = &pages[0].pdf;
            progress.begin(&format!("Copying {}", original.name), original.length);
            let pdf: Arc<PdfFile> = self.stager.pdf(original, |bytes| progress.advance(bytes))?.into();
            self.staged
                .extend(pages.into_iter().map(|page| Item::of_page(Page { pdf: pdf.clone(), ..page })));
        }
        Ok(std::mem::take(&mut self.staged))
    }

    pub(super) fn add_strokes(&mut self, strokes: Strokes) -> Result<()> {
        self.claim(strokes.heads.iter().map(|head| head.bounds))?;
        self.waiting_strokes.push(strokes);
        if self.waiting_strokes.iter().map(Strokes::memory).sum::<usize>() > WAITING_BYTES {
            self.stage_strokes()?;
        }
        Ok(())
    }

    /// The pages of one PDF, of which there is at least one.
    pub(super) fn add_pages(&mut self, pages: Vec<Page>) -> Result<()> {
        self.claim(pages.iter().map(|page| page.rect))?;
        self.waiting_pages.push(pages);
        Ok(())
    }

    fn claim(&mut self, items: impl ExactSizeIterator<Item = WorldRect>) -> Result<()> {
        self.item_count += items.len() as u64;
        ensure!(
            self.item_count <= MAX_ITEMS,
            "a board holds at most 50 million items; put the rest on another board"
        );
        self.occupied = items.chain(self.occupied).reduce(|all, rect| all.union(&rect));
        Ok(())
    }

    fn stage_strokes(&mut self) -> Result<()> {
        self.finish_staging()?;
        let (strokes, stager) = (std::mem::take(&mut self.waiting_strokes), self.stager.clone());
        self.staging = Some(std::thread::spawn(move || {
            let chunks = pack(strokes.iter().flat_map(Strokes::iter));
            drop(strokes);
            stager.chunks(chunks)
        }));
        Ok(())
    }

    fn finish_staging(&mut self) -> Result<()> {
        if let Some(thread) = self.staging.take() {
            self.staged.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(())
    }
}

impl Drop for Import {
    /// After a failure, nothing may be written behind the back of whoever sweeps up.
    fn drop(&mut self) {
        let _ = self.finish_staging();
    }
}
