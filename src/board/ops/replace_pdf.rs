//! Putting a revised PDF in the place of its old version, so that notes follow their page.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use euclid::default::Box2D;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::bindings_of;
use super::highlight::quads_of;
use super::page_layout::{GAP, NewLayout, lay_out};
use super::patch_with_arrows;
use crate::board::Parenting;
use crate::board::{Board, BoardQuery, Missing, Transaction};
use crate::document::{
    Document, Highlight, Invalid, Item, ItemId, ItemPatch, Object, ObjectKind, Page, PageFinder, Parent,
    Shape, StrokeStyle, Tags, Text, ZKey, renumber,
};
use crate::geometry::{Color, Dash, Placement, WorldRect, WorldVector, union_of};

/// Both lists have the document's sheets of paper too.
pub struct Replacement {
    pub old: Vec<Arc<Page>>,
    pub new: Vec<Arc<Page>>,
    /// Each old page has its position among the new here, unless it is gone.
    pub matches: Vec<Option<usize>>,
    /// It has the highlights and excerpts whose words are no longer where they were.
    pub passages: FxHashMap<ItemId, Passage>,
}

pub enum Passage {
    /// Its lines had the boxes `from` on the old page, and have the boxes `to` on this one of the new.
    Moved {
        page: usize,
        from: Vec<Box2D<f32>>,
        to: Vec<Box2D<f32>>,
    },
    Gone,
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
    let Replacement { old, new, matches, .. } = replacement;
    let olds: FxHashSet<_> = old.iter().map(Arc::as_ptr).collect();
    let old_pages = board.layer.pages().filter(|(_, page)| olds.contains(&Arc::as_ptr(page)));
    let old_keys: Vec<_> = old_pages.map(|(key, _)| key).collect();
    if old_keys.len() != old.len() || old.is_empty() {
        return Ok(Err(anyhow!("the pages were changed while the new PDF was being read; try again")));
    }
    let NewLayout { mut pages, is_one_column } = lay_out(board, replacement)?;
    take_identities(board, replacement, &mut pages);
    if let Err(cause) = pages.iter().try_for_each(|page| Invalid::check_sheet(page.rect)) {
        return Ok(Err(cause.into()));
    }

    let all = union_of(old.iter().map(|page| page.rect).chain(pages.iter().map(|page| page.rect)))
        .unwrap_or_default();
    // Notes are set aside beyond every page's margin, or they would seem to be that page's notes.
    let every_page = board.layer.pages().map(|(_, page)| &**page).chain(&pages);
    let margins = every_page.map(|page| PageFinder::surroundings(page.rect));
    let left = union_of(margins.chain(board.layer.bounds())).unwrap_or(all).min.x;
    let (mut moves, mut frames, mut aside) = (Vec::<(Vec<_>, ItemPatch)>::new(), Vec::new(), Vec::new());
    let taken = FxHashSet::from_iter(board.layer.items().filter_map(|(_, item)| Some(item.z_key()?.id)));
    for (page, _) in old.iter().zip(matches).filter(|(_, matched)| matched.is_none()) {
        let keys = Vec::from_iter(board.layer.notes_of(page.z_key.id));
        let Some(notes) = union_of(board.items(&keys).map(|(_, item)| item.exact_bounds())) else { continue };
        let with_notes = notes.union(&page.rect);
        let top = aside.last().map_or(all.min.y, |last: &WorldRect| last.max.y + 3.0 * GAP);
        let by = WorldVector::new(left - GAP - with_notes.max.x, top - with_notes.min.y);
        aside.push(with_notes.translate(by));
        frames.extend(frame_for(page, page.rect.translate(by), |part| frame_key(board, page, part, &taken)));
        moves.push((keys, ItemPatch::moving(by.to_transform())));
    }
    let moving = moves.iter().flat_map(|(keys, _)| keys).copied().collect();
    let mut transaction = patch_with_arrows(board, moves, &bindings_of(board, &moving, false)?, &moving);
    let area_to_show = aside.first().map(|first| first.union(&pages[0].rect));
    transaction.parenting = Parenting::To(Arc::default(), None);
    follow_with_excerpts(board, replacement, &pages, &mut transaction);
    let reworded = follow_with_highlights(board, replacement, &pages, &mut transaction);
    transaction.remove.extend(old_keys);
    transaction.also_add.extend(frames.into_iter().chain(pages.into_iter().map(Item::of_page)));

