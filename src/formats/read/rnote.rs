//! Rnote: gzipped JSON. Names moved and changed case between formats 0.5 and 0.15, so each part is
//! looked up in all its known places.

use anyhow::{Context, Result};
use kurbo::BezPath;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::drawing::{Drawing, from_base64};
use crate::document::{
    Align, ArrowHead, Attachment, Emphasis, IdAllocator, Line, Marks, Object, ObjectKind, Paper, Ruling,
    Sample, Shape, StrokeStyle, Tags, Text, ZKey,
};
use crate::formats::IoContext;
use crate::geometry::{Color, Dash, Placement, Transform, WorldPoint, WorldRect, flatten};

const ITEMS_A_BLOCK: usize = 512;
/// On a narrower line, the shape of its ends does not show.
const PLAINLY_WIDE: f32 = 4.0;

#[derive(Deserialize)]
struct File<'a> {
    #[serde(borrow)]
    data: Data<'a>,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(default, alias = "sheet")]
    document: Value,
    #[serde(borrow, alias = "store_snapshot")]
    engine_snapshot: Snapshot<'a>,
}

#[derive(Deserialize)]
struct Snapshot<'a> {
    #[serde(default)]
    document: Value,
    #[serde(borrow)]
    stroke_components: Vec<Slot<&'a RawValue>>,
    #[serde(default)]
    chrono_components: Vec<Slot<Value>>,
    #[serde(default)]
    trash_components: Vec<Slot<Value>>,
}

#[derive(Deserialize)]
struct Slot<T> {
    value: Option<T>,
}

pub(super) fn read(text: &str, ids: &mut IdAllocator, io: IoContext<'_>) -> Result<Drawing> {
    let File { data } = serde_json::from_str(text)
        .context("these are not Rnote notes of format 0.5 to 0.15, or they are cut off")?;
    let Snapshot { document, stroke_components, chrono_components, trash_components } = &data.engine_snapshot;
    let of = |slots: &'_ [Slot<Value>], slot: usize, name| {
        slots.get(slot).and_then(|slot| slot.value.as_ref()).map_or(Value::Null, |value| value[name].clone())
    };
    let mut items = Vec::new();
    let slots = stroke_components.iter().enumerate();
    for (slot, item) in slots.filter(|(slot, _)| of(trash_components, *slot, "trashed") != true) {
        let layer = of(chrono_components, slot, "layer");
        let is_named = |name: &&str| layer.as_str().is_some_and(|layer| layer.eq_ignore_ascii_case(name));
        let rank = ["document", "image", "highlighter"].iter().position(is_named);
        let order =
            (rank.unwrap_or(3), variant(&layer).1.as_u64(), of(chrono_components, slot, "t").as_u64());
        items.extend(item.value.map(|item| (order, slot, item)));
    }
    items.sort_by_key(|item| item.0);
    let items: Vec<_> =
        items.into_iter().map(|(order, slot, item)| (ids.allocate(), order.0 == 2, slot, item)).collect();

    io.progress.begin("Reading the notes", items.len() as u64);
    let convert = |block: &[(ZKey, bool, usize, &RawValue)]| {
        let mut drawing = Drawing::default();
        for &(z_key, highlights, slot, item) in block {
            let read = serde_json::from_str(item.get())
                .map_err(Into::into)
                .and_then(|item| add(&item, z_key, highlights, &mut drawing, io));
            read.with_context(|| format!("item {slot}"))?;
        }
        io.progress.advance(block.len() as u64).map(|()| drawing)
    };
    let mut drawing = Drawing::default();
    for block in items.par_chunks(ITEMS_A_BLOCK).map(convert).collect::<Vec<_>>() {
        drawing.append(block?);
    }
    let backgrounds = [&document["config"], document, &data.document].map(|place| &place["background"]);
    if let Some(background) = backgrounds.into_iter().find(|background| background.is_object()) {
        let pattern = background["pattern"].as_str().unwrap_or_default();
        let rulings = [("lines", Ruling::Ruled), ("grid", Ruling::Squared), ("dots", Ruling::Dotted)];
        let ruling = rulings.into_iter().find(|(name, _)| pattern.ends_with(name)).unwrap_or_default().1;
        let spacing = background["pattern_size"][1].as_f64().unwrap_or(32.0).clamp(1.0, 1e4);
        let [color, line_color] = ["color", "pattern_color"].map(|name| color(&background[name]));
        drawing.back_with(ids.allocate(), Paper { ruling, color, line_color, spacing, margins: None })?;
    }
    Ok(drawing)
}

