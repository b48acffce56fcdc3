//! What a reader makes of a file, in the file's own coordinates, before it is given a place.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::Arrangement;
use super::{Import, margins};
use crate::document::{
    Attachment, Document, Family, IdAllocator, Item, ItemPatch, Object, ObjectKind, Page, Paper, Sample,
    Sheet, StrokeStyle, Strokes, Tags, ZKey, keep_in_memory,
};
use crate::formats::{IoContext, photo};
use crate::geometry::{Color, Placement, WorldRect, WorldVector, union_of};
use crate::render::{Decoded, Inspected};

/// This many bytes of strokes share an allocation, which keeps its 32-bit offsets in range.
const BATCH_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(super) struct Drawing {
    strokes: Vec<(Tags, Strokes)>,
    others: Vec<Item>,
    document: Option<Arc<Document>>,
    /// It counts each kind of thing that could not be carried over as it was.
    lacking: BTreeMap<String, usize>,
    pub warnings: Vec<String>,
    pub layers: Vec<crate::document::Layer>,
    /// What is added goes on this layer.
    pub layer: u64,
}

impl Drawing {
    /// `what` follows "3 x", as in "strokes with square ends, now round".
    pub fn lacks(&mut self, what: impl Into<String>) {
        *self.lacking.entry(what.into()).or_default() += 1;
    }

    /// Returns the nearest of our families to a font that the notes name.
    pub fn family(&mut self, font: &str) -> Family {
        let is_generic =
            |word: &str| ["sans", "serif", "monospace", "regular", "bold", "italic"].contains(&word);
        if !font.to_lowercase().split([' ', '-']).all(|word| word.is_empty() || is_generic(word)) {
            self.lacks("text in a named font, now plain sans, serif or mono");
        }
        Family::like(font)
    }

    /// Old files hold numbers that are not numbers. Such a point is dropped, and the stroke kept.
    pub fn stroke(
        &mut self,
        z_key: ZKey,
        tags: Tags,
        style: StrokeStyle,
        mut samples: Vec<Sample>,
    ) -> Result<()> {
        let (count, tags) = (samples.len(), Tags { layer: self.layer, ..tags });
        samples.retain(|sample| sample.position.is_finite());
        for sample in &mut samples {
            sample.pressure = if sample.pressure >= 0.0 { sample.pressure.min(1.0) } else { 0.5 };
        }
        if samples.is_empty() || !(style.width >= 1e-6 && style.width.is_finite()) {
            self.lacks("stroke without points or width, left out");
            return Ok(());
        }
        if samples.len() < count {
            self.lacks("stroke with points that are not numbers, kept without them");
        }
        if self.strokes.last().is_none_or(|last| last.0 != tags || last.1.bytes.len() > BATCH_BYTES) {
            self.strokes.push((tags, Strokes::default()));
        }
        Ok(self.strokes.last_mut().map_or(Ok(()), |last| last.1.push(z_key, style, &samples))?)
    }

    pub fn object(&mut self, mut object: Object) -> Result<()> {
        object.tags.layer = self.layer;
        self.others.push(Item::Object(object.checked()?));
        Ok(())
    }

    pub fn page(&mut self, z_key: ZKey, sheet: Sheet, rect: WorldRect) -> Result<()> {
        crate::document::Invalid::check_sheet(rect)?;
        let page = Page::new(z_key, sheet, rect);
        let document = self.document.get_or_insert_with(|| page.document.clone()).clone();
        self.others.push(Item::of_page(Page { document, ..page }));
        Ok(())
    }

    /// Makes the pages that follow one document, laid out as `arrangement` says.
    pub fn start_document(&mut self, title: String, arrangement: &Arrangement, ids: &mut IdAllocator) {
        let (layout, has_room_for_notes) = (arrangement.layout, arrangement.notes);
        self.document = Some(
            Document { layout, has_room_for_notes, ..Document::starting_with(ids.allocate(), title) }.into(),
        );
    }

