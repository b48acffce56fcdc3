//! Putting a revised PDF in the place of its old version, so that notes follow their page.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashSet;

use super::bindings::bindings_of;
use super::page_layout::{GAP, NewLayout, lay_out, onto};
use super::patch_with_arrows;
use crate::board::{Board, BoardQuery, Missing, Transaction};
use crate::document::{
    Invalid, Item, ItemPatch, Object, ObjectKind, Page, PageFinder, Shape, StrokeStyle, Text,
};
use crate::geometry::{Color, Dash, Placement, WorldRect, WorldVector, union_of};

pub struct Replacement {
    pub old: Vec<Arc<Page>>,
    pub new: Vec<Arc<Page>>,
    /// Each old page has its position among the new here, unless it is gone.
    pub matches: Vec<Option<usize>>,
}

pub struct Replaced {
    /// There is only one, so that a kill never leaves the new pages under ink that has yet to move.
    pub transaction: Transaction,
    pub summary: String,
    /// If notes were set aside, this holds the first of them and the first page.
    pub area_to_show: Option<WorldRect>,
}

/// The inner error says why the PDF cannot be replaced.
pub fn replace_pdf(
    board: &mut BoardQuery<'_>,
    replacement: &Replacement,
) -> Result<Result<Replaced>, Missing> {
    let Replacement { old, new, matches } = replacement;
    let olds: FxHashSet<_> = old.iter().map(Arc::as_ptr).collect();
    let old_pages = board.layer.pages().filter(|(_, page)| olds.contains(&Arc::as_ptr(page)));
    let old_keys: Vec<_> = old_pages.map(|(key, _)| key).collect();
    if old_keys.len() != old.len() || old.is_empty() {
        return Ok(Err(anyhow!("the pages were changed while the new PDF was being read; try again")));
    }
    let NewLayout { pages, notes, is_one_column } = lay_out(board, replacement)?;
    if let Err(cause) = pages.iter().try_for_each(|page| Invalid::check_sheet(page.rect)) {
        return Ok(Err(cause.into()));
    }

    let all = union_of(old.iter().map(|page| page.rect).chain(pages.iter().map(|page| page.rect)))
        .unwrap_or_default();
    // Notes are set aside beyond every page's margin, or they would become that page's notes.
    let every_page = board.layer.pages().map(|(_, page)| &**page).chain(&pages);
    let margins = every_page.map(|page| PageFinder::surroundings(page.rect));
    let left = union_of(margins.chain(board.layer.bounds())).unwrap_or(all).min.x;
    let (mut moves, mut frames, mut aside) = (Vec::<(Vec<_>, ItemPatch)>::new(), Vec::new(), Vec::new());
    for ((page, keys), matched) in
        old.iter().zip(notes).zip(matches).filter(|((_, keys), _)| !keys.is_empty())
    {
        let place = matched.map(|number| pages[number].rect).unwrap_or_else(|| {
            let notes = board.items(&keys).map(|(_, item)| item.exact_bounds());
            let with_notes = union_of(notes.chain([page.rect])).unwrap_or(page.rect);
            let top = aside.last().map_or(all.min.y, |last: &WorldRect| last.max.y + 3.0 * GAP);
            let by = WorldVector::new(left - GAP - with_notes.max.x, top - with_notes.min.y);
            aside.push(with_notes.translate(by));
            frames.extend(frame_for(board, page, page.rect.translate(by)));
            page.rect.translate(by)
        });
        let by = onto(page.rect, place);
        // Each patch is written to the file by itself, and a run of pages mostly moves alike.
        match moves.last_mut() {
            Some((earlier, patch)) if patch.by == by => earlier.extend(keys),
            _ => moves.push((keys, ItemPatch::moving(by))),
        }
    }
    let moving = moves.iter().flat_map(|(keys, _)| keys).copied().collect();
    let mut transaction = patch_with_arrows(board, moves, &bindings_of(board, &moving, false)?, &moving);
    let area_to_show = aside.first().map(|first| first.union(&pages[0].rect));
    transaction.remove.extend(old_keys);
    transaction.also_add.extend(frames.into_iter().chain(pages.into_iter().map(Item::of_page)));

    let kept = matches.iter().flatten().count();
    let mut summary =
        format!("Pages matched: {kept}. New: {}. Gone: {}.", new.len() - kept, old.len() - kept);
    if !aside.is_empty() {
        summary += " The notes on those are set aside, to the left.";
    }
    if is_one_column {
        summary += " The pages are now in one column, to leave room for their notes.";
    }
    Ok(Ok(Replaced { transaction, summary, area_to_show }))
}

/// Shows where a page that is gone had been, around the ink that it left.
fn frame_for(board: &Board, page: &Page, rect: WorldRect) -> Vec<Item> {
    let (grey, size) = (Color::rgb(0x6b707b), rect.width() / 36.0);
    let style = StrokeStyle { dash: Dash::Dashed, ..StrokeStyle::pen((size / 12.0) as f32, grey) };
    let frame =
        Object::new(board.layer.next_z_key(), Shape::Rectangle.into(), Placement::upright(rect), style);
    let words =
        page.pdf().map(|pdf| format!("Notes from page {} of the old {}", pdf.number(), pdf.file.name));
    let place = Placement { centre: rect.min - WorldVector::new(0.0, 1.6 * size), ..Placement::default() };
    let caption = Object::new(board.layer.next_z_key(), ObjectKind::Text { wraps: false }, place, style);
    let caption = Object { text: words.map(|words| Text::new(words, size, grey)), ..caption }.fitted();
    [frame, caption].into_iter().filter_map(|object| object.checked().ok()).map(Item::Object).collect()
}
