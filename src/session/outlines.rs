//! The outlines and page labels of the board's PDFs, each read once its pages are looked at.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::reports::{Outbox, Report};
use crate::document::{Attachment, DocumentLayer, PdfPage};
use crate::pdf::TableOfContents;
use crate::render::Assets;

#[derive(Default)]
pub struct Outlines {
    /// They are kept by the PDF's id. `None` is on its way.
    pub(super) by_file: FxHashMap<i64, Option<Arc<TableOfContents>>>,
}

impl Outlines {
    pub fn known_count(&self) -> usize {
        self.by_file.values().flatten().count()
    }

    pub(super) fn request(&mut self, file: &Arc<Attachment>, assets: &Arc<Assets>, outbox: &Outbox) {
        self.by_file.entry(file.id).or_insert_with(|| {
            let (file, outbox, assets) = (file.clone(), outbox.clone(), assets.clone());
            // A PDF that cannot be read says so on its pages.
            std::thread::spawn(move || {
                outbox.send(Report::Outline(file.id, assets.workers.contents(&file).unwrap_or_default()))
            });
            None
        });
    }

    pub fn get(&self, file: &Attachment) -> Option<&Arc<TableOfContents>> {
        self.by_file.get(&file.id)?.as_ref()
    }

    /// Returns what a page calls itself, if that is known and is not simply its number on the board.
    pub fn label_of(&self, layer: &DocumentLayer, number: usize) -> Option<String> {
        let label = self.label(layer.page(number)?.pdf()?)?;
        (*label != (number + 1).to_string()).then(|| label.replace(char::is_control, " "))
    }

    /// Finds the page that has this label in the same PDF as the `current` page, or else this number
    /// on the board. "#" in front asks for the number. Both pages are counted from 0.
    pub fn find_page(&self, layer: &DocumentLayer, current: usize, typed: &str) -> Option<usize> {
        let (typed, file) = (typed.trim().to_lowercase(), layer.page(current)?.pdf().map(|pdf| pdf.file.id));
        let has_label = |pdf: &PdfPage| {
            Some(pdf.file.id) == file && self.label(pdf).is_some_and(|label| label.to_lowercase() == typed)
        };
        layer.pages().position(|(_, page)| page.pdf().is_some_and(has_label)).or_else(|| {
            let number: usize = typed.trim_start_matches('#').trim().parse().ok()?;
            (1..=layer.page_count()).contains(&number).then(|| number - 1)
        })
    }

    fn label(&self, page: &PdfPage) -> Option<&String> {
        self.get(&page.file)?.labels.get(page.index as usize).filter(|label| !label.is_empty())
    }
}
