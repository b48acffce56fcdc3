//! What a drag can snap to, and the guides that show it.

use rustc_hash::FxHashSet;

use super::tools::{PointerSample, ToolContext};
use crate::document::{ItemKey, Paper, Ruling, Sheet};
use crate::geometry::snap::SnapTargets;
use crate::geometry::{Color, WorldPoint, WorldRect, WorldVector};
use crate::render::{OverlayShape, ruling_step};

/// A drag snaps to what is within this many logical pixels.
const REACH: f64 = 6.0;
/// With more boxes in view, every place would be in line with something.
const MOST_TARGETS: usize = 300;
const GUIDE_COLOR: Color = Color::rgb(0xf0436a);

#[derive(Default)]
pub struct Snapper {
    /// The targets are those in this view, and are found again once it moves.
    view: WorldRect,
    targets: SnapTargets,
    guides: Vec<[WorldPoint; 2]>,
}

impl Snapper {
    /// Returns how much further `rect` must move to snap along the `axes`. It ignores the `moving` items.
    pub fn snap(
        &mut self,
        cx: &ToolContext<'_>,
        moving: &FxHashSet<ItemKey>,
        rect: WorldRect,
        axes: [bool; 2],
        pointer: PointerSample,
    ) -> WorldVector {
        if pointer.command || !cx.settings.snaps_shapes {
            self.guides.clear();
            return WorldVector::zero();
        }
        let view = cx.camera.view().area(0.0);
        if std::mem::replace(&mut self.view, view) != view {
            let mut boxes = Vec::new();
            cx.board.layer().query_snap_targets(view, |key, item| {
                if !moving.contains(&key) && (item.page().is_some() || cx.board.shows(item.tags())) {
                    boxes.push(
                        item.object().map_or_else(|| item.exact_bounds(), |object| object.place.bounds()),
                    );
                }
            });
            if boxes.len() > MOST_TARGETS {
                let distance = |other: &WorldRect| other.center().distance_to(rect.center());
                boxes.select_nth_unstable_by(MOST_TARGETS, |a, b| distance(a).total_cmp(&distance(b)));
                boxes.truncate(MOST_TARGETS);
            }
            self.targets.boxes = boxes;
        }
        self.targets.grid = grid(cx, rect.center());
        let snap = self.targets.snap(rect, axes, REACH * pointer.pixel);
        self.guides = snap.guides;
        snap.by
    }

    /// Returns where the pointer is once it has snapped.
    pub fn point(&mut self, cx: &ToolContext<'_>, pointer: PointerSample) -> WorldPoint {
        pointer.at
            + self.snap(cx, &FxHashSet::default(), WorldRect::new(pointer.at, pointer.at), [true; 2], pointer)
    }

    pub fn guides(&self) -> Vec<OverlayShape> {
        self.guides.iter().map(|&ends| OverlayShape::Line { ends, width: 1.0, color: GUIDE_COLOR }).collect()
    }
}

/// Returns the ruling that shows at a point.
fn grid(cx: &ToolContext<'_>, at: WorldPoint) -> Option<(WorldPoint, f64)> {
    let (paper, to_world) = match cx.board.page_at(at) {
        None => (Paper::white(cx.board.settings.paper), Default::default()),
        Some((_, page)) if let Sheet::Paper(paper) = page.sheet => (paper, page.to_world()),
        Some(_) => return None,
    };
    let scale = cx.camera.view().scale;
    (paper.ruling != Ruling::Plain)
        .then(|| (to_world.transform_point(paper.origin()), ruling_step(&paper, scale) / scale))
}
