//! Excalidraw: JSON, with its elements from the bottom of the stack to the top.

mod elements;
mod embedded;
mod freehand;
mod lz_string;

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use euclid::default::Box2D;
use rustc_hash::FxHashMap;

use super::drawing::{Drawing, from_base64};
use crate::document::{
    Anchor, ArrowHead, Attachment, IdAllocator, Line, Object, ObjectKind, Paper, Parent, Route, Ruling,
    Shape, Sketch, StrokeStyle, Tags, ZKey, random_id,
};
use crate::formats::IoContext;
use crate::formats::excalidraw_names::HEADS;
use crate::geometry::{Color, Dash, WorldPoint, WorldRect};
use elements::{Crop, Element, File, Picture, color};
pub(super) use embedded::{scene_in_note, scene_in_picture};

struct Reader<'a> {
    by_id: FxHashMap<&'a str, (ZKey, &'a Element)>,
    /// Labels are listed by the id of their container.
    labels: FxHashMap<&'a str, &'a Element>,
    groups: FxHashMap<&'a str, u64>,
    has_frames: bool,
    files: FxHashMap<&'a str, Arc<Attachment>>,
    drawing: Drawing,
    io: IoContext<'a>,
}

pub(super) fn read(text: &str, ids: &mut IdAllocator, io: IoContext<'_>) -> Result<Drawing> {
    let file: File =
        serde_json::from_str(text).context("this is not an Excalidraw drawing, or it is cut off")?;
    let fits = file.elements.len() as u64 <= crate::document::MAX_ITEMS;
    ensure!(fits, crate::document::TOO_MANY_ITEMS);
    let present = file.elements.iter().filter(|element| element.is_deleted != Some(true));
    let elements: Vec<_> = present.map(|element| (ids.allocate(), element)).collect();
    let by_id: FxHashMap<_, _> =
        elements.iter().map(|&(z_key, element)| (element.id.as_str(), (z_key, element))).collect();
    let is_label = |text: &&Element| {
        let container =
            text.container_id.as_deref().and_then(|id| by_id.get(id)).map(|found| found.1.kind.as_str());
        // A label here is always in the middle.
        container == Some("arrow")
            || (matches!(container, Some("rectangle" | "ellipse" | "diamond"))
                && !matches!(text.vertical_align.as_deref(), Some("top" | "bottom")))
    };
    let labels = elements.iter().map(|each| each.1).filter(is_label);
    let labels = labels.filter_map(|text| Some((text.container_id.as_deref()?, text))).collect();
    let unwrap = |picture: &Picture| {
        Some(Attachment::in_memory("Picture".into(), from_base64(picture.address.split_once(";base64,")?.1)?))
    };
    let files = file.files.iter().flatten();
    let files = files.filter_map(|(id, picture)| Some((id.as_str(), unwrap(picture)?))).collect();
    let has_frames = elements.iter().any(|(_, element)| element.kind.ends_with("frame"));
    let mut reader = Reader {
        has_frames,
        by_id,
        labels,
        groups: FxHashMap::default(),
        files,
        drawing: Drawing::default(),
        io,
    };
    for &(_, element) in &elements {
        if let Some(container) = &element.container_id
            && !reader.is_label(element)
        {
            reader.groups.insert(container, random_id() | 1);
        }
    }

    io.progress.begin("Reading the drawing", elements.len() as u64);
    for (number, &(z_key, element)) in elements.iter().enumerate() {
        reader
            .add(element, z_key)
            .with_context(|| format!("element {}, a {:.30}", number + 1, element.kind))?;
        if number % 1024 == 1023 {
            io.progress.advance(1024)?;
        }
    }
    let ground = file.app_state.as_ref().and_then(|state| color(state.view_background_color.as_deref()?));
    let ground = ground.unwrap_or(Color::WHITE);
    reader.drawing.back_with(ids.allocate(), Paper { color: ground, ..Paper::white(Ruling::Plain) })?;
    Ok(reader.drawing)
}

