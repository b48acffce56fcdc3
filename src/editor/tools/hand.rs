//! The hand, which pans the view and follows links.

use super::{
    CLICK_SLACK, Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState,
};
use crate::editor::{Button, StyleKind, actions::Action};
use crate::geometry::ScreenPoint;

pub(super) const HAND: ToolInfo = ToolInfo {
    name: ("hand", "Hand", "H"),
    icon: "M8.5 12.5V6a1.4 1.4 0 0 1 2.8 0v5V4.6a1.4 1.4 0 0 1 2.8 0V11V6a1.4 1.4 0 0 1 2.8 0v5.5V8.6a1.3 1.3 0 0 1 2.6 0V15a5.8 5.8 0 0 1-5.8 5.8h-1c-2 0-3.4-.8-4.5-2.3l-3.6-5a1.4 1.4 0 0 1 2.2-1.7L8.5 13.8z",
    group: ToolGroup::Pointer,
    style: StyleKind::None,
    cursor: Cursor::Grab,
    timing: Timing::Immediate,
    start: || Box::new(Hand { last: None, has_panned: false }),
};

struct Hand {
    last: Option<ScreenPoint>,
    has_panned: bool,
}

impl ToolState for Hand {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let at = event.now.on_screen;
        let is_click = event.start.on_screen.distance_to(at) <= CLICK_SLACK * cx.camera.display_scale();
        if event.phase == Phase::Release && event.button == Button::Primary && is_click {
            return Ok(Vec::from_iter(Action::following_link_at(&cx.board, event.now.at)));
        }
        if event.phase == Phase::Release && event.button == Button::Secondary && !self.has_panned {
            return Ok(vec![Action::OpenMenu(event.start)]);
        }
        self.has_panned |= !is_click;
        Ok(Vec::from_iter(self.last.replace(at).map(|last| Action::Pan(at - last))))
    }
}
