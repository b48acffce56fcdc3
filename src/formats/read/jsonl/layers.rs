//! The layers that a file lists, and those that its items name.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::Names;
use crate::document::{Layer, Layers, MAX_LAYERS};
use crate::store::record::{IdDecoder, Name};

#[derive(Deserialize)]
pub(super) struct LayerLine {
    id: Name,
    name: Option<String>,
    hidden: Option<bool>,
    locked: Option<bool>,
    private: Option<bool>,
}

#[derive(Default)]
pub(super) struct FileLayers {
    listed: Vec<Layer>,
    /// Each name that items use comes with the first line that does.
    used: Vec<(Name, usize)>,
}

impl FileLayers {
    pub fn add(
        &mut self,
        LayerLine { id, name, hidden, locked, private }: LayerLine,
        names: &Names,
    ) -> Result<()> {
        let [hidden, locked, private] = [hidden, locked, private].map(|flag| flag == Some(true));
        let (id, name, position) = (names.layer(&id.0), name.unwrap_or(id.0), self.listed.len() as i64 + 1);
        ensure!(self.listed.iter().all(|other| other.id != id), "an earlier layer has the same \"id\"");
        ensure!(self.listed.len() < MAX_LAYERS, "a board has at most 1,000 layers");
        self.listed.push(Layer { id, name, position, hidden, locked, private, deleted: false });
        Ok(())
    }

    pub fn note_use(&mut self, name: &Name, line: usize) {
        if self.used.len() <= MAX_LAYERS && self.used.iter().all(|(other, _)| other != name) {
            self.used.push((name.clone(), line));
        }
    }

    pub fn append(&mut self, other: Self) {
        other.used.iter().for_each(|(name, line)| self.note_use(name, *line));
    }

    /// A mistyped name is refused, since the item may have been meant for a private layer.
    pub fn finish(self, names: &Names) -> Result<Layers> {
        for (Name(name), line) in &self.used {
            if self.listed.iter().all(|layer| layer.id != names.layer(name)) {
                bail!(
                    "line {line}: no layer has the id \"{name:.40}\"; add a line of the type \"layer\" for it"
                );
            }
        }
        Ok(self.listed.into_iter().collect())
    }
}
