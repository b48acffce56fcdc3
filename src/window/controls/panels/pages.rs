//! The thumbnails of the document in view, and arranging its pages.

use std::ops::Range;

use egui::{Align2, FontId, Rect, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, vec2};

use super::sidebar::AROUND_LIST;
use crate::document::Layout;
use crate::editor::Destination;
use crate::editor::commands::*;
use crate::session::Subject;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::Request;
use crate::window::controls::style::{BUTTON, Palette, State, heading, scrolling};

const COLUMNS: usize = 2;
const LABEL_HEIGHT: f32 = 22.0;
const PADDING: f32 = 7.0;
/// A drag this near the list's top or bottom scrolls it.
const SCROLL_ZONE: f32 = 36.0;

#[derive(Default)]
pub(crate) struct PagesTab {
    /// The list was last scrolled to this page.
    followed: Option<usize>,
    dragged: Option<usize>,
}

fn request(cx: &mut UiContext<'_>, command: PageCommand) {
    cx.requests.push(Request::Command(AppCommand::Editor(Command::Page(command))));
}

impl PagesTab {
    pub(super) fn show(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        let Some((current, _)) = cx.shown.page else {
            heading(ui, "This board has no pages yet.");
            cx.command_row(ui, NOTEBOOK, State::Enabled);
            cx.command_row(ui, IMPORT, State::Enabled);
            return;
        };
        let finder = cx.session.editor.board.layer().page_finder().clone();
        let (range, document) = (finder.document_range(current), &finder.pages[current].document);
        cx.fallbacks.cover(cx.context, &document.title);
        let documents = egui::ComboBox::from_id_salt("document")
            .selected_text(&document.title)
            .width(ui.available_width())
            .truncate();
        let chooser = documents.show_ui(ui, |ui| {
            let firsts = std::iter::successors(Some(0), |&first| {
                Some(finder.document_range(first).end).filter(|&next| next < finder.pages.len())
            });
            for first in firsts {
                if ui.selectable_label(first == range.start, &finder.pages[first].document.title).clicked() {
                    cx.session.editor.go_to(Destination::Page(first, 0.0));
                }
            }
        });
        chooser.response.widget_info(|| WidgetInfo::labeled(Role::ComboBox, true, "Document"));
        if !cx.shown.is_read_only {
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                for info in [PAPER_AFTER, DUPLICATE_PAGE, ROTATE_PAGE, PAGE_EARLIER, PAGE_LATER, DELETE_PAGE]
                {
                    let is_clicked = cx.icons.button(ui, info.icon, info.label, State::Enabled).clicked();
                    cx.requests.extend(is_clicked.then_some(Request::Command(info.command)));
                }
                ui.add_space(8.0);
                layouts(cx, ui, (document.layout, document.has_room_for_notes));
            });
        }
        let shape = finder.pages[range.start].rect.size();
        let width = (ui.available_width() - 12.0) / COLUMNS as f32;
        let cell =
            vec2(width, (width * (shape.height / shape.width).clamp(0.5, 1.3) as f32).round() + LABEL_HEIGHT);
        self.thumbnails(cx, ui, range, current, cell);
    }

    fn thumbnails(
        &mut self,
        cx: &mut UiContext<'_>,
        ui: &mut Ui,
        range: Range<usize>,
        current: usize,
        cell: egui::Vec2,
    ) {
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        let list = scrolling(ui, AROUND_LIST + 2.0 * BUTTON + 6.0);
        list.show_viewport(ui, |ui, visible| {
            let (all, _) = ui.allocate_exact_size(
                vec2(cell.x * COLUMNS as f32, cell.y * range.len().div_ceil(COLUMNS) as f32),
                Sense::hover(),
            );
            let place = |number: usize| {
                let index = number - range.start;
                Rect::from_min_size(
                    all.min + vec2((index % COLUMNS) as f32, (index / COLUMNS) as f32) * cell,
                    cell,
                )
            };
            if !ui.is_sizing_pass() && self.followed.replace(current) != Some(current) {
                ui.scroll_to_rect(place(current), None);
            }
            let first_in_row =
                |y: f32| (range.start + (y / cell.y).max(0.0) as usize * COLUMNS).min(range.end);
            for number in first_in_row(visible.top())..first_in_row(visible.bottom() + cell.y) {
                let response = thumbnail(cx, ui, number, place(number), number == current);
                if response.clicked() {
                    cx.session.editor.go_to(Destination::Page(number, 0.0));
                    ui.ctx().request_repaint();
                }
                self.dragged =
                    self.dragged.or((response.drag_started() && !cx.shown.is_read_only).then_some(number));
            }
            let Some((from, at)) =
                self.dragged.filter(|from| range.contains(from)).zip(ui.ctx().pointer_latest_pos())
            else {
                return self.dragged = None;
            };
            let column = (((at.x - all.min.x) / cell.x).max(0.0) as usize).min(COLUMNS - 1);
            let to = (first_in_row(at.y - all.min.y) + column).min(range.end - 1);
            if to != from {
                let x = if to < from { place(to).left() + 2.0 } else { place(to).right() - 2.0 };
                ui.painter().vline(
                    x,
                    place(to).shrink(PADDING).y_range(),
                    Stroke::new(3.0, Palette::of(ui).accent),
                );
            }
            let calm = ui.clip_rect().y_range().shrink(SCROLL_ZONE);
            if !calm.contains(at.y) {
                ui.scroll_with_delta(vec2(
                    0.0,
                    (calm.clamp(at.y) - at.y).clamp(-SCROLL_ZONE, SCROLL_ZONE) / 2.0,
                ));
                ui.ctx().request_repaint_after(std::time::Duration::from_millis(30));
            }
            if !ui.input(|input| input.pointer.primary_down()) && self.dragged.take().is_some() && to != from
            {
                request(cx, PageCommand::Move { from, to });
            }
        });
    }
}

