//! The home screen: all boards with their thumbnails, and a search through them.

use egui::text::{LayoutJob, TextFormat};
use egui::{Area, ColorImage, Id, Order, Rect, RichText, ScrollArea, Ui, vec2};

use crate::editor::commands::{NEW, NOTEBOOK, OPEN};
use crate::library::Entry;
use crate::search::Hit;
use crate::session::Question;
use crate::store::Drafts;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::Request;
use crate::window::controls::style::{Palette, ROW, State, button, date, heading};
use crate::window::controls::{icons, pictures};

const WIDEST: f32 = 1120.0;
const MARGIN: f32 = 24.0;
const PICTURE: egui::Vec2 = vec2(200.0, 140.0);
const CARD: egui::Vec2 = vec2(220.0, 200.0);

/// Returns whether it stays open.
pub(crate) fn show(cx: &mut UiContext<'_>, question: &mut Question) -> bool {
    let (window, asked) = (cx.context.content_rect(), cx.requests.len());
    let screen = Area::new(Id::unique("library"))
        .fixed_pos(window.min)
        .order(Order::Foreground)
        .fade_in(false)
        .sense(egui::Sense::hover());
    let is_closed = screen.show(cx.context, |ui| {
        ui.painter().rect_filled(window, 0, ui.visuals().window_fill);
        ui.expand_to_include_rect(window);
        let column = Rect::from_center_size(
            window.center(),
            vec2(WIDEST.min(window.width() - 2.0 * MARGIN), window.height() - MARGIN),
        );
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(column));
        let is_closed = header(cx, ui, question);
        cx.session.library.ask(question.clone());
        if question.words.trim().is_empty() {
            boards(cx, ui)
        } else {
            hits(cx, ui, question)
        }
        is_closed
    });
    !is_closed.inner && cx.requests.len() == asked
}

fn header(cx: &mut UiContext<'_>, ui: &mut Ui, question: &mut Question) -> bool {
    let title = ui.horizontal(|ui| {
        ui.label(RichText::new("Library").size(22.0));
        let buttons = |ui: &mut Ui| {
            let is_closed =
                cx.icons.button(ui, icons::CLOSE, "Back to the board (Esc)", State::Enabled).clicked();
            for (info, label) in [(OPEN, "Open…"), (NOTEBOOK, "New notebook"), (NEW, "New board")] {
                if ui.button(label).clicked() {
                    // A notebook that is started from here gets a board of its own.
                    cx.requests
                        .extend((info.command == NOTEBOOK.command).then_some(Request::Command(NEW.command)));
                    cx.requests.push(Request::Command(info.command));
                }
            }
            is_closed
        };
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), buttons).inner
    });
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        cx.field(ui, &mut question.words, "Search all boards", ui.available_width() - 150.0);
        ui.checkbox(&mut question.only_notes, "Only my notes");
    });
    title.inner
}

/// A draft is called after what it holds.
fn name_of(entry: &Entry, drafts: &Drafts) -> String {
    let own = drafts.title(&entry.path);
    let is_numbered = own.strip_prefix("Draft ").is_some_and(|number| number.parse::<u32>().is_ok());
    if drafts.holds(&entry.path) && is_numbered {
        entry.summary.likely_name().unwrap_or("Sketch".into())
    } else {
        own
    }
}

fn boards(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let (library, columns) = (&cx.session.library, ((ui.available_width() / CARD.x) as usize).max(1));
    heading(
        ui,
        &match library.boards.len() {
            0 if library.has_listed => "The boards that you draw or open will be here.".into(),
            0 => "Looking for your boards…".into(),
            1 => "1 board".into(),
            count => format!("{count} boards"),
        },
    );
    ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
    ScrollArea::vertical().id_salt("boards").auto_shrink(false).show_rows(
        ui,
        CARD.y,
        library.boards.len().div_ceil(columns),
        |ui, rows| {
            for row in rows {
                let entries = Vec::from_iter(
                    cx.session.library.boards.iter().skip(row * columns).take(columns).cloned(),
                );
                ui.horizontal(|ui| entries.iter().for_each(|entry| card(cx, ui, entry)));
            }
        },
    );
}

