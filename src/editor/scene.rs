//! What the editor shows above the board, and the shape of the pointer.

use super::dragging::{Drag, Kind};
use super::gestures::{Gesture, Held};
use super::selection::Handle;
use super::{Editor, Selection, Tool};
use crate::geometry::{Placement, Transform};
use crate::render::{DraggedItems, Overlay, OverlayShape, Preview};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cursor {
    Tool(Tool),
    Move,
    /// Along a line at this many eighths of a turn from level, from 0 to 3.
    Resize(u8),
    Turn,
    Text,
    Link,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Viewer {
    /// The window that the editor works in.
    Own,
    Other,
    /// It sees what is made and the laser, but no frames, handles or carets.
    Audience,
}

impl Editor {
    pub fn is_inking(&self) -> bool {
        matches!(self.gesture, Some(Held { gesture: Gesture::Drawing(_), .. }))
    }

    /// The stroke being drawn, exactly as it would be stored now.
    pub fn wet_stroke(&self) -> Option<crate::document::Strokes> {
        let Some(Held { gesture: Gesture::Drawing(inking), .. }) = &self.gesture else { return None };
        Some(inking.stroke())
    }

    pub fn scene(&self, viewer: Viewer) -> Overlay {
        let mut scene = Overlay::default();
        self.carried().inspect(|carried| carried.add_to(&mut scene));
        let mut preview = match self.drag.as_ref().map(|drag| &drag.kind) {
            Some(Kind::Shaping { preview, .. } | Kind::Bending { preview, .. }) => preview.clone(),
            _ => None,
        };
        if let Some(Held { gesture: Gesture::Drawing(inking), .. }) = &self.gesture {
            preview = inking.shape();
            scene.wet = preview.is_none().then(|| inking.stroke());
        }
        scene.guides.extend(preview.map(|object| OverlayShape::Preview(Preview(object))));
        scene.guides.extend(self.curtains().into_iter().filter(|_| viewer != Viewer::Other));
        scene.guides.extend(self.passage_guides());
        if viewer != Viewer::Audience {
            scene.guides.extend(self.typing.iter().flat_map(|typing| typing.guides()));
            self.add_selection(&mut scene.guides);
        }
        let pointer = self.pointer.filter(|_| self.active_tool() == Tool::Laser);
        scene.guides.extend(self.laser.guides(pointer.map(|at| self.camera.view().to_world(at)), self.now));
        scene
    }

    pub fn lifted(&self) -> Option<DraggedItems> {
        let mut scene = Overlay::default();
        self.carried()?.add_to(&mut scene);
        scene.lifted
    }

    fn carried(&self) -> Option<&super::carrying::Carried> {
        match &self.drag {
            Some(Drag { kind: Kind::Handle(_, Some(carried)), .. }) => Some(carried),
            _ => self.landing.as_ref(),
        }
    }

    fn add_selection(&self, guides: &mut Vec<OverlayShape>) {
        let around = |frame: Placement| {
            OverlayShape::path(&[&frame.corners()[..], &frame.corners()[..1]].concat()).collect::<Vec<_>>()
        };
        let is_moving = match self.drag.as_ref().filter(|drag| drag.has_moved).map(|drag| (drag, &drag.kind))
        {
            Some((drag, Kind::Box | Kind::Writing(_) | Kind::Lifting)) => {
                guides.extend(around(Placement::upright(drag.rect())));
                false
            }
            Some((_, Kind::Lasso(points))) => {
                guides.extend(OverlayShape::path(points));
                false
            }
            Some((_, Kind::Bending { .. })) => return,
            Some((_, Kind::Handle(..))) => true,
            _ => self.waiting.revision.is_some(),
        };
        let Some(frame) = self.selection.frame() else { return };
        let by =
            self.carried().filter(|_| is_moving).map_or(Transform::identity(), |carried| carried.revision.by);
        if self
            .selection
            .line_points()
            .is_none_or(|points| points.len() > 2 || self.selection.contents.is_locked)
        {
            guides.extend(around(Selection::outline(frame.transformed(&by), self.pixel())));
        }
        guides.extend(
            self.selection
                .handles(self.pixel())
                .into_iter()
                .filter(|_| !is_moving)
                .map(|handle| OverlayShape::Handle(handle.1)),
        );
    }

    pub fn cursor(&self) -> Cursor {
        let (tool, at) = (self.active_tool(), self.spot());
        let grip = match self.drag.as_ref().map(|drag| &drag.kind) {
            Some(Kind::Handle(grip, _)) => Some(*grip),
            Some(Kind::Caret | Kind::Passage { .. }) => return Cursor::Text,
            _ if self.gesture.is_some() => return Cursor::Tool(tool),
            _ => self.selection.grip_at(at, self.pixel()).filter(|_| tool != Tool::Hand),
        };
        match grip {
            Some(Handle::Inside | Handle::Point(_)) => Cursor::Move,
            Some(Handle::Turn) => Cursor::Turn,
            Some(Handle::Edge(x, y)) => {
                let angle = y.atan2(x) + self.selection.frame().map_or(0.0, |frame| frame.angle);
                Cursor::Resize((angle / std::f64::consts::FRAC_PI_4).round().rem_euclid(4.0) as u8)
            }
            None if matches!(tool, Tool::Select | Tool::Hand) && self.link_at(at).is_some() => Cursor::Link,
            None if tool == Tool::Select && self.letter_at(at, true).is_some() => Cursor::Text,
            None => Cursor::Tool(tool),
        }
    }
}
