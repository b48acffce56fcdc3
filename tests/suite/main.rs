//! One binary for all the tests, since each would link Skia anew.

mod reading;
mod pdf_export;
mod formats;
mod faults;
mod commands;
mod document;
mod editor;
#[path = "../../benches/support/handwriting.rs"]
mod handwriting;
mod pdf;
mod picture;
mod rig;
mod selecting;
#[path = "../../benches/support/sessions.rs"]
mod sessions;
mod spatial;
mod store;
mod tools;
mod wayfinding;
#[cfg(target_os = "linux")]
mod window;
