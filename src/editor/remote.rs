//! The editor among other people: taking in their edits, and saying what they may see of the pointer.

use rustc_hash::FxHashSet;

use super::{Editor, Tool};
use crate::board::RemoteEdit;
use crate::document::{Item, Strokes};
use crate::geometry::WorldPoint;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Pointing {
    Plain,
    Laser,
    /// The laser is pressed, and leaves a trail.
    Tracing,
}

impl Editor {
    /// A drag, or work on another thread, holds copies of items that the edit may replace.
    pub fn can_take(&self, edit: &RemoteEdit) -> bool {
        let is_dragging = self.is_in_gesture()
            && !self.is_inking()
            && !matches!(self.active_tool(), Tool::Laser | Tool::Hand);
        edit.only_adds() || !(is_dragging || self.is_waiting() || !self.queue.is_empty())
    }

    /// What was selected or being typed in stays so, in its new version. Returns whether the edit still held.
    pub fn take_remote(&mut self, edit: RemoteEdit) -> bool {
        let id_of = |item: &Item| item.z_key().map(|z_key| z_key.id);
        let only_adds = edit.only_adds();
        let selected = FxHashSet::from_iter(
            self.board
                .items(self.selection.keys.iter().filter(|_| !only_adds))
                .filter_map(|(_, item)| id_of(item)),
        );
        let Some(added) = self.board.apply_remote(edit) else { return false };
        if only_adds {
            return true;
        }
        self.board.refresh_pinned(&mut self.selection.keys);
        if self.board.items(&self.selection.keys).count() < self.selection.keys.len() {
            let again = self
                .board
                .items(&added)
                .filter(|(_, item)| id_of(item).is_some_and(|id| selected.contains(&id)));
            let keys = self.board.items(&self.selection.keys).chain(again).map(|(key, _)| key).collect();
            self.selection =
                super::Selection::new(&self.board, keys, std::mem::take(&mut self.selection.annotations));
            self.pin_keys();
        }
        if let Some(formula) = &mut self.formula {
            formula.follow(&self.board, &added);
        }
        let is_back = |text: &super::text::TextEditor| {
            self.board.items(&added).any(|(_, item)| id_of(item) == Some(text.object().z_key.id))
        };
        if let Some(text) = self.text.take_if(|text| {
            is_back(text) || text.key.is_some_and(|key| self.board.layer().get(key).is_none())
        }) {
            self.text = text.on_merged_board(&self.board);
        }
        true
    }

    /// Returns the time that it was last told.
    pub fn now(&self) -> std::time::Instant {
        self.now
    }

    /// Returns where the pointer is, if it is in the window.
    pub fn pointing(&self) -> Option<(WorldPoint, Pointing)> {
        let pointing = match self.active_tool() {
            Tool::Laser if self.is_in_gesture() => Pointing::Tracing,
            Tool::Laser => Pointing::Laser,
            _ => Pointing::Plain,
        };
        Some((self.camera().view().to_world(self.pointer.position?), pointing))
    }

    /// Returns whether what is drawn now goes on a private layer.
    pub fn draws_privately(&self) -> bool {
        self.board.settings.layers.is_private(self.board.tags_for_new(None).layer)
    }

    /// Returns the stroke being drawn, if others may see it.
    pub fn public_wet_stroke(&self) -> Option<Strokes> {
        self.wet_stroke().filter(|_| !self.draws_privately())
    }
}
