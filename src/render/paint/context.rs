//! What every painter is told, and how it reports what it could not paint.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::dark::DarkThemeMask;
use crate::document::{Attachment, PdfPage};
use crate::geometry::ScreenRect;
use crate::render::Assets;
use crate::render::tiles::page_images::PageImage;

/// An item's picture can reach this many pixels past its box, through anti-aliasing, a page's edge, and
/// the snapping of pages to whole pixels.
pub(crate) const BLEED: f64 = 4.0;

/// Something that the user must hear of, because it is missing from the picture.
#[derive(Clone)]
pub enum Problem {
    NeedsPassword(Arc<Attachment>),
    Unreadable(String),
}

pub(crate) struct PaintContext<'a> {
    pub assets: &'a Assets,
    /// If it is set, painting takes as long as it must and waits for PDFium. Otherwise a draft will do.
    pub blocking: bool,
    cancelled: &'a AtomicBool,
    pub problems: RefCell<Vec<Problem>>,
    /// In the dark theme, this gathers what keeps its colours.
    pub dark_theme: Option<DarkThemeMask>,
    /// These pages have been drawn whole already.
    pub page_images: Vec<PageImage>,
}

impl<'a> PaintContext<'a> {
    pub fn new(assets: &'a Assets, blocking: bool, cancelled: &'a AtomicBool) -> Self {
        Self {
            assets,
            blocking,
            cancelled,
            problems: RefCell::default(),
            dark_theme: None,
            page_images: Vec::new(),
        }
    }

    /// Returns the pixels of a page that fills `place`, if they are at hand.
    pub fn page_image(&self, page: &PdfPage, place: ScreenRect) -> Option<&[u8]> {
        let id = (page.cache_key(), place.size().to_i32().to_array());
        self.page_images.iter().find(|image| image.id == id).map(|image| &image.pixels[..])
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn report(&self, problem: Problem) {
        self.problems.borrow_mut().push(problem);
    }
}
