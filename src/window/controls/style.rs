//! How the controls look, and the pieces that they are made of.

use egui::{
    Align2, Area, Color32, Context, CornerRadius, Frame, Id, Order, Response, Role, Sense, Shadow, Stroke,
    Ui, Vec2, WidgetInfo, vec2,
};

pub(super) const TEXT: Color32 = Color32::from_rgb(0x22, 0x25, 0x2b);
pub(super) const FAINT: Color32 = Color32::from_rgb(0x6b, 0x70, 0x7b);
pub(super) const ACCENT: Color32 = Color32::from_rgb(0x1d, 0x4e, 0xd8);
pub(super) const ERROR: Color32 = Color32::from_rgb(0xb9, 0x1c, 0x1c);
const DISABLED: Color32 = Color32::from_rgb(0xc2, 0xc5, 0xcc);
const CHOSEN: Color32 = Color32::from_rgb(0xe0, 0xe8, 0xfd);
const HOVERED: Color32 = Color32::from_rgb(0xf0, 0xf1, 0xf4);
const LINE: Stroke = Stroke { width: 1.0, color: Color32::from_rgb(0xdd, 0xdf, 0xe4) };
const SHADOW: Shadow = Shadow { offset: [0, 2], blur: 8, spread: 0, color: Color32::from_black_alpha(22) };

pub(super) const BUTTON: f32 = 34.0;
/// From the window's edges.
pub(super) const INSET: f32 = 12.0;

pub(super) fn apply(context: &Context) {
    context.set_theme(egui::Theme::Light);
    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        // An animation would keep drawing frames after the input has stopped.
        style.animation_time = 0.0;
        style.visuals.text_cursor.blink = false;
        style.visuals.override_text_color = Some(TEXT);
        (style.visuals.window_fill, style.visuals.window_stroke, style.visuals.popup_shadow) =
            (Color32::WHITE, LINE, SHADOW);
        style.visuals.extreme_bg_color = HOVERED;
        style.interaction.selectable_labels = false;
        style.spacing.button_padding = vec2(12.0, 6.0);
        style.text_styles.values_mut().for_each(|font| font.size = 14.0);
    });
}

/// A floating card, held at an edge of the window.
pub(super) fn card(
    context: &Context,
    name: &str,
    (edge, offset): (Align2, Vec2),
    padding: i8,
    contents: impl FnOnce(&mut Ui),
) {
    Area::new(Id::unique(name))
        .anchor(edge, offset)
        .order(Order::Middle)
        .fade_in(false)
        .show(context, |ui| frame(padding).show(ui, contents));
}

pub(super) fn frame(padding: i8) -> Frame {
    Frame::new()
        .fill(Color32::WHITE)
        .stroke(LINE)
        .corner_radius(CornerRadius::same(10))
        .shadow(SHADOW)
        .inner_margin(padding)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Disabled,
    Enabled,
    Chosen,
}

impl State {
    pub fn chosen_if(is_chosen: bool) -> Self {
        if is_chosen { Self::Chosen } else { Self::Enabled }
    }

    pub fn enabled_if(is_enabled: bool) -> Self {
        if is_enabled { Self::Enabled } else { Self::Disabled }
    }
}

/// A button whose face is drawn by `face`, in the colour that it is given.
pub(super) fn button(
    ui: &mut Ui,
    width: f32,
    tip: &str,
    state: State,
    face: impl FnOnce(&Ui, egui::Pos2, Color32),
) -> Response {
    let (rect, response) = ui.allocate_exact_size(
        vec2(width, BUTTON),
        if state == State::Disabled { Sense::hover() } else { Sense::click() },
    );
    response.widget_info(|| {
        WidgetInfo::selected(Role::Button, state != State::Disabled, state == State::Chosen, tip)
    });
    let (fill, color) = match state {
        State::Disabled => (None, DISABLED),
        State::Enabled => (response.hovered().then_some(HOVERED), TEXT),
        State::Chosen => (Some(CHOSEN), ACCENT),
    };
    if let Some(fill) = fill {
        ui.painter().rect_filled(rect, 7.0, fill);
    }
    face(ui, rect.center(), color);
    response.on_hover_text(tip)
}

pub(super) fn divider(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(9.0, BUTTON), Sense::hover());
    ui.painter().vline(rect.center().x, rect.y_range().shrink(7.0), LINE);
}
