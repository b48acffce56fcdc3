//! The panel at the top left, with the styles of the selection or the tool. In a small window it folds into one
//! button.

mod arrows;
pub(super) mod colors;
mod picker;

use egui::{Align2, FontId, RichText, Ui, Vec2, vec2};

use super::context::UiContext;
use super::icons;
use super::request::Request;
use super::style::{BUTTON, INSET, PAST_BAR, Palette, State, button, card, scrolling};
use super::toolbars::{state_of, tip};
use crate::document::{Align, Family, Restyle, Route, Shape};
use crate::editor::commands::*;
use crate::editor::{StyleKind, Tool};
use crate::geometry::{Color, Dash};
use colors::{Colors, Target};

const CELL: Vec2 = Vec2::splat(26.0);
const GAP: f32 = 2.0;
const WIDTH: f32 = 7.0 * CELL.x + 6.0 * GAP;
/// In a smaller window, it would cover the work.
const SMALLEST_WINDOW: Vec2 = vec2(1000.0, 560.0);
const WIDTH_NAMES: [&str; 3] = ["Thin", "Medium", "Thick"];
const TEXT_SIZES: [(f64, &str, &str); 4] =
    [(14.0, "S", "Small"), (20.0, "M", "Medium"), (28.0, "L", "Large"), (36.0, "XL", "Extra large")];

#[derive(Default)]
pub(super) struct StylePanel {
    pub colors: Colors,
    /// It is set while the panel is unfolded in a small window.
    is_unfolded: bool,
    open_heads: Option<usize>,
    /// It was last shown here.
    pub rect: Option<egui::Rect>,
}

impl StylePanel {
    /// Returns whether anything was unfolded.
    pub fn fold(&mut self) -> bool {
        self.colors.close() | self.open_heads.take().is_some() | std::mem::take(&mut self.is_unfolded)
    }

    pub fn show(&mut self, cx: &mut UiContext<'_>) {
        self.colors.follow_eyedropper(cx);
        let (shown, window) = (cx.shown, cx.context.content_rect().size());
        let is_empty = shown.styles.offered == Default::default() && shown.selection.count == 0;
        self.rect = None;
        if is_empty || shown.is_read_only || shown.is_presenting || shown.selection.is_locked {
            return;
        }
        let is_small = window.x < SMALLEST_WINDOW.x || window.y < SMALLEST_WINDOW.y;
        if is_small {
            card(cx.context, "style button", (Align2::LEFT_TOP, vec2(INSET, PAST_BAR)), 4, |ui| {
                let face = |ui: &Ui, rect, color| match shown.styles.values.get(Restyle::Color(Color::INK)) {
                    Some(Restyle::Color(ink)) => Target::Ink.paint_swatch(ui, rect, ink),
                    _ => cx.icons.paint(ui, icons::PALETTE, rect, color),
                };
                self.is_unfolded ^=
                    button(ui, Vec2::splat(BUTTON), "Style", State::chosen_if(self.is_unfolded), face)
                        .on_hover_text("Style")
                        .clicked();
            });
        }
        if self.is_unfolded || !is_small {
            let left = if is_small { BUTTON + 2.0 * INSET + 4.0 } else { INSET };
            card(cx.context, "style", (Align2::LEFT_TOP, vec2(left, PAST_BAR)), 10, |ui| {
                ui.set_width(WIDTH);
                ui.spacing_mut().item_spacing = Vec2::splat(GAP);
                scrolling(ui, 2.0 * PAST_BAR + 22.0).show(ui, |ui| self.rows(cx, ui));
                self.rect = Some(ui.min_rect());
            });
        }
    }

