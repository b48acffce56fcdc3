//! The command line.

mod arguments;
mod check;
mod export;
mod info;
mod launch;
mod merge;
mod notes;
mod recognise;
mod replace;
mod search;
mod share;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};

use crate::board::Board;
use crate::document::{DocumentLayer, Page};
use crate::formats::{Arrangement, Import, Imported, IoContext, Source, close_board};
use crate::pdf::PdfWorkers;
use crate::render::Assets;
use crate::store::{BoardFile, Drafts, is_board_name};
use arguments::{Arguments, Command};
use terminal::{Bar, ask_password, tell};

/// Runs the program. The status is 1 for a failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    main_reporting(tell)
}

/// Runs the program without a terminal, so a failure shows in a message box.
pub fn main_without_terminal() -> ExitCode {
    main_reporting(|error| {
        let dialog = rfd::MessageDialog::new().set_title("quadrille").set_level(rfd::MessageLevel::Error);
        dialog.set_description(format!("{error:#}")).show();
    })
}

fn main_reporting(report: fn(anyhow::Error)) -> ExitCode {
    terminal::report_a_file_size_limit();
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        // Its message quotes what was typed, which may be a file's name.
        Err(error) if error.use_stderr() => {
            error.to_string().lines().for_each(|line| eprintln!("{}", terminal::printable(line)));
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    if !matches!(arguments.command, Some(Command::PdfWorker)) {
        crate::log::start();
    }
    let supervised = match &arguments.command {
        None => crate::window::run_supervised(arguments.window.presenter),
        Some(Command::Demo { window, .. } | Command::Join { window, .. }) => {
            crate::window::run_supervised(window.presenter)
        }
        Some(_) => Ok(None),
    };
    let error = match supervised {
        Ok(Some(status)) => return status,
        Ok(None) => match run(arguments) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(error) => error,
        },
        Err(error) => error,
    };
    let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    if kind == Some(std::io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report(error);
    ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Result<()> {
    let assets =
        Assets::new(PdfWorkers::new(std::env::current_exe().context("cannot find this program's own file")?));
    if let Some(
        Command::Import { .. } | Command::Export(_) | Command::Replace { .. } | Command::Recognise { .. },
    ) = arguments.command
    {
        terminal::cancel_on_interrupt()?;
    }
    let edits_board = matches!(
        arguments.command,
        Some(
            Command::Import { .. }
                | Command::Replace { .. }
                | Command::Merge { .. }
                | Command::Recognise { .. }
                | Command::Serve { .. }
                | Command::Sync { .. }
        )
    );
    let bar = Bar::default();
    let io = IoContext { assets: &assets, ask: &ask_password, progress: &bar };
    let warnings = match arguments.command {
        Some(Command::Import { board, files, arrangement }) => {
            let sources = Vec::from_iter(files.into_iter().map(Source::File));
            let (file, imported) = import(&board, &sources, arrangement, io)?;
            let (paths, board_id) = (Source::paths(&sources), file.id());
            let remember =
                || Drafts::of_user().map(|drafts| drafts.remember_sources(&paths, &board, board_id));
            let mut warnings = std::thread::scope(|threads| {
                threads.spawn(remember);
                close_board(file, &assets)
            })?;
            warnings.retain(|warning| !imported.warnings.iter().any(|said| said.ends_with(warning)));
            [imported.warnings, warnings].concat()
        }
        Some(Command::Export(options)) => export::export(&options, io)?,
        Some(Command::Replace { board, pdf, page }) => replace::replace(&board, pdf, page, io)?,
        Some(Command::Recognise { board, forget }) => recognise::recognise(&board, forget, &assets)?,
        Some(Command::Merge { board, copies }) => merge::merge(&board, &copies, &assets)?,
        None => return launch::open(arguments.files, arguments.window, assets),
        Some(Command::Demo { strokes, window }) => return launch::demo(strokes, window, assets),
        Some(Command::Serve { board, listen, address, relay, new_invitations, json }) => {
            let hosting = crate::share::Hosting { listen, addresses: address, relay };
            share::serve(&board, hosting, json, new_invitations, assets)?
        }
        Some(Command::Sync { board, invitation, allow_relay }) => {
            let invitation: crate::share::Invitation = invitation.parse()?;
            if let Some(question) = invitation.relay_question().filter(|_| !allow_relay) {
                anyhow::bail!("{question} Add --allow-relay to go ahead.");
            }
            share::sync(&board, invitation, assets)?
        }
        Some(Command::Join { invitation, window }) => {
            return launch::join(invitation.parse()?, window, assets);
        }
        Some(Command::Info { board, page, json }) => return info::info(&board, page, json, &assets),
        Some(Command::Notes { board, json }) => return notes::notes(&board, json, &assets),
        Some(Command::Search { paths, text, notes, json }) => {
            return search::search(&paths, &text, search::Options { json, only_notes: notes }, &assets);
        }
        Some(Command::Check { board: Some(board), repair }) => return check::check(&board, repair, &assets),
        // In "check --repair BOARD.quad", the option has taken the board for its own value.
        Some(Command::Check { board: None, repair }) => {
            return check::check(&repair.flatten().context("name the board to check")?, Some(None), &assets);
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut visible_commands(), "quadrille", &mut script);
            return Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?);
        }
        Some(Command::ManPages { folder }) => {
            return Ok(clap_mangen::generate_to(visible_commands(), folder)?);
        }
        Some(Command::PdfWorker) => return Ok(crate::pdf::serve()?),
    };
    drop(bar);
    if edits_board && let Ok(drafts) = Drafts::of_user() {
        crate::library::Library::forget_deleted(&drafts);
    }
    warnings.into_iter().for_each(tell);
    Ok(())
}

