//! What tools and commands ask of the editor, and what the editor asks of its session.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::queue::{Step, Work};
use super::selection::DragPreview;
use super::text::TextEditor;
use super::tools::{PointerEvent, ToolContext};
use super::{Destination, Editor, Selection, Tool};
use crate::board::pdf_text::{self, PdfTextSelection};
use crate::board::{AnnotationRef, Board, BoardQuery, Transaction, UndoStep, ops};
use crate::document::{
    Align, Annotation, AnnotationKind, Item, ItemKey, Markup, Object, ObjectKind, Page, StepId, Target, Text,
};
use crate::geometry::{ScreenVector, WorldPoint, WorldRect, union_of, world_rect};

pub(super) enum Action {
    Commit(Transaction),
    CommitAndSelect(Transaction),
    Place(Arc<Object>),
    /// The notes of each page and the rest of each item's group come with it.
    Select(Vec<ItemKey>, Combine),
    /// It also selects these of a PDF's annotations.
    SelectWith(Vec<ItemKey>, Vec<AnnotationRef>, Combine),
    /// Turns a PDF's annotations into items in this undo step, and then gives the tool this event again.
    ConvertAndRepeat(Vec<AnnotationRef>, StepId, PointerEvent),
    /// Turns one into items, and types in it.
    ConvertAndEdit(AnnotationRef),
    ShowComment,
    FocusComment,
    StartFormula(WorldPoint),
    EditFormula(ItemKey),
    PlaceRuler(super::Ruler),
    /// It waits for a large edit that is under way.
    GoToWhenDone(Destination),
    SelectAll,
    /// It waits for a large edit that is under way.
    SelectFrame(crate::document::ItemId),
    /// If one shape is selected, the next letter that is typed starts its label.
    AwaitLabel,
    ToggleCrop,
    /// Selects what is there, and asks for the context menu.
    OpenMenu(super::tools::PointerSample),
    SelectPdfText(PdfTextSelection),
    /// This ends typing too.
    Deselect,
    /// Leaves these items out of the picture until the gesture's edit is done.
    Hide(FxHashSet<ItemKey>),
    ShowUntilPainted(DragPreview),
    StartText(Box<Object>),
    EditText(ItemKey),
    MoveCaret(PointerEvent),
    SwitchTo(Tool),
    GoTo(Destination),
    Pan(ScreenVector),
    Laser([WorldPoint; 2]),
    Emit(Effect),
}

#[derive(Clone, Copy)]
pub(super) enum Combine {
    Replace,
    Add,
    Toggle,
    /// It replaces the selection, without the rest of any group.
    Only,
}

impl Combine {
    pub fn adding_if(adds: bool) -> Self {
        if adds { Self::Add } else { Self::Replace }
    }
}

pub enum Effect {
    Repaint(WorldRect),
    /// Run this off the input thread, and pass what it returns to [`Editor::resume`].
    Work(Work),
    /// Typeset this off the input thread, and pass the result to [`Editor::resume`].
    Typeset(String),
    /// The user has clicked a link to this address.
    Open(String),
    /// It says what came of an edit, where that is not plain to see.
    Report(String),
    /// It says why something was not done.
    Refused(String),
}

impl Action {
    pub fn refusing(cause: impl std::fmt::Display) -> Self {
        Self::Emit(Effect::Refused(format!("{cause:#}")))
    }

    /// Adds a shape that was just drawn, on its page.
    pub fn placing(cx: &ToolContext<'_>, shape: &Object) -> Self {
        cx.board.with_parent(shape, &cx.camera).checked().map_or_else(Self::refusing, Self::Place)
    }

    pub fn following_link_at(board: &Board, at: WorldPoint) -> Option<Self> {
        pdf_text::link_at(board, at).map(|(file, target)| Self::following(board, file, target))
    }

    pub fn following(board: &Board, file: i64, target: &Target) -> Self {
        match *target {
            Target::Address(ref address) => {
                let scheme = address.split_once(':').unwrap_or_default().0.to_ascii_lowercase();
                let refusal = "only http, https and mailto links are opened, and this one leads to";
                match &*scheme {
                    "http" | "https" | "mailto" => Self::Emit(Effect::Open(address.clone())),
                    _ => Self::refusing(format!("{refusal} {address:.80}")),
                }
            }
            Target::Page(index, height) => match pdf_text::find_target(board, file, index, height) {
                Some((number, down)) => Self::GoTo(Destination::Page(number, down)),
                None => Self::refusing("that page of the PDF is not on the board"),
            },
        }
    }

