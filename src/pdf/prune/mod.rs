//! Writing a PDF anew with only some of its pages, and nothing but what those pages use.
//!
//! A PDF can hide things in too many places to list. So this lists what is kept instead: a new
//! catalog and new pages get the entries that are known to show, and whatever those do not lead to
//! is left out.

mod annotations;
mod content;
mod layers;
mod navigation;
mod resources;

use std::collections::BTreeMap;
use std::io::Write;

use euclid::default::{Box2D, Point2D};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};
use pdfium_render::prelude::PdfDocument;

use super::ffi::RawDocument;
use super::objects::{entries, inherited, name, numbers, only, owned};
use super::{PdfError, relink, rewrite};
use layers::Layers;
use navigation::Destinations;

const CATALOG_ENTRIES: [&str; 3] = ["Lang", "OutputIntents", "Extensions"];
const PAGE_ENTRIES: [&str; 7] = ["Contents", "Group", "UserUnit", "BleedBox", "TrimBox", "ArtBox", "Tabs"];
const INHERITED_ENTRIES: [&str; 4] = ["Resources", "MediaBox", "CropBox", "Rotate"];
/// What a picture, a form or a font may carry besides what it draws.
const UNSEEN_ENTRIES: [&str; 8] =
    ["Metadata", "PieceInfo", "Alternates", "OPI", "AF", "Ref", "PTEX.FileName", "PTEX.InfoDict"];

/// `kept` are pages from 0, in rising order. Returns whether a signature was lost.
pub(super) fn prune(
    document: PdfDocument<'_>,
    kept: &[u32],
    password: Option<&str>,
    output: &mut dyn Write,
) -> Result<bool, PdfError> {
    let raw = RawDocument::new(&document);
    let (labels, was_signed) =
        (kept.iter().map(|&index| raw.label(index as i32)).collect::<Vec<_>>(), raw.is_signed());
    // PDFium deletes the pages first, so that lopdf's work follows what is kept.
    raw.keep_pages(kept);
    let mut document = rewrite::parse(document, password)?;
    let pages: Vec<_> = document.page_iter().collect();
    if pages.len() != kept.len() {
        return Err(PdfError::Damaged);
    }
    rebuild(&mut document, &pages).map_err(|_| PdfError::Damaged)?;
    if labels.iter().any(|label| !label.is_empty()) {
        relink::set_labels(&mut document, &labels).map_err(|_| PdfError::Damaged)?;
    }
    rewrite::save(document, output).map(|()| was_signed)
}

/// The objects that replace those of the source, or are added to them.
struct Changes {
    objects: BTreeMap<ObjectId, Object>,
    last_number: u32,
}

impl Changes {
    fn new_id(&mut self) -> ObjectId {
        self.last_number += 1;
        (self.last_number, 0)
    }

    fn add(&mut self, object: impl Into<Object>) -> ObjectId {
        let id = self.new_id();
        self.set(id, object);
        id
    }

    fn set(&mut self, id: ObjectId, object: impl Into<Object>) {
        self.objects.insert(id, object.into());
    }
}

fn rebuild(document: &mut Document, pages: &[ObjectId]) -> lopdf::Result<()> {
    let (source, mut changes) =
        (&*document, Changes { objects: BTreeMap::new(), last_number: document.max_id });
    let (layers, destinations) = (Layers::of(source), Destinations::to(source, pages));
    let (tree, mut widgets) = (changes.new_id(), Vec::new());
    for &id in pages {
        let old = source.get_dictionary(id)?;
        let mut page = only(old, &PAGE_ENTRIES);
        for key in INHERITED_ENTRIES {
            if let Some(value) = inherited(source, old, key) {
                page.set(key, value.clone());
            }
        }
        let (frame, resources) = (visible_box(source, &page), owned(source, &page, "Resources"));
        let used = resources::trim(source, &layers, &source.get_page_content(id), &resources, frame);
        if let Some(content) = used.content {
            page.set("Contents", changes.add(compressed(Dictionary::new(), content)));
        }
        let annotations = annotations::shown(source, old, frame, &layers, &destinations, &mut changes);
        widgets.extend(&annotations);
        page.set("Annots", annotations.into_iter().map(Object::from).collect::<Vec<_>>());
        page.set("Resources", used.resources);
        page.set("Type", "Page");
        page.set("Parent", tree);
        changes.set(id, page);
    }
    let kids: Vec<_> = pages.iter().copied().map(Object::from).collect();
    changes.set(tree, dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids });

    let mut catalog = only(source.catalog()?, &CATALOG_ENTRIES);
    catalog.set("Type", "Catalog");
    catalog.set("Pages", tree);
    if let Some(form) = annotations::form(source, &widgets, &mut changes) {
        catalog.set("AcroForm", form);
    }
    if let Some(outline) = navigation::outline(source, &destinations, &mut changes) {
        catalog.set("Outlines", outline);
    }
    let root = changes.add(catalog);

    document.max_id = changes.last_number;
    keep_reachable(document, root, changes.objects, &layers);
    document.trailer = only(&document.trailer, &["ID"]);
    document.trailer.set("Root", root);
    layers.list_in(document)
}

