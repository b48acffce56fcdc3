//! The pointer's shape for each tool. The desktop draws it, so it never lags.

use skia_safe::{Color, Paint, PaintStyle};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Cursor, CursorIcon, CustomCursor, Window};

use crate::editor::{Cursor as Shape, ERASER_RADIUS};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

pub(super) const PEN_RADIUS: f32 = 1.5;

#[derive(Default)]
pub(super) struct Cursors {
    shown: Option<(Option<Shape>, f64)>,
}

impl Cursors {
    /// `shape` is `None` over the controls, which set it themselves after the first.
    pub fn show(&mut self, event_loop: &ActiveEventLoop, window: &Window, shape: Option<Shape>) {
        let wanted = (shape, window.scale_factor());
        if self.shown.replace(wanted) == Some(wanted) {
            return;
        }
        let icon = match shape {
            Some(Shape::Pen) => {
                return window.set_cursor(ring_cursor(event_loop, PEN_RADIUS, wanted.1 as f32));
            }
            Some(Shape::Eraser) => {
                return window.set_cursor(ring_cursor(event_loop, ERASER_RADIUS as f32, wanted.1 as f32));
            }
            None | Some(Shape::Arrow) => CursorIcon::Default,
            Some(Shape::Grab) => CursorIcon::Grab,
            Some(Shape::Text) => CursorIcon::Text,
            Some(Shape::Crosshair) => CursorIcon::Crosshair,
            Some(Shape::Move) => CursorIcon::Move,
            Some(Shape::Link) => CursorIcon::Pointer,
            Some(Shape::Resize(eighths)) => {
                [CursorIcon::EwResize, CursorIcon::NwseResize, CursorIcon::NsResize, CursorIcon::NeswResize]
                    [usize::from(eighths)]
            }
        };
        window.set_cursor(icon);
    }
}

fn ring_cursor(event_loop: &ActiveEventLoop, radius: f32, display_scale: f32) -> Cursor {
    // winit takes a cursor's pixels for logical ones on macOS and on Wayland.
    let is_logical = cfg!(target_os = "macos") || super::is_wayland(event_loop);
    let ring = ring(radius, if is_logical { 1.0 } else { display_scale });
    let side = ring.size().width as u16;
    CustomCursor::from_rgba(ring.to_rgba(), side, side, side / 2, side / 2)
        .map_or(CursorIcon::Crosshair.into(), |image| event_loop.create_custom_cursor(image).into())
}

/// The ring is dark within a light rim, so that it shows on any page.
pub(super) fn ring(radius: f32, display_scale: f32) -> Pixmap {
    let middle = ((radius + 2.5) * display_scale).ceil() as u16;
    let side = 2 * middle + 1;
    let mut pixmap = Pixmap::filled(PixelSize::splat(side.into()), 0);
    pixmap.draw(|canvas| {
        for (color, width) in [(Color::WHITE, 3.5), (Color::BLACK, 1.5)] {
            let mut paint = Paint::default();
            paint
                .set_anti_alias(true)
                .set_style(PaintStyle::Stroke)
                .set_color(color)
                .set_stroke_width(width * display_scale);
            canvas.draw_circle(
                (f32::from(side) / 2.0, f32::from(side) / 2.0),
                radius * display_scale,
                &paint,
            );
        }
    });
    pixmap
}
