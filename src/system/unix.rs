//! Linux and macOS.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// Returns the device and the inode, which stay with a file when it is renamed.
pub fn file_identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|about| (about.dev(), about.ino()))
}

/// The most permissions that a copy of this file may have.
pub fn mode_of_copies(source: &Metadata) -> u32 {
    let mode = source.mode();
    // A copy has our own group, whose members may have been strangers to the source.
    let is_our_group = source.gid() == rustix::process::getegid().as_raw();
    let allowed = if is_our_group { mode } else { mode & 0o007 | mode & (mode << 3) & 0o070 };
    let if_readable = |bits: u32| if allowed & bits & 0o444 == 0 { 0 } else { bits };
    0o700 | if_readable(0o070) | if_readable(0o007)
}

/// Options under which a new file has the user's usual permissions, within `mode`.
pub fn creating(mode: u32) -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true).mode(0o666 & mode);
    options
}

/// Takes away the permissions that are not in `mode`.
pub fn restrict(path: &Path, mode: u32) -> io::Result<()> {
    match path.metadata()?.mode() & 0o777 {
        present if present & !mode == 0 => Ok(()),
        present => std::fs::set_permissions(path, Permissions::from_mode(present & mode)),
    }
}

/// Gives `new` the readers and writers of the file that it will replace.
pub fn inherit_access(new: &File, old: &Metadata) {
    let has_group = std::os::unix::fs::fchown(new, None, Some(old.gid())).is_ok();
    let mode = old.mode() & if has_group { 0o777 } else { mode_of_copies(old) };
    // This fails on file systems without permissions, where the old file had no protection either.
    let _ = new.set_permissions(Permissions::from_mode(mode));
}

pub fn is_write_protected(path: &Path) -> bool {
    let is_denied = rustix::fs::access(path, rustix::fs::Access::WRITE_OK) == Err(rustix::io::Errno::ACCESS);
    path.metadata().is_ok_and(|about| about.permissions().readonly() || is_denied)
}

/// A file in `folder` that has no name until [`name_file`] gives it one, so that a kill leaves
/// nothing behind. Only Linux has these, and not on every file system.
pub fn unnamed_file(folder: &Path, mode: u32) -> Option<File> {
    #[cfg(target_os = "linux")]
    if Path::new("/proc/self/fd").is_dir() {
        return creating(mode).custom_flags(rustix::fs::OFlags::TMPFILE.bits() as i32).open(folder).ok();
    }
    let _ = (folder, mode);
    None
}

pub fn name_file(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let link = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, link, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// Makes a rename in `folder` survive a power cut. Some network file systems cannot.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Takes the bytes that `as_encoded_bytes` gave. Returns `None` if there are none.
pub fn path_from_bytes(bytes: Vec<u8>) -> Option<PathBuf> {
    (!bytes.is_empty())
        .then(|| <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into())
}

/// Puts a child in a group of its own, so that Ctrl+C reaches only its parent.
pub fn shield_from_interrupts(command: &mut Command) {
    std::os::unix::process::CommandExt::process_group(command, 0);
}

/// Returns whether somebody ended the process on purpose.
pub fn was_killed(status: ExitStatus) -> bool {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM};
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    matches!(signal, Some(SIGHUP | SIGINT | SIGQUIT | SIGKILL | SIGTERM))
}

/// Exits without running any library's clean-up.
pub fn exit_at_once() -> ! {
    signal_hook::low_level::exit(1)
}
