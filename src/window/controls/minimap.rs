//! The whole board in a corner, with the view marked on it. A press there moves the view.

use egui::{
    Align2, Color32, ColorImage, Rect, Sense, Stroke, StrokeKind, TextureHandle, TextureOptions, Vec2, pos2,
    vec2,
};

use super::context::UiContext;
use super::style::{INSET, PAST_BAR, Palette, card};
use crate::geometry::ScreenPoint;
use crate::render::Frame;

#[derive(Default)]
pub(super) struct Minimap {
    picture: Option<(Frame, TextureHandle)>,
}

impl Minimap {
    pub fn show(&mut self, cx: &mut UiContext<'_>) {
        let (Some((board, map, view)), false) = (cx.shown.minimap.clone(), cx.shown.is_presenting) else {
            return;
        };
        let (frame, scale) = (
            Frame { size: map.size, board, is_dark: cx.shown.is_dark, ..Frame::default() },
            cx.context.pixels_per_point(),
        );
        self.picture.take_if(|picture| picture.0 != frame);
        let (_, texture) = self.picture.get_or_insert_with(|| {
            let image = ColorImage::from_rgba_unmultiplied(
                map.size.to_usize().to_array(),
                &frame.to_pixmap().to_rgba(),
            );
            (frame, cx.context.load_texture("minimap", image, TextureOptions::NEAREST))
        });
        // The bar for the selection may be there too.
        let beside = if cx.shown.selection.count > 0 { PAST_BAR } else { 0.0 };
        card(cx.context, "minimap", (Align2::RIGHT_BOTTOM, vec2(-INSET - beside, -PAST_BAR)), 4, |ui| {
            let (rect, response) = ui.allocate_exact_size(
                Vec2::from(map.size.to_f32().to_array()) / scale,
                Sense::click_and_drag(),
            );
            response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Minimap"));
            ui.painter().image(
                texture.id(),
                rect,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
            let (seen, inside) = (map.rect_to_screen(view.area(0.0)), rect.shrink(3.0));
            let [min, max] = [seen.min, seen.max]
                .map(|corner| inside.clamp(rect.min + Vec2::from(corner.to_f32().to_array()) / scale));
            ui.painter().rect_stroke(
                Rect::from_min_max(min, max).expand(2.0),
                2.0,
                Stroke::new(1.5, Palette::of(ui).accent),
                StrokeKind::Middle,
            );
            if let Some(at) = response.interact_pointer_pos().map(|at| (rect.clamp(at) - rect.min) * scale) {
                let camera = cx.session.editor.camera_mut();
                camera.look_at(map.to_world(ScreenPoint::new(at.x.into(), at.y.into())), camera.zoom());
                ui.ctx().request_repaint();
            }
        });
    }
}
