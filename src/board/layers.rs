//! What the user's layers allow: which items show, which can be edited, and where new ones go.

use rustc_hash::FxHashSet;

use super::Board;
use crate::document::{Item, ItemKey, Layer, Parent, Tags};

impl Board {
    /// Returns the layers that the user is offered, from the bottom up.
    pub fn listed_layers(&self) -> Vec<Layer> {
        let mut layers = self.settings.layers.to_vec();
        let is_gone = |layer: &Layer| layer.deleted || self.settings.withheld_layers.contains(&layer.id);
        layers.retain(|layer| !is_gone(layer) || self.layer.count_on_layer(layer.id) > 0);
        if layers.is_empty() {
            self.settings.layers.to_vec().split_off(self.settings.layers.rank(0)).drain(..1).collect()
        } else {
            layers
        }
    }

    /// Returns the layer that new items go on. That is the chosen one, unless it is locked, gone, or private during
    /// a presentation. Then it is the topmost that can be drawn on, if there is one.
    pub fn current_layer(&self) -> Option<u64> {
        if self.settings.layers.is_empty() {
            return Some(0);
        }
        let mut usable = self.listed_layers();
        usable.retain(|layer| !layer.locked && !(layer.private && self.is_presented));
        usable.iter().max_by_key(|layer| (layer.id == self.chosen_layer, !layer.hidden)).map(|layer| layer.id)
    }

    pub fn tags_for_new(&self, parent: Option<Parent>) -> Tags {
        Tags { parent, layer: self.current_layer().unwrap_or(self.chosen_layer), ..Tags::NONE }
    }

    /// Returns whether the window that is being worked in shows an item with these tags.
    pub fn shows(&self, tags: Tags) -> bool {
        let layer = self.settings.layers.get(tags.layer);
        layer.is_none_or(|layer| !layer.hidden && !(layer.private && self.hides_private))
    }

    /// Returns whether an item is locked, by itself or by its layer.
    pub fn locks(&self, item: &Item) -> bool {
        item.tags().locked || (item.page().is_none() && self.settings.layers.is_locked(item.tags().layer))
    }

    pub fn is_locked(&self, key: ItemKey) -> bool {
        self.layer.get(key).is_some_and(|item| self.locks(item))
    }

    pub fn keys_on_layer(&self, layer: u64) -> FxHashSet<ItemKey> {
        let is_on_it = |item: &Item| item.count() > 0 && item.page().is_none() && item.tags().layer == layer;
        self.layer.items().filter(|(_, item)| is_on_it(item)).map(|(key, _)| key).collect()
    }
}
