//! From winit's keys to the editor's.

use winit::event::KeyEvent;
use winit::keyboard::{Key as Logical, KeyCode, ModifiersState, NamedKey, PhysicalKey};

use winit::platform::modifier_supplement::KeyEventExtModifierSupplement;

use crate::document::Emphasis;
use crate::editor::{AppCommand, Chord, Command, Key, Modifiers, Preferences, Typed};

/// Greek starts here, after the Latin letters and their accents.
const FIRST_NON_LATIN: char = '\u{370}';

pub fn modifiers(state: ModifiersState) -> Modifiers {
    let command = if cfg!(target_os = "macos") { state.super_key() } else { state.control_key() };
    Modifiers { shift: state.shift_key(), command, alt: state.alt_key() }
}

pub fn is_space(event: &KeyEvent) -> bool {
    event.logical_key == NamedKey::Space
}

/// Returns what a key may stand for, the likelier first. Latin layouts follow the printed letter, and others
/// the key's position. So do the digits, which some layouts shift.
fn readings(event: &KeyEvent) -> impl Iterator<Item = Key> {
    let printed = match &event.logical_key {
        Logical::Character(text) => text
            .chars()
            .next()
            .filter(|letter| letter.is_ascii() && !is_on_non_latin_layout(event))
            .map(|letter| Key::Character(letter.to_ascii_lowercase())),
        // winit names these keys as the settings do, but for "ArrowLeft" and the like.
        Logical::Named(key) => {
            format!("{key:?}").trim_start_matches("Arrow").parse::<Chord>().ok().map(Chord::key)
        }
        _ => None,
    };
    let is_character = matches!(event.logical_key, Logical::Character(_) | Logical::Dead(_));
    let by_position = position(event.physical_key)
        .filter(|letter| is_character && (printed.is_none() || letter.is_ascii_digit()));
    printed.into_iter().chain(by_position.map(Key::Character))
}

/// Returns whether it is a letter's key on a layout without Latin letters, whose signs there are no
/// shortcuts.
fn is_on_non_latin_layout(event: &KeyEvent) -> bool {
    let Logical::Character(plain) = event.key_without_modifiers() else { return false };
    match (position(event.physical_key), &*plain) {
        // Hebrew and Greek have too few letters for these keys.
        (Some('q'), "/" | ";") | (Some('w'), "'") => true,
        (Some('a'..='z'), plain) => plain.chars().any(|letter| letter >= FIRST_NON_LATIN),
        _ => false,
    }
}

pub fn command(event: &KeyEvent, modifiers: Modifiers, preferences: &Preferences) -> Option<AppCommand> {
    if !event.state.is_pressed() {
        return None;
    }
    let command = readings(event).find_map(|key| preferences.command(Chord::new(key, modifiers)));
    // A held key must not count as the second try that overrides a warning.
    command.filter(|command| !event.repeat || matches!(command, AppCommand::Editor(_)))
}

/// Returns what the key does to text that is being typed. `None` leaves it to the shortcuts.
pub fn typed(event: &KeyEvent, modifiers: Modifiers) -> Option<Typed> {
    // AltGr arrives as Ctrl and Alt on Windows.
    let is_command = modifiers.command && !modifiers.alt;
    match readings(event).next() {
        Some(key @ Key::Character('a')) if is_command => Some(Typed::Key(key, modifiers)),
        Some(Key::Enter) if modifiers.alt && !modifiers.command => None,
        Some(Key::Function(_) | Key::PageUp | Key::PageDown) => None,
        Some(Key::Character(_)) | None if is_command => None,
        Some(Key::Character(_)) | None => {
            Some(Typed::Text(event.text.as_deref().unwrap_or_default().replace(char::is_control, "")))
        }
        Some(key) => Some(Typed::Key(key, modifiers)),
    }
}

/// Returns the style that a key switches while a text is being typed.
pub fn text_style(event: &KeyEvent, modifiers: Modifiers) -> Option<Command> {
    let style = |key| match (key, modifiers.shift) {
        (Key::Character('b'), false) => Some(Command::Toggle(Emphasis::Bold)),
        (Key::Character('i'), false) => Some(Command::Toggle(Emphasis::Italic)),
        (Key::Character('u'), false) => Some(Command::Toggle(Emphasis::Underline)),
        (Key::Character('x'), true) => Some(Command::Toggle(Emphasis::Strikethrough)),
        (Key::Character('c'), true) => Some(Command::Toggle(Emphasis::Code)),
        (Key::Character('1'), _) => Some(Command::Toggle(Emphasis::Heading)),
        (Key::Character('2'), _) => Some(Command::Toggle(Emphasis::Subheading)),
        (Key::Character('8'), _) => Some(Command::ToggleList),
        _ => None,
    };
    readings(event)
        .find_map(style)
        .filter(|_| modifiers.command && !modifiers.alt && event.state.is_pressed())
}

/// Returns what a US keyboard has there. winit names these keys `KeyA` and `Digit0`.
fn position(key: PhysicalKey) -> Option<char> {
    let PhysicalKey::Code(code) = key else { return None };
    let signs = [
        (KeyCode::BracketLeft, '['),
        (KeyCode::BracketRight, ']'),
        (KeyCode::Comma, ','),
        (KeyCode::Minus, '-'),
        (KeyCode::Equal, '='),
    ];
    let name = format!("{code:?}").to_ascii_lowercase();
    let letter =
        name.strip_prefix("key").or(name.strip_prefix("digit")).and_then(|letter| letter.parse().ok());
    letter.or(signs.into_iter().find(|sign| sign.0 == code).map(|sign| sign.1))
}
