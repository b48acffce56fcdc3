//! From rows to items, and loading their contents on demand.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::{Connection, MAIN_DB, Row};
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::Database;
use super::database::lock::WriterLock;
use super::database::sql::each_row;
use super::objects::{ObjectRows, read_settings};
use super::{SavedView, codec};
use crate::document::{
    Chunk, ChunkId, ChunkInfo, ChunkLod, ChunkSource, Item, MOST_STROKES, Parent, Pieces, Strokes, Tags,
    Unreadable,
};
use crate::geometry::{WORLD_LIMIT, WorldPoint, WorldRect, index_box, is_on_board};

/// The column `listed` has these values for a chunk on the board, and for one that is still being drawn.
pub(super) const LISTED: u8 = 1;
pub(super) const WET: u8 = 2;

/// It holds the positions of the erased strokes, for each chunk that has any.
pub(super) type Erased = FxHashMap<ChunkId, FxHashSet<u32>>;

/// How a chunk is read if some of its strokes are erased, as they are while a writer is at work or after it
/// was killed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ErasedStrokes {
    /// The others become a new chunk in memory, which is quick to draw but has no row to edit.
    Repack,
    /// Each of the others becomes an item of its own.
    Skip,
}

impl Database {
    /// Returns the items where they were written, as the current format has them, and what is wrong with each
    /// row that could not be read.
    pub fn items(self: &Arc<Self>, mode: ErasedStrokes) -> Result<(Vec<Item>, Vec<String>)> {
        let mut upgrade = self.upgrade.lock();
        let (items, damage) = self.stored_items(mode)?;
        Ok((if self.format() < super::database::FORMAT { upgrade.convert(items)? } else { items }, damage))
    }

    pub fn stored_items(self: &Arc<Self>, mode: ErasedStrokes) -> Result<(Vec<Item>, Vec<String>)> {
        let (chunks, (erased, is_whole), objects) = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            let (mut chunks, wet) = (chunk_rows(&snapshot, LISTED)?, chunk_rows(&snapshot, WET)?);
            // With no writer, nobody is still drawing it: a kill has cut it short.
            if !wet.is_empty() && !WriterLock::is_held(&self.path()) {
                chunks.extend(wet);
            }
            Ok((chunks, erased_rows(&snapshot)?, ObjectRows::read(self, &snapshot, "true")?))
        })?;
        let mut damage = Vec::new();
        if !is_whole {
            damage.push("the list of erased strokes is damaged, so some may be back".into());
        }
        if self.read(read_settings).is_err() {
            damage
                .push("the settings are damaged, which costs the paper, the bookmarks and the layers".into());
        }
        let mut items = Vec::new();
        for row in objects.parse() {
            match row {
                Ok(item) => items.push(item),
                Err(error) if error.is::<super::objects::Newer>() => return Err(self.failure("read", &error)),
                Err(error) => damage.push(format!("a shape, text, picture or page is damaged: {error:#}")),
            }
        }
        let mut infos = Vec::new();
        for row in chunks {
            match row {
                Ok(info) => infos.push(info),
                Err(error) => damage.push(format!("some ink is damaged: {error:#}")),
            }
        }
        let (partly, whole): (Vec<_>, Vec<_>) =
            infos.into_iter().partition(|info| erased.contains_key(&info.id));
        items.extend(whole.into_iter().filter_map(|info| self.item(info, &erased)));
        items.par_extend(partly.into_par_iter().flat_map_iter(|info| match mode {
            ErasedStrokes::Repack => Vec::from_iter(self.item(info, &erased)),
            ErasedStrokes::Skip => self.single_strokes(info, &erased[&info.id]),
        }));
        Ok((items, damage))
    }

    fn single_strokes(self: &Arc<Self>, info: ChunkInfo, erased: &FxHashSet<u32>) -> Vec<Item> {
        let chunk = Arc::new(Chunk::stored(info, self.clone()));
        let Ok(strokes) = chunk.strokes() else { return vec![Item::of_chunk(chunk)] };
        let left = (0..).zip(&strokes.heads).filter(|(index, _)| !erased.contains(index));
        left.map(|(index, head)| Item::Stroke { chunk: chunk.clone(), index, bounds: index_box(head.bounds) })
            .collect()
    }

    /// Returns `None` if all its strokes are erased.
    fn item(self: &Arc<Self>, info: ChunkInfo, erased: &Erased) -> Option<Item> {
        let chunk = match erased.get(&info.id).and_then(|erased| Some((self.strokes(&info).ok()?, erased))) {
            None => Chunk::stored(info, self.clone()),
            Some((strokes, erased)) => match surviving(&strokes, Some(erased)) {
                none if none.heads.is_empty() => return None,
                strokes => Chunk::new(strokes, info.tags),
            },
        };
        Some(Item::of_chunk(Arc::new(chunk)))
    }

    /// Describes a chunk by its own strokes, for when its row is lost or wrong.
    pub(super) fn salvage(
        self: &Arc<Self>,
        id: ChunkId,
        tags: Tags,
        erased: &Erased,
    ) -> Result<Option<Item>> {
        let strokes = decode(&self.chunk_data(id)?)?;
        Ok(self.item(ChunkInfo { id, lod_side: None, ..ChunkInfo::of(&strokes, tags) }, erased))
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

    pub(super) fn chunk_data(&self, id: ChunkId) -> Result<Vec<u8>> {
        self.read_bulk(|connection| {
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
        let strokes = decode_whole(chunk, &sealed).map_err(|error| {
            let WorldPoint { x, y, .. } = chunk.bounds.center();
            let error = error.context(format!("the ink around ({x:.0}, {y:.0}) is damaged"));
            unreadable(self.failure("read", &error))
        })?;
        Ok(self.keep(strokes.memory(), strokes))
    }

    fn retain(&self, strokes: Strokes) -> Arc<Strokes> {
        self.keep(strokes.memory(), strokes)
    }

    fn lods(&self, wanted: &[(ChunkId, u8)]) -> Vec<Option<Arc<ChunkLod>>> {
        // They share one transaction, since locking the file costs more than reading a level.
        let sealed = self.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            let mut query = snapshot.prepare_cached("SELECT data FROM caches WHERE id = ?")?;
            let mut read = |id| query.query_row([id], |row| row.get::<_, Vec<u8>>(0)).ok();
            Ok(wanted.iter().map(|&(chunk, level)| read(cache_id(chunk, level))).collect())
        });
        let open = |sealed: Option<Vec<u8>>| {
            codec::unseal::<ChunkLod>(&sealed?).ok().map(|lod| self.keep(lod.memory(), lod))
        };
        sealed.unwrap_or_else(|_| vec![None; wanted.len()]).into_iter().map(open).collect()
    }
}

