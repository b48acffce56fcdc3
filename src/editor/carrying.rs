//! Moving, scaling and rotating the selection, and the arrows that go along with it.

use std::f64::consts::PI;
use std::sync::Arc;

use euclid::Angle;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use super::effects::{Effect, Missing};
use super::selection::Handle;
use super::spot::{EVEN_ANGLE, PointerSample};
use crate::document::{Anchor, Item, ItemKey, ItemPatch, Object, ObjectKind};
use crate::geometry::{Transform, WorldPoint, WorldRect, about, union_of, world_rect};
use crate::render::{DraggedItems, Overlay, OverlayShape, Preview};

/// Up to this many shapes and texts are drawn afresh as they move. More are carried as tiles.
const MOST_PREVIEWS: usize = 60;

/// An arrow with an end on something that is moving.
pub(super) struct ArrowBinding {
    pub key: ItemKey,
    arrow: Arc<Object>,
    /// What each end is attached to, and the object if it is one.
    targets: [Option<(ItemKey, Option<Arc<Object>>)>; 2],
}

impl ArrowBinding {
    /// The arrow once each item has had its revision, if it has one.
    pub fn follow(&self, revision_of: impl Fn(ItemKey) -> Option<ItemPatch>) -> Option<Arc<Object>> {
        let ends = self.targets.each_ref().map(|target| revision_of(target.as_ref()?.0));
        let together = ends[0].filter(|first| ends[1].is_some_and(|second| second.by == first.by));
        let whole = revision_of(self.key).or(together).unwrap_or_default();
        let mut arrow = self.arrow.transformed(&whole.by, whole.keeps_weight);
        let (ObjectKind::Line(line), ObjectKind::Line(old)) = (&mut arrow.kind, &self.arrow.kind) else {
            return None;
        };
        let mut targets = [None, None];
        for end in 0..2 {
            let ItemPatch { by, keeps_weight, .. } = ends[end].unwrap_or_default();
            let target = self.targets[end].as_ref();
            line.anchors[end] = old.anchors[end]
                .filter(|_| target.is_some())
                .map(|anchor| Anchor { focus: by.transform_point(anchor.focus), ..anchor });
            targets[end] = target.and_then(|target| Some(target.1.as_ref()?.transformed(&by, keeps_weight)));
        }
        if together.is_none() {
            line.aim(targets.each_ref().map(Option::as_ref), arrow.style.width);
        }
        arrow.checked().ok()
    }
}

#[derive(Default)]
pub(super) struct Carried {
    keys: FxHashSet<ItemKey>,
    lifted: Option<Arc<Vec<Item>>>,
    drawn_afresh: Vec<Arc<Object>>,
    tethers: Vec<ArrowBinding>,
    pub revision: ItemPatch,
    previews: Vec<Arc<Object>>,
}

/// What an arrow points at, with the object unless it is a stroke.
pub(super) type Target = (ItemKey, Option<Arc<Object>>);

impl Carried {
    pub fn showing(object: Arc<Object>) -> Self {
        Self { previews: vec![object], ..Self::default() }
    }

    pub fn move_to(&mut self, by: Transform, keeps_weight: bool) {
        self.revision = ItemPatch { by, keeps_weight, ..ItemPatch::default() };
        let moved = self
            .drawn_afresh
            .iter()
            .filter_map(|object| object.transformed(&by, keeps_weight).checked().ok());
        let arrows = self
            .tethers
            .iter()
            .take(MOST_PREVIEWS)
            .filter_map(|tether| tether.follow(|key| self.keys.contains(&key).then_some(self.revision)));
        self.previews = moved.chain(arrows).collect();
        self.previews.sort_by_key(|object| object.z_key);
    }

    pub fn add_to(&self, scene: &mut Overlay) {
        scene.lifted = self.lifted.clone().map(|items| DraggedItems { items, by: self.revision.by });
        scene
            .guides
            .extend(self.previews.iter().map(|object| OverlayShape::Preview(Preview(object.clone()))));
    }
}

