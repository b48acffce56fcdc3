//! Whatever is on a board besides ink and pages: shapes, arrows, text, notes and pictures.

pub(super) mod areas;
pub(super) mod arrow_head;
pub(super) mod comment;
pub(super) mod formula;
mod frame;
pub(super) mod highlight;
pub(super) mod kind;
pub(super) mod line;
mod outline;
pub(super) mod shape;

use std::sync::{Arc, OnceLock};

use super::{Comment, ItemId, Parent};

use parley::Layout;

use super::text::MOST_CONDENSING;
use super::text::shared_layout::{LayoutSlot, SharedLayout};
use super::{Invalid, MAX_POINTS, MAX_TEXT_BYTES, ObjectKind, StrokeStyle, Tags, Text, ZKey};
use crate::geometry::{Placement, Transform, WorldRect, WorldSize, growth, is_on_board};

/// A note or a shape leaves this many ems around its text.
const PADDING: f64 = 0.5;
/// A shape widens for a word of up to this many ems. A longer one is broken.
const LONGEST_WORD: f64 = 24.0;

#[derive(Clone)]
pub struct Object {
    pub z_key: ZKey,
    pub tags: Tags,
    pub kind: ObjectKind,
    pub place: Placement,
    /// It holds a shape's line and fill, or a note's paper colour.
    pub style: StrokeStyle,
    /// On a shape, the text is its label.
    pub text: Option<Text>,
    /// A label that does not wrap has this room. That is a line's label, or an imported one until it is
    /// edited.
    pub label_size: WorldSize,
    pub comment: Option<Arc<Comment>>,
    pub sketch: Option<Sketch>,
    pub derived: Derived,
}

/// The hand-drawn look that an object had in Excalidraw. It is not shown here, and returns in an export.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Sketch {
    pub roughness: u8,
    /// It counts from 1 through hachure, cross-hatch and zigzag.
    pub hatching: u8,
    /// This is Excalidraw's number for the font.
    pub font: u8,
    /// The text was one paragraph there, and its line breaks are where it wrapped.
    pub wrapped: bool,
}

impl Sketch {
    pub const FILL_STYLES: [&str; 4] = ["solid", "hachure", "cross-hatch", "zigzag"];
    /// Hatching is shown as a tint that is this many times as faint.
    pub const FADING: u8 = 3;
}

/// What has been worked out of an object. A copy is about to change, so it starts without.
#[derive(Default)]
pub struct Derived {
    layout: LayoutSlot,
    /// The layout wraps at this width, if it does.
    wrap_width: OnceLock<Option<f64>>,
    /// The box is known once the object is checked, and so can no longer change.
    bounds: Option<WorldRect>,
    /// If it has followed its page, this is the object as it is stored. Moving on from that adds up no errors.
    stored: Option<Arc<Object>>,
}

impl Clone for Derived {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Object {
    pub fn new(z_key: ZKey, kind: ObjectKind, place: Placement, style: StrokeStyle) -> Self {
        let (tags, label_size, derived) = Default::default();
        Self { z_key, tags, kind, place, style, text: None, label_size, comment: None, sketch: None, derived }
    }

