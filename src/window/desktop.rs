//! The user's settings file, and the habits that the window remembers.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::editor::{Preferences, SETTINGS_TEMPLATE};
use crate::store::Drafts;

pub(crate) struct SettingsFile {
    path: Option<PathBuf>,
    read_at: Option<SystemTime>,
}

impl SettingsFile {
    pub fn of_user() -> Self {
        let project = directories::ProjectDirs::from("", "", "quadrille");
        Self { path: project.map(|project| project.config_dir().join("settings.toml")), read_at: None }
    }

    /// `None` if it is as it was last time.
    pub fn read_if_changed(&mut self) -> Option<Result<Preferences>> {
        let path = self.path.as_ref()?;
        let changed = path.metadata().and_then(|about| about.modified()).ok();
        let read = || -> Result<Preferences> {
            let text = changed
                .map(|_| std::io::read_to_string(crate::files::decoded(std::fs::File::open(path)?)))
                .transpose()?;
            Preferences::parse(&text.unwrap_or_default()).map_err(anyhow::Error::msg)
        };
        (std::mem::replace(&mut self.read_at, changed) != changed)
            .then(|| read().with_context(|| path.display().to_string()))
    }

    pub fn changed_at(&self) -> Option<SystemTime> {
        self.read_at
    }

    /// Opens the file in the desktop's text editor. Returns where it is.
    pub fn edit(&self) -> Result<PathBuf> {
        let path = self.path.clone().context("there is no home folder to keep settings in")?;
        if !path.exists() {
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(&path, SETTINGS_TEMPLATE))?;
        }
        // The caller says where the file is, which is enough where no editor starts.
        let _ = open::that_detached(&path);
        Ok(path)
    }
}

/// What is switched in the window and comes back at the next start.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct UiPrefs {
    pub is_dark: bool,
    pub shows_minimap: bool,
}

impl UiPrefs {
    pub fn recall(drafts: &Drafts) -> Self {
        std::fs::read(drafts.beside("habits.json"))
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }

    pub fn remember(self, drafts: &Drafts) {
        drafts.write_state("habits.json", &serde_json::to_vec(&self).unwrap_or_default());
    }
}
