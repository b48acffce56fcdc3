//! What the editing keys do to a text.

use parley::{Layout, PlainEditorDriver};

use crate::editor::{Key, Modifiers};

/// It goes in the order of the text, in which left is forward for a right-to-left script.
fn step_by_word(driver: &mut PlainEditorDriver<'_, ()>, is_right: bool, extends: bool) {
    let selection = *driver.editor.raw_selection();
    let (layout, focus) = (driver.layout(), selection.focus());
    let is_forward = is_right != layout.is_rtl();
    let focus =
        if is_forward { focus.next_logical_word(layout) } else { focus.previous_logical_word(layout) };
    driver.set_selection(if extends { selection.extend(focus) } else { focus.into() });
}

/// `shown` is the layout on the board, whose lines may break elsewhere than the editor's own.
pub(super) fn press_key(
    driver: &mut PlainEditorDriver<'_, ()>,
    shown: &Layout<()>,
    key: Key,
    modifiers: Modifiers,
) {
    let selection = *driver.editor.raw_selection();
    let Modifiers { shift, command, alt } = modifiers;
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
        (Key::Up, _) => driver.set_selection(selection.previous_line(shown, shift)),
        (Key::Down, _) => driver.set_selection(selection.next_line(shown, shift)),
        (Key::Home, false) if command => driver.move_to_text_start(),

        (Key::Home, true) if command => driver.select_to_text_start(),
        (Key::Home, _) => driver.set_selection(selection.line_start(shown, shift)),
        (Key::End, false) if command => driver.move_to_text_end(),

        (Key::End, true) if command => driver.select_to_text_end(),
        (Key::End, _) => driver.set_selection(selection.line_end(shown, shift)),
        _ => {}
    }
}
