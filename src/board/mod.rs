//! A board: its items, their history and its settings. An operation in [`ops`] returns a
//! [`Transaction`], and [`Board::commit`] applies it, for the window and the command line alike.

mod annotations;
mod hit_test;
mod layers;
mod memory;
pub(crate) mod ops;
mod parents;
pub(crate) mod pdf_text;
mod preview;
mod remote;
mod transaction;

use std::sync::Arc;

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

pub(crate) use annotations::AnnotationRef;
pub(crate) use hit_test::{BoardQuery, PICK_RADIUS};
pub(crate) use memory::{LoadedChunks, Missing};
pub use remote::RemoteEdit;
pub use transaction::{Parenting, Transaction, UndoStep};

use crate::document::{
    AppliedEdit, BoardSettings, DocumentLayer, Edit, History, Item, ItemKey, MAX_ITEMS, Object, ObjectKind,
    Page, StepId, TOO_MANY_ITEMS, keep_in_memory,
};
use crate::geometry::{Placement, WorldPoint, WorldRect};
use crate::store::{BoardFile, Change, EditKind};

/// Saving and repainting follow from these.
pub enum BoardChange {
    Edited(AppliedEdit, EditKind),
    /// A new stroke lies above all else, so it can be painted straight onto finished tiles.
    Drawn(AppliedEdit),
    /// Peers made this edit. If it only shows ink that is on its way, there is nothing to save.
    Received(AppliedEdit, Option<Box<crate::store::Received>>),
    /// Pages that are not saved have come or gone in this area.
    Previewed(WorldRect),
}

impl BoardChange {
    pub fn into_file_change(self) -> Option<Change> {
        let (AppliedEdit { removed, added, .. }, kind) = match self {
            Self::Edited(edit, kind) => (edit, kind),
            Self::Drawn(edit) => (edit, EditKind::default()),
            Self::Received(_, received) => return received.map(Change::Received),
            Self::Previewed(_) => return None,
        };
        Some(Change::Edited { removed, added, kind })
    }
}

#[derive(Default)]
pub struct Board {
    pub settings: BoardSettings,
    pub read_only: bool,
    pub chosen_layer: u64,
    /// It is set while an audience sees the window that is being worked in.
    pub hides_private: bool,
    /// It is set during a presentation, when new ink is meant for the audience.
    pub is_presented: bool,
    layer: DocumentLayer,
    history: History,
    changes: Vec<BoardChange>,
    memory: memory::Retained,
    annotations: annotations::KnownAnnotations,
    preview: Option<preview::Preview>,
    remote: remote::Remote,
    last_stroke: Option<ItemKey>,
}

impl Board {
    pub fn new(layer: DocumentLayer, settings: BoardSettings) -> Self {
        let mut board = Self { layer, settings, ..Self::default() };
        board.settings.pending_imports = board.pending_imports();
        board.settings.layers.recover(board.layer.items().map(|(_, item)| item));
        board
    }

    pub fn load(file: &BoardFile) -> Result<Self> {
        Ok(Self::new(file.load()?, file.settings()))
    }

