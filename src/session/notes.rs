//! The list of the board's notes, which is kept up to date while it is being shown.

use std::sync::Arc;

use super::Session;
use super::reports::Report;
use crate::editor::Destination;
use crate::search::{Haystack, Index, Note};

#[derive(Default)]
pub struct NoteList {
    pub notes: Arc<[Note]>,
    pub unreadable_pages: usize,
    /// It changes whenever the list does, or goes out of date.
    pub revision: u64,
    pub is_reading: bool,
    is_current: bool,
    /// The reader stops once this is the only owner left.
    index: Arc<Index>,
}

impl NoteList {
    pub(super) fn outdate(&mut self) {
        self.revision += u64::from(std::mem::take(&mut self.is_current));
    }

    pub(super) fn receive(&mut self, notes: Vec<Note>, unreadable_pages: usize) {
        (self.notes, self.unreadable_pages, self.is_reading, self.revision) =
            (notes.into(), unreadable_pages, false, self.revision + 1);
    }
}

impl Session {
    /// Has the list read again in the background if the board has changed.
    pub fn refresh_notes(&mut self) {
        let list = &mut self.note_list;
        if list.is_current || list.is_reading {
            return;
        }
        (list.is_current, list.is_reading) = (true, true);
        let (haystack, index) = (Haystack::of(self.editor.board.layer()), list.index.clone());
        let (assets, outbox) = (self.host.assets.clone(), self.outbox.clone());
        std::thread::spawn(move || {
            let (notes, failures) = index.notes(&haystack, &assets.workers, || Arc::strong_count(&index) > 1);
            outbox.send(Report::Notes(notes, failures.len()));
        });
    }

    pub fn show_note(&mut self, note: &Note) {
        self.editor.go_to(Destination::Reveal(note.bounds));
        self.editor.select_note(note.source, note.bounds);
    }
}
