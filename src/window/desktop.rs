//! What the desktop does for the window: the clipboard, and the user's settings and habits.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Clipboard, Clipping};
use crate::editor::{Preferences, SETTINGS_TEMPLATE};
use crate::geometry::PixelSize;
use crate::store::Drafts;

/// Connected when it is first used, and kept, since on Linux what was copied lasts only as long.
#[derive(Default)]
pub struct DesktopClipboard(Mutex<Option<arboard::Clipboard>>);

impl DesktopClipboard {
    fn with<T>(&self, act: impl FnOnce(&mut arboard::Clipboard) -> Result<T, arboard::Error>) -> Result<T> {
        let mut kept = self.0.lock();
        let clipboard = kept.take().map_or_else(arboard::Clipboard::new, Ok)?;
        Ok(act(kept.insert(clipboard))?)
    }
}

impl Clipboard for DesktopClipboard {
    fn set(&self, clipping: Clipping) -> Result<()> {
        self.with(|clipboard| match clipping {
            Clipping::Text(text) => clipboard.set_text(text),
            Clipping::Files(files) => clipboard.set().file_list(&files),
            Clipping::Picture(size, pixels) => clipboard.set_image(arboard::ImageData {
                width: size.width as usize,
                height: size.height as usize,
                bytes: pixels.into(),
            }),
        })
    }

    fn get(&self, wants_text: bool) -> Option<Clipping> {
        let text = || self.with(|clipboard| clipboard.get_text()).ok().map(Clipping::Text);
        // The list has CRLF line ends, of which arboard removes only half.
        let trimmed =
            |path: PathBuf| path.to_str().map_or(path.clone(), |text| text.trim_end_matches('\r').into());
        let files = || {
            let files: Vec<_> =
                self.with(|clipboard| clipboard.get().file_list()).ok()?.into_iter().map(trimmed).collect();
            (!files.is_empty()).then_some(Clipping::Files(files))
        };
        let picture = || {
            let image = self.with(|clipboard| clipboard.get_image()).ok()?;
            Some(Clipping::Picture(
                PixelSize::new(image.width as u32, image.height as u32),
                image.bytes.into(),
            ))
        };
        if wants_text { text() } else { files().or_else(picture).or_else(text) }
    }
}

pub(super) struct SettingsFile {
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

    /// In the desktop's text editor. Returns where it is.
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
pub(super) struct Habits {
    pub is_dark: bool,
    pub shows_minimap: bool,
}

impl Habits {
    pub fn recall(drafts: &Drafts) -> Self {
        std::fs::read(drafts.beside("habits.json"))
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }

    pub fn remember(self, drafts: &Drafts) {
        drafts.jot("habits.json", &serde_json::to_vec(&self).unwrap_or_default());
    }
}
