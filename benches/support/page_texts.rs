//! The text of a board's PDF pages, as it is searched, selected and copied.

use std::path::Path;

use anyhow::Result;
use quadrille::store::BoardFile;

pub fn page_texts(board: &Path) -> Result<Vec<String>> {
    let (layer, assets) = (BoardFile::read(board)?.load()?, crate::sessions::assets());
    let pages = Vec::from_iter(layer.pages().filter_map(|(_, page)| page.pdf()));
    let texts = pages.chunks(16).flat_map(|pages| assets.workers.texts(pages));
    texts.map(|text| Ok(text.map(|text| text.to_text(0..text.own_count))?)).collect()
}
