//! One binary for all the tests, since each would link Skia anew.

mod appearance;
mod commands;
mod document;
mod editor;
mod faults;
#[cfg(target_os = "linux")]
mod fidelity;
mod formats;
#[path = "../../benches/support/handwriting.rs"]
mod handwriting;
#[cfg(target_os = "linux")]
mod leaks;
mod merging;
#[cfg(target_os = "linux")]
#[path = "../../benches/support/page_texts.rs"]
mod page_texts;
mod parents;
mod pdf;
mod pdf_export;
#[cfg(target_os = "linux")]
mod pdf_text;
mod picture;
mod reading;
mod rig;
mod round_trips;
mod selecting;
#[path = "../../benches/support/sessions.rs"]
mod sessions;
mod spatial;
mod store;
mod text_layout;
mod tools;
mod upgrade;
mod wayfinding;
#[cfg(target_os = "linux")]
mod window;