    pub fn layer(&self) -> &DocumentLayer {
        &self.layer
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    /// Applies all of a transaction or none of it. Returns the keys of the items in its `add`.
    pub fn commit(&mut self, transaction: Transaction) -> Result<Vec<ItemKey>> {
        self.check(&transaction)?;
        let Transaction { mut remove, mut add, also_add, step, is_new_ink, pieces, .. } =
            transaction.apply_patches(&keep_in_memory)?;
        let count = add.len();
        add.extend(also_add);
        self.keep_notes_with_pages(&mut remove, &mut add)?;
        let edit = Edit::replace(remove, add);
        if edit.is_empty() {
            return Ok(Vec::new());
        }
        let step = match (step, self.history.latest()) {
            (UndoStep::None, _) => None,
            (UndoStep::Id(id), _) | (UndoStep::Latest, Some(id)) => Some(id),
            (UndoStep::New | UndoStep::Latest, _) => Some(StepId::next()),
        };
        let mut applied = match step {
            Some(step) => self.history.apply(&mut self.layer, edit, step),
            None => self.layer.apply(edit),
        };
        let keys: Vec<_> = applied.keys.drain(..).take(count).collect();
        if is_new_ink {
            self.last_stroke = keys.last().copied();
            self.remote.count(&applied.removed, &EditKind::default());
            self.changes.push(BoardChange::Drawn(applied));
        } else {
            self.report(applied, EditKind::New { pieces });
        }
        Ok(keys)
    }

    /// Says why [`Self::commit`] would refuse a transaction.
    pub fn check(&self, transaction: &Transaction) -> Result<()> {
        ensure!(!self.read_only, "this board is read-only");
        let touches_preview = self.preview.as_ref().is_some_and(|preview| preview.is_touched_by(transaction));
        ensure!(!touches_preview, preview::REFUSAL);
        ensure!(!self.has_placeholder(&transaction.remove), crate::document::Unreadable::NOT_ARRIVED);
        let removed: u64 = self.items(&transaction.remove).map(|(_, item)| item.count()).sum();
        let added: u64 = transaction.new_items().map(Item::count).sum();
        let fits = self.layer.item_count() + added <= MAX_ITEMS + removed;
        ensure!(fits, "{TOO_MANY_ITEMS}; start another with Ctrl+N");
        Ok(())
    }

    /// Returns the keys of the items that came back.
    pub fn undo(&mut self) -> Result<Vec<ItemKey>> {
        let latest = self.history.latest();
        ensure!(self.preview.as_ref().is_none_or(|preview| latest > Some(preview.step)), preview::REFUSAL);
        let edits = self.history.undo(&mut self.layer);
        Ok(self.record(edits))
    }

    pub fn redo(&mut self) -> Vec<ItemKey> {
        let edits = self.history.redo(&mut self.layer);
        self.record(edits)
    }

    fn record(&mut self, mut edits: Vec<AppliedEdit>) -> Vec<ItemKey> {
        let keys = edits.iter_mut().flat_map(|edit| std::mem::take(&mut edit.keys));
        let present = keys.filter(|&key| self.layer.get(key).is_some()).collect();
        edits.into_iter().for_each(|edit| self.report(edit, EditKind::UndoOrRedo));
        present
    }

    fn report(&mut self, edit: AppliedEdit, kind: EditKind) {
        if edit.followed.is_some() {
            // What was loaded still lies where its page was.
            self.release_chunks();
        }
        self.remote.count(&edit.removed, &kind);
        self.changes.push(BoardChange::Edited(edit, kind));
    }

    /// Takes out items that were committed with [`UndoStep::None`]. They stay saved and painted,
    /// so the caller must commit them again.
    pub(crate) fn withdraw(&mut self, keys: Vec<ItemKey>) {
        self.layer.discard(keys);
    }

    pub fn take_changes(&mut self) -> Vec<BoardChange> {
        std::mem::take(&mut self.changes)
    }

    /// Writes the settings and all changes so far in one commit, and waits for the disk.
    pub fn save_to(&mut self, file: &BoardFile) -> Result<()> {
        let edits = self.take_changes().into_iter().filter_map(BoardChange::into_file_change);
        file.commit(&Vec::from_iter(edits.chain([Change::Settings(self.settings.clone())])))
    }

    /// Passes over keys that name nothing.
    pub fn items<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a ItemKey>,
    ) -> impl Iterator<Item = (ItemKey, &Item)> {
        keys.into_iter().filter_map(|&key| Some((key, self.layer.get(key)?)))
    }

    pub fn object(&self, key: ItemKey) -> Option<&Arc<Object>> {
        self.layer.get(key)?.object()
    }

    /// Adds what goes with them: the notes of pages, and the other members of groups.
    pub fn with_relatives(&self, keys: impl IntoIterator<Item = ItemKey>) -> FxHashSet<ItemKey> {
        let mut keys = FxHashSet::from_iter(keys);
        let groups: FxHashSet<_> = self.items(&keys).map(|(_, item)| item.tags().group).collect();
        keys.extend(groups.into_iter().flat_map(|group| self.layer.group(group)));
        self.with_notes(keys)
    }

    /// Adds the notes of the pages among `keys`, and the contents of the frames.
    pub fn with_notes(&self, mut keys: FxHashSet<ItemKey>) -> FxHashSet<ItemKey> {
        let parents = self.items(&keys).filter_map(|(_, item)| item.as_parent());
        keys.extend(Vec::from_iter(parents.flat_map(|parent| self.layer.notes_of(parent.page))));
        keys
    }

    /// Returns the topmost object whose text a click there would edit. In a shape, that is its middle.
    pub(crate) fn text_at(&self, at: WorldPoint, only_notes: bool) -> Option<ItemKey> {
        let holds_text = |object: &Object| match object.kind {
            ObjectKind::Note => object.place.contains(at),
            _ if only_notes || !object.kind.takes_text() => false,
            ObjectKind::Text { .. } | ObjectKind::Line(_) | ObjectKind::Frame { .. } => {
                object.text.is_some() && object.text_box().contains(at)
            }
            _ => Placement { size: object.place.size / 2.0, ..object.place }.contains(at),
        };
        let objects = self.layer.at(at).into_iter().filter_map(|(key, item)| Some((key, item.object()?)));
        let editable = objects
            .filter(|&(key, object)| !self.is_locked(key) && self.shows(object.tags) && holds_text(object));
        editable
            .max_by_key(|(_, object)| self.settings.layers.stacking_key(object.tags, object.z_key))
            .map(|(key, _)| key)
    }

    /// Returns the topmost page at a point.
    pub fn page_at(&self, at: WorldPoint) -> Option<(ItemKey, &Arc<Page>)> {
        let pages = self.layer.at(at).into_iter().filter_map(|(key, item)| Some((key, item.page()?)));
        pages.filter(|(_, page)| page.rect.contains(at)).max_by_key(|(_, page)| page.order())
    }
}
