//! Pages: of a PDF, or of plain paper. They lie under everything else on the board.

pub(super) mod annotation;
pub(super) mod clusters;
pub(super) mod content;
pub(super) mod documents;
pub(super) mod finder;
pub(super) mod layout;
pub(super) mod paper;
pub(super) mod parent;
pub(super) mod text;

use std::sync::Arc;

use euclid::default::{Box2D, Size2D};
use serde::{Deserialize, Serialize};

use documents::{Document, Slot};

use super::{AnnotationId, Attachment, Paper, ZKey};
use crate::geometry::{Transform, WorldRect, WorldSize};

/// One page of a PDF, wherever it is shown.
#[derive(Clone)]
pub struct PdfPage {
    pub file: Arc<Attachment>,
    /// The index counts from 0.
    pub index: u32,
    /// The size is in points, as a PDF viewer shows the page.
    pub size: Size2D<f32>,
    /// It is set if `file` lacks pages or annotations of the PDF that was imported.
    pub origin: Option<PageOrigin>,
    /// These annotations were deleted, or have become items of the board. They are in rising order.
    pub removed_annotations: Arc<[AnnotationId]>,
}

/// A page's lasting name, which is the same in every copy of a board whatever each has left out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PageOrigin {
    /// This is the hash of the whole PDF, in hexadecimal.
    pub sha256: Arc<str>,
    /// The pages of that PDF count from 1.
    pub page: u32,
    /// That PDF has this many pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page_count: Option<u32>,
    /// These of the page's removed annotations are no longer in the stored file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<AnnotationId>,
}

impl PdfPage {
    pub fn new(file: Arc<Attachment>, index: u32, size: Size2D<f32>) -> Self {
        Self { file, index, size, origin: None, removed_annotations: Arc::default() }
    }

    /// Returns whether its file still holds an annotation that the page does not show.
    pub fn hides_annotations(&self) -> bool {
        let gone = self.origin.as_ref().map_or(&[][..], |origin| &origin.without);
        self.removed_annotations.iter().any(|id| gone.binary_search(id).is_err())
    }

    /// Pages with the same key look the same.
    pub fn cache_key(&self) -> (i64, u32, u64) {
        (self.file.id, self.index, self.removed_annotations.iter().fold(0, |all, id| all ^ id))
    }

    /// Returns its number in the PDF that was imported, from 1.
    pub fn number(&self) -> u32 {
        self.origin.as_ref().map_or(self.index + 1, |origin| origin.page)
    }
}

#[derive(Clone)]
pub enum Sheet {
    Pdf(PdfPage),
    Paper(Paper),
}

#[derive(Clone)]
pub struct Page {
    pub z_key: ZKey,
    pub sheet: Sheet,
    pub rect: WorldRect,
    /// The page is turned clockwise by this many quarters, from 0 to 3.
    pub turns: u8,
    pub document: Arc<Document>,
    /// The pages of a document are in the order of their positions.
    pub position: i128,
    pub slot: Slot,
    /// The user has taken the page out of its document's layout, so it stays where it is when others move.
    pub is_moved: bool,
    /// A notebook has grown by this page, so an export leaves it out while it is the last and is blank.
    pub is_spare: bool,
}

impl Page {
    /// Makes a page that is in no document yet.
    pub fn new(z_key: ZKey, sheet: Sheet, rect: WorldRect) -> Self {
        let (document, position) =
            (Document::starting_with(z_key, String::new()).into(), Self::first_position(z_key));
        let slot = Slot { corner: crate::geometry::WorldPoint::zero(), size: rect.size() };
        Self { z_key, sheet, rect, turns: 0, document, position, slot, is_moved: false, is_spare: false }
    }

    pub fn pdf(&self) -> Option<&PdfPage> {
        if let Sheet::Pdf(pdf) = &self.sheet { Some(pdf) } else { None }
    }

    /// Returns its size before it was turned.
    pub fn upright_size(&self) -> WorldSize {
        let size = self.rect.size();
        if self.turns % 2 == 1 { WorldSize::new(size.height, size.width) } else { size }
    }

    /// Maps the sheet's own space to the board. That space is in points for a PDF, and in units for paper.
    pub fn to_world(&self) -> Transform {
        let own = self.pdf().map_or(self.upright_size(), |pdf| pdf.size.to_f64().cast_unit());
        Transform::scale(1.0 / own.width, 1.0 / own.height)
            .then(&turned_square(self.turns))
            .then_scale(self.rect.width(), self.rect.height())
            .then_translate(self.rect.min.to_vector())
    }

    /// Returns where a box of the PDF's page lies on the board.
    pub fn place(&self, on_page: Box2D<f32>) -> WorldRect {
        self.to_world().outer_transformed_box(&on_page.to_f64().cast_unit())
    }

    /// Returns where a point of the board lies in the sheet's own space.
    pub fn locate(&self, point: crate::geometry::WorldPoint) -> euclid::default::Point2D<f32> {
        self.to_world().inverse().unwrap_or_default().transform_point(point).to_f32().to_untyped()
    }

    /// A page turns by quarters only, so it takes the nearest.
    pub fn transformed(&self, by: &Transform) -> Self {
        let turns = (by.m12.atan2(by.m11) / std::f64::consts::FRAC_PI_2).round() as i8;
        let turns = self.turns.wrapping_add_signed(turns) % 4;
        Self { rect: by.outer_transformed_box(&self.rect), turns, ..self.clone() }
    }
}

/// Turns the unit square onto itself, exactly.
pub fn turned_square(turns: u8) -> Transform {
    let quarter = Transform::new(0.0, 1.0, -1.0, 0.0, 1.0, 0.0);
    (0..turns).fold(Transform::identity(), |turned, _| turned.then(&quarter))
}
