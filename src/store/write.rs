//! From items to rows. A chunk is written once; after that, edits only flip small markers.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rusqlite::Transaction;

use super::database::Database;
use super::database::sql::run;
use super::history::{self, EditKind, IDS_CACHE, IdRuns, Ledger, Revision};
use super::objects::{edit_settings, write_checked, write_object, write_settings};
use super::read::{WET, cache_id};
use super::{SavedView, codec};
use crate::document::{
    Attachment, BoardSettings, Chunk, ChunkId, ChunkInfo, ChunkLod, Item, ItemId, PIECE_BYTES, Strokes,
    Unreadable, pack_tagged,
};

/// Staging commits after about this much, so that saving and painting never wait long.
const STAGE_BYTES: usize = 32 << 20;
const USUAL_CHUNK_BYTES: usize = 192 << 10;
/// This many chunks are copied at once, which bounds the memory used.
const CHUNKS_AT_ONCE: usize = 256;
const INSERT_CHUNK: &str = "
    INSERT INTO chunks (id, listed, count, x0, y0, x1, y1, lowest_order, highest_order, summary_side, group_id, locked)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";

pub enum Change {
    /// An edit by the user, which the board's history records for merging.
    Edited {
        removed: Vec<Item>,
        added: Vec<Item>,
        kind: EditKind,
    },
    /// These two only write rows: for what is new, for another form of the same item, and for a merge.
    Added(Item),
    Removed(Item),
    /// A merge has these results besides its items.
    Merged(Box<MergedHistory>),
    Received(Box<Received>),
    View(SavedView),
    Settings(BoardSettings),
    /// More is now known of a PDF or a picture.
    Checked(Arc<Attachment>),
    Recognised(crate::document::recognised::Update),
    /// A stroke that is still being drawn. It joins the board only if the program is killed.
    Wet(Arc<Chunk>),
    Dried(ChunkId, ItemId),
}

pub struct MergedHistory {
    pub ledger: Ledger,
    /// These are only the revisions that have changed.
    pub revisions: Vec<(ItemId, Revision)>,
    pub settings: BoardSettings,
}

/// What merging the edits of peers has changed.
pub struct Received {
    pub removed: Vec<Item>,
    pub added: Vec<Item>,
    /// These two hold only what has changed.
    pub ledger: Ledger,
    pub revisions: Vec<(ItemId, Revision)>,
    pub settings: Option<BoardSettings>,
    /// It is set if an object's history has lost edits, so that their writer must not go on counting.
    pub drops_edits: bool,
    /// It is set if the result has edits that the sender lacks: a repair, or ones that a deletion took from it.
    pub is_ahead: bool,
    /// It is set if much of the board goes. Nobody here can undo that, so an earlier version is kept first.
    pub deletes_much: bool,
    /// It is called once the file's observer has seen this.
    pub on_saved: Box<dyn Fn() + Send + Sync>,
}

impl Change {
    /// Returns whether it could clash with a peer's edit that was merged before it was known.
    pub fn may_clash(&self) -> bool {
        match self {
            Self::Edited { removed, kind, .. } => kind.may_clash(removed),
            _ => matches!(self, Self::Received(_)),
        }
    }

    pub(super) fn removes(&self) -> bool {
        match self {
            Self::Edited { removed, .. } => !removed.is_empty(),
            Self::Received(received) => !received.removed.is_empty(),
            _ => false,
        }
    }

    /// Returns whether it changes what is on the board.
    pub(super) fn is_edit(&self) -> bool {
        !matches!(self, Self::View(_) | Self::Checked(_) | Self::Recognised(_))
    }

