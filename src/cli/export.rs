//! The `export` command.

use anyhow::{Result, ensure};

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
    ensure!(!options.a4 || crate::files::extension(&options.out) == "pdf", "{out}: --a4 is for a PDF");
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
    let board = Some(options.board.clone());
    let warnings =
        Export { scope, scale, on_a4: options.a4, board, ..Export::of(layer.snapshot(), file.settings()) }
            .write(&options.out, io)?;
    if let Ok(drafts) = Drafts::of_user() {
        drafts.remember_export(&options.out, file.id());
    }
    Ok(warnings.into_iter().map(|warning| format!("{out}: {warning}")).collect())
}
