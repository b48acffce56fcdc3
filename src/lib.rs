//! A desktop whiteboard: real PDFs and handwriting on an endless canvas.
//!
//! [`spatial`] stands alone, and is made to be used elsewhere. The other modules are public only as
//! far as the program, its tests and its benchmarks need, and may change in any release.
//! `docs/architecture.md` has their map.

#[doc(hidden)]
pub mod board;
mod byte_lru;
#[doc(hidden)]
pub mod cli;
mod disjoint_sets;
#[doc(hidden)]
pub mod document;
#[doc(hidden)]
pub mod editor;
mod files;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod geometry;
mod jpeg;
mod library;
mod log;
#[doc(hidden)]
pub mod pdf;
#[doc(hidden)]
pub mod recognition;
#[doc(hidden)]
pub mod render;
mod search;
#[doc(hidden)]
pub mod session;
#[doc(hidden)]
pub mod share;
pub mod spatial;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod sync;
mod system;
mod typeset;
#[doc(hidden)]
pub mod window;
