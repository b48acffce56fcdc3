//! Which page a new item belongs to, and keeping notes with their page through an edit.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::Board;
use crate::document::{Chunk, Item, ItemKey, Object, Parent, Strokes};
use crate::geometry::{Camera, WorldRect};

/// Writing goes on from what lies within this many logical pixels.
const WORD_GAP: f64 = 32.0;
/// Anything taller is a drawing, and no part of a line of writing.
const TALLEST_LINE: f64 = 120.0;

impl Board {
    /// Chooses the page of something that is being drawn. That is the page under it; or else the page of
    /// the writing that it continues; or else the frame around it; or else the page in view that it lies beside; or else none.
    pub fn parent_for(&self, bounds: WorldRect, camera: &Camera) -> Option<Parent> {
        let (finder, pixel) = (self.layer.page_finder(), camera.pixel());
        if finder.is_empty() {
            return None;
        }
        let numbered = |number: usize| Parent::of(&finder.pages[number]);
        // A line that runs on from one page onto the next stays whole.
        let is_same_line = |last: &&Item| {
            let (last, gap) = (last.exact_bounds(), WORD_GAP * pixel);
            last.height().max(bounds.height()) < TALLEST_LINE * pixel
                && last.inflate(gap, gap / 4.0).intersects(&bounds)
        };
        let last = self.last_stroke.and_then(|key| self.layer.get(key)).filter(is_same_line);
        let of_line = last.and_then(|last| finder.parent(last.tags().parent?.page));
        let in_frame = || finder.parent_numbered(finder.frame_around(bounds)?);
        of_line.or_else(|| finder.under(bounds.center()).map(numbered)).or_else(in_frame).or_else(|| {
            match self.nearest_note(bounds, WORD_GAP * pixel) {
                Some(note) => finder.number_of(note.tags().parent?.page).map(numbered),
                None => finder.owner(bounds, Some(camera.centre())).map(numbered),
            }
        })
    }

    /// Makes a chunk of a stroke that was just drawn, if there is one, on its page.
    pub fn chunk_of(&self, stroke: Strokes, camera: &Camera) -> Option<Chunk> {
        let parent = self.parent_for(stroke.heads.first()?.bounds, camera);
        Some(Chunk::new(stroke, self.tags_for_new(parent)))
    }

    /// Gives a new object its page and its layer. An arrow goes with what it is attached to.
    pub fn with_parent(&self, object: &Object, camera: &Camera) -> Object {
        let attached = object.anchors().find_map(|anchor| anchor.parent);
        let mut object = object.clone();
        object.tags = self.tags_for_new(attached.or_else(|| self.parent_for(object.bounds(), camera)));
        object
    }

    /// Ink that is not in memory is far from the pen, and is passed over.
    fn nearest_note(&self, bounds: WorldRect, reach: f64) -> Option<&Item> {
        let mut nearest = None::<(f64, &Item)>;
        self.layer.query(bounds.inflate(reach, reach), |_, item| {
            let gap_to = |other: WorldRect| {
                (other.min - bounds.max).max(bounds.min - other.max).max(Default::default()).length()
            };
            let gap = match item {
                Item::Page { .. } | Item::PdfItem { .. } => None,
                Item::Packed(chunk) => chunk.cached_strokes().and_then(|strokes| {
                    strokes.heads.iter().map(|head| gap_to(head.bounds)).reduce(f64::min)
                }),
                Item::Stroke { .. } | Item::Object(_) => Some(gap_to(item.exact_bounds())),
            };
            if let Some(gap) = gap.filter(|&gap| gap <= nearest.map_or(reach, |nearest| nearest.0)) {
                nearest = Some((gap, item));
            }
        });
        nearest.map(|nearest| nearest.1)
    }

    /// Completes an edit of pages and frames. One that goes takes its notes along. An object that is added together
    /// with its page is in its final place already, and must not follow that page again.
    pub(super) fn keep_notes_with_pages(&self, remove: &mut Vec<ItemKey>, add: &mut [Item]) -> Result<()> {
        let added =
            FxHashMap::from_iter(add.iter().filter_map(Item::as_parent).map(|parent| (parent.page, parent)));
        let pages = self.items(&*remove).filter_map(|(_, item)| Some(item.as_parent()?.page));
        let gone = pages.filter(|page| !added.contains_key(page));
        remove.extend(Vec::from_iter(gone.flat_map(|page| self.layer.notes_of(page))));
        for item in add {
            if item.parents().any(|parent| added.get(&parent.page).is_some_and(|now| *now != parent))
                && let Item::Object(object) = item
            {
                let mut placed = Arc::unwrap_or_clone(object.clone());
                placed.map_parents(|parent| Some(added.get(&parent.page).copied().unwrap_or(parent)));
                *object = placed.checked()?;
            }
        }
        Ok(())
    }
}
