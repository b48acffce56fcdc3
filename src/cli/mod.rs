//! The command line.

mod arguments;
mod export;
mod info;
mod launch;
mod terminal;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::document::{DocumentLayer, Item, Page};
use crate::formats::{Import, Source};
use crate::pdf::{AskPassword, PdfWorkers};
use crate::render::Pages;
use crate::store::{BoardFile, is_board_name};
use arguments::{Arguments, Command};
use terminal::{Bar, ask_password};

/// Runs the program. The status is 1 for a failure and 2 for wrong usage.
pub fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse()) else { return ExitCode::SUCCESS };
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == std::io::ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    eprintln!("quadrille: {error:#}");
    ExitCode::FAILURE
}

fn run(arguments: Arguments) -> Result<()> {
    let pages =
        Pages::new(PdfWorkers::new(std::env::current_exe().context("cannot find this program's own file")?));
    if let Some(Command::Import { .. } | Command::Export(_)) = arguments.command {
        terminal::cancel_on_interrupt()?;
    }
    match arguments.command {
        None => launch::open(arguments.files, arguments.window, pages),
        Some(Command::Demo { strokes, window }) => launch::demo(strokes, window, pages),
        Some(Command::Import { board, files }) => {
            let sources: Vec<_> = files.into_iter().map(Source::File).collect();
            import(&board, &sources, &pages, &ask_password)?.0.close()
        }
        Some(Command::Export(request)) => export::export(&request, &pages),
        Some(Command::Info { board, page, json }) => info::info(&board, page, json, &pages),
        Some(Command::PdfWorker) => Ok(crate::pdf::serve()?),
    }
}

/// Adds all the sources or none. A board made for them is removed again if they fail.
fn import(
    board: &Path,
    sources: &[Source],
    pages: &Pages,
    ask: AskPassword<'_>,
) -> Result<(BoardFile, Vec<Item>)> {
    let is_new = !board.exists();
    ensure!(
        !is_new || is_board_name(board),
        "{}: a board's name ends in .quad; name the board first, then the files to add",
        board.display()
    );
    let file = if is_new { BoardFile::create(board)? } else { BoardFile::open(board)? };
    let run = || -> Result<Vec<Item>> {
        let items = Import::new(&mut file.load()?, file.stager()?).run(
            sources,
            &pages.workers,
            ask,
            &Bar::default(),
        )?;
        file.add(items.clone())?;
        Ok(items)
    };
    match run() {
        Ok(items) => Ok((file, items)),
        Err(error) => {
            // The import's own failure is the one to report.
            let _ = if is_new { file.discard() } else { file.close() };
            Err(error)
        }
    }
}

/// Page `number`, counted from 1.
fn find_page(layer: &DocumentLayer, board: &Path, number: u32) -> Result<std::sync::Arc<Page>> {
    let page = layer.pages().nth(number as usize - 1).map(|(_, page)| page.clone());
    page.with_context(|| {
        format!("{}: there is no page {number}; the board has {}", board.display(), layer.pages().count())
    })
}
