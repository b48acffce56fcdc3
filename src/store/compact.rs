//! Tidying, when no live item refers to the file: erased strokes and unlisted data are deleted,
//! a stroke that a crash cut short is kept, and the one-stroke chunks that drawing leaves are merged.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::database::FORMAT;
use super::history::Revision;

use super::database::Database;
use super::database::sql::run;
use super::read::{erased, listed_chunks, surviving};
use super::write::{EncodedChunk, delete_chunk};
use crate::document::{ChunkId, ChunkInfo, ChunkSource, pack_tagged};

const SMALL_CHUNK: u32 = 64;
/// Merging fewer would rewrite the file for no gain.
const SMALL_CHUNKS_TOLERATED: usize = 64;
/// One transaction rewrites this many, which bounds the memory used.
const STROKES_AT_ONCE: u32 = 1 << 17;
/// Each commit fills its gaps from the end of the file, so fewer would move the same ink many times.
const CHUNKS_SWEPT_AT_ONCE: usize = 1 << 16;

pub(super) fn compact(database: &Arc<Database>) -> Result<()> {
    if !database.column::<i64>("SELECT id FROM chunks WHERE listed = 2")?.is_empty() {
        database.write("tidy", |writer| run(writer, "UPDATE chunks SET listed = 1 WHERE listed = 2", []))?;
    }
    let (chunks, erased) =
        database.read(|connection| Ok((listed_chunks(connection)?, erased(connection)?)))?;
    let mut small = FxHashMap::<_, usize>::default();
    for chunk in chunks.iter().filter(|chunk| chunk.count < SMALL_CHUNK && chunk.tags.group == 0) {
        *small.entry(chunk.tags).or_default() += 1;
    }
    // Only chunks with the same tags can be merged.
    let is_small = |chunk: &ChunkInfo| chunk.count < SMALL_CHUNK && small.get(&chunk.tags) > Some(&1);
    let merge = chunks.iter().filter(|chunk| is_small(chunk)).count() > SMALL_CHUNKS_TOLERATED;
    let untidy: Vec<_> =
        chunks.iter().filter(|chunk| erased.contains_key(&chunk.id) || (merge && is_small(chunk))).collect();

    let mut strokes_so_far = 0;
    for batch in untidy.chunk_by(|chunk, _| {
        strokes_so_far = (strokes_so_far + chunk.count) % STROKES_AT_ONCE;
        strokes_so_far >= chunk.count
    }) {
        // A damaged chunk is left as it is, for whatever can still be rescued from it.
        let (mut loaded, mut left) = (Vec::new(), Vec::new());
        for chunk in batch {
            let Ok(strokes) = database.strokes(chunk) else { continue };
            loaded.push(chunk.id);
            left.push((chunk.tags, surviving(&strokes, erased.get(&chunk.id))));
        }
        let packed = pack_tagged(&left);
        database.write("tidy", |transaction| {
            loaded.iter().try_for_each(|&id| delete_chunk(transaction, id))?;
            packed
                .iter()
                .try_for_each(|chunk| EncodedChunk::of(chunk)?.insert(transaction, super::read::LISTED))
        })?;
    }
    sweep(database)
}

fn sweep(database: &Database) -> Result<()> {
    let ids = |query| database.column::<i64>(query);
    for batch in ids("SELECT id FROM chunks WHERE NOT listed")?.chunks(CHUNKS_SWEPT_AT_ONCE) {
        database
            .delete(|transaction| batch.iter().try_for_each(|&id| delete_chunk(transaction, ChunkId(id))))?;
    }
    if database.format() == FORMAT {
        // The history of a deleted object has its text.
        let deleted = database.read(|connection| Revision::read(connection, "needs_sweep"))?;
        if !deleted.is_empty() {
            database.write("tidy", |transaction| {
                deleted.iter().try_for_each(|(&id, old)| old.tombstone(old).write(transaction, id))
            })?;
        }
    }
    let files = ids("SELECT id FROM files WHERE id NOT IN (SELECT file FROM objects WHERE file NOT NULL)")?;
    if files.is_empty() {
        return Ok(());
    }
    database.delete(|transaction| {
        let has_checked = transaction.table_exists(None, "checked_files")?;
        files.iter().try_for_each(|file| {
            if has_checked {
                run(transaction, "DELETE FROM checked_files WHERE id = ?", [file])?;
            }
            run(transaction, "DELETE FROM pieces WHERE file = ?", [file])?;
            run(transaction, "DELETE FROM files WHERE id = ?", [file])
        })
    })
}
