//! The `recognise` command.

use std::path::Path;

use anyhow::{Context, Result};

use super::terminal::Bar;
use crate::document::recognised::{Update, readable_items};
use crate::formats::{Progress, close_board};
use crate::geometry::WorldPoint;
use crate::recognition::{Models, Pace, models_folder, read_all};
use crate::render::Assets;
use crate::store::{BoardFile, Change, Drafts};

const NO_MODELS: &str = "recognition needs two models; search in the window to download them, or set QUADRILLE_MODELS_DIR to their folder";

struct AtOnce<'a> {
    file: &'a BoardFile,
    bar: Bar,
}

impl Pace for AtOnce<'_> {
    fn wait(&self) -> Result<()> {
        self.bar.advance(0)
    }

    fn focus(&self) -> Option<WorldPoint> {
        Some(WorldPoint::zero())
    }

    fn take(&self, update: Update, may_be_saved: bool, share: f32) -> Result<()> {
        self.bar.show_share("Recognising", share);
        if may_be_saved && !update.is_empty() {
            self.file.commit(&[Change::Recognised(update)])
        } else {
            Ok(())
        }
    }
}

/// Returns what could not be read.
pub fn recognise(path: &Path, forgets: bool, assets: &Assets) -> Result<Vec<String>> {
    if forgets {
        let file = BoardFile::open(path)?;
        return file.forget_readings().and_then(|()| close_board(file, assets));
    }
    let folder = models_folder(&Drafts::of_user()?).context(NO_MODELS)?;
    let models = Models::load(&folder, std::thread::available_parallelism()?.get())?;
    let file = super::open_to_edit(path)?;
    let attempt = || {
        file.upgrade()?;
        let pace = AtOnce { file: &file, bar: Bar::default() };
        let troubles = read_all(
            &readable_items(&file.load()?),
            &file.readings(),
            &assets.workers,
            || Ok(models),
            &pace,
        )?;
        pace.wait().map(|()| troubles)
    };
    match attempt() {
        Ok(troubles) => Ok([troubles, close_board(file, assets)?].concat()),
        Err(error) => file.close().and(Err(error)),
    }
}
