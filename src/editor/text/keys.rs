//! What the editing keys do to a text.

use parley::PlainEditorDriver;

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

pub(super) fn press_key(driver: &mut PlainEditorDriver<'_, ()>, key: Key, modifiers: Modifiers) {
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
