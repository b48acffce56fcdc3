//! What a board holds besides its items. These are saved, but are not in the history.

use serde::{Deserialize, Serialize};

use super::Ruling;
use crate::geometry::WorldRect;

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

impl BoardSettings {
    /// Takes in an import's bookmarks, and its paper if this one's is plain.
    pub fn merge(&mut self, other: Self) {
        self.bookmarks.extend(other.bookmarks);
        if self.paper == Ruling::Plain {
            self.paper = other.paper;
        }
    }
}
