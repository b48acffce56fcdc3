//! Reading handwriting, scanned pages and pictures, so that they can be searched. `docs/recognition.md` has the
//! method.

pub mod download;
mod drawing;
mod grouping;
mod ink;
mod models;
mod print;
mod reader;

pub use models::{Models, choose_folder, models_folder};
pub(crate) use reader::{Pace, read_all};
