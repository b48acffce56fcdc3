//! Boards without a name, and which board was open last. Both live in the user's data folder.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Enough of a file to tell it from another of the same name and length, without a long wait.
const FINGERPRINT_BYTES: u64 = 64 << 20;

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
        Self { folder: data_folder.join("drafts") }
    }

    pub fn holds(&self, board: &Path) -> bool {
        board.parent() == Some(&self.folder)
    }

    /// The path of the draft called `name`, which may not exist yet.
    pub fn named(&self, name: &str) -> Result<PathBuf> {
        std::fs::create_dir_all(&self.folder)
            .with_context(|| format!("{}: cannot make the drafts folder", self.folder.display()))?;
        Ok(self.folder.join(format!("{name}.quad")))
    }

    /// The first of "`name` 1", "`name` 2" and so on that is free.
    pub fn unused(&self, name: &str) -> Result<PathBuf> {
        let mut paths = (1..).map(|number| self.named(&format!("{name} {number}")));
        paths.find(|path| !path.as_ref().is_ok_and(|path| path.exists())).expect("the numbers do not run out")
    }

    /// The same files lead to the same draft, so opening a PDF again brings back the notes on it.
    pub fn for_files(&self, files: &[PathBuf]) -> Result<PathBuf> {
        let mut fingerprint = crc32fast::Hasher::new();
        for path in files {
            let mut read = || -> Result<()> {
                let (file, length) = crate::files::open(path)?;
                let mut start = Vec::new();
                file.take(FINGERPRINT_BYTES).read_to_end(&mut start)?;
                fingerprint.update(&length.to_le_bytes());
                fingerprint.update(&start);
                Ok(())
            };
            read().with_context(|| path.display().to_string())?;
        }
        let stem = files.first().and_then(|path| path.file_stem()).unwrap_or_default().to_string_lossy();
        self.named(&format!("{stem:.40} {:08x}", fingerprint.finalize()))
    }

    pub fn last_board(&self) -> Option<PathBuf> {
        Some(PathBuf::from(std::fs::read_to_string(self.last_board_note()).ok()?))
            .filter(|path| path.exists())
    }

    /// A convenience, so a failure is not worth stopping for.
    pub fn remember(&self, board: &Path) {
        if let Ok(board) = std::path::absolute(board) {
            let _ = std::fs::create_dir_all(&self.folder)
                .and_then(|()| std::fs::write(self.last_board_note(), board.as_os_str().as_encoded_bytes()));
        }
    }

    fn last_board_note(&self) -> PathBuf {
        self.folder.with_file_name("last-board")
    }
}
