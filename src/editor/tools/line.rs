//! Drawing lines and arrows, and moving their points.

use std::sync::Arc;

use super::{
    Cursor, Outcome, Phase, PointerEvent, PointerSample, SNAP_ANGLE, Timing, ToolContext, ToolGroup,
    ToolInfo, ToolState,
};
use crate::board::Missing;
use crate::board::ops::bindings::{aim, anchor_at};
use crate::document::{ArrowHead, Line, Object, ObjectKind};
use crate::editor::{StyleKind, actions::Action, selection::DragPreview};
use crate::geometry::{Placement, WorldPoint, WorldVector};

pub(super) const LINE: ToolInfo = ToolInfo {
    name: ("line", "Line", "L"),
    icon: "M5 19L19 5",
    group: ToolGroup::Shapes,
    style: StyleKind::Line,
    cursor: Cursor::Crosshair,
    timing: Timing::Independent,
    start: || Box::new(LineTool { head: ArrowHead::None, preview: None }),
};

pub(super) const ARROW: ToolInfo = ToolInfo {
    name: ("arrow", "Arrow", "A"),
    icon: "M5 19L19 5M10.5 5H19v8.5",
    // Its ends attach to items, which a large edit may be moving.
    timing: Timing::InOrder,
    start: || Box::new(LineTool { head: ArrowHead::Arrow, preview: None }),
    ..LINE
};

struct LineTool {
    head: ArrowHead,
    preview: Option<Arc<Object>>,
}

impl ToolState for LineTool {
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
        let (end, style) = (snapped(start.at, now), cx.settings.style(StyleKind::Line, start.pixel));
        let mut line = Line { heads: [ArrowHead::None, self.head], ..Line::through(vec![start.at, end]) };
        if line.has_heads() {
            line.anchors =
                [anchor_at(&mut cx.board, start.at, start.pixel)?, anchor_at(&mut cx.board, end, now.pixel)?];
            aim(&cx.board, &mut line, style.width)?;
        }
        let z_key = cx.board.layer().next_z_key();
        self.preview = Object::new(z_key, ObjectKind::Line(line), Placement::default(), style).checked().ok();
        Ok(Vec::new())
    }

    fn preview(&self) -> Option<DragPreview> {
        self.preview.clone().map(DragPreview::of_object)
    }
}

/// Returns the selected line, with one of its points at the pointer.
pub(super) fn with_point_moved(
    cx: &mut ToolContext<'_>,
    point: usize,
    to: PointerSample,
) -> Result<Option<Arc<Object>>, Missing> {
    let Some(mut object) = cx.selection.single_object().cloned() else { return Ok(None) };
    let ObjectKind::Line(line) = &mut object.kind else { return Ok(None) };
    let (last, was_at) = (line.points.len() - 1, line.points[point]);
    let at = snapped(line.points[if point == 0 { 1 } else { point - 1 }], to);
    // A closed outline stays closed.
    line.points.iter_mut().filter(|other| **other == was_at && last > 1).for_each(|other| *other = at);
    line.points[point] = at;
    if point == 0 || point == last {
        line.anchors[usize::from(point == last)] =
            if line.has_heads() { anchor_at(&mut cx.board, at, to.pixel)? } else { None };
    }
    aim(&cx.board, line, object.style.width)?;
    Ok(object.checked().ok())
}

/// With Shift, a line keeps to even angles.
fn snapped(from: WorldPoint, to: PointerSample) -> WorldPoint {
    let reach = to.at - from;
    let (sine, cosine) = ((reach.y.atan2(reach.x) / SNAP_ANGLE).round() * SNAP_ANGLE).sin_cos();
    if to.shift { from + WorldVector::new(cosine, sine) * reach.length() } else { to.at }
}
