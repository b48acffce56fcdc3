//! The `export` command.

use anyhow::{Context, Result, bail, ensure};

use super::arguments::Export;
use super::terminal::{Bar, ask_password};
use crate::document::{DocumentLayer, Item};
use crate::formats::{write_jsonl, write_png};
use crate::geometry::{Camera, MAX_ZOOM, MIN_ZOOM, PixelSize, View};
use crate::render::Pages;
use crate::store::{BoardFile, is_same_place};

/// Around the whole board, in pixels.
const MARGIN: f64 = 16.0;

pub fn export(request: &Export, pages: &Pages) -> Result<()> {
    let (board, out) = (request.board.display(), request.out.display());
    let mut layer = BoardFile::read(&request.board)?.load()?;
    ensure!(
        !is_same_place(&request.board, &request.out),
        "{out}: this is the board itself; choose another name"
    );
    match crate::files::extension(&request.out).as_str() {
        "png" => {
            let view = view(request, &layer)?;
            let mut pdfs = rustc_hash::FxHashMap::default();
            layer.query(view.area(1.0), |_, item| {
                if let Item::Page { page, .. } = item {
                    pdfs.insert(page.pdf.id, &page.pdf);
                }
            });
            for pdf in pdfs.values() {
                pages.workers.unlock(pdf, &ask_password).with_context(|| board.to_string())?;
            }
            write_png(&mut layer, &view, pages, &request.out, &Bar::default())
        }
        "jsonl" => {
            let is_whole = request.page.is_none() && request.view.is_none() && request.dpi.is_none();
            ensure!(is_whole, "{out}: JSON Lines holds the whole board; leave out --page, --view and --dpi");
            write_jsonl(&layer, &request.out, &Bar::default())?;
            match layer.pages().count() {
                0 => {}
                count => eprintln!(
                    "quadrille: {out} holds the strokes only; {count} PDF page(s) of {board} are left out"
                ),
            }
            Ok(())
        }
        _ => bail!("{out}: this kind of file cannot be exported; use a name that ends in .png or .jsonl"),
    }
}

fn view(request: &Export, layer: &DocumentLayer) -> Result<View> {
    if let Some(view) = request.view {
        let (mut camera, (centre, zoom)) =
            (Camera::new(request.size.unwrap_or(PixelSize::new(1920, 1080)), 1.0), view.within_limits()?);
        camera.look_at(centre, zoom);
        return Ok(camera.view());
    }
    let scale = request.dpi.unwrap_or(96.0) / 96.0;
    ensure!((MIN_ZOOM..=MAX_ZOOM).contains(&scale), "--dpi: it must be from 0.0096 to 96,000");
    let area = match request.page {
        Some(number) => super::find_page(layer, &request.board, number)?.rect,
        None => {
            let bounds = layer.exact_bounds().with_context(|| {
                format!("{}: the board is empty, so there is no picture to export", request.board.display())
            })?;
            bounds.inflate(MARGIN / scale, MARGIN / scale)
        }
    };
    Ok(View::of_area(area, scale))
}
