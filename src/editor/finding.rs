//! "What is here?" The quadtree finds candidates, and exact geometry decides.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Editor;
use super::effects::Missing;
use crate::document::{
    Chunk, Drawable, Item, ItemKey, Object, ObjectKind, Page, PageFinder, Stroke, Strokes, ZKey,
};
use crate::geometry::hit::Sweep;
use crate::geometry::{Lasso, WorldPoint, WorldRect, union_of, world_rect};

/// How near a click must be, in logical pixels.
pub(super) const REACH: f64 = 5.0;
/// A piece of connected ink ends here, so that a double click on a full board stays quick.
const LARGEST_PIECE: usize = 3000;

impl Editor {
    /// `Ok(None)` if the chunk cannot be read.
    pub(super) fn strokes_of(&self, chunk: &Arc<Chunk>) -> Result<Option<Arc<Strokes>>, Missing> {
        let loaded = self.waiting.loaded.get(&chunk.info.id).cloned();
        loaded.or_else(|| chunk.cached_strokes().map(Some)).ok_or_else(|| Missing(vec![chunk.clone()]))
    }

    /// The strokes and objects in `area` that pass. `coarse` may decide from a box alone, which
    /// spares loading a whole chunk, and `exact` decides the rest.
    pub(super) fn find(
        &mut self,
        area: WorldRect,
        coarse: impl Fn(WorldRect) -> Option<bool>,
        exact: impl Fn(Drawable<'_>) -> bool,
    ) -> Result<Vec<ItemKey>, Missing> {
        let (mut found, mut partly, mut missing) = (Vec::new(), Vec::new(), FxHashMap::default());
        self.layer.query(area, |key, item| match (item, item.strokes()) {
            (Item::Page { .. } | Item::PdfItem { .. }, _) => {}
            _ if let Some(passes) = coarse(world_rect(item.bounds())) => found.extend(passes.then_some(key)),
            (Item::Object(object), _) => found.extend(exact(Drawable::Object(object)).then_some(key)),
            (_, None) => {}
            (_, Some((chunk, range))) => match self.strokes_of(chunk) {
                Err(_) => drop(missing.insert(chunk.info.id, chunk.clone())),
                Ok(None) => {}
                Ok(Some(strokes)) => {
                    let passes = |stroke: Stroke<'_>| {
                        stroke.head.bounds.intersects(&area)
                            && coarse(stroke.head.bounds)
                                .unwrap_or_else(|| exact(Drawable::Stroke(stroke, chunk.info.tags)))
                    };
                    let passed: Vec<_> = range.clone().filter(|&index| passes(strokes.get(index))).collect();
                    match passed.len() {
                        0 => {}
                        count if count == range.len() => found.push(key),
                        _ => partly.push((key, strokes, passed)),
                    }
                }
            },
        });
        if !missing.is_empty() {
            return Err(Missing(missing.into_values().collect()));
        }
        for (key, strokes, passed) in partly {
            let keys = self.unpack(key, &strokes);
            found.extend(passed.into_iter().map(|index| keys[index as usize]));
        }
        Ok(found)
    }

    fn unpack(&mut self, key: ItemKey, strokes: &Strokes) -> Vec<ItemKey> {
        let keys = self.layer.unpack(key, strokes).to_vec();
        self.selection.unpacked(key, &keys);
        keys
    }

    /// With a key for each single stroke.
    pub(super) fn touched_by(
        &mut self,
        sweep: Sweep,
        touches: impl Fn(&Object) -> bool,
    ) -> Result<Vec<ItemKey>, Missing> {
        let found = self.find(
            sweep.bounds(),
            |bounds| (!sweep.may_touch(bounds)).then_some(false),
            |candidate| match candidate {
                Drawable::Stroke(stroke, _) => sweep.touches(stroke.discs()),
                Drawable::Object(object) => touches(object),
            },
        )?;
        self.singly(found)
    }

    pub(super) fn singly(&mut self, keys: Vec<ItemKey>) -> Result<Vec<ItemKey>, Missing> {
        let mut single = Vec::new();
        for key in keys {
            match self.layer.get(key) {
                Some(Item::Packed(chunk)) => single.extend(
                    self.strokes_of(chunk)?.map(|strokes| self.unpack(key, &strokes)).unwrap_or_default(),
                ),
                _ => single.push(key),
            }
        }
        Ok(single)
    }

