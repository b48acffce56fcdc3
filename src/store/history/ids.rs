//! Lists of ids in few bytes, and finding those of a chunk's strokes without reading their points.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::document::{Chunk, ItemId};
use crate::store::codec;
use crate::store::read::cache_id;

/// The table of caches has a chunk's ids under this level.
pub const IDS_CACHE: u8 = 7;

/// Each run of consecutive ids has its batch and its first serial, relative to the run before, and how many follow.
#[derive(Serialize, Deserialize)]
pub struct IdRuns(Vec<(u64, i32, u32)>);

impl IdRuns {
    pub fn of(ids: &[ItemId]) -> Self {
        let mut last = ItemId { batch: 0, serial: 0 };
        let run = |run: &[ItemId]| {
            let before = std::mem::replace(&mut last, run[0]);
            (last.batch ^ before.batch, last.serial.wrapping_sub(before.serial) as i32, run.len() as u32 - 1)
        };
        Self(
            ids.chunk_by(|a, b| a.batch == b.batch && a.serial.checked_add(1) == Some(b.serial))
                .map(run)
                .collect(),
        )
    }

    pub fn ranges(&self) -> impl Iterator<Item = RangeInclusive<ItemId>> {
        self.0.iter().scan(ItemId { batch: 0, serial: 0 }, |first, &(batch_xor, step, more)| {
            *first =
                ItemId { batch: first.batch ^ batch_xor, serial: first.serial.wrapping_add_signed(step) };
            Some(*first..=ItemId { serial: first.serial.saturating_add(more), ..*first })
        })
    }
}

/// Returns the ids of a chunk's strokes, by their index.
pub fn stroke_ids(connection: &Connection, chunk: &Arc<Chunk>) -> Result<Vec<ItemId>> {
    if let Some(strokes) = chunk.original().cached_strokes() {
        return Ok(strokes.ids());
    }
    let read =
        |query, id: i64| connection.prepare_cached(query)?.query_row([id], |row| row.get::<_, Vec<u8>>(0));
    let cached = read("SELECT data FROM caches WHERE id = ?", cache_id(chunk.info.id, IDS_CACHE)).ok();
    let ids = match cached.and_then(|sealed| codec::unseal::<IdRuns>(&sealed).ok()) {
        Some(runs) => {
            let ids = runs.ranges().flat_map(|run| {
                (run.start().serial..=run.end().serial).map(move |serial| ItemId { serial, ..*run.start() })
            });
            ids.take(chunk.info.count as usize + 1).collect()
        }
        None => codec::decode(&read("SELECT data FROM chunk_data WHERE id = ?", chunk.info.id.0)?)?.ids(),
    };
    ensure!(ids.len() == chunk.info.count as usize, "some ink is damaged");
    Ok(ids)
}
