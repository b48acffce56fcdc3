//! The `.quad` file: one SQLite database, described in `docs/file-format.md`.

mod check;
mod codec;
mod compact;
mod copy;
mod database;
mod drafts;
pub(crate) mod history;
mod live;
mod marks;
mod objects;
mod on_disk;
mod read;
mod readings;
pub(crate) mod record;
mod replica;
mod saver;
pub(crate) mod transfer;
mod upgrade;
mod write;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

pub use check::Check;
pub(crate) use copy::write_copy;
pub use drafts::Drafts;
pub use history::EditKind;
pub use live::LiveReplica;
pub(crate) use live::Touched;
pub(crate) use on_disk::on_disk;
pub(crate) use read::check_info;
pub use readings::Readings;
pub use replica::Replica;
pub(crate) use saver::{Observer, SaveEvent, Saver, Writer};
pub(crate) use upgrade::stroke_checksum;

pub(crate) use drafts::versions::{Version, place_checksum};
pub(crate) use write::{Change, MergedHistory, Received, Stager};

use crate::document::{BoardSettings, DocumentLayer, Item};
use crate::files::{Access, NewFile};
use crate::geometry::WorldPoint;
use database::Database;
use database::lock::WriterLock;
use read::ErasedStrokes;

/// This is the limit for one PDF or picture.
pub const MAX_ATTACHMENT_BYTES: u64 = 2_000_000_000;

/// It holds the centre and the zoom of what a window last showed.
pub type SavedView = (WorldPoint, f64);

/// An open `.quad` file.
pub struct BoardFile {
    database: Arc<Database>,
    /// The one process that may write holds the lock. Otherwise this says why this process may not.
    lock: Result<Arc<WriterLock>, String>,
}

