//! Dragging the selection or one of its handles.

use std::sync::Arc;

use super::line::{self, LineTool};
use super::{Outcome, Phase, PointerEvent, PointerSample, ToolContext, ToolState};
use crate::board::{Missing, Transaction, ops};
use crate::document::{Item, Object};
use crate::editor::StyleKind;
use crate::editor::actions::Action;
use crate::editor::selection::{DragPreview, Handle, SelectionDrag, crop};
use crate::editor::snapping::Snapper;
use crate::geometry::{Transform, WorldRect};
use crate::render::OverlayShape;

/// Returns the state for the rest of the gesture, and what must be done at its start.
pub(super) fn start(
    cx: &ToolContext<'_>,
    handle: Handle,
    event: PointerEvent,
) -> Result<(Box<dyn ToolState>, Action), Missing> {
    let (selection, snapper) = (cx.selection, Snapper::default());
    let reshaping =
        || Box::new(Reshaping { handle, snapper: Snapper::default(), object: None, guides: Vec::new() });
    Ok(match (handle, &selection.single) {
        (Handle::Connect(..), Some((_, shape))) => {
            (Box::new(LineTool::new(StyleKind::Arrow, Some(shape.place.centre))), Action::Deselect)
        }
        (Handle::Edge(..), Some(_)) if selection.is_cropping => {
            (reshaping(), Action::Hide(Default::default()))
        }
        (Handle::Point(_) | Handle::Bend(_) | Handle::Edge(..), Some((key, object)))
            if object.kind.is_frame() || !matches!(handle, Handle::Edge(..)) =>
        {
            (reshaping(), Action::Hide([*key].into_iter().collect()))
        }
        _ => {
            let drag = SelectionDrag::new(&cx.board, selection, handle == Handle::Inside && event.now.alt)?;
            let hide = Action::Hide(drag.keys_to_hide());
            (Box::new(Moving { handle, snapper, drag }), hide)
        }
    })
}

/// Returns the pointer where it puts the dragged edge, or the whole selection, in line with something.
fn snapped(
    cx: &ToolContext<'_>,
    snapper: &mut Snapper,
    handle: Handle,
    event: PointerEvent,
    copies: bool,
) -> PointerSample {
    let (selection, moved) = (cx.selection, event.now.at - event.start.at);
    let (rect, axes) = match (handle, selection.snap_box, selection.frame) {
        (Handle::Inside, Some(rect), _) => {
            let is_level = moved.x.abs() > moved.y.abs();
            let axes = if event.now.shift { [is_level, !is_level] } else { [true; 2] };
            (rect.translate(moved.component_mul(axes.map(f64::from).into())), axes)
        }
        (Handle::Edge(x, y), Some(_), Some(frame))
            if frame.angle == 0.0 && (x * y == 0.0 || (selection.resizes_freely() && !event.now.shift)) =>
        {
            let at = frame.at(x, y) + moved.component_mul((x.abs(), y.abs()).into());
            (WorldRect::new(at, at), [x != 0.0, y != 0.0])
        }
        _ => return event.now,
    };
    let ignored = if copies { &Default::default() } else { &selection.keys };
    PointerSample { at: event.now.at + snapper.snap(cx, ignored, rect, axes, event.now), ..event.now }
}

/// The whole selection is moved, copied, scaled or rotated.
struct Moving {
    handle: Handle,
    snapper: Snapper,
    drag: SelectionDrag,
}

impl ToolState for Moving {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        if event.phase != Phase::Release {
            let to = snapped(cx, &mut self.snapper, self.handle, event, self.drag.copies);
            self.drag.move_to(cx.selection.patch_for_drag(self.handle, event.start.at, to));
            return Ok(Vec::new());
        }
        let moved = self.drag.transaction(&cx.board).map(|moved| moved.dropped(&cx.board, &cx.camera));
        Ok(moved.map_or(Vec::new(), |moved| {
            vec![Action::ShowUntilPainted(self.drag.preview.clone()), Action::CommitAndSelect(moved)]
        }))
    }

    fn preview(&self) -> Option<DragPreview> {
        Some(self.drag.preview.clone())
    }

    fn guides(&self) -> Vec<OverlayShape> {
        self.snapper.guides()
    }
}

/// One object changes by itself: a line's point moves, a frame gets a new box, or a picture is cropped.
struct Reshaping {
    handle: Handle,
    snapper: Snapper,
    object: Option<Arc<Object>>,
    guides: Vec<OverlayShape>,
}

impl Reshaping {
    fn follow(&mut self, cx: &mut ToolContext<'_>, old: &Object, event: PointerEvent) -> Result<(), Missing> {
        match self.handle {
            Handle::Edge(x, y) if cx.selection.is_cropping => {
                self.object =
                    crop::cropped(old, (x, y), event.now.at - event.start.at, event.now.pixel).checked().ok();
                self.guides = self.object.as_deref().map(crop::guides).unwrap_or_default();
            }
            Handle::Edge(..) => {
                let to = snapped(cx, &mut self.snapper, self.handle, event, false);
                let by: Transform = cx.selection.patch_for_drag(self.handle, event.start.at, to).by;
                (self.object, self.guides) =
                    (old.transformed(&by, true).checked().ok(), self.snapper.guides());
            }
            _ => {
                self.object = line::with_point_moved(cx, self.handle, event.now)?;
                self.guides = line::target_guides(cx, self.object.as_ref());
            }
        }
        Ok(())
    }
}

impl ToolState for Reshaping {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let Some((key, old)) = &cx.selection.single else { return Ok(Vec::new()) };
        let changed = match (event.phase, self.object.clone()) {
            (Phase::Release, Some(frame)) if frame.kind.is_frame() => ops::place_frame(&cx.board, frame)?,
            (Phase::Release, Some(new)) => Transaction::replace(vec![*key], vec![Item::Object(new)]),
            (Phase::Release, None) => return Ok(Vec::new()),
            _ => return self.follow(cx, old, event).map(|()| Vec::new()),
        };
        let preview = Action::ShowUntilPainted(self.preview().unwrap_or_default());
        Ok(match old.kind.is_frame() {
            true => vec![preview, Action::Commit(changed), Action::SelectFrame(old.z_key.id)],
            false => vec![preview, Action::CommitAndSelect(changed)],
        })
    }

    fn preview(&self) -> Option<DragPreview> {
        let shown = self.object.iter().filter(|object| !object.kind.is_image()).cloned().collect();
        Some(DragPreview { objects: shown, ..DragPreview::default() })
    }

    fn guides(&self) -> Vec<OverlayShape> {
        self.guides.clone()
    }
}
