//! From winit's keys to the editor's.

use winit::event::KeyEvent;
use winit::keyboard::{Key as Logical, ModifiersState, NamedKey, PhysicalKey};

use crate::editor::{self, Input, Key, Modifiers, Shortcut};

pub(super) fn modifiers(state: ModifiersState) -> Modifiers {
    Modifiers {
        shift: state.shift_key(),
        command: if cfg!(target_os = "macos") { state.super_key() } else { state.control_key() },
    }
}

pub(super) fn space(event: &KeyEvent) -> Option<Input> {
    (event.logical_key == NamedKey::Space).then(|| Input::Space(event.state.is_pressed()))
}

/// Latin layouts follow the printed letter, and others the key's position. So do the digits, which
/// some layouts shift.
pub(super) fn shortcut(event: &KeyEvent, modifiers: Modifiers) -> Option<Shortcut> {
    let printed = match &event.logical_key {
        _ if !event.state.is_pressed() => return None,
        Logical::Character(text) => text
            .chars()
            .next()
            .filter(char::is_ascii)
            .map(|letter| Key::Character(letter.to_ascii_lowercase())),
        Logical::Named(NamedKey::Escape) => Some(Key::Escape),
        Logical::Named(NamedKey::PageUp) => Some(Key::PageUp),
        Logical::Named(NamedKey::PageDown) => Some(Key::PageDown),
        Logical::Named(NamedKey::ArrowLeft) => Some(Key::Left),
        Logical::Named(NamedKey::ArrowRight) => Some(Key::Right),
        Logical::Named(NamedKey::ArrowUp) => Some(Key::Up),
        Logical::Named(NamedKey::ArrowDown) => Some(Key::Down),
        Logical::Named(NamedKey::F3) => Some(Key::F3),
        _ => return None,
    };

    let by_position = position(event.physical_key)
        .filter(|letter| printed.is_none() || letter.is_ascii_digit())
        .map(Key::Character);
    let shortcut = printed.into_iter().chain(by_position).find_map(|key| editor::shortcut(key, modifiers));
    // A held key must not count as the second try that overrides a warning.
    shortcut.filter(|shortcut| !event.repeat || matches!(shortcut, Shortcut::Editor(_)))
}

/// What a US keyboard has there. winit names these keys `KeyA` and `Digit0`.
fn position(key: PhysicalKey) -> Option<char> {
    let PhysicalKey::Code(code) = key else { return None };
    let name = format!("{code:?}").to_ascii_lowercase();
    name.strip_prefix("key").or(name.strip_prefix("digit"))?.parse().ok()
}
