//! Importing a PDF, which reads only its page sizes, and laying the pages out.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use memchr::memmem::rfind;
use parking_lot::Mutex;

use super::Import;
use crate::document::{PIECE_BYTES, Page, PdfFile, Pieces, Unreadable};
use crate::geometry::{
    UNITS_PER_POINT, WORLD_LIMIT, WorldPoint, WorldRect, WorldSize, WorldVector, is_on_board,
};
use crate::pdf::{AskPassword, MAX_BYTES, PdfError, PdfWorkers};

/// A document up to this long is one column.
const SHORTEST_COLUMN: usize = 25;
const PAGE_GAP: f64 = 32.0;
/// Between columns, as a share of the widest page: room for notes.
const COLUMN_GAP: f64 = 0.6;
/// Between a document and what was there before it.
const DOCUMENT_GAP: f64 = 400.0;
/// In points. PDF's own limit is 14,400, which some programs pass.
const PAGE_SIDES: std::ops::RangeInclusive<f32> = 0.1..=1e6;
const A4: [f32; 2] = [595.0, 842.0];

pub(super) fn on_disk(path: &Path, file: File, length: u64) -> Result<PdfFile> {
    ensure!(length <= MAX_BYTES, "the limit for a PDF is 2 GB; split it first");
    Ok(PdfFile::new(crate::files::name(path), length, Arc::new(FilePieces(file.into()))))
}

pub(super) fn import(
    import: &mut Import,
    pdf: PdfFile,
    workers: &PdfWorkers,
    ask: AskPassword<'_>,
) -> Result<()> {
    let sizes = workers.unlock(&pdf, ask)?;
    ensure!(is_whole(&pdf)?, "the PDF is cut off before its end; download or copy it again");
    ensure!(!sizes.is_empty(), "the PDF has no pages");
    ensure!(sizes.iter().any(Option::is_some), PdfError::Damaged);
    let sizes: Vec<_> = sizes
        .into_iter()
        // A damaged page keeps its place, and says so there.
        .map(|size| size.filter(|size| size.iter().all(|side| PAGE_SIDES.contains(side))).unwrap_or(A4))
        .map(|[width, height]| WorldSize::new(width.into(), height.into()) * UNITS_PER_POINT)
        .collect();

    let rects = columns(&sizes);
    let extent = WorldRect::from_points(rects.iter().flat_map(|rect| [rect.min, rect.max])).size();
    let corner = import.occupied.map_or(WorldVector::zero(), |there| {
        let right = there.max.x + DOCUMENT_GAP;
        let x = if right + extent.width < WORLD_LIMIT {
            right
        } else {
            there.min.x - DOCUMENT_GAP - extent.width
        };
        WorldVector::new(x, there.min.y.clamp(-WORLD_LIMIT, (WORLD_LIMIT - extent.height - 2.0).max(0.0)))
            .round()
    });
    ensure!(
        is_on_board(corner.to_point()) && is_on_board(corner.to_point() + extent),
        "there is no room beside what is on the board; use another board"
    );
    let pdf = Arc::new(pdf);
    let page = |(index, rect): (u32, WorldRect)| Page {
        identity: import.stamper.stamp(),
        pdf: pdf.clone(),
        index,
        rect: rect.translate(corner),
    };
    let pages = (0..).zip(rects).map(page).collect();
    import.add_pages(pages)
}

/// From (0, 0), on whole units, and about as wide as tall for a long document.
fn columns(sizes: &[WorldSize]) -> Vec<WorldRect> {
    let count = sizes.len().div_ceil(SHORTEST_COLUMN.max(sizes.len().isqrt()));
    let (mut rects, mut left) = (Vec::new(), 0.0);
    for column in sizes.chunks(sizes.len().div_ceil(count)) {
        let (widest, mut top) = (column.iter().map(|size| size.width).fold(0.0, f64::max), 0.0);
        for &size in column {
            rects.push(WorldRect::from_origin_and_size(
                WorldPoint::new(left + (widest - size.width) / 2.0, top).round(),
                size,
            ));
            top += size.height + PAGE_GAP;
        }
        left += widest * (1.0 + COLUMN_GAP);
    }
    rects
}

/// PDFium opens many a cut-off file and shows the lost pages blank. A whole one has a trailer
/// after its last object.
fn is_whole(pdf: &PdfFile) -> Result<bool> {
    let last_two = pdf.piece_count().saturating_sub(2)..pdf.piece_count();
    let tail = last_two.map(|index| pdf.pieces.piece(index)).collect::<Result<Vec<_>, _>>()?.concat();
    let last = |word: &str| rfind(&tail, word.as_bytes());
    Ok(last("%%EOF").max(last("startxref")).max(last("trailer")) > last("endobj"))
}

struct FilePieces(Mutex<File>);

impl Pieces for FilePieces {
    fn piece(&self, index: u32) -> Result<Vec<u8>, Unreadable> {
        let (mut file, mut piece) = (self.0.lock(), Vec::with_capacity(PIECE_BYTES));
        let start = file.seek(SeekFrom::Start(u64::from(index) * PIECE_BYTES as u64));
        start
            .and_then(|_| file.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut piece))
            .map_err(|error| Unreadable(error.to_string()))?;
        Ok(piece)
    }
}
