//! An object, a page or the settings as named fields, which two copies of a board may change independently.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value, json};

use crate::document::{Attachment, BoardSettings, Item, ItemId, Layer, Marks, ZKey};
use crate::store::marks::{read_marks, write_marks};
use crate::store::objects::Ids;
use crate::store::record::Record;

/// The settings have their revision under this id.
pub const SETTINGS: ItemId = ItemId { batch: 0, serial: 0 };

/// Fields that make sense only together form a group, and any other is a group by itself.
#[derive(Clone, Default, PartialEq)]
pub struct Fields(pub BTreeMap<String, Map<String, Value>>);

impl Fields {
    pub const PLACE: &str = "place";
    /// This group says which stored file is shown. Copies that have left out different pages differ in it.
    pub const SOURCE: &str = "source";
    pub const TEXT: &str = "text";

    pub const MARKS: &str = "marks";
    /// These grow with the page that the object belongs to.
    pub const LENGTHS: [&str; 3] = ["width", "font_size", "corner_radius"];

    /// Each element of these lists is a group, so that what two copies add is all kept.
    const SETS: [&str; 2] = ["replies", "removed_annotations"];

    fn group_of(field: &str) -> &str {
        match field {
            "centre" | "size" | "angle" | "points" | "anchors" | "label_size" | "wraps" | "box" | "turns"
            | "parent" | "parent_place" | "slot" | "moved" | "lines" | "curved" | "elbow" => Self::PLACE,
            "subgroups" => "group",
            "latex" | "typeset" | "unfinished" => "formula",
            "file" | "page" | "page_size" | "origin" | "part" => Self::SOURCE,
            _ if field.starts_with("document") => "document",
            _ => field,
        }
    }

    fn grouped(fields: impl IntoIterator<Item = (String, Value)>) -> Self {
        let mut groups = Self::default();
        for (name, value) in fields {
            groups.0.entry(Self::group_of(&name).into()).or_default().insert(name, value);
        }
        groups
    }

    pub fn of(item: &Item) -> Self {
        let Value::Object(mut record) = json!(Record::of(item, &Ids::default())) else {
            return Self::default();
        };
        if let Some(text) = field_for_text(&record).and_then(|field| record.remove(field)) {
            record.insert(Self::TEXT.into(), text);
        }
        for set in Self::SETS {
            let Some(Value::Array(elements)) = record.remove(set) else { continue };
            for (position, element) in elements.into_iter().enumerate() {
                record.insert(
                    format!("{set} {:08x}", crc32fast::hash(element.to_string().as_bytes())),
                    json!([position, element]),
                );
            }
        }
        Self::grouped(
            record.into_iter().chain([("order".into(), json!(item.z_key().map(|z_key| z_key.order)))]),
        )
    }

    /// `files` has what the item may show, by id.
    pub fn into_item(self, id: ItemId, files: &FxHashMap<i64, Arc<Attachment>>) -> Result<Item> {
        let mut record = Map::from_iter(self.0.into_values().flatten());
        let order = record.remove("order").and_then(|order| order.as_i64()).context("it has no order")?;
        if let Some(field) = field_for_text(&record)
            && let Some(text) = record.remove(Self::TEXT)
        {
            record.insert(field.into(), text);
        }
        for set in Self::SETS {
            let mut elements = Vec::from_iter(
                record.iter().filter(|(name, _)| name.starts_with(set)).map(|(_, element)| element),
            );
            elements.sort_by_key(|element| (element[0].as_u64(), element[1]["date"].as_str()));
            if !elements.is_empty() {
                let list = elements.into_iter().map(|element| element[1].clone()).collect();
                record.insert(set.into(), list);
            }
        }
        let file = record.get("file").and_then(|id| files.get_key_value(&id.as_str()?.parse().ok()?));
        let ids = Ids { files: file.into_iter().map(|(&id, file)| (id, file.clone())).collect() };
        serde_json::from_value::<Record>(record.into())?.into_item(ZKey { order, id }, &ids)
    }