    let (kept, paper) =
        (matches.iter().flatten().count(), old.iter().filter(|page| page.pdf().is_none()).count());
    let mut summary =
        format!("Pages matched: {}. New: {}. Gone: {}.", kept - paper, new.len() - kept, old.len() - kept);
    if !aside.is_empty() {
        summary += " The notes on those are set aside, to the left.";
    }
    if reworded > 0 {
        summary += &format!(" Highlights whose words have changed: {reworded}. They stay where they were.");
    }
    if is_one_column {
        summary += " The pages are now in one column, to leave room for their notes.";
    }
    Ok(Ok(Replaced { transaction, summary, area_to_show }))
}

/// Makes the new pages the old document. A matched page keeps its id, and with that its notes and bookmarks.
fn take_identities(board: &Board, Replacement { old, matches, .. }: &Replacement, pages: &mut [Page]) {
    let (mut document, mut taken) = (Document::clone(&old[0].document), FxHashSet::default());
    for page in pages.iter_mut() {
        let Some(pdf) = page.pdf() else { continue };
        // Two copies of a board that both take this revision give its new pages the same ids.
        let id = ItemId { batch: document.id ^ pdf.file.length << 20, serial: pdf.number() };
        document.title = pdf.file.name.clone();
        if board.layer.page_with_id(id).is_none() && taken.insert(id) {
            page.z_key = ZKey { order: document.order, id };
        }
    }
    for (page, number) in old.iter().zip(matches).filter_map(|(page, matched)| Some((page, (*matched)?))) {
        (pages[number].z_key, pages[number].position, pages[number].is_moved) =
            (page.z_key, page.position, false);
    }
    document.gather(pages);
    let matched = FxHashSet::from_iter(matches.iter().flatten());
    renumber(pages, |index| matched.contains(&index));
}

/// Moves highlights to where their words are now. Returns how many have words that are gone.
fn follow_with_highlights(
    board: &Board,
    replacement: &Replacement,
    pages: &[Page],
    transaction: &mut Transaction,
) -> usize {
    let (removed, mut gone) = (FxHashSet::from_iter(transaction.remove.clone()), 0);
    for (key, old) in board.layer.items().filter_map(|(key, item)| Some((key, item.object()?))) {
        let Some(highlight) = old.kind.highlight().filter(|_| !removed.contains(&key)) else { continue };
        match replacement.passages.get(&old.z_key.id) {
            Some(Passage::Moved { page, to, .. }) => {
                let lines = quads_of(to, highlight.quote.chars().count(), &pages[*page]);
                let kind = ObjectKind::Highlight(Highlight { lines, ..highlight.clone() }.into());
                let tags = Tags { parent: Some(Parent::of(&pages[*page])), ..old.tags };
                if let (false, Ok(moved)) =
                    (to.is_empty(), Object { kind, tags, ..Object::clone(old) }.checked())
                {
                    transaction.remove.push(key);
                    transaction.also_add.push(Item::Object(moved));
                }
            }
            Some(Passage::Gone) => gone += 1,
            None => {}
        }
    }
    gone
}

