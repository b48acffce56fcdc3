//! One binary for all the tests, since each would link Skia anew.

mod annotations;
mod appearance;
mod commands;
mod diagrams;
mod document;
mod editor;
mod excalidraw;
mod faults;
#[cfg(target_os = "linux")]
mod fidelity;
mod formats;
mod formulas;
mod frames;
#[path = "../../benches/support/handwriting.rs"]
mod handwriting;
mod large_items;
mod layers;
#[cfg(target_os = "linux")]
mod leaks;
mod library;
mod merging;
mod notebooks;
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
#[cfg(target_os = "linux")]
mod recognition;
mod rig;
mod round_trips;
mod selecting;
#[path = "../../benches/support/sessions.rs"]
mod sessions;
#[cfg(target_os = "linux")]
mod sharing;
mod spatial;
mod store;
mod styles;
mod text_layout;
mod tools;
mod turning_pages;
mod upgrade;
mod wayfinding;
#[cfg(target_os = "linux")]
mod window;
