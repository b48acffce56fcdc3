//! The last step of reading: pages become whole documents, and notes and bookmarks get their pages.

use std::sync::Arc;

use anyhow::Result;

use super::Import;
use crate::document::{
    Drawable, Item, ItemPatch, LoadedItems, Object, Page, PageFinder, Parents, Tags, complete_documents,
};
use crate::geometry::WorldRect;

impl Import {
    pub(super) fn assign_parents(&mut self) -> Result<()> {
        let mut pages = Vec::from_iter(
            self.waiting_others
                .extract_if(.., |item| item.page().is_some())
                .filter_map(|item| item.page().map(|page| Page::clone(page))),
        );
        complete_documents(&mut pages);
        self.waiting_others.extend(pages.into_iter().map(Item::of_page));
        let new_frames =
            self.waiting_others.iter().filter_map(Item::object).filter(|object| object.kind.is_frame());
        let frames = self.frames.iter().chain(new_frames).cloned().collect();
        let finder = Arc::new(PageFinder::new(self.pages.clone()).with_frames(frames));
        self.result.settings.attach_bookmarks(&finder);

        let boards = std::mem::take(&mut self.whole_boards);
        let is_undecided = |tags: Tags, bounds: WorldRect| {
            (tags.parent.is_some() || finder.reaches(bounds))
                && !boards.iter().any(|board| board.contains(bounds.center()))
        };
        self.finish_staging()?;
        let is_note =
            |item: &mut Item| item.page().is_none() && is_undecided(item.tags(), item.exact_bounds());
        let items = Vec::from_iter(
            self.result.items.extract_if(.., is_note).chain(self.waiting_others.extract_if(.., is_note)),
        );
        let loaded = LoadedItems::new(items.iter())?;
        let mut notes = loaded.in_any_order();
        for (tags, strokes) in
            self.waiting_strokes.iter().filter(|(tags, _)| tags.parent.is_some() || !finder.is_empty())
        {
            let undecided = strokes.iter().filter(|stroke| is_undecided(*tags, stroke.head.bounds));
            notes.extend(undecided.map(|stroke| Drawable::Stroke(stroke, tags)));
        }
        if notes.is_empty() {
            return Ok(());
        }
        let parents = Parents::of_new(finder.clone(), &notes, self.drop_target.map(|target| target.centre));
        drop(notes);

        let (objects, ink): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.object().is_some());
        for object in objects.iter().filter_map(Item::object) {
            let mut object = Object::clone(object);
            parents.apply_to(&mut object);
            self.waiting_others.push(Item::Object(object.checked()?));
        }
        let sink = |chunks| self.stager.chunks_or_memory(chunks);
        self.result.items.extend(ItemPatch::default().apply_with_parents(&ink, &parents, &sink)?);
        for (tags, strokes) in std::mem::take(&mut self.waiting_strokes) {
            let ids = strokes.ids();
            self.waiting_strokes.extend(parents.split(tags, strokes, &ids));
        }
        Ok(())
    }
}
