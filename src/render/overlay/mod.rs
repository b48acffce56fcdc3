//! What is shown above the board's tiles while a tool is at work.

mod cursor;
pub(super) mod drag;
pub(super) mod wet_ink;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use skia_safe::{Canvas, Paint, PaintCap, PaintJoin, PaintStyle};

use super::paint::dark::DarkThemeMask;
use super::paint::objects::paint_drawing;
use super::tiles::each_in;
use super::{Pixmap, Sprite};
use crate::document::{Item, Object, Strokes};
use crate::geometry::hit::clip_segment;
use crate::geometry::{
    Color, PixelPoint, PixelSize, Placement, Transform, View, WorldPoint, WorldRect, affine, polyline,
    skia_path,
};

/// These tiles are small, so that a change repaints and presents few pixels.
pub(super) const SIDE: i64 = 128;

#[derive(Default)]
pub struct Overlay {
    /// This is the stroke being drawn.
    pub wet: Option<Strokes>,
    /// Each of these is a stroke that another person is drawing.
    pub others: Vec<Arc<Strokes>>,
    pub dragged: Option<DraggedItems>,
    pub shapes: Vec<OverlayShape>,
}

/// Items that are being dragged.
#[derive(Clone)]
pub struct DraggedItems {
    pub items: Arc<Vec<Item>>,
    pub by: Transform,
}

/// Widths are in logical pixels.
#[derive(Clone, PartialEq)]
pub enum OverlayShape {
    Line {
        ends: [WorldPoint; 2],
        width: f64,
        color: Color,
    },
    Patch {
        corners: [WorldPoint; 4],
        color: Color,
    },
    Handle(WorldPoint, HandleLook),
    /// This is another person's.
    Cursor {
        at: WorldPoint,
        name: Arc<str>,
        color: Color,
    },
    /// It is black in either theme, and hides the shapes before it.
    Mask(WorldRect),
    /// It shows a shape or a text as it would be if the gesture ended now.
    Preview(Preview),
}

#[derive(Clone, Copy, PartialEq)]
pub enum HandleLook {
    Ring,
    Solid,
    Faint,
    Plus,
}

#[derive(Clone)]
pub struct Preview(pub Arc<Object>);

impl PartialEq for Preview {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl OverlayShape {
    pub const ACCENT: Color = Color::rgb(0x3b6cf0);
    const HANDLE_RADIUS: f64 = 4.5;
    const PLUS_RADIUS: f64 = 7.5;

    pub fn path(points: &[WorldPoint]) -> Vec<Self> {
        points.array_windows().map(|&ends| Self::Line { ends, width: 1.25, color: Self::ACCENT }).collect()
    }

    pub fn frame(place: Placement) -> Vec<Self> {
        let corners = place.corners();
        Self::path(&[&corners[..], &corners[..1]].concat())
    }

    pub fn halo(place: Placement) -> [Self; 4] {
        let (corners, color) = (place.corners(), Self::ACCENT.with_alpha(0x60));
        std::array::from_fn(|side| Self::Line {
            ends: [corners[side], corners[(side + 1) % 4]],
            width: 4.0,
            color,
        })
    }

    pub fn marquee(area: WorldRect) -> Vec<Self> {
        Self::frame(Placement::upright(area))
    }

    pub fn fill(rect: WorldRect, color: Color) -> Self {
        Self::Patch { corners: Placement::upright(rect).corners(), color }
    }

    /// Returns the box around all that it paints, where a logical pixel is `pixel` units.
    fn bounds(&self, pixel: f64) -> WorldRect {
        let (rect, reach) = match self {
            Self::Line { ends, width, .. } => (WorldRect::from_points(ends), width / 2.0),
            Self::Patch { corners, .. } => (WorldRect::from_points(corners), 0.0),
            Self::Handle(at, _) => (WorldRect::new(*at, *at), Self::PLUS_RADIUS),
            Self::Preview(preview) => (preview.0.bounds(), 0.0),
            Self::Cursor { at, name, .. } => {
                (WorldRect::from_origin_and_size(*at, cursor::size(name).cast_unit() * pixel), 0.0)
            }
            Self::Mask(rect) => (*rect, 0.0),
        };
        rect.inflate((reach + 2.0) * pixel, (reach + 2.0) * pixel)
    }

