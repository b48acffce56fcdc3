//! Reading all of a board, to find what is damaged and what survives. The file is never changed.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::database::Database;
use super::read::all;
use super::write_copy;
use crate::document::{BoardSettings, Item};

pub struct Check {
    /// A sentence for each fault.
    pub damage: Vec<String>,
    survivors: Vec<Item>,
    settings: BoardSettings,
}

impl Check {
    pub fn of(path: &Path) -> Result<Self> {
        let database = Database::open_damaged(path)?;
        let structure = database.read(|connection| {
            all::<String, Vec<_>>(connection, "PRAGMA integrity_check(3)", |row| Ok(row.get(0)?))
        });
        let structure = structure
            .unwrap_or_else(|error| vec![error.root_cause().to_string()])
            .into_iter()
            .filter(|line| line != "ok");
        let mut damage: Vec<_> =
            structure.map(|line| format!("the database is damaged ({})", line.replace('\n', " "))).collect();
        let (items, rows) = database.items()?;
        damage.extend(rows);

        let files: FxHashMap<_, _> =
            items.iter().filter_map(Item::attachment).map(|file| (file.id, file)).collect();
        let is_whole = |file: &crate::document::Attachment| {
            (0..file.piece_count())
                .try_fold(0, |length, index| Some(length + file.pieces.piece(index).ok()?.len() as u64))
                == Some(file.length)
        };
        let broken: Vec<_> = files.into_values().filter(|file| !is_whole(file)).cloned().collect();
        damage.extend(
            broken
                .iter()
                .map(|file| format!("{} is damaged, which costs its pages or its picture", file.name)),
        );
        let (survivors, lost): (Vec<_>, Vec<_>) = items.into_par_iter().partition(|item| {
            item.strokes().is_none_or(|(chunk, _)| chunk.strokes().is_ok())
                && item.attachment().is_none_or(|file| broken.iter().all(|broken| broken.id != file.id))
        });
        for (chunk, _) in lost.iter().filter_map(Item::strokes) {
            let (count, at) = (chunk.info.count, chunk.info.bounds.center());
            damage.push(format!(
                "the ink around ({:.0}, {:.0}) is damaged, which costs {count} strokes",
                at.x, at.y
            ));
        }
        Ok(Self { damage, survivors, settings: database.settings() })
    }

    pub fn survivor_count(&self) -> u64 {
        self.survivors.iter().map(Item::count).sum()
    }

    pub fn save_survivors(&self, path: &Path) -> Result<()> {
        write_copy(&self.survivors, &self.settings, path, false).map(drop)
    }
}
