//! The tools that drag out a closed shape or a frame.

use std::sync::Arc;

use super::{Cursor, Outcome, Phase, PointerEvent, Timing, ToolContext, ToolGroup, ToolInfo, ToolState};
use crate::board::ops;
use crate::document::{Object, ObjectKind, Shape};
use crate::editor::{StyleKind, actions::Action, selection::DragPreview};
use crate::editor::{ground::visible_ink, snapping::Snapper, tool_unit};
use crate::geometry::{Placement, WorldPoint, WorldRect, WorldVector};
use crate::render::OverlayShape;

/// A rectangle has corners of this radius, in the tools' units.
const CORNER_RADIUS: f64 = 4.0;

pub(super) const RECTANGLE: ToolInfo = ToolInfo {
    name: ("rectangle", "Rectangle", "R"),
    icon: "M6 5.5h12a1.5 1.5 0 0 1 1.5 1.5v10a1.5 1.5 0 0 1-1.5 1.5H6A1.5 1.5 0 0 1 4.5 17V7A1.5 1.5 0 0 1 6 5.5z",
    group: ToolGroup::Shapes,
    style: StyleKind::Shape,
    cursor: Cursor::Crosshair,
    timing: Timing::Independent,
    start: || ShapeTool::start(Some(Shape::Rectangle)),
};

pub(super) const ELLIPSE: ToolInfo = ToolInfo {
    name: ("ellipse", "Ellipse", "O"),
    icon: "M12 4.5a7.5 7.5 0 1 0 .01 0z",
    start: || ShapeTool::start(Some(Shape::Ellipse)),
    ..RECTANGLE
};

pub(super) const DIAMOND: ToolInfo = ToolInfo {
    name: ("diamond", "Diamond", "D"),
    icon: "M12 3.5l8.5 8.5-8.5 8.5L3.5 12z",
    start: || ShapeTool::start(Some(Shape::Diamond)),
    ..RECTANGLE
};

pub(super) const TRIANGLE: ToolInfo = ToolInfo {
    name: ("triangle", "Triangle", "Shift+T"),
    icon: "M12 4.5l8.5 14.5h-17z",
    start: || ShapeTool::start(Some(Shape::Triangle)),
    ..RECTANGLE
};

pub(super) const CYLINDER: ToolInfo = ToolInfo {
    name: ("cylinder", "Cylinder", "Y"),
    icon: "M5.5 7a6.5 2.6 0 1 0 13 0a6.5 2.6 0 1 0-13 0v10a6.5 2.6 0 0 0 13 0V7",
    start: || ShapeTool::start(Some(Shape::Cylinder)),
    ..RECTANGLE
};

pub(super) const FRAME: ToolInfo = ToolInfo {
    name: ("frame", "Frame", "W"),
    icon: "M7.5 3.5v17M16.5 3.5v17M3.5 7.5h17M3.5 16.5h17",
    group: ToolGroup::Other,
    style: StyleKind::None,
    timing: Timing::InOrder,
    start: || ShapeTool::start(None),
    ..RECTANGLE
};

#[derive(Default)]
struct ShapeTool {
    /// Without a shape, it draws a frame.
    shape: Option<Shape>,
    corner: WorldPoint,
    snapper: Snapper,
    preview: Option<Arc<Object>>,
}

impl ShapeTool {
    fn start(shape: Option<Shape>) -> Box<dyn ToolState> {
        Box::new(Self { shape, ..Self::default() })
    }

    fn drag(&mut self, cx: &ToolContext<'_>, PointerEvent { start, now, .. }: PointerEvent) -> Object {
        let mut size = self.snapper.point(cx, now) - self.corner;
        if now.shift {
            let side = size.x.abs().max(size.y.abs());
            size = WorldVector::new(side.copysign(size.x), side.copysign(size.y));
        }
        let (rect, unit) =
            (WorldRect::from_points([self.corner, self.corner + size]), tool_unit(start.pixel));
        let (z_key, mut style) =
            (cx.board.layer().next_z_key(), cx.settings.style(StyleKind::Shape, start.pixel));
        let Some(shape) = self.shape else {
            let title = format!("Frame {}", cx.board.layer().page_finder().frames.len() + 1);
            return Object {
                tags: cx.board.tags_for_new(None),
                ..Object::frame(z_key, rect, title, unit).fitted()
            };
        };
        style.color = visible_ink(&cx.board, start.at, style.color);
        let corner_radius = if shape == Shape::Rectangle { CORNER_RADIUS * unit } else { 0.0 };
        Object::new(z_key, ObjectKind::Shape { shape, corner_radius }, Placement::upright(rect), style)
    }
}

impl ToolState for ShapeTool {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        Ok(match (event.phase, self.preview.clone()) {
            (Phase::Press, _) => {
                self.corner = self.snapper.point(cx, event.start);
                vec![Action::Deselect]
            }
            (Phase::Move, _) if event.has_moved => {
                self.preview = self.drag(cx, event).checked().ok();
                Vec::new()
            }
            (Phase::Release, Some(frame)) if frame.kind.is_frame() => {
                let preview = Action::ShowUntilPainted(DragPreview::of_object(frame.clone()));
                vec![preview, Action::Commit(ops::place_frame(&cx.board, frame)?)]
            }
            (Phase::Release, Some(shape)) => vec![Action::placing(cx, &shape)],
            _ => Vec::new(),
        })
    }

    fn guides(&self) -> Vec<OverlayShape> {
        self.snapper.guides()
    }

    fn preview(&self) -> Option<DragPreview> {
        self.preview.clone().map(DragPreview::of_object)
    }
}
