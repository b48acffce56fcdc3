//! Whatever is on a board besides ink and pages: shapes, arrows, text, notes and pictures.

pub(super) mod outline;

use std::sync::{Arc, OnceLock};

use euclid::default::Box2D;
use parley::Layout;

use super::text::MOST_CONDENSING;
use super::{Attachment, Invalid, Line, MAX_POINTS, MAX_TEXT_BYTES, PdfPage, StrokeStyle, Tags, Text, ZKey};
use crate::geometry::{Placement, Transform, WorldRect, WorldSize, growth, is_on_board};

/// Around the text of a note or a shape, in ems.
const PADDING: f64 = 0.5;

#[derive(Clone)]
pub enum ObjectKind {
    /// Unless it wraps, its box is as wide as its longest line.
    Text {
        wraps: bool,
    },
    /// Text on coloured paper.
    Note,
    Rectangle {
        corner_radius: f64,
    },
    Ellipse,
    Diamond,
    /// Its box follows from its points.
    Line(Line),
    /// `part` is in shares of the picture. Its corners are swapped for a mirror image.
    Picture {
        file: Arc<Attachment>,
        part: Box2D<f32>,
        opacity: f32,
    },
    /// A part of a PDF's page, in shares of it.
    Excerpt {
        source: PdfPage,
        part: Box2D<f32>,
    },
}

impl ObjectKind {
    pub const WHOLE: Box2D<f32> = Box2D::new(euclid::point2(0.0, 0.0), euclid::point2(1.0, 1.0));

    pub fn is_shape(&self) -> bool {
        matches!(self, Self::Rectangle { .. } | Self::Ellipse | Self::Diamond | Self::Line(_))
    }

    pub fn is_image(&self) -> bool {
        matches!(self, Self::Picture { .. } | Self::Excerpt { .. })
    }
}

#[derive(Clone)]
pub struct Object {
    pub z_key: ZKey,
    pub tags: Tags,
    pub kind: ObjectKind,
    pub place: Placement,
    /// A shape's line and fill, or a note's paper.
    pub style: StrokeStyle,
    /// On a shape, its label.
    pub text: Option<Text>,
    /// The room for a label that keeps its own lines: a line's, or an imported one until it is edited.
    pub label_size: WorldSize,
    pub derived: Derived,
}

/// What has been worked out of an object. A copy is about to change, so it starts without.
#[derive(Default)]
pub struct Derived {
    /// With the width at which it wraps, if it does.
    layout: OnceLock<Box<(Layout<()>, Option<f64>)>>,
    /// Known once it is checked, and so can no longer change.
    bounds: Option<WorldRect>,
}

impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Object {
    pub fn new(z_key: ZKey, kind: ObjectKind, place: Placement, style: StrokeStyle) -> Self {
        let (tags, label_size, derived) = Default::default();
        Self { z_key, tags, kind, place, style, text: None, label_size, derived }
    }

    /// The only way in for objects, so no bad number can enter a board.
    pub fn checked(mut self) -> Result<Arc<Self>, Invalid> {
        if let ObjectKind::Line(line) = &self.kind {
            if !(2..=MAX_POINTS).contains(&line.points.len()) {
                return Err(Invalid::LinePoints(line.points.len()));
            }
            let foci = line.anchors.iter().flatten().map(|anchor| &anchor.focus);
            line.points.iter().chain(foci).try_for_each(|&point| Invalid::check_point(point))?;
            self.place = Placement::upright(WorldRect::from_points(&line.points));
        }
        self.style.check()?;
        self.place.corners().into_iter().try_for_each(Invalid::check_point)?;
        let is_length = |length: f64| length >= 0.0 && is_on_board((length / 2.0, 0.0).into());
        let is_part = |part: &Box2D<f32>| {
            [part.min, part.max].iter().all(|&corner| ObjectKind::WHOLE.contains_inclusive(corner))
                && part.area().abs() > 1e-12
        };
        let figure_is_valid = match &self.kind {
            ObjectKind::Rectangle { corner_radius } => is_length(*corner_radius),
            ObjectKind::Picture { part, opacity, .. } => is_part(part) && (0.0..=1.0).contains(opacity),
            ObjectKind::Excerpt { part, source } => {
                is_part(part) && !part.is_empty() && source.size.is_finite() && !source.size.is_empty()
            }
            _ => true,
        };
        let lengths = [self.place.size, self.label_size].map(WorldSize::to_array);
        match &self.text {
            _ if !figure_is_valid || !lengths.into_iter().flatten().all(is_length) => Err(Invalid::Size),
            Some(text) if !(1e-6..=1e8).contains(&text.size) => Err(Invalid::TextSize(text.size)),
            Some(text) if !Text::LINE_HEIGHTS.contains(&text.line_height) => Err(Invalid::Size),
            Some(text) if text.content.len() > MAX_TEXT_BYTES => Err(Invalid::TextLength),
            _ => {
                self.derived.bounds = Some(self.measure());
                Ok(Arc::new(self))
            }
        }
    }

    /// Around all that it paints.
    pub fn bounds(&self) -> WorldRect {
        self.derived.bounds.unwrap_or_else(|| self.measure())
    }

    fn measure(&self) -> WorldRect {
        let around = match &self.kind {
            ObjectKind::Line(_) => {
                let rect = kurbo::Shape::bounding_box(&self.outline());
                WorldRect::new((rect.x0, rect.y0).into(), (rect.x1, rect.y1).into())
            }
            _ => self.place.bounds(),
        };
        let reach = match &self.kind {
            ObjectKind::Line(line) if line.has_heads() => {
                line.head_length(self.style.width) + f64::from(self.style.width)
            }
            kind => f64::from(u8::from(kind.is_shape())) * f64::from(self.style.width) / 2.0,
        };
        // Accents and italics reach past their boxes.
        let text = self.text.iter().flat_map(|text| self.text_box().inflate(text.size / 3.0).corners());
        let around = around.inflate(reach, reach);
        WorldRect::from_points(text.chain([around.min, around.max]))
    }

    pub fn attachment(&self) -> Option<&Arc<Attachment>> {
        match &self.kind {
            ObjectKind::Picture { file, .. } | ObjectKind::Excerpt { source: PdfPage { file, .. }, .. } => {
                Some(file)
            }
            _ => None,
        }
    }

    /// The share of each side that text may use.
    fn inner_share(&self) -> f64 {
        match self.kind {
            ObjectKind::Ellipse => 0.75,
            ObjectKind::Diamond => 0.6,
            _ => 1.0,
        }
    }

    /// Both sides together.
    fn padding(&self) -> WorldSize {
        let is_padded = matches!(self.kind, ObjectKind::Note | ObjectKind::Rectangle { .. });
        WorldSize::splat(
            self.text.as_ref().filter(|_| is_padded).map_or(0.0, |text| 2.0 * PADDING * text.size),
        )
    }

    /// Whether its text lies in `label_size`, and does not wrap.
    pub fn has_fixed_label(&self) -> bool {
        let has_room = matches!(self.kind, ObjectKind::Line(_)) || !self.label_size.is_empty();
        self.kind.is_shape() && self.text.is_some() && has_room
    }

    /// The room for its text.
    pub fn text_box(&self) -> Placement {
        match &self.kind {
            ObjectKind::Line(line) => Placement { centre: line.middle(), size: self.label_size, angle: 0.0 },
            _ if self.has_fixed_label() => Placement { size: self.label_size, ..self.place },
            _ => {
                let inner = self.place.size * self.inner_share();
                Placement { size: (inner - self.padding()).max(inner / 2.0), ..self.place }
            }
        }
    }

    /// The width at which its text wraps, which is that of its box unless the text is condensed.
    pub fn wrap_width(&self) -> Option<f64> {
        self.laid_out()?.1
    }

    fn laid_out(&self) -> Option<&(Layout<()>, Option<f64>)> {
        let text = self.text.as_ref()?;
        Some(self.derived.layout.get_or_init(|| self.lay_out(text, self.text_box().size.height).into()))
    }

    fn lay_out(&self, text: &Text, height: f64) -> (Layout<()>, Option<f64>) {
        if matches!(self.kind, ObjectKind::Text { wraps: false }) || self.has_fixed_label() {
            return (text.layout(None), None);
        }
        let (layout, width) = text.layout_within(WorldSize::new(self.text_box().size.width, height));
        (layout, Some(width))
    }

    /// The layout of its text, and where on the board that goes. Text whose box was measured in a
    /// narrower font keeps its height and is condensed. Only what still overflows is reduced.
    pub fn layout(&self) -> Option<(&Text, &Layout<()>, Transform)> {
        let (text, (layout, width)) = (self.text.as_ref()?, self.laid_out()?);
        let (room, mut extent) = (self.text_box(), text.extent(layout));
        extent.width = width.unwrap_or(extent.width);
        let fit =
            (MOST_CONDENSING * room.size.width / extent.width).min(room.size.height / extent.height).min(1.0);
        let fit_across = fit.min(room.size.width / extent.width);
        let slack = room.size - WorldSize::new(extent.width * fit_across, extent.height * fit);
        let across = [0.0, 0.5, 1.0][text.align as usize];
        let down = if self.kind.is_shape() { 0.5 } else { 0.0 };
        let corner =
            room.local_rect().min.to_vector() + euclid::vec2(slack.width * across, slack.height * down);
        let scaled = Transform::scale(text.scale() * fit_across, text.scale() * fit);
        Some((text, layout, scaled.then_translate(corner).then(&room.to_world())))
    }

    /// With its box changed to hold its text. A note or a shape only grows.
    pub fn fitted(mut self) -> Self {
        self.label_size = WorldSize::zero();
        let Some(text) = self.text.as_ref().filter(|text| text.content.len() <= MAX_TEXT_BYTES) else {
            return self;
        };
        let (layout, size) = (self.lay_out(text, f64::INFINITY), self.place.size);
        let extent = text.extent(&layout.0);
        match self.kind {
            ObjectKind::Line(_) => self.label_size = extent,
            ObjectKind::Text { wraps: true } => {
                self.place = self.place.resized(WorldSize::new(size.width, extent.height))
            }
            ObjectKind::Text { wraps: false } => self.place = self.place.resized(extent),
            _ => {
                let needed = (extent.height + self.padding().height) / self.inner_share();
                self.place = self.place.resized(WorldSize::new(size.width, size.height.max(needed)));
            }
        }
        self.derived = Derived { layout: Box::new(layout).into(), bounds: None };
        self
    }

    /// The room that its text needs at its full size, without wrapping, where another font took `width`.
    pub fn room_for_lines(text: &Text, width: f64) -> WorldSize {
        let extent = text.extent(&text.layout(None));
        WorldSize::new(width.max(extent.width / MOST_CONDENSING), extent.height)
    }

    /// If it `keeps_weight`, lines and letters stay the size they are, and text wraps anew.
    pub fn transformed(&self, by: &Transform, keeps_weight: bool) -> Self {
        let mut moved = Self { place: self.place.transformed(by), ..self.clone() };
        let growth = if keeps_weight { 1.0 } else { growth(by) };
        moved.style.width *= growth as f32;
        moved.label_size *= growth;
        moved.text.iter_mut().for_each(|text| text.size *= growth);
        let is_resized = keeps_weight && moved.place.size != self.place.size;
        match &mut moved.kind {
            ObjectKind::Text { wraps } => *wraps |= is_resized,
            ObjectKind::Rectangle { corner_radius } => *corner_radius *= growth,
            ObjectKind::Line(line) => {
                let foci = line.anchors.iter_mut().flatten().map(|anchor| &mut anchor.focus);
                line.points.iter_mut().chain(foci).for_each(|point| *point = by.transform_point(*point));
            }
            _ => {}
        }
        if is_resized { moved.fitted() } else { moved }
    }
}