impl Editor {
    /// The arrows that are attached to any of `keys`, and do not simply move along with them.
    pub(super) fn tethers(
        &self,
        keys: &FxHashSet<ItemKey>,
        move_as_one: bool,
    ) -> Result<Vec<ArrowBinding>, Missing> {
        if move_as_one && self.selection.contents.count == self.layer.item_count() {
            return Ok(Vec::new());
        }
        let (mut arrows, mut others) = (Vec::new(), FxHashMap::default());
        let area = union_of(keys.iter().filter_map(|&key| Some(world_rect(self.layer.get(key)?.bounds()))));
        // An arrow stops short of its target, by less than its own bounds reach past its tip.
        area.inspect(|&area| {
            self.layer.query(area.inflate(area.width() / 4.0, area.height() / 4.0), |key, item| {
                let Some(object) = item.object() else { return };
                match &object.kind {
                    ObjectKind::Line(line) if line.anchors != [None; 2] => {
                        arrows.push((key, object, line.anchors))
                    }
                    _ => drop(others.insert(object.z_key.id, (key, item))),
                }
            })
        });
        // By name where it can, since a query at each end would meet every long arrow that passes by.
        let target = |anchor: Option<Anchor>| {
            let named = anchor.and_then(|Anchor { target, focus }| {
                others.get(&target).filter(|(_, item)| world_rect(item.bounds()).contains(focus))
            });
            named.map_or_else(
                || self.target_of(anchor),
                |&(key, item)| Ok(Some((key, item.object().cloned()))),
            )
        };
        let ends = |[start, end]: [_; 2]| Ok([target(start)?, target(end)?]);
        let all_targets = Missing::gather(arrows.iter().map(|&(_, _, anchors)| ends(anchors)))?;
        let mut tethers = Vec::new();
        for ((key, arrow, _), targets) in arrows.into_iter().zip(all_targets) {
            let moves = || targets.iter().flatten().map(|target| keys.contains(&target.0));
            let goes_along = move_as_one && keys.contains(&key) && moves().all(|moves| moves);
            if moves().any(|moves| moves) && !goes_along {
                tethers.push(ArrowBinding { key, arrow: arrow.clone(), targets });
            }
        }
        Ok(tethers)
    }

    /// The item that an anchor names, if it is still where the anchor says.
    pub(super) fn target_of(&self, anchor: Option<Anchor>) -> Result<Option<Target>, Missing> {
        let Some(Anchor { target, focus }) = anchor else { return Ok(None) };
        let mut near = Vec::new();
        self.layer.query(WorldRect::new(focus, focus), |key, item| near.push((key, item)));
        // Objects first, which spares loading the ink around one.
        near.sort_by_key(|(_, item)| item.strokes().is_some());
        for (key, item) in near {
            let is_target = match item.strokes() {
                None => item.z_key().is_some_and(|z_key| z_key.id == target),
                Some((chunk, mut range)) => self
                    .strokes_of(chunk)?
                    .is_some_and(|strokes| range.any(|index| strokes.get(index).head.z_key.id == target)),
            };
            if is_target {
                return Ok(Some((key, item.object().cloned())));
            }
        }
        Ok(None)
    }

    pub(super) fn pick_up(&mut self) -> Result<Carried, Missing> {
        let (keys, tethers) = (self.selection.keys.clone(), self.tethers(&self.selection.keys, true)?);
        let tethered: FxHashSet<_> = tethers.iter().map(|tether| tether.key).collect();
        let items: Vec<_> =
            keys.difference(&tethered).filter_map(|&key| self.layer.get(key).cloned()).collect();
        let drawn_afresh: Option<Vec<_>> = items
            .iter()
            .map(|item| {
                item.object()
                    .filter(|object| items.len() <= MOST_PREVIEWS && !object.kind.is_image())
                    .cloned()
            })
            .collect();
        self.landing = None;
        self.hide(keys.union(&tethered).copied().collect());
        let lifted = drawn_afresh.is_none().then(|| Arc::new(items));
        Ok(Carried {
            keys,
            lifted,
            drawn_afresh: drawn_afresh.unwrap_or_default(),
            tethers,
            ..Carried::default()
        })
    }

