//! Reading all of a board, to find what is damaged and what survives. The file is never changed.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::{Database, FORMAT};
use super::history::{Ledger, Revision};
use super::read::{erased_rows, orphans};
use super::write_copy;
use crate::document::{Attachment, BoardSettings, Chunk, Item, StrokeHead, Tags};
use crate::files::Access;

/// Moving ink rounds its box and its origin separately, by up to this many units.
const BOUNDS_TOLERANCE: f64 = 1e-3;

pub struct Check {
    /// Each fault has a sentence here.
    pub damage: Vec<String>,
    readable_items: Vec<Item>,
    settings: BoardSettings,
    access: Access,
}

impl Check {
    pub fn of(path: &Path) -> Result<Self> {
        let database = Database::open_damaged(path)?;
        let (readable_items, rows) = database.stored_items(super::read::ErasedStrokes::Repack)?;
        let (damage, settings) = (structure(&database), database.current_settings().unwrap_or_default());
        let mut check = Self { damage, readable_items, settings, access: Access::of_copy([path]) };
        check.damage.extend(rows);
        check.damage.dedup();
        check.read_files();
        check.read_ink(&database)?;
        let history = |connection: &_| Ledger::read(connection).and(Revision::read(connection, "true"));
        if database.format() == FORMAT && database.read(history).is_err() {
            check.damage.push("the record of its edits is damaged, so it cannot be merged".into());
        }
        if database.format() < FORMAT {
            check.readable_items = super::upgrade::Upgrade::default().convert(check.readable_items)?;
        }
        crate::document::settle(&mut check.readable_items);
        Ok(check)
    }

    pub fn readable_count(&self) -> u64 {
        self.readable_items.iter().map(Item::count).sum()
    }

    pub fn save_readable_items(&self, path: &Path) -> Result<()> {
        write_copy(&self.readable_items, &self.settings, path, self.access).map(drop)
    }

    fn read_files(&mut self) {
        let files: FxHashMap<_, _> =
            self.readable_items.iter().filter_map(Item::attachment).map(|file| (file.id, file)).collect();
        let mut broken = FxHashSet::default();
        for file in files.into_values().filter(|file| !is_whole(file)) {
            broken.insert(file.id);
            self.damage.push(format!("{} is damaged, which costs its pages or its picture", file.name));
        }
        self.readable_items.retain(|item| item.attachment().is_none_or(|file| !broken.contains(&file.id)));
    }

    /// The strokes have a checksum and their row has none, so where the two differ the strokes are right.
    fn read_ink(&mut self, database: &Arc<Database>) -> Result<()> {
        let (orphans, (erased, _)) = database.read(|connection| {
            let snapshot = connection.unchecked_transaction()?;
            Ok((orphans(&snapshot)?, erased_rows(&snapshot)?))
        })?;
        let doubtful: Vec<_>;
        (self.readable_items, doubtful) = std::mem::take(&mut self.readable_items)
            .into_par_iter()
            .partition(|item| item.strokes().is_none_or(|(chunk, _)| matches_its_row(chunk)));
        for (chunk, _) in doubtful.iter().filter_map(Item::strokes) {
            let (count, at) = (chunk.info.count, chunk.info.bounds.center());
            let fault = match database.salvage(chunk.info.id, chunk.info.tags, &erased) {
                Ok(item) => {
                    self.readable_items.extend(item);
                    "listed wrongly, though its strokes survive".into()
                }
                Err(_) => format!("damaged, which costs {count} strokes"),
            };
            self.damage.push(format!("the ink around ({:.0}, {:.0}) is {fault}", at.x, at.y));
        }
        if !orphans.is_empty() {
            // On a board with layers, it goes on one that is not listed, which a repair makes private.
            let has_layers = database
                .read(super::objects::read_settings)
                .is_ok_and(|settings| !settings.layers.is_empty());
            let tags =
                Tags { layer: if has_layers { crate::document::random_id() | 1 } else { 0 }, ..Tags::NONE };
            let salvage = |&id| database.salvage(id, tags, &erased).ok()?;
            let found: Vec<_> = orphans.iter().filter_map(salvage).collect();
            self.damage.push(format!(
                "some ink is missing from the list; {} strokes of it survive, without groups or locks, and may include erased ones",
                found.iter().map(Item::count).sum::<u64>()
            ));
            self.readable_items.extend(found);
        }
        Ok(())
    }
}

/// Returns what SQLite finds wrong. It also checks the stamp, without which a board does not open.
fn structure(database: &Database) -> Vec<String> {
    let lines = database.column::<String>("PRAGMA integrity_check(3)");
    let mut lines = lines.unwrap_or_else(|error| vec![error.root_cause().to_string()]);
    if !database.column::<i64>("SELECT value FROM stamp").is_ok_and(|stamps| !stamps.is_empty()) {
        lines.push("its stamp is lost".into());
    }
    lines.retain(|line| line != "ok");
    lines.iter().map(|line| format!("the database is damaged ({})", line.replace('\n', " "))).collect()
}

fn is_whole(file: &Attachment) -> bool {
    let lengths = (0..file.piece_count()).map(|index| Some(file.pieces.piece(index).ok()?.len() as u64));
    lengths.sum::<Option<u64>>() == Some(file.length)
}

/// Ink outside its row's box would never be drawn, and ink outside its orders would be stacked wrongly.
fn matches_its_row(chunk: &Chunk) -> bool {
    let fits = |head: &StrokeHead| {
        let margin = StrokeHead::step(head.grain) + BOUNDS_TOLERANCE;
        chunk.info.bounds.inflate(margin, margin).contains_box(&head.bounds)
            && (chunk.info.lowest_order..=chunk.info.highest_order).contains(&head.z_key.order)
    };
    chunk.strokes().is_ok_and(|strokes| strokes.heads.iter().all(fits))
}
