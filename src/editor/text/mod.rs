//! Typing in a text, a note or a shape's label. Every keystroke is an edit, and so is saved, and
//! together they are one undo step.

mod formatting;
mod keys;
mod lists;

use std::sync::Arc;

use parley::{BoundingBox, Cursor, PlainEditor, Selection};

use super::Typed;
use super::tools::{Phase, PointerEvent, PointerSample};
use crate::board::{Transaction, UndoStep};
use crate::document::{
    Emphasis, Invalid, Item, ItemKey, MAX_TEXT_BYTES, Marks, Object, ObjectKind, Restyle, StepId, Text,
    normalize_text, with_driver,
};
use crate::geometry::{WorldPoint, WorldRect};
use crate::render::OverlayShape;

const MOST_SNAPSHOTS: usize = 100;

/// Laying out such a text takes more than a frame, so it is opened and typed into on another thread.
pub(super) fn is_long(text: &str) -> bool {
    text.len() > 8 << 10
}

pub struct TextEditor {
    /// There is no key while there is nothing to keep on the board.
    pub(super) key: Option<ItemKey>,
    object: Object,
    step: StepId,
    /// It is shared with the copy that another thread types into, until that changes it.
    editor: Arc<PlainEditor<()>>,
    /// The editor has the style of this empty text, and wraps at this width.
    configured: Option<(Text, Option<f64>)>,
    /// Undo and redo within the text go a word at a time.
    undo: Vec<Snapshot>,
    redo: Vec<Snapshot>,
    is_in_word: bool,
    /// These emphases were switched on or off for what is typed next.
    chosen: Vec<(Emphasis, bool)>,
}

/// It holds the text, the caret's place in it, and its marks.
type Snapshot = (Arc<str>, usize, Marks);

impl Clone for TextEditor {
    fn clone(&self) -> Self {
        Self {
            object: self.object.clone_with_layout(),
            editor: self.editor.clone(),
            configured: self.configured.clone(),
            undo: self.undo.clone(),
            redo: self.redo.clone(),
            chosen: self.chosen.clone(),
            ..*self
        }
    }
}

impl TextEditor {
    pub(super) fn new(key: Option<ItemKey>, object: Object) -> Option<Self> {
        let mut editor = object.text.as_ref()?.editor(object.wrap_width());
        // A frame's title is usually replaced whole.
        let is_title = object.kind.is_frame();
        with_driver(
            &mut editor,
            |driver| if is_title { driver.select_all() } else { driver.move_to_text_end() },
        );
        let (undo, redo) = Default::default();
        Some(Self {
            key,
            object,
            step: StepId::next(),
            editor: editor.into(),
            configured: None,
            undo,
            redo,
            is_in_word: false,
            chosen: Vec::new(),
        })
    }

    /// Goes on in the same text after a merge, with the caret among the same letters.
    pub(super) fn on_merged_board(self, board: &crate::board::Board) -> Option<Self> {
        let (old, caret, _) = self.snapshot();
        let is_it = |(_, item): &(_, &Item)| {
            item.object().is_some_and(|object| object.z_key.id == self.object.z_key.id)
        };
        let Some((key, Item::Object(object))) = board.layer().items().find(is_it) else {
            return Some(Self { key: None, ..self });
        };
        let text = object.text.clone().or(self.object.text);
        let mut merged = Self::new(Some(key), Object { text, ..Object::clone(object) })?;
        let new = merged.editor.raw_text();
        let caret = if new.starts_with(&old[..caret]) {
            caret
        } else {
            new.floor_char_boundary(new.len().saturating_sub(old.len() - caret))
        };
        with_driver(Arc::make_mut(&mut merged.editor), |driver| driver.move_to_byte(caret));
        Some(merged)
    }

    pub(super) fn object(&self) -> &Object {
        &self.object
    }

