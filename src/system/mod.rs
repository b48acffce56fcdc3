//! The calls that differ between operating systems. Both modules offer the same functions.

mod memory_limit;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use memory_limit::MemoryLimit;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// Lets other threads go before this one. Only Linux has a priority for each thread by this call.
pub fn lower_priority(steps: i32) {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(steps);
    #[cfg(not(target_os = "linux"))]
    let _ = steps;
}
