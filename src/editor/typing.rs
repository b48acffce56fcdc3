//! Typing in a text, a note or a shape's label. Every keystroke is an edit, and so is saved, and
//! together they are one undo step.

use parley::{BoundingBox, Cursor, PlainEditor, PlainEditorDriver, Selection};

use super::spot::PointerSample;
use super::{Editor, Key, Modifiers, Tool, Typed};
use crate::document::{
    Align, Invalid, Item, ItemKey, MAX_TEXT_BYTES, Object, ObjectKind, Restyle, with_driver,
};
use crate::geometry::{Color, Placement, Transform, WorldPoint, WorldRect, WorldSize};
use crate::render::OverlayShape;

/// In logical pixels: a new note's side, and the width at which long pasted text wraps.
const NOTE_SIDE: f64 = 200.0;
const PASTED_WIDTH: f64 = 640.0;
const MOST_WORDINGS: usize = 100;

pub(super) struct Typing {
    /// `None` while there is nothing to keep.
    key: Option<ItemKey>,
    object: Object,
    editor: PlainEditor<()>,
    /// For undo and redo within the text, a word at a time.
    earlier: Vec<Wording>,
    later: Vec<Wording>,
    is_in_word: bool,
}

/// The text, and the caret's place in it.
type Wording = (String, usize);

impl Typing {
    fn new(key: Option<ItemKey>, object: Object) -> Option<Self> {
        let mut editor = object.text.as_ref()?.editor(object.wrap_width());
        with_driver(&mut editor, |driver| driver.move_to_text_end());
        Some(Self { key, object, editor, earlier: Vec::new(), later: Vec::new(), is_in_word: false })
    }

    pub fn object(&self) -> &Object {
        &self.object
    }

    fn wording(&self) -> Wording {
        (self.editor.raw_text().into(), self.editor.raw_selection().focus().index())
    }

    fn remember(&mut self, before: Wording) {
        if !self.is_in_word {
            self.earlier.drain(..self.earlier.len().saturating_sub(MOST_WORDINGS));
            self.earlier.push(before);
        }
        self.later.clear();
    }

    /// From the layout's own space.
    fn to_world(&self) -> Transform {
        self.object.layout().map(|layout| layout.2).unwrap_or_default()
    }

    /// `select` gets the selection so far, the layout that is shown, and the point in that.
    fn select_at(
        &mut self,
        at: WorldPoint,
        select: impl FnOnce(&Selection, &parley::Layout<()>, f32, f32) -> Selection,
    ) {
        let Some((_, layout, to_world)) = self.object.layout().filter(|_| !self.editor.is_composing()) else {
            return;
        };
        let (x, y) = to_world.inverse().unwrap_or_default().transform_point(at).to_f32().to_tuple();
        let selection = select(self.editor.raw_selection(), layout, x, y);
        with_driver(&mut self.editor, |driver| driver.set_selection(selection));
    }

    fn corners(&self, rect: BoundingBox) -> [WorldPoint; 4] {
        let to_world = self.to_world();
        [(rect.x0, rect.y0), (rect.x1, rect.y0), (rect.x1, rect.y1), (rect.x0, rect.y1)]
            .map(|corner| to_world.transform_point(corner.into()))
    }

    pub fn guides(&self) -> Vec<OverlayShape> {
        let Some((_, layout, _)) = self.object.layout() else { return Vec::new() };
        let selected = self.editor.raw_selection().geometry(layout).into_iter();
        let mut guides: Vec<_> = selected
            .map(|(rect, _)| OverlayShape::Patch {
                corners: self.corners(rect),
                color: OverlayShape::ACCENT.with_alpha(0x48),
            })
            .collect();
        let line = |ends| OverlayShape::Line { ends, width: 1.5, color: OverlayShape::ACCENT };
        guides.extend(
            self.editor
                .cursor_geometry(0.0)
                .map(|_| self.corners(self.editor.raw_selection().focus().geometry(layout, 0.0)))
                .map(|[top, _, _, bottom]| line([top, bottom])),
        );
        if let Some(composing) = self.editor.raw_compose() {
            let [from, to] = [composing.start, composing.end]
                .map(|index| Cursor::from_byte_index(layout, index, Default::default()));
            let underlined =
                Selection::new(from, to).geometry(layout).into_iter().map(|(rect, _)| self.corners(rect));
            guides.extend(underlined.map(|[_, _, right, left]| line([left, right])));
        }
        guides
    }
}

