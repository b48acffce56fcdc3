//! What the presenter has beside the slide, while the audience has a window of its own.

use std::time::{Duration, Instant};

use egui::{Align2, RichText, Sense, vec2};

use super::context::UiContext;
use super::request::Request;
use super::style::{INSET, Palette, heading, panel, scrolling};
use crate::editor::PRESENTER_PANEL;
use crate::editor::commands::RESTART_TIMER;
use crate::session::Subject;

const WIDTH: f32 = PRESENTER_PANEL as f32 - 4.0 * INSET;
const NEXT_HEIGHT: f32 = 190.0;

/// Returns the time since `start`, and has the controls run again when that changes.
pub(super) fn timer(context: &egui::Context, start: Instant) -> String {
    let elapsed = start.elapsed();
    context.request_repaint_after(Duration::from_millis(1020 - u64::from(elapsed.subsec_millis())));
    format!("{}:{:02}", elapsed.as_secs() / 60, elapsed.as_secs() % 60)
}

pub(super) fn show(cx: &mut UiContext<'_>) {
    let Some(start) = cx.shown.presenting_since.filter(|_| cx.shown.has_audience) else { return };
    panel(cx.context, "presenter", (Align2::RIGHT_TOP, vec2(-INSET, INSET)), WIDTH, |ui| {
        ui.horizontal(|ui| {
            ui.label(RichText::new(timer(cx.context, start)).size(28.0));
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
                cx.requests.extend(
                    ui.button("Restart").clicked().then_some(Request::Command(RESTART_TIMER.command)),
                );
            });
        });
        if cx.shown.is_blacked_out {
            ui.colored_label(Palette::of(ui).error, "The audience's screen is black");
        }
        match cx.shown.next_slide {
            Some(next) => {
                heading(ui, "Next");
                let (room, _) =
                    ui.allocate_exact_size(vec2(ui.available_width(), NEXT_HEIGHT), Sense::hover());
                cx.preview(ui, Subject::slide(next), next, room);
            }
            None => heading(ui, "This is the last slide"),
        }
        heading(ui, "Your notes");
        cx.session.refresh_notes();
        let (all, current) = (cx.session.note_list.notes.clone(), cx.shown.page.map(|(page, _)| page));
        let slide =
            current.and_then(|number| cx.session.editor.board.layer().page(number)).map(|page| page.rect);
        let (board, frame) = (
            &cx.session.editor.board,
            cx.session.editor.viewport().presented_frame(&cx.session.editor.board),
        );
        let is_private = |note: &crate::search::Note| {
            let mut is_private = false;
            board.layer().query(note.bounds, |_, item| {
                let is_it = item.z_key().is_some_and(
                    |z_key| matches!(note.source, crate::search::NoteSource::Item(id) if id == z_key.id),
                );
                is_private |= is_it && board.settings.layers.is_private(item.tags().layer);
            });
            is_private
        };
        // A text on the slide itself is for the audience.
        let is_for_presenter = |note: &&crate::search::Note| {
            let centre = note.bounds.center();
            let is_its =
                frame.map_or(note.page == current && current.is_some(), |frame| frame.contains(centre));
            let is_on_slide = matches!(note.kind, "text" | "note")
                && frame.or(slide).is_some_and(|slide| slide.contains(centre));
            is_its && !note.comment.is_empty() && (!is_on_slide || is_private(note))
        };
        let notes = Vec::from_iter(all.iter().filter(is_for_presenter));
        if notes.is_empty() {
            ui.label(
                RichText::new("The audience does not see what is beside a slide. Notes on a private layer stay out of exports too.")
                    .color(Palette::of(ui).faint),
            );
        }
        scrolling(ui, NEXT_HEIGHT + 210.0).show(ui, |ui| {
            for said in notes.iter().flat_map(|note| note.comment.thread()) {
                cx.paragraph(ui, &said.text, 16.0, Palette::of(ui).text);
                ui.add_space(6.0);
            }
        });
    });
}
