//! Earlier versions of boards, in the user's data folder. One is kept just before a sitting first
//! removes or changes something, since a closed board no longer holds what was deleted.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use super::{BoardFile, Drafts};

const MOST_A_BOARD: usize = 5;
const MOST_BYTES: u64 = 2_000_000_000;

#[derive(Clone, PartialEq)]
pub struct Version {
    /// The id of the board, which its copies share.
    pub board: i64,
    pub name: String,
    pub kept: SystemTime,
    path: PathBuf,
    length: u64,
}

impl Version {
    /// Files are named "board time name.quad".
    fn at(path: PathBuf) -> Option<Self> {
        let (board, rest) = path.file_stem()?.to_str()?.split_once(' ')?;
        let (millis, name) = rest.split_once(' ')?;
        let kept = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis.parse().ok()?))?;
        Some(Self {
            board: board.parse().ok()?,
            name: name.into(),
            kept,
            length: path.metadata().ok()?.len(),
            path,
        })
    }

    /// As a new draft, so that the board as it is now is left alone. Returns the draft's path.
    pub fn restore(&self, drafts: &Drafts) -> Result<PathBuf> {
        let draft = drafts.unused(&format!("{}, restored", self.name))?;
        super::database::remove_stale_journal(&draft);
        std::fs::copy(&self.path, &draft).context("cannot restore that version")?;
        Ok(draft)
    }
}

impl Drafts {
    /// The latest first.
    pub fn versions(&self) -> Vec<Version> {
        let files = std::fs::read_dir(self.beside("versions")).into_iter().flatten().flatten();
        let mut versions: Vec<_> = files.filter_map(|file| Version::at(file.path())).collect();
        versions.sort_by_key(|version| std::cmp::Reverse(version.kept));
        versions
    }

    pub fn keep_version(&self, file: &BoardFile) -> Result<()> {
        let (board, folder) = (file.path(), self.beside("versions"));
        ensure!(board.metadata()?.len() <= MOST_BYTES, "the limit for earlier versions is 2 GB");
        std::fs::create_dir_all(&folder)?;
        let name = self.title(&board);
        let path = folder.join(format!(
            "{} {} {name:.40}.quad",
            file.id(),
            SystemTime::UNIX_EPOCH.elapsed()?.as_millis()
        ));
        // One name for every unfinished copy, so that a kill leaves no more than one behind.
        let unfinished = folder.join(format!("{}.part", file.id()));
        // Between transactions the file is whole, and SQLite holds no lock that a second handle could drop.
        let copied = file.database.read(|_| Ok(std::fs::copy(&board, &unfinished)?));
        copied
            .and_then(|_| Ok(std::fs::rename(&unfinished, path)?))
            .inspect_err(|_| drop(std::fs::remove_file(&unfinished)))?;

        let (mut counts, mut bytes) = (rustc_hash::FxHashMap::default(), 0);
        for version in self.versions() {
            let count = counts.entry(version.board).and_modify(|count| *count += 1).or_insert(1);
            if *count > MOST_A_BOARD || bytes + version.length > MOST_BYTES {
                std::fs::remove_file(version.path)?;
            } else {
                bytes += version.length;
            }
        }
        Ok(())
    }
}
