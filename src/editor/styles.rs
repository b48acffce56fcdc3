//! Showing, changing and copying the styles of the selection, the text being typed, or the tool.

use rustc_hash::FxHashSet;

use super::actions::Action;
use super::tools::Outcome;
use super::{Editor, StyleKind, tool_unit};
use crate::board::ops;
use crate::document::{Emphasis, Object, Restyle, Styles};

#[derive(Clone, PartialEq)]
pub struct StylesInUse {
    /// These styles can be changed.
    pub offered: Styles,
    /// All that they apply to has these values. Lengths are in the tools' units.
    pub values: Styles,
    pub emphases: Vec<Emphasis>,
    /// It says what most of it is.
    pub kind: StyleKind,
}

impl Editor {
    fn object_being_typed(&self) -> Option<&Object> {
        let formula =
            self.formula.as_ref().map(|formula| formula.object()).filter(|it| it.formula_em().is_some());
        self.text.as_ref().map(|text| text.object()).or(formula)
    }

    fn style_kind(&self) -> StyleKind {
        let of_tool =
            if self.selection.is_empty() { self.tool.info().style } else { self.selection.style_kind };
        self.object_being_typed().map_or(of_tool, StyleKind::of)
    }

    pub fn styles_in_use(&self) -> StylesInUse {
        let (kind, unit) = (self.style_kind(), tool_unit(self.camera().pixel()));
        let ((offered, values), unit) = match self.object_being_typed() {
            Some(object) => ([Styles::of_object(object); 2].into(), unit),
            None if self.selection.is_empty() => ([self.tool_settings.styles(kind); 2].into(), 1.0),
            None => (self.selection.styles, unit),
        };
        let rounded = |restyle: Restyle| match restyle.scaled(1.0 / unit) {
            Restyle::Width(width) => Restyle::Width((width * 10.0).round() / 10.0),
            Restyle::TextSize(size) => Restyle::TextSize((size * 10.0).round() / 10.0),
            other => other,
        };
        let selected = self.selection.single_object().and_then(|object| object.text.as_ref());
        let is_on = |&emphasis: &Emphasis| match &self.text {
            Some(text) => text.has(emphasis),
            None => selected.is_some_and(|text| text.has(emphasis, 0..text.content.len())),
        };
        let emphases = Emphasis::ALL.into_iter().filter(is_on).collect();
        StylesInUse { offered, values: values.iter().map(rounded).collect(), emphases, kind }
    }

    /// It changes the selection or the text being typed, and the tool for more of the same.
    pub(super) fn restyle(&mut self, styles: Styles) -> Outcome {
        let (kind, unit) = (self.style_kind(), tool_unit(self.camera().pixel()));
        let (before, offered) = (self.tool_settings, self.styles_in_use().offered);
        let applies = |restyle: &Restyle| {
            offered.get(*restyle).is_some()
                || matches!(restyle, Restyle::Color(_))
                || offered == Styles::default()
        };
        styles.iter().filter(applies).for_each(|restyle| self.tool_settings.restyle(kind, restyle));
        let in_units = Styles::from_iter(styles.iter().map(|restyle| restyle.scaled(unit)));
        if self.selection.is_empty() {
            for restyle in in_units.iter() {
                self.text.iter_mut().for_each(|text| text.restyle(restyle));
                self.restyle_formula(restyle);
            }
            self.commit_text();
        } else if self.selection.info.is_locked {
            self.tool_settings = before;
        } else {
            // The ink on a sticky note keeps its own style.
            let single = self.selection.single.as_ref().map(|&(key, _)| FxHashSet::from_iter([key]));
            let keys = single.as_ref().unwrap_or(&self.selection.keys);
            let mut restyled = ops::restyle(&self.board, keys, in_units)?;
            restyled.keeps_selected = Vec::from_iter(self.selection.keys.difference(keys).copied());
            return Ok(vec![Action::CommitAndSelect(restyled)]);
        }
        Ok(Vec::new())
    }

    /// Switches an emphasis on or off.
    pub(super) fn toggle(&mut self, emphasis: Emphasis) -> Outcome {
        let is_on = self.styles_in_use().emphases.contains(&emphasis);
        self.restyle(Styles::from_iter([Restyle::Emphasis(emphasis, !is_on)]))
    }

    pub(super) fn copy_styles(&mut self) {
        let is_look = |restyle: &Restyle| !matches!(restyle, Restyle::Shape(_) | Restyle::Route(_));
        self.tool_settings.copied = self.styles_in_use().values.iter().filter(is_look).collect();
    }
}

impl StyleKind {
    pub(super) fn of(object: &Object) -> Self {
        use crate::document::ObjectKind::*;
        match &object.kind {
            Text { .. } => Self::Text,
            Note => Self::Note,
            Shape { .. } => Self::Shape,
            Line(_) => Self::Arrow,
            Formula(_) => Self::Formula,
            Highlight(_) | Comment => Self::Highlighter,
            Picture { .. } | Excerpt { .. } | Frame { .. } => Self::None,
        }
    }
}
