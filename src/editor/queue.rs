//! Carrying out edits in order. A step that needs chunks from the disk, or that is too large to do at
//! once, waits for another thread together with whatever follows it, while input goes on.
//!
//! New ink, shapes and text must not wait to be shown and saved. They overtake a large edit if nothing
//! else is waiting. Otherwise they are shown early, and enter the history when their turn comes.

use std::collections::VecDeque;

use anyhow::{Result, anyhow};
use rustc_hash::FxHashSet;

use super::actions::{Action, Combine};
use super::text::TextEditor;
use super::tools::text::{TextTool, new_text};
use super::tools::{Outcome, Phase, PointerEvent, Timing, ToolGroup, ToolState};
use super::{
    Destination, Editor, Effect, Key, Modifiers, Selection, SelectionCommand, StyleKind, Tool, Typed,
    commands, viewport,
};
use crate::board::ops::{self, Replacement};
use crate::board::{Board, LoadedChunks, Missing, Transaction, UndoStep};
use crate::document::{ChunkSink, Invalid, Item, ItemKey, Styles, normalize_text};
use crate::geometry::WorldRect;

/// Pasted text with long lines wraps at this many of the tools' units.
const PASTED_WIDTH: f64 = 640.0;

pub(super) enum Step {
    Perform(Action),
    /// It is on the board and saved already, under these keys, but is not in the history yet.
    ShownEarly(Transaction, Vec<ItemKey>),
    Pointer(Tool, PointerEvent),
    CancelGesture,
    Type(Typed),
    Restyle(Styles),
    Toggle(crate::document::Emphasis),
    ToggleList,
    CopyStyle,
    PasteStyle,
    StartLabel,
    Layers(super::LayerCommand),
    OpenMenu(super::tools::PointerSample),
    Selection(SelectionCommand),
    Page(super::PageCommand),
    Latex(String),
    Comment(super::CommentEdit),
    Undo {
        is_redo: bool,
    },
    ToNotes(isize),
    Import {
        items: Vec<Item>,
        selects: bool,
    },
    /// These items have just been imported.
    AdoptNotes(Vec<ItemKey>),
    ReplacePdf(Replacement),
}

