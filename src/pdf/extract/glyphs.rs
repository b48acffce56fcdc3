//! Finding a glyph in its font's file by its box.

use euclid::default::Box2D;
use skia_safe::{Font, FontHinting, FontMgr};

use crate::document::Outline;

/// A whole CJK font is not searched: too many of its glyphs have much the same box.
const MOST_GLYPHS: usize = 5000;
/// The size at which glyphs are read.
const EM: f32 = 1000.0;
/// The best box may miss by this much, and the next must be this much worse, in ems summed over the edges.
const MOST_MISS: f32 = 0.03;
const LEAD: f32 = 0.004;

#[derive(Default)]
pub(crate) struct FontShapes(Vec<FontShape>);

struct FontShape {
    path: skia_safe::Path,
    bounds: Box2D<f32>,
    /// This is its position among the page's shapes, once it has been used.
    position: Option<u32>,
}

impl FontShapes {
    /// A font that cannot be read has none.
    pub fn read(file: &[u8]) -> Self {
        let typeface =
            FontMgr::new().new_from_data(file, 0).filter(|typeface| typeface.count_glyphs() <= MOST_GLYPHS);
        let Some(mut font) = typeface.map(|typeface| Font::new(typeface, EM)) else { return Self::default() };
        font.set_hinting(FontHinting::None);
        let shape = |path: skia_safe::Path| {
            let path = path.make_scale((1.0 / EM, -1.0 / EM));
            let tight = path.compute_tight_bounds();
            FontShape {
                bounds: Box2D::new((tight.left, tight.top).into(), (tight.right, tight.bottom).into()),
                path,
                position: None,
            }
        };
        let paths = (0..font.typeface().count_glyphs()).filter_map(|glyph| font.get_path(glyph as u16));
        Self(paths.filter(|path| !path.is_empty()).map(shape).collect())
    }

    /// The one glyph that has this box, as its position among `shapes`.
    pub fn find(&mut self, bounds: Box2D<f32>, shapes: &mut Vec<Outline>) -> Option<u32> {
        let miss = |shape: &FontShape| {
            [shape.bounds.min - bounds.min, shape.bounds.max - bounds.max]
                .map(|gap| gap.x.abs() + gap.y.abs())
                .iter()
                .sum::<f32>()
        };
        let (best, shape) = self.0.iter().enumerate().min_by(|a, b| miss(a.1).total_cmp(&miss(b.1)))?;
        let is_clear =
            self.0.iter().all(|other| miss(other) > miss(shape) + LEAD || other.path == shape.path);
        let shape = (is_clear && miss(shape) <= MOST_MISS).then(|| &mut self.0[best])?;
        Some(*shape.position.get_or_insert_with(|| {
            shapes.push(Outline::of_path(&shape.path));
            shapes.len() as u32 - 1
        }))
    }
}
