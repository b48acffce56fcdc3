//! How the controls look, and the pieces that they are made of.

use egui::{
    Align2, Area, Color32, Context, CornerRadius, Frame, Id, Order, Response, RichText, Role, Sense, Shadow,
    Stroke, StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};

pub(super) const BUTTON: f32 = 34.0;
pub(super) const ROW: f32 = 28.0;
/// Controls keep this far from the window's edges.
pub(super) const INSET: f32 = 12.0;
/// A panel keeps this far from the window's top or bottom, which is past the bar there.
pub(super) const PAST_BAR: f32 = BUTTON + 2.0 * INSET + 6.0;
const SHADOW: Shadow = Shadow { offset: [0, 2], blur: 8, spread: 0, color: Color32::from_black_alpha(22) };

#[derive(Clone, Copy)]
pub(super) struct Palette {
    pub text: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub error: Color32,
    disabled: Color32,
    chosen: Color32,
    hovered: Color32,
    pub line: Color32,
    pub card: Color32,
}

impl Palette {
    fn new(is_dark: bool) -> Self {
        let light =
            [0x22252b, 0x6b707b, 0x1d4ed8, 0xb91c1c, 0xc2c5cc, 0xe0e8fd, 0xf0f1f4, 0xdddfe4, 0xffffff];
        let dark = [0xe6e7ea, 0x9a9fab, 0x9db9ff, 0xff8f8f, 0x565a63, 0x34405e, 0x35373e, 0x3d4048, 0x27292e];
        let [text, faint, accent, error, disabled, chosen, hovered, line, card] =
            (if is_dark { dark } else { light }).map(|hex| color(crate::geometry::Color::rgb(hex)));
        Self { text, faint, accent, error, disabled, chosen, hovered, line, card }
    }

    pub fn of(ui: &Ui) -> Self {
        Self::new(ui.visuals().dark_mode)
    }
}

pub(super) fn color(crate::geometry::Color([red, green, blue, alpha]): crate::geometry::Color) -> Color32 {
    Color32::from_rgba_unmultiplied(red, green, blue, alpha)
}

pub(super) fn apply(context: &Context, is_dark: bool) {
    let palette = Palette::new(is_dark);
    context.set_theme(if is_dark { egui::Theme::Dark } else { egui::Theme::Light });

    context.options_mut(|options| options.zoom_with_keyboard = false);
    context.global_style_mut(|style| {
        // An animation would keep drawing frames after the input has stopped.
        (style.animation_time, style.scroll_animation) = (0.0, egui::style::ScrollAnimation::none());
        let visuals = &mut style.visuals;
        visuals.text_cursor.blink = false;
        (visuals.override_text_color, visuals.weak_text_color) = (Some(palette.text), Some(palette.faint));
        (visuals.window_fill, visuals.window_stroke, visuals.popup_shadow) =
            (palette.card, Stroke::new(1.0, palette.line), SHADOW);
        (visuals.extreme_bg_color, visuals.selection.bg_fill, visuals.selection.stroke.color) =
            (palette.hovered, palette.chosen, palette.accent);
        visuals.widgets.noninteractive.bg_stroke.color = palette.line;
        (visuals.widgets.inactive.weak_bg_fill, visuals.widgets.inactive.bg_fill) =
            (palette.hovered, palette.line);
        for look in [&mut visuals.widgets.inactive, &mut visuals.widgets.hovered, &mut visuals.widgets.active]
        {
            look.corner_radius = CornerRadius::same(6);
        }
        style.interaction.selectable_labels = false;
        style.spacing.icon_width = 16.0;
        (style.spacing.button_padding, style.spacing.scroll) =
            (vec2(12.0, 6.0), egui::style::ScrollStyle::thin());
        style.text_styles.values_mut().for_each(|font| font.size = 13.0);
    });
}

