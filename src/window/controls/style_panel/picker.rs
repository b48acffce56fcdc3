//! Choosing a colour by eye: a field of saturation and brightness, above a bar of hues.

use egui::ecolor::HsvaGamma;
use egui::{Color32, Mesh, Pos2, Rect, Sense, Stroke, Ui, Vec2, WidgetInfo, vec2};

const FIELD_HEIGHT: f32 = 110.0;
const BAR_HEIGHT: f32 = 14.0;
/// Colours are exact at this many steps along each side, and blend in between.
const STEPS: u32 = 6;

/// Returns whether the colour has changed.
pub(super) fn show(ui: &mut Ui, color: &mut HsvaGamma) -> bool {
    let old = *color;
    let shade = |at: Vec2| HsvaGamma { s: at.x, v: 1.0 - at.y, ..old };
    let hue = |at: Vec2| HsvaGamma { h: at.x, s: 1.0, v: 1.0, a: 1.0 };
    if let Some(at) = gradient(ui, "Shade", FIELD_HEIGHT, vec2(old.s, 1.0 - old.v), shade) {
        *color = shade(at);
    }
    if let Some(at) = gradient(ui, "Hue", BAR_HEIGHT, vec2(old.h, 0.5), hue) {
        color.h = at.x;
    }
    *color != old
}

/// Places are shares of the width and the height. Returns where it is being pressed.
fn gradient(
    ui: &mut Ui,
    name: &str,
    height: f32,
    marked: Vec2,
    color_at: impl Fn(Vec2) -> HsvaGamma,
) -> Option<Vec2> {
    let (room, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), height + 6.0), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(egui::Role::ColorWell, true, name));
    let (rect, mut mesh): (Rect, _) = (room.shrink(3.0), Mesh::default());
    let place = |share: Vec2| -> Pos2 { rect.min + share * rect.size() };
    for (row, column) in (0..=STEPS).flat_map(|row| (0..=STEPS).map(move |column| (row, column))) {
        let (share, own) = (vec2(column as f32, row as f32) / STEPS as f32, row * (STEPS + 1) + column);
        mesh.colored_vertex(place(share), color_at(share).into());
        if row > 0 && column > 0 {
            mesh.add_triangle(own, own - 1, own - STEPS - 1);
            mesh.add_triangle(own - 1, own - STEPS - 2, own - STEPS - 1);
        }
    }
    ui.painter().add(mesh);
    ui.painter().circle_stroke(place(marked), 6.5, Stroke::new(1.0, Color32::from_black_alpha(90)));
    ui.painter().circle(place(marked), 4.5, color_at(marked), Stroke::new(1.8, Color32::WHITE));
    response.interact_pointer_pos().map(|at| (rect.clamp(at) - rect.min) / rect.size())
}