    /// New objects come in only here, so no bad number can enter a board.
    pub fn checked(mut self) -> Result<Arc<Self>, Invalid> {
        if let ObjectKind::Line(line) = &self.kind {
            if !(2..=MAX_POINTS).contains(&line.points.len()) {
                return Err(Invalid::LinePoints(line.points.len()));
            }
            let foci = line.anchors.iter().flatten().map(|anchor| &anchor.focus);
            line.points.iter().chain(foci).try_for_each(|&point| Invalid::check_point(point))?;
            self.place = Placement::upright(WorldRect::from_points(&line.points));
        }
        if let (ObjectKind::Formula(formula), Some(em)) = (&self.kind, self.formula_em()) {
            (1e-6..=1e8).contains(&em).then_some(()).ok_or(Invalid::TextSize(em))?;
            self.place.size = formula.size * (em / super::Formula::EM);
        }
        if self.kind.is_frame() {
            (self.place.angle, self.tags.parent) = (0.0, None);
            Invalid::check_sheet(self.place.bounds())?;
        }
        if let ObjectKind::Highlight(highlight) = &self.kind {
            highlight.lines.iter().flatten().try_for_each(|&corner| Invalid::check_point(corner))?;
            self.place = Placement::upright(WorldRect::from_points(highlight.lines.iter().flatten()));
        }
        if self
            .comment
            .iter()
            .flat_map(|comment| comment.thread())
            .any(|said| said.text.len() > MAX_TEXT_BYTES)
        {
            return Err(Invalid::TextLength);
        }
        self.style.check()?;
        self.place.corners().into_iter().try_for_each(Invalid::check_point)?;
        let lengths = [self.place.size, self.label_size].map(WorldSize::to_array);
        match &self.text {
            _ if !self.kind.is_valid() || !lengths.into_iter().flatten().all(is_length) => Err(Invalid::Size),
            Some(text) if !(1e-6..=1e8).contains(&text.size) => Err(Invalid::TextSize(text.size)),
            Some(text) if !Text::LINE_HEIGHTS.contains(&text.line_height) => Err(Invalid::Size),
            Some(text) if text.content.len() > MAX_TEXT_BYTES => Err(Invalid::TextLength),
            Some(text) if text.marks.iter().len() > super::Marks::MOST => Err(Invalid::TooManyMarks),
            _ => {
                self.derived.bounds = Some(self.measure());
                Ok(Arc::new(self))
            }
        }
    }

    /// Makes a copy that will not be changed, and so need not be laid out again.
    pub fn clone_with_layout(&self) -> Self {
        let (layout, wrap_width) = (self.derived.layout.clone(), self.derived.wrap_width.clone());
        Self { derived: Derived { layout, wrap_width, ..Derived::default() }, ..self.clone() }
    }

    /// Maps a space in which the object shows `part` to the board.
    pub fn source_to_world(&self, part: euclid::default::Box2D<f32>) -> Transform {
        let (part, size) = (part.to_f64(), self.place.size);
        Transform::translation(-part.center().x, -part.center().y)
            .then_scale(size.width / part.width(), size.height / part.height())
            .then(&self.place.to_world())
    }

