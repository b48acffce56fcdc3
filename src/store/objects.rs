//! The rows of objects and pages, and the board's settings.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rusqlite::{Connection, Row, Transaction};
use rustc_hash::FxHashMap;

use super::database::Database;
use super::database::sql::{all, each_row, run};
use super::history::{Fields, Revision, SETTINGS};
use super::record::{IdDecoder, IdEncoder, Record};
use crate::document::{Attachment, BoardSettings, Item, ItemId, ZKey};

/// Fewer rows are parsed sooner than another thread wakes.
const ROWS_A_CORE: usize = 1000;

/// In a board's own file, names are the ids themselves.
#[derive(Default)]
pub(super) struct Ids {
    pub files: FxHashMap<i64, Arc<Attachment>>,
}

impl IdEncoder for Ids {
    fn item(&self, id: ItemId) -> String {
        format!("{}.{}", id.batch, id.serial)
    }

    fn group(&self, group: u64) -> String {
        group.to_string()
    }

    fn layer(&self, layer: u64) -> Option<String> {
        (layer != 0).then(|| layer.to_string())
    }

    fn file(&self, file: &Attachment) -> String {
        file.id.to_string()
    }
}

impl IdDecoder for Ids {
    fn item(&self, name: &str) -> ItemId {
        let (batch, serial) = name.split_once('.').unwrap_or_default();
        ItemId { batch: batch.parse().unwrap_or(0), serial: serial.parse().unwrap_or(0) }
    }

    fn group(&self, name: &str) -> u64 {
        name.parse().unwrap_or(0)
    }

    fn layer(&self, name: &str) -> u64 {
        IdDecoder::group(self, name)
    }

    fn file(&self, name: &str) -> Option<Arc<Attachment>> {
        self.files.get(&name.parse().ok()?).cloned()
    }
}

pub(super) fn write_object(transaction: &Transaction<'_>, item: &Item, present: bool) -> Result<()> {
    let Some(ZKey { order, id }) = item.z_key() else { return Ok(()) };
    let (batch, serial) = (id.batch as i64, id.serial);
    if !present {
        return run(transaction, "DELETE FROM objects WHERE batch = ? AND serial = ?", (batch, serial));
    }
    let record = serde_json::to_string(&Record::of(item, &Ids::default()))?;
    let (file, checksum) = (item.attachment().map(|file| file.id), crc32fast::hash(record.as_bytes()));
    let row = (batch, serial, order, file, record, checksum);
    run(transaction, "REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)", row)
}

pub(super) fn write_settings(transaction: &Transaction<'_>, settings: &BoardSettings) -> Result<()> {
    run(transaction, "REPLACE INTO settings VALUES (0, ?)", [serde_json::to_string(settings)?])
}

/// Saves the settings, and notes what has changed in them.
pub(super) fn edit_settings(
    transaction: &Transaction<'_>,
    writer: u64,
    settings: &BoardSettings,
) -> Result<()> {
    let [old, new] = [&read_settings(transaction).unwrap_or_default(), settings].map(Fields::of_settings);
    Revision::update(transaction, SETTINGS, |revision| revision.edit(writer, &old, &new))?;
    write_settings(transaction, settings)
}

pub(super) fn read_settings(connection: &Connection) -> Result<BoardSettings> {
    let text = all::<String, Vec<_>>(connection, "SELECT record FROM settings", |row| Ok(row.get(0)?))?.pop();
    parse_settings(text.as_deref().unwrap_or("{}"))
}

pub(super) fn parse_settings(text: &str) -> Result<BoardSettings> {
    let settings: BoardSettings = serde_json::from_str(text)?;
    let bookmarks = settings.bookmarks.iter().map(|bookmark| bookmark.area);
    let imports = settings.pending_imports.iter().map(|import| import.area);
    ensure!(bookmarks.chain(imports).all(|area| area.size().is_finite()));
    ensure!(settings.bookmarks.iter().filter_map(|bookmark| bookmark.parent).all(|parent| parent.is_valid()));
    Ok(settings)
}

