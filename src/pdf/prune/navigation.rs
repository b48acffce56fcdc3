//! The outline and the links of a pruned PDF. Only those that lead to a page that is kept remain.

use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Changes;
use crate::pdf::objects::{DEEPEST, array, dictionary, name, only};

pub(super) struct Destinations<'a> {
    source: &'a Document,
    pages: FxHashSet<ObjectId>,
    named: FxHashMap<&'a [u8], &'a Object>,
}

impl<'a> Destinations<'a> {
    pub fn to(source: &'a Document, pages: &[ObjectId]) -> Self {
        let in_catalog = |key| dictionary(source, source.catalog().ok()?, key);
        let mut named: FxHashMap<_, _> =
            in_catalog("Dests").into_iter().flatten().map(|(key, value)| (&key[..], value)).collect();
        let mut nodes =
            Vec::from_iter(in_catalog("Names").and_then(|names| dictionary(source, names, "Dests")));
        let mut seen = FxHashSet::default();
        while let Some(node) = nodes.pop() {
            for [key, value] in array(source, node, "Names").as_chunks().0 {
                if let Ok(key) = source.dereference(key).and_then(|(_, key)| key.as_str()) {
                    named.insert(key, value);
                }
            }
            let kids = array(source, node, "Kids").iter().filter_map(|kid| kid.as_reference().ok());
            nodes.extend(
                kids.filter(|&kid| seen.insert(kid)).filter_map(|kid| source.get_dictionary(kid).ok()),
            );
        }
        Self { source, pages: pages.iter().copied().collect(), named }
    }

    /// Returns where a link or a heading leads, if that is on a page that is kept. It is spelled out, since
    /// the list of names is not kept.
    pub fn of(&self, holder: &Dictionary) -> Option<Object> {
        let action =
            dictionary(self.source, holder, "A").filter(|action| name(self.source, action, "S") == b"GoTo");
        let mut target = holder.get(b"Dest").ok().or_else(|| action?.get(b"D").ok())?;
        // A name leads to an array, or to a dictionary that holds one.
        for _ in 0..3 {
            target = match self.source.dereference(target).ok()?.1 {
                Object::Name(key) | Object::String(key, _) => self.named.get(&key[..])?,
                Object::Dictionary(entries) => entries.get(b"D").ok()?,
                explicit @ Object::Array(items) => {
                    return self
                        .pages
                        .contains(&items.first()?.as_reference().ok()?)
                        .then(|| explicit.clone());
                }
                _ => return None,
            };
        }
        None
    }
}

struct Heading {
    entries: Dictionary,
    is_open: bool,
    children: Vec<Heading>,
}

pub(super) fn outline(
    source: &Document,
    destinations: &Destinations<'_>,
    changes: &mut Changes,
) -> Option<ObjectId> {
    let old = dictionary(source, source.catalog().ok()?, "Outlines")?;
    let children = headings_under(old, destinations, &mut FxHashSet::default(), 0);
    let root = (!children.is_empty()).then(|| changes.new_id())?;
    write(Heading { entries: dictionary! { "Type" => "Outlines" }, is_open: true, children }, root, changes);
    Some(root)
}

/// The children of a heading that is left out move up into its place.
fn headings_under(
    parent: &Dictionary,
    destinations: &Destinations<'_>,
    seen: &mut FxHashSet<ObjectId>,
    depth: usize,
) -> Vec<Heading> {
    let (mut headings, mut next) = (Vec::new(), parent.get(b"First"));
    while depth < DEEPEST
        && let Ok(id) = next.and_then(Object::as_reference)
        && seen.insert(id)
        && let Ok(old) = destinations.source.get_dictionary(id)
    {
        let children = headings_under(old, destinations, seen, depth + 1);
        match destinations.of(old) {
            Some(destination) => {
                let mut entries = only(old, &["Title", "C", "F"]);
                entries.set("Dest", destination);
                let is_open = old.get(b"Count").and_then(Object::as_i64).is_ok_and(|count| count > 0);
                headings.push(Heading { entries, is_open, children });
            }
            None => headings.extend(children),
        }
        next = old.get(b"Next");
    }
    headings
}

/// Returns how many headings show under this one.
fn write(Heading { mut entries, is_open, children }: Heading, id: ObjectId, changes: &mut Changes) -> i64 {
    let (ids, mut count) = (Vec::from_iter(children.iter().map(|_| changes.new_id())), 0);
    for (position, mut child) in children.into_iter().enumerate() {
        child.entries.set("Parent", id);
        for (key, neighbour) in [("Prev", position.wrapping_sub(1)), ("Next", position + 1)] {
            if let Some(&neighbour) = ids.get(neighbour) {
                child.entries.set(key, neighbour);
            }
        }
        count += 1 + write(child, ids[position], changes);
    }
    if let Some((&first, &last)) = ids.first().zip(ids.last()) {
        entries.set("First", first);
        entries.set("Last", last);
        entries.set("Count", if is_open { count } else { -count });
    }
    changes.set(id, entries);
    if is_open { count } else { 0 }
}
