//! Text that was recognised in handwriting, scanned pages and pictures. It is a cache: each reading names its
//! source, and counts only while that is on the board.

mod line;
mod survey;

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use euclid::default::Box2D;
use serde::{Deserialize, Serialize};

pub use line::{BLANK, COST_STEPS, LINE_HEIGHT, Line, Odds, UNLISTED_COST};
pub use survey::{InkChunk, PlacedReading, Survey, Unread};

use super::{ChunkId, Item, Letter, ObjectKind, PageText, Parent, PdfPage};
use crate::geometry::{WorldPoint, WorldRect, union_of};

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub id: i64,
    pub source: Source,
    /// They are in reading order. There are none if the source was looked at and has no writing.
    pub lines: Vec<Line>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    /// The lines lie on the board as it was when they were read.
    Ink(InkSource),
    /// It has the page's cache key. The lines lie in page space.
    Page((i64, u32, u64)),
    /// It has the file's id and the part that shows. The lines lie in shares of the whole picture.
    Picture(i64, Box2D<f32>),
}

/// The strokes of one line.
#[derive(Clone, Serialize, Deserialize)]
pub struct InkSource {
    /// Tidying moves strokes to other chunks, where they are found again by these ids and by their place.
    pub ids: Vec<Range<u128>>,
    pub place: InkPlace,
    /// Each chunk comes with its count, which tidying lowers when it changes the indices.
    pub indices: Vec<(ChunkId, u32, Vec<u32>)>,
    pub parent: Option<Parent>,
    /// This is the hash of the picture that the model saw. A line that was only moved need not be read again.
    pub picture: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct InkPlace {
    pub bounds: WorldRect,
    /// This is the mean of the strokes' centres, which moves if any one of them does.
    pub centre: WorldPoint,
}

impl InkPlace {
    pub fn of(strokes: &[WorldRect]) -> Self {
        let sum = strokes.iter().fold(WorldPoint::zero(), |sum, each| sum + each.center().to_vector());
        Self {
            bounds: union_of(strokes.iter().copied()).unwrap_or_default(),
            centre: sum / strokes.len() as f64,
        }
    }
}

/// Returns the items that could have something to read: ink, pictures and the pages of PDFs.
pub fn readable_items(layer: &super::DocumentLayer) -> Vec<Item> {
    let items = layer.items().map(|(_, item)| item);
    items.filter(|item| item.strokes().is_some() || Source::of(item).is_some()).cloned().collect()
}

impl Source {
    pub fn of_page(page: &PdfPage) -> Self {
        Self::Page(page.cache_key())
    }

    /// Returns the source that a PDF's page or a picture is.
    pub fn of(item: &Item) -> Option<Self> {
        match item.object().map(|object| &object.kind) {
            // A mirrored picture's part has its corners swapped.
            Some(ObjectKind::Picture { file, part, .. }) => {
                Some(Self::Picture(file.id, Box2D::from_points([part.min, part.max])))
            }
            _ => item.page()?.pdf().map(Self::of_page),
        }
    }

    /// Returns the id for its reading. Pages and pictures that look the same share one.
    pub fn reading_id(&self) -> i64 {
        let numbers = match *self {
            Self::Ink(_) => return super::random_id() as i64,
            Self::Page((file, index, version)) => [file as u64, index.into(), version, 0, u64::MAX],
            Self::Picture(file, Box2D { min, max }) => {
                let [left, top, right, bottom] = [min.x, min.y, max.x, max.y].map(|it| it.to_bits().into());
                [file as u64, left, top, right, bottom]
            }
        };
        rustc_hash::FxBuildHasher.hash_one(numbers) as i64
    }
}

impl Reading {
    pub fn new(source: Source, lines: Vec<Line>) -> Arc<Self> {
        Arc::new(Self { id: source.reading_id(), source, lines })
    }

    pub fn ink(&self) -> Option<&InkSource> {
        if let Source::Ink(ink) = &self.source { Some(ink) } else { None }
    }

    /// Puts a scanned page's words after those that the page has of its own, so that they can be selected.
    pub fn add_to(&self, text: &mut PageText) {
        let mut letters = Vec::new();
        for line in &self.lines {
            letters.extend((text.own_count + letters.len() > 0).then(|| Letter::unplaced('\n')));
            letters.extend(line.text.chars().enumerate().map(|(index, character)| Letter {
                character,
                bounds: line.box_of_letters(index..index + 1).to_f32().to_untyped(),
            }));
        }
        let end = text.own_count.min(text.letters.len());
        text.own_count = end + letters.len();
        text.letters.splice(end..end, letters);
    }
}

/// A change to a board's readings.
#[derive(Clone, Default)]
pub struct Update {
    pub removed: Vec<i64>,
    pub added: Vec<Arc<Reading>>,
}

impl Update {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }
}
