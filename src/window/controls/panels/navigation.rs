//! The panels that lead somewhere: search, bookmarks with the outline, and going to a page.

use egui::{Align2, Key, Ui, vec2};

use super::sidebar::{AROUND_LIST, SIDE, SIDE_WIDTH};
use crate::document::Target;
use crate::editor::Destination;
use crate::editor::commands::{
    ADD_BOOKMARK, DELETE, NEXT_NOTES, NEXT_PAGE, PLACES, PREVIOUS_NOTES, PREVIOUS_PAGE,
};
use crate::window::controls::context::UiContext;
use crate::window::controls::icons;
use crate::window::controls::style::{INSET, PAST_BAR, ROW, State, heading, panel, scrolling};

/// A list of hits is no taller than this, so that it leaves the page in view.
const TALLEST_LIST: f32 = 12.0 * ROW;

pub(crate) fn search(cx: &mut UiContext<'_>, typed: &mut String) -> bool {
    panel(cx.context, "search", SIDE, SIDE_WIDTH, |ui| {
        let (mut step, mut is_closed) = (0, false);
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let field = cx.field(ui, typed, "Search the board", ui.available_width() - 126.0);
            if cx.session.search.query != *typed {
                cx.session.search_for(typed);
            }
            if field.has_focus() && cx.pressed(Key::Enter) {
                step = if ui.input(|input| input.modifiers.shift) { -1 } else { 1 };
            }
            let state = State::enabled_if(!cx.session.search.hits.is_empty());
            step -= isize::from(
                cx.icons.button(ui, PREVIOUS_PAGE.icon, "Previous hit (Shift+Enter)", state).clicked(),
            );
            step += isize::from(cx.icons.button(ui, NEXT_PAGE.icon, "Next hit (Enter)", state).clicked());
            is_closed = cx.icons.button(ui, icons::CLOSE, "Close (Esc)", State::Enabled).clicked();
        });
        filters(cx, ui, typed);
        if step != 0 {
            cx.session.search.step(step, &mut cx.session.editor);
        }
        if !typed.trim().is_empty() {
            hits(cx, ui, step != 0);
        }
        !is_closed
    })
}

fn filters(cx: &mut UiContext<'_>, ui: &mut Ui, typed: &str) {
    let Some((current, count)) = cx.shown.page else { return };
    let (old, finder) = (cx.session.search.filter, cx.session.editor.board.layer().page_finder());
    let (mut new, mut is_limited) = (old, old.document.is_some());
    ui.horizontal(|ui| {
        ui.checkbox(&mut new.only_notes, "Only my notes");
        if (is_limited || finder.document_range(current).len() < count)
            && ui.checkbox(&mut is_limited, "This document").changed()
        {
            new.document = is_limited.then(|| finder.pages[current].document.id);
        }
    });
    if new != old {
        cx.session.search.filter = new;
        cx.session.search_for(typed);
    }
}