    /// An input method shows its choices here.
    pub fn caret(&self) -> WorldRect {
        let marked = self.object.layout().filter(|(text, ..)| !text.marks.is_empty());
        let caret = marked.map(|(_, layout, _)| self.editor.raw_selection().focus().geometry(&layout, 0.0));
        WorldRect::from_points(self.corners(caret.unwrap_or_else(|| self.editor.ime_cursor_area())))
    }

    pub fn selected_text(&self) -> Option<&str> {
        self.editor.selected_text()
    }

    pub(super) fn is_at(&self, pointer: PointerSample) -> bool {
        self.object.text_box().inflate(6.0 * pointer.pixel).contains(pointer.at)
    }

    /// An input method answers each move of the caret with an empty composition, which means nothing.
    pub(super) fn ignores(&self, typed: &Typed) -> bool {
        matches!(typed, Typed::Composing(text, _) if text.is_empty() && !self.editor.is_composing())
    }

    /// Returns whether the text has changed.
    pub(super) fn type_in(&mut self, typed: &Typed) -> Result<bool, Invalid> {
        if matches!(typed, Typed::Text(text) if text.len() + self.editor.raw_text().len() > MAX_TEXT_BYTES) {
            return Err(Invalid::TextLength);
        }
        let before = self.snapshot();
        let is_letter =
            matches!(typed, Typed::Text(text) if text.chars().count() == 1 && !text.trim().is_empty());
        self.is_in_word = self.editor.is_composing() || (self.is_in_word && is_letter);
        if !matches!(*typed, Typed::Key(key, modifiers) if !self.editor.is_composing() && self.press_in_list(key, modifiers))
        {
            let selected = self.editor.raw_selection().text_range().start;
            let (from, emphases) = (
                self.editor.raw_compose().as_ref().map_or(selected, |composing| composing.start),
                self.emphases(),
            );
            let Some((_, shown, _)) = self.object.layout() else { return Ok(false) };
            with_driver(Arc::make_mut(&mut self.editor), |driver| match typed {
                Typed::Text(text) => {
                    driver.clear_compose();
                    driver.insert_or_replace_selection(&normalize_text(text));
                }
                Typed::Composing(text, _) if text.is_empty() => driver.clear_compose(),
                Typed::Composing(text, cursor) => driver.set_compose(text, *cursor),
                Typed::Key(_, _) if driver.editor.is_composing() => {}
                Typed::Key(key, modifiers) => keys::press_key(driver, &shown, *key, *modifiers),
            });
            if *before.0 != *self.editor.raw_text() {
                self.take_edit(from, &emphases);
            }
        }
        self.chosen.retain(|_| self.editor.is_composing());
        if *before.0 == *self.editor.raw_text() {
            return Ok(false);
        }
        if !self.is_in_word {
            self.undo.drain(..self.undo.len().saturating_sub(MOST_SNAPSHOTS));
            self.undo.push(before);
        }
        self.redo.clear();
        self.is_in_word = matches!(typed, Typed::Text(_));
        Ok(true)
    }

    /// Undoes or redoes a word. Returns whether there was one.
    pub(super) fn undo_word(&mut self, is_redo: bool) -> bool {
        let now = self.snapshot();
        let (from, to) =
            if is_redo { (&mut self.redo, &mut self.undo) } else { (&mut self.undo, &mut self.redo) };
        let Some((text, caret, marks)) = from.pop() else { return false };
        to.push(now);
        self.is_in_word = false;
        Arc::make_mut(&mut self.editor).set_text(&text);
        if let Some(own) = &mut self.object.text {
            (own.content, own.marks) = (text.to_string(), marks);
        }
        with_driver(Arc::make_mut(&mut self.editor), |driver| driver.move_to_byte(caret));
        true
    }

    pub(super) fn restyle(&mut self, restyle: Restyle) {
        match restyle {
            Restyle::Emphasis(emphasis, is_on) => {
                self.undo.extend(self.selected_text().is_some().then(|| self.snapshot()));
                self.emphasise(emphasis, is_on);
            }
            _ => self.object = restyle.apply_to(self.object.clone()),
        }
    }

