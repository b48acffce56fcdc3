//! Xournal and Xournal++: XML that is plain, gzipped, or in a zip with its pictures. Lengths are in points.

mod elements;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use zip::ZipArchive;

use super::drawing::{Drawing, from_base64};
use super::{Arrangement, pdf, unpack};
use crate::document::{
    Attachment, Figure, Identity, Object, Paper, PdfPage, Ruling, Sample, Sheet, Stamper, StrokeStyle, Tags,
    Text,
};
use crate::formats::Help;
use crate::geometry::{Color, Dash, Placement, UNITS_PER_POINT, WorldPoint, WorldRect, WorldSize};
use elements::Element;

/// What one thread converts at a time.
const STROKES_A_BLOCK: usize = 1024;

struct Reader<'a> {
    path: &'a Path,
    zip: Option<ZipArchive<File>>,
    help: Help<'a>,
    drawing: Drawing,
    /// Only the first page with a PDF behind it names the file. Empty if that is missing.
    background: Option<Vec<PdfPage>>,
    /// Each page's background picture, which later pages may repeat.
    pictures: Vec<Option<Arc<Attachment>>>,
}

pub(super) fn read(
    path: &Path,
    file: File,
    arrangement: &Arrangement,
    stamper: &mut Stamper,
    help: Help<'_>,
) -> Result<Drawing> {
    let mut reader =
        Reader { path, zip: None, help, drawing: Drawing::default(), background: None, pictures: Vec::new() };
    let text = if unpack::starts_with(&file, *b"PK")? {
        reader.zip = Some(ZipArchive::new(file).context("the file is cut off or damaged; try another copy")?);
        unpack::utf8(reader.entry("content.xml")?.context("this zip holds no Xournal++ notes")?)?
    } else {
        unpack::text(file, help.progress)?
    };
    let elements = elements::parse(&text)?;
    let pages: Vec<_> =
        elements.chunk_by(|_, next| next.name != "page").filter(|page| page[0].name == "page").collect();
    ensure!(
        pages.len() <= crate::pdf::MAX_PAGES,
        "it has {} pages, and the limit is 20,000; split it first",
        pages.len()
    );
    let size = |page: &&[Element<'_>]| {
        page[0].explain(&text, |page| {
            Ok(WorldSize::new(page.number("width")?, page.number("height")?) * UNITS_PER_POINT)
        })
    };
    let places = arrangement.places(&pages.iter().map(size).collect::<Result<Vec<_>>>()?);

    help.progress.begin(&format!("Reading {}", crate::files::name(path)), elements.len() as u64);
    let mut strokes = Vec::new();
    for (page, place) in pages.into_iter().zip(places) {
        let (identity, background) =
            (stamper.stamp(), page.iter().find(|element| element.name == "background"));
        reader.pictures.push(None);
        let sheet = background.map_or(Ok(None), |background| {
            background.explain(&text, |background| reader.sheet(background, place, stamper))
        })?;
        page[0].explain(&text, |_| {
            reader.drawing.page(identity, sheet.unwrap_or(Sheet::Paper(Paper::white(Ruling::Plain))), place)
        })?;
        if page.iter().filter(|element| element.name == "layer").count() > 1 {
            reader.drawing.lacks("page of several layers, now one, in their order");
        }
        for element in &page[1..] {
            match element.name.as_str() {
                "stroke" => strokes.push((element, stamper.stamp(), place.min)),
                "text" | "image" | "teximage" => {
                    element.explain(&text, |element| reader.object(element, stamper.stamp(), place.min))?
                }
                "background" | "layer" => {}
                other => reader.drawing.lacks(format!("<{other:.30}> element, left out")),
            }
            if element.attribute("fn").is_some_and(|recording| !recording.is_empty()) {
                reader.drawing.lacks("link to an audio recording, left out");
            }
        }
    }
    let convert = |block: &[(&Element<'_>, Identity, WorldPoint)]| {
        let mut drawing = Drawing::default();
        block.iter().try_for_each(|&(element, identity, corner)| {
            element.explain(&text, |element| stroke(element, identity, corner, &mut drawing))
        })?;
        help.progress.advance(block.len() as u64).map(|()| drawing)
    };
    for block in strokes.par_chunks(STROKES_A_BLOCK).map(convert).collect::<Vec<_>>() {
        reader.drawing.append(block?);
    }
    Ok(reader.drawing)
}

impl Reader<'_> {
    fn entry(&mut self, name: &str) -> Result<Option<Vec<u8>>> {
        let Some(zip) = self.zip.as_mut().filter(|zip| zip.index_for_name(name).is_some()) else {
            return Ok(None);
        };
        unpack::within_limit(|take| take(&mut zip.by_name(name)?), self.help.progress).map(Some)
    }

    /// In the zip, where the notes say, or beside them.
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
        Ok(places.iter().find_map(|place| pdf::on_disk(place).ok()))
    }

    fn sheet(
        &mut self,
        background: &Element<'_>,
        place: WorldRect,
        stamper: &mut Stamper,
    ) -> Result<Option<Sheet>> {
        let named = background.attribute("filename").unwrap_or_default();
        match background.attribute("type") {
            Some("pdf") => {
                if self.background.is_none() {
                    let pages = self
                        .find(background)?
                        .context("it was not found there or beside the notes")
                        .and_then(|file| pdf::pages(file, self.help));
                    let say = |error| {
                        self.drawing
                            .remarks
                            .push(format!("the pages are blank, without their background {named}: {error:#}"))
                    };
                    self.background = Some(pages.map_err(say).unwrap_or_default());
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
                self.pictures.last_mut().into_iter().for_each(|own| own.clone_from(&file));
                if let Some(picture) =
                    self.drawing.picture(stamper.stamp(), Placement::upright(place), file, self.help)
                {
                    self.drawing.object(Object { tags: Tags { locked: true, group: 0 }, ..picture })?;
                }
                Ok(None)
            }
            _ => Ok(Some(Sheet::Paper(self.paper(background)?))),
        }
    }

    fn paper(&mut self, background: &Element<'_>) -> Result<Paper> {
        let style = background.attribute("style").unwrap_or("plain");
        let (ruling, spacing, line) = match style {
            "lined" | "ruled" | "staves" => (Ruling::Ruled, 24.0, 0x8fc4ff),
            "graph" | "isograph" => (Ruling::Squared, 14.17, 0xd4d4d4),
            "dotted" | "isodotted" => (Ruling::Dotted, 14.17, 0xbdbdbd),
            _ => (Ruling::Plain, 24.0, 0xbdbdbd),
        };
        if !matches!(style, "plain" | "ruled" | "graph" | "dotted") {
            self.drawing.lacks(format!(
                "page of \"{style:.20}\" paper, now simply {}",
                format!("{ruling:?}").to_lowercase()
            ));
        }
        let own_spacing = background
            .attribute("config")
            .and_then(|config| config.split(',').find_map(|pair| pair.strip_prefix("r1=")?.parse().ok()));
        let color = match background.attribute("color").unwrap_or("white") {
            "blue" => Color::rgb(0xa0e8ff),
            "pink" => Color::rgb(0xffc0d4),
            "green" => Color::rgb(0x80ffc0),
            "orange" => Color::rgb(0xffc080),
            "yellow" => Color::rgb(0xffff80),
            other => color(other)?,
        };
        let spacing =
            own_spacing.filter(|spacing| (1.0..1e4).contains(spacing)).unwrap_or(spacing) * UNITS_PER_POINT;
        Ok(Paper { ruling, color, line_color: Color::rgb(line), spacing })
    }

    fn object(&mut self, element: &Element<'_>, identity: Identity, corner: WorldPoint) -> Result<()> {
        let at = |x, y| {
            anyhow::Ok(corner + euclid::vec2(element.number(x)?, element.number(y)?) * UNITS_PER_POINT)
        };
        let style = StrokeStyle::pen(1.0, Color::INK);
        if element.name == "text" {
            let font = element.attribute("font").unwrap_or_default().to_lowercase();
            let content = crate::document::tidy_text(&quick_xml::escape::unescape(element.content)?);
            let text = Text::new(
                content,
                element.number("size")? * UNITS_PER_POINT,
                color(element.attribute("color").unwrap_or("black"))?,
            );
            let text = Text {
                family: self.drawing.family(&font),
                bold: font.contains("bold"),
                italic: font.contains("italic") || font.contains("oblique"),
                ..text
            };
            let place = Placement { centre: at("x", "y")?, ..Placement::default() };
            let object = Object {
                text: Some(text),
                ..Object::new(identity, Figure::Text { wraps: false }, place, style)
            }
            .checked()?;
            return self.drawing.object(Object::clone(&object).fitted());
        }
        let place = Placement::upright(WorldRect::from_points([at("left", "top")?, at("right", "bottom")?]));
        let bytes = match element.attribute("path") {
            Some(path) => self.entry(path)?,
            None => from_base64(element.content),
        };
        let is_pdf = bytes.as_ref().is_some_and(|bytes| bytes.starts_with(b"%PDF"));
        let file = bytes
            .map(|bytes| Attachment::in_memory(if is_pdf { "Formula.pdf" } else { "Picture" }.into(), bytes));
        let object = match file
            .clone()
            .filter(|_| is_pdf)
            .and_then(|file| pdf::pages(file, self.help).ok()?.into_iter().next())
        {
            Some(source) => {
                Some(Object::new(identity, Figure::Excerpt { source, part: Figure::WHOLE }, place, style))
            }
            None => self.drawing.picture(identity, place, file, self.help),
        };
        if element.name == "teximage" {
            self.drawing.lacks("formula, kept as a picture without its LaTeX source");
        }
        object.map_or(Ok(()), |object| self.drawing.object(object))
    }
}

