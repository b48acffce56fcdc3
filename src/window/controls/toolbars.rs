//! The bars at the window's edges: tools at the top, what can be done with the selection at the right,
//! and the view at the bottom.

use egui::{Align2, FontId, Sense, Ui, Vec2, vec2};

use super::context::UiContext;
use super::panels::Panel;
use super::request::Request;
use super::style::{BUTTON, INSET, PAST_BAR, State, button, card};
use super::style_panel::colors::{INKS, TINTS, Target};
use crate::document::Restyle;
use crate::editor::Tool;
use crate::editor::commands::*;
use crate::geometry::Color;

/// The toolbar has as many of these as fit, and the rest are under "More tools".
const TOOLS_BY_USE: [Tool; 17] = {
    use Tool::*;
    [
        Select,
        Pen,
        Eraser,
        Highlighter,
        Text,
        Rectangle,
        Arrow,
        Hand,
        Note,
        Ellipse,
        Lasso,
        Line,
        Diamond,
        Frame,
        PartEraser,
        Formula,
        Laser,
    ]
};
/// The menu, the library, more tools, undo, redo and the dividers take this much of the toolbar.
const AROUND_TOOLS: f32 = 5.0 * (BUTTON + GAP) + 5.0 * (DIVIDER + GAP) + 8.0;
const GAP: f32 = 2.0;
const DIVIDER: f32 = 9.0;