    /// An excerpt leads back to its source, a picture is cropped, and anything else that can hold text is typed in.
    pub fn activating(board: &Board, key: ItemKey) -> Option<Self> {
        Some(match &board.object(key)?.kind {
            ObjectKind::Excerpt { source, part } => {
                let (part, name) = (part.scale(source.size.width, source.size.height), &source.file.name);
                match pdf_text::find_page(board, source.file.id, source.index) {
                    Some((_, page)) => Self::GoTo(Destination::Reveal(page.place(part))),
                    None => Self::refusing(format!("page {} of {name} is not on the board", source.number())),
                }
            }
            ObjectKind::Formula(_) => Self::EditFormula(key),
            ObjectKind::Highlight(_) | ObjectKind::Comment => Self::FocusComment,
            ObjectKind::Picture { .. } => Self::ToggleCrop,
            _ => Self::EditText(key),
        })
    }

    /// Free text and quadrille's own labels and formulas are typed in. Any other annotation is commented on.
    pub fn activating_annotation(board: &Board, wanted: AnnotationRef) -> Vec<Self> {
        let has_text = |annotation: &Annotation| {
            annotation.record.is_some() || matches!(annotation.kind, AnnotationKind::FreeText { .. })
        };
        vec![if board.annotation(wanted).is_some_and(|found| has_text(found.1)) {
            Self::ConvertAndEdit(wanted)
        } else {
            Self::FocusComment
        }]
    }

    pub fn highlighting(
        cx: &ToolContext<'_>,
        text: PdfTextSelection,
        markup: Markup,
        commit: fn(Transaction) -> Self,
    ) -> Vec<Self> {
        let highlight = ops::highlight(&cx.board, text, markup, cx.settings.highlighter.color);
        vec![Self::Deselect, highlight.map_or_else(Self::refusing, commit)]
    }

    pub fn adding_excerpt(board: &Board, page: &Page, area: WorldRect) -> Vec<Self> {
        match ops::excerpt(board, page, area).map(Object::checked) {
            Some(Ok(excerpt)) => {
                let show = Self::GoTo(Destination::IntoView(excerpt.place.bounds()));
                let add = Self::CommitAndSelect(Transaction::add(vec![Item::Object(excerpt)]));
                vec![Self::Deselect, add, Self::SwitchTo(Tool::Select), show]
            }
            Some(Err(cause)) => vec![Self::refusing(cause)],
            None => Vec::new(),
        }
    }
}

