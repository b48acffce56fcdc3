//! Frames: titled boxes that carry their contents, and are slides.

use crate::document::{Object, ObjectKind, Parent, StrokeStyle, Text, ZKey};
use crate::geometry::{Color, Placement, WorldRect};

const LINE_COLOR: Color = Color::rgb(0xb4b8c0);
const TITLE_COLOR: Color = Color::rgb(0x6b707b);
const TITLE_SIZE: f64 = 14.0;

impl Object {
    /// Its line is `unit` wide, and its title is in proportion.
    pub fn frame(z_key: ZKey, rect: WorldRect, title: String, unit: f64) -> Self {
        let (kind, style) = (ObjectKind::Frame { position: None }, StrokeStyle::pen(unit as f32, LINE_COLOR));
        let text = Some(Text::new(title, TITLE_SIZE * unit, TITLE_COLOR));
        Self { text, ..Self::new(z_key, kind, Placement::upright(rect), style) }
    }

    /// Returns a frame as the parent of what is in it. Its contents do not grow with it.
    pub fn as_parent(&self) -> Option<Parent> {
        let parent = || Parent { page: self.z_key.id, corner: self.place.bounds().min, width: 1.0, turns: 0 };
        self.kind.is_frame().then(parent)
    }

    /// Frames are shown in the order of these numbers.
    pub fn slide_position(&self) -> f64 {
        match self.kind {
            ObjectKind::Frame { position: Some(position) } => position,
            _ => self.z_key.order as f64,
        }
    }

    /// The title stands above the top left corner.
    pub(super) fn title_box(&self) -> Placement {
        let gap = self.text.as_ref().map_or(0.0, |title| title.size / 4.0);
        let corner = self.place.bounds().min - euclid::vec2(0.0, self.label_size.height + gap);
        Placement::upright(WorldRect::from_origin_and_size(corner, self.label_size))
    }
}
