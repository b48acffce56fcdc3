//! Opening the files that users name, with the cause in plain words when that fails.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

/// The file, which is not empty, and its length.
pub fn open(path: &Path) -> Result<(File, u64)> {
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
        length => Ok((File::open(path)?, length)),
    }
}

/// The file that writing to `path` replaces: where its links lead, whether or not that exists yet.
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
            Err(_) => return Ok(path),
        }
    }
    bail!("its links lead in a circle; use another name")
}

/// Gives `new` the readers and writers of the file that it will replace, if there is one.
pub fn inherit_access(new: &File, old: &Path) {
    let Ok(about) = old.metadata() else { return };
    // Neither call works on every file system, and there the old file had no such protection either.
    #[cfg(unix)]
    let _ = std::os::unix::fs::fchown(new, None, Some(std::os::unix::fs::MetadataExt::gid(&about)));
    let _ = new.set_permissions(about.permissions());
}

/// In lower case, and empty if there is none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Without its folder.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// As UTF-8 without a byte-order mark, from that or from UTF-16.
pub fn decoded(bytes: impl std::io::Read) -> impl std::io::Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
