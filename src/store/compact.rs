//! Tidying, when no live item refers to the file: erased strokes and unlisted data are deleted,
//! a stroke that a crash cut short is kept, and the one-stroke chunks that drawing leaves are merged.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::database::FORMAT;
use super::history::Revision;

use super::database::Database;
use super::database::sql::run;
use super::read::{Erased, LISTED, decode_whole, erased, listed_chunks, surviving};
use super::write::{EncodedChunk, delete_chunk};
use crate::document::{Chunk, ChunkId, ChunkInfo, pack_tagged};

const SMALL_CHUNK: u32 = 64;
/// A chunk with this many strokes left is not worth sorting in with its neighbours.
const FULL_CHUNK: usize = 768;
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

    let (mut strokes_so_far, mut ready) = (0, Rewrite::default());
    for batch in untidy.chunk_by(|chunk, _| {
        strokes_so_far = (strokes_so_far + chunk.count) % STROKES_AT_ONCE;
        strokes_so_far >= chunk.count
    }) {
        // Writing takes one core and holds the connection, so the next batch is read first and packed meanwhile.
        let sealed =
            batch.iter().filter_map(|&chunk| Some((chunk, database.chunk_data(chunk.id).ok()?))).collect();
        let (written, next) = rayon::join(|| ready.write(database), || Rewrite::of(sealed, &erased));
        ready = written.and(next)?;
    }
    ready.write(database)?;
    sweep(database)
}

/// Chunks to delete, and those that take their place.
#[derive(Default)]
struct Rewrite {
    old: Vec<ChunkId>,
    new: Vec<EncodedChunk>,
}

impl Rewrite {
    fn of(sealed: Vec<(&ChunkInfo, Vec<u8>)>, erased: &Erased) -> Result<Self> {
        // A damaged chunk is left as it is, for whatever can still be rescued from it.
        let survivors = |(chunk, sealed): (&ChunkInfo, Vec<u8>)| {
            Some((
                chunk.id,
                (chunk.tags, surviving(&decode_whole(chunk, &sealed).ok()?, erased.get(&chunk.id))),
            ))
        };
        let (old, left): (Vec<_>, Vec<_>) = sealed.into_par_iter().filter_map(survivors).unzip();
        let (full, sparse): (Vec<_>, Vec<_>) =
            left.into_iter().partition(|(_, strokes)| strokes.heads.len() >= FULL_CHUNK);
        let chunks =
            full.into_par_iter().map(|(tags, strokes)| Chunk::new(strokes, tags)).chain(pack_tagged(&sparse));
        Ok(Self { old, new: chunks.map(|chunk| EncodedChunk::of(&chunk)).collect::<Result<_>>()? })
    }

    fn write(&self, database: &Database) -> Result<()> {
        if self.old.is_empty() {
            return Ok(());
        }
        database.write("tidy", |transaction| {
            self.old.iter().try_for_each(|&id| delete_chunk(transaction, id))?;
            self.new.iter().try_for_each(|chunk| chunk.insert(transaction, LISTED))
        })
    }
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
