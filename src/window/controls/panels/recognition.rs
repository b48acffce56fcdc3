//! The part of the search panel that says what has yet to be recognised, and offers the models for it.

use egui::{ProgressBar, Ui};

use crate::recognition::download::OFFER;
use crate::window::controls::context::UiContext;
use crate::window::controls::request::Request;
use crate::window::controls::style::{Palette, main_button};

const SMALL: f32 = 12.0;

pub(super) fn status(cx: &mut UiContext<'_>, ui: &mut Ui) {
    let (recognition, unread, palette) = (&cx.session.recognition, cx.session.search.unread, Palette::of(ui));
    let (has_models, is_declined, trouble) =
        (recognition.has_models(), recognition.is_declined, recognition.trouble.clone());
    if let Some(share) = recognition.download {
        progress(cx, ui, "Getting the models", share);
        if ui.button("Cancel").clicked() {
            cx.session.recognition.cancel_download();
        }
        return;
    }
    if let Some(share) = recognition.share {
        return progress(cx, ui, "Reading handwriting, scans and pictures", share);
    }
    if !unread.is_empty() {
        cx.paragraph(ui, &format!("Not searched: {unread}."), SMALL, palette.faint);
    }
    if let Some(trouble) = &trouble {
        cx.paragraph(ui, trouble, SMALL, palette.error);
    }
    if has_models || (unread.is_empty() && trouble.is_none()) {
        return;
    }
    if is_declined {
        cx.session.recognition.is_declined = !ui.button("Search these too…").clicked();
        return;
    }
    cx.paragraph(ui, OFFER, SMALL, palette.text);
    ui.horizontal_wrapped(|ui| {
        if main_button(ui, "Download from Hugging Face").clicked() {
            cx.session.get_models(None);
        }
        cx.requests.extend(ui.button("Choose a folder…").clicked().then_some(Request::ChooseModels));
        if ui.button("Not now").clicked() {
            cx.session.decline_models();
        }
    });
}

fn progress(cx: &mut UiContext<'_>, ui: &mut Ui, label: &str, share: f32) {
    cx.paragraph(ui, label, SMALL, Palette::of(ui).faint);
    let bar = ui.add(ProgressBar::new(share).desired_height(4.0));
    bar.widget_info(|| egui::WidgetInfo::labeled(egui::Role::ProgressIndicator, true, label));
}
