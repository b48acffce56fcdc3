//! Inserting space: one drag pushes down what is below it, or pulls it up.

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::board::ops;
use crate::document::ItemPatch;
use crate::editor::StyleKind;
use crate::editor::actions::{Action, Combine};
use crate::editor::selection::{DragPreview, SelectionDrag};
use crate::geometry::{Transform, WorldRect};
use crate::render::OverlayShape;

pub(super) const SPACE: ToolInfo = ToolInfo {
    name: ("space", "Insert space", "I"),
    icon: "M4.5 4.5h15M4.5 19.5h15M12 8v8M9 13l3 3 3-3",
    group: ToolGroup::Other,
    style: StyleKind::None,
    cursor: Cursor::Resize(2),
    timing: Timing::InOrder,
    start: || Box::new(SpaceTool::default()),
};

#[derive(Default)]
struct SpaceTool {
    drag: Option<SelectionDrag>,
    /// This is the space so far, as wide as the view.
    gap: Option<WorldRect>,
}

impl ToolState for SpaceTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let (by, view) = (event.now.at.y - event.start.at.y, cx.camera.view().area(0.0));
        let mut actions = Vec::new();
        match event.phase {
            Phase::Press => actions
                .push(Action::Select(ops::items_below(&mut cx.board, event.start.at)?, Combine::Replace)),
            Phase::Move => {
                if self.drag.is_none() && !cx.selection.is_empty() {
                    actions.push(Action::Hide(
                        self.drag.insert(SelectionDrag::new(&cx.board, cx.selection, false)?).keys_to_hide(),
                    ));
                }
                self.drag
                    .iter_mut()
                    .for_each(|drag| drag.move_to(ItemPatch::moving(Transform::translation(0.0, by))));
                self.gap = Some(WorldRect::from_points(
                    [(view.min.x, event.start.at.y), (view.max.x, event.now.at.y)].map(euclid::Point2D::from),
                ));
            }
            Phase::Release => {
                if let Some(preview) = self.preview().filter(|_| event.has_moved) {
                    actions = vec![
                        Action::ShowUntilPainted(preview),
                        Action::Commit(ops::insert_space(&cx.board, &cx.selection.keys, by)?),
                    ];
                }
                actions.push(Action::Deselect);
            }
        }
        Ok(actions)
    }

    fn preview(&self) -> Option<DragPreview> {
        self.drag.as_ref().map(|drag| DragPreview { by: None, ..drag.preview.clone() })
    }

    fn guides(&self) -> Vec<OverlayShape> {
        let shade = |gap| {
            [vec![OverlayShape::fill(gap, OverlayShape::ACCENT.with_alpha(0x18))], OverlayShape::marquee(gap)]
                .concat()
        };
        self.gap.map(shade).unwrap_or_default()
    }
}