    pub(super) fn write(&self, transaction: &Transaction<'_>, writer: u64) -> Result<()> {
        match self {
            Self::Edited { removed, added, kind } => {
                removed.iter().try_for_each(|item| write_item(transaction, item, false))?;
                added.iter().try_for_each(|item| write_item(transaction, item, true))?;
                history::record(transaction, writer, removed, added, kind)
            }
            Self::Added(item) => write_item(transaction, item, true),
            Self::Removed(item) => write_item(transaction, item, false),
            Self::Merged(merged) => {
                // A stroke that was being drawn when this file was copied may just have come in whole.
                run(transaction, "UPDATE chunks SET listed = 0 WHERE listed = ?", [WET])?;
                merged.revisions.iter().try_for_each(|(id, revision)| revision.write(transaction, *id))?;
                merged.ledger.write(transaction)?;
                write_settings(transaction, &merged.settings)
            }
            Self::Received(received) => {
                received.removed.iter().try_for_each(|item| write_item(transaction, item, false))?;
                received.added.iter().try_for_each(|item| write_item(transaction, item, true))?;
                received.revisions.iter().try_for_each(|(id, revision)| revision.write(transaction, *id))?;
                if received.ledger != Ledger::default() {
                    received.ledger.append(transaction)?;
                }
                received.settings.iter().try_for_each(|settings| write_settings(transaction, settings))
            }
            Self::Settings(settings) => edit_settings(transaction, writer, settings),
            Self::Checked(file) => write_checked(transaction, file),
            Self::Recognised(update) => super::readings::write(transaction, update),
            Self::Wet(chunk) => EncodedChunk::of(chunk)?.insert(transaction, WET),
            &Self::Dried(chunk, stroke) => {
                delete_chunk(transaction, chunk)?;
                history::record_dried(transaction, writer, stroke)
            }
            Self::View((centre, zoom)) => {
                run(transaction, "REPLACE INTO view VALUES (0, ?, ?, ?)", (centre.x, centre.y, zoom))
            }
        }
    }
}

fn write_item(transaction: &Transaction<'_>, item: &Item, present: bool) -> Result<()> {
    match item.strokes() {
        Some((chunk, strokes)) if strokes.len() == chunk.info.count as usize => {
            let mut update = transaction.prepare_cached("UPDATE chunks SET listed = ? WHERE id = ?")?;
            if update.execute((present, chunk.info.id.0))? == 0 {
                EncodedChunk::of(chunk.original())?.insert(transaction, present.into())?;
            }
            Ok(())
        }
        Some((chunk, strokes)) => {
            let query = if present {
                "DELETE FROM erased WHERE chunk = ? AND stroke = ?"
            } else {
                "REPLACE INTO erased VALUES (?, ?)"
            };
            run(transaction, query, (chunk.info.id.0, strokes.start))
        }
        None => write_object(transaction, item, present),
    }
}

pub(super) struct EncodedChunk {
    info: ChunkInfo,
    data: Vec<u8>,
    /// Each comes with its level.
    caches: Vec<(u8, Vec<u8>)>,
}

impl EncodedChunk {
    /// It uses only what is in memory, since a stored chunk would ask the database that is being written.
    pub fn of(chunk: &Chunk) -> Result<Self> {
        Self::with_data(chunk, codec::encode)
    }

    /// `chunk` has the strokes that are left in the `data` of the stored chunk `id`.
    pub fn blanked(id: ChunkId, chunk: &Chunk, data: Vec<u8>) -> Result<Self> {
        Ok(Self { info: ChunkInfo { id, ..chunk.info }, ..Self::with_data(chunk, |_| data)? })
    }

    fn with_data(chunk: &Chunk, data: impl FnOnce(&Strokes) -> Vec<u8>) -> Result<Self> {
        let strokes =
            chunk.cached_strokes().ok_or_else(|| anyhow::anyhow!("a chunk has gone from the file"))?;
        let lods =
            (0..ChunkLod::LEVELS).map_while(|level| chunk.cached_lod(level)).map(|lod| codec::seal(&*lod));
        let ids = (chunk.info.count > 1).then(|| (IDS_CACHE, codec::seal(&IdRuns::of(&strokes.ids()))));
        Ok(Self { info: chunk.info, data: data(&strokes), caches: (0..).zip(lods).chain(ids).collect() })
    }

    pub fn insert(&self, transaction: &Transaction<'_>, listed: u8) -> Result<()> {
        run(transaction, "INSERT INTO chunk_data VALUES (?, ?)", (self.info.id.0, &self.data))?;
        self.describe(transaction, listed)
    }