    /// Decodes a picture, and notes what of it will not be shown.
    pub fn inspect(&mut self, file: &Attachment, io: IoContext<'_>) -> Result<Arc<Inspected>, String> {
        let picture = io.assets.pictures.inspect(file)?;
        if let Some(Decoded::Vector(vector)) = picture.vector.as_deref() {
            (0..vector.filters).for_each(|_| self.lacks("SVG filter effect, such as a blur, left out"));
            (0..vector.links).for_each(|_| self.lacks("SVG link to another file or address, not loaded"));
        }
        if file.bytes().is_ok_and(|bytes| photo::is_cut_off(&bytes)) {
            self.lacks("picture that is cut off, shown as far as it goes");
        }
        Ok(picture)
    }

    /// Returns a whole picture. One that cannot be read is counted, and does not fail the rest.
    pub fn picture(
        &mut self,
        z_key: ZKey,
        place: Placement,
        file: Option<Arc<Attachment>>,
        io: IoContext<'_>,
    ) -> Option<Object> {
        let Some(file) = file.filter(|file| self.inspect(file, io).is_ok()) else {
            self.lacks("picture that is missing or cannot be read, left out");
            return None;
        };
        let kind = ObjectKind::Picture { file, part: ObjectKind::WHOLE, opacity: 1.0 };
        Some(Object::new(z_key, kind, place, StrokeStyle::pen(1.0, Color::INK)))
    }

    /// Lays paper under all of it, unless that is white. White ink on no paper at all gets a dark one.
    pub fn back_with(&mut self, z_key: ZKey, mut paper: Paper) -> Result<()> {
        let is_white = |color: Color| color.0[..3].iter().all(|&channel| channel > 0xf4);
        if !paper.color.is_visible() {
            let heads = self.strokes.iter().flat_map(|(_, strokes)| &strokes.heads);
            let inks = heads.map(|head| if is_white(head.style.color) { 1i64 } else { -1 });
            paper.color = if inks.sum::<i64>() > 0 { Color::INK } else { Color::WHITE };
        }
        if let (Some(all), false) = (self.bounds(), is_white(paper.color)) {
            return self.page(z_key, Sheet::Paper(paper), all.inflate(48.0, 48.0).round_out());
        }
        if paper.ruling != Default::default() {
            self.warnings.push("its ruling is not carried over; choose the board's paper in the menu".into());
        }
        Ok(())
    }

    pub fn append(&mut self, other: Self) {
        self.strokes.extend(other.strokes);
        self.others.extend(other.others);
        for (what, count) in other.lacking {
            *self.lacking.entry(what).or_default() += count;
        }
    }

    pub(super) fn bounds(&self) -> Option<WorldRect> {
        let strokes = self.strokes.iter().flat_map(|(_, strokes)| &strokes.heads).map(|head| head.bounds);
        union_of(strokes.chain(self.others.iter().map(Item::exact_bounds)))
    }
}

impl Import {
    pub(super) fn add_drawing(&mut self, drawing: Drawing, may_drop: bool) -> Result<()> {
        let by = match drawing.bounds() {
            Some(extent) => self.room_for(extent, margins(&drawing.others), may_drop)?,
            None => WorldVector::zero(),
        };
        self.add_moved(drawing, by)
    }

    pub(super) fn add_moved(&mut self, drawing: Drawing, by: WorldVector) -> Result<()> {
        let lacking = drawing.lacking.into_iter().map(|(what, count)| format!("{count} x {what}"));
        self.result.warnings.extend(drawing.warnings.into_iter().chain(lacking));
        self.add_layers(drawing.layers.into_iter().collect())?;
        for (tags, mut strokes) in drawing.strokes {
            strokes.heads.iter_mut().try_for_each(|head| head.shift(by))?;
            self.add_strokes(tags, strokes)?;
        }
        self.add_items(ItemPatch::moving(by.to_transform()).apply(&drawing.others, &keep_in_memory)?)
    }
}

/// The text may have line breaks.
pub(in crate::formats) fn from_base64(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u8> = text.bytes().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
    base64::Engine::decode(&base64::engine::general_purpose::STANDARD_NO_PAD, digits).ok()
}
