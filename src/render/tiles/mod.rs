//! The tile pyramid: a spatial hash for each scale, under one byte budget.

mod cover;
pub(super) mod job;
pub(super) mod page_images;
mod plan;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

pub(super) use plan::{Planner, Priority};

use super::Pixmap;
use super::paint::pages::SHADOW_REACH;
use crate::geometry::{PixelPoint, PixelRect, PixelSize, View, WorldRect};

/// A tile has sides of this many pixels.
pub const TILE: u32 = 256;
const TILE_BYTES: usize = 4 * (TILE * TILE) as usize;
/// A tile without pixels is charged this much, so that panning over empty ground also meets the budget.
const EMPTY_TILE_BYTES: usize = TILE_BYTES / 32;
const MOST_LEVELS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TileId {
    pub scale: f64,
    pub at: (i64, i64),
}

impl TileId {
    pub fn view(self) -> View {
        let origin = PixelPoint::from(self.at) * i64::from(TILE);
        View { scale: self.scale, origin, size: PixelSize::splat(TILE) }
    }
}

/// Returns the columns and rows of the tiles that `area` touches at `scale`.
pub(super) fn tile_range(area: WorldRect, scale: f64) -> PixelRect {
    (area * (scale / f64::from(TILE))).round_out().cast_unit().to_i64()
}

/// Returns the columns and rows of a view's tiles, exactly.
pub(super) fn tiles_of(view: &View) -> PixelRect {
    (view.pixels().to_f64() / f64::from(TILE)).round_out().to_i64()
}

pub(super) fn each_in(range: PixelRect) -> impl Iterator<Item = (i64, i64)> {
    range.y_range().flat_map(move |y| range.x_range().map(move |x| (x, y)))
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) enum Quality {
    #[default]
    Missing,
    /// It is still shown, until its replacement arrives.
    Stale,
    /// It is up to date, but lacks what takes long: pages, or the bottom of a great pile.
    Draft,
    Fresh,
}

/// A job on its way. Dropping this cancels it.
pub(super) struct JobHandle {
    pub cancelled: Arc<AtomicBool>,
    /// Something was removed since its hits were taken. The result is still the best to show.
    pub outdated: bool,
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Tile {
    /// `None` is plain paper.
    pub pixels: Option<Arc<Pixmap>>,
    /// In the dark theme, new ink keeps its colour within these outlines of pictures and notes.
    pub undarkened_outlines: Vec<kurbo::BezPath>,
    pub quality: Quality,
    pub job: Option<JobHandle>,
    /// The plan last named it in this round.
    wanted: u64,
}

struct Level {
    scale: f64,
    tiles: FxHashMap<(i64, i64), Tile>,
    wanted: u64,
}

#[derive(Default)]
pub(super) struct Tiles {
    levels: Vec<Level>,
    round: u64,
}

impl Tiles {
    pub fn begin_round(&mut self) {
        self.round += 1;
    }

    /// Marks a tile as part of this round's plan.
    pub fn want(&mut self, id: TileId) -> &mut Tile {
        let position = self.levels.iter().position(|level| level.scale == id.scale).unwrap_or_else(|| {
            self.levels.push(Level { scale: id.scale, tiles: FxHashMap::default(), wanted: 0 });
            self.levels.len() - 1
        });
        let level = &mut self.levels[position];
        let tile = level.tiles.entry(id.at).or_default();
        (level.wanted, tile.wanted) = (self.round, self.round);
        tile
    }

    /// Keeps the tiles that a view has, through this round.
    pub fn keep(&mut self, view: &View) {
        let round = self.round;
        for at in each_in(tiles_of(view)) {
            self.get_mut(TileId { scale: view.scale, at }).into_iter().for_each(|tile| tile.wanted = round);
        }
    }

    pub fn get_mut(&mut self, id: TileId) -> Option<&mut Tile> {
        self.levels.iter_mut().find(|level| level.scale == id.scale)?.tiles.get_mut(&id.at)
    }

    /// Returns the tiles that exist of a view, at its own scale.
    pub fn within(&self, view: &View) -> impl Iterator<Item = &Tile> {
        let level = self.levels.iter().find(|level| level.scale == view.scale);
        each_in(tiles_of(view)).filter_map(move |at| level?.tiles.get(&at))
    }

    /// Cancels work that is no longer wanted, and drops the oldest tiles past `budget` bytes.
    pub fn end_round(&mut self, budget: usize) {
        let (round, mut spare, mut bytes) = (self.round, Vec::new(), 0);
        for level in &mut self.levels {
            level.tiles.retain(|_, tile| {
                let cost = if tile.pixels.is_some() { TILE_BYTES } else { EMPTY_TILE_BYTES };
                bytes += cost;
                if tile.wanted != round {
                    tile.job = None;
                    spare.push((tile.wanted, cost));
                }
                tile.wanted == round || tile.quality > Quality::Stale
            });
        }
        if bytes > budget {
            spare.sort_unstable();
            let last_dropped = spare.into_iter().take_while(|&(_, cost)| {
                let is_over = bytes > budget * 7 / 8;
                bytes -= cost;
                is_over
            });
            let cutoff = last_dropped.last().map_or(0, |(wanted, _)| wanted);
            self.levels.iter_mut().for_each(|level| level.tiles.retain(|_, tile| tile.wanted > cutoff));
        }
        self.levels.retain(|level| !level.tiles.is_empty());
        self.levels.sort_by_key(|level| std::cmp::Reverse(level.wanted));
        self.levels.truncate(MOST_LEVELS);
    }

    /// Calls `mend` on each wanted tile that `area` shows in, and drops the others that it shows in.
    pub fn damage(&mut self, area: WorldRect, mut mend: impl FnMut(TileId, &mut Tile)) {
        for level in &mut self.levels {
            let (scale, bleed) = (level.scale, SHADOW_REACH / level.scale);
            let range = tile_range(area.inflate(bleed, bleed), scale);
            let mut keep = |at, tile: &mut Tile| {
                if tile.wanted == self.round {
                    mend(TileId { scale, at }, tile);
                }
                tile.wanted == self.round
            };
            if range.to_f64().area() > level.tiles.len() as f64 {
                level.tiles.retain(|&at, tile| !range.contains(at.into()) || keep(at, tile));
                continue;
            }
            for at in each_in(range) {
                if level.tiles.get_mut(&at).is_some_and(|tile| !keep(at, tile)) {
                    level.tiles.remove(&at);
                }
            }
        }
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().flat_map(|level| level.tiles.values()).filter(|tile| tile.pixels.is_some()).count()
            * TILE_BYTES
    }
}

impl Tile {
    pub fn outdate(&mut self) {
        if self.quality > Quality::Stale {
            self.quality = Quality::Stale;
        }
        if let Some(job) = &mut self.job {
            job.outdated = true;
        }
    }
}