    /// The data must be as long as it was, and SQLite then writes only the pages that differ.
    pub fn overwrite(&self, transaction: &Transaction<'_>) -> Result<()> {
        run(transaction, "UPDATE chunk_data SET data = ? WHERE id = ?", (&self.data, self.info.id.0))?;
        delete_description(transaction, self.info.id)?;
        self.describe(transaction, super::read::LISTED)
    }

    fn describe(&self, transaction: &Transaction<'_>, listed: u8) -> Result<()> {
        let ChunkInfo { id, count, bounds, lowest_order: low, highest_order: high, lod_side, tags } =
            self.info;
        let (min, max, group) = (bounds.min, bounds.max, tags.group as i64);
        let row = (id.0, listed, count, min.x, min.y, max.x, max.y, low, high, lod_side, group, tags.locked);
        // The columns of format 2 are set apart, since a board of format 1 is tidied without them.
        run(transaction, INSERT_CHUNK, row)?;
        if let Some(parent) = tags.parent {
            run(transaction, "UPDATE chunks SET parent = ? WHERE id = ?", (codec::seal(&parent), id.0))?;
        }

        if tags.layer != 0 || tags.subgroups != Default::default() {
            let sealed = codec::seal(&(tags.layer, tags.subgroups));
            run(transaction, "UPDATE chunks SET layer_and_subgroups = ? WHERE id = ?", (sealed, id.0))?;
        }
        for (level, data) in &self.caches {
            run(transaction, "INSERT INTO caches VALUES (?, ?)", (cache_id(id, *level), data))?;
        }
        Ok(())
    }
}

/// Writes bulk data in short transactions. It stays unseen until its items are added to the
/// board, and is swept away if they never are.
#[derive(Clone)]
pub struct Stager {
    pub(super) database: Arc<Database>,
}

impl Stager {
    pub(super) fn new(database: Arc<Database>) -> Self {
        Self { database }
    }

