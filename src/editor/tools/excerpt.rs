//! Copying a box or a figure from a PDF's page onto the board.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::board::ops;
use crate::editor::{StyleKind, actions::Action};
use crate::geometry::WorldRect;
use crate::render::OverlayShape;

pub(super) const EXCERPT: ToolInfo = ToolInfo {
    name: ("lift", "Snip a figure from a PDF", "F"),
    icon: "M7 4.5a2.5 2.5 0 1 0 .01 0M7 14.5a2.5 2.5 0 1 0 .01 0M9 8.5L20 18M9 15.5L20 6",
    group: ToolGroup::Other,
    style: StyleKind::None,
    cursor: Cursor::Crosshair,
    timing: Timing::InOrder,
    start: || Box::new(ExcerptTool { area: None }),
};

struct ExcerptTool {
    area: Option<WorldRect>,
}

impl ToolState for ExcerptTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        self.area = event.has_moved.then(|| event.rect());
        Ok(match event.phase {
            Phase::Press => vec![Action::Deselect],
            Phase::Move => Vec::new(),
            Phase::Release => {
                let at = self.area.map_or(event.start.at, |area| area.center());
                match cx.board.page_at(at).zip(self.area.or_else(|| ops::figure_at(&cx.board, at))) {
                    Some(((_, page), area)) => Action::adding_excerpt(&cx.board, page, area),
                    None => vec![Action::refusing("drag a box on a PDF's page, or click a figure there")],
                }
            }
        })
    }

    fn guides(&self) -> Vec<OverlayShape> {
        self.area.map(OverlayShape::marquee).unwrap_or_default()
    }
}
