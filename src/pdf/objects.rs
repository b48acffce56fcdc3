//! Reading lopdf's objects, where anything may be missing, indirect or of the wrong type.

use euclid::default::{Box2D, Point2D};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};

/// A damaged tree of pages, fields or names may run in a circle.
pub(super) const DEEPEST: usize = 64;

pub(super) fn parent(document: &Document, child: ObjectId) -> Option<ObjectId> {
    document.get_dictionary(child).ok()?.get(b"Parent").ok()?.as_reference().ok()
}

pub(super) fn entries(object: &Object) -> Option<&Dictionary> {
    object.as_dict().ok().or_else(|| Some(&object.as_stream().ok()?.dict))
}

pub(super) fn dictionary<'a>(
    document: &'a Document,
    holder: &'a Dictionary,
    key: &str,
) -> Option<&'a Dictionary> {
    holder.get_deref(key.as_bytes(), document).ok()?.as_dict().ok()
}

/// Empty if there is none.
pub(super) fn owned(document: &Document, holder: &Dictionary, key: &str) -> Dictionary {
    dictionary(document, holder, key).cloned().unwrap_or_default()
}

pub(super) fn array<'a>(document: &'a Document, holder: &'a Dictionary, key: &str) -> &'a [Object] {
    holder.get_deref(key.as_bytes(), document).and_then(Object::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn append(
    document: &Document,
    holder: &mut Dictionary,
    key: &str,
    more: impl IntoIterator<Item = Object>,
) {
    let all: Vec<_> = array(document, holder, key).iter().cloned().chain(more).collect();
    if !all.is_empty() {
        holder.set(key, all);
    }
}

/// Empty if there is none.
pub(super) fn name<'a>(document: &'a Document, holder: &'a Dictionary, key: &str) -> &'a [u8] {
    holder.get_deref(key.as_bytes(), document).and_then(Object::as_name).unwrap_or_default()
}

pub(super) fn numbers<const N: usize>(document: &Document, items: &[Object]) -> Option<[f64; N]> {
    let number = |item| document.dereference(item).ok()?.1.as_float_f64().ok();
    items.iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// Returns the entry of a page or a field, or else that of its nearest ancestor.
pub(super) fn inherited<'a>(document: &'a Document, node: &'a Dictionary, key: &str) -> Option<&'a Object> {
    std::iter::successors(Some(node), |node| dictionary(document, node, "Parent"))
        .take(DEEPEST)
        .find_map(|node| node.get(key.as_bytes()).ok())
}

/// Returns a dictionary with only these entries of `holder`.
pub(super) fn only(holder: &Dictionary, keys: &[&str]) -> Dictionary {
    keys.iter().filter_map(|&key| Some((key, holder.get(key.as_bytes()).ok()?.clone()))).collect()
}

/// Adds to `found` the objects that `object` refers to.
pub(super) fn references_in(object: &Object, found: &mut Vec<ObjectId>) {
    match object {
        Object::Reference(id) => found.push(*id),
        Object::Array(items) => items.iter().for_each(|item| references_in(item, found)),
        _ => entries(object).into_iter().flatten().for_each(|(_, value)| references_in(value, found)),
    }
}

pub(super) fn rectangle(source: &Document, holder: &Dictionary, key: &str) -> Option<Box2D<f64>> {
    let [x0, y0, x1, y1] = numbers(source, array(source, holder, key))?;
    Some(Box2D::from_points([Point2D::new(x0, y0), Point2D::new(x1, y1)]))
}

pub(super) fn compressed(entries: Dictionary, content: Vec<u8>) -> Stream {
    let mut stream = Stream::new(entries, Vec::new());
    stream.set_plain_content(content);
    // It is as good uncompressed.
    let _ = stream.compress();
    stream
}

pub(super) trait SetAll {
    /// Replaces the entries that have these keys. lopdf's `extend` would keep both values.
    fn set_all(&mut self, entries: Dictionary);
}

impl SetAll for Dictionary {
    fn set_all(&mut self, entries: Dictionary) {
        entries.into_iter().for_each(|(key, value)| self.set(key, value));
    }
}