#[derive(Clone)]
enum Cell {
    Button(CommandInfo),
    /// This button shows words instead of an icon, in this width.
    Words(CommandInfo, String, f32),
    Label(String),
    Swatch(Color, &'static str),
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

/// Returns the tools that the toolbar has, and the others.
pub(super) fn tools_that_fit(cx: &UiContext<'_>) -> (Vec<Tool>, Vec<Tool>) {
    let count = ((cx.context.content_rect().width() - AROUND_TOOLS - 4.0 * INSET) / (BUTTON + GAP)) as usize;
    let usable = Tool::ALL.iter().filter(|tool| tool.works_read_only() || !cx.shown.is_read_only);
    usable.partition(|tool| {
        cx.shown.is_read_only || TOOLS_BY_USE.iter().take(count).any(|common| common == *tool)
    })
}

pub(super) fn left_of_tools(cx: &UiContext<'_>) -> f32 {
    let length: f32 = tools(cx).iter().map(|cell| cell.length() + GAP).sum();
    ((cx.context.content_rect().width() - length) / 2.0 - 4.0).max(INSET)
}

fn tools(cx: &UiContext<'_>) -> Vec<Cell> {
    let (mut cells, (shown, rest)) = (buttons(&[&[MENU, LIBRARY]]), tools_that_fit(cx));
    for group in shown.chunk_by(|a, b| a.info().group == b.info().group) {
        cells.push(Cell::Divider);
        cells.extend(group.iter().map(|tool| Cell::Button(tool.command())));
    }
    if !cx.shown.is_read_only {
        // The button shows the tool that was chosen under it.
        let icon = rest
            .iter()
            .find(|&&tool| tool == cx.shown.tool)
            .map_or(MORE_TOOLS.icon, |tool| tool.command().icon);
        let mut more = MORE_TOOLS;
        more.icon = icon;
        cells.push(Cell::Button(more));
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

    bar(cx, "tools", Align2::CENTER_TOP, 0.0, &tools(cx), panel);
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
    let extras = buttons(&[&[SEARCH, PAGES, NOTES, PLACES, LAYERS, MINIMAP, COMMANDS]]);
    if view.iter().chain(&extras).map(|cell| cell.length() + GAP).sum::<f32>() + 5.0 * INSET < room.x {
        bar(cx, "finding", Align2::RIGHT_BOTTOM, 0.0, &extras, panel);
    }
    if panel.is_none() {
        bar(cx, "parent", Align2::CENTER_TOP, PAST_BAR - INSET, &parent_actions(cx), panel);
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
    cells.extend(colors.iter().map(|&(color, name)| Cell::Swatch(color, name)));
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

fn selection_actions(cx: &UiContext<'_>) -> Vec<Cell> {
    let (shown, chosen) = (cx.shown, cx.shown.selection);
    match chosen.count {
        _ if shown.is_read_only && (chosen.count > 0 || shown.has_pdf_text) => buttons(&[&[COPY]]),
        _ if shown.has_pdf_text => {
            buttons(&[&[COPY], &[HIGHLIGHT_TEXT, UNDERLINE_TEXT, STRIKE_TEXT, COMMENT], &[LIFT_TEXT]])
        }
        0 => Vec::new(),
        _ if chosen.is_locked => buttons(&[&[LOCK, COPY]]),
        1 if chosen.has_highlights => buttons(&[&[COMMENT, COPY, DELETE]]),
        _ => buttons(&[&[DUPLICATE, DELETE, CONTEXT_MENU]]),
    }
}

/// It runs along its edge, in as many lines as the window's size makes necessary.
fn bar(cx: &mut UiContext<'_>, name: &str, edge: Align2, lift: f32, cells: &[Cell], panel: Option<&Panel>) {
    let (is_upright, window) = (edge.y() == egui::Align::Center, cx.context.content_rect().size());
    let room = if is_upright { window.y - 2.0 * PAST_BAR } else { window.x - 3.0 * INSET };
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
            let tip = tip(cx, info);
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
        Cell::Swatch(color, name) => {
            let (restyle, is_highlighter) = (Restyle::Color(color), cx.shown.tool == Tool::Highlighter);
            let face = |ui: &Ui, rect, _| {
                if is_highlighter { Target::Highlighter } else { Target::Ink }.paint_swatch(ui, rect, color)
            };
            let response =
                button(ui, size, name, State::chosen_if(cx.shown.styles.values.contains(&restyle)), face)
                    .on_hover_text(name);
            // While presenting, a colour is chosen in order to draw with it.
            if response.clicked() && !is_highlighter {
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

/// Returns a command's label with its key.
pub(super) fn tip(cx: &UiContext<'_>, info: CommandInfo) -> String {
    let key = cx.session.editor.preferences.keys_of(info).first();
    key.map_or(info.label.into(), |key| format!("{} ({key})", info.label))
}

pub(super) fn state_of(cx: &UiContext<'_>, command: AppCommand, panel: Option<&Panel>) -> State {
    let shown = cx.shown;
    match (command, panel) {
        (AppCommand::Editor(command), _) => match command {
            Command::Choose(tool) => State::chosen_if(tool == shown.tool),
            Command::ToggleConstraint => State::chosen_if(shown.tool_settings.constrains),
            Command::Ruler => State::chosen_if(shown.tool_settings.ruler.is_some()),
            Command::ToggleShapeSnapping => State::chosen_if(shown.tool_settings.snaps_shapes),
            Command::Toggle(emphasis) => State::chosen_if(shown.styles.emphases.contains(&emphasis)),
            Command::Selection(SelectionCommand::Crop) => State::chosen_if(shown.is_cropping),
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
        (AppCommand::MoreTools, _) => State::chosen_if(
            matches!(panel, Some(Panel::MoreTools)) || tools_that_fit(cx).1.contains(&shown.tool),
        ),
        (AppCommand::Minimap, _) => State::chosen_if(cx.session.shows_minimap),
        (_, Some(Panel::Sidebar(sidebar))) => State::chosen_if(sidebar.tab == command),
        (AppCommand::Menu, Some(Panel::Menu(_))) | (AppCommand::Search, Some(Panel::Search(_))) => {
            State::Chosen
        }
        _ => State::Enabled,
    }
}

fn percent(zoom: f64) -> String {
    let decimals = usize::from(zoom < 0.0995) + usize::from(zoom < 0.00995);
    format!("{:.decimals$}%", 100.0 * zoom)
}