    /// Returns the box around all that it paints.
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
                line.head_length(self.style.width) * line.heads[0].reach().max(line.heads[1].reach())
                    + f64::from(self.style.width)
            }
            // As with text, some signs reach past the box.
            ObjectKind::Formula(_) => self.formula_em().unwrap_or_default() / 3.0,
            kind => f64::from(u8::from(kind.has_line())) * f64::from(self.style.width) / 2.0,
        };
        // Accents and italics reach past their boxes.
        let text = self.text.iter().flat_map(|text| self.text_box().inflate(text.size / 3.0).corners());
        let around = around.inflate(reach, reach);
        let badge = self.badge().into_iter().flat_map(Placement::corners);
        WorldRect::from_points(text.chain(badge).chain([around.min, around.max]))
    }

    /// Returns how many units an em of a formula is.
    pub fn formula_em(&self) -> Option<f64> {
        let ObjectKind::Formula(formula) = &self.kind else { return None };
        // Narrowing hides the rounding of the root, so that saving and loading give the same number.
        Some(f64::from(((self.place.size.area() / formula.size.area()).sqrt() * super::Formula::EM) as f32))
    }

    /// Returns its text, its label, or the source of its formula.
    pub fn own_text(&self) -> Option<&str> {
        match &self.kind {
            ObjectKind::Formula(formula) => Some(&formula.latex),
            _ => self.text.as_ref().map(|text| &*text.content),
        }
    }

    /// Returns what was said about it.
    pub fn comment_texts(&self) -> impl Iterator<Item = &str> {
        let thread = self.comment.iter().flat_map(|comment| comment.thread());
        thread.map(|said| &*said.text).filter(|text| !text.is_empty())
    }

    /// Returns the padding of both sides together.
    fn padding(&self) -> WorldSize {
        match &self.text {
            Some(text)
                if matches!(
                    self.kind,
                    ObjectKind::Note | ObjectKind::Shape { shape: super::Shape::Rectangle, .. }
                ) =>
            {
                WorldSize::splat(2.0 * PADDING * text.size)
            }
            _ => WorldSize::zero(),
        }
    }

    /// Returns whether its text lies in `label_size`, and does not wrap.
    pub fn has_fixed_label(&self) -> bool {
        let has_room = matches!(self.kind, ObjectKind::Line(_) | ObjectKind::Frame { .. })
            || !self.label_size.is_empty();
        self.kind.has_line() && self.text.is_some() && has_room
    }

    /// Returns the room for its text.
    pub fn text_box(&self) -> Placement {
        match &self.kind {
            ObjectKind::Line(line) => Placement { centre: line.middle(), size: self.label_size, angle: 0.0 },
            ObjectKind::Frame { .. } => self.title_box(),
            _ if self.has_fixed_label() => Placement { size: self.label_size, ..self.place },
            _ => {
                let (shares, drop) = self.kind.text_room();
                let inner = self.place.size.to_vector().component_mul(shares.into()).to_size();
                let centre = if drop == 0.0 { self.place.centre } else { self.place.at(0.0, 2.0 * drop) };
                Placement { size: (inner - self.padding()).max(inner / 2.0), centre, ..self.place }
            }
        }
    }

    /// Its text wraps at the width of its box, unless the text is condensed.
    pub fn wrap_width(&self) -> Option<f64> {
        self.laid_out()?.1
    }

    fn laid_out(&self) -> Option<(SharedLayout, Option<f64>)> {
        let (text, Derived { layout: slot, wrap_width, .. }) = (self.text.as_ref()?, &self.derived);
        let (layout, width) = match (slot.get(), wrap_width.get()) {
            (Some(layout), Some(&width)) => return Some((layout, width)),
            (None, Some(&width)) => (text.layout(width), width),
            (_, None) => self.lay_out(text, self.text_box().size.height),
        };
        Some((slot.set(layout, text.content.len()), *wrap_width.get_or_init(|| width)))
    }

    fn lay_out(&self, text: &Text, height: f64) -> (Layout<()>, Option<f64>) {
        if matches!(self.kind, ObjectKind::Text { wraps: false }) || self.has_fixed_label() {
            return (text.layout(None), None);
        }
        let (layout, width) = text.layout_within(WorldSize::new(self.text_box().size.width, height));
        (layout, Some(width))
    }

    /// Returns its text's layout, and where on the board that goes. Text whose box was measured in a
    /// narrower font keeps its height and is condensed. Only what still overflows is reduced.
    pub fn layout(&self) -> Option<(&Text, SharedLayout, Transform)> {
        let (text, (layout, width)) = (self.text.as_ref()?, self.laid_out()?);
        let (room, mut extent) = (self.text_box(), text.extent(&layout));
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

    /// Changes its box to hold its text. A note or a shape only grows, and a shape keeps its centre.
    pub fn fitted(mut self) -> Self {
        self.label_size = WorldSize::zero();
        let Some(text) = self.text.as_ref().filter(|text| text.content.len() <= MAX_TEXT_BYTES) else {
            return self;
        };
        let (shares, is_shape) = (self.kind.text_room().0, matches!(self.kind, ObjectKind::Shape { .. }));
        if is_shape {
            let word = f64::from(text.layout(None).calculate_content_widths().min) * text.scale();
            let needed = (1.001 * word.min(LONGEST_WORD * text.size) + self.padding().width) / shares[0];
            self.place.size.width = self.place.size.width.max(needed);
        }
        let (layout, size) = (self.lay_out(text, f64::INFINITY), self.place.size);
        let (extent, text_bytes) = (text.extent(&layout.0), text.content.len());
        match self.kind {
            ObjectKind::Line(_) | ObjectKind::Frame { .. } => self.label_size = extent,
            ObjectKind::Text { wraps: true } => {
                self.place = self.place.resized(WorldSize::new(size.width, extent.height))
            }
            ObjectKind::Text { wraps: false } => self.place = self.place.resized(extent),
            _ => {
                let needed = (extent.height + self.padding().height) / shares[1];
                let size = WorldSize::new(size.width, size.height.max(needed));
                self.place =
                    if is_shape { Placement { size, ..self.place } } else { self.place.resized(size) };
            }
        }
        self.derived = Derived { wrap_width: layout.1.into(), ..Derived::default() };
        self.derived.layout.set(layout.0, text_bytes);
        self
    }

    /// Returns the room that text needs at its full size, without wrapping, where another font took `width`.
    pub fn room_for_lines(text: &Text, width: f64) -> WorldSize {
        let extent = text.extent(&text.layout(None));
        WorldSize::new(width.max(extent.width / MOST_CONDENSING), extent.height)
    }

    pub fn anchors(&self) -> impl Iterator<Item = line::Anchor> {
        self.kind.line().into_iter().flat_map(|line| line.anchors).flatten()
    }

    /// Changes its own parent and those of its ends.
    pub fn map_parents(&mut self, change: impl Fn(Parent) -> Option<Parent>) {
        self.tags.parent = self.tags.parent.and_then(&change);
        if let ObjectKind::Line(line) = &mut self.kind {
            line.anchors
                .iter_mut()
                .flatten()
                .for_each(|anchor| anchor.parent = anchor.parent.and_then(&change));
        }
    }

    /// Returns the object as it lies with its pages, or `None` if they have not moved.
    pub(super) fn following(self: &Arc<Self>, find: impl Fn(ItemId) -> Option<Parent>) -> Option<Arc<Self>> {
        let movement = |parent: Option<Parent>| parent?.movement_to(&find(parent?.page)?);
        movement(self.tags.parent).or_else(|| self.anchors().find_map(|anchor| movement(anchor.parent)))?;
        let stored = self.derived.stored.as_ref().unwrap_or(self);
        let mut moved = stored.transformed(&movement(stored.tags.parent).unwrap_or_default(), false);
        if let (Some(old), ObjectKind::Line(new)) = (stored.kind.line(), &mut moved.kind) {
            for (end, anchor) in (0..2).filter_map(|end| Some((end, old.anchors[end]?))) {
                let (by, (tip, _)) = (movement(anchor.parent).unwrap_or_default(), old.end(end));
                new.points[tip] = by.transform_point(old.points[tip]);
                new.anchors[end] = Some(line::Anchor { focus: by.transform_point(anchor.focus), ..anchor });
            }
            if old
                .anchors
                .iter()
                .flatten()
                .any(|anchor| movement(anchor.parent) != movement(stored.tags.parent))
            {
                new.square_corners();
            }
        }
        moved.map_parents(|parent| find(parent.page).or(Some(parent)));
        moved.derived.stored = Some(stored.clone());
        moved.checked().ok()
    }

    /// If it `keeps_weight`, lines and letters stay the size they are, and text wraps anew.
    pub fn transformed(&self, by: &Transform, keeps_weight: bool) -> Self {
        let mut moved = Self { place: self.place.transformed(by), ..self.clone() };
        let growth = if keeps_weight { 1.0 } else { growth(by) };
        moved.style.width *= growth as f32;
        moved.label_size *= growth;
        if let Some(text) = &mut moved.text {
            text.size *= growth;
        }
        let is_resized = keeps_weight && moved.place.size != self.place.size;
        moved.kind.transform(by, growth, is_resized);
        if is_resized { moved.fitted() } else { moved }
    }
}

fn is_length(length: f64) -> bool {
    length >= 0.0 && is_on_board((length / 2.0, 0.0).into())
}