pub type Work = Box<dyn FnOnce(ChunkSink<'_>) -> WorkResult + Send>;

pub enum WorkResult {
    Loaded(LoadedChunks),
    Patched(Result<Transaction>),
    Typeset(Result<crate::document::Formula, crate::typeset::LatexError>),
    /// Keys have gone into a long text. If they changed it, the transaction puts it on the board.
    Typed(Box<TextEditor>, Option<Result<Transaction, Invalid>>),
    /// A long text has been laid out for typing.
    Opened(Option<Box<TextEditor>>),
    Panicked,
}

#[derive(Default)]
pub(super) struct Queue {
    steps: VecDeque<Step>,
    /// This is the state of the gesture that the steps have got to, which may lag behind the pointer.
    pub tool_state: Option<Box<dyn ToolState>>,
    waiting: Option<Waiting>,
    /// A PDF's annotations became items in this undo step, so the edit that called for that joins it.
    pub open_step: Option<crate::document::StepId>,
}

enum Waiting {
    Chunks,
    Merge,
    Formula,
    Typing,
    Opening,
    Edit { removes: Vec<ItemKey>, selects: bool },
}

fn ends_text(typed: &Typed) -> bool {
    matches!(typed, Typed::Key(Key::Escape, _) | Typed::Key(Key::Enter, Modifiers { command: true, .. }))
}

fn type_all(mut text: Box<TextEditor>, keys: Vec<Typed>) -> WorkResult {
    let mut transaction = None;
    for typed in keys.chunk_by(|a, b| matches!((a, b), (Typed::Text(_), Typed::Text(_)))) {
        // Letters that have been waiting are laid out together.
        let letters =
            typed.iter().filter_map(|typed| if let Typed::Text(text) = typed { Some(&**text) } else { None });
        let typed = if typed.len() > 1 { &Typed::Text(letters.collect()) } else { &typed[0] };
        match (!text.ignores(typed)).then(|| text.type_in(typed)) {
            Some(Ok(true)) => transaction = Some(text.transaction()),
            Some(Err(cause)) => _ = transaction.get_or_insert(Err(cause)),
            Some(Ok(false)) | None => {}
        }
    }
    WorkResult::Typed(text, transaction)
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
    /// Only a step that is being run may call this.
    pub fn run_next(&mut self, step: Step) {
        self.steps.push_front(step);
    }

    pub fn is_opening_text(&self) -> bool {
        matches!(self.waiting, Some(Waiting::Opening))
    }

    pub fn has_pending_edit(&self) -> bool {
        matches!(self.waiting, Some(Waiting::Edit { .. }))
    }
}

impl Editor {
    /// Returns whether steps are waiting for an [`Effect::Work`].
    pub fn is_waiting(&self) -> bool {
        self.queue.waiting.is_some()
    }

    pub fn resume(&mut self, result: WorkResult) {
        let fault = || anyhow!("it failed through a fault in quadrille, and nothing was changed");
        match (self.queue.waiting.take(), result) {
            (_, WorkResult::Loaded(chunks)) => self.board.retain_chunks(chunks),
            (_, WorkResult::Typed(text, transaction)) => {
                let caret = Destination::Caret(text.caret());
                let had_ended = self.text.replace(*text).is_none();
                transaction.into_iter().for_each(|transaction| self.commit_typed(transaction));
                if had_ended { self.end_text() } else { self.go_to(caret) }
            }
            (_, WorkResult::Opened(text)) => self.text = text.map(|text| *text),
            (Some(Waiting::Typing | Waiting::Opening), _) => self.refuse(fault()),
            (_, WorkResult::Typeset(outcome)) => self.show_formula(outcome),
            (Some(Waiting::Edit { selects, .. }), result) => {
                let patched = if let WorkResult::Patched(patched) = result { patched } else { Err(fault()) };
                // Whatever overtook the edit has dropped the selection.
                self.finish_edit(patched, selects && !self.selection.is_empty());
                self.hide(FxHashSet::default());
            }
            _ => {
                self.queue.steps.pop_front();
                self.refuse(fault());
            }
        }
        self.run_queue();
    }

    pub(super) fn open_text(&mut self, key: ItemKey, object: crate::document::Object) {
        if self.is_waiting() || !object.own_text().is_some_and(super::text::is_long) {
            self.text = TextEditor::new(Some(key), object);
            return;
        }
        self.queue.waiting = Some(Waiting::Opening);
        let open =
            move |_: ChunkSink<'_>| WorkResult::Opened(TextEditor::new(Some(key), object).map(Box::new));
        self.effects.push(Effect::Work(Box::new(open)));
    }

    /// Holds back all edits until [`Self::end_merge`]. New ink and shapes show meanwhile. Nothing else may be
    /// waiting, and no gesture may be under way.
    pub(crate) fn start_merge(&mut self) {
        self.queue.waiting = Some(Waiting::Merge);
    }

    /// Goes on, with the `merged` board if there is one. That has no history to undo.
    pub(crate) fn end_merge(&mut self, merged: Option<Board>) {
        if let Some(mut merged) = merged {
            let text = self.text.take().and_then(|text| text.on_merged_board(&merged));
            merged.chosen_layer = self.board.chosen_layer;
            (self.board, self.selection, self.text, self.dropped) = (merged, Default::default(), text, None);
            self.follow_presentation();
            for step in &mut self.queue.steps {
                if let Step::ShownEarly(_, keys) = step {
                    keys.clear();
                }
            }
        }
        self.queue.waiting = None;
        self.run_queue();
    }

    pub(super) fn enqueue(&mut self, step: Step) {
        let left = if self.may_overtake(&step) {
            self.run_step(step).err().map(|(step, _)| *step)
        } else {
            Some(step)
        };
        if let Some(step) = left {
            self.queue.steps.push_back(step);
            self.run_queue();
        }
    }

    fn may_overtake(&self, step: &Step) -> bool {
        let is_independent = match step {
            Step::Perform(Action::Commit(transaction)) => transaction.only_adds(),
            Step::Perform(action) => matches!(action, Action::Place(_) | Action::Deselect),
            Step::Type(_) => self.is_typing(),
            Step::Restyle(_) => self.selection.is_empty(),
            Step::Pointer(tool, PointerEvent { phase: Phase::Press, now, .. }) => {
                let style = tool.info().style;
                let edits_old_text =
                    style.is_for_text() && self.board.text_at(now.at, style == StyleKind::Note).is_some();
                tool.info().timing == Timing::Independent && !edits_old_text
            }
            Step::Pointer(tool, _) => tool.info().timing == Timing::Independent,
            _ => false,
        };
        is_independent && self.queue.has_pending_edit() && self.queue.is_empty()
    }

    fn run_queue(&mut self) {
        if !self.is_waiting() {
            // The steps ahead of what was shown early must not find it.
            for step in &mut self.queue.steps {
                if let Step::ShownEarly(_, keys) = step {
                    self.board.withdraw(std::mem::take(keys));
                }
            }
        }
        while !self.is_waiting() {
            let Some(step) = self.queue.steps.pop_front() else { return self.board.release_chunks() };
            if let Err((step, missing)) = self.run_step(step) {
                self.queue.steps.push_front(*step);
                self.queue.waiting = Some(Waiting::Chunks);
                self.effects.push(Effect::Work(Box::new(|_| WorkResult::Loaded(missing.load()))));
            }
        }
        self.show_early();
    }

    fn show_early(&mut self) {
        for step in &mut self.queue.steps {
            let transaction = match step {
                Step::Perform(Action::Commit(transaction)) if transaction.only_adds() => transaction.clone(),
                Step::Perform(Action::Place(object)) => Transaction::add(vec![Item::Object(object.clone())]),
                Step::ShownEarly(transaction, keys) if keys.is_empty() => transaction.clone(),
                _ => continue,
            };
            // A refusal is reported when the step's turn comes.
            let keys = self.board.commit(transaction.clone().in_step(UndoStep::None)).unwrap_or_default();
            *step = Step::ShownEarly(Transaction { is_new_ink: false, ..transaction }, keys);
        }
    }

    /// Gives the step back if it must be tried again.
    fn run_step(&mut self, step: Step) -> Result<(), (Box<Step>, Missing)> {
        let actions = match step {
            Step::Perform(action) => vec![action],
            Step::ShownEarly(transaction, _) => vec![Action::Commit(transaction)],
            Step::Import { items, selects } => {
                self.perform(Action::Deselect);
                let keys = self.commit(Ok(Transaction::add(items)));
                self.queue.steps.push_front(Step::AdoptNotes(keys.clone()));
                if selects && self.queue.steps.len() == 1 {
                    self.tool = Tool::Select;
                }
                Vec::from_iter(selects.then_some(Action::Select(keys, Combine::Replace)))
            }
            _ => {
                let outcome = self.actions_for(&step);
                self.board.refresh_pinned(&mut self.selection.keys);
                outcome.map_err(|missing| (step.into(), missing))?
            }
        };
        for action in actions {
            self.perform(action);
        }
        if self.queue.tool_state.is_none() && !self.queue.has_pending_edit() {
            self.hide(FxHashSet::default());
            self.queue.open_step = None;
        }
        Ok(())
    }

    fn actions_for(&mut self, step: &Step) -> Outcome {
        match step {
            Step::Pointer(tool, event) => return self.send_to_tool(*tool, *event),
            Step::Type(typed) => return Ok(self.type_in(typed)),
            Step::Restyle(_) | Step::Toggle(_) | Step::PasteStyle if !self.convert_selection() => {}
            Step::Restyle(styles) => return self.restyle(*styles),
            Step::Toggle(emphasis) => return self.toggle(*emphasis),
            Step::CopyStyle => self.copy_styles(),
            Step::PasteStyle => return self.restyle(self.tool_settings.copied),
            Step::ToggleList => {
                self.text.iter_mut().for_each(|text| text.toggle_list());
                self.commit_text();
            }
            Step::StartLabel => {
                return Ok(Vec::from_iter(
                    self.selection.single.as_ref().map(|&(key, _)| Action::EditText(key)),
                ));
            }
            Step::Layers(command) => return self.change_layers(command),
            Step::OpenMenu(pointer) => return self.open_menu(*pointer),
            Step::Comment(edit) => self.edit_comment(edit),
            // Only the latest source is worth typesetting.
            Step::Latex(_) if matches!(self.queue.steps.front(), Some(Step::Latex(_))) => {}
            Step::Latex(latex) => {
                if let Some(formula) = &mut self.formula {
                    formula.latex.clone_from(latex);
                    self.queue.waiting = Some(Waiting::Formula);
                    self.effects.push(Effect::Typeset(latex.clone()));
                }
            }
            Step::Page(command) => {
                let current = self.current_page();
                return Ok(commands::pages::run(&self.tool_context(), *command, current));
            }
            Step::Selection(command) if command.changes_items() && !self.convert_selection() => {}
            Step::Selection(command) => {
                let at = self.camera().view().to_screen(self.insertion_point());
                let (tool, pointer) = (self.tool, self.sample_at(at, None));
                self.end_text();
                self.end_formula();
                return commands::selection::run(&mut self.tool_context(), *command, tool, pointer);
            }
            Step::ToNotes(step) => {
                let current = self.current_page().unwrap_or(0);
                let found = viewport::page_with_notes(&self.board, current, *step);
                let direction = if *step > 0 { "later" } else { "earlier" };
                let refusal = || Action::refusing(format!("no {direction} page has notes"));
                return Ok(vec![found.map_or_else(refusal, Action::GoTo)]);
            }
            Step::ReplacePdf(replacement) => {
                match ops::replace_pdf(&mut self.tool_context().board, replacement)? {
                    Ok(replaced) => {
                        let show = replaced.area_to_show.map(|area| Action::GoTo(Destination::Fit(area)));
                        let report = Action::Emit(Effect::Report(replaced.summary));
                        return Ok(show
                            .into_iter()
                            .chain([report, Action::Commit(replaced.transaction)])
                            .collect());
                    }
                    Err(cause) => self.refuse(cause),
                }
            }
            Step::AdoptNotes(keys) => return Ok(vec![Action::Commit(ops::adopt_notes(&self.board, keys))]),
            Step::Undo { is_redo } => {
                self.board.spare_remote_edits(*is_redo)?;
                return Ok(self.undo(*is_redo));
            }
            Step::CancelGesture => self.queue.tool_state = None,
            Step::Perform(_) | Step::ShownEarly(..) | Step::Import { .. } => {}
        }
        Ok(Vec::new())
    }

    fn send_to_tool(&mut self, tool: Tool, event: PointerEvent) -> Outcome {
        let is_in_text = tool.info().group != ToolGroup::Ink
            && self.text.as_ref().is_some_and(|text| text.is_at(event.now));
        let mut state = match (event.phase, self.queue.tool_state.take()) {
            (Phase::Press, _) if is_in_text => Box::new(TextTool::MovingCaret),
            (Phase::Press, _) => (tool.info().start)(),
            (_, Some(state)) => state,
            (_, None) => return Ok(Vec::new()),
        };
        let outcome = state.handle(&mut self.tool_context(), event);
        let goes_on =
            if outcome.is_ok() { event.phase != Phase::Release } else { event.phase != Phase::Press };
        self.queue.tool_state = goes_on.then_some(state);
        outcome
    }

    fn type_in(&mut self, typed: &Typed) -> Vec<Action> {
        match (&mut self.text, typed) {
            (None, Typed::Text(pasted)) if !pasted.trim().is_empty() && !self.board.read_only => {
                return self.paste_text(pasted);
            }
            (None, _) => {}
            (Some(_), _) if ends_text(typed) => self.end_text(),
            (Some(title), Typed::Key(Key::Enter, _)) if title.object().kind.is_frame() => self.end_text(),
            (Some(text), _) if text.ignores(typed) => {}
            (Some(text), _)
                if text.object().own_text().is_some_and(super::text::is_long)
                    && self.queue.waiting.is_none() =>
            {
                let is_key = |step: &mut Step| matches!(step, Step::Type(typed) if !ends_text(typed));
                let waiting = std::iter::from_fn(|| self.queue.steps.pop_front_if(is_key));
                let keys =
                    waiting.filter_map(|step| if let Step::Type(typed) = step { Some(typed) } else { None });
                let (keys, text) =
                    (Vec::from_iter([typed.clone()].into_iter().chain(keys)), Box::new(text.clone()));
                self.queue.waiting = Some(Waiting::Typing);
                self.effects.push(Effect::Work(Box::new(|_| type_all(text, keys))));
            }
            (Some(text), _) => {
                match text.type_in(typed) {
                    Ok(true) => self.commit_text(),
                    Ok(false) => {}
                    Err(cause) => return vec![Action::refusing(cause)],
                }
                let caret = self.text.as_ref().map(|text| Destination::Caret(text.caret()));
                return Vec::from_iter(caret.map(Action::GoTo));
            }
        }
        Vec::new()
    }

    fn paste_text(&mut self, pasted: &str) -> Vec<Action> {
        let (at, pixel) = (self.insertion_point(), self.camera().pixel());
        let width = if pasted.lines().any(|line| line.chars().count() > 70) {
            PASTED_WIDTH * super::tool_unit(pixel)
        } else {
            0.0
        };
        let area = WorldRect::from_origin_and_size(at, (width, 0.0).into());
        let mut object = new_text(&self.tool_context(), StyleKind::Text, area, pixel);
        if let Some(text) = &mut object.text {
            text.content = normalize_text(pasted.trim_end());
        }
        let add = |text| Action::CommitAndSelect(Transaction::add(vec![Item::Object(text)]));
        vec![
            Action::Deselect,
            self.board
                .with_parent(&object.fitted(), self.camera())
                .checked()
                .map_or_else(Action::refusing, add),
        ]
    }

    /// The next shape can then be added to the one that was typed in.
    fn end_text(&mut self) {
        if let Some(text) = self.text.take() {
            self.selection.last_typed = text.key;
        }
    }

    fn undo(&mut self, is_redo: bool) -> Vec<Action> {
        if self.text.as_mut().is_some_and(|text| text.undo_word(is_redo)) {
            self.commit_text();
            return Vec::new();
        }
        self.end_formula();
        self.dropped = None;
        vec![match if is_redo { Ok(self.board.redo()) } else { self.board.undo() } {
            Err(cause) => Action::refusing(cause),
            Ok(_) if self.selection.is_empty() => Action::Deselect,
            // Taking back a move leaves it selected, for another try.
            Ok(restored) => Action::Select(restored, Combine::Replace),
        }]
    }

    /// Commits at once, unless the transaction's patches have to be left to another thread.
    pub(super) fn commit_or_start(&mut self, mut transaction: Transaction, selects: bool) {
        if let (UndoStep::New, Some(step)) = (transaction.step, self.queue.open_step) {
            transaction.step = UndoStep::Id(step);
        }
        if !transaction.is_slow() || self.board.check(&transaction).is_err() {
            return self.finish_edit(Ok(transaction), selects);
        }
        if !matches!(transaction.step, UndoStep::Id(_)) {
            transaction.step = UndoStep::Id(crate::document::StepId::next());
        }
        self.queue.waiting = Some(Waiting::Edit { removes: transaction.remove.clone(), selects });
        self.pin_keys();
        self.effects
            .push(Effect::Work(Box::new(|sink| WorkResult::Patched(transaction.apply_patches(sink)))));
    }

    fn finish_edit(&mut self, transaction: Result<Transaction>, selects: bool) {
        let is_new = transaction.as_ref().is_ok_and(Transaction::only_adds);
        let kept =
            transaction.as_ref().map(|transaction| transaction.keeps_selected.clone()).unwrap_or_default();
        let (mut keys, Selection { spares_pages, is_cropping, .. }) =
            (self.commit(transaction), &self.selection);
        let (spares_pages, is_cropping) = (*spares_pages, *is_cropping);
        if is_new {
            keys = self.grow_notebook(keys, true);
        }
        if selects && !keys.is_empty() {
            self.select(self.board.with_notes(keys.into_iter().chain(kept).collect()));
            (self.selection.spares_pages, self.selection.is_cropping) =
                (spares_pages, is_cropping && self.selection.info.is_picture);
        }
    }

    /// The selection's keys must stay valid, and so must those that a pending edit will remove.
    pub(super) fn pin_keys(&mut self) {
        let pending =
            if let Some(Waiting::Edit { removes, .. }) = &self.queue.waiting { &removes[..] } else { &[] };
        self.board.pin(self.selection.keys.iter().chain(pending));
    }
}
