//! The pen and the highlighter: from pointer samples to a smooth stroke that passes through all of them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::smoothing::{curve_through, smooth_steps, smooth_tremor};
use super::{
    Cursor, Outcome, Phase, PointerEvent, PointerSample, Timing, ToolContext, ToolGroup, ToolInfo, ToolState,
};
use crate::board::pdf_text::PdfTextSelection;
use crate::board::{Transaction, UndoStep};
use crate::document::{Item, Line, Object, ObjectKind, Sample, Shape, StrokeStyle, Strokes, ZKey};
use crate::editor::{StyleKind, actions::Action, ground::visible_style, selection::DragPreview};
use crate::geometry::{Placement, Recognised, WORLD_LIMIT, WorldPoint, WorldRect, recognise};

pub(super) const PEN: ToolInfo = ToolInfo {
    name: ("pen", "Pen", "P B"),
    icon: "M4 20l1-4.6L16 4.4a2 2 0 0 1 2.8 0l.8.8a2 2 0 0 1 0 2.8L8.6 19zM14 6.5l3.5 3.5",
    group: ToolGroup::Ink,
    style: StyleKind::Pen,
    cursor: Cursor::Pen,
    timing: Timing::Immediate,
    start: || Box::new(Pen::Idle(StyleKind::Pen)),
};

pub(super) const HIGHLIGHTER: ToolInfo = ToolInfo {
    name: ("highlighter", "Highlighter", "M"),
    icon: "M14.5 4l5.5 5.5-7 6.5-5-5zM8 11l-1.2 4.2 2 2L13 16M6.8 15.2L3.5 19H7l1.8-1.8M12.5 20.3h8",
    style: StyleKind::Highlighter,
    start: || Box::new(Pen::Idle(StyleKind::Highlighter)),
    ..PEN
};

/// The lightest touch still leaves this share of the width.
const PRESSURE_FLOOR: f64 = 0.3;
const PRESSURE_CURVE: f64 = 0.75;
/// A dot goes this share of the way to the full width, or that of an i would hardly show.
const DOT_BOOST: f64 = 0.65;
/// A longer stroke goes on as another, which bounds a frame's work and what a crash can cost.
const MOST_SAMPLES: usize = 4000;
/// The ground is looked at in this many places along a stroke.
const GROUND_SAMPLES: usize = 5;

/// A pen that stays within this many pixels for this long is being held still.
const STILL_PIXELS: f64 = 4.0;
const HOLD: Duration = Duration::from_millis(600);
/// Anything smaller is handwriting, in logical pixels. With fewer samples, it is not rough.
const SMALLEST_SHAPE: f64 = 40.0;
const FEWEST_SHAPE_SAMPLES: usize = 8;

enum Pen {
    Idle(StyleKind),
    Drawing(Box<StrokeBuilder>),
    /// The highlighter snaps to a PDF's lines of text.
    Snapping(PdfTextSelection),
}

impl ToolState for Pen {
    fn handle(&mut self, cx: &mut ToolContext<'_>, event: PointerEvent) -> Outcome {
        let PointerEvent { phase, now, has_moved, .. } = event;
        let mut actions = Vec::new();
        match (&mut *self, phase) {
            (&mut Self::Idle(kind), _) => {
                let snaps = kind == StyleKind::Highlighter && cx.settings.snaps;
                *self = match PdfTextSelection::at(&cx.board, now.at, false) {
                    Some(text) if snaps => Self::Snapping(text),
                    _ => Self::Drawing(StrokeBuilder::new(cx, kind, now).into()),
                };
                actions.push(Action::Deselect);
            }
            (Self::Drawing(stroke), Phase::Release) => {
                stroke.suit_ground(cx);
                actions.push(
                    stroke.shape().map_or_else(|| stroke.commit(cx), |shape| Action::placing(cx, &shape)),
                )
            }
            (Self::Drawing(stroke), _) => {
                stroke.add(now);
                if stroke.samples.len() >= MOST_SAMPLES {
                    actions.push(stroke.commit(cx));
                    stroke.samples.drain(..MOST_SAMPLES - 1);
                    (stroke.z_key, stroke.is_continued) = (cx.board.layer().next_z_key(), true);
                }
            }
            (Self::Snapping(text), Phase::Release) => {
                actions = Action::highlighting(cx, *text, crate::document::Markup::Highlight, Action::Commit)
            }
            (Self::Snapping(text), _) => {
                if has_moved {
                    text.extend(&cx.board, now.at);
                }
                actions.push(Action::SelectPdfText(*text));
            }
        }
        Ok(actions)
    }

    fn tick(&mut self, now: Instant) -> Option<Instant> {
        let Self::Drawing(stroke) = self else { return None };
        let (at, Hold::Since(since)) = *stroke.rest.as_ref()? else { return None };
        if now < since + HOLD {
            return Some(since + HOLD);
        }
        stroke.rest = Some((at, Hold::Over(stroke.recognise())));
        None
    }

    fn wet_stroke(&self) -> Option<Strokes> {
        if let Self::Drawing(stroke) = self { Some(stroke.build()) } else { None }
    }

    fn preview(&self) -> Option<DragPreview> {
        if let Self::Drawing(stroke) = self { stroke.shape().map(DragPreview::of_object) } else { None }
    }
}

enum Hold {
    Since(Instant),
    /// The stroke may have become a clean shape.
    Over(Option<Arc<Object>>),
}

