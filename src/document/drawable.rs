//! One stroke or one object, as painting, picking and exporting all see it.

use std::sync::Arc;

use super::{Object, Stroke, Tags, ZKey};
use crate::geometry::WorldRect;

#[derive(Clone, Copy)]
pub enum Drawable<'a> {
    Stroke(Stroke<'a>, Tags),
    Object(&'a Arc<Object>),
}

impl Drawable<'_> {
    /// The stacking order is the order of these keys. Pages lie beneath all drawables.
    pub fn z_key(self) -> ZKey {
        match self {
            Self::Stroke(stroke, _) => stroke.head.z_key,
            Self::Object(object) => object.z_key,
        }
    }

    pub fn bounds(self) -> WorldRect {
        match self {
            Self::Stroke(stroke, _) => stroke.head.bounds,
            Self::Object(object) => object.bounds(),
        }
    }
}
