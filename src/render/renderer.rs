//! The input thread's side of drawing: it plans, queries and composes, and never waits.

use std::sync::Arc;

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::overlay::wet_ink::paint_onto;
use super::paint::dark::DARK_PAPER;
use super::pool::PaintPool;
use super::tiles::job::{PaintedTile, TileJob};
use super::tiles::page_images::{PageImages, readable_pages};
use super::tiles::{Planner, Priority, Quality, Tiles};
use super::{Assets, Frame, PAPER, PaintOptions, Pixmap, Problem, Sprite};
use crate::document::{AppliedEdit, DocumentLayer, DrawnBy, ItemKey, Layers, Ruling, Stroke};
use crate::geometry::{View, WORLD_LIMIT, WorldRect};

/// One round may spend this long on the quadtree.
const QUERY_BUDGET: Duration = Duration::from_millis(1);
/// Tiles are kept up to this many screens' worth, or the least number of bytes if that is more.
const SCREENS_KEPT: usize = 12;
const LEAST_TILE_BYTES: usize = 64 << 20;
/// A page's tiles are quickly painted again, so while one is being read this many screens are kept.
const SCREENS_KEPT_WHILE_READING: usize = 2;
/// An edit of more items than this damages their common box, in one step.
const MOST_DAMAGE_AREAS: usize = 256;
/// More pages are specks there, and not worth keeping PDFium from the page that is being read.
const MOST_PAGES_ON_MINIMAP: usize = 64;

/// Running totals, and the state of the last frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub tiles_painted: u64,
    /// The quadtree returned this many items for those tiles.
    pub items_visited: u64,
    /// The time is summed over the workers.
    pub paint_time: Duration,
    /// This share of the last frame was at the exact scale and up to date.
    pub sharp: f64,
    /// This share was missing, out of date, or magnified by more than half.
    pub soft: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Window,
    /// It paints only what is in view.
    Minimap,
    /// A dragged selection has see-through tiles.
    Drag,
}

pub struct Renderer {
    role: Role,
    options: Arc<PaintOptions>,
    is_dark: bool,
    /// It is set if the last update found every visible tile up to date.
    is_sharp: bool,
    assets: Arc<Assets>,
    pub pool: PaintPool<Option<PaintedTile>>,
    planner: Planner,
    tiles: Tiles,
    page_images: PageImages,
    /// These views are painted ahead, the likeliest first.
    pub expected: Vec<View>,
    /// This view is still on the screen, so its tiles stay.
    pub(super) kept: Option<View>,
    lacks_pages: bool,

    /// It is set if any wanted tile is not yet as good as it should be.
    behind: bool,
    /// It is set if the last round ran out of time, since then no outcome may come to prompt another.
    cut_short: bool,
    problems: Vec<Problem>,
    statistics: Statistics,
}

impl Renderer {
    /// `wake` is called from other threads when [`Self::update`] has something to do.
    pub(super) fn new(assets: Arc<Assets>, wake: impl Fn() + Send + Sync + 'static) -> Self {
        Self::with(Role::Window, assets, PaintPool::start(Arc::new(wake)))
    }

    /// Returns another renderer, which shares this one's threads.
    pub(super) fn sibling(&self, role: Role) -> Self {
        Self::with(role, self.assets.clone(), self.pool.sibling())
    }

    fn with(role: Role, assets: Arc<Assets>, pool: PaintPool<Option<PaintedTile>>) -> Self {
        let options = PaintOptions { is_transparent: role == Role::Drag, ..PaintOptions::default() }.into();
        let (planner, tiles, problems, statistics) = Default::default();
        let (is_dark, is_sharp, behind, cut_short) = (false, false, true, false);
        Self {
            page_images: PageImages::new(pool.sibling(), assets.clone()),
            expected: Vec::new(),
            kept: None,
            lacks_pages: false,
            role,
            options,
            is_dark,
            is_sharp,
            assets,
            pool,
            planner,
            tiles,
            behind,
            cut_short,
            problems,
            statistics,
        }
    }