fn hits(cx: &mut UiContext<'_>, ui: &mut Ui, has_stepped: bool) {
    let search = &cx.session.search;
    let (count, current, more) = (
        search.hits.len(),
        search.current,
        if search.is_running || search.is_cut_short() { "+" } else { "" },
    );
    let status = match (current, search.is_running) {
        (Some(current), _) => format!("{} of {count}{more}", current + 1),
        (None, _) if count > 0 => format!("{count}{more} found"),
        (None, true) => "Searching".into(),
        (None, false) if cx.session.recognition.share.is_some() => "No hits so far".into(),
        (None, false) => "No hits".into(),
    };
    let unread = (search.unreadable_pages > 0)
        .then(|| format!(". {} locked or damaged pages were not searched", search.unreadable_pages));
    heading(ui, &(status + &unread.unwrap_or_default()));
    super::recognition::status(cx, ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut list =
        scrolling(ui, (cx.context.content_rect().height() - TALLEST_LIST).max(2.0 * PAST_BAR + 120.0));
    if let Some(current) = current
        && (has_stepped || cx.session.search.is_running)
    {
        list = list.vertical_scroll_offset((current as f32 - 3.0).max(0.0) * ROW);
    }
    list.show_rows(ui, ROW, count, |ui, shown| {
        for number in shown {
            let (hit, layer) = (&cx.session.search.hits[number], cx.session.editor.board.layer());
            let place = |page: usize| {
                let (title, name) =
                    (&layer.page(page)?.document.title, cx.session.outlines.name_of(layer, page));
                let is_only = layer.page_finder().document_range(page).len() == layer.page_count();
                Some(if is_only { name } else { format!("{:.14}, {name}", title.trim_end_matches(".pdf")) })
            };
            let (words, page) =
                (super::library::in_context(ui, hit), hit.page.and_then(place).unwrap_or_default());
            if cx.row(ui, words, &page, State::chosen_if(Some(number) == current)).clicked() {
                cx.session.search.show_hit(number, &mut cx.session.editor);
            }
        }
    });
}

pub(super) fn places(cx: &mut UiContext<'_>, ui: &mut Ui) {
    ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
    cx.command_row(ui, ADD_BOOKMARK, State::Enabled);
    if cx.shown.page.is_some() {
        cx.command_row(ui, PREVIOUS_NOTES, State::Enabled);
        cx.command_row(ui, NEXT_NOTES, State::Enabled);
    }
    ui.separator();
    scrolling(ui, AROUND_LIST + 96.0).show(ui, |ui| {
        bookmarks(cx, ui);
        outline(cx, ui);
    });
}

fn bookmarks(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let (mut bookmarks, mut shown, mut number) =
        (std::mem::take(&mut cx.session.editor.board.settings.bookmarks), None, 0..);
    bookmarks.retain_mut(|bookmark| {
        let number = number.next();
        let row = ui.horizontal(|ui| {
            if cx.icons.button(ui, PLACES.icon, &format!("Go to {}", bookmark.name), State::Enabled).clicked()
            {
                shown = number;
            }
            cx.field(ui, &mut bookmark.name, "Its name", ui.available_width() - 60.0);
            // Undo does not bring a bookmark back, so it takes a second click.
            let asked = egui::Id::unique("bookmark to remove");
            let is_asked = ui.data(|data| data.get_temp(asked)) == Some(number);
            let (icon, words) =
                if is_asked { (DELETE.icon, "Click again to remove") } else { (icons::CLOSE, "Remove") };
            let button =
                cx.icons.button(ui, icon, &format!("{words} {}", bookmark.name), State::chosen_if(is_asked));
            if button.clicked() || (is_asked && !button.hovered() && !button.has_focus()) {
                ui.data_mut(|data| data.insert_temp(asked, if is_asked { None } else { number }));
            }
            is_asked && button.clicked()
        });
        !row.inner
    });
    cx.session.editor.board.settings.bookmarks = bookmarks;
    if let Some(number) = shown {
        cx.session.editor.go_to(Destination::Bookmark(number));
    }
}

fn outline(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let Some((file, contents)) = cx
        .shown
        .page
        .and_then(|(page, _)| cx.session.outline_at(page))
        .filter(|(_, contents)| !contents.outline.is_empty())
    else {
        return;
    };
    cx.fallbacks.cover(cx.context, &file.name);
    heading(ui, &file.name);
    for entry in &contents.outline {
        let page = match entry.target {
            Some(Target::Page(index, _)) => contents
                .labels
                .get(index as usize)
                .filter(|label| !label.is_empty())
                .cloned()
                .unwrap_or((index + 1).to_string()),
            _ => String::new(),
        };
        let title = format!(
            "{}{}",
            "    ".repeat(entry.depth.into()),
            entry.title.trim().replace(char::is_control, " ")
        );
        if cx.row(ui, title, &page, State::enabled_if(entry.target.is_some())).clicked()
            && let Some(target) = &entry.target
        {
            cx.session.editor.follow(file.id, target);
        }
    }
}

pub(crate) fn go_to_page(cx: &mut UiContext<'_>, typed: &mut String) -> bool {
    panel(cx.context, "go to page", (Align2::LEFT_BOTTOM, vec2(INSET, -PAST_BAR)), 280.0, |ui| {
        cx.field(ui, typed, "Page number or label", f32::INFINITY);
        let (current, _) = cx.shown.page.unwrap_or_default();
        let own = cx.shown.document.clone().map_or(0..1, |(_, pages)| pages);
        cx.session.outline_at(current);
        let found = cx.session.outlines.find_page(cx.session.editor.board.layer(), current, typed);
        cx.session.typed_page = found;
        // The slider is for a pen, which cannot type.
        let mut number = current - own.start + 1;
        ui.spacing_mut().slider_width = ui.available_width();
        let slider = ui.add(egui::Slider::new(&mut number, 1..=own.len()).show_value(false));
        slider.widget_info(|| egui::WidgetInfo::slider(true, number as f64, "Page"));
        if slider.changed() {
            cx.session.editor.go_to(Destination::Page(own.start + number - 1, 0.0));
        }
        match found {
            Some(page) if cx.pressed(Key::Enter) => {
                cx.session.editor.go_to(Destination::Page(page, 0.0));
                cx.session.typed_page = None;
                return false;
            }
            Some(page) if !own.contains(&page) => {
                let layer = cx.session.editor.board.layer();
                let title = layer.page(page).map_or("", |page| &page.document.title);
                heading(ui, &format!("Page {} of {title}", cx.session.outlines.name_of(layer, page)))
            }
            Some(page) if typed.trim() != (page - own.start + 1).to_string() => {
                heading(ui, &format!("Page {} of {}", page - own.start + 1, own.len()))
            }
            None if !typed.trim().is_empty() => {
                heading(ui, &format!("There is no such page among {}", own.len()))
            }
            _ => {}
        }
        true
    })
}
