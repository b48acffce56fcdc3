//! The context menu, and the tools that the toolbar has no room for.

use egui::{Align2, Pos2, vec2};

use crate::document::Restyle;
use crate::editor::Tool;
use crate::editor::commands::*;
use crate::window::controls::context::UiContext;
use crate::window::controls::state::UiState;
use crate::window::controls::style::{INSET, PAST_BAR, ROW, State, panel, scrolling};

const WIDTH: f32 = 270.0;
const SEPARATOR: f32 = 6.0;

fn entries(shown: &UiState) -> Vec<Vec<CommandInfo>> {
    let chosen = shown.selection;
    let only = |offers: &[(bool, CommandInfo)]| {
        Vec::from_iter(offers.iter().filter(|offer| offer.0).map(|offer| offer.1))
    };
    let mut groups = match chosen.count {
        _ if shown.is_read_only => {
            vec![only(&[(chosen.count > 0 || shown.has_pdf_text, COPY)]), vec![SELECT_ALL, FIT_ALL, EXPORT]]
        }
        _ if shown.is_typing => vec![
            vec![CUT, COPY, PASTE],
            vec![BOLD, ITALIC, UNDERLINE, STRIKETHROUGH, CODE],
            vec![HEADING, SUBHEADING, LIST],
        ],
        _ if shown.has_pdf_text => {
            vec![vec![COPY], vec![HIGHLIGHT_TEXT, UNDERLINE_TEXT, STRIKE_TEXT, COMMENT], vec![LIFT_TEXT]]
        }
        0 => vec![
            vec![PASTE, SELECT_ALL, COMMENT],
            only(&[(shown.page.is_some(), PAPER_AFTER), (shown.page.is_some(), SELECT_PAGE)]),
            vec![FIT_ALL, SNAP_SHAPES, LAYERS],
            vec![IMPORT, EXPORT],
        ],
        _ if chosen.is_locked => vec![vec![COPY, COPY_STYLE], vec![LOCK]],
        count => vec![
            vec![CUT, COPY, PASTE, DUPLICATE],
            only(&[
                (chosen.is_picture, CROP),
                (chosen.is_picture, UNCROP),
                (chosen.is_frame, UNFRAME),
                (
                    count == 1 && shown.styles.offered.get(Restyle::Route(Default::default())).is_some(),
                    REVERSE,
                ),
                (!chosen.is_frame && !chosen.is_picture, COPY_STYLE),
                (shown.tool_settings.copied != Default::default(), PASTE_STYLE),
            ]),
            only(&[
                (true, TO_FRONT),
                (true, TO_BACK),
                (count > 1 && !chosen.is_frame, GROUP),
                (chosen.has_groups, UNGROUP),
                (true, LOCK),
            ]),
            only(&[(count == 1, COMMENT), (true, LAYERS), (true, EXPORT)]),
            vec![DELETE],
        ],
    };
    groups.retain(|group| !group.is_empty());
    groups
}

/// Returns whether it stays open.
pub(crate) fn context_menu(cx: &mut UiContext<'_>, at: Pos2) -> bool {
    let (asked, groups, window) = (cx.requests.len(), entries(cx.shown), cx.context.content_rect());
    let height = groups.iter().map(|group| group.len() as f32 * ROW + SEPARATOR).sum::<f32>() + 2.0 * INSET;
    let corner = at.min(window.max - vec2(WIDTH + 3.0 * INSET, height)).max(window.min + vec2(4.0, 4.0));
    panel(cx.context, "context menu", (Align2::LEFT_TOP, corner.to_vec2()), WIDTH, |ui| {
        scrolling(ui, 3.0 * INSET).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            for (number, group) in groups.into_iter().enumerate() {
                if number > 0 {
                    ui.separator();
                }
                for info in group {
                    let is_on = info.command == SNAP_SHAPES.command && cx.shown.tool_settings.snaps_shapes;
                    cx.command_row(ui, info, State::chosen_if(is_on));
                }
            }
        });
    });
    cx.requests.len() == asked
}

pub(crate) fn more_tools(cx: &mut UiContext<'_>) -> bool {
    let (asked, (bar, rest)) = (cx.requests.len(), crate::window::controls::toolbars::tools_that_fit(cx));
    let right = (bar.len() as f32 * 18.0 + 40.0 - WIDTH / 2.0)
        .min((cx.context.content_rect().width() - WIDTH) / 2.0 - 2.0 * INSET)
        .max(0.0);
    panel(cx.context, "more tools", (Align2::CENTER_TOP, vec2(right, PAST_BAR)), WIDTH, |ui| {
        scrolling(ui, PAST_BAR + 40.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
            for tool in rest {
                let (info, state) = (Tool::command(tool), State::chosen_if(tool == cx.shown.tool));
                ui.horizontal(|ui| {
                    cx.icons.image(ui, info.icon);
                    cx.command_row(ui, info, state);
                });
            }
        });
    });
    cx.requests.len() == asked
}
