//! Drawing lines and arrows, and moving their points.

use std::sync::Arc;

use super::{
    Cursor, Outcome, Phase, PointerEvent, PointerSample, SNAP_ANGLE, Timing, ToolContext, ToolGroup,
    ToolInfo, ToolState,
};
use crate::board::Missing;
use crate::board::ops::bindings::{aim, anchor_at, target_boxes};
use crate::document::{Line, Object, ObjectKind, Route};
use crate::editor::ground::visible_ink;
use crate::editor::selection::Handle;
use crate::render::OverlayShape;

/// A bend that is dragged to within this many logical pixels of the straight way is taken out.
const STRAIGHTENING_REACH: f64 = 5.0;
use crate::editor::{StyleKind, actions::Action, selection::DragPreview};
use crate::geometry::hit::Sweep;
use crate::geometry::{Disc, Placement, WorldPoint, WorldVector};

pub(super) const LINE: ToolInfo = ToolInfo {
    name: ("line", "Line", "L"),
    icon: "M5 19L19 5",
    group: ToolGroup::Shapes,
    style: StyleKind::Line,
    cursor: Cursor::Crosshair,
    timing: Timing::Independent,
    start: || Box::new(LineTool::new(StyleKind::Line, None)),
};

pub(super) const ARROW: ToolInfo = ToolInfo {
    name: ("arrow", "Arrow", "A"),
    icon: "M5 19L19 5M10.5 5H19v8.5",
    // Its ends attach to items, which a large edit may be moving.
    timing: Timing::InOrder,
    style: StyleKind::Arrow,
    start: || Box::new(LineTool::new(StyleKind::Arrow, None)),
    ..LINE
};

pub(super) struct LineTool {
    kind: StyleKind,
    /// With this, it starts here and not where the pointer was pressed.
    from: Option<WorldPoint>,
    preview: Option<Arc<Object>>,
    guides: Vec<OverlayShape>,
}

impl LineTool {
    pub fn new(kind: StyleKind, from: Option<WorldPoint>) -> Self {
        Self { kind, from, preview: None, guides: Vec::new() }
    }
}

/// Lights up what an arrow is attached to.
pub(super) fn target_guides(cx: &ToolContext<'_>, arrow: Option<&Arc<Object>>) -> Vec<OverlayShape> {
    let targets = arrow.and_then(|arrow| arrow.kind.line()).map(|line| target_boxes(&cx.board, line));
    targets
        .into_iter()
        .flatten()
        .flat_map(|place| OverlayShape::halo(place.inflate(4.0 * cx.camera.pixel())))
        .collect()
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
        let from = self.from.unwrap_or(start.at);
        let (end, mut style) = (snapped(from, now), cx.settings.style(self.kind, start.pixel));
        style.color = visible_ink(&cx.board, from.lerp(end, 0.5), style.color);
        let mut line = Line::through(vec![from, end]);
        if self.kind == StyleKind::Arrow {
            line.heads = cx.settings.heads;
            line.set_route(cx.settings.route);
            line.anchors =
                [anchor_at(&mut cx.board, from, start.pixel)?, anchor_at(&mut cx.board, end, now.pixel)?];
            aim(&cx.board, &mut line, style.width)?;
        }
        let z_key = cx.board.layer().next_z_key();
        self.preview = Object::new(z_key, ObjectKind::Line(line), Placement::default(), style).checked().ok();
        self.guides = target_guides(cx, self.preview.as_ref());
        Ok(Vec::new())
    }

    fn guides(&self) -> Vec<OverlayShape> {
        self.guides.clone()
    }

    fn preview(&self) -> Option<DragPreview> {
        self.preview.clone().map(DragPreview::of_object)
    }
}

/// Returns the selected line, with one of its points or a new bend at the pointer.
pub(super) fn with_point_moved(
    cx: &mut ToolContext<'_>,
    handle: Handle,
    to: PointerSample,
) -> Result<Option<Arc<Object>>, Missing> {
    let Some(mut object) = cx.selection.single_object().cloned() else { return Ok(None) };
    let ObjectKind::Line(line) = &mut object.kind else { return Ok(None) };
    let (point, attaches) = match handle {
        Handle::Bend(before) => {
            line.route = if line.points.len() == 2 { Route::Curved } else { line.route };
            line.points.insert(before + 1, to.at);
            (before + 1, false)
        }
        Handle::Point(point) => (point, line.has_heads() || line.anchors != [None; 2]),
        _ => return Ok(None),
    };
    let (last, was_at) = (line.points.len() - 1, line.points[point]);
    let at = snapped(line.points[if point == 0 { 1 } else { point - 1 }], to);
    // A closed outline stays closed.
    line.points.iter_mut().filter(|other| **other == was_at && last > 1).for_each(|other| *other = at);
    line.points[point] = at;
    if point == 0 || point == last {
        line.anchors[usize::from(point == last)] =
            if attaches { anchor_at(&mut cx.board, at, to.pixel)? } else { None };
    } else if line.route == Route::Curved {
        let chord = Sweep {
            from: line.points[point - 1],
            to: line.points[point + 1],
            radius: STRAIGHTENING_REACH * to.pixel,
        };
        if chord.touches([Disc { centre: at, radius: 1e-6 * to.pixel }].into_iter()) {
            line.points.remove(point);
            line.route = if line.points.len() == 2 { Route::Straight } else { line.route };
        }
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
