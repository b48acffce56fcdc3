//! The handles around the selection, and what dragging each of them does.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use euclid::Angle;

use super::Selection;
use crate::document::{ItemPatch, Line, Object, ObjectKind, Route, turned_square};
use crate::editor::tools::{Cursor, PointerSample, SNAP_ANGLE};
use crate::geometry::{Placement, Transform, WorldPoint, WorldSize, WorldVector, about};

/// These distances are in logical pixels.
const FRAME_MARGIN: f64 = 4.0;
const ROTATION_HANDLE_OFFSET: f64 = 24.0;
const HANDLE_RADIUS: f64 = 8.0;
const CONNECT_HANDLE_OFFSET: f64 = 22.0;
/// A shorter stretch of a line has no handle to bend it by.
const SHORTEST_BENDABLE: f64 = 48.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Handle {
    Inside,
    /// Each number is -1, 0 or 1, which together name a corner or the middle of a side.
    Edge(f64, f64),
    Rotation,
    /// A single line is edited by its points.
    Point(usize),
    /// It adds a bend after the point with this index.
    Bend(usize),
    /// It adds a connected shape in this direction, or draws an arrow.
    Connect(f64, f64),
}

impl Selection {
    /// Returns the frame as it is drawn. An arrow or a straight line has none.
    pub(in crate::editor) fn outline(&self, by: &Transform, pixel: f64) -> Option<Placement> {
        let is_straight = self.editable_line().is_some_and(|line| line.points.len() == 2 || line.has_heads())
            && !self.info.is_locked;
        if is_straight { None } else { Some(self.frame?.transformed(by).inflate(FRAME_MARGIN * pixel)) }
    }

    /// Returns a single line that is simple enough to be edited by its points.
    fn editable_line(&self) -> Option<&Line> {
        self.single_object()?.kind.line().filter(|line| line.points.len() <= 12)
    }

    /// Returns the shape or the sticky note that another can be added next to.
    pub(in crate::editor) fn connectable(&self) -> Option<&Object> {
        self.single_object()
            .filter(|object| matches!(object.kind, ObjectKind::Shape { .. } | ObjectKind::Note))
    }

