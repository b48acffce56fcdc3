//! Decoding pictures: raster formats with their colour profiles, and SVG.

pub(super) mod bands;
pub(super) mod profile;
pub(super) mod raster;
pub(super) mod svg;
pub(super) mod tiff;
