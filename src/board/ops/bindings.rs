//! Arrows that stay attached: what an end attaches to, and how it follows when that moves.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::board::{Board, BoardQuery, Missing, PICK_RADIUS};
use crate::document::{Anchor, ItemKey, ItemPatch, Line, Object, ObjectKind, Route};
use crate::geometry::hit::Sweep;
use crate::geometry::{Placement, Transform, WorldPoint, union_of, world_rect};

/// What an arrow points at. A stroke or a page has no object.
type Target = (ItemKey, Option<Arc<Object>>);

/// An arrow with an end on something that is moving.
pub struct ArrowBinding {
    pub key: ItemKey,
    arrow: Arc<Object>,
    targets: [Option<Target>; 2],
}

impl ArrowBinding {
    /// Returns the arrow as it is once each item has had its patch, if it has one.
    pub fn follow(&self, patch_of: impl Fn(ItemKey) -> Option<ItemPatch>) -> Option<Arc<Object>> {
        let ends = self.targets.each_ref().map(|target| patch_of(target.as_ref()?.0));
        let together = ends[0].filter(|first| ends[1].is_some_and(|second| second.by == first.by));
        let whole = patch_of(self.key).or(together).unwrap_or_default();
        let restyled = |object, patch: ItemPatch| {
            patch.styles.iter().fold(object, |object, style| style.apply_to(object))
        };
        let own = patch_of(self.key);
        let mut arrow =
            restyled(self.arrow.transformed(&whole.by, whole.keeps_weight), own.unwrap_or_default());
        let old = self.arrow.kind.line()?;
        let ObjectKind::Line(line) = &mut arrow.kind else { return None };
        let mut targets = [None, None];
        for end in 0..2 {
            let patch @ ItemPatch { by, keeps_weight, .. } = ends[end].unwrap_or_default();
            line.anchors[end] = None;
            if let (Some(anchor), Some((_, object))) = (old.anchors[end], &self.targets[end]) {
                line.anchors[end] = Some(Anchor { focus: by.transform_point(anchor.focus), ..anchor });
                targets[end] =
                    object.as_ref().map(|object| restyled(object.transformed(&by, keeps_weight), patch));
            }
        }
        if line.route == Route::Curved && own.or(together).is_none() {
            // Each bend moves by its share of what the two ends do.
            let shift = |end: usize| Some(line.anchors[end]?.focus - old.anchors[end]?.focus);
            let ([start, end], last) =
                ([0, 1].map(|end| shift(end).unwrap_or_default()), line.points.len() - 1);
            (1..last).for_each(|index| line.points[index] += start.lerp(end, index as f64 / last as f64));
        }
        if together.is_none_or(|patch| patch.by == Transform::identity()) {
            line.aim(targets.each_ref().map(Option::as_ref), arrow.style.width);
        }
        arrow.checked().ok()
    }
}

/// Returns the arrows that are attached to any of `keys`, and do not simply move along with them.
pub fn bindings_of(
    board: &Board,
    keys: &FxHashSet<ItemKey>,
    move_as_one: bool,
) -> Result<Vec<ArrowBinding>, Missing> {
    let count: u64 = board.items(keys).map(|(_, item)| item.count()).sum();
    let area = union_of(board.items(keys).map(|(_, item)| world_rect(item.bounds())));
    let (Some(area), false) = (area, move_as_one && count == board.layer.item_count()) else {
        return Ok(Vec::new());
    };
    let (mut arrows, mut others) = (Vec::new(), FxHashMap::default());
    // An arrow stops short of its target, by less than its own bounds reach past its tip.
    board.layer.query(area.inflate(area.width() / 4.0, area.height() / 4.0), |key, item| {
        let Some(object) = item.object() else { return };
        match object.kind.line() {
            Some(line) if line.anchors != [None; 2] => arrows.push((key, object, line.anchors)),
            _ => drop(others.insert(object.z_key.id, (key, item))),
        }
    });
    // Targets are found by id where they can be, since a query at each end would meet every long arrow
    // that passes by.
    let target = |anchor: Option<Anchor>| {
        if let Some(Anchor { target, focus, .. }) = anchor
            && let Some(&(key, item)) = others.get(&target)
            && world_rect(item.bounds()).contains(focus)
        {
            return Ok(Some((key, item.object().cloned())));
        }
        target_of(board, anchor)
    };
    let all_targets =
        Missing::gather(arrows.iter().map(|&(_, _, [start, end])| Ok([target(start)?, target(end)?])))?;
    let mut bindings = Vec::new();
    for ((key, arrow, _), targets) in arrows.into_iter().zip(all_targets) {
        let is_moving = |(target, _): &Target| keys.contains(target);
        let goes_along = move_as_one && keys.contains(&key) && targets.iter().flatten().all(is_moving);
        if targets.iter().flatten().any(is_moving) && !goes_along {
            bindings.push(ArrowBinding { key, arrow: arrow.clone(), targets });
        }
    }
    Ok(bindings)
}

