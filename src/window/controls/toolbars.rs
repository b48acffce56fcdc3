//! The bars at the window's edges: tools at the top, their style at the left, what can be done with
//! the selection at the right, and the view at the bottom.

use egui::{Align2, FontId, Sense, Ui, Vec2, vec2};

use super::context::UiContext;
use super::icons;
use super::panels::Panel;
use super::request::Request;
use super::style::{BUTTON, INSET, PAST_BAR, State, button, card, color};
use crate::document::{Align, Restyle};
use crate::editor::commands::*;
use crate::editor::{StyleKind, Tool};
use crate::geometry::{Color, Dash};

const INKS: [(Color, &str); 6] = [
    (Color::INK, "Black"),
    (Color::rgb(0x1d4ed8), "Blue"),
    (Color::rgb(0xdc2626), "Red"),
    (Color::rgb(0x15803d), "Green"),
    (Color::rgb(0xf59e0b), "Amber"),
    (Color::rgb(0x7c3aed), "Violet"),
];
const TINTS: [(Color, &str); 5] = [
    (Color::rgb(0xffe600), "Yellow"),
    (Color::rgb(0x4ade80), "Light green"),
    (Color::rgb(0x38bdf8), "Light blue"),
    (Color::rgb(0xf472b6), "Pink"),
    (Color::rgb(0xfb923c), "Orange"),
];
const SIZE_NAMES: [&str; 3] = ["Fine", "Medium", "Bold"];
const PEN_WIDTHS: [f32; 3] = [1.5, 3.0, 7.0];
const HIGHLIGHTER_WIDTHS: [f32; 3] = [10.0, 18.0, 32.0];
const SHAPE_STYLES: [(Restyle, &str); 4] = [
    (Restyle::Dash(Dash::Solid), "Solid"),
    (Restyle::Dash(Dash::Dashed), "Dashed"),
    (Restyle::Fill(false), "No fill"),
    (Restyle::Fill(true), "Fill"),
];
const TEXT_STYLES: [(Restyle, &str); 5] = [
    (Restyle::TextSize(14.0), "Small text"),
    (Restyle::TextSize(20.0), "Medium text"),
    (Restyle::TextSize(36.0), "Large text"),
    (Restyle::Align(Align::Start), "Text at the start"),
    (Restyle::Align(Align::Center), "Text in the centre"),
];
const GAP: f32 = 2.0;
const DIVIDER: f32 = 9.0;