/// The part of a page that viewers show, in its own space.
fn visible_box(source: &Document, page: &Dictionary) -> Option<Box2D<f64>> {
    rectangle(source, page, "CropBox")
        .or_else(|| rectangle(source, page, "MediaBox"))
        .filter(|frame| !frame.is_empty())
}

fn rectangle(source: &Document, holder: &Dictionary, key: &str) -> Option<Box2D<f64>> {
    let [x0, y0, x1, y1] = numbers(source, super::objects::array(source, holder, key))?;
    Some(Box2D::from_points([Point2D::new(x0, y0), Point2D::new(x1, y1)]))
}

fn compressed(entries: Dictionary, content: Vec<u8>) -> Stream {
    let mut stream = Stream::new(entries, Vec::new());
    stream.set_plain_content(content);
    // It is as good uncompressed.
    let _ = stream.compress();
    stream
}

/// Leaves in the document only what `root` leads to, trimming each object on the way.
fn keep_reachable(
    document: &mut Document,
    root: ObjectId,
    mut changed: BTreeMap<ObjectId, Object>,
    layers: &Layers,
) {
    let (mut kept, mut waiting, mut unchanged_streams) = (BTreeMap::new(), vec![root], Vec::new());
    while let Some(id) = waiting.pop() {
        if kept.contains_key(&id) {
            continue;
        }
        let mut object = match (changed.remove(&id), document.objects.get(&id)) {
            (Some(new), _) => new,
            (None, Some(old)) if !belongs_elsewhere(document, old) => match old {
                Object::Stream(stream) => resources::trim_stream(document, layers, stream)
                    .unwrap_or_else(|entries| {
                        unchanged_streams.push(id);
                        Stream::new(entries, Vec::new())
                    })
                    .into(),
                old => old.clone(),
            },
            (None, _) => Object::Null,
        };
        trim_entries(document, layers, &mut object, &mut waiting);
        kept.insert(id, object);
    }
    // Their bytes are moved, not copied, since a scan is little else.
    for id in unchanged_streams {
        if let (Some(Object::Stream(new)), Some(Object::Stream(old))) =
            (kept.get_mut(&id), document.objects.remove(&id))
        {
            new.set_content(old.content);
        }
    }
    document.objects = kept;
}

/// Whether it is a page, an annotation, a field or a part of the document's structure. Those that
/// are kept have been written anew, so any other must not come along through a stray reference.
fn belongs_elsewhere(source: &Document, object: &Object) -> bool {
    object.as_dict().is_ok_and(|entries| {
        let kind = name(source, entries, "Type");
        matches!(kind, b"Catalog" | b"Pages" | b"Page" | b"StructElem" | b"StructTreeRoot" | b"Outlines")
            || (entries.has(b"Rect") && entries.has(b"Subtype"))
            || !name(source, entries, "FT").is_empty()
    })
}

/// Takes the unseen entries out of an object, and adds what it still refers to to `references`.
fn trim_entries(source: &Document, layers: &Layers, object: &mut Object, references: &mut Vec<ObjectId>) {
    // Other dictionaries may have any keys, such as the names of glyphs.
    let has_fixed_keys = object.as_stream().is_ok()
        || entries(object).is_some_and(|entries| !name(source, entries, "Subtype").is_empty());
    let entries = match object {
        Object::Reference(id) => return references.push(*id),
        Object::Array(items) => {
            return items.iter_mut().for_each(|item| trim_entries(source, layers, item, references));
        }
        Object::Dictionary(entries) => entries,
        Object::Stream(stream) => &mut stream.dict,
        _ => return,
    };
    if has_fixed_keys {
        UNSEEN_ENTRIES.iter().for_each(|key| _ = entries.remove(key.as_bytes()));
        resources::trim_font(source, layers, entries);
    }
    entries.iter_mut().for_each(|(_, value)| trim_entries(source, layers, value, references));
}
