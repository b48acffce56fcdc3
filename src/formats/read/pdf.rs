//! Importing a PDF, which reads only its page sizes.

use std::sync::Arc;

use anyhow::{Result, ensure};
use memchr::memmem::rfind;

use super::Arrangement;
use super::drawing::Drawing;
use crate::document::{Attachment, IdAllocator, PdfPage, Sheet};
use crate::formats::IoContext;
use crate::geometry::UNITS_PER_POINT;
use crate::pdf::PdfError;

/// The sides are in points. PDF's own limit is 14,400, which some programs pass.
const PAGE_SIDES: std::ops::RangeInclusive<f32> = 0.1..=1e6;
const A4: [f32; 2] = [595.0, 842.0];

pub(super) fn pages(file: Arc<Attachment>, io: IoContext<'_>) -> Result<Vec<PdfPage>> {
    let sizes = io.assets.workers.unlock(&file, io.ask)?;
    ensure!(is_whole(&file)?, "the PDF is cut off before its end; download or copy it again");
    ensure!(!sizes.is_empty(), "the PDF has no pages");
    ensure!(sizes.iter().any(Option::is_some), PdfError::Damaged);
    // A damaged page keeps its place, and says so there.
    let sound = |size: Option<[f32; 2]>| {
        size.filter(|size| size.iter().all(|side| PAGE_SIDES.contains(side))).unwrap_or(A4)
    };
    Ok((0..).zip(sizes).map(|(index, size)| PdfPage::new(file.clone(), index, sound(size).into())).collect())
}

pub(super) fn lay_out(all: &[PdfPage], arrangement: &Arrangement, ids: &mut IdAllocator) -> Result<Drawing> {
    let mut drawing = Drawing::default();
    drawing.start_document(all[0].file.name.clone(), arrangement, ids);
    let chosen: Vec<_> = arrangement.chosen(all.len())?.into_iter().map(|index| all[index].clone()).collect();
    let sizes: Vec<_> = chosen.iter().map(|page| page.size.to_f64().cast_unit() * UNITS_PER_POINT).collect();
    for (page, place) in chosen.into_iter().zip(arrangement.places(&sizes)) {
        drawing.page(ids.allocate(), Sheet::Pdf(page), place)?;
    }
    Ok(drawing)
}

/// PDFium opens many a cut-off file and shows the lost pages blank. A whole one has a trailer
/// after its last object.
pub(super) fn is_whole(pdf: &Attachment) -> Result<bool> {
    let last_two = pdf.piece_count().saturating_sub(2)..pdf.piece_count();
    let tail = last_two.map(|index| pdf.pieces.piece(index)).collect::<Result<Vec<_>, _>>()?.concat();
    let last = |word: &str| rfind(&tail, word.as_bytes());
    Ok(last("%%EOF").max(last("startxref")).max(last("trailer")) > last("endobj"))
}