/// Returns the name and the contents of a Rust enum, as serde writes one.
fn variant(value: &Value) -> (&str, &Value) {
    let first = value.as_object().and_then(|fields| fields.iter().next());
    first.map_or(("", &Value::Null), |(name, contents)| (name, contents))
}

fn color(value: &Value) -> Color {
    Color(["r", "g", "b", "a"].map(|channel| (value[channel].as_f64().unwrap_or(0.0) * 255.0).round() as u8))
}

/// JSON has no NaN, so Rnote wrote null for one.
fn point(value: &Value) -> WorldPoint {
    [0, 1].map(|axis| value[axis].as_f64().unwrap_or(f64::NAN)).into()
}

fn transform(holder: &Value) -> Transform {
    let numbers = [&holder["affine"], &holder["transform"]["affine"]]
        .into_iter()
        .find_map(|numbers| Vec::<f64>::deserialize(numbers).ok());
    match numbers.as_deref() {
        Some(&[a, b, c, d, x, y] | &[a, b, _, c, d, _, x, y, _]) => Transform::new(a, b, c, d, x, y),
        _ => Transform::identity(),
    }
}

/// A rectangle or an ellipse lies around its own origin.
fn placement(shape: &Value) -> Placement {
    let half = if shape["radii"].is_null() { &shape["cuboid"]["half_extents"] } else { &shape["radii"] };
    let half = point(half).to_vector().abs().to_point();
    Placement::upright(WorldRect::new(-half, half)).transformed(&transform(shape))
}

fn add(item: &Value, z_key: ZKey, highlights: bool, drawing: &mut Drawing, io: IoContext<'_>) -> Result<()> {
    let (kind, item) = variant(item);
    let (manner, options) = variant(&item["style"]);
    let width = options["stroke_width"].as_f64().unwrap_or(2.0) as f32;
    let mut style = StrokeStyle::pen(width, color(&options["stroke_color"]));
    style.dash = match options["line_style"].as_str() {
        None | Some("solid") => Dash::Solid,
        Some("dotted") => Dash::Dotted,
        Some(_) => Dash::Dashed,
    };
    if matches!(manner, "rough" | "textured") {
        drawing.lacks(format!("{manner} line, now smooth"));
    }
    match kind {
        "brushstroke" => {
            let samples = samples(&item["path"], options["pressure_curve"].as_str().unwrap_or("linear"));
            drawing.stroke(z_key, Tags::default(), StrokeStyle { highlights, ..style }, samples)
        }
        "shapestroke" => {
            style =
                StrokeStyle { fill: color(&options["fill_color"]), width: style.width.max(0.01), ..style };
            let is_hatched =
                options["fill_style"].as_str().is_some_and(|fill| !fill.eq_ignore_ascii_case("solid"));
            if is_hatched && style.fill.is_visible() {
                style.fill.0[3] /= 3;
                drawing.lacks("hatched fill, now a tint");
            }
            if options["line_cap"] == "straight" && style.width > PLAINLY_WIDE {
                drawing.lacks("wide shape with square ends or corners, now round");
            }
            shape(variant(&item["shape"]), z_key, style, drawing)
        }
        "textstroke" => text(item, z_key, drawing),
        "vectorimage" | "bitmapimage" => {
            let svg = item["svg_data"].as_str().map(|svg| svg.as_bytes().to_vec());
            let bytes = svg.or_else(|| bitmap(&item["image"]));
            let file = bytes.map(|bytes| Attachment::in_memory("Picture".into(), bytes));
            let picture = drawing.picture(z_key, placement(&item["rectangle"]), file, io);
            picture.map_or(Ok(()), |picture| drawing.object(picture))
        }
        other => {
            drawing.lacks(format!("item of the kind \"{other:.30}\", left out"));
            Ok(())
        }
    }
}

