//! The dialog for the common settings.

use crate::editor::commands::{SETTINGS_FILE, THEME};
use crate::editor::{PresenterChoice, Tool, Wheel};
use crate::window::controls::context::UiContext;
use crate::window::controls::dialog::{Dialog, choice};
use crate::window::controls::request::Request;
use crate::window::controls::style::heading;
use crate::window::desktop::CommonSettings;

const BARREL_TOOLS: [(Tool, &str); 6] = [
    (Tool::Hand, "Pan"),
    (Tool::Eraser, "Erase"),
    (Tool::PartEraser, "Erase parts"),
    (Tool::Lasso, "Lasso"),
    (Tool::Highlighter, "Highlight"),
    (Tool::Laser, "Laser"),
];

pub(crate) fn show(cx: &mut UiContext<'_>, chosen: &mut CommonSettings, is_dark: &mut bool) -> bool {
    let mut opens_file = false;
    let answer = Dialog { title: "Settings", action: Some("Save"), width: 480.0 }.show(cx, |cx, ui| {
        heading(ui, "Your name, for the annotations in exported PDFs");
        cx.field(ui, &mut chosen.author, "No name", f32::INFINITY);
        choice(ui, "Theme", is_dark, [(false, "Light".into()), (true, "Dark".into())]);
        choice(
            ui,
            "Mouse wheel",
            &mut chosen.wheel,
            [(Wheel::Pan, "Scrolls".into()), (Wheel::Zoom, "Zooms".into())],
        );
        for (title, tool) in ["Lower pen button", "Upper pen button"].into_iter().zip(&mut chosen.barrel) {
            let own =
                BARREL_TOOLS.iter().all(|usual| usual.0 != *tool).then(|| (*tool, tool.command().label));
            choice(
                ui,
                title,
                tool,
                BARREL_TOOLS.into_iter().chain(own).map(|(tool, name)| (tool, name.into())),
            );
        }
        let presenters = [
            (PresenterChoice::Auto, "Automatic"),
            (PresenterChoice::Gpu, "On"),
            (PresenterChoice::Cpu, "Off"),
        ];
        choice(
            ui,
            "Hardware acceleration, from the next start",
            &mut chosen.presenter,
            presenters.map(|(kind, name)| (kind, name.into())),
        );
        heading(ui, "Keys and pen presets");
        opens_file = ui.button("Edit the settings file…").clicked();
        true
    });
    cx.requests.extend(opens_file.then_some(Request::Command(SETTINGS_FILE.command)));
    let stays_open = answer.then(|| {
        cx.requests.push(Request::SaveSettings(chosen.clone()));
        cx.requests.extend((*is_dark != cx.shown.is_dark).then_some(Request::Command(THEME.command)));
    });
    stays_open && !opens_file
}