    /// Lets `look` see a single stroke that has just been found.
    pub(super) fn with_stroke<T>(&self, key: ItemKey, look: impl FnOnce(Stroke<'_>) -> T) -> Option<T> {
        let (chunk, range) = self.layer.get(key)?.strokes()?;
        Some(look(self.strokes_of(chunk).ok()??.get(range.start)))
    }

    pub(super) fn z_key_of(&self, key: ItemKey) -> Option<ZKey> {
        self.layer.get(key)?.z_key().or_else(|| self.with_stroke(key, |stroke| stroke.head.z_key))
    }

    /// The topmost stroke or object at a point. One that is not locked goes first, and the empty inside
    /// of a shape gives way to what lies within it.
    pub(super) fn pick(&mut self, at: WorldPoint, pixel: f64) -> Result<Option<ItemKey>, Missing> {
        let sweep = Sweep::at(at, REACH * pixel);
        let is_hollow = |object: &Object| {
            matches!(object.kind, ObjectKind::Shape { .. })
                && !object.style.fill.is_visible()
                && object.encloses(at)
                && !object.line_touches(&sweep)
        };
        let mut keys = self.touched_by(sweep, |object| object.touches(&sweep) || is_hollow(object))?;
        keys.sort_by_cached_key(|&key| (!self.is_locked(key), self.z_key_of(key)));
        let object = |key| self.layer.get(key).and_then(Item::object);
        let is_touched = |key: &ItemKey| object(*key).is_none_or(|object| object.touches(&sweep));
        let Some(mut picked) = keys.iter().copied().rfind(is_touched) else { return Ok(None) };
        for &key in keys.iter().rev() {
            let Some(outer) = object(picked).filter(|outer| is_hollow(outer)) else { break };
            let is_within =
                self.layer.get(key).is_some_and(|item| outer.bounds().contains_box(&item.exact_bounds()));
            if is_within && self.is_locked(key) <= self.is_locked(picked) {
                picked = key;
            }
        }
        Ok(Some(picked))
    }

    pub(super) fn is_locked(&self, key: ItemKey) -> bool {
        self.layer.get(key).is_some_and(|item| item.tags().locked)
    }

    /// What has at least `share` of its points within the loop.
    pub(super) fn enclosed_by(&mut self, lasso: &Lasso, share: f64) -> Result<Vec<ItemKey>, Missing> {
        self.find(
            lasso.bounds,
            |bounds| lasso.encloses(bounds),
            |candidate| match candidate {
                Drawable::Stroke(stroke, _) => {
                    lasso.share_of(stroke.samples().map(|sample| sample.position)) >= share
                }
                Drawable::Object(object) => lasso.share_of(object.contours().into_iter().flatten()) >= share,
            },
        )
    }

    pub(super) fn page_finder(&self) -> PageFinder {
        PageFinder::new(self.layer.pages().map(|(_, page)| page.clone()).collect())
    }

    /// What lies on these pages or in their margins. `finder` has all the board's pages.
    pub(super) fn ink_of(
        &mut self,
        finder: &PageFinder,
        pages: &[Arc<Page>],
    ) -> Result<Vec<ItemKey>, Missing> {
        let (wanted, near) =
            (FxHashSet::from_iter(pages.iter().map(Arc::as_ptr)), PageFinder::new(pages.to_vec()));
        let is_theirs = |candidate: Drawable<'_>| {
            finder
                .owner(candidate.bounds())
                .is_some_and(|owner| wanted.contains(&Arc::as_ptr(&finder.pages[owner])))
        };
        match union_of(pages.iter().map(|page| PageFinder::surroundings(page.rect))) {
            Some(area) => self.find(area, |bounds| (!near.reaches(bounds)).then_some(false), is_theirs),
            None => Ok(Vec::new()),
        }
    }

    pub(super) fn page_at(&self, at: WorldPoint) -> Option<(ItemKey, Arc<Page>)> {
        let mut pages = Vec::new();
        self.layer.query(WorldRect::new(at, at), |key, item| {
            pages.extend(item.page().filter(|page| page.rect.contains(at)).map(|page| (key, page)))
        });
        pages.into_iter().max_by_key(|(_, page)| page.z_key).map(|(key, page)| (key, page.clone()))
    }

    /// The strokes that touch this one or nearly do, and those that touch them, and so on.
    pub(super) fn connected_ink(&mut self, start: ItemKey) -> Result<Vec<ItemKey>, Missing> {
        let (mut piece, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        for next in 0..LARGEST_PIECE {
            let Some(&key) = piece.get(next) else { break };
            let sweeps = self.with_stroke(key, |stroke| {
                let (points, radius) = (
                    stroke.samples().map(|sample| sample.position).collect::<Vec<_>>(),
                    3.0 * f64::from(stroke.head.style.width),
                );
                let few: Vec<_> = points
                    .iter()
                    .step_by(points.len().div_ceil(24).max(1))
                    .chain(points.last())
                    .copied()
                    .collect();
                few.array_windows().map(|&[from, to]| Sweep { from, to, radius }).collect::<Vec<_>>()
            });
            let sweeps = sweeps.unwrap_or_default();
            let Some(area) = union_of(sweeps.iter().map(Sweep::bounds)) else { continue };
            let near = self.find(
                area,
                |_| None,
                |candidate| match candidate {
                    Drawable::Stroke(stroke, _) => sweeps
                        .iter()
                        .any(|sweep| sweep.may_touch(stroke.head.bounds) && sweep.touches(stroke.discs())),
                    Drawable::Object(_) => false,
                },
            )?;
            let near = self.singly(near)?;
            piece.extend(near.into_iter().filter(|&key| !self.is_locked(key) && seen.insert(key)));
        }
        Ok(piece)
    }
}
