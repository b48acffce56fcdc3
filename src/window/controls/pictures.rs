//! Pictures in the controls: previews of the board, and the library's thumbnails.

use egui::{
    Color32, ColorImage, Context, Rect, Stroke, StrokeKind, TextureHandle, TextureId, TextureOptions, Ui,
    pos2,
};
use rustc_hash::FxHashMap;

use super::context::UiContext;
use super::style::Palette;
use crate::geometry::{View, WorldRect};
use crate::session::Subject;

/// Each texture is kept for as long as every run shows it.
#[derive(Default)]
pub(super) struct Pictures {
    shown: FxHashMap<egui::Id, TextureHandle>,
    earlier: FxHashMap<egui::Id, TextureHandle>,
}

impl Pictures {
    pub fn end_run(&mut self) {
        self.earlier = std::mem::take(&mut self.shown);
    }

    /// `make` is called only if the last run had no picture with this id.
    pub fn texture(
        &mut self,
        context: &Context,
        id: egui::Id,
        make: impl FnOnce() -> ColorImage,
    ) -> TextureId {
        let load = || {
            self.earlier
                .remove(&id)
                .unwrap_or_else(|| context.load_texture("picture", make(), TextureOptions::LINEAR))
        };
        self.shown.entry(id).or_insert_with(load).id()
    }
}

/// Paints a picture with an edge, or blank paper until there is one.
pub(super) fn paint(ui: &Ui, texture: Option<TextureId>, rect: Rect) {
    match texture {
        Some(texture) => ui.painter().image(
            texture,
            rect,
            Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
            Color32::WHITE,
        ),
        None => ui.painter().rect_filled(rect, 0, Color32::WHITE),
    };
    ui.painter().rect_stroke(rect, 0, Stroke::new(1.0, Palette::of(ui).line), StrokeKind::Outside);
}

/// Paints the checks that show through what is transparent.
pub(super) fn paint_checks(ui: &Ui, rect: Rect) {
    const SIDE: f32 = 8.0;
    ui.painter().rect_filled(rect, 0, Color32::WHITE);
    let [columns, rows] = [rect.width(), rect.height()].map(|length| (length / SIDE).ceil() as usize);
    for (row, column) in
        (0..rows).flat_map(|row| (row % 2..columns).step_by(2).map(move |column| (row, column)))
    {
        let check = Rect::from_min_size(
            rect.min + egui::vec2(column as f32, row as f32) * SIDE,
            egui::Vec2::splat(SIDE),
        );
        ui.painter().rect_filled(check.intersect(rect), 0, Color32::from_gray(226));
    }
}

/// Returns the view of `area` that fits the middle of `room`, and where it goes.
pub(super) fn fitted(ui: &Ui, area: WorldRect, room: Rect) -> (View, Rect) {
    use egui::emath::GuiRounding;
    let (density, fit) = (
        ui.pixels_per_point(),
        (f64::from(room.width()) / area.width()).min(f64::from(room.height()) / area.height()),
    );
    let view = View::of_area(area, fit * f64::from(density));
    let size = egui::Vec2::from(view.size.to_f32().to_array()) / density;
    (view, Rect::from_min_size((room.center() - size / 2.0).round_to_pixels(density), size))
}

impl UiContext<'_> {
    /// Shows an area of the board as large as it fits in the middle of `room`. Returns where it went.
    pub fn preview(&mut self, ui: &Ui, subject: Subject, area: WorldRect, room: Rect) -> Rect {
        let (view, rect) = fitted(ui, area, room);
        let picture = (!ui.is_sizing_pass())
            .then(|| self.session.previews.get(&self.session.editor.board, subject, view));
        self.paint_picture(ui, picture.flatten(), rect);
        rect
    }

    pub fn paint_picture(
        &mut self,
        ui: &Ui,
        picture: Option<std::sync::Arc<crate::render::Pixmap>>,
        rect: Rect,
    ) {
        let texture = picture.map(|picture| {
            let make = || {
                ColorImage::from_rgba_unmultiplied(picture.size().to_usize().to_array(), &picture.to_rgba())
            };
            self.pictures.texture(self.context, egui::Id::unique(("preview", picture.version())), make)
        });
        paint(ui, texture, rect);
    }
}
