//! The annotations that a board's PDFs came with. They stay in their PDF, and are no items, until one is
//! edited.
//! Those of a page are known once its items have been extracted.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ops::items_of_annotation;
use super::{Board, PICK_RADIUS};
use crate::document::{Annotation, AnnotationId, Drawable, ExtractedPage, ItemId, LoadedItems, Page};
use crate::geometry::hit::Sweep;
use crate::geometry::{WorldPoint, WorldRect};

/// Past this many pages, those that are out of view are forgotten.
const MOST_PAGES: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnnotationRef {
    pub page: ItemId,
    pub id: AnnotationId,
}

/// They outlast the page's extracted items, which go at each edit of an annotation.
#[derive(Default)]
pub(super) struct KnownAnnotations(FxHashMap<ItemId, PageAnnotations>);

struct PageAnnotations {
    file: i64,
    is_protected: bool,
    all: Arc<[Annotation]>,
}

impl Board {
    pub(super) fn remember_annotations(&mut self, ExtractedPage { page, content, .. }: &ExtractedPage) {
        let Some(pdf) = page.pdf() else { return };
        let known = PageAnnotations {
            file: pdf.file.id,
            is_protected: content.is_protected,
            all: content.annotations.clone(),
        };
        self.annotations.0.insert(page.z_key.id, known);
    }

    pub(super) fn forget_annotations_outside(&mut self, keep: WorldRect) {
        if self.annotations.0.len() > MOST_PAGES {
            let layer = &self.layer;
            self.annotations
                .0
                .retain(|&id, _| layer.page_with_id(id).is_some_and(|(_, page)| page.rect.intersects(&keep)));
        }
    }

    pub(crate) fn is_protected(&self, page: &Page) -> bool {
        self.annotations.0.get(&page.z_key.id).is_some_and(|known| known.is_protected)
    }

    /// They go from the bottom up.
    pub(crate) fn annotations_on<'a>(&'a self, page: &'a Page) -> impl Iterator<Item = &'a Annotation> {
        let known = self
            .annotations
            .0
            .get(&page.z_key.id)
            .zip(page.pdf())
            .filter(|(known, pdf)| known.file == pdf.file.id);
        known.into_iter().flat_map(|(known, pdf)| {
            known
                .all
                .iter()
                .filter(|annotation| pdf.removed_annotations.binary_search(&annotation.ids[0]).is_err())
        })
    }

    pub(crate) fn annotation(
        &self,
        AnnotationRef { page, id }: AnnotationRef,
    ) -> Option<(&Arc<Page>, &Annotation)> {
        let (_, page) = self.layer.page_with_id(page)?;
        Some((page, self.annotations_on(page).find(|annotation| annotation.ids[0] == id)?))
    }

    /// Returns the annotations in `area` that `passes` accepts, given what they would become as items.
    pub(crate) fn find_annotations(
        &self,
        area: WorldRect,
        passes: impl Fn(&[Drawable<'_>]) -> bool,
    ) -> Vec<AnnotationRef> {
        let (finder, mut found) = (self.layer.page_finder(), Vec::new());
        let numbers = if self.annotations.0.is_empty() { Vec::new() } else { finder.overlapping(area) };
        for page in numbers.into_iter().map(|number| &finder.pages[number]) {
            for annotation in
                self.annotations_on(page).filter(|annotation| page.place(annotation.bounds).intersects(&area))
            {
                let items =
                    items_of_annotation(self, page, annotation, 0).unwrap_or_else(|stand_in| vec![stand_in]);
                if LoadedItems::new(items.iter()).is_ok_and(|loaded| passes(&loaded.in_any_order())) {
                    found.push(AnnotationRef { page: page.z_key.id, id: annotation.ids[0] });
                }
            }
        }
        found
    }

    /// Returns the smallest annotation at a point.
    pub(crate) fn pick_annotation(&self, at: WorldPoint, pixel: f64) -> Option<AnnotationRef> {
        let sweep = Sweep::at(at, PICK_RADIUS * pixel);
        let is_touched = |drawable: &Drawable<'_>| match drawable {
            Drawable::Stroke(stroke, _) => sweep.touches(stroke.discs()),
            Drawable::Object(object) => object.touches(&sweep),
        };
        let area = |found: &AnnotationRef| {
            self.annotation(*found).map_or(0.0, |(_, annotation)| annotation.bounds.area())
        };
        let touched = self.find_annotations(sweep.bounds(), |drawables| drawables.iter().any(is_touched));
        touched.into_iter().rev().min_by(|a, b| area(a).total_cmp(&area(b)))
    }
}
