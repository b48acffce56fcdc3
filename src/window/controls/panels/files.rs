//! The panels that come before a file or a document is made: importing pages, starting a notebook, exporting,
//! printing, and earlier versions.

use egui::{Align2, Ui, vec2};

use super::ImportChoice;
use crate::document::{Layout, PaperSize, Ruling};
use crate::editor::{AppCommand, Command, PageCommand};
use crate::formats::{Arrangement, EXPORTED_EXTENSIONS};
use crate::store::Version;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::{ExportChoice, Extent, Request};
use crate::window::controls::style::{PAST_BAR, Palette, State, heading, panel, scrolling};

const MIDDLE: (Align2, egui::Vec2) = (Align2::CENTER_TOP, vec2(0.0, PAST_BAR));
const WIDTH: f32 = 400.0;

fn choice<T: PartialEq>(
    cx: &mut UiContext<'_>,
    ui: &mut Ui,
    title: &str,
    chosen: &mut T,
    options: impl IntoIterator<Item = (T, String)>,
) {
    heading(ui, title);
    ui.horizontal_wrapped(|ui| {
        for (value, name) in options {
            let option = ui.selectable_value(chosen, value, name);
            cx.offer_focus(ui, option.id);
        }
    });
}

fn confirm(ui: &mut Ui, label: &str) -> bool {
    ui.add_space(8.0);
    ui.button(label).clicked()
}

pub(crate) fn import(cx: &mut UiContext<'_>, ImportChoice { pages, arrangement }: &mut ImportChoice) -> bool {
    panel(cx.context, "import", MIDDLE, WIDTH, |ui| {
        heading(ui, "Pages");
        let is_entered = cx.field(ui, pages, "All, or a list such as 1-3, 7, 10-", f32::INFINITY).has_focus()
            && cx.pressed(egui::Key::Enter);

        choice(
            cx,
            ui,
            "Layout",
            &mut arrangement.layout,
            Layout::ALL.map(|layout| (layout, format!("{layout:?}"))),
        );
        ui.checkbox(&mut arrangement.notes, "Room for notes beside each page");
        match pages.parse() {
            Ok(pages) if confirm(ui, "Choose the PDF…") || is_entered => {
                cx.requests.push(Request::Import(Arrangement { pages, ..arrangement.clone() }));
                return false;
            }
            Ok(_) => {}
            Err(cause) => _ = ui.colored_label(Palette::of(ui).error, cause),
        }
        true
    })
}

pub(crate) fn export(cx: &mut UiContext<'_>, chosen: &mut ExportChoice) -> bool {
    panel(cx.context, "export", MIDDLE, WIDTH, |ui| {
        let name = |extension: &str| match extension {
            "jsonl" => "JSON Lines".into(),
            "md" => "Markdown".into(),
            _ => extension.to_uppercase(),
        };
        choice(
            cx,
            ui,
            "Export as",
            &mut chosen.extension,
            EXPORTED_EXTENSIONS.map(|extension| (extension, name(extension))),
        );
        extents(cx, ui, chosen);
        match (chosen.extension, chosen.extent) {
            (_, Extent::View) => {}
            ("md", _) => heading(ui, "It lists the highlights, comments and typed notes."),
            ("png", _) => choice(
                cx,
                ui,
                "Dots to the inch",
                &mut chosen.dpi,
                [24, 96, 192, 300].map(|dpi| (dpi, dpi.to_string())),
            ),
            ("pdf", _) => {
                let sizes = [PaperSize::A4, PaperSize::Letter].map(|size| (Some(size), size.name().into()));
                choice(
                    cx,
                    ui,
                    "Paper for notes that are on no page",
                    &mut chosen.paper,
                    [(None, "As large as needed".into())].into_iter().chain(sizes),
                );
                ui.add_space(6.0);
                ui.checkbox(&mut chosen.flattens, "Flatten: draw the marks into the pages");
                ui.checkbox(&mut chosen.fits_paper, "Flatten, and fit margin notes to the paper");
            }
            _ => {}
        }
        let is_confirmed = confirm(ui, "Export…");
        cx.requests.extend(is_confirmed.then_some(Request::Export(*chosen)));
        !is_confirmed
    })
}