    fn rows(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        let (shown, kind) = (cx.shown, cx.shown.styles.kind);
        let offers = |example| shown.styles.offered.get(example).is_some();
        let line = match kind {
            StyleKind::Highlighter => Target::Highlighter,
            _ if offers(Restyle::Fill(Color::INK)) => Target::Outline,
            _ => Target::Ink,
        };
        let fill = if kind == StyleKind::Note { Target::Note } else { Target::Fill };
        for (target, example) in [(line, Restyle::Color(Color::INK)), (fill, Restyle::Fill(Color::INK))] {
            if offers(example) {
                self.colors.row(cx, ui, target);
            }
        }
        if offers(Restyle::Width(1.0)) {
            line_rows(cx, ui, offers(Restyle::Dash(Dash::Solid)));
        }
        if offers(Restyle::Route(Route::Straight)) {
            arrows::show(cx, ui, &mut self.open_heads);
        }
        if offers(Restyle::Shape(Shape::Rectangle)) && !shown.is_typing {
            let shapes = [
                (Shape::Rectangle, Tool::Rectangle),
                (Shape::Ellipse, Tool::Ellipse),
                (Shape::Diamond, Tool::Diamond),
                (Shape::Triangle, Tool::Triangle),
                (Shape::Cylinder, Tool::Cylinder),
            ];
            label(ui, "Shape");
            ui.horizontal(|ui| {
                icon_options(
                    cx,
                    ui,
                    shapes.map(|(shape, tool)| {
                        (Restyle::Shape(shape), tool.command().icon, tool.command().label)
                    }),
                )
            });
        }
        if offers(Restyle::TextSize(1.0)) {
            self.colors.row(cx, ui, Target::Text);
            text_rows(cx, ui, offers(Restyle::Family(Family::Sans)));
        }
        if offers(Restyle::Dash(Dash::Solid))
            && let aids @ [_, ..] = aids(cx)
        {
            label(ui, "Options");
            ui.horizontal(|ui| commands(cx, ui, aids));
        }
        if shown.selection.count > 0 && !shown.selection.has_highlights {
            arrange_rows(cx, ui);
        }
    }
}

fn label(ui: &mut Ui, text: &str) {
    ui.add_space(if ui.min_rect().height() > 0.0 { 8.0 } else { 0.0 });
    ui.label(RichText::new(text).size(11.5).color(Palette::of(ui).faint));
}

/// Adds two labelled groups side by side. The second has the last three cells.
fn pair(ui: &mut Ui, titles: [&str; 2], mut contents: impl FnMut(&mut Ui, usize)) {
    ui.add_space(8.0);
    ui.horizontal_top(|ui| {
        for (side, title) in titles.into_iter().enumerate() {
            ui.vertical(|ui| {
                ui.set_min_width(if side == 0 { 4.0 * CELL.x + 3.0 * GAP } else { 0.0 });
                label(ui, title);
                ui.horizontal(|ui| contents(ui, side));
            });
        }
    });
}

fn request(cx: &mut UiContext<'_>, restyle: Restyle) {
    cx.requests.push(Request::Command(AppCommand::Editor(Command::Restyle(restyle))));
}

