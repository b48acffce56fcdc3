//! One binary for all the tests, since each would link Skia anew.

mod commands;
mod document;
mod editor;
#[path = "../../benches/support/handwriting.rs"]
mod handwriting;
mod pdf;
mod picture;
mod rig;
mod spatial;
mod store;
#[cfg(target_os = "linux")]
mod window;
