//! Starting a formula, or going back into one.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::editor::{StyleKind, actions::Action};

pub(super) const FORMULA: ToolInfo = ToolInfo {
    name: ("formula", "Formula", "X"),
    icon: "M17.5 8V5h-11l6 7-6 7h11v-3",
    group: ToolGroup::Other,
    style: StyleKind::Formula,
    cursor: Cursor::Crosshair,
    timing: Timing::InOrder,
    start: || Box::new(FormulaTool { ends_one: false }),
};

struct FormulaTool {
    /// The click that ends one formula does not start another.
    ends_one: bool,
}

impl ToolState for FormulaTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        Ok(match event.phase {
            Phase::Press => {
                self.ends_one = cx.is_typing;
                vec![Action::Deselect]
            }
            Phase::Move => Vec::new(),
            Phase::Release => {
                let picked = cx.board.pick(event.start.at, event.start.pixel)?;
                match picked.filter(|&key| {
                    cx.board.object(key).is_some_and(|it| it.formula_em().is_some() && !it.tags.locked)
                }) {
                    Some(key) => vec![Action::EditFormula(key)],
                    None if self.ends_one => Vec::new(),
                    None => vec![Action::StartFormula(event.start.at)],
                }
            }
        })
    }
}
