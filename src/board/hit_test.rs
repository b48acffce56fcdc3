//! Finding what lies at a place. The quadtree finds candidates, and exact geometry decides.

use std::ops::Deref;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Board, Missing};
use crate::document::{Drawable, Item, ItemKey, Object, ObjectKind, Stroke, ZKey};
use crate::geometry::hit::Sweep;
use crate::geometry::{Lasso, WorldPoint, WorldRect, union_of, world_rect};

/// A click hits what is within this many logical pixels.
pub const PICK_RADIUS: f64 = 5.0;
/// The search for connected ink ends here, so that a double click on a full board stays quick.
const MOST_CONNECTED_STROKES: usize = 3000;

/// A board that can be read and hit-tested, but not edited. It borrows the board mutably only because
/// a hit on a part of a chunk unpacks that chunk, to give each stroke a key.
pub struct BoardQuery<'a>(&'a mut Board);

impl Deref for BoardQuery<'_> {
    type Target = Board;

    fn deref(&self) -> &Board {
        self.0
    }
}

impl<'a> BoardQuery<'a> {
    pub fn new(board: &'a mut Board) -> Self {
        Self(board)
    }

    /// Returns the strokes and objects in `area` that pass. `coarse` may decide from a box alone, which
    /// spares loading a whole chunk, and `exact` decides the rest.
    pub fn find(
        &mut self,
        area: WorldRect,
        coarse: impl Fn(WorldRect) -> Option<bool>,
        exact: impl Fn(Drawable<'_>) -> bool,
    ) -> Result<Vec<ItemKey>, Missing> {
        let (mut found, mut partly, mut missing) = (Vec::new(), Vec::new(), FxHashMap::default());
        self.layer.query(area, |key, item| match (item, item.strokes()) {
            (Item::Page { .. } | Item::PdfItem { .. }, _) => {}
            _ if !self.shows(item.tags()) => {}
            _ if let Some(passes) = coarse(world_rect(item.bounds())) => found.extend(passes.then_some(key)),
            (Item::Object(object), _) => found.extend(exact(Drawable::Object(object)).then_some(key)),
            (_, None) => {}
            (_, Some((chunk, range))) => match self.strokes_of(chunk) {
                Err(Missing(chunks)) => missing.extend(chunks),
                Ok(None) => {}
                Ok(Some(strokes)) => {
                    let passes = |stroke: Stroke<'_>| {
                        stroke.head.bounds.intersects(&area)
                            && coarse(stroke.head.bounds)
                                .unwrap_or_else(|| exact(Drawable::Stroke(stroke, &chunk.info.tags)))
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
            return Err(Missing(missing));
        }
        for (key, strokes, passed) in partly {
            let keys = self.0.unpack(key, &strokes);
            found.extend(passed.into_iter().map(|index| keys[index as usize]));
        }
        Ok(found)
    }

    /// Replaces the keys of whole chunks by those of their single strokes.
    pub fn split_chunks(&mut self, keys: Vec<ItemKey>) -> Result<Vec<ItemKey>, Missing> {
        let mut single = Vec::new();
        for key in keys {
            match self.layer.get(key) {
                Some(Item::Packed(chunk)) => {
                    if let Some(strokes) = self.strokes_of(chunk)? {
                        single.extend(self.0.unpack(key, &strokes));
                    }
                }
                _ => single.push(key),
            }
        }
        Ok(single)
    }

    /// Returns single strokes, and the objects that `touches` accepts.
    pub fn touched_by(
        &mut self,
        sweep: Sweep,
        touches: impl Fn(&Object) -> bool,
    ) -> Result<Vec<ItemKey>, Missing> {
        let is_touched = |drawable: Drawable<'_>| match drawable {
            Drawable::Stroke(stroke, _) => sweep.touches(stroke.discs()),
            Drawable::Object(object) => touches(object),
        };
        let found =
            self.find(sweep.bounds(), |bounds| (!sweep.may_touch(bounds)).then_some(false), is_touched)?;
        self.split_chunks(found)
    }

    /// Lets `look` see a single stroke that has just been found.
    pub(super) fn with_stroke<T>(&self, key: ItemKey, look: impl FnOnce(Stroke<'_>) -> T) -> Option<T> {
        let (chunk, range) = self.layer.get(key)?.strokes()?;
        Some(look(self.strokes_of(chunk).ok()??.get(range.start)))
    }

    pub(super) fn z_key_of(&self, key: ItemKey) -> Option<ZKey> {
        self.layer.get(key)?.z_key().or_else(|| self.with_stroke(key, |stroke| stroke.head.z_key))
    }

    /// Returns the topmost stroke or object at a point. One that is not locked goes first, and the empty
    /// inside of a shape gives way to what lies within it.
    pub fn pick(&mut self, at: WorldPoint, pixel: f64) -> Result<Option<ItemKey>, Missing> {
        let sweep = Sweep::at(at, PICK_RADIUS * pixel);
        let is_hollow = |object: &Object| {
            matches!(object.kind, ObjectKind::Shape { .. })
                && !object.style.fill.is_visible()
                && object.encloses(at)
                && !object.line_touches(&sweep)
        };
        let mut keys = self.touched_by(sweep, |object| object.touches(&sweep) || is_hollow(object))?;
        let stacking_key =
            |key| Some(self.settings.layers.stacking_key(self.layer.get(key)?.tags(), self.z_key_of(key)?));
        keys.sort_by_cached_key(|&key| (!self.is_locked(key), stacking_key(key)));
        let is_touched = |key: &ItemKey| self.object(*key).is_none_or(|object| object.touches(&sweep));
        let Some(mut picked) = keys.iter().copied().rfind(is_touched) else { return Ok(None) };
        for (key, item) in self.items(keys.iter().rev()) {
            let Some(outer) = self.object(picked).filter(|outer| is_hollow(outer)) else { break };
            if outer.bounds().contains_box(&item.exact_bounds())
                && self.is_locked(key) <= self.is_locked(picked)
            {
                picked = key;
            }
        }
        Ok(Some(picked))
    }

    /// Returns what is not locked and has at least `share` of its points within the loop.
    pub fn enclosed_by(&mut self, lasso: &Lasso, share: f64) -> Result<Vec<ItemKey>, Missing> {
        let mut keys = self.find(
            lasso.bounds,
            |bounds| lasso.encloses(bounds),
            |drawable| share_within(lasso, drawable) >= share,
        )?;
        keys.retain(|&key| !self.is_locked(key));
        Ok(keys)
    }

    pub fn annotations_enclosed_by(&self, lasso: &Lasso, share: f64) -> Vec<super::AnnotationRef> {
        self.find_annotations(lasso.bounds, |drawables| {
            drawables.iter().map(|&drawable| share_within(lasso, drawable)).sum::<f64>()
                >= share * drawables.len() as f64
        })
    }

    /// Returns an item with the ink that is written on it, if it is a sticky note.
    pub fn with_ink_on(&mut self, key: ItemKey) -> Result<Vec<ItemKey>, Missing> {
        let Some(note) = self.object(key).filter(|object| matches!(object.kind, ObjectKind::Note)).cloned()
        else {
            return Ok(vec![key]);
        };
        let layers = self.settings.layers.clone();
        let is_on_it = |drawable: Drawable<'_>| {
            matches!(drawable, Drawable::Stroke(..))
                && layers.stacking_key(drawable.tags(), drawable.z_key())
                    > layers.stacking_key(note.tags, note.z_key)
                && note.carries(drawable.bounds())
        };
        let mut keys = self.find(note.bounds(), |_| None, is_on_it)?;
        keys.retain(|&key| !self.is_locked(key));
        keys.push(key);
        Ok(keys)
    }

    /// Returns the strokes that touch this one or nearly do, and those that touch them, and so on.
    pub fn connected_ink(&mut self, start: ItemKey) -> Result<Vec<ItemKey>, Missing> {
        let (mut connected, mut seen) = (vec![start], FxHashSet::from_iter([start]));
        for next in 0..MOST_CONNECTED_STROKES {
            let Some(&key) = connected.get(next) else { break };
            let sweeps = self.with_stroke(key, sweeps_along).unwrap_or_default();
            let Some(area) = union_of(sweeps.iter().map(Sweep::bounds)) else { continue };
            let is_near = |drawable: Drawable<'_>| match drawable {
                Drawable::Stroke(stroke, _) => sweeps
                    .iter()
                    .any(|sweep| sweep.may_touch(stroke.head.bounds) && sweep.touches(stroke.discs())),
                Drawable::Object(_) => false,
            };
            let near = self.find(area, |_| None, is_near)?;
            let near = self.split_chunks(near)?;
            connected.extend(near.into_iter().filter(|&key| !self.is_locked(key) && seen.insert(key)));
        }
        Ok(connected)
    }
}

/// Covers a stroke roughly, and three times as wide.
fn sweeps_along(stroke: Stroke<'_>) -> Vec<Sweep> {
    let points: Vec<_> = stroke.samples().map(|sample| sample.position).collect();
    let few: Vec<_> = points.iter().step_by(points.len().div_ceil(24).max(1)).chain(points.last()).collect();
    let radius = 3.0 * f64::from(stroke.head.style.width);
    few.array_windows().map(|&[&from, &to]| Sweep { from, to, radius }).collect()
}

fn share_within(lasso: &Lasso, drawable: Drawable<'_>) -> f64 {
    match drawable {
        Drawable::Stroke(stroke, _) => lasso.share_of(stroke.samples().map(|sample| sample.position)),
        Drawable::Object(object) => lasso.share_of(object.contours().into_iter().flatten()),
    }
}
