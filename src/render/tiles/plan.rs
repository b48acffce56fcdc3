//! Which tiles a view wants, and in what order.

use std::time::{Duration, Instant};

use super::{TILE, TileId, each_in, tile_range, tiles_of};
use crate::geometry::{PixelRect, ScreenPoint, View, WorldRect, WorldVector};

/// A zoom that has held this long gets tiles of its own. A pinch or a fast wheel is quicker.
const ZOOM_REST: Duration = Duration::from_millis(20);
/// After this long without motion the view is at rest.
const REST: Duration = Duration::from_millis(80);
/// While zooming, one level serves until the view's scale differs from it by this factor.
pub(super) const LEVEL_REACH: f64 = 1.5;
/// Levels that are this much coarser, and so cover this much more ground, stand in after a fast move.
const NEAR_BACKDROP: f64 = 4.0;
const FAR_BACKDROP: f64 = 24.0;
/// Past this many screens a second, a scroll is fast: a page is gone before PDFium has drawn it.
const FAST_SCROLL: f64 = 8.0;
/// The speed is a mean over about this many seconds.
const SPEED_SECONDS: f64 = 0.25;
/// A step of more screens is a jump and counts as no more, so two jumps are not yet a fast scroll.
const LONGEST_STEP: f64 = FAST_SCROLL * SPEED_SECONDS / 2.0;
/// In a fast scroll, tiles this much coarser are painted for the ground that is this many seconds ahead.
const PREFETCH: f64 = 8.0;
const PREFETCH_SECONDS: [f64; 2] = [0.15, 0.5];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::render) enum Priority {
    Visible,
    /// It stands in for what is in view, so it is wanted at once and does not wait for PDFium.
    Backdrop,
    /// It is in view during a fast scroll, when its pages are drawn from their thumbnails.
    Passing,
    /// It lies ahead of a fast scroll. Painting it makes those thumbnails.
    Prefetch,
    /// It is likely to be seen soon.
    Near,
    /// It is only ever a draft, since it may hold thousands of pages.
    Far,
}

#[derive(Default)]
pub(in crate::render) struct Planner {
    last: Option<View>,
    /// Visible tiles are being painted at this scale.
    target: f64,
    zoomed: Option<Instant>,
    moved: Option<Instant>,
    heading: WorldVector,
    /// The speed is in screens a second.
    speed: f64,
    /// It is set if the only move since the last rest went to new ground, as to a page or a hit.
    has_jumped: bool,
}

impl Planner {
    /// Returns when the plan changes next if the view does not, or `None` if it is at rest.
    pub fn next_change(&self) -> Option<Instant> {
        self.zoomed.map(|at| at + ZOOM_REST).or(self.moved.map(|at| at + REST))
    }

    /// Returns whether the view is likely to stay where it is.
    pub fn has_arrived(&self) -> bool {
        self.has_jumped || self.next_change().is_none()
    }

