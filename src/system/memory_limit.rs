//! A limit on this process's own memory, past which it ends.

use std::io;

#[cfg(target_os = "linux")]
pub struct MemoryLimit(rustix::process::Rlimit);

#[cfg(target_os = "linux")]
impl MemoryLimit {
    pub fn new() -> Self {
        Self(rustix::process::getrlimit(rustix::process::Resource::As))
    }

    /// Runs `job` with at most `bytes`, or with less if the process has inherited a lower limit.
    pub fn during<T>(&self, bytes: u64, job: impl FnOnce() -> T) -> io::Result<T> {
        let current = Some(self.0.current.map_or(bytes, |inherited| inherited.min(bytes)));
        rustix::process::setrlimit(
            rustix::process::Resource::As,
            rustix::process::Rlimit { current, ..self.0 },
        )?;
        Ok(job())
    }
}

/// macOS enforces no limit, so there and on Windows a thread watches while a job runs.
#[cfg(not(target_os = "linux"))]
pub struct MemoryLimit(crossbeam_channel::Sender<Option<u64>>);

#[cfg(not(target_os = "linux"))]
impl MemoryLimit {
    pub fn new() -> Self {
        const INTERVAL: std::time::Duration = std::time::Duration::from_millis(20);
        let (sender, limits) = crossbeam_channel::unbounded();
        std::thread::spawn(move || {
            while let Ok(Some(limit)) = limits.recv() {
                while limits.recv_timeout(INTERVAL).is_err_and(|error| error.is_timeout()) {
                    if memory_stats::memory_stats().is_some_and(|used| used.physical_mem as u64 > limit) {
                        super::exit_at_once();
                    }
                }
            }
        });
        Self(sender)
    }

    pub fn during<T>(&self, bytes: u64, job: impl FnOnce() -> T) -> io::Result<T> {
        self.0.send(Some(bytes)).map_err(io::Error::other)?;
        let result = job();
        self.0.send(None).map(|()| result).map_err(io::Error::other)
    }
}