impl Editor {
    pub(super) fn tool_context(&mut self) -> ToolContext<'_> {
        let (camera, is_typing) = (*self.camera(), self.is_typing() || self.formula.is_some());
        let (selection, settings) = (&self.selection, &self.tool_settings);
        ToolContext { board: BoardQuery::new(&mut self.board), selection, settings, camera, is_typing }
    }

    pub(super) fn perform(&mut self, action: Action) {
        match action {
            Action::Commit(transaction) => self.commit_or_start(transaction, false),
            Action::CommitAndSelect(transaction) => self.commit_or_start(transaction, true),
            Action::Place(object) => {
                if !self.queue.has_pending_edit() {
                    self.dropped = Some(DragPreview::of_object(object.clone()));
                }
                let keys = self.commit(Ok(Transaction::add(vec![Item::Object(object)])));
                self.selection.last_drawn = self.grow_notebook(keys, true).pop();
            }
            Action::Select(keys, combine) => self.perform(Action::SelectWith(keys, Vec::new(), combine)),
            Action::SelectWith(keys, mut annotations, combine) => {
                let keys = match combine {
                    Combine::Only => self.board.with_notes(keys.into_iter().collect()),
                    _ => self.board.with_relatives(keys),
                };
                let old = &self.selection;
                let keys = match combine {
                    Combine::Add if !old.info.is_locked => &keys | &old.keys,
                    Combine::Toggle => &keys ^ &old.keys,
                    Combine::Add | Combine::Replace | Combine::Only => keys,
                };
                if !matches!(combine, Combine::Replace | Combine::Only) {
                    annotations.retain(|annotation| !old.annotations.contains(annotation));
                    annotations.extend(&old.annotations);
                }
                self.select_with(keys, annotations);
            }
            Action::ConvertAndRepeat(annotations, step, event) => {
                if self.convert_annotations(&annotations, step) {
                    self.queue.run_next(Step::Pointer(self.active_tool(), event));
                }
            }
            Action::ConvertAndEdit(annotation) => {
                if self.convert_annotations(&[annotation], StepId::next())
                    && let Some(action) = self
                        .selection
                        .single
                        .as_ref()
                        .and_then(|&(key, _)| Action::activating(&self.board, key))
                {
                    self.perform(action);
                }
            }
            Action::ShowComment => {
                self.selection.subject.iter_mut().for_each(|subject| subject.is_shown = true)
            }
            Action::FocusComment => {
                self.perform(Action::ShowComment);
                self.field_requests += 1;
            }
            Action::StartFormula(_) | Action::EditFormula(_) if self.board.read_only => {}
            Action::StartFormula(at) => self.start_formula(at),
            Action::EditFormula(key) => self.edit_formula(key),
            Action::PlaceRuler(ruler) => self.tool_settings.ruler = self.tool_settings.ruler.and(Some(ruler)),
            Action::GoToWhenDone(destination) => {
                self.queue.run_next(Step::Perform(Action::GoTo(destination)))
            }
            Action::SelectAll => {
                let items = self.board.layer().items().filter(|(_, item)| {
                    item.count() > 0
                        && !self.board.locks(item)
                        && (item.page().is_some() || self.board.shows(item.tags()))
                });
                self.select(self.board.with_notes(items.map(|(key, _)| key).collect()));
                self.selection.spares_pages =
                    self.selection.info.count > self.board.layer().page_count() as u64;
            }
            Action::SelectFrame(id) if self.is_waiting() => {
                self.queue.run_next(Step::Perform(Action::SelectFrame(id)))
            }
            Action::SelectFrame(id) => {
                self.select(self.board.with_notes(self.board.layer().frame_with_id(id).into_iter().collect()))
            }
            Action::AwaitLabel => {
                self.selection.awaits_label =
                    self.selection.info.is_connectable && !self.selection.info.is_locked
            }
            Action::ToggleCrop => {
                self.selection.is_cropping ^= self.selection.info.is_picture && !self.board.read_only
            }
            Action::OpenMenu(pointer) => self.queue.run_next(Step::OpenMenu(pointer)),
            Action::SelectPdfText(text) => (self.text, self.selection.pdf_text) = (None, Some(text)),
            Action::Deselect => self.select(FxHashSet::default()),
            Action::Hide(keys) => {
                self.dropped = None;
                self.hide(keys);
            }
            Action::ShowUntilPainted(preview) => self.dropped = Some(preview),
            Action::StartText(_) | Action::EditText(_) if self.board.read_only => {}
            Action::StartText(object) => {
                self.perform(Action::Deselect);
                self.text = TextEditor::new(None, self.board.with_parent(&object, self.camera()));
                self.commit_text();
            }
            Action::EditText(key) => {
                let Some(mut object) = self.board.object(key).map(|old| Object::clone(old)) else { return };
                if object.text.is_none() {
                    let color = super::ground::visible_ink(
                        &self.board,
                        object.place.centre,
                        self.tool_settings.text_color,
                    );
                    let label = self.tool_settings.text(self.camera().pixel(), color);
                    object = Object { text: Some(Text { align: Align::Center, ..label }), ..object }.fitted();
                }
                self.perform(Action::Deselect);
                self.open_text(key, object);
            }
            Action::MoveCaret(_) if self.queue.is_opening_text() => {
                self.queue.run_next(Step::Perform(action))
            }
            Action::MoveCaret(event) => {
                if let Some(text) = &mut self.text {
                    text.move_caret(event);
                }
            }
            // If other steps are waiting, the user has already gone on, perhaps with another tool.
            Action::SwitchTo(_) if !self.queue.is_empty() => {}
            Action::SwitchTo(tool) => self.tool = tool,
            Action::GoTo(destination) => self.go_to(destination),
            Action::Pan(by) => self.camera_mut().pan(by),
            Action::Laser(ends) => self.laser.add(ends, self.now),
            Action::Emit(effect) => self.effects.push(effect),
        }
    }

    /// Returns the keys of what was added, or none after telling the user why not.
    pub(super) fn commit(&mut self, transaction: Result<Transaction>) -> Vec<ItemKey> {
        transaction.and_then(|transaction| self.board.commit(transaction)).unwrap_or_else(|cause| {
            self.dropped = None;
            self.refuse(cause);
            Vec::new()
        })
    }

    /// Puts the text that is being typed on the board as it now stands.
    pub(super) fn commit_text(&mut self) {
        if let Some(transaction) = self.text.as_mut().map(TextEditor::transaction) {
            self.commit_typed(transaction);
        }
    }

    pub(super) fn commit_typed(&mut self, transaction: Result<Transaction, crate::document::Invalid>) {
        let Some(text) = &mut self.text else { return };
        let old_place = text.key.and_then(|key| Some(self.board.object(key)?.place));
        match transaction.map_err(Into::into).and_then(|transaction| self.board.commit(transaction)) {
            Ok(keys) => {
                text.key = keys.last().copied();
                if old_place.is_some_and(|old| old != text.object().place) && text.object().kind.is_shape() {
                    self.aim_arrows_at(&keys);
                }
                self.grow_notebook(keys, false);
            }
            Err(cause) => self.refuse(cause),
        }
    }

    /// Has the arrows follow a shape that has grown with its label, in the same undo step.
    fn aim_arrows_at(&mut self, keys: &[ItemKey]) {
        let keys = FxHashSet::from_iter(keys.iter().copied());
        // An arrow to ink that is not in memory is aimed when either is next moved.
        if let Ok(bindings) = ops::bindings::bindings_of(&self.board, &keys, false) {
            self.commit(Ok(
                ops::patch_with_arrows(&self.board, Vec::new(), &bindings, &keys).in_step(UndoStep::Latest)
            ));
        }
    }

    /// Adds a page to a notebook if one new item calls for it, in that item's undo step. If the item lies on
    /// the new page and `may_be_replaced`, it is given to that page. Returns its key.
    pub(super) fn grow_notebook(&mut self, keys: Vec<ItemKey>, may_be_replaced: bool) -> Vec<ItemKey> {
        let new = self.board.items(&keys).find(|(_, item)| keys.len() == 1 && item.page().is_none());
        let Some((grown, page)) =
            new.and_then(|(_, item)| ops::grow_notebook(&self.board, item.exact_bounds()))
        else {
            return keys;
        };
        if page.is_some() && !may_be_replaced {
            return keys;
        }
        self.commit(Ok(grown.in_step(UndoStep::Latest)));
        match page.map(|page| ops::attach(&self.board, &keys.iter().copied().collect(), Some(page))) {
            Some(Ok(attached)) => self.commit(Ok(attached.in_step(UndoStep::Latest))),
            _ => keys,
        }
    }

    pub(super) fn refuse(&mut self, cause: impl std::fmt::Display) {
        self.perform(Action::refusing(cause));
    }

    /// This ends typing too.
    pub(super) fn select(&mut self, keys: FxHashSet<ItemKey>) {
        self.select_with(keys, Vec::new());
    }

    fn select_with(&mut self, keys: FxHashSet<ItemKey>, annotations: Vec<AnnotationRef>) {
        self.end_formula();
        (self.text, self.selection) = (None, Selection::new(&self.board, keys, annotations));
        self.pin_keys();
    }

    /// Hides these items and shows all others.
    pub(super) fn hide(&mut self, keys: FxHashSet<ItemKey>) {
        let before = std::mem::replace(&mut self.hidden, keys);
        let changed =
            self.board.items(before.iter().chain(&self.hidden)).map(|(_, item)| world_rect(item.bounds()));
        self.effects.extend(union_of(changed).map(Effect::Repaint));
    }
}
