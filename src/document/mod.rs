//! What is on a board, and the one way to change it.

mod chunk;
mod content;
mod history;
mod item;
mod layer;
mod page;
mod stroke;
mod summary;

pub use chunk::{Chunk, ChunkId, ChunkInfo, ChunkSource, Unreadable, pack};
pub use content::{
    Clip, DrawnBy, Extracted, Glyph, Line, Mark, MarkKind, Outline, PageContent, Picture, Verb,
};
pub use history::History;
pub use item::{Identity, Item, ItemId, ItemKey, Stamper};
pub use layer::{Applied, DocumentLayer, Edit, MAX_ITEMS};
pub use page::{PIECE_BYTES, Page, PdfFile, Pieces};
pub use stroke::{InvalidStroke, MAX_POINTS, Sample, Stroke, StrokeHead, StrokeStyle, Strokes};
pub use summary::Summary;