/// Shells would otherwise offer the hidden ones too.
fn visible_commands() -> clap::Command {
    let all = Arguments::command();
    clap::Command::new("quadrille")
        .version(env!("CARGO_PKG_VERSION"))
        .about(all.get_about().cloned().unwrap_or_default())
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}

/// Adds all the sources or none. A board made for them is removed again if they fail.
fn import(
    board: &Path,
    sources: &[Source],
    arrangement: Arrangement,
    io: IoContext<'_>,
) -> Result<(BoardFile, Imported)> {
    let is_new = !board.exists();
    ensure!(
        !is_new || is_board_name(board),
        "{}: a board's name ends in .quad; name the board first, then the files to add",
        board.display()
    );
    let file = open_or_create(board, sources)?;
    let run = || -> Result<Imported> {
        let mut board = Board::load(&file)?;
        let mut import = Import::new(&board, file.stager()?);
        import.arrangement = arrangement;
        let imported = import.run(sources, io)?;
        board.merge_settings(imported.settings.clone(), &imported.items);
        let keys = board.commit_import(imported.items.clone())?;
        board.commit(crate::board::ops::adopt_notes(&board, &keys))?;
        board.save_to(&file).map(|()| imported)
    };
    match run() {
        Ok(imported) => Ok((file, imported)),
        Err(error) => {
            // The import's own failure is the one to report.
            let _ = if is_new { file.discard() } else { file.close() };
            Err(error)
        }
    }
}

/// If an edit has to upgrade the file, the terminal shows how far that has come, and where the old one is.
fn open_to_edit(board: &Path) -> Result<BoardFile> {
    let (file, bar, name) = (BoardFile::open(board)?, Bar::default(), board.display().to_string());
    let progress = move |share: f32| {
        bar.show_share("Upgrading the board", share);
        if share >= 1.0 {
            tell(format!(
                "{name}: upgraded to the new file format; the old file is under \"Earlier versions\" in the menu"
            ));
        }
    };
    file.prepare_upgrade(None, Box::new(progress));
    Ok(file)
}

fn open_or_create(board: &Path, sources: &[Source]) -> Result<BoardFile> {
    if board.exists() {
        return open_to_edit(board);
    }
    BoardFile::create_for(board, &Source::paths(sources))
}

fn warn_if_incomplete(file: &BoardFile) {
    if file.settings().is_incomplete {
        tell(format!("{}: this copy of a shared board is incomplete", file.path().display()));
    }
}

/// Pages count from 1 here.
fn find_page(layer: &DocumentLayer, board: &Path, number: u32) -> Result<std::sync::Arc<Page>> {
    layer.page(number as usize - 1).cloned().with_context(|| {
        format!("{}: there is no page {number}; the board has {}", board.display(), layer.page_count())
    })
}
