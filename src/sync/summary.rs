//! What a merge brought in, and where both copies had changed the same thing, in words for the user.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::document::{Category, Item, ItemId, Page};
use crate::geometry::WorldPoint;

/// A longer list says nothing more.
const MOST_CONFLICTS_LISTED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Thing {
    Page,
    Stroke,
    Shape,
    Text,
    Picture,
    Highlight,
    Comment,
    Formula,
    Frame,
    Layer,
    Bookmark,
    Ruling,
}

impl Thing {
    pub fn of(item: &Item) -> Self {
        match item.object().map(|object| object.kind.category()) {
            Some(Category::Shape) => Self::Shape,
            Some(Category::Text) => Self::Text,
            Some(Category::Image) => Self::Picture,
            Some(Category::Highlight) => Self::Highlight,
            Some(Category::Comment) => Self::Comment,
            Some(Category::Formula) => Self::Formula,
            Some(Category::Frame) => Self::Frame,
            None => Self::Page,
        }
    }

    fn counted(self, count: u64) -> String {
        let name = [
            "page",
            "stroke",
            "shape",
            "text",
            "picture",
            "highlight",
            "comment",
            "formula",
            "frame",
            "layer",
            "bookmark",
            "ruling",
        ][self as usize];
        format!("{count} {name}{}", if count == 1 { "" } else { "s" })
    }
}

struct Conflict {
    thing: Thing,
    page: Option<ItemId>,
    at: Option<WorldPoint>,
    /// It counts from 1, and is known once the pages are merged.
    page_number: Option<usize>,
}

#[derive(Default)]
pub struct Summary {
    /// These count what was added, changed and deleted.
    counts: [BTreeMap<Thing, u64>; 3],
    conflicts: Vec<Conflict>,
    pub conflict_count: usize,
    /// The copies differed already under format 1, which kept no record of what was erased.
    pub had_parted: bool,
}

impl Summary {
    pub(super) fn count(&mut self, thing: Thing, was_there: bool, is_there: bool) {
        *self.counts[usize::from(was_there) + usize::from(!is_there)].entry(thing).or_default() += 1;
    }

    pub(super) fn lists_more_conflicts(&self) -> bool {
        self.conflicts.len() < MOST_CONFLICTS_LISTED
    }

    pub(super) fn conflict(&mut self, thing: Thing, page: Option<ItemId>, at: Option<WorldPoint>) {
        self.conflict_count += 1;
        if self.lists_more_conflicts() {
            self.conflicts.push(Conflict { thing, page, at, page_number: None });
        }
    }

    pub(super) fn conflict_on(&mut self, item: &Item) {
        let page = item.page().map(|page| page.z_key.id).or(item.tags().parent.map(|parent| parent.page));
        self.conflict(Thing::of(item), page, Some(item.exact_bounds().center()));
    }

    pub(super) fn name_places(&mut self, pages: &[Arc<Page>]) {
        for conflict in &mut self.conflicts {
            conflict.page_number =
                pages.iter().position(|page| Some(page.z_key.id) == conflict.page).map(|index| index + 1);
        }
    }

    pub fn brings_nothing(&self) -> bool {
        self.counts.iter().all(BTreeMap::is_empty)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sentences = Vec::from_iter(self.brings_nothing().then(|| "Nothing new came in.".to_string()));
        for (counts, verb) in
            self.counts.iter().zip(["Added", "Changed", "Deleted"]).filter(|(counts, _)| !counts.is_empty())
        {
            let things = Vec::from_iter(counts.iter().map(|(thing, &count)| thing.counted(count)));
            sentences.push(format!("{verb}: {}.", things.join(", ")));
        }
        if self.conflict_count > 0 {
            let place = |conflict: &Conflict| match (conflict.thing, conflict.page_number, conflict.at) {
                (Thing::Page, Some(number), _) => format!("page {number}"),
                (thing, Some(number), _) => {
                    format!("{} on page {number}", thing.counted(1).replacen('1', "a", 1))
                }
                (thing, None, Some(at)) => {
                    format!("{} at {:.0},{:.0}", thing.counted(1).replacen('1', "a", 1), at.x, at.y)
                }
                (_, None, None) => "a bookmark or the ruling".into(),
            };
            let mut places = Vec::from_iter(self.conflicts.iter().map(place));
            let more = self.conflict_count - places.len();
            places.extend((more > 0).then(|| format!("and {more} more")));
            sentences.push(format!("Both copies had changed {}.", places.join("; ")));
        }
        if self.had_parted {
            sentences.push(
                "The copies had parted under an older quadrille, so erased ink may have returned.".into(),
            );
        }
        out.write_str(&sentences.join(" "))
    }
}
