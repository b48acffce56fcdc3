//! Line icons on a 24-unit grid, rasterised by Skia at the display's own scale.

use egui::emath::GuiRounding;
use egui::{Color32, ColorImage, Context, Rect, Response, TextureHandle, TextureOptions, Ui, Vec2, pos2};
use rustc_hash::FxHashMap;
use skia_safe::{Paint, PaintCap, PaintJoin, PaintStyle, Path};

use super::style::{BUTTON, State, button};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

const SIZE: f32 = 20.0;

// Commands and tools bring their own icons. These are for the other buttons.
pub const SOLID: &str = "M5 19L19 5";
pub const DASHED: &str = "M5 19l3-3M10.5 13.5l3-3M16 8l3-3";
pub const NO_FILL: &str =
    "M6 5.5h12a1.5 1.5 0 0 1 1.5 1.5v10a1.5 1.5 0 0 1-1.5 1.5H6A1.5 1.5 0 0 1 4.5 17V7A1.5 1.5 0 0 1 6 5.5z";
pub const FILL: &str = "M4.5 5.5h15v13h-15zM4.5 11l5.5-5.5M4.5 17L16 5.5M9 18.5L19.5 8M15 18.5l4.5-4.5";
pub const TEXT_AT_START: &str = "M5 7h14M5 12h8M5 17h11";
pub const TEXT_IN_CENTRE: &str = "M5 7h14M8 12h8M6.5 17h11";
pub const CLOSE: &str = "M7.5 7.5l9 9M16.5 7.5l-9 9";

#[derive(Default)]
pub(super) struct Icons {
    by_size: FxHashMap<(&'static str, u32), TextureHandle>,
}

impl Icons {
    /// `icon` is SVG path data.
    pub fn button(&mut self, ui: &mut Ui, icon: &'static str, tip: &str, state: State) -> Response {
        let scale = ui.pixels_per_point();
        let pixels = (SIZE * scale).round();
        let texture = self
            .by_size
            .entry((icon, pixels as u32))
            .or_insert_with(|| rasterise(ui.ctx(), icon, pixels as u32))
            .id();
        let face = |ui: &Ui, rect: Rect, color| {
            let size = Vec2::splat(pixels / scale);
            let place = Rect::from_min_size((rect.center() - size / 2.0).round_to_pixels(scale), size);
            ui.painter().image(texture, place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), color);
        };
        button(ui, Vec2::splat(BUTTON), tip, state, face).on_hover_text(tip)
    }
}

fn rasterise(context: &Context, icon: &str, side: u32) -> TextureHandle {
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
