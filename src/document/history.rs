//! Undo and redo: stacks of inverse edits, grouped into steps.

use super::{AppliedEdit, DocumentLayer, Edit};

/// A step's edits, in the order in which their originals were applied.
type Step = Vec<Edit>;

#[derive(Default)]
pub struct History {
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// Whether the next edit joins the last step.
    step_is_open: bool,
}

impl History {
    /// Applies an edit as part of the current step, and keeps its inverse.
    pub fn apply(&mut self, layer: &mut DocumentLayer, edit: Edit) -> AppliedEdit {
        let mut applied = layer.apply(edit);
        if !applied.inverse.is_empty() {
            self.redo.drain(..).flatten().for_each(|edit| layer.forget(edit));
            let inverse = std::mem::take(&mut applied.inverse);
            match self.undo.last_mut().filter(|_| self.step_is_open) {
                Some(step) => {
                    let merged = step.pop_if(|last| last.is_superseded_by(&inverse));
                    step.push(
                        merged.into_iter().fold(inverse, |later, earlier| layer.skip_between(earlier, later)),
                    );
                }
                None => self.undo.push(vec![inverse]),
            }
            self.step_is_open = true;
        }
        applied
    }

    /// Applies an edit as a step of its own, as if it had come when the history had this depth.
    /// The steps since must not depend on it.
    pub fn apply_earlier(&mut self, depth: usize, layer: &mut DocumentLayer, edit: Edit) -> AppliedEdit {
        let mut applied = layer.apply(edit);
        let closed = self.undo.len() - usize::from(self.step_is_open);
        self.undo.insert(depth.min(closed), vec![std::mem::take(&mut applied.inverse)]);
        applied
    }

    /// How many steps can be undone.
    pub fn depth(&self) -> usize {
        self.undo.len()
    }

    pub fn end_step(&mut self) {
        self.step_is_open = false;
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self, layer: &mut DocumentLayer) -> Vec<AppliedEdit> {
        self.end_step();
        reverse(layer, &mut self.undo, &mut self.redo)
    }

    pub fn redo(&mut self, layer: &mut DocumentLayer) -> Vec<AppliedEdit> {
        self.end_step();
        reverse(layer, &mut self.redo, &mut self.undo)
    }
}

fn reverse(layer: &mut DocumentLayer, from: &mut Vec<Step>, to: &mut Vec<Step>) -> Vec<AppliedEdit> {
    let Some(step) = from.pop() else { return Vec::new() };
    let mut applied: Vec<_> = step.into_iter().rev().map(|edit| layer.apply(edit)).collect();
    to.push(applied.iter_mut().map(|applied| std::mem::take(&mut applied.inverse)).collect());
    applied
}
