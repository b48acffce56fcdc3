//! The tools that drag out a closed shape.

use std::sync::Arc;

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::document::{Object, ObjectKind, Shape};
use crate::editor::{StyleKind, actions::Action, selection::DragPreview};
use crate::geometry::{Placement, WorldRect, WorldVector};

/// A rectangle has corners of this radius, in logical pixels.
const CORNER_RADIUS: f64 = 4.0;

pub(super) const RECTANGLE: ToolInfo = ToolInfo {
    name: ("rectangle", "Rectangle", "R"),
    icon: "M6 5.5h12a1.5 1.5 0 0 1 1.5 1.5v10a1.5 1.5 0 0 1-1.5 1.5H6A1.5 1.5 0 0 1 4.5 17V7A1.5 1.5 0 0 1 6 5.5z",
    group: ToolGroup::Shapes,
    style: StyleKind::Shape,
    cursor: Cursor::Crosshair,
    timing: Timing::Independent,
    start: || Box::new(ShapeTool { shape: Shape::Rectangle, preview: None }),
};

pub(super) const ELLIPSE: ToolInfo = ToolInfo {
    name: ("ellipse", "Ellipse", "O"),
    icon: "M12 4.5a7.5 7.5 0 1 0 .01 0z",
    start: || Box::new(ShapeTool { shape: Shape::Ellipse, preview: None }),
    ..RECTANGLE
};

struct ShapeTool {
    shape: Shape,
    preview: Option<Arc<Object>>,
}

impl ToolState for ShapeTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let PointerEvent { start, now, .. } = event;
        match event.phase {
            Phase::Press => return Ok(vec![Action::Deselect]),
            Phase::Release => {
                return Ok(Vec::from_iter(self.preview.take().map(|shape| Action::placing(cx, &shape))));
            }
            Phase::Move if !event.has_moved => return Ok(Vec::new()),
            Phase::Move => {}
        }
        let mut size = now.at - start.at;
        if now.shift {
            let side = size.x.abs().max(size.y.abs());
            size = WorldVector::new(side.copysign(size.x), side.copysign(size.y));
        }
        let corner_radius = if self.shape == Shape::Rectangle { CORNER_RADIUS * start.pixel } else { 0.0 };
        let kind = ObjectKind::Shape { shape: self.shape, corner_radius };
        let place = Placement::upright(WorldRect::from_points([start.at, start.at + size]));
        let style = cx.settings.style(StyleKind::Shape, start.pixel);
        self.preview = Object::new(cx.board.layer().next_z_key(), kind, place, style).checked().ok();
        Ok(Vec::new())
    }

    fn preview(&self) -> Option<DragPreview> {
        self.preview.clone().map(DragPreview::of_object)
    }
}
