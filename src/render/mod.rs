//! From items to pixels: painting, level of detail, tiles, and composing a frame.

mod assets;
mod check;
mod context;
mod dark;
mod floating;
mod frame;
mod ink;
mod kept;
mod nearby;
mod objects;
mod pages;
mod paint;
mod pane;
mod paper;
mod pdf_items;
mod pictures;
mod pixmap;
mod pool;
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
pub(crate) use context::Problem;
pub(crate) use dark::in_dark_theme;
pub use frame::Frame;
pub(crate) use frame::Sprite;
pub use paint::paint_directly;
pub(crate) use pane::Pane;
pub(crate) use pictures::{Decoded, check_picture};
pub use pixmap::Pixmap;
pub(crate) use raster::{MAX_PIXELS, decode_pixels};
pub(crate) use renderer::Renderer;
pub(crate) use scene::{DraggedItems, Overlay, OverlayShape, Preview};
pub(crate) use still::paint_offscreen;
pub use tiles::TILE;
pub(crate) use {
    ink::stroke_areas,
    objects::{from_source, paint_drawing, paint_picture},
    paper::{paint_paper, ruling_step},
    pdf_items::{matrix, outline_path, paint_pdf_items},
    vector::{parse_svg, svg_curves},
    words::{TextQuality, shown_letters},
};

/// The colour of the board, as a pixel.
pub const PAPER: u32 = 0xffff_ffff;