/// A segment goes on from the last point, except in format 0.5, where each has its own start.
fn samples(path: &Value, curve: &str) -> Vec<Sample> {
    let powers = [("const", 0.0), ("sqrt", 0.5), ("cbrt", 1.0 / 3.0), ("pow2", 2.0), ("pow3", 3.0)];
    let power = powers.into_iter().find(|power| power.0 == curve).map_or(1.0, |power| power.1);
    let sample = |element: &Value| {
        let position = element.get("pos").map(point)?;
        Some(Sample { position, pressure: element["pressure"].as_f64().unwrap_or(0.5).powf(power) })
    };
    let mut samples = Vec::from_iter(sample(&path["start"]));
    for (_, segment) in path.as_array().or(path["segments"].as_array()).into_iter().flatten().map(variant) {
        let start = sample(&segment["element"]).or(sample(&segment["start"]));
        samples.extend(start.filter(|start| samples.last() != Some(start)));
        let Some(end) = sample(&segment["end"]) else { continue };
        if let Some(&start) = samples.last() {
            let between = bend(start.position, segment, end.position);
            for (step, &position) in (1..).zip(&between) {
                let rise = (end.pressure - start.pressure) * f64::from(step) / (between.len() + 1) as f64;
                samples.push(Sample { position, pressure: start.pressure + rise });
            }
        }
        samples.push(end);
    }
    samples
}

/// Returns the points between the ends of a segment, if it has control points.
fn bend(start: WorldPoint, segment: &Value, end: WorldPoint) -> Vec<WorldPoint> {
    let Some(first) = segment.get("cp").or(segment.get("cp1")).map(point) else { return Vec::new() };
    let mut path = BezPath::new();
    path.move_to(start.to_tuple());
    match segment.get("cp2").map(point) {
        Some(second) => path.curve_to(first.to_tuple(), second.to_tuple(), end.to_tuple()),
        None => path.quad_to(first.to_tuple(), end.to_tuple()),
    }
    let size = path.control_box().size().max_side();
    let is_sound = path.is_finite() && size < 1e10;
    let points = if is_sound { flatten(&path, (size * 1e-4).max(0.02)).concat() } else { Vec::new() };
    points.get(1..points.len().saturating_sub(1)).unwrap_or_default().to_vec()
}

fn shape(
    (kind, shape): (&str, &Value),
    z_key: ZKey,
    style: StrokeStyle,
    drawing: &mut Drawing,
) -> Result<()> {
    let (start, end) = (point(&shape["start"]), point(&shape["end"]));
    let through = || [start].into_iter().chain(shape["path"].as_array().into_iter().flatten().map(point));
    let (object_kind, place) = match kind {
        "rect" => (Shape::Rectangle.into(), placement(shape)),
        "ellipse" => (Shape::Ellipse.into(), placement(shape)),
        _ => {
            let line = match kind {
                "line" | "quadbez" | "cubbez" => {
                    Line::through([vec![start], bend(start, shape, end), vec![end]].concat())
                }
                "arrow" => Line {
                    heads: [ArrowHead::None, ArrowHead::Arrow],
                    ..Line::through(vec![start, point(&shape["tip"])])
                },
                "polyline" => Line::through([start].into_iter().chain(through()).collect()),
                "polygon" => Line::through(through().chain([start]).collect()),
                other => {
                    drawing.lacks(format!("shape of the kind \"{other:.30}\", left out"));
                    return Ok(());
                }
            };
            (ObjectKind::Line(line), Placement::default())
        }
    };
    drawing.object(Object::new(z_key, object_kind, place, style))
}