/// Returns the attached arrows that are among `keys`, or attached to any of them.
pub fn bindings_around(board: &Board, keys: &FxHashSet<ItemKey>) -> Result<Vec<ArrowBinding>, Missing> {
    let mut bindings = bindings_of(board, keys, false)?;
    let found = FxHashSet::from_iter(bindings.iter().map(|binding| binding.key));
    for (key, item) in board.items(keys.difference(&found)) {
        if let Some(arrow) = item.object().filter(|object| object.anchors().next().is_some())
            && let Some(Line { anchors: [start, end], .. }) = arrow.kind.line()
        {
            let targets = [target_of(board, *start)?, target_of(board, *end)?];
            bindings.push(ArrowBinding { key, arrow: arrow.clone(), targets });
        }
    }
    Ok(bindings)
}

/// Returns the boxes of what a line is attached to, other than pages.
pub fn target_boxes(board: &Board, line: &Line) -> Vec<Placement> {
    let targets = line.anchors.into_iter().filter_map(|anchor| target_of(board, anchor).ok()?);
    let place = |(key, object): Target| match (object, board.layer.get(key)?) {
        (Some(object), _) => Some(object.place),
        (None, item @ crate::document::Item::Stroke { .. }) => Some(Placement::upright(item.exact_bounds())),
        _ => None,
    };
    targets.filter_map(place).collect()
}

/// Puts each attached end on its target's outline, and frees an end whose target is gone.
pub fn aim(board: &Board, line: &mut Line, width: f32) -> Result<(), Missing> {
    let targets = [target_of(board, line.anchors[0])?, target_of(board, line.anchors[1])?];
    line.anchors = [0, 1].map(|end| targets[end].as_ref().and(line.anchors[end]));
    line.aim(targets.each_ref().map(|target| target.as_ref()?.1.as_deref()), width);
    Ok(())
}

/// Returns what an arrow's end would attach to: the smallest thing there, or else the page.
pub fn anchor_at(board: &mut BoardQuery<'_>, at: WorldPoint, pixel: f64) -> Result<Option<Anchor>, Missing> {
    let sweep = Sweep::at(at, 2.0 * PICK_RADIUS * pixel);
    let keys = board.touched_by(sweep, |object| {
        object.kind.line().is_none()
            && !object.kind.is_frame()
            && (object.encloses(at) || object.line_touches(&sweep))
    })?;
    let sized = board.items(&keys).map(|(key, item)| (key, item.exact_bounds()));
    let Some((key, bounds)) = sized.min_by(|(_, a), (_, b)| a.area().total_cmp(&b.area())) else {
        return Ok(board.page_at(at).map(|(_, page)| Anchor {
            target: page.z_key.id,
            focus: at,
            parent: Some(crate::document::Parent::of(page)),
        }));
    };
    // From its edge or near its middle, an arrow is meant for the shape as a whole.
    let is_for_whole = |object: &Object| {
        !object.encloses(at)
            || at.distance_to(object.place.centre) < 0.2 * bounds.width().min(bounds.height())
    };
    let focus = match board.object(key) {
        Some(object) if !object.kind.is_image() && is_for_whole(object) => object.place.centre,
        _ => at.clamp(bounds.min.lerp(bounds.max, 0.01), bounds.min.lerp(bounds.max, 0.99)),
    };
    let parent = board.layer.get(key).and_then(|item| item.tags().parent);
    Ok(board.z_key_of(key).map(|z_key| Anchor { target: z_key.id, focus, parent }))
}

/// Returns the item that an anchor names, if it is still where the anchor says.
fn target_of(board: &Board, anchor: Option<Anchor>) -> Result<Option<Target>, Missing> {
    let Some(Anchor { target, focus, .. }) = anchor else { return Ok(None) };
    let mut near = board.layer.at(focus);
    // Objects go first, which spares loading the ink around one.
    near.sort_by_key(|(_, item)| item.strokes().is_some());
    for (key, item) in near {
        let is_target = match item.strokes() {
            None => item.z_key().is_some_and(|z_key| z_key.id == target),
            Some((chunk, mut range)) => board
                .strokes_of(chunk)?
                .is_some_and(|strokes| range.any(|index| strokes.get(index).head.z_key.id == target)),
        };
        if is_target {
            return Ok(Some((key, item.object().cloned())));
        }
    }
    Ok(None)
}