pub(super) fn decode_whole(chunk: &ChunkInfo, sealed: &[u8]) -> Result<Strokes> {
    let strokes = decode(sealed)?;
    ensure!(strokes.heads.len() == chunk.count as usize, "it holds the wrong number of strokes");
    Ok(strokes)
}

pub fn check_info(info: &ChunkInfo) -> Result<()> {
    ensure!(may_bound_ink(info.bounds), "it lies outside the board");
    let is_valid = (1..=MOST_STROKES).contains(&(info.count as usize))
        && info.lod_side.is_none_or(|side| side > 0.0)
        && info.tags.parent.is_none_or(|parent| parent.is_valid());
    ensure!(is_valid && (0..1 << 59).contains(&info.id.0), "its numbers are out of range");
    Ok(())
}

pub(super) fn decode(sealed: &[u8]) -> Result<Strokes> {
    let strokes = codec::decode(sealed)?;
    ensure!((1..=MOST_STROKES).contains(&strokes.heads.len()), "it holds the wrong number of strokes");
    ensure!(strokes.heads.iter().all(|head| may_bound_ink(head.bounds)), "a stroke in it is out of range");
    ensure!(strokes.iter().all(|stroke| stroke.samples().next().is_some()), "a stroke in it has no points");
    Ok(strokes)
}

/// The level comes first, so that one level of all the chunks lies together in the file.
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
        self.database.read_bulk(read).map_err(unreadable)
    }

    /// The table is a cache, which a board need not have.
    fn preview(&self) -> Option<Arc<[u8]>> {
        let read = |connection: &Connection| {
            let mut query = connection.prepare_cached("SELECT data FROM previews WHERE id = ?")?;
            let sealed: Vec<u8> = query.query_row([self.file], |row| row.get(0))?;
            Ok(codec::unseal::<&[u8]>(&sealed)?.into())
        };
        self.database.read(read).ok()
    }

    fn read_unchecked(&self, index: u32, start: usize, length: usize) -> Option<Vec<u8>> {
        let query = "SELECT rowid FROM pieces WHERE file = ? AND number = ?";
        let read = |connection: &Connection| {
            let row = connection.prepare_cached(query)?.query_row((self.file, index), |row| row.get(0))?;
            let mut bytes = vec![0; length];
            connection.blob_open(MAIN_DB, "pieces", "data", row, true)?.read_at_exact(&mut bytes, start)?;
            Ok(bytes)
        };
        self.database.read(read).ok()
    }
}

