//! Each copy puts a new document beside what it has, so two that were imported apart land on each other.

use anyhow::Result;

use super::objects::Objects;
use crate::document::{Invalid, Item, Page, PageFinder};
use crate::geometry::{WorldRect, WorldVector, union_of};

impl Objects<'_> {
    /// Moves the later of two such documents to the right of all pages. Its notes follow it.
    pub fn part_new_documents(&mut self, writer: u64) -> Result<()> {
        let pages = self.pages();
        let documents = Vec::from_iter(pages.chunk_by(|a, b| a.document.id == b.document.id));
        let side_of = |pages: &&[std::sync::Arc<Page>]| {
            let lacks = |side: usize| pages.iter().all(|page| self.0[&page.z_key.id].items[side].is_none());
            (0..2).find(|&side| lacks(side))
        };
        let sides = Vec::from_iter(documents.iter().map(side_of));
        let room = |pages: &[std::sync::Arc<Page>]| {
            union_of(pages.iter().map(|page| PageFinder::surroundings(page.rect))).unwrap_or_default()
        };
        let (mut right, mut placed) = (room(&pages).max.x, Vec::<(usize, WorldRect)>::new());
        for (pages, side) in documents.into_iter().zip(sides).filter_map(|(pages, side)| Some((pages, side?)))
        {
            let extent = union_of(pages.iter().map(|page| page.rect)).unwrap_or_default();
            if !placed.iter().any(|&(other_side, other)| other_side != side && other.intersects(&extent)) {
                placed.push((side, extent));
                continue;
            }
            let by = WorldVector::new((right - room(pages).min.x).round(), 0.0);
            if Invalid::check_sheet(extent.translate(by)).is_err() {
                continue;
            }
            right = room(pages).max.x + by.x;
            for page in pages {
                let entry = self.0.get_mut(&page.z_key.id).expect("the page came from here");
                entry.edit(Item::of_page(page.transformed(&by.to_transform())), writer)?;
            }
        }
        Ok(())
    }
}
