//! Carrying out edits in order. One that reaches ground not yet loaded, or that is too large to do
//! at once, waits in the queue with whatever follows it, while input goes on.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::arranging::Pending;
use super::dragging::Phase;
use super::effects::{Done, Effect, Missing};
use super::previewing::Previewed;
use super::reseating::Replacement;
use super::spot::PointerSample;
use super::{Editor, SelectionCommand, Tool, Typed};
use crate::document::{
    AppliedEdit, Chunk, ChunkId, ChunkSink, Edit, Item, ItemKey, MAX_ITEMS, Object, Restyle, Strokes, Tags,
};
use crate::geometry::hit::Sweep;

const FAULT: &str = "it failed through a fault in quadrille, and nothing was changed";

pub(super) enum Step {
    Draw(Strokes),
    Place(Arc<Object>),
    /// One of those two that is shown and saved already, with its key while it is in the layer.
    ShownEarly(Item, Option<ItemKey>),
    Insert {
        items: Vec<Item>,
        selects: bool,
    },
    Erase {
        sweep: Sweep,
        parts: bool,
    },
    Drag(Phase, PointerSample),
    Type(Typed),
    Restyle(Restyle),
    Selection(SelectionCommand),
    Replace(Replacement),
    ToNotes(isize),
    /// Ends typing too.
    Deselect,
    EndGesture,
    Undo,
    Redo,
}

#[derive(Default)]
pub(super) struct Waiting {
    is_waiting: bool,
    /// Held until the queue is empty, so that no budget drops them in the meantime.
    pub loaded: FxHashMap<ChunkId, Option<Arc<Strokes>>>,
    pub revision: Option<Pending>,
}

impl Editor {
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Whether edits are waiting for an [`Effect::Work`].
    pub fn is_waiting(&self) -> bool {
        self.waiting.is_waiting
    }

    pub fn resume(&mut self, done: Done) {
        self.waiting.is_waiting = false;
        match done {
            Done::Loaded(chunks) => self.waiting.loaded.extend(chunks),
            Done::Revised(items) => self.finish_revision(items),
            Done::Failed if self.waiting.revision.is_some() => {
                self.finish_revision(Err(anyhow::anyhow!(FAULT)))
            }
            Done::Failed => {
                self.queue.pop_front();
                self.refuse(FAULT);
            }
        }
        self.run_queue();
    }

    pub(super) fn enqueue(&mut self, mut step: Step) {
        if !(self.may_overtake(&step) && self.take(&mut step).is_ok()) {
            self.queue.push_back(step);
            self.run_queue();
        }
    }

    pub(super) fn wait_for(&mut self, work: impl FnOnce(ChunkSink<'_>) -> Done + Send + 'static) {
        self.waiting.is_waiting = true;
        self.effects.push(Effect::Work(Box::new(work)));
    }

    fn run_queue(&mut self) {
        if !self.waiting.is_waiting {
            self.withdraw_early_items();
        }
        while !self.waiting.is_waiting {
            let Some(mut step) = self.queue.pop_front() else { return self.waiting.loaded.clear() };
            if let Err(Missing(chunks)) = self.take(&mut step) {
                self.queue.push_front(step);
                self.wait_for(move |_| {
                    Done::Loaded(
                        chunks.par_iter().map(|chunk| (chunk.info.id, chunk.strokes().ok())).collect(),
                    )
                });
            }
        }
        self.show_queued_items();
    }

    fn take(&mut self, step: &mut Step) -> Result<(), Missing> {
        match step {
            Step::Draw(stroke) if stroke.heads.is_empty() => {}
            Step::Draw(stroke) => _ = self.change(Vec::new(), vec![as_item(stroke)], Effect::Drawn),
            Step::ShownEarly(item, _) => _ = self.replace(Vec::new(), vec![item.clone()]),
            Step::Place(object) => self.place(object.clone()),
            Step::Insert { items, selects } => {
                self.deselect();
                let keys = self.replace(Vec::new(), std::mem::take(items));
                self.history.end_step();
                if *selects {
                    self.tool = Tool::Select;
                    self.select(keys);
                }
            }
            Step::Erase { sweep, parts } => self.erase(*sweep, *parts)?,
            Step::Drag(phase, spot) => self.drag(*phase, *spot)?,
            Step::Type(typed) => self.type_in(typed),
            Step::Restyle(restyle) => self.restyle(*restyle),
            Step::Selection(command) => self.arrange(*command)?,
            Step::Replace(replacement) => self.replace_pages(replacement)?,
            Step::ToNotes(step) => self.step_to_notes(*step)?,
            Step::Deselect => self.deselect(),
            Step::EndGesture => self.history.end_step(),
            Step::Undo if self.retype(true) => {}
            Step::Redo if self.retype(false) => {}
            Step::Undo if self.previewed.are_latest(&self.history) => self.refuse(Previewed::REFUSAL),
            Step::Undo | Step::Redo => {
                let was_selecting = !self.selection.is_empty();
                self.deselect();
                self.landing = None;
                let applied = if let Step::Undo = step {
                    self.history.undo(&mut self.layer)
                } else {
                    self.history.redo(&mut self.layer)
                };
                // Taking back a move leaves it selected, for another try.
                let restored =
                    applied.iter().filter(|_| was_selecting).flat_map(|applied| &applied.keys).copied();
                self.select(self.with_groups(restored.filter(|&key| self.layer.get(key).is_some())));
                self.effects.extend(applied.into_iter().map(Effect::Changed));
            }
        }
        Ok(())
    }

    pub(super) fn deselect(&mut self) {
        self.stop_typing();
        (self.passage, self.just_placed) = (None, None);
        if !self.selection.is_empty() {
            self.select(Vec::new());
        }
    }

    pub(super) fn refuse(&mut self, cause: impl ToString) {
        self.effects.push(Effect::Refused(cause.to_string()));
    }

    /// Joins the current undo step. Returns the keys of `items`, or none if the edit is refused.
    pub(super) fn replace(&mut self, keys: Vec<ItemKey>, items: Vec<Item>) -> Vec<ItemKey> {
        self.change(keys, items, Effect::Changed)
    }

    /// Refuses an edit that cannot be made.
    pub(super) fn allows(&mut self, keys: &[ItemKey], items: &[Item]) -> bool {
        let removed: u64 = keys.iter().filter_map(|&key| self.layer.get(key)).map(Item::count).sum();
        if self.read_only {
            self.refuse("this board is read-only");
        } else if self.previewed.is_touched(keys, items) {
            self.refuse(Previewed::REFUSAL);
        } else if self.layer.item_count() + items.iter().map(Item::count).sum::<u64>() > MAX_ITEMS + removed {
            self.refuse("a board holds at most 50 million items; start another with Ctrl+N");
        } else {
            return true;
        }
        false
    }

    fn change(
        &mut self,
        keys: Vec<ItemKey>,
        items: Vec<Item>,
        effect: fn(AppliedEdit) -> Effect,
    ) -> Vec<ItemKey> {
        if self.allows(&keys, &items) && !(keys.is_empty() && items.is_empty()) {
            let mut applied = self.history.apply(&mut self.layer, Edit::replace(keys, items));
            let keys = std::mem::take(&mut applied.keys);
            self.effects.push(effect(applied));
            return keys;
        }
        Vec::new()
    }
}

pub(super) fn as_item(stroke: &mut Strokes) -> Item {
    Item::of_chunk(Chunk::new(std::mem::take(stroke), Tags::default()).into())
}
