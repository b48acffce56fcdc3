//! Choosing the board that the window opens.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::arguments::{WindowOptions, stroke_count};
use super::terminal::{Bar, NoPassword, password_from_environment, tell};
use crate::files::is_pdf;
use crate::formats::{Arrangement, Imported, IoContext, Source};
use crate::render::Assets;
use crate::session::{Job, Offer};
use crate::share::Invitation;
use crate::store::{BoardFile, Drafts, is_board_name};
use crate::window::{Display, Launch};

pub fn open(files: Vec<PathBuf>, options: WindowOptions, assets: Assets) -> Result<()> {
    let (boards, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_board_name(path));
    let sources = others.iter().cloned().map(Source::File).collect();
    let has_pdf = others.iter().any(|path| is_pdf(path));
    let changes_board = !boards.is_empty() && !others.is_empty();
    show(options, assets, has_pdf, !changes_board, |drafts, assets| match (&boards[..], &others[..]) {
        ([_, second, ..], _) => {
            bail!("{}: a window shows one board; open the others one at a time", second.display())
        }
        ([board], []) => Ok(BoardFile::open(board)?.into()),
        ([board], _) => import(board, sources, assets),
        ([], []) => last_board(drafts),
        ([], [pdf])
            if is_pdf(pdf)
                && let Some(notes) = drafts.notes_on(pdf) =>
        {
            if notes.is_guess {
                let offer =
                    Some(Offer::Open { board: notes.board, pdf: format!("a PDF called {}", notes.name) });
                return Ok(Opened { offer, ..draft(&drafts.for_files(&others)?, sources, assets)? });
            }
            let offer = notes.is_outdated.then(|| Offer::CarryOver { old: notes.name, revised: pdf.clone() });
            Ok(Opened { offer, ..BoardFile::open(&notes.board)?.into() })
        }
        ([], _) => draft(&drafts.for_files(&others)?, sources, assets),
    })
}

pub fn demo(strokes: u64, options: WindowOptions, assets: Assets) -> Result<()> {
    let strokes = stroke_count(strokes)?;
    show(options, assets, false, false, |drafts, assets| {
        draft(&drafts.named(&format!("Demo of {strokes} strokes"))?, vec![Source::Demo { strokes }], assets)
    })
}

pub fn join(invitation: Invitation, options: WindowOptions, assets: Assets) -> Result<()> {
    show(options, assets, false, false, |drafts, _| {
        let file = crate::share::open_copy(&crate::share::place_for(&invitation, drafts)?, &invitation)?;
        Ok(Opened { offer: Some(Offer::Join(invitation.into())), ..file.into() })
    })
}

struct Opened {
    file: BoardFile,
    just_imported: Imported,
    /// This import is left for the window to do.
    import: Option<Job>,
    offer: Option<Offer>,
    /// The board has taken in these files already.
    sources: Vec<Source>,
    /// It is set if the board was made just now.
    is_new: bool,
}

impl From<BoardFile> for Opened {
    fn from(file: BoardFile) -> Self {
        Self {
            file,
            just_imported: Imported::default(),
            import: None,
            offer: None,
            sources: Vec::new(),
            is_new: false,
        }
    }
}

/// Connecting to the desktop takes as long as opening a board. If `open` changes none of the user's own files,
/// it `may_overlap` that.
fn show(
    options: WindowOptions,
    assets: Assets,
    has_pdf: bool,
    may_overlap: bool,
    open: impl FnOnce(&Drafts, &Assets) -> Result<Opened> + Send,
) -> Result<()> {
    let (view, drafts) = (options.view.map(|view| view.within_limits()).transpose()?, Drafts::of_user()?);
    let (display, opened) = std::thread::scope(|threads| {
        let (connected, connection) = crossbeam_channel::bounded(1);
        let (drafts, assets) = (&drafts, &assets);
        let opening = threads.spawn(move || {
            if has_pdf {
                assets.workers.start_one();
            }
            (may_overlap || connection.recv() == Ok(true)).then(|| open(drafts, assets))
        });
        let display = Display::connect();
        let _ = connected.send(display.is_ok());
        (display, opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    let (display, opened) = match (display, opened) {
        (Ok(display), opened) => (display, opened.context("there is no display")??),
        (Err(error), Some(Ok(Opened { file, is_new: true, .. }))) => return file.discard().and(Err(error)),
        (Err(error), _) => return Err(error),
    };
    let Opened { file, just_imported, import, offer, sources, .. } = opened;
    let WindowOptions { size, presenter, .. } = options;
    let launch =
        Launch { file, offer, sources, import, just_imported, drafts, assets, size, view, presenter };
    display.run(launch)?.into_iter().for_each(tell);
    Ok(())
}

/// A last board that no longer opens must not keep the program from starting.
fn last_board(drafts: &Drafts) -> Result<Opened> {
    let last =
        drafts.last_board().and_then(|path| BoardFile::open(&path).inspect_err(|error| tell(error)).ok());
    Ok(Opened { is_new: last.is_none(), ..last.map_or_else(|| BoardFile::create_draft(drafts), Ok)?.into() })
}

/// Opens the draft as it was left, with whatever PDFs it has by now. One that has none gets `sources` again:
/// their import was undone or cut short, or a password was never given.
fn draft(path: &Path, sources: Vec<Source>, assets: &Assets) -> Result<Opened> {
    if path.exists() {
        let file = BoardFile::open(path)?;
        let layer = file.load()?;
        let has_them = if Source::paths(&sources).into_iter().any(is_pdf) {
            layer.pages().any(|(_, page)| page.pdf().is_some())
        } else {
            layer.item_count() > 0
        };
        if has_them || file.read_only_reason().is_some() {
            return Ok(Opened { sources, ..file.into() });
        }
    }
    import(path, sources, assets)
}

/// Imports before the window opens, so that bad input is a plain failure. Two imports are left to the
/// window: one that needs a password, which only it can be relied on to ask for, and a long one.
fn import(path: &Path, sources: Vec<Source>, assets: &Assets) -> Result<Opened> {
    let is_new = !path.exists();
    if !sources.iter().any(Source::is_long_to_copy) {
        let io = IoContext { assets, ask: &password_from_environment, progress: &Bar::default() };
        match super::import(path, &sources, Arrangement::default(), io) {
            Err(error) if error.is::<NoPassword>() => {}
            outcome => {
                return outcome.map(|(file, just_imported)| Opened {
                    just_imported,
                    sources,
                    is_new,
                    ..file.into()
                });
            }
        }
    }
    let file = super::open_or_create(path, &sources)?;
    Ok(Opened { import: Some(Job::Import(sources, Arrangement::default())), is_new, ..file.into() })
}
