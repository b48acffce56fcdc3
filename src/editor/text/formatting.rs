//! Keeping a text's marks and lists right while it is typed.

use std::sync::Arc;

use std::ops::Range;

use super::TextEditor;
use super::lists::{self, Replacement};
use crate::document::{Emphasis, with_driver};
use crate::editor::{Key, Modifiers};

impl TextEditor {
    /// Returns whether the selected text has an emphasis, or else whether the next letter will.
    pub(in crate::editor) fn has(&self, emphasis: Emphasis) -> bool {
        let (Some(text), range) = (&self.object.text, self.editor.raw_selection().text_range()) else {
            return false;
        };
        let chosen = self.chosen.iter().rfind(|chosen| chosen.0 == emphasis).map(|chosen| chosen.1);
        let start = range.start.min(text.content.len());
        // A letter is like the one before it, or at the start of a line like the one after it.
        let model = match text.content.as_bytes()[..start].last() {
            _ if !range.is_empty() => range,
            None | Some(b'\n') => start..start + 1,
            Some(_) => start - 1..start,
        };
        chosen.unwrap_or_else(|| text.has(emphasis, model))
    }

    pub(super) fn emphasise(&mut self, emphasis: Emphasis, is_on: bool) {
        let (Some(text), range) = (&mut self.object.text, self.editor.raw_selection().text_range()) else {
            return;
        };
        if range.is_empty() {
            self.chosen.retain(|(other, _)| !(other.is_heading() && emphasis.is_heading()));
            self.chosen.push((emphasis, is_on));
        }
        text.emphasise(range, emphasis, is_on);
    }

    /// Returns the emphases that typing gives now.
    pub(super) fn emphases(&self) -> Vec<Emphasis> {
        Emphasis::ALL.into_iter().filter(|&emphasis| self.has(emphasis)).collect()
    }

    /// Brings the object's text up to date after an edit that began no later than `from`, and gives any new
    /// letters these emphases.
    pub(super) fn take_edit(&mut self, from: usize, emphases: &[Emphasis]) {
        let (Some(text), new) = (&mut self.object.text, self.editor.raw_text()) else { return };
        let caret = self
            .editor
            .raw_compose()
            .as_ref()
            .map_or(self.editor.raw_selection().focus().index(), |composing| composing.end);
        let (old, kept) = (std::mem::replace(&mut text.content, new.into()), new.len() - caret);
        let old_end = old.floor_char_boundary(old.len().saturating_sub(kept));
        let start = new.floor_char_boundary(from.min(caret).min(old_end));
        text.marks.replace(start..old_end, caret - start);
        let first_line = start..new[start..caret].find('\n').map_or(caret, |end| start + end);
        let (bold, italic) = (text.bold, text.italic);
        for &emphasis in emphases
            .iter()
            .filter(|&&kind| !(kind == Emphasis::Bold && bold || kind == Emphasis::Italic && italic))
        {
            text.marks.set(
                if emphasis.is_heading() { first_line.clone() } else { start..caret },
                emphasis,
                true,
            );
        }
    }

    /// Returns whether the key has a meaning in a list, and was carried out.
    pub(super) fn press_in_list(&mut self, key: Key, modifiers: Modifiers) -> bool {
        let (Some(text), range) = (&self.object.text, self.editor.raw_selection().text_range()) else {
            return false;
        };
        let lines = text.lines_of(range.clone());
        let replacements = match key {
            Key::Enter if range.is_empty() && !modifiers.shift => {
                Vec::from_iter(lists::enter(&text.content, lines, range.start))
            }
            Key::Tab => lists::indent(&text.content, lines, modifiers.shift),
            _ => Vec::new(),
        };
        self.replace_all(&replacements);
        !replacements.is_empty()
    }

    pub(in crate::editor) fn toggle_list(&mut self) {
        if let Some(text) = self.object.text.as_ref().filter(|_| !self.editor.is_composing()) {
            let replacements =
                lists::toggle(&text.content, text.lines_of(self.editor.raw_selection().text_range()));
            self.undo.push(self.snapshot());
            self.replace_all(&replacements);
        }
    }

    /// The replacements are in order. The selection stays on its letters.
    fn replace_all(&mut self, replacements: &[Replacement]) {
        let Some(text) = self.object.text.as_mut().filter(|_| !replacements.is_empty()) else { return };
        let Range { mut start, mut end } = self.editor.raw_selection().text_range();
        for (old, new) in replacements.iter().rev() {
            text.content.replace_range(old.clone(), new);
            text.marks.replace(old.clone(), new.len());
            [start, end] = [start, end]
                .map(|at| if at < old.start { at } else { at.max(old.end) - old.len() + new.len() });
        }
        Arc::make_mut(&mut self.editor).set_text(&text.content);
        with_driver(Arc::make_mut(&mut self.editor), |driver| driver.select_byte_range(start, end));
    }
}
