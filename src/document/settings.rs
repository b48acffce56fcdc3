//! What a board holds besides its items. These are saved, but are not in the history.

use serde::{Deserialize, Serialize};

use super::{PageFinder, Parent};

use super::Ruling;
use crate::geometry::WorldRect;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct BoardSettings {
    pub paper: Ruling,
    pub bookmarks: Vec<Bookmark>,
    #[serde(skip_serializing_if = "super::Layers::is_empty")]
    pub layers: super::Layers,
    #[serde(rename = "vacancies", skip_serializing_if = "Vec::is_empty")]
    pub pending_imports: Vec<PendingImportArea>,
    /// It is set in a guest's copy until all that the host has offered has arrived.
    #[serde(rename = "incomplete", skip_serializing_if = "std::ops::Not::not")]
    pub is_incomplete: bool,
    /// In a guest's copy, these are the ids of the layers that the host keeps private.
    #[serde(rename = "withheld", skip_serializing_if = "Vec::is_empty")]
    pub withheld_layers: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    /// Bookmarks are listed in the order of their ids. JSON Lines has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// A bookmark follows the page that it shows, as a note does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Parent>,
    pub name: String,
    /// The bookmark keeps the area that was shown, so that a window of any size can show the same.
    #[serde(rename = "box", with = "crate::geometry::as_box")]
    pub area: WorldRect,
}

/// Where a PDF's pages were shown by an import that has not finished. Notes made on them are saved,
/// so another try must put the pages there again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingImportArea {
    /// The PDF is recognised by its length in bytes.
    pub length: u64,
    #[serde(rename = "box", with = "crate::geometry::as_box")]
    pub area: WorldRect,
}

/// A bookmark that is wider than this many pages shows no page in particular.
const WIDEST_PAGE_BOOKMARK: f64 = 6.0;

impl Bookmark {
    /// Makes a bookmark of the page that `area` shows, if there is one.
    pub fn new(name: String, area: WorldRect, finder: &PageFinder) -> Self {
        let page = finder.owner(area, None).map(|number| &finder.pages[number]);
        let page = page.filter(|page| area.width() <= WIDEST_PAGE_BOOKMARK * page.rect.width());
        Self { id: None, parent: page.map(|page| Parent::of(page)), name, area }
    }

    /// Returns its area where its page is now.
    pub fn area_among(&self, finder: &PageFinder) -> WorldRect {
        let movement = self.parent.and_then(|then| then.movement_to(&finder.parent(then.page)?));
        movement.map_or(self.area, |by| by.outer_transformed_box(&self.area))
    }
}

impl BoardSettings {
    /// Puts a bookmark at the end of the list. Copies of a board that are upgraded apart give it the same id.
    pub fn add_bookmark(&mut self, bookmark: Bookmark) {
        let rank = self.bookmarks.last().and_then(|last| last.id).map_or(0, |id| (id >> 32) + 1);
        let contents = serde_json::json!([bookmark.name, bookmark.area]).to_string();
        let id = rank << 32 | u64::from(crc32fast::hash(contents.as_bytes()));
        self.bookmarks.push(Bookmark { id: Some(id), ..bookmark });
    }

    /// Returns the settings as they are shown among these pages, without what means something only here.
    pub fn portable(&self, finder: &PageFinder) -> Self {
        let shown =
            |old: &Bookmark| Bookmark { id: None, parent: None, area: old.area_among(finder), ..old.clone() };
        Self { paper: self.paper, bookmarks: self.bookmarks.iter().map(shown).collect(), ..Self::default() }
    }

    /// Returns the settings as a peer gets them.
    pub fn shared(&self) -> Self {
        let layers = self.layers.iter().filter(|layer| !layer.private).cloned().collect();
        Self { paper: self.paper, bookmarks: self.bookmarks.clone(), layers, ..Self::default() }
    }

    /// Gives each bookmark an id, and the page that it shows.
    pub fn attach_bookmarks(&mut self, finder: &PageFinder) {
        for Bookmark { name, area, .. } in std::mem::take(&mut self.bookmarks) {
            self.add_bookmark(Bookmark::new(name, area, finder));
        }
    }

    /// Takes in an import's bookmarks and layers, and its paper if this one's is plain.
    pub fn merge(&mut self, other: Self) {
        self.layers.merge(other.layers);
        other.bookmarks.into_iter().for_each(|bookmark| self.add_bookmark(bookmark));
        if self.paper == Ruling::Plain {
            self.paper = other.paper;
        }
    }
}