    pub(super) fn move_caret(&mut self, event: PointerEvent) {
        let (Some((_, layout, to_world)), false) = (self.object.layout(), self.editor.is_composing()) else {
            return;
        };
        let (x, y) = to_world.inverse().unwrap_or_default().transform_point(event.now.at).to_f32().to_tuple();
        let selection = match event.phase {
            Phase::Press if event.is_double => Selection::word_from_point(&layout, x, y),
            Phase::Press if event.now.shift => {
                self.editor.raw_selection().shift_click_extension(&layout, x, y)
            }
            Phase::Press => Selection::from_point(&layout, x, y),
            Phase::Move | Phase::Release => self.editor.raw_selection().extend_to_point(&layout, x, y),
        };
        with_driver(Arc::make_mut(&mut self.editor), |driver| driver.set_selection(selection));
        self.chosen.clear();
    }

    /// Fits the object to its text, and returns what puts it on the board as it now stands.
    pub(super) fn transaction(&mut self) -> Result<Transaction, Invalid> {
        self.object = self.object.clone().fitted();
        if let Some(text) = &self.object.text {
            // Setting a style lays all of the text out again, even if it is the same.
            let style = Some((
                Text { content: String::new(), marks: Marks::default(), ..*text },
                self.object.wrap_width(),
            ));
            if self.configured != style {
                text.configure(Arc::make_mut(&mut self.editor), self.object.wrap_width());
                self.configured = style;
            }
        }
        with_driver(Arc::make_mut(&mut self.editor), |_| ());

        let (mut kept, is_blank) =
            (self.object.clone_with_layout(), self.editor.raw_text().trim().is_empty());
        if is_blank && kept.kind.is_shape() {
            kept.text = None;
        }
        let is_nothing = is_blank && matches!(kept.kind, ObjectKind::Text { .. });
        let add = if is_nothing { Vec::new() } else { vec![Item::Object(kept.checked()?)] };
        Ok(Transaction::replace(Vec::from_iter(self.key), add).in_step(UndoStep::Id(self.step)))
    }

    /// Returns the selection, the caret, and the line under what an input method has so far.
    pub(super) fn guides(&self) -> Vec<OverlayShape> {
        let Some((_, layout, _)) = self.object.layout() else { return Vec::new() };
        let (selection, mut guides) = (self.editor.raw_selection(), Vec::new());
        let line = |ends| OverlayShape::Line { ends, width: 1.5, color: OverlayShape::ACCENT };
        for (rect, _) in selection.geometry(&layout) {
            let color = OverlayShape::ACCENT.with_alpha(0x48);
            guides.push(OverlayShape::Patch { corners: self.corners(rect), color });
        }
        if self.editor.cursor_geometry(0.0).is_some() {
            let [top, _, _, bottom] = self.corners(selection.focus().geometry(&layout, 0.0));
            guides.push(line([top, bottom]));
        }
        if let Some(composing) = self.editor.raw_compose() {
            let [from, to] = [composing.start, composing.end]
                .map(|index| Cursor::from_byte_index(&layout, index, Default::default()));
            for (rect, _) in Selection::new(from, to).geometry(&layout) {
                let [_, _, right, left] = self.corners(rect);
                guides.push(line([left, right]));
            }
        }
        guides
    }

    fn snapshot(&self) -> Snapshot {
        let marks = self.object.text.as_ref().map(|text| text.marks.clone()).unwrap_or_default();
        (self.editor.raw_text().into(), self.editor.raw_selection().focus().index(), marks)
    }

    /// Returns where a box of the layout lies on the board.
    fn corners(&self, rect: BoundingBox) -> [WorldPoint; 4] {
        let to_world = self.object.layout().map(|(_, _, to_world)| to_world).unwrap_or_default();
        [(rect.x0, rect.y0), (rect.x1, rect.y0), (rect.x1, rect.y1), (rect.x0, rect.y1)]
            .map(|corner| to_world.transform_point(corner.into()))
    }
}
