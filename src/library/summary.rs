//! What the library knows of one board without opening it.

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::tables::PageKey;
use crate::document::DocumentLayer;
use crate::document::recognised::readable_items;
use crate::geometry::{PixelSize, Transform, View, WorldRect};
use crate::render::{Assets, paint_view};
use crate::search::{Haystack, Hit, Query, Recognised};
use crate::store::BoardFile;

const THUMBNAIL: PixelSize = PixelSize::new(400, 280);
const LONGEST_NAME: usize = 60;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub item_count: u64,
    /// Each document has its title and the number of its first page.
    documents: Vec<(String, usize)>,
    /// A page of a PDF has its key, and where it lies.
    pages: Vec<Option<(PageKey, Transform)>>,
    /// They go from the top down.
    texts: Vec<TypedText>,
    pub(super) recognised: Recognised,
}

#[derive(Serialize, Deserialize)]
struct TypedText {
    text: String,
    page: Option<usize>,
    area: WorldRect,
    /// The words are its page's too.
    is_quote: bool,
}

impl Summary {
    pub(super) fn of(file: &BoardFile) -> Result<Self> {
        let layer = &file.load()?;
        let (haystack, mut texts) = (Haystack::of(layer), Vec::new());
        for object in &haystack.objects {
            let own = object.own_text().into_iter().chain(object.comment_texts()).map(|text| (text, false));
            let all = own.chain(object.kind.highlight().map(|highlight| (&*highlight.quote, true)));
            let (page, area) = (haystack.page_of(object), object.place.bounds());
            texts.extend(all.map(|(text, is_quote)| TypedText { text: text.into(), page, area, is_quote }));
        }
        texts.sort_by(|a, b| a.area.min.y.total_cmp(&b.area.min.y));
        let pages = &haystack.finder.pages;
        let starts = (0..pages.len())
            .filter(|&number| number == 0 || pages[number].document.id != pages[number - 1].document.id);
        Ok(Self {
            item_count: layer.item_count(),
            recognised: Recognised::of(&readable_items(layer), &haystack.finder, &file.readings()),
            documents: starts.map(|number| (pages[number].document.title.clone(), number)).collect(),
            pages: pages.iter().map(|page| Some((page.pdf()?.cache_key(), page.to_world()))).collect(),
            texts,
        })
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    /// Returns the title of the document that has a page, and that page's number within it, from 0.
    pub fn place_of(&self, page: usize) -> Option<(&str, usize)> {
        self.documents
            .iter()
            .rfind(|(_, first)| *first <= page)
            .map(|(title, first)| (&**title, page - first))
    }

    /// Returns what to call a board that has no name: its first PDF, its first line, or else its notebook.
    pub fn likely_name(&self) -> Option<String> {
        let pdf = self.page_keys().next().and_then(|key| self.title_of_page(key));
        let stem = pdf.and_then(|name| std::path::Path::new(name).file_stem()?.to_str());
        let line = || {
            self.texts
                .iter()
                .flat_map(|typed| typed.text.lines())
                .map(str::trim)
                .find(|line| !line.is_empty())
        };
        let name = stem.or_else(line).or(self.documents.first().map(|(title, _)| &**title))?;
        Some(name.chars().take(LONGEST_NAME).collect())
    }

    pub(super) fn page_keys(&self) -> impl Iterator<Item = PageKey> {
        self.pages.iter().flatten().map(|(key, _)| *key)
    }

    pub(super) fn title_of_page(&self, key: PageKey) -> Option<&str> {
        Some(self.place_of(self.pages.iter().position(|page| page.is_some_and(|page| page.0 == key))?)?.0)
    }

    /// `text` gives the letters of each page that may have a hit. The guesses come apart from the other hits.
    pub(super) fn hits<'a>(
        &self,
        query: &Query,
        only_notes: bool,
        text: impl Fn(PageKey) -> Option<super::letters::PackedLetters<'a>> + Sync,
    ) -> (Vec<Hit>, Vec<Hit>) {
        let in_page = |(number, page): (usize, &Option<_>)| {
            let (key, to_world) = (*page)?;
            let letters = text(key)?;
            Some(query.hits_in_letters(
                &letters.characters(),
                |range| letters.boxes(range),
                number,
                &to_world,
            ))
        };
        let mut hits: Vec<_> = self.pages.par_iter().enumerate().filter_map(in_page).flatten_iter().collect();
        let typed = self.texts.iter().filter(|typed| only_notes || !typed.is_quote);
        hits.extend(typed.flat_map(|typed| query.hits_at(&typed.text, typed.page, typed.area)));
        let (certain, guesses) = query.hits_in_recognised(self.recognised.texts_within(only_notes));
        hits.extend(certain);
        hits.sort_by_key(|hit| hit.page.unwrap_or(usize::MAX));
        (hits, guesses)
    }
}

/// Of a page, it shows the top.
pub(super) fn thumbnail(
    layer: &DocumentLayer,
    layers: &crate::document::Layers,
    assets: &Assets,
) -> Result<Vec<u8>> {
    let size = THUMBNAIL.to_f64();
    let top = |page: WorldRect| {
        WorldRect::from_origin_and_size(
            page.min,
            (page.width(), page.height().min(page.width() * size.height / size.width)).into(),
        )
    };
    let area =
        layer.page(0).map(|page| top(page.rect)).or(layer.bounds()).unwrap_or_default().inflate(8.0, 8.0);
    let view = View::centred(
        area.center(),
        (size.width / area.width()).min(size.height / area.height()).min(1.0),
        THUMBNAIL,
    );
    let picture = image::RgbaImage::from_raw(
        THUMBNAIL.width,
        THUMBNAIL.height,
        paint_view(
            layer,
            &view,
            &crate::render::PaintOptions { layers: layers.public(), ..Default::default() },
            assets,
        )
        .0
        .to_rgba(),
    );
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture.unwrap_or_default().write_to(&mut bytes, image::ImageFormat::Png)?;
    Ok(bytes.into_inner())
}
