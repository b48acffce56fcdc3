//! From rows to items, and loading their contents on demand.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, MAIN_DB, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::Database;
use super::{SavedView, codec};
use crate::document::{
    Chunk, ChunkId, ChunkInfo, ChunkSource, Identity, Item, ItemId, Page, PdfFile, Pieces, Stroke, Strokes,
    Summary, Unreadable,
};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, is_on_board};

/// For each chunk that has any, the positions of its erased strokes.
pub(super) type Erased = FxHashMap<ChunkId, FxHashSet<u32>>;

impl Database {
    pub fn items(self: &Arc<Self>) -> Result<Vec<Item>> {
        let (chunks, erased, mut items) = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            Ok((listed_chunks(&snapshot)?, erased(&snapshot)?, self.pages(&snapshot)?))
        })?;
        for info in chunks {
            // Only a reader meets erased strokes, while a writer is at work or after it was killed.
            let chunk =
                match erased.get(&info.id).and_then(|erased| Some((self.strokes(&info).ok()?, erased))) {
                    None => Chunk::stored(info, self.clone()),
                    Some((strokes, erased)) => match survivors(&strokes, Some(erased)).collect::<Strokes>() {
                        none if none.heads.is_empty() => continue,
                        survivors => Chunk::new(survivors),
                    },
                };
            items.push(Item::of_chunk(Arc::new(chunk)));
        }
        Ok(items)
    }

    fn pages(self: &Arc<Self>, connection: &Connection) -> Result<Vec<Item>> {
        let files: FxHashMap<_, _> = all(connection, "SELECT id, name, length FROM files", |row| {
            let (id, length) = (row.get(0)?, row.get::<_, i64>(2)?.try_into()?);
            Ok((id, Arc::new(PdfFile { id, name: row.get(1)?, length, pieces: self.pieces(id) })))
        })?;
        all(connection, "SELECT x0, y0, x1, y1, batch, serial, stack_order, file, number FROM pages", |row| {
            let id = ItemId { batch: row.get::<_, i64>(4)? as u64, serial: row.get(5)? };
            let pdf = files.get(&row.get::<_, i64>(7)?).context("a page's PDF is missing")?.clone();
            Ok(Item::of_page(Page {
                identity: Identity { order: row.get(6)?, id },
                pdf,
                index: row.get(8)?,
                rect: rect(row)?,
            }))
        })
    }

    pub fn pieces(self: &Arc<Self>, file: i64) -> Arc<dyn Pieces> {
        Arc::new(StoredPieces { database: self.clone(), file })
    }

    pub fn saved_view(&self) -> Option<SavedView> {
        let view = |row: &Row<'_>| Ok((WorldPoint::new(row.get(0)?, row.get(1)?), row.get(2)?));
        let saved =
            self.read(|connection| Ok(connection.query_row("SELECT x, y, zoom FROM view", [], view)?));
        saved.ok().filter(|&(centre, zoom): &SavedView| is_on_board(centre) && zoom > 0.0)
    }

    fn chunk_data(&self, id: ChunkId) -> Result<Vec<u8>> {
        self.read(|connection| {
            let blob = connection.blob_open(MAIN_DB, "chunk_data", "data", id.0, true)?;
            let mut bytes = vec![0; blob.len()];
            blob.read_at_exact(&mut bytes, 0)?;
            Ok(bytes)
        })
    }
}

impl ChunkSource for Database {
    fn strokes(&self, chunk: &ChunkInfo) -> Result<Arc<Strokes>, Unreadable> {
        let sealed = self.chunk_data(chunk.id).map_err(unreadable)?;
        let strokes = codec::decode(&sealed, chunk.count).map_err(|error| {
            let WorldPoint { x, y, .. } = chunk.bounds.center();
            unreadable(
                self.failure("read", &error.context(format!("the ink around ({x:.0}, {y:.0}) is damaged"))),
            )
        })?;
        Ok(self.keep(strokes.memory(), strokes))
    }

    fn summaries(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<Summary>>> {
        // In one transaction, since locking the file costs more than reading a summary.
        let sealed = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            let mut query = snapshot.prepare_cached("SELECT data FROM caches WHERE id = ?")?;
            Ok(wanted
                .iter()
                .map(|&(chunk, level)| {
                    query.query_row([cache_id(chunk, level)], |row| row.get::<_, Vec<u8>>(0)).ok()
                })
                .collect())
        });
        let open = |sealed: Option<Vec<u8>>| {
            codec::unseal::<Summary>(&sealed?).ok().map(|summary| self.keep(summary.memory(), summary))
        };
        sealed.unwrap_or_else(|_| vec![None; wanted.len()]).into_iter().map(open).collect()
    }
}

/// The level comes first, so that all the summaries of one level lie together in the file.
pub(super) fn cache_id(chunk: ChunkId, level: u8) -> i64 {
    i64::from(level) << 59 | chunk.0
}

struct StoredPieces {
    database: Arc<Database>,
    file: i64,
}

impl Pieces for StoredPieces {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        let query = "SELECT data FROM pieces WHERE file = ? AND number = ?";
        let read = |connection: &Connection| {
            Ok(connection.prepare_cached(query)?.query_row((self.file, index), |row| row.get(0))?)
        };
        self.database.read(read).map_err(unreadable)
    }
}

fn unreadable(error: anyhow::Error) -> Unreadable {
    Unreadable(format!("{error:#}"))
}

pub(super) fn listed_chunks(connection: &Connection) -> Result<Vec<ChunkInfo>> {
    let query = "SELECT x0, y0, x1, y1, id, count, lowest_order, highest_order, summary_side FROM chunks WHERE listed";
    all(connection, query, |row| {
        Ok(ChunkInfo {
            bounds: rect(row)?,
            id: ChunkId(row.get(4)?),
            count: row.get(5)?,
            lowest_order: row.get(6)?,
            highest_order: row.get(7)?,
            summary_side: row.get(8)?,
        })
    })
}

pub(super) fn erased(connection: &Connection) -> Result<Erased> {
    let rows: Vec<_> =
        all(connection, "SELECT chunk, stroke FROM erased", |row| Ok((ChunkId(row.get(0)?), row.get(1)?)))?;
    let mut erased = Erased::default();
    for (chunk, stroke) in rows {
        erased.entry(chunk).or_default().insert(stroke);
    }
    Ok(erased)
}

pub(super) fn survivors<'a>(
    strokes: &'a Strokes,
    erased: Option<&FxHashSet<u32>>,
) -> impl Iterator<Item = Stroke<'a>> {
    (0..)
        .zip(strokes.iter())
        .filter(move |(index, _)| !erased.is_some_and(|erased| erased.contains(index)))
        .map(|(_, stroke)| stroke)
}

pub(super) fn all<T, All: FromIterator<T>>(
    connection: &Connection,
    query: &str,
    read: impl FnMut(&Row<'_>) -> Result<T>,
) -> Result<All> {
    connection.prepare(query)?.query_and_then([], read)?.collect()
}

/// From the first four columns. Ink may reach past the world's edge by its own width.
fn rect(row: &Row<'_>) -> Result<WorldRect> {
    let rect = WorldRect::new((row.get(0)?, row.get(1)?).into(), (row.get(2)?, row.get(3)?).into());
    let world = WorldRect::zero().inflate(2.0 * WORLD_LIMIT, 2.0 * WORLD_LIMIT);
    ensure!(
        !rect.is_empty() && world.contains_box(&rect),
        "the file is damaged: an item lies outside the board"
    );
    Ok(rect)
}