    /// Takes in finished work and hands out more. Returns when to call again, if not woken before.
    pub(super) fn update(
        &mut self,
        layer: &DocumentLayer,
        hidden: &FxHashSet<ItemKey>,
        view: &View,
        now: Instant,
    ) -> Option<Instant> {
        while let Some(outcome) = self.pool.next_outcome() {
            if let Some(painted) = outcome {
                self.receive(painted);
            }
        }
        let (started, mut sharp) = (Instant::now(), true);
        (self.behind, self.cut_short) = (false, false);
        self.tiles.begin_round();
        self.kept.iter().for_each(|kept| self.tiles.keep(kept));
        self.page_images.begin_round(view);
        // Once a lane is full, tiles of that urgency are not even queried.
        let (mut full, mut has_gaps) = ([false; 2], false);
        let expected = if self.role == Role::Window { &self.expected[..] } else { &[] };
        for (id, priority) in self.planner.plan(view, expected, now) {
            if priority != Priority::Visible
                && (self.role == Role::Minimap || (self.role == Role::Drag && priority != Priority::Near))
            {
                continue;
            }
            let tile = self.tiles.want(id);
            let drafts_will_do = matches!(priority, Priority::Backdrop | Priority::Far)
                || (self.role == Role::Minimap && layer.page_count() > MOST_PAGES_ON_MINIMAP);
            let is_wanting =
                !(tile.quality == Quality::Fresh || (tile.quality == Quality::Draft && drafts_will_do));
            let urgent = !matches!(priority, Priority::Expected | Priority::Near | Priority::Far);
            // What is out of view waits for what is in it: there are few cores to share.
            if is_wanting && tile.job.is_none() && !full[usize::from(urgent)] && (urgent || sharp) {
                self.cut_short |= started.elapsed() > QUERY_BUDGET;
                let (blocking, is_exact, is_dark) =
                    (!drafts_will_do, id.scale == view.scale || priority == Priority::Expected, self.is_dark);
                let job = TileJob { id, urgent, blocking, is_exact, options: self.options.clone(), is_dark };
                let start =
                    || job.start(tile, layer, hidden, &self.pool, &mut self.page_images, &self.assets);
                let visited = if self.cut_short { None } else { start() };
                full[usize::from(urgent)] = visited.is_none();
                self.statistics.items_visited += visited.unwrap_or(0);
            }
            self.behind |= is_wanting && tile.quality != Quality::Fresh;
            sharp &= priority != Priority::Visible || tile.quality == Quality::Fresh;
            has_gaps |= priority == Priority::Visible && tile.quality == Quality::Missing;
        }
        let is_steady = self.role == Role::Window && !self.planner.is_zooming();
        let is_reading = is_steady && !readable_pages(layer, view).is_empty();
        // In a scroll, the pages ahead are drawn while those in view are, or it could never catch up.
        if let Some(view) = &self.planner.ahead(self.page_images.last_time).filter(|_| is_reading) {
            for (page, _) in
                readable_pages(layer, view).into_iter().filter(|page| page.1 != Some(DrawnBy::Items))
            {
                self.page_images.get(page, view.scale, Some(false));
            }
        }
        self.page_images.end_round();
        let screen = 4 * view.size.to_usize().area();
        self.tiles.end_round(if is_reading {
            SCREENS_KEPT_WHILE_READING * screen
        } else {
            LEAST_TILE_BYTES.max(SCREENS_KEPT * screen)
        });
        (self.is_sharp, self.lacks_pages) = (sharp, is_reading && has_gaps);
        self.cut_short.then_some(now).or(self.planner.next_change())
    }

    /// Returns whether the last update's view has pages to read, and tiles that are not there yet.
    pub(super) fn lacks_pages(&self) -> bool {
        self.lacks_pages
    }

    /// A frame that `is_late` shows an earlier view, so none of it counts as sharp.
    pub(super) fn frame(&mut self, view: &View, is_late: bool) -> Frame {
        let (board, sharp, soft) = self.tiles.cover(view);
        (self.statistics.sharp, self.statistics.soft) = if is_late { (0.0, 1.0) } else { (sharp, soft) };
        Frame { size: view.size, board, is_dark: self.is_dark, ..Frame::default() }
    }

    pub(super) fn tiles_over(&self, view: &View) -> Vec<Sprite> {
        self.tiles.cover(view).0
    }

    pub(super) fn set_paper(&mut self, paper: Ruling) {
        if self.options.ruling != paper {
            Arc::make_mut(&mut self.options).ruling = paper;
            self.repaint_all();
        }
    }