fn stroke(
    element: &Element<'_>,
    identity: Identity,
    corner: WorldPoint,
    drawing: &mut Drawing,
) -> Result<()> {
    // The stroke's own width comes first, and then that of each segment, if they differ.
    let widths = elements::numbers(element.attribute("width").context("the stroke has no width")?)?;
    let (&nominal, widths) = widths.split_first().context("the stroke has no width")?;
    let widest = widths.iter().copied().filter(|&width| width > 0.0 && width.is_finite()).reduce(f64::max);
    let sample = |(index, &[x, y]): (usize, &[f64; 2])| Sample {
        position: corner + euclid::vec2(x, y) * UNITS_PER_POINT,
        pressure: widths
            .get(index)
            .or(widths.last())
            .zip(widest)
            .map_or(1.0, |(width, widest)| width / widest),
    };
    let samples = elements::numbers(element.content)?.as_chunks().0.iter().enumerate().map(sample).collect();

    let (width, color) = (
        (widest.unwrap_or(nominal) * UNITS_PER_POINT) as f32,
        color(element.attribute("color").unwrap_or("black"))?,
    );
    let mut style = if element.attribute("tool") == Some("highlighter") {
        StrokeStyle::highlighter(width, color)
    } else {
        StrokeStyle::pen(width, color)
    };
    if let Some(alpha) = element.attribute("fill").and_then(|alpha| alpha.trim().parse().ok()) {
        style.fill = color.with_alpha(alpha);
        style.color = if style.highlights { style.fill } else { style.color };
    }
    style.dash = match element.attribute("style") {
        None | Some("plain") => Dash::Solid,
        Some("dot") => Dash::Dotted,
        Some("dashdot") => Dash::DashDot,
        Some(_) => Dash::Dashed,
    };
    if element.attribute("capStyle").is_some_and(|cap| cap != "round") {
        drawing.lacks("stroke with square ends, now round");
    }
    drawing.stroke(identity, Tags::default(), style, samples)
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
