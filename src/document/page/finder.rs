//! Which page a note belongs to. Ink has no parent: it belongs to the page that it lies on or beside.

use std::sync::Arc;

use crate::document::Page;
use crate::geometry::{WorldPoint, WorldRect, index_box};
use crate::spatial::Quadtree;

/// Notes may lie this far beside a page, and this far above or below it, as shares of its width.
const BESIDE: f64 = 1.0;
const ABOVE: f64 = 0.15;

pub struct PageFinder {
    pub pages: Vec<Arc<Page>>,
    rects: Quadtree<usize>,
    surroundings: Quadtree<usize>,
}

impl PageFinder {
    pub fn new(pages: Vec<Arc<Page>>) -> Self {
        let index = |area: fn(WorldRect) -> WorldRect| {
            pages.iter().map(|page| index_box(area(page.rect))).enumerate().collect()
        };
        Self { rects: index(|rect| rect), surroundings: index(Self::surroundings), pages }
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

    /// Returns whether anything in `area` could belong to one of the pages.
    pub fn reaches(&self, area: WorldRect) -> bool {
        let mut reaches = false;
        self.surroundings.query(index_box(area), |_| reaches = true);
        reaches
    }

    /// Returns whether one of the pages themselves overlaps `area`.
    pub fn covers(&self, area: WorldRect) -> bool {
        !self.overlapping(area).is_empty()
    }

    /// Returns the number of the page that an item belongs to, or `None` if it is far from all of them.
    pub fn owner(&self, item: WorldRect) -> Option<usize> {
        let (centre, mut best) = (item.center(), None::<(f64, usize)>);
        self.surroundings.query(index_box(WorldRect::new(centre, centre)), |number| {
            let page = self.pages[number].rect;
            let gap = centre - centre.clamp(page.min, page.max);
            // Room for notes is left on a page's right, so between two columns they are mostly the left
            // one's.
            let distance = gap.x.max(-4.0 * gap.x) + 8.0 * gap.y.abs();
            if best.is_none_or(|(least, earlier)| distance < least || (distance == least && number > earlier))
            {
                best = Some((distance, number));
            }
        });
        best.map(|best| best.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{IdAllocator, Paper, Ruling, Sheet};

    #[test]
    fn a_note_belongs_to_the_page_under_it_or_else_mostly_to_the_one_on_its_left() {
        let page = |left: f64| {
            let rect = WorldRect::new((left, 0.0).into(), (left + 100.0, 100.0).into());
            let sheet = Sheet::Paper(Paper::white(Ruling::Plain));
            Arc::new(Page { z_key: IdAllocator::default().allocate(), sheet, rect, turns: 0 })
        };
        let finder = PageFinder::new(vec![page(0.0), page(200.0)]);
        let places =
            [(50.0, 50.0), (170.0, 50.0), (190.0, 50.0), (250.0, 110.0), (250.0, 120.0), (-101.0, 50.0)];
        let owners = places.map(|at| finder.owner(WorldRect::new(at.into(), at.into())));
        assert_eq!(owners, [Some(0), Some(0), Some(1), Some(1), None, None]);
        assert_eq!(finder.nearest((170.0, 9000.0).into()), Some(1));
    }
}
