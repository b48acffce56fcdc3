//! The sidebar's list of layers.

use egui::{Id, Ui, vec2};

use super::sidebar::AROUND_LIST;
use crate::document::Layer;
use crate::editor::commands::{DELETE, LOCK, SLIDE_EARLIER, SLIDE_LATER, ZOOM_IN};
use crate::editor::{Input, LayerCommand};
use crate::window::controls::context::UiContext;
use crate::window::controls::icons;
use crate::window::controls::request::Request;
use crate::window::controls::style::{BUTTON, State, heading, scrolling};

pub(super) fn show(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let board = &cx.session.editor.board;
    let (layers, mut commands) = (board.listed_layers(), Vec::new());
    let is_chosen = |id: u64| layers.iter().position(|layer| layer.id == id);
    let chosen = is_chosen(board.chosen_layer).or_else(|| is_chosen(board.current_layer()?)).unwrap_or(0);
    let (id, current) = (layers[chosen].id, board.current_layer());
    ui.spacing_mut().item_spacing = vec2(2.0, 2.0);
    scrolling(ui, AROUND_LIST + 130.0).show(ui, |ui| {
        for layer in layers.iter().rev() {
            ui.push_id(Id::unique(layer.id), |ui| {
                ui.horizontal(|ui| {
                    commands.extend(row(cx, ui, layer, layer.id == id, current == Some(layer.id)))
                })
            });
        }
    });
    ui.separator();
    ui.horizontal(|ui| {
        let moving = |to: Option<&Layer>| to.map(|other| LayerCommand::Move(id, other.id));
        let buttons = [
            (ZOOM_IN.icon, "Add a layer", Some(LayerCommand::Add)),
            (SLIDE_EARLIER.icon, "Move the layer up", moving(layers.get(chosen + 1))),
            (SLIDE_LATER.icon, "Move the layer down", moving(layers.get(chosen.wrapping_sub(1)))),
            (
                DELETE.icon,
                "Delete the layer and what is on it",
                (layers.len() > 1 && !layers[chosen].locked).then_some(LayerCommand::Delete(id)),
            ),
        ];
        for (icon, tip, command) in buttons {
            let is_clicked = cx.icons.button(ui, icon, tip, State::enabled_if(command.is_some())).clicked();
            commands.extend(command.filter(|_| is_clicked));
        }
        if cx.shown.selection.count > 0 && ui.button("Move selection here").clicked() {
            commands.push(LayerCommand::TakeSelection(id));
        }
    });
    heading(ui, "A private layer is left out of exports, and an audience never sees it.");
    cx.requests.extend(commands.into_iter().map(|command| Request::Input(Input::Layers(command))));
}

fn row(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    layer: &Layer,
    is_chosen: bool,
    is_drawn_on: bool,
) -> Option<LayerCommand> {
    let (mut new, width, mut choice) = (layer.clone(), ui.available_width() - 4.0 * (BUTTON + 2.0), None);
    let pen = if is_drawn_on { crate::editor::Tool::Pen.command().icon } else { icons::DOT };
    if cx.icons.button(ui, pen, &format!("Draw on {}", layer.name), State::chosen_if(is_drawn_on)).clicked() {
        choice = Some(LayerCommand::Choose(layer.id));
    }
    if is_chosen {
        cx.field(ui, &mut new.name, "Layer name", width - 16.0);
    } else if ui
        .allocate_ui(vec2(width, BUTTON), |ui| cx.row(ui, &layer.name, "", State::Enabled).clicked())
        .inner
    {
        choice = Some(LayerCommand::Choose(layer.id));
    }
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
        let switches = [
            (&mut new.private, icons::PRIVATE, "Private"),
            (&mut new.locked, LOCK.icon, "Locked"),
            (&mut new.hidden, if layer.hidden { icons::HIDDEN } else { icons::SHOWN }, "Hidden"),
        ];
        for (is_on, icon, name) in switches {
            *is_on ^= cx
                .icons
                .button(ui, icon, &format!("{name}: {}", layer.name), State::chosen_if(*is_on))
                .clicked();
        }
    });
    choice.or((new != *layer).then_some(LayerCommand::Change(new)))
}
