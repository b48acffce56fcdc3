//! The dark theme. Light and dark change places and hues stay, except on pictures, notes, highlights
//! and emoji. Those keep their colours, and so does whatever is written on them.

use kurbo::BezPath;
use skia_safe::{Canvas, ClipOp, Paint};

use super::ink::{is_outlined, stroke_areas};
use super::text::{TextQuality, paint_text};
use crate::document::{Drawable, Object, ObjectKind, Stroke};
use crate::geometry::{Color, View, affine, skia_path};
use crate::render::Pixmap;

/// White becomes this pixel.
pub const DARK_PAPER: u32 = 0xff1b_1b1b;

/// What keeps its colours in one view.
pub(crate) struct DarkThemeMask {
    view: View,
    /// Its alpha says how much of each pixel keeps its colour.
    mask: Option<Pixmap>,
    /// These are the outlines of the pictures and notes, on the board.
    outlines: Vec<BezPath>,
}

impl DarkThemeMask {
    pub fn new(view: &View) -> Self {
        Self { view: *view, mask: None, outlines: Vec::new() }
    }

    fn mask(&mut self) -> &mut Pixmap {
        self.mask.get_or_insert_with(|| Pixmap::filled(self.view.size, 0))
    }

    fn add_area(&mut self, area: &skia_safe::Path) {
        self.mask().draw(|canvas| _ = canvas.draw_path(area, Paint::default().set_anti_alias(true)));
    }

    pub fn add(&mut self, drawable: Drawable<'_>) {
        match drawable {
            Drawable::Object(object) => self.add_object(object),
            Drawable::Stroke(stroke, _)
                if stroke.head.style.highlights && is_outlined(stroke, self.view.scale) =>
            {
                stroke_areas(stroke, &self.view.clone()).for_each(|(area, _)| self.add_area(&area))
            }
            Drawable::Stroke(..) => {}
        }
    }

    pub fn add_object(&mut self, object: &Object) {
        let to_screen = self.view.transform();
        if matches!(object.kind, ObjectKind::Picture { .. } | ObjectKind::Note) {
            let outline = object.outline();
            self.add_area(&skia_path(&(affine(&to_screen) * &outline)));
            self.outlines.push(outline);
        } else if matches!(object.kind, ObjectKind::Highlight(_) | ObjectKind::Comment) {
            object
                .areas()
                .iter()
                .for_each(|area| self.add_area(&skia_path(&(affine(&to_screen) * &area.path))));
        } else if let Some((text, layout, to_world)) =
            object.layout().filter(|layout| !layout.0.content.is_ascii())
        {
            let placed = to_world.then(&to_screen).to_untyped();
            self.mask().draw(|canvas| paint_text(canvas, text, &layout, placed, TextQuality::Emoji));
        }
    }

    /// Gives the rest of `pixmap` the theme's colours. Returns the outlines of the pictures and notes.
    pub fn darken(self, pixmap: &mut Pixmap) -> Vec<BezPath> {
        let pixels = pixmap.pixels_mut().iter_mut();
        match &self.mask {
            None => pixels.for_each(|pixel| *pixel = darkened(*pixel)),
            Some(mask) => pixels.zip(mask.pixels()).for_each(|(pixel, mask)| {
                let (light, dark, kept) =
                    (pixel.to_le_bytes(), darkened(*pixel).to_le_bytes(), (mask >> 24) as u16);
                let mix = |at: usize| {
                    ((u16::from(light[at]) * kept + u16::from(dark[at]) * (255 - kept)) / 255) as u8
                };
                *pixel = u32::from_le_bytes(std::array::from_fn(mix));
            }),
        }
        self.outlines
    }
}

/// The pixel is premultiplied.
#[inline]
fn darkened(pixel: u32) -> u32 {
    let [blue, green, red, alpha] = pixel.to_le_bytes().map(i16::from);
    let (shift, floor) = (alpha - ((38 * red + 75 * green + 15 * blue) >> 6), (27 * alpha + 128) >> 8);
    let [red, green, blue] =
        [red, green, blue].map(|channel| (floor + (((channel + shift).min(alpha).max(0) * 103) >> 7)) as u32);
    pixel & 0xff00_0000 | red << 16 | green << 8 | blue
}

/// Returns what ink of this colour looks like on the dark board.
pub fn in_dark_theme(Color([red, green, blue, alpha]): Color) -> Color {
    Color::rgb(darkened(u32::from_be_bytes([0xff, red, green, blue])) & 0xff_ffff).with_alpha(alpha)
}

/// Paints a stroke over pixels that are dark already, nearly as it will look once they are painted
/// again. `outlines` are those of the pictures and notes there.
pub(crate) fn paint_stroke_on_dark(canvas: &Canvas, view: &View, stroke: Stroke<'_>, outlines: &[BezPath]) {
    let exempt = skia_path(&(affine(&view.transform()) * BezPath::from_iter(outlines.iter().flatten())));
    for (area, color) in stroke_areas(stroke, view) {
        let on_board = if stroke.head.style.highlights { color } else { in_dark_theme(color) };
        for (side, color) in [(ClipOp::Intersect, color), (ClipOp::Difference, on_board)] {
            canvas.save();
            canvas.clip_path(&exempt, side, false);
            canvas.draw_path(&area, Paint::default().set_anti_alias(true).set_color(color)).restore();
        }
    }
}
