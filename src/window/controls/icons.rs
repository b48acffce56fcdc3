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
pub const DOTTED: &str = "M5 19h.1M9.6 14.4h.1M14.2 9.8h.1M18.8 5.2h.1";
pub const TEXT_AT_START: &str = "M5 7h14M5 12h8M5 17h11";
pub const TEXT_IN_CENTRE: &str = "M5 7h14M8 12h8M6.5 17h11";
pub const TEXT_AT_END: &str = "M5 7h14M11 12h8M8 17h11";
pub const CURVED: &str = "M5 19C5 10 10 5 19 5";
pub const ELBOW: &str = "M4 18h8V6h8";
pub const EYEDROPPER: &str =
    "M13 7l4 4M14 8l3.2-3.2a1.5 1.5 0 0 1 2 2L16 10M14 8l-8.5 8.5L4.5 19.5l3-1L16 10";
pub const SHOWN: &str = "M3.5 12C5.5 8.3 8.5 6.5 12 6.5s6.5 1.8 8.5 5.5c-2 3.7-5 5.5-8.5 5.5S5.5 15.7 3.5 12zM12 9.7a2.3 2.3 0 1 0 .01 0";
pub const HIDDEN: &str = "M3.5 10c2 3.4 5 5 8.5 5s6.5-1.6 8.5-5M12 15v3M7 14l-1.5 2.5M17 14l1.5 2.5";
pub const PRIVATE: &str = "M12 5a3.2 3.2 0 1 0 .01 0M5.5 19.5c.5-3.6 3-5.3 6.5-5.3s6 1.7 6.5 5.3";
pub const DOT: &str = "M12 12h.1";
pub const PALETTE: &str = "M12 4a8 8 0 0 0 0 16c2.6 0 1.2-2.6 2.2-3.7 1.3-1.4 5.8 1 5.8-4.3a8 8 0 0 0-8-8zM8 12.5h.1M9.5 8.5h.1M14 8h.1";
pub const CLOSE: &str = "M7.5 7.5l9 9M16.5 7.5l-9 9";

#[derive(Default)]
pub(super) struct Icons {
    by_size: FxHashMap<(&'static str, u32), TextureHandle>,
}

impl Icons {
    /// `icon` is SVG path data.
    pub fn button(&mut self, ui: &mut Ui, icon: &'static str, tip: &str, state: State) -> Response {
        self.sized_button(ui, Vec2::splat(BUTTON), icon, tip, state)
    }

    pub fn sized_button(
        &mut self,
        ui: &mut Ui,
        size: Vec2,
        icon: &'static str,
        tip: &str,
        state: State,
    ) -> Response {
        button(ui, size, tip, state, |ui, rect, color| self.paint(ui, icon, rect, color)).on_hover_text(tip)
    }

    /// Adds an icon that is no button.
    pub fn image(&mut self, ui: &mut Ui, icon: &'static str) {
        let (rect, _) = ui.allocate_exact_size(Vec2::splat(super::style::ROW), egui::Sense::hover());
        self.paint(ui, icon, rect, ui.visuals().text_color());
    }

    pub fn paint(&mut self, ui: &Ui, icon: &'static str, rect: Rect, color: Color32) {
        let scale = ui.pixels_per_point();
        let pixels = (SIZE * scale).round();
        let texture = self
            .by_size
            .entry((icon, pixels as u32))
            .or_insert_with(|| rasterise(ui.ctx(), icon, pixels as u32))
            .id();
        let size = Vec2::splat(pixels / scale);
        let place = Rect::from_min_size((rect.center() - size / 2.0).round_to_pixels(scale), size);
        ui.painter().image(texture, place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), color);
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
