//! Documents: ordered lists of pages, whose places follow from that order and a layout.
//!
//! Each page remembers the slot that the layout gave it when its box was written. It is shown shifted as far
//! as that slot has moved since, so adding, removing or reordering a page rewrites no other.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Page;
use super::finder::PageFinder;
use super::layout::Layout;
use crate::document::{ItemId, ZKey, random_id};
use crate::geometry::{WorldPoint, WorldSize, WorldVector};

/// Neighbours start this far apart in a document's order, which leaves room to insert between them.
const POSITION_STEP: i128 = 1 << 70;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub id: u64,
    /// Documents are numbered by this, which is the order in which they came onto the board.
    pub order: i64,
    /// It is empty for a page that has not been put into a document yet.
    pub title: String,
    pub layout: Layout,
    pub has_room_for_notes: bool,
    /// A notebook gets another page when one writes at the end of its last.
    pub grows: bool,
}

/// Sorts pages as they are numbered and stacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PageOrder {
    document: (i64, u64),
    position: i128,
    id: ItemId,
}

/// The room that a document's layout has for a page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Slot {
    pub corner: WorldPoint,
    pub size: WorldSize,
}

impl Document {
    pub fn starting_with(first: ZKey, title: String) -> Self {
        let id = (first.id.batch ^ u64::from(first.id.serial) << 1) | 1;
        Self { id, order: first.order, title, ..Self::default() }
    }

    /// Returns the orders that its pages lie within.
    pub(crate) fn range(&self) -> std::ops::RangeInclusive<PageOrder> {
        let end = |position, batch, serial| PageOrder {
            document: (self.order, self.id),
            position,
            id: ItemId { batch, serial },
        };
        end(i128::MIN, 0, 0)..=end(i128::MAX, u64::MAX, u32::MAX)
    }

    /// `pages` are all of its pages, in order.
    pub fn slots<'a>(&self, pages: impl IntoIterator<Item = &'a Page>) -> Vec<Slot> {
        let sizes = Vec::from_iter(pages.into_iter().map(|page| page.slot.size));
        let places = self.layout.places(self.has_room_for_notes, &sizes);
        places.into_iter().zip(sizes).map(|(place, size)| Slot { corner: place.min, size }).collect()
    }

    /// Makes `pages` the whole of this document, each lying where it is.
    pub fn gather(self, pages: &mut [Page]) {
        pages.iter_mut().for_each(|page| page.slot.size = page.rect.size());
        let (slots, document) = (self.slots(&*pages), Arc::new(self));
        for (page, slot) in pages.iter_mut().zip(slots) {
            (page.slot, page.document) = (slot, document.clone());
        }
    }
}

impl Page {
    pub fn order(&self) -> PageOrder {
        PageOrder {
            document: (self.document.order, self.document.id),
            position: self.position,
            id: self.z_key.id,
        }
    }

    /// Returns how far it lies from its slot.
    pub fn offset(&self) -> WorldVector {
        self.rect.min - self.slot.corner
    }

    /// Returns the page as it lies in `slot`, or `None` if that does not move it.
    pub fn shifted_to(&self, slot: Slot) -> Option<Self> {
        let rect = self.rect.translate(slot.corner - self.slot.corner);
        (slot != self.slot && !self.is_moved).then(|| Self { rect, slot, ..self.clone() })
    }

    /// Until pages are inserted or reordered, they go by the order in which they were made.
    pub fn first_position(z_key: ZKey) -> i128 {
        i128::from(z_key.order) << 64 | i128::from(z_key.id.serial) << 32
    }
}

/// Returns a position between two, unless there is none. It is random, so that pages which two copies of a
/// board insert at one place have an order too.
pub fn position_between(before: Option<i128>, after: Option<i128>) -> Option<i128> {
    let low = before.unwrap_or_else(|| after.unwrap_or(0).saturating_sub(POSITION_STEP));
    let high = after.unwrap_or(low.saturating_add(POSITION_STEP));
    // A page mostly comes after the one that was added last, so most of the room is left there.
    let step = high.saturating_sub(low) / 16;
    (step > 0).then(|| low + step + i128::from(random_id()) % step)
}

