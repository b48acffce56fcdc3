//! What is on a board, and the one way to change it.

mod attachment;
mod chunk;
mod content;
mod history;
mod invalid;
mod item;
mod layer;
mod object;
mod page;
mod page_finder;
mod page_text;
mod revise;
mod settings;
mod shape;
mod stroke;
mod summary;
mod text;

pub use attachment::{Attachment, PIECE_BYTES, Pieces};
pub use chunk::{Chunk, ChunkId, ChunkInfo, ChunkSource, MOST_STROKES, Unreadable, pack};
pub use content::{
    Clip, DrawnBy, Extracted, Glyph, LineStyle, Mark, MarkKind, Outline, PageContent, Picture, Verb,
};
pub use history::History;
pub use invalid::Invalid;
pub use item::{Identity, Item, ItemId, ItemKey, Stamper, Tags, by_chunk, random_id};
pub use layer::{Applied, DocumentLayer, Edit, MAX_ITEMS};
pub use object::{Figure, Object};
pub use page::{Page, Paper, PdfPage, Ruling, Sheet, turned_square};
pub use page_finder::PageFinder;
pub use page_text::{Letter, Link, PageText, Target};
pub use revise::{PutAway, Restyle, Revision, keep_in_memory, pack_tagged};
pub use settings::{BoardSettings, Bookmark};
pub use shape::{Anchor, Head, Line};
pub use stroke::{MAX_POINTS, Sample, Stroke, StrokeHead, StrokeStyle, Strokes};
pub use summary::Summary;
pub use text::{Align, Family, LAYOUT_SIZE, MAX_TEXT_BYTES, Text, drive, find_fonts, tidy_text};
