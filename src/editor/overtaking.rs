//! New work that is made while a large edit runs on another thread. It must not wait for that edit
//! to be shown and saved.

use super::actions::{Step, as_item};
use super::dragging::{Kind, Phase};
use super::{Editor, Effect, Tool};
use crate::document::{Edit, Item};

impl Editor {
    /// Whether a step only makes something new, and no other step is ahead of it. It is then taken at
    /// once, and the large edit goes beneath it in the history.
    pub(super) fn may_overtake(&self, step: &Step) -> bool {
        // An arrow is left out, since its ends attach to what may be moving.
        let is_plain_shape = |tool: &Tool| tool.is_shape() && *tool != Tool::Arrow;
        self.waiting.revision.is_some()
            && self.queue.is_empty()
            && match step {
                Step::Draw(_) | Step::Place(_) | Step::Deselect | Step::EndGesture => true,
                Step::Type(_) => self.is_typing(),
                Step::Restyle(_) => self.selection.is_empty(),
                Step::Drag(Phase::Start { tool: tool @ (Tool::Text | Tool::Note), .. }, spot) => {
                    self.text_holder_at(spot.at, *tool).is_none()
                }
                Step::Drag(Phase::Start { tool, .. }, _) => is_plain_shape(tool),
                Step::Drag(..) => self.drag.as_ref().is_some_and(|drag| match &drag.kind {
                    Kind::Shaping { tool, .. } => is_plain_shape(tool),
                    kind => matches!(kind, Kind::Writing(_) | Kind::Spent),
                }),
                _ => false,
            }
    }

    /// Shows and saves the ink that is waiting in the queue, outside the history.
    pub(super) fn show_queued_items(&mut self) {
        for position in 0..self.queue.len() {
            let (item, is_new) = match &mut self.queue[position] {
                Step::Draw(stroke) if !stroke.heads.is_empty() => (as_item(stroke), true),
                Step::Place(object) => (Item::Object(object.clone()), true),
                Step::ShownEarly(item, None) => (item.clone(), false),
                _ => continue,
            };
            if is_new && !self.allows(&[], std::slice::from_ref(&item)) {
                self.queue[position] = Step::EndGesture;
                continue;
            }
            let applied = self.layer.apply(Edit::insert(vec![item.clone()]));
            let effect = if item.strokes().is_some() { Effect::Drawn } else { Effect::Changed };
            self.queue[position] = Step::ShownEarly(item, applied.keys.first().copied());
            self.effects.extend(is_new.then(|| effect(applied)));
        }
    }

    /// Takes that ink out of the layer again, so that the steps ahead of it do not find it.
    pub(super) fn withdraw_early_items(&mut self) {
        let keys = self
            .queue
            .iter_mut()
            .filter_map(|step| if let Step::ShownEarly(_, key) = step { key.take() } else { None });
        self.layer.discard(keys.collect());
    }
}
