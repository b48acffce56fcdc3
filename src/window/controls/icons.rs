//! Line icons on a 24-unit grid, rasterised by Skia at the display's own scale.

use egui::emath::GuiRounding;
use egui::{Color32, ColorImage, Context, Rect, TextureHandle, TextureOptions, Ui, Vec2, pos2};
use rustc_hash::FxHashMap;
use skia_safe::{Paint, PaintCap, PaintJoin, PaintStyle, Path};

use super::style::{BUTTON, State, button};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

/// SVG path data.
pub(super) type Icon = &'static str;

pub(super) const PEN: Icon = "M4 20l1-4.6L16 4.4a2 2 0 0 1 2.8 0l.8.8a2 2 0 0 1 0 2.8L8.6 19zM14 6.5l3.5 3.5";
pub(super) const ERASER: Icon = "M8.5 19.5l-4-4a1.8 1.8 0 0 1 0-2.6l8.2-8.2a1.8 1.8 0 0 1 2.6 0l4.5 4.5a1.8 1.8 0 0 1 0 2.6l-7.7 7.7M8.5 19.5h11.5M8 9.5l7 7";
pub(super) const MOVE: Icon = "M12 3v18M3 12h18M9.3 5.7L12 3l2.7 2.7M9.3 18.3L12 21l2.7-2.7M5.7 9.3L3 12l2.7 2.7M18.3 9.3L21 12l-2.7 2.7";
pub(super) const UNDO: Icon = "M8.5 5.5l-4 4 4 4M4.5 9.5H15a4.6 4.6 0 0 1 0 9.2h-4";
pub(super) const REDO: Icon = "M15.5 5.5l4 4-4 4M19.5 9.5H9a4.6 4.6 0 0 0 0 9.2h4";
pub(super) const IMPORT: Icon = "M13.5 3.5H7a1.6 1.6 0 0 0-1.6 1.6v13.8A1.6 1.6 0 0 0 7 20.5h10a1.6 1.6 0 0 0 1.6-1.6V8.6zM12 10.5v6M9 13.5h6";
pub(super) const MINUS: Icon = "M6.5 12h11";
pub(super) const PLUS: Icon = "M6.5 12h11M12 6.5v11";
pub(super) const FIT: Icon = "M4.5 9V4.5H9M15 4.5h4.5V9M19.5 15v4.5H15M9 19.5H4.5V15";
pub(super) const CLOSE: Icon = "M7.5 7.5l9 9M16.5 7.5l-9 9";

const SIZE: f32 = 20.0;

#[derive(Default)]
pub(super) struct Icons {
    by_size: FxHashMap<(Icon, u32), TextureHandle>,
}

impl Icons {
    /// Returns whether it was clicked.
    pub fn button(&mut self, ui: &mut Ui, icon: Icon, tip: &str, state: State) -> bool {
        let scale = ui.pixels_per_point();
        let pixels = (SIZE * scale).round();
        let texture = self
            .by_size
            .entry((icon, pixels as u32))
            .or_insert_with(|| rasterise(ui.ctx(), icon, pixels as u32))
            .id();
        let face = |ui: &Ui, centre: egui::Pos2, color| {
            let size = Vec2::splat(pixels / scale);
            let place = Rect::from_min_size((centre - size / 2.0).round_to_pixels(scale), size);
            ui.painter().image(texture, place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), color);
        };
        button(ui, BUTTON, tip, state, face).clicked()
    }
}

fn rasterise(context: &Context, icon: Icon, side: u32) -> TextureHandle {
    let mut pixmap = Pixmap::filled(PixelSize::splat(side), 0);
    pixmap.draw(|canvas| {
        let mut paint = Paint::default();
        paint
            .set_anti_alias(true)
            .set_style(PaintStyle::Stroke)
            .set_stroke_width(1.7)
            .set_stroke_cap(PaintCap::Round)
            .set_stroke_join(PaintJoin::Round);
        canvas
            .scale((side as f32 / 24.0, side as f32 / 24.0))
            .draw_path(&Path::from_svg(icon).expect("icons are valid path data"), &paint);
    });
    let white = |pixel: &u32| {
        let alpha = (pixel >> 24) as u8;
        Color32::from_rgba_premultiplied(alpha, alpha, alpha, alpha)
    };
    context.load_texture(
        icon,
        ColorImage::new([side as usize; 2], pixmap.pixels().iter().map(white).collect()),
        TextureOptions::NEAREST,
    )
}
