//! The list of a board's highlights, comments and typed notes, with those that its PDFs came with.

use std::sync::Arc;

use euclid::default::Box2D;
use rayon::prelude::*;

use super::{Haystack, Index};
use crate::document::{
    Annotation, AnnotationId, AnnotationKind, Comment, ItemId, Markup, Object, ObjectKind, Page, PdfPage,
};
use crate::geometry::{Color, WorldPoint, WorldRect};
use crate::pdf::{PdfError, PdfWorkers};

/// A worker reads this many pages in one job.
const BATCH: usize = 25;

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// Pages count from 0, across the board.
    pub page: Option<usize>,
    /// It is a highlight's markup in lower case, or else "comment", "note" or "text".
    pub kind: &'static str,
    pub quote: String,
    pub comment: Comment,
    pub color: Color,
    pub bounds: WorldRect,
    pub source: NoteSource,
    /// These are the boxes of a highlight's lines, or else its own.
    lines: Vec<WorldRect>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoteSource {
    Item(ItemId),
    /// It is an annotation of the page with this id.
    Pdf(ItemId, AnnotationId),
}

impl Note {
    pub fn marks_text(&self) -> bool {
        !matches!(self.kind, "comment" | "note" | "text")
    }

    fn of_object(object: &Object, page: Option<usize>) -> Option<Self> {
        let (mut comment, bounds) =
            (object.comment.as_deref().cloned().unwrap_or_default(), object.place.bounds());
        let (mut quote, mut lines) = (String::new(), vec![bounds]);
        let (kind, color) = match (&object.kind, &object.text) {
            (ObjectKind::Highlight(highlight), _) => {
                (quote, lines) =
                    (highlight.quote.clone(), highlight.lines.iter().map(WorldRect::from_points).collect());
                (name_of(highlight.markup), object.style.color)
            }
            (ObjectKind::Note, Some(_)) => ("note", object.style.fill),
            (ObjectKind::Text { .. }, Some(text))
                if object.tags.parent.is_some() || page.is_some() || !comment.is_empty() =>
            {
                ("text", text.color)
            }
            _ => ("comment", object.style.color),
        };
        if let ("note" | "text", Some(text)) = (kind, &object.text) {
            comment = comment.under(&text.content);
        }
        let note = Self {
            page,
            kind,
            quote,
            comment,
            color,
            bounds,
            source: NoteSource::Item(object.z_key.id),
            lines,
        };
        (note.marks_text() || !note.comment.is_empty()).then_some(note)
    }

    fn of_annotation(annotation: &Annotation, number: usize, page: &Page) -> Option<Self> {
        let (mut comment, bounds) = (annotation.comment.clone(), page.place(annotation.bounds));
        let (mut quote, mut lines) = (String::new(), vec![bounds]);
        let (kind, color) = match &annotation.kind {
            AnnotationKind::Highlight { markup, lines: quads, quote: words } => {
                (quote, lines) =
                    (words.clone(), quads.iter().map(|quad| page.place(Box2D::from_points(quad))).collect());
                (name_of(*markup), annotation.color)
            }
            AnnotationKind::FreeText { .. } if annotation.fill.is_visible() => ("note", annotation.fill),
            AnnotationKind::FreeText { .. } => ("text", annotation.color),
            _ => {
                // A label or a formula's source is no comment.
                if annotation.record.as_deref().and_then(crate::store::record::own_text_in).is_some() {
                    comment = comment.first_reply();
                }
                ("comment", annotation.color)
            }
        };
        let source = NoteSource::Pdf(page.z_key.id, *annotation.ids.first()?);
        let note = Self { page: Some(number), kind, quote, comment, color, bounds, source, lines };
        (note.marks_text() || !note.comment.is_empty()).then_some(note)
    }
}

fn name_of(markup: Markup) -> &'static str {
    match markup {
        Markup::Highlight => "highlight",
        Markup::Underline => "underline",
        Markup::Strikeout => "strikeout",
        Markup::Squiggly => "squiggly",
    }
}

