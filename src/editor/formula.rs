//! Typing a formula. The board shows the last source that could be typeset, and all of it is one undo step.

use super::{Editor, StyleKind};
use crate::board::{Transaction, UndoStep};
use crate::document::{Formula, Item, ItemKey, MAX_LATEX_BYTES, Object, ObjectKind, Restyle, StepId};
use crate::geometry::{Placement, WorldPoint, WorldRect, WorldSize};
use crate::typeset::LatexError;

pub struct FormulaEditor {
    /// There is no key while there is nothing to keep on the board.
    key: Option<ItemKey>,
    object: Object,
    /// An em is this many units.
    em: f64,
    step: StepId,
    pub latex: String,
    pub error: Option<LatexError>,
}

impl FormulaEditor {
    pub fn bounds(&self) -> WorldRect {
        self.object.place.bounds()
    }

    /// Goes on in the version of the formula that a peer has put among `added`.
    pub(super) fn follow(&mut self, board: &crate::board::Board, added: &[ItemKey]) {
        let is_it =
            |&key: &ItemKey| board.object(key).is_some_and(|new| new.z_key.id == self.object.z_key.id);
        self.key = added.iter().copied().find(is_it).or(self.key);
    }

    pub(super) fn object(&self) -> &Object {
        &self.object
    }
}

impl Editor {
    /// The point is at the left of the formula, halfway down a line.
    pub(super) fn start_formula(&mut self, at: WorldPoint) {
        let pixel = self.camera().pixel();
        let (em, style) = (
            self.tool_settings.text_size * super::tool_unit(pixel),
            super::ground::visible_style(
                &self.board,
                &[at],
                self.tool_settings.style(StyleKind::Formula, pixel),
            ),
        );
        let place = Placement { centre: at, size: WorldSize::new(0.0, em), angle: 0.0 };
        let object = self.board.with_parent(
            &Object::new(self.board.layer().next_z_key(), ObjectKind::Comment, place, style),
            self.camera(),
        );
        self.open_formula(FormulaEditor {
            key: None,
            object,
            em,
            step: StepId::next(),
            latex: String::new(),
            error: None,
        });
    }

    pub(super) fn edit_formula(&mut self, key: ItemKey) {
        let Some(object) = self.board.object(key).map(|object| Object::clone(object)) else { return };
        let (ObjectKind::Formula(formula), Some(em)) = (&object.kind, object.formula_em()) else { return };
        let (latex, is_unfinished) = (formula.latex.clone(), formula.is_unfinished);
        self.open_formula(FormulaEditor {
            key: Some(key),
            object,
            em,
            step: StepId::next(),
            latex: latex.clone(),
            error: None,
        });
        if is_unfinished {
            self.handle(super::Input::Latex(latex));
        }
    }

    fn open_formula(&mut self, editor: FormulaEditor) {
        self.select(Default::default());
        (self.formula, self.field_requests) = (Some(editor), self.field_requests + 1);
    }

    /// Takes in what has come of typesetting the source as it now stands.
    pub(super) fn show_formula(&mut self, outcome: Result<Formula, LatexError>) {
        let Some(editor) = &mut self.formula else { return };
        match outcome {
            Ok(formula) => {
                editor.error = None;
                self.commit_formula(Some(formula));
            }
            Err(_) if editor.latex.trim().is_empty() => {
                editor.error = None;
                self.commit_formula(None);
            }
            Err(error) => editor.error = Some(error),
        }
    }

    pub(super) fn restyle_formula(&mut self, restyle: Restyle) {
        let Some(editor) = &mut self.formula else { return };
        editor.object = restyle.apply_to(editor.object.clone());
        if let Restyle::TextSize(size) = restyle {
            editor.em = size;
        }
        if let (Some(_), ObjectKind::Formula(formula)) = (editor.key, editor.object.kind.clone()) {
            self.commit_formula(Some(Formula::clone(&formula)));
        }
    }

    /// A source that still has a mistake stays on the board as it was typed.
    pub(super) fn end_formula(&mut self) {
        if let Some(editor) = self.formula.as_ref().filter(|editor| editor.error.is_some()) {
            let latex = &editor.latex[..editor.latex.floor_char_boundary(MAX_LATEX_BYTES)];
            self.commit_formula(Some(Formula::unfinished(latex.into())));
        }
        self.formula = None;
    }

    /// The middle of its left side stays where it is.
    fn commit_formula(&mut self, formula: Option<Formula>) {
        let Some(editor) = &mut self.formula else { return };
        let mut added = Ok(Vec::new());
        if let Some(formula) = formula {
            let (old, size) = (editor.object.place, formula.size * (editor.em / Formula::EM));
            let centre =
                old.to_world().transform_point(WorldPoint::new((size.width - old.size.width) / 2.0, 0.0));
            (editor.object.place, editor.object.kind) =
                (Placement { centre, size, ..old }, ObjectKind::Formula(formula.into()));
            added = editor.object.clone().checked().map(|object| vec![Item::Object(object)]);
        }
        let transaction = added.map(|add| {
            Transaction::replace(Vec::from_iter(editor.key), add).in_step(UndoStep::Id(editor.step))
        });
        match transaction.map_err(Into::into).and_then(|transaction| self.board.commit(transaction)) {
            Ok(keys) => {
                editor.key = keys.last().copied();
                self.grow_notebook(keys, false);
            }
            Err(cause) => self.refuse(cause),
        }
    }
}