/// Shows a floating card, held at an edge of the window.
pub(super) fn card<T>(
    context: &Context,
    name: &str,
    (edge, offset): (Align2, Vec2),
    padding: i8,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    floating(context, name, (Order::Middle, 1.0), (edge, offset), padding, contents)
}

/// Shows a card above the bars, no wider than the window.
pub(super) fn panel<T>(
    context: &Context,
    name: &str,
    (edge, offset): (Align2, Vec2),
    width: f32,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    fading_panel(context, name, (edge, offset), (width, 1.0), contents)
}

pub(super) fn fading_panel<T>(
    context: &Context,
    name: &str,
    place: (Align2, Vec2),
    (width, opacity): (f32, f32),
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    floating(context, name, (Order::Foreground, opacity), place, 10, |ui| {
        ui.set_width(width.min(context.content_rect().width() - 4.0 * INSET));
        contents(ui)
    })
}

fn floating<T>(
    context: &Context,
    name: &str,
    (order, opacity): (Order, f32),
    (edge, offset): (Align2, Vec2),
    padding: i8,
    contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    let area =
        Area::new(Id::unique(name)).anchor(edge, offset).order(order).fade_in(false).sense(Sense::hover());
    let framed = |ui: &mut Ui| {
        ui.multiply_opacity(opacity);
        let frame = Frame::new().fill(ui.visuals().window_fill).stroke(ui.visuals().window_stroke);
        frame
            .corner_radius(CornerRadius::same(10))
            .shadow(SHADOW)
            .inner_margin(padding)
            .show(ui, contents)
            .inner
    };
    area.show(context, framed).inner
}

/// The area is as tall as its contents, within what the window leaves after `taken`.
pub(super) fn scrolling(ui: &Ui, taken: f32) -> egui::ScrollArea {
    let room = (ui.ctx().content_rect().height() - taken).max(2.0 * ROW);
    egui::ScrollArea::vertical().max_height(room).min_scrolled_height(room).auto_shrink([false, true])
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

/// Adds a button with an accessible name, whose face is drawn by `face` in the colour that it is given.
pub(super) fn button(
    ui: &mut Ui,
    size: Vec2,
    name: &str,
    state: State,
    face: impl FnOnce(&Ui, egui::Rect, Color32),
) -> Response {
    let (palette, sense) =
        (Palette::of(ui), if state == State::Disabled { Sense::hover() } else { Sense::click() });
    let (rect, response) = ui.allocate_exact_size(size, sense);
    response.widget_info(|| {
        WidgetInfo::selected(Role::Button, state != State::Disabled, state == State::Chosen, name)
    });
    let (fill, color) = match state {
        State::Disabled => (None, palette.disabled),
        State::Enabled => (response.hovered().then_some(palette.hovered), palette.text),
        State::Chosen => (Some(palette.chosen), palette.accent),
    };
    // `gained_focus` misses a move by the arrow keys.
    let remember = |data: &mut egui::util::IdTypeMap| {
        data.get_temp_mut_or_default::<Option<Id>>(Id::unique("last focused")).replace(response.id)
    };
    if response.has_focus() && ui.data_mut(remember) != Some(response.id) {
        response.scroll_to_me(None);
    }
    if ui.is_rect_visible(rect) {
        fill.map(|fill| ui.painter().rect_filled(rect, 7.0, fill));
        response.has_focus().then(|| {
            ui.painter().rect_stroke(rect, 7.0, Stroke::new(1.5, palette.accent), StrokeKind::Inside)
        });
        face(ui, rect, color);
    }
    response
}

/// Adds the button that does what a dialog or an offer is for.
pub(super) fn main_button(ui: &mut Ui, label: &str) -> Response {
    let palette = Palette::of(ui);
    ui.add(egui::Button::new(RichText::new(label).color(palette.card)).fill(palette.accent))
}

pub(super) fn heading(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(text).size(12.5).color(Palette::of(ui).faint));
}

/// Returns a day such as "9 Jan 2027", in the user's time zone.
pub(super) fn date(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%-d %b %Y").to_string()
}
