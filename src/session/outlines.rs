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
                outbox.send(Report::Outline(file.id, assets.workers.contents(&file).unwrap_or_default()));
                assets.workers.find_pages(&file);
            });
            None
        });
    }

    pub fn get(&self, file: &Attachment) -> Option<&Arc<TableOfContents>> {
        self.by_file.get(&file.id)?.as_ref()
    }

    /// Returns what a page calls itself, or else its number within its document.
    pub fn name_of(&self, layer: &DocumentLayer, number: usize) -> String {
        let label = layer.page(number).and_then(|page| self.label(page.pdf()?));
        let first = layer.page(number).map_or(0, |_| layer.page_finder().document_range(number).start);
        label.map_or_else(|| (number - first + 1).to_string(), |label| label.replace(char::is_control, " "))
    }

    /// Finds the page that has this label, or else this number, in the document of the `current` page. A
    /// number past its end, or with "#" in front, counts across the board. Both pages are counted from 0.
    pub fn find_page(&self, layer: &DocumentLayer, current: usize, typed: &str) -> Option<usize> {
        layer.page(current)?;
        let (typed, own) = (typed.trim().to_lowercase(), layer.page_finder().document_range(current));
        let has_label = |number: &usize| {
            layer
                .page(*number)
                .and_then(|page| self.label(page.pdf()?))
                .is_some_and(|label| label.to_lowercase() == typed)
        };
        own.clone().find(has_label).or_else(|| {
            let index = typed.trim_start_matches('#').trim().parse::<usize>().ok()?.checked_sub(1)?;
            let is_own = !typed.starts_with('#') && index < own.len();
            Some(if is_own { own.start + index } else { index }).filter(|&number| number < layer.page_count())
        })
    }

    fn label(&self, page: &PdfPage) -> Option<&str> {
        self.get(&page.file)?.label(page.index)
    }
}