impl Editor {
    pub fn is_typing(&self) -> bool {
        self.typing.is_some()
    }

    /// Where an input method should show its choices.
    pub fn caret(&self) -> Option<WorldRect> {
        self.typing
            .as_ref()
            .map(|typing| WorldRect::from_points(typing.corners(typing.editor.ime_cursor_area())))
    }

    pub fn typed_selection(&self) -> Option<&str> {
        self.typing.as_ref()?.editor.selected_text()
    }

    /// The topmost text or note at a point. With the text tool, a shape's middle counts too.
    pub(super) fn text_holder_at(&self, at: WorldPoint, tool: Tool) -> Option<ItemKey> {
        let mut holders = Vec::new();
        self.layer.query(WorldRect::new(at, at), |key, item| {
            let Some(object) = item.object().filter(|object| !object.tags.locked) else { return };
            let holds = match object.kind {
                ObjectKind::Note => object.place.contains(at),
                _ if tool == Tool::Note || object.kind.is_image() => false,
                ObjectKind::Text { .. } | ObjectKind::Line(_) => {
                    object.text.is_some() && object.text_box().contains(at)
                }
                _ => Placement { size: object.place.size / 2.0, ..object.place }.contains(at),
            };
            holders.extend(holds.then_some((object.z_key, key)));
        });
        holders.into_iter().max().map(|holder| holder.1)
    }

    /// In `rect`, or of the usual size if that is a point.
    pub(super) fn start_text(&mut self, tool: Tool, rect: WorldRect, pixel: f64) {
        self.deselect();
        let (style, is_point) = (self.kit.style(tool, pixel), rect.width() < 24.0 * pixel);
        let text = self.kit.text(pixel, if tool == Tool::Note { Color::INK } else { style.color });
        let (figure, place) = match tool {
            Tool::Note if is_point => (
                ObjectKind::Note,
                Placement { centre: rect.min, size: WorldSize::splat(NOTE_SIDE * pixel), angle: 0.0 },
            ),
            Tool::Note => (ObjectKind::Note, Placement::upright(rect)),
            // The pointer is at the middle of the first line.
            _ if is_point => (
                ObjectKind::Text { wraps: false },
                Placement { centre: rect.min - euclid::vec2(0.0, text.size * 0.625), ..Placement::default() },
            ),
            _ => (ObjectKind::Text { wraps: true }, Placement::upright(rect)),
        };
        if !self.read_only {
            let object =
                Object { text: Some(text), ..Object::new(self.layer.ids().allocate(), figure, place, style) };
            self.typing = Typing::new(None, object);
            self.keep_typed();
        }
    }

    pub(super) fn edit_text(&mut self, key: ItemKey) {
        let Some(mut object) = self
            .layer
            .get(key)
            .and_then(Item::object)
            .filter(|_| !self.read_only)
            .map(|object| Object::clone(object))
        else {
            return;
        };
        self.deselect();
        if object.text.is_none() {
            let color = Some(object.style.color).filter(|color| color.is_visible()).unwrap_or(Color::INK);
            object.text =
                Some(crate::document::Text { align: Align::Center, ..self.kit.text(self.pixel(), color) });
            object = object.fitted();
        }
        self.typing = Typing::new(Some(key), object);
    }

