//! The `export` command.

use anyhow::{Context, Result, ensure};

use super::arguments::ExportOptions;
use crate::formats::{Export, IoContext, Scope};
use crate::geometry::{Camera, MAX_ZOOM, MIN_ZOOM, PixelSize};
use crate::store::{BoardFile, Drafts, is_same_place};

/// Returns what the user should hear of.
pub fn export(options: &ExportOptions, io: IoContext<'_>) -> Result<Vec<String>> {
    let (file, out) = (BoardFile::read(&options.board)?, options.out.display());
    let layer = file.load()?;
    let is_board = is_same_place(&options.board, &options.out);
    ensure!(!is_board, "{out}: this is the board itself; choose another name");
    let for_pdf = [
        ("a4", options.a4),
        ("paper", options.paper.is_some()),
        ("flatten", options.flatten),
        ("fit", options.fit),
        ("only-pages", options.only_pages),
    ];
    if let Some((name, _)) = for_pdf.into_iter().find(|(_, is_given)| *is_given) {
        ensure!(crate::files::extension(&options.out) == "pdf", "{out}: --{name} is for a PDF");
    }
    let is_picture = matches!(&*crate::files::extension(&options.out), "png" | "svg");
    ensure!(is_picture || !options.transparent, "{out}: --transparent is for a PNG or an SVG");
    let scale = options.dpi.unwrap_or(96.0) / 96.0;
    ensure!((MIN_ZOOM..=MAX_ZOOM).contains(&scale), "--dpi: it must be from 0.0096 to 96,000");
    let scope = match (options.view, options.page) {
        (Some(view), _) => {
            let (mut camera, (centre, zoom)) =
                (Camera::new(options.size.unwrap_or(PixelSize::new(1920, 1080)), 1.0), view.within_limits()?);
            camera.look_at(centre, zoom);
            Scope::View(camera.view())
        }
        (None, Some(number)) => Scope::Page(super::find_page(&layer, &options.board, number)?),
        (None, None) => Scope::Whole,
    };
    let mut export = Export {
        scope,
        scale,
        paper: options.paper.or((options.a4 || options.fit).then_some(crate::document::PaperSize::A4)),
        flattens: options.flatten,
        is_transparent: options.transparent,
        fits_paper: options.fit,
        only_pages: options.only_pages,
        board: Some(options.board.clone()),
        ..Export::of(layer.snapshot(), file.settings())
    };
    if crate::files::extension(&options.out) == "pdf" {
        match crate::window::SettingsFile::of_user().read_if_changed() {
            Some(Ok(preferences)) => export.author = preferences.author,
            Some(Err(error)) => super::tell(format!("{error:#}; the export names no author")),
            None => {}
        }
    }
    if let Some(wanted) = options.frame.as_deref().map(str::trim) {
        let layers = export.settings.layers.public();
        let frames = Vec::from_iter(
            layer.page_finder().frames.iter().filter(|frame| !layers.is_hidden(frame.tags.layer)),
        );
        let titled = frames.iter().find(|frame| {
            frame.own_text().is_some_and(|title| title.trim().to_lowercase() == wanted.to_lowercase())
        });
        let frame = titled.or_else(|| frames.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
        export.keep_frame(frame.with_context(|| {
            format!(
                "--frame: none of the board's {} frames has the title or number \"{wanted:.40}\"",
                frames.len()
            )
        })?);
    }
    if let Some(number) = options.document {
        let document = super::find_page(&layer, &options.board, number)?.document.id;
        export.keep_pages(|page| page.document.id == document);
    }
    let warnings = export.write(&options.out, io)?;
    if let Ok(drafts) = Drafts::of_user() {
        drafts.remember_export(&options.out, file.id());
    }
    Ok(warnings.into_iter().map(|warning| format!("{out}: {warning}")).collect())
}
