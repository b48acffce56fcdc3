//! From rows to items, and loading their contents on demand.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rusqlite::{Connection, MAIN_DB, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::Database;
use super::{SavedView, codec};
use crate::document::{
    Chunk, ChunkId, ChunkInfo, ChunkSource, Item, MOST_STROKES, Pieces, Stroke, Strokes, Summary, Tags,
    Unreadable,
};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, is_on_board};

/// For each chunk that has any, the positions of its erased strokes.
pub(super) type Erased = FxHashMap<ChunkId, FxHashSet<u32>>;

impl Database {
    /// With what is wrong with each row that could not be read.
    pub fn items(self: &Arc<Self>) -> Result<(Vec<Item>, Vec<String>)> {
        let (chunks, erased, objects) = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            Ok((chunk_rows(&snapshot)?, erased(&snapshot)?, self.objects(&snapshot)?))
        })?;
        let mut damage = Vec::new();
        let mut items: Vec<_> = objects
            .into_iter()
            .filter_map(|row| {
                row.map_err(|error| {
                    damage.push(format!("a shape, text, picture or page is damaged: {error:#}"))
                })
                .ok()
            })
            .collect();
        let chunks = chunks.into_iter().filter_map(|row| {
            row.map_err(|error| damage.push(format!("some ink is damaged: {error:#}"))).ok()
        });
        for info in chunks {
            // Only a reader meets erased strokes, while a writer is at work or after it was killed.
            let chunk =
                match erased.get(&info.id).and_then(|erased| Some((self.strokes(&info).ok()?, erased))) {
                    None => Chunk::stored(info, self.clone()),
                    Some((strokes, erased)) => match survivors(&strokes, Some(erased)).collect::<Strokes>() {
                        none if none.heads.is_empty() => continue,
                        survivors => Chunk::new(survivors, info.tags),
                    },
                };
            items.push(Item::of_chunk(Arc::new(chunk)));
        }
        Ok((items, damage))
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
        let query = "SELECT data, checksum FROM pieces WHERE file = ? AND number = ?";
        let read = |connection: &Connection| {
            let (piece, checksum): (Vec<u8>, u32) =
                connection.prepare_cached(query)?.query_row((self.file, index), |row| row.try_into())?;
            ensure!(crc32fast::hash(&piece) == checksum, "a PDF or a picture in it is damaged");
            Ok(piece)
        };
        self.database.read(read).map_err(unreadable)
    }
}

fn unreadable(error: anyhow::Error) -> Unreadable {
    Unreadable(format!("{error:#}"))
}

pub(super) fn listed_chunks(connection: &Connection) -> Result<Vec<ChunkInfo>> {
    chunk_rows(connection)?.into_iter().collect()
}

fn chunk_rows(connection: &Connection) -> Result<Vec<Result<ChunkInfo>>> {
    let query = "SELECT x0, y0, x1, y1, id, count, lowest_order, highest_order, summary_side, group_id, locked FROM chunks WHERE listed = 1";
    let info = |row: &Row<'_>| {
        let info = ChunkInfo {
            bounds: rect(row)?,
            id: ChunkId(row.get(4)?),
            count: row.get(5)?,
            lowest_order: row.get(6)?,
            highest_order: row.get(7)?,
            summary_side: row.get(8)?,
            tags: Tags { group: row.get::<_, i64>(9)? as u64, locked: row.get(10)? },
        };
        let is_sound = (1..=MOST_STROKES).contains(&(info.count as usize))
            && info.summary_side.is_none_or(|side| side > 0.0);
        ensure!(is_sound && (0..1 << 59).contains(&info.id.0), "its numbers are out of range");
        Ok(info)
    };
    each_row(connection, query, "id", info)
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

/// What can be read of a table, with an error for each row or stretch of rows that cannot. After a
/// damaged page, the rest is read from the other end, by `key`.
pub(super) fn each_row<T>(
    connection: &Connection,
    query: &str,
    key: &str,
    read: impl Fn(&Row<'_>) -> Result<T>,
) -> Result<Vec<Result<T>>> {
    let mut found = Vec::new();
    for order in [String::new(), format!(" ORDER BY {} DESC", key.replace(',', " DESC,"))] {
        let mut statement = connection.prepare(&format!("{query}{order}"))?;
        let mut rows = statement.query([])?;
        match loop {
            match rows.next() {
                Ok(Some(row)) => found.push(read(row)),
                end => break end.err(),
            }
        } {
            Some(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) => {
                found.push(Err(anyhow::anyhow!("a part of its list is lost")))
            }
            Some(error) => return Err(error.into()),
            None => break,
        }
    }
    Ok(found)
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
    ensure!(!rect.is_empty() && world.contains_box(&rect), "it lies outside the board");
    Ok(rect)
}
