//! Boards of format 1. They are read as they are, and given documents and parents in memory. The first edit
//! writes those into the file, in one transaction, once the old file has been kept as an earlier version.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Drafts;
use super::database::{Database, FORMAT};
use super::history::{Fields, Ledger};
use super::objects::{ObjectRows, read_settings, write_object, write_settings};
use super::read::{ErasedStrokes, LISTED};
use super::write::{EncodedChunk, delete_chunk};
use crate::document::{
    BoardSettings, Chunk, ChunkId, Item, Page, PageFinder, Stroke, Tags, adopt, by_chunk, complete_documents,
    keep_in_memory,
};

/// These statements turn the tables of format 1 into those of format 2.
pub(super) const TO_FORMAT_2: &str = "
    ALTER TABLE chunks ADD COLUMN parent BLOB;
    ALTER TABLE chunks ADD COLUMN layer_and_subgroups BLOB;
    CREATE TABLE ledger (counter INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE revisions (
        batch INTEGER, serial INTEGER, needs_sweep INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (batch, serial));
    CREATE INDEX revisions_to_sweep ON revisions (needs_sweep) WHERE needs_sweep;
    PRAGMA user_version = 2;
";

/// This many chunks are read between two reports of progress.
const CHUNKS_AT_ONCE: usize = 256;

/// Hears the share of an upgrade that is done, which is 1 only at its end.
pub type UpgradeProgress = Box<dyn Fn(f32) + Send>;

#[derive(Default)]
pub(super) struct Upgrade {
    /// The old file is kept here. Without it, the user's own data folder serves.
    pub drafts: Option<Drafts>,
    pub progress: Option<UpgradeProgress>,
    /// These chunks lie near pages, and have been divided by page into those that follow. The result is kept,
    /// since the file must get the very chunks that the board in memory has.
    divided: Option<(FxHashSet<ChunkId>, Vec<Item>)>,
}

impl Upgrade {
    /// Gives pages their documents, and notes their pages.
    pub fn convert(&mut self, items: Vec<Item>) -> Result<Vec<Item>> {
        let (pages, mut items): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.page().is_some());
        let finder = finder_of(&pages);
        let (positions, adopted) = adopt(&items, finder.clone(), &keep_in_memory)?;
        let (ink, objects): (Vec<_>, Vec<_>) = adopted.into_iter().partition(|item| item.strokes().is_some());
        let chunk_of = |item: &Item| Some(item.strokes()?.0.info.id);
        let (_, ink) = self
            .divided
            .get_or_insert_with(|| (positions.iter().filter_map(|&at| chunk_of(&items[at])).collect(), ink));
        for position in positions.into_iter().rev() {
            items.swap_remove(position);
        }
        let pages = finder.pages.iter().map(|page| Item::Page { page: page.clone(), drawn_by: None });
        Ok(items.into_iter().chain(ink.iter().cloned()).chain(objects).chain(pages).collect())
    }
}

fn finder_of(pages: &[Item]) -> Arc<PageFinder> {
    let mut pages = Vec::from_iter(pages.iter().filter_map(Item::page).map(|page| Page::clone(page)));
    complete_documents(&mut pages);
    PageFinder::new(pages.into_iter().map(Arc::new).collect()).into()
}

