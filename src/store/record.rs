//! An object or a page as JSON, the same in a `.quad` file and in JSON Lines. These types are the
//! file format: a field may be added with a default, and any other change needs a new version.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use euclid::default::Box2D;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::marks::{FileMark, read_marks, write_marks};
use crate::document::{
    Align, Anchor, AnnotationId, ArrowHead, Attachment, Category, Comment, Document, Family, Formula,
    FormulaOutline, Highlight, Invalid, Item, ItemId, Layout, Line, Margins, Markup, Object, ObjectKind,
    Page, PageOrigin, Paper, Parent, PdfPage, Route, Ruling, Shape, Sheet, Sketch, Slot, StrokeStyle, Tags,
    Text, ZKey,
};
use crate::geometry::{Color, Dash, Placement, WorldPoint, as_box};

const USUAL_WIDTH: f32 = 2.0;
const USUAL_FONT_SIZE: f64 = 20.0;
const USUAL_TINT: Color = Color::rgb(0xffe600);
const COMMENT_SIDE: f64 = 24.0;
pub const TYPES: [&str; 8] = ["shape", "text", "image", "page", "highlight", "comment", "formula", "frame"];

/// In JSON Lines, the layer of this name is the one that has the items which name no layer.
pub const BASE_LAYER: &str = "base";

/// Gives names to the other things that a record refers to.
pub trait IdEncoder {
    fn item(&self, id: ItemId) -> String;
    fn group(&self, group: u64) -> String;
    fn file(&self, file: &Attachment) -> String;
    fn layer(&self, layer: u64) -> Option<String>;
}

/// Finds the things that a record refers to by their names.
pub trait IdDecoder {
    fn item(&self, name: &str) -> ItemId;
    fn group(&self, name: &str) -> u64;
    fn file(&self, name: &str) -> Option<Arc<Attachment>>;
    fn layer(&self, name: &str) -> u64;
}

/// Other programs write ids of any type.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Value")]
pub struct Name(pub String);

impl From<Value> for Name {
    fn from(value: Value) -> Self {
        Self(value.as_str().map(String::from).unwrap_or_else(|| without_point(value).to_string()))
    }
}

/// Data frames write 1 as 1.0 in a column that has gaps.
fn without_point(value: Value) -> Value {
    let number = value.as_f64().filter(|&number| value.is_f64() && number == number as i64 as f64);
    number.map_or(value, |number| (number as i64).into())
}

fn whole<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::deserialize(without_point(Value::deserialize(deserializer)?)).map_err(D::Error::custom)
}

#[derive(Serialize, Deserialize)]
struct FileAnchor {
    to: Name,
    at: WorldPoint,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    parent: Option<Parent>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
struct Reply {
    comment: String,
    author: Option<String>,
    date: Option<jiff::Timestamp>,
}

/// A formula as it was typeset, in thousandths of an em.
#[derive(Serialize, Deserialize)]
struct Typeset {
    size: [f64; 2],
    outlines: Vec<FormulaOutline>,
}

pub fn unknown_type(kind: &str) -> anyhow::Error {
    anyhow!("the type \"{kind:.40}\" is not known; use stroke, {}, layer, file or board", TYPES.join(", "))
}

/// Tells a field that is `null` from one that is missing.
pub fn given<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Option<Name>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// Returns a parent that an import has yet to find. `null` says that there is none.
pub fn named_parent(name: &Option<Option<Name>>, names: &impl IdDecoder) -> Option<Parent> {
    name.as_ref().map(|name| name.as_ref().map_or(Parent::NO_PAGE, |name| Parent::named(names.item(&name.0))))
}

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    #[serde(rename = "type")]
    kind: String,
    pub id: Option<Name>,
    group: Option<Name>,
    subgroups: Option<Vec<u32>>,
    layer: Option<Name>,
    name: Option<String>,
    locked: Option<bool>,

