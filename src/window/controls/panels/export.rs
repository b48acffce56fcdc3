//! The dialogs for exporting and printing.

use egui::{Sense, Ui, vec2};

use crate::document::{PaperSize, random_id};
use crate::editor::Editor;
use crate::formats::{EXPORTED_EXTENSIONS, Export, Scope};
use crate::geometry::WorldRect;
use crate::render::PaintOptions;
use crate::session::Subject;
use crate::window::controls::context::UiContext;
use crate::window::controls::dialog::{Dialog, USUAL_WIDTH, choice};
use crate::window::controls::pictures;
use crate::window::controls::request::{ExportChoice, Extent, Request};
use crate::window::controls::style::heading;

const WIDTH: f32 = 640.0;
const PREVIEW: egui::Vec2 = vec2(250.0, 250.0);

pub(crate) struct ExportDialog {
    chosen: ExportChoice,
    preview: Option<Preview>,
}

/// What the export would have with these choices.
struct Preview {
    choice: ExportChoice,
    subject: Subject,
    export: Export,
    area: Option<WorldRect>,
}

impl Preview {
    /// Of a PDF or a list of notes, it shows the first sheet.
    fn new(choice: ExportChoice, editor: &Editor) -> Self {
        let mut export = choice.export(editor);
        if choice.extension != "jsonl" {
            export.keep_public();
        }
        let first_page = export
            .items
            .iter()
            .filter_map(|item| item.page())
            .min_by_key(|page| page.order())
            .map(|page| page.rect);
        let frames =
            export.items.iter().filter_map(|item| item.object()).filter(|object| object.kind.is_frame());
        let first_frame = frames
            .min_by(|a, b| a.slide_position().total_cmp(&b.slide_position()))
            .map(|frame| frame.place.bounds());
        let has_sheets = matches!((choice.extension, &export.scope), ("pdf" | "md", Scope::Whole));
        let area = first_page.or(first_frame).filter(|_| has_sheets).or_else(|| export.picture_area());
        export.items.retain(|item| area.is_some_and(|area| area.intersects(&item.exact_bounds())));
        export.leave_out_paper();
        Self { choice, subject: Subject::Export(random_id()), export, area }
    }

    fn show(&self, cx: &mut UiContext<'_>, ui: &mut Ui) {
        let (room, _) = ui.allocate_exact_size(PREVIEW, Sense::hover());
        ui.painter().rect_filled(room, 8.0, ui.visuals().extreme_bg_color);
        let Some(area) = self.area else { return heading(ui, "There is nothing to export.") };
        let (export, (view, rect)) = (&self.export, pictures::fitted(ui, area, room.shrink(12.0)));
        let contents = || {
            (
                export.items.clone(),
                PaintOptions { is_transparent: export.is_transparent, ..PaintOptions::of(&export.settings) },
            )
        };
        let picture = (!ui.is_sizing_pass())
            .then(|| cx.session.previews.get_with(self.subject, view, contents))
            .flatten();
        if export.is_transparent {
            pictures::paint_checks(ui, rect);
        }
        cx.paint_picture(ui, picture, rect);
        if self.choice.is_picture() {
            let size = if let Scope::View(view) = export.scope {
                view.size
            } else {
                crate::geometry::View::of_area(area, export.scale).size
            };
            heading(ui, &format!("{} × {} pixels", size.width, size.height));
        }
    }
}

impl ExportDialog {
    pub fn new(editor: &Editor) -> Self {
        Self { chosen: ExportChoice::suited_to(editor), preview: None }
    }

    pub(in crate::window::controls) fn show(&mut self, cx: &mut UiContext<'_>) -> bool {
        let answer = Dialog { title: "Export", action: Some("Export…"), width: WIDTH }.show(cx, |cx, ui| {
            let has_room = ui.available_width() > 2.0 * PREVIEW.x + 40.0;
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.set_width(ui.available_width() - if has_room { PREVIEW.x + 16.0 } else { 0.0 });
                    options(cx, ui, &mut self.chosen);
                });
                self.preview.take_if(|preview| preview.choice != self.chosen);
                let preview =
                    self.preview.get_or_insert_with(|| Preview::new(self.chosen, &cx.session.editor));
                if has_room {
                    ui.vertical(|ui| {
                        ui.add_space(8.0);
                        preview.show(cx, ui);
                    });
                }
                preview.area.is_some() || self.chosen.extension == "jsonl"
            })
            .inner
        });
        answer.then(|| cx.requests.push(Request::Export(self.chosen)))
    }
}

