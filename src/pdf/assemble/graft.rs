//! Forms and layers for copied pages. PDFium copies what a page refers to, but not what the
//! catalog says of it, and it leaves every `/Parent` with its number in the old file.

use std::ops::Range;

use anyhow::{Context, Result};
use lopdf::{Dictionary, Document, Object, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::OutputPage;
use crate::pdf::objects::{DEEPEST, append, array, dictionary, entries, inherited, owned, parent};

/// Pages that were copied in one go, and so share their objects.
struct Graft<'a> {
    source: &'a Document,
    book: &'a mut Document,
    /// It maps the source's objects to their copies in the output.
    twins: FxHashMap<ObjectId, ObjectId>,
    /// These are the source's widgets, in the order of their pages.
    widgets: Vec<ObjectId>,
}

/// Mends the pages of `book` in `run`, which are copies from `source`.
pub(crate) fn graft(
    book: &mut Document,
    source: &Document,
    output_pages: &[OutputPage],
    run: Range<usize>,
) -> Result<()> {
    let (originals, copies): (Vec<_>, Vec<_>) = (source.page_iter().collect(), book.page_iter().collect());
    let pair = |at: usize| Some((*originals.get(output_pages[at].page.1 as usize)?, *copies.get(at)?));
    let pages = run.map(pair).collect::<Option<Vec<_>>>().context("a page is missing")?;
    let mut graft = Graft { source, book, twins: pages.iter().copied().collect(), widgets: Vec::new() };
    let mut with_parents = Vec::new();
    for &(original, copy) in &pages {
        graft.find_twins(original, copy, &mut with_parents)?;
    }
    for (parent, copy) in with_parents {
        let copy = graft.book.get_dictionary_mut(copy)?;
        match graft.twins.get(&parent) {
            Some(&twin) => copy.set("Parent", twin),
            None => _ = copy.remove(b"Parent"),
        }
    }
    graft.form()?;
    graft.layers()
}