    shape: Option<String>,
    #[serde(alias = "center")]
    centre: Option<WorldPoint>,
    size: Option<[f64; 2]>,
    angle: Option<f64>,
    corner_radius: Option<f64>,
    points: Option<Vec<WorldPoint>>,
    curved: Option<bool>,
    elbow: Option<bool>,
    heads: Option<[ArrowHead; 2]>,
    anchors: Option<[Option<FileAnchor>; 2]>,
    width: Option<f32>,
    #[serde(alias = "colour")]
    color: Option<Color>,
    fill: Option<Color>,
    dash: Option<Dash>,

    text: Option<String>,
    font_size: Option<f64>,
    text_color: Option<Color>,
    align: Option<Align>,
    family: Option<Family>,
    bold: Option<bool>,
    italic: Option<bool>,
    marks: Option<Vec<FileMark>>,
    line_height: Option<f64>,
    wraps: Option<bool>,
    label_size: Option<[f64; 2]>,

    sketch: Option<Sketch>,
    slide: Option<f64>,
    markup: Option<Markup>,
    lines: Option<Vec<[WorldPoint; 4]>>,
    quote: Option<String>,
    comment: Option<String>,
    author: Option<String>,
    date: Option<jiff::Timestamp>,
    replies: Option<Vec<Reply>>,
    latex: Option<String>,
    unfinished: Option<bool>,
    removed_annotations: Option<Vec<AnnotationId>>,
    file: Option<String>,
    #[serde(deserialize_with = "whole")]
    page: Option<u32>,
    page_size: Option<[f32; 2]>,
    origin: Option<PageOrigin>,
    part: Option<[f32; 4]>,
    opacity: Option<f32>,

    #[serde(rename = "box")]
    rect: Option<[f64; 4]>,
    #[serde(deserialize_with = "whole")]
    turns: Option<u8>,
    ruling: Option<Ruling>,
    spacing: Option<f64>,
    margins: Option<Margins>,
    #[serde(deserialize_with = "given")]
    parent: Option<Option<Name>>,
    document: Option<Name>,
    document_title: Option<String>,
    document_layout: Option<Layout>,
    document_has_room: Option<bool>,
    document_grows: Option<bool>,
    moved: Option<bool>,
    spare: Option<bool>,
    /// The rest is only in a `.quad` file. This is the parent's corner, width and turns.
    parent_place: Option<(WorldPoint, f64, u8)>,
    document_order: Option<i64>,
    position: Option<String>,
    slot: Option<[f64; 4]>,
    typeset: Option<Typeset>,
}

fn unless_default<T: Default + PartialEq>(value: T) -> Option<T> {
    (!is_default(&value)).then_some(value)
}

impl Record {
    /// Strokes and extracted PDF items have no record.
    pub fn of(item: &Item, names: &impl IdEncoder) -> Option<Self> {
        let record = Self { file: item.attachment().map(|file| names.file(file)), ..Self::default() };
        match item {
            Item::Object(object) => Some(record.with_object(object, names)),
            Item::Page { page, .. } => Some(record.with_page(page, names)),
            _ => None,
        }
    }

    pub fn named(self, id: Option<String>) -> Self {
        Self { id: id.map(Name), ..self }
    }

    /// Leaves out what means something only in the board's own file.
    pub fn portable(mut self) -> Self {
        self.anchors.iter_mut().flatten().flatten().for_each(|anchor| anchor.parent = None);
        Self { parent_place: None, document_order: None, position: None, slot: None, typeset: None, ..self }
    }

    pub fn with_slide(self, slide: Option<f64>) -> Self {
        Self { slide, ..self }
    }

    pub fn layer_name(&self) -> Option<&Name> {
        self.layer.as_ref()
    }

    pub fn slide(&self) -> Option<f64> {
        self.slide
    }

    /// Returns the source of a formula that must be given its outlines before it can become an item.
    pub fn latex_to_typeset(&self) -> Option<&str> {
        self.latex.as_deref().filter(|_| self.typeset.is_none() && self.unfinished != Some(true))
    }

