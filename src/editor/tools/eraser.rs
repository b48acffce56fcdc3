//! The erasers, for whole strokes and for parts of them.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::board::{UndoStep, ops};
use crate::document::StepId;
use crate::editor::{StyleKind, actions::Action};
use crate::geometry::WorldPoint;
use crate::geometry::hit::Sweep;

/// The radius is in logical pixels.
pub const ERASER_RADIUS: f64 = 8.0;

pub(super) const ERASER: ToolInfo = ToolInfo {
    name: ("eraser", "Erase whole strokes", "E"),
    icon: "M8.5 19.5l-4-4a1.8 1.8 0 0 1 0-2.6l8.2-8.2a1.8 1.8 0 0 1 2.6 0l4.5 4.5a1.8 1.8 0 0 1 0 2.6l-7.7 7.7M8.5 19.5h11.5M8 9.5l7 7",
    group: ToolGroup::Ink,
    style: StyleKind::None,
    cursor: Cursor::Eraser,
    timing: Timing::InOrder,
    start: || Box::new(Eraser { cuts: false, last: None, has_converted: false, step: StepId::next() }),
};

pub(super) const PART_ERASER: ToolInfo = ToolInfo {
    name: ("part-eraser", "Erase parts of strokes", "Shift+E"),
    icon: "M10.5 16l-3-3a1.4 1.4 0 0 1 0-2l6.5-6.5a1.4 1.4 0 0 1 2 0l3.5 3.5a1.4 1.4 0 0 1 0 2l-6 6zM10.5 8l5.5 5.5M3 20h5.5M15.5 20H21",
    start: || Box::new(Eraser { cuts: true, last: None, has_converted: false, step: StepId::next() }),
    ..ERASER
};

struct Eraser {
    cuts: bool,
    last: Option<WorldPoint>,
    /// It has asked for the annotations under it to become items. If that is refused, it goes on without them.
    has_converted: bool,
    step: StepId,
}

impl ToolState for Eraser {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let PointerEvent { phase, now, .. } = event;
        Ok(match phase {
            Phase::Press => vec![Action::Deselect],
            Phase::Move => {
                let (from, to) = (self.last.unwrap_or(now.at), now.at);
                let sweep = Sweep { from, to, radius: ERASER_RADIUS * now.pixel };
                let annotations = ops::partly_erased_annotations(&cx.board, &sweep, self.cuts);
                if !annotations.is_empty() && !std::mem::replace(&mut self.has_converted, true) {
                    return Ok(vec![Action::ConvertAndRepeat(annotations, self.step, event)]);
                }
                let erased = ops::erase(&mut cx.board, sweep, self.cuts)?;
                (self.last, self.has_converted) = (Some(now.at), false);
                vec![Action::Commit(erased.in_step(UndoStep::Id(self.step)))]
            }
            Phase::Release => Vec::new(),
        })
    }
}