fn layouts(cx: &mut UiContext<'_>, ui: &mut Ui, old: (Layout, bool)) {
    let mut new = old;
    let chooser = egui::ComboBox::from_id_salt("layout")
        .selected_text(format!("{:?}", old.0))
        .width(ui.available_width())
        .show_ui(ui, |ui| {
            for layout in Layout::ALL {
                ui.selectable_value(&mut new.0, layout, format!("{layout:?}"));
            }
            ui.checkbox(&mut new.1, "Room for notes");
        });
    chooser.response.widget_info(|| WidgetInfo::labeled(Role::ComboBox, true, "Layout"));
    if new != old {
        request(cx, PageCommand::Layout(new.0, new.1));
    }
}

fn thumbnail(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    number: usize,
    cell: Rect,
    is_current: bool,
) -> egui::Response {
    let (layer, palette) = (cx.session.editor.board.layer(), Palette::of(ui));
    let (page, name) = (
        layer.page_finder().pages[number].clone(),
        (number - layer.page_finder().document_range(number).start + 1).to_string(),
    );
    // Labels may repeat, as those of a slide's steps do, so each comes with its number.
    let label = cx.session.outlines.name_of(layer, number);
    let name = if label == name { name } else { format!("{label:.8} ({name})") };
    let response = ui.interact(cell, egui::Id::unique(("thumbnail", page.z_key.id)), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_current, format!("Page {name}")));
    let room = cell.with_max_y(cell.max.y - LABEL_HEIGHT + PADDING).shrink(PADDING);
    let picture = cx.preview(ui, Subject::Page(page.z_key.id), page.rect, room);
    if is_current || response.has_focus() || response.dragged() {
        ui.painter().rect_stroke(
            picture.expand(1.0),
            2,
            Stroke::new(2.0, palette.accent),
            StrokeKind::Outside,
        );
    }
    let color = if is_current { palette.accent } else { palette.faint };
    ui.painter().text(
        picture.center_bottom() + vec2(0.0, 5.0),
        Align2::CENTER_TOP,
        format!("{name:.16}"),
        FontId::proportional(12.0),
        color,
    );
    response
}
