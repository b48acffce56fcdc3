//! A row of swatches, and the picker for any other colour.

use egui::ecolor::HsvaGamma;
use egui::{Color32, Rect, Stroke, Ui};

use super::{CELL, label, request};
use crate::document::Restyle;
use crate::geometry::{Color, PixelSize, View, WorldPoint, WorldRect};
use crate::session::Subject;
use crate::window::controls::context::UiContext;
use crate::window::controls::icons;
use crate::window::controls::style::{Palette, State, button, color};

pub const INKS: [(Color, &str); 6] = [
    (Color::INK, "Black"),
    (Color::rgb(0x1d4ed8), "Blue"),
    (Color::rgb(0xdc2626), "Red"),
    (Color::rgb(0x15803d), "Green"),
    (Color::rgb(0xf59e0b), "Amber"),
    (Color::rgb(0x7c3aed), "Violet"),
];
pub const TINTS: [(Color, &str); 6] = [
    (Color::rgb(0xffe600), "Yellow"),
    (Color::rgb(0x4ade80), "Light green"),
    (Color::rgb(0x38bdf8), "Light blue"),
    (Color::rgb(0xf472b6), "Pink"),
    (Color::rgb(0xfb923c), "Orange"),
    (Color::rgb(0xa78bfa), "Lilac"),
];
/// A swatch's fill lets a page's text show through.
const FILL_OPACITY: u8 = 0x30;
const MOST_RECENT: usize = 7;
const RECENT_FILE: &str = "colours.json";

/// What a row of swatches colours.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Ink,
    Outline,
    Highlighter,
    Fill,
    Note,
    Text,
}

impl Target {
    fn title(self) -> &'static str {
        match self {
            Self::Ink | Self::Highlighter => "Colour",
            Self::Outline => "Outline",
            Self::Fill => "Fill",
            Self::Note => "Note colour",
            Self::Text => "Text colour",
        }
    }

    fn restyle(self, color: Color) -> Restyle {
        match self {
            Self::Ink | Self::Outline | Self::Highlighter => Restyle::Color(color),
            Self::Fill | Self::Note => Restyle::Fill(color),
            Self::Text => Restyle::TextColor(color),
        }
    }

    fn swatches(self) -> [(Color, &'static str); 6] {
        match self {
            Self::Ink | Self::Outline | Self::Text => INKS,
            Self::Highlighter => TINTS,
            Self::Note => TINTS.map(|(tint, name)| (tint.as_paper(), name)),
            Self::Fill => INKS.map(|(ink, name)| {
                if ink == Color::INK { (Color::CLEAR, "None") } else { (ink.with_alpha(FILL_OPACITY), name) }
            }),
        }
    }

    /// Paints a colour as the board will show it.
    pub fn paint_swatch(self, ui: &Ui, rect: Rect, own: Color) {
        let shown = match self {
            Self::Highlighter => Color::WHITE.mixed_with(own, 0.5),
            Self::Note => own,
            _ if ui.visuals().dark_mode => crate::render::in_dark_theme(own),
            _ => own,
        };
        let edge = Stroke::new(1.0, Palette::of(ui).text.gamma_multiply(0.22));
        ui.painter().circle(rect.center(), 8.5, color(shown), edge);
        if !own.is_visible() {
            ui.painter()
                .line_segment([-6.0, 6.0].map(|along| rect.center() + egui::vec2(along, -along)), edge);
        }
    }
}

#[derive(Default)]
pub struct Colors {
    picker: Option<Picker>,
    /// They are read when the picker first opens.
    recent: Option<Vec<Color>>,
    pub eyedropper: Option<(Target, Option<WorldPoint>)>,
}

struct Picker {
    target: Target,
    color: HsvaGamma,
    typed: String,
    /// A drag is applied when it ends, so that it is one undo step.
    is_changed: bool,
}

impl Colors {
    pub fn close(&mut self) -> bool {
        self.picker.take().is_some() | self.eyedropper.take().is_some()
    }

