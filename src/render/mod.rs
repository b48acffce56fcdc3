//! From items to pixels: painting, level of detail, tiles, and composing a frame.

mod check;
mod frame;
mod ink;
mod marks;
mod nearby;
mod pages;
mod paint;
mod painters;
mod pixmap;
mod renderer;
mod stack;
mod still;
mod tiles;
mod wet_ink;

pub use check::extract;
pub use frame::{Frame, Placed};
pub use pages::Pages;
pub use paint::{Problem, paint_directly};
pub use pixmap::Pixmap;
pub use renderer::{Renderer, Statistics};
pub use still::paint_still;
pub use tiles::TILE;

/// The colour of the board, as a pixel.
pub const PAPER: u32 = 0xffff_ffff;
