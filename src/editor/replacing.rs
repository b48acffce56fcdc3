//! Putting a revised PDF in the place of its old version, so that ink follows its page.

use std::sync::Arc;

use euclid::approxeq::ApproxEq;
use rustc_hash::FxHashSet;

use super::Editor;
use super::effects::{Effect, Missing};
use super::finding::Candidate;
use super::reseating::{GAP, Seat, reseat};
use crate::document::{Figure, Invalid, Item, Object, Page, PageFinder, Revision, StrokeStyle, Text};
use crate::geometry::{Color, Dash, Placement, Transform, WORLD_LIMIT, WorldRect, WorldVector, union_of};

pub(super) struct Replacement {
    pub old: Vec<Arc<Page>>,
    pub new: Vec<Arc<Page>>,
    /// For each old page, its place among the new.
    pub matches: Vec<Option<usize>>,
}

impl Editor {
    pub(super) fn replace_pages(
        &mut self,
        Replacement { old, new, matches }: &Replacement,
    ) -> Result<(), Missing> {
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
        let (mut seats, finder) = (reseat(old, new, matches), self.page_finder());
        self.clear_of_the_rest(&mut seats, &finder, &olds)?;
        let pages: Vec<_> = seats.into_iter().map(|seat| seat.page).collect();
        if let Err(cause) = pages.iter().try_for_each(|page| Invalid::check_sheet(page.rect)) {
            self.refuse(cause);
            return Ok(());
        }
        let ink = Missing::gather(old.iter().zip(matches).map(|(page, matched)| {
            let stays = matched
                .map(|number| pages[number].rect)
                .is_some_and(|place| place.min == page.rect.min && place.max.approx_eq(&page.rect.max));
            if stays { Ok(Vec::new()) } else { self.ink_of(&finder, std::slice::from_ref(page)) }
        }))?;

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
            (Vec::<(Vec<_>, Revision)>::new(), Vec::new(), Vec::<WorldRect>::new());
        for ((page, keys), matched) in
            old.iter().zip(ink).zip(matches).filter(|((_, keys), _)| !keys.is_empty())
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
            let scale = (place.width() / page.rect.width()).min(place.height() / page.rect.height());
            let scale = if (scale - 1.0).abs() < 1e-6 { 1.0 } else { scale };
            let by = Transform::scale(scale, scale)
                .pre_translate(-page.rect.min.to_vector())
                .then_translate(place.min.to_vector());
            // Each part is a commit of its own, and a run of pages mostly moves alike.
            match parts.last_mut().filter(|(_, last)| last.by == by) {
                Some((earlier, _)) => earlier.extend(keys),
                None => parts.push((keys, Revision::moving(by))),
            }
        }
        let moving: FxHashSet<_> = parts.iter().flat_map(|(keys, _)| keys).copied().collect();
        let tethers = self.tethers(&moving, false)?;
        if let Some(first) = aside.first() {
            self.fit(first.union(&pages[0].rect));
        }
        let kept = matches.iter().flatten().count();
        let set_aside = if aside.is_empty() { "" } else { " The notes on those are set aside, to the left." };
        self.effects.push(Effect::Report(format!(
            "Pages matched: {kept}. New: {}. Gone: {}.{set_aside}",
            new.len() - kept,
            old.len() - kept
        )));
        // In one edit, so that a kill never leaves the new pages under ink that has yet to move.
        added.extend(pages.into_iter().map(Item::of_page));
        self.revise(parts, tethers, (keys, added));
        Ok(())
    }

    /// If the pages that need new ground would meet anything but the old PDF and its notes, they all go
    /// on below that.
    fn clear_of_the_rest(
        &mut self,
        seats: &mut [Seat],
        finder: &PageFinder,
        olds: &FxHashSet<*const Page>,
    ) -> Result<(), Missing> {
        let outgrown = seats.iter().filter(|seat| seat.has_outgrown).map(|seat| Arc::new(seat.page.clone()));
        let ground = PageFinder::new(outgrown.collect());
        let Some(area) = union_of(ground.pages.iter().map(|page| page.rect)) else { return Ok(()) };
        let is_old = |page: &Arc<Page>| olds.contains(&Arc::as_ptr(page));
        let is_in_the_way = |candidate: Candidate<'_>| {
            ground.covers(candidate.bounds())
                && !finder.owner(candidate.bounds()).is_some_and(|owner| is_old(&finder.pages[owner]))
        };
        if !finder.pages.iter().any(|page| !is_old(page) && ground.covers(page.rect))
            && self.find(area, |bounds| (!ground.covers(bounds)).then_some(false), is_in_the_way)?.is_empty()
        {
            return Ok(());
        }
        let mut bottom = seats
            .iter()
            .filter(|seat| !seat.has_outgrown)
            .map(|seat| seat.page.rect.max.y)
            .fold(area.min.y, f64::max);
        let below = WorldRect::new(area.min, (area.max.x, WORLD_LIMIT).into());
        self.layer.query(below, |_, item| bottom = bottom.max(item.exact_bounds().max.y));
        // Beyond the margin above a page, or what is there would become its notes.
        let first = ground.pages[0].rect;
        let headroom = first.min.y - PageFinder::surroundings(first).min.y + GAP;
        let by = WorldVector::new(0.0, (bottom + headroom - area.min.y).round());
        seats
            .iter_mut()
            .filter(|seat| seat.has_outgrown)
            .for_each(|seat| seat.page.rect = seat.page.rect.translate(by));
        Ok(())
    }

    /// Shows where a page that is gone had been, around the ink that it left.
    fn frame_for(&mut self, page: &Page, rect: WorldRect) -> Vec<Item> {
        let (grey, size) = (Color::rgb(0x6b707b), rect.width() / 36.0);
        let style = StrokeStyle { dash: Dash::Dashed, ..StrokeStyle::pen((size / 12.0) as f32, grey) };
        let frame = Object::new(
            self.layer.stamper().stamp(),
            Figure::Rectangle { corner_radius: 0.0 },
            Placement::upright(rect),
            style,
        );
        let words =
            page.pdf().map(|pdf| format!("Notes from page {} of the old {}", pdf.index + 1, pdf.file.name));
        let place =
            Placement { centre: rect.min - WorldVector::new(0.0, 1.6 * size), ..Placement::default() };
        let caption = Object::new(self.layer.stamper().stamp(), Figure::Text { wraps: false }, place, style);
        let caption = Object { text: words.map(|words| Text::new(words, size, grey)), ..caption }.fitted();
        [frame, caption].into_iter().filter_map(|object| object.checked().ok()).map(Item::Object).collect()
    }
}