    /// If it `may_linger`, what no longer shows stays in the tiles until they are painted again.
    pub(super) fn set_layers(&mut self, layers: &Layers, may_linger: bool) {
        if !self.options.layers.looks_like(layers) {
            Arc::make_mut(&mut self.options).layers = layers.clone();
            self.tiles = if may_linger { std::mem::take(&mut self.tiles) } else { Tiles::default() };
            self.repaint_all();
        }
    }

    /// Tiles of the other theme are no use even as stand-ins.
    pub(super) fn set_dark(&mut self, is_dark: bool) {
        if std::mem::replace(&mut self.is_dark, is_dark) != is_dark {
            (self.tiles, self.is_sharp) = (Tiles::default(), false);
        }
    }

    /// Returns the outlines of what keeps its colours in `view`, or `None` in the light theme.
    pub(super) fn undarkened_outlines(&self, view: &View) -> Option<Vec<kurbo::BezPath>> {
        self.is_dark
            .then(|| self.tiles.within(view).flat_map(|tile| tile.undarkened_outlines.clone()).collect())
    }

    pub fn is_sharp(&self) -> bool {
        self.is_sharp
    }

    /// Returns whether the view has come to rest and is sharp.
    pub fn has_settled(&self) -> bool {
        self.is_sharp && self.planner.has_arrived()
    }

    /// Returns whether the last update left nothing to do until the view or the board changes.
    pub fn is_idle(&self) -> bool {
        !self.behind && !self.page_images.is_busy() && self.planner.next_change().is_none()
    }

    /// A finished stroke, which lies above all else on its layer, goes straight into the tiles that it touches.
    pub fn add_on_top(&mut self, stroke: Stroke<'_>, layer: u64) {
        let layers = &self.options.layers;
        let may_be_covered = layers.iter().skip(layers.rank(layer) + 1).any(|above| !above.hidden);
        if layers.is_hidden(layer) {
            return;
        }
        self.tiles.damage(stroke.head.bounds, |id, tile| {
            tile.job = None;
            if tile.quality != Quality::Missing {
                let (view, paper) = (id.view(), if self.is_dark { DARK_PAPER } else { PAPER });
                let pixels =
                    Arc::make_mut(tile.pixels.get_or_insert_with(|| Pixmap::filled(view.size, paper).into()));
                paint_onto(pixels, stroke, &view, self.is_dark.then_some(&tile.undarkened_outlines));
                if self.is_dark || may_be_covered {
                    tile.outdate();
                }
            }
        });
    }

    /// Has whatever an edit changed repainted.
    pub fn repaint(&mut self, applied: &AppliedEdit) {
        if applied.removed.len() + applied.added.len() > MOST_DAMAGE_AREAS {
            self.damage(WorldRect::from_points(applied.damage().flat_map(|area| [area.min, area.max])));
        } else {
            applied.damage().for_each(|area| self.damage(area));
        }
    }

    /// This is needed when pages can be read that could not be before.
    pub fn repaint_all(&mut self) {
        self.page_images.forget_failures();
        self.damage(WorldRect::zero().inflate(1e3 * WORLD_LIMIT, 1e3 * WORLD_LIMIT));
    }

    pub fn take_problems(&mut self) -> Vec<Problem> {
        std::mem::take(&mut self.problems)
    }

    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    pub fn tile_bytes(&self) -> usize {
        self.tiles.bytes()
    }

    pub fn damage(&mut self, area: WorldRect) {
        self.tiles.damage(area, |_, tile| tile.outdate());
        self.is_sharp = false;
    }

    fn receive(&mut self, painted: PaintedTile) {
        let Some(tile) = self.tiles.get_mut(painted.id) else { return };
        let Some(job) = tile.job.take_if(|job| Arc::ptr_eq(&job.cancelled, &painted.cancelled)) else {
            return;
        };
        (tile.pixels, tile.undarkened_outlines) = (Some(painted.pixmap.into()), painted.undarkened_outlines);
        tile.quality = match painted.is_complete {
            _ if job.outdated => Quality::Stale,
            true => Quality::Fresh,
            false => Quality::Draft,
        };
        self.problems.extend(painted.problems);
        self.statistics.tiles_painted += 1;
        self.statistics.paint_time += painted.time;
    }
}