    pub fn with_outlines(self, formula: &Formula) -> Self {
        Self {
            typeset: Some(Typeset { size: formula.size.to_array(), outlines: formula.outlines.clone() }),
            ..self
        }
    }

    /// With `Some(None)`, the record says that the item belongs to no page.
    pub fn with_parent(self, parent: Option<Option<String>>) -> Self {
        Self { parent: parent.map(|name| name.map(Name)), ..self }
    }

    /// Names its type or its shape, if this build knows no such thing.
    pub fn unknown_kind(&self) -> Option<String> {
        let is_shape =
            |name: &&str| *name == "line" || serde_json::from_value::<Shape>((*name).into()).is_ok();
        let kind = Some(&*self.kind).filter(|kind| !TYPES.contains(kind));
        kind.or(self.shape.as_deref().filter(|name| !is_shape(name)))
            .map(|name| format!("the kind \"{name}\""))
    }

    fn with_pdf(self, pdf: &PdfPage) -> Self {
        let (page, page_size) = (Some(pdf.index + 1), Some(pdf.size.to_array()));
        let removed_annotations = unless_default(pdf.removed_annotations.to_vec());
        Self { page, page_size, origin: pdf.origin.clone(), removed_annotations, ..self }
    }

    fn with_page(mut self, page: &Page, names: &impl IdEncoder) -> Self {
        let (document, Slot { corner, size }) = (&page.document, page.slot);
        (self.document, self.document_title) =
            (Some(Name(names.group(document.id))), Some(document.title.clone()));
        (self.document_layout, self.document_has_room) =
            (unless_default(document.layout), unless_default(document.has_room_for_notes));
        (self.document_order, self.moved) = (Some(document.order), unless_default(page.is_moved));
        self.position =
            (page.position != Page::first_position(page.z_key)).then(|| page.position.to_string());
        (self.document_grows, self.spare) = (unless_default(document.grows), unless_default(page.is_spare));
        self.slot = Some([corner.x, corner.y, size.width, size.height]);
        (self.kind, self.rect, self.turns) =
            ("page".into(), Some(as_box::numbers(page.rect)), unless_default(page.turns));
        match page.sheet {
            Sheet::Pdf(ref pdf) => self.with_pdf(pdf),
            Sheet::Paper(Paper { ruling, color, line_color, spacing, margins }) => {
                let (fill, color) = (Some(color), Some(line_color));
                Self { margins, ruling: Some(ruling), fill, color, spacing: Some(spacing), ..self }
            }
        }
    }

