//! Keys with their modifiers, and how they are spelled.

use std::fmt;
use std::str::FromStr;

use crate::editor::Modifiers;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// A letter is in lower case.
    Character(char),
    Function(u8),
    Escape,
    Enter,
    Tab,
    Backspace,
    Delete,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
}

/// The first name of each is the one shown.
const NAMES: [(&str, Key); 18] = [
    ("Esc", Key::Escape),
    ("Escape", Key::Escape),
    ("Enter", Key::Enter),
    ("Return", Key::Enter),
    ("Tab", Key::Tab),
    ("Backspace", Key::Backspace),
    ("Delete", Key::Delete),
    ("Del", Key::Delete),
    ("Home", Key::Home),
    ("End", Key::End),
    ("PageUp", Key::PageUp),
    ("PageDown", Key::PageDown),
    ("Left", Key::Left),
    ("Right", Key::Right),
    ("Up", Key::Up),
    ("Down", Key::Down),
    ("plus", Key::Character('+')),
    ("minus", Key::Character('-')),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Chord {
    key: Key,
    modifiers: Modifiers,
}

impl Chord {
    /// Layouts differ in which signs need Shift, so it does not count for a sign.
    pub fn new(key: Key, mut modifiers: Modifiers) -> Self {
        modifiers.shift &= !matches!(key, Key::Character(sign) if !sign.is_alphanumeric());
        Self { key, modifiers }
    }

    pub fn key(self) -> Key {
        self.key
    }
}

impl FromStr for Chord {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut plain: String = text.to_lowercase().split_whitespace().collect();
        if plain == "+" || plain.ends_with("++") {
            plain.replace_range(plain.len() - 1.., "plus");
        }
        let (mut parts, mut modifiers) = (plain.split('+'), Modifiers::default());
        let name = parts.next_back().unwrap_or_default();
        for part in parts {
            *match part {
                "ctrl" | "control" | "cmd" => &mut modifiers.command,
                "shift" => &mut modifiers.shift,
                "alt" | "option" => &mut modifiers.alt,
                _ => return Err(format!("\"{part}\" in \"{text}\" is not Ctrl, Shift or Alt")),
            } = true;
        }
        let named = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|named| named.1);
        let function = || {
            name.strip_prefix('f')?.parse().ok().filter(|number| (1..=24).contains(number)).map(Key::Function)
        };
        let key =
            named.or_else(function).or(name.parse().ok().filter(char::is_ascii_graphic).map(Key::Character));
        key.map(|key| Self::new(key, modifiers)).ok_or_else(|| {
            format!("\"{text}\" is not a key; write one like \"P\", \"Ctrl+Shift+Z\", \"F5\" or \"PageDown\"")
        })
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Modifiers { command, alt, shift } = self.modifiers;
        let command_name = if cfg!(target_os = "macos") { "Cmd+" } else { "Ctrl+" };
        for (is_held, name) in [(command, command_name), (alt, "Alt+"), (shift, "Shift+")] {
            out.write_str(if is_held { name } else { "" })?;
        }
        match (self.key, NAMES.iter().find(|named| named.1 == self.key)) {
            (_, Some((name, _))) => out.write_str(name),
            (Key::Character(letter), _) => write!(out, "{}", letter.to_ascii_uppercase()),
            (Key::Function(number), _) => write!(out, "F{number}"),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_reads_the_same_however_it_is_spelled() {
        let parse = |text: &str| text.parse::<Chord>();
        for spellings in
            [["Ctrl+plus", " control + +", "shift+CMD++"], ["Alt+Esc", "option+escape", "ALT+ESC"]]
        {
            let first = parse(spellings[0]).unwrap();
            assert_eq!(spellings.map(parse), [Ok(first), Ok(first), Ok(first)]);
            assert_eq!(parse(&first.to_string()), Ok(first));
        }
        assert_ne!(parse("Shift+A"), parse("A"));
        assert!(["", "F25", "Ctrl+", "Super+A", "é"].iter().all(|text| parse(text).is_err()));
    }
}
