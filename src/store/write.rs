//! From items to rows. A chunk is written once; after that, edits only flip small markers.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::{Params, Transaction};

use super::database::Database;
use super::read::cache_id;
use super::{SavedView, codec};
use crate::document::{Applied, Chunk, ChunkInfo, Item, PIECE_BYTES, Page, PdfFile, Summary};

/// Staging commits after about this much, so that saving and painting never wait long.
const STAGE_BYTES: usize = 32 << 20;
const USUAL_CHUNK_BYTES: usize = 192 << 10;

pub enum Change {
    Added(Item),
    Removed(Item),
    View(SavedView),
}

impl Change {
    pub fn all_of(applied: Applied) -> impl Iterator<Item = Self> {
        applied.removed.into_iter().map(Self::Removed).chain(applied.added.into_iter().map(Self::Added))
    }

    pub(super) fn write(&self, transaction: &Transaction<'_>) -> Result<()> {
        let (item, present) = match self {
            Self::Added(item) => (item, true),
            Self::Removed(item) => (item, false),
            Self::View((centre, zoom)) => {
                return run(transaction, "REPLACE INTO view VALUES (0, ?, ?, ?)", (centre.x, centre.y, zoom))
                    .map(drop);
            }
        };
        match (item, item.strokes()) {
            (Item::Page { page, .. }, _) => write_page(transaction, page, present)?,
            (_, Some((chunk, strokes))) if strokes.len() == chunk.info.count as usize => {
                if run(transaction, "UPDATE chunks SET listed = ? WHERE id = ?", (present, chunk.info.id.0))?
                    == 0
                {
                    EncodedChunk::of(chunk)?.insert(transaction, present)?;
                }
            }
            (_, Some((chunk, strokes))) => {
                let query = if present {
                    "DELETE FROM erased WHERE chunk = ? AND stroke = ?"
                } else {
                    "REPLACE INTO erased VALUES (?, ?)"
                };
                run(transaction, query, (chunk.info.id.0, strokes.start))?;
            }
            (_, None) => {}
        }
        Ok(())
    }
}

fn write_page(transaction: &Transaction<'_>, page: &Page, present: bool) -> Result<()> {
    let (batch, serial) = (page.identity.id.batch as i64, page.identity.id.serial);
    if present {
        let (min, max) = (page.rect.min, page.rect.max);
        let row = (batch, serial, page.identity.order, page.pdf.id, page.index, min.x, min.y, max.x, max.y);
        run(transaction, "REPLACE INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
    } else {
        run(transaction, "DELETE FROM pages WHERE batch = ? AND serial = ?", (batch, serial))?;
    }
    Ok(())
}

pub(super) fn run(transaction: &Transaction<'_>, query: &str, values: impl Params) -> Result<usize> {
    Ok(transaction.prepare_cached(query)?.execute(values)?)
}

pub(super) struct EncodedChunk {
    info: ChunkInfo,
    data: Vec<u8>,
    summaries: Vec<Vec<u8>>,
}

impl EncodedChunk {
    /// Only from what is at hand: a stored chunk would ask the database that is being written.
    pub fn of(chunk: &Chunk) -> Result<Self> {
        let strokes =
            chunk.strokes_at_hand().ok_or_else(|| anyhow::anyhow!("a chunk has gone from the file"))?;
        let summaries = (0..Summary::LEVELS)
            .map_while(|level| chunk.summary_at_hand(level))
            .map(|summary| codec::seal(&*summary));
        Ok(Self { info: chunk.info, data: codec::encode(&strokes), summaries: summaries.collect() })
    }

    pub fn insert(&self, transaction: &Transaction<'_>, listed: bool) -> Result<()> {
        let ChunkInfo { id, count, bounds, lowest_order, highest_order, summary_side } = self.info;
        let (min, max) = (bounds.min, bounds.max);
        let row =
            (id.0, listed, count, min.x, min.y, max.x, max.y, lowest_order, highest_order, summary_side);
        run(transaction, "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)?;
        run(transaction, "INSERT INTO chunk_data VALUES (?, ?)", (id.0, &self.data))?;
        for (level, summary) in (0..).zip(&self.summaries) {
            run(transaction, "INSERT INTO caches VALUES (?, ?)", (cache_id(id, level), summary))?;
        }
        Ok(())
    }
}

/// Writes bulk data in short transactions. It stays unseen until its items are added to the
/// board, and is swept away if they never are.
#[derive(Clone)]
pub struct Stager {
    database: Arc<Database>,
}

impl Stager {
    pub(super) fn new(database: Arc<Database>) -> Self {
        Self { database }
    }

    /// Returns items that read their points from the file, so the memory is freed.
    pub fn chunks(&self, chunks: Vec<Chunk>) -> Result<Vec<Item>> {
        let encoded: Vec<_> =
            chunks.into_par_iter().map(|chunk| EncodedChunk::of(&chunk)).collect::<Result<_>>()?;
        for batch in encoded.chunks(STAGE_BYTES / USUAL_CHUNK_BYTES) {
            self.database.write("add to", |transaction| {
                batch.iter().try_for_each(|chunk| chunk.insert(transaction, false))
            })?;
        }
        Ok(encoded
            .iter()
            .map(|chunk| Item::of_chunk(Arc::new(Chunk::stored(chunk.info, self.database.clone()))))
            .collect())
    }

    /// Copies a PDF into the board. `copied` hears of each batch of bytes, and may stop the copy.
    pub fn pdf(&self, pdf: &PdfFile, mut copied: impl FnMut(u64) -> Result<()>) -> Result<PdfFile> {
        let numbers: Vec<_> = (0..pdf.piece_count()).collect();
        for batch in numbers.chunks(STAGE_BYTES / PIECE_BYTES) {
            let pieces =
                batch.iter().map(|&number| pdf.pieces.piece(number)).collect::<Result<Vec<_>, _>>()?;
            self.database.write("add to", |transaction| {
                run(
                    transaction,
                    "REPLACE INTO files VALUES (?, ?, ?)",
                    (pdf.id, &pdf.name, pdf.length as i64),
                )?;
                let insert = |(number, piece)| {
                    run(transaction, "INSERT INTO pieces VALUES (?, ?, ?)", (pdf.id, number, piece)).map(drop)
                };
                batch.iter().zip(&pieces).try_for_each(insert)
            })?;
            copied(pieces.iter().map(|piece| piece.len() as u64).sum())?;
        }
        Ok(PdfFile { pieces: self.database.pieces(pdf.id), ..pdf.clone() })
    }
}
