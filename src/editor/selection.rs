//! What is selected, and the frame and handles around it.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Editor;
use crate::document::{DocumentLayer, Item, ItemKey, Object, ObjectKind};
use crate::geometry::{Placement, WorldPoint, WorldVector, union_of};

/// In logical pixels: from the items to the frame, from the frame to the handle that turns it, and
/// how near a press must be to a handle.
const MARGIN: f64 = 4.0;
const TURN_HANDLE: f64 = 24.0;
const GRIP_REACH: f64 = 8.0;

/// Which kinds of item there are, which decides the controls that are offered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Contents {
    pub count: u64,
    pub has_ink: bool,
    pub has_shapes: bool,
    pub has_text: bool,
    pub has_pages: bool,
    pub has_groups: bool,
    /// All of it.
    pub is_locked: bool,
}

#[derive(Default)]
pub struct Selection {
    pub(super) keys: FxHashSet<ItemKey>,
    pub contents: Contents,
    frame: Option<Placement>,
    /// If it is one object by itself.
    pub(super) single: Option<(ItemKey, Arc<Object>)>,
    /// Pages that came with "select all" are spared by Delete, while there is anything else.
    pub(super) spares_pages: bool,
    /// What the press under way has added, which its release must not take away again.
    pub(super) just_added: Option<ItemKey>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Handle {
    Inside,
    /// A corner or the middle of a side: each is -1, 0 or 1.
    Edge(f64, f64),
    Turn,
    /// Of a single line.
    Point(usize),
}

impl Selection {
    fn new(layer: &DocumentLayer, keys: FxHashSet<ItemKey>) -> Self {
        let items = || keys.iter().filter_map(|&key| layer.get(key));
        let mut contents = Contents { is_locked: !keys.is_empty(), ..Contents::default() };
        for item in items() {
            contents.count += item.count();
            contents.has_ink |= item.strokes().is_some();
            contents.has_shapes |= item.object().is_some_and(|object| object.kind.is_shape());
            contents.has_text |= item.object().is_some_and(|object| object.text.is_some());
            contents.has_pages |= item.page().is_some();
            contents.has_groups |= item.tags().group != 0;
            contents.is_locked &= item.tags().locked;
        }
        let single = keys
            .iter()
            .next()
            .filter(|_| keys.len() == 1)
            .and_then(|&key| Some((key, layer.get(key)?.object()?.clone())));
        let frame = match &single {
            Some((_, object)) if !matches!(object.kind, ObjectKind::Line(_)) => Some(object.place),
            _ => union_of(items().map(Item::exact_bounds)).map(Placement::upright),
        };
        Self { keys, contents, frame, single, spares_pages: false, just_added: None }
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    pub fn bounds(&self) -> Option<crate::geometry::WorldRect> {
        self.frame.map(Placement::bounds)
    }

    pub fn items(&self, layer: &DocumentLayer) -> Vec<Item> {
        self.keys.iter().filter_map(|&key| layer.get(key).cloned()).collect()
    }

    /// What Delete and Cut take away.
    pub fn removable(&self, layer: &DocumentLayer) -> Vec<ItemKey> {
        let is_spared = |key| self.spares_pages && layer.get(key).is_some_and(|item| item.page().is_some());
        self.keys.iter().copied().filter(|&key| !is_spared(key)).collect()
    }

    /// Tight around the items.
    pub(super) fn frame(&self) -> Option<Placement> {
        self.frame
    }

    /// As it is drawn.
    pub(super) fn outline(frame: Placement, pixel: f64) -> Placement {
        frame.inflate(MARGIN * pixel)
    }

    pub(super) fn unpacked(&mut self, packed: ItemKey, strokes: &[ItemKey]) {
        if self.keys.remove(&packed) {
            self.keys.extend(strokes);
        }
    }

    /// The points of a single line that is simple enough to be edited by them.
    pub(super) fn line_points(&self) -> Option<&[WorldPoint]> {
        let ObjectKind::Line(line) = &self.single.as_ref()?.1.kind else { return None };
        (line.points.len() <= 12).then_some(&line.points[..])
    }

    pub(super) fn handles(&self, pixel: f64) -> Vec<(Handle, WorldPoint)> {
        let Some(frame) = self.frame.filter(|_| !self.contents.is_locked) else { return Vec::new() };
        if let Some(points) = self.line_points() {
            return points.iter().enumerate().map(|(index, &point)| (Handle::Point(index), point)).collect();
        }
        let outline = Self::outline(frame, pixel);
        let up = outline.to_world().transform_vector(WorldVector::new(0.0, -TURN_HANDLE * pixel));
        let is_plain_text =
            self.single.as_ref().is_some_and(|(_, object)| matches!(object.kind, ObjectKind::Text { .. }));
        let has_room = |length: f64| length > 40.0 * pixel && !self.contents.has_pages;
        let mut edges = vec![(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        edges.extend(
            [(-1.0, 0.0), (1.0, 0.0)].into_iter().filter(|_| is_plain_text || has_room(outline.size.height)),
        );
        edges.extend(
            [(0.0, -1.0), (0.0, 1.0)].into_iter().filter(|_| !is_plain_text && has_room(outline.size.width)),
        );
        let edges = edges.into_iter().map(|(x, y)| (Handle::Edge(x, y), outline.at(x, y)));
        edges.chain([(Handle::Turn, outline.at(0.0, -1.0) + up)]).collect()
    }

    pub(super) fn grip_at(&self, at: WorldPoint, pixel: f64) -> Option<Handle> {
        let frame = self.frame.filter(|_| !self.contents.is_locked)?;
        let nearest = self
            .handles(pixel)
            .into_iter()
            .min_by(|a, b| a.1.distance_to(at).total_cmp(&b.1.distance_to(at)));
        // On something small the handles would leave nothing to drag it by.
        let is_well_inside = self.line_points().is_none() && frame.inflate(-pixel).contains(at);
        let handle =
            nearest.filter(|handle| !is_well_inside && handle.1.distance_to(at) <= GRIP_REACH * pixel);
        handle.map(|handle| handle.0).or(Self::outline(frame, pixel).contains(at).then_some(Handle::Inside))
    }
}

impl Editor {
    /// With the rest of their groups.
    pub(super) fn with_groups(&self, keys: impl IntoIterator<Item = ItemKey>) -> FxHashSet<ItemKey> {
        let mut keys: FxHashSet<_> = keys.into_iter().collect();
        let groups: FxHashSet<_> =
            keys.iter().filter_map(|&key| Some(self.layer.get(key)?.tags().group)).collect();
        keys.extend(groups.into_iter().flat_map(|group| self.layer.group(group)));
        keys
    }

    pub(super) fn select(&mut self, keys: impl IntoIterator<Item = ItemKey>) {
        self.selection = Selection::new(&self.layer, keys.into_iter().collect());
        let revised = self.waiting.revision.iter().flat_map(|pending| &pending.remove);
        self.layer.hold(self.selection.keys.iter().chain(revised).copied());
    }
}
