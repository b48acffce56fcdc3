//! Collecting what the new pages lead to, with each form, pattern and picture cut down to the parts of
//! it that some page shows.

use std::collections::{BTreeMap, VecDeque};

use euclid::default::Box2D;
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};
use rustc_hash::{FxHashMap, FxHashSet};

use super::areas::{Areas, EVERYWHERE, overlap};
use super::resources::{self, Resources, Trimmed};
use super::{Changes, Source, compressed, pictures, rectangle};
use crate::pdf::PdfError;
use crate::pdf::objects::{dictionary, entries, name, references_in};

/// A picture, a form or a font may carry these besides what it draws.
const UNSEEN_ENTRIES: [&str; 8] =
    ["Metadata", "PieceInfo", "Alternates", "OPI", "AF", "Ref", "PTEX.FileName", "PTEX.InfoDict"];

/// The objects of the pruned document.
#[derive(Default)]
pub(super) struct KeptObjects {
    objects: BTreeMap<ObjectId, Object>,
    /// These streams still lack their bytes. Those are moved at the end, since a scan is little else.
    unchanged_streams: FxHashSet<ObjectId>,
}

impl KeptObjects {
    pub fn replace_objects_of(mut self, document: &mut Document) {
        for id in self.unchanged_streams {
            if let (Some(Object::Stream(new)), Some(Object::Stream(old))) =
                (self.objects.get_mut(&id), document.objects.remove(&id))
            {
                new.set_content(old.content);
                pictures::strip_metadata(document, new);
            }
        }
        document.objects = self.objects;
    }
}

pub(super) struct Collector<'a, 'b> {
    source: &'b Source<'a>,
    /// Each object that has been reached is here with what shows of it, and the resources of what draws it.
    reached: FxHashMap<ObjectId, (Areas, Resources<'a>)>,
    /// Objects of which more shows than when they were last trimmed.
    outdated: FxHashSet<ObjectId>,
    waiting: VecDeque<ObjectId>,
    /// These wait until all their uses are known, since cropping is slow.
    waiting_pictures: Vec<ObjectId>,
    kept: KeptObjects,
}

impl<'a, 'b> Collector<'a, 'b> {
    pub fn new(source: &'b Source<'a>) -> Self {
        Self {
            source,
            reached: FxHashMap::default(),
            outdated: FxHashSet::default(),
            waiting: VecDeque::new(),
            waiting_pictures: Vec::new(),
            kept: KeptObjects::default(),
        }
    }

    /// Trims a content stream, and notes what the rest of it shows of other objects.
    pub fn trim_content(&mut self, bytes: &[u8], resources: Resources<'a>, areas: &Areas) -> Trimmed {
        let trimmed = resources::trim(self.source, bytes, resources, areas);
        trimmed.parts.iter().for_each(|&(id, part)| self.reach(id, Some(part), resources));
        trimmed
    }

    pub fn collect(mut self, root: ObjectId, changes: &mut Changes) -> Result<KeptObjects, PdfError> {
        self.reach(root, Some(EVERYWHERE), Resources::default());
        while let Some(id) = self.waiting.pop_front().or_else(|| self.waiting_pictures.pop()) {
            self.outdated.remove(&id);
            self.kept.unchanged_streams.remove(&id);
            let mut object = match (changes.objects.get(&id), self.source.document.objects.get(&id)) {
                (Some(_), _) if self.kept.objects.contains_key(&id) => continue,
                (Some(_), _) => changes.objects.insert(id, Object::Null).unwrap_or(Object::Null),
                (None, Some(old)) if belongs_elsewhere(self.source.document, old) => Object::Null,
                (None, Some(Object::Stream(stream))) => self.trim_stream(id, stream, changes)?.into(),
                (None, Some(old)) => old.clone(),
                (None, None) => Object::Null,
            };
            self.trim_entries(&mut object);
            self.kept.objects.insert(id, object);
        }
        Ok(self.kept)
    }

    fn reach(&mut self, id: ObjectId, part: Option<Box2D<f64>>, outer: Resources<'a>) {
        let is_new = !self.reached.contains_key(&id);
        let (areas, _) = self.reached.entry(id).or_insert((Areas::default(), outer));
        let has_grown = part.is_some_and(|part| areas.add(part));
        if (is_new || has_grown) && self.outdated.insert(id) {
            let document = self.source.document;
            match document.objects.get(&id) {
                Some(Object::Stream(stream)) if is_picture(document, stream) => {
                    self.waiting_pictures.push(id)
                }
                _ => self.waiting.push_back(id),
            }
        }
    }

