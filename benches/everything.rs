//! Every command, and every action of the window whose work can grow, on a small board, a large one
//! and one ten times as large. Give `ink` or `course` for one kind of board, and numbers for other sizes.

#[path = "support/course.rs"]
mod course;
#[path = "support/driver.rs"]
mod driver;
#[path = "support/generators.rs"]
mod generators;
#[path = "support/server.rs"]
mod server;
#[path = "support/sessions.rs"]
mod sessions;

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use quadrille::document::{Layer, Layout, Restyle};
use quadrille::editor::{Command, Input, LayerCommand, PageCommand, SelectionCommand as Of, Tool, Typed};
use quadrille::formats::Source;
use quadrille::geometry::{Color, ScreenPoint};
use quadrille::session::Job;
use quadrille::store::BoardFile;

use driver::Driver;
use server::Server;

type Rows = Vec<(&'static str, String)>;

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e3
}

/// Each is timed as a whole process. They leave `board.quad` as it was imported.
fn commands(folder: &Path, lines: &[&'static str]) -> Result<Rows> {
    lines.iter().map(|&line| Ok((line, time_command(folder, line)?))).collect()
}

fn time_command(folder: &Path, line: &str) -> Result<String> {
    let (mut command, started) =
        (std::process::Command::new(env!("CARGO_BIN_EXE_quadrille")), Instant::now());
    let output = command.args(line.split(' ')).current_dir(folder).env("HOME", folder).output()?;
    ensure!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(format!("{:.0}", milliseconds(started)))
}

/// Two copies of the board get a note each, and are merged and shared.
fn commands_on_copies(folder: &Path) -> Result<Rows> {
    std::fs::write(
        folder.join("note.jsonl"),
        r#"{"type":"text","text":"A note","centre":[0,0],"size":[90,30]}"#,
    )?;
    for copy in ["desk.quad", "laptop.quad"] {
        std::fs::copy(folder.join("board.quad"), folder.join(copy))?;
    }
    time_command(folder, "import desk.quad note.jsonl")?;
    let mut rows = commands(folder, &["import laptop.quad note.jsonl", "merge desk.quad laptop.quad"])?;
    let started = Instant::now();
    let server = Server::start(&folder.join("desk.quad"))?;
    rows.push(("serve desk.quad, until it prints the invitations", format!("{:.0}", milliseconds(started))));
    for (name, copy) in [("sync, into a new copy", "guest.quad"), ("sync, for one note", "laptop.quad")] {
        rows.push((name, time_command(folder, &format!("sync {copy} {}", server.invitations[0]))?));
    }
    Ok(rows)
}

/// The longest hold on the input thread, and the time until it is done and shows sharp.
fn actions(board: &Path) -> Result<Rows> {
    let (started, mut window, mut rows) = (Instant::now(), Driver::open(board)?, Rows::new());
    let mut note = |name, (hold, done): (f64, f64)| rows.push((name, format!("{hold:.0} / {done:.0}")));
    let opening = milliseconds(started);
    note("open", (opening, opening + window.finish(|_| ()).1));
    note("fit all", window.command(Command::FitAll));
    note("zoom to 100%", window.command(Command::ActualSize));
    window.rest();
    let (started, (hold, _)) = (Instant::now(), window.finish(|session| session.shows_minimap = true));
    window.rest();
    note("minimap", (hold, milliseconds(started)));
    note("next page", window.command(Command::StepPage(1)));
    window.gesture(Tool::Text, &[ScreenPoint::new(900.0, 500.0)]);
    let mut typing =
        |text: String| window.finish(|session| session.editor.handle(Input::Type(Typed::Text(text))));
    typing("Some words. ".repeat(400));
    note("type a letter in a long text", typing("a".into()));
    note("search", window.finish(|session| session.search_for("lecture 2:")));
    note("search again", window.finish(|session| session.search_for("tree")));
    window.finish(|session| session.search_for(""));
    window.command(Command::Cancel);
    window.gesture(Tool::Formula, &[ScreenPoint::new(300.0, 200.0)]);
    let formula = Input::Type(Typed::Text(r"\int_0^1 \frac{x^2}{\sqrt{1 + x}} dx".into()));
    note("type a formula", window.finish(|session| session.editor.handle(formula)));
    window.command(Command::Cancel);
    window.gesture(Tool::Rectangle, &[ScreenPoint::new(300.0, 300.0), ScreenPoint::new(420.0, 370.0)]);
    note("add a connected shape", window.command(Command::Selection(Of::Connect(1.0, 0.0))));
    window.command(Command::Cancel);
    note("insert space", window.drag(Tool::Space, (1200.0, 400.0).into(), (1200.0, 500.0).into()));
    note("undo the space", window.command(Command::Undo));
    note("draw a frame", window.drag(Tool::Frame, (200.0, 150.0).into(), (1700.0, 950.0).into()));
    note("undo the frame", window.command(Command::Undo));
    for (name, hidden) in [("hide the layer", true), ("show it", false)] {
        let change = Input::Layers(LayerCommand::Change(Layer { hidden, ..Layer::base() }));
        note(name, window.finish(|session| session.editor.handle(change)));
    }
    if window.session.editor.board.layer().page_count() > 0 {
        note("present", window.command(Command::Present));
        note("next slide", window.command(Command::StepPage(1)));
        window.command(Command::Cancel);
        let changes = [
            ("add a sheet of paper", PageCommand::Add { is_after: true }),
            ("move a page", PageCommand::Move { from: 0, to: 1 }),
            ("delete a page", PageCommand::Delete),
            ("lay the pages out as a grid", PageCommand::Layout(Layout::Grid, false)),
        ];
        for (name, change) in changes {
            note(name, window.command(Command::Page(change)));
            window.command(Command::Undo);
        }
        note("duplicate a page", window.command(Command::Page(PageCommand::Duplicate)));
        note("undo the copy", window.command(Command::Undo));
        note("rotate a page", window.command(Command::Page(PageCommand::Rotate)));
        note("undo the turn", window.command(Command::Undo));
        let (started, (hold, _)) = (Instant::now(), window.finish(|session| session.refresh_notes()));
        window.rest();
        note("list the notes", (hold, milliseconds(started)));
        let revised = board.with_file_name("revised.pdf");
        note(
            "replace the PDF",
            window.finish(|session| session.start(Job::Replace(session.pdf_in_view().unwrap(), revised))),
        );
        let summary = window.session.notices.shown.pop().map(|notice| notice.text).unwrap_or_default();
        ensure!(summary.contains("New: 1. Gone: 0."), "{summary}");
        note("select the PDF with its notes", window.command(Command::Selection(Of::Document)));
        note("move that", window.command(Command::Selection(Of::Nudge(20.0, 0.0))));
    }
    let mut on_all = |name, command| {
        window.command(Command::Selection(Of::All));
        note(name, window.command(command));
    };
    on_all("select all", Command::Selection(Of::All));
    on_all("move all", Command::Selection(Of::Nudge(20.0, 0.0)));
    on_all("undo that", Command::Undo);
    on_all("recolour all", Command::Restyle(Restyle::Color(Color::rgb(0xdc2626))));
    on_all("rotate all", Command::Selection(Of::Rotate(15.0)));
    on_all("send all back", Command::Selection(Of::ToBack));
    window.step(Input::Layers(LayerCommand::Add));
    let layer = window.session.editor.board.chosen_layer;
    let moving = Input::Layers(LayerCommand::TakeSelection(layer));
    note("move all to another layer", window.finish(|session| session.editor.handle(moving)));
    note("copy all", window.finish(|session| session.copy(false)));
    note("delete all", window.command(Command::Selection(Of::Delete)));
    note("paste that", window.finish(|session| session.start(Job::Paste)));
    ensure!(window.session.notices.shown.is_empty(), "{}", window.session.notices.shown[0].text);
    let started = Instant::now();
    window.session.close()?;
    rows.push(("close, after all that", format!("{:.0}", milliseconds(started))));
    Ok(rows)
}

fn ink(folder: &Path, strokes: u32) -> Result<Rows> {
    sessions::import(&BoardFile::create(&folder.join("board.quad"))?, Source::Demo { strokes })?;
    let lines = [
        "export board.quad out.jsonl",
        "import copy.quad out.jsonl",
        "import merged.quad board.quad",
        "export board.quad out.svg",
        "export board.quad out.excalidraw",
        "export board.quad out.png --dpi 8",
        "export board.quad out.png --view 0,0,1",
        "info board.quad",
        "check board.quad",
        "check board.quad --repair",
    ];
    commands(folder, &lines)
}

fn course(folder: &Path, lectures: u32) -> Result<Rows> {
    course::write(folder, lectures)?;
    let lines = [
        "import board.quad course.jsonl",
        "import slides.quad slides.pdf",
        "import merged.quad board.quad",
        "export board.quad out.jsonl",
        "export board.quad out.pdf",
        "export board.quad flat.pdf --flatten",
        "export board.quad print.pdf --fit",
        "export board.quad out.excalidraw",
        "export board.quad out.md",
        "notes board.quad",
        "import returned.quad out.pdf",
        "notes returned.quad",
        "export board.quad out.svg",
        "export board.quad out.png --dpi 4",
        "export board.quad out.png --page 2 --dpi 144",
        "search board.quad rebuilt",
        "replace merged.quad revised.pdf",
        "info board.quad",
        "info board.quad --json",
        "check board.quad",
        "check board.quad --repair",
    ];
    commands(folder, &lines)
}

fn main() -> Result<()> {
    type Kind = (&'static str, &'static str, [u32; 3], fn(&Path, u32) -> Result<Rows>);
    let kinds: [Kind; 2] =
        [("ink", "strokes", [1000, 100_000, 1_000_000], ink), ("course", "lectures", [3, 100, 1000], course)];
    let words: Vec<_> = std::env::args().collect();
    let is_named = |kind: &Kind| words.iter().any(|word| word == kind.0);
    let chosen: Vec<u32> = words.iter().filter_map(|word| word.parse().ok()).collect();
    for (_, unit, usual, make) in kinds.iter().filter(|kind| is_named(kind) || !kinds.iter().any(is_named)) {
        let measure = |&size: &u32| {
            let folder = tempfile::tempdir()?;
            let (folder, board) = (folder.path(), folder.path().join("board.quad"));
            Ok([make(folder, size)?, commands_on_copies(folder)?, actions(&board)?].concat())
        };
        let sizes = if chosen.is_empty() { &usual[..] } else { &chosen };
        let columns = sizes.iter().map(measure).collect::<Result<Vec<_>>>()?;
        println!("\n| ms {}|", sizes.iter().map(|size| format!("| {size} {unit} ")).collect::<String>());
        println!("{}|", "|---".repeat(sizes.len() + 1));
        for (row, (name, _)) in columns[0].iter().enumerate() {
            println!(
                "| {name} {}|",
                columns.iter().map(|rows| format!("| {} ", rows[row].1)).collect::<String>()
            );
        }
    }
    Ok(())
}
