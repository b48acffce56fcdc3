//! The `info` command.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use super::terminal::ask_password;
use crate::document::{DrawnBy, MarkKind};
use crate::geometry::WorldRect;
use crate::render::{Pages, extract};
use crate::store::{BoardFile, FORMAT};

#[derive(Serialize)]
struct BoardInfo {
    format: i32,
    strokes: u64,
    // Format 1 has no such items, so a board holds none.
    shapes: u64,
    texts: u64,
    images: u64,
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

pub fn info(board: &Path, page: Option<u32>, json: bool, pages: &Pages) -> Result<()> {
    let layer = BoardFile::read(board)?.load()?;
    let text = if let Some(number) = page {
        let page = super::find_page(&layer, board, number)?;
        let extracted =
            pages.workers.unlock(&page.pdf, &ask_password).and_then(|_| Ok(extract(&page, pages)?));
        let extracted = extracted.with_context(|| format!("{}: page {number}", board.display()))?;
        let count =
            |is: fn(&MarkKind) -> bool| extracted.content.marks.iter().filter(|mark| is(&mark.kind)).count();
        let info @ PageInfo { text_items, path_items, image_items, drawn_by } = PageInfo {
            text_items: count(|kind| matches!(kind, MarkKind::Text { .. })),
            path_items: count(|kind| matches!(kind, MarkKind::Path(_))),
            image_items: count(|kind| matches!(kind, MarkKind::Image(_))),
            drawn_by: extracted.drawn_by,
        };
        let drawn_by = if drawn_by == DrawnBy::Items { "items" } else { "pdfium" };
        let source = format!("page {} of {}", page.index + 1, page.pdf.name);
        let plain = format!(
            "Source:    {source}\nText runs: {text_items}\nPaths:     {path_items}\nImages:    {image_items}\nDrawn by:  {drawn_by}"
        );
        if json { serde_json::to_string(&info)? } else { plain }
    } else {
        let numbers = |rect: WorldRect| [rect.min.x, rect.min.y, rect.width(), rect.height()];
        let (strokes, bounds) = (layer.stroke_count(), layer.exact_bounds().map(numbers));
        let pages: Vec<_> = layer.pages().map(|(_, page)| numbers(page.rect)).collect();
        let extent = bounds.map_or("none".into(), |[x, y, width, height]| {
            format!("{width:.0} x {height:.0} units, from ({x:.0}, {y:.0})")
        });
        let plain =
            format!("Format:  {FORMAT}\nStrokes: {strokes}\nPages:   {}\nBounds:  {extent}", pages.len());
        if json {
            serde_json::to_string(&BoardInfo {
                format: FORMAT,
                strokes,
                shapes: 0,
                texts: 0,
                images: 0,
                bounds,
                pages,
            })?
        } else {
            plain
        }
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}
