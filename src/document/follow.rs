//! Putting notes where their page is, and giving a page to notes that have none.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Chunk, ChunkId, ChunkSink, Document, Item, ItemId, ItemPatch, LoadedItems, Page, PageFinder, Parent,
    Parents,
};
use crate::geometry::{index_box, world_rect};

/// Moves items to where their pages are now. The strokes of one chunk go on sharing it.
#[derive(Default)]
pub(super) struct Follower(FxHashMap<(ChunkId, Parent), Arc<Chunk>>);

impl Follower {
    /// Returns `None` if the item is in its place. `find` gives a page as it lies now.
    pub fn follow(&mut self, item: &Item, find: impl Fn(ItemId) -> Option<Parent>) -> Option<Item> {
        if let Item::Object(object) = item {
            return object.following(find).map(Item::Object);
        }
        let ((chunk, _), then) = item.strokes().zip(item.tags().parent)?;
        let now = find(then.page)?;
        let by = then.movement_to(&now)?;
        let chunk = self.0.entry((chunk.info.id, now)).or_insert_with(|| chunk.following(now)).clone();
        Some(match *item {
            Item::Stroke { index, bounds, .. } if chunk.info.count > 1 => Item::Stroke {
                chunk,
                index,
                bounds: index_box(by.outer_transformed_box(&world_rect(bounds))),
            },
            _ => Item::of_chunk(chunk),
        })
    }
}

/// Takes a whole board's items as they are stored, and puts each page and note where it now belongs.
pub fn settle(items: &mut [Item]) {
    let mut documents = FxHashMap::<_, Vec<(usize, Page)>>::default();
    for (index, item) in items.iter().enumerate() {
        if let Some(page) = item.page() {
            documents.entry(page.document.id).or_default().push((index, Page::clone(page)));
        }
    }
    let mut parents = FxHashMap::default();
    for mut pages in documents.into_values() {
        // After a merge, pages may disagree about their document. The first one decides.
        pages.sort_by_key(|(_, page)| (page.position, page.z_key.id));
        let document: Arc<Document> = pages[0].1.document.clone();
        let slots = document.slots(pages.iter().map(|(_, page)| page));
        for ((index, page), slot) in pages.into_iter().zip(slots) {
            let page = Page { document: document.clone(), ..page.shifted_to(slot).unwrap_or(page) };
            parents.insert(page.z_key.id, Parent::of(&page));
            items[index] = Item::of_page(page);
        }
    }
    parents
        .extend(items.iter().filter_map(|item| item.object()?.as_parent()).map(|frame| (frame.page, frame)));
    let mut follower = Follower::default();
    for item in items {
        if let Some(moved) = follower.follow(item, |page| parents.get(&page).copied()) {
            *item = moved;
        }
    }
}

/// Gives notes that have no page the one that they lie on or beside. Returns the positions of the items
/// that change, and what takes their place. Ink that cannot be read stays as it is.
pub fn adopt(
    items: &[Item],
    finder: Arc<PageFinder>,
    sink: ChunkSink<'_>,
) -> anyhow::Result<(Vec<usize>, Vec<Item>)> {
    let mut positions = Vec::from_iter(0..items.len());
    positions.retain(|&position| {
        let item = &items[position];
        item.page().is_none()
            && finder.reaches(item.exact_bounds())
            && item.strokes().is_none_or(|(chunk, _)| chunk.strokes().is_ok())
    });
    let near = Vec::from_iter(positions.iter().map(|&position| items[position].clone()));
    let parents = Parents::of_new(finder, &LoadedItems::new(near.iter())?.in_any_order(), None);
    Ok((positions, ItemPatch::default().apply_with_parents(&near, &parents, sink)?))
}
