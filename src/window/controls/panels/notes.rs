//! The list of highlights and comments, by document and page.

use egui::{FontId, Rect, Ui, vec2};

use super::sidebar::AROUND_LIST;
use crate::geometry::Color;
use crate::search::{Note, folded};
use crate::window::controls::comment::signature;
use crate::window::controls::context::UiContext;
use crate::window::controls::style::{BUTTON, Palette, State, button, color, heading, scrolling};

const LINE: f32 = 16.0;
const HEADING_HEIGHT: f32 = 28.0;
/// A quotation or a comment gets two lines if it has more characters than this.
const SHORT_TEXT: usize = 40;
const MOST_COLORS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq)]
enum Kinds {
    #[default]
    All,
    Highlights,
    Comments,
}

#[derive(Default)]
pub(crate) struct NotesTab {
    words: String,
    kinds: Kinds,
    color: Option<Color>,
    is_of_this_document: bool,
}

fn line_count(text: &str) -> usize {
    usize::from(!text.trim().is_empty()) + usize::from(text.chars().nth(SHORT_TEXT).is_some())
}

fn height(note: &Note) -> f32 {
    (1 + line_count(&note.quote) + line_count(&note.comment.text)) as f32 * LINE + 12.0
}

impl NotesTab {
    pub(super) fn show(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        cx.session.refresh_notes();
        let (all, finder) =
            (cx.session.note_list.notes.clone(), cx.session.editor.board.layer().page_finder().clone());
        self.filters(cx, ui, &all);
        let document = |page: Option<usize>| finder.pages.get(page?).map(|page| &page.document);
        let (words, in_view) = (folded(&self.words), document(cx.shown.page.map(|(page, _)| page)));
        let has_words = |note: &Note| {
            let said =
                note.comment.thread().flat_map(|said| [&*said.text, said.named_author().unwrap_or_default()]);
            words.is_empty() || said.chain([&*note.quote]).any(|text| folded(text).contains(&words))
        };
        let notes = Vec::from_iter(all.iter().filter(|note| {
            let is_of_kind = [true, note.marks_text(), !note.comment.is_empty()][self.kinds as usize];
            is_of_kind
                && self.color.is_none_or(|color| color == note.color.with_alpha(0xff))
                && (!self.is_of_this_document || document(note.page) == in_view)
                && has_words(note)
        }));
        let list = &cx.session.note_list;
        match (notes.is_empty(), all.is_empty()) {
            (true, _) if list.is_reading => heading(ui, "Reading the pages…"),
            (true, true) => heading(
                ui,
                "Select some text of a PDF, and highlight it or comment on it. It will be listed here.",
            ),
            (true, false) => heading(ui, "No note fits these filters."),
            _ => {}
        }
        if list.unreadable_pages > 0 {
            heading(ui, &format!("{} locked or damaged pages were not read", list.unreadable_pages));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        scrolling(ui, AROUND_LIST + 3.0 * BUTTON).show_viewport(ui, |ui, visible| {
            // Only what is in view is laid out, since a book may have thousands.
            let (mut top, mut skipped) = (0.0, 0.0);
            let mut is_in_view = |ui: &mut Ui, height: f32| {
                top += height;
                let is_in_view = top >= visible.top() && top - height <= visible.bottom();
                skipped += if is_in_view { 0.0 } else { height };
                if is_in_view || height == 0.0 {
                    ui.add_space(std::mem::take(&mut skipped));
                }
                is_in_view
            };
            for notes in notes.chunk_by(|a, b| document(a.page) == document(b.page)) {
                if is_in_view(ui, HEADING_HEIGHT) {
                    let (rect, _) = ui.allocate_exact_size(
                        vec2(ui.available_width(), HEADING_HEIGHT),
                        egui::Sense::hover(),
                    );
                    let title = document(notes[0].page).map_or("On no page", |document| &document.title);
                    cx.paint_lines(ui, title, rect.shrink2(vec2(2.0, 6.0)), 1, Palette::of(ui).text);
                }
                for note in notes {
                    if is_in_view(ui, height(note)) && row(cx, ui, note).clicked() {
                        cx.session.show_note(note);
                        ui.ctx().request_repaint();
                    }
                }
            }
            is_in_view(ui, 0.0);
        });
    }

    fn filters(&mut self, cx: &mut UiContext<'_>, ui: &mut Ui, all: &[Note]) {
        cx.field(ui, &mut self.words, "Filter by words or author", f32::INFINITY);

        ui.horizontal(|ui| {
            for (kinds, name) in
                [(Kinds::All, "All"), (Kinds::Highlights, "Highlights"), (Kinds::Comments, "Comments")]
            {
                ui.selectable_value(&mut self.kinds, kinds, name);
            }
        });
        let mut colors = Vec::from_iter(self.color);
        for own in all.iter().filter(|note| note.marks_text()).map(|note| note.color.with_alpha(0xff)) {
            colors.extend((colors.len() < MOST_COLORS && !colors.contains(&own)).then_some(own));
        }
        colors.sort_by_key(|color| color.0);
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_of_this_document, "This document");
            ui.spacing_mut().item_spacing.x = 0.0;
            for own in colors {
                let swatch =
                    |ui: &Ui, rect: Rect, _| _ = ui.painter().circle_filled(rect.center(), 7.0, color(own));
                if button(
                    ui,
                    vec2(25.0, 25.0),
                    &format!("Only {own}"),
                    State::chosen_if(self.color == Some(own)),
                    swatch,
                )
                .clicked()
                {
                    self.color = (self.color != Some(own)).then_some(own);
                }
            }
        });
    }
}

fn row(cx: &mut UiContext<'_>, ui: &mut Ui, note: &Note) -> egui::Response {
    let page = note
        .page
        .map(|page| format!("Page {}", cx.session.outlines.name_of(cx.session.editor.board.layer(), page)));
    let replies = match note.comment.replies.len() {
        0 => None,
        1 => Some("1 reply".into()),
        count => Some(format!("{count} replies")),
    };
    let kind = matches!(note.kind, "underline" | "strikeout").then(|| note.kind.to_owned());
    let author = note.comment.named_author().map(|_| signature(&note.comment));
    let facts = Vec::from_iter([page, kind, replies, author].into_iter().flatten()).join(" · ");
    let name = format!("{facts}: {:.200} {:.200}", note.quote, note.comment.text);
    button(ui, vec2(ui.available_width(), height(note)), &name, State::Enabled, |ui, rect, _| {
        let (palette, mut room) = (Palette::of(ui), rect.shrink2(vec2(8.0, 6.0)));
        ui.painter().rect_filled(room.with_max_x(room.min.x + 4.0), 2, color(note.color));
        room.min.x += 12.0;
        cx.fallbacks.cover(cx.context, &facts);
        ui.painter_at(room).text(
            room.min,
            egui::Align2::LEFT_TOP,
            &facts,
            FontId::proportional(11.5),
            palette.faint,
        );
        room.min.y += LINE;
        let quote_color = if note.comment.text.is_empty() { palette.text } else { palette.faint };
        for (text, color) in [(&note.quote, quote_color), (&note.comment.text, palette.text)] {
            cx.paint_lines(ui, text, room, line_count(text), color);
            room.min.y += line_count(text) as f32 * LINE;
        }
    })
}
