//! Layers, which PDF calls optional content. What is on a hidden one cannot be seen on a board.

use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};
use rustc_hash::FxHashSet;

use crate::pdf::objects::{array, dictionary, name, owned};

pub(super) struct Layers {
    all: Vec<ObjectId>,
    hidden: FxHashSet<ObjectId>,
}

impl Layers {
    pub fn of(source: &Document) -> Self {
        let properties =
            source.catalog().map(|catalog| owned(source, catalog, "OCProperties")).unwrap_or_default();
        let view = owned(source, &properties, "D");
        let [on, off] = ["ON", "OFF"].map(|key| FxHashSet::from_iter(ids(array(source, &view, key))));
        let is_hidden = |id: &ObjectId| {
            let usage = source.get_dictionary(*id).ok().and_then(|layer| dictionary(source, layer, "Usage"));
            match usage
                .and_then(|usage| dictionary(source, usage, "View"))
                .map(|own| name(source, own, "ViewState"))
            {
                Some(b"ON") => false,
                Some(b"OFF") => true,
                _ => off.contains(id) || (name(source, &view, "BaseState") == b"OFF" && !on.contains(id)),
            }
        };
        let all: Vec<_> = ids(array(source, &properties, "OCGs")).collect();
        Self { hidden: all.iter().copied().filter(is_hidden).collect(), all }
    }

    /// `membership` is a layer, or a rule over several.
    pub fn hides(&self, source: &Document, membership: &Object) -> bool {
        if membership.as_reference().is_ok_and(|id| self.hidden.contains(&id)) {
            return true;
        }
        let Ok(rule) = source.dereference(membership).and_then(|(_, rule)| rule.as_dict()) else {
            return false;
        };
        let members: Vec<_> = match (array(source, rule, "OCGs"), rule.get(b"OCGs")) {
            ([], Ok(Object::Reference(single))) if self.all.contains(single) => vec![*single],
            (several, _) => ids(several).collect(),
        };
        let off = members.iter().filter(|id| self.hidden.contains(id)).count();
        // What depends on an expression is kept, and is still hidden or shown by it.
        !members.is_empty()
            && !rule.has(b"VE")
            && match name(source, rule, "P") {
                b"AllOn" => off > 0,
                b"AnyOff" => off == 0,
                b"AllOff" => off < members.len(),
                _ => off == members.len(),
            }
    }

    /// Returns whether a picture, a form or an annotation is on a hidden layer.
    pub fn hides_object(&self, source: &Document, entries: &Dictionary) -> bool {
        entries.get(b"OC").is_ok_and(|membership| self.hides(source, membership))
    }

    /// Lists in the catalog the layers that the pruned document still refers to.
    pub fn list_in(&self, document: &mut Document) -> lopdf::Result<()> {
        let used: Vec<_> = self.all.iter().copied().filter(|&id| document.has_object(id)).collect();
        let hidden: Vec<_> = used.iter().copied().filter(|id| self.hidden.contains(id)).collect();
        for &id in &hidden {
            document
                .set_object(id, dictionary! { "Type" => "OCG", "Name" => Object::string_literal("Hidden") });
        }
        let shown = used.iter().copied().filter(|id| !self.hidden.contains(id)).collect();
        let list = |ids: Vec<ObjectId>| Vec::from_iter(ids.into_iter().map(Object::from));
        if !used.is_empty() {
            let view = dictionary! { "OFF" => list(hidden), "Order" => list(shown) };
            document.catalog_mut()?.set("OCProperties", dictionary! { "OCGs" => list(used), "D" => view });
        }
        Ok(())
    }
}

fn ids(items: &[Object]) -> impl Iterator<Item = ObjectId> {
    items.iter().filter_map(|item| item.as_reference().ok())
}