    pub fn row(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui, target: Target) {
        let current = match cx.shown.styles.values.get(target.restyle(Color::INK)) {
            Some(Restyle::Color(color) | Restyle::Fill(color) | Restyle::TextColor(color)) => Some(color),
            _ => None,
        };
        label(ui, target.title());
        ui.horizontal(|ui| {
            for (color, name) in target.swatches() {
                swatch(cx, ui, target, color, name, current == Some(color));
            }
            let own = current.filter(|&own| target.swatches().iter().all(|swatch| swatch.0 != own));
            let (is_open, name) = (
                self.picker.as_ref().is_some_and(|picker| picker.target == target),
                format!("{}: more colours", target.title()),
            );
            let face = |ui: &Ui, rect, color| match own {
                Some(own) => target.paint_swatch(ui, rect, own),
                None => cx.icons.paint(ui, icons::PALETTE, rect, color),
            };
            if button(ui, CELL, &name, State::chosen_if(is_open || own.is_some()), face)
                .on_hover_text("More colours")
                .clicked()
            {
                let start =
                    current.filter(|color| color.is_visible()).unwrap_or(Color::WHITE).with_alpha(0xff);
                self.picker = (!is_open).then(|| Picker {
                    target,
                    color: color(start).into(),
                    typed: start.to_string(),
                    is_changed: false,
                });
            }
        });
        if self.picker.as_ref().is_some_and(|picker| picker.target == target) {
            self.show_picker(cx, ui);
        }
    }

    fn show_picker(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        let Some(picker) = &mut self.picker else { return };
        let (target, mut picked) = (picker.target, None);
        if super::picker::show(ui, &mut picker.color) {
            (picker.typed, picker.is_changed) =
                (Color(Color32::from(picker.color).to_array()).to_string(), true);
        }
        ui.horizontal(|ui| {
            let field = cx.field(ui, &mut picker.typed, "Hex code", ui.available_width() - CELL.x - 20.0);
            let digits = picker.typed.trim().trim_start_matches('#');
            let is_complete =
                (field.changed() && digits.len() == 6) || (field.has_focus() && cx.pressed(egui::Key::Enter));
            let is_due = is_complete || (picker.is_changed && !ui.input(|input| input.pointer.any_down()));
            if let (true, Ok(new)) = (is_due, format!("#{digits}").parse::<Color>()) {
                picker.color = if is_complete { color(new.with_alpha(0xff)).into() } else { picker.color };
                (picker.is_changed, picked) = (false, Some(new));
            }
            if cx
                .icons
                .sized_button(
                    ui,
                    CELL,
                    icons::EYEDROPPER,
                    "Pick a colour from the board",
                    State::chosen_if(self.eyedropper.is_some()),
                )
                .clicked()
            {
                self.eyedropper = self.eyedropper.xor(Some((target, None)));
            }
        });
        picked.into_iter().for_each(|new| self.apply(cx, target, new));
        if let recent @ [_, ..] = &self.recent(cx)[..] {
            label(ui, "Recent colours");
            ui.horizontal(|ui| {
                recent.iter().for_each(|&color| swatch(cx, ui, target, color, &color.to_string(), false))
            });
        }
    }

    /// Applies the colour under the eyedropper, once that spot has been painted in the light theme.
    pub fn follow_eyedropper(&mut self, cx: &mut UiContext<'_>) {
        let Some((target, Some(at))) = self.eyedropper else { return };
        let view = View::centred(at, cx.session.editor.camera().view().scale, PixelSize::splat(1));
        let subject = Subject::area(WorldRect::new(at, at));
        let picture = cx.session.previews.get(&cx.session.editor.board, subject, view);
        if let Some(picture) = picture.filter(|_| cx.session.previews.is_current(subject)) {
            self.close();
            self.apply(cx, target, Color::rgb(picture.pixels()[0] & 0xff_ffff));
        }
    }

    fn recent(&mut self, cx: &UiContext<'_>) -> &mut Vec<Color> {
        let read =
            || serde_json::from_slice(&std::fs::read(cx.session.host.drafts.beside(RECENT_FILE)).ok()?).ok();
        self.recent.get_or_insert_with(|| read().unwrap_or_default())
    }

    fn apply(&mut self, cx: &mut UiContext<'_>, target: Target, new: Color) {
        request(cx, target.restyle(new));
        let recent = self.recent(cx);
        *recent = [new]
            .into_iter()
            .chain(recent.iter().copied().filter(|&old| old != new))
            .take(MOST_RECENT)
            .collect();
        cx.session.host.drafts.write_state(RECENT_FILE, &serde_json::to_vec(recent).unwrap_or_default());
    }
}

fn swatch(cx: &mut UiContext<'_>, ui: &mut Ui, target: Target, color: Color, name: &str, is_chosen: bool) {
    let face = |ui: &Ui, rect: Rect, own| {
        target.paint_swatch(ui, rect, color);
        is_chosen.then(|| ui.painter().circle_stroke(rect.center(), 11.0, Stroke::new(1.5, own)));
    };
    if button(ui, CELL, &format!("{}: {name}", target.title()), State::chosen_if(is_chosen), face)
        .on_hover_text(name)
        .clicked()
    {
        request(cx, target.restyle(color));
    }
}