impl<'a> Reader<'a> {
    fn is_label(&self, text: &Element) -> bool {
        let label = text.container_id.as_deref().and_then(|container| self.labels.get(container));
        label.is_some_and(|label| std::ptr::eq(*label, text))
    }
    fn add(&mut self, element: &'a Element, z_key: ZKey) -> Result<()> {
        // A text at the top or the bottom of its container makes a group with that, within any others.
        let with_text = self.groups.get(element.container_id.as_deref().unwrap_or(&element.id)).copied();
        let named = element
            .group_ids
            .iter()
            .flatten()
            .map(|group| *self.groups.entry(group).or_insert_with(|| random_id() | 1));
        let frame = element.frame_id.as_deref().and_then(|id| self.by_id.get(id).copied());
        let parent =
            frame.map(|(z_key, _)| Parent::named(z_key.id)).or(self.has_frames.then_some(Parent::NO_PAGE));
        let tags = Tags {
            locked: element.locked == Some(true),
            parent,
            ..with_text.into_iter().chain(named).fold(Tags::NONE, Tags::grouped)
        };
        let (mut place, style) = (element.place(), self.style(element));
        element.losses().for_each(|what| self.drawing.lacks(what));
        let frame = frame.map(|(_, frame)| frame.place().bounds());
        if element.points.is_none()
            && frame.is_some_and(|frame| !frame.inflate(1.0, 1.0).contains_box(&place.bounds()))
        {
            self.drawing.lacks("element that its frame cut off, now whole");
        }
        let label = self.labels.get(element.id.as_str()).copied();
        let mut text = label.map(Element::as_text);
        let object_kind = match element.kind.as_str() {
            "freedraw" | "draw" => {
                let (style, samples) = freehand::stroke(element, style);
                return self.drawing.stroke(z_key, tags, style, samples);
            }
            "text" if self.is_label(element) => return Ok(()),
            "text" => {
                let text = text.insert(element.as_text());
                let size = Object::room_for_lines(text, place.size.width);
                // It grows from the side that it is aligned to.
                let shift = (size.width - place.size.width) * [0.0, 0.5, 1.0][text.align as usize];
                place = place.resized(size);
                place.centre = place.to_world().transform_point((-shift, 0.0).into());
                ObjectKind::Text { wraps: false }
            }
            "rectangle" => {
                ObjectKind::Shape { shape: Shape::Rectangle, corner_radius: element.corner_radius(place) }
            }
            "ellipse" => Shape::Ellipse.into(),
            "diamond" => Shape::Diamond.into(),
            "line" | "arrow" => ObjectKind::Line(self.line(element)),
            "image" => return self.picture(element, z_key, tags),
            "frame" | "magicframe" => {
                let frame = Object::frame(
                    z_key,
                    place
                        .bounds()
                        .union(&WorldRect::from_origin_and_size(place.bounds().min, (1.0, 1.0).into())),
                    element.name.clone().unwrap_or_default(),
                    1.0,
                );
                return self.drawing.object(Object { tags, ..frame.fitted() });
            }
            other => {
                self.drawing.lacks(format!("element of the kind \"{other:.30}\", left out"));
                return Ok(());
            }
        };

        let is_open = matches!(&object_kind, ObjectKind::Line(line) if element.kind == "arrow" || !is_loop(&line.points));
        let fill = if is_open || !object_kind.is_shape() { Color::CLEAR } else { style.fill };
        let label_size = match (label, &text, &object_kind) {
            (Some(_), Some(text), ObjectKind::Line(_)) => text.extent(&text.layout(None)),
            (Some(label), Some(text), _) => {
                Object::room_for_lines(text, label.place().size.width.max(element.label_width()))
            }
            _ => Default::default(),
        };
        let object = Object::new(z_key, object_kind, place, StrokeStyle { fill, ..style });
        self.drawing.object(Object { tags, text, label_size, sketch: element.sketch(label), ..object })
    }

