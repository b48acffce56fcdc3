//! Undo and redo: stacks of inverse edits, grouped into steps.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{AppliedEdit, DocumentLayer, Edit, Item};

/// Steps are ordered by when they began, even if a slow one finishes after those that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub struct StepId(u64);

impl StepId {
    pub fn next() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Undo goes back this many steps. Each holds what it removed, so memory would otherwise grow for ever.
const MOST_STEPS: usize = 2000;

struct Step {
    id: StepId,
    /// They are in the order in which their originals were applied.
    inverses: Vec<Edit>,
}

#[derive(Default)]
pub struct History {
    undo: Vec<Step>,
    redo: Vec<Step>,
}

impl History {
    /// Applies an edit as part of the step `id`. Any later steps must not depend on the edit.
    pub fn apply(&mut self, layer: &mut DocumentLayer, edit: Edit, id: StepId) -> AppliedEdit {
        let mut applied = layer.apply(edit);
        let mut inverse = std::mem::take(&mut applied.inverse);
        if inverse.is_empty() {
            return applied;
        }
        for undone in self.redo.extract_if(.., |step| step.id <= id) {
            for edit in undone.inverses {
                layer.forget(edit);
            }
        }
        let position = self.undo.partition_point(|step| step.id < id);
        if self.undo.get(position).is_none_or(|step| step.id != id) {
            self.undo.insert(position, Step { id, inverses: Vec::new() });
        }
        let inverses = &mut self.undo[position].inverses;
        if let Some(earlier) = inverses.pop_if(|last| last.is_superseded_by(&inverse)) {
            inverse = layer.skip_between(earlier, inverse);
        }
        inverses.push(inverse);
        for oldest in self.undo.drain(..self.undo.len().saturating_sub(MOST_STEPS)) {
            oldest.inverses.into_iter().for_each(|edit| layer.forget(edit));
        }
        applied
    }

    /// Returns how many steps can be undone.
    pub fn depth(&self) -> usize {
        self.undo.len()
    }

    /// Returns the step that undo would take back.
    pub fn latest(&self) -> Option<StepId> {
        self.undo.last().map(|step| step.id)
    }

    /// Returns the step that is next to be undone or redone, with the items that it would bring back.
    pub fn next(&self, is_redo: bool) -> Option<(StepId, impl Iterator<Item = &Item>)> {
        let step = if is_redo { &self.redo } else { &self.undo }.last()?;
        Some((step.id, step.inverses.iter().flat_map(Edit::restored)))
    }

    /// Has that step bring back only what `narrow` leaves of each item.
    pub fn narrow_next(
        &mut self,
        layer: &mut DocumentLayer,
        is_redo: bool,
        mut narrow: impl FnMut(&Item) -> Option<Item>,
    ) {
        let step = if is_redo { &mut self.redo } else { &mut self.undo }.last_mut();
        step.into_iter().flat_map(|step| &mut step.inverses).for_each(|edit| layer.narrow(edit, &mut narrow));
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn undo(&mut self, layer: &mut DocumentLayer) -> Vec<AppliedEdit> {
        reverse(layer, &mut self.undo, &mut self.redo)
    }

    pub fn redo(&mut self, layer: &mut DocumentLayer) -> Vec<AppliedEdit> {
        reverse(layer, &mut self.redo, &mut self.undo)
    }
}

fn reverse(layer: &mut DocumentLayer, from: &mut Vec<Step>, to: &mut Vec<Step>) -> Vec<AppliedEdit> {
    let Some(Step { id, inverses }) = from.pop() else { return Vec::new() };
    let mut applied: Vec<_> = inverses.into_iter().rev().map(|edit| layer.apply(edit)).collect();
    let inverses = applied.iter_mut().map(|applied| std::mem::take(&mut applied.inverse)).collect();
    to.push(Step { id, inverses });
    applied
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::{Item, Object, Shape, StrokeStyle};
    use crate::geometry::{Color, Placement};

    #[test]
    fn the_oldest_steps_are_forgotten_and_the_rest_can_be_undone() {
        let (mut layer, mut history, mut keys) = (DocumentLayer::default(), History::default(), Vec::new());
        for number in 0..MOST_STEPS + 5 {
            let style = StrokeStyle::pen(1.0 + number as f32, Color::INK);
            let shape = Object::new(layer.next_z_key(), Shape::Ellipse.into(), Placement::default(), style);
            let edit = Edit::replace(keys, vec![Item::Object(shape.checked().unwrap())]);
            keys = history.apply(&mut layer, edit, StepId::next()).keys;
        }
        assert_eq!(history.depth(), MOST_STEPS);
        while !history.undo(&mut layer).is_empty() {}
        let widths = Vec::from_iter(layer.items().filter_map(|(_, item)| Some(item.object()?.style.width)));
        assert_eq!(widths, [5.0]);
    }

    #[test]
    fn steps_are_undone_in_the_order_in_which_they_began() {
        let (mut layer, mut history) = (DocumentLayer::default(), History::default());
        let [slow, quick] = [StepId::next(), StepId::next()];
        for (id, count) in [(quick, 1), (slow, 2), (quick, 4)] {
            let style = StrokeStyle::pen(1.0, Color::INK);
            let new = |_| Object::new(layer.next_z_key(), Shape::Ellipse.into(), Placement::default(), style);
            let items = (0..count).map(new).map(|object| Item::Object(object.checked().unwrap())).collect();
            let _ = history.apply(&mut layer, Edit::insert(items), id);
        }
        assert_eq!((history.depth(), layer.item_count()), (2, 7));
        history.undo(&mut layer);
        assert_eq!((history.latest(), layer.item_count()), (Some(slow), 2));
    }
}
