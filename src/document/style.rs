//! Changing how items look.

use super::{Align, ArrowHead, Emphasis, Family, Formula, Object, ObjectKind, Route, Shape, StrokeStyle};
use crate::geometry::{Color, Dash};

/// Lengths are in units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Restyle {
    /// This is the colour of ink, an outline, a plain text, or a sticky note's paper.
    Color(Color),
    Fill(Color),
    TextColor(Color),
    Width(f32),
    Dash(Dash),
    TextSize(f64),
    Align(Align),
    Family(Family),
    /// The start of a line is its end 0.
    Head(usize, ArrowHead),
    Route(Route),
    Shape(Shape),
    /// It is switched on or off.
    Emphasis(Emphasis, bool),
    /// The two heads of an arrow change places.
    Reverse,
}

/// A value for each of some styles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Styles([Option<Restyle>; 14]);

impl Restyle {
    fn slot(self) -> usize {
        match self {
            Self::Color(_) => 0,
            Self::Fill(_) => 1,
            Self::TextColor(_) => 2,
            Self::Width(_) => 3,
            Self::Dash(_) => 4,
            Self::TextSize(_) => 5,
            Self::Align(_) => 6,
            Self::Family(_) => 7,
            Self::Head(end, _) => 8 + end.min(1),
            Self::Route(_) => 10,
            Self::Shape(_) => 11,
            Self::Emphasis(..) => 12,
            Self::Reverse => 13,
        }
    }

    pub fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Width(width) => Self::Width(width * factor as f32),
            Self::TextSize(size) => Self::TextSize(size * factor),
            other => other,
        }
    }

    /// A translucent line, such as a highlighter's, stays translucent.
    pub fn apply(self, style: &mut StrokeStyle) {
        match self {
            Self::Color(color) if style.color.is_visible() => {
                style.color = color.with_alpha(style.color.0[3])
            }
            Self::Color(color) => style.color = color.with_alpha(0xff),
            Self::Fill(fill) => style.fill = fill,
            Self::Width(width) => style.width = width,
            Self::Dash(dash) => style.dash = dash,
            _ => {}
        }
    }

    /// Ink that has no fill gets none, since each stroke would be filled by itself.
    pub fn apply_to_ink(self, style: &mut StrokeStyle) {
        if style.fill.is_visible() || !matches!(self, Self::Fill(_)) {
            self.apply(style);
        }
    }

    pub fn apply_to(self, mut object: Object) -> Object {
        let is_dark = |fill: Color| fill.is_solid() && fill.is_dark();
        let (is_closed, was_dark) = (object.can_be_filled(), is_dark(object.style.fill));
        match (self, &mut object.kind, &mut object.text) {
            (_, ObjectKind::Frame { .. }, _) => return object,
            (Self::Color(color), ObjectKind::Note, _) => object.style.fill = color.as_paper(),
            (Self::Fill(fill), ObjectKind::Note, _) if fill.0[3] == 0xff => object.style.fill = fill,
            (Self::Color(_), kind, _) if kind.has_only_color() => self.apply(&mut object.style),
            (Self::TextColor(color), ObjectKind::Formula(_), _) => object.style.color = color,
            (Self::TextSize(size), ObjectKind::Formula(formula), _) => {
                object.place = object.place.resized(formula.size * (size / Formula::EM))
            }
            (Self::Color(color), ObjectKind::Text { .. }, Some(text))
            | (Self::TextColor(color), _, Some(text)) => text.color = color,
            (Self::TextSize(size), _, Some(text)) => text.size = size,
            (Self::Align(align), _, Some(text)) => text.align = align,
            (Self::Family(family), _, Some(text)) => text.family = family,
            (Self::Emphasis(emphasis, is_on), _, Some(text)) => {
                text.emphasise(0..text.content.len(), emphasis, is_on)
            }
            (Self::Head(end, head), ObjectKind::Line(line), _) => line.heads[end.min(1)] = head,
            (Self::Reverse, ObjectKind::Line(line), _) => line.heads.reverse(),
            (Self::Route(route), ObjectKind::Line(line), _) => line.set_route(route),
            (Self::Shape(new), ObjectKind::Shape { shape, corner_radius }, _) if *shape != new => {
                (*shape, *corner_radius) = (new, 0.0)
            }
            _ => {}
        }
        if object.kind.is_shape() && (is_closed || !matches!(self, Self::Fill(_))) {
            self.apply(&mut object.style);
        }
        // A label in the usual black or white stays readable on its new fill.
        if let (Some(text), true) = (&mut object.text, was_dark != is_dark(object.style.fill)) {
            let (old, new) = if was_dark { (Color::WHITE, Color::INK) } else { (Color::INK, Color::WHITE) };
            text.color = if text.color == old { new } else { text.color };
        }
        if let Self::Fill(_) | Self::Family(_) = self {
            object.sketch = None;
        }
        let changes_text =
            matches!(self, Self::TextSize(_) | Self::Family(_) | Self::Emphasis(..) | Self::Shape(_));
        if changes_text { object.fitted() } else { object }
    }
}

