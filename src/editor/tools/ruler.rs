//! The ruler. It lies on the screen and not on the board, and the pen follows its edges.

use std::f64::consts::PI;

use super::{Outcome, PointerEvent, SNAP_ANGLE, ToolContext, ToolState};
use crate::editor::actions::Action;
use crate::geometry::{Camera, Color, Placement, WorldPoint, WorldSize, WorldVector};
use crate::render::OverlayShape;

/// These lengths are in logical pixels.
const SIZE: WorldSize = WorldSize::new(760.0, 64.0);
/// A stroke that starts this far outside an edge, or inside it, follows that edge.
const OUTER_REACH: f64 = 20.0;
const INNER_REACH: f64 = 12.0;
/// A drag that starts within this of an end turns the ruler.
const END_LENGTH: f64 = 72.0;
const CLOSEST_TICKS: f64 = 6.0;
/// It rests at the even angles that it comes this near to, in radians.
const SNAP_REACH: f64 = PI / 120.0;
const MILLIMETRE: f64 = 96.0 / 25.4;
const BODY: Color = Color::rgb(0xdfe6f5).with_alpha(0xb0);
const MARKS: Color = Color::rgb(0x5b6477);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ruler {
    /// Its centre lies this many logical pixels from the window's.
    offset: WorldVector,
    /// The angle is clockwise, in radians.
    angle: f64,
}

/// A straight line that a stroke is held to.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    through: WorldPoint,
    direction: WorldVector,
}

impl Edge {
    pub fn nearest(self, to: WorldPoint) -> WorldPoint {
        self.through + self.direction * (to - self.through).dot(self.direction)
    }
}

impl Ruler {
    /// It never leaves the window, however that is resized.
    fn place(self, camera: &Camera) -> Placement {
        let view = camera.view().area(0.0);
        let centre = (camera.centre() + self.offset * camera.pixel()).clamp(view.min, view.max);
        Placement { centre, size: SIZE * camera.pixel(), angle: self.angle }
    }

    /// The result is in logical pixels from its centre, along it and across it.
    fn locate(self, camera: &Camera, at: WorldPoint) -> WorldPoint {
        self.place(camera).to_local(at) / camera.pixel()
    }

    /// Returns the line for a stroke of this width that starts at `at`, if that is near an edge.
    pub(super) fn edge_near(self, camera: &Camera, at: WorldPoint, width: f64) -> Option<Edge> {
        let (local, place) = (self.locate(camera, at), self.place(camera));
        let is_near = (-INNER_REACH..=OUTER_REACH).contains(&(local.y.abs() - SIZE.height / 2.0))
            && local.x.abs() < SIZE.width / 2.0;
        let through = place.at(0.0, (1.0 + width / place.size.height).copysign(local.y));
        is_near.then_some(Edge { through, direction: WorldVector::new(self.angle.cos(), self.angle.sin()) })
    }

    /// Returns the gesture that a press starts, if it is on the ruler.
    pub(in crate::editor) fn grabbed_at(self, camera: &Camera, at: WorldPoint) -> Option<Box<dyn ToolState>> {
        let local = self.locate(camera, at).to_vector().abs();
        let is_on_it = local.x < SIZE.width / 2.0 && local.y < SIZE.height / 2.0 - INNER_REACH;
        let from = Self { offset: (self.place(camera).centre - camera.centre()) / camera.pixel(), ..self };
        is_on_it.then(|| Box::new(RulerDrag { from, turns: local.x > SIZE.width / 2.0 - END_LENGTH }) as _)
    }

    /// Its ticks measure the board in millimetres, or in tens or hundreds of those.
    pub(in crate::editor) fn shapes(self, camera: &Camera) -> Vec<OverlayShape> {
        let place = self.place(camera);
        let line = |from: (f64, f64), to: (f64, f64)| OverlayShape::Line {
            ends: [place.at(from.0, from.1), place.at(to.0, to.1)],
            width: 1.0,
            color: MARKS,
        };
        let mut shapes = vec![OverlayShape::Patch { corners: place.corners(), color: BODY }];
        shapes.extend(
            [-1.0, 1.0]
                .into_iter()
                .flat_map(|side| [line((-1.0, side), (1.0, side)), line((side, -1.0), (side, 1.0))]),
        );
        let step =
            MILLIMETRE * 10f64.powf((CLOSEST_TICKS / 2.0 * camera.pixel() / MILLIMETRE).log10().ceil());
        for tick in 1..(place.size.width / step) as u32 {
            let along = 2.0 * f64::from(tick) * step / place.size.width - 1.0;
            let length = [(10, 0.45), (5, 0.3), (1, 0.16)]
                .into_iter()
                .find(|(every, _)| tick % every == 0)
                .map_or(0.0, |found| found.1);
            shapes.push(line((along, -1.0), (along, length - 1.0)));
        }
        let turning = 1.0 - END_LENGTH / SIZE.width;
        shapes.extend(
            [-turning, turning]
                .map(|along| OverlayShape::Handle(place.at(along, 0.0), crate::render::HandleLook::Ring)),
        );
        shapes
    }
}

struct RulerDrag {
    from: Ruler,
    turns: bool,
}

impl ToolState for RulerDrag {
    fn handle(&mut self, cx: &mut ToolContext<'_>, PointerEvent { start, now, .. }: PointerEvent) -> Outcome {
        let (from, centre) = (self.from, self.from.place(&cx.camera).centre);
        let bearing = |point: WorldPoint| (point.y - centre.y).atan2(point.x - centre.x);
        let angle = from.angle + bearing(now.at) - bearing(start.at);
        let even = (angle / SNAP_ANGLE).round() * SNAP_ANGLE;
        Ok(vec![Action::PlaceRuler(match self.turns {
            true => Ruler {
                angle: if now.shift || (angle - even).abs() < SNAP_REACH { even } else { angle },
                ..from
            },
            false => Ruler {
                offset: from.offset
                    + ((now.on_screen - start.on_screen) / cx.camera.display_scale()).cast_unit(),
                ..from
            },
        })])
    }
}
