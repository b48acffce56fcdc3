//! What becomes of private layers in a live merge.
//!
//! A guest may not know yet that the host has made a layer private, and may go on drawing there. The host moves that
//! work to a public layer, since it would otherwise be withheld from the person who drew it.

use anyhow::Result;

use super::Plan;
use super::ink::{Part, chunk_of, numbers_of};
use crate::document::{BoardSettings, Item, ItemId, Layer, Object, Tags, random_id};
use crate::store::history::{Fields, SETTINGS};
use crate::sync::outgoing::Side;

impl Plan<'_> {
    fn is_withheld(&self, layer: u64) -> bool {
        self.side == Side::Host && self.settings.layers.is_private(layer)
    }

    /// Takes back what a merge has done to the layers that either side keeps from the other. A guest forgets those
    /// of the host, so that they come back as the host has them once they are public again.
    pub(super) fn withhold_layers(&self, merged: &mut BoardSettings, theirs: &[u64]) {
        let is_host = self.side == Side::Host;
        let mut own = self.settings.layers.to_vec();
        own.retain(|layer| layer.private || (is_host && theirs.contains(&layer.id)));
        let mut shared = merged.layers.to_vec();
        shared.retain(|layer| !theirs.contains(&layer.id) && own.iter().all(|own| own.id != layer.id));
        merged.layers = shared.into_iter().chain(own).collect();
        merged.withheld_layers =
            if is_host { self.settings.withheld_layers.clone() } else { theirs.to_vec() };
    }

    /// Returns the topmost public layer, which is added if there is none.
    fn public_layer(&mut self) -> Result<u64> {
        let public = self.settings.layers.iter().filter(|layer| !layer.private && !layer.deleted);
        if let Some(layer) = public.max_by_key(|layer| !layer.hidden) {
            return Ok(layer.id);
        }
        let (id, old) = (random_id(), Fields::of_settings(&self.settings));
        self.settings.layers.add(Layer { id, name: "Guests".into(), ..Layer::default() });
        let mut revision = self.revision(SETTINGS).cloned().unwrap_or_default();
        revision.edit(self.writer, &old, &Fields::of_settings(&self.settings))?;
        self.objects.insert(SETTINGS, (None, revision));
        Ok(id)
    }

    /// Moves the objects that have arrived for a private layer, unless they were on one already.
    pub(super) fn keep_objects_public(&mut self) -> Result<()> {
        let was_private = |id| self.ours.objects.get(id).is_some_and(|old| !self.ours.is_public(old));
        let misplaced = Vec::from_iter(self.objects.iter().filter_map(|(id, (item, _))| {
            let object = item.as_ref()?.object()?;
            (self.is_withheld(object.tags.layer) && !was_private(id)).then(|| object.clone())
        }));
        for old in misplaced {
            let tags = Tags { layer: self.public_layer()?, ..old.tags };
            let new = Item::Object(Object { tags, ..Object::clone(&old) }.into());
            let (item, revision) = self.objects.get_mut(&old.z_key.id).expect("the object came from here");
            revision.edit(self.writer, &Fields::of(&Item::Object(old)), &Fields::of(&new))?;
            *item = Some(new);
        }
        Ok(())
    }

    /// Returns the chunks to add for these strokes, by the same rule. A piece stays where its stroke was.
    pub(super) fn keep_ink_public(&mut self, parts: Vec<Part>) -> Result<Vec<Item>> {
        let mut added = Vec::new();
        for (chunk, mut strokes) in parts {
            let layer = chunk.info.tags.layer;
            if self.is_withheld(layer) {
                let was_private = |id: ItemId| {
                    let whole = self.ledger.state(id).whole().unwrap_or(id);
                    let chunks = [id, whole].map(|id| self.ours.strokes.get(&id.range().start));
                    chunks.into_iter().flatten().any(|&chunk| !self.ours.is_public_ink(chunk))
                };
                let moved = Vec::from_iter(strokes.extract_if(.., |(_, id)| !was_private(*id)));
                if !moved.is_empty() {
                    self.ledger.to_mut().change(numbers_of(&moved), self.writer);
                    added.push(chunk_of((chunk.clone(), moved), self.public_layer()?)?);
                }
            }
            if !strokes.is_empty() {
                added.push(chunk_of((chunk, strokes), layer)?);
            }
        }
        Ok(added)
    }
}