fn text(item: &Value, z_key: ZKey, drawing: &mut Drawing) -> Result<()> {
    let style = &item["text_style"];
    let content = item["text"].as_str().unwrap_or_default();
    let mut text = Text::new(crate::document::normalize_text(content), 32.0, Color::INK);
    text.align = match style["alignment"].as_str() {
        Some("center") => Align::Center,
        Some("end") => Align::End,
        _ => Align::Start,
    };
    let ranged = style["ranged_text_attributes"].as_array().into_iter().flatten();
    let is_whole = |range: &Value| range["start"] == 0 && range["end"].as_u64() >= Some(content.len() as u64);
    let whole = ranged.clone().filter(|each| is_whole(&each["range"]));
    let mut font = "";
    for style in [style].into_iter().chain(whole.map(|each| &each["attribute"])) {
        font = style["font_family"].as_str().unwrap_or(font);
        text.size = style["font_size"].as_f64().unwrap_or(text.size);
        text.color = style.get("color").or(style.get("text_color")).map_or(text.color, color);
        text.bold = style["font_weight"].as_u64().map_or(text.bold, |weight| weight >= 600);
        text.italic = style["font_style"].as_str().map_or(text.italic, |slant| slant == "italic");
    }
    text.family = drawing.family(font);
    let mut has_other_styles = false;
    // Tabs and line breaks may have been spelled anew, which moves the letters after them.
    let offset = |at: &Value| {
        crate::document::normalize_text(
            &content[..content.floor_char_boundary(at.as_u64().unwrap_or(0) as usize)],
        )
        .len()
    };
    for each in ranged.take(Marks::MOST / 2) {
        let range = offset(&each["range"]["start"])..offset(&each["range"]["end"]);
        match variant(&each["attribute"]) {
            _ if range.is_empty() => {}
            ("underline", value) => text.emphasise(range, Emphasis::Underline, value == true),
            ("strikethrough", value) => text.emphasise(range, Emphasis::Strikethrough, value == true),
            _ if is_whole(&each["range"]) => {}
            ("font_weight", weight) => text.emphasise(range, Emphasis::Bold, weight.as_u64() >= Some(600)),
            ("font_style", slant) => text.emphasise(range, Emphasis::Italic, slant == "italic"),
            _ => has_other_styles = true,
        }
    }
    if style["alignment"] == "fill" {
        drawing.lacks("justified text, now ragged");
    }
    if has_other_styles {
        drawing.lacks("text with several colours, sizes or fonts, now in one");
    }
    let width = style["max_width"].as_f64();
    let place = Placement::upright(WorldRect::from_size((width.unwrap_or(0.0), 0.0).into()));
    let (kind, style) = (ObjectKind::Text { wraps: width.is_some() }, StrokeStyle::pen(1.0, Color::INK));
    let object = Object { text: Some(text), ..Object::new(z_key, kind, place, style) };
    drawing.object(Object::clone(&*object.checked()?).fitted().transformed(&transform(item), false))
}

/// Turns raw premultiplied pixels into a PNG.
fn bitmap(image: &Value) -> Option<Vec<u8>> {
    let mut pixels = from_base64(image["data"].as_str()?)?;
    let is_bgra = image["memory_format"].as_str()?.to_ascii_lowercase().starts_with('b');
    for [color @ .., alpha] in pixels.as_chunks_mut::<4>().0 {
        *color = color.map(|channel| (u16::from(channel) * 255 / u16::from(*alpha).max(1)).min(255) as u8);
        if is_bgra {
            color.reverse();
        }
    }
    let side = |name| u32::try_from(image[name].as_u64()?).ok();
    crate::formats::encode_png(side("pixel_width")?, side("pixel_height")?, &pixels).ok()
}