    fn with_object(mut self, object: &Object, names: &impl IdEncoder) -> Self {
        let Object { kind: object_kind, place, style, tags, .. } = object;
        self.kind = match object_kind.category() {
            Category::Text => "text",
            Category::Shape => "shape",
            Category::Image => "image",
            Category::Highlight => "highlight",
            Category::Comment => "comment",
            Category::Formula => "formula",
            Category::Frame => "frame",
        }
        .into();
        (self.group, self.locked) =
            (unless_default(tags.group).map(|group| Name(names.group(group))), unless_default(tags.locked));
        (self.subgroups, self.layer) =
            (unless_default(tags.subgroups.iter().collect()), names.layer(tags.layer).map(Name));
        self.sketch = object.sketch;
        if let Some(Parent { page, corner, width, turns }) = tags.parent {
            (self.parent, self.parent_place) =
                (Some(Some(Name(names.item(page)))), Some((corner, width, turns)));
        }
        (self.centre, self.size, self.angle) =
            (Some(place.centre), Some(place.size.to_array()), unless_default(place.angle));
        if style.fill.is_visible() || matches!(object_kind, ObjectKind::Note) {
            self.fill = Some(style.fill);
        }
        if object_kind.is_shape() {
            (self.width, self.color, self.dash) =
                (Some(style.width), Some(style.color), unless_default(style.dash));
        }
        if object_kind.has_only_color() {
            self.color = Some(style.color);
        }
        if let Some(Comment { text, author, date, replies }) = object.comment.as_deref().cloned() {
            let reply = |Comment { text, author, date, .. }| Reply { comment: text, author, date };
            (self.comment, self.author, self.date) = (Some(text), author, date);
            self.replies = (!replies.is_empty()).then(|| replies.into_iter().map(reply).collect());
        }
        if let Some(text) = &object.text {
            (self.text, self.font_size, self.text_color) =
                (Some(text.content.clone()), Some(text.size), Some(text.color));
            (self.align, self.family) = (Some(text.align), unless_default(text.family));
            (self.bold, self.italic) = (unless_default(text.bold), unless_default(text.italic));
            self.marks = write_marks(&text.marks, &text.content);
            self.line_height = Some(text.line_height).filter(|&height| height != Text::USUAL_LINE_HEIGHT);
            self.label_size = object.has_fixed_label().then(|| object.label_size.to_array());
        }
        let corners = |part: &Box2D<f32>| {
            (*part != ObjectKind::WHOLE).then_some([part.min.x, part.min.y, part.max.x, part.max.y])
        };
        let anchor =
            |end: Anchor| FileAnchor { to: Name(names.item(end.target)), at: end.focus, parent: end.parent };
        match object_kind {
            &ObjectKind::Text { wraps } => Self { wraps: Some(wraps), ..self },
            ObjectKind::Note | ObjectKind::Comment => self,
            &ObjectKind::Frame { position } => Self {
                name: self.text.take(),
                rect: Some(as_box::numbers(place.bounds())),
                width: Some(style.width).filter(|&width| width != 1.0),
                slide: position,
                centre: None,
                size: None,
                text_color: None,
                align: None,
                ..self
            },
            ObjectKind::Highlight(highlight) => Self {
                centre: None,
                size: None,
                markup: unless_default(highlight.markup),
                lines: Some(highlight.lines.clone()),
                quote: unless_default(highlight.quote.clone()),
                ..self
            },
            ObjectKind::Formula(formula) => Self {
                size: None,
                font_size: object.formula_em(),
                latex: Some(formula.latex.clone()),
                unfinished: unless_default(formula.is_unfinished),
                ..self.with_outlines(formula)
            },
            &ObjectKind::Shape { shape, corner_radius } => Self {
                shape: serde_json::json!(shape).as_str().map(String::from),
                corner_radius: unless_default(corner_radius),
                ..self
            },
            ObjectKind::Line(line) => Self {
                shape: Some("line".into()),
                centre: None,
                size: None,
                points: Some(line.points.clone()),
                curved: unless_default(line.route == Route::Curved),
                elbow: unless_default(line.route == Route::Elbow),
                heads: unless_default(line.heads),
                anchors: unless_default(line.anchors).map(|ends| ends.map(|end| end.map(anchor))),

                ..self
            },
            ObjectKind::Picture { part, opacity, .. } => {
                Self { part: corners(part), opacity: Some(*opacity).filter(|&opacity| opacity < 1.0), ..self }
            }
            ObjectKind::Excerpt { source, part } => Self { part: corners(part), ..self.with_pdf(source) },
        }
    }

