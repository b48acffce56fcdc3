//! Importing, and the preview of a large PDF while it is still being copied into the board.
//!
//! Previewed pages are neither saved nor in the history, so an import stays all or nothing. Ink on
//! them is saved as ever. The settings remember their area, so that after a crash another import puts
//! the pages back under that ink.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Board, BoardChange, Transaction, UndoStep};
use crate::document::{BoardSettings, Edit, Item, ItemKey, PageFinder, PendingImportArea, StepId};
use crate::geometry::union_of;

pub(super) const REFUSAL: &str = "these pages are still being copied into the board";
/// Whatever was on the board before an import lies further than this to its left, in units.
const LEFT_MARGIN: f64 = 300.0;

pub(super) struct Preview {
    keys: FxHashSet<ItemKey>,
    files: FxHashSet<i64>,
    /// The import takes its place in the history from when its pages were first shown.
    pub step: StepId,
}

impl Preview {
    /// Returns whether it would move a previewed page, or save something that refers to its PDF.
    pub fn is_touched_by(&self, transaction: &Transaction) -> bool {
        transaction.remove.iter().any(|key| self.keys.contains(key))
            || transaction.new_items().filter_map(Item::attachment).any(|file| self.files.contains(&file.id))
    }
}

impl Board {
    pub(crate) fn start_preview(&mut self, pages: Vec<Item>) {
        let areas = areas_of(&pages);
        self.settings.pending_imports.retain(|old| areas.values().all(|new| new.length != old.length));
        self.settings.pending_imports.extend(areas.values());
        let keys = self.apply_unsaved(Edit::insert(pages)).into_iter().collect();
        self.preview = Some(Preview { keys, files: areas.into_keys().collect(), step: StepId::next() });
    }

    pub fn previewed_pages(&self) -> usize {
        self.preview.as_ref().map_or(0, |preview| preview.keys.len())
    }

    /// Takes the previewed pages away. Returns the undo step that the import belongs in.
    pub(crate) fn end_preview(&mut self) -> UndoStep {
        let Some(Preview { keys, step, .. }) = self.preview.take() else { return UndoStep::New };
        self.apply_unsaved(Edit::remove(keys.into_iter().collect()));
        self.settings.pending_imports = self.pending_imports();
        UndoStep::Id(step)
    }

    /// Adds an import's items at once, in the place of its preview if it had one.
    pub fn commit_import(&mut self, items: Vec<Item>) -> Result<Vec<ItemKey>> {
        let step = self.end_preview();
        self.commit(Transaction::add(items).in_step(step))
    }

    /// Takes in an import's settings. The PDFs among its `items` are no longer pending.
    pub fn merge_settings(&mut self, imported: BoardSettings, items: &[Item]) {
        self.settings.merge(imported);
        let areas = areas_of(items);
        self.settings.pending_imports.retain(|old| areas.values().all(|new| new.length != old.length));
    }

    /// Returns the areas where imports were cut short and left notes without their pages.
    pub(crate) fn pending_imports(&self) -> Vec<PendingImportArea> {
        let has_only_notes = |PendingImportArea { area, .. }: &&PendingImportArea| {
            let (mut margins, mut has_notes) = (PageFinder::surroundings(*area), false);
            margins.min.x = margins.min.x.max(area.min.x - LEFT_MARGIN);
            self.layer.query(margins, |_, _| has_notes = true);
            has_notes && !self.layer.page_finder().covers(*area)
        };
        self.settings.pending_imports.iter().filter(has_only_notes).copied().collect()
    }

    fn apply_unsaved(&mut self, edit: Edit) -> Vec<ItemKey> {
        let applied = self.layer.apply(edit);
        self.changes.extend(union_of(applied.damage()).map(BoardChange::Previewed));
        applied.keys
    }
}

/// Returns the area of each PDF that has pages among `items`, by its id.
fn areas_of(items: &[Item]) -> FxHashMap<i64, PendingImportArea> {
    let mut areas = FxHashMap::default();
    for (page, pdf) in items.iter().filter_map(Item::page).filter_map(|page| Some((page, page.pdf()?))) {
        let first = PendingImportArea { length: pdf.file.length, area: page.rect };
        let pending = areas.entry(pdf.file.id).or_insert(first);
        pending.area = pending.area.union(&page.rect);
    }
    areas
}
