//! Carrying out edits in order. An erasure that reaches ground not yet loaded waits in the queue,
//! with whatever follows it, while input goes on.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Editor;
use crate::document::{Applied, Chunk, ChunkId, Edit, Item, ItemKey, MAX_ITEMS, Strokes};
use crate::geometry::hit::Sweep;
use crate::geometry::world_rect;

pub(super) enum Action {
    Draw(Strokes),
    Insert(Vec<Item>),
    Erase(Sweep),
    EndStep,
    Undo,
    Redo,
}

/// What the editor's host must do.
pub enum Effect {
    /// Save and repaint.
    Changed(Applied),
    /// The same, for a new stroke above all else, whose points are at hand.
    Drawn(Applied),
    /// Load these off the input thread, and pass them to [`Editor::resume`].
    Load(Vec<Arc<Chunk>>),
    BoardIsFull,
}

/// `None` if the chunk cannot be read, and so cannot be erased from either.
pub type LoadedChunk = (ChunkId, Option<Arc<Strokes>>);

#[derive(Default)]
pub(super) struct Loading {
    waiting: bool,
    /// Held until the queue is empty, so that no budget drops them in the meantime.
    loaded: FxHashMap<ChunkId, Option<Arc<Strokes>>>,
}

impl Editor {
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Whether edits are waiting for an [`Effect::Load`].
    pub fn is_waiting(&self) -> bool {
        self.loading.waiting
    }

    pub fn resume(&mut self, chunks: Vec<LoadedChunk>) {
        self.loading.loaded.extend(chunks);
        self.loading.waiting = false;
        self.run_queue();
    }

    pub(super) fn enqueue(&mut self, action: Action) {
        self.queue.push_back(action);
        self.run_queue();
    }

    fn run_queue(&mut self) {
        while !self.loading.waiting {
            match self.queue.pop_front() {
                None => return self.loading.loaded.clear(),
                Some(Action::Draw(stroke)) if stroke.heads.is_empty() => {}
                Some(Action::Draw(_)) if self.layer.item_count() >= MAX_ITEMS => {
                    self.effects.push(Effect::BoardIsFull)
                }
                Some(Action::Draw(stroke)) => {
                    self.apply(Edit::insert(vec![Item::of_chunk(Chunk::new(stroke).into())]), Effect::Drawn)
                }
                Some(Action::Insert(items)) => self.apply(Edit::insert(items), Effect::Changed),
                Some(Action::Erase(sweep)) => match self.strokes_under(sweep) {
                    Ok(keys) if keys.is_empty() => {}
                    Ok(keys) => self.apply(Edit::remove(keys), Effect::Changed),
                    Err(missing) => {
                        self.queue.push_front(Action::Erase(sweep));
                        self.loading.waiting = true;
                        self.effects.push(Effect::Load(missing));
                    }
                },
                Some(Action::EndStep) => self.history.end_step(),
                Some(Action::Undo) => {
                    self.effects.extend(self.history.undo(&mut self.layer).into_iter().map(Effect::Changed))
                }
                Some(Action::Redo) => {
                    self.effects.extend(self.history.redo(&mut self.layer).into_iter().map(Effect::Changed))
                }
            }
        }
    }

    fn apply(&mut self, edit: Edit, effect: fn(Applied) -> Effect) {
        self.effects.push(effect(self.history.apply(&mut self.layer, edit)));
    }

    /// The quadtree finds candidates and exact geometry decides. Fails with the chunks that it lacks.
    fn strokes_under(&mut self, sweep: Sweep) -> Result<Vec<ItemKey>, Vec<Arc<Chunk>>> {
        let (mut touched, mut packed, mut missing) = (Vec::new(), Vec::new(), FxHashMap::default());
        self.layer.query(sweep.bounds(), |key, item| {
            let Some((chunk, mut range)) =
                item.strokes().filter(|_| sweep.may_touch(world_rect(item.bounds())))
            else {
                return;
            };
            let strokes = match self
                .loading
                .loaded
                .get(&chunk.info.id)
                .cloned()
                .or_else(|| chunk.strokes_at_hand().map(Some))
            {
                None => return drop(missing.insert(chunk.info.id, chunk.clone())),
                Some(None) => return,
                Some(Some(strokes)) => strokes,
            };
            if range.any(|index| {
                sweep.may_touch(strokes.get(index).head.bounds) && sweep.touches(strokes.get(index).discs())
            }) {
                if let Item::Packed(_) = item { packed.push((key, strokes)) } else { touched.push(key) }
            }
        });
        if !missing.is_empty() {
            return Err(missing.into_values().collect());
        }
        if packed.is_empty() {
            return Ok(touched);
        }
        packed.iter().for_each(|(key, strokes)| self.layer.unpack(*key, strokes));
        self.strokes_under(sweep)
    }
}