impl Graft<'_> {
    /// Walks a page and its copy side by side. Notes the source's parent of each copy that has one.
    fn find_twins(
        &mut self,
        page: ObjectId,
        copy: ObjectId,
        with_parents: &mut Vec<(ObjectId, ObjectId)>,
    ) -> Result<()> {
        let (source, book) = (self.source, &*self.book);
        let (page, copy) = (source.get_dictionary(page)?, book.get_dictionary(copy)?);
        let resources = inherited(source, page, "Resources");
        let mut waiting = Vec::from_iter(resources.zip(copy.get(b"Resources").ok()));
        // The copy has lost some annotations and gained its ink, but their order is the same.
        let mut originals = array(source, page, "Annots").iter();
        for annotation in array(book, copy, "Annots") {
            let (mut rest, wanted) = (originals.clone(), kind_and_place(book, annotation));
            if let Some(original) = rest.find(|original| kind_and_place(source, original) == wanted) {
                let is_widget = wanted.is_some_and(|(kind, _)| kind == b"Widget");
                let is_new = |id: &ObjectId| is_widget && !self.twins.contains_key(id);
                self.widgets.extend(original.as_reference().ok().filter(is_new));
                waiting.push((original, annotation));
                originals = rest;
            }
        }
        while let Some(pair) = waiting.pop() {
            match pair {
                (&Object::Reference(original), &Object::Reference(twin)) => {
                    if self.twins.contains_key(&original) {
                        continue;
                    }
                    self.twins.insert(original, twin);
                    with_parents.extend(parent(source, original).map(|parent| (parent, twin)));
                    waiting.extend(source.get_object(original).ok().zip(book.get_object(twin).ok()));
                }
                (Object::Array(originals), Object::Array(twins)) => {
                    waiting.extend(originals.iter().zip(twins))
                }
                (original, twin) => {
                    let Some((original, twin)) = entries(original).zip(entries(twin)) else { continue };
                    let copied = original
                        .iter()
                        .filter(|(key, _)| !matches!(&key[..], b"Parent" | b"Prev" | b"First"));
                    waiting.extend(copied.filter_map(|(key, value)| Some((value, twin.get(key).ok()?))));
                }
            }
        }
        Ok(())
    }

    /// Copies an object with all that it refers to, except what belongs to pages that are left out.
    fn copy(&mut self, object: &Object, depth: usize) -> Option<Object> {
        let (source, depth) = (self.source, Some(depth + 1).filter(|&depth| depth < DEEPEST)?);
        let mut copy_entries = |entries: &Dictionary| -> Dictionary {
            entries.iter().filter_map(|(key, value)| Some((key.clone(), self.copy(value, depth)?))).collect()
        };
        Some(match object {
            Object::Dictionary(entries) => copy_entries(entries).into(),
            Object::Stream(stream) => {
                let mut copy = stream.clone();
                copy.dict = copy_entries(&stream.dict);
                copy.into()
            }
            Object::Array(items) => {
                Object::Array(items.iter().filter_map(|item| self.copy(item, depth)).collect())
            }
            Object::Reference(id) if self.twins.contains_key(id) => self.twins[id].into(),
            &Object::Reference(id) => {
                let original = source.get_object(id).ok().filter(|original| !is_tied_to_pages(original))?;
                let twin = self.book.new_object_id();
                self.twins.insert(id, twin);
                let copy = self.copy(original, depth).unwrap_or(Object::Null);
                self.book.set_object(twin, copy);
                twin.into()
            }
            plain => plain.clone(),
        })
    }

    /// Builds the tree of fields from the widgets up, so that it holds no value from any other page.
    fn top_fields(&mut self) -> Result<Vec<ObjectId>> {
        let (source, mut fields, mut tops) = (self.source, FxHashMap::default(), Vec::new());
        'widgets: for mut child in std::mem::take(&mut self.widgets) {
            let Some(mut twin) = self.twins.get(&child).copied() else { continue };
            while let Some(id) = parent(source, child)
                && let Ok(field) = source.get_dictionary(id)
            {
                let known = fields.get(&id).copied();
                let above = known.unwrap_or_else(|| {
                    let mut own = field.clone();
                    own.remove(b"Kids");
                    own.remove(b"Parent");
                    let copy = self.copy(&own.into(), 0).unwrap_or(Object::Null);
                    self.book.add_object(copy)
                });
                fields.insert(id, above);
                self.book.get_dictionary_mut(twin)?.set("Parent", above);
                let mut kids = array(self.book, self.book.get_dictionary(above)?, "Kids").to_vec();
                kids.push(twin.into());
                self.book.get_dictionary_mut(above)?.set("Kids", kids);
                if known.is_some() {
                    continue 'widgets;
                }
                (child, twin) = (id, above);
            }
            tops.push(twin);
        }
        Ok(tops)
    }

    fn form(&mut self) -> Result<()> {
        let (source, tops) = (self.source, self.top_fields()?);
        let (Some(theirs), false) = (dictionary(source, source.catalog()?, "AcroForm"), tops.is_empty())
        else {
            return Ok(());
        };
        let mut form = owned(self.book, self.book.catalog()?, "AcroForm");
        let name = |book: &Document, field: ObjectId| {
            lopdf::decode_text_string(book.get_dictionary(field).ok()?.get_deref(b"T", book).ok()?).ok()
        };
        let fields = array(self.book, &form, "Fields").iter();
        let taken: FxHashSet<_> =
            fields.filter_map(|field| name(self.book, field.as_reference().ok()?)).collect();
        for &top in &tops {
            // Fields of one name share one value, and two copies of a form must not.
            let other_name = name(self.book, top).filter(|name| taken.contains(name)).and_then(|name| {
                (2..).map(|number| format!("{name} ({number})")).find(|name| !taken.contains(name))
            });
            let field = self.book.get_dictionary_mut(top)?;
            if let Some(name) = other_name {
                field.set("T", lopdf::text_string(&name));
            }
            for key in ["DA", "Q"] {
                if let (false, Ok(usual)) =
                    (field.has(key.as_bytes()), theirs.get_deref(key.as_bytes(), source))
                {
                    field.set(key, usual.clone());
                }
            }
        }
        append(self.book, &mut form, "Fields", tops.into_iter().map(Object::from));
        if theirs.get_deref(b"NeedAppearances", source).and_then(Object::as_bool).unwrap_or(false) {
            form.set("NeedAppearances", true);
        }
        let mut resources = owned(self.book, &form, "DR");
        let mut fonts = owned(self.book, &resources, "Font");
        for (name, font) in &owned(source, &owned(source, theirs, "DR"), "Font") {
            if !fonts.has(name)
                && let Some(font) = self.copy(font, 0)
            {
                fonts.set(name.clone(), font);
            }
        }
        resources.set("Font", fonts);
        form.set("DR", resources);
        let form = self.book.add_object(form);
        self.book.catalog_mut()?.set("AcroForm", form);
        Ok(())
    }

    fn layers(&mut self) -> Result<()> {
        let source = self.source;
        let Some(theirs) = dictionary(source, source.catalog()?, "OCProperties") else { return Ok(()) };
        let their_view = owned(source, theirs, "D");
        let mut layers = owned(self.book, self.book.catalog()?, "OCProperties");
        let mut view = owned(self.book, &layers, "D");
        let starts_off = their_view
            .get_deref(b"BaseState", source)
            .and_then(Object::as_name)
            .is_ok_and(|state| state == b"OFF");
        let is_hidden = |layer: &Object| {
            let is_listed = |key| array(source, &their_view, key).contains(layer);
            is_listed("OFF") || (starts_off && !is_listed("ON"))
        };
        let (hidden, shown): (Vec<_>, Vec<_>) =
            array(source, theirs, "OCGs").iter().partition(|layer| is_hidden(layer));
        for (key, originals) in [("OFF", hidden), ("ON", shown)] {
            let twins: Vec<_> = originals.into_iter().filter_map(|layer| self.copy(layer, 0)).collect();
            append(self.book, &mut layers, "OCGs", twins.clone());
            append(self.book, &mut view, key, twins);
        }
        for key in ["Order", "AS", "RBGroups", "Locked"] {
            let copies: Vec<_> =
                array(source, &their_view, key).iter().filter_map(|item| self.copy(item, 0)).collect();
            append(self.book, &mut view, key, copies);
        }
        if layers.has(b"OCGs") {
            layers.set("D", view);
            self.book.catalog_mut()?.set("OCProperties", layers);
        }
        Ok(())
    }
}

/// If one of these has no twin, it is of a page that was not copied.
fn is_tied_to_pages(object: &Object) -> bool {
    entries(object).is_some_and(|entries| {
        let kind = entries.get(b"Type").and_then(Object::as_name);
        matches!(kind, Ok(b"Catalog" | b"Pages" | b"Page" | b"OCG"))
            || [&b"Rect"[..], b"FT", b"Kids"].iter().any(|key| entries.has(key))
    })
}

fn kind_and_place<'a>(document: &'a Document, annotation: &'a Object) -> Option<(&'a [u8], &'a [Object])> {
    let annotation = document.dereference(annotation).ok()?.1.as_dict().ok()?;
    let kind = annotation.get_deref(b"Subtype", document).ok()?.as_name().ok()?;
    Some((kind, array(document, annotation, "Rect")))
}