    /// Returns whether the press is within the text being typed.
    pub(super) fn press_in_text(&mut self, spot: PointerSample, is_double: bool) -> bool {
        let is_inside =
            |typing: &&mut Typing| typing.object.text_box().inflate(6.0 * spot.pixel).contains(spot.at);
        let Some(typing) = self.typing.as_mut().filter(is_inside) else { return false };
        typing.select_at(spot.at, |selection, layout, x, y| match (is_double, spot.shift) {
            (true, _) => Selection::word_from_point(layout, x, y),
            (_, true) => selection.shift_click_extension(layout, x, y),
            _ => Selection::from_point(layout, x, y),
        });
        true
    }

    pub(super) fn drag_in_text(&mut self, at: WorldPoint) {
        if let Some(typing) = &mut self.typing {
            typing.select_at(at, |selection, layout, x, y| selection.extend_to_point(layout, x, y));
        }
    }

    pub(super) fn type_in(&mut self, typed: &Typed) {
        let Some(typing) = &mut self.typing else {
            if let Typed::Text(pasted) = typed {
                self.paste_text(pasted);
            }
            return;
        };
        match typed {
            Typed::Key(Key::Escape, _) | Typed::Key(Key::Enter, Modifiers { command: true, .. }) => {
                return self.stop_typing();
            }
            Typed::Text(text) if text.len() + typing.editor.raw_text().len() > MAX_TEXT_BYTES => {
                return self.refuse(Invalid::TextLength);
            }
            // An input method answers each move of the caret with this, and it must not move the view back.
            Typed::Composing(text, _) if text.is_empty() && !typing.editor.is_composing() => return,
            _ => {}
        }
        let (before, was_composing) = (typing.wording(), typing.editor.is_composing());
        let is_letter =
            matches!(typed, Typed::Text(text) if text.chars().count() == 1 && !text.trim().is_empty());
        typing.is_in_word = was_composing || (typing.is_in_word && is_letter);
        with_driver(&mut typing.editor, |driver| match typed {
            Typed::Text(text) => {
                driver.clear_compose();
                driver.insert_or_replace_selection(&crate::document::normalize_text(text));
            }
            Typed::Composing(text, _) if text.is_empty() => driver.clear_compose(),
            Typed::Composing(text, cursor) => driver.set_compose(text, *cursor),
            Typed::Key(_, _) if driver.editor.is_composing() => {}
            Typed::Key(key, modifiers) => press_key(driver, *key, *modifiers),
        });
        if before.0 != typing.editor.raw_text() {
            typing.remember(before);
            typing.is_in_word = matches!(typed, Typed::Text(_));
            self.keep_typed();
        }
        if let Some(centre) = self.caret().and_then(|caret| self.centre_that_shows(caret)) {
            self.camera.look_at(centre, self.camera.zoom());
        }
    }

    /// Undoes or redoes a word of the text being typed. Returns whether there was one.
    pub(super) fn retype(&mut self, undoes: bool) -> bool {
        let Some(typing) = &mut self.typing else { return false };
        let now = typing.wording();
        let (from, to) = if undoes {
            (&mut typing.earlier, &mut typing.later)
        } else {
            (&mut typing.later, &mut typing.earlier)
        };
        let Some((text, caret)) = from.pop() else { return false };
        to.push(now);
        typing.is_in_word = false;
        typing.editor.set_text(&text);
        with_driver(&mut typing.editor, |driver| driver.move_to_byte(caret));
        self.keep_typed();
        true
    }

    fn paste_text(&mut self, text: &str) {
        let (at, pixel) = (self.spot(), self.pixel());
        let width =
            if text.lines().any(|line| line.chars().count() > 70) { PASTED_WIDTH * pixel } else { 0.0 };
        self.start_text(Tool::Text, WorldRect::from_origin_and_size(at, (width, 0.0).into()), pixel);
        if self.typing.is_some() {
            // The view stays where the text begins.
            let camera = self.camera;
            self.type_in(&Typed::Text(text.trim_end().into()));
            self.camera = camera;
            let key = self.typing.as_ref().and_then(|typing| typing.key);
            self.stop_typing();
            self.select(key);
        }
    }