    fn paint(&self, canvas: &Canvas, view: &View, display_scale: f64) {
        let (mut paint, at) = (Paint::default(), |point| view.to_screen(point).to_f32().to_tuple());
        paint.set_anti_alias(true).set_stroke_cap(PaintCap::Round).set_stroke_join(PaintJoin::Round);
        match *self {
            Self::Line { ends: [from, to], width, color } => {
                let Some((enter, leave)) = clip_segment(from, to, view.area(64.0)) else { return };
                paint.set_color(color).set_stroke_width((width * display_scale) as f32);
                canvas.draw_line(at(from.lerp(to, enter)), at(from.lerp(to, leave)), &paint);
            }
            Self::Patch { corners, color } => {
                let path = skia_path(&(affine(&view.transform()) * polyline(corners)));
                canvas.draw_path(&path, paint.set_color(color));
            }
            Self::Handle(centre, HandleLook::Plus) => {
                let ((x, y), radius) = (at(centre), (Self::PLUS_RADIUS * display_scale) as f32);
                canvas.draw_circle(
                    (x, y),
                    radius,
                    paint.set_color(Color::WHITE.mixed_with(Self::ACCENT, 0.16)),
                );
                paint.set_color(Self::ACCENT).set_stroke_width(1.4 * display_scale as f32);
                canvas.draw_line((x - radius / 2.0, y), (x + radius / 2.0, y), &paint);
                canvas.draw_line((x, y - radius / 2.0), (x, y + radius / 2.0), &paint);
            }
            Self::Handle(centre, look @ (HandleLook::Solid | HandleLook::Faint)) => {
                paint.set_color(Self::ACCENT.with_alpha(if look == HandleLook::Faint { 0x90 } else { 0xff }));
                canvas.draw_circle(at(centre), ((Self::HANDLE_RADIUS + 0.5) * display_scale) as f32, &paint);
            }
            Self::Handle(centre, HandleLook::Ring) => {
                let radius = (Self::HANDLE_RADIUS * display_scale) as f32;
                canvas.draw_circle(at(centre), radius, paint.set_color(Color::WHITE));
                paint.set_color(Self::ACCENT).set_style(PaintStyle::Stroke);
                canvas.draw_circle(at(centre), radius, paint.set_stroke_width(1.4 * display_scale as f32));
            }
            Self::Mask(rect) => {
                let Some(rect) = rect.intersection(&view.area(2.0)) else { return };
                canvas.draw_rect(
                    crate::geometry::skia_rect(view.rect_to_screen(rect).round()),
                    paint.set_color(Color::rgb(0)),
                );
            }
            Self::Cursor { at, ref name, color } => {
                cursor::paint(canvas, view.to_screen(at), display_scale, name, color)
            }
            Self::Preview(ref preview) => paint_drawing(canvas, view, &preview.0, super::TextQuality::Screen),
        }
    }
}

pub(super) fn small_tile(at: (i64, i64), scale: f64) -> View {
    View { scale, origin: PixelPoint::from(at) * SIDE, size: PixelSize::splat(SIDE as u32) }
}

/// The overlay's shapes as small tiles. One is painted again only when the shapes that touch it change.
#[derive(Default)]
pub(super) struct OverlayTiles {
    /// These are the view's scale, the display's, and whether the theme is dark.
    look: (f64, f64, bool),
    tiles: FxHashMap<(i64, i64), PaintedShapes>,
}

struct PaintedShapes {
    shapes: Vec<OverlayShape>,
    /// There are no pixels if the shapes left the tile clear.
    pixels: Option<Arc<Pixmap>>,
}

impl OverlayTiles {
    pub fn overlays(
        &mut self,
        shapes: &[OverlayShape],
        view: &View,
        display_scale: f64,
        is_dark: bool,
    ) -> Vec<Sprite> {
        let mut earlier = std::mem::take(&mut self.tiles);
        let look = (view.scale, display_scale, is_dark);
        if std::mem::replace(&mut self.look, look) != look {
            earlier.clear();
        }
        let mut touched = FxHashMap::<_, Vec<_>>::default();
        for shape in shapes {
            let Some(area) = shape.bounds(display_scale / view.scale).intersection(&view.area(0.0)) else {
                continue;
            };
            for at in each_in((area * (view.scale / SIDE as f64)).round_out().cast_unit().to_i64()) {
                let misses = |&[from, to]: &[_; 2], width: f64| {
                    clip_segment(from, to, small_tile(at, view.scale).area(width * display_scale + 2.0))
                        .is_none()
                };
                if !matches!(shape, OverlayShape::Line { ends, width, .. } if misses(ends, *width)) {
                    touched.entry(at).or_default().push(shape.clone());
                }
            }
        }
        let mut overlays = Vec::new();
        for (at, shapes) in touched {
            let tile = small_tile(at, view.scale);
            let painted =
                earlier.remove(&at).filter(|painted| painted.shapes == shapes).unwrap_or_else(|| {
                    let mut pixmap = Pixmap::filled(tile.size, 0);
                    let paint = |pixmap: &mut Pixmap, shapes: &[OverlayShape]| {
                        pixmap.draw(|canvas| {
                            shapes.iter().for_each(|shape| shape.paint(canvas, &tile, display_scale))
                        })
                    };
                    let themed =
                        shapes.iter().take_while(|shape| !matches!(shape, OverlayShape::Mask(_))).count();
                    paint(&mut pixmap, &shapes[..themed]);
                    if is_dark {
                        let mut mask = DarkThemeMask::new(&tile);
                        for shape in &shapes {
                            if let OverlayShape::Preview(preview) = shape {
                                mask.add_object(&preview.0);
                            }
                        }
                        mask.darken(&mut pixmap);
                    }
                    paint(&mut pixmap, &shapes[themed..]);
                    PaintedShapes { shapes, pixels: (!pixmap.is_clear()).then(|| pixmap.into()) }
                });
            let corner = tile.origin - view.origin.to_vector();
            overlays.extend(painted.pixels.clone().map(|pixels| Sprite::at(pixels, corner)));
            self.tiles.insert(at, painted);
        }
        overlays.sort_unstable_by_key(|sprite| sprite.clip.min.to_tuple());
        overlays
    }
}