/// Remembers what is known of a file, which spares reading it again at every closing and export.
pub(super) fn write_checked(transaction: &Transaction<'_>, file: &Attachment) -> Result<()> {
    if file.is_stripped || file.page_count.get().is_some() {
        let table = "CREATE TABLE IF NOT EXISTS checked_files (id INTEGER PRIMARY KEY, page_count INTEGER)";
        transaction.execute_batch(table)?;
        run(transaction, "REPLACE INTO checked_files VALUES (?, ?)", (file.id, file.page_count.get()))?;
    }
    if let Some(preview) = &file.new_preview {
        transaction.execute_batch(
            "CREATE TABLE IF NOT EXISTS previews (id INTEGER PRIMARY KEY, data BLOB NOT NULL)",
        )?;
        let sealed = super::codec::seal(&serde_bytes::Bytes::new(preview));
        run(transaction, "REPLACE INTO previews VALUES (?, ?)", (file.id, sealed))?;
    }
    Ok(())
}

/// The table is a cache, which a board need not have.
fn checked_files(connection: &Connection) -> Result<FxHashMap<i64, Option<u32>>> {
    all(connection, "SELECT id, page_count FROM checked_files", |row| Ok(row.try_into()?))
}

#[derive(Debug, thiserror::Error)]
#[error("it has something that this quadrille does not know ({0:.80}); use a newer quadrille")]
pub(super) struct Newer(String);

/// The record is known to be undamaged, so what is not understood comes from a newer version.
pub(super) fn parse_record(record: &[u8], z_key: ZKey, ids: &Ids) -> Result<Item> {
    let (mut unknown, mut json) = (None, serde_json::Deserializer::from_slice(record));
    let record: Result<Record, _> =
        serde_ignored::deserialize(&mut json, |field| unknown = Some(format!("the field \"{field}\"")));
    let record = record.map_err(|error| {
        if error.is_data() { Newer(error.to_string()).into() } else { anyhow::Error::from(error) }
    })?;
    match unknown.or_else(|| record.unknown_kind()) {
        Some(unknown) => Err(Newer(unknown).into()),
        None => record.into_item(z_key, ids),
    }
}

/// Rows are parsed after they are read, since the other cores may be waiting for the connection.
pub(super) struct ObjectRows {
    ids: Ids,
    /// Each row has its record and that record's checksum.
    rows: Vec<Result<(ZKey, Vec<u8>, u32)>>,
}

impl ObjectRows {
    /// Parses each row by itself, so that a damaged one costs only its own item.
    pub fn parse(self) -> Vec<Result<Item>> {
        let item = |(z_key, record, checksum): (_, Vec<u8>, u32)| {
            ensure!(crc32fast::hash(&record) == checksum, "its checksum is wrong");
            parse_record(&record, z_key, &self.ids)
        };
        self.rows.into_par_iter().with_min_len(ROWS_A_CORE).map(|row| item(row?)).collect()
    }

    /// Reads the rows that meet an SQL `condition`.
    pub fn read(database: &Arc<Database>, connection: &Connection, condition: &str) -> Result<Self> {
        let checked = checked_files(connection).unwrap_or_default();
        let file = |row: &Row<'_>| -> Result<_> {
            let (id, length) = (row.get(0)?, row.get::<_, i64>(2)?.try_into()?);
            ensure!(length <= super::MAX_ATTACHMENT_BYTES);
            let (page_count, is_stripped) = match checked.get(&id) {
                Some(&Some(count)) => (count.into(), false),
                known => (Default::default(), known.is_some()),
            };
            let (name, pieces) = (row.get(1)?, database.pieces(id));
            Ok((
                id,
                Arc::new(Attachment { id, name, length, pieces, page_count, is_stripped, new_preview: None }),
            ))
        };
        let files: Vec<_> = each_row(connection, "SELECT id, name, length FROM files", "id", file)?;
        let ids = Ids { files: files.into_iter().flatten().collect() };
        let row = |row: &Row<'_>| {
            let id = ItemId { batch: row.get::<_, i64>(0)? as u64, serial: row.get(1)? };
            Ok((ZKey { order: row.get(2)?, id }, row.get_ref(3)?.as_bytes()?.to_vec(), row.get(4)?))
        };
        let query =
            &format!("SELECT batch, serial, stack_order, record, checksum FROM objects WHERE {condition}");
        Ok(Self { ids, rows: each_row(connection, query, "batch, serial", row)? })
    }
}