impl Database {
    /// Returns the settings with the bookmarks on their pages, whatever the format.
    pub(super) fn current_settings(self: &Arc<Self>) -> Result<BoardSettings> {
        let mut settings = self.read(read_settings)?;
        if self.format() < FORMAT && !settings.bookmarks.is_empty() {
            let rows = self
                .read(|connection| ObjectRows::read(self, connection, r#"record LIKE '{"type":"page"%'"#))?;
            settings.attach_bookmarks(&finder_of(&Vec::from_iter(rows.parse().into_iter().flatten())));
        }
        Ok(settings)
    }

    /// Lets a copy of a file be upgraded to the chunks that were read from the `original`.
    pub(super) fn take_upgrade_from(&self, original: &Self) {
        self.upgrade.lock().divided = original.upgrade.lock().divided.clone();
    }

    /// Brings the file to the current format, if it is older.
    pub(super) fn upgrade(self: &Arc<Self>) -> Result<()> {
        if self.format() == FORMAT {
            return Ok(());
        }
        let mut upgrade = self.upgrade.lock();
        if self.format() == FORMAT {
            return Ok(());
        }
        self.check_unchanged()?;
        let items = upgrade.convert(self.stored_items(ErasedStrokes::Skip)?.0)?;
        let progress = |share| upgrade.progress.iter().for_each(|progress| progress(share));
        progress(0.0);
        let drafts = upgrade.drafts.clone().map_or_else(Drafts::of_user, Ok);
        drafts.and_then(|drafts| drafts.keep_old_format(self)).map_err(|error| {
            let advice = "check the data folder and the space on its disk";
            let (board, cause) = (self.path(), error.root_cause());
            anyhow!("{}: cannot keep the old file before upgrading it ({cause}); {advice}", board.display())
        })?;
        let settings = self.current_settings()?;
        let ledger = first_ledger(&items, &settings, &|share| progress(0.1 + 0.8 * share));
        let (old_chunks, new_chunks) = upgrade.divided.clone().unwrap_or_default();
        self.write("upgrade", |transaction| {
            transaction.execute_batch(TO_FORMAT_2)?;
            old_chunks.iter().try_for_each(|&chunk| delete_chunk(transaction, chunk))?;
            for (chunk, _) in new_chunks.iter().filter_map(Item::strokes) {
                EncodedChunk::of(chunk)?.insert(transaction, LISTED)?;
            }
            for item in items.iter().filter(|item| item.page().is_some() || item.parents().next().is_some()) {
                write_object(transaction, item, true)?;
            }
            write_settings(transaction, &settings)?;
            ledger.write(transaction)
        })?;
        self.set_format(FORMAT);
        progress(1.0);
        upgrade.divided = None;
        Ok(())
    }
}

/// Returns the ledger that a board of format 1 starts with. It depends only on what the board holds, so
/// copies that are upgraded separately get the same one, unless they had parted.
pub(super) fn first_ledger(items: &[Item], settings: &BoardSettings, progress: &dyn Fn(f32)) -> Ledger {
    let checksum =
        |fields: Fields| u64::from(crc32fast::hash(serde_json::json!(fields.0).to_string().as_bytes()));
    let records =
        items.par_iter().filter(|item| item.z_key().is_some()).map(|item| checksum(Fields::of(item)));
    let (mut sum, mut ids) = (records.sum::<u64>() + checksum(Fields::of_settings(settings)), Vec::new());
    let chunks = by_chunk(items);
    for (round, batch) in chunks.chunks(CHUNKS_AT_ONCE).enumerate() {
        let read = |(chunk, indices): &(Arc<Chunk>, Vec<u32>)| {
            // Damaged ink stays as it is, and has no ids to record.
            let strokes = chunk.strokes().ok()?;
            let strokes = indices.iter().map(|&index| strokes.get(index));
            Some(Vec::from_iter(
                strokes.map(|stroke| (stroke.head.z_key.id, stroke_checksum(stroke, chunk.info.tags))),
            ))
        };
        for (id, checksum) in Vec::from_par_iter(batch.par_iter().filter_map(read)).into_iter().flatten() {
            sum += u64::from(checksum);
            ids.push(id);
        }
        progress((round * CHUNKS_AT_ONCE) as f32 / chunks.len() as f32);
    }
    Ledger::starting_with(ids, sum << 1)
}

/// Two strokes with the same checksum are the same in all that the user can see.
pub(crate) fn stroke_checksum(stroke: Stroke<'_>, tags: Tags) -> u32 {
    let (head, mut hasher) = (stroke.head, crc32fast::Hasher::new());
    let style =
        (head.style.width, head.style.color.0, head.style.fill.0, head.style.dash, head.style.highlights);
    let ties = (tags.group, tags.locked, tags.parent.map(|parent| parent.page));
    let mut buffer = [0; 128];
    let header = (head.z_key.id, head.z_key.order, head.origin, head.grain, style, ties);
    hasher.update(postcard::to_slice(&header, &mut buffer).expect("a header is shorter than this"));
    hasher.update(
        postcard::to_slice(&(tags.layer, tags.subgroups), &mut buffer).expect("these are shorter still"),
    );
    hasher.update(stroke.bytes);
    hasher.finalize()
}
