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

/// Has this thread, and those that it starts, run only when a core has nothing else to do. A thread that is
/// merely nice finishes its turn first, which holds up ink by some milliseconds. Other systems ignore this.
pub fn run_only_when_idle() {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "rustix has no call for this")]
    // SAFETY: all zeroes are valid parameters, and they outlive the call.
    let _ = unsafe { libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) };
}