impl FromIterator<Restyle> for Styles {
    fn from_iter<I: IntoIterator<Item = Restyle>>(restyles: I) -> Self {
        let mut styles = Self::default();
        restyles.into_iter().for_each(|restyle| styles.0[restyle.slot()] = Some(restyle));
        styles
    }
}

impl Styles {
    pub fn iter(&self) -> impl Iterator<Item = Restyle> + use<> {
        self.0.into_iter().flatten()
    }

    /// Returns the value of the style that `example` would change.
    pub fn get(&self, example: Restyle) -> Option<Restyle> {
        self.0[example.slot()]
    }

    pub fn contains(&self, restyle: &Restyle) -> bool {
        self.get(*restyle) == Some(*restyle)
    }

    /// Adds these to the styles that any item has, and to those on which all that have them agree.
    pub fn tally(&self, (any, agreed): &mut (Self, Self)) {
        for restyle in self.iter() {
            match any.0[restyle.slot()].replace(restyle) {
                None => agreed.0[restyle.slot()] = Some(restyle),
                Some(other) if other != restyle => agreed.0[restyle.slot()] = None,
                Some(_) => {}
            }
        }
    }

    pub fn of_ink(style: StrokeStyle) -> Self {
        Self::from_iter([Restyle::Color(style.color.with_alpha(0xff)), Restyle::Width(style.width)])
    }

    pub fn of_object(object: &Object) -> Self {
        let (style, mut all) = (object.style, Vec::new());
        match &object.kind {
            ObjectKind::Frame { .. } => return Self::default(),
            ObjectKind::Note => all.push(Restyle::Fill(style.fill)),
            ObjectKind::Shape { shape, .. } => all.push(Restyle::Shape(*shape)),
            ObjectKind::Line(line) => all.extend([
                Restyle::Head(0, line.heads[0]),
                Restyle::Head(1, line.heads[1]),
                Restyle::Route(line.route),
            ]),
            ObjectKind::Formula(_) => all.push(Restyle::TextColor(style.color)),
            ObjectKind::Highlight(_) | ObjectKind::Comment => {
                all.push(Restyle::Color(style.color.with_alpha(0xff)))
            }
            ObjectKind::Text { .. } | ObjectKind::Picture { .. } | ObjectKind::Excerpt { .. } => {}
        }
        if object.kind.is_shape() {
            all.extend(Self::of_ink(style).iter().chain([Restyle::Dash(style.dash)]));
            all.extend(object.can_be_filled().then_some(Restyle::Fill(style.fill)));
        }
        all.extend(object.formula_em().map(Restyle::TextSize));
        if let Some(text) = &object.text {
            all.extend([Restyle::TextColor(text.color), Restyle::TextSize(text.size)]);
            all.extend([Restyle::Align(text.align), Restyle::Family(text.family)]);
        }
        all.into_iter().collect()
    }
}
