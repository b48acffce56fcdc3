//! Boards without a name, and which boards were open lately. Both live in the user's data folder.

pub(super) mod sources;
pub(super) mod versions;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files::{Access, NewFile, create_private_folder};
use sources::fingerprint;

const RECENT: &str = "recent-boards";
/// The library finds the user's boards through this list.
const MOST_RECENT: usize = 1000;

#[derive(Clone)]
pub struct Drafts {
    folder: PathBuf,
}

impl Drafts {
    pub fn of_user() -> Result<Self> {
        let project = directories::ProjectDirs::from("", "", "quadrille")
            .context("there is no home folder to keep drafts in")?;
        Ok(Self::within(project.data_dir()))
    }

    pub fn within(data_folder: &Path) -> Self {
        // Version 0.1.0 left the folder open to other users.
        Access::PRIVATE.restrict(data_folder);
        Self { folder: data_folder.join("drafts") }
    }

    pub fn holds(&self, board: &Path) -> bool {
        board.parent() == Some(&self.folder)
    }

    /// Returns the path of the draft called `name`, which may not exist yet.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        self.private_folder("drafts")
            .with_context(|| format!("{}: cannot make the drafts folder", self.folder.display()))?;
        Ok(self.folder.join(format!("{name}.quad")))
    }

    /// Returns the first of "`name` 1", "`name` 2" and so on that is free.
    pub fn unused(&self, name: &str) -> Result<PathBuf> {
        let mut paths = (1..).map(|number| self.named(&format!("{name} {number}")));
        paths.find(|path| !path.as_ref().is_ok_and(|path| path.exists())).expect("the numbers do not run out")
    }

    /// The same files lead to the same draft, whatever they are called by now.
    pub fn for_files(&self, files: &[PathBuf]) -> Result<PathBuf> {
        let fingerprint = fingerprint(files)?;
        let stem = files.first().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy();
        self.with_fingerprint(fingerprint)
            .map_or_else(|| self.named(&format!("{stem:.40} {fingerprint:08x}")), Ok)
    }

    pub(super) fn with_fingerprint(&self, fingerprint: u32) -> Option<PathBuf> {
        let ending = format!(" {fingerprint:08x}.quad");
        let mut drafts = self.folder.read_dir().ok()?.flatten().map(|entry| entry.path());
        drafts.find(|draft| crate::files::name(draft).ends_with(&ending))
    }

    /// Makes a folder within the data folder. No other user can look into either.
    pub fn private_folder(&self, name: &str) -> std::io::Result<PathBuf> {
        create_private_folder(&self.beside(""))?;
        create_private_folder(&self.beside(name)).map(|()| self.beside(name))
    }

    /// Returns a board's name as it is shown, without the fingerprint that a draft's may end in.
    pub fn title(&self, board: &Path) -> String {
        let stem = board.file_stem().unwrap_or_default().to_string_lossy();
        let is_fingerprint =
            |word: &str| self.holds(board) && word.len() == 8 && u32::from_str_radix(word, 16).is_ok();
        stem.rsplit_once(' ').filter(|split| is_fingerprint(split.1)).map_or(&*stem, |split| split.0).into()
    }

    /// Returns the path of something else in the data folder.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.with_file_name(name)
    }

    /// Keeps a small note in the data folder. It is a convenience, so a failure is not worth stopping for.
    pub fn write_state(&self, name: &str, contents: &[u8]) {
        let write = || -> Result<()> {
            create_private_folder(&self.beside(""))?;
            let mut note = NewFile::replacing(&self.beside(name), Access::PRIVATE)?;
            note.file.write_all(contents)?;
            Ok(note.finish_unsynced()?)
        };
        if let Err(error) = write() {
            tracing::warn!("cannot write {name} in the data folder: {error}");
        }
    }

    /// Returns the recent boards that still exist, the latest first.
    pub fn recent_boards(&self) -> Vec<PathBuf> {
        let list = std::fs::read_to_string(self.beside(RECENT)).unwrap_or_default();
        list.lines().map(PathBuf::from).filter(|path| path.exists()).collect()
    }

    pub fn last_board(&self) -> Option<PathBuf> {
        self.recent_boards().into_iter().next()
    }

    pub fn remember(&self, board: &Path) {
        let Ok(board) = std::path::absolute(board) else { return };
        let others = self.recent_boards().into_iter().filter(|other| *other != board).take(MOST_RECENT);
        let list: Vec<_> =
            [board.clone()].into_iter().chain(others).map(|path| path.display().to_string()).collect();
        self.write_state(RECENT, list.join("\n").as_bytes());
    }
}
