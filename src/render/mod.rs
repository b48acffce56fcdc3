//! From items to pixels: painting, level of detail, tiles, and composing a frame.

mod cache;
mod culling;
mod decode;
mod extraction;
mod frame;

mod offscreen;
mod overlay;
mod paint;
mod pane;
mod pixmap;
mod pool;
mod renderer;
mod tiles;

pub use cache::Assets;
pub(crate) use cache::pictures::{Decoded, Inspected};
pub use culling::{PaintOptions, paint_view};
pub(crate) use decode::bands::tiff_bands;
pub(crate) use decode::raster::{Header, MAX_PIXELS, decode_pixels, upright};
pub(crate) use decode::svg::{parse_svg, svg_curves};
pub(crate) use extraction::{extract, pages_to_extract};
pub use frame::Frame;
pub(crate) use frame::Sprite;
pub(crate) use offscreen::paint_offscreen;
pub(crate) use overlay::{DraggedItems, HandleLook, Overlay, OverlayShape, Preview};
pub(crate) use paint::context::Problem;
pub(crate) use paint::dark::in_dark_theme;
pub(crate) use paint::ink::stroke_areas;
pub(crate) use paint::objects::{paint_areas, paint_drawing, paint_picture};
pub(crate) use pool::{Lane, PaintPool};

pub(crate) use paint::paper::{paint_paper, ruling_step};
pub(crate) use paint::pdf_items::{matrix, outline_path, paint_pdf_items};
pub(crate) use paint::text::{TextQuality, shown_letters};
pub(crate) use pane::Pane;
pub use pixmap::Pixmap;
pub(crate) use renderer::Renderer;
pub use tiles::TILE;

/// This is the colour of the board, as a pixel.
pub const PAPER: u32 = 0xffff_ffff;
