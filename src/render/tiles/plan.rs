//! Which tiles a view wants, and in what order.

use std::time::{Duration, Instant};

use super::{TILE, TileId, each_in, tile_range, tiles_of};
use crate::geometry::{PixelRect, ScreenPoint, View, WorldPoint, WorldRect, WorldVector};

/// A zoom that has held this long gets tiles of its own. A pinch or a fast wheel is quicker.
const ZOOM_REST: Duration = Duration::from_millis(20);
/// After this long without motion the view is at rest.
const REST: Duration = Duration::from_millis(80);
/// While zooming, one level serves until the view's scale differs from it by this factor.
pub(super) const LEVEL_REACH: f64 = 1.5;
/// Levels that are this much coarser, and so cover this much more ground, stand in after a fast move.
const NEAR_BACKDROP: f64 = 4.0;
const FAR_BACKDROP: f64 = 24.0;
/// Work is done ahead for where a zoom or a scroll will be this many seconds later.
const AHEAD_SECONDS: f64 = 0.12;
/// That is no further than this many screens, or this many doublings of the zoom, in these steps.
const MOST_SCREENS_AHEAD: f64 = 3.0;
const MOST_OCTAVES_AHEAD: f64 = 1.25;
const OCTAVE_STEP: f64 = 0.125;
/// The speed is a mean over about this many seconds.
const SPEED_SECONDS: f64 = 0.05;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::render) enum Priority {
    Visible,
    /// It stands in for what is in view, so it is wanted at once and does not wait for PDFium.
    Backdrop,
    /// A zoom that goes on as it does will need it in a moment.
    Prefetch,
    /// A jump that the user is about to make leads to it.
    Expected,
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
    /// The speeds are in screens a second, and in doublings of the zoom a second.
    speed: f64,
    zoom_speed: f64,
    /// The zoom leaves this point where it is.
    anchor: WorldPoint,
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

    pub fn is_zooming(&self) -> bool {
        self.zoomed.is_some()
    }

    /// Returns the ground that a scroll is about to cross, unless that is too fast for pages that each take
    /// this long. Most of them will then never be shown.
    pub fn ahead(&self, page_time: Duration) -> Option<View> {
        let view = self.last.filter(|_| !self.has_arrived() && self.speed * page_time.as_secs_f64() < 1.0)?;
        let (area, screens) = (view.area(0.0), (0.5 + self.speed * AHEAD_SECONDS).min(MOST_SCREENS_AHEAD));
        let ground = area.union(&area.translate(self.heading * screens * area.height()));
        Some(View::of_area(ground, view.scale))
    }

    pub fn plan(&mut self, view: &View, expected: &[View], now: Instant) -> Vec<(TileId, Priority)> {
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
            plan[start..].sort_by_cached_key(|(id, _)| (16.0 * distance(id.at)) as u64);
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
        add(self.target, visible, nothing, Priority::Visible);
        if self.is_zooming() {
            let (mut level, mut done) = (self.target, visible);
            let steps = (self.zoom_speed.abs() * AHEAD_SECONDS).min(MOST_OCTAVES_AHEAD) / OCTAVE_STEP;
            for step in 1..=steps as u32 {
                let factor = (f64::from(step) * OCTAVE_STEP).copysign(self.zoom_speed).exp2();
                let next = level_for(view.scale * factor, level);
                if std::mem::replace(&mut level, next) != next {
                    done = nothing;
                }
                // Zooming in, a level is first needed for as much ground as the step before shows.
                let factor = if self.zoom_speed > 0.0 { factor / OCTAVE_STEP.exp2() } else { factor };
                let ground =
                    (area.translate(-self.anchor.to_vector()) / factor).translate(self.anchor.to_vector());
                done = done.union(&add(level, tile_range(ground, level), done, Priority::Prefetch));
            }
            return plan;
        }
        for view in expected.iter().filter(|_| self.has_arrived()) {
            add(view.scale, tiles_of(view), nothing, Priority::Expected);
        }
        add(self.target, tile_range(ahead, self.target), visible, Priority::Near);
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
            self.speed = self.speed * kept + step.length() / to.height() / SPEED_SECONDS;
            // A jump to another size is no zoom that could go on.
            if last.scale != view.scale && !self.has_jumped {
                let (octaves, was_zooming) =
                    ((view.scale / last.scale).log2(), self.zoomed.replace(now).is_some());
                let goes_on = was_zooming && octaves * self.zoom_speed >= 0.0;
                self.zoom_speed =
                    if goes_on { self.zoom_speed * kept + octaves / SPEED_SECONDS } else { 0.0 };
                self.anchor = from.center() + step / (1.0 - last.scale / view.scale);
                self.anchor = self.anchor.clamp(to.min, to.max);
            }
        }
        self.zoomed.take_if(|at| now >= *at + ZOOM_REST);
        self.moved.take_if(|at| now >= *at + REST);
        self.target = if self.is_zooming() { level_for(view.scale, self.target) } else { view.scale };
    }
}

/// Returns the level that serves a changing zoom: the `current` one while it will do, and then the coarsest
/// power of two that does.
fn level_for(scale: f64, current: f64) -> f64 {
    let will_do = (LEVEL_REACH / 2.0..=LEVEL_REACH).contains(&(scale / current));
    if will_do { current } else { (scale / LEVEL_REACH).log2().ceil().exp2() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::PixelSize;

    #[test]
    fn a_steady_zoom_asks_for_every_tile_before_it_is_in_view() {
        for octaves_a_frame in [0.06, -0.06] {
            let (mut planner, start, mut asked) = (Planner::default(), Instant::now(), Vec::new());
            for frame in 0..90 {
                let scale = f64::exp2(octaves_a_frame * f64::from(frame));
                let view = View::centred((300.0, 200.0).into(), scale, PixelSize::new(1920, 1080));
                let plan = planner.plan(&view, &[], start + frame * Duration::from_millis(8));
                let mut visible = plan.iter().filter(|tile| tile.1 == Priority::Visible);
                assert!(frame < 8 || visible.all(|tile| asked.contains(&tile.0)), "{frame} at {scale}");
                asked.extend(plan.iter().map(|tile| tile.0));
            }
        }
    }
}
