//! Text runs. PDFium gives no glyph ids, so each glyph is looked up by its character, and then
//! checked against the box that PDFium reports for the real one. A glyph that no character leads
//! to, such as a joined Arabic letter, is found among all of its font's by that box alone.

use euclid::default::{Box2D, Point2D, Transform2D};
use rustc_hash::FxHashMap;

use super::glyphs::FontShapes;
use crate::document::{Glyph, Outline, PdfItemKind};
use crate::pdf::ffi::{Character, Object};

/// A glyph's edges may lie this many ems from the reported box.
const TOLERANCE: f32 = 0.08;

/// PDFium spells these out, but fonts know them by one character.
const LIGATURES: [(&str, char); 5] = [("ff", 'ﬀ'), ("fi", 'ﬁ'), ("fl", 'ﬂ'), ("ffi", 'ﬃ'), ("ffl", 'ﬄ')];

pub(crate) struct TextRuns {
    by_object: FxHashMap<usize, Vec<Character>>,
    to_page: Transform2D<f32>,
    shapes: Vec<Outline>,
    /// These fonts have had to be searched.
    searched: FxHashMap<usize, FontShapes>,
    /// It holds a shape's position and box, by font and character.
    known: FxHashMap<(usize, char), (u32, Box2D<f32>)>,
}

impl TextRuns {
    pub fn new(characters: Vec<Character>, to_page: Transform2D<f32>) -> Self {
        let mut by_object = FxHashMap::<_, Vec<_>>::default();
        characters
            .into_iter()
            .for_each(|character| by_object.entry(character.object).or_default().push(character));
        Self {
            by_object,
            to_page,
            shapes: Vec::new(),
            searched: FxHashMap::default(),
            known: FxHashMap::default(),
        }
    }

    pub fn into_shapes(self) -> Vec<Outline> {
        self.shapes
    }

    /// Returns the run, and whether all its glyphs were found. `transform` leads to page space.
    pub fn run(
        &mut self,
        object: Object<'_>,
        transform: Transform2D<f32>,
        visible: bool,
    ) -> (PdfItemKind, bool) {
        let characters = self.by_object.remove(&object.id()).unwrap_or_default();
        let (size, mut glyphs) = (object.font_size(), Vec::new());
        let mut whole = !visible || !characters.is_empty() || object.bounds().is_empty();
        if visible && let Some(from_page) = transform.inverse() {
            let em = size.abs() * transform.determinant().abs().sqrt();
            // The characters of a ligature share its origin.
            for cluster in characters
                .chunk_by(|a, b| a.origin == b.origin && a.bounds == b.bounds)
                .filter(|cluster| !cluster[0].generated)
            {
                let origin = from_page.transform_point(self.to_page.transform_point(cluster[0].origin));
                let expected = self.to_page.outer_transformed_box(&cluster[0].bounds);
                let placed =
                    Transform2D::scale(size, size).then_translate(origin.to_vector()).then(&transform);
                let near = |a: Point2D<f32>, b: Point2D<f32>| {
                    (a - b).abs().to_array().iter().all(|&gap| gap <= TOLERANCE * em)
                };
                let spelling = to_text(cluster);
                let found = candidates(&spelling).map(|character| self.shape(object, character)).find(
                    |(_, bounds)| {
                        let actual = placed.outer_transformed_box(bounds);
                        !bounds.is_empty() && near(actual.min, expected.min) && near(actual.max, expected.max)
                    },
                );
                let found = found.map(|found| found.0).or_else(|| {
                    let in_ems = placed.inverse()?.outer_transformed_box(&expected);
                    let font = self
                        .searched
                        .entry(object.font_id())
                        .or_insert_with(|| FontShapes::read(&object.font_data()));
                    font.find(in_ems, &mut self.shapes)
                });
                whole &= found.is_some() || spelling.trim().is_empty();
                glyphs.extend(found.map(|shape| Glyph { shape, origin: origin.to_array() }));
            }
        }
        (PdfItemKind::Text { text: to_text(&characters), size, glyphs }, whole)
    }

    fn shape(&mut self, object: Object<'_>, character: char) -> (u32, Box2D<f32>) {
        *self.known.entry((object.font_id(), character)).or_insert_with(|| {
            let outline = object.glyph(character.into());
            let bounds = Box2D::from_points(outline.points.iter().map(|&point| Point2D::from(point)));
            self.shapes.push(outline);
            (self.shapes.len() as u32 - 1, bounds)
        })
    }
}

/// PDFium gives whole characters or halves of surrogate pairs, depending on the font.
fn to_text(characters: &[Character]) -> String {
    let units = characters.iter().flat_map(|character| match char::from_u32(character.unicode) {
        Some(whole) => whole.encode_utf16(&mut [0; 2]).to_vec(),
        None => vec![character.unicode as u16],
    });
    char::decode_utf16(units).map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}

/// The characters under which a font may keep the glyph for `spelling`.
fn candidates(spelling: &str) -> impl Iterator<Item = char> {
    let ligature = LIGATURES.iter().find(|(letters, _)| *letters == spelling).map(|&(_, ligature)| ligature);
    let soft_hyphen = (spelling == "-").then_some('\u{ad}');
    ligature
        .into_iter()
        .chain(spelling.chars().next().filter(|first| !first.is_whitespace()))
        .chain(soft_hyphen)
}