fn option(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    restyle: Restyle,
    name: &str,
    face: impl FnOnce(&mut UiContext<'_>, &Ui, egui::Rect, egui::Color32),
) {
    let state = State::chosen_if(cx.shown.styles.values.contains(&restyle));
    if button(ui, CELL, name, state, |ui, rect, color| face(cx, ui, rect, color))
        .on_hover_text(name)
        .clicked()
    {
        request(cx, restyle);
    }
}

fn icon_options(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    options: impl IntoIterator<Item = (Restyle, &'static str, &'static str)>,
) {
    for (restyle, icon, name) in options {
        option(cx, ui, restyle, name, |cx, ui, rect, color| cx.icons.paint(ui, icon, rect, color));
    }
}

fn text_option(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    restyle: Restyle,
    name: &str,
    letters: &str,
    font: FontId,
) {
    option(cx, ui, restyle, name, |_, ui, rect, color| {
        _ = ui.painter().text(rect.center(), Align2::CENTER_CENTER, letters, font, color)
    });
}

fn commands(cx: &mut UiContext<'_>, ui: &mut Ui, commands: &[CommandInfo]) {
    for &info in commands {
        let (tip, state) = (tip(cx, info), state_of(cx, info.command, None));
        let is_clicked = cx.icons.sized_button(ui, CELL, info.icon, &tip, state).clicked();
        cx.requests.extend(is_clicked.then_some(Request::Command(info.command)));
    }
}

/// Returns what helps to draw with the tool.
fn aids(cx: &UiContext<'_>) -> &'static [CommandInfo] {
    match cx.shown.styles.kind {
        _ if cx.shown.selection.count > 0 || cx.shown.is_typing => &[],
        StyleKind::Highlighter if cx.shown.page.is_some() => &[RULER, SNAP],
        StyleKind::Pen | StyleKind::Highlighter => &[RULER],
        _ => &[CONSTRAIN, SNAP_SHAPES],
    }
}

fn line_rows(cx: &mut UiContext<'_>, ui: &mut Ui, has_dashes: bool) {
    let (kind, aids) = (cx.shown.styles.kind, aids(cx));
    let second = if has_dashes {
        "Line style"
    } else if aids.is_empty() {
        ""
    } else {
        "Options"
    };
    pair(ui, ["Width", second], |ui, side| match side {
        0 => {
            let widths = if kind == StyleKind::Highlighter { [10.0, 18.0, 32.0] } else { [1.5, 3.0, 7.0] };
            for ((width, name), radius) in widths.into_iter().zip(WIDTH_NAMES).zip([1.8, 3.2, 5.4]) {
                option(cx, ui, Restyle::Width(width), name, |_, ui, rect, color| {
                    _ = ui.painter().circle_filled(rect.center(), radius, color)
                });
            }
        }
        _ if has_dashes => {
            let dashes = [
                (Dash::Solid, icons::SOLID, "Solid"),
                (Dash::Dashed, icons::DASHED, "Dashed"),
                (Dash::Dotted, icons::DOTTED, "Dotted"),
            ];
            icon_options(cx, ui, dashes.map(|(dash, icon, name)| (Restyle::Dash(dash), icon, name)));
        }
        _ => commands(cx, ui, aids),
    });
}

fn text_rows(cx: &mut UiContext<'_>, ui: &mut Ui, has_letters: bool) {
    pair(ui, ["Text size", if has_letters { "Font" } else { "" }], |ui, side| {
        for (size, letters, name) in TEXT_SIZES.into_iter().filter(|_| side == 0) {
            text_option(cx, ui, Restyle::TextSize(size), name, letters, FontId::proportional(13.0));
        }
        let families = [(Family::Sans, "Sans serif"), (Family::Serif, "Serif"), (Family::Mono, "Monospace")];
        for (family, name) in families.into_iter().filter(|_| side == 1 && has_letters) {
            text_option(
                cx,
                ui,
                Restyle::Family(family),
                name,
                "Aa",
                FontId::new(13.0, super::fonts::family(family)),
            );
        }
    });
    if !has_letters {
        return;
    }
    let has_text = cx.shown.is_typing || cx.shown.selection.has_text;
    pair(ui, if has_text { ["Format", "Align"] } else { ["Align", ""] }, |ui, side| match (side, has_text) {
        (0, true) => commands(cx, ui, &[BOLD, ITALIC, UNDERLINE, STRIKETHROUGH]),
        (0, false) | (_, true) => {
            let aligns = [
                (Align::Start, icons::TEXT_AT_START, "Left"),
                (Align::Center, icons::TEXT_IN_CENTRE, "Centre"),
                (Align::End, icons::TEXT_AT_END, "Right"),
            ];
            icon_options(cx, ui, aligns.map(|(align, icon, name)| (Restyle::Align(align), icon, name)));
        }
        _ => {}
    });
    if cx.shown.is_typing {
        ui.horizontal(|ui| commands(cx, ui, &[CODE, HEADING, SUBHEADING, LIST]));
    }
}

fn arrange_rows(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let chosen = cx.shown.selection;
    let is_several = chosen.count > 1 && !chosen.is_frame && !chosen.is_connectable;
    let offers = [
        (true, TO_FRONT),
        (true, TO_BACK),
        (is_several, GROUP),
        (chosen.has_groups, UNGROUP),
        (chosen.is_picture, CROP),
        (is_several, DISTRIBUTE_ACROSS),
        (is_several, DISTRIBUTE_DOWN),
    ];
    label(ui, "Arrange");
    ui.horizontal(|ui| {
        commands(cx, ui, &Vec::from_iter(offers.into_iter().filter(|offer| offer.0).map(|offer| offer.1)))
    });
    if is_several {
        ui.horizontal(|ui| {
            commands(cx, ui, &[ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT, ALIGN_TOP, ALIGN_MIDDLE, ALIGN_BOTTOM])
        });
    }
}
