//! The pointer's shape for each tool. The desktop draws it, so it never lags.

use skia_safe::{Color, Paint, PaintStyle};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Cursor, CursorIcon, CustomCursor, Window};

use crate::editor::{ERASER_RADIUS, Tool};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

#[derive(Default)]
pub(super) struct Cursors {
    shown: Option<(Option<Tool>, f64)>,
}

impl Cursors {
    /// `tool` is `None` over the controls, which set the shape themselves after the first.
    pub fn show(&mut self, event_loop: &ActiveEventLoop, window: &Window, tool: Option<Tool>) {
        let wanted = (tool, window.scale_factor());
        if self.shown.replace(wanted) != Some(wanted) {
            window.set_cursor(match tool {
                None => CursorIcon::Default.into(),
                Some(Tool::Hand) => CursorIcon::Grab.into(),
                Some(Tool::Pen) => ring(event_loop, 1.5, wanted.1 as f32),
                Some(Tool::Eraser) => ring(event_loop, ERASER_RADIUS as f32, wanted.1 as f32),
            });
        }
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
    let straight = |[alpha, red, green, blue]: [u8; 4]| {
        egui::Color32::from_rgba_premultiplied(red, green, blue, alpha).to_srgba_unmultiplied()
    };
    let rgba: Vec<_> = pixmap.pixels().iter().flat_map(|pixel| straight(pixel.to_be_bytes())).collect();
    CustomCursor::from_rgba(rgba, side, side, middle, middle)
        .map_or(CursorIcon::Crosshair.into(), |image| event_loop.create_custom_cursor(image).into())
}
