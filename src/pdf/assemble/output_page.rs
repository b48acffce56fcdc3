//! What an exported PDF is bound from.

use euclid::default::{Box2D, Size2D, Transform2D};
use serde::{Deserialize, Serialize};

use crate::document::{Annotation, AnnotationId};

#[derive(Default, Serialize, Deserialize)]
pub struct Assembly {
    pub pages: Vec<OutputPage>,
    /// If it is set, all marks are drawn into their pages, and none stays an annotation.
    pub flattens: bool,
    /// Flattened pages are scaled to this size of paper, in points.
    pub paper: Option<Size2D<f64>>,
}

/// A file of the job, and a page of it.
pub type PageRef = (usize, u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct OutputPage {
    pub page: PageRef,
    /// It is set if the page is of a user's PDF, and not one of our sheets.
    pub is_original: bool,
    pub turns: u8,
    pub removed_annotations: std::sync::Arc<[AnnotationId]>,
    /// The page is widened to hold this box, which is in page space.
    pub area: Option<Box2D<f64>>,
    pub annotations: Vec<NewAnnotation>,
}

impl OutputPage {
    /// Returns one of our own sheets, as it is.
    pub fn of_sheet(page: PageRef) -> Self {
        let (removed_annotations, area, annotations) = Default::default();
        Self { page, is_original: false, turns: 0, removed_annotations, area, annotations }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct NewAnnotation {
    pub annotation: Annotation,
    /// This sheet is its appearance.
    pub sheet: PageRef,
    /// It maps the sheet as it is shown to the page as it is shown.
    pub placed: Transform2D<f64>,
}
