//! Tidying, when no live item refers to the file: erased strokes and unlisted data are deleted,
//! a stroke that a crash cut short is kept, and the one-stroke chunks that drawing leaves are merged.

use std::sync::Arc;

use anyhow::Result;
use rayon::iter::Either;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::codec;
use super::database::FORMAT;
use super::history::Revision;

use super::database::Database;
use super::database::sql::run;
use super::read::{Erased, LISTED, decode_whole, erased, listed_chunks, surviving};
use super::write::{EncodedChunk, delete_chunk};
use crate::document::{Chunk, ChunkId, ChunkInfo, pack_tagged};

const SMALL_CHUNK: u32 = 64;
/// Erased strokes are blanked where they lie, until they take up more than this share of their chunk.
const MOST_BLANK: f64 = 0.125;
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

    let may_blank = database.format() == FORMAT;
    let (mut strokes_so_far, mut ready) = (0, Rewrite::default());
    for batch in untidy.chunk_by(|chunk, _| {
        strokes_so_far = (strokes_so_far + chunk.count) % STROKES_AT_ONCE;
        strokes_so_far >= chunk.count
    }) {
        // Writing takes one core and holds the connection, so the next batch is read first and packed meanwhile.
        let sealed =
            batch.iter().filter_map(|&chunk| Some((chunk, database.chunk_data(chunk.id).ok()?))).collect();
        let (written, next) =
            rayon::join(|| ready.write(database), || Rewrite::of(sealed, &erased, may_blank));
        ready = written.and(next)?;
    }
    ready.write(database)?;
    sweep(database)
}

#[derive(Default)]
struct Rewrite {
    /// These chunks keep their rows.
    blanked: Vec<EncodedChunk>,
    /// These are deleted, and the `new` ones take their place.
    old: Vec<ChunkId>,
    new: Vec<EncodedChunk>,
}

impl Rewrite {
    fn of(sealed: Vec<(&ChunkInfo, Vec<u8>)>, erased: &Erased, may_blank: bool) -> Result<Self> {
        let rewrite = |(chunk, mut sealed): (&ChunkInfo, Vec<u8>)| {
            // A damaged chunk is left as it is, for whatever can still be rescued from it.
            let (strokes, erased) = (decode_whole(chunk, &sealed).ok()?, erased.get(&chunk.id));
            let left = surviving(&strokes, erased);
            let room =
                codec::blank(&mut sealed, |index| erased.is_some_and(|erased| erased.contains(&index)))
                    .ok()?;
            let is_full =
                left.heads.len() as f64 >= ((1.0 - MOST_BLANK) * room as f64).max(SMALL_CHUNK.into());
            Some(match may_blank && is_full {
                true => Either::Left(EncodedChunk::blanked(chunk.id, &Chunk::new(left, chunk.tags), sealed)),
                false => Either::Right((chunk.id, (chunk.tags, left))),
            })
        };
        let (blanked, (old, sparse)): (Vec<_>, (Vec<_>, Vec<_>)) =
            sealed.into_par_iter().filter_map(rewrite).collect();
        let new = pack_tagged(&sparse).par_iter().map(EncodedChunk::of).collect::<Result<_>>()?;
        Ok(Self { blanked: blanked.into_iter().collect::<Result<_>>()?, old, new })
    }

    fn write(&self, database: &Database) -> Result<()> {
        if self.old.is_empty() && self.blanked.is_empty() {
            return Ok(());
        }
        database.write("tidy", |transaction| {
            self.blanked.iter().try_for_each(|chunk| chunk.overwrite(transaction))?;
            self.old.iter().try_for_each(|&id| delete_chunk(transaction, id))?;
            self.new.iter().try_for_each(|chunk| chunk.insert(transaction, LISTED))
        })
    }
}

fn sweep(database: &Database) -> Result<()> {
    database.finish_deleting()?;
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
        let mut caches = vec!["checked_files", "previews"];
        caches.retain(|&table| transaction.table_exists(None, table) != Ok(false));
        files.iter().try_for_each(|file| {
            for table in &caches {
                run(transaction, &format!("DELETE FROM {table} WHERE id = ?"), [file])?;
            }
            run(transaction, "DELETE FROM pieces WHERE file = ?", [file])?;
            run(transaction, "DELETE FROM files WHERE id = ?", [file])
        })
    })
}