    fn trim_stream(
        &mut self,
        id: ObjectId,
        stream: &'a Stream,
        changes: &mut Changes,
    ) -> Result<Stream, PdfError> {
        let (document, mut entries) = (self.source.document, stream.dict.clone());
        let (areas, outer) = self.reached[&id].clone();
        if is_picture(document, stream) {
            if let Some(form) = pictures::cropped(self.source, id, &entries, &areas, changes)? {
                let mut added = Vec::new();
                form.dict.iter().for_each(|(_, value)| references_in(value, &mut added));
                for id in added {
                    self.reach(id, Some(EVERYWHERE), outer);
                }
                return Ok(form);
            }
        } else if entries.has(b"BBox") || entries.has(b"Resources") {
            let (frame, mut within) =
                (rectangle(document, &entries, "BBox").unwrap_or(EVERYWHERE), Areas::default());
            for area in areas.iter().filter_map(|area| overlap(area, frame)) {
                within.add(area);
            }
            let resources = outer.overlaid(document, dictionary(document, &stream.dict, "Resources"));
            let trimmed = self.trim_content(&resources::plain(stream), resources, &within);
            // One that has none must go on using those of what draws it.
            if entries.has(b"Resources") || !trimmed.resources.is_empty() {
                entries.set("Resources", trimmed.resources);
            }
            if let Some(content) = trimmed.content {
                return Ok(compressed(entries, content));
            }
        }
        self.kept.unchanged_streams.insert(id);
        Ok(Stream::new(entries, Vec::new()))
    }

    /// Takes the unseen entries out of an object, and goes on to what it still refers to.
    fn trim_entries(&mut self, object: &mut Object) {
        let document = self.source.document;
        // Other dictionaries may have any keys, such as the names of glyphs.
        let has_fixed_keys = object.as_stream().is_ok()
            || entries(object).is_some_and(|entries| !name(document, entries, "Subtype").is_empty());
        let entries = match object {
            Object::Reference(id) => return self.reach(*id, Some(EVERYWHERE), Resources::default()),
            Object::Array(items) => return items.iter_mut().for_each(|item| self.trim_entries(item)),
            Object::Dictionary(entries) => entries,
            Object::Stream(stream) => &mut stream.dict,
            _ => return,
        };
        if has_fixed_keys {
            for key in UNSEEN_ENTRIES {
                entries.remove(key.as_bytes());
            }
            if let Some(trimmed) = resources::trim_font(document, entries) {
                trimmed.parts.iter().for_each(|&(id, part)| self.reach(id, Some(part), Resources::default()));
                entries.set("Resources", trimmed.resources);
            }
        }
        for (key, value) in entries.iter_mut() {
            match value {
                Object::Dictionary(resources) if key == b"Resources" => self.trim_resources(resources),
                _ => self.trim_entries(value),
            }
        }
    }

    /// Being listed shows nothing of a form, a pattern or a picture. The content says what shows.
    fn trim_resources(&mut self, resources: &mut Dictionary) {
        for (category, listed) in resources.iter_mut() {
            let Ok(listed) = listed.as_dict_mut() else { continue };
            for (_, resource) in listed.iter_mut() {
                match (&category[..], self.source.document.dereference(resource)) {
                    (b"XObject" | b"Pattern", Ok((Some(id), _))) => {
                        *resource = id.into();
                        self.reach(id, None, Resources::default());
                    }
                    _ => self.trim_entries(resource),
                }
            }
        }
    }
}

fn is_picture(document: &Document, stream: &Stream) -> bool {
    name(document, &stream.dict, "Subtype") == b"Image"
}

/// Returns whether it is a page, an annotation, a field or a part of the document's structure. Those that are
/// kept have been written anew, so any other must not come along through a stray reference.
fn belongs_elsewhere(source: &Document, object: &Object) -> bool {
    object.as_dict().is_ok_and(|entries| {
        let kind = name(source, entries, "Type");
        matches!(kind, b"Catalog" | b"Pages" | b"Page" | b"StructElem" | b"StructTreeRoot" | b"Outlines")
            || (entries.has(b"Rect") && entries.has(b"Subtype"))
            || !name(source, entries, "FT").is_empty()
    })
}