    pub(super) fn restyle_typing(&mut self, restyle: Restyle) {
        if let Some(typing) = &mut self.typing {
            typing.object = restyle.apply_to(typing.object.clone());
            self.keep_typed();
        }
    }

    /// Puts the text as it now stands on the board.
    fn keep_typed(&mut self) {
        let Some(mut typing) = self.typing.take() else { return };
        let content = typing.editor.raw_text().to_owned();
        let is_blank = content.trim().is_empty();
        typing.object.text.iter_mut().for_each(|text| text.content.clone_from(&content));
        typing.object = typing.object.fitted();
        typing
            .object
            .text
            .iter()
            .for_each(|text| text.configure(&mut typing.editor, typing.object.wrap_width()));
        with_driver(&mut typing.editor, |_| ());

        let mut kept = typing.object.clone();
        kept.text.take_if(|_| is_blank && kept.kind.is_shape());
        let is_nothing = is_blank && matches!(kept.kind, ObjectKind::Text { .. });
        match kept.checked() {
            Ok(kept) => {
                typing.key = self
                    .replace(
                        typing.key.into_iter().collect(),
                        (!is_nothing).then_some(Item::Object(kept)).into_iter().collect(),
                    )
                    .pop()
            }
            Err(cause) => self.refuse(cause),
        }
        self.typing = Some(typing);
    }

    pub(super) fn stop_typing(&mut self) {
        if self.typing.take().is_some() {
            self.history.end_step();
        }
    }
}

/// In the order of the text, in which left is forward for a right-to-left script.
fn step_by_word(driver: &mut PlainEditorDriver<'_, ()>, is_right: bool, extends: bool) {
    let selection = *driver.editor.raw_selection();
    let (layout, focus) = (driver.layout(), selection.focus());
    let focus = if is_right != layout.is_rtl() {
        focus.next_logical_word(layout)
    } else {
        focus.previous_logical_word(layout)
    };
    driver.set_selection(if extends { selection.extend(focus) } else { focus.into() });
}

fn press_key(driver: &mut PlainEditorDriver<'_, ()>, key: Key, Modifiers { shift, command, alt }: Modifiers) {
    let by_word = command || alt;
    match (key, shift) {
        (Key::Character('a'), _) => driver.select_all(),
        (Key::Enter, _) => driver.insert_or_replace_selection("\n"),
        (Key::Tab, _) => driver.insert_or_replace_selection("    "),
        (Key::Backspace, _) if by_word => driver.backdelete_word(),
        (Key::Backspace, _) => driver.backdelete(),
        (Key::Delete, _) if by_word => driver.delete_word(),
        (Key::Delete, _) => driver.delete(),
        (Key::Left | Key::Right, _) if by_word => step_by_word(driver, key == Key::Right, shift),
        (Key::Left, false) => driver.move_left(),

        (Key::Left, true) => driver.select_left(),

        (Key::Right, false) => driver.move_right(),

        (Key::Right, true) => driver.select_right(),
        (Key::Up, false) => driver.move_up(),
        (Key::Up, true) => driver.select_up(),
        (Key::Down, false) => driver.move_down(),
        (Key::Down, true) => driver.select_down(),
        (Key::Home, false) if command => driver.move_to_text_start(),
        (Key::Home, false) => driver.move_to_line_start(),
        (Key::Home, true) if command => driver.select_to_text_start(),
        (Key::Home, true) => driver.select_to_line_start(),
        (Key::End, false) if command => driver.move_to_text_end(),
        (Key::End, false) => driver.move_to_line_end(),
        (Key::End, true) if command => driver.select_to_text_end(),
        (Key::End, true) => driver.select_to_line_end(),
        _ => {}
    }
}
