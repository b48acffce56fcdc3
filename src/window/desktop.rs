//! The user's settings file, and the habits that the window remembers.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::editor::{Preferences, PresenterChoice, SETTINGS_TEMPLATE, Tool, Wheel};
use crate::files::{Access, NewFile};
use crate::store::Drafts;
use serde_json::json;

/// The settings that have a dialog.
#[derive(Clone)]
pub struct CommonSettings {
    pub author: String,
    pub wheel: Wheel,
    pub presenter: PresenterChoice,
    pub barrel: [Tool; 2],
}

impl CommonSettings {
    pub fn of(preferences: &Preferences) -> Self {
        let &Preferences { wheel, presenter, barrel, .. } = preferences;
        Self { author: preferences.author.clone().unwrap_or_default(), wheel, presenter, barrel }
    }

    /// Returns the settings file's `text` with these values. All else stays as the user wrote it.
    fn written_into(&self, text: &str) -> Result<String> {
        let mut file: toml_edit::DocumentMut = text.parse()?;
        let set = |item: &mut toml_edit::Item, new: &str| {
            let around = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
            *item = toml_edit::value(new);
            item.as_value_mut().into_iter().for_each(|value| value.decor_mut().clone_from(&around));
        };
        set(&mut file["author"], self.author.trim());
        for (name, value) in [("wheel", json!(self.wheel)), ("presenter", json!(self.presenter))] {
            set(&mut file[name], value.as_str().unwrap_or_default());
        }
        for (name, tool) in ["lower", "upper"].into_iter().zip(self.barrel) {
            set(&mut file["barrel"][name], tool.command().name);
        }
        Ok(file.to_string())
    }
}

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
            let text = changed.map(|_| text_of(path)).transpose()?;
            Preferences::parse(&text.unwrap_or_default()).map_err(anyhow::Error::msg)
        };
        (std::mem::replace(&mut self.read_at, changed) != changed)
            .then(|| read().with_context(|| path.display().to_string()))
    }

    pub fn changed_at(&self) -> Option<SystemTime> {
        self.read_at
    }

    /// Returns where the file is, after making it if there is none.
    fn create(&self) -> Result<PathBuf> {
        let path = self.path.clone().context("there is no home folder to keep settings in")?;
        if !path.exists() {
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(&path, SETTINGS_TEMPLATE))?;
        }
        Ok(path)
    }

    /// A file that has a mistake is left as it is.
    pub fn save(&mut self, settings: &CommonSettings) -> Result<()> {
        let path = self.create()?;
        let save = || -> Result<()> {
            let old = text_of(&path)?;
            Preferences::parse(&old).map_err(anyhow::Error::msg)?;
            let new = NewFile::replacing(&crate::files::destination(&path)?, Access::of_copy([&*path]))?;
            std::io::Write::write_all(&mut &new.file, settings.written_into(&old)?.as_bytes())?;
            Ok(new.finish()?)
        };
        self.read_at = None;
        save().with_context(|| format!("{}: cannot save the settings", path.display()))
    }

    /// Opens the file in the desktop's text editor. Returns where it is.
    pub fn edit(&self) -> Result<PathBuf> {
        let path = self.create()?;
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

fn text_of(path: &std::path::Path) -> std::io::Result<String> {
    std::io::read_to_string(crate::files::decoded(std::fs::File::open(path)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dialog_changes_its_own_settings_and_keeps_what_the_user_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.toml");
        let mut file = SettingsFile { path: Some(path.clone()), read_at: None };
        let chosen = CommonSettings {
            author: "A \"B\"".into(),
            wheel: Wheel::Zoom,
            presenter: PresenterChoice::Cpu,
            barrel: [Tool::PartEraser; 2],
        };
        for own in
            ["wheel = \"pan\" # mine\r\n[keys]\r\npen = \"J\"\r\n", "\u{feff}# mine\n", SETTINGS_TEMPLATE]
        {
            std::fs::write(&path, own).unwrap();
            file.save(&chosen).unwrap();
            let (read, text) = (file.read_if_changed().unwrap().unwrap(), text_of(&path).unwrap());
            assert_eq!(
                (read.author.as_deref(), read.wheel, read.barrel),
                (Some("A \"B\""), Wheel::Zoom, chosen.barrel)
            );
            assert!(
                ["# mine", "pen = \"J\"", "# redo"]
                    .iter()
                    .all(|part| own.contains(part) == text.contains(part)),
                "{text}"
            );
        }
        std::fs::write(&path, "barrel = 3").unwrap();
        assert!(format!("{:#}", file.save(&chosen).unwrap_err()).contains("line 1"));
        assert_eq!(text_of(&path).unwrap(), "barrel = 3");
    }
}
