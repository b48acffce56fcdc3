//! The dialogs for importing pages, starting a notebook, and going back to an earlier version.

use super::ImportChoice;
use crate::document::{Layout, PaperSize, Ruling};
use crate::editor::{AppCommand, Command, PageCommand};
use crate::formats::Arrangement;
use crate::store::Version;
use crate::window::controls::context::UiContext;
use crate::window::controls::dialog::{Dialog, USUAL_WIDTH, choice};
use crate::window::controls::request::Request;
use crate::window::controls::style::{Palette, State, heading};

pub(crate) fn import(cx: &mut UiContext<'_>, ImportChoice { pages, arrangement }: &mut ImportChoice) -> bool {
    let dialog = Dialog { title: "Import PDF pages", action: Some("Choose the PDF…"), width: USUAL_WIDTH };
    let answer = dialog.show(cx, |cx, ui| {
        heading(ui, "Pages");
        cx.field(ui, pages, "All, or a list such as 1-3, 7, 10-", f32::INFINITY);
        let parsed = pages.parse().map(|pages| arrangement.pages = pages);
        parsed.as_ref().err().map(|cause| ui.colored_label(Palette::of(ui).error, cause));
        choice(
            ui,
            "Layout",
            &mut arrangement.layout,
            Layout::ALL.map(|layout| (layout, format!("{layout:?}"))),
        );
        ui.add_space(6.0);
        ui.checkbox(&mut arrangement.notes, "Room for notes beside each page");
        parsed.is_ok()
    });
    answer.then(|| cx.requests.push(Request::Import(Arrangement::clone(arrangement))))
}

pub(crate) fn notebook(cx: &mut UiContext<'_>, size: &mut PaperSize, ruling: &mut Ruling) -> bool {
    let answer =
        Dialog { title: "New notebook", action: Some("Create"), width: USUAL_WIDTH }.show(cx, |_, ui| {
            choice(ui, "Size", size, PaperSize::ALL.map(|size| (size, size.name().into())));
            let rulings = [Ruling::Plain, Ruling::Ruled, Ruling::Squared, Ruling::Dotted];
            choice(ui, "Paper", ruling, rulings.map(|ruling| (ruling, format!("{ruling:?}"))));
            true
        });
    answer.then(|| {
        cx.requests
            .push(Request::Command(AppCommand::Editor(Command::Page(PageCommand::Notebook(*size, *ruling)))))
    })
}

pub(crate) fn versions(cx: &mut UiContext<'_>, versions: &[Version]) -> bool {
    let asked = cx.requests.len();
    let answer = Dialog { title: "Version history", action: None, width: USUAL_WIDTH }.show(cx, |cx, ui| {
        heading(ui, "A version is kept just before you first erase or change something. It opens as a new draft, and this board stays as it is.");
        for (title, is_own) in [("This board", true), ("Other boards", false)] {
            let listed = Vec::from_iter(versions.iter().filter(|version| (version.is_of(cx.session.board_id, cx.session.path())) == is_own));
            if is_own || !listed.is_empty() {
                heading(ui, &format!("{title}{}", if listed.is_empty() { " has none yet" } else { "" }));
            }
            for version in listed {
                let is_clicked = cx.row(ui, &version.name, &age(version), State::Enabled).clicked();
                cx.requests.extend(is_clicked.then(|| Request::Restore(version.clone())));
            }
        }
        true
    });
    answer.then(|| ()) && cx.requests.len() == asked
}

fn age(version: &Version) -> String {
    let seconds = version.kept.elapsed().unwrap_or_default().as_secs();
    match seconds / 60 {
        ..2 => format!("{seconds} seconds ago"),
        minutes @ ..120 => format!("{minutes} minutes ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