    pub(in crate::editor) fn handles(&self, pixel: f64) -> Vec<(Handle, WorldPoint)> {
        let (Some(frame), false) = (self.frame, self.info.is_locked || self.is_highlight()) else {
            return Vec::new();
        };
        if let Some(line) = self.editable_line() {
            let points = line.points.iter().enumerate().map(|(index, &point)| (Handle::Point(index), point));
            if line.route == Route::Elbow {
                return points.step_by(line.points.len() - 1).collect();
            }
            let is_long = |&index: &usize| {
                line.points[index].distance_to(line.points[index + 1]) > SHORTEST_BENDABLE * pixel
            };
            let bends = (0..line.points.len() - 1)
                .filter(is_long)
                .map(|index| (Handle::Bend(index), line.halfway(index)));
            return points.chain(bends).collect();
        }
        let outline = frame.inflate(FRAME_MARGIN * pixel);
        let up = outline.to_world().transform_vector(WorldVector::new(0.0, -ROTATION_HANDLE_OFFSET * pixel));
        let is_plain_text =
            self.single_object().is_some_and(|object| matches!(object.kind, ObjectKind::Text { .. }));
        let has_room = |length: f64| {
            length > 40.0 * pixel
                && self.pages.is_none()
                && !self.single_object().is_some_and(|it| it.kind.has_only_color())
        };
        let mut edges = vec![(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        if is_plain_text || has_room(outline.size.height) {
            edges.extend([(-1.0, 0.0), (1.0, 0.0)]);
        }
        if !is_plain_text && has_room(outline.size.width) {
            edges.extend([(0.0, -1.0), (0.0, 1.0)]);
        }
        let edges = edges.into_iter().map(|(x, y)| (Handle::Edge(x, y), outline.at(x, y)));
        let around = outline.inflate(CONNECT_HANDLE_OFFSET * pixel);
        let connects = self.connectable().is_some() && frame.angle == 0.0;
        let sides = [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)].into_iter().filter(|_| connects);
        let rotation = (Handle::Rotation, outline.at(0.0, -1.0) + up);
        // The handle for rotating has the place above.
        let sides = sides.map(|(x, y)| (Handle::Connect(x, y), around.at(x, y)));
        edges.chain(sides).chain((!self.is_frame() && !self.is_cropping).then_some(rotation)).collect()
    }

    pub(in crate::editor) fn handle_at(&self, at: WorldPoint, pixel: f64) -> Option<Handle> {
        let (Some(frame), false) = (self.frame, self.info.is_locked) else { return None };
        // On something small the handles would leave nothing to drag it by.
        let is_well_inside = self.editable_line().is_none() && frame.inflate(-pixel).contains(at);
        let distances =
            self.handles(pixel).into_iter().map(|(handle, place)| (handle, place.distance_to(at)));
        match distances.min_by(|(_, a), (_, b)| a.total_cmp(b)) {
            Some((handle, distance)) if !is_well_inside && distance <= HANDLE_RADIUS * pixel => Some(handle),
            _ => frame.inflate(FRAME_MARGIN * pixel).contains(at).then_some(Handle::Inside),
        }
    }

    pub(in crate::editor) fn cursor_for(&self, handle: Handle) -> Cursor {
        match handle {
            Handle::Inside | Handle::Point(_) | Handle::Bend(_) => Cursor::Move,
            Handle::Connect(..) => Cursor::Link,
            Handle::Rotation => Cursor::Grab,
            Handle::Edge(x, y) => {
                let angle = y.atan2(x) + self.frame.unwrap_or_default().angle;
                Cursor::Resize((angle / FRAC_PI_4).round().rem_euclid(4.0) as u8)
            }
        }
    }

    pub(in crate::editor) fn patch_for_drag(
        &self,
        handle: Handle,
        from: WorldPoint,
        to: PointerSample,
    ) -> ItemPatch {
        let (frame, mut moved) = (self.frame.unwrap_or_default(), to.at - from);
        match handle {
            Handle::Inside | Handle::Point(_) | Handle::Bend(_) | Handle::Connect(..) => {
                if to.shift {
                    *(if moved.x.abs() > moved.y.abs() { &mut moved.y } else { &mut moved.x }) = 0.0;
                }
                ItemPatch::moving(moved.to_transform())
            }
            Handle::Rotation => {
                let bearing = |point: WorldPoint| (point.y - frame.centre.y).atan2(point.x - frame.centre.x);
                let angle = bearing(to.at) - bearing(from);
                let snapped = ((frame.angle + angle) / SNAP_ANGLE).round() * SNAP_ANGLE - frame.angle;
                self.rotation(if to.shift { snapped } else { angle })
            }
            Handle::Edge(x, y) => {
                let (pulled, size) =
                    (frame.to_local(frame.centre + moved), frame.size.max(WorldSize::splat(to.pixel)));
                // It stops short of nothing, from which it could not be scaled back.
                let factor =
                    |pull: f64, length: f64| (1.0 + pull / length).max((2.0 * to.pixel / length).min(1.0));
                let (across, down) = (factor(x * pulled.x, size.width), factor(y * pulled.y, size.height));
                let is_even = x != 0.0 && y != 0.0 && (to.shift || !self.resizes_freely());
                let even = (across * size.width + down * size.height) / (size.width + size.height);
                self.stretch(frame.at(-x, -y), if is_even { (even, even) } else { (across, down) })
            }
        }
    }

    /// One shape, note or frame changes its box. Anything else is magnified.
    pub(in crate::editor) fn resizes_freely(&self) -> bool {
        self.single_object()
            .is_some_and(|object| object.kind.has_line() || matches!(object.kind, ObjectKind::Note))
    }

    /// Stretches along the frame's own axes.
    pub(in crate::editor) fn stretch(&self, fixed: WorldPoint, (across, down): (f64, f64)) -> ItemPatch {
        let angle = Angle::radians(if across == down { 0.0 } else { self.frame.unwrap_or_default().angle });
        let change = Transform::rotation(-angle).then_scale(across, down).then_rotate(angle);
        let keeps_weight = across != down || self.resizes_freely();
        ItemPatch { keeps_weight, ..ItemPatch::moving(about(fixed, change)) }
    }

    /// Pages turn by whole quarters, and on their own spot whatever notes stand in their margins.
    pub(in crate::editor) fn rotation(&self, angle: f64) -> ItemPatch {
        ItemPatch::moving(match self.pages {
            Some(pages) => {
                let quarters = turned_square((angle / FRAC_PI_2).round().rem_euclid(4.0) as u8);
                about(pages.center(), Transform { m31: 0.0, m32: 0.0, ..quarters })
            }
            None => about(self.frame.unwrap_or_default().centre, Transform::rotation(Angle::radians(angle))),
        })
    }
}
