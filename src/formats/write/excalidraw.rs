//! Writing an Excalidraw drawing. What Excalidraw has no element for goes in as a picture.

use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, ensure};
use base64::Engine;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value, json};

use super::picture::PlainPicture;
use super::{Drawable, Export, LoadedItems};
use crate::document::{
    Align, Anchor, Family, Item, ItemId, Line, Object, ObjectKind, Page, Paper, Route, Ruling, Shape, Sheet,
    Sketch, Stroke, StrokeStyle, Tags,
};
use crate::formats::IoContext;
use crate::formats::excalidraw_names::{HEADS, VARIABLE_RADIUS, pressure_for, thinned};
use crate::geometry::{Color, Dash, Placement, WorldPoint, WorldRect};

/// Excalidraw keeps all its pictures in memory, and more pages than this would stall it.
const MOST_PAGES: usize = 200;
/// A page or an excerpt has this many pixels to a unit, up to this many a side.
const SHARPNESS: f64 = 2.0;
const LONGEST_SIDE: f64 = 4096.0;
/// These are Excalidraw's numbers for Nunito and Cascadia.
const SANS_FONT: u8 = 6;
const MONO_FONT: u8 = 3;

struct Writer<'a> {
    output: &'a mut dyn Write,
    is_first: bool,
    files: Map<String, Value>,
    /// An arrow can be attached to these, and each lists the arrows that are.
    targets: FxHashMap<ItemId, (Placement, Vec<ItemId>)>,
    frames: FxHashSet<ItemId>,
    changes: std::collections::BTreeMap<&'static str, usize>,
    io: IoContext<'a>,
}