impl Index {
    /// Returns the notes, and the pages that could not be read. It stops early unless it `goes_on`.
    pub fn unordered_notes(
        &self,
        haystack: &Haystack,
        workers: &PdfWorkers,
        goes_on: impl Fn() -> bool + Sync,
    ) -> (Vec<Note>, Vec<(usize, PdfError)>) {
        let own =
            haystack.objects.iter().filter_map(|object| Note::of_object(object, haystack.page_of(object)));
        let (mut notes, mut failures, numbered) = (Vec::from_iter(own), Vec::new(), haystack.pdf_pages());
        let batches = Vec::from_iter(super::batches(&numbered, BATCH));
        let read = |batch: &&[(usize, &Page, &PdfPage)]| {
            let annotations = if goes_on() {
                self.annotations(batch.iter().map(|each| each.2).collect(), workers)
            } else {
                Vec::new()
            };
            Vec::from_iter(batch.iter().map(|each| each.0).zip(annotations))
        };
        for (number, annotations) in
            batches.par_iter().with_max_len(1).flat_map_iter(read).collect::<Vec<_>>()
        {
            let note = |annotation| Note::of_annotation(annotation, number, &haystack.finder.pages[number]);
            match &annotations {
                Ok(annotations) => notes.extend(annotations.iter().filter_map(note)),
                Err(error) => failures.push((number, error.clone())),
            }
        }
        (notes, failures)
    }

    /// Returns the same in reading order, and with every quotation.
    pub fn notes(
        &self,
        haystack: &Haystack,
        workers: &PdfWorkers,
        goes_on: impl Fn() -> bool + Sync,
    ) -> (Vec<Note>, Vec<(usize, PdfError)>) {
        let (mut notes, failures) = self.unordered_notes(haystack, workers, &goes_on);
        let corner = |note: &Note| note.lines[0].min;
        notes.sort_by(|a, b| {
            let [first, second] = [a, b].map(|note| note.page.unwrap_or(usize::MAX));
            first
                .cmp(&second)
                .then(corner(a).y.total_cmp(&corner(b).y))
                .then(corner(a).x.total_cmp(&corner(b).x))
        });
        notes.par_chunk_by_mut(|a, b| a.page == b.page).filter(|_| goes_on()).for_each(|notes| {
            notes[0].page.and_then(|number| self.follow_text(notes, &haystack.finder.pages[number], workers));
        });
        (notes, failures)
    }

    /// Orders one page's notes as its text runs, and looks up the quotations that are not stored.
    fn follow_text(&self, notes: &mut [Note], page: &Page, workers: &PdfWorkers) -> Option<()> {
        let lacks_quote = |note: &Note| note.marks_text() && note.quote.is_empty();
        let pdf = page.pdf().filter(|_| {
            notes.iter().any(|note| lacks_quote(note) || (notes.len() > 1 && note.marks_text()))
        })?;
        let text = self.text(&*self.entries(vec![pdf], workers).pop()?.ok()?, pdf, workers).ok()?;
        for note in notes.iter_mut().filter(|note| lacks_quote(note)) {
            let lines = note
                .lines
                .iter()
                .map(|line| Box2D::from_points([line.min, line.max].map(|corner| page.locate(corner))));
            note.quote = text.quote_within(&Vec::from_iter(lines));
        }
        notes.sort_by_cached_key(|note| {
            let (line, half) = (note.lines[0], note.lines[0].height().min(16.0) / 2.0);
            text.nearest(page.locate(WorldPoint::new(line.min.x + half, line.min.y + half)))
                .map(|(letter, _)| letter)
        });
        Some(())
    }

    /// The pages must be of one PDF.
    fn annotations(
        &self,
        pages: Vec<&PdfPage>,
        workers: &PdfWorkers,
    ) -> Vec<Result<Arc<[Annotation]>, PdfError>> {
        let known = pages.iter().map(|page| self.annotations.lock().get(&page.cache_key()).cloned().map(Ok));
        let keep = |(page, read): (&&PdfPage, Result<Vec<_>, _>)| {
            Ok(self.annotations.lock().entry(page.cache_key()).or_insert(read?.into()).clone())
        };
        known
            .collect::<Option<_>>()
            .unwrap_or_else(|| pages.iter().zip(workers.annotations(&pages)).map(keep).collect())
    }
}