    pub(super) fn put_down(&mut self, mut carried: Carried) {
        let (keys, tethers, revision) =
            (std::mem::take(&mut carried.keys), std::mem::take(&mut carried.tethers), carried.revision);
        if revision.by == Transform::identity() {
            return self.hide(FxHashSet::default());
        }
        self.landing = Some(carried);
        self.revise(vec![(keys.into_iter().collect(), revision)], tethers, Default::default());
    }

    /// Tells the editor that the tiles show all its edits.
    pub fn landed(&mut self) {
        if !self.is_waiting() {
            self.landing = None;
        }
    }

    pub(super) fn hide(&mut self, keys: FxHashSet<ItemKey>) {
        self.effects.extend(self.layer.hide(keys).map(Effect::Repaint));
    }

    /// What dragging a grip from `start` does, and whether lines and letters keep their weight.
    pub(super) fn transform_for(
        &self,
        grip: Handle,
        start: WorldPoint,
        spot: PointerSample,
    ) -> (Transform, bool) {
        let Some(frame) = self.selection.frame() else { return Default::default() };
        let mut moved = spot.at - start;
        match grip {
            Handle::Inside | Handle::Point(_) => {
                if spot.shift {
                    *(if moved.x.abs() > moved.y.abs() { &mut moved.y } else { &mut moved.x }) = 0.0;
                }
                (moved.to_transform(), false)
            }
            Handle::Turn => {
                let bearing = |point: WorldPoint| (point.y - frame.centre.y).atan2(point.x - frame.centre.x);
                let angle = bearing(spot.at) - bearing(start);
                (
                    self.rotation(if spot.shift {
                        ((frame.angle + angle) / EVEN_ANGLE).round() * EVEN_ANGLE - frame.angle
                    } else {
                        angle
                    }),
                    false,
                )
            }
            Handle::Edge(x, y) => {
                let (pulled, size) =
                    (frame.to_local(frame.centre + moved), frame.size.max(euclid::Size2D::splat(spot.pixel)));
                // It stops short of nothing, from which it could not be scaled back.
                let factor =
                    |pull: f64, length: f64| (1.0 + pull / length).max((2.0 * spot.pixel / length).min(1.0));
                let (across, down) = (factor(x * pulled.x, size.width), factor(y * pulled.y, size.height));
                let is_even = x != 0.0 && y != 0.0 && (spot.shift || !self.resizes_freely());
                let even = (across * size.width + down * size.height) / (size.width + size.height);
                self.stretch(frame.at(-x, -y), if is_even { (even, even) } else { (across, down) })
            }
        }
    }

    /// One shape or note changes its box. Anything else is magnified.
    fn resizes_freely(&self) -> bool {
        self.selection
            .single
            .as_ref()
            .is_some_and(|(_, object)| object.kind.is_shape() || matches!(object.kind, ObjectKind::Note))
    }

    /// Along the frame's own axes.
    pub(super) fn stretch(&self, fixed: WorldPoint, (across, down): (f64, f64)) -> (Transform, bool) {
        let angle = Angle::radians(self.selection.frame().map_or(0.0, |frame| frame.angle));
        let change = if across == down {
            Transform::scale(across, down)
        } else {
            Transform::rotation(-angle).then_scale(across, down).then_rotate(angle)
        };
        (about(fixed, change), across != down || self.resizes_freely())
    }

    /// About the frame's centre. With pages, by whole quarters.
    pub(super) fn rotation(&self, angle: f64) -> Transform {
        let turn = if self.selection.contents.has_pages {
            let quarter = crate::document::turned_square((angle / (PI / 2.0)).round().rem_euclid(4.0) as u8);
            Transform { m31: 0.0, m32: 0.0, ..quarter }
        } else {
            Transform::rotation(Angle::radians(angle))
        };
        // A page turns on its own spot, whatever notes stand in its margin.
        let pages = self
            .selection
            .keys
            .iter()
            .take_while(|_| self.selection.contents.has_pages)
            .filter_map(|&key| Some(self.layer.get(key)?.page()?.rect));
        let centre = crate::geometry::union_of(pages).map(|pages| pages.center());
        about(centre.unwrap_or(self.selection.frame().unwrap_or_default().centre), turn)
    }
}