#[derive(Clone)]
enum Cell {
    Button(CommandInfo),
    /// This button shows words instead of an icon, in this width.
    Words(CommandInfo, String, f32),
    Label(String),
    Style(Restyle, &'static str),
    Divider,
}

impl Cell {
    fn length(&self) -> f32 {
        match self {
            Self::Words(_, _, width) => *width,
            Self::Label(words) => 16.0 + 8.0 * words.len() as f32,
            Self::Divider => DIVIDER,
            _ => BUTTON,
        }
    }
}

/// Puts a divider between the groups.
fn buttons(groups: &[&[CommandInfo]]) -> Vec<Cell> {
    let cells = |group: &&[CommandInfo]| group.iter().copied().map(Cell::Button).collect::<Vec<_>>();
    Vec::from_iter(groups.iter().map(cells)).join(&Cell::Divider)
}

fn tools(is_read_only: bool) -> Vec<Cell> {
    let mut cells = buttons(&[&[MENU, LIBRARY]]);
    let usable = Vec::from_iter(Tool::ALL.iter().filter(|tool| tool.works_read_only() || !is_read_only));
    for group in usable.chunk_by(|a, b| a.info().group == b.info().group) {
        cells.push(Cell::Divider);
        cells.extend(group.iter().map(|tool| Cell::Button(tool.command())));
    }
    if !is_read_only {
        cells.extend(buttons(&[&[], &[UNDO, REDO]]));
    }
    cells
}

/// A panel at the side takes the width `beside`.
pub(super) fn show(cx: &mut UiContext<'_>, panel: Option<&Panel>, beside: f32) {
    let (shown, room) = (cx.shown, cx.context.content_rect().size());
    if shown.is_presenting {
        return bar(cx, "presenting", Align2::CENTER_BOTTOM, 0.0, &presenting(cx), panel);
    }

    bar(cx, "tools", Align2::CENTER_TOP, 0.0, &tools(shown.is_read_only), panel);
    bar(cx, "style", Align2::LEFT_CENTER, 0.0, &styles(cx), panel);
    if beside == 0.0 || beside + 4.0 * PAST_BAR < room.x {
        bar(cx, "selection", Align2::RIGHT_CENTER, beside, &selection_actions(cx), panel);
    }

    let mut view = buttons(&[&[ZOOM_OUT, ZOOM_IN, FIT_ALL]]);
    view.insert(1, Cell::Words(ACTUAL_SIZE, percent(shown.zoom), 62.0));
    if let Some(((current, count), (title, own))) = shown.page.zip(shown.document.as_ref()) {
        let (number, label) =
            ((current - own.start + 1).to_string(), shown.page_label.as_deref().unwrap_or_default());
        let place = format!("{number} / {}", own.len());
        let mut words = if label == number { place } else { format!("{label:.12} ({place})") };
        if own.len() < count && room.x > 900.0 {
            cx.fallbacks.cover(cx.context, title);
            words = format!("{:.20}  {words}", title.trim_end_matches(".pdf"));
        }
        // The width allows for the last page's number, so that it stays the same while one scrolls.
        let width = 12.0 + 8.0 * (words.chars().count() + own.len().to_string().len() - number.len()) as f32;
        view.extend([Cell::Divider, Cell::Words(GO_TO_PAGE, words, width)]);
    }
    if (shown.can_step[2] || shown.can_step[3]) && room.x > 620.0 {
        view.extend(buttons(&[&[], &[BACK, FORWARD]]));
    }
    bar(cx, "view", Align2::LEFT_BOTTOM, 0.0, &view, panel);
    // In a narrow window these are left to the menu.
    let extras = buttons(&[&[SEARCH, PAGES, NOTES, PLACES, MINIMAP, COMMANDS]]);
    if view.iter().chain(&extras).map(|cell| cell.length() + GAP).sum::<f32>() + 5.0 * INSET < room.x {
        bar(cx, "finding", Align2::RIGHT_BOTTOM, 0.0, &extras, panel);
    }
    if panel.is_none() {
        bar(
            cx,
            "parent",
            Align2::CENTER_TOP,
            PAST_BAR + super::style::second_row(cx.context) - INSET,
            &parent_actions(cx),
            panel,
        );
    }
    if shown.is_lost && shown.notices.is_empty() {
        bar(
            cx,
            "lost",
            Align2::CENTER_BOTTOM,
            PAST_BAR,
            &[Cell::Words(FIND_CONTENT, "Back to the content".into(), 160.0)],
            panel,
        );
    }
}

/// Where the audience shares the screen, this bar shows only under the pointer.
fn presenting(cx: &UiContext<'_>) -> Vec<Cell> {
    let tools = [Tool::Laser, Tool::Pen, Tool::Highlighter, Tool::Eraser].map(Tool::command);
    let mut cells = buttons(&[&[PREVIOUS_PAGE, NEXT_PAGE], &tools, &[]]);
    let colors = if cx.shown.tool == Tool::Highlighter { &TINTS[..4] } else { &INKS[..4] };
    cells.extend(colors.iter().map(|&(color, name)| Cell::Style(Restyle::Color(color), name)));
    cells.extend(buttons(&[&[], &[UNDO, REDO], &[BLACKOUT, PRESENT]]));
    if let Some(start) = cx.shown.presenting_since.filter(|_| !cx.shown.has_audience && !is_bar_hidden(cx)) {
        cells.push(Cell::Words(RESTART_TIMER, super::presenter::timer(cx.context, start), 56.0));
    }
    cells
}

fn is_bar_hidden(cx: &UiContext<'_>) -> bool {
    cx.shown.is_presenting
        && !cx.shown.has_audience
        && cx.context.pointer_hover_pos().is_none()
        && cx.context.memory(|memory| memory.focused().is_none())
        && !*cx.wants_focus
}

/// Says which page the selection belongs to, and offers to change that.
fn parent_actions(cx: &UiContext<'_>) -> Vec<Cell> {
    let chosen = cx.shown.selection;
    let Some((current, _)) =
        cx.shown.page.filter(|_| chosen.count > 0 && !chosen.has_pages && !chosen.has_highlights)
    else {
        return Vec::new();
    };
    let name = |page| cx.session.outlines.name_of(cx.session.editor.board.layer(), page);
    let mut cells = vec![Cell::Label(match chosen.on_pages {
        None => "On no page".into(),
        Some((first, last)) if first == last => format!("Belongs to page {}", name(first)),
        Some((first, last)) => format!("Belongs to pages {} to {}", name(first), name(last)),
    })];
    if !chosen.is_locked && !cx.shown.is_read_only {
        let attach = Cell::Words(ATTACH, format!("Attach to page {:.5}", name(current)), 150.0);
        let offers = [
            (chosen.on_pages != Some((current, current)), attach),
            (chosen.on_pages.is_some(), Cell::Words(DETACH, "Detach".into(), 70.0)),
        ];
        cells.extend(offers.into_iter().filter(|offer| offer.0).flat_map(|offer| [Cell::Divider, offer.1]));
    }
    cells
}

fn styles(cx: &UiContext<'_>) -> Vec<Cell> {
    let (shown, chosen) = (cx.shown, cx.shown.selection);
    let style = if chosen.count == 0 { shown.tool.info().style } else { StyleKind::None };
    let has_shapes = chosen.has_shapes || matches!(style, StyleKind::Line | StyleKind::Shape);
    let has_lines = has_shapes || chosen.has_ink || matches!(style, StyleKind::Pen | StyleKind::Highlighter);
    let has_text = chosen.has_text || shown.is_typing || style.is_for_text();
    let has_formula = chosen.has_formulas || shown.formula.is_some() || style == StyleKind::Formula;
    if shown.is_read_only
        || chosen.is_locked
        || !(has_lines || has_text || has_formula || chosen.has_highlights)
    {
        return Vec::new();
    }
    let colors: &[_] = if matches!(style, StyleKind::Highlighter | StyleKind::Note)
        || (chosen.has_highlights && !has_lines)
    {
        &TINTS
    } else {
        &INKS
    };
    let mut cells =
        Vec::from_iter(colors.iter().map(|&(color, name)| Cell::Style(Restyle::Color(color), name)));
    let mut add_group = |group: &[(Restyle, &'static str)]| {
        cells.push(Cell::Divider);
        cells.extend(group.iter().map(|&(restyle, name)| Cell::Style(restyle, name)));
    };
    if has_lines {
        let widths = if style == StyleKind::Highlighter { HIGHLIGHTER_WIDTHS } else { PEN_WIDTHS };
        add_group(&[0, 1, 2].map(|size| (Restyle::Width(widths[size]), SIZE_NAMES[size])));
    }
    if has_shapes {
        add_group(&SHAPE_STYLES[..if style == StyleKind::Line { 2 } else { 4 }]);
    }
    if has_text || has_formula {
        add_group(&TEXT_STYLES[..if has_text { 5 } else { 3 }]);
    }
    match style {
        StyleKind::Line | StyleKind::Shape => cells.push(Cell::Button(CONSTRAIN)),
        StyleKind::Highlighter if shown.page.is_some() => cells.extend(buttons(&[&[], &[SNAP, RULER]])),
        StyleKind::Pen | StyleKind::Highlighter => cells.extend(buttons(&[&[], &[RULER]])),
        _ => {}
    }
    cells
}

fn selection_actions(cx: &UiContext<'_>) -> Vec<Cell> {
    let (shown, chosen) = (cx.shown, cx.shown.selection);
    let mut cells = match chosen.count {
        0 if !shown.has_pdf_text && (shown.is_read_only || !(shown.tool.selects() || shown.is_typing)) => {
            return Vec::new();
        }
        _ if shown.is_read_only => return buttons(&[&[COPY]]),
        _ if shown.has_pdf_text => {
            return buttons(&[
                &[COPY],
                &[HIGHLIGHT_TEXT, UNDERLINE_TEXT, STRIKE_TEXT, COMMENT],
                &[LIFT_TEXT],
            ]);
        }
        1 if chosen.has_highlights && !chosen.is_locked => return buttons(&[&[COMMENT, COPY, DELETE]]),
        0 => return buttons(&[&[PASTE]]),
        _ if chosen.is_locked => return buttons(&[&[LOCK, COPY]]),
        _ => buttons(&[&[COPY, PASTE, DUPLICATE, DELETE], &[TO_FRONT, TO_BACK, LOCK]]),
    };
    if chosen.count == 1 && !chosen.has_pages {
        cells.push(Cell::Button(COMMENT));
    }
    if chosen.has_groups {
        cells.push(Cell::Button(UNGROUP));
    }
    if chosen.count > 1 {
        let align = [ALIGN_LEFT, ALIGN_CENTRE, ALIGN_RIGHT, ALIGN_TOP, ALIGN_MIDDLE, ALIGN_BOTTOM];
        cells.extend(buttons(&[&[GROUP], &align]));
    }
    cells
}

/// It runs along its edge, in as many lines as the window's size makes necessary.
fn bar(cx: &mut UiContext<'_>, name: &str, edge: Align2, lift: f32, cells: &[Cell], panel: Option<&Panel>) {
    let (is_upright, window) = (edge.y() == egui::Align::Center, cx.context.content_rect().size());
    let room = if is_upright {
        window.y - 2.0 * (PAST_BAR + super::style::second_row(cx.context))
    } else {
        window.x - 3.0 * INSET
    };
    let total: f32 = cells.iter().map(|cell| cell.length() + GAP).sum();
    let (even, mut lines, mut used) =
        (total / (total / room.max(3.0 * BUTTON)).ceil(), vec![Vec::new()], 0.0);
    for cell in cells {
        if used > even || used + cell.length() > room.max(3.0 * BUTTON) {
            lines.push(Vec::new());
            used = 0.0;
        }
        used += cell.length() + GAP;
        lines.last_mut().expect("there is always a line").push(cell);
    }
    for line in &mut lines {
        line.pop_if(|cell| matches!(cell, Cell::Divider));
    }
    let inward = vec2(-edge.x().to_sign(), -edge.y().to_sign()) * (INSET + lift);
    if cells.is_empty() {
        return;
    }
    let is_hidden = is_bar_hidden(cx);
    let (context, offset) =
        (cx.context, if cx.shown.is_presenting && !cx.shown.has_audience { Vec2::ZERO } else { inward });
    let contents = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing = Vec2::splat(GAP);
        let along = |is_upright| {
            if is_upright {
                egui::Layout::top_down(egui::Align::Min)
            } else {
                egui::Layout::left_to_right(egui::Align::Min)
            }
        };
        ui.with_layout(along(!is_upright), |ui| {
            for line in lines {
                let cells = line.into_iter().skip_while(|cell| matches!(cell, Cell::Divider));
                ui.with_layout(along(is_upright), |ui| {
                    cells.for_each(|cell| show_cell(cx, ui, cell, is_upright, panel))
                });
            }
        });
    };
    if is_hidden {
        let area =
            egui::Area::new(egui::Id::unique("unseen")).anchor(edge, Vec2::ZERO).order(egui::Order::Middle);
        area.show(context, |ui| ui.allocate_space(vec2(total, 2.0 * INSET)));
    } else {
        card(context, name, (edge, offset), 4, contents);
    }
}

fn show_cell(cx: &mut UiContext<'_>, ui: &mut Ui, cell: &Cell, is_upright: bool, panel: Option<&Panel>) {
    let size = if is_upright { vec2(BUTTON, cell.length()) } else { vec2(cell.length(), BUTTON) };
    let (response, command) = match *cell {
        Cell::Divider => {
            let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
            let reach = if is_upright { vec2(10.0, 0.0) } else { vec2(0.0, 10.0) };
            ui.painter()
                .line_segment([rect.center() - reach, rect.center() + reach], ui.visuals().window_stroke);
            return;
        }
        Cell::Label(ref words) => {
            ui.add_sized(
                size,
                egui::Label::new(egui::RichText::new(words).size(14.0).weak()).selectable(false),
            );
            return;
        }
        Cell::Button(info) | Cell::Words(info, ..) => {
            let key = cx.session.editor.preferences.keys_of(info).first();
            let tip = key.map_or(info.label.into(), |key| format!("{} ({key})", info.label));
            let state = state_of(cx, info.command, panel);
            let response = match cell {
                Cell::Words(_, words, _) => {
                    let face = |ui: &Ui, rect: egui::Rect, color| {
                        _ = ui.painter().text(
                            rect.center(),
                            Align2::CENTER_CENTER,
                            words,
                            FontId::proportional(14.0),
                            color,
                        )
                    };
                    button(ui, size, &tip, state, face).on_hover_text(&tip)
                }
                _ => cx.icons.button(ui, info.icon, &tip, state),
            };
            // The zoom buttons are far from what the user is looking at.
            (
                response,
                match info.command {
                    AppCommand::Editor(Command::Zoom { notches, .. }) => {
                        AppCommand::Editor(Command::Zoom { notches, at_pointer: false })
                    }
                    command => command,
                },
            )
        }
        Cell::Style(restyle, name) => {
            let response = style_button(cx, ui, restyle, name);
            // While presenting, a colour is chosen in order to draw with it.
            if response.clicked() && cx.shown.is_presenting && cx.shown.tool != Tool::Highlighter {
                cx.requests.push(Request::Command(Tool::Pen.command().command));
            }
            (response, AppCommand::Editor(Command::Restyle(restyle)))
        }
    };
    if panel.is_none() && response.sense.is_focusable() {
        cx.offer_focus(ui, response.id);
    }
    cx.requests.extend(response.clicked().then_some(Request::Command(command)));
}

fn state_of(cx: &UiContext<'_>, command: AppCommand, panel: Option<&Panel>) -> State {
    let shown = cx.shown;
    match (command, panel) {
        (AppCommand::Editor(command), _) => match command {
            Command::Choose(tool) => State::chosen_if(tool == shown.tool),
            Command::ToggleConstraint => State::chosen_if(shown.tool_settings.constrains),
            Command::Ruler => State::chosen_if(shown.tool_settings.ruler.is_some()),
            Command::Blackout => State::chosen_if(shown.is_blacked_out),
            Command::ToggleSnapping => State::chosen_if(shown.tool_settings.snaps),
            Command::Selection(SelectionCommand::ToggleLock) => State::chosen_if(shown.selection.is_locked),
            _ => {
                let step = [Command::Undo, Command::Redo, Command::Back, Command::Forward]
                    .iter()
                    .position(|step| *step == command);
                State::enabled_if(step.is_none_or(|step| shown.can_step[step]))
            }
        },
        (AppCommand::Minimap, _) => State::chosen_if(cx.session.shows_minimap),
        (_, Some(Panel::Sidebar(sidebar))) => State::chosen_if(sidebar.tab == command),
        (AppCommand::Menu, Some(Panel::Menu(_))) | (AppCommand::Search, Some(Panel::Search(_))) => {
            State::Chosen
        }
        _ => State::Enabled,
    }
}

fn style_button(cx: &mut UiContext<'_>, ui: &mut Ui, restyle: Restyle, name: &'static str) -> egui::Response {
    let state = State::chosen_if(cx.shown.styles.contains(&restyle));
    let size = Vec2::splat(BUTTON);
    match restyle {
        Restyle::Color(ink) => button(ui, size, name, state, |ui, rect, _| {
            // Each swatch has the colour that the board will show.
            let shown = match cx.shown.tool {
                Tool::Note if cx.shown.selection.count == 0 => ink.as_paper(),
                Tool::Highlighter if cx.shown.selection.count == 0 => Color::WHITE.mixed_with(ink, 0.5),
                _ if cx.shown.is_dark => crate::render::in_dark_theme(ink),
                _ => ink,
            };
            ui.painter().circle_filled(rect.center(), 8.5, color(shown));
        }),
        Restyle::Width(_) => {
            let radius = [1.8, 3.2, 5.4][SIZE_NAMES.iter().position(|size| *size == name).unwrap_or(0)];
            button(ui, size, name, state, |ui, rect, color| {
                _ = ui.painter().circle_filled(rect.center(), radius, color)
            })
        }
        Restyle::TextSize(points) => button(ui, size, name, state, |ui, rect, color| {
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                "A",
                FontId::proportional(6.0 + points as f32 / 2.2),
                color,
            );
        }),
        Restyle::Dash(dash) => {
            return cx.icons.button(
                ui,
                if dash == Dash::Solid { icons::SOLID } else { icons::DASHED },
                name,
                state,
            );
        }
        Restyle::Fill(fills) => {
            return cx.icons.button(ui, if fills { icons::FILL } else { icons::NO_FILL }, name, state);
        }
        Restyle::Align(Align::Start) => return cx.icons.button(ui, icons::TEXT_AT_START, name, state),
        Restyle::Align(_) => return cx.icons.button(ui, icons::TEXT_IN_CENTRE, name, state),
    }
    .on_hover_text(name)
}

fn percent(zoom: f64) -> String {
    let decimals = usize::from(zoom < 0.0995) + usize::from(zoom < 0.00995);
    format!("{:.decimals$}%", 100.0 * zoom)
}
