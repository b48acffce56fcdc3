//! A view as the window draws it at rest, for export: the same tiles, a row at a time.

use rayon::prelude::*;

use super::tiles::{TileId, tiles_of};
use super::{Assets, Frame, Pixmap, Problem, Sprite, extract, pages_to_extract, paint_view};
use crate::document::{DocumentLayer, Item};
use crate::geometry::{PixelRect, View};

/// This is more than a window shows at a readable size. PDFium draws larger exports, and quicker.
const MOST_PAGES_EXTRACTED: usize = 32;

/// Gives `take` the picture in strips, from the top down, so that memory follows its width.
pub fn paint_offscreen<'a>(
    items: impl Iterator<Item = &'a Item>,
    view: &View,
    options: &super::PaintOptions,
    assets: &Assets,
    mut take: impl FnMut(Result<Pixmap, Problem>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut layer = DocumentLayer::of_copies(items);
    let readable = pages_to_extract(&layer, view.area(0.0), view.scale);
    if readable.len() <= MOST_PAGES_EXTRACTED {
        // A page that cannot be extracted shows its trouble when it is painted.
        let extracted: Vec<_> =
            readable.par_iter().filter_map(|(key, page)| Some((*key, extract(page, assets).ok()?))).collect();
        for (key, extracted) in extracted {
            layer.add_pdf_items(key, extracted);
        }
    }
    let (range, layer) = (tiles_of(view), &layer);
    for row in range.y_range() {
        let tile = |column| TileId { scale: view.scale, at: (column, row) }.view();
        let strip = PixelRect::new(tile(range.min.x).origin, tile(range.max.x).pixels().max)
            .intersection_unchecked(&view.pixels());
        let paint = |tile: View| match paint_view(layer, &tile, options, assets) {
            (_, mut problems) if !problems.is_empty() => Err(problems.swap_remove(0)),
            (pixmap, _) => Ok(Sprite::at(pixmap.into(), tile.origin - strip.min.to_vector())),
        };
        let board: Result<_, _> = range.x_range().into_par_iter().map(tile).map(paint).collect();
        let size = strip.size().to_u32();
        take(board.map(|board| Frame { size, board, ..Frame::default() }.to_pixmap()))?;
    }
    Ok(())
}
