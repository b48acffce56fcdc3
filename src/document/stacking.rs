//! The layers that users name, and the stacking order that follows from them.

use serde::{Deserialize, Serialize};

use super::{Item, Tags, ZKey};

pub const MAX_LAYERS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    /// The base layer has the id zero.
    pub id: u64,
    pub name: String,
    /// A layer with a higher position lies above one with a lower.
    pub position: i64,
    pub hidden: bool,
    pub locked: bool,
    /// Neither an audience nor an export gets what is on it.
    pub private: bool,
    /// A deleted layer keeps its place and its privacy, since undo or a merge may bring items back to it.
    pub deleted: bool,
}

/// They go from the bottom up. The base layer is among them only once there is something to say about it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Layers(Vec<Layer>);

impl Layer {
    pub fn base() -> Self {
        Self { name: "Layer 1".into(), ..Self::default() }
    }
}

impl FromIterator<Layer> for Layers {
    fn from_iter<I: IntoIterator<Item = Layer>>(layers: I) -> Self {
        let mut layers = Vec::from_iter(layers);
        if !layers.is_empty() && layers.iter().all(|layer| layer.id != 0) {
            layers.push(Layer::base());
        }
        layers.sort_by_key(|layer| (layer.position, layer.id));
        Self(if layers == [Layer::base()] { Vec::new() } else { layers })
    }
}

impl Layers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Layer> {
        self.0.iter()
    }

    /// Returns them with the base layer, always.
    pub fn to_vec(&self) -> Vec<Layer> {
        if self.is_empty() { vec![Layer::base()] } else { self.0.clone() }
    }

    /// Returns a layer's place from the bottom. One that is not known counts as the base layer.
    pub fn rank(&self, id: u64) -> usize {
        let find = |id| self.0.iter().position(|layer| layer.id == id);
        find(id).or_else(|| find(0)).unwrap_or(0)
    }

    pub fn get(&self, id: u64) -> Option<&Layer> {
        self.0.get(self.rank(id))
    }

    pub fn is_hidden(&self, id: u64) -> bool {
        self.get(id).is_some_and(|layer| layer.hidden)
    }

    pub fn is_locked(&self, id: u64) -> bool {
        self.get(id).is_some_and(|layer| layer.locked)
    }

    pub fn is_private(&self, id: u64) -> bool {
        self.get(id).is_some_and(|layer| layer.private)
    }

    /// Pages are on no layer, and always show.
    pub fn shows(&self, item: &Item) -> bool {
        matches!(item, Item::Page { .. } | Item::PdfItem { .. }) || !self.is_hidden(item.tags().layer)
    }

    /// Painting, picking and exporting all go by this order, from the bottom up.
    pub fn stacking_key(&self, tags: Tags, z_key: ZKey) -> (usize, ZKey) {
        (self.rank(tags.layer), z_key)
    }

    /// Returns them as an audience or an export has them, with the private ones hidden.
    pub fn public(&self) -> Self {
        let public = |layer: &Layer| Layer { hidden: layer.hidden || layer.private, ..layer.clone() };
        Self(self.0.iter().map(public).collect())
    }

    /// Returns whether the same items show, in the same order.
    pub fn looks_like(&self, other: &Self) -> bool {
        let look = |layer: &Layer| (layer.id, layer.hidden);
        self.0.iter().map(look).eq(other.0.iter().map(look))
    }

    /// Changes the layer with this id, if there is one.
    pub fn edit(&mut self, id: u64, change: impl FnOnce(&mut Layer)) {
        let mut all = self.to_vec();
        all.iter_mut().find(|layer| layer.id == id).map(change);
        *self = all.into_iter().collect();
    }

    /// Puts a layer above all others, unless it is there already.
    pub fn add(&mut self, layer: Layer) {
        let mut all = self.to_vec();
        if all.iter().all(|other| other.id != layer.id) {
            all.push(Layer { position: all[all.len() - 1].position.saturating_add(1), ..layer });
        }
        *self = all.into_iter().collect();
    }

    /// Adds the layers that `items` are on but that are not listed, as happens if the settings are damaged. They
    /// are private, since they may have been.
    pub fn recover<'a>(&mut self, items: impl Iterator<Item = &'a Item>) {
        let ids =
            std::collections::BTreeSet::from_iter(items.map(|item| item.tags().layer).filter(|&id| id != 0));
        for id in ids.into_iter().take(MAX_LAYERS) {
            self.add(Layer { id, name: "Recovered layer".into(), private: true, ..Layer::default() });
        }
    }

    /// Takes in the layers of an import, in their order. Their base layer replaces one that is untouched.
    pub fn merge(&mut self, other: Self) {
        if self.is_empty() {
            *self = other;
        } else {
            other.0.into_iter().for_each(|layer| self.add(layer));
        }
    }

    /// Gives a layer the place that another has, and moves those in between.
    pub fn move_to(&mut self, id: u64, other: u64) {
        let (mut all, to) = (self.to_vec(), self.rank(other));
        let layer = all.remove(self.rank(id));
        all.insert(to, layer);
        *self = all.into_iter().zip(0..).map(|(layer, position)| Layer { position, ..layer }).collect();
    }
}
