//! The rule that what a board or an export holds can be seen in it.
//!
//! Every import, export, copy and closing passes its items through [`trim`], which gives them files
//! that hold no more than they show. The one exception is a PDF with all of its pages, which is kept
//! byte for byte so that its signatures hold. A writer that draws a PDF's page afresh takes its items
//! through [`clip_pdf_items`].

mod clip;
mod covered;
mod metadata;
mod pdf_items;
mod pdfs;
mod pictures;
mod svg;

use anyhow::Result;

pub(super) use clip::subpaths_within;
pub(super) use covered::covered_warning;
pub(super) use pdf_items::clip_pdf_items;

pub(super) use pdfs::Locked;
pub(crate) use pdfs::lacks_pages;
pub(super) use svg::self_contained_svg;

use super::IoContext;
use crate::document::Item;
use crate::geometry::WorldRect;
use crate::store::{BoardFile, Change};

/// Where items are going. An area is the part of the board that an export shows, if it is not all.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Destination {
    /// On their own board, a cropped picture stays whole so that it can be uncropped.
    Board,
    /// They go to another board, the clipboard or JSON Lines.
    Copy,
    /// They go into a PDF that holds the original pages.
    Pages(Option<WorldRect>),
    /// They go into an SVG, or a PDF in which pages are drawn afresh.
    Drawing(Option<WorldRect>),
}

#[derive(Default)]
pub(crate) struct Trimmed {
    pub warnings: Vec<String>,
    /// Each says why a file is left as it was, though it holds more than it shows.
    pub failures: Vec<anyhow::Error>,
}

impl Trimmed {
    /// Fails rather than let anything out.
    pub fn strictly(self) -> Result<Vec<String>> {
        self.failures.into_iter().next().map_or(Ok(self.warnings), Err)
    }
}

/// The items look the same afterwards, and keep their order and their ids.
pub(crate) fn trim(items: &mut [Item], destination: Destination, io: IoContext<'_>) -> Result<Trimmed> {
    let mut trimmed = Trimmed::default();
    pdfs::trim(items, destination, io, &mut trimmed)?;
    pictures::trim(items, destination, io, &mut trimmed)?;
    Ok(trimmed)
}

/// Closes a board, first rewriting the files of which something was deleted. Returns what the user
/// should hear of. It asks for no password, and uses those that are at hand.
pub fn close_board(file: BoardFile, assets: &crate::render::Assets) -> Result<Vec<String>> {
    let ask = |_: &str, wrong| crate::pdf::password_without_asking(wrong);
    let warnings = match file.read_only_reason() {
        // A board of an older format stays as it is until it is first edited.
        None if !file.awaits_upgrade() => trim_board(&file, IoContext { assets, ask: &ask, progress: &() }),
        _ => Ok(Vec::new()),
    };
    file.close().and(warnings)
}

fn trim_board(file: &BoardFile, io: IoContext<'_>) -> Result<Vec<String>> {
    let before = file.items_with_files()?;
    let is_checked = |item: &Item| {
        item.attachment().is_some_and(|file| file.is_stripped || file.page_count.get().is_some())
    };
    let was_checked: Vec<_> = before.iter().map(is_checked).collect();
    let mut after = before.clone();
    let Trimmed { mut warnings, failures } = trim(&mut after, Destination::Board, io)?;
    warnings.extend(failures.iter().map(|failure| format!("{failure:#}")));

    let (mut changed, mut checked) = (Vec::new(), rustc_hash::FxHashMap::default());
    for ((old, new), was_checked) in before.iter().zip(after).zip(was_checked) {
        let (Some(old_file), Some(new_file)) = (old.attachment(), new.attachment()) else { continue };
        if old_file.id != new_file.id {
            changed.push((old, new));
        } else if !was_checked && is_checked(&new) {
            checked.insert(new_file.id, Change::Checked(new_file.clone()));
        }
    }
    let carried = file.carry_readings(changed.iter().map(|(old, new)| (*old, new)));
    let changed = changed.into_iter().map(|(_, new)| new).collect();
    let (staged, unreadable) = file.stager()?.attachments(changed, |_| Ok(()))?;
    unreadable.map_or(Ok(()), Err)?;
    // Each row replaces that of the same item, after which closing sweeps the old file away.
    let changes: Vec<_> =
        staged.into_iter().map(Change::Added).chain(checked.into_values()).chain(carried).collect();
    if !changes.is_empty() {
        file.commit(&changes)?;
    }
    Ok(warnings)
}
