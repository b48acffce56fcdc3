//! Xournal and Xournal++: XML that is plain, gzipped, or in a zip with its pictures. Lengths are in points.

mod elements;
mod paper;
mod stroke;
mod text;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use zip::ZipArchive;

use super::drawing::{Drawing, from_base64};
use super::{Arrangement, pdf, unpack};
use crate::document::{
    Attachment, IdAllocator, Layer, Object, ObjectKind, Paper, PdfPage, Ruling, Sheet, StrokeStyle, Tags,
    ZKey, random_id,
};
use crate::formats::IoContext;
use crate::geometry::{Color, Placement, UNITS_PER_POINT, WorldPoint, WorldRect, WorldSize};
use elements::Element;

/// One thread converts this many at a time.
const STROKES_A_BLOCK: usize = 1024;
const MOST_LAYERS: usize = 500;

struct Reader<'a> {
    path: &'a Path,
    zip: Option<ZipArchive<File>>,
    io: IoContext<'a>,
    drawing: Drawing,
    /// Only the first page with a PDF behind it names the file. There are no pages if that is missing.
    background: Option<Vec<PdfPage>>,
    /// Later pages may repeat an earlier page's background picture.
    pictures: Vec<Option<Arc<Attachment>>>,
}

pub(super) fn read(
    path: &Path,
    file: File,
    arrangement: &Arrangement,
    ids: &mut IdAllocator,
    io: IoContext<'_>,
) -> Result<Drawing> {
    let mut reader =
        Reader { path, zip: None, io, drawing: Drawing::default(), background: None, pictures: Vec::new() };
    let text = if unpack::starts_with(&file, *b"PK")? {
        reader.zip = Some(ZipArchive::new(file).context("the file is cut off or damaged; try another copy")?);
        unpack::utf8(reader.entry("content.xml")?.context("this zip holds no Xournal++ notes")?)?
    } else {
        unpack::text(file, io.progress)?
    };
    let elements = elements::parse(&text)?;
    let pages: Vec<_> =
        elements.chunk_by(|_, next| next.name != "page").filter(|page| page[0].name == "page").collect();
    let count = pages.len();
    ensure!(count <= crate::pdf::MAX_PAGES, "it has {count} pages, and the limit is 20,000; split it first");
    let size = |page: &&[Element<'_>]| {
        page[0].explain(&text, |page| {
            Ok(WorldSize::new(page.number("width")?, page.number("height")?) * UNITS_PER_POINT)
        })
    };
    let places = arrangement.places(&pages.iter().map(size).collect::<Result<Vec<_>>>()?);

    io.progress.begin(&format!("Reading {}", crate::files::name(path)), elements.len() as u64);
    reader.drawing.start_document(crate::files::name(path), arrangement, ids);
    let mut strokes = Vec::new();
    let is_layer = |element: &&Element<'_>| element.name == "layer";
    let has_layers = pages.iter().any(|page| page.iter().filter(is_layer).count() > 1);
    for (page, place) in pages.into_iter().zip(places) {
        let (z_key, background) = (ids.allocate(), page.iter().find(|element| element.name == "background"));
        reader.pictures.push(None);
        reader.drawing.layer = 0;
        let sheet = background.map_or(Ok(None), |background| {
            background.explain(&text, |background| reader.sheet(background, place, ids))
        })?;
        page[0].explain(&text, |_| {
            reader.drawing.page(z_key, sheet.unwrap_or(Sheet::Paper(Paper::white(Ruling::Plain))), place)
        })?;
        let mut depth = 0;
        for element in &page[1..] {
            match element.name.as_str() {
                "stroke" => strokes.push((element, ids.allocate(), place.min, reader.drawing.layer)),
                "text" | "link" => element.explain(&text, |element| {
                    text::read(element, ids.allocate(), place.min, &mut reader.drawing)
                })?,
                "image" | "teximage" => {
                    element.explain(&text, |element| reader.picture(element, ids.allocate(), place.min))?
                }
                "layer" if has_layers => {
                    depth += 1;
                    reader.start_layer(element.attribute("name"), depth);
                }
                "background" | "layer" => {}
                other => reader.drawing.lacks(format!("<{other:.30}> element, left out")),
            }
            for name in element.unknown_attributes() {
                reader.drawing.lacks(format!("\"{name:.30}\" of a {}, left out", element.name));
            }
            if element.attribute("fn").is_some_and(|recording| !recording.is_empty()) {
                reader.drawing.lacks("link to an audio recording, left out");
            }
        }
    }
    let convert = |block: &[(&Element<'_>, ZKey, WorldPoint, u64)]| {
        let mut drawing = Drawing::default();
        block.iter().try_for_each(|&(element, z_key, corner, layer)| {
            drawing.layer = layer;
            element.explain(&text, |element| stroke::read(element, z_key, corner, &mut drawing))
        })?;
        io.progress.advance(block.len() as u64).map(|()| drawing)
    };
    for block in strokes.par_chunks(STROKES_A_BLOCK).map(convert).collect::<Vec<_>>() {
        reader.drawing.append(block?);
    }
    Ok(reader.drawing)
}

impl Reader<'_> {
    /// Xournal++ has layers for each page, and a board has them for all. So pages share a layer where they have
    /// one of the same name at the same depth.
    fn start_layer(&mut self, name: Option<&str>, depth: i64) {
        let name = name
            .filter(|name| !name.trim().is_empty())
            .map_or_else(|| format!("Layer {depth}"), String::from);
        let layers = &mut self.drawing.layers;
        self.drawing.layer = match layers.iter().find(|layer| layer.position == depth && layer.name == name) {
            Some(known) => known.id,
            None if layers.len() == MOST_LAYERS => {
                self.drawing.lacks("layer past the first 500, now one with the layer beneath it");
                self.drawing.layer
            }
            None => {
                let id = if name == Layer::base().name && depth == 1 { 0 } else { random_id() | 1 };
                layers.push_mut(Layer { id, name, position: depth, ..Layer::default() }).id
            }
        };
    }

    fn entry(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(zip) = self.zip.as_mut().filter(|zip| zip.index_for_name(name).is_some()) else {
            return Ok(None);
        };
        unpack::within_limit(|take| take(&mut zip.by_name(name)?), self.io.progress).map(Some)
    }

    /// Looks in the zip, where the notes say, and beside them.
    fn find(&mut self, background: &Element<'_>) -> Result<Option<Arc<Attachment>>> {
        let named = background.attribute("filename").unwrap_or_default();
        // The notes may come from another system, with its own kind of slash.
        let last = named.rsplit(['/', '\\']).next().unwrap_or_default();
        if let Some(bytes) = self.entry(named)? {
            return Ok(Some(Attachment::in_memory(last.into(), bytes)));
        }
        let attached = PathBuf::from(format!("{}.{last}", self.path.display()));
        let mut places = vec![self.path.with_file_name("").join(named), self.path.with_file_name(last)];
        places.insert(if background.attribute("domain") == Some("attach") { 0 } else { 2 }, attached);
        Ok(places.iter().find_map(|place| crate::store::on_disk(place).ok()))
    }

    fn sheet(
        &mut self,
        background: &Element<'_>,
        place: WorldRect,
        ids: &mut IdAllocator,
    ) -> Result<Option<Sheet>> {
        let named = background.attribute("filename").unwrap_or_default();
        match background.attribute("type") {
            Some("pdf") => {
                if self.background.is_none() {
                    let file = self.find(background)?.context("it was not found there or beside the notes");
                    let pages = file.and_then(|file| pdf::pages(file, self.io));
                    if let Err(error) = &pages {
                        let warning =
                            format!("the pages are blank, without their background {named}: {error:#}");
                        self.drawing.warnings.push(warning);
                    }
                    self.background = Some(pages.unwrap_or_default());
                }
                // Some versions wrote "12ll".
                let number = background
                    .attribute("pageno")
                    .and_then(|number| number.trim().trim_end_matches('l').parse::<usize>().ok());
                let pages = self.background.as_deref().unwrap_or_default();
                let page = number.and_then(|number| pages.get(number.checked_sub(1)?)).cloned();
                if page.is_none() && !pages.is_empty() {
                    self.drawing.lacks("page that its background PDF does not have, now blank");
                }
                Ok(page.map(Sheet::Pdf))
            }
            Some("pixmap") => {
                let file = match background.attribute("domain") {
                    Some("clone") => {
                        named.parse().ok().and_then(|page: usize| self.pictures.get(page)?.clone())
                    }
                    _ => self.find(background)?,
                };
                if let Some(own) = self.pictures.last_mut() {
                    own.clone_from(&file);
                }
                if let Some(picture) =
                    self.drawing.picture(ids.allocate(), Placement::upright(place), file, self.io)
                {
                    self.drawing
                        .object(Object { tags: Tags { locked: true, ..Tags::default() }, ..picture })?;
                }
                Ok(None)
            }
            _ => Ok(Some(Sheet::Paper(paper::read(background, place, ids, &mut self.drawing)?))),
        }
    }

    fn picture(&mut self, element: &Element<'_>, z_key: ZKey, corner: WorldPoint) -> Result<()> {
        let (style, matrix) = (StrokeStyle::pen(1.0, Color::INK), element.matrix(corner)?);
        let at = |x, y| {
            anyhow::Ok(corner + euclid::vec2(element.number(x)?, element.number(y)?) * UNITS_PER_POINT)
        };
        let place = match matrix {
            Some(_) => Placement::default(),
            None => Placement::upright(WorldRect::from_points([at("left", "top")?, at("right", "bottom")?])),
        };
        let bytes = match element.attribute("path") {
            Some(path) => self.entry(path)?,
            None => from_base64(element.content),
        };
        let is_pdf = bytes.as_ref().is_some_and(|bytes| bytes.starts_with(b"%PDF"));
        let file = bytes
            .map(|bytes| Attachment::in_memory(if is_pdf { "Formula.pdf" } else { "Picture" }.into(), bytes));
        let pages = match &file {
            Some(file) if is_pdf => pdf::pages(file.clone(), self.io).unwrap_or_default(),
            _ => Vec::new(),
        };
        let whole = |source| ObjectKind::Excerpt { source, part: ObjectKind::WHOLE };
        let object = match pages.into_iter().next() {
            Some(source) => Some(Object::new(z_key, whole(source), place, style)),
            None => self.drawing.picture(z_key, place, file, self.io),
        };
        let Some(mut object) = object else {
            let formula = self.formula(element, Object::new(z_key, ObjectKind::Comment, place, style));
            return formula
                .filter(|_| matrix.is_none())
                .map_or(Ok(()), |formula| self.drawing.object(formula));
        };
        if let Some(matrix) = matrix {
            // The matrix places it at its own size, with a point to each pixel.
            let size = match &object.kind {
                ObjectKind::Picture { file, .. } => {
                    self.io.assets.pictures.inspect(file).map_err(anyhow::Error::msg)?.size
                }
                ObjectKind::Excerpt { source, .. } => source.size,
                _ => Default::default(),
            };
            object.place =
                Placement::upright(WorldRect::from_size(size.to_f64().cast_unit() * UNITS_PER_POINT));
            object = object.transformed(&matrix, false);
        }
        let formula = self.formula(element, object.clone());
        self.drawing.object(formula.unwrap_or(object))
    }

    /// Returns a formula that fits into the place of its `picture`, in that one's colour.
    fn formula(&mut self, element: &Element<'_>, picture: Object) -> Option<Object> {
        let latex = element.attribute("text").filter(|_| element.name == "teximage")?;
        let Ok(formula) = self.io.assets.workers.typeset(latex) else {
            self.drawing.lacks("formula with LaTeX that is not known here, kept as a picture");
            return None;
        };
        let (place, color) = self.drawn_part(&picture).unwrap_or((picture.place, Color::rgb(0)));
        let fit = (place.size.width / formula.size.width).min(place.size.height / formula.size.height);
        let place = Placement { size: formula.size * fit, ..place };
        let kind = ObjectKind::Formula(formula.into());
        (fit > 0.0).then(|| Object::new(picture.z_key, kind, place, StrokeStyle::pen(1.0, color)))
    }

    /// Xournal++ leaves a border around a formula, and stores its colour only in its PDF.
    fn drawn_part(&self, picture: &Object) -> Option<(Placement, Color)> {
        let ObjectKind::Excerpt { source, .. } = &picture.kind else { return None };
        let items = self.io.assets.workers.extract(source).ok()?.pdf_items;
        let signs =
            || items.iter().filter(|item| matches!(item.kind, crate::document::PdfItemKind::Text { .. }));
        let (whole, color) =
            (euclid::default::Box2D::from_size(source.size), signs().find_map(|sign| sign.fill)?);
        let drawn = signs().map(|sign| sign.bounds).reduce(|all, bounds| all.union(&bounds))?;
        let to_world = picture.source_to_world(whole);
        Some((Placement::upright(drawn.to_f64().cast_unit()).transformed(&to_world), color))
    }
}

fn color(name: &str) -> Result<Color> {
    Ok(Color::rgb(match name {
        "black" => 0x000000,
        "blue" => 0x3333cc,
        "red" => 0xff0000,
        "green" => 0x008000,
        "gray" => 0x808080,
        "lightblue" => 0x00c0ff,
        "lightgreen" => 0x00ff00,
        "magenta" => 0xff00ff,
        "orange" => 0xff8000,
        "yellow" => 0xffff00,
        "white" => 0xffffff,
        _ => match name.parse() {
            Ok(color) => return Ok(color),
            Err(cause) => bail!(cause),
        },
    }))
}
