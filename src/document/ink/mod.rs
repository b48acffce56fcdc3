//! Strokes, the immutable chunks that hold them, and their levels of detail.

pub(super) mod chunk;
pub(super) mod lod;
pub(super) mod stroke;
