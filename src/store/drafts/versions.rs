//! Earlier versions of boards, in the user's data folder. One is kept just before a run first
//! removes or changes something, since a closed board no longer holds what was deleted.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};

use crate::files::{Access, NewFile};
use crate::store::database::Database;
use crate::store::{BoardFile, Drafts};

const MOST_A_BOARD: usize = 5;
const MOST_BYTES: u64 = 2_000_000_000;
/// A version whose name ends in this is the way back from an upgrade, and never makes room for another.
const OLD_FORMAT: &str = " (format 1)";

#[derive(Clone, PartialEq)]
pub struct Version {
    /// A board's copies share this id.
    pub board: i64,
    /// It tells those copies apart by their paths. Version 0.1.0 did not record it.
    place: Option<u32>,
    pub name: String,
    pub kept: SystemTime,
    path: PathBuf,
    length: u64,
}

impl Version {
    /// Files are named "board-place time name.quad".
    fn at(path: PathBuf) -> Option<Self> {
        let (board, rest) = path.file_stem()?.to_str()?.split_once(' ')?;
        let (board, place) = board.split_once('-').unwrap_or((board, ""));
        let (millis, name) = rest.split_once(' ')?;
        let kept = SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(millis.parse().ok()?))?;
        let (place, length) = (u32::from_str_radix(place, 16).ok(), path.metadata().ok()?.len());
        Some(Self { board: board.parse().ok()?, place, name: name.into(), kept, length, path })
    }

    /// Returns whether it was kept of the board that has this id and lies at `path`.
    pub fn is_of(&self, board: i64, path: &Path) -> bool {
        self.board == board && self.place.is_none_or(|place| place == place_checksum(path))
    }

    /// Restores it as a new draft, so that the board as it is now is left alone. Returns the draft's path.
    pub fn restore(&self, drafts: &Drafts) -> Result<PathBuf> {
        let draft = drafts.unused(&format!("{}, restored", self.name))?;

        std::fs::copy(&self.path, &draft).context("cannot restore that version")?;
        Ok(draft)
    }
}

impl Drafts {
    /// The latest version is first.
    pub fn versions(&self) -> Vec<Version> {
        let files = std::fs::read_dir(self.beside("versions")).into_iter().flatten().flatten();
        let mut versions: Vec<_> = files.filter_map(|file| Version::at(file.path())).collect();
        versions.sort_by_key(|version| std::cmp::Reverse(version.kept));
        versions
    }

    pub fn keep_version(&self, file: &BoardFile) -> Result<()> {
        let board = file.path();
        ensure!(board.metadata()?.len() <= MOST_BYTES, "the limit for earlier versions is 2 GB");
        self.keep_version_by(file.id(), &board, |path| {
            copy_file(&file.database, path)?.map_or(Ok(()), |copy| Ok(copy.finish_unsynced()?))
        })
    }

    /// Keeps a board of format 1 as it is, whatever its size.
    pub(in crate::store) fn keep_old_format(&self, database: &Database) -> Result<()> {
        let path = self.version_path(database.board_id, &database.path(), OLD_FORMAT)?;
        let is_earlier_try =
            |old: &Version| old.is_of(database.board_id, &database.path()) && old.name.ends_with(OLD_FORMAT);
        let earlier = Vec::from_iter(self.versions().into_iter().filter(is_earlier_try));
        copy_file(database, &path)?.map_or(Ok(()), NewFile::finish)?;
        // An upgrade that fails is tried again, which must not fill the disk.
        let is_same =
            |old: &Version| Database::open(&old.path, false).is_ok_and(|old| old.stamp() == database.stamp());
        Ok(earlier.into_iter().filter(is_same).try_for_each(|old| std::fs::remove_file(old.path))?)
    }

    fn version_path(&self, id: i64, board: &Path, ending: &str) -> Result<PathBuf> {
        let (name, time) = (self.title(board), SystemTime::UNIX_EPOCH.elapsed()?.as_millis());
        Ok(self
            .private_folder("versions")?
            .join(format!("{id}-{:08x} {time} {name:.40}{ending}.quad", place_checksum(board))))
    }

    /// Has `write` make a version of the board that has this id and lies at `board`.
    pub fn keep_version_by(
        &self,
        id: i64,
        board: &Path,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        write(&self.version_path(id, board, "")?)?;

        let (mut counts, mut bytes) = (rustc_hash::FxHashMap::default(), 0);
        for version in self.versions().into_iter().filter(|version| !version.name.ends_with(OLD_FORMAT)) {
            let count =
                counts.entry((version.board, version.place)).and_modify(|count| *count += 1).or_insert(1);
            if *count > MOST_A_BOARD || bytes + version.length > MOST_BYTES {
                std::fs::remove_file(version.path)?;
            } else {
                bytes += version.length;
            }
        }
        Ok(())
    }

    /// Keeps an earlier version of the board at `path`, if there is one, before another is saved over it.
    pub fn keep_before_replacing(&self, path: &Path) -> Result<()> {
        let Ok(old) = BoardFile::read(path) else { return Ok(()) };
        self.keep_version(&old).with_context(|| {
            format!("{}: no earlier version of this board can be kept; choose another name", path.display())
        })
    }

    /// The versions of a draft go with it when it is named.
    pub(crate) fn move_versions(&self, from: &Path, to: &Path) {
        let [old, new] = [from, to].map(place_checksum);
        for version in self.versions().into_iter().filter(|version| version.place == Some(old)) {
            let [old, new] = [old, new].map(|place| format!("-{place:08x} "));
            let name = crate::files::name(&version.path).replacen(&old, &new, 1);
            let _ = std::fs::rename(&version.path, version.path.with_file_name(name));
        }
    }
}

/// Returns the copy if it has yet to be finished.
fn copy_file(database: &Database, path: &Path) -> Result<Option<NewFile>> {
    if database.check_unchanged().is_err() {
        return database.copy_to(path, Access::PRIVATE).map(|()| None);
    }
    let mut copy = NewFile::replacing(path, Access::PRIVATE)?;
    // Between transactions the file is whole, and SQLite holds no lock that a second handle could drop.
    let board = database.path();
    database.read(|_| Ok(std::io::copy(&mut std::fs::File::open(&board)?, &mut copy.file)?))?;
    Ok(Some(copy))
}

/// It tells the copies of a board apart.
pub fn place_checksum(board: &Path) -> u32 {
    crc32fast::hash(crate::store::place(board).as_os_str().as_encoded_bytes())
}
