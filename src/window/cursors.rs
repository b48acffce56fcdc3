//! The pointer's shape for each tool. The desktop draws it, so it never lags.

use skia_safe::{Color, Paint, PaintStyle};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Cursor, CursorIcon, CustomCursor, Window};

use crate::editor::{Cursor as Shape, ERASER_RADIUS, Tool};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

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
            Some(Shape::Tool(Tool::Pen | Tool::Highlighter | Tool::Laser)) => {
                return window.set_cursor(ring(event_loop, 1.5, wanted.1 as f32));
            }
            Some(Shape::Tool(Tool::Eraser | Tool::PartEraser)) => {
                return window.set_cursor(ring(event_loop, ERASER_RADIUS as f32, wanted.1 as f32));
            }
            None | Some(Shape::Tool(Tool::Select)) => CursorIcon::Default,
            Some(Shape::Tool(Tool::Hand) | Shape::Turn) => CursorIcon::Grab,
            Some(Shape::Tool(Tool::Text) | Shape::Text) => CursorIcon::Text,
            Some(Shape::Tool(_)) => CursorIcon::Crosshair,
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

/// Dark within a light rim, so that it shows on any page.
fn ring(event_loop: &ActiveEventLoop, radius: f32, display_scale: f32) -> Cursor {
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
    CustomCursor::from_rgba(pixmap.to_rgba(), side, side, middle, middle)
        .map_or(CursorIcon::Crosshair.into(), |image| event_loop.create_custom_cursor(image).into())
}
