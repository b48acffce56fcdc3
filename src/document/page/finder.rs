//! Finding pages and frames by their places and their ids.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::parent::Parent;
use crate::document::ItemId;

use crate::document::{Object, Page};
use crate::geometry::{WorldPoint, WorldRect, index_box};
use crate::spatial::Quadtree;

/// Notes may lie this far beside a page, and this far above or below it, as shares of its width.
const BESIDE: f64 = 1.0;
const ABOVE: f64 = 0.15;

#[derive(Default)]
pub struct PageFinder {
    pub pages: Vec<Arc<Page>>,
    numbers: FxHashMap<ItemId, usize>,
    rects: Quadtree<usize>,
    outskirts: Quadtree<usize>,
    /// They are in the order of the slides. As parents, they are numbered after the pages.
    pub frames: Vec<Arc<Object>>,
    frame_rects: Quadtree<usize>,
}

impl PageFinder {
    pub fn new(pages: Vec<Arc<Page>>) -> Self {
        let index = |area: fn(WorldRect) -> WorldRect| {
            pages.iter().map(|page| index_box(area(page.rect))).enumerate().collect()
        };
        let numbers = pages.iter().enumerate().map(|(number, page)| (page.z_key.id, number)).collect();
        Self {
            rects: index(|rect| rect),
            outskirts: index(Self::outskirts),
            numbers,
            pages,
            ..Self::default()
        }
    }

    pub fn with_frames(mut self, mut frames: Vec<Arc<Object>>) -> Self {
        frames.sort_by(|a, b| a.slide_position().total_cmp(&b.slide_position()).then(a.z_key.cmp(&b.z_key)));
        self.numbers.extend(frames.iter().map(|frame| frame.z_key.id).zip(self.pages.len()..));
        Self {
            frame_rects: frames.iter().map(|frame| index_box(frame.place.bounds())).enumerate().collect(),
            frames,
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.numbers.is_empty()
    }

    /// Returns the number of a page or a frame, as a parent.
    pub fn parent_number(&self, id: ItemId) -> Option<usize> {
        self.numbers.get(&id).copied()
    }

    pub fn parent_numbered(&self, number: usize) -> Option<Parent> {
        match self.pages.get(number) {
            Some(page) => Some(Parent::of(page)),
            None => self.frames.get(number - self.pages.len())?.as_parent(),
        }
    }

    /// Returns the number, as a parent, of the smallest frame that has the centre of a note and room for it.
    pub fn frame_around(&self, note: WorldRect) -> Option<usize> {
        let (centre, mut best) = (note.center(), None::<(f64, usize)>);
        self.frame_rects.query(index_box(WorldRect::new(centre, centre)), |number| {
            let rect = self.frames[number].place.bounds();
            let holds = rect.contains(centre)
                && rect.inflate(rect.width() / 4.0, rect.height() / 4.0).contains_box(&note);
            if holds && best.is_none_or(|best| (rect.area(), number) < best) {
                best = Some((rect.area(), number));
            }
        });
        best.map(|(_, number)| self.pages.len() + number)
    }

    /// Pages are numbered from 0.
    pub fn number_of(&self, page: ItemId) -> Option<usize> {
        self.parent_number(page).filter(|&number| number < self.pages.len())
    }

    /// Returns a page or a frame as it lies now, to be the parent of a note.
    pub fn parent(&self, page: ItemId) -> Option<Parent> {
        self.parent_numbered(self.parent_number(page)?)
    }

    /// Returns the numbers of all the pages of the document that has this one.
    pub fn document_range(&self, number: usize) -> std::ops::Range<usize> {
        let orders = self.pages[number].document.range();
        self.pages.partition_point(|page| page.order() < *orders.start())
            ..self.pages.partition_point(|page| page.order() <= *orders.end())
    }

    /// Returns the number of the topmost page at a point.
    pub fn under(&self, at: WorldPoint) -> Option<usize> {
        let mut top = None;
        self.rects.query(index_box(WorldRect::new(at, at)), |number| {
            top = top.max(self.pages[number].rect.contains_inclusive(at).then_some(number));
        });
        top
    }

    /// Returns the number of the page that is nearest to a point, from 0.
    pub fn nearest(&self, at: WorldPoint) -> Option<usize> {
        self.rects.nearest(at.to_f32().to_tuple().into()).map(|(number, _)| number)
    }

    /// Returns the numbers of the pages that overlap `area`.
    pub fn overlapping(&self, area: WorldRect) -> Vec<usize> {
        let mut numbers = Vec::new();
        self.rects.query(index_box(area), |number| numbers.push(number));
        numbers.retain(|&number| self.pages[number].rect.intersects(&area));
        numbers
    }

    pub fn surroundings(page: WorldRect) -> WorldRect {
        page.inflate(BESIDE * page.width(), ABOVE * page.width())
    }

    /// A note that starts in a page's surroundings may run on this far.
    pub fn outskirts(page: WorldRect) -> WorldRect {
        page.inflate(2.0 * BESIDE * page.width(), page.width())
    }

    /// Returns whether anything in `area` could belong to one of the pages or frames, going by where it lies.
    pub fn reaches(&self, area: WorldRect) -> bool {
        let mut reaches = false;
        // The margin shows whether a drawing goes on beyond the outskirts.
        let margin = self.pages.first().map_or(0.0, |page| ABOVE * page.rect.width());
        self.outskirts.query(index_box(area.inflate(margin, margin)), |_| reaches = true);
        self.frame_rects.query(index_box(area), |_| reaches = true);
        reaches
    }

    /// Returns whether one of the pages themselves overlaps `area`.
    pub fn covers(&self, area: WorldRect) -> bool {
        !self.overlapping(area).is_empty()
    }

    /// Returns the number of the page that a note lies on or beside, or `None` if it is far from all of them.
    /// Between two columns, the one at the centre of the user's `view` goes first.
    pub fn owner(&self, note: WorldRect, view: Option<WorldPoint>) -> Option<usize> {
        let (centre, mut best) = (note.center(), None::<(f64, usize)>);
        let in_view = view.and_then(|view| self.nearest(view)).map(|number| self.pages[number].rect);
        self.outskirts.query(index_box(WorldRect::new(centre, centre)), |number| {
            let page = self.pages[number].rect;
            let gap = centre - centre.clamp(page.min, page.max);
            let across = match in_view {
                Some(in_view) if in_view.x_range().contains(&page.center().x) => gap.x.abs() / 100.0,
                // Room for notes is left on a page's right, so they are mostly the left column's.
                _ => gap.x.max(-4.0 * gap.x),
            };
            let distance = across + 8.0 * gap.y.abs();
            let is_best =
                best.is_none_or(|(least, other)| distance < least || (distance == least && number > other));
            if is_best && Self::surroundings(page).contains_inclusive(centre) {
                best = Some((distance, number));
            }
        });
        best.map(|best| best.1)
    }
}
