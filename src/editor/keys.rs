//! What each key does.

use super::{Command, Modifiers, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// In lower case.
    Character(char),
    Escape,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
    F3,
}

/// All but the first are the window's to carry out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    Editor(Command),
    NewBoard,
    OpenBoard,
    NameBoard,
    Import,
    Inspect,
    Quit,
}

pub fn shortcut(key: Key, Modifiers { shift, command }: Modifiers) -> Option<Shortcut> {
    use Key::Character;
    Some(Shortcut::Editor(match (command, key) {
        (true, Character('n')) => return Some(Shortcut::NewBoard),
        (true, Character('o')) => return Some(Shortcut::OpenBoard),
        (true, Character('s')) => return Some(Shortcut::NameBoard),
        (true, Character('i')) => return Some(Shortcut::Import),
        (true, Character('q')) => return Some(Shortcut::Quit),
        (false, Key::F3) => return Some(Shortcut::Inspect),
        (true, Character('z')) if !shift => Command::Undo,
        (true, Character('z' | 'y')) => Command::Redo,
        (true, Character('+' | '=')) => Command::Zoom { notches: 2, at_pointer: true },
        (true, Character('-' | '_')) => Command::Zoom { notches: -2, at_pointer: true },
        (true, Character('0')) => Command::ActualSize,
        (false, Character('1')) if shift => Command::FitAll,
        (false, Character('p')) => Command::Choose(Tool::Pen),
        (false, Character('e')) => Command::Choose(Tool::Eraser),
        (false, Character('h')) => Command::Choose(Tool::Hand),
        (false, Key::Escape) => Command::Cancel,
        (false, Key::PageUp) => Command::StepPage(-1),
        (false, Key::PageDown) => Command::StepPage(1),
        (false, Key::Left) => Command::Nudge(1, 0),
        (false, Key::Right) => Command::Nudge(-1, 0),
        (false, Key::Up) => Command::Nudge(0, 1),
        (false, Key::Down) => Command::Nudge(0, -1),
        _ => return None,
    }))
}