/// Returns what an excerpt must show if its words have moved as one block.
fn shifted(excerpt: &Object, passage: &Passage, pages: &[Page]) -> Option<ObjectKind> {
    let (ObjectKind::Excerpt { source: old, part }, Passage::Moved { page, from, to }) =
        (&excerpt.kind, passage)
    else {
        return None;
    };
    let (source, by) = (pages[*page].pdf()?.clone(), to.first()?.min - from.first()?.min);
    let is_rigid =
        from.len() == to.len() && from.iter().zip(to).all(|(a, b)| (a.max + by).distance_to(b.max) < 1.0);
    let in_points = part.scale(old.size.width, old.size.height).translate(by);
    let part = in_points.scale(1.0 / source.size.width, 1.0 / source.size.height);
    (is_rigid && ObjectKind::WHOLE.contains_box(&part)).then_some(ObjectKind::Excerpt { source, part })
}

/// Has each excerpt show the same words of the new version, or else the same part of its page, unless that has
/// another shape.
fn follow_with_excerpts(
    board: &Board,
    replacement: &Replacement,
    pages: &[Page],
    transaction: &mut Transaction,
) {
    let revised = |(old, matched): (&Arc<Page>, &Option<usize>)| {
        let (old, new) = (old.pdf()?, pages[(*matched)?].pdf()?);
        let stretch = old.size.width * new.size.height / (old.size.height * new.size.width);
        ((stretch - 1.0).abs() < 0.01).then(|| ((old.file.id, old.index), new.clone()))
    };
    let revised = FxHashMap::from_iter(replacement.old.iter().zip(&replacement.matches).filter_map(revised));
    let (removed, parents) = (
        FxHashSet::from_iter(transaction.remove.clone()),
        PageFinder::new(pages.iter().cloned().map(Arc::new).collect()),
    );
    for (key, item) in
        board.layer.items().filter(|(key, item)| item.object().is_some() && !removed.contains(key))
    {
        let Some(new) = item.pdf_page().and_then(|old| revised.get(&(old.file.id, old.index))) else {
            continue;
        };
        let Item::Object(excerpt) = item.with_pdf_page(new.clone()) else { continue };
        let mut excerpt = Arc::unwrap_or_clone(excerpt);
        let passage = replacement.passages.get(&excerpt.z_key.id);
        if let Some(kind) = passage.zip(item.object()).and_then(|(passage, old)| shifted(old, passage, pages))
        {
            excerpt.kind = kind;
        }
        let movement = excerpt.tags.parent.and_then(|then| then.movement_to(&parents.parent(then.page)?));
        if let Ok(moved) = excerpt.transformed(&movement.unwrap_or_default(), false).checked() {
            transaction.remove.push(key);
            transaction.also_add.push(Item::Object(moved));
        }
    }
}

/// Two copies of a board that both lose this page give its frame the same ids, so merging does not double it.
fn frame_key(board: &Board, page: &Page, part: u64, taken: &FxHashSet<ItemId>) -> ZKey {
    let (fresh, id) =
        (board.layer.next_z_key(), ItemId { batch: page.z_key.id.batch.wrapping_add(part), ..page.z_key.id });
    if taken.contains(&id) { fresh } else { ZKey { id, ..fresh } }
}

/// Shows where a page that is gone had been, around the ink that it left.
fn frame_for(page: &Page, rect: WorldRect, z_key: impl Fn(u64) -> ZKey) -> Vec<Item> {
    let (grey, size) = (Color::rgb(0x6b707b), rect.width() / 36.0);
    let style = StrokeStyle { dash: Dash::Dashed, ..StrokeStyle::pen((size / 12.0) as f32, grey) };
    let frame = Object::new(z_key(1), Shape::Rectangle.into(), Placement::upright(rect), style);
    let words =
        page.pdf().map(|pdf| format!("Notes from page {} of the old {}", pdf.number(), pdf.file.name));
    let place = Placement { centre: rect.min - WorldVector::new(0.0, 1.6 * size), ..Placement::default() };
    let caption = Object::new(z_key(2), ObjectKind::Text { wraps: false }, place, style);
    let caption = Object { text: words.map(|words| Text::new(words, size, grey)), ..caption }.fitted();
    [frame, caption].into_iter().filter_map(|object| object.checked().ok()).map(Item::Object).collect()
}
