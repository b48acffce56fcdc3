//! A desktop whiteboard: real PDFs and handwriting on an endless canvas.
//!
//! [`spatial`] stands alone, and is made to be used elsewhere. `docs/architecture.md` has the map
//! of the rest.

pub mod cli;
pub mod document;
pub mod editor;
mod files;
pub mod formats;
pub mod geometry;
pub mod pdf;
pub mod render;
pub mod search;
pub mod spatial;
pub mod store;
pub mod window;