fn card(cx: &mut UiContext<'_>, ui: &mut Ui, entry: &Entry) {
    let drafts = &cx.session.host.drafts;
    let pages = match entry.summary.page_count() {
        0 => None,
        1 => Some("1 page".into()),
        count => Some(format!("{count} pages")),
    };
    let (name, draft) = (name_of(entry, drafts), drafts.holds(&entry.path).then(|| "draft".into()));
    let facts = Vec::from_iter([entry.changed.try_into().ok().map(date), pages, draft].into_iter().flatten())
        .join(" · ");
    let texture = cx.session.library.thumbnails.get(&entry.path).map(|png| {
        cx.pictures.texture(cx.context, Id::unique((&entry.path, entry.changed)), || {
            let pixels = image::load_from_memory(png)
                .map_or(image::RgbaImage::new(1, 1), |picture| picture.into_rgba8());
            ColorImage::from_rgba_unmultiplied([pixels.width() as usize, pixels.height() as usize], &pixels)
        })
    });
    let response = button(ui, CARD, &name, State::Enabled, |ui, rect, _| {
        let (room, palette) = (rect.shrink(10.0), Palette::of(ui));
        pictures::paint(ui, texture, Rect::from_min_size(room.min, PICTURE));
        cx.paint_lines(ui, &name, room.with_min_y(room.min.y + PICTURE.y + 7.0), 1, palette.text);
        cx.paint_lines(ui, &facts, room.with_min_y(room.min.y + PICTURE.y + 25.0), 1, palette.faint);
    });
    cx.requests.extend(
        response
            .on_hover_text(entry.path.display().to_string())
            .clicked()
            .then(|| Request::Open(entry.path.clone())),
    );
}

fn hits(cx: &mut UiContext<'_>, ui: &mut Ui, question: &Question) {
    let library = &cx.session.library;
    let words = crate::search::folded(&question.words);
    let is_named =
        |entry: &&Entry| crate::search::folded(&name_of(entry, &cx.session.host.drafts)).contains(&words);
    let (named, count) =
        (Vec::from_iter(library.boards.iter().filter(is_named).cloned()), library.hits.len());
    let mut status = match count + named.len() {
        0 if library.answered != *question => "Searching…".into(),
        0 => "No hits".into(),
        1 => "1 hit".into(),
        count => format!("{count}{} hits", if library.is_cut_short() { "+" } else { "" }),
    };
    if library.unindexed > 0 {
        status += &format!(" so far. {} boards are still being read", library.unindexed);
    }
    if !library.unread.is_empty() {
        status += &format!(". Not searched: {}. Search within a board to have them read", library.unread);
    }
    if let [first, more @ ..] = &library.remarks[..] {
        status += &format!(
            ". {first}{}",
            if more.is_empty() { String::new() } else { format!(", and {} more like that", more.len()) }
        );
    }
    cx.fallbacks.cover(cx.context, &status);
    heading(ui, &status);
    ui.spacing_mut().item_spacing.y = 0.0;
    ScrollArea::vertical().id_salt("hits").auto_shrink(false).show_rows(
        ui,
        ROW,
        named.len() + count,
        |ui, rows| {
            for row in rows {
                if let Some(entry) = named.get(row) {
                    let is_clicked = cx
                        .row(ui, name_of(entry, &cx.session.host.drafts), "board", State::Enabled)
                        .clicked();
                    cx.requests.extend(is_clicked.then(|| Request::Open(entry.path.clone())));
                    continue;
                }
                let (entry, hit) = cx.session.library.hits[row - named.len()].clone();
                let place = hit
                    .page
                    .and_then(|page| entry.summary.place_of(page))
                    .map(|(title, page)| format!(" · {title:.36}, page {}", page + 1));
                let place =
                    format!("{:.28}{}", name_of(&entry, &cx.session.host.drafts), place.unwrap_or_default());
                if cx.row(ui, in_context(ui, &hit), &place, State::Enabled).clicked() {
                    cx.requests.push(Request::OpenAt(entry.path, hit));
                }
            }
        },
    );
}

/// The words around a hit are faint.
pub(super) fn in_context(ui: &Ui, Hit { context: [before, own, after], certainty, .. }: &Hit) -> LayoutJob {
    let (palette, mut words) = (Palette::of(ui), LayoutJob::default());
    let label = if *certainty == crate::search::Certainty::Guess { "Guess: " } else { "" };
    for (part, color) in [
        (label, palette.accent),
        (before.trim_start(), palette.faint),
        (own, palette.text),
        (after, palette.faint),
    ] {
        words.append(part, 0.0, TextFormat::simple(egui::TextStyle::Body.resolve(ui.style()), color));
    }
    words
}
