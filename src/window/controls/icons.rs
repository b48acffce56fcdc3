//! Line icons on a 24-unit grid, rasterised by Skia at the display's own scale.

use egui::emath::GuiRounding;
use egui::{Color32, ColorImage, Context, Rect, Response, TextureHandle, TextureOptions, Ui, Vec2, pos2};
use rustc_hash::FxHashMap;
use skia_safe::{Paint, PaintCap, PaintJoin, PaintStyle, Path};

use super::style::{BUTTON, State, button};
use crate::geometry::PixelSize;
use crate::render::Pixmap;

const SIZE: f32 = 20.0;

/// SVG path data, by the name of an action or a style.
#[rustfmt::skip]
fn path(name: &str) -> &'static str {
    match name {
        "menu" => "M4.5 7h15M4.5 12h15M4.5 17h15",
        "select" => "M6 4l12.5 7.2-5.6 1.7-2.6 5.6zM13.2 13.4l4.3 5.1",
        "lasso" => "M7.6 14.6C5.4 13.6 4 12 4 10.2 4 7.2 7.6 4.8 12 4.8s8 2.4 8 5.4-3.6 5.4-8 5.4h-1M9.2 13.9a1.7 1.7 0 1 0 .01 0M9 17.4c0 1.6-1 2.6-2.6 2.8",
        "hand" => "M8.5 12.5V6a1.4 1.4 0 0 1 2.8 0v5V4.6a1.4 1.4 0 0 1 2.8 0V11V6a1.4 1.4 0 0 1 2.8 0v5.5V8.6a1.3 1.3 0 0 1 2.6 0V15a5.8 5.8 0 0 1-5.8 5.8h-1c-2 0-3.4-.8-4.5-2.3l-3.6-5a1.4 1.4 0 0 1 2.2-1.7L8.5 13.8z",
        "pen" => "M4 20l1-4.6L16 4.4a2 2 0 0 1 2.8 0l.8.8a2 2 0 0 1 0 2.8L8.6 19zM14 6.5l3.5 3.5",
        "highlighter" | "highlight-text" => "M14.5 4l5.5 5.5-7 6.5-5-5zM8 11l-1.2 4.2 2 2L13 16M6.8 15.2L3.5 19H7l1.8-1.8M12.5 20.3h8",
        "eraser" => "M8.5 19.5l-4-4a1.8 1.8 0 0 1 0-2.6l8.2-8.2a1.8 1.8 0 0 1 2.6 0l4.5 4.5a1.8 1.8 0 0 1 0 2.6l-7.7 7.7M8.5 19.5h11.5M8 9.5l7 7",
        "part-eraser" => "M10.5 16l-3-3a1.4 1.4 0 0 1 0-2l6.5-6.5a1.4 1.4 0 0 1 2 0l3.5 3.5a1.4 1.4 0 0 1 0 2l-6 6zM10.5 8l5.5 5.5M3 20h5.5M15.5 20H21",
        "line" | "Solid" => "M5 19L19 5",
        "Dashed" => "M5 19l3-3M10.5 13.5l3-3M16 8l3-3",
        "arrow" => "M5 19L19 5M10.5 5H19v8.5",
        "rectangle" | "No fill" => "M6 5.5h12a1.5 1.5 0 0 1 1.5 1.5v10a1.5 1.5 0 0 1-1.5 1.5H6A1.5 1.5 0 0 1 4.5 17V7A1.5 1.5 0 0 1 6 5.5z",
        "Fill" => "M4.5 5.5h15v13h-15zM4.5 11l5.5-5.5M4.5 17L16 5.5M9 18.5L19.5 8M15 18.5l4.5-4.5",
        "ellipse" => "M12 4.5a7.5 7.5 0 1 0 .01 0z",
        "text" => "M5.5 7.5V5h13v2.5M12 5v14M9.3 19h5.4",
        "note" => "M14 19.5H6A1.5 1.5 0 0 1 4.5 18V6A1.5 1.5 0 0 1 6 4.5h12A1.5 1.5 0 0 1 19.5 6v8zM14 19.5V14h5.5",
        "laser" => "M4 20l7.5-7.5M15 7.6a1.4 1.4 0 1 0 .01 0M15 3v1.5M21 9h-1.5M19.2 4.8l-1 1M19.2 13.2l-1-1M10.8 4.8l1 1",
        "lift" | "lift-text" => "M7 3v12.5A1.5 1.5 0 0 0 8.5 17H21M3 7h12.5A1.5 1.5 0 0 1 17 8.5V21",
        "undo" => "M8.5 5.5l-4 4 4 4M4.5 9.5H15a4.6 4.6 0 0 1 0 9.2h-4",
        "redo" => "M15.5 5.5l4 4-4 4M19.5 9.5H9a4.6 4.6 0 0 0 0 9.2h4",
        "zoom-out" => "M6.5 12h11",
        "zoom-in" => "M6.5 12h11M12 6.5v11",
        "fit-all" => "M4.5 9V4.5H9M15 4.5h4.5V9M19.5 15v4.5H15M9 19.5H4.5V15",
        "back" => "M19 12H5M10.5 6.5L5 12l5.5 5.5",
        "forward" => "M5 12h14M13.5 6.5L19 12l-5.5 5.5",
        "previous-page" => "M6.5 14.5L12 9l5.5 5.5",
        "next-page" => "M6.5 9.5L12 15l5.5-5.5",
        "search" => "M10.5 4.5a6 6 0 1 0 .01 0M15 15l4.5 4.5",
        "places" => "M7 4.5h10v15.5l-5-3.8-5 3.8z",
        "minimap" => "M4 5.5h16v13H4zM12 11.5h5v4h-5z",
        "commands" => "M12 3.5a8.5 8.5 0 1 0 .01 0M9.6 9.7a2.4 2.4 0 1 1 3.6 2.1c-.8.5-1.2.900-1.2 1.7M12 16.4v.1",
        "constrain" => "M5 4.5v14.5h14.5M5 12.5h6.5V19",
        "snap" => "M5 6h14M5 18h9M4.5 9.5h15v5h-15z",
        "Text at the start" => "M5 7h14M5 12h8M5 17h11",
        "Text in the centre" => "M5 7h14M8 12h8M6.5 17h11",
        "copy" => "M9 9h10.5v10.5H9zM15 5.5v-1H4.5V15h1",
        "paste" => "M9 5.5H6v15h12v-15h-3M9 3.5h6v4H9z",
        "duplicate" => "M9 9h10.5v10.5H9zM15 5.5v-1H4.5V15h1M14.25 12v4.5M12 14.25h4.5",
        "delete" => "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l.8 12.5h9.4L17.5 7M10.3 11v5M13.7 11v5",
        "to-front" => "M5 4.5h14M12 20V9M7.5 13L12 8.5l4.5 4.5",
        "to-back" => "M5 19.5h14M12 4v11M7.5 11l4.5 4.5 4.5-4.5",
        "lock" => "M6 11h12v8.5H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
        "group" => "M3.5 7V3.5H7M17 3.5h3.5V7M20.5 17v3.5H17M7 20.5H3.5V17M7.5 7.5h6v6h-6zM13.5 10.5h3v6h-6v-3",
        "ungroup" => "M4 4h7v7H4zM13 13h7v7h-7z",
        "align-left" => "M4.5 4v16M8 7h11v3.5H8zM8 13.5h6.5V17H8z",
        "align-centre" => "M12 3.5V7M12 10.5v3M12 17v3.5M5.5 7h13v3.5h-13zM8.5 13.5h7V17h-7z",
        "align-right" => "M19.5 4v16M5 7h11v3.5H5zM9.5 13.5H16V17H9.5z",
        "align-top" => "M4 4.5h16M7 8h3.5v11H7zM13.5 8H17v6.5h-3.5z",
        "align-middle" => "M3.5 12H7M10.5 12h3M17 12h3.5M7 5.5h3.5v13H7zM13.5 8.5H17v7h-3.5z",
        "align-bottom" => "M4 19.5h16M7 5h3.5v11H7zM13.5 9.5H17V16h-3.5z",
        "paper-plain" => "M4.5 4.5h15v15h-15z",
        "paper-ruled" => "M4.5 4.5h15v15h-15zM4.5 9.5h15M4.5 14.5h15",
        "paper-squared" => "M4.5 4.5h15v15h-15zM4.5 9.5h15M4.5 14.5h15M9.5 4.5v15M14.5 4.5v15",
        "paper-dotted" => "M4.5 4.5h15v15h-15zM9.5 9.5h.1M14.5 9.5h.1M9.5 14.5h.1M14.5 14.5h.1",
        _ => "M7.5 7.5l9 9M16.5 7.5l-9 9",
    }
}

#[derive(Default)]
pub(super) struct Icons {
    by_size: FxHashMap<(&'static str, u32), TextureHandle>,
}

impl Icons {
    /// A name without an icon of its own gets a cross.
    pub fn button(&mut self, ui: &mut Ui, name: &str, tip: &str, state: State) -> Response {
        let (icon, scale) = (path(name), ui.pixels_per_point());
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