fn options(cx: &mut UiContext<'_>, ui: &mut Ui, chosen: &mut ExportChoice) {
    let name = |extension: &str| match extension {
        "jsonl" => "JSON Lines".into(),
        "md" => "Markdown".into(),
        "excalidraw" => "Excalidraw".into(),
        _ => extension.to_uppercase(),
    };
    choice(
        ui,
        "Format",
        &mut chosen.extension,
        EXPORTED_EXTENSIONS.map(|extension| (extension, name(extension))),
    );
    extents(cx, ui, chosen);
    match (chosen.extension, chosen.extent) {
        (_, Extent::View) | ("pdf", Extent::Frame) => {}
        ("md", _) => heading(ui, "It lists the highlights, comments and typed notes."),
        ("jsonl", _) => heading(ui, "This is a backup, so it has hidden and private layers too."),
        ("png" | "svg", _) => {
            choice(
                ui,
                "Scale",
                &mut chosen.dpi,
                [(24, "¼×"), (96, "1×"), (192, "2×"), (288, "3×")].map(|(dpi, name)| (dpi, name.into())),
            );
            ui.horizontal(|ui| {
                ui.label("DPI");
                let field = ui.add(egui::DragValue::new(&mut chosen.dpi).range(1..=9600));
                ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("DPI"));
            });
        }
        ("pdf", _) => {
            let sizes = [PaperSize::A4, PaperSize::Letter].map(|size| (Some(size), size.name().into()));
            choice(
                ui,
                "Paper for notes that are on no page",
                &mut chosen.paper,
                [(None, "Fit to content".into())].into_iter().chain(sizes),
            );
            ui.add_space(6.0);
            ui.checkbox(&mut chosen.flattens, "Flatten annotations");
            ui.checkbox(&mut chosen.fits_paper, "Flatten, and fit margin notes to the paper");
            only_pages(cx, ui, chosen);
        }
        _ => {}
    }
    if chosen.is_picture() {
        ui.add_space(6.0);
        ui.checkbox(&mut chosen.is_transparent, "Transparent background");
    }
}

fn only_pages(cx: &UiContext<'_>, ui: &mut Ui, chosen: &mut ExportChoice) {
    if cx.shown.page.is_some() {
        ui.checkbox(&mut chosen.only_pages, "Leave out the notes beside the pages");
    }
}

fn extents(cx: &mut UiContext<'_>, ui: &mut Ui, chosen: &mut ExportChoice) {
    let has_documents =
        cx.shown.document.as_ref().zip(cx.shown.page).is_some_and(|((_, own), (_, count))| own.len() < count);
    let is_drawing = !matches!(chosen.extension, "jsonl" | "md");
    let extents = [
        (Extent::Board, "Whole board", true),
        (Extent::Document, "This document", has_documents),
        (Extent::Page, "This page", chosen.extension != "jsonl" && cx.shown.page.is_some()),
        (Extent::View, "This view", is_drawing),
        (Extent::Frame, "This frame", is_drawing && cx.shown.selection.is_frame),
        (Extent::Selection, "Selection", cx.shown.selection.count > 0),
    ];
    if !extents.iter().any(|extent| extent.0 == chosen.extent && extent.2) {
        chosen.extent = if chosen.extent == Extent::Frame { Extent::Selection } else { Extent::Board };
    }
    choice(
        ui,
        "Range",
        &mut chosen.extent,
        extents.into_iter().filter(|extent| extent.2).map(|extent| (extent.0, extent.1.into())),
    );
}

pub(crate) fn print(cx: &mut UiContext<'_>, chosen: &mut ExportChoice, printer: &mut usize) -> bool {
    let printers = cx.session.printers.clone().unwrap_or_default();
    let answer = Dialog { title: "Print", action: Some("Print"), width: USUAL_WIDTH }.show(cx, |cx, ui| {
        let names =
            printers.iter().map(|name| name.replace('_', " ")).chain(["Open in the PDF viewer".into()]);
        *printer = printers.len().min(*printer);
        choice(ui, "Printer", printer, names.enumerate());
        extents(cx, ui, chosen);
        choice(
            ui,
            "Paper",
            &mut chosen.paper,
            [PaperSize::A4, PaperSize::Letter].map(|size| (Some(size), size.name().into())),
        );
        ui.add_space(6.0);
        ui.checkbox(&mut chosen.fits_paper, "Fit pages and their margin notes to the paper");
        only_pages(cx, ui, chosen);
        true
    });
    answer.then(|| cx.requests.push(Request::Print(*chosen, printers.get(*printer).cloned())))
}