impl BoardFile {
    /// Opens a board without changing it or keeping others from doing so.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { database: Database::open(path, false)?, lock: Err("it was opened for reading".into()) })
    }

    /// Opens a board for writing, or else for reading: see [`Self::read_only_reason`].
    pub fn open(path: &Path) -> Result<Self> {
        // The lock comes first, so that no writer changes the file between our reading and owning it.
        Self::open_with(path, WriterLock::take(path).map(Arc::new))
    }

    fn open_with(path: &Path, lock: Result<Arc<WriterLock>, String>) -> Result<Self> {
        let database = Database::open(path, lock.is_ok())?;
        let lock = if database.is_read_only() { Err("the file is write-protected".into()) } else { lock };
        let mut file = Self { database, lock };
        // Only a killed run leaves anything to tidy. A board that cannot be tidied still opens.
        if let Err(error) = file.tidy(false) {
            tracing::warn!("a board could not be tidied, and opens read-only");
            file.lock = Err(error.root_cause().to_string());
        }
        Ok(file)
    }

    /// Makes a new, empty board. Fails if the file exists.
    pub fn create(path: &Path) -> Result<Self> {
        Self::create_for(path, &[])
    }

    /// Makes a board that will hold `sources`, and so is no more open to others than they are.
    pub fn create_for(path: &Path, sources: &[&Path]) -> Result<Self> {
        Self::create_as(path, sources, None)
    }

    /// Makes an empty copy of the board with this id, which a peer is to fill.
    pub fn create_copy(path: &Path, id: i64) -> Result<Self> {
        Self::create_as(path, &[], Some(id))
    }

    fn create_as(path: &Path, sources: &[&Path], copied: Option<i64>) -> Result<Self> {
        let create = || -> Result<_> {
            let ((place, lock), access) = (claim(path)?, Access::of_copy(sources.iter().copied()));
            ensure!(!place.exists(), "a file of that name exists already");
            let board = empty_board_for(&place, access)?;
            if let Some(id) = copied {
                database::mark_as_copy(&NewFile::temporary_name(&place)?, id)?;
            }
            database::put_in_place(board, &place, access)?;
            Ok(lock)
        };
        let lock = create().with_context(|| format!("{}: cannot create the board", path.display()))?;
        Self::open_with(path, Ok(lock))
    }

    pub fn create_draft(drafts: &Drafts) -> Result<Self> {
        Self::create(&drafts.unused("Draft")?)
    }

    pub fn path(&self) -> PathBuf {
        self.database.path()
    }

    pub fn read_only_reason(&self) -> Option<&str> {
        self.lock.as_ref().err().map(String::as_str)
    }

    /// Reads the list of what is on the board. Points, PDFs and pictures are read as they are needed.
    /// A damaged row is an error.
    pub fn load(&self) -> Result<DocumentLayer> {
        let (items, damage) = self.readable_items()?;
        if let Some(first) = damage.first() {
            bail!("{}: {first}; `quadrille check --repair` saves the rest", self.path().display());
        }
        Ok(DocumentLayer::new(items))
    }

    /// Returns the items whose rows can be read, and what is wrong with each other row.
    pub fn readable_items(&self) -> Result<(Vec<Item>, Vec<String>)> {
        let erased = if self.lock.is_ok() { ErasedStrokes::Skip } else { ErasedStrokes::Repack };
        let (mut items, damage) = self.database.items(erased)?;
        crate::document::settle(&mut items);
        Ok((items, damage))
    }

    pub fn format(&self) -> i32 {
        self.database.format()
    }

    /// Returns whether the file still has an older format, which its first edit will upgrade.
    pub fn awaits_upgrade(&self) -> bool {
        self.format() < database::FORMAT
    }

    /// Gives the file the current format now, if it has an older one.
    pub fn upgrade(&self) -> Result<()> {
        self.writable()?.upgrade()
    }

    /// Says where an upgrade keeps the old file, and who hears how far it has come.
    pub fn prepare_upgrade(&self, drafts: Option<Drafts>, progress: upgrade::UpgradeProgress) {
        let mut upgrade = self.database.upgrade.lock();
        (upgrade.drafts, upgrade.progress) = (drafts, Some(progress));
    }

    /// Returns the pages, excerpts and pictures that read a stored file.
    pub fn items_with_files(&self) -> Result<Vec<Item>> {
        let rows = self
            .database
            .read(|connection| objects::ObjectRows::read(&self.database, connection, "file NOT NULL"))?;
        rows.parse().into_iter().collect()
    }

    /// The id is random, and shared by the board's copies and earlier versions.
    pub fn id(&self) -> i64 {
        self.database.board_id
    }

    /// Damaged settings read as the default ones. [`Self::readable_items`] reports them.
    pub fn settings(&self) -> BoardSettings {
        self.database.current_settings().unwrap_or_default()
    }

    pub fn saved_view(&self) -> Option<SavedView> {
        self.database.saved_view()
    }

    /// A stager writes an import's bulk ahead of the commit that makes it part of the board.
    pub fn stager(&self) -> Result<Stager> {
        Ok(Stager::new(self.writable()?.clone()))
    }

    /// Saves changes, all or none.
    pub fn commit(&self, changes: &[Change]) -> Result<()> {
        let database = self.writable()?;
        if changes.iter().any(Change::is_edit) {
            database.upgrade()?;
        }
        if changes.iter().any(|change| matches!(change, Change::Received(received) if received.drops_edits)) {
            database.renew_writer();
        }
        let writer = database.writer();
        database.write_with_snapshot(|transaction| {
            changes.iter().try_for_each(|change| change.write(transaction, writer))
        })
    }

    /// Saves what a merge has brought in. Later edits then count as those of a new writer, since some of this
    /// one's may have been dropped from an object's history.
    pub(crate) fn commit_merge(&self, changes: &[Change]) -> Result<()> {
        self.commit(changes).map(|()| self.database.renew_writer())
    }

    /// Returns the file that another program has put in this one's place, if that is a copy of this board.
    /// It may be written, since the lock goes by the name. It is not tidied, because a sync client would
    /// carry that change to where the copy came from.
    pub(crate) fn replacement(&self) -> Result<Self> {
        self.writable()?;
        let database = Database::open(&self.path(), true)?;
        ensure!(
            database.board_id == self.id() && !database.is_read_only(),
            "another board has taken its place"
        );
        Ok(Self { database, lock: self.lock.clone() })
    }

    /// Saves new items, all or none.
    pub fn add(&self, items: Vec<Item>) -> Result<()> {
        self.commit(&items.into_iter().map(Change::Added).collect::<Vec<_>>())
    }

    /// Closes the file, first overwriting what was erased. Items loaded from it must be gone.
    pub fn close(self) -> Result<()> {
        self.tidy(true)
    }

    /// Fails if another program has changed the file, or put a different one in its place.
    pub fn check_unchanged(&self) -> Result<()> {
        self.database.check_unchanged()
    }

    /// Closes the file and deletes it.
    pub fn discard(self) -> Result<()> {
        // What another program has put there is not ours to delete.
        self.writable()?.check_unchanged()?;
        let path = crate::files::destination(&self.path())?;
        self.database.close_connection()?;
        std::fs::remove_file(&path).with_context(|| format!("{}: cannot remove the file", path.display()))
    }

    /// Carries on in a copy at `path`, and returns the file left behind.
    fn continue_at(&mut self, path: &Path) -> Result<Self> {
        let cannot = || format!("{}: cannot save the board there", path.display());
        let (place, lock) = claim(path).with_context(cannot)?;
        let database = self.writable()?.continue_at(&place).with_context(cannot)?;
        Ok(Self { database, lock: std::mem::replace(&mut self.lock, Ok(lock)) })
    }

    fn tidy(&self, is_closing: bool) -> Result<()> {
        if self.lock.is_err() {
            return Ok(());
        }
        let stamp = self.database.stamp();
        compact::compact(&self.database)?;
        if is_closing || stamp != self.database.stamp() { readings::sweep(&self.database) } else { Ok(()) }
    }

    fn writable(&self) -> Result<&Arc<Database>> {
        if let Err(reason) = &self.lock {
            bail!("{}: cannot change the board, because {reason}", self.path().display());
        }
        Ok(&self.database)
    }
}

/// Returns whether two paths name one place, even if no file is there. It opens neither: closing any handle
/// to a board would drop the locks that SQLite holds on it.
pub fn is_same_place(a: &Path, b: &Path) -> bool {
    place(a) == place(b)
}

/// Returns the same path for all that lead to one place.
fn place(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    absolute.canonicalize().ok().or_else(in_real_folder).unwrap_or(absolute.clone())
}

pub fn is_board_name(path: &Path) -> bool {
    crate::files::extension(path) == "quad"
}

/// Returns where a board of this name would be written, at the end of any links, and locks that place.
fn claim(path: &Path) -> Result<(PathBuf, Arc<WriterLock>)> {
    let place = crate::files::destination(path)?;
    let lock = WriterLock::take(&place).map_err(anyhow::Error::msg)?;
    Ok((place, lock.into()))
}

fn empty_board_for(path: &Path, access: Access) -> Result<NewFile> {
    let file = NewFile::named(path, access)?;
    database::initialise(&NewFile::temporary_name(path)?)?;
    Ok(file)
}
