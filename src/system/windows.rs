//! Windows. A file there takes its permissions from its folder, and the user's own folders are private.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// None is needed: SQLite opens a board without `FILE_SHARE_DELETE`, so it cannot be replaced.
pub fn file_identity(_: &Path) -> Option<(u64, u64)> {
    None
}

pub fn mode_of_copies(_: &Metadata) -> u32 {
    0o777
}

pub fn creating(_: u32) -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options
}

pub fn restrict(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub fn inherit_access(_: &File, _: &Metadata) {}

pub fn is_write_protected(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.permissions().readonly())
}

pub fn unnamed_file(_: &Path, _: u32) -> Option<File> {
    None
}

pub fn name_file(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// A folder cannot be synced here. NTFS journals its renames.
pub fn sync_folder(_: &Path) {}

pub fn path_from_bytes(bytes: Vec<u8>) -> Option<PathBuf> {
    String::from_utf8(bytes).ok().filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn shield_from_interrupts(command: &mut Command) {
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
}

/// The Task Manager ends a process with status 1, and a crash with an `NTSTATUS`.
pub fn was_killed(status: ExitStatus) -> bool {
    status.code() == Some(1)
}

pub fn exit_at_once() -> ! {
    std::process::abort()
}