    pub fn into_item(mut self, z_key: ZKey, names: &impl IdDecoder) -> Result<Item> {
        let kind = self.kind.trim().to_ascii_lowercase();
        let find = |name| {
            names.file(name).with_context(|| format!("there is no file called \"{name:.40}\" before this"))
        };
        let file = self.file.as_deref().map(find).transpose()?;
        let typeset = self.typeset.take();
        let pdf = || -> Result<PdfPage> {
            let size = required(self.page_size, &kind, "page_size")?.into();
            let index = required(self.page, &kind, "page")?.checked_sub(1).context("pages count from 1")?;
            let file = required(file.clone(), &kind, "file")?;
            let mut removed = self.removed_annotations.clone().unwrap_or_default();
            removed.sort_unstable();
            let pdf = PdfPage {
                file,
                index,
                size,
                origin: self.origin.clone(),
                removed_annotations: removed.into(),
            };
            ensure!(pdf.size.is_finite() && !pdf.size.is_empty(), Invalid::Size);
            Ok(pdf)
        };
        let cropped = |[x0, y0, x1, y1]: [f32; 4]| Box2D::new((x0, y0).into(), (x1, y1).into());
        let (part, opacity) = (self.part.map_or(ObjectKind::WHOLE, cropped), self.opacity.unwrap_or(1.0));
        let shape = self.shape.as_deref().or(self.points.as_ref().map(|_| "line"));
        let object_kind = match (kind.as_str(), shape) {
            ("page", _) => {
                let sheet = if file.is_some() { Sheet::Pdf(pdf()?) } else { Sheet::Paper(self.paper()?) };
                let rect = as_box::rect(required(self.rect, &kind, "box")?);
                Invalid::check_sheet(rect)?;
                let page = Page { turns: self.turns.unwrap_or(0) % 4, ..Page::new(z_key, sheet, rect) };
                return self.in_document(page, names).map(Item::of_page);
            }
            ("image", _) if self.page.is_some() => ObjectKind::Excerpt { source: pdf()?, part },
            ("image", _) => ObjectKind::Picture { file: required(file, &kind, "file")?, part, opacity },
            ("text", _) if self.fill.is_some() => ObjectKind::Note,
            ("text", _) => ObjectKind::Text { wraps: self.wraps.unwrap_or(self.size.is_some()) },
            ("shape", Some("line")) => ObjectKind::Line(self.line(names)?),
            ("shape", name) => {
                let shape = serde_json::from_value(required(name, &kind, "shape")?.into());
                let shape = shape.map_err(|error| anyhow!("{error}, `line`"))?;
                let corner_radius = if shape == Shape::Rectangle { self.corner_radius } else { None };
                ObjectKind::Shape { shape, corner_radius: corner_radius.unwrap_or(0.0) }
            }
            ("highlight", _) => ObjectKind::Highlight(Box::new(Highlight {
                markup: self.markup.unwrap_or_default(),
                lines: required(self.lines.take(), &kind, "lines")?,
                quote: self.quote.take().unwrap_or_default(),
            })),
            ("comment", _) => ObjectKind::Comment,
            ("frame", _) => ObjectKind::Frame { position: self.slide },
            ("formula", _) => {
                let (latex, is_unfinished) =
                    (required(self.latex.take(), &kind, "latex")?, self.unfinished == Some(true));
                ObjectKind::Formula(Arc::new(match typeset {
                    Some(Typeset { size, outlines }) => {
                        Formula { latex, size: size.into(), outlines, is_unfinished }
                    }
                    None => Formula::unfinished(latex),
                }))
            }
            _ => bail!(unknown_type(&kind)),
        };
        Ok(Item::Object(self.object(&kind, z_key, object_kind, names)?.checked()?))
    }

    fn in_document(&self, mut page: Page, names: &impl IdDecoder) -> Result<Page> {
        let Some(name) = &self.document else { return Ok(page) };
        page.document = Arc::new(Document {
            id: names.group(&name.0),
            order: self.document_order.unwrap_or(page.z_key.order),
            title: self.document_title.clone().unwrap_or_else(|| name.0.clone()),
            layout: self.document_layout.unwrap_or_default(),
            has_room_for_notes: self.document_has_room.unwrap_or(false),
            grows: self.document_grows.unwrap_or(false),
        });
        page.position = self.position.as_ref().map_or(Ok(page.position), |position| position.parse())?;
        (page.is_moved, page.is_spare) = (self.moved.unwrap_or(false), self.spare.unwrap_or(false));
        if let Some([x, y, width, height]) = self.slot {
            ensure!(
                [x, y, width, height].iter().all(|number| number.abs() < 1e15) && width.min(height) > 0.0,
                Invalid::Size
            );
            page.slot = Slot { corner: (x, y).into(), size: (width, height).into() };
        }
        Ok(page)
    }