    /// Imports that were cut short concern only their own copy, and are left out.
    pub fn of_settings(settings: &BoardSettings) -> Self {
        let bookmarks =
            settings.bookmarks.iter().map(|it| (format!("bookmark {:016x}", it.id.unwrap_or(0)), json!(it)));
        // Each property of a layer merges by itself, so that renaming one never undoes making it private.
        let properties = |layer: &Layer| {
            let (id, fields) = (layer.id, json!(layer).as_object().cloned().unwrap_or_default());
            fields.into_iter().map(move |(name, value)| (format!("layer {id:016x} {name}"), value))
        };
        let is_usual = |(name, value): &(String, Value)| {
            name.strip_prefix("layer 0000000000000000 ")
                .is_some_and(|name| json!(Layer::base())[name] == *value)
        };
        let layers = settings.layers.iter().flat_map(properties).filter(|field| !is_usual(field));
        Self::grouped(bookmarks.chain(layers).chain([("paper".into(), json!(settings.paper))]))
    }

    pub fn into_settings(self) -> Result<BoardSettings> {
        let mut fields = BTreeMap::from_iter(self.0.into_values().flatten());
        let paper = fields.remove("paper").unwrap_or(json!("plain"));
        let mut layers = BTreeMap::new();
        for (name, value) in fields.split_off("layer") {
            let (id, property) = name.rsplit_once(' ').context("a layer's field has no name")?;
            layers.entry(id.to_owned()).or_insert_with(|| json!(Layer::base()))[property] = value;
        }
        let layers = layers.into_values().map(serde_json::from_value::<Layer>).collect::<Result<_, _>>()?;
        let rest = json!({ "paper": paper, "bookmarks": Vec::from_iter(fields.into_values()) });
        Ok(BoardSettings { layers, ..serde_json::from_value(rest)? })
    }

    pub fn text(&self) -> Option<&str> {
        self.0.get(Self::TEXT)?.get(Self::TEXT)?.as_str()
    }

    pub fn set_text(&mut self, text: String) {
        self.0.insert(Self::TEXT.into(), Map::from_iter([(Self::TEXT.into(), text.into())]));
    }

    /// Returns its marks as they lie on the same letters of `text`.
    pub fn marks_on(&self, text: &str) -> Marks {
        let marks = self
            .0
            .get(Self::MARKS)
            .and_then(|group| serde_json::from_value(group.get(Self::MARKS)?.clone()).ok());
        let own = self.text().unwrap_or_default();
        read_marks(marks.unwrap_or_default(), own).carried_over(own, text)
    }

    pub fn set_marks(&mut self, marks: &Marks) {
        let written = write_marks(marks, self.text().unwrap_or_default());
        self.0.remove(Self::MARKS);
        self.0.extend(
            written.map(|marks| (Self::MARKS.into(), Map::from_iter([(Self::MARKS.into(), json!(marks))]))),
        );
    }

    /// Returns a group's fields. A length is scaled, if `other` was written while their page had another size.
    pub fn group_at_scale_of(&self, group: &str, other: &Self) -> Option<Map<String, Value>> {
        let page = |fields: &Self| {
            let place = fields.0.get(Self::PLACE)?;
            Some((place.get("parent")?.clone(), place.get("parent_place")?.get(1)?.as_f64()?))
        };
        let mut values = self.0.get(group)?.clone();
        if let (true, Some((own_page, own_width)), Some((page, width))) =
            (Self::LENGTHS.contains(&group), page(self), page(other))
            && own_page == page
        {
            values[group] = json!(values[group].as_f64()? * (width / own_width));
        }
        Some(values)
    }

    /// Returns whether both are a page that lies alike in its slot, wherever that is.
    pub fn has_same_offset(&self, other: &Self) -> bool {
        let in_slot = |fields: &Self| {
            let mut place = fields.0.get(Self::PLACE)?.clone();
            let [rect, slot]: [[f64; 4]; 2] =
                serde_json::from_value(json!([place.remove("box")?, place.remove("slot")?])).ok()?;
            let numbers = [rect[0] - slot[0], rect[1] - slot[1], rect[2], rect[3], slot[2], slot[3]];
            Some((numbers.map(|number| (number * 1e4).round()), place))
        };
        in_slot(self).is_some_and(|own| Some(own) == in_slot(other))
    }

    /// Returns the groups in which the two differ.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a str> {
        let only_other = other.0.keys().filter(|group| !self.0.contains_key(*group));
        self.0
            .keys()
            .filter(|group| self.0.get(*group) != other.0.get(*group))
            .chain(only_other)
            .map(String::as_str)
    }
}

/// The title of a frame, and the comment of an object that has no other text, merge letter by letter as a text
/// does.
fn field_for_text(record: &Map<String, Value>) -> Option<&'static str> {
    match record.get("type")?.as_str()? {
        "highlight" | "comment" => Some("comment"),
        "frame" => Some("name"),
        _ => None,
    }
}
