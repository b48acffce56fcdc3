//! Writing a PDF anew with only some of its pages, and nothing but what those pages use.
//!
//! A PDF can hide things in too many places to list. So this lists what is kept instead: a new
//! catalog and new pages get the entries that are known to show, and whatever those do not lead to
//! is left out.

mod annotations;
mod areas;
mod content;
mod metrics;
mod navigation;
pub(super) mod optional_content;
mod pictures;
mod reachable;
mod resources;
mod text;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::rc::Rc;

use euclid::default::Box2D;
use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};
use pdfium_render::prelude::{PdfDocument, Pdfium};
use rustc_hash::FxHashMap;

use super::assemble::relink;
use super::ffi::RawDocument;
use super::objects::{compressed, inherited, only, rectangle};
use super::protocol::PageSpec;
use super::{PdfError, rewrite};
use areas::{Areas, EVERYWHERE};
use metrics::Metrics;
use navigation::Destinations;
use optional_content::Layers;
use reachable::Collector;
use resources::Resources;

const CATALOG_ENTRIES: [&str; 4] = ["Version", "Lang", "OutputIntents", "Extensions"];
const PAGE_ENTRIES: [&str; 7] = ["Contents", "Group", "UserUnit", "BleedBox", "TrimBox", "ArtBox", "Tabs"];
const INHERITED_ENTRIES: [&str; 3] = ["MediaBox", "CropBox", "Rotate"];

/// The `pages` are in rising order. Returns whether a signature was lost.
pub(super) fn prune(
    pdfium: &Pdfium,
    document: PdfDocument<'_>,
    pages: &[PageSpec],
    password: Option<&str>,
    output: &mut dyn Write,
) -> Result<bool, PdfError> {
    let (raw, kept) = (RawDocument::new(&document), &Vec::from_iter(pages.iter().map(|page| page.index)));
    for page in pages.iter().filter(|page| !page.removed_annotations.is_empty()) {
        // What is hidden is then left out.
        raw.page(page.index).ok_or(PdfError::DamagedPage)?.0.hide_annotations(&[], &page.removed_annotations);
    }
    let (labels, was_signed) =
        (kept.iter().map(|&index| raw.label(index as i32)).collect::<Vec<_>>(), raw.is_signed());
    // PDFium deletes the pages first, so that lopdf's work follows what is kept.
    raw.keep_pages(kept);
    let mut document = rewrite::parse(document, password)?;
    let pages: Vec<_> = document.page_iter().collect();
    if pages.len() != kept.len() {
        return Err(PdfError::Damaged);
    }
    rebuild(pdfium, &mut document, &pages)?;
    if labels.iter().any(|label| !label.is_empty()) {
        relink::set_labels(&mut document, &labels).map_err(|_| PdfError::Damaged)?;
    }
    rewrite::save(document, std::iter::empty(), output).map(|()| was_signed)
}

/// The document that is being pruned.
struct Source<'a> {
    pdfium: &'a Pdfium,
    document: &'a Document,
    layers: Layers,
    /// Fonts are known by the address of their dictionary, since one need not be an object of its own.
    fonts: RefCell<FxHashMap<*const Dictionary, Rc<Metrics>>>,
}

impl Source<'_> {
    fn metrics(&self, font: &Dictionary) -> Rc<Metrics> {
        let measure = || Rc::new(Metrics::of(self.pdfium, self.document, font));
        self.fonts.borrow_mut().entry(font).or_insert_with(measure).clone()
    }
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

fn rebuild(pdfium: &Pdfium, document: &mut Document, pages: &[ObjectId]) -> Result<(), PdfError> {
    let (source, mut changes) =
        (&*document, Changes { objects: BTreeMap::new(), last_number: document.max_id });
    let context = Source { pdfium, document: source, layers: Layers::of(source), fonts: RefCell::default() };
    let (mut collector, destinations) = (Collector::new(&context), Destinations::to(source, pages));
    let (tree, mut widgets) = (changes.new_id(), Vec::new());
    for &id in pages {
        let old = source.get_dictionary(id).map_err(|_| PdfError::Damaged)?;
        let mut page = only(old, &PAGE_ENTRIES);
        for key in INHERITED_ENTRIES {
            if let Some(value) = inherited(source, old, key) {
                page.set(key, value.clone());
            }
        }
        let listed = inherited(source, old, "Resources")
            .and_then(|all| source.dereference(all).ok()?.1.as_dict().ok());
        let (frame, resources) = (visible_box(source, &page), Resources::default().overlaid(source, listed));
        let used = collector.trim_content(
            &source.get_page_content(id),
            resources,
            &Areas::of(frame.unwrap_or(EVERYWHERE)),
        );
        if let Some(content) = used.content {
            page.set("Contents", changes.add(compressed(Dictionary::new(), content)));
        }
        let annotations =
            annotations::shown(source, old, frame, &context.layers, &destinations, &mut changes);
        widgets.extend(&annotations);
        page.set("Annots", annotations.into_iter().map(Object::from).collect::<Vec<_>>());
        page.set("Resources", used.resources);
        page.set("Type", "Page");
        page.set("Parent", tree);
        changes.set(id, page);
    }
    let kids: Vec<_> = pages.iter().copied().map(Object::from).collect();
    changes.set(tree, dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids });

    let mut catalog = only(source.catalog().map_err(|_| PdfError::Damaged)?, &CATALOG_ENTRIES);
    catalog.set("Type", "Catalog");
    catalog.set("Pages", tree);
    if let Some(form) = annotations::form(source, &widgets, &mut changes) {
        catalog.set("AcroForm", form);
    }
    if let Some(outline) = navigation::outline(source, &destinations, &mut changes) {
        catalog.set("Outlines", outline);
    }
    let root = changes.add(catalog);

    let (kept, layers) = (collector.collect(root, &mut changes)?, context.layers);
    kept.replace_objects_of(document);
    document.max_id = changes.last_number;
    document.trailer = only(&document.trailer, &["ID"]);
    document.trailer.set("Root", root);
    layers.list_in(document).map_err(|_| PdfError::Damaged)
}

/// Returns the part of a page that viewers show, in its own space.
fn visible_box(source: &Document, page: &Dictionary) -> Option<Box2D<f64>> {
    rectangle(source, page, "CropBox")
        .or_else(|| rectangle(source, page, "MediaBox"))
        .filter(|frame| !frame.is_empty())
}
