//! An object or a page as JSON, the same in a `.quad` file and in JSON Lines. These types are the
//! file format: a field may be added with a default, and any other change needs a new version.

mod from_item;
mod into_item;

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

impl Record {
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
