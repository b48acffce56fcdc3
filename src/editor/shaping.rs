//! Making lines, arrows, rectangles and ellipses, and bending lines.

use std::sync::Arc;

use super::carrying::Carried;
use super::effects::Missing;
use super::finding::REACH;
use super::spot::{EVEN_ANGLE, PointerSample};
use super::{Editor, Tool};
use crate::document::{Anchor, ArrowHead, Item, Line, Object, ObjectKind, Shape};
use crate::geometry::hit::Sweep;
use crate::geometry::{Placement, WorldPoint, WorldRect, WorldVector};

/// In logical pixels: a rectangle's corners, and half of a shape that the keyboard makes.
const CORNER_RADIUS: f64 = 4.0;
const HALF_SHAPE: WorldVector = WorldVector::new(80.0, 50.0);

impl Editor {
    /// `None` if it would leave the board.
    pub(super) fn shape(
        &mut self,
        tool: Tool,
        start: PointerSample,
        end: PointerSample,
    ) -> Result<Option<Arc<Object>>, Missing> {
        let (style, reach) = (self.kit.style(tool, start.pixel), end.at - start.at);
        let side = reach.x.abs().max(reach.y.abs());
        let corner = if end.shift {
            start.at + WorldVector::new(side.copysign(reach.x), side.copysign(reach.y))
        } else {
            end.at
        };
        let figure = match tool {
            Tool::Rectangle => {
                ObjectKind::Shape { shape: Shape::Rectangle, corner_radius: CORNER_RADIUS * start.pixel }
            }
            Tool::Ellipse => Shape::Ellipse.into(),
            _ => {
                let mut line = Line::through(vec![start.at, at_even_angle(start.at, end)]);
                if tool == Tool::Arrow {
                    line.heads[1] = ArrowHead::Arrow;
                    line.anchors =
                        [self.anchor_at(start.at, start.pixel)?, self.anchor_at(line.points[1], end.pixel)?];
                    self.aim(&mut line, style.width)?;
                }
                ObjectKind::Line(line)
            }
        };
        let place = Placement::upright(WorldRect::from_points([start.at, corner]));
        Ok(Object::new(self.layer.ids().allocate(), figure, place, style).checked().ok())
    }

    /// Joins the current undo step.
    pub(super) fn place(&mut self, object: Arc<Object>) {
        if self.waiting.revision.is_none() {
            self.landing = Some(Carried::showing(object.clone()));
        }
        self.just_placed = self.replace(Vec::new(), vec![Item::Object(object)]).pop();
    }

    pub(super) fn use_tool_in_view(&mut self) -> Result<(), Missing> {
        let (centre, pixel) = (self.camera.centre(), self.pixel());
        let half = if matches!(self.tool, Tool::Line | Tool::Arrow) {
            WorldVector::new(HALF_SHAPE.x, 0.0)
        } else {
            HALF_SHAPE
        } * pixel;
        let spot = |at| PointerSample { at, pixel, shift: false, alt: false };
        if matches!(self.tool, Tool::Text | Tool::Note) {
            self.start_text(self.tool, WorldRect::new(centre, centre), pixel);
        } else if self.tool.is_shape()
            && let Some(object) = self.shape(self.tool, spot(centre - half), spot(centre + half))?
        {
            let keys = self.replace(Vec::new(), vec![Item::Object(object)]);
            self.history.end_step();
            self.select(keys);
        }
        Ok(())
    }

    /// The selected line, with one of its points at the pointer.
    pub(super) fn bend(&mut self, point: usize, spot: PointerSample) -> Result<Option<Arc<Object>>, Missing> {
        let Some(mut object) = self.selection.single.as_ref().map(|single| Object::clone(&single.1)) else {
            return Ok(None);
        };
        let ObjectKind::Line(line) = &mut object.kind else { return Ok(None) };
        let (last, was_at) = (line.points.len() - 1, line.points[point]);
        let to = at_even_angle(line.points[if point == 0 { 1 } else { point - 1 }], spot);
        // A closed outline stays closed.
        line.points.iter_mut().filter(|other| **other == was_at && last > 1).for_each(|other| *other = to);
        line.points[point] = to;
        if point == 0 || point == last {
            line.anchors[usize::from(point == last)] =
                if line.has_heads() { self.anchor_at(to, spot.pixel)? } else { None };
        }
        self.aim(line, object.style.width)?;
        Ok(object.checked().ok())
    }

    pub(super) fn finish_bend(&mut self, bent: Option<Arc<Object>>) {
        self.hide(Default::default());
        if let Some(bent) = bent {
            self.landing = Some(Carried::showing(bent.clone()));
            let keys = self.replace(self.selection.keys.iter().copied().collect(), vec![Item::Object(bent)]);
            self.history.end_step();
            self.select(keys);
        }
    }

    fn aim(&self, line: &mut Line, width: f32) -> Result<(), Missing> {
        let targets = [self.target_of(line.anchors[0])?, self.target_of(line.anchors[1])?];
        line.anchors = [0, 1].map(|end| line.anchors[end].filter(|_| targets[end].is_some()));
        line.aim(targets.each_ref().map(|target| target.as_ref()?.1.as_deref()), width);
        Ok(())
    }

    /// What an arrow's end would attach to: the smallest thing there, or else the page.
    fn anchor_at(&mut self, at: WorldPoint, pixel: f64) -> Result<Option<Anchor>, Missing> {
        let sweep = Sweep::at(at, 2.0 * REACH * pixel);
        let keys = self.touched_by(sweep, |object| {
            !matches!(object.kind, ObjectKind::Line(_))
                && (object.encloses(at) || object.line_touches(&sweep))
        })?;
        let sized = keys.into_iter().filter_map(|key| Some((key, self.layer.get(key)?)));
        let smallest = sized.min_by(|a, b| a.1.exact_bounds().area().total_cmp(&b.1.exact_bounds().area()));
        let Some((key, item)) = smallest else {
            return Ok(self.page_at(at).map(|(_, page)| Anchor { target: page.z_key.id, focus: at }));
        };
        let bounds = item.exact_bounds();
        let focus = match item.object() {
            // From its edge or near its middle, an arrow is meant for the shape as a whole.
            Some(object)
                if !object.kind.is_image()
                    && (!object.encloses(at)
                        || at.distance_to(object.place.centre)
                            < 0.2 * bounds.width().min(bounds.height())) =>
            {
                object.place.centre
            }
            _ => at.clamp(bounds.min.lerp(bounds.max, 0.01), bounds.min.lerp(bounds.max, 0.99)),
        };
        Ok(self.z_key_of(key).map(|z_key| Anchor { target: z_key.id, focus }))
    }
}

fn at_even_angle(from: WorldPoint, to: PointerSample) -> WorldPoint {
    let reach = to.at - from;
    let (sine, cosine) = ((reach.y.atan2(reach.x) / EVEN_ANGLE).round() * EVEN_ANGLE).sin_cos();
    if to.shift { from + WorldVector::new(cosine, sine) * reach.length() } else { to.at }
}