struct StrokeBuilder {
    /// The pen last came to rest here.
    rest: Option<(WorldPoint, Hold)>,
    /// It is set once the stroke's beginning is on the board.
    is_continued: bool,
    z_key: ZKey,
    /// The user has chosen the first, and the second is what shows on this ground.
    chosen_style: StrokeStyle,
    style: StrokeStyle,
    /// A logical and a device pixel had these sizes when the stroke began.
    pixel: f64,
    device_pixel: f64,
    samples: Vec<Sample>,
    is_mouse: bool,
    /// The stroke runs along this edge of the ruler.
    edge: Option<super::ruler::Edge>,
}

impl StrokeBuilder {
    fn new(cx: &ToolContext<'_>, kind: StyleKind, PointerSample { at, pixel, .. }: PointerSample) -> Self {
        let (z_key, chosen_style) = (cx.board.layer().next_z_key(), cx.settings.style(kind, pixel));
        let style = visible_style(&cx.board, &[at], chosen_style);
        let (device_pixel, samples) = (1.0 / cx.camera.view().scale, Vec::new());
        let edge = cx.settings.ruler.and_then(|ruler| ruler.edge_near(&cx.camera, at, style.width.into()));
        Self {
            rest: None,
            is_continued: false,
            z_key,
            chosen_style,
            style,
            pixel,
            device_pixel,
            samples,
            is_mouse: true,
            edge,
        }
    }

    /// A stroke may have begun on a dark title bar, and lie mostly on the light slide below.
    fn suit_ground(&mut self, cx: &ToolContext<'_>) {
        let spaced = self.samples.iter().step_by(self.samples.len().div_ceil(GROUND_SAMPLES).max(1));
        if !self.is_continued {
            let points = Vec::from_iter(spaced.map(|sample| sample.position));
            self.style = visible_style(&cx.board, &points, self.chosen_style);
        }
    }

    fn add(&mut self, PointerSample { at: position, pressure, time, .. }: PointerSample) {
        let position = self.edge.map_or(position, |edge| edge.nearest(position));
        // A shape outlasts the slip with which a pen leaves the tablet.
        let slack = STILL_PIXELS * self.device_pixel * if self.shape().is_some() { 4.0 } else { 1.0 };
        if self.rest.as_ref().is_none_or(|rest| rest.0.distance_to(position) > slack) {
            self.rest = Some((position, Hold::Since(time)));
        }
        let pressure = pressure.filter(|pressure| pressure.is_finite());
        self.is_mouse = pressure.is_none();
        let curve =
            |raw: f64| PRESSURE_FLOOR + (1.0 - PRESSURE_FLOOR) * raw.clamp(0.0, 1.0).powf(PRESSURE_CURVE);
        let pressure = if self.chosen_style.highlights { 1.0 } else { pressure.map_or(1.0, curve) };
        match self.samples.last_mut() {
            Some(last) if last.position == position => last.pressure = last.pressure.max(pressure),
            _ if position.is_finite() => self.samples.push(Sample { position, pressure }),
            _ => {}
        }
    }

    fn recognise(&self) -> Option<Arc<Object>> {
        let points: Vec<_> = self.samples.iter().map(|sample| sample.position).collect();
        let is_large =
            WorldRect::from_points(&points).size().to_vector().length() >= SMALLEST_SHAPE * self.pixel;
        if !is_large
            || points.len() < FEWEST_SHAPE_SAMPLES
            || self.is_continued
            || self.chosen_style.highlights
        {
            return None;
        }
        let (kind, place) = match recognise(&points)? {
            Recognised::Lines(points) => (ObjectKind::Line(Line::through(points)), Placement::default()),
            Recognised::Rectangle(place) => (Shape::Rectangle.into(), place),
            Recognised::Ellipse(place) => (Shape::Ellipse.into(), place),
        };
        let pressure = self.samples.iter().map(|sample| sample.pressure).sum::<f64>() / points.len() as f64;
        let style = StrokeStyle { width: self.style.width * pressure as f32, ..self.style };
        Object::new(self.z_key, kind, place, style).checked().ok()
    }

    /// Returns the clean shape that holding still has made of the stroke.
    fn shape(&self) -> Option<Arc<Object>> {
        if let Some((_, Hold::Over(shape))) = &self.rest { shape.clone() } else { None }
    }

    fn commit(&self, cx: &ToolContext<'_>) -> Action {
        let chunk = cx.board.chunk_of(self.build(), &cx.camera);
        let add = Vec::from_iter(chunk.map(|chunk| Item::of_chunk(chunk.into())));
        let step = if self.is_continued { UndoStep::Latest } else { UndoStep::New };
        Action::Commit(Transaction { add, step, is_new_ink: true, ..Transaction::default() })
    }

    /// Returns one stroke, or none if there is no sample.
    fn build(&self) -> Strokes {
        let mut samples = self.samples.clone();
        (if self.is_mouse { smooth_steps } else { smooth_tremor })(&mut samples, self.device_pixel);
        let mut samples = curve_through(&samples, self.device_pixel);
        let extent =
            WorldRect::from_points(samples.iter().map(|sample| sample.position)).size().to_vector().length();
        let boost = DOT_BOOST * (2.0 - extent / f64::from(self.style.width)).clamp(0.0, 1.0);
        samples.iter_mut().for_each(|sample| sample.pressure += (1.0 - sample.pressure) * boost);
        // A stored point may round outward by a share of the width, and must still be on the board.
        let edge = WorldPoint::splat(WORLD_LIMIT - f64::from(self.style.width) / 50.0);
        samples.iter_mut().for_each(|sample| sample.position = sample.position.clamp(-edge, edge));
        let mut strokes = Strokes::default();
        if !samples.is_empty() {
            strokes.push(self.z_key, self.style, &samples).expect("the samples are within the limits");
        }
        strokes
    }
}
