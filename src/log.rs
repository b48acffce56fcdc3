//! A small log of failures and fallbacks, for diagnosing what a user reports.
//!
//! People attach it to public bug reports, so an event never holds a password or anything from a
//! board: no text, no picture and no file name.

use std::io::{self, Write};
use std::path::PathBuf;

use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// A longer log becomes the old one, and the one before that goes.
const LONGEST_BYTES: u64 = 512 << 10;

/// Returns the log's path. The file exists only once there has been something to write.
pub fn path() -> Option<PathBuf> {
    let project = directories::ProjectDirs::from("", "", "quadrille")?;
    Some(project.state_dir().unwrap_or(project.data_local_dir()).join("quadrille.log"))
}

pub fn start() {
    let Some(path) = path() else { return };
    let events = tracing_subscriber::fmt().with_ansi(false).with_writer(move || Appender(path.clone()));
    // The network's libraries would log the addresses and keys of peers.
    let wanted =
        Targets::new().with_targets(["quadrille", "winit"].map(|target| (target, tracing::Level::INFO)));
    let _ = events.log_internal_errors(false).finish().with(wanted).try_init();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{}", describe(panic));
        report(panic);
    }));
}

/// A worker opens no file. Its events go to its standard error, which the program copies to the log.
pub fn start_in_worker() {
    let events =
        tracing_subscriber::fmt().with_ansi(false).with_writer(io::stderr).without_time().with_level(false);
    let _ = events.with_max_level(tracing::Level::INFO).with_target(false).try_init();
    std::panic::set_hook(Box::new(|panic| tracing::error!("{}", describe(panic))));
}

/// A panic's message may quote the user's text, so this gives only its place in the code.
fn describe(panic: &std::panic::PanicHookInfo<'_>) -> String {
    panic.location().map_or("panic".into(), |place| format!("panic at {place}"))
}

/// Opens the file for each event, so that several processes can share and rotate it.
struct Appender(PathBuf);

impl Write for Appender {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        crate::files::create_private_folder(&self.0.with_file_name(""))?;
        if self.0.metadata().is_ok_and(|about| about.len() > LONGEST_BYTES) {
            std::fs::rename(&self.0, self.0.with_extension("old.log"))?;
        }
        std::fs::File::options().append(true).create(true).open(&self.0)?.write(event)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_two_short_logs_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = Appender(folder.path().join("quadrille.log"));
        for _ in 0..4000 {
            log.write_all(&[b'x'; 1000]).unwrap();
        }
        let files = folder.path().read_dir().unwrap();
        let lengths: Vec<_> = files.map(|file| file.unwrap().metadata().unwrap().len()).collect();
        assert!(lengths.len() == 2 && lengths.iter().all(|&length| length <= LONGEST_BYTES + 1000));
    }
}
