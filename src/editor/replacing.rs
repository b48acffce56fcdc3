//! Putting a revised PDF in the place of its old version, so that ink follows its page.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Editor;
use super::effects::{Effect, Missing};
use super::reseating::{GAP, Replacement, Seating, onto};
use crate::document::{
    Invalid, Item, ItemPatch, Object, ObjectKind, Page, PageFinder, Shape, StrokeStyle, Text,
};
use crate::geometry::{Color, Dash, Placement, WorldRect, WorldVector, union_of};

impl Editor {
    pub(super) fn replace_pages(&mut self, replacement: &Replacement) -> Result<(), Missing> {
        let Replacement { old, new, matches } = replacement;
        let olds: FxHashSet<_> = old.iter().map(Arc::as_ptr).collect();
        let keys: Vec<_> = self
            .layer
            .pages()
            .filter(|(_, page)| olds.contains(&Arc::as_ptr(page)))
            .map(|(key, _)| key)
            .collect();
        if keys.len() != old.len() || old.is_empty() {
            self.refuse("the pages were changed while the new PDF was being read; try again");
            return Ok(());
        }
        let finder = self.page_finder();
        let seating = self.seating(replacement, &finder, false)?;
        let is_crowded = self.is_crowded(replacement, &seating, &finder);
        let Seating { pages, notes } =
            if is_crowded { self.seating(replacement, &finder, true)? } else { seating };
        if let Err(cause) = pages.iter().try_for_each(|page| Invalid::check_sheet(page.rect)) {
            self.refuse(cause);
            return Ok(());
        }

        let all = union_of(old.iter().map(|page| page.rect).chain(pages.iter().map(|page| page.rect)))
            .unwrap_or_default();
        // Beyond every page's margin, or the ink would become that page's notes.
        let margins = finder
            .pages
            .iter()
            .map(|page| &**page)
            .chain(&pages)
            .map(|page| PageFinder::surroundings(page.rect));
        let left = union_of(margins.chain(self.layer.bounds())).unwrap_or(all).min.x;
        let (mut parts, mut added, mut aside) =
            (Vec::<(Vec<_>, ItemPatch)>::new(), Vec::new(), Vec::<WorldRect>::new());
        for ((page, keys), matched) in
            old.iter().zip(notes).zip(matches).filter(|((_, keys), _)| !keys.is_empty())
        {
            let place = matched.map(|number| pages[number].rect).unwrap_or_else(|| {
                let with_notes = union_of(
                    keys.iter()
                        .filter_map(|&key| Some(self.layer.get(key)?.exact_bounds()))
                        .chain([page.rect]),
                )
                .unwrap_or(page.rect);
                let top = aside.last().map_or(all.min.y, |last| last.max.y + 3.0 * GAP);
                let by = WorldVector::new(left - GAP - with_notes.max.x, top - with_notes.min.y);
                aside.push(with_notes.translate(by));
                added.extend(self.frame_for(page, page.rect.translate(by)));
                page.rect.translate(by)
            });
            let by = onto(page.rect, place);
            // Each part is a commit of its own, and a run of pages mostly moves alike.
            match parts.last_mut().filter(|(_, last)| last.by == by) {
                Some((earlier, _)) => earlier.extend(keys),
                None => parts.push((keys, ItemPatch::moving(by))),
            }
        }
        let moving: FxHashSet<_> = parts.iter().flat_map(|(keys, _)| keys).copied().collect();
        let tethers = self.tethers(&moving, false)?;
        if let Some(first) = aside.first() {
            self.fit(first.union(&pages[0].rect));
        }
        let kept = matches.iter().flatten().count();
        let set_aside = if aside.is_empty() { "" } else { " The notes on those are set aside, to the left." };
        let column =
            if is_crowded { " The pages are now in one column, to leave room for their notes." } else { "" };
        self.effects.push(Effect::Report(format!(
            "Pages matched: {kept}. New: {}. Gone: {}.{set_aside}{column}",
            new.len() - kept,
            old.len() - kept
        )));
        // In one edit, so that a kill never leaves the new pages under ink that has yet to move.
        added.extend(pages.into_iter().map(Item::of_page));
        self.revise(parts, tethers, (keys, added));
        Ok(())
    }

    /// Shows where a page that is gone had been, around the ink that it left.
    fn frame_for(&mut self, page: &Page, rect: WorldRect) -> Vec<Item> {
        let (grey, size) = (Color::rgb(0x6b707b), rect.width() / 36.0);
        let style = StrokeStyle { dash: Dash::Dashed, ..StrokeStyle::pen((size / 12.0) as f32, grey) };
        let frame = Object::new(
            self.layer.ids().allocate(),
            Shape::Rectangle.into(),
            Placement::upright(rect),
            style,
        );
        let words =
            page.pdf().map(|pdf| format!("Notes from page {} of the old {}", pdf.number(), pdf.file.name));
        let place =
            Placement { centre: rect.min - WorldVector::new(0.0, 1.6 * size), ..Placement::default() };
        let caption =
            Object::new(self.layer.ids().allocate(), ObjectKind::Text { wraps: false }, place, style);
        let caption = Object { text: words.map(|words| Text::new(words, size, grey)), ..caption }.fitted();
        [frame, caption].into_iter().filter_map(|object| object.checked().ok()).map(Item::Object).collect()
    }
}