    fn style(&mut self, element: &Element) -> StrokeStyle {
        let width = element.stroke_width.unwrap_or(1.0).max(0.01) as f32;
        let mut style = StrokeStyle::pen(width, element.tint(&element.stroke_color, Color::INK));
        style.fill = element.tint(&element.background_color, Color::CLEAR);
        if style.fill.is_visible()
            && element.fill_style.as_deref().is_some_and(|fill| fill != "solid")
            && !matches!(element.kind.as_str(), "text" | "arrow" | "image")
        {
            style.fill.0[3] /= Sketch::FADING;
            self.drawing.lacks("hatched fill, now a tint");
        }
        style.dash = match element.stroke_style.as_deref() {
            Some("dashed") => Dash::Dashed,
            Some("dotted") => Dash::Dotted,
            _ => Dash::Solid,
        };
        style
    }

    fn line(&self, element: &Element) -> Line {
        let mut points = element.world_points();
        points.resize(points.len().max(2), element.place().centre);
        let route = match element.elbowed {
            Some(true) => Route::Elbow,
            _ if points.len() > 2 && element.corner_radius(element.place()) > 0.0 => Route::Curved,
            _ => Route::Straight,
        };
        let mut line = Line { route, ..Line::through(points) };
        let heads = [&element.start_arrowhead, &element.end_arrowhead];
        for (end, binding) in [&element.start_binding, &element.end_binding].into_iter().enumerate() {
            line.heads[end] = match heads[end].as_deref() {
                Some(_) if element.kind != "arrow" => ArrowHead::None,
                Some(name) => {
                    HEADS.iter().find(|head| head.0 == name).map_or(ArrowHead::Arrow, |head| head.1)
                }
                None => ArrowHead::None,
            };
            let target = binding.as_ref().and_then(|binding| self.by_id.get(binding.element_id.as_deref()?));
            line.anchors[end] = target.map(|(z_key, target)| {
                // The focus is where the arrow, carried on, passes nearest to the target's centre. A picture
                // is pointed at its edge.
                let ((tip, before), place) = (line.end(end), target.place());
                let along = (line.points[tip] - line.points[before]).try_normalize().unwrap_or_default();
                let ahead = along.dot(place.centre - line.points[tip]).max(0.0);
                let (reach, share) = if target.kind == "image" {
                    (0.0, 0.99)
                } else if route == Route::Elbow {
                    (0.0, 0.9)
                } else {
                    (ahead, 0.7)
                };
                let inner = place.local_rect() * share;
                let focus = place.to_local(line.points[tip] + along * reach).clamp(inner.min, inner.max);
                Anchor { target: z_key.id, focus: place.to_world().transform_point(focus), parent: None }
            });
        }
        line
    }

    fn picture(&mut self, element: &Element, z_key: ZKey, tags: Tags) -> Result<()> {
        let file = element.file_id.as_deref().and_then(|id| self.files.get(id)).cloned();
        let Some(mut picture) = self.drawing.picture(z_key, element.place(), file, self.io) else {
            return Ok(());
        };
        if let ObjectKind::Picture { part, opacity, .. } = &mut picture.kind {
            let cropped = |crop: &Crop| {
                let pixels =
                    Box2D::from_origin_and_size((crop.x, crop.y).into(), (crop.width, crop.height).into());
                pixels
                    .scale(1.0 / crop.natural_width, 1.0 / crop.natural_height)
                    .intersection(&ObjectKind::WHOLE)
            };
            *part = element.crop.as_ref().and_then(cropped).unwrap_or(ObjectKind::WHOLE);
            let [across, down] = element.scale.unwrap_or([1.0; 2]);
            if across < 0.0 {
                std::mem::swap(&mut part.min.x, &mut part.max.x);
            }
            if down < 0.0 {
                std::mem::swap(&mut part.min.y, &mut part.max.y);
            }
            *opacity = element.opacity() as f32;
        }
        self.drawing.object(Object { tags, ..picture })
    }
}

/// Only a line whose ends meet is filled.
fn is_loop(points: &[WorldPoint]) -> bool {
    points.len() > 2 && points[0].distance_to(points[points.len() - 1]) <= 8.0
}