    fn write(&self, write: impl FnOnce(&Transaction<'_>) -> Result<()>) -> Result<()> {
        self.database.upgrade()?;
        self.database.write("add to", write)
    }

    pub fn board_id(&self) -> i64 {
        self.database.board_id
    }

    /// Returns whether the board's file has all of this PDF or picture already.
    pub fn holds(&self, file: &Attachment) -> bool {
        self.stored_pieces(file).is_ok_and(|count| count >= file.piece_count().max(1))
    }

    fn stored_pieces(&self, file: &Attachment) -> Result<u32> {
        let count = "SELECT count(*) FROM pieces WHERE file = ?";
        self.database.read(|connection| Ok(connection.query_row(count, [file.id], |row| row.get(0))?))
    }

    /// Returns items that read their points from the file, so the memory is freed.
    pub fn chunks(&self, chunks: &[Chunk]) -> Result<Vec<Item>> {
        let encoded: Vec<_> = chunks.par_iter().map(EncodedChunk::of).collect::<Result<_>>()?;
        for batch in encoded.chunks(STAGE_BYTES / USUAL_CHUNK_BYTES) {
            self.write(|transaction| batch.iter().try_for_each(|chunk| chunk.insert(transaction, 0)))?;
        }
        let stored = |chunk: &EncodedChunk| Chunk::stored(chunk.info, self.database.clone());
        Ok(encoded.iter().map(|chunk| Item::of_chunk(stored(chunk).into())).collect())
    }

    /// Copies strokes from other chunks. Those that cannot be read are left out, and the first such cause
    /// comes with the rest.
    pub fn copy_ink(&self, chunks: &[(Arc<Chunk>, Vec<u32>)]) -> Result<(Vec<Item>, Option<Unreadable>)> {
        let (mut copied, mut trouble) = (Vec::new(), None);
        for batch in chunks.chunks(CHUNKS_AT_ONCE) {
            let read = |(chunk, indices): &(Arc<Chunk>, Vec<u32>)| {
                let strokes = chunk.strokes()?;
                Ok((chunk.info.tags, indices.iter().map(|&index| strokes.get(index)).collect::<Strokes>()))
            };
            let outcomes = Vec::from_par_iter(batch.par_iter().map(read));
            let readable = outcomes
                .into_iter()
                .filter_map(|read| read.map_err(|cause| _ = trouble.get_or_insert(cause)).ok());
            copied.extend(self.chunks(&pack_tagged(&Vec::from_iter(readable)))?);
        }
        Ok((copied, trouble))
    }

    /// If the file cannot take them now, they stay in memory, and the saver reports the trouble.
    pub fn chunks_or_memory(&self, chunks: Vec<Chunk>) -> Vec<Item> {
        self.chunks(&chunks).unwrap_or_else(|_| {
            tracing::warn!("ink could not be written ahead, and stays in memory");
            crate::document::keep_in_memory(chunks)
        })
    }

    /// Copies the items' PDFs and pictures into the board, and returns items that read them there.
    /// One whose file cannot be read is left out, and the first such cause comes with the rest.
    /// `copied` hears of each batch of bytes, and may stop the copy.
    pub fn attachments(
        &self,
        items: Vec<Item>,
        mut copied: impl FnMut(u64) -> Result<()>,
    ) -> Result<(Vec<Item>, Option<Unreadable>)> {
        let (mut files, mut staged, mut trouble) = (rustc_hash::FxHashMap::default(), Vec::new(), None);
        for item in items {
            let Some(file) = item.attachment() else {
                staged.push(item);
                continue;
            };
            if let std::collections::hash_map::Entry::Vacant(unseen) = files.entry(file.id) {
                unseen.insert(match self.attachment(file, &mut copied).map_err(anyhow::Error::downcast) {
                    Ok(stored) => Some(Arc::new(stored)),
                    Err(unreadable) => {
                        trouble.get_or_insert(unreadable?);
                        None
                    }
                });
            }
            staged.extend(files[&file.id].clone().map(|file| item.with_attachment(file)));
        }
        Ok((staged, trouble))
    }

    pub fn attachment(
        &self,
        file: &Attachment,
        copied: &mut dyn FnMut(u64) -> Result<()>,
    ) -> Result<Attachment> {
        // What is pasted may already be here, whole or from a copy that was cancelled.
        let (present, file) =
            (self.stored_pieces(file)?, &Attachment { new_preview: file.preview(), ..file.clone() });
        let numbers: Vec<_> = (present..file.piece_count().max(1)).collect();
        for batch in numbers.chunks(STAGE_BYTES / PIECE_BYTES) {
            let pieces =
                batch.iter().map(|&number| file.pieces.piece(number)).collect::<Result<Vec<_>, _>>()?;
            self.write(|transaction| {
                write_checked(transaction, file)?;
                let row = (file.id, &file.name, file.length as i64);
                run(transaction, "REPLACE INTO files VALUES (?, ?, ?)", row)?;
                batch.iter().zip(&pieces).try_for_each(|(number, piece)| {
                    let row = (file.id, number, piece, crc32fast::hash(piece));
                    run(transaction, "INSERT INTO pieces VALUES (?, ?, ?, ?)", row)
                })
            })?;
            copied(pieces.iter().map(|piece| piece.len() as u64).sum())?;
        }
        Ok(Attachment { pieces: self.database.pieces(file.id), new_preview: None, ..file.clone() })
    }
}

pub(super) fn delete_chunk(transaction: &Transaction<'_>, id: ChunkId) -> Result<()> {
    run(transaction, "DELETE FROM chunk_data WHERE id = ?", [id.0])?;
    delete_description(transaction, id)
}

/// Deletes all of a chunk but its strokes.
fn delete_description(transaction: &Transaction<'_>, id: ChunkId) -> Result<()> {
    for (table, column) in [("chunks", "id"), ("erased", "chunk")] {
        run(transaction, &format!("DELETE FROM {table} WHERE {column} = ?"), [id.0])?;
    }
    let mut caches = (0..ChunkLod::LEVELS).chain([IDS_CACHE]).map(|level| cache_id(id, level));
    caches.try_for_each(|cache| run(transaction, "DELETE FROM caches WHERE id = ?", [cache]))
}