    pub fn plan(&mut self, view: &View, now: Instant, has_pages: bool) -> Vec<(TileId, Priority)> {
        self.follow(view, now);
        let area = view.area(0.0);
        let grown = |factor: f64| {
            area.inflate(area.width() * (factor - 1.0) / 2.0, area.height() * (factor - 1.0) / 2.0)
        };
        let coarser = |factor: f64| (self.target / factor).log2().round().exp2();
        let (near, far) = (coarser(NEAR_BACKDROP), coarser(FAR_BACKDROP));
        let margin = f64::from(TILE) / self.target;
        let ahead = area.inflate(margin, margin).union(&area.translate(self.heading * 2.0 * margin));

        let mut plan = Vec::new();
        let mut add = |scale: f64, range: PixelRect, done: PixelRect, priority| {
            let centre = (area.center() * (scale / f64::from(TILE))).cast_unit();
            let start = plan.len();
            let new = each_in(range).filter(|&at| !done.contains(at.into()));
            plan.extend(new.map(|at| (TileId { scale, at }, priority)));
            let distance =
                |(x, y): (i64, i64)| ScreenPoint::new(x as f64 + 0.5, y as f64 + 0.5).distance_to(centre);
            plan[start..].sort_by_key(|(id, _)| (16.0 * distance(id.at)) as u64);
            range
        };
        let nothing = PixelRect::zero();
        // In a long flight the visible tiles never catch up, and must not starve their stand-ins.
        let backdrop = if self.moved.is_some() {
            add(near, tile_range(grown(2.0), near), nothing, Priority::Backdrop)
        } else {
            nothing
        };
        let visible = if self.target == view.scale { tiles_of(view) } else { tile_range(area, self.target) };
        let is_fast = has_pages && self.zoomed.is_none() && self.moved.is_some() && self.speed > FAST_SCROLL;
        add(self.target, visible, nothing, if is_fast { Priority::Passing } else { Priority::Visible });
        if is_fast {
            let after = |seconds: f64| area.translate(self.heading * self.speed * area.height() * seconds);
            let ([soon, late], scale) = (PREFETCH_SECONDS.map(after), coarser(PREFETCH));
            add(scale, tile_range(soon.union(&late), scale), nothing, Priority::Prefetch);
        } else if self.zoomed.is_none() {
            add(self.target, tile_range(ahead, self.target), visible, Priority::Near);
        }
        let ground = |scale: f64| -> WorldRect { grown(view.scale / scale) };
        let priority = if self.moved.is_some() { Priority::Far } else { Priority::Near };
        add(near, tile_range(ground(near), near), backdrop, priority);
        add(far, tile_range(ground(far), far), nothing, Priority::Far);
        plan
    }

    fn follow(&mut self, view: &View, now: Instant) {
        if let Some(last) = self.last.replace(*view).filter(|last| last != view) {
            let ([from, to], earlier) = ([last, *view].map(|view| view.area(0.0)), self.moved.replace(now));
            let step = to.center() - from.center();
            let kept = earlier.map_or(0.0, |at| (-(now - at).as_secs_f64() / SPEED_SECONDS).exp());
            self.has_jumped = earlier.is_none() && !from.intersects(&to);
            self.heading = step.try_normalize().unwrap_or_default();
            self.speed = self.speed * kept + (step.length() / to.height()).min(LONGEST_STEP) / SPEED_SECONDS;
            if last.scale != view.scale {
                self.zoomed = Some(now);
            }
        }
        self.zoomed.take_if(|at| now >= *at + ZOOM_REST);
        self.moved.take_if(|at| now >= *at + REST);
        if self.zoomed.is_none() {
            self.target = view.scale;
        } else if (view.scale / self.target).log2().abs() > LEVEL_REACH.log2() {
            self.target = view.scale.log2().round().exp2();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sustained_fast_scroll_over_pages_prefetches_and_it_looks_ahead() {
        let view_at =
            |y: f64| View::of_area(WorldRect::new((0.0, y).into(), (1000.0, y + 1000.0).into()), 1.0);
        let (mut planner, start) = (Planner::default(), Instant::now());
        let mut prefetched = |y: f64, milliseconds, has_pages| {
            let plan = planner.plan(&view_at(y), start + Duration::from_millis(milliseconds), has_pages);
            Vec::from_iter(plan.into_iter().filter(|tile| tile.1 == Priority::Prefetch).map(|tile| tile.0))
        };
        for (y, now) in [(0.0, 0), (5e5, 5), (1e6, 10)] {
            assert!(prefetched(y, now, true).is_empty(), "two jumps are no fast scroll");
        }
        (1..50).for_each(|step| _ = prefetched(1e6 + 300.0 * step as f64, 10 + 10 * step, true));
        let (y, now) = (1e6 + 15_000.0, 510);
        let ahead = prefetched(y, now, true);
        assert!(!ahead.is_empty() && ahead.iter().all(|id| id.view().area(0.0).min.y > y));
        assert!(prefetched(y, now, false).is_empty() && prefetched(y, now + 100, true).is_empty());
    }
}
