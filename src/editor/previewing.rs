//! Pages that are shown while their PDF is still being copied into the board. They are neither saved
//! nor in the history, so the import stays all or nothing, while ink on them is saved as ever.

use rustc_hash::FxHashSet;

use super::{Editor, Effect};
use crate::document::{Edit, History, Item, ItemKey, PendingImportArea};
use crate::geometry::union_of;

#[derive(Default)]
pub(super) struct Previewed {
    keys: FxHashSet<ItemKey>,
    files: FxHashSet<i64>,
    /// Of the history, when they were first shown.
    depth: usize,
}

impl Previewed {
    pub const REFUSAL: &str = "these pages are still being copied into the board";

    /// Whether showing them is the last thing that happened. Undo must not pass over that.
    pub fn are_latest(&self, history: &History) -> bool {
        !self.keys.is_empty() && history.depth() <= self.depth
    }

    /// Whether an edit would move such a page, or save something that refers to its PDF.
    pub fn is_touched(&self, removed: &[ItemKey], added: &[Item]) -> bool {
        !self.keys.is_empty()
            && (removed.iter().any(|key| self.keys.contains(key))
                || added.iter().filter_map(Item::attachment).any(|file| self.files.contains(&file.id)))
    }
}

impl Editor {
    /// The view goes to them, unless it `stays` or a gesture or typing is under way.
    pub fn preview(&mut self, pages: Vec<Item>, stays: bool) {
        if !(stays || self.is_in_gesture() || self.is_typing()) {
            self.trail.leave(&self.camera);
            self.show(&pages);
        }
        self.settings.keep_room_for(&pages);
        let files = pages.iter().filter_map(Item::attachment).map(|file| file.id).collect();
        self.previewed = Previewed {
            depth: self.history.depth(),
            files,
            keys: self.apply_unsaved(Edit::insert(pages)).into_iter().collect(),
        };
    }

    /// Where earlier previews have left notes without their pages.
    pub(crate) fn pending_imports(&mut self) -> &[PendingImportArea] {
        self.settings.prune_pending_imports(&self.layer);
        &self.settings.pending_imports
    }

    pub fn previewed_pages(&self) -> usize {
        self.previewed.keys.len()
    }

    /// Puts what was imported in their place, beneath the edits made since, and disturbs nothing
    /// that is under way. After a failure there are no `items`.
    pub fn end_preview(&mut self, items: Vec<Item>) {
        let Previewed { keys, depth, .. } = std::mem::take(&mut self.previewed);
        if !keys.is_disjoint(&self.selection.keys) {
            self.select(Vec::new());
        }
        self.apply_unsaved(Edit::remove(keys.into_iter().collect()));
        self.settings.prune_pending_imports(&self.layer);
        self.insert_beneath(depth, items);
    }

    /// As a step of its own at this depth of the history, which leaves an open step open.
    pub(super) fn insert_beneath(&mut self, depth: usize, items: Vec<Item>) {
        if !items.is_empty() {
            let applied = self.history.apply_earlier(depth, &mut self.layer, Edit::insert(items));
            self.effects.push(Effect::Changed(applied));
        }
    }

    fn apply_unsaved(&mut self, edit: Edit) -> Vec<ItemKey> {
        let applied = self.layer.apply(edit);
        self.effects.extend(union_of(applied.damage()).map(Effect::Repaint));
        applied.keys
    }
}