    fn paper(&self) -> Result<Paper> {
        let white = Paper::white(self.ruling.unwrap_or_default());
        let spacing = self.spacing.unwrap_or(white.spacing);
        let is_valid = self.margins.is_none_or(|margins| margins.are_valid());
        ensure!(is_valid && (1e-6..=1e9).contains(&spacing), Invalid::Size);
        let (color, line_color) = (self.fill.unwrap_or(white.color), self.color.unwrap_or(white.line_color));
        Ok(Paper { margins: self.margins, color, line_color, spacing, ..white })
    }

    fn line(&self, names: &impl IdDecoder) -> Result<Line> {
        let anchor = |end: &Option<FileAnchor>| {
            end.as_ref().map(|end| Anchor {
                target: names.item(&end.to.0),
                focus: end.at,
                parent: end.parent.filter(Parent::is_valid),
            })
        };
        let points = required(self.points.clone(), "line", "points")?;
        ensure!(points.len() >= 2, Invalid::LinePoints(points.len()));
        let anchors = self.anchors.as_ref().map_or([None; 2], |anchors| anchors.each_ref().map(anchor));
        let route = match (self.elbow, self.curved) {
            (Some(true), _) => Route::Elbow,
            (_, Some(true)) => Route::Curved,
            _ => Route::Straight,
        };
        Ok(Line { points, route, heads: self.heads.unwrap_or_default(), anchors })
    }

