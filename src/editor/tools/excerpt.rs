//! Copying a box or a figure from a PDF's page onto the board.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::board::ops;
use crate::editor::{StyleKind, actions::Action};
use crate::geometry::WorldRect;
use crate::render::OverlayShape;

pub(super) const EXCERPT: ToolInfo = ToolInfo {
    name: ("lift", "Lift a figure from a PDF", "F"),
    icon: "M7 3v12.5A1.5 1.5 0 0 0 8.5 17H21M3 7h12.5A1.5 1.5 0 0 1 17 8.5V21",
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
