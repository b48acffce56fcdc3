//! The `info` command.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::{ask_password, print, printable};
use crate::document::{DrawnBy, Object, PdfItemKind};
use crate::geometry::as_box::numbers;
use crate::render::{Assets, extract};
use crate::search::{Haystack, Index};
use crate::store::BoardFile;

#[derive(Serialize)]
struct BoardInfo {
    format: i32,
    strokes: u64,
    shapes: usize,
    texts: usize,
    images: usize,
    frames: usize,
    formulas: usize,
    highlights: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    incomplete: bool,
    bounds: Option<[f64; 4]>,
    pages: Vec<[f64; 4]>,
}

#[derive(Serialize)]
struct PageInfo {
    text_items: usize,
    path_items: usize,
    image_items: usize,
    drawn_by: DrawnBy,
}

pub fn info(board: &Path, page: Option<u32>, json: bool, assets: &Assets) -> Result<()> {
    let file = BoardFile::read(board)?;
    let (layer, format) = (file.load()?, file.format());
    let text = if let Some(number) = page {
        let page = super::find_page(&layer, board, number)?;
        let pdf = page.pdf().with_context(|| {
            format!("{}: page {number} is plain paper, so nothing is extracted from it", board.display())
        })?;
        let extracted =
            assets.workers.unlock(&pdf.file, &ask_password).and_then(|_| Ok(extract(&page, assets)?));
        let extracted = extracted.with_context(|| format!("{}: page {number}", board.display()))?;
        let count = |is: fn(&PdfItemKind) -> bool| {
            extracted.content.pdf_items.iter().filter(|item| is(&item.kind)).count()
        };
        let info @ PageInfo { text_items, path_items, image_items, drawn_by } = PageInfo {
            text_items: count(|kind| matches!(kind, PdfItemKind::Text { .. })),
            path_items: count(|kind| matches!(kind, PdfItemKind::Path(_))),
            image_items: count(|kind| matches!(kind, PdfItemKind::Image(_))),
            drawn_by: extracted.drawn_by,
        };
        let drawn_by = if drawn_by == DrawnBy::Items { "items" } else { "pdfium" };
        let source = format!("page {} of {}", pdf.number(), printable(&pdf.file.name));
        let plain = format!(
            "Source:    {source}\nText runs: {text_items}\nPaths:     {path_items}\nImages:    {image_items}\nDrawn by:  {drawn_by}"
        );
        if json { serde_json::to_string(&info)? } else { plain }
    } else {
        let count = |is: fn(&Object) -> bool| {
            layer.items().filter(|(_, item)| item.object().is_some_and(|object| is(object))).count()
        };
        let (shapes, images) = (count(|it| it.kind.is_shape()), count(|it| it.kind.is_image()));
        let texts = count(|it| it.text.is_some() && !it.kind.is_frame());
        let frames = layer.page_finder().frames.len();
        let (strokes, bounds) = (layer.stroke_count(), layer.exact_bounds().map(numbers));
        let pages: Vec<_> = layer.pages().map(|(_, page)| numbers(page.rect)).collect();
        let extent = bounds.map_or("none".into(), |[x, y, width, height]| {
            format!("{width:.0} x {height:.0} units, from ({x:.0}, {y:.0})")
        });
        let incomplete = file.settings().is_incomplete;
        let remark = if incomplete { "\nThis copy of a shared board is incomplete." } else { "" };
        let plain = format!(
            "Format:  {format}\nStrokes: {strokes}\nShapes:  {shapes}\nTexts:   {texts}\nImages:  {images}\nPages:   {}\nBounds:  {extent}{remark}",
            pages.len()
        );
        let formulas = count(|it| it.formula_em().is_some());
        // Counting the PDFs' own highlights reads every page, which only JSON is worth.
        let notes =
            json.then(|| Index::default().unordered_notes(&Haystack::of(&layer), &assets.workers, || true).0);
        let highlights = notes.iter().flatten().filter(|note| note.marks_text()).count();
        let info = BoardInfo {
            format,
            strokes,
            shapes,
            texts,
            images,
            frames,
            formulas,
            highlights,
            incomplete,
            bounds,
            pages,
        };
        if json { serde_json::to_string(&info)? } else { plain }
    };
    Ok(text.lines().try_for_each(print)?)
}