    fn object(mut self, name: &str, z_key: ZKey, kind: ObjectKind, names: &impl IdDecoder) -> Result<Object> {
        if kind.is_frame() {
            let rect = as_box::rect(required(self.rect, name, "box")?);
            let usual = Object::frame(z_key, rect, String::new(), self.width.unwrap_or(1.0).into());
            (self.centre, self.size) = (Some(usual.place.centre), Some(usual.place.size.to_array()));
            (self.width, self.color, self.fill) = (Some(usual.style.width), Some(usual.style.color), None);
            (self.font_size, self.text_color) =
                usual.text.map(|title| (self.font_size.unwrap_or(title.size), title.color)).unzip();
        }
        let (centre, size, is_measured) = match &kind {
            ObjectKind::Highlight(_) => (WorldPoint::zero(), [0.0; 2], true),
            ObjectKind::Comment => {
                (required(self.centre, name, "centre")?, self.size.unwrap_or([COMMENT_SIDE; 2]), true)
            }
            ObjectKind::Formula(formula) => {
                let natural = formula.size * (self.font_size.unwrap_or(USUAL_FONT_SIZE) / Formula::EM);
                (required(self.centre, name, "centre")?, self.size.unwrap_or(natural.to_array()), true)
            }
            ObjectKind::Line(_) => (WorldPoint::zero(), [0.0; 2], self.label_size.is_some()),
            ObjectKind::Text { wraps: false } => {
                (required(self.centre, name, "centre")?, self.size.unwrap_or_default(), self.size.is_some())
            }
            _ => (
                required(self.centre, name, "centre")?,
                required(self.size, name, "size")?,
                !kind.is_frame() || self.label_size.is_some(),
            ),
        };
        let usual_color = match &kind {
            ObjectKind::Highlight(_) => USUAL_TINT.with_alpha(0x80),
            ObjectKind::Comment => USUAL_TINT,
            _ => Color::INK,
        };
        let (color, fill) = (self.color.unwrap_or(usual_color), self.fill.unwrap_or(Color::CLEAR));
        let line = StrokeStyle::pen(self.width.unwrap_or(USUAL_WIDTH), color);
        let style = StrokeStyle { fill, dash: self.dash.unwrap_or_default(), ..line };
        let content = match kind.category() {
            Category::Text => Some(required(self.text, name, "text")?),
            Category::Shape => self.text,
            Category::Frame => Some(self.name.unwrap_or_default()),
            Category::Image | Category::Highlight | Category::Comment | Category::Formula => None,
        };
        let reply =
            |Reply { comment, author, date }| Comment { text: comment, author, date, replies: Vec::new() };
        let comment = (self.comment.is_some() || self.date.is_some() || self.replies.is_some()).then(|| {
            let replies = self.replies.into_iter().flatten().map(reply).collect();
            Arc::new(Comment {
                text: self.comment.unwrap_or_default(),
                author: self.author,
                date: self.date,
                replies,
            })
        });
        let text = content.map(|content| Text {
            align: self.align.unwrap_or(if kind.is_shape() { Align::Center } else { Align::Start }),
            family: self.family.unwrap_or_default(),
            bold: self.bold.unwrap_or(false),
            italic: self.italic.unwrap_or(false),
            marks: read_marks(self.marks.unwrap_or_default(), &content),
            line_height: self.line_height.unwrap_or(Text::USUAL_LINE_HEIGHT),
            ..Text::new(content, self.font_size.unwrap_or(USUAL_FONT_SIZE), self.text_color.unwrap_or(color))
        });
        let group = self.group.map_or(0, |name| names.group(&name.0));
        let mut parent = named_parent(&self.parent, names);
        if let (Some(parent), Some(place)) = (&mut parent, self.parent_place) {
            (parent.corner, parent.width, parent.turns) = place;
            ensure!(parent.is_valid(), Invalid::Size);
        }
        let subgroups = self.subgroups.into_iter().flatten().filter(|_| group != 0).collect();
        let layer = self.layer.map_or(0, |name| names.layer(&name.0));
        let tags = Tags { group, subgroups, layer, locked: self.locked.unwrap_or(false), parent };
        let place = Placement { centre, size: size.into(), angle: self.angle.unwrap_or(0.0) };
        let label_size = self.label_size.unwrap_or_default().into();
        let mut object = Object {
            tags,
            text,
            label_size,
            comment,
            sketch: self.sketch,
            ..Object::new(z_key, kind, place, style)
        };
        if !is_measured {
            object = Object::clone(&*object.checked()?).fitted();
            object.place.centre = centre;
        }
        Ok(object)
    }
}

fn required<T>(value: Option<T>, kind: &str, field: &str) -> Result<T> {
    value.with_context(|| format!("the {kind} has no \"{field}\""))
}

/// An object by itself, as an exported annotation carries it, with the box that the annotation covers.
#[derive(Serialize, Deserialize)]
struct Placed {
    #[serde(rename = "box", with = "as_box")]
    area: crate::geometry::WorldRect,
    item: Record,
}

/// The object must need no file. Its comment and its ties to other items are left out.
pub fn placed_record(object: &Object, area: crate::geometry::WorldRect) -> Option<String> {
    let alone = Object { tags: Tags::NONE, comment: None, ..object.clone() };
    let item =
        Record { anchors: None, ..Record::default().with_object(&alone, &super::objects::Ids::default()) };
    serde_json::to_string(&Placed { area, item }).ok()
}

pub fn from_placed_record(record: &str, z_key: ZKey) -> Option<(Arc<Object>, crate::geometry::WorldRect)> {
    let Placed { area, item } = serde_json::from_str(record).ok()?;
    Some((item.into_item(z_key, &super::objects::Ids::default()).ok()?.object()?.clone(), area))
}

/// Returns the text, the label or the LaTeX in such a record.
pub fn own_text_in(record: &str) -> Option<String> {
    let Placed { item, .. } = serde_json::from_str(record).ok()?;
    item.text.or(item.latex)
}
