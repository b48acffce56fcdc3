//! Moving other documents aside when one grows toward them.

use crate::board::{Board, Transaction};
use crate::document::{Invalid, Item, Page, PageFinder};
use crate::geometry::{WorldRect, WorldVector, union_of};

/// Documents move this many pages further than they must, so that the next few pages move nothing.
const SPARE_PAGES: f64 = 3.0;

/// `places` are where all the pages of `page`'s document will lie. If that comes too near other documents, all
/// those on that side move on, with their notes.
pub(super) fn make_room(board: &Board, page: &Page, places: &[WorldRect], transaction: &mut Transaction) {
    let finder = board.layer.page_finder();
    let old = union_of(board.layer.pages_of(&page.document).map(|(_, page)| page.rect));
    let Some((old, new)) = old.zip(union_of(places.iter().copied())) else { return };
    let beyond = places.iter().filter(|place| !old.contains_box(place));
    let near = beyond.flat_map(|&place| finder.overlapping(PageFinder::surroundings(place)));
    let near = Vec::from_iter(
        near.map(|number| &finder.pages[number]).filter(|other| other.document.id != page.document.id),
    );
    // To the right or below, a document is in the way only if all of it lies on that side.
    let extents = finder
        .pages
        .chunk_by(|a, b| a.document.id == b.document.id)
        .filter(|pages| pages[0].document.id != page.document.id);
    let mut others = Vec::from_iter(
        extents.map(|pages| (pages, union_of(pages.iter().map(|page| page.rect)).unwrap_or_default())),
    );
    for (axis, size) in page.rect.size().to_array().into_iter().enumerate() {
        let [old_end, new_end] = [old, new].map(|all| all.max.to_array()[axis]);
        let aside =
            Vec::from_iter(others.extract_if(.., |(_, extent)| extent.min.to_array()[axis] >= old_end));
        let is_in_the_way =
            aside.iter().any(|(pages, _)| near.iter().any(|other| other.document.id == pages[0].document.id));
        let Some(start) = aside.iter().map(|(_, extent)| extent.min.to_array()[axis]).reduce(f64::min) else {
            continue;
        };
        if !is_in_the_way || new_end <= old_end {
            continue;
        }
        let mut by = [0.0; 2];
        by[axis] = (new_end + SPARE_PAGES * size - start).round().max(0.0);
        let by = WorldVector::from(by);
        let fits = aside.iter().all(|(_, extent)| Invalid::check_sheet(extent.translate(by)).is_ok());
        for other in aside.iter().flat_map(|(pages, _)| *pages).filter(|_| fits) {
            transaction.remove.extend(board.layer.page_with_id(other.z_key.id).map(|(key, _)| key));
            transaction.also_add.push(Item::of_page(other.transformed(&by.to_transform())));
        }
    }
}
