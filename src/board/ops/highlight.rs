//! Highlighting selected PDF text.

use crate::board::pdf_text::PdfTextSelection;
use crate::board::{Board, Transaction};
use crate::document::{Invalid, Parent, Sample, StrokeStyle, Strokes, Tags, keep_in_memory, pack_tagged};
use crate::geometry::WorldVector;

/// Adds a stroke along each line, as wide as the line is high.
pub fn highlight(board: &Board, text: PdfTextSelection, style: StrokeStyle) -> Result<Transaction, Invalid> {
    let mut lines = Vec::new();
    for (page, line) in text.lines(board) {
        let (width, length) = (line.width().min(line.height()), line.width().max(line.height()));
        let direction =
            (line.size().to_vector() - WorldVector::splat(width)).try_normalize().unwrap_or_default();
        // The round ends reach a little past the text, so that they leave no corner of it bare.
        let half = direction * (length / 2.0 - width / 4.0);
        let samples = [-half, half].map(|end| Sample { position: line.center() + end, pressure: 1.0 });
        let mut strokes = Strokes::default();
        strokes.push(board.layer.next_z_key(), StrokeStyle { width: width as f32, ..style }, &samples)?;
        lines.push((Tags { parent: Some(Parent::of(page)), ..Tags::default() }, strokes));
    }
    Ok(Transaction::add(keep_in_memory(pack_tagged(&lines))))
}
