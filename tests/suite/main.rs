//! One binary for all the tests, since each would link Skia anew.

mod commands;
mod document;
mod editor;
#[path = "../../benches/support/handwriting.rs"]
mod handwriting;
mod pdf;
mod picture;
mod rig;
mod selecting;
mod spatial;
mod store;
mod tools;
mod wayfinding;
#[cfg(target_os = "linux")]
mod window;
