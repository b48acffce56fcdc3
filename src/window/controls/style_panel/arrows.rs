//! The route and the heads of an arrow.

use egui::{Color32, Rect, Shape, Stroke, Ui, vec2};

use super::{CELL, icon_options, label, request};
use crate::document::{ArrowHead, HeadPart, Restyle, Route};
use crate::editor::commands::REVERSE;
use crate::window::controls::context::UiContext;
use crate::window::controls::icons;
use crate::window::controls::style::{Palette, State, button};

const HEADS: [(ArrowHead, &str); 15] = [
    (ArrowHead::None, "None"),
    (ArrowHead::Arrow, "Arrow"),
    (ArrowHead::Triangle, "Triangle"),
    (ArrowHead::HollowTriangle, "Hollow triangle"),
    (ArrowHead::Bar, "Bar"),
    (ArrowHead::Dot, "Dot"),
    (ArrowHead::Circle, "Circle"),
    (ArrowHead::Diamond, "Diamond"),
    (ArrowHead::HollowDiamond, "Hollow diamond"),
    (ArrowHead::One, "One"),
    (ArrowHead::Many, "Many"),
    (ArrowHead::OneOrMany, "One or many"),
    (ArrowHead::ExactlyOne, "Exactly one"),
    (ArrowHead::ZeroOrOne, "Zero or one"),
    (ArrowHead::ZeroOrMany, "Zero or many"),
];
const HEAD_CELL: egui::Vec2 = vec2(37.0, CELL.y);
const HEAD_LENGTH: f32 = 11.0;

/// `open` is the end whose heads are laid out to choose from.
pub(super) fn show(cx: &mut UiContext<'_>, ui: &mut Ui, open: &mut Option<usize>) {
    label(ui, "Arrow");
    ui.horizontal(|ui| {
        let routes = [
            (Route::Straight, icons::SOLID, "Straight"),
            (Route::Curved, icons::CURVED, "Curved"),
            (Route::Elbow, icons::ELBOW, "Elbow"),
        ];
        icon_options(cx, ui, routes.map(|(route, icon, name)| (Restyle::Route(route), icon, name)));
        for (end, name) in ["Start arrowhead", "End arrowhead"].into_iter().enumerate() {
            let head = HEADS
                .iter()
                .map(|head| head.0)
                .find(|&head| cx.shown.styles.values.contains(&Restyle::Head(end, head)));
            if head_button(ui, end, head.unwrap_or_default(), name, *open == Some(end)) {
                *open = (*open != Some(end)).then_some(end);
            }
        }
        if cx.shown.selection.count > 0 {
            super::commands(cx, ui, &[REVERSE]);
        }
    });
    let Some(end) = *open else { return };
    for row in HEADS.chunks(5) {
        ui.horizontal(|ui| {
            for &(head, name) in row {
                if head_button(
                    ui,
                    end,
                    head,
                    name,
                    cx.shown.styles.values.contains(&Restyle::Head(end, head)),
                ) {
                    request(cx, Restyle::Head(end, head));
                    *open = None;
                }
            }
        });
    }
}

fn head_button(ui: &mut Ui, end: usize, head: ArrowHead, name: &str, is_chosen: bool) -> bool {
    let face = |ui: &Ui, rect: Rect, color: Color32| {
        let (back, stroke) = (if end == 0 { 1.0 } else { -1.0 }, Stroke::new(1.3, color));
        let tip = rect.center() - vec2(back * 12.0, 0.0);
        ui.painter().line_segment([tip, tip + vec2(back * 24.0, 0.0)], stroke);
        for (path, part) in head.parts() {
            let points = crate::geometry::flatten(&path, 0.01).concat();
            let points = Vec::from_iter(
                points.iter().map(|point| tip + vec2(back * point.x as f32, point.y as f32) * HEAD_LENGTH),
            );
            ui.painter().add(match part {
                HeadPart::Open => Shape::line(points, stroke),
                _ => Shape::convex_polygon(
                    points[1..].into(),
                    if part == HeadPart::Filled { color } else { Palette::of(ui).card },
                    stroke,
                ),
            });
        }
    };
    button(ui, HEAD_CELL, name, State::chosen_if(is_chosen), face).on_hover_text(name).clicked()
}