fn unreadable(error: anyhow::Error) -> Unreadable {
    Unreadable(format!("{error:#}"))
}

pub(super) fn listed_chunks(connection: &Connection) -> Result<Vec<ChunkInfo>> {
    chunk_rows(connection, LISTED)?.into_iter().collect()
}

fn chunk_rows(connection: &Connection, listed: u8) -> Result<Vec<Result<ChunkInfo>>> {
    let columns = "x0, y0, x1, y1, id, count, lowest_order, highest_order, summary_side, group_id, locked";
    // Format 1 has neither of these.
    let has_ties = connection.column_exists(None, "chunks", "parent")?;
    let ties = if has_ties { "parent, layer_and_subgroups" } else { "NULL, NULL" };
    let info = |row: &Row<'_>| {
        let parent: Option<Parent> = row.get_ref(11)?.as_blob_or_null()?.map(codec::unseal).transpose()?;
        let (layer, subgroups) =
            row.get_ref(12)?.as_blob_or_null()?.map(codec::unseal).transpose()?.unwrap_or_default();
        let info = ChunkInfo {
            bounds: rect(row)?,
            id: ChunkId(row.get(4)?),
            count: row.get(5)?,
            lowest_order: row.get(6)?,
            highest_order: row.get(7)?,
            lod_side: row.get(8)?,
            tags: Tags {
                group: row.get::<_, i64>(9)? as u64,
                subgroups,
                layer,
                locked: row.get(10)?,
                parent,
            },
        };
        check_info(&info).map(|()| info)
    };
    each_row(connection, &format!("SELECT {columns}, {ties} FROM chunks WHERE listed = {listed}"), "id", info)
}

/// Returns the stored ink that no sound row accounts for. A row that is not listed does account for its ink,
/// which belongs to an import under way, to undo, or to a stroke being drawn.
pub(super) fn orphans(connection: &Connection) -> Result<Vec<ChunkId>> {
    let ids = |query| each_row(connection, query, "id", |row| Ok(ChunkId(row.get(0)?)));
    let listed = chunk_rows(connection, LISTED)?.into_iter().flatten().map(|info| info.id);
    let unlisted = ids("SELECT id FROM chunks WHERE listed IN (0, 2)")?.into_iter().flatten();
    let mut seen: FxHashSet<_> = listed.chain(unlisted).collect();
    Ok(ids("SELECT id FROM chunk_data")?.into_iter().flatten().filter(|&id| seen.insert(id)).collect())
}

pub(super) fn erased(connection: &Connection) -> Result<Erased> {
    let (erased, is_whole) = erased_rows(connection)?;
    ensure!(is_whole, "the list of erased strokes is damaged; `quadrille check --repair` saves the rest");
    Ok(erased)
}

/// Returns the rows that can be read, and whether that is all of them.
pub(super) fn erased_rows(connection: &Connection) -> Result<(Erased, bool)> {
    let rows = each_row(connection, "SELECT chunk, stroke FROM erased", "chunk, stroke", |row| {
        Ok((ChunkId(row.get(0)?), row.get(1)?))
    })?;
    let mut erased = Erased::default();
    for &(chunk, stroke) in rows.iter().flatten() {
        erased.entry(chunk).or_default().insert(stroke);
    }
    Ok((erased, rows.iter().all(Result::is_ok)))
}

pub(super) fn surviving(strokes: &Strokes, erased: Option<&FxHashSet<u32>>) -> Strokes {
    let survives = |index: &u32| !erased.is_some_and(|erased| erased.contains(index));
    (0..strokes.heads.len() as u32).filter(survives).map(|index| strokes.get(index)).collect()
}

/// Reads a box from the first four columns.
fn rect(row: &Row<'_>) -> Result<WorldRect> {
    Ok(WorldRect::new((row.get(0)?, row.get(1)?).into(), (row.get(2)?, row.get(3)?).into()))
}

/// Ink may reach past the world's edge by its own width, and far out a fine dot's box rounds to a point.
fn may_bound_ink(rect: WorldRect) -> bool {
    let is_near = |corner: WorldPoint| corner.to_array().iter().all(|at| at.abs() <= 2.0 * WORLD_LIMIT);
    is_near(rect.min) && is_near(rect.max) && !rect.is_negative()
}
