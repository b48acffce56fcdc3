//! From each platform's keys, mouse, pen and fingers to the editor's plain events.

pub(super) mod keyboard;
#[cfg(target_os = "macos")]
pub(super) mod macos;
mod native;
mod pointer;
mod stylus;
mod touch;
#[cfg(target_os = "linux")]
pub(super) mod wayland;
#[cfg(windows)]
pub(super) mod windows;
#[cfg(target_os = "linux")]
pub(super) mod x11;

pub(super) use native::Native;
pub(super) use pointer::Pointer;
