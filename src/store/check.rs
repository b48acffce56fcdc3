//! Reading all of a board, to find what is damaged and what survives. The file is never changed.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::database::Database;
use super::database::sql::all;
use super::read::{erased_rows, orphans};
use super::write_copy;
use crate::document::{Attachment, BoardSettings, Chunk, Item, StrokeHead, Tags};
use crate::files::Access;

/// In units. Moving ink rounds its box and its origin separately.
const BOUNDS_TOLERANCE: f64 = 1e-3;

pub struct Check {
    /// A sentence for each fault.
    pub damage: Vec<String>,
    readable_items: Vec<Item>,
    settings: BoardSettings,
    access: Access,
}

impl Check {
    pub fn of(path: &Path) -> Result<Self> {
        let database = Database::open_damaged(path)?;
        let (readable_items, rows) = database.items()?;
        let mut check = Self {
            damage: structure(&database),
            readable_items,
            settings: BoardSettings::default(),
            access: Access::of_copy([path]),
        };
        check.damage.extend(rows);
        check.damage.dedup();
        check.read_files();
        check.read_ink(&database)?;
        check.settings = database.settings().unwrap_or_default();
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
            let found: Vec<_> = orphans
                .iter()
                .filter_map(|&id| database.salvage(id, Tags::default(), &erased).ok()?)
                .collect();
            self.damage.push(format!(
                "some ink is missing from the list; {} strokes of it survive, without groups or locks, and may include erased ones",
                found.iter().map(Item::count).sum::<u64>()
            ));
            self.readable_items.extend(found);
        }
        Ok(())
    }
}

/// What SQLite finds wrong, and whether the stamp is there, without which a board does not open.
fn structure(database: &Database) -> Vec<String> {
    let lines = database.read(|connection| {
        let lines = all::<String, Vec<_>>(connection, "PRAGMA integrity_check(3)", |row| Ok(row.get(0)?))?;
        let stamp = connection.query_row("SELECT value FROM stamp", [], |row| row.get::<_, i64>(0));
        Ok(lines.into_iter().chain(stamp.err().map(|_| "its stamp is lost".into())).collect())
    });
    lines
        .unwrap_or_else(|error| vec![error.root_cause().to_string()])
        .into_iter()
        .filter(|line| line != "ok")
        .map(|line| format!("the database is damaged ({})", line.replace('\n', " ")))
        .collect()
}

fn is_whole(file: &Attachment) -> bool {
    (0..file.piece_count())
        .try_fold(0, |length, index| Some(length + file.pieces.piece(index).ok()?.len() as u64))
        == Some(file.length)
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