/// Returns what the user should hear of.
pub(super) fn write(export: &Export, output: &mut dyn Write, io: IoContext<'_>) -> Result<Vec<String>> {
    let loaded = LoadedItems::new(export.items.iter())?;
    ensure!(
        loaded.pages.len() <= MOST_PAGES,
        "Excalidraw would get more than {MOST_PAGES} pages as pictures; export one page or a selection"
    );
    let is_target = |object: &&Arc<Object>| {
        object.kind.line().is_none() && !object.kind.is_frame() && !is_polygon(object)
    };
    let mut targets = FxHashMap::from_iter(
        loaded.objects.iter().filter(is_target).map(|it| (it.z_key.id, (it.place, Vec::new()))),
    );
    for (arrow, anchor) in
        loaded.objects.iter().flat_map(|arrow| arrow.anchors().map(move |anchor| (arrow, anchor)))
    {
        targets.entry(anchor.target).and_modify(|target| target.1.push(arrow.z_key.id));
    }
    let frames =
        loaded.objects.iter().filter(|object| object.kind.is_frame()).map(|frame| frame.z_key.id).collect();
    write!(output, r#"{{"type":"excalidraw","version":2,"source":"quadrille","elements":["#)?;
    let mut writer = Writer {
        output,
        is_first: true,
        files: Map::new(),
        targets,
        frames,
        changes: Default::default(),
        io,
    };
    let drawables = loaded.drawables(&export.settings.layers);
    io.progress.begin("Writing", (loaded.pages.len() + drawables.len()) as u64);
    let backdrop = backdrop(&loaded.pages, &drawables);
    for page in loaded.pages.iter().filter(|_| backdrop.is_none()) {
        let item = Item::Page { page: page.clone(), drawn_by: None };
        writer.as_picture(item, page.z_key.id, Tags { locked: true, ..Tags::NONE }, "page, now a picture")?;
        io.progress.advance(1)?;
    }
    for &drawable in &drawables {
        match drawable {
            Drawable::Stroke(stroke, tags) => writer.stroke(stroke, *tags)?,
            Drawable::Object(object) => writer.object(object)?,
        }
        io.progress.advance(1)?;
    }
    write!(
        writer.output,
        "\n],\"appState\":{},\"files\":",
        json!({ "viewBackgroundColor": color(backdrop.unwrap_or(Color::WHITE)) })
    )?;
    serde_json::to_writer(&mut *writer.output, &writer.files)?;
    writeln!(writer.output, "}}")?;
    let covered = crate::formats::visible::covered_warning([].into_iter(), &drawables, io);
    Ok(writer.changes.iter().map(|(what, count)| format!("{count} x {what}")).chain(covered).collect())
}

/// One plain, coloured sheet that lies under everything becomes the canvas's colour.
fn backdrop(pages: &[Arc<Page>], drawables: &[Drawable<'_>]) -> Option<Color> {
    let [page] = pages else { return None };
    let Sheet::Paper(Paper { ruling: Ruling::Plain, color, .. }) = page.sheet else { return None };
    let holds_all = drawables.iter().all(|drawable| page.rect.contains_box(&drawable.bounds()));
    (color != Color::WHITE && holds_all).then_some(color)
}

fn name(id: ItemId) -> String {
    format!("{:x}-{:x}", id.batch, id.serial)
}

fn color(color: Color) -> String {
    if color.is_visible() { color.to_string() } else { "transparent".into() }
}

fn is_polygon(object: &Object) -> bool {
    matches!(object.kind, ObjectKind::Shape { shape: Shape::Triangle | Shape::Cylinder, .. })
}

/// Later fields replace earlier ones.
fn joined<const N: usize>(parts: [Value; N]) -> Value {
    let fields = |part| if let Value::Object(fields) = part { fields } else { Map::new() };
    Value::Object(parts.into_iter().flat_map(fields).collect())
}

fn boxed(place: Placement) -> Value {
    let corner = place.centre - place.size.to_vector() / 2.0;
    let angle = place.angle.rem_euclid(std::f64::consts::TAU);
    json!({ "x": corner.x, "y": corner.y, "width": place.size.width, "height": place.size.height, "angle": angle })
}

fn through(points: &[WorldPoint]) -> Value {
    let (first, size) = (points.first().copied().unwrap_or_default(), WorldRect::from_points(points).size());
    let relative = Vec::from_iter(points.iter().map(|&point| ((point - first) * 1e6).round() / 1e6));
    json!({ "x": first.x, "y": first.y, "width": size.width, "height": size.height, "angle": 0, "points": relative })
}

fn styled(style: StrokeStyle, sketch: Option<Sketch>) -> Value {
    let Sketch { roughness, hatching, .. } = sketch.unwrap_or_default();
    let fill = if hatching > 0 {
        style.fill.with_alpha(style.fill.0[3].saturating_mul(Sketch::FADING))
    } else {
        style.fill
    };
    let dash = match style.dash {
        Dash::Solid => "solid",
        Dash::Dotted => "dotted",
        Dash::Dashed | Dash::DashDot => "dashed",
    };
    json!({
        "strokeColor": color(style.color), "backgroundColor": color(fill), "strokeWidth": style.width, "strokeStyle": dash,
        "fillStyle": Sketch::FILL_STYLES.get(usize::from(hatching)).unwrap_or(&"solid"), "roughness": roughness,
    })
}

impl Writer<'_> {
    fn changed(&mut self, what: &'static str, applies: bool) {
        if applies {
            *self.changes.entry(what).or_default() += 1;
        }
    }

    fn element(&mut self, kind: &str, id: String, tags: Tags, fields: Value) -> Result<()> {
        let mut groups = Vec::from_iter(tags.groups().map(|group| format!("{group:x}")));
        groups.reverse();
        let frame = tags.parent.map(|parent| parent.page).filter(|id| self.frames.contains(id)).map(name);
        let usual = json!({
            "seed": crc32fast::hash(id.as_bytes()) >> 1, "id": id, "type": kind, "groupIds": groups, "frameId": frame,
            "locked": tags.locked, "opacity": 100, "roundness": null, "version": 1, "versionNonce": 0, "isDeleted": false,
        });
        self.output.write_all(if std::mem::take(&mut self.is_first) { b"\n" } else { b",\n" })?;
        let plain = styled(StrokeStyle::pen(1.0, Color::CLEAR), None);
        Ok(serde_json::to_writer(&mut *self.output, &joined([usual, plain, fields]))?)
    }

    fn stroke(&mut self, stroke: Stroke<'_>, tags: Tags) -> Result<()> {
        let (samples, style) = (Vec::from_iter(stroke.samples()), stroke.head.style);
        // Excalidraw's firmest pressure gives a little less than the full width.
        let widening =
            (samples.iter().map(|sample| sample.pressure).fold(0.0, f64::max) / thinned(1.0)).max(1.0);
        let pressure =
            |sample: &crate::document::Sample| (pressure_for(sample.pressure / widening) * 1e3).round() / 1e3;
        let own = json!({
            "pressures": Vec::from_iter(samples.iter().map(pressure)), "simulatePressure": false,
            "strokeWidth": f64::from(style.width) * widening / 2.0 / VARIABLE_RADIUS,
            "strokeOptions": { "variability": "variable", "streamline": 0 },
        });
        let points = through(&Vec::from_iter(samples.iter().map(|sample| sample.position)));
        self.changed("dashed ink, now solid", style.dash != Dash::Solid);
        self.element("freedraw", name(stroke.head.z_key.id), tags, joined([styled(style, None), points, own]))
    }

    fn object(&mut self, object: &Arc<Object>) -> Result<()> {
        let (id, mut tags, mut style) = (object.z_key.id, object.tags, object.style);
        self.changed("comment, left out", object.comment_texts().next().is_some());
        let (kind, own) = match &object.kind {
            ObjectKind::Text { .. } => {
                return self.text(object, name(id), tags, json!({ "boundElements": self.arrows_at(id) }));
            }
            ObjectKind::Frame { .. } => (
                "frame",
                joined([
                    boxed(object.place),
                    json!({ "name": object.own_text().filter(|it| !it.is_empty()) }),
                ]),
            ),
            ObjectKind::Note => {
                style.color = Color::CLEAR;
                ("rectangle", boxed(object.place))
            }
            ObjectKind::Shape { shape: Shape::Rectangle, corner_radius } => {
                let roundness = (*corner_radius > 0.0).then(|| json!({ "type": 3, "value": corner_radius }));
                ("rectangle", joined([boxed(object.place), json!({ "roundness": roundness })]))
            }
            ObjectKind::Shape { shape: Shape::Ellipse, .. } => ("ellipse", boxed(object.place)),
            ObjectKind::Shape { shape: Shape::Diamond, .. } => ("diamond", boxed(object.place)),
            ObjectKind::Shape { .. } => {
                self.changed("triangle or cylinder, now a closed line that no arrow is attached to", true);
                ("line", through(&polygon(object)))
            }
            ObjectKind::Line(line)
                if line.has_heads()
                    || line.route == Route::Elbow
                    || object.text.is_some()
                    || object.anchors().next().is_some() =>
            {
                ("arrow", self.line(line))
            }
            ObjectKind::Line(line) => ("line", self.line(line)),
            ObjectKind::Picture { file, part, opacity } => {
                let file_name = format!("{:x}", file.id);
                if !self.files.contains_key(&file_name) {
                    let picture = PlainPicture::of(file, false, self.io)?;
                    self.add_file(&file_name, picture.kind, &picture.bytes);
                }
                let (kept, mirror) = (
                    euclid::default::Box2D::from_points([part.min, part.max]),
                    part.size().to_array().map(f32::signum),
                );
                let size = if kept == ObjectKind::WHOLE {
                    None
                } else {
                    self.io.assets.pictures.inspect(file).ok().map(|picture| picture.size)
                };
                let crop = size.map(|size| {
                    let kept = kept.scale(size.width, size.height);
                    json!({ "x": kept.min.x, "y": kept.min.y, "width": kept.width(), "height": kept.height(), "naturalWidth": size.width, "naturalHeight": size.height })
                });
                style.color = Color::CLEAR;
                let own = json!({ "fileId": file_name, "status": "saved", "scale": mirror, "crop": crop, "opacity": (100.0 * opacity).round() });
                ("image", joined([boxed(object.place), own]))
            }
            ObjectKind::Excerpt { .. }
            | ObjectKind::Highlight(_)
            | ObjectKind::Comment
            | ObjectKind::Formula(_) => {
                return self.as_picture(
                    Item::Object(object.clone()),
                    id,
                    tags,
                    "formula, highlight or figure, now a picture",
                );
            }
        };
        let (has_label, label) =
            (object.text.is_some() && !object.kind.is_frame(), format!("{}-label", name(id)));
        // A closed line can hold no label, so the two make a group.
        if has_label && kind == "line" && tags.group == 0 {
            tags.group = id.batch ^ u64::from(id.serial) << 1 | 1;
        }
        let holds_label = has_label && kind != "line";
        let bound = Vec::from_iter(
            self.arrows_at(id).into_iter().chain(holds_label.then(|| json!({ "id": label, "type": "text" }))),
        );
        self.element(
            kind,
            name(id),
            tags,
            joined([styled(style, object.sketch), own, json!({ "boundElements": bound })]),
        )?;
        let vertical = if object.kind.is_shape() { "middle" } else { "top" };
        let in_container = json!({ "containerId": holds_label.then(|| name(id)), "verticalAlign": vertical });
        if has_label { self.text(object, label, tags, in_container) } else { Ok(()) }
    }

    fn arrows_at(&self, id: ItemId) -> Vec<Value> {
        let arrows = self.targets.get(&id).into_iter().flat_map(|target| &target.1);
        arrows.map(|&arrow| json!({ "id": name(arrow), "type": "arrow" })).collect()
    }

    fn line(&self, line: &Line) -> Value {
        let head = |end: usize| HEADS.iter().find(|head| head.1 == line.heads[end]).map(|head| head.0);
        let binding = |end: usize| {
            let Anchor { target, .. } = line.anchors[end]?;
            let (place, tip) = (self.targets.get(&target)?.0, line.points[line.end(end).0]);
            let share = place
                .to_local(tip)
                .to_vector()
                .component_div(place.size.max((1e-9, 1e-9).into()).to_vector())
                + euclid::vec2(0.5, 0.5);
            Some(json!({ "elementId": name(target), "focus": 0, "gap": 5, "fixedPoint": share }))
        };
        let own = json!({
            "startArrowhead": head(0), "endArrowhead": head(1), "startBinding": binding(0), "endBinding": binding(1),
            "elbowed": line.route == Route::Elbow, "roundness": (line.route == Route::Curved).then(|| json!({ "type": 2 })),
        });
        joined([through(&line.points), own])
    }

    fn text(&mut self, object: &Object, id: String, tags: Tags, more: Value) -> Result<()> {
        let Some((text, layout, to_world)) = object.layout() else { return Ok(()) };
        self.changed(
            "text with bold, italic or other emphasis, now plain",
            text.bold || text.italic || !text.marks.is_empty(),
        );
        let was_wrapped = object.sketch.is_some_and(|sketch| sketch.wrapped);
        // The spaces at which a line wraps would push it off centre.
        let lines = Vec::from_iter(layout.lines().map(|line| {
            let (is_last, line) =
                (line.text_range().end == text.content.len(), &text.content[line.text_range()]);
            line.strip_suffix('\n').unwrap_or(if is_last { line } else { line.trim_end_matches(' ') })
        }));
        let typed = if was_wrapped {
            Vec::from_iter(lines.iter().map(|line| line.trim_end())).join(" ")
        } else {
            text.content.to_string()
        };
        let wraps = was_wrapped || matches!(object.kind, ObjectKind::Text { wraps: true });
        let extent = WorldRect::from_size(
            (layout.layout_max_advance().min(f32::MAX / 2.0).into(), layout.height().into()).into(),
        );
        let extent = if object.wrap_width().is_some() {
            extent
        } else {
            WorldRect::from_size((layout.full_width().into(), extent.height()).into())
        };
        let place = if matches!(object.kind, ObjectKind::Text { .. }) {
            object.place
        } else {
            Placement::upright(extent).transformed(&to_world)
        };
        let align = match text.align {
            Align::Start => "left",
            Align::Center => "center",
            Align::End => "right",
        };
        let font = object.sketch.map(|sketch| sketch.font).filter(|&font| font > 0);
        let own = json!({
            "text": lines.join("\n"), "originalText": typed, "fontSize": text.size, "lineHeight": text.line_height,
            "fontFamily": font.unwrap_or(if text.family == Family::Mono { MONO_FONT } else { SANS_FONT }),
            "textAlign": align, "verticalAlign": "top", "strokeColor": color(text.color), "autoResize": !wraps, "containerId": null,
        });
        self.element("text", id, tags, joined([boxed(place), own, more]))
    }

    fn add_file(&mut self, name: &str, kind: &str, bytes: &[u8]) {
        let address = format!("data:image/{kind};base64,{}", base64::prelude::BASE64_STANDARD.encode(bytes));
        self.files.insert(
            name.into(),
            json!({ "id": name, "mimeType": format!("image/{kind}"), "dataURL": address, "created": 0 }),
        );
    }

    /// What comes from a PDF is painted, and anything else stays curves.
    fn as_picture(&mut self, item: Item, id: ItemId, tags: Tags, change: &'static str) -> Result<()> {
        let (area, is_painted, mut bytes) =
            (item.exact_bounds(), item.page().is_some() || item.pdf_page().is_some(), Vec::new());
        let scale =
            if is_painted { SHARPNESS.min(LONGEST_SIDE / area.width().max(area.height())) } else { 1.0 };
        let alone = Export {
            scope: super::Scope::Area(area),
            scale,
            is_transparent: true,
            ..Export::of(vec![item], Default::default())
        };
        let io = IoContext { progress: &(), ..self.io };
        if is_painted {
            super::png::write(&alone, &mut bytes, io)?
        } else {
            _ = super::svg::write(&alone, &mut bytes, io)?
        }
        self.add_file(&name(id), if is_painted { "png" } else { "svg+xml" }, &bytes);
        self.changed(change, true);
        let own = json!({ "fileId": name(id), "status": "saved", "scale": [1, 1], "boundElements": self.arrows_at(id) });
        self.element("image", name(id), tags, joined([boxed(Placement::upright(area)), own]))
    }
}

/// Returns a shape as one closed line. That goes along an inner line and back.
fn polygon(shape: &Object) -> Vec<WorldPoint> {
    let flat =
        |path: &kurbo::BezPath| crate::geometry::flatten(path, f64::from(shape.style.width) / 10.0).concat();
    let inner = shape.details().first().map(|(line, _)| flat(line)).unwrap_or_default();
    flat(&shape.outline()).into_iter().chain(inner.iter().rev().chain(&inner).copied()).collect()
}
