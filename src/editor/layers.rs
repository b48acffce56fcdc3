//! The commands that change the user's layers.

use super::Editor;
use super::actions::Action;
use super::tools::Outcome;
use crate::board::ops;
use crate::document::{ItemPatch, Layer, LayerChange, MAX_LAYERS, random_id};

#[derive(Clone, Debug, PartialEq)]
pub enum LayerCommand {
    /// The new layer is the one that is drawn on.
    Add,
    Choose(u64),
    /// It replaces the layer with the same id.
    Change(Layer),
    /// The first takes the place of the second.
    Move(u64, u64),
    /// It deletes what is on the layer too, which undo brings back.
    Delete(u64),
    TakeSelection(u64),
}

impl Editor {
    pub(super) fn change_layers(&mut self, command: &LayerCommand) -> Outcome {
        let (count, board) = (self.board.listed_layers().len(), &mut self.board);
        let layers = &mut board.settings.layers;
        match *command {
            LayerCommand::Choose(id) => board.chosen_layer = id,
            // Anyone may look beneath a layer, even where that cannot be saved.
            LayerCommand::Change(ref new) if board.read_only => {
                layers.edit(new.id, |layer| layer.hidden = new.hidden)
            }
            _ if board.read_only => return Ok(vec![Action::refusing("this board is read-only")]),
            LayerCommand::Add if count >= MAX_LAYERS => {
                return Ok(vec![Action::refusing("a board has at most 1,000 layers")]);
            }
            LayerCommand::Add => {
                board.chosen_layer = random_id() | 1;
                layers.add(Layer {
                    id: board.chosen_layer,
                    name: format!("Layer {}", count + 1),
                    ..Layer::default()
                });
            }
            LayerCommand::Change(ref new) => {
                layers.edit(new.id, |layer| {
                    *layer = Layer { position: layer.position, deleted: false, ..new.clone() }
                });
                return Ok(Vec::from_iter((new.hidden || new.locked).then_some(Action::Deselect)));
            }
            LayerCommand::Move(id, other) => layers.move_to(id, other),
            LayerCommand::Delete(id) => {
                layers.edit(id, |layer| (layer.deleted, layer.name) = (true, "Restored layer".into()));
                return Ok(vec![
                    Action::Deselect,
                    Action::Commit(ops::delete(board, board.keys_on_layer(id))),
                ]);
            }
            LayerCommand::TakeSelection(id) if self.convert_selection() => {
                let (board, patch) =
                    (&self.board, ItemPatch { layer: Some(LayerChange::To(id)), ..ItemPatch::default() });
                let movable = self
                    .selection
                    .items(board, false)
                    .filter(|(_, item)| item.page().is_none() && !board.locks(item));
                let moved = ops::patch(board, &movable.map(|(key, _)| key).collect(), patch);
                let is_usable = !board.settings.layers.is_hidden(id) && !board.settings.layers.is_locked(id);
                return Ok(if is_usable {
                    vec![Action::CommitAndSelect(moved)]
                } else {
                    vec![Action::Commit(moved), Action::Deselect]
                });
            }
            LayerCommand::TakeSelection(_) => {}
        }
        Ok(Vec::new())
    }

    /// Makes sure that what is about to be drawn can be seen. Returns whether there is a layer for it.
    pub(super) fn prepare_layer(&mut self) -> bool {
        match self.board.current_layer() {
            Some(id) if self.board.settings.layers.is_hidden(id) => {
                self.board.settings.layers.edit(id, |layer| layer.hidden = false)
            }
            Some(_) => {}
            None => self.refuse("no layer can be drawn on; unlock one, or add one"),
        }
        self.board.current_layer().is_some()
    }
}
