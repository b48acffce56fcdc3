//! From items to pixels: painting, level of detail, tiles, and composing a frame.

mod assets;
mod check;
mod conditions;
mod dark;
mod floating;
mod frame;
mod ink;
mod kept;
mod marks;
mod nearby;
mod objects;
mod pages;
mod paint;
mod painters;
mod pane;
mod paper;
mod pictures;
mod pixmap;
mod profile;
mod raster;
mod renderer;
mod scene;
mod stack;
mod still;
mod thumbnails;
mod tiff;
mod tiles;
mod vector;
mod wet_ink;
mod words;

pub use assets::Assets;
pub(crate) use check::extract;
pub(crate) use conditions::Problem;
pub(crate) use dark::in_dark_theme;
pub use frame::Frame;
pub(crate) use frame::Placed;
pub use paint::paint_directly;
pub(crate) use pane::Pane;
pub(crate) use pictures::{Decoded, check_picture};
pub use pixmap::Pixmap;
pub(crate) use raster::{MAX_PIXELS, decode_pixels};
pub(crate) use renderer::Renderer;
pub(crate) use scene::{Guide, Lifted, Preview, Scene};
pub(crate) use still::paint_still;
pub use tiles::TILE;
pub(crate) use {
    ink::stroke_areas,
    marks::{matrix, outline_path, paint_marks},
    objects::{from_source, paint_drawing, paint_picture},
    paper::{paint_paper, ruling_step},
    vector::{parse_svg, svg_curves},
    words::{Detail, shown_letters},
};

/// The colour of the board, as a pixel.
pub const PAPER: u32 = 0xffff_ffff;