/// Gives `pages` rising positions. Those that `may_keep` theirs do so where they can, since another copy of
/// the board may have inserted a page beside them. The others are spread evenly in between.
pub fn renumber(pages: &mut [Page], may_keep: impl Fn(usize) -> bool) {
    let mut fixed = Vec::<(i128, i128)>::new();
    for (index, page) in pages.iter().enumerate().filter(|(index, _)| may_keep(*index)) {
        if fixed.last().is_none_or(|&(before, position)| {
            page.position.saturating_sub(position) >= index as i128 - before
        }) {
            fixed.push((index as i128, page.position));
        }
    }
    let beyond = |(index, position): (i128, i128), end: i128| {
        (end, position.saturating_add((end - index) * POSITION_STEP))
    };
    let (first, last) = fixed.first().copied().zip(fixed.last().copied()).unwrap_or_default();
    let fixed = [vec![beyond(first, -1)], fixed, vec![beyond(last, pages.len() as i128)]].concat();
    for &[(from, low), (to, high)] in fixed.array_windows() {
        for index in from + 1..to {
            pages[index as usize].position = low + high.saturating_sub(low) / (to - from) * (index - from);
        }
    }
}

/// Sorts pages, and makes whole documents of them as they lie. Those that name no document get one for
/// each PDF, or for each run of paper.
pub fn complete_documents(pages: &mut [Page]) {
    pages.sort_by_key(|page| page.z_key);
    let (mut named, mut ids) = (FxHashMap::default(), rustc_hash::FxHashSet::default());
    let mut run: Option<(Arc<Document>, Option<i64>, crate::geometry::WorldRect)> = None;
    for page in pages.iter_mut() {
        if !page.document.title.is_empty() {
            page.document = named.entry(page.document.id).or_insert_with(|| page.document.clone()).clone();
            continue;
        }
        let file = page.pdf().map(|pdf| &pdf.file);
        let goes_on = |(_, its_file, last): &(_, Option<i64>, _)| match (its_file, file) {
            (Some(its_file), Some(file)) => *its_file == file.id,
            _ => PageFinder::surroundings(*last).intersects(&page.rect),
        };
        let (document, its_file, _) = run.take().filter(goes_on).unwrap_or_else(|| {
            let title = file.map_or("Paper".into(), |file| file.name.clone());
            let mut document = Document::starting_with(page.z_key, title);
            // Copies of a board agree on this id even if each has lost other pages.
            let id = file.map(|file| (file.id as u64 ^ page.z_key.id.batch) | 1);
            document.id = id.filter(|&id| ids.insert(id)).unwrap_or(document.id);
            (document.into(), None, page.rect)
        });
        run = Some((document.clone(), its_file.or(file.map(|file| file.id)), page.rect));
        page.document = document;
    }
    pages.sort_by_key(Page::order);
    for pages in pages.chunk_by_mut(|a, b| a.document.id == b.document.id) {
        let document = Document::clone(&pages[0].document);
        if named.contains_key(&document.id) { document } else { with_likeliest_layout(document, pages) }
            .gather(pages);
    }
}

/// Chooses the layout in which the most pages lie as they do now, seen from the page before.
fn with_likeliest_layout(document: Document, pages: &[Page]) -> Document {
    let sizes = Vec::from_iter(pages.iter().map(|page| page.rect.size()));
    let misfits = |&(layout, has_room): &(Layout, bool)| {
        let places = layout.places(has_room, &sizes);
        let offsets = Vec::from_iter(pages.iter().zip(places).map(|(page, place)| page.rect.min - place.min));
        offsets.array_windows().filter(|&&[a, b]| (a - b).length() > 2.0).count()
    };
    let choices = Layout::ALL.into_iter().flat_map(|layout| [(layout, false), (layout, true)]);
    let (layout, has_room_for_notes) = choices.min_by_key(misfits).unwrap_or_default();
    Document { layout, has_room_for_notes, ..document }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hundreds_of_pages_fit_one_after_another_between_two() {
        let (mut last, end) = (0, POSITION_STEP);
        for _ in 0..300 {
            let next = position_between(Some(last), Some(end)).unwrap();
            assert!(last < next && next < end);
            last = next;
        }
        assert!(position_between(None, Some(5)).unwrap() < 5);
        assert_eq!(position_between(Some(5), Some(5)), None);
    }
}
