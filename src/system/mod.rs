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
