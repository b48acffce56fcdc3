//! Opening and replacing the files that users name, with the cause in plain words when that fails.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tempfile::TempPath;

use crate::system;

/// Opens a file that is not empty, and returns its length too.
pub fn open(path: &Path) -> Result<(File, u64)> {
    let length = length(path)?;
    Ok((File::open(path)?, length))
}

/// Returns the length of an ordinary file that is not empty, without opening it.
pub fn length(path: &Path) -> Result<u64> {
    let about = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("there is no such file; check its name and folder")
        }
        about => about?,
    };
    match about.len() {
        _ if about.is_dir() => bail!("this is a folder; name a file in it"),
        _ if !about.is_file() => bail!("this is not an ordinary file; save its contents to one first"),
        0 => bail!("the file is empty; check that it was saved or copied whole"),
        length => Ok(length),
    }
}

/// Returns the file that writing to `path` replaces: where its links lead, whether or not that exists yet.
pub fn destination(path: &Path) -> Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match path.read_link() {
            Ok(target) => path = path.with_file_name("").join(target),
            Err(_) if path.is_dir() => bail!("this is a folder; name a file in it"),
            Err(_) if path.exists() && !path.is_file() => {
                bail!("this is not an ordinary file; use another name")
            }
            Err(_) if system::is_write_protected(&path) => {
                bail!("the file is write-protected; use another name")
            }
            Err(_) if !folder_of(&path)?.is_dir() => bail!("there is no such folder; make it first"),
            Err(_) => return Ok(path),
        }
    }
    bail!("its links lead in a circle; use another name")
}

fn folder_of(path: &Path) -> std::io::Result<PathBuf> {
    Ok(std::path::absolute(path)?.with_file_name(""))
}

/// The most that others may do with a new file, as Unix permission bits.
#[derive(Clone, Copy)]
pub struct Access(u32);

impl Default for Access {
    fn default() -> Self {
        Self::USUAL
    }
}

impl Access {
    pub const USUAL: Self = Self(0o777);
    pub const PRIVATE: Self = Self(0o700);

    /// A file that holds what `sources` hold may be no more open than any of them.
    pub fn of_copy<'a>(sources: impl IntoIterator<Item = &'a Path>) -> Self {
        let known = sources.into_iter().filter_map(|source| source.metadata().ok());
        Self(known.fold(Self::USUAL.0, |mode, about| mode & system::mode_of_copies(&about)))
    }

    pub fn restrict(self, path: &Path) {
        // Some file systems have no permissions.
        let _ = system::restrict(path, self.0);
    }
}

/// Makes the folder if needed, and keeps other users out of it.
pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    Access::PRIVATE.restrict(folder);
    Ok(())
}

/// A file that takes the place of its target in one step, once it is complete. Dropping it leaves
/// the target as it was.
pub struct NewFile {
    pub file: File,
    target: PathBuf,
    temporary: Option<TempPath>,
}

impl NewFile {
    /// Where the system allows, it has no name until it is finished.
    pub fn replacing(target: &Path, access: Access) -> std::io::Result<Self> {
        match system::unnamed_file(&folder_of(target)?, access.0) {
            Some(file) => Ok(Self::with(file, target, None)),
            None => Self::named(target, access),
        }
    }

    /// Creates one that another library can open by [`Self::temporary_name`].
    pub fn named(target: &Path, access: Access) -> std::io::Result<Self> {
        let name = Self::temporary_name(target)?;
        Self::remove_leftover(target);
        let file = system::creating(access.0).create_new(true).open(&name)?;
        Ok(Self::with(file, target, Some(TempPath::try_from_path(name)?)))
    }

    fn with(file: File, target: &Path, temporary: Option<TempPath>) -> Self {
        if let Ok(old) = target.metadata() {
            system::inherit_access(&file, &old);
        }
        Self { file, target: target.into(), temporary }
    }

    /// It is the same at every try, so that the next one clears what a kill has left.
    pub fn temporary_name(target: &Path) -> std::io::Result<PathBuf> {
        let hash = crc32fast::hash(name(target).as_bytes());
        Ok(folder_of(target)?.join(format!(".quadrille-{hash:08x}.tmp")))
    }

    pub fn remove_leftover(target: &Path) {
        if let Ok(name) = Self::temporary_name(target) {
            let _ = std::fs::remove_file(name.with_extension("tmp-journal"));
            let _ = std::fs::remove_file(name);
        }
    }

    /// Puts it in place, so that it is still there after a power cut.
    pub fn finish(self) -> std::io::Result<()> {
        self.file.sync_all()?;
        let folder = folder_of(&self.target)?;
        self.finish_unsynced()?;
        system::sync_folder(&folder);
        Ok(())
    }

    pub fn finish_unsynced(self) -> std::io::Result<()> {
        let temporary = match self.temporary {
            Some(temporary) => temporary,
            None => {
                let name = Self::temporary_name(&self.target)?;
                Self::remove_leftover(&self.target);
                system::name_file(&self.file, &name)?;
                TempPath::try_from_path(name)?
            }
        };
        Ok(temporary.persist(&self.target)?)
    }
}

/// Returns the first of "`stem`.ext", "`stem` 2.ext" and so on that is free, in the folder of `beside`.
pub fn unused_name(beside: &Path, stem: &str, extension: &str) -> PathBuf {
    let numbered = (2..).map(|number| format!("{stem} {number}.{extension}"));
    let mut paths =
        [format!("{stem}.{extension}")].into_iter().chain(numbered).map(|name| beside.with_file_name(name));
    paths.find(|path| path.symlink_metadata().is_err()).expect("the numbers do not run out")
}

/// Returns the extension in lower case. It is empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Goes by the file's first bytes, or else by its name.
pub fn is_pdf(path: &Path) -> bool {
    /// Readers look this far for a PDF's header.
    const START_BYTES: u64 = 1024;
    // Closing a second handle to an open board would drop SQLite's locks on it.
    if extension(path) == "quad" {
        return false;
    }
    let mut start = Vec::new();
    if let Ok((file, _)) = open(path) {
        let _ = file.take(START_BYTES).read_to_end(&mut start);
    }
    let is_picture = image::guess_format(&start).is_ok_and(|format| format.reading_enabled());
    let has_header = start.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"%PDF-"));
    !is_picture && (has_header || extension(path) == "pdf")
}

/// Returns the file's name without its folder.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads UTF-8 or UTF-16 text as UTF-8 without a byte-order mark.
pub fn decoded(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
