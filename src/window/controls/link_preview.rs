//! What a link leads to, shown while the pointer is on it.

use egui::{Area, Frame, Id, Order, Sense, vec2};

use super::context::UiContext;
use super::style::heading;
use crate::board::pdf_text::find_target;
use crate::document::Target;
use crate::geometry::WorldRect;
use crate::session::Subject;

const SIZE: egui::Vec2 = vec2(620.0, 230.0);
/// It keeps this far from the pointer.
const GAP: f32 = 20.0;

pub(super) fn show(cx: &mut UiContext<'_>) {
    let Some((file, target)) = cx.shown.link.as_ref().filter(|_| !cx.shown.is_presenting) else { return };
    let (editor, window) = (&cx.session.editor, cx.context.content_rect());
    let pointer = editor.camera().view().to_screen(editor.insertion_point());
    let pointer = egui::Pos2::from(pointer.to_f32().to_array()) / cx.context.pixels_per_point();
    let size = SIZE * (0.8 * window.width() / SIZE.x).min(0.35 * window.height() / SIZE.y).min(1.0);
    let (pivot, gap) = if pointer.y < window.center().y {
        (egui::Align2::CENTER_TOP, GAP)
    } else {
        (egui::Align2::CENTER_BOTTOM, -GAP)
    };
    let card =
        Area::new(Id::unique("link")).pivot(pivot).fixed_pos(pointer + vec2(0.0, gap)).order(Order::Tooltip);
    card.interactable(false).fade_in(false).show(cx.context, |ui| {
        Frame::popup(ui.style()).show(ui, |ui| match *target {
            Target::Address(ref address) => {
                ui.set_max_width(size.x);
                ui.label(format!("{address:.200}"));
            }
            Target::Page(index, height) => {
                let board = &cx.session.editor.board;
                let Some((number, down)) = find_target(board, *file, index, height) else {
                    return heading(ui, "That page is not on the board");
                };
                let (page, name) = (
                    board.layer().page_finder().pages[number].rect,
                    cx.session.outlines.name_of(board.layer(), number),
                );
                let height = (page.width() * f64::from(size.y / size.x)).min(page.height());
                let top = (page.min.y + down * page.height() - height / 10.0)
                    .min(page.max.y - height)
                    .max(page.min.y);
                let area = WorldRect::new((page.min.x, top).into(), (page.max.x, top + height).into());
                let (room, _) = ui.allocate_exact_size(size, Sense::hover());
                cx.preview(ui, Subject::area(area), area, room);
                heading(ui, &format!("Page {name}"));
            }
        });
    });
}
