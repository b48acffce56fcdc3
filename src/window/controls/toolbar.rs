//! The tools at the top of the window, and the zoom at its bottom left.

use egui::{Align2, Color32, Context, FontId, Ui, vec2};

use super::Shown;
use super::icons::{self, Icons};
use super::style::{INSET, State, button, card, divider};
use crate::document::StrokeStyle;
use crate::editor::{Command, Shortcut, Tool};
use crate::geometry::Color;

const TOOLS: [(Tool, icons::Icon, &str); 3] = [
    (Tool::Pen, icons::PEN, "Pen (P)"),
    (Tool::Eraser, icons::ERASER, "Erase whole strokes (E)"),
    (Tool::Hand, icons::MOVE, "Pan (H, or hold Space)"),
];
const COLORS: [(Color, &str); 5] = [
    (Color::INK, "Black"),
    (Color::rgb(0x1d4ed8), "Blue"),
    (Color::rgb(0xdc2626), "Red"),
    (Color::rgb(0x15803d), "Green"),
    (Color::rgb(0xf59e0b), "Amber"),
];
const WIDTHS: [(f32, &str); 3] = [(1.5, "Fine"), (3.0, "Medium"), (7.0, "Bold")];
const SWATCH: f32 = 28.0;

pub(super) fn show(
    context: &Context,
    shown: &Shown,
    icons: &mut Icons,
    pen: &mut StrokeStyle,
    clicked: &mut Vec<Shortcut>,
) {
    let mut command =
        |ui: &mut Ui, icon, tip, state, shortcut| icons.button(ui, icon, tip, state).then_some(shortcut);
    if !shown.is_read_only {
        row(context, "tools", Align2::CENTER_TOP, |ui| {
            for (tool, icon, tip) in TOOLS {
                clicked.extend(command(
                    ui,
                    icon,
                    tip,
                    State::chosen_if(shown.tool == tool),
                    Shortcut::Editor(Command::Choose(tool)),
                ));
            }
            divider(ui);
            if pen_settings(ui, pen) {
                clicked.push(Shortcut::Editor(Command::Choose(Tool::Pen)));
            }
            divider(ui);
            clicked.extend(command(
                ui,
                icons::UNDO,
                "Undo (Ctrl+Z)",
                State::enabled_if(shown.can_undo),
                Shortcut::Editor(Command::Undo),
            ));
            clicked.extend(command(
                ui,
                icons::REDO,
                "Redo (Ctrl+Shift+Z)",
                State::enabled_if(shown.can_redo),
                Shortcut::Editor(Command::Redo),
            ));
            divider(ui);
            clicked.extend(command(
                ui,
                icons::IMPORT,
                "Import a PDF (Ctrl+I)",
                State::Enabled,
                Shortcut::Import,
            ));
        });
    }
    row(context, "zoom", Align2::LEFT_BOTTOM, |ui| {
        let zoom = |notches| Shortcut::Editor(Command::Zoom { notches, at_pointer: false });
        clicked.extend(command(ui, icons::MINUS, "Zoom out (Ctrl+minus)", State::Enabled, zoom(-2)));
        let readout = |ui: &Ui, centre, color| {
            _ = ui.painter().text(
                centre,
                Align2::CENTER_CENTER,
                percent(shown.zoom),
                FontId::proportional(14.0),
                color,
            )
        };
        clicked.extend(
            button(ui, 66.0, "Back to 100% (Ctrl+0)", State::Enabled, readout)
                .clicked()
                .then_some(Shortcut::Editor(Command::ActualSize)),
        );
        clicked.extend(command(ui, icons::PLUS, "Zoom in (Ctrl+plus)", State::Enabled, zoom(2)));
        clicked.extend(command(
            ui,
            icons::FIT,
            "Fit all (Shift+1)",
            State::Enabled,
            Shortcut::Editor(Command::FitAll),
        ));
    });
}

/// Wraps in a narrow window.
fn row(context: &Context, name: &str, edge: Align2, contents: impl FnOnce(&mut Ui)) {
    let inward = vec2(-edge.x().to_sign(), -edge.y().to_sign()) * INSET;
    card(context, name, (edge, inward), 4, |ui| {
        ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
        ui.set_max_width(context.content_rect().width() - 3.0 * INSET);
        ui.horizontal_wrapped(contents);
    });
}

/// Returns whether a colour or a width was clicked.
fn pen_settings(ui: &mut Ui, pen: &mut StrokeStyle) -> bool {
    let mut was_clicked = false;
    let mut dot = |ui: &mut Ui, tip, is_chosen, radius: f32, fill: Option<Color32>| {
        let face =
            |ui: &Ui, centre, color| _ = ui.painter().circle_filled(centre, radius, fill.unwrap_or(color));
        let is_clicked = button(ui, SWATCH, tip, State::chosen_if(is_chosen), face).clicked();
        was_clicked |= is_clicked;
        is_clicked
    };
    for (color @ Color([red, green, blue, _]), name) in COLORS {
        if dot(ui, name, pen.color == color, 8.0, Some(Color32::from_rgb(red, green, blue))) {
            pen.color = color;
        }
    }
    divider(ui);
    for (width, name) in WIDTHS {
        if dot(ui, name, pen.width == width, 0.8 + width * 0.65, None) {
            pen.width = width;
        }
    }
    was_clicked
}

fn percent(zoom: f64) -> String {
    let decimals = usize::from(zoom < 0.0995) + usize::from(zoom < 0.00995);
    format!("{:.decimals$}%", 100.0 * zoom)
}
