//! What an exported PDF is bound from.

use euclid::default::{Size2D, Transform2D};
use serde::{Deserialize, Serialize};

/// A file of the job, and a page of it.
pub type PageRef = (usize, u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct OutputPage {
    pub page: PageRef,
    /// It is set if the page is of a user's PDF, and not one of our sheets.
    pub is_original: bool,
    pub turns: u8,
    pub ink: Option<Ink>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ink {
    pub sheet: PageRef,
    /// The sheet has this size in points.
    pub size: Size2D<f32>,
    /// It maps the sheet as it is shown to the page as it is shown. The sheet may reach past the page.
    pub placed: Transform2D<f64>,
}
