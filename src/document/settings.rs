//! What a board holds besides its items. These are saved, but are not in the history.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{DocumentLayer, Item, Ruling};
use crate::geometry::{WorldRect, union_of};

/// From a vacancy, in units. What was on the board before the import is further off, to the left.
const NOTES_REACH: f64 = 300.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoardSettings {
    pub paper: Ruling,
    pub bookmarks: Vec<Bookmark>,
    #[serde(rename = "vacancies", skip_serializing_if = "Vec::is_empty")]
    pub pending_imports: Vec<PendingImportArea>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub name: String,
    /// What the window showed, so that a window of any size can show the same.
    #[serde(rename = "box", with = "crate::geometry::as_box")]
    pub area: WorldRect,
}

/// Where a PDF's pages were shown by an import that has not finished. Notes made on them are saved,
/// so another try must put the pages there again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingImportArea {
    /// Of the PDF, in bytes.
    pub length: u64,
    #[serde(rename = "box", with = "crate::geometry::as_box")]
    pub area: WorldRect,
}

impl PendingImportArea {
    /// One for each PDF that has pages among `items`.
    fn all_of(items: &[Item]) -> impl Iterator<Item = Self> {
        let mut by_file = FxHashMap::<_, Self>::default();
        for (page, pdf) in items.iter().filter_map(Item::page).filter_map(|page| Some((page, page.pdf()?))) {
            let pending_import =
                by_file.entry(pdf.file.id).or_insert(Self { length: pdf.file.length, area: page.rect });
            pending_import.area = union_of([pending_import.area, page.rect]).unwrap_or(page.rect);
        }
        by_file.into_values()
    }
}

impl BoardSettings {
    /// Takes in an import: its bookmarks, and its paper if this one's is plain.
    pub fn merge(&mut self, other: Self, imported: &[Item]) {
        self.bookmarks.extend(other.bookmarks);
        if self.paper == Ruling::Plain {
            self.paper = other.paper;
        }
        self.forget_pending_imports(imported);
    }

    pub fn keep_room_for(&mut self, pages: &[Item]) {
        self.forget_pending_imports(pages);
        self.pending_imports.extend(PendingImportArea::all_of(pages));
    }

    fn forget_pending_imports(&mut self, pages: &[Item]) {
        PendingImportArea::all_of(pages)
            .for_each(|new| self.pending_imports.retain(|old| old.length != new.length));
    }

    /// Keeps those that have notes, and that no other pages have taken.
    pub fn prune_pending_imports(&mut self, layer: &DocumentLayer) {
        self.pending_imports.retain(|PendingImportArea { area, .. }| {
            let mut has_notes = false;
            let with_margin = area.union(&area.translate((area.width(), 0.0).into()));
            layer.query(with_margin.inflate(NOTES_REACH, NOTES_REACH), |_, _| has_notes = true);
            has_notes && layer.pages().all(|(_, page)| !page.rect.intersects(area))
        });
    }
}