fn extents(cx: &mut UiContext<'_>, ui: &mut Ui, chosen: &mut ExportChoice) {
    let has_documents =
        cx.shown.document.as_ref().zip(cx.shown.page).is_some_and(|((_, own), (_, count))| own.len() < count);
    let extents = [
        (Extent::Board, "The board", true),
        (Extent::Document, "This document", has_documents),
        (Extent::Page, "This page", chosen.extension != "jsonl" && cx.shown.page.is_some()),
        (Extent::View, "This view", !matches!(chosen.extension, "jsonl" | "md")),
        (Extent::Selection, "The selection", cx.shown.selection.count > 0),
    ];
    if !extents.iter().any(|extent| extent.0 == chosen.extent && extent.2) {
        chosen.extent = Extent::Board;
    }
    choice(
        cx,
        ui,
        "Of",
        &mut chosen.extent,
        extents.into_iter().filter(|extent| extent.2).map(|extent| (extent.0, extent.1.into())),
    );
}

pub(crate) fn print(cx: &mut UiContext<'_>, chosen: &mut ExportChoice, printer: &mut usize) -> bool {
    panel(cx.context, "print", MIDDLE, WIDTH, |ui| {
        let printers = cx.session.printers.clone().unwrap_or_default();
        let names =
            printers.iter().map(|name| name.replace('_', " ")).chain(["Open in the PDF viewer".into()]);
        *printer = printers.len().min(*printer);
        choice(cx, ui, "Print on", printer, names.enumerate());
        extents(cx, ui, chosen);
        choice(
            cx,
            ui,
            "Paper",
            &mut chosen.paper,
            [PaperSize::A4, PaperSize::Letter].map(|size| (Some(size), size.name().into())),
        );
        ui.add_space(6.0);
        ui.checkbox(&mut chosen.fits_paper, "Fit pages and their margin notes to the paper");
        let is_confirmed = confirm(ui, "Print");
        cx.requests.extend(is_confirmed.then(|| Request::Print(*chosen, printers.get(*printer).cloned())));
        !is_confirmed
    })
}

pub(crate) fn notebook(cx: &mut UiContext<'_>, size: &mut PaperSize, ruling: &mut Ruling) -> bool {
    panel(cx.context, "notebook", MIDDLE, WIDTH, |ui| {
        choice(cx, ui, "Size", size, PaperSize::ALL.map(|size| (size, size.name().into())));
        let rulings = [Ruling::Plain, Ruling::Ruled, Ruling::Squared, Ruling::Dotted];
        choice(cx, ui, "Paper", ruling, rulings.map(|ruling| (ruling, format!("{ruling:?}"))));
        let is_confirmed = confirm(ui, "Start the notebook");
        let start = AppCommand::Editor(Command::Page(PageCommand::Notebook(*size, *ruling)));
        cx.requests.extend(is_confirmed.then_some(Request::Command(start)));
        !is_confirmed
    })
}

pub(crate) fn versions(cx: &mut UiContext<'_>, versions: &[Version]) -> bool {
    let asked = cx.requests.len();
    panel(cx.context, "versions", MIDDLE, WIDTH, |ui| {
        ui.label("A version is kept just before you first erase or change something. It opens as a new draft, and this board stays as it is.");
        scrolling(ui, 2.0 * PAST_BAR + 80.0).show(ui, |ui| {
            for (title, is_own) in [("This board", true), ("Other boards", false)] {
                let listed: Vec<_> = versions
                    .iter()
                    .filter(|version| (version.is_of(cx.session.board_id, cx.session.path())) == is_own)
                    .collect();
                if is_own || !listed.is_empty() {
                    heading(ui, &format!("{title}{}", if listed.is_empty() { " has none yet" } else { "" }));
                }
                for version in listed {
                    let is_clicked = cx.row(ui, &version.name, &age(version), State::Enabled).clicked();
                    cx.requests.extend(is_clicked.then(|| Request::Restore(version.clone())));
                }
            }
        });
    });
    // With nothing to choose, nothing takes the keyboard.
    *cx.wants_focus &= !versions.is_empty();
    cx.requests.len() == asked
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
