//! The annotations and form fields of a pruned PDF: those that show on a page that is kept.

use std::collections::BTreeMap;

use euclid::default::Box2D;
use lopdf::{Dictionary, Document, Object, ObjectId};

use super::{Changes, Destinations, Layers, rectangle};
use crate::pdf::objects::{DEEPEST, array, dictionary, name, only, owned, parent};

/// These are the flags Hidden and NoView.
const UNSEEN_FLAGS: i64 = 2 | 32;

/// Writes anew the annotations that can be seen within `frame` on a page, and returns them.
pub(super) fn shown(
    source: &Document,
    page: &Dictionary,
    frame: Option<Box2D<f64>>,
    layers: &Layers,
    destinations: &Destinations<'_>,
    changes: &mut Changes,
) -> Vec<ObjectId> {
    let is_shown = |annotation: &Dictionary| {
        let flags = annotation.get_deref(b"F", source).and_then(Object::as_i64).unwrap_or(0);
        // Some programs write a wrong box, and viewers then go by the points.
        let has_points =
            ["QuadPoints", "InkList", "Vertices", "L"].iter().any(|key| annotation.has(key.as_bytes()));
        let area = if has_points {
            None
        } else {
            rectangle(source, annotation, "Rect").map(|area| area.inflate(1.0, 1.0))
        };
        flags & UNSEEN_FLAGS == 0
            && !layers.hides_object(source, annotation)
            && frame.zip(area).is_none_or(|(frame, area)| frame.intersects(&area))
    };
    let mut kept = Vec::new();
    for item in array(source, page, "Annots") {
        let Ok((id, Object::Dictionary(old))) = source.dereference(item) else { continue };
        let kind = name(source, old, "Subtype");
        // A pop-up usually lies beside the page, and shows when its note does.
        let parent = if kind == b"Popup" { dictionary(source, old, "Parent") } else { None };
        if !is_shown(parent.unwrap_or(old)) {
            continue;
        }
        let mut new = old.clone();
        // Scripts and other actions can hold anything.
        for key in ["A", "AA", "PA", "Dest", "StructParent"] {
            new.remove(key.as_bytes());
        }
        // A reply would keep what it answers in the file.
        if dictionary(source, old, "IRT").is_some_and(|answered| !is_shown(answered)) {
            new.remove(b"IRT");
        }
        let action = owned(source, old, "A");
        match (destinations.of(old), name(source, &action, "S")) {
            (Some(destination), _) => new.set("Dest", destination),
            (None, b"URI" | b"Named" | b"GoToR") => new.set("A", only(&action, &["S", "URI", "N", "F", "D"])),
            // A link to a page that is left out keeps its border, and leads nowhere.
            (None, _) => {}
        }
        let id = id.unwrap_or_else(|| changes.new_id());
        changes.set(id, new);
        kept.push(id);
    }
    kept
}

/// Builds the tree of fields from the widgets among `annotations` up, so that it has no other value.
pub(super) fn form(source: &Document, annotations: &[ObjectId], changes: &mut Changes) -> Option<Dictionary> {
    let is_widget = |id: &&ObjectId| {
        changes.objects[id].as_dict().is_ok_and(|entries| name(source, entries, "Subtype") == b"Widget")
    };
    let (mut tops, mut kids) = (Vec::new(), BTreeMap::<ObjectId, Vec<Object>>::new());
    for &(mut child) in annotations.iter().filter(is_widget) {
        for _ in 0..DEEPEST {
            let Some(field) = parent(source, child).filter(|&field| source.get_dictionary(field).is_ok())
            else {
                tops.push(Object::from(child));
                break;
            };
            let siblings = kids.entry(field).or_default();
            siblings.push(child.into());
            if siblings.len() > 1 {
                break;
            }
            child = field;
        }
    }
    for (id, kids) in kids {
        let mut field = source.get_dictionary(id).ok()?.clone();
        field.remove(b"AA");
        field.set("Kids", kids);
        changes.set(id, field);
    }
    if tops.is_empty() {
        return None;
    }
    let old = dictionary(source, source.catalog().ok()?, "AcroForm")?;
    let mut form = only(old, &["DA", "Q", "NeedAppearances"]);
    form.set("DR", only(&owned(source, old, "DR"), &["Font"]));
    form.set("Fields", tops);
    Some(form)
}
